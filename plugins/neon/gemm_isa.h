/* The multiply-adds of plugins/simd/kernels/gemm_tile.h on Arm. A vector of A holds four units of
 * one row, and the instructions pick a lane of it. */
#ifndef NEON_GEMM_ISA_H
#define NEON_GEMM_ISA_H

/* X(kind, rows, vectors). A tile needs rows * vectors sums, a vector of each row and one of B. */
// clang-format off
#define GEMM_FLOAT_SHAPES(X, kind) \
    X(kind, 1, 1) X(kind, 2, 1) X(kind, 4, 1) X(kind, 8, 1) \
    X(kind, 1, 2) X(kind, 2, 2) X(kind, 4, 2) X(kind, 8, 2) \
    X(kind, 1, 3) X(kind, 2, 3) X(kind, 4, 3) X(kind, 6, 3) \
    X(kind, 1, 4) X(kind, 2, 4) X(kind, 3, 4) X(kind, 4, 4)
// clang-format on
#define GEMM_WORD_SHAPES GEMM_FLOAT_SHAPES
#define GEMM_BYTE_SHAPES GEMM_FLOAT_SHAPES
#define GEMM_BYTE_A_DTYPE PLAIT_I8
#define GEMM_WORD_CYCLES 1.5

enum { GEMM_STRIDE_UNITS = 4 };

INLINE vec multiply_add(gemm_kind kind, vec a, vec b, vec sum)
{
    if (kind == GEMM_FLOAT)
        return vec_fma(a, b, sum);
#ifdef __ARM_FEATURE_DOTPROD
    if (kind == GEMM_BYTES)
        return (vec)vdotq_s32((ivec)sum, (int8x16_t)a, (int8x16_t)b);
#endif
    const int16x8_t x = (int16x8_t)a, w = (int16x8_t)b;
    const ivec low = vmull_s16(vget_low_s16(x), vget_low_s16(w));
    return (vec)((ivec)sum + vpaddq_s32(low, vmull_high_s16(x, w)));
}

INLINE void multiply_lane(gemm_kind kind, tile *t, const vec *rows, int lane, const char *b)
{
    UNROLLED_FOR (j, t->vectors) {
        const void *from = b + j * gemm_unit_bytes(kind);
        const vec weights =
            kind == GEMM_WORDS_COMPACT ? (vec)vmovl_s8(vld1_s8(from)) : vec_load(from);
        UNROLLED_FOR (i, t->rows)
            t->sum[i][j] = multiply_add(kind, vec_splat(rows[i][lane]), weights, t->sum[i][j]);
    }
}

INLINE void gemm_step(gemm_kind kind, tile *t, const char *const *a, size_t at, const char *b)
{
    vec rows[GEMM_MAX_ROWS];
    UNROLLED_FOR (i, t->rows)
        rows[i] = (vec)vcombine_u8(load_four_bytes(a[i] + at), vdup_n_u8(0));
    multiply_lane(kind, t, rows, 0, b);
}

INLINE void gemm_stride(gemm_kind kind, tile *t, const char *const *a, size_t at, const char *b)
{
    vec rows[GEMM_MAX_ROWS];
    UNROLLED_FOR (i, t->rows)
        rows[i] = vec_load(a[i] + at);
    UNROLLED_FOR (lane, GEMM_STRIDE_UNITS)
        multiply_lane(kind, t, rows, lane, b + (size_t)lane * t->vectors * gemm_unit_bytes(kind));
}

#endif
