#include "acl_cl/product/product.h"

#include "acl_cl/writer/flow.h"

size_t product_depth_quads(const product *p)
{
    return divide_up(p->depth, KW_QUAD);
}

size_t product_column_quads(const product *p)
{
    return divide_up(p->columns, KW_QUAD);
}

static kw_index span_of(kw_writer *kw, const product *p, kw_index batch, kw_index row)
{
    if (!p->layer.dynamic)
        return kw_fixed(0);
    return kw_quotient(kw, p->grouped ? row : kw_join(kw, batch, p->rows, row), p->rows_per_span);
}

static kw_index channel_of(kw_writer *kw, const product *p, kw_index batch, kw_index column)
{
    return p->grouped ? kw_join(kw, batch, p->columns, column) : column;
}

static kw_value left_run(kw_writer *kw, const product *p, kw_index batch, kw_index row, kw_index k,
                         int lanes)
{
    const char *within_depth = NULL;
    kw_sampler at = p->left_at(kw, p, batch, row, kw_require(kw, &within_depth, k, p->depth));
    at.inside = kw_and(kw, within_depth, at.inside);
    return layer_input(kw, &p->layer, at, lanes, span_of(kw, p, batch, row));
}

kw_value product_left(kw_writer *kw, const product *p, kw_index batch, kw_index row,
                      kw_index depth_quad)
{
    const kw_index k = kw_scale(depth_quad, KW_QUAD);
    if (p->left_has_quads)
        return left_run(kw, p, batch, row, k, KW_QUAD);
    kw_value scalars[KW_QUAD];
    for (int lane = 0; lane < KW_QUAD; lane++)
        scalars[lane] = left_run(kw, p, batch, row, kw_shift(k, lane), 1);
    return kw_from_lanes(kw, scalars, KW_QUAD);
}

static kw_value right_run(kw_writer *kw, const product *p, kw_index batch, kw_index k,
                          kw_index column, int lanes)
{
    kw_index at = kw_join(kw, k, p->depth_stride, p->right_start(kw, p, batch));
    at = kw_join(kw, column, p->column_stride, at);
    const kw_value stored = kw_read_strided(kw, p->layer.w, at, lanes, (int64_t)p->column_stride);
    return layer_weight(kw, &p->layer, stored, channel_of(kw, p, batch, column));
}

static kw_value right_quad(kw_writer *kw, const product *p, kw_index batch, kw_index k,
                           kw_index column)
{
    const plait_tensor *w = p->layer.w;
    if (w->constant && p->shared_right && p->depth_stride == 1)
        return kw_packed_quad(kw, w, plait_element_count(w) / p->depth, k,
                              channel_of(kw, p, batch, column));
    if (p->columns % KW_QUAD == 0)
        return right_run(kw, p, batch, k, column, KW_QUAD);
    kw_value scalars[KW_QUAD];
    for (int lane = 0; lane < KW_QUAD; lane++)
        scalars[lane] =
            right_run(kw, p, batch, k, kw_clamp_index(kw, kw_shift(column, lane), p->columns), 1);
    return kw_from_lanes(kw, scalars, KW_QUAD);
}

kw_value product_right(kw_writer *kw, const product *p, kw_index batch, kw_index k,
                       kw_index column_quad)
{
    const kw_index column =
        kw_scale(kw_clamp_index(kw, column_quad, product_column_quads(p)), KW_QUAD);
    const char *within_depth = NULL;
    k = kw_require(kw, &within_depth, k, p->depth);
    if (!within_depth)
        return right_quad(kw, p, batch, k, column);
    const kw_value quad = kw_mutable(kw, kw_zero(kw, p->layer.type), KW_QUAD);
    kw_if(kw, within_depth);
    kw_assign(kw, quad, right_quad(kw, p, batch, k, column));
    kw_end(kw);
    return quad;
}

static void emit_run(kw_writer *kw, const product *p, kw_index batch, kw_sampler row,
                     kw_index column, kw_value sums)
{
    column = kw_require(kw, &row.inside, column, p->columns);
    kw_if(kw, row.inside);
    const kw_index channel = channel_of(kw, p, batch, column);
    const kw_index at = p->grouped
                            ? kw_join(kw, row.at, p->batches * p->columns, channel)
                            : kw_join(kw, kw_join(kw, batch, p->rows, row.at), p->columns, column);
    const kw_index span = span_of(kw, p, batch, row.at);
    kw_emit(kw, p->layer.y, at, layer_result(kw, &p->layer, sums, channel, span));
    kw_end(kw);
}

void product_emit(kw_writer *kw, const product *p, kw_index batch, kw_sampler row,
                  kw_index column_quad, kw_value sums)
{
    const kw_index column = kw_scale(column_quad, KW_QUAD);
    if (p->columns % KW_QUAD == 0) {
        emit_run(kw, p, batch, row, column, sums);
        return;
    }
    for (int lane = 0; lane < KW_QUAD && (size_t)lane < p->columns; lane++)
        emit_run(kw, p, batch, row, kw_shift(column, lane), kw_lane(kw, sums, lane));
}
