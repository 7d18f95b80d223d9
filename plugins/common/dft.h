/* The discrete Fourier transform of any length, in double precision.
 *
 * A power of two is done by radix 2. Any other length is Bluestein's: multiplied by a chirp, the
 * signal is convolved with the chirp's conjugate, which takes two transforms of a power of two. */
#ifndef COMMON_DFT_H
#define COMMON_DFT_H

#include "common/scratch.h"

#include <complex.h>

typedef struct dft {
    size_t length;
    size_t padded;         /* The power of two. It is `length` itself unless there is a chirp. */
    double complex *roots; /* Half a turn clockwise, in steps of a turn / padded. */
    double complex *chirp; /* exp(-i pi k^2 / length). */
    /* The transform of what is convolved with, divided by `padded`. */
    double complex *filter;
    double complex *work;
} dft;

static inline bool dft_has_chirp(const dft *self)
{
    return self->padded != self->length;
}

/* Gives the tables memory, and dft_prepare then fills them. */
dft dft_carve(size_t length, scratch *block);
void dft_prepare(const dft *self);

/* Transforms `length` values in place, which lie `stride` apart. */
void dft_forward(const dft *self, double complex *values, size_t stride);

#endif
