/* Elementary functions on vectors. Each polynomial is a minimax fit on the interval that its
 * argument is reduced to. NaN gives NaN, and a result under about 2^-125 may be 0. */
#ifndef SIMD_UKERNELS_TRANSCENDENTAL_H
#define SIMD_UKERNELS_TRANSCENDENTAL_H

#include "base/float_mode.h"
#include "simd/ukernels/block.h"

#include <float.h>
#include <math.h>

/* Adding this leaves a number rounded to a whole one, which is then in the lowest bits. */
#define ROUNDER 0x1.8p23F
/* Where a product is rounded before it is added, the high part is short enough to be exact. */
#define LN2_HIGH (VEC_FUSES ? 0x1.62e430p-1F : 0x1.62e4p-1F)
#define LN2_LOW (VEC_FUSES ? -0x1.05c610p-29F : 0x1.7f7d1cp-20F)

/* The coefficients run from the highest power down. */
INLINE vec horner(vec x, const float *coefficients, int count, int stride)
{
    vec sum = vec_splat(coefficients[0]);
    UNROLLED_FOR (i, count - 1)
        sum = vec_muladd(sum, x, vec_splat(coefficients[(i + 1) * stride]));
    return sum;
}

#ifdef VEC_POLYNOMIAL
#include VEC_POLYNOMIAL

INLINE vec polynomial(vec x, const float *coefficients, int count)
{
    return count < 5 ? horner(x, coefficients, count, 1) : sum_of_powers(x, coefficients, count);
}
#else
/* A long one has its odd and even powers apart, which halves the chain of dependence. */
INLINE vec polynomial(vec x, const float *coefficients, int count)
{
    if (count < 8)
        return horner(x, coefficients, count, 1);
    const vec odd = horner(x * x, coefficients + count % 2, count / 2, 2);
    return vec_muladd(odd, x, horner(x * x, coefficients + 1 - count % 2, (count + 1) / 2, 2));
}
#endif

#define POLYNOMIAL(x, ...) \
    polynomial(x, (const float[]){ __VA_ARGS__ }, (int)COUNT_OF(((const float[]){ __VA_ARGS__ })))

/* From ROUNDER plus a biased exponent. An exponent of 0 gives 0. */
INLINE vec power_of_rounded(vec rounded)
{
    return (vec)((uvec)rounded << 23);
}

/* x - n ln 2, where twice n is a small whole number. */
INLINE vec less_logarithms(vec x, vec n)
{
    return vec_muladd(n, vec_splat(-LN2_LOW), vec_muladd(n, vec_splat(-LN2_HIGH), x));
}

/* Splits x into n ln 2 + r. Returns r, and sets `power` to 2^(n + bias - 127). */
INLINE vec reduce_for_exp(vec x, float bias, vec *power)
{
    const vec rounded = vec_muladd(x, vec_splat((float)M_LOG2E), vec_splat(ROUNDER + bias));
    *power = power_of_rounded(rounded);
    return less_logarithms(x, rounded - (ROUNDER + bias));
}

/* It scales half the power by twice the fraction, since 2^128 is no float. */
INLINE vec vec_exp(vec x)
{
    vec half;
    const vec r = reduce_for_exp(vec_clamp(x, vec_splat(-87.5F), vec_splat(89)), 126, &half);
    return half * POLYNOMIAL(r, 0.01658062824F, 0.0837958604F, 0.333352714F, 0.999983012F,
                             1.999999404F, 2);
}

/* 2^r - 1 + constant, for r within a half of 0. */
INLINE vec exp2_of_fraction(vec r, float constant)
{
    return POLYNOMIAL(r, 0.00132647261F, 0.00967151299F, 0.0555073358F, 0.240222424F, 0.693147004F,
                      constant);
}

/* 2^x for x from -127 to 127. */
INLINE vec exp2_of_bounded(vec x)
{
#ifdef VEC_SCALES
    const vec r = vec_fraction(x);
    return vec_scale(exp2_of_fraction(r, 1), x - r);
#else
    const vec rounded = x + (ROUNDER + 127), power = power_of_rounded(rounded);
    return vec_muladd(power, exp2_of_fraction(x - (rounded - (ROUNDER + 127)), 0), power);
#endif
}

/* 2^x for x up to 127. */
INLINE vec vec_exp2(vec x)
{
#ifdef VEC_SCALES
    return exp2_of_bounded(x);
#else
    return exp2_of_bounded(vec_max(vec_splat(-127), x));
#endif
}

/* exp(x) - 1 for x from -80 to 80. */
INLINE vec vec_expm1(vec x)
{
    vec power;
    const vec r = reduce_for_exp(x, 127, &power);
    const vec rest =
        POLYNOMIAL(r, 0.00139464391F, 0.00836657733F, 0.0416662805F, 0.166665435F, 0.5F);
    return vec_muladd(power, vec_muladd(r * r, rest, r), power - 1);
}

/* y / (1 + exp(-x)). The fraction of the power is a ratio of quadratics, good to 5e-7, and so
 * shares the division. At the bounds, the power is infinity and 0. */
INLINE vec vec_times_logistic(vec y, vec x)
{
    const vec bounded = vec_clamp(x, vec_splat(-88.7F), vec_splat(88)),
              slope = vec_splat(-(float)M_LOG2E);
    const vec rounded = vec_muladd(bounded, slope, vec_splat(ROUNDER + 127));
    const vec n = (ROUNDER + 127) - rounded;
    const vec r = VEC_FUSES ? vec_fma(bounded, slope, n) : less_logarithms(bounded, n) * slope;
    const vec even = vec_muladd(r, r, vec_splat(25.0389252F)), odd = vec_splat(8.67777634F);
    const vec above = vec_muladd(r, odd, even), below = vec_muladd(r, -odd, even);
    return y * (below / vec_muladd(power_of_rounded(rounded), above, below));
}

