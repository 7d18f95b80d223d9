/* The elementwise instructions that halves have. */
#include "simd/ukernels/eltwise/vectors.h"

INLINE hvec clamped(hvec x, vec min, vec max)
{
    return (hvec)real_min(max, real_max(min, (vec)x));
}

/* 1 / (1 + 2^t). Adding the rounder leaves the whole part of t as an exponent, in the lowest bits.
 * At t's upper bound the power is infinite, and the result 0. */
INLINE hvec logistic_of_binary(hvec t)
{
    const hvec rounder = hvec_splat(0x1.8p10F + 15), one = hvec_splat(1);
    t = clamped(t, real_splat(-14), real_splat(16));
    const hvec rounded = t + rounder, r = t - (rounded - rounder);
    const hvec power = (hvec)vshlq_n_u16((uint16x8_t)rounded, 10);
    const hvec rest = vfmaq_f16(hvec_splat(0.7036F), r, hvec_splat(0.2422F));
    const hvec sum = vfmaq_f16(one, power, vfmaq_f16(one, r, rest));
    const hvec guess = vrecpeq_f16(sum);
    return guess * vrecpsq_f16(sum, guess);
}

INLINE hvec logistic_of(hvec x)
{
    return logistic_of_binary(x * hvec_splat(-(float)M_LOG2E));
}

/* By way of tanh, which is within a half's rounding of the exact one. */
INLINE hvec gelu_of(hvec x)
{
    const float slope = -(float)(2 * M_2_SQRTPI * M_SQRT1_2 * M_LOG2E);
    return x * logistic_of_binary(
                   x * vfmaq_f16(hvec_splat(slope), x * x, hvec_splat(0.044715F * slope)));
}

INLINE hvec hard_swish_of(hvec x)
{
    const hvec gate = vfmaq_f16(hvec_splat(0.5F), x, hvec_splat(1.0F / 6));
    return x * clamped(gate, real_splat(0), real_splat(1));
}

/* Two more instructions would double the time of a sum. */
#define CLAMPING(name, expression)                                                              \
    VECTOR(name##_only, hvec, expression)                                                       \
    VECTOR(name##_and_clamp, hvec, clamped(expression, min, max))                               \
    static void name(const eltwise_instr *instr, const eltwise_call *call)                      \
    {                                                                                           \
        (isinf(instr->min) && isinf(instr->max) ? name##_only : name##_and_clamp)(instr, call); \
    }

CLAMPING(add, a + b)
CLAMPING(subtract, a - b)
CLAMPING(multiply, (a * b))
CLAMPING(multiply_add, vfmaq_f16(c, a, b))
VECTOR(clamp, hvec, clamped(a, min, max))
VECTOR(copy, hvec, a)
VECTOR(maximum, hvec, vmaxq_f16(a, b))
VECTOR(minimum, hvec, vminq_f16(a, b))
VECTOR(prelu, hvec, vbslq_f16(vcgezq_f16(a), a, (a * b)))
VECTOR(hard_swish, hvec, hard_swish_of(a))
VECTOR(logistic, hvec, logistic_of(a))
VECTOR(silu, hvec, (a * logistic_of(a)))
VECTOR(gelu, hvec, gelu_of(a))
VECTOR(blend, hvec, vfmaq_f16(a, b - a, hvec_splat(instr->k[0])))

eltwise_ukernel *const ISA_NAME(eltwise_lanes)[ELTWISE_CODE_COUNT] = {
    [ELTWISE_BLEND] = blend,
    [ELTWISE_ADD] = add,
    [ELTWISE_SUBTRACT] = subtract,
    [ELTWISE_MULTIPLY] = multiply,
    [ELTWISE_MULTIPLY_ADD] = multiply_add,
    [ELTWISE_CLAMP] = clamp,
    [ELTWISE_COPY] = copy,
    [ELTWISE_MAXIMUM] = maximum,
    [ELTWISE_MINIMUM] = minimum,
    [ELTWISE_PRELU] = prelu,
    [ELTWISE_HARD_SWISH] = hard_swish,
    [ELTWISE_LOGISTIC] = logistic,
    [ELTWISE_SILU] = silu,
    [ELTWISE_GELU] = gelu,
    [ELTWISE_GELU_BY_TANH] = gelu,
};
