/* FMLA overwrites what it adds to, so each step of Horner's rule would first copy a coefficient.
 * Sums of powers need no copies, and take four coefficients from each register. */
#ifndef NEON_POLYNOMIAL_H
#define NEON_POLYNOMIAL_H

#include "lane.h"

/* The register that holds coefficient `which`, of `count`. */
INLINE vec four_coefficients(const float *coefficients, int count, int which)
{
    vec four;
    UNROLLED_FOR (i, VEC_LANES)
        four[i] = coefficients[MIN(which / VEC_LANES * VEC_LANES + i, count - 1)];
    __asm__("" : "+w"(four)); /* Or the compiler makes a vector of each. */
    return four;
}

INLINE vec add_term(bool is_first, vec sum, vec power, vec four, int which)
{
    if (is_first)
        WITH_UNIT(which % VEC_LANES, sum = vmulq_laneq_f32(power, four, UNIT));
    else
        WITH_UNIT(which % VEC_LANES, sum = vfmaq_laneq_f32(sum, power, four, UNIT));
    return sum;
}

/* Paterson and Stockmeyer's scheme: the upper terms share the highest power of the lower ones. */
INLINE vec sum_of_powers(vec x, const float *coefficients, int count)
{
    enum { MOST_POWERS = 6 };
    const int lower = count / 2, upper = count - 1 - lower;
    vec powers[MOST_POWERS + 1] = { [1] = x }, sum = { 0 };
    UNROLLED_FOR (i, lower - 1)
        powers[i + 2] = powers[(i + 2) / 2] * powers[(i + 3) / 2];
    UNROLLED_FOR (i, count - 1) {
        const vec power = powers[i < upper ? upper - i : count - 1 - i];
        sum = add_term(i == 0, i == upper ? sum * powers[lower] : sum, power,
                       four_coefficients(coefficients, count - 1, i), i);
    }
    return coefficients[count - 1] == 0 ? sum : sum + coefficients[count - 1];
}

#endif
