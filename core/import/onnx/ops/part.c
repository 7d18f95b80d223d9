/* Operators that cut a tensor up, join several, or put a margin around one. */
#include "import/onnx/ops/families.h"

static void expand_concat(builder *b)
{
    const int32_t count = MAX(b->node->in_count, 1);
    value *parts = scratch(b, (size_t)count, sizeof(value));
    for (int32_t i = 0; i < count; i++)
        parts[i] = input(b, i);
    give(b, 0, concatenated(b, (values){ count, parts }, axis_attribute(b, 0, parts[0]->rank)));
}

static void expand_split(builder *b)
{
    value x = input(b, 0), given = optional(b, 1);
    const onnx_attribute *listed = attribute(b, "split");
    const int32_t axis = axis_attribute(b, 0, x->rank), count = b->node->out_count;
    NEED(b, !listed || listed->integer_count == count, "it needs a size for each output");
    int64_t first = 0;
    for (int32_t i = 0; i < count; i++) {
        int64_t size =
            MIN((int64_t)divide_up((size_t)x->dim[axis], (size_t)count), x->dim[axis] - first);
        if (listed || (given && plait_element_count(given)))
            size = listed ? listed->integers[i] : integer_at(b, given, (size_t)i);
        NEED(b, size >= 0 && size <= x->dim[axis] - first, "its sizes do not fit an axis of %d",
             x->dim[axis]);
        give(b, i, sliced(b, x, axis, first, size));
        first += size;
    }
    NEED(b, first == x->dim[axis], "its sizes do not fill an axis of %d", x->dim[axis]);
}

static void expand_slice(builder *b)
{
    value x = input(b, 0);
    sizes starts, ends, axes, steps;
    NEED(b, list_operand(b, "starts", 1, &starts) && list_operand(b, "ends", 2, &ends),
         "it has no bounds");
    if (!list_operand(b, "axes", 3, &axes))
        axes = all_axes(starts.count);
    if (!list_operand(b, NULL, 4, &steps))
        steps = repeated(starts.count, 1);
    NEED(b, ends.count == starts.count && axes.count == starts.count && steps.count == starts.count,
         "its lists differ in length");
    sizes first = repeated(x->rank, 0), count = shape_of(x), step = repeated(x->rank, 1);
    for (int32_t i = 0; i < starts.count; i++) {
        const int32_t axis = checked_axis(b, axes.at[i], x->rank);
        const int64_t size = x->dim[axis], pace = steps.at[i], backwards = pace < 0;
        NEED(b, pace, "a step is 0");
        const int64_t start =
            CLAMP(starts.at[i] + (starts.at[i] < 0 ? size : 0), 0, size - backwards);
        const int64_t end =
            CLAMP(ends.at[i] + (ends.at[i] < 0 ? size : 0), -backwards, size - backwards);
        first.at[axis] = start;
        count.at[axis] = MAX((end - start + pace + (backwards ? 1 : -1)) / pace, 0);
        step.at[axis] = count.at[axis] > 1 ? pace : 1;
    }
    give(b, 0, strided(b, x, first, count, step));
}

typedef enum pad_mode { PAD_CONSTANT, PAD_REFLECT, PAD_EDGE, PAD_WRAP } pad_mode;

static int64_t source_of(pad_mode mode, int64_t at, int64_t size)
{
    if (mode == PAD_EDGE || size == 1)
        return CLAMP(at, 0, size - 1);
    const int64_t period = mode == PAD_WRAP ? size : 2 * (size - 1);
    at = (at % period + period) % period;
    return at < size ? at : period - at;
}

static value padded_from_itself(builder *b, value x, pad_mode mode, sizes before, sizes after)
{
    x = cropped(b, x, &before, &after);
    bool mirrors_once = mode == PAD_REFLECT;
    for (int32_t i = 0; i < x->rank; i++)
        mirrors_once &= MAX(before.at[i], after.at[i]) < x->dim[i];
    if (mirrors_once) {
        const layout form = layout_of(b, x);
        return as_seen(b, &form,
                       NODE(b, MIRROR_PAD, NULL, as_stored(b, &form, x),
                            pad_amounts(b, &form, before, after)));
    }
    for (int32_t axis = 0; axis < x->rank; axis++) {
        const int64_t size = x->dim[axis],
                      length = product_of(b, SIZES(before.at[axis] + size + after.at[axis]));
        if (length == size)
            continue;
        NEED(b, size, "axis %d is empty, so it has nothing to pad with", axis);
        int32_t *sources = scratch(b, (size_t)length, sizeof *sources);
        for (int64_t i = 0; i < length; i++)
            sources[i] = (int32_t)source_of(mode, i - before.at[axis], size);
        x = gathered(b, x, axis, constant(b, PLAIT_I32, SIZES(length), sources));
    }
    return x;
}

