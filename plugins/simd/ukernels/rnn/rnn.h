/* The cells of LSTMs and GRUs. */
#ifndef SIMD_UKERNELS_RNN_RNN_H
#define SIMD_UKERNELS_RNN_RNN_H

#include "semantics/recurrent_layout.h"
#include "simd/types.h"

/* One step of an LSTM on real values. Every array has slack that may be written too. */
typedef struct cell_job {
    const float *from_input[GATE_COUNT], *from_hidden[GATE_COUNT]; /* No input gate: NULL. */
    const float *peephole[GATE_COUNT];                             /* Or NULL. */
    float *cell, *hidden;
    size_t count;
    float cell_limit;
} cell_job;

/* How many steps make 1 in what goes into a sigmoid or tanh, and in what comes out. */
enum { CELL_ARGUMENT_ONE = 1 << 12, CELL_FRACTION_ONE = 1 << 15 };

/* The cell of an int8 LSTM with 16-bit gates. The state feeds every rounding back, so a single
 * different bit would grow: each value is rounded from a double, as the reference's is. */
typedef struct integer_cell {
    size_t count;
    bool coupled;
    /* For each sum, in steps of a gate's argument. They have slack. */
    double *input_scales, *hidden_scales, *biases;
    double cell_step, cell_limit, hidden_step;
} integer_cell;

typedef struct rnn_ukernels {
    void (*step_cell)(const cell_job *job);
    /* From the sums of the input's and of the state's stored values. `state` and `hidden` are
     * real. Every array has slack. */
    void (*step_integer_cell)(const integer_cell *cell, const int32_t *const sums[2], float *state,
                              float *hidden);
    /* Each of the sums is those of the update, reset and candidate gates. Every array has slack. */
    void (*step_gru)(const float *from_input, const float *from_hidden, float *hidden,
                     size_t units);
} rnn_ukernels;

#endif
