#include "data/compare.h"

#include "show/text.h"

#include <math.h>

static const double FLOAT_TOLERANCE = 1e-4;

static double magnitude(const array *values, size_t index)
{
    return hypot((double)array_stored(values, index), (double)array_imaginary(values, index));
}

tolerance default_tolerance(const array *want, bool quantised)
{
    if (!is_float(want->tensor.dtype))
        return (tolerance){ .absolute = quantised };
    double largest = 0;
    for (size_t i = 0, count = plait_element_count(&want->tensor); i < count; i++)
        if (isfinite(magnitude(want, i)))
            largest = fmax(largest, magnitude(want, i));
    return (tolerance){ .absolute = FLOAT_TOLERANCE * largest, .relative = FLOAT_TOLERANCE };
}

static double distance(long double got, long double want)
{
    if (got == want || (isnan(got) && isnan(want)))
        return 0;
    return isnan(got - want) ? INFINITY : (double)fabsl(got - want);
}

static double element_error(const array *got, const array *want, size_t index)
{
    if (want->tensor.dtype != PLAIT_STRING)
        return hypot(distance(array_stored(got, index), array_stored(want, index)),
                     distance(array_imaginary(got, index), array_imaginary(want, index)));
    const plait_string a = ((const plait_string *)got->data)[index];
    const plait_string b = ((const plait_string *)want->data)[index];
    return a.length == b.length && (!a.length || memcmp(a.text, b.text, a.length) == 0) ? 0 : 1;
}

static double allowance(const array *want, size_t index, tolerance limit)
{
    const double size = magnitude(want, index);
    return isfinite(size) ? limit.absolute + limit.relative * size : 0;
}

static bool is_compared(const plait_tensor *tensor, size_t index, tolerance limit)
{
    if (limit.columns && tensor->rank >= 1 &&
        index % (size_t)tensor->dim[tensor->rank - 1] >= limit.columns)
        return false;
    if (!limit.rows || tensor->rank < 2)
        return true;
    for (int32_t axis = tensor->rank - 1; axis > 1; axis--)
        index /= (size_t)tensor->dim[axis];
    return index % (size_t)tensor->dim[1] < limit.rows;
}

const char *describe_difference(arena *pool, const array *got, const array *want, tolerance limit)
{
    const plait_tensor *tensor = &want->tensor;
    if (got->tensor.dtype != tensor->dtype || !same_shape(&got->tensor, tensor))
        return FORMAT(pool, "got %s, want %s", tensor_text(pool, &got->tensor),
                      tensor_text(pool, tensor));
    size_t compared = 0, wrong = 0, first = 0, worst = 0;
    double worst_excess = 0;
    for (size_t i = 0, count = plait_element_count(tensor); i < count; i++) {
        if (!is_compared(tensor, i, limit))
            continue;
        compared++;
        const double excess = element_error(got, want, i) - allowance(want, i, limit);
        if (excess > 0 && wrong++ == 0)
            first = i;
        if (excess > worst_excess) {
            worst_excess = excess;
            worst = i;
        }
    }
    if (!wrong)
        return NULL;
    return FORMAT(pool,
                  "element %s: got %s, want %s within %.3g; %zu of %zu wrong, the first at %s",
                  position_text(pool, tensor, worst), array_element_text(pool, got, worst),
                  array_element_text(pool, want, worst), allowance(want, worst, limit), wrong,
                  compared, position_text(pool, tensor, first));
}