static void expand_pad(builder *b)
{
    value x = input(b, 0), filler = optional(b, 2);
    sizes amounts, axes, before = repeated(x->rank, 0), after = before;
    if (!list_operand(b, NULL, 3, &axes))
        axes = all_axes(x->rank);
    NEED(b, list_operand(b, "pads", 1, &amounts) && amounts.count == 2 * axes.count,
         "it needs two amounts for each axis");
    for (int32_t i = 0; i < axes.count; i++) {
        before.at[checked_axis(b, axes.at[i], x->rank)] = amounts.at[i];
        after.at[checked_axis(b, axes.at[i], x->rank)] = amounts.at[axes.count + i];
    }
    if (attribute(b, "value"))
        filler = scalar(b, x->dtype, real_attribute(b, "value", 0));
    if (filler &&
        (!plait_element_count(filler) || (filler->constant && real_at(b, filler, 0) == 0)))
        filler = NULL;
    const pad_mode mode = (pad_mode)choice_attribute(b, "mode", "constant reflect edge wrap");
    give(b, 0,
         mode ? padded_from_itself(b, x, mode, before, after)
              : padded(b, x, before, after, filler));
}

static void expand_centre_crop_pad(builder *b)
{
    value x = input(b, 0);
    sizes shape, axes, before = repeated(x->rank, 0), after = before;
    if (!list_operand(b, "axes", -1, &axes))
        axes = all_axes(x->rank);
    NEED(b, list_operand(b, NULL, 1, &shape) && shape.count == axes.count,
         "it needs a size for each axis");
    for (int32_t i = 0; i < axes.count; i++) {
        const int32_t axis = checked_axis(b, axes.at[i], x->rank);
        before.at[axis] = (shape.at[i] - x->dim[axis]) / 2;
        after.at[axis] = shape.at[i] - x->dim[axis] - before.at[axis];
    }
    give(b, 0, padded(b, x, before, after, NULL));
}

static void expand_triangle(builder *b)
{
    value x = ranked_input(b, 0, 2, PLAIT_MAX_RANK), shift = optional(b, 1);
    value diagonal =
        FORMULA(b, "row, column: column - row", counting(b, PLAIT_I32, x->dim[x->rank - 2], 1),
                counting(b, PLAIT_I32, x->dim[x->rank - 1], 0));
    shift = scalar(b, PLAIT_I32, shift ? real_at(b, shift, 0) : 0);
    const char *text = integer_attribute(b, "upper", 1) ? "x, d, k: where(d >= k, x, 0)"
                                                        : "x, d, k: where(d <= k, x, 0)";
    give(b, 0, FORMULA(b, text, x, diagonal, shift));
}

static void expand_reverse_sequence(builder *b)
{
    value x = ranked_input(b, 0, 2, PLAIT_MAX_RANK);
    const plait_attrs attrs = { .axis = integer_attribute(b, "time_axis", 0),
                                .batch_dims = integer_attribute(b, "batch_axis", 1) };
    give(b, 0, NODE(b, REVERSE_SEQUENCE, &attrs, x, input(b, 1)));
}

const onnx_op onnx_part_ops[] = {
    { "CenterCropPad", expand_centre_crop_pad, INPUT(1) },
    { "Concat", expand_concat },
    { "Pad", expand_pad, INPUT(1) | INPUT(3) },
    { "ReverseSequence", expand_reverse_sequence },
    { "Slice", expand_slice, INPUT(1) | INPUT(2) | INPUT(3) | INPUT(4) },
    { "Split", expand_split, INPUT(1) },
    { "Trilu", expand_triangle, INPUT(1) },
    { NULL },
};
