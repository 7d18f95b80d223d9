/* A graph's constants and nodes. */
#include "import/onnx/reader.h"

#include "ir/tensor.h"

static const char NOT_IMPLEMENTED[] = "plait does not implement this ONNX operator";

plait_status read_initialisers(scope *within, wire_span graph)
{
    onnx_reader *reader = within->reader;
    if (wire_count(graph, GRAPH_SPARSE_INITIALISERS))
        return plait_fail(reader->err, PLAIT_UNSUPPORTED,
                          "sparse initializers are not implemented");
    EACH_FIELD (each, graph, GRAPH_INITIALISERS) {
        plait_tensor constant;
        if (read_constant(reader, each.span, &constant))
            return plait_context(reader->err, "tensor '%.200s'", constant.name);
        PLAIT_TRY(scope_define(within, wire_find(each.span, TENSOR_NAME).span,
                               emit_tensor(within->graph, &constant)));
    }
    return PLAIT_OK;
}

int32_t add_unknown(emitter *graph)
{
    return emit_tensor(graph, &(plait_tensor){ .open_dims = TENSOR_OPEN_RANK });
}

void name_last_node(emitter *graph, const file_node *shown)
{
    if (graph->status)
        return;
    ir_node *added = &graph->graph.nodes[graph->graph.node_count - 1];
    added->op_name = shown->op_name;
    added->name = shown->name;
}

onnx_node *add_macro(scope *within, const onnx_op *op, const file_node *shown, ir_list in,
                     ir_list out)
{
    emitter *graph = within->graph;
    onnx_node *node = emit_alloc(graph, 1, sizeof *node);
    emit_node(graph, PLAIT_OP_CUSTOM, NULL, in, out);
    if (graph->status)
        return NULL;
    *node = (onnx_node){ .macro = { op->value_inputs, op->traits & ONNX_RANDOM, onnx_expand },
                         .op = op,
                         .opset = within->opset,
                         .in_count = in.count,
                         .out_count = out.count,
                         .attribute_count = shown->attribute_count,
                         .attributes = shown->attributes,
                         .unnamed_outputs = shown->unnamed_outputs };
    name_last_node(graph, shown);
    graph->graph.nodes[graph->graph.node_count - 1].macro = &node->macro;
    return node;
}

int32_t add_step(scope *within, const onnx_op *op, const file_node *shown, ir_list in)
{
    const int32_t result = add_unknown(within->graph);
    (void)add_macro(within, op, shown, in, LIST(result));
    return result;
}

/* An operator whose result's size depends on the data: a mask, WHERE, and then the rest. */
static void add_selection(scope *within, const onnx_op *op, const file_node *node, ir_list out)
{
    emitter *graph = within->graph;
    int32_t *in = emit_alloc(graph, (size_t)node->in.count + ONNX_SELECTION_EXTRAS, sizeof *in);
    if (!in)
        return;
    memcpy(in, node->in.at, (size_t)node->in.count * sizeof *in);
    int32_t *extras = in + node->in.count, mask = node->in.count ? in[0] : NO_TENSOR;
    extras[ONNX_CANDIDATES] = NO_TENSOR;
    if (op->marks) {
        mask = add_unknown(graph);
        extras[ONNX_CANDIDATES] = add_unknown(graph);
        file_node first = *node;
        first.unnamed_outputs = 0;
        (void)add_macro(within, op->marks, &first, node->in, LIST(mask, extras[ONNX_CANDIDATES]));
    }
    extras[ONNX_MARKED] = emit_typed(graph, PLAIT_OP_WHERE, NULL, PLAIT_I64, LIST(mask));
    name_last_node(graph, node);
    onnx_node *last =
        add_macro(within, op, node, (ir_list){ node->in.count + ONNX_SELECTION_EXTRAS, in }, out);
    if (last)
        last->in_count = node->in.count;
}

/* It is offered to the plugins, and listed with all else that is missing if none takes it. */
static void add_missing(scope *within, const file_node *node, wire_span domain, ir_list out)
{
    emitter *graph = within->graph;
    file_node shown = *node;
    if (domain.bytes)
        shown.op_name =
            arena_format(graph->importer->pool, "%.*s.%.200s", SHOWN(domain), node->op_name);
    if (!shown.op_name)
        emit_fail(graph, PLAIT_NO_MEMORY, "out of memory");
    emit_node(graph, PLAIT_OP_CUSTOM, WITH(.name = shown.op_name), node->in, out);
    name_last_node(graph, &shown);
    if (!graph->status)
        graph->graph.nodes[graph->graph.node_count - 1].advice = NOT_IMPLEMENTED;
}

static bool is_standard(wire_span domain)
{
    return !domain.bytes || wire_is(domain, "ai.onnx");
}

