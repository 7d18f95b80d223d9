#include "config/config.h"

/* FNV-1a over words, with a shift so that high bits reach low ones. It tells models apart, and is
 * no defence against a forgery. */
static void mix(uint64_t *hash, int32_t word)
{
    *hash = (*hash ^ (uint32_t)word) * UINT64_C(0x100000001b3);
    *hash ^= *hash >> 29;
}

static void mix_list(uint64_t *hash, int32_t count, const int32_t *words)
{
    mix(hash, count);
    for (int32_t i = 0; i < count; i++)
        mix(hash, words[i]);
}

static plait_op written_op(const ir_module *module, const ir_node *node)
{
    const int32_t callee = node->attrs.subgraph[0];
    const bool is_decomposed = node->op == PLAIT_OP_CALL && callee >= 0 &&
                               callee < module->graph_count &&
                               module->graphs[callee].is_decomposition;
    return is_decomposed ? module->graphs[callee].written_op : node->op;
}

static void mix_graph(uint64_t *hash, const ir_module *module, const ir_graph *graph)
{
    mix(hash, graph->tensor_count);
    for (int32_t i = 0; i < graph->tensor_count; i++) {
        mix(hash, (int32_t)graph->tensors[i].dtype);
        mix_list(hash, graph->tensors[i].rank, graph->tensors[i].dim);
    }
    mix(hash, graph->node_count);
    for (int32_t i = 0; i < graph->node_count; i++) {
        const ir_node *node = &graph->nodes[i];
        mix(hash, (int32_t)written_op(module, node));
        mix_list(hash, node->in.count, node->in.at);
        mix_list(hash, node->out.count, node->out.at);
    }
}

uint64_t config_model_hash(const ir_module *module)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (int32_t i = 0; i < module->graph_count; i++)
        if (!module->graphs[i].is_decomposition)
            mix_graph(&hash, module, &module->graphs[i]);
    return hash;
}
