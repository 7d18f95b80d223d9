/* The multiply-adds of plugins/simd/kernels/gemm_tile.h on x86. */
#ifndef X86_GEMM_ISA_H
#define X86_GEMM_ISA_H

/* X(kind, rows, vectors). A tile needs rows * vectors sums, its vectors of B, one value of A and,
 * for words, one product. */
// clang-format off
#define GEMM_SMALL_SHAPES(X, kind) \
    X(kind, 1, 1) X(kind, 2, 1) X(kind, 4, 1) X(kind, 8, 1) \
    X(kind, 1, 2) X(kind, 2, 2) X(kind, 3, 2) X(kind, 4, 2) X(kind, 6, 2) \
    X(kind, 1, 3) X(kind, 2, 3) X(kind, 3, 3) X(kind, 1, 4) X(kind, 2, 4)
#if VEC_REGISTERS == 32
#define GEMM_WORD_SHAPES(X, kind) GEMM_SMALL_SHAPES(X, kind) \
    X(kind, 8, 2) X(kind, 4, 3) X(kind, 8, 3) X(kind, 3, 4) X(kind, 4, 4) X(kind, 6, 4)
#define GEMM_FLOAT_SHAPES GEMM_WORD_SHAPES
#else
#define GEMM_WORD_SHAPES GEMM_SMALL_SHAPES
#define GEMM_FLOAT_SHAPES(X, kind) GEMM_SMALL_SHAPES(X, kind) X(kind, 4, 3)
#endif
// clang-format on
#define GEMM_BYTE_SHAPES GEMM_FLOAT_SHAPES
#define GEMM_BYTE_A_DTYPE PLAIT_U8
#define GEMM_WORD_CYCLES (VEC_LANES == 16 ? 0.75 : 0.5)

enum { GEMM_STRIDE_UNITS = 2 };

/* Assembly, because compilers otherwise move the sums between registers and load B for each use. */
INLINE vec multiply_add(gemm_kind kind, vec a, vec b, vec sum)
{
    if (kind == GEMM_FLOAT) {
        __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
        return sum;
    }
    if (kind == GEMM_BYTES) {
#ifdef __AVX512F__
        __asm__ volatile("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#else
        __asm__ volatile("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
#endif
        return sum;
    }
    vec product;
    __asm__ volatile("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
            : "+v"(sum), "=&v"(product)
            : "v"(a), "v"(b));
    return sum;
}

/* One unit of depth: the four bytes at `at` in each row of A. */
INLINE void gemm_step(gemm_kind kind, tile *t, const char *const *a, size_t at, const char *b)
{
    vec weights[GEMM_MAX_VECTORS];
    UNROLLED_FOR (j, t->vectors) {
        const void *from = b + j * gemm_unit_bytes(kind);
        weights[j] =
            kind == GEMM_WORDS_COMPACT ? (vec)MM(cvtepi8_epi16)(LOAD_HALF(from)) : vec_load(from);
    }
    UNROLLED_FOR (i, t->rows) {
        float unit;
        memcpy(&unit, a[i] + at, sizeof unit);
        const vec spread = vec_splat(unit);
        UNROLLED_FOR (j, t->vectors)
            t->sum[i][j] = multiply_add(kind, spread, weights[j], t->sum[i][j]);
    }
}

/* GEMM_STRIDE_UNITS units. */
INLINE void gemm_stride(gemm_kind kind, tile *t, const char *const *a, size_t at, const char *b)
{
    UNROLLED_FOR (unit, GEMM_STRIDE_UNITS)
        gemm_step(kind, t, a, at + 4 * (size_t)unit,
                  b + (size_t)unit * t->vectors * gemm_unit_bytes(kind));
}

#endif
