/* Views of views. */
#include "base/number.h"
#include "common/view.h"

#include <stdlib.h>

/* Counts fit 32 bits, where dividing is quicker. */
ptrdiff_t view_locate(const view *v, size_t position, size_t index[VIEW_MAX_RANK])
{
    ptrdiff_t element = v->offset;
    uint32_t rest = (uint32_t)position;
    for (int axis = v->rank - 1; axis > 0; axis--) {
        index[axis] = rest % (uint32_t)v->dim[axis];
        rest /= (uint32_t)v->dim[axis];
        element += (ptrdiff_t)index[axis] * v->stride[axis];
    }
    index[0] = rest;
    return element + (ptrdiff_t)rest * v->stride[0];
}

/* The outer view's axes are laid along the inner view's, where no index may carry over. */
typedef struct composition {
    view inner, result;
    size_t lowest[VIEW_MAX_RANK], highest[VIEW_MAX_RANK]; /* The indices reached. */
} composition;

/* Adds an axis, cut in two wherever it runs past one of the inner view's. */
static bool lay_axis(composition *c, size_t dim, ptrdiff_t stride)
{
    int axis = c->inner.rank - 1;
    size_t step = (size_t)labs(stride);
    for (; axis > 0 && step && step % c->inner.dim[axis] == 0; axis--)
        step /= c->inner.dim[axis];
    const size_t room = c->inner.dim[axis];
    if (step * (dim - 1) >= room) {
        const size_t length = room / step;
        if (!axis || room % step || dim % length ||
            !lay_axis(c, dim / length, stride * (ptrdiff_t)length))
            return false;
        dim = length;
    }
    const size_t reach = step * (dim - 1);
    if (c->result.rank == VIEW_MAX_RANK ||
        (stride < 0 ? reach > c->lowest[axis] : c->highest[axis] + reach >= room))
        return false;
    if (stride < 0)
        c->lowest[axis] -= reach;
    else
        c->highest[axis] += reach;
    view_append(&c->result, dim, (stride < 0 ? -1 : 1) * (ptrdiff_t)step * c->inner.stride[axis]);
    return true;
}

bool view_compose(const view *outer, const view *inner, view *composed)
{
    if (inner->rank == 1 && inner->stride[0] == 1 &&
        !inner->offset) { /* Most are a whole tensor. */
        *composed = view_merged(outer);
        return true;
    }
    composition c = { .inner = view_merged(inner) };
    c.result.offset = view_locate(&c.inner, (size_t)outer->offset, c.lowest);
    memcpy(c.highest, c.lowest, sizeof c.highest);
    for (int axis = 0; axis < outer->rank; axis++)
        if (outer->dim[axis] > 1 && !lay_axis(&c, outer->dim[axis], outer->stride[axis]))
            return false;
    *composed = view_merged(&c.result);
    return true;
}
