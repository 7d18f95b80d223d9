/* FAKE_QUANT: the values that it rounds to. */
#ifndef COMMON_FAKE_QUANT_H
#define COMMON_FAKE_QUANT_H

#include <math.h>
#include <plait/node.h>

typedef struct fake_quant {
    float low, high, step;
} fake_quant;

/* The range is nudged so that 0 lies exactly on a step. */
static inline fake_quant fake_quant_of(const plait_attrs *attrs)
{
    const float first = attrs->narrow_range ? 1 : 0, last = (float)((1 << attrs->bits) - 1);
    const float step = (attrs->max - attrs->min) / (last - first);
    const float zero = roundf(fminf(fmaxf(first - attrs->min / step, first), last));
    return (fake_quant){ (first - zero) * step, (last - zero) * step, step };
}

#endif
