/* Operators that read or write by index. */
#include "import/onnx/ops/families.h"

static bool has_negative(builder *b, value indices)
{
    NEED(b, indices->dtype == PLAIT_I32 || indices->dtype == PLAIT_I64, "its indices are %s",
         plait_dtype_name(indices->dtype));
    for (size_t i = 0; indices->constant && i < plait_element_count(indices); i++)
        if (element_integer(indices->dtype, indices->constant->data, i) < 0)
            return true;
    return !indices->constant;
}

static value wrapped(builder *b, value indices, value size)
{
    return FORMULA(b, "i, n: where(i < 0, i + n, i)", indices, size);
}

value from_start(builder *b, value indices, int64_t size)
{
    if (!has_negative(b, indices))
        return indices;
    return wrapped(b, indices, scalar(b, indices->dtype, (double)size));
}

/* Whether constant indices step evenly and stay inside the axis, so that a slice gives the same. */
static bool is_progression(builder *b, value indices, int64_t size, int64_t *first, int64_t *step)
{
    const size_t count = plait_element_count(indices);
    if (!indices->constant || indices->rank > 1 || !count)
        return false;
    *first = integer_at(b, indices, 0);
    *step = 1;
    for (size_t i = 0; i < count; i++) {
        const int64_t index = integer_at(b, indices, i);
        if (index < 0 || index >= size)
            return false;
        *step = i == 1 ? index - *first : *step;
        if (index != *first + (int64_t)i * *step)
            return false;
    }
    return *step != 0;
}

static void expand_gather(builder *b)
{
    value x = input(b, 0);
    const int32_t axis = axis_attribute(b, 0, x->rank);
    value indices = from_start(b, input(b, 1), x->dim[axis]);
    sizes first = repeated(x->rank, 0), count = shape_of(x), step = repeated(x->rank, 1);
    if (!is_progression(b, indices, x->dim[axis], &first.at[axis], &step.at[axis])) {
        give(b, 0, gathered(b, x, axis, indices));
        return;
    }
    count.at[axis] = (int64_t)plait_element_count(indices);
    give(b, 0, squeezed(b, strided(b, x, first, count, step), (unsigned)!indices->rank << axis));
}

/* The position in x, in row-major order, that each index stands for. */
static value flat_positions(builder *b, value x, int32_t axis, value indices)
{
    NEED(b, indices->rank == x->rank, "its indices and its data differ in their numbers of axes");
    indices = from_start(b, indices, x->dim[axis]);
    value sum = NULL;
    for (int32_t i = 0; i < x->rank; i++) {
        NEED(b, i == axis || indices->dim[i] <= x->dim[i],
             "its indices are larger than its data along axis %d", i);
        if (i == axis || indices->dim[i] == 1)
            continue;
        value term = APPLY(b, MUL, counting(b, indices->dtype, indices->dim[i], x->rank - 1 - i),
                           scalar(b, indices->dtype, (double)elements_between(x, i + 1, x->rank)));
        sum = sum ? APPLY(b, ADD, sum, term) : term;
    }
    /* An index outside its axis must not land in the next row. */
    value own = FORMULA(b, "i, n, stride, past: where(i >= 0 & i < n, i * stride, -past)", indices,
                        scalar(b, indices->dtype, x->dim[axis]),
                        scalar(b, indices->dtype, (double)elements_between(x, axis + 1, x->rank)),
                        scalar(b, indices->dtype, (double)plait_element_count(x)));
    return sum ? APPLY(b, ADD, own, sum) : own;
}

value gathered_elements(builder *b, value x, int32_t axis, value indices)
{
    if (axis == x->rank - 1 && indices->rank == x->rank &&
        same_dims(axis, x->dim, axis, indices->dim))
        return NODE(b, GATHER, ATTRS(.axis = axis, .batch_dims = axis), x,
                    from_start(b, indices, x->dim[axis]));
    return gathered(b, flattened(b, x), 0, flat_positions(b, x, axis, indices));
}

static void expand_gather_elements(builder *b)
{
    value x = input(b, 0);
    give(b, 0, gathered_elements(b, x, axis_attribute(b, 0, x->rank), input(b, 1)));
}

static value coordinates_in(builder *b, value x, int32_t first_axis, value coordinates)
{
    const int32_t depth = coordinates->dim[coordinates->rank - 1];
    NEED(b, depth <= x->rank - first_axis, "it has more coordinates than its data has axes");
    value limits = integers(b, PLAIT_I64, 1, part_of(shape_of(x), first_axis, first_axis + depth));
    return has_negative(b, coordinates)
               ? wrapped(b, coordinates, cast(b, limits, coordinates->dtype))
               : coordinates;
}

