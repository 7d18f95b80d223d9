/* Micro-kernels for 3x3 depthwise layers. Each sweeps across two rows of results with the weights
 * of one block of channels in registers, and then takes the next block. Strides are in bytes. */
#ifndef NEON_DEPTHWISE_SWEEP_H
#define NEON_DEPTHWISE_SWEEP_H

#include "simd/ukernels/gemm/gemm.h"

enum { SWEEP_TAPS = 3, SWEEP_ROWS = 2, SWEEP_MOST_IN_ROWS = SWEEP_TAPS + 2 * (SWEEP_ROWS - 1) };
enum { SWEEP_LINE_BYTES = 64 };
enum { SWEEP_PREFETCH_ROWS = 4 }; /* The last so many of a job. */
enum { SWEEP_FLOAT_CHANNELS = 4, SWEEP_HALF_CHANNELS = 8, SWEEP_BYTE_CHANNELS = 8 };

/* Keeps the instruction that makes `value` in its place among the others so marked. */
#define IN_ORDER(value) __asm__ volatile("" : "+w"(value))

typedef struct sweep_job {
    const char *in[SWEEP_MOST_IN_ROWS]; /* SWEEP_TAPS + stride of them. */
    char *out[SWEEP_ROWS];              /* If both are one row, it gets the first's results. */
    size_t in_at, out_at;               /* The first column that is no padding, and its result. */
    size_t in_stride, out_stride;
    /* What to prefetch: the rows of the next job, moved so that `in_at` serves them too. */
    const char *next[SWEEP_PREFETCH_ROWS];
    size_t pixels;                /* At least 2. */
    bool pads_before, pads_after; /* The first or last column of taps lies outside the rows. */
    size_t channels;              /* At least a block. The last block steps back. */
    const void *blocks;
    int8_t in_zero, weight_zero;
    bool short_way; /* The results fill the range of int8, and have an even zero point. */
    const cpu_epilogue *epilogue; /* Without its arrays. */
} sweep_job;

/* Or twice as many halves. */
typedef struct sweep_float_block {
    float bias[SWEEP_FLOAT_CHANNELS];
    float weights[SWEEP_TAPS][SWEEP_TAPS][SWEEP_FLOAT_CHANNELS];
} sweep_float_block;

/* A sum and its scaled value are small if their magnitudes are below these. */
enum { SWEEP_SMALL_SUM = (1 << 22) - 256, SWEEP_SMALL_RESULT = (1 << 15) - 256 };

typedef struct sweep_scaling {
    int32_t bias[SWEEP_BYTE_CHANNELS]; /* Less what the input's zero point adds. */
    float scale[SWEEP_BYTE_CHANNELS];
    _Alignas(16) bool is_small; /* Whatever the input. */
} sweep_scaling;

typedef struct sweep_i16_block {
    sweep_scaling scaling;
    int16_t weights[SWEEP_TAPS][SWEEP_TAPS][SWEEP_BYTE_CHANNELS]; /* Less their zero point. */
} sweep_i16_block;

typedef struct sweep_dot_block {
    sweep_scaling scaling;
    int8_t weights[SWEEP_TAPS][SWEEP_BYTE_CHANNELS][4]; /* By column; its three taps, then 0. */
} sweep_dot_block;

typedef void sweep_ukernel(const sweep_job *job);

/* By stride, less one. All but the first two read int8. */
extern sweep_ukernel *const sweep_floats[2], *const sweep_halves[2];
extern sweep_ukernel *const sweep_i16[2];
/* On the blocks of sweep_i16, which are small only if no weight passes +-127. */
extern sweep_ukernel *const sweep_pairs[2];
extern sweep_ukernel *const sweep_dots[2]; /* `weight_zero` is not -128. */

#endif
