/* Depthwise convolution. Strides are in bytes. */
#ifndef SIMD_UKERNELS_DWCONV_DEPTHWISE_H
#define SIMD_UKERNELS_DWCONV_DEPTHWISE_H

#include "simd/ukernels/gemm/gemm.h"

enum { DEPTHWISE_MAX_TILE = 8, DEPTHWISE_MOST_SLIDING_TAPS = 5, DEPTHWISE_PIXEL_VECTORS = 4 };
enum { DEPTHWISE_LINE_BYTES = 64, DEPTHWISE_LINE_PIXELS = 3, DEPTHWISE_WIDE_TAPS = 7 };

/* A block of output pixels. Tap (ty, tx) of pixel (y, x) reads the input row
 * in_rows[y * row_step + ty * tap_row_step], or nothing if that is NULL. */
typedef struct depthwise_job {
    const char *const *in_rows;
    size_t row_step, tap_row_step, tap_rows;
    ptrdiff_t start;  /* Where in a row the first tap of the first pixel lies. */
    size_t in_stride; /* From one column to the next. */
    /* For a sliding micro-kernel: how many columns of the first pixel's taps and of the last
     * pixel's are outside the row, and so skipped. Neither is more than half the taps. */
    ptrdiff_t missing_before, missing_after;
    /* For the others, whose pixels are one column apart: the taps across, and their distance. */
    size_t taps, tap_stride;
    cpu_form form; /* Of the input, if that is bytes. */

    /* A vector for each tap; then the next row of taps, and the next vector of channels. */
    const char *weights;
    size_t weight_row_stride, weight_stride;
    size_t channels; /* At least a vector's worth. */
    char *out;
    size_t rows, pixels, out_stride, out_row_stride;
    const cpu_epilogue *epilogue;
} depthwise_job;

/* By the pixels in a tile, less one. The job must have at least as many. Where a rare micro-kernel
 * lacks a size, a smaller one stands in. */
typedef void (*const depthwise_tiles[DEPTHWISE_MAX_TILE])(const depthwise_job *job);

/* The tile is the smallest that needs no more tiles than the largest would. */
static inline void depthwise_run(const depthwise_tiles *tiles, const depthwise_job *job)
{
    const uint32_t count = (uint32_t)divide_up(job->pixels, DEPTHWISE_MAX_TILE);
    (*tiles)[((uint32_t)job->pixels - 1) / count](job);
}

typedef struct depthwise_ukernels {
    depthwise_tiles sliding[2][2]; /* For three and five taps across, and strides of 1 and 2. */
    depthwise_tiles any, i16;      /* `i16` reads int16, and has int32 weights and bias. */
    /* For an output of one pixel and at least DEPTHWISE_PIXEL_VECTORS. It reads bytes. */
    depthwise_tiles pixel;
    /* Or NULL. It slides three taps at a stride of 1, over at least DEPTHWISE_LINE_PIXELS, and
     * takes whole cache lines: for columns so far apart that they evict one another. */
    void (*by_lines)(const depthwise_job *job);
    /* Or NULL. It slides DEPTHWISE_WIDE_TAPS at a stride of 1, over at least as many pixels. */
    void (*wide)(const depthwise_job *job);
} depthwise_ukernels;

#endif