/* The batch's axes become one, and its index a further coordinate. */
static void expand_gather_nd(builder *b)
{
    value x = input(b, 0), coordinates = ranked_input(b, 1, 1, PLAIT_MAX_RANK);
    const int32_t batch_rank = integer_attribute(b, "batch_dims", 0), last = coordinates->rank - 1;
    NEED(b,
         batch_rank >= 0 && batch_rank <= MIN(last, x->rank) &&
             same_dims(batch_rank, x->dim, batch_rank, coordinates->dim),
         "its data and its indices do not share %d axes", batch_rank);
    coordinates = coordinates_in(b, x, batch_rank, coordinates);
    if (batch_rank) {
        const int64_t batch = (int64_t)elements_between(x, 0, batch_rank);
        const sizes leading = part_of(shape_of(coordinates), 0, last);
        value rows = reshaped(
            b, counting(b, coordinates->dtype, batch, 0),
            joined(b, part_of(leading, 0, batch_rank), repeated(last + 1 - batch_rank, 1)));
        coordinates =
            CONCATENATED(b, last, broadcast(b, rows, joined(b, leading, SIZES(1))), coordinates);
        x = reshaped(b, x, joined(b, SIZES(batch), part_of(shape_of(x), batch_rank, x->rank)));
    }
    give(b, 0, NODE(b, GATHER_ND, NULL, x, coordinates));
}

static value scattered(builder *b, value x, value coordinates, value updates, plait_combine how)
{
    return NODE(b, SCATTER_INTO, ATTRS(.mode = (int32_t)how), x, coordinates, updates);
}

value scattered_flat(builder *b, value x, value positions, value updates, plait_combine how)
{
    return reshaped(b,
                    scattered(b, flattened(b, x), unsqueezed(b, flattened(b, positions), 0, 1),
                              flattened(b, updates), how),
                    shape_of(x));
}

static plait_combine reduction_attribute(builder *b)
{
    return (plait_combine)choice_attribute(b, "reduction", "none add mul min max");
}

static void expand_scatter_elements(builder *b)
{
    value x = input(b, 0),
          positions = flat_positions(b, x, axis_attribute(b, 0, x->rank), input(b, 1));
    give(b, 0, scattered_flat(b, x, positions, input(b, 2), reduction_attribute(b)));
}

static void expand_scatter_nd(builder *b)
{
    value x = input(b, 0),
          coordinates = coordinates_in(b, x, 0, ranked_input(b, 1, 1, PLAIT_MAX_RANK));
    give(b, 0, scattered(b, x, coordinates, input(b, 2), reduction_attribute(b)));
}

static void expand_tensor_scatter(builder *b)
{
    value cache = ranked_input(b, 0, 2, PLAIT_MAX_RANK),
          update = ranked_input(b, 1, cache->rank, cache->rank);
    const int32_t axis = axis_attribute(b, -2, cache->rank);
    value at = counting(b, PLAIT_I64, update->dim[axis], cache->rank - 1 - axis);
    if (optional(b, 2))
        at = APPLY(b, ADD, at, unsqueezed(b, ranked_input(b, 2, 1, 1), 0, cache->rank - 1));
    if (choice_attribute(b, "mode", "linear circular"))
        at = APPLY(b, FLOOR_MOD, at, scalar(b, PLAIT_I64, cache->dim[axis]));
    value positions = flat_positions(b, cache, axis, broadcast(b, at, shape_of(update)));
    give(b, 0, scattered_flat(b, cache, positions, update, PLAIT_COMBINE_REPLACE));
}

static void expand_one_hot(builder *b)
{
    value indices = input(b, 0), choices = ranked_input(b, 2, 1, 1);
    const int64_t depth = product_of(b, SIZES(integer_at(b, input(b, 1), 0)));
    const int32_t axis = axis_attribute(b, -1, indices->rank + 1);
    indices = from_start(b, cast(b, indices, PLAIT_I64), depth);
    indices = moved(b, unsqueezed(b, indices, 0, 1), -1, axis);
    give(b, 0,
         FORMULA(b, "i, k, off, on: where(i == k, on, off)", indices,
                 counting(b, PLAIT_I64, depth, indices->rank - 1 - axis), picked(b, choices, 0, 0),
                 picked(b, choices, 0, 1)));
}

const onnx_op onnx_index_ops[] = {
    { "Gather", expand_gather },
    { "GatherElements", expand_gather_elements },
    { "GatherND", expand_gather_nd },
    { "OneHot", expand_one_hot, INPUT(1), ONNX_OWN_TYPES },
    { "Scatter", expand_scatter_elements },
    { "ScatterElements", expand_scatter_elements },
    { "ScatterND", expand_scatter_nd },
    { "TensorScatter", expand_tensor_scatter },
    { NULL },
};
