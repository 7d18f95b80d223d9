#include "reference/copy.h"

void ref_copy_run(plait_dtype dtype, void *to, size_t to_first, const void *from, size_t from_first,
                  size_t count)
{
    if (ref_is_packed(dtype)) {
        for (size_t i = 0; i < count; i++)
            ref_store_integer(dtype, to, to_first + i,
                              ref_load_integer(dtype, from, from_first + i));
        return;
    }
    const size_t bytes = plait_dtype_bytes(dtype, 1);
    memcpy((char *)to + to_first * bytes, (const char *)from + from_first * bytes, count * bytes);
}

/* Takes `count` positions, which divide the last axis, out of a cursor. Returns their stride. */
static ptrdiff_t take_line(view_cursor *cursor, size_t count)
{
    const int last = cursor->over.rank - 1;
    const ptrdiff_t stride = cursor->over.stride[last];
    cursor->over.dim[last] /= count;
    cursor->over.stride[last] *= (ptrdiff_t)count;
    return stride;
}

static inline void copy_line(size_t bytes, char *to, ptrdiff_t to_step, const char *from,
                             ptrdiff_t step, size_t count)
{
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        memcpy(to + i * to_step * (ptrdiff_t)bytes, from + i * step * (ptrdiff_t)bytes, bytes);
}

void ref_copy_view(plait_dtype dtype, void *to, const view *to_view, const void *from,
                   const view *from_view)
{
    const size_t count = view_count(to_view), bytes = plait_dtype_bytes(dtype, 1);
    if (!count)
        return;
    view_cursor target = view_cursor_of(to_view), source = view_cursor_of(from_view);
    const size_t lengths[] = { target.over.dim[target.over.rank - 1],
                               source.over.dim[source.over.rank - 1] };
    const size_t shorter = MIN(lengths[0], lengths[1]);
    const size_t run = ref_is_packed(dtype) || MAX(lengths[0], lengths[1]) % shorter ? 1 : shorter;
    const ptrdiff_t to_step = take_line(&target, run), step = take_line(&source, run);
    for (size_t done = 0; done < count; done += run) {
        const size_t to_first = view_next(&target), first = view_next(&source);
        if (run == 1 || (to_step == 1 && step == 1))
            ref_copy_run(dtype, to, to_first, from, first, run);
        else if (bytes == 4)
            copy_line(4, (char *)to + to_first * 4, to_step, (const char *)from + first * 4, step,
                      run);
        else
            copy_line(bytes, (char *)to + to_first * bytes, to_step,
                      (const char *)from + first * bytes, step, run);
    }
}

/* Each copy doubles the part that is filled, until that would outgrow the first-level cache. */
void ref_fill(const plait_tensor *tensor, void *data, const void *value)
{
    enum { MOST = 2048 };
    const size_t count = plait_element_count(tensor);
    ref_copy_run(tensor->dtype, data, 0, value, 0, MIN(count, 1));
    for (size_t done = 1; done < count; done += MIN(done, MOST))
        ref_copy_run(tensor->dtype, data, done, data, 0, MIN(MIN(done, MOST), count - done));
}

void ref_fill_zero(const plait_tensor *tensor, void *data)
{
    static const plait_string empty = { "", 0 };
    /* Room for the widest number. A narrower one is the first bytes, as all targets are
     * little-endian. */
    const int64_t zero[2] = { ref_integer_bits(tensor->dtype) ? quant_zero(tensor, 0) : 0, 0 };
    if (tensor->dtype == PLAIT_STRING || zero[0])
        ref_fill(tensor, data, zero[0] ? (const void *)zero : &empty);
    else
        memset(data, 0, plait_tensor_bytes(tensor));
}
