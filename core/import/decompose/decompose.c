/* Finding each operator's rule, and putting a call of what that writes in its place. */
#include "import/decompose/site.h"

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* Any other bare name is left to the plugins, since it may be the user's own operator. */
const char *tensorflow_name(const ir_node *node)
{
    static const char *const passed_through[] = { "Erf", "Erfc", "FusedBatchNormV3",
                                                  "StatelessRandomUniform" };
    if (node->op != PLAIT_OP_CUSTOM)
        return NULL;
    if (starts_with(node->op_name, "Flex"))
        return node->op_name + strlen("Flex");
    for (size_t i = 0; i < COUNT_OF(passed_through); i++)
        if (!strcmp(node->op_name, passed_through[i]))
            return node->op_name;
    return starts_with(node->op_name, "TensorList") ? node->op_name : NULL;
}

static const rule *search(const rule *const *tables, const char *name)
{
    for (; *tables; tables++)
        for (const rule *row = *tables; row->name; row++)
            if (!strcmp(row->name, name))
                return row;
    return NULL;
}

static bool read_constant(const plait_tensor *tensor, size_t i, int64_t *value)
{
    const bool is_index = tensor->dtype == PLAIT_I32 || tensor->dtype == PLAIT_I64;
    if (!is_index || !tensor->constant ||
        tensor->constant->bytes < plait_dtype_bytes(tensor->dtype, i + 1))
        return false;
    *value = index_at(tensor, tensor->constant->data, i);
    return true;
}

bool site_constant(const site *at, int32_t input, size_t i, int64_t *value)
{
    return read_constant(&at->graph->tensors[at->node->in.at[input]], i, value);
}

static bool is_power_of_two(const plait_tensor *lengths, size_t i)
{
    int64_t length;
    return read_constant(lengths, i, &length) && __builtin_popcountll((uint64_t)length) == 1;
}

/* For a builtin in a form that its own operator lacks. */
static bool is_rare_form(const ir_graph *graph, const ir_node *node)
{
    if (node->op == PLAIT_OP_STABLEHLO_RNG_BIT_GENERATOR)
        return true;
    if (node->in.count != 2 || node->in.at[1] < 0)
        return false;
    const plait_tensor *second = &graph->tensors[node->in.at[1]];
    return (node->op == PLAIT_OP_RFFT2D &&
            !(is_power_of_two(second, 0) && is_power_of_two(second, 1))) ||
           (node->op == PLAIT_OP_PRELU && second->quant.count > 1);
}

static const rule *rule_of(const ir_graph *graph, const ir_node *node)
{
    static const rule *const of_tensorflow[] = {
        flex_builtin_rules, flex_function_rules, flex_array_rules,  flex_layer_rules,
        flex_fourier_rules, flex_random_rules,   tensor_list_rules, NULL,
    };
    static const rule *const others[] = { stablehlo_rules, stablehlo_index_rules, custom_rules,
                                          NULL };
    if (node->op != PLAIT_OP_CUSTOM && !is_rare_form(graph, node))
        return NULL;
    const char *name = tensorflow_name(node);
    const rule *found = name ? search(of_tensorflow, name) : NULL;
    return found ? found : search(others, name ? name : node->op_name);
}

site site_beside(const site *at)
{
    site fresh = *at;
    emitter *e = &fresh.emitter;
    *e = (emitter){ .importer = at->owner->importer, .status = at->emitter.status };
    fresh.in = emit_copy_list(e, at->node->in);
    for (int32_t i = 0; i < fresh.in.count; i++) {
        plait_tensor parameter = at->graph->tensors[fresh.in.at[i]];
        parameter.variable = false;
        parameter.constant = NULL;
        fresh.in.at[i] = emit_tensor(e, &parameter);
    }
    fresh.out = emit_alloc(e, at->node->out.count, sizeof *fresh.out);
    for (int32_t i = 0; fresh.out && i < at->node->out.count; i++)
        fresh.out[i] = NO_TENSOR;
    return fresh;
}

int32_t site_node(site *at, plait_op op, const plait_attrs *attrs, ir_list in)
{
    if (at->emitter.status)
        return NO_TENSOR;
    for (int32_t i = 0; i < at->node->out.count; i++)
        at->out[i] = emit_tensor(&at->emitter, site_result(at, i));
    emit_node(&at->emitter, op, attrs, in, (ir_list){ at->node->out.count, at->out });
    return at->out[0];
}

