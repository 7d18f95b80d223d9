#include "simd/kernels/gemm_tile.h"

GEMM_KERNELS(gemm_float, GEMM_FLOAT, GEMM_FLOAT_SHAPES, PLAIT_F32, PLAIT_F32, 0.5, NULL);
