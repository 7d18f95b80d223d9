#include "import/onnx/ops/layout.h"

enum { ROW_AXIS = 1, MAX_REARRANGEMENTS = 6 };

static sizes order_of(const plait_node *transpose)
{
    sizes order = { transpose->in[0]->rank };
    for (int32_t i = 0; i < order.count; i++)
        order.at[i] = index_at(transpose->in[1], transpose->in[1]->constant->data, (size_t)i);
    return order;
}

static bool is_in_order(const sizes *order)
{
    for (int32_t i = 0; i < order->count; i++)
        if (order->at[i] != i)
            return false;
    return true;
}

static bool has_shape(value x, const sizes *shape)
{
    bool same = x->rank == shape->count;
    for (int32_t i = 0; same && i < x->rank; i++)
        same = x->dim[i] == shape->at[i];
    return same;
}

static sizes inverse_of(sizes order)
{
    sizes inverse = { order.count };
    for (int32_t i = 0; i < order.count; i++)
        inverse.at[order.at[i]] = i;
    return inverse;
}

value transposed(builder *b, value x, sizes order)
{
    const plait_node *earlier = computed_by(b, x, PLAIT_OP_TRANSPOSE);
    if (!earlier && order.count == x->rank && is_in_order(&order))
        return x;
    NEED(b, order.count == x->rank && checked_axes(b, order, x->rank) == (1U << x->rank) - 1,
         "the order of axes does not suit the shape %s", dims_to_text(x->rank, x->dim).text);
    const sizes first = earlier ? order_of(earlier) : all_axes(x->rank);
    for (int32_t i = 0; i < order.count; i++)
        order.at[i] = first.at[checked_axis(b, order.at[i], x->rank)];
    x = earlier ? earlier->in[0] : x;
    if (is_in_order(&order))
        return x;
    const bool lasting = begin_lasting(b);
    x = NODE(b, TRANSPOSE, NULL, x, int32s(b, order));
    end_lasting(b, lasting);
    return x;
}

value swapped(builder *b, value x, int32_t first, int32_t second)
{
    sizes order = all_axes(x->rank);
    order.at[checked_axis(b, first, x->rank)] = second;
    order.at[checked_axis(b, second, x->rank)] = first;
    return transposed(b, x, order);
}

static sizes moving_order(int32_t rank, int32_t from, int32_t to)
{
    sizes order = { rank };
    for (int32_t i = 0, next = 0; i < rank; i++) {
        next += next == from;
        order.at[i] = i == to ? from : next++;
    }
    return order;
}

value moved(builder *b, value x, int32_t from, int32_t to)
{
    return transposed(
        b, x, moving_order(x->rank, checked_axis(b, from, x->rank), checked_axis(b, to, x->rank)));
}

static value plainly_reshaped(builder *b, value x, sizes shape)
{
    const plait_node *earlier = b->writer->writer_of(x);
    while (!has_shape(x, &shape) && earlier &&
           (earlier->op == PLAIT_OP_RESHAPE || earlier->op == PLAIT_OP_SQUEEZE)) {
        x = earlier->in[0];
        earlier = b->writer->writer_of(x);
    }
    if (has_shape(x, &shape))
        return x;
    if (!x->constant || x->constant->dtype != x->dtype || x->quant.count)
        return NODE(b, RESHAPE, NULL, x, int32s(b, shape));
    const plait_tensor like = described(b, x->dtype, shape);
    return restated(b, x, &like);
}

/* Neighbouring axes before a reshape and after it that hold the same elements. */
typedef struct axis_group {
    int32_t first, end, new_first, new_end;
    int64_t last_stored; /* The last stored position of its axes that are longer than 1. */
} axis_group;

static int32_t group_axes(value x, sizes shape, sizes order, axis_group *groups)
{
    int32_t count = 0;
    for (int32_t axis = 0, new_axis = 0; axis < x->rank || new_axis < shape.count; count++) {
        axis_group group = { axis, .new_first = new_axis, .last_stored = -1 };
        int64_t size = 1, new_size = 1;
        while ((size == 1 || size != new_size) && (axis < x->rank || new_axis < shape.count)) {
            if (axis == x->rank || (new_size < size && new_axis < shape.count)) {
                new_size *= shape.at[new_axis++];
                continue;
            }
            if (x->dim[axis] > 1)
                group.last_stored = MAX(group.last_stored, order.at[axis]);
            size *= x->dim[axis++];
        }
        group.end = axis;
        group.new_end = new_axis;
        groups[count] = group;
    }
    return count;
}

/* The groups keep the order in which they are stored, so often no element moves. Axes of size 1 at
 * either end of a group stay where they are seen. */
static value reshaped_as_stored(builder *b, value x, sizes shape, sizes order)
{
    axis_group groups[2 * PLAIT_MAX_RANK];
    const int32_t count = group_axes(x, shape, order, groups);
    sizes old_axes = { 0 }, long_axes = { 0 };
    for (int64_t position = -1; position < x->rank; position++) {
        for (const axis_group *group = groups; group < groups + count; group++) {
            if (group->last_stored != position)
                continue;
            old_axes = joined(b, old_axes, part_of(all_axes(x->rank), group->first, group->end));
            for (int32_t axis = group->new_first; axis < group->new_end; axis++)
                if (shape.at[axis] > 1)
                    append(b, &long_axes, axis);
        }
    }
    sizes new_axes = { shape.count }, stored_shape = { shape.count };
    for (int32_t i = 0, next = 0; i < shape.count; i++) {
        new_axes.at[i] = shape.at[i] > 1 ? long_axes.at[next++] : i;
        stored_shape.at[i] = shape.at[new_axes.at[i]];
    }
    bool in_place = true;
    for (int64_t i = 0, last = -1; i < x->rank; i++) {
        if (x->dim[old_axes.at[i]] == 1)
            continue;
        in_place &= order.at[old_axes.at[i]] > last;
        last = order.at[old_axes.at[i]];
    }
    value source = transposed(b, x, in_place ? inverse_of(order) : old_axes);
    return transposed(b, plainly_reshaped(b, source, stored_shape), inverse_of(new_axes));
}

