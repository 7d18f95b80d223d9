/* Products of bytes without VNNI. vpmaddubsw adds two products in 16 bits, so it is exact only for
 * weights within GEMM_I7_MOST of zero, which is what ONNX Runtime's quantiser makes when it is told
 * to reduce the range. Zen 3 then reaches 102 GMAC/s, and 80 with pairs of int16. */
#include "simd/ukernels/gemm/tile.h"

/* X(kind, rows, GEMM_I7_VECTORS). The multipliers set the pace, so no larger tile is faster. */
#define GEMM_I7_SHAPES(X, kind) X(kind, 1, 2) X(kind, 4, 2)
#define GEMM_I7_CYCLES 0.8
#undef GEMM_STREAM_WIDTHS
#define GEMM_STREAM_WIDTHS(X, kind)

GEMM_UKERNELS(gemm_i7, GEMM_I8, GEMM_I7_SHAPES, PLAIT_U8, PLAIT_I8, GEMM_I7_CYCLES, NULL);
