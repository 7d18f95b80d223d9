#include "ir/view.h"

#include "base/number.h"
#include "semantics/dtype.h"

plait_view view_dense(plait_dtype dtype, int32_t rank, const int32_t *dim)
{
    plait_view view = { .dtype = dtype, .rank = rank };
    ptrdiff_t stride = 1;
    for (int32_t axis = rank - 1; axis >= 0; stride *= dim[axis--]) {
        view.dim[axis] = dim[axis];
        view.stride[axis] = stride;
    }
    return view;
}

/* Each axis of the tensor must be a part of one axis of the stored view. */
static bool split_axes(const plait_view *stored, const plait_tensor *tensor, plait_view *view)
{
    *view = (plait_view){ .dtype = stored->dtype, .rank = tensor->rank, .offset = stored->offset };
    int32_t source = stored->rank - 1, used = 1;
    for (int32_t axis = tensor->rank - 1; axis >= 0; axis--) {
        if (used == stored->dim[source] && source > 0) {
            source--;
            used = 1;
        }
        if (stored->dim[source] / used % tensor->dim[axis])
            return false;
        view->dim[axis] = tensor->dim[axis];
        view->stride[axis] = stored->stride[source] * used;
        used *= tensor->dim[axis];
    }
    return true;
}

bool view_of_constant(const plait_tensor *tensor, plait_view *view)
{
    const plait_constant *stored = tensor->constant;
    if (!plait_element_count(tensor) || !dtype_is_plain(stored->dtype) || stored->quant.count > 1)
        return false;
    if (stored->view)
        return split_axes(stored->view, tensor, view);
    *view = view_dense(stored->dtype, tensor->rank, tensor->dim);
    return stored->dtype == tensor->dtype || dtype_is_float(stored->dtype);
}

plait_view view_simplest(const plait_view *view)
{
    plait_view merged = { view->dtype, 0, { 1 }, { 1 }, view->offset };
    for (int32_t axis = 0; axis < view->rank; axis++) {
        if (view->dim[axis] == 1)
            continue;
        const int32_t last = merged.rank - 1;
        if (last >= 0 && merged.stride[last] == view->stride[axis] * view->dim[axis])
            merged.dim[last] *= view->dim[axis];
        else
            merged.dim[merged.rank++] = view->dim[axis];
        merged.stride[merged.rank - 1] = view->stride[axis];
    }
    merged.rank = MAX(merged.rank, 1);
    return merged;
}

/* Inlined for each common size, so that an element is one load and one store. */
static inline void copy_strided(char *to, const char *from, ptrdiff_t stride, size_t count,
                                size_t bytes)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * bytes, from + (ptrdiff_t)i * stride * (ptrdiff_t)bytes, bytes);
}

static void copy_run(char *to, const char *from, ptrdiff_t stride, size_t count, size_t bytes)
{
    if (stride == 1)
        memcpy(to, from, count * bytes);
    else if (bytes == sizeof(float))
        copy_strided(to, from, stride, count, sizeof(float));
    else if (bytes == 1)
        copy_strided(to, from, stride, count, 1);
    else
        copy_strided(to, from, stride, count, bytes);
}

void view_gather(const plait_view *view, const void *data, size_t first, size_t count, void *to)
{
    const size_t bytes = plait_dtype_bytes(view->dtype, 1);
    const int32_t last = view->rank - 1;
    for (size_t done = 0, run; done < count; done += run) {
        uint32_t rest = (uint32_t)(first + done);
        run = MIN((uint32_t)view->dim[last] - rest % (uint32_t)view->dim[last], count - done);
        ptrdiff_t at = view->offset;
        for (int32_t axis = last; axis >= 0; rest /= (uint32_t)view->dim[axis--])
            at += (ptrdiff_t)(rest % (uint32_t)view->dim[axis]) * view->stride[axis];
        copy_run((char *)to + done * bytes, (const char *)data + at * (ptrdiff_t)bytes,
                 view->stride[last], run, bytes);
    }
}
