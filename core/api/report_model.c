#include "api/json.h"
#include "api/objects.h"
#include "passes/specialise.h"

#include <stdlib.h>

static void describe_tensor(json list, const plait_tensor *tensor, const char *name,
                            const char *const *axis_names)
{
    const json report = json_object(list, NULL);
    json_string(report, "name", name ? name : tensor->name);
    json_string(report, "dtype", plait_dtype_name(tensor->dtype));
    json_integers(report, "shape", tensor->dim, (size_t)tensor->rank);
    const json open_dims = json_array(report, "open_dims"), scales = json_array(report, "scale");
    for (int32_t i = 0; i < tensor->rank; i++)
        if (tensor->open_dims >> i & 1)
            json_number(open_dims, NULL, i);
    const json names = json_array(report, "dim_names");
    for (int32_t i = 0; i < tensor->rank; i++)
        json_string(names, NULL, axis_names ? axis_names[i] : NULL);
    json_bool(report, "open_rank", tensor_has_open_rank(tensor));
    for (size_t i = 0; i < tensor->quant.count; i++)
        json_number(scales, NULL, tensor->quant.scale[i]);
    json_integers(report, "zero_point", tensor->quant.zero_point, tensor->quant.count);
}

static void describe_interface(json report, const ir_graph *graph, const ir_signature *signature)
{
    const json inputs = json_array(report, "inputs"), outputs = json_array(report, "outputs");
    for (int32_t i = 0; i < graph->in.count; i++)
        describe_tensor(inputs, &graph->tensors[graph->in.at[i]],
                        signature ? signature->in_names[i] : NULL,
                        graph->axis_names ? graph->axis_names[i] : NULL);
    for (int32_t i = 0; i < graph->out.count; i++)
        describe_tensor(outputs, &graph->tensors[graph->out.at[i]],
                        signature ? signature->out_names[i] : NULL,
                        graph->axis_names ? graph->axis_names[graph->in.count + i] : NULL);
}

static void describe_signatures(json root, const ir_module *module)
{
    const json list = json_array(root, "signatures");
    for (int32_t i = 0; i < module->signature_count; i++) {
        const ir_signature *signature = &module->signatures[i];
        const json report = json_object(list, NULL);
        json_string(report, "key", signature->key);
        json_number(report, "subgraph", signature->graph);
        describe_interface(report, &module->graphs[signature->graph], signature);
    }
}

static int32_t detection_classes(const ir_module *module)
{
    for (int32_t g = 0; g < module->graph_count; g++)
        for (int32_t i = 0; i < module->graphs[g].node_count; i++)
            if (module->graphs[g].nodes[i].op == PLAIT_OP_DETECTION_POSTPROCESS)
                return module->graphs[g].nodes[i].attrs.class_count;
    return 0;
}

static void describe_contents(json root, const ir_module *module)
{
    double file_bytes = 0, constant_bytes = 0, graphs = 0, nodes = 0;
    for (int32_t i = 0; i < module->file_count; i++)
        file_bytes += (double)module->files[i].bytes;
    for (const ir_graph *graph = module->graphs; graph < module->graphs + module->graph_count;
         graph++) {
        if (graph->is_decomposition)
            continue;
        graphs++;
        nodes += graph->node_count;
        for (int32_t i = 0; i < graph->tensor_count; i++)
            constant_bytes +=
                graph->tensors[i].constant ? (double)graph->tensors[i].constant->bytes : 0;
    }
    json_number(root, "file_bytes", file_bytes);
    json_number(root, "constant_bytes", constant_bytes);
    json_number(root, "subgraphs", graphs);
    json_number(root, "nodes", nodes);
    json_number(root, "detection_classes", detection_classes(module));
    const json list = json_array(root, "metadata");
    for (int32_t i = 0; i < module->metadata_count; i++) {
        const json report = json_object(list, NULL);
        json_string(report, "name", module->metadata[i].name);
        json_number(report, "bytes", (double)module->metadata[i].bytes);
    }
}

/* With no initialiser run, a resource variable has the shape that its readers declare. */
static void assume_states(const lowering *lowered, const routine *main_routine, live_tensor *states)
{
    for (int32_t i = 0; i < lowered->state_count; i++)
        states[i] = live_like(lowered->states[i].declared);
    for (int32_t i = 0; i < main_routine->node_count; i++) {
        const routine_node *node = &main_routine->nodes[i];
        if (node->source->op != PLAIT_OP_READ_VARIABLE)
            continue;
        const routine_tensor *handle = &main_routine->tensors[node->in.at[0]];
        if (handle->fixed && handle->fixed->constant &&
            handle->fixed->constant->id > lowered->module->constant_count)
            states[*(const int32_t *)handle->fixed->constant->data] =
                live_like(main_routine->tensors[node->out.at[0]].declared);
    }
}

