/* Compiled only for the instruction sets that have an 8-bit dot product. */
#include "simd/kernels/gemm_tile.h"

GEMM_KERNELS(gemm_bytes, GEMM_BYTES, GEMM_BYTE_SHAPES, GEMM_BYTE_A_DTYPE, PLAIT_I8,
             GEMM_BYTE_CYCLES, GEMM_BYTE_PACK);
