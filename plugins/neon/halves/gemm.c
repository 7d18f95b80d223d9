/* Matrix products whose A, B and C are all halves. */
#include "gemm/pack.h"
#include "simd/ukernels/gemm/tile.h"

GEMM_UKERNELS(gemm, GEMM_HALVES, GEMM_F32_SHAPES, PLAIT_F16, PLAIT_F16, 0.5, neon_pack_f16);