typedef struct drafting {
    planner *plans;
    draft draft;
    const live_tensor *tensors, *states;
} drafting;

/* A model whose shapes cannot all be inferred still has a report. */
static plait_status draft_what_can_be(void *context, plait_error *err)
{
    drafting *job = context;
    plait_error cause;
    (void)pthread_mutex_lock(&job->plans->lock);
    const plait_status status =
        specialise(&job->draft, &job->plans->backends, job->tensors, job->states, &cause);
    (void)pthread_mutex_unlock(&job->plans->lock);
    return status == PLAIT_NO_MEMORY ? out_of_memory(err) : PLAIT_OK;
}

/* Drafts the main routine for as far as shapes can be inferred. */
static plait_status draft_main(planner *plans, const draft_node **first, arena *temporary,
                               plait_error *err)
{
    routine *main_routine = plans->lowered.routines[0];
    live_tensor *tensors, *states;
    ARENA_NEW(temporary, tensors, (size_t)main_routine->tensor_count, err);
    ARENA_NEW(temporary, states, (size_t)plans->lowered.state_count, err);
    for (int32_t i = 0; i < main_routine->in.count; i++) {
        tensors[i] = live_like(main_routine->tensors[i].declared);
        if (tensors[i].dtype == PLAIT_RESOURCE)
            return PLAIT_OK;
    }
    assume_states(&plans->lowered, main_routine, states);
    drafting job = { plans,
                     { .arena = temporary, .lowered = &plans->lowered, .routine = main_routine },
                     tensors,
                     states };
    PLAIT_TRY(held_files_read(plans->lowered.module->held, draft_what_can_be, &job, err));
    *first = job.draft.first;
    return PLAIT_OK;
}

static double macs_of(const ir_module *module, const draft_node *first, const char *op_name)
{
    double macs = 0;
    for (const draft_node *node = first; node; node = node->next) {
        const ir_node *written = &module->graphs[node->source->graph].nodes[node->source->index];
        if (node->fate == FATE_RUNS && strcmp(written->op_name, op_name) == 0)
            macs += draft_node_macs(node);
    }
    return macs;
}

static int by_op_name(const void *left, const void *right)
{
    return strcmp((*(const ir_node *const *)left)->op_name,
                  (*(const ir_node *const *)right)->op_name);
}

static plait_status describe_operators(json root, plait_model *model, arena *temporary,
                                       plait_error *err)
{
    const ir_module *module = &model->module;
    double total = 0;
    const draft_node *drafted = NULL;
    PLAIT_TRY(draft_main(&model->planner, &drafted, temporary, err));
    size_t count = 0;
    const ir_node **nodes;
    for (int32_t g = 0; g < module->graph_count; g++)
        count += module->graphs[g].is_decomposition ? 0 : (size_t)module->graphs[g].node_count;
    ARENA_NEW(temporary, nodes, count, err);
    for (int32_t g = 0, at = 0; g < module->graph_count; g++)
        for (int32_t i = 0; !module->graphs[g].is_decomposition && i < module->graphs[g].node_count;
             i++)
            nodes[at++] = &module->graphs[g].nodes[i];
    qsort(nodes, count, sizeof(const ir_node *), by_op_name);

    const json list = json_array(root, "operators");
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_op_name(&nodes[first], &nodes[end]) == 0)
            end++;
        const json report = json_object(list, NULL);
        json_string(report, "op", nodes[first]->op_name);
        json_number(report, "count", (double)(end - first));
        const double macs = macs_of(module, drafted, nodes[first]->op_name);
        json_number(report, "macs", macs);
        total += macs;
    }
    json_number(root, "macs", total);
    return PLAIT_OK;
}

plait_status plait_report_model(const plait_model *model, char **text, plait_error *err)
{
    ENSURE_ERROR(err);
    json_document document;
    const json root = json_begin(&document);
    json_string(root, "format", model->module.format);
    json_hash(root, "hash", config_model_hash(&model->module));
    describe_contents(root, &model->module);
    describe_interface(root, &model->module.graphs[0], NULL);
    describe_signatures(root, &model->module);
    arena temporary = { 0 };
    const plait_status status = describe_operators(root, (plait_model *)model, &temporary, err);
    arena_release(&temporary);
    return json_finish(root, status, text, err);
}
