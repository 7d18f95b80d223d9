/* LSTM, which is either one step of the full cell or the basic cell. The basic one has a single
 * matrix for the input joined to the hidden state, and takes and gives its state as operands. */
#include "reference/nn/kernels.h"
#include "reference/nn/linear.h"
#include "reference/nn/lstm_rounding.h"

/* The order of the basic cell's gates. */
enum { ADMIT, CANDIDATE, FORGET, EMIT };

typedef struct basic_cell {
    size_t cells, width;
    linear work;
    double *joined, *gates;
} basic_cell;

static basic_cell basic_cell_of(const plait_node *node, scratch *block)
{
    const int32_t *dim = node->in[BASIC_WEIGHTS]->dim;
    basic_cell c = { (size_t)dim[0] / GATE_COUNT, (size_t)dim[1], .work = linear_of(node, block) };
    c.joined = SCRATCH_TAKE(block, double, c.width);
    c.gates = SCRATCH_TAKE(block, double, c.cells *GATE_COUNT);
    return c;
}

static size_t scratch_bytes(const plait_node *node)
{
    if (node->attrs->mode == LSTM_FULL)
        return ref_recurrent.scratch(node);
    scratch block = { 0 };
    basic_cell_of(node, &block);
    return block.used;
}

static void sum_gates(const ref_call *call, const basic_cell *c, size_t batch)
{
    const operand x = input_of(call, BASIC_X), weights = input_of(call, BASIC_WEIGHTS);
    const size_t inputs = c->width - c->cells;
    operand_load_real(x, row_of(batch, inputs), c->joined);
    operand_load_real(input_of(call, BASIC_HIDDEN), row_of(batch, c->cells), c->joined + inputs);
    linear_apply(&c->work, weights, c->joined, c->gates);
    linear_add_bias(input_of(call, BASIC_BIAS), weights, quant_scale(x.tensor, 0), c->gates);
    operand_store_reals(output_of(call, BASIC_JOINED), row_of(batch, c->width), c->joined);
    operand_store_reals(output_of(call, BASIC_GATES), row_of(batch, GATE_COUNT * c->cells),
                        c->gates);
}

static void update_state(const ref_call *call, const basic_cell *c, size_t batch)
{
    const operand old_cell = input_of(call, BASIC_CELL);
    const lstm_rounding rounding = lstm_rounding_of(call->node, old_cell.tensor);
    snap_all(rounding.argument, c->gates, GATE_COUNT * c->cells);
    for (size_t i = 0, at = batch * c->cells; i < c->cells; i++, at++) {
        double gate[GATE_COUNT];
        for (size_t g = 0; g < GATE_COUNT; g++) {
            const double sum = c->gates[g * c->cells + i];
            gate[g] = snap(rounding.fraction, g == CANDIDATE ? tanh(sum) : logistic(sum));
        }
        const double cell = lstm_next_cell(&rounding, operand_real(old_cell, at), gate[ADMIT],
                                           gate[FORGET], gate[CANDIDATE]);
        operand_store_real(output_of(call, BASIC_NEW_CELL), at, cell);
        operand_store_real(output_of(call, BASIC_NEW_HIDDEN), at, gate[EMIT] * tanh(cell));
    }
}

static void keep_if_variable(operand state, operand next)
{
    if (state.tensor->variable)
        memcpy(state.data, next.data, plait_tensor_bytes(state.tensor));
}

static plait_status run(const ref_call *call, plait_error *err)
{
    if (call->attrs->mode == LSTM_FULL)
        return ref_recurrent.run(call, err);
    const basic_cell c = basic_cell_of(call->node, &(scratch){ call->scratch, 0 });
    for (size_t batch = 0; batch < (size_t)call->node->in[BASIC_X]->dim[0]; batch++) {
        sum_gates(call, &c, batch);
        update_state(call, &c, batch);
    }
    keep_if_variable(input_of(call, BASIC_HIDDEN), output_of(call, BASIC_NEW_HIDDEN));
    keep_if_variable(input_of(call, BASIC_CELL), output_of(call, BASIC_NEW_CELL));
    return PLAIT_OK;
}

const ref_kernel ref_lstm = { .scratch = scratch_bytes, .run = run };
