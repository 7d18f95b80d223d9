/* The loop of an elementwise micro-kernel whose operands and result fill a real each. */
#ifndef SIMD_UKERNELS_ELTWISE_VECTORS_H
#define SIMD_UKERNELS_ELTWISE_VECTORS_H

#include "simd/ukernels/block.h"
#include "simd/ukernels/eltwise/parts.h"
#include "simd/ukernels/real.h"

INLINE vec operand(const eltwise_call *call, int which, size_t at, int vector)
{
    return vec_load((const real *)call->from[which] + (at & call->moves[which]) +
                    vector * REAL_LANES);
}

/* A micro-kernel that is an expression in the vectors a, b and c, and the bounds `min` and `max`.
 * The compiler drops the loads of operands that it leaves out. */
#define VECTOR(name, type, expression)                                                             \
    static void name(const eltwise_instr *instr, const eltwise_call *given)                        \
    {                                                                                              \
        const eltwise_call call = *given;                                                          \
        const vec min = real_splat(instr->min), max = real_splat(instr->max);                      \
        FOR_PIECES (at, TOGETHER * REAL_LANES, call.count) {                                       \
            vec results[TOGETHER];                                                                 \
            UNROLLED_FOR (i, TOGETHER) {                                                           \
                const type a = (type)operand(&call, 0, at, i);                                     \
                const type b = (type)operand(&call, 1, at, i), c = (type)operand(&call, 2, at, i); \
                (void)b, (void)c, (void)min, (void)max;                                            \
                results[i] = (vec)(expression);                                                    \
            }                                                                                      \
            UNROLLED_FOR (i, TOGETHER)                                                             \
                vec_store((real *)call.to + at + i * REAL_LANES, results[i]);                      \
        }                                                                                          \
    }

#endif
