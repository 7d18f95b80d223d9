#include "ir/verify.h"

#include "ir/tensor.h"

#include <stdlib.h>

/* In place of the position of the node that writes a tensor. */
enum { UNWRITTEN = -2, GIVEN = -1 };

plait_status ir_blame_node(const ir_module *module, int32_t graph, int32_t index, plait_error *err)
{
    const ir_graph *owner = &module->graphs[graph];
    const ir_node *node = &owner->nodes[index];
    const int32_t result = node->out.count ? node->out.at[0] : -1;
    const char *name =
        result >= 0 && result < owner->tensor_count ? owner->tensors[result].name : "";
    char subgraph[32] = "";
    if (graph)
        (void)snprintf(subgraph, sizeof subgraph, " of subgraph %d", graph);
    if (node->name)
        return plait_context(err, "operator %d%s (%s '%.200s')", index, subgraph, node->op_name,
                             node->name);
    if (!*name)
        return plait_context(err, "operator %d%s (%s)", index, subgraph, node->op_name);
    return plait_context(err, "operator %d%s (%s, giving '%.200s')", index, subgraph, node->op_name,
                         name);
}

static plait_status verify_tensor(const plait_tensor *tensor, plait_error *err)
{
    if ((unsigned)tensor->dtype >= PLAIT_DTYPE_COUNT)
        return plait_fail(err, PLAIT_BAD_MODEL, "its type %d is unknown", (int)tensor->dtype);
    PLAIT_TRY(tensor_check_shape(tensor->rank, tensor->dim, PLAIT_BAD_MODEL, err));
    PLAIT_TRY(tensor_check_scales(tensor, err));
    if (!tensor->constant)
        return PLAIT_OK;
    if (tensor->constant->bytes != plait_tensor_bytes(tensor))
        return plait_fail(err, PLAIT_BAD_MODEL, "it holds %zu bytes, but %s %s takes %zu",
                          tensor->constant->bytes, plait_dtype_name(tensor->dtype),
                          dims_to_text(tensor->rank, tensor->dim).text, plait_tensor_bytes(tensor));
    return tensor_check_scale_count(tensor, err);
}

static plait_status verify_indices(const ir_graph *graph, ir_list list, int32_t lowest,
                                   const char *role, plait_error *err)
{
    for (int32_t i = 0; i < list.count; i++)
        if (list.at[i] < lowest || list.at[i] >= graph->tensor_count)
            return plait_fail(err, PLAIT_BAD_MODEL, "%s %d is tensor %d, but there are only %d",
                              role, i, list.at[i], graph->tensor_count);
    return PLAIT_OK;
}

static plait_status record_writes(const ir_graph *graph, ir_list written, int32_t position,
                                  int32_t *writer, plait_error *err)
{
    for (int32_t i = 0; i < written.count; i++) {
        const int32_t index = written.at[i];
        const plait_tensor *tensor = &graph->tensors[index];
        if (writer[index] != UNWRITTEN)
            return plait_fail(err, PLAIT_BAD_MODEL, "tensor %d ('%s') is written twice", index,
                              tensor->name);
        if (position != GIVEN && tensor->constant && tensor->constant->bytes)
            return plait_fail(err, PLAIT_BAD_MODEL, "it writes to the constant tensor %d ('%s')",
                              index, tensor->name);
        writer[index] = position;
    }
    return PLAIT_OK;
}

static plait_status verify_reads(const ir_graph *graph, ir_list read, int32_t position,
                                 const int32_t *writer, plait_error *err)
{
    for (int32_t i = 0; i < read.count; i++) {
        const int32_t index = read.at[i];
        if (index < 0)
            continue;
        const plait_tensor *tensor = &graph->tensors[index];
        if (writer[index] >= position)
            return plait_fail(err, PLAIT_BAD_MODEL,
                              "it reads tensor %d ('%s') before operator %d writes it, so the "
                              "graph has a cycle or is out of order",
                              index, tensor->name, writer[index]);
        if (writer[index] == UNWRITTEN && !tensor->constant && !tensor->variable &&
            plait_element_count(tensor))
            return plait_fail(err, PLAIT_BAD_MODEL, "tensor %d ('%s') is never written", index,
                              tensor->name);
    }
    return PLAIT_OK;
}

static plait_status verify_node(const ir_module *module, const ir_graph *graph, int32_t position,
                                int32_t *writer, plait_error *err)
{
    const ir_node *node = &graph->nodes[position];
    PLAIT_TRY(verify_indices(graph, node->in, -1, "input", err));
    PLAIT_TRY(verify_indices(graph, node->out, 0, "output", err));
    PLAIT_TRY(verify_indices(graph, node->intermediate, 0, "intermediate", err));
    if ((unsigned)node->attrs.activation > PLAIT_ACT_SIGN_BIT ||
        (unsigned)node->attrs.padding > PLAIT_PAD_VALID)
        return plait_fail(err, PLAIT_BAD_MODEL, "its activation or padding is unknown");
    PLAIT_TRY(verify_control_node(module, graph, node, err));
    return record_writes(graph, node->out, position, writer, err);
}

static plait_status verify_flow(const ir_module *module, int32_t index, int32_t *writer,
                                plait_error *err)
{
    const ir_graph *graph = &module->graphs[index];
    for (int32_t i = 0; i < graph->tensor_count; i++)
        writer[i] = UNWRITTEN;
    if (record_writes(graph, graph->in, GIVEN, writer, err))
        return plait_context(err, "the inputs of subgraph %d", index);
    for (int32_t i = 0; i < graph->node_count; i++)
        if (verify_node(module, graph, i, writer, err))
            return ir_blame_node(module, index, i, err);
    for (int32_t i = 0; i < graph->node_count; i++)
        if (verify_reads(graph, graph->nodes[i].in, i, writer, err))
            return ir_blame_node(module, index, i, err);
    if (verify_reads(graph, graph->out, graph->node_count, writer, err))
        return plait_context(err, "the outputs of subgraph %d", index);
    return PLAIT_OK;
}

/* The tensors, inputs and outputs: all that a caller's check reads of its callee. */
static plait_status verify_interface(const ir_graph *graph, plait_error *err)
{
    for (int32_t i = 0; i < graph->tensor_count; i++)
        if (verify_tensor(&graph->tensors[i], err))
            return plait_context(err, "tensor %d ('%.200s')", i, graph->tensors[i].name);
    PLAIT_TRY(verify_indices(graph, graph->in, 0, "input", err));
    return verify_indices(graph, graph->out, 0, "output", err);
}

plait_status verify_module(const ir_module *module, uint64_t max_nodes, uint64_t max_nesting,
                           plait_error *err)
{
    if (module->graph_count < 1)
        return plait_fail(err, PLAIT_BAD_MODEL, "the model has no subgraph");
    uint64_t nodes = 0;
    for (int32_t i = 0; i < module->graph_count; i++) {
        nodes += (uint64_t)module->graphs[i].node_count;
        if (nodes > max_nodes)
            return plait_fail(err, PLAIT_OVER_LIMIT, "it has more operators than max_nodes, %llu",
                              (unsigned long long)max_nodes);
        if (verify_interface(&module->graphs[i], err))
            return plait_context(err, "subgraph %d", i);
    }
    for (int32_t i = 0; i < module->graph_count; i++) {
        int32_t *writer = malloc(((size_t)module->graphs[i].tensor_count + 1) * sizeof *writer);
        const plait_status status =
            writer ? verify_flow(module, i, writer, err) : out_of_memory(err);
        free(writer);
        PLAIT_TRY(status);
    }
    return verify_nesting(module, max_nesting, err);
}
