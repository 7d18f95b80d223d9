/* Slices, joins, pads and reductions, each in its input's layout. */
#include "import/onnx/ops/layout.h"

/* Most slices are of shapes, and each new length of input meets them all again. */
static value part_of_list(builder *b, value list, int64_t first, int64_t count, int64_t step)
{
    sizes part = { 0 };
    for (int64_t at = first; part.count < count; at += step) {
        NEED(b, at >= 0 && at < list->dim[0], "it reads past the end of '%.200s'", list->name);
        append(b, &part, element_integer(PLAIT_I64, list->constant->data, (size_t)at));
    }
    return integers(b, PLAIT_I64, 1, part);
}

value strided(builder *b, value x, sizes first, sizes count, sizes step)
{
    const bool contiguous = same_sizes(step, repeated(x->rank, 1));
    if (contiguous && same_sizes(count, shape_of(x)) && same_sizes(first, repeated(x->rank, 0)))
        return x;
    if (!product_of(b, count))
        return constant(b, x->dtype, count, &count);
    if (x->constant && x->dtype == PLAIT_I64 && x->rank == 1 && count.at[0] <= PLAIT_MAX_RANK)
        return part_of_list(b, x, first.at[0], count.at[0], step.at[0]);
    const layout form = layout_of(b, x);
    value stored = as_stored(b, &form, x), begin = int32s(b, stored_sizes(&form, first, 0));
    if (contiguous)
        return as_seen(
            b, &form,
            NODE(b, SLICE, NULL, stored, begin, int32s(b, stored_sizes(&form, count, 1))));
    /* An end before the first element would count from the last, so it is put further back. */
    sizes end = first;
    for (int32_t i = 0; i < x->rank; i++) {
        step.at[i] = count.at[i] > 1 ? step.at[i] : 1;
        end.at[i] += (count.at[i] - 1) * step.at[i] + (step.at[i] < 0 ? -1 : 1);
        end.at[i] = end.at[i] < 0 ? INT32_MIN : end.at[i];
    }
    return as_seen(b, &form,
                   NODE(b, STRIDED_SLICE, NULL, stored, begin,
                        int32s(b, stored_sizes(&form, end, 1)),
                        int32s(b, stored_sizes(&form, step, 1))));
}

value sliced(builder *b, value x, int32_t axis, int64_t first, int64_t count)
{
    axis = checked_axis(b, axis, x->rank);
    if (!first && count == x->dim[axis])
        return x;
    sizes firsts = repeated(x->rank, 0), counts = shape_of(x);
    firsts.at[axis] = first;
    counts.at[axis] = count;
    return strided(b, x, firsts, counts, repeated(x->rank, 1));
}

value picked(builder *b, value x, int32_t axis, int64_t index)
{
    return squeezed(b, sliced(b, x, axis, index, 1), 1U << checked_axis(b, axis, x->rank));
}

value reversed(builder *b, value x, unsigned axes)
{
    sizes first = repeated(x->rank, 0), step = repeated(x->rank, 1);
    for (int32_t i = 0; i < x->rank; i++) {
        if (axes >> i & 1 && x->dim[i] > 1) {
            first.at[i] = x->dim[i] - 1;
            step.at[i] = -1;
        }
    }
    return strided(b, x, first, shape_of(x), step);
}

value concatenated(builder *b, values parts, int32_t axis)
{
    if (parts.count == 1)
        return parts.at[0];
    value largest = parts.at[0];
    for (int32_t i = 1; i < parts.count; i++) {
        NEED(b, parts.at[i]->rank == largest->rank, "its inputs differ in their numbers of axes");
        if (plait_element_count(parts.at[i]) > plait_element_count(largest))
            largest = parts.at[i];
    }
    const layout form = layout_of(b, largest);
    const plait_attrs attrs = { .axis = stored_axis(&form, checked_axis(b, axis, largest->rank)) };
    value *stored = scratch(b, (size_t)parts.count, sizeof(value));
    for (int32_t i = 0; i < parts.count; i++)
        stored[i] = as_stored(b, &form, parts.at[i]);
    return as_seen(
        b, &form,
        add_like_first(b, PLAIT_OP_CONCATENATION, &attrs, (values){ parts.count, stored }));
}

