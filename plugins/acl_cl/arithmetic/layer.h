/* The arithmetic of a convolution or matrix product, whatever its loops: in floats, in quantised
 * integers, or with float inputs that are quantised on each run to meet integer weights. */
#ifndef ACL_CL_LAYER_H
#define ACL_CL_LAYER_H

#include "acl_cl/arithmetic/numeric.h"

typedef struct layer {
    const plait_node *node;
    const plait_tensor *x, *w, *bias, *y;
    kw_type type; /* Of the sums. */
    bool dynamic, low_bit;
    size_t span; /* With dynamic range, how many elements of x share a scale. */
} layer;

/* For a convolution, FULLY_CONNECTED or BATCH_MATMUL. */
layer layer_of(const plait_node *node);
/* `depth` is the number of terms in each sum. */
const char *layer_validate(const layer *l, size_t depth);

/* The factors of a term, less their zero points. Outside the input, x gives 0. */
kw_value layer_input(kw_writer *kw, const layer *l, kw_sampler at, int lanes, kw_index span);
kw_value layer_weight(kw_writer *kw, const layer *l, kw_value stored, kw_index channel);
/* Adds the bias, then scales and activates. */
kw_value layer_result(kw_writer *kw, const layer *l, kw_value sum, kw_index channel, kw_index span);

/* Whether its factors may be halves. */
bool layer_takes_halves(const layer *l, const kw_features *features, bool fp16);

/* Whether they may be words of signed bytes, which keep their zero points. uint8 values and zero
 * points are then 128 less. */
bool layer_takes_words(const layer *l, const kw_features *features);
kw_value layer_input_zero(kw_writer *kw, const layer *l, kw_index span);
int32_t layer_weight_zero(const layer *l);
/* x with one such byte in each lane or, unless the layer is dynamic, with a word in each. */
kw_value layer_input_bytes(kw_writer *kw, const layer *l, kw_sampler at, int lanes, kw_index span);
kw_value layer_input_words(kw_writer *kw, const layer *l, kw_sampler at, int lanes);

/* The workspace's quad for a span, from its least and greatest values and 0. */
kw_value layer_quantisation(kw_writer *kw, const plait_node *node, kw_value low, kw_value high);
/* For ocl_op: w, if it is low-bit. */
const plait_tensor *layer_low_bit_input(const plait_node *node);

/* For ocl_op: they find each span's scale. */
size_t layer_workspace(const plait_node *node);
void layer_find_ranges(kw_writer *kw, const plait_node *node);
bool layer_widens(const plait_node *node, const kw_features *features);

#endif
