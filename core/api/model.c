#include "api/objects.h"

#include "base/float_mode.h"
#include "import/import.h"
#include "ir/builder.h"
#include "ir/macro.h"
#include "ir/verify.h"
#include "ops/op.h"

#include <stdlib.h>

/* One of a path, bytes in memory and a graph. */
typedef struct model_source {
    const char *path;
    const void *data;
    size_t bytes;
    const plait_graph *graph;
    bool is_graph;
} model_source;

const char *plait_version(void)
{
    return PLAIT_VERSION;
}

static plait_status read_module(plait_model *model, const model_source *source, plait_error *err)
{
    const config *settings = &model->config;
    const import_limits limits = { settings->max_file_size, settings->max_memory,
                                   settings->max_nodes };
    if (source->is_graph)
        return builder_finish(source->graph, &model->module, err);
    if (source->path)
        return import_path(source->path, &limits, &model->module, err);
    if (!source->data)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the model's path or data is NULL");
    return import_memory(source->data, source->bytes, &limits, &model->module, err);
}

static plait_status load(plait_model *model, const model_source *source,
                         const plait_settings *settings, plait_error *err)
{
    PLAIT_TRY(config_open(&model->config, settings, err));
    PLAIT_TRY(read_module(model, source, err));
    if (verify_module(&model->module, model->config.max_nodes, model->config.max_nesting, err))
        return source->path ? plait_context(err, "%s", source->path) : err->status;
    return planner_open(&model->planner, &model->module, &model->config, err);
}

static plait_status open_model(const model_source *source, const plait_settings *settings,
                               plait_model **model, plait_error *err)
{
    ENSURE_ERROR(err);
    plait_model *made = calloc(1, sizeof *made);
    *model = NULL;
    if (!made)
        return out_of_memory(err);
    made->references = 1;
    const float_mode callers = float_mode_enter();
    const plait_status status = load(made, source, settings, err);
    float_mode_leave(callers);
    if (status)
        plait_model_free(made);
    else
        *model = made;
    return status;
}

plait_status plait_model_open(const char *path, const plait_settings *settings, plait_model **model,
                              plait_error *err)
{
    return open_model(&(model_source){ .path = path }, settings, model, err);
}

plait_status plait_model_from_memory(const void *data, size_t bytes, const plait_settings *settings,
                                     plait_model **model, plait_error *err)
{
    return open_model(&(model_source){ .data = data, .bytes = bytes }, settings, model, err);
}

plait_status plait_model_from_graph(const plait_graph *graph, const plait_settings *settings,
                                    plait_model **model, plait_error *err)
{
    return open_model(&(model_source){ .graph = graph, .is_graph = true }, settings, model, err);
}

void plait_model_free(plait_model *model)
{
    if (!model || --model->references)
        return;
    planner_close(&model->planner);
    arena_release(&model->module.arena);
    config_close(&model->config);
    free(model);
}

size_t plait_model_signature_count(const plait_model *model)
{
    return (size_t)model->module.signature_count;
}

const char *plait_model_signature_key(const plait_model *model, size_t index)
{
    return index < plait_model_signature_count(model) ? model->module.signatures[index].key : NULL;
}

size_t plait_model_signature_subgraph(const plait_model *model, size_t index)
{
    return index < plait_model_signature_count(model)
               ? (size_t)model->module.signatures[index].graph
               : 0;
}

size_t plait_model_subgraph_count(const plait_model *model)
{
    size_t count = (size_t)model->module.graph_count;
    while (model->module.graphs[count - 1].is_decomposition)
        count--;
    return count;
}

const plait_tensor *plait_model_tensor(const plait_model *model, size_t subgraph, size_t index)
{
    if (subgraph >= plait_model_subgraph_count(model))
        return NULL;
    const ir_graph *graph = &model->module.graphs[subgraph];
    return index < (size_t)graph->tensor_count ? &graph->tensors[index] : NULL;
}

const char *plait_model_operator(const plait_model *model, size_t subgraph, size_t index,
                                 const int32_t **in, size_t *in_count, const int32_t **out,
                                 size_t *out_count)
{
    if (subgraph >= plait_model_subgraph_count(model) ||
        index >= (size_t)model->module.graphs[subgraph].node_count)
        return NULL;
    const ir_node *node = &model->module.graphs[subgraph].nodes[index];
    *in = node->in.at;
    *in_count = (size_t)node->in.count;
    *out = node->out.at;
    *out_count = (size_t)node->out.count;
    return node->op_name;
}

static bool draws_random_numbers(const ir_graph *graph)
{
    for (int32_t i = 0; i < graph->node_count; i++) {
        const op_def *def = op_find(graph->nodes[i].op);
        const ir_macro *macro = graph->nodes[i].macro;
        if ((def && def->random) || (macro && macro->random))
            return true;
    }
    return false;
}

bool plait_model_has_state(const plait_model *model)
{
    for (int32_t i = 0; i < model->module.graph_count; i++)
        if (draws_random_numbers(&model->module.graphs[i]))
            return true;
    return model->planner.lowered.state_count > 0;
}

const void *plait_model_metadata(const plait_model *model, const char *name, size_t *bytes)
{
    for (int32_t i = 0; i < model->module.metadata_count; i++) {
        const ir_blob *blob = &model->module.metadata[i];
        if (strcmp(blob->name, name) == 0) {
            if (bytes)
                *bytes = blob->bytes;
            return blob->data;
        }
    }
    return NULL;
}

const void *plait_model_file(const plait_model *model, size_t index, const char **name,
                             size_t *bytes)
{
    const held_file *file = model->module.held;
    if (!file && index < (size_t)model->module.file_count) {
        *name = model->module.files[index].name;
        *bytes = model->module.files[index].bytes;
        return model->module.files[index].data;
    }
    for (size_t i = 0; file && i < index; i++)
        file = file->next;
    if (!file)
        return NULL;
    *name = file->name;
    *bytes = file->bytes;
    return file->data;
}

typedef struct copying {
    void *to;
    const void *from;
    size_t bytes;
} copying;

static plait_status copy(void *context, plait_error *err)
{
    (void)err;
    const copying *job = context;
    memcpy(job->to, job->from, job->bytes);
    return PLAIT_OK;
}

plait_status plait_model_copy(const plait_model *model, const void *from, size_t bytes, void *to,
                              plait_error *err)
{
    ENSURE_ERROR(err);
    return held_files_read(held_files_find(model->module.held, from), copy,
                           &(copying){ to, from, bytes }, err);
}
