/* The kernels that convolutions need besides the matrix product. Strides are in bytes. */
#ifndef SIMD_KERNELS_CONV_H
#define SIMD_KERNELS_CONV_H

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
    const depthwise_kernels *depthwise;
} conv_kernels;

#endif
