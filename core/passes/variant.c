/* A routine with other outputs. It has the original's tensors and state, and only the nodes that
 * those outputs need. */
#include "passes/routine.h"

static plait_status find_output(routine *variant, const ir_graph *graph, int32_t chosen,
                                int32_t *output, plait_error *err)
{
    const plait_tensor *declared = &graph->tensors[chosen];
    if (declared->dtype == PLAIT_RESOURCE)
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "tensor %d ('%.200s') is a resource, which has no elements to give",
                          chosen, declared->name);
    *output = variant->tensor_of[chosen];
    if (*output == UNMAPPED) {
        *output = variant->tensor_count++;
        variant->tensors[*output] =
            (routine_tensor){ .declared = declared, .fixed = declared, .state = NO_STATE };
    }
    const plait_tensor *fixed = variant->tensors[*output].fixed;
    if (fixed && !fixed->constant && plait_element_count(fixed))
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "no operator writes tensor %d ('%.200s')",
                          chosen, declared->name);
    return PLAIT_OK;
}

plait_status routine_make_variant(routine *variant, routine *original, const ir_graph *graph,
                                  ir_list chosen, arena *pool, plait_error *err)
{
    *variant = *original;
    variant->cached = NULL;
    variant->surveyed = false;
    variant->node_count = original->lowered_count;
    variant->nodes = arena_copy(pool, original->lowered_nodes, (size_t)variant->node_count,
                                sizeof *variant->nodes);
    if (!variant->nodes)
        return out_of_memory(err);

    /* A chosen constant that no operator reads needs a tensor of its own. */
    ARENA_NEW(pool, variant->tensors, (size_t)original->tensor_count + (size_t)chosen.count, err);
    for (int32_t i = 0; i < original->tensor_count; i++)
        variant->tensors[i] = original->tensors[i];
    variant->out.count = chosen.count;
    ARENA_NEW(pool, variant->out.at, (size_t)chosen.count, err);
    for (int32_t i = 0; i < chosen.count; i++)
        PLAIT_TRY(find_output(variant, graph, chosen.at[i], &variant->out.at[i], err));

    for (int32_t i = 0; i < variant->tensor_count; i++)
        variant->tensors[i].last_use = -1;
    routine_remove_dead_nodes(variant);
    return PLAIT_OK;
}