INLINE vec vec_logistic(vec x)
{
    return vec_times_logistic(vec_splat(1), x);
}

/* Splits x into r and half of n ln 2, whose tanh is (2^n - 1) / (2^n + 1), and adds the two. */
INLINE vec vec_tanh(vec x)
{
    const vec bounded = vec_clamp(x, vec_splat(-10), vec_splat(10));
    const vec rounded =
        vec_muladd(bounded, vec_splat(2 * (float)M_LOG2E), vec_splat(ROUNDER + 127));
    const vec n = rounded - (ROUNDER + 127);
    const vec r =
        VEC_FUSES ? vec_fma(n, vec_splat(-LN2_HIGH / 2), bounded) : less_logarithms(bounded, n / 2);
    const vec rest = vec_muladd(r * r * r, POLYNOMIAL(r * r, 0.13110222F, -0.333312646F), r);
    const vec power = power_of_rounded(rounded), below = power - 1, above = power + 1;
    return vec_muladd(above, rest, below) / vec_muladd(below, rest, above);
}

/* Past 1 it is found from the binary logarithm of 1 - erf, which by 4 has vanished in float32. */
INLINE vec vec_erf(vec x)
{
    const vec distance = vec_min(vec_splat(4), vec_abs(x));
    const vec near = x * POLYNOMIAL(x * x, 7.9333514e-05F, -0.000803480944F, 0.00519121485F,
                                    -0.026855398F, 0.112836257F, -0.376126299F, 1.12837917F);
    const vec far =
        1 - vec_exp2(POLYNOMIAL(distance, 0.000190377997F, -0.00344512565F, 0.028155438F,
                                -0.141555414F, -0.929107161F, -1.62087613F, -0.0017787584F));
    return vec_select(distance > 1, vec_select(x < 0, -far, far), near);
}

/* Past 6, the normal distribution's tail is under 1e-9. */
#define GELU_REACH 6.0F

/* The binary logarithm of both tails, fitted for GELU's absolute error, which is under 2e-7. */
INLINE vec gelu_exponent(vec x)
{
    return POLYNOMIAL(vec_min(vec_splat(GELU_REACH), vec_abs(x)), -8.56675456e-07F, 1.45909335e-05F,
                      -6.33508316e-05F, -0.00044605523F, 0.0074850237F, -0.0528033301F,
                      -0.459098935F, -1.15112031F, 0);
}

INLINE vec vec_gelu(vec x, vec exponent)
{
    /* The greater of x and 0, but NaN at minus infinity, as x / 2 * (1 + erf) is. */
    const vec half = vec_abs(x) * 0.5F, ramp = vec_muladd(x, vec_splat(0.5F), half);
    return vec_muladd(-vec_min(vec_splat(GELU_REACH / 2), half), exp2_of_bounded(exponent), ramp);
}

/* (1 + tanh(u)) / 2 is the logistic of 2u. */
INLINE vec vec_gelu_by_tanh(vec x)
{
    const float slope = (float)(2 * M_2_SQRTPI * M_SQRT1_2);
    return vec_times_logistic(x, x * POLYNOMIAL(x * x, 0.044715F * slope, slope));
}

/* Splits x into 2^n (1 + r), with r within a third of 0. */
INLINE vec vec_log(vec x)
{
    const ivec denormal = (x < FLT_MIN) & (FLOAT_MODE_FLUSHES ? 0 : -1);
    x = vec_select(denormal, x * 0x1p23F, x);
    const uvec exponent = ((uvec)x - bits_of_float(2.0F / 3)) & 0xff800000U;
    const vec r = (vec)((uvec)x - exponent) - 1,
              n = vec_from_int(((ivec)exponent >> 23) - (denormal & 23));
    const vec rest = POLYNOMIAL(r, 0.143742025F, -0.153727248F, 0.139209032F, -0.164193541F,
                                0.200160608F, -0.250075996F, 0.333331048F, -0.499999404F);
    const vec usual = vec_muladd(n, vec_splat((float)M_LN2), vec_muladd(r * r, rest, r));
    const ivec abnormal = (uvec)x - bits_of_float(FLT_MIN) >= 254U << 23;
    if (__builtin_expect(!vec_any(abnormal), true))
        return usual;
    const vec unusual = vec_select(x == 0, vec_splat(-INFINITY), (vec)((ivec)x | (x < 0)));
    return vec_select(abnormal, unusual, usual);
}

/* Up to here, three floats hold enough of pi. */
#define SINE_REACH 1e5F

/* sin(x + turn * pi), where `turn` is 0 or a half. */
INLINE vec vec_sine(vec x, float turn)
{
    const vec rounded = vec_muladd(x, vec_splat((float)M_1_PI), vec_splat(turn)) + ROUNDER;
    const vec n = rounded - ROUNDER - turn;
    vec r = vec_fma(n, vec_splat(-0x1.921fb6p1F), x);
    r = vec_fma(n, vec_splat(0x1.777a5cp-24F), r);
    r = vec_muladd(n, vec_splat(0x1.ee59dap-49F), r);
    const vec rest =
        POLYNOMIAL(r * r, 2.60607408e-06F, -0.000198099166F, 0.008333073F, -0.166666597F);
    return (vec)((uvec)vec_muladd(r * r * r, rest, r) ^ ((uvec)rounded << 31));
}

#endif
