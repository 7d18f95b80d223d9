/* The multiply-adds of simd/ukernels/gemm/tile.h on Arm. A vector of A holds four units of
 * one row. Each header in gemm/ gives `multiply_units` for the build that it serves.
 *
 * Multiply-adds are assembly and loads are volatile, so that they stay in the order written. An
 * in-order core stalls unless each load comes several instructions before its first use. */
#ifndef NEON_GEMM_ISA_H
#define NEON_GEMM_ISA_H

#include "gemm/ordered.h"

#if defined(NEON_CORTEX_A53) || defined(NEON_CORTEX_A55)
#define GEMM_PIPELINE "gemm/in_order.h"
#endif
#define GEMM_SINGLE_ROW "gemm/single_row.h"

/* X(kind, rows, vectors). A tile needs rows * vectors sums, a vector of each row and three of B. */
// clang-format off
#define GEMM_LOW_SHAPES(X, kind) \
    X(kind, 1, 1) X(kind, 2, 1) X(kind, 4, 1) X(kind, 1, 2) X(kind, 2, 2) X(kind, 4, 2) \
    X(kind, 1, 3) X(kind, 2, 3) X(kind, 4, 3) X(kind, 1, 4) X(kind, 2, 4) X(kind, 4, 4)
#define GEMM_F32_SHAPES(X, kind) GEMM_LOW_SHAPES(X, kind) \
    X(kind, 8, 1) X(kind, 8, 2) X(kind, 3, 3) X(kind, 6, 3) X(kind, 3, 4)
// clang-format on
#define GEMM_I16_SHAPES GEMM_F32_SHAPES
#define GEMM_I8_SHAPES GEMM_F32_SHAPES
#define GEMM_I8_A_DTYPE PLAIT_I8

enum { GEMM_STRIDE_UNITS = 4, LOADS_AHEAD = 2 };

#if defined(NEON_MATRICES)
#include "gemm/matrices.h"
#elif defined(NEON_HALVES)
#include "gemm/halves.h"
#elif defined(NEON_PAIRS)
#include "gemm/pairs.h"
#else
#include "gemm/lanes.h"
#endif

/* A lone unit comes first, and then two together. */
#define gemm_odd_units multiply_odd_units
INLINE void multiply_odd_units(gemm_kind kind, tile *t, size_t count, const char *const *a,
                               size_t at, const char *b)
{
    if (count & 1) {
        multiply_units(kind, t, 1, a, at, b);
        at += UNIT_BYTES;
        b += t->vectors * gemm_unit_bytes(kind);
    }
    if (count & 2)
        multiply_units(kind, t, 2, a, at, b);
}

INLINE void gemm_stride(gemm_kind kind, tile *t, const char *const *a, size_t at, const char *b)
{
    multiply_units(kind, t, GEMM_STRIDE_UNITS, a, at, b);
}

#endif
