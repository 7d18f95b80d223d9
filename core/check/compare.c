#include "check/compare.h"

#include "base/number.h"

#include <math.h>

/* Lets rounding noise pass where every wanted value is zero. */
static const double smallest_float_tolerance = 1e-6;

static double number_at(plait_dtype dtype, const void *data, size_t i)
{
    switch (dtype) {
    case PLAIT_F32:
    case PLAIT_C64:
        return ((const float *)data)[i];
    case PLAIT_F64:
    case PLAIT_C128:
        return ((const double *)data)[i];
    case PLAIT_F16:
        return float_from_half(((const uint16_t *)data)[i]);
    case PLAIT_BF16:
        return float_from_bits((uint32_t)((const uint16_t *)data)[i] << 16);
    case PLAIT_I8:
        return ((const int8_t *)data)[i];
    case PLAIT_I16:
        return ((const int16_t *)data)[i];
    case PLAIT_U16:
        return ((const uint16_t *)data)[i];
    case PLAIT_I32:
        return ((const int32_t *)data)[i];
    case PLAIT_U32:
        return ((const uint32_t *)data)[i];
    case PLAIT_I64:
    case PLAIT_U64:
        return (double)((const int64_t *)data)[i];
    default:
        return ((const uint8_t *)data)[i];
    }
}

/* A complex element is two numbers, and packed types are compared a byte at a time. */
static size_t number_count(const plait_tensor *tensor)
{
    const size_t count = plait_element_count(tensor);
    if (tensor->dtype == PLAIT_C64 || tensor->dtype == PLAIT_C128)
        return 2 * count;
    if (tensor->dtype == PLAIT_STRING)
        return 0;
    return tensor->dtype >= PLAIT_I4 ? plait_tensor_bytes(tensor) : count;
}

static double tolerance_for(const plait_tensor *tensor, const void *want, size_t count,
                            double fraction)
{
    const plait_dtype dtype = tensor->dtype;
    const bool is_half = dtype == PLAIT_F16 || dtype == PLAIT_BF16;
    const bool is_float = is_half || dtype == PLAIT_F32 || dtype == PLAIT_F64 ||
                          dtype == PLAIT_C64 || dtype == PLAIT_C128;
    if (!is_float && !tensor->quant.count)
        return 0;
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(number_at(dtype, want, i)))
            largest = fmax(largest, fabs(number_at(dtype, want, i)));
    return fmax(largest * (is_half ? fmax(fraction, 0x1p-7) : fraction),
                is_float ? smallest_float_tolerance : 1);
}

static double distance(double got, double want)
{
    if (got == want || (isnan(got) && isnan(want)))
        return 0;
    return isnan(got - want) ? INFINITY : fabs(got - want);
}

difference compare_elements(const plait_tensor *tensor, const void *got, const void *want,
                            double fraction)
{
    difference found = { .tensor = tensor, .count = number_count(tensor) };
    found.tolerance = tolerance_for(tensor, want, found.count, fraction);
    for (size_t i = 0; i < found.count; i++) {
        const double ours = number_at(tensor->dtype, got, i),
                     theirs = number_at(tensor->dtype, want, i);
        const double error = distance(ours, theirs);
        found.wrong_count += error > found.tolerance;
        if (!i || error > found.error) {
            found.element = i;
            found.got = ours;
            found.want = theirs;
            found.error = error;
        }
    }
    return found;
}

static double excess(const difference *of)
{
    return of->error ? of->error / of->tolerance : 0;
}

difference worse_difference(difference a, difference b)
{
    return !a.tensor || (b.tensor && excess(&b) > excess(&a)) ? b : a;
}
