#include "acl_cl/fusion/readers.h"

#include "acl_cl/ops/op.h"
#include "acl_cl/product/product.h"

/* A product reads each operand once for each tile of the other's, and a window once for each tap.
 */
static size_t reads_by(const plait_node *node, const plait_tensor *operand)
{
    enum { USUAL_WINDOW = 9, PASSES = 3 };
    const ocl_op *op = op_of(node->op);
    if (node->out_count && !plait_element_count(node->out[0]))
        return 0;
    if (op->role == OP_PRODUCT) {
        const product p = op->product(node);
        return operand == p.layer.x ? p.taps * divide_up(p.columns, USUAL_TILE)
                                    : divide_up(p.rows, USUAL_TILE);
    }
    if (op->role == OP_KERNEL || op->role == OP_ALONE)
        return PASSES;
    const size_t stretch =
        divide_up(plait_element_count(node->out[0]), MAX(plait_element_count(operand), 1));
    return op->role == OP_WINDOW ? stretch * USUAL_WINDOW : stretch;
}

static void add_reader(tensor_use *use, int32_t position, const plait_node *node,
                       const plait_tensor *operand)
{
    use->reader_count++;
    use->last_reader = position;
    use->widest_reader = MAX(use->widest_reader, (size_t)node->in_count);
    use->reads = MIN(use->reads + reads_by(node, operand), (size_t)INT32_MAX);
}

plait_status find_uses(arena *pool, const plait_partition *partition, tensor_use **uses,
                       plait_error *err)
{
    const int32_t bound =
        partition->input_count + partition->variable_count + partition->output_count;
    ARENA_NEW(pool, *uses, (size_t)partition->tensor_count, err);
    for (int32_t i = 0; i < partition->tensor_count; i++)
        (*uses)[i] = (tensor_use){ .producer = -1, .bound = i < bound };
    for (int32_t position = 0; position < partition->node_count; position++) {
        const plait_node *node = partition->nodes[position];
        for (int32_t i = 0; i < node->in_count; i++)
            if (node->in[i])
                add_reader(&(*uses)[node->in[i]->index], position, node, node->in[i]);
        for (int32_t i = 0; i < node->out_count; i++)
            (*uses)[node->out[i]->index].producer = position;
    }
    return PLAIT_OK;
}
