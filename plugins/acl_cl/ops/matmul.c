/* FULLY_CONNECTED and BATCH_MATMUL. */
#include "acl_cl/ops/ops.h"
#include "acl_cl/product/product.h"

static kw_sampler left_at(kw_writer *kw, const product *p, kw_index batch, kw_index row, kw_index k)
{
    const matmul_shape *shape = &p->matmul;
    const kw_index within =
        kw_join(kw, row, shape->x_row_stride, kw_scale(k, (int64_t)shape->x_depth_stride));
    const kw_index matrix = kw_broadcast_source(kw, &shape->batch, 0, batch);
    return (kw_sampler){ .at = kw_join(kw, matrix, p->rows * p->depth, within) };
}

static kw_index right_start(kw_writer *kw, const product *p, kw_index batch)
{
    const kw_index matrix = kw_broadcast_source(kw, &p->matmul.batch, 1, batch);
    return kw_scale(matrix, (int64_t)(p->columns * p->depth));
}

static product as_product(const plait_node *node)
{
    const matmul_shape shape = matmul_shape_of(node);
    return (product){
        .layer = layer_of(node),
        .batches = shape.batches,
        .rows = shape.rows,
        .columns = shape.columns,
        .depth = shape.depth,
        .matmul = shape,
        .left_at = left_at,
        .left_has_quads = shape.x_depth_stride == 1 && shape.depth % KW_QUAD == 0,
        .taps = 1,
        .right_start = right_start,
        .column_stride = shape.w_column_stride,
        .depth_stride = shape.w_depth_stride,
        .shared_right = plait_element_count(node->in[1]) == shape.columns * shape.depth,
        .rows_per_span = 1,
    };
}

static const char *validate(const plait_node *node)
{
    const product p = as_product(node);
    const layer *l = &p.layer;
    if (node->attrs->mode != WEIGHTS_PLAIN)
        return "shuffled weights are not implemented";
    if (!l->low_bit && l->w->quant.count > 1 && l->w->quant.count != p.columns)
        return "the weights' scales must follow the result's columns";
    if (l->dynamic &&
        (node->attrs->adjoint_x || plait_element_count(l->x) != p.batches * p.rows * p.depth))
        return "with dynamic range, the left side cannot be transposed or broadcast";
    return layer_validate(l, p.depth);
}

const ocl_op ocl_matmul = { OP_PRODUCT,
                            validate,
                            .product = as_product,
                            .workspace = layer_workspace,
                            .prepass = layer_find_ranges,
                            .low_bit_input = layer_low_bit_input,
                            .widens = layer_widens };
