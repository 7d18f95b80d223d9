/* The multiply-adds of simd/ukernels/gemm/tile.h on x86. */
#ifndef X86_GEMM_ISA_H
#define X86_GEMM_ISA_H

/* X(kind, rows, vectors). A tile needs rows * vectors sums, its vectors of B, one value of A and,
 * for int16, one product. */
// clang-format off
#if VEC_REGISTERS == 32
#define GEMM_I16_SHAPES(X, kind) \
    X(kind, 1, 1) X(kind, 4, 1) X(kind, 8, 1) X(kind, 1, 2) X(kind, 4, 2) X(kind, 8, 2) \
    X(kind, 1, 3) X(kind, 4, 3) X(kind, 1, 4) X(kind, 2, 4) X(kind, 4, 4)
#define GEMM_F32_SHAPES(X, kind) GEMM_I16_SHAPES(X, kind) \
    X(kind, 2, 2) X(kind, 2, 3) X(kind, 8, 3) X(kind, 3, 4) X(kind, 6, 4)
#else
#define GEMM_I16_SHAPES(X, kind) \
    X(kind, 1, 1) X(kind, 2, 1) X(kind, 4, 1) X(kind, 8, 1) \
    X(kind, 1, 2) X(kind, 2, 2) X(kind, 3, 2) X(kind, 4, 2) X(kind, 6, 2) \
    X(kind, 1, 3) X(kind, 2, 3) X(kind, 3, 3) X(kind, 1, 4) X(kind, 2, 4)
#define GEMM_F32_SHAPES(X, kind) GEMM_I16_SHAPES(X, kind) X(kind, 4, 3)
#endif
#define GEMM_STREAM_WIDTHS(X, kind) X(kind, 2) X(kind, 3) X(kind, 4)
// clang-format on
#define GEMM_I8_SHAPES GEMM_F32_SHAPES
#define GEMM_I8_A_DTYPE PLAIT_U8
#define GEMM_I8_CYCLES 0.5
#define GEMM_I8_PACK NULL
#define GEMM_I16_PACK NULL
#define GEMM_I16_CYCLES (VEC_LANES == 16 ? 0.75 : 0.5)

#ifdef __AVX512F__
#define DOT_BYTES "vpdpbusd"
#define DOT_I16 "vpdpwssd"
#else
#define DOT_BYTES "%{vex%} vpdpbusd"
#define DOT_I16 "%{vex%} vpdpwssd"
#endif

enum { GEMM_STRIDE_UNITS = 2 };

/* Holds a value in the register of that number. A tile that fills the register file spills
 * otherwise, in ways that change with the compiler and with any edit. */
INLINE vec pinned(int number, vec value)
{
    // clang-format off
#define PIN(n) case n: { register vec held __asm__(VEC_REGISTER_NAME #n) = value; \
                         __asm__ volatile("" : "+v"(held)); return held; }
    switch (number) {
    PIN(0) PIN(1) PIN(2) PIN(3) PIN(4) PIN(5) PIN(6) PIN(7) PIN(8) PIN(9) PIN(10) PIN(11) PIN(12)
    PIN(13) PIN(14)
#if VEC_REGISTERS == 32
    PIN(15) PIN(16) PIN(17) PIN(18) PIN(19) PIN(20) PIN(21) PIN(22) PIN(23) PIN(24) PIN(25) PIN(26)
    PIN(27)
#endif
    default: return value;
    }
    // clang-format on
}

INLINE bool fills_registers(const tile *t)
{
    return 4 * t->rows * t->vectors >= 3 * VEC_REGISTERS;
}

INLINE void gemm_settle(tile *t)
{
    if (fills_registers(t))
        FOR_TILE (t, i, j)
            t->sum[i][j] = pinned(i * t->vectors + j, t->sum[i][j]);
}

/* Assembly, because compilers otherwise move the sums between registers and load B for each use.
 * int16 products are fastest with a row's products first and then its additions. */
INLINE void multiply_row(gemm_kind kind, tile *t, int i, vec a, const vec *b)
{
    const int vectors = t->vectors;
    if (kind == GEMM_F32) {
        UNROLLED_FOR (j, vectors)
            __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(t->sum[i][j]) : "v"(a), "v"(b[j]));
    } else if (kind == GEMM_I8 && !VEC_DOTS_BYTES) { /* See ukernels/gemm_i7.c. */
        UNROLLED_FOR (j, vectors) {
            vec pairs;
            __asm__ volatile("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
                             : "+v"(t->sum[i][j]), "=&v"(pairs)
                             : "v"(a), "v"(b[j]), "v"(MM(set1_epi16)(1)));
        }
    } else if (kind == GEMM_I8) {
        UNROLLED_FOR (j, vectors)
            __asm__ volatile(DOT_BYTES " %2, %1, %0" : "+v"(t->sum[i][j]) : "v"(a), "v"(b[j]));
    } else if (kind == GEMM_SCALED && VEC_DOTS_BYTES) {
        UNROLLED_FOR (j, vectors)
            __asm__ volatile(DOT_I16 " %2, %1, %0" : "+v"(t->sum[i][j]) : "v"(a), "v"(b[j]));
    } else {
        vec product[GEMM_MAX_VECTORS];
        UNROLLED_FOR (j, vectors)
            __asm__ volatile("vpmaddwd %2, %1, %0" : "=v"(product[j]) : "v"(a), "v"(b[j]));
        UNROLLED_FOR (j, vectors)
            __asm__ volatile("vpaddd %1, %0, %0" : "+v"(t->sum[i][j]) : "v"(product[j]));
    }
}

/* One unit of depth: the four bytes at `at` in each row of A. */
INLINE void gemm_unit(gemm_kind kind, tile *t, const char *const *a, size_t at, const char *b)
{
    vec weights[GEMM_MAX_VECTORS];
    gemm_settle(t);
    UNROLLED_FOR (j, t->vectors) {
        const void *from = b + j * gemm_unit_bytes(kind);
        weights[j] = kind == GEMM_I16_I8 ? (vec)MM(cvtepi8_epi16)(LOAD_HALF(from)) : vec_load(from);
        if (fills_registers(t) && kind != GEMM_F32 && kind != GEMM_I8)
            weights[j] = pinned(t->rows * t->vectors + j, weights[j]);
    }
    UNROLLED_FOR (i, t->rows) {
        float unit;
        memcpy(&unit, a[i] + at, sizeof unit);
        multiply_row(kind, t, i, vec_splat(unit), weights);
    }
    gemm_settle(t);
}

/* GEMM_STRIDE_UNITS units. */
INLINE void gemm_stride(gemm_kind kind, tile *t, const char *const *a, size_t at, const char *b)
{
    UNROLLED_FOR (unit, GEMM_STRIDE_UNITS)
        gemm_unit(kind, t, a, at + 4 * (size_t)unit,
                  b + (size_t)unit * t->vectors * gemm_unit_bytes(kind));
}

#endif
