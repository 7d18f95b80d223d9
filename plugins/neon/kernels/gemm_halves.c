/* Compiled only for Armv8.2's half-precision arithmetic. */
#include "gemm/pack.h"
#include "simd/kernels/gemm_tile.h"

GEMM_KERNELS(gemm_halves, GEMM_HALVES, GEMM_LOW_SHAPES, PLAIT_F32, PLAIT_F16, 0.34,
             neon_pack_halves);
