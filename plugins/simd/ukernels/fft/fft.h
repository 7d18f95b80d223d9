/* Fourier transforms. */
#ifndef SIMD_UKERNELS_FFT_FFT_H
#define SIMD_UKERNELS_FFT_FFT_H

#include "simd/types.h"

/* Fourier transforms of a vector's worth of signals at once, each in its own lane. */
typedef struct fourier_plan {
    size_t count;          /* Of complex numbers; a power of two. */
    const float *roots;    /* Real and imaginary parts of exp(-i pi k / count), for k to `count`. */
    const uint32_t *order; /* Where `transform` leaves each frequency. */
} fourier_plan;

/* Result k is the value at picks[k] times a factor. */
typedef struct fourier_turns {
    size_t count;
    uint32_t *picks;
    float *factors; /* Real and imaginary parts. */
} fourier_turns;

typedef struct fft_ukernels {
    /* In place, on [count][real, imaginary] vectors. */
    void (*transform)(const fourier_plan *plan, float *values);
    /* From that transform of a real signal's pairs to its count + 1 frequencies, whose vectors are
     * `pitch` floats apart. */
    void (*untangle)(const fourier_plan *plan, const float *values, float *real, float *imaginary,
                     size_t pitch);
    /* It works in place if each result picks its own position. */
    void (*turn)(const fourier_turns *turns, float *to, const float *from);
} fft_ukernels;

#endif
