#include "common/broadcast.h"

/* The size of `operand` along axis `axis` of a result of rank `rank`. */
static size_t size_along(const plait_tensor *operand, int rank, int axis)
{
    const int own = axis - (rank - operand->rank);
    return own < 0 ? 1 : (size_t)operand->dim[own];
}

broadcast broadcast_of(const plait_tensor *result, const plait_tensor *const *operands, int count)
{
    broadcast shape = { .dim = { 1 } };
    unsigned stretched[PLAIT_MAX_RANK] = { 0 }; /* A bit for each operand. */
    for (int axis = 0; axis < result->rank; axis++) {
        if (result->dim[axis] == 1)
            continue;
        unsigned bits = 0;
        for (int i = 0; i < count; i++)
            bits |= (unsigned)(size_along(operands[i], result->rank, axis) == 1) << i;
        if (!shape.rank || stretched[shape.rank - 1] != bits) {
            stretched[shape.rank] = bits;
            shape.dim[shape.rank++] = 1;
        }
        shape.dim[shape.rank - 1] *= (size_t)result->dim[axis];
    }
    shape.rank += !shape.rank;
    for (int i = 0; i < count; i++) {
        size_t stride = 1;
        for (int axis = shape.rank - 1; axis >= 0; axis--)
            if (!(stretched[axis] >> i & 1)) {
                shape.stride[i][axis] = stride;
                stride *= shape.dim[axis];
            }
    }
    return shape;
}

size_t broadcast_source(const broadcast *shape, int operand, size_t at)
{
    size_t source = 0;
    for (int axis = shape->rank - 1; axis > 0; axis--) {
        source += at % shape->dim[axis] * shape->stride[operand][axis];
        at /= shape->dim[axis];
    }
    return source + at * shape->stride[operand][0];
}