/* The result must be a tensor of its own, since it takes the name and the scale of the file's. */
static int32_t declare_result(site *at, int32_t result, const plait_tensor *declared)
{
    emitter *e = &at->emitter;
    if (result == NO_TENSOR)
        return emit_fail(e, PLAIT_BAD_MODEL, "it has too many outputs");
    result = emit_cast(e, result, declared->dtype);
    if (result < at->in.count || emit_declared(e, result)->constant)
        result = RESHAPE_TO(e, result, emit_shape(e, result));
    if (e->status)
        return NO_TENSOR;
    e->graph.tensors[result] = *declared;
    e->graph.tensors[result].index = result;
    e->graph.tensors[result].variable = false;
    return result;
}

int32_t site_finish(site *at, int32_t first)
{
    emitter *e = &at->emitter;
    ir_module *module = at->owner->module;
    for (int32_t i = 0; i < at->node->out.count && !e->status; i++)
        at->out[i] = declare_result(at, i ? at->out[i] : first, site_result(at, i));
    if ((size_t)module->graph_count == at->owner->graph_room) {
        ir_graph *larger = emit_alloc(e, 2 * at->owner->graph_room, sizeof *larger);
        if (larger) {
            module->graphs = memcpy(larger, module->graphs, module->graph_count * sizeof *larger);
            at->owner->graph_room *= 2;
        }
    }
    if (e->status)
        return -1;
    e->graph.name = at->node->op_name;
    e->graph.in = at->in;
    e->graph.out = (ir_list){ at->node->out.count, at->out };
    e->graph.is_decomposition = true;
    e->graph.written_op = at->node->op;
    module->graphs[module->graph_count] = e->graph;
    return module->graph_count++;
}

static plait_status check_operands(const ir_graph *graph, const ir_node *node, const rule *how,
                                   plait_error *err)
{
    if (how->inputs != ANY_COUNT && node->in.count != how->inputs)
        return BAD_MODEL(err, "it has %d inputs, but takes %d", node->in.count, how->inputs);
    if (!node->in.count || !node->out.count)
        return BAD_MODEL(err, "it needs an input and an output");
    for (int32_t i = 0; i < node->in.count; i++)
        if (node->in.at[i] < 0 || graph->tensors[node->in.at[i]].dtype == PLAIT_RESOURCE)
            return BAD_MODEL(err, "input %d is absent, or is a resource or a variant", i);
    for (int32_t i = 0; i < node->out.count; i++)
        if (graph->tensors[node->out.at[i]].dtype == PLAIT_RESOURCE)
            return BAD_MODEL(err, "output %d is a resource or a variant", i);
    return PLAIT_OK;
}

static plait_status decompose(decomposer *self, int32_t graph, int32_t index, const rule *how)
{
    const ir_graph within = self->module->graphs[graph];
    ir_node *node = &within.nodes[index];
    PLAIT_TRY(check_operands(&within, node, how, self->importer->err));
    site at = site_beside(&(site){ .owner = self,
                                   .graph = &within,
                                   .node = node,
                                   .options = self->options.find(self->options.file, graph, index),
                                   .op = how->op });
    PLAIT_TRY(at.emitter.status);
    wire_file file = { 0 };
    const bool lacks_attributes =
        !attributes_open(&at, &file) && starts_with(node->op_name, "Flex");
    const int32_t first = how->write(&at.emitter, &at);
    if (lacks_attributes || file.damaged_at)
        return BAD_MODEL(self->importer->err, "its options are damaged; convert the model again");
    const int32_t made = site_finish(&at, first);
    PLAIT_TRY(at.emitter.status);
    node->op = PLAIT_OP_CALL;
    node->attrs.subgraph[0] = made;
    node->advice = NULL;
    return PLAIT_OK;
}

static plait_status decompose_or_advise(decomposer *self, int32_t graph, int32_t index)
{
    ir_node *node = &self->module->graphs[graph].nodes[index];
    plait_error *err = self->importer->err;
    const rule *how = rule_of(&self->module->graphs[graph], node);
    if (!how)
        return PLAIT_OK;
    PLAIT_TRY(import_spend(self->importer, node->attrs.options_bytes));
    const plait_status status = decompose(self, graph, index, how);
    if (status != PLAIT_UNSUPPORTED && status != PLAIT_BAD_MODEL)
        return status;
    char *advice;
    IMPORT_NEW(self->importer, advice, strlen(err->message) + 1);
    node->advice = memcpy(advice, err->message, strlen(err->message));
    return PLAIT_OK;
}

plait_status decompose_module(importer *self, ir_module *module, options_finder options)
{
    decomposer all = { self, module, options, module->graph_count, (size_t)module->graph_count };
    PLAIT_TRY(declare_tensor_lists(&all));
    for (int32_t graph = 0; graph < all.written_count; graph++)
        for (int32_t i = 0; i < module->graphs[graph].node_count; i++)
            PLAIT_TRY(decompose_or_advise(&all, graph, i));
    return PLAIT_OK;
}