static plait_status add_operator(scope *within, const file_node *node, ir_list out)
{
    static const struct {
        const char *name;
        plait_status (*read)(scope *within, const file_node *node, ir_list out);
    } controls[] = { { "If", read_if }, { "Loop", read_loop }, { "Scan", read_scan } };
    const wire_span function = find_function(within->reader, node->message);
    const wire_span domain = wire_find(node->message, NODE_DOMAIN).span;
    if (function.data)
        return inline_function(within, function, node, out);
    for (size_t i = 0; i < COUNT_OF(controls) && is_standard(domain); i++)
        if (strcmp(node->op_name, controls[i].name) == 0)
            return controls[i].read(within, node, out);
    const onnx_op *op = NULL;
    if (is_standard(domain) || wire_is(domain, "com.microsoft"))
        op = onnx_find_op(node->op_name, !is_standard(domain));
    if (!op)
        add_missing(within, node, domain, out);
    else if (op->traits & ONNX_SELECTS)
        add_selection(within, op, node, out);
    else
        (void)add_macro(within, op, node, node->in, out);
    return within->graph->status;
}

static plait_status new_list(scope *within, wire_span message, uint32_t field, ir_list *list)
{
    const size_t count = wire_count(message, field);
    if (count > INT32_MAX / 2)
        return BAD_MODEL(within->reader->err, "it has too many operands");
    list->count = (int32_t)count;
    ARENA_NEW(&within->reader->scratch, list->at, count + 1, within->reader->err);
    return PLAIT_OK;
}

/* Constant and Identity only give a tensor a name, so they become no nodes. */
static plait_status make_results(scope *within, const file_node *node, ir_list out)
{
    const bool standard = is_standard(wire_find(node->message, NODE_DOMAIN).span);
    if (standard && out.count == 1 && strcmp(node->op_name, "Constant") == 0)
        return read_constant_node(within, node, out.at);
    if (standard && out.count == 1 && strcmp(node->op_name, "Identity") == 0 &&
        node->in.count == 1 && node->in.at[0] != NO_TENSOR) {
        out.at[0] = node->in.at[0];
        return PLAIT_OK;
    }
    for (int32_t i = 0; i < out.count; i++)
        out.at[i] = add_unknown(within->graph);
    PLAIT_TRY(within->graph->status);
    return add_operator(within, node, out);
}

static plait_status name_result(scope *within, wire_span name, int32_t tensor)
{
    plait_tensor *result = &within->graph->graph.tensors[tensor];
    if (!*result->name)
        PLAIT_TRY(read_text(within->reader, name, &result->name));
    return scope_define(within, name, tensor);
}

static plait_status read_node(scope *within, file_node *node)
{
    const wire_span message = node->message, name = wire_find(message, NODE_NAME).span;
    ir_list out;
    PLAIT_TRY(read_text(within->reader, wire_find(message, NODE_OPERATOR).span, &node->op_name));
    if (name.bytes)
        PLAIT_TRY(read_text(within->reader, name, &node->name));
    PLAIT_TRY(new_list(within, message, NODE_INPUTS, &node->in));
    PLAIT_TRY(new_list(within, message, NODE_OUTPUTS, &out));
    int32_t *input = node->in.at;
    EACH_FIELD (each, message, NODE_INPUTS)
        PLAIT_TRY(scope_find(within, each.span, input++));
    uint32_t bit = 1;
    EACH_FIELD (each, message, NODE_OUTPUTS) {
        node->unnamed_outputs |= each.span.bytes ? 0 : bit;
        bit <<= 1;
    }
    PLAIT_TRY(read_attributes(within, message, NODE_ATTRIBUTES, node));
    PLAIT_TRY(make_results(within, node, out));
    const int32_t *result = out.at;
    EACH_FIELD (each, message, NODE_OUTPUTS)
        PLAIT_TRY(name_result(within, each.span, *result++));
    return PLAIT_OK;
}

plait_status read_nodes(scope *within, wire_span message, uint32_t field)
{
    EACH_FIELD (each, message, field) {
        file_node node = { .op_name = "", .message = each.span };
        if (read_node(within, &node))
            return plait_context(within->reader->err, "node '%.200s' (%.80s)",
                                 node.name ? node.name : "", node.op_name);
    }
    return PLAIT_OK;
}

plait_status reserve_graph(onnx_reader *reader, int32_t *index)
{
    ir_module *module = reader->module;
    if ((size_t)module->graph_count == reader->graph_room) {
        ir_graph *larger;
        reader->graph_room = 2 * reader->graph_room + 1;
        IMPORT_NEW(reader->importer, larger, reader->graph_room);
        if (module->graph_count)
            memcpy(larger, module->graphs, (size_t)module->graph_count * sizeof *larger);
        module->graphs = larger;
    }
    *index = module->graph_count++;
    return PLAIT_OK;
}

plait_status finish_graph(scope *within, int32_t index, ir_list in, ir_list out)
{
    emitter *graph = within->graph;
    graph->graph.name = graph->graph.name ? graph->graph.name : "";
    graph->graph.in = emit_copy_list(graph, in);
    graph->graph.out = emit_copy_list(graph, out);
    PLAIT_TRY(graph->status);
    within->reader->module->graphs[index] = graph->graph;
    return fuse_layers(within->reader, &graph->graph);
}
