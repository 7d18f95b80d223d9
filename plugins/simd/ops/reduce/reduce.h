/* Reductions, for the operators that contain one. */
#ifndef SIMD_OPS_REDUCE_REDUCE_H
#define SIMD_OPS_REDUCE_REDUCE_H

#include "simd/ops/scale.h"

/* Whether `count` elements, each less its zero point, are sure to add up within an int32. */
static inline bool cpu_sum_fits(const plait_tensor *x, size_t count)
{
    const quant_output ends = quant_output_of(x, PLAIT_ACT_NONE);
    const int32_t largest = MAX(ends.max - ends.zero_point, ends.zero_point - ends.min);
    return !quant_is(x) || count <= (size_t)(INT32_MAX / largest);
}

/* Emits y = op(x) over `axes`, a bit for each, with a pool's activation. */
plait_status cpu_emit_reduction(cpu_builder *builder, const plait_node *node, plait_op op,
                                const plait_tensor *x, unsigned axes, const plait_tensor *y);

#endif
