#include "simd/ops/conv/points.h"

/* The last position stands for infinity. CONV_BIAS_POSITION is the point 1, which every output
 * takes once. */
static const double points[CONV_MAX_POSITIONS - 1] = { 0, 1, -1, 0.5, -0.5, 2, -2 };

/* The coefficients of the product of (x - point) over the finite points but number `skipped`. */
static void vanishing(size_t positions, size_t skipped, float *coefficients)
{
    coefficients[0] = 1;
    for (size_t p = 0; p + 1 < positions; p++)
        for (size_t i = positions; p != skipped && i--;)
            coefficients[i] = (i ? coefficients[i - 1] : 0) - (float)points[p] * coefficients[i];
}

/* A point's power; at infinity, only the highest counts. */
static double power(size_t positions, size_t p, size_t exponent, size_t highest)
{
    return p + 1 < positions ? pow(points[p], (double)exponent) : exponent == highest;
}

winograd_factors winograd_factors_of(size_t positions, size_t taps)
{
    const size_t tile = positions + 1 - taps;
    winograd_factors factors = { 0 };
    for (size_t p = 0; p < positions; p++) {
        double divisor = 1;
        for (size_t q = 0; p + 1 < positions && q + 1 < positions; q++)
            divisor *= q == p ? 1 : points[p] - points[q];
        vanishing(positions, p, factors.input[p]);
        for (size_t j = 0; j < taps; j++)
            factors.filter[p][j] = (float)(power(positions, p, j, taps - 1) / divisor);
        for (size_t i = 0; i < tile; i++)
            factors.output[i][p] = (float)power(positions, p, i, tile - 1);
    }
    return factors;
}
