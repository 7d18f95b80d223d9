/* Products by element: a vector of B times one lane of a row of A, with FMLA, SMLAL or SDOT. */
#ifndef NEON_GEMM_LANES_H
#define NEON_GEMM_LANES_H

#include "gemm/pack.h"

#define GEMM_I16_CYCLES 1
#define GEMM_I16_PACK neon_pack_i16
#define GEMM_I8_CYCLES 0.5
#define GEMM_I8_PACK NULL

// NOLINTBEGIN(bugprone-macro-parentheses): assembly takes bare strings.
#define BY_LANE(text, held, lane) \
    WITH_UNIT(unit, __asm__ volatile(text : "+w"(sum) : "w"(b), held(a), "i"(lane)))
// NOLINTEND(bugprone-macro-parentheses)

/* A unit of int16 takes a pass for each of its depths. */
INLINE int passes_of(gemm_kind kind)
{
    return kind == GEMM_I16 || kind == GEMM_I16_I8 ? 2 : 1;
}

/* Only the first sixteen registers can supply a 16-bit lane. */
INLINE vec multiply_add(gemm_kind kind, int pass, vec sum, vec b, vec a, int unit)
{
    if (REAL_IS_HALF)
        BY_LANE("fmla %0.8h, %1.8h, %2.h[%3]", "x", UNIT);
    else if (kind == GEMM_F32)
        BY_LANE("fmla %0.4s, %1.4s, %2.s[%3]", "w", UNIT);
#ifdef __ARM_FEATURE_DOTPROD
    else if (kind == GEMM_I8)
        BY_LANE("sdot %0.4s, %1.16b, %2.4b[%3]", "w", UNIT);
#endif
    else if (pass == 0)
        BY_LANE("smlal %0.4s, %1.4h, %2.h[%3]", "x", 2 * UNIT);
    else
        BY_LANE("smlal2 %0.4s, %1.8h, %2.h[%3]", "x", 2 * UNIT + 1);
    return sum;
}

INLINE vec widened(float32x2_t bytes)
{
    vec i16;
    __asm__ volatile("sxtl %0.8h, %1.8b" : "=w"(i16) : "w"(bytes));
    return i16;
}

/* For low tiles on cores that run in order. A vector of B comes in halves, as in in_order.h, which
 * takes one cycle from the arithmetic and not two. */
INLINE void multiply_by_halves(gemm_kind kind, tile *t, int units, const char *const *a, size_t at,
                               const char *b)
{
    typedef uint64_t eight __attribute__((aligned(1), may_alias));
    enum { MOST = GEMM_STRIDE_UNITS * GEMM_MAX_VECTORS };
    const int count = units * t->vectors;
    vec rows[GEMM_MAX_ROWS], weights[MOST];
    uint64_t upper_halves[MOST];
    UNROLLED_FOR (i, t->rows)
        rows[i] = load_in_order(a[i] + at, UNIT_BYTES * (size_t)units);
    UNROLLED_FOR (j, LOADS_AHEAD + 1)
        weights[j] = load_in_order(b + (size_t)j * VEC_BYTES, VEC_BYTES);
    UNROLLED_FOR (now, count) {
        const int next = now + LOADS_AHEAD + 1, whole = now + 1;
        if (next < count)
            weights[next] = load_in_order(b + (size_t)next * VEC_BYTES, 8);
        if (whole > LOADS_AHEAD && whole < count)
            __asm__ volatile("ins %0.d[1], %1" : "+w"(weights[whole]) : "r"(upper_halves[whole]));
        UNROLLED_FOR (i, t->rows) {
            vec *sum = &t->sum[i][now % t->vectors];
            *sum = multiply_add(kind, 0, *sum, weights[now], rows[i], now / t->vectors);
            if (i == 0 && next < count)
                __asm__ volatile("ldr %0, %1"
                                 : "=r"(upper_halves[next])
                                 : "m"(((const eight *)b)[2 * next + 1]));
        }
    }
}

/* A single row uses each vector of B once, so its loads must take few instructions. */
INLINE void multiply_row(gemm_kind kind, tile *t, int units, const char *a, const char *b)
{
    const vec row = load_in_order(a, UNIT_BYTES * (size_t)units);
    UNROLLED_FOR (unit, units) {
        const uint8x16x4_t weights = vld1q_u8_x4((const uint8_t *)b + unit * sizeof weights);
        UNROLLED_FOR (j, 4)
            t->sum[0][j] = multiply_add(kind, 0, t->sum[0][j], (vec)weights.val[j], row, unit);
    }
}

/* The vectors of B pass through a pipeline: loaded, widened if they are compact, multiplied. */
INLINE void multiply_units(gemm_kind kind, tile *t, int units, const char *const *a, size_t at,
                           const char *b)
{
    const int count = units * t->vectors;
    const int passes = passes_of(kind);
#ifdef GEMM_PIPELINE
    if (passes == 1 && count >= 8) {
        multiply_by_halves(kind, t, units, a, at, b);
        return;
    }
#else
    if (t->rows == 1 && t->vectors == 4 && passes == 1) {
        multiply_row(kind, t, units, a[0] + at, b);
        return;
    }
#endif
    float32x2_t compact[GEMM_STRIDE_UNITS * GEMM_MAX_VECTORS];
    vec rows[GEMM_MAX_ROWS], weights[GEMM_STRIDE_UNITS * GEMM_MAX_VECTORS];
    UNROLLED_FOR (next, count + LOADS_AHEAD) {
        const int now = next - LOADS_AHEAD;
        if (next < count && kind == GEMM_I16_I8)
            compact[next] = ((const volatile loose_half_vec *)b)[next];
        else if (next < count)
            weights[next] = load_in_order(b + (size_t)next * VEC_BYTES, VEC_BYTES);
        if (next == 0)
            UNROLLED_FOR (i, t->rows)
                rows[i] = load_in_order(a[i] + at, UNIT_BYTES * (size_t)units);
        else if (kind == GEMM_I16_I8 && next <= count)
            weights[next - 1] = widened(compact[next - 1]);
        if (now >= 0)
            UNROLLED_FOR (pass, passes)
                UNROLLED_FOR (i, t->rows) {
                    vec *sum = &t->sum[i][now % t->vectors];
                    *sum = multiply_add(kind, pass, *sum, weights[now], rows[i], now / t->vectors);
                }
    }
}

#endif
