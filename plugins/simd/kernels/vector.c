#include "simd/kernels/vector.h"

#include "simd/kernels/vec.h"

const vector_kernels ISA_NAME(vector) = { VEC_LANES };
