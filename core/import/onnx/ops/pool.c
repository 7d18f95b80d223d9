/* Pools. */
#include "import/onnx/ops/layer.h"

static window pool_window(builder *b, value x)
{
    sizes taps;
    NEED(b, x->rank >= 3 && list_operand(b, "kernel_shape", -1, &taps),
         "it needs an image and a kernel_shape");
    return read_window(b, part_of(shape_of(x), 2, x->rank), taps,
                       integer_attribute(b, "ceil_mode", 0));
}

static bool suits_plain_pool(const window *over, value x)
{
    return x->rank <= 4 && (dtype_is_float(x->dtype) || x->quant.count) &&
           same_sizes(over->dilation, repeated(x->rank - 2, 1));
}

static value plainly_pooled(builder *b, const window *over, plait_op op, value x,
                            plait_padding padding)
{
    const layout form = image_layout(x->rank);
    const plait_attrs attrs = window_attrs(over, padding);
    return as_seen(b, &form, add_like_first(b, op, &attrs, VALUES(as_stored(b, &form, x))));
}

/* x has been padded. */
static value combined_in_windows(builder *b, const window *over, value x, plait_combine how,
                                 value first)
{
    const layout form = image_layout(x->rank);
    const sizes lists[] = { over->taps, over->stride, over->dilation };
    value in[] = { as_stored(b, &form, x), first, NULL, NULL, NULL };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        in[2 + i] = int32s(b, stored_sizes(&form, joined(b, SIZES(1, 1), lists[i]), 1));
    return as_seen(b, &form,
                   add_like_first(b, PLAIT_OP_REDUCE_WINDOW, ATTRS(.mode = (int32_t)how),
                                  (values){ COUNT_OF(in), in }));
}

static value window_sums(builder *b, const window *over, value x)
{
    return combined_in_windows(b, over, window_padded(b, over, x, NULL), PLAIT_COMBINE_ADD,
                               scalar(b, x->dtype, 0));
}

/* How many of each window's taps count, along one axis. */
static value tap_counts(builder *b, const window *over, int32_t axis, bool counts_padding)
{
    const int64_t low = counts_padding ? -over->before.at[axis] : 0;
    const int64_t high = over->in.at[axis] + (counts_padding ? over->after.at[axis] : 0),
                  pace = over->dilation.at[axis];
    int32_t *counts = scratch(b, (size_t)over->out.at[axis], sizeof *counts);
    for (int64_t i = 0; i < over->out.at[axis]; i++) {
        const int64_t first = i * over->stride.at[axis] - over->before.at[axis];
        const int64_t skipped = (MAX(low - first, 0) + pace - 1) / pace;
        counts[i] =
            (int32_t)MAX(MIN((high - first + pace - 1) / pace, over->taps.at[axis]) - skipped, 0);
    }
    return constant(b, PLAIT_I32,
                    joined(b, SIZES(over->out.at[axis]), repeated(over->in.count - 1 - axis, 1)),
                    counts);
}

value averaged(builder *b, value x)
{
    const window over = pool_window(b, x);
    const bool counts_padding = integer_attribute(b, "count_include_pad", 0);
    const sizes overhang = window_overhang(&over);
    bool all_taps_count = true;
    for (int32_t i = 0; i < overhang.count; i++)
        all_taps_count &= counts_padding ? overhang.at[i] <= over.after.at[i]
                                         : !overhang.at[i] && !over.before.at[i];
    if (suits_plain_pool(&over, x) && all_taps_count)
        return plainly_pooled(b, &over, PLAIT_OP_AVERAGE_POOL_2D, window_padded(b, &over, x, NULL),
                              PLAIT_PAD_VALID);
    if (suits_plain_pool(&over, x) && !counts_padding && window_is_same(&over))
        return plainly_pooled(b, &over, PLAIT_OP_AVERAGE_POOL_2D, x, PLAIT_PAD_SAME);
    value sums = window_sums(b, &over, x), counts = tap_counts(b, &over, 0, counts_padding);
    for (int32_t i = 1; i < overhang.count; i++)
        counts = APPLY(b, MUL, counts, tap_counts(b, &over, i, counts_padding));
    return APPLY(b, DIV, sums, cast(b, counts, x->dtype));
}

static void expand_average_pool(builder *b)
{
    give(b, 0, averaged(b, input(b, 0)));
}

