/* Products of int16 pairs. They serve int16 models, and 8-bit ones where the CPU has no 8-bit dot
 * product that cannot saturate. */
#include "simd/kernels/gemm_tile.h"

GEMM_KERNELS(gemm_words, GEMM_WORDS, GEMM_WORD_SHAPES, PLAIT_I16, PLAIT_I16, GEMM_WORD_CYCLES,
             GEMM_WORD_PACK);
GEMM_KERNELS(gemm_words_compact, GEMM_WORDS_COMPACT, GEMM_WORD_SHAPES, PLAIT_I16, PLAIT_I8,
             GEMM_WORD_CYCLES, GEMM_WORD_PACK);