value pad_amounts(builder *b, const layout *form, sizes before, sizes after)
{
    int32_t pairs[PLAIT_MAX_RANK][2];
    before = stored_sizes(form, before, 0);
    after = stored_sizes(form, after, 0);
    for (int32_t i = 0; i < before.count; i++) {
        pairs[i][0] = (int32_t)product_of(b, SIZES(before.at[i]));
        pairs[i][1] = (int32_t)product_of(b, SIZES(after.at[i]));
    }
    return constant(b, PLAIT_I32, SIZES(before.count, 2), pairs);
}

value cropped(builder *b, value x, sizes *before, sizes *after)
{
    sizes first = repeated(x->rank, 0), count = shape_of(x);
    for (int32_t i = 0; i < x->rank; i++) {
        const int64_t size = x->dim[i],
                      length = product_of(b, SIZES(before->at[i] + size + after->at[i]));
        first.at[i] = CLAMP(-before->at[i], 0, size);
        count.at[i] = MAX(size - first.at[i] + MIN(after->at[i], 0), 0);
        before->at[i] = CLAMP(before->at[i], 0, length);
        after->at[i] = length - before->at[i] - count.at[i];
    }
    return strided(b, x, first, count, repeated(x->rank, 1));
}

value padded_in(builder *b, const layout *stored_as, value x, sizes before, sizes after,
                value filler)
{
    x = cropped(b, x, &before, &after);
    if (same_sizes(before, after) && same_sizes(before, repeated(x->rank, 0)))
        return x;
    const layout form = stored_as ? *stored_as : layout_of(b, x);
    value stored = as_stored(b, &form, x), amounts = pad_amounts(b, &form, before, after);
    return as_seen(b, &form,
                   filler ? NODE(b, PADV2, NULL, stored, amounts, filler)
                          : NODE(b, PAD, NULL, stored, amounts));
}

value padded(builder *b, value x, sizes before, sizes after, value filler)
{
    return padded_in(b, NULL, x, before, after, filler);
}

value padded_axis(builder *b, value x, int32_t axis, int64_t before, int64_t after, value filler)
{
    axis = checked_axis(b, axis, x->rank);
    if (!before && !after)
        return x;
    sizes befores = repeated(x->rank, 0), afters = befores;
    befores.at[axis] = before;
    afters.at[axis] = after;
    return padded(b, x, befores, afters, filler);
}

value broadcast(builder *b, value x, sizes shape)
{
    shape = broadcast_shape(b, shape_of(x), shape);
    if (product_of(b, shape) == (int64_t)plait_element_count(x))
        return reshaped(b, x, shape);
    return NODE(b, BROADCAST_TO, NULL, x, int32s(b, shape));
}

value gathered(builder *b, value x, int32_t axis, value indices)
{
    if (indices->rank != 1)
        return NODE(b, GATHER, ATTRS(.axis = axis), x, indices);
    const layout form = layout_of(b, x);
    return as_seen(
        b, &form,
        NODE(b, GATHER, ATTRS(.axis = stored_axis(&form, axis)), as_stored(b, &form, x), indices));
}

value reduced(builder *b, plait_op op, value x, unsigned axes)
{
    const layout form = layout_of(b, x);
    sizes stored = { 0 };
    for (int32_t i = 0; i < x->rank; i++)
        if (axes >> i & 1 && x->dim[i] != 1)
            append(b, &stored, stored_axis(&form, i));
    if (!stored.count)
        return x;
    if (form.one_row && stored.count == 1 && stored.at[0] == 2)
        stored = SIZES(1, 2); /* A whole image, for which backends have their best kernels. */
    return as_seen(b, &form,
                   add_like_first(b, op, ATTRS(.keep_dims = true),
                                  VALUES(as_stored(b, &form, x), int32s(b, stored))));
}
