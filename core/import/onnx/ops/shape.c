/* Operators that read a shape, or give the same elements another. */
#include "import/onnx/ops/families.h"

static void expand_identity(builder *b)
{
    give(b, 0, input(b, 0));
}

static int32_t shape_bound(builder *b, const char *name, int32_t otherwise, int32_t rank)
{
    const onnx_attribute *given = attribute(b, name);
    const int64_t bound = given ? CLAMP(given->integer, -rank, rank) : otherwise;
    return (int32_t)(bound < 0 ? bound + rank : bound);
}

static void expand_shape(builder *b)
{
    value x = input(b, 0);
    const int32_t start = shape_bound(b, "start", 0, x->rank),
                  end = shape_bound(b, "end", x->rank, x->rank);
    give(b, 0, integers(b, PLAIT_I64, 1, part_of(shape_of(x), start, end)));
}

static void expand_size(builder *b)
{
    give(b, 0, scalar(b, PLAIT_I64, (double)plait_element_count(input(b, 0))));
}

static void expand_reshape(builder *b)
{
    value x = input(b, 0);
    const bool zero_keeps = !integer_attribute(b, "allowzero", 0);
    sizes shape;
    int32_t open_axis = -1;
    NEED(b, list_operand(b, NULL, 1, &shape), "it has no shape");
    for (int32_t i = 0; i < shape.count; i++) {
        if (!shape.at[i] && zero_keeps)
            shape.at[i] = x->dim[checked_axis(b, i, x->rank)];
        if (shape.at[i] == -1 && open_axis < 0) {
            open_axis = i;
            shape.at[i] = 1;
        }
    }
    const int64_t given = product_of(b, shape);
    if (open_axis >= 0 && given) {
        shape.at[open_axis] = (int64_t)plait_element_count(x) / given;
    } else if (open_axis >= 0) { /* An empty tensor keeps the product of its other sizes. */
        int64_t rest = 1;
        for (int32_t i = 0; i < x->rank; i++)
            rest *= MAX(x->dim[i], 1);
        for (int32_t i = 0; i < shape.count; i++)
            rest /= MAX(shape.at[i], 1);
        shape.at[open_axis] = rest;
    }
    give(b, 0, reshaped(b, x, shape));
}

static void expand_flatten(builder *b)
{
    value x = input(b, 0);
    const int32_t given = integer_attribute(b, "axis", 1);
    const int32_t axis = given == x->rank ? given : checked_axis(b, given, x->rank);
    give(b, 0,
         reshaped(b, x,
                  SIZES((int64_t)elements_between(x, 0, axis),
                        (int64_t)elements_between(x, axis, x->rank))));
}

static void expand_squeeze(builder *b)
{
    value x = input(b, 0);
    sizes listed;
    (void)list_operand(b, "axes", 1, &listed);
    unsigned axes = checked_axes(b, listed, x->rank);
    for (int32_t i = 0; i < x->rank; i++) {
        NEED(b, x->dim[i] == 1 || !(axes >> i & 1), "axis %d has the size %d, not 1", i, x->dim[i]);
        axes |= (unsigned)(!listed.count && x->dim[i] == 1) << i;
    }
    give(b, 0, squeezed(b, x, axes));
}

static void expand_unsqueeze(builder *b)
{
    value x = input(b, 0);
    sizes listed, shape = { 0 };
    NEED(b, list_operand(b, "axes", 1, &listed), "it has no axes");
    const unsigned axes = checked_axes(b, listed, x->rank + listed.count);
    NEED(b, __builtin_popcount(axes) == listed.count, "it lists an axis twice");
    for (int32_t i = 0, next = 0; i < x->rank + listed.count; i++)
        append(b, &shape, axes >> i & 1 ? 1 : x->dim[next++]);
    give(b, 0, reshaped(b, x, shape));
}

static void expand_transpose(builder *b)
{
    value x = input(b, 0);
    sizes order;
    if (!list_operand(b, "perm", -1, &order))
        for (int32_t i = x->rank - 1; i >= 0; i--)
            append(b, &order, i);
    give(b, 0, transposed(b, x, order));
}

static void expand_expand(builder *b)
{
    sizes shape;
    NEED(b, list_operand(b, NULL, 1, &shape), "it has no shape");
    give(b, 0, broadcast(b, input(b, 0), shape));
}

static void expand_tile(builder *b)
{
    value x = input(b, 0);
    sizes times;
    NEED(b, list_operand(b, NULL, 1, &times) && times.count == x->rank,
         "it needs a count for each axis");
    give(b, 0,
         same_sizes(times, repeated(x->rank, 1)) ? x : NODE(b, TILE, NULL, x, int32s(b, times)));
}

static int64_t block_size(builder *b)
{
    const int64_t size = integer_attribute(b, "blocksize", 0);
    NEED(b, size > 0 && size <= INT16_MAX, "its blocksize is %" PRId64, size);
    return size;
}

static void expand_depth_to_space(builder *b)
{
    value x = ranked_input(b, 0, 4, 4);
    const int64_t block = block_size(b), channels = x->dim[1] / (block * block);
    const int64_t batch = x->dim[0], height = x->dim[2], width = x->dim[3];
    if (choice_attribute(b, "mode", "DCR CRD"))
        x = transposed(b, reshaped(b, x, SIZES(batch, channels, block, block, height, width)),
                       SIZES(0, 1, 4, 2, 5, 3));
    else
        x = transposed(b, reshaped(b, x, SIZES(batch, block, block, channels, height, width)),
                       SIZES(0, 3, 4, 1, 5, 2));
    give(b, 0, reshaped(b, x, SIZES(batch, channels, height * block, width * block)));
}

static void expand_space_to_depth(builder *b)
{
    value x = ranked_input(b, 0, 4, 4);
    const int64_t block = block_size(b), height = x->dim[2] / block, width = x->dim[3] / block;
    const int64_t batch = x->dim[0], channels = x->dim[1];
    x = reshaped(b, x, SIZES(batch, channels, height, block, width, block));
    x = transposed(b, x,
                   choice_attribute(b, "mode", "DCR CRD") ? SIZES(0, 1, 3, 5, 2, 4)
                                                          : SIZES(0, 3, 5, 1, 2, 4));
    give(b, 0, reshaped(b, x, SIZES(batch, channels * block * block, height, width)));
}

const onnx_op onnx_identity = { "Identity", expand_identity, .traits = ONNX_OWN_TYPES };

const onnx_op onnx_shape_ops[] = {
    { "DepthToSpace", expand_depth_to_space },
    { "Expand", expand_expand, INPUT(1) },
    { "Flatten", expand_flatten, .traits = ONNX_OWN_TYPES },
    { "Reshape", expand_reshape, INPUT(1), ONNX_OWN_TYPES },
    { "Shape", expand_shape, .traits = ONNX_OWN_TYPES },
    { "Size", expand_size, .traits = ONNX_OWN_TYPES },
    { "SpaceToDepth", expand_space_to_depth },
    { "Squeeze", expand_squeeze, INPUT(1), ONNX_OWN_TYPES },
    { "Tile", expand_tile, INPUT(1) },
    { "Transpose", expand_transpose, .traits = ONNX_OWN_TYPES },
    { "Unsqueeze", expand_unsqueeze, INPUT(1), ONNX_OWN_TYPES },
    { NULL },
};
