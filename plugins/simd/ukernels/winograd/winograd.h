/* Winograd's transforms. Strides are in bytes. */
#ifndef SIMD_UKERNELS_WINOGRAD_WINOGRAD_H
#define SIMD_UKERNELS_WINOGRAD_WINOGRAD_H

#include "common/quant.h"
#include "simd/ukernels/gemm/gemm.h"

enum { WINOGRAD_MAX_SIDE = 6 };

/* The transforms for a tile of `size` by `size` outputs of a 3 by 3 filter, which has (size + 2)^2
 * positions. Each position of the result, or of the sums, lies `stride` after the one before.
 * Every count of channels is at least a vector's worth, and that of an input at least eight. */
typedef struct winograd_ukernels {
    size_t size;
    /* From nine taps of `channels` floats. */
    void (*filter)(const float *taps, size_t channels, char *to, size_t stride);
    void (*input)(const char *const *pixels, size_t channels, char *to, size_t stride);
    void (*output)(const char *sums, size_t stride, cpu_range channels,
                   const cpu_epilogue *epilogue, char *out, size_t pixel_stride, size_t row_stride);
    /* A line u of a transformed float filter gives back its three taps: first * u[0], middle *
     * (u[1] - u[2]), and the last of u. */
    float first, middle;
} winograd_ukernels;

enum { WINOGRAD_LINE_TILE = 4, WINOGRAD_MAX_POINTS = 8 };

/* Along a line: each result is a weighted sum of the sources. All are pixels of whole vectors.
 * There are 6 to 8 results, or else those of a tile, which alone take the addends and the clamp. */
typedef struct winograd_mix {
    size_t source_count, result_count, channels;
    const float (*factor)[WINOGRAD_MAX_POINTS]; /* By source, then by result. */
    float_range clamp;
    const float *from[WINOGRAD_MAX_POINTS];
    float *to[WINOGRAD_MAX_POINTS];
    const float *addend[WINOGRAD_LINE_TILE]; /* Or all NULL. */
} winograd_mix;
typedef void winograd_mixer(const winograd_mix *job);

#endif