static value maxima(builder *b, const window *over, value x)
{
    if (suits_plain_pool(over, x) && window_is_same(over))
        return plainly_pooled(b, over, PLAIT_OP_MAX_POOL_2D, x, PLAIT_PAD_SAME);
    value least = scalar(b, x->dtype, -INFINITY);
    if (x->quant.count)
        least = restated(b, least, &(plait_tensor){ .dtype = x->dtype, .quant = x->quant });
    x = window_padded(b, over, x, least);
    return suits_plain_pool(over, x)
               ? plainly_pooled(b, over, PLAIT_OP_MAX_POOL_2D, x, PLAIT_PAD_VALID)
               : combined_in_windows(b, over, x, PLAIT_COMBINE_MAX, least);
}

static value positions_of_maxima(builder *b, const window *over, value x)
{
    const int64_t images = (int64_t)elements_between(x, 0, 2), size = product_of(b, over->in);
    value sources = window_sources(b, over);
    value rows = padded_axis(b, reshaped(b, x, SIZES(images, size)), 1, 0, 1,
                             scalar(b, x->dtype, -INFINITY));
    value taps = position_of_extreme(b, PLAIT_OP_ARG_MAX, gathered(b, rows, 1, sources), 2);
    if (integer_attribute(b, "storage_order",
                          0)) { /* Positions within an image count down its columns. */
        sizes turned = over->in, order = over->in;
        for (int32_t i = 0; i < order.count; i++) {
            order.at[i] = order.count - 1 - i;
            turned.at[i] = over->in.at[order.at[i]];
        }
        value numbers = transposed(b, reshaped(b, counting(b, PLAIT_I32, size, 0), turned), order);
        sources = gathered(b, padded_axis(b, reshaped(b, numbers, SIZES(size)), 0, 0, 1, NULL), 0,
                           sources);
    }
    value found = gathered_elements(b, broadcast(b, sources, SIZES(images, 1, 1)), 2, taps);
    found = FORMULA(b, "at, image, size: at + image * size", found,
                    counting(b, PLAIT_I32, images, 2), scalar(b, PLAIT_I32, (double)size));
    return reshaped(b, cast(b, found, PLAIT_I64), joined(b, part_of(shape_of(x), 0, 2), over->out));
}

static void expand_max_pool(builder *b)
{
    value x = input(b, 0);
    const window over = pool_window(b, x);
    value source = suits_plain_pool(&over, x) ? quantised_source(b, x, PLAIT_I8) : NULL;
    give(b, 0, as_reals(b, maxima(b, &over, source ? source : x)));
    if (gives(b, 1))
        give(b, 1, positions_of_maxima(b, &over, x));
}

static void expand_max_unpool(builder *b)
{
    value x = ranked_input(b, 0, 3, PLAIT_MAX_RANK);
    const window over = pool_window(b, x);
    sizes shape = shape_of(x), given;
    for (int32_t i = 0; i < over.in.count; i++)
        shape.at[2 + i] = (over.in.at[i] - 1) * over.stride.at[i] + over.taps.at[i] -
                          over.before.at[i] - over.after.at[i];
    value zeros =
        filled(b, list_operand(b, NULL, 2, &given) ? given : shape, scalar(b, x->dtype, 0));
    give(b, 0, scattered_flat(b, zeros, input(b, 1), x, PLAIT_COMBINE_REPLACE));
}

static unsigned spatial_axes(value x)
{
    return (1U << x->rank) - (1U << 2);
}

value globally_pooled(builder *b, value x, plait_op op)
{
    NEED(b, x->rank >= 2, "it needs an image");
    return reduced(b, op, x, spatial_axes(x));
}

static void expand_global_pool(builder *b)
{
    give(b, 0, globally_pooled(b, input(b, 0), b->node->op->code));
}

static void expand_lp_pool(builder *b)
{
    value x = input(b, 0), p = scalar(b, x->dtype, integer_attribute(b, "p", 2));
    value sums = FORMULA(b, "x, p: pow(abs(x), p)", x, p);
    if (b->node->op->code) {
        sums = globally_pooled(b, sums, PLAIT_OP_SUM);
    } else {
        const window over = pool_window(b, x);
        sums = window_sums(b, &over, sums);
    }
    give(b, 0, FORMULA(b, "sum, p: pow(sum, 1 / p)", sums, p));
}

const onnx_op onnx_pool_ops[] = {
    { "AveragePool", expand_average_pool },
    { "GlobalAveragePool", expand_global_pool, .code = PLAIT_OP_MEAN },
    { "GlobalLpPool", expand_lp_pool, .code = PLAIT_OP_SUM },
    { "GlobalMaxPool", expand_global_pool, .code = PLAIT_OP_REDUCE_MAX },
    { "LpPool", expand_lp_pool },
    { "MaxPool", expand_max_pool },
    { "MaxUnpool", expand_max_unpool, INPUT(2) },
    { NULL },
};
