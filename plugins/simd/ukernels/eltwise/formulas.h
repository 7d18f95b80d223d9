/* The operators that are one formula of float vectors: of a or, for a binary one, of a and b. A row
 * is all that the CPU plugins need, for float32 and for the quantised types.
 *
 * X(operator, the name of its instruction, formula). lanes.c compiles the formulas. */
#ifndef SIMD_UKERNELS_ELTWISE_FORMULAS_H
#define SIMD_UKERNELS_ELTWISE_FORMULAS_H

#define ELTWISE_FORMULAS(X)                                                                   \
    X(PLAIT_OP_FLOOR, ELTWISE_FLOOR, vec_floor(a))                                            \
    X(PLAIT_OP_CEIL, ELTWISE_CEIL, -vec_floor(-a))                                            \
    X(PLAIT_OP_ROUND, ELTWISE_ROUND, vec_round(a))                                            \
    X(PLAIT_OP_SQRT, ELTWISE_SQRT, vec_sqrt(a))                                               \
    X(PLAIT_OP_RSQRT, ELTWISE_RSQRT, vec_rsqrt(a))                                            \
    X(PLAIT_OP_EXP, ELTWISE_EXP, vec_exp(a))                                                  \
    X(PLAIT_OP_LOG, ELTWISE_LOG, vec_log(a))                                                  \
    X(PLAIT_OP_SIN, ELTWISE_SIN, any_sine(a, 0))                                              \
    X(PLAIT_OP_COS, ELTWISE_COS, any_sine(a, 0.5F))                                           \
    X(PLAIT_OP_TANH, ELTWISE_TANH, vec_tanh(a))                                               \
    X(PLAIT_OP_ERF, ELTWISE_ERF, vec_erf(a))                                                  \
    X(PLAIT_OP_LOGISTIC, ELTWISE_LOGISTIC, vec_logistic(a))                                   \
    X(PLAIT_OP_ELU, ELTWISE_ELU, vec_select(a < 0, vec_expm1(vec_max(vec_splat(-20), a)), a)) \
    X(PLAIT_OP_HARD_SWISH, ELTWISE_HARD_SWISH,                                                \
      (a * vec_clamp((a + 3) * (1.0F / 6), vec_splat(0), vec_splat(1))))                      \
    X(PLAIT_OP_PRELU, ELTWISE_PRELU, vec_select(a >= 0, a, (a * b)))

#endif
