/* Vectors of doubles, for cells that must round as a chain of integer operations does. */
#ifndef SIMD_UKERNELS_RNN_DOUBLES_H
#define SIMD_UKERNELS_RNN_DOUBLES_H

#include "simd/ukernels/block.h"

/* As many of the narrower types as a vector has doubles. */
enum { DOUBLES = VEC_LANES / 2 };
typedef int32_t few_ints __attribute__((vector_size(VEC_BYTES / 2), aligned(4), may_alias));
typedef float few_floats __attribute__((vector_size(VEC_BYTES / 2), aligned(4), may_alias));

/* A set has its own where the compiler would take these lane by lane. */
#ifdef VEC_DOUBLES
#include VEC_DOUBLES
#else
INLINE dvec dvec_load_ints(const int32_t *from)
{
    return __builtin_convertvector(*(const few_ints *)from, dvec);
}

INLINE dvec dvec_load_floats(const float *from)
{
    return __builtin_convertvector(*(const few_floats *)from, dvec);
}

/* NaN gives `low`. */
INLINE dvec dvec_clamp(dvec x, double low, double high)
{
    x = (dvec)lvec_select(x > low, (lvec)x, (lvec)((dvec){ 0 } + low));
    return (dvec)lvec_select(x < high, (lvec)x, (lvec)((dvec){ 0 } + high));
}

/* For a value in the range of an int32. */
INLINE dvec dvec_truncate(dvec x)
{
    return __builtin_convertvector(__builtin_convertvector(x, few_ints), dvec);
}
#endif

#endif
