/* simd/ukernels/real.h in Armv8.2's half precision. */
#ifndef NEON_HALVES_REAL_H
#define NEON_HALVES_REAL_H

typedef float16_t real;
typedef float16x8_t hvec;

INLINE hvec hvec_splat(float value)
{
    return vdupq_n_f16((real)value);
}

INLINE vec real_splat(float value)
{
    return (vec)hvec_splat(value);
}

INLINE vec real_add(vec a, vec b)
{
    return (vec)vaddq_f16((hvec)a, (hvec)b);
}

INLINE vec real_subtract(vec a, vec b)
{
    return (vec)vsubq_f16((hvec)a, (hvec)b);
}

INLINE vec real_muladd(vec a, vec b, vec c)
{
    return (vec)vfmaq_f16((hvec)c, (hvec)a, (hvec)b);
}

INLINE vec real_min(vec a, vec b)
{
    return (vec)vminq_f16((hvec)a, (hvec)b);
}

INLINE vec real_max(vec a, vec b)
{
    return (vec)vmaxq_f16((hvec)a, (hvec)b);
}

INLINE vec real_max_number(vec a, vec b)
{
    return (vec)vmaxnmq_f16((hvec)a, (hvec)b);
}

#endif
