#include "common/view.h"

view view_whole(const plait_tensor *tensor)
{
    view whole = { .rank = tensor->rank };
    ptrdiff_t stride = 1;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        whole.dim[axis] = (size_t)tensor->dim[axis];
        whole.stride[axis] = stride;
        stride *= tensor->dim[axis];
    }
    return whole;
}

view view_stretched(const plait_tensor *operand, const plait_tensor *result)
{
    const view whole = view_whole(operand);
    view stretched = { .rank = 0 };
    for (int axis = 0; axis < result->rank; axis++) {
        const int own = axis - (result->rank - operand->rank);
        const bool moves = own >= 0 && whole.dim[own] != 1;
        view_append(&stretched, (size_t)result->dim[axis], moves ? whole.stride[own] : 0);
    }
    return stretched;
}

void view_append(view *v, size_t dim, ptrdiff_t stride)
{
    v->dim[v->rank] = dim;
    v->stride[v->rank++] = stride;
}

/* A start or step that reaches no element may be huge, so it is not multiplied. */
void view_narrow(view *v, int axis, int64_t start, int64_t step, int64_t length)
{
    if (length > 0)
        v->offset += (ptrdiff_t)start * v->stride[axis];
    if (length > 1)
        v->stride[axis] *= (ptrdiff_t)step;
    v->dim[axis] = (size_t)length;
}

size_t view_count(const view *v)
{
    size_t count = 1;
    for (int axis = 0; axis < v->rank; axis++)
        count *= v->dim[axis];
    return count;
}

view view_merged(const view *v)
{
    view merged = { .offset = v->offset };
    for (int axis = 0; axis < v->rank; axis++) {
        const int last = merged.rank - 1;
        if (v->dim[axis] == 1)
            continue;
        if (last >= 0 && merged.stride[last] == (int64_t)v->dim[axis] * v->stride[axis]) {
            merged.dim[last] *= v->dim[axis];
            merged.stride[last] = v->stride[axis];
        } else {
            view_append(&merged, v->dim[axis], v->stride[axis]);
        }
    }
    if (!merged.rank)
        view_append(&merged, 1, 1);
    return merged;
}
