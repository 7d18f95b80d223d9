/* Linear layers with constant weights, as the recurrent operators have. */
#ifndef SIMD_OPS_RNN_LAYER_H
#define SIMD_OPS_RNN_LAYER_H

#include "simd/matmul/linear.h"
#include "simd/ops/scale.h"

/* Matrices of equal size, with their biases, that give real values side by side. */
typedef struct linear_layer {
    const plait_tensor *x;
    size_t count;
    const plait_tensor *w[LINEAR_MOST_PARTS], *bias[LINEAR_MOST_PARTS];
    bool plain; /* It gives the int32 sums instead, with no bias. */
} linear_layer;

const char *layer_refusal(const plait_node *node, const linear_layer *layer);

/* Makes a `linear` with its weights packed. */
plait_status layer_hold(cpu_builder *builder, const plait_node *node, const linear_layer *layer,
                        size_t rows, linear *l);
/* Emits a kernel that applies the layer to all of its x, and gives the result. */
plait_status layer_emit(cpu_builder *builder, const plait_node *node, const linear_layer *layer,
                        const plait_tensor **y);

/* Describes an int8 LSTM's cell for its micro-kernel. */
plait_status integer_cell_of(cpu_builder *builder, const plait_node *node,
                             const linear_layer *input, const linear_layer *feedback,
                             const plait_tensor *state, integer_cell *cell);

#endif
