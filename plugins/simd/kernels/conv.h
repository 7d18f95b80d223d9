/* The kernels that convolutions need besides the matrix product. Strides are in bytes. */
#ifndef SIMD_KERNELS_CONV_H
#define SIMD_KERNELS_CONV_H

#include "common/dynamic_range.h"
#include "common/quant.h"
#include "simd/gemm.h"

/* One row of taps of a depthwise window: where its input begins, and its weights. */
typedef struct depthwise_taps {
    const char *in;
    const float *weights; /* For each vector of channels, weight_stride apart: a vector a tap. */
} depthwise_taps;

/* A run of output pixels. Tap t of pixel x reads input column x * stride + t - before, unless that
 * is outside [0, columns). Every pixel has a tap inside. */
typedef struct depthwise_job {
    const depthwise_taps *taps;
    size_t tap_rows, weight_stride;
    size_t channels; /* At least a vector's worth. */
    ptrdiff_t before, columns;
    size_t in_stride;
    char *out;
    size_t pixels, out_stride;
    const cpu_finish *finish;
} depthwise_job;

typedef void depthwise_kernel(const depthwise_job *job);

typedef struct depthwise_kernels {
    depthwise_kernel *three[2], *five[2]; /* By stride - 1. */
    /* Rows of one tap, with a stride of one column and none outside. `words` reads int16, and has
     * int32 weights and bias. */
    depthwise_kernel *one, *words;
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
    const depthwise_kernels *depthwise;
    const winograd_kernels *winograd; /* Float tiles of 4 and of 2, then an int16 tile of 2. */
} conv_kernels;

#endif
