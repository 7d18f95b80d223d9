#include "simd/ukernels/gemm/lowbit_i8.h"

const lowbit_dot_ukernels ISA_NAME(lowbit_dot) = { multiply_i8, streams_i8, pair_tiles };
