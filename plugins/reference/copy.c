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

/* How many of a cursor's elements at a time lie side by side. */
static size_t dense_run(const view_cursor *cursor)
{
    const int last = cursor->over.rank - 1;
    return cursor->over.stride[last] == 1 ? cursor->over.dim[last] : 1;
}

static void step_by_runs(view_cursor *cursor, size_t run)
{
    const int last = cursor->over.rank - 1;
    view_narrow(&cursor->over, last, 0, (int64_t)run, (int64_t)(cursor->over.dim[last] / run));
    cursor->over = view_merged(&cursor->over);
}

/* Both dense runs are products of one shape's last sizes, so the shorter divides the longer. */
void ref_copy_view(plait_dtype dtype, void *to, const view *to_view, const void *from,
                   const view *from_view)
{
    const size_t count = view_count(to_view);
    if (!count)
        return;
    view_cursor target = view_cursor_of(to_view), source = view_cursor_of(from_view);
    const size_t run = MIN(dense_run(&target), dense_run(&source));
    step_by_runs(&target, run);
    step_by_runs(&source, run);
    const size_t bytes = plait_dtype_bytes(dtype, 1);
    for (size_t done = 0; done < count; done += run) {
        const size_t to_first = view_next(&target), from_first = view_next(&source);
        if (ref_is_packed(dtype))
            ref_copy_run(dtype, to, to_first, from, from_first, run);
        else
            memcpy((char *)to + to_first * bytes, (const char *)from + from_first * bytes,
                   run * bytes);
    }
}

/* Each copy doubles the part that is filled. */
void ref_fill(const plait_tensor *tensor, void *data, const void *value)
{
    const size_t count = plait_element_count(tensor);
    ref_copy_run(tensor->dtype, data, 0, value, 0, MIN(count, 1));
    for (size_t done = 1; done < count; done *= 2)
        ref_copy_run(tensor->dtype, data, done, data, 0, MIN(done, count - done));
}

void ref_fill_zero(const plait_tensor *tensor, void *data)
{
    static const plait_string empty = { "", 0 };
    /* Room for the widest number. A narrower one is the first bytes, as all targets are
     * little-endian. */
    const int64_t zero[2] = { ref_integer_bits(tensor->dtype) ? quant_zero(tensor, 0) : 0, 0 };
    ref_fill(tensor, data, tensor->dtype == PLAIT_STRING ? (const void *)&empty : zero);
}
