/* A *real* is an element of a float tensor as it is stored. The micro-kernels that are written on
 * these are built once more, on halves, by a plugin that has such arithmetic. A vec holds either.
 */
#ifndef SIMD_UKERNELS_REAL_H
#define SIMD_UKERNELS_REAL_H

#include "simd/vector.h"

#ifdef VEC_HALVES
#include VEC_HALVES
#else
typedef float real;
#define real_splat vec_splat
#define real_add(a, b) ((a) + (b))
#define real_subtract(a, b) ((a) - (b))
#define real_muladd vec_muladd
#define real_min vec_min
#define real_max vec_max
#define real_max_number vec_max_number
#endif

enum { REAL_LANES = VEC_BYTES / sizeof(real), REAL_IS_HALF = sizeof(real) < sizeof(float) };

#endif