value reshaped(builder *b, value x, sizes shape)
{
    if (has_shape(x, &shape))
        return x;
    const plait_tensor wanted = described(b, x->dtype, shape);
    NEED(b, plait_element_count(&wanted) == plait_element_count(x), "%s cannot be reshaped to %s",
         dims_to_text(x->rank, x->dim).text, dims_to_text(wanted.rank, wanted.dim).text);
    const plait_node *earlier = computed_by(b, x, PLAIT_OP_TRANSPOSE);
    return earlier ? reshaped_as_stored(b, x, shape, order_of(earlier))
                   : plainly_reshaped(b, x, shape);
}

value flattened(builder *b, value x)
{
    return reshaped(b, x, SIZES((int64_t)plait_element_count(x)));
}

static value lastingly_reshaped(builder *b, value x, sizes shape)
{
    const bool lasting = begin_lasting_for(b, x);
    x = reshaped(b, x, shape);
    end_lasting(b, lasting);
    return x;
}

value unsqueezed(builder *b, value x, int32_t before, int32_t after)
{
    if (!before && !after)
        return x;
    return lastingly_reshaped(
        b, x, joined(b, joined(b, repeated(before, 1), shape_of(x)), repeated(after, 1)));
}

value squeezed(builder *b, value x, unsigned axes)
{
    sizes shape = { 0 };
    for (int32_t i = 0; i < x->rank; i++)
        if (!(axes >> i & 1))
            append(b, &shape, x->dim[i]);
    return lastingly_reshaped(b, x, shape);
}

layout layout_of(builder *b, value x)
{
    const plait_node *transpose = computed_by(b, x, PLAIT_OP_TRANSPOSE);
    return (layout){ transpose ? order_of(transpose) : all_axes(x->rank),
                     computed_by(b, transpose ? transpose->in[0] : x, PLAIT_OP_SQUEEZE) != NULL };
}

layout layout_ending_with(builder *b, value x, int32_t axis)
{
    layout form = layout_of(b, x);
    const int64_t position = form.order.at[axis];
    for (int32_t i = 0; i < x->rank; i++)
        form.order.at[i] -= form.order.at[i] > position;
    form.order.at[axis] = x->rank - 1;
    return form;
}

layout image_layout(int32_t rank)
{
    return (layout){ moving_order(rank, rank - 1, 1), rank == 3 };
}

int32_t stored_axis(const layout *form, int32_t axis)
{
    const int32_t position = (int32_t)form->order.at[axis];
    return position + (form->one_row && position >= ROW_AXIS);
}

sizes stored_sizes(const layout *form, sizes seen, int64_t for_row)
{
    sizes stored = repeated(seen.count + form->one_row, for_row);
    for (int32_t i = 0; i < seen.count; i++)
        stored.at[stored_axis(form, i)] = seen.at[i];
    return stored;
}

value as_stored(builder *b, const layout *form, value x)
{
    NEED(b, x->rank <= form->order.count, "the shape %s has too many axes",
         dims_to_text(x->rank, x->dim).text);
    x = unsqueezed(b, x, form->order.count - x->rank, 0);
    if (!form->one_row)
        return transposed(b, x, inverse_of(form->order));
    const sizes shape = stored_sizes(form, shape_of(x), 1);
    x = transposed(b, x, inverse_of(form->order));
    const bool lasting = begin_lasting_for(b, x);
    x = plainly_reshaped(b, x, shape);
    end_lasting(b, lasting);
    return x;
}

static value without_row(builder *b, value x)
{
    return NODE(b, SQUEEZE, ATTRS(.dim_count = 1, .dims = { ROW_AXIS }), x);
}

value as_seen(builder *b, const layout *form, value stored)
{
    return transposed(b, form->one_row ? without_row(b, stored) : stored, form->order);
}

static value undone_within(builder *b, value x, plait_op op, int steps)
{
    const plait_node *node = b->writer->writer_of(x);
    if (node && node->op == op)
        return node->in[0];
    if (!node || !steps ||
        (node->op != PLAIT_OP_TRANSPOSE && node->op != PLAIT_OP_SQUEEZE &&
         node->op != PLAIT_OP_RESHAPE))
        return NULL;
    value inner = undone_within(b, node->in[0], op, steps - 1);
    if (!inner)
        return NULL;
    if (node->op == PLAIT_OP_TRANSPOSE)
        return transposed(b, inner, order_of(node));
    return node->op == PLAIT_OP_SQUEEZE ? without_row(b, inner)
                                        : plainly_reshaped(b, inner, shape_of(x));
}

value undone(builder *b, value x, plait_op op)
{
    return undone_within(b, x, op, MAX_REARRANGEMENTS);
}
