/* Convolutions and matrix multiplications as one batched product of two matrices that are read in
 * quads: the left along its depth and the right along its columns. */
#ifndef ACL_CL_PRODUCT_H
#define ACL_CL_PRODUCT_H

#include "acl_cl/arithmetic/layer.h"
#include "common/convolution.h"
#include "common/matmul.h"

/* What the lanes of its quads hold. */
typedef enum factor_form {
    FACTORS_WIDE,      /* Floats, or integers less their zero points. */
    FACTORS_HALVES,    /* KW_HALF */
    FACTORS_WORDS,     /* Four depths each, so the depth is counted in words. */
    FACTORS_FRAGMENTS, /* As wide, until fragments.h makes halves of them. */
} factor_form;

typedef struct product product;
struct product {
    layer layer;
    size_t batches, rows, columns, depth;
    union {
        conv_shape conv;
        matmul_shape matmul;
    };

    /* Where an element of the left matrix lies in x. */
    kw_sampler (*left_at)(kw_writer *kw, const product *p, kw_index batch, kw_index row,
                          kw_index k);
    bool left_has_quads; /* Every aligned run of four along the depth is a run in x too. */
    size_t taps;         /* How many rows read each element of x, at most. */

    /* Where a right matrix begins in w, and its strides. */
    kw_index (*right_start)(kw_writer *kw, const product *p, kw_index batch);
    size_t column_stride, depth_stride;

    /* The batches are a convolution's groups: they lie side by side in the result's channels. */
    bool grouped;
    bool shared_right; /* w is a single matrix, or one for each group. */
    size_t rows_per_span;

    bool stays_wide;  /* It would lose too much in half precision. */
    factor_form form; /* Wide, but for a result of product_narrowed. */
};

/* The same product with the narrowest factors that the device multiplies. */
product product_narrowed(const product *p, const kw_features *features, bool fp16);
kw_type product_factor_type(const product *p);
/* How many quads of x, or single elements of it, are read for one quad of the left matrix. */
size_t product_left_reads(const product *p);

size_t product_depth_quads(const product *p);
size_t product_column_quads(const product *p);

/* `row` must lie in the matrix. Past the depth, the result is 0. */
kw_value product_left(kw_writer *kw, const product *p, kw_index batch, kw_index row,
                      kw_index depth_quad);
/* Past the depth, the result is 0. Past the last column, it means nothing. */
kw_value product_right(kw_writer *kw, const product *p, kw_index batch, kw_index k,
                       kw_index column_quad);

/* Finishes a quad of sums and runs the epilogue, for whatever part of it lies in the result. Sums
 * of words must have had the weights' zero point taken out, but not yet the input's. */
void product_emit(kw_writer *kw, const product *p, kw_index batch, kw_sampler row,
                  kw_index column_quad, kw_value sums);

#endif
