/* The kernels behind ops/. */
#ifndef SIMD_KERNELS_VECTOR_H
#define SIMD_KERNELS_VECTOR_H

#include "simd/stage.h"

typedef struct vector_kernels {
    size_t lanes;
} vector_kernels;

#endif
