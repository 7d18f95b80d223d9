/* The cell of an int8 LSTM with 16-bit gates. The state feeds every rounding back, so a single
 * different bit would grow: each value is rounded from a double, as the reference's is. */
#ifndef SIMD_OPS_PRODUCT_INTEGER_CELL_H
#define SIMD_OPS_PRODUCT_INTEGER_CELL_H

#include "simd/ops/product/linear.h"

typedef struct integer_cell {
    const vector_kernels *kernels;
    size_t count;
    bool coupled;
    double *input_scales, *hidden_scales,
        *biases; /* For each sum, in steps of a gate's argument. */
    double cell_step, cell_limit, hidden_step;
} integer_cell;

plait_status integer_cell_of(cpu_builder *builder, const plait_node *node,
                             const linear_layer *input, const linear_layer *feedback,
                             const plait_tensor *state, integer_cell *cell);

/* The sums are those of the layers' stored values. `state` and `hidden` are real. */
void integer_cell_step(const integer_cell *cell, const int32_t *from_input,
                       const int32_t *from_hidden, float *state, float *hidden);

#endif
