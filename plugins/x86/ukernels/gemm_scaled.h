/* The tiles of simd/matmul/scaled.c, which are built with and without VNNI. */
#ifndef X86_UKERNELS_GEMM_SCALED_H
#define X86_UKERNELS_GEMM_SCALED_H

#include "simd/ukernels/gemm/tile.h"

/* X(kind, rows, vectors). Panels are at most two vectors wide, which keeps the code small. */
#define GEMM_SCALED_SHAPES(X, kind) \
    X(kind, 1, 1) X(kind, 8, 1) X(kind, 1, 2) X(kind, 4, 2) X(kind, 6, 2)
#undef GEMM_STREAM_WIDTHS
#define GEMM_STREAM_WIDTHS(X, kind) X(kind, 2)

/* Without VNNI, Zen 3 reaches 82 GMAC/s where floats, at 0.5 cycles, reach 52. */
#define GEMM_SCALED_CYCLES (VEC_DOTS_BYTES ? 0.5 : 0.63)

/* To every caller but that file, A is float32. */
GEMM_UKERNELS(gemm_scaled, GEMM_SCALED, GEMM_SCALED_SHAPES, PLAIT_F32, PLAIT_I16,
              GEMM_SCALED_CYCLES, NULL);

#endif
