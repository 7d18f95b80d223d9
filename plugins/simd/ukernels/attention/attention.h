/* What attention and rotary embeddings need besides the matrix product. */
#ifndef SIMD_UKERNELS_ATTENTION_ATTENTION_H
#define SIMD_UKERNELS_ATTENTION_ATTENTION_H

#include "simd/types.h"

/* A block of attention scores, as [keys][vectors of queries]. They become exp(score * scale + mask
 * - top), where each query's top is its greatest so far, and are added to its sum. `factors` gets
 * what earlier blocks' weights must be multiplied by, as that sum was. */
typedef struct score_job {
    float *scores, *tops, *sums, *factors;
    size_t keys, vectors;
    float scale;
    const float *mask;
    ptrdiff_t mask_step; /* In floats, from one key's to the next. */
    bool mask_varies;    /* It is laid out like the scores, rather than one value for each key. */
    bool selects;        /* Where it is not 0, it takes the score's place. */
} score_job;

enum { VECTOR_PRODUCT_MOST_ROWS = 3 };

/* y = x M, where M is [depth][columns] and has one stride of 1. Strides count floats. */
typedef struct vector_product {
    float *y;
    const float *x, *matrix;
    size_t depth, columns;
    ptrdiff_t depth_stride, column_stride;
    bool adds; /* To what y holds. It needs a column stride of 1. */
    /* What to prefetch with each of M's dense rows or columns. If NULL, those further on. */
    const float *ahead;
    ptrdiff_t ahead_stride;
    /* Further rows of x and y, which share each load of M. They need a depth stride of 1. */
    size_t more_rows;
    ptrdiff_t x_stride, y_stride;
} vector_product;

/* A softmax of part of a row: its greatest score, and the sum of exp(score - top). */
typedef struct partial_softmax {
    float top, sum;
} partial_softmax;

/* A rotary embedding of rows. Each value's partner is its neighbour or in the row's other half. */
typedef struct rope_job {
    float *to;
    size_t rows, length;
    bool interleaved;
    const float *from[3]; /* Values, sines and cosines. */
    ptrdiff_t stride[3];  /* In floats. */
} rope_job;

typedef struct attention_ukernels {
    void (*online_softmax)(const score_job *job);
    /* These multiply and divide each of [rows][vectors] by the number for its column. */
    void (*scale_columns)(float *values, const float *factors, size_t rows, size_t vectors);
    void (*divide_columns)(float *values, const float *divisors, size_t rows, size_t vectors);
    void (*times_matrix)(const vector_product *job);
    /* One query's scores become exp(score * scale + mask - top). Both arrays have slack. */
    partial_softmax (*softmax_part)(float *scores, const float *mask, size_t keys, float scale,
                                    bool selects);
    /* One past the last of a mask's values that is not at or below `hidden`; or 0. */
    size_t (*visible_end)(const float *mask, size_t keys, float hidden);
    void (*rope)(const rope_job *job);
} attention_ukernels;

#endif
