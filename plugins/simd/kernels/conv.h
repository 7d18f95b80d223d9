/* The kernels that convolutions need besides the matrix product. Strides are in bytes. */
#ifndef SIMD_KERNELS_CONV_H
#define SIMD_KERNELS_CONV_H

#include "common/dynamic_range.h"
#include "common/quant.h"
#include "simd/gemm.h"

enum { DEPTHWISE_MAX_TILE = 8, DEPTHWISE_PIXEL_VECTORS = 4 };

/* A block of output pixels. Tap (ty, tx) of pixel (y, x) reads the input row
 * in_rows[y * row_step + ty * tap_row_step], or nothing if that is NULL. */
typedef struct depthwise_job {
    const char *const *in_rows;
    size_t row_step, tap_row_step, tap_rows;
    ptrdiff_t start;  /* Where in a row the first tap of the first pixel lies. */
    size_t in_stride; /* From one column to the next. */
    /* For a sliding kernel: how many columns of the first pixel's taps and of the last pixel's are
     * outside the row, and so skipped. Neither is more than half the taps. */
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
    const cpu_finish *finish;
} depthwise_job;

/* By the pixels in a tile, less one. The job must have at least as many. Where a rare kernel lacks
 * a size, a smaller one stands in. */
typedef void (*const depthwise_tiles[DEPTHWISE_MAX_TILE])(const depthwise_job *job);

/* The tile is the smallest that needs no more tiles than the largest would. */
static inline void depthwise_run(const depthwise_tiles *tiles, const depthwise_job *job)
{
    const uint32_t count = (uint32_t)divide_up(job->pixels, DEPTHWISE_MAX_TILE);
    (*tiles)[((uint32_t)job->pixels - 1) / count](job);
}

typedef struct depthwise_kernels {
    depthwise_tiles sliding[2][2]; /* For three and five taps across, and strides of 1 and 2. */
    depthwise_tiles any, words;    /* `words` reads int16, and has int32 weights and bias. */
    /* For an output of one pixel and at least DEPTHWISE_PIXEL_VECTORS. It reads bytes. */
    depthwise_tiles pixel;
} depthwise_kernels;

enum { WINOGRAD_MAX_SIDE = 6 };

/* The transforms for a tile of `size` by `size` outputs of a 3 by 3 filter, which has (size + 2)^2
 * positions. Each position of the result, or of the sums, lies `stride` after the one before.
 * Every count of channels is at least a vector's worth. */
typedef struct winograd_kernels {
    size_t size;
    /* From nine taps of `channels` floats. */
    void (*filter)(const float *taps, size_t channels, char *to, size_t stride);
    void (*input)(const char *const *pixels, size_t channels, char *to, size_t stride);
    void (*output)(const char *sums, size_t stride, cpu_range channels, const cpu_finish *finish,
                   char *out, size_t pixel_stride, size_t row_stride);
} winograd_kernels;

typedef struct conv_kernels {
    /* Changes the form of quantised values. */
    void (*convert)(void *to, cpu_form to_form, const void *from, cpu_form from_form, size_t count);
    void (*copy_rows)(void *to, size_t to_stride, const void *from, size_t from_stride, size_t rows,
                      size_t bytes);
    /* Each writes `units` vectors of `count` lanes and then zeros. pack_columns takes a lane from
     * each row of `from`, and if `narrows`, turns int16 into int8. pack_rows takes a row whole. */
    void (*pack_columns)(const void *from, size_t stride, size_t count, size_t units, void *to,
                         size_t to_stride, bool narrows);
    void (*pack_rows)(const void *from, size_t stride, size_t count, size_t units, void *to,
                      size_t to_stride);
    uint32_t (*sum_bytes)(const void *signed_bytes, size_t count);
    /* For dynamic range. `range` includes 0 and passes over NaN. `quantise` stores a form of
     * dynamic_round; as float32, it stores the real number that the result stands for. */
    float_range (*range)(const float *from, size_t count);
    void (*quantise)(void *to, plait_dtype dtype, const float *from, size_t count,
                     dynamic_quant quant);
    const gemm_sparse_kernels *sparse; /* NULL where a load for each multiply-add is too many. */
    const depthwise_kernels *depthwise;
    const winograd_kernels *winograd; /* Tiles of 4 and of 2 for floats, then for int16. */
} conv_kernels;

#endif
