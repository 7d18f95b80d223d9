/* The cell of an int8 LSTM with 16-bit gates. The state feeds every rounding back, so a single
 * different bit would grow: each value is rounded from a double, as the reference's is. */
#ifndef SIMD_KERNELS_INTEGER_CELL_H
#define SIMD_KERNELS_INTEGER_CELL_H

#include <stdbool.h>
#include <stddef.h>

/* How many steps make 1 in what goes into a sigmoid or tanh, and in what comes out. */
enum { CELL_ARGUMENT_ONE = 1 << 12, CELL_FRACTION_ONE = 1 << 15 };

typedef struct integer_cell {
    size_t count;
    bool coupled;
    /* For each sum, in steps of a gate's argument. They have slack. */
    double *input_scales, *hidden_scales, *biases;
    double cell_step, cell_limit, hidden_step;
} integer_cell;

#endif
