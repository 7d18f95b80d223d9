/* The shapes of a custom operator's results, which only the plugin that supplies it knows. */
#include "passes/specialise.h"
#include "semantics/node_version.h"

static const backend *find_supplier(const backend_set *backends, const plait_node *node)
{
    const backend *each = backends->first;
    while (each && !(each->open && each->plugin.infer && !backend_validate(each, node)))
        each = each->next;
    return each;
}

bool custom_needs_values(const backend_set *backends, const routine *within, draft_node *node)
{
    const ir_list results = node->source->out;
    for (int32_t i = 0; i < results.count; i++)
        node->in[node->node.in_count + i] = within->tensors[results.at[i]].declared;
    const backend *supplier = find_supplier(backends, &node->node);
    node->node.version = node_version_of(&node->node);
    for (int32_t i = 0; supplier && i < results.count; i++) {
        plait_tensor result = *node->node.out[i];
        plait_error unused; /* infer_custom meets the failure again. */
        if (supplier->plugin.infer(supplier->device, &node->node, i, &result.rank, result.dim,
                                   &unused))
            return false;
        if (result.rank == PLAIT_SHAPE_NEEDS_VALUES)
            return true;
    }
    return false;
}

static plait_status ask(const backend *supplier, const plait_node *node, int32_t output,
                        bool has_values, plait_error *err)
{
    plait_tensor *result = (plait_tensor *)node->out[output];
    int32_t rank = has_values ? PLAIT_SHAPE_NEEDS_VALUES : result->rank, dim[PLAIT_MAX_RANK];
    memcpy(dim, result->dim, sizeof dim);
    plait_error cause = { .message = "it gave no reason" };
    const plait_status status =
        supplier->plugin.infer(supplier->device, node, output, &rank, dim, &cause);
    if (status)
        return plait_fail(err, status, "%s", cause.message);
    PLAIT_TRY(tensor_check_shape(rank, dim, PLAIT_BAD_PLUGIN, err));
    result->rank = rank;
    for (int32_t i = 0; i < PLAIT_MAX_RANK; i++)
        result->dim[i] = i < rank ? dim[i] : 0;
    return PLAIT_OK;
}

plait_status infer_custom(const backend_set *backends, plait_node *node, bool has_values,
                          plait_error *err)
{
    const backend *supplier = find_supplier(backends, node);
    node->version = node_version_of(node);
    for (int32_t i = 0; i < node->out_count; i++) {
        if (supplier && ask(supplier, node, i, has_values, err))
            return plait_context(err, "backend %s, shaping output %d", supplier->name, i);
        PLAIT_TRY(tensor_check_scale_count(node->out[i], err));
    }
    return PLAIT_OK;
}
