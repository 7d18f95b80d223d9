#include "data/distance.h"

#include "semantics/operand.h"

#include <math.h>

static void add_number(distance *sum, double got, double want)
{
    if (isfinite(want))
        sum->norm += want * want;
    if (got != want)
        sum->difference += isnan(got - want) ? INFINITY : (got - want) * (got - want);
}

static void add_string(distance *sum, plait_string got, plait_string want)
{
    sum->norm++;
    if (got.length != want.length || (got.length && memcmp(got.text, want.text, got.length) != 0))
        sum->difference = INFINITY;
}

static void add_element(distance *sum, const array *got, const array *want, size_t index)
{
    if (want->tensor.dtype == PLAIT_F32) {
        add_number(sum, ELEMENT_AT(float, got->data, index), ELEMENT_AT(float, want->data, index));
    } else if (want->tensor.dtype == PLAIT_STRING) {
        add_string(sum, ((const plait_string *)got->data)[index],
                   ((const plait_string *)want->data)[index]);
    } else {
        add_number(sum, array_real(got, index), array_real(want, index));
        add_number(sum, (double)array_imaginary(got, index), (double)array_imaginary(want, index));
    }
}

void distance_add(distance *sum, const array *got, const array *want)
{
    if (!same_shape(&got->tensor, &want->tensor)) {
        sum->difference = INFINITY;
        return;
    }
    for (size_t i = 0, count = plait_element_count(&want->tensor); i < count; i++)
        add_element(sum, got, want, i);
}

double distance_share(distance sum)
{
    return sum.difference > 0 ? sqrt(sum.difference / sum.norm) : 0;
}
