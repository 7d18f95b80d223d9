/* Casts between float32 and `dtype`, which is float16 or bfloat16. Ties round to even. */
#ifndef SIMD_UKERNELS_CONVERT_HALVES_H
#define SIMD_UKERNELS_CONVERT_HALVES_H

#include "simd/types.h"

typedef struct half_ukernels {
    void (*widen)(float *to, const uint16_t *from, plait_dtype dtype, size_t count);
    void (*narrow)(uint16_t *to, const float *from, plait_dtype dtype, size_t count);
} half_ukernels;

#endif
