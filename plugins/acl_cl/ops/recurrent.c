/* The float RNN and LSTM, for one time step or a sequence. One work-group takes each sequence
 * through as many time steps as suit one launch. */
#include "acl_cl/arithmetic/numeric.h"
#include "acl_cl/ops/ops.h"
#include "semantics/recurrent_layout.h"

enum { LARGEST_GROUP = 256, UNROLL = 4 };

typedef struct pass {
    const plait_node *node;
    pass_layout at;
    size_t cells, outputs;
    kw_group group; /* Its id is the sequence. */
    kw_index row;   /* Of the input and the output, at this time. */
} pass;

static const plait_tensor *operand(const pass *p, int32_t position)
{
    return plait_optional(p->node, position);
}

static pass pass_of(const plait_node *node)
{
    pass p = { node, recurrent_pass_layout(node, 0) };
    p.cells = (size_t)operand(&p, p.at.gate[GATE_CELL].weights)->dim[0];
    p.outputs =
        operand(&p, p.at.projection) ? (size_t)operand(&p, p.at.projection)->dim[0] : p.cells;
    return p;
}

static const char *validate(const plait_node *node)
{
    if (node->attrs->mode != LSTM_FULL || node->attrs->diagonal_recurrent || node->out_count != 1)
        return "only the full cell with whole matrices is implemented";
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && node->in[i]->dtype != PLAIT_F32)
            return "only float32 is implemented";
    const pass p = pass_of(node);
    const plait_tensor *cell = operand(&p, p.at.cell);
    return operand(&p, p.at.hidden)->variable && (!cell || cell->variable)
               ? NULL
               : "the state must be a variable";
}

/* Each sequence has a row of cells for each gate's sums, and one for the cells' outputs. */
enum { CELL_OUTPUTS = GATE_COUNT, WORKSPACE_ROWS };

static size_t workspace(const plait_node *node)
{
    const size_t sequences = sequence_shape_of(node->in[0], node->attrs->time_major).batches;
    return sequences * WORKSPACE_ROWS * pass_of(node).cells;
}

static kw_index workspace_row(const pass *p, int row)
{
    return kw_shift(kw_scale(p->group.id, WORKSPACE_ROWS), row);
}

static kw_value kept(kw_writer *kw, const pass *p, int row, kw_index cell)
{
    return kw_load(kw, kw->workspace, kw_join(kw, workspace_row(p, row), p->cells, cell), 1);
}

static void keep(kw_writer *kw, const pass *p, int row, kw_index cell, kw_value value)
{
    kw_store(kw, kw->workspace, kw_join(kw, workspace_row(p, row), p->cells, cell), value);
}

static size_t depth_of(const plait_tensor *matrix)
{
    return (size_t)matrix->dim[1];
}

/* Adds one row of `matrix` times one row of `vectors`. */
static void add_product(kw_writer *kw, const kw_accumulator *sum, const plait_tensor *matrix,
                        kw_index row, const plait_tensor *vectors, kw_index vector)
{
    const size_t depth = depth_of(matrix);
    const kw_index k = kw_for(kw, depth, UNROLL);
    const kw_value weight = kw_read(kw, matrix, kw_join(kw, row, depth, k), 1);
    const kw_value value = kw_read(kw, vectors, kw_join(kw, vector, depth, k), 1);
    kw_dot_add(kw, sum, weight, value);
    kw_end(kw);
}

static kw_value plus_bias(kw_writer *kw, kw_value sum, const plait_tensor *bias, kw_index at)
{
    return bias ? KW_APPLY(kw, KW_FLOAT, "$0 + $1", sum, kw_read(kw, bias, at, 1)) : sum;
}

static kw_index state_position(kw_writer *kw, const pass *p, kw_index cell)
{
    return kw_join(kw, p->group.id, p->cells, cell);
}

static bool has_gate(const pass *p, int gate)
{
    return operand(p, p->at.gate[gate].weights);
}

static void sum_gate(kw_writer *kw, const pass *p, int gate, kw_index cell)
{
    const gate_layout *at = &p->at.gate[gate];
    const kw_accumulator sum =
        kw_dot_new(kw, KW_FLOAT, 1, depth_of(operand(p, at->weights)) + p->outputs);
    add_product(kw, &sum, operand(p, at->weights), cell, operand(p, p->at.x), p->row);
    add_product(kw, &sum, operand(p, at->recurrent), cell, operand(p, p->at.hidden), p->group.id);
    if (operand(p, at->peephole)) {
        const kw_value state = kw_load(kw, operand(p, p->at.cell), state_position(kw, p, cell), 1);
        kw_dot_add(kw, &sum, kw_read(kw, operand(p, at->peephole), cell, 1), state);
    }
    keep(kw, p, gate, cell, sum.total);
}

/* The mean over the cells of a formula of a gate's sum, $0, and of `given`, $1. */
static kw_value gate_mean(kw_writer *kw, const pass *p, int gate, const char *formula,
                          kw_value given)
{
    const kw_accumulator terms = kw_accumulator_new(kw, kw_zero(kw, KW_FLOAT), 1, KW_SUM, p->cells);
    const kw_value sum = kept(kw, p, gate, kw_for(kw, p->cells, UNROLL));
    kw_accumulate(kw, &terms, KW_APPLY(kw, KW_FLOAT, formula, sum, given));
    kw_end(kw);
    return KW_APPLY(kw, KW_FLOAT, "$0 / $1", terms.total, kw_float(kw, (float)p->cells));
}

static kw_value gate_value(kw_writer *kw, const pass *p, int gate, kw_index cell)
{
    const plait_tensor *norm = operand(p, p->at.gate[gate].norm);
    kw_value sum = kept(kw, p, gate, cell);
    if (norm) {
        const kw_value mean = gate_mean(kw, p, gate, "$0", sum);
        const kw_value variance = gate_mean(kw, p, gate, "($0 - $1) * ($0 - $1)", mean);
        sum = KW_APPLY(kw, KW_FLOAT, "($0 - $1) * rsqrt($2 + 1e-8f) * $3", sum, mean, variance,
                       kw_read(kw, norm, cell, 1));
    }
    sum = plus_bias(kw, sum, operand(p, p->at.gate[gate].bias), cell);
    if (gate == GATE_CELL)
        return activate(kw, sum, p->node->attrs->activation);
    return KW_APPLY(kw, KW_FLOAT, LOGISTIC, sum);
}

static kw_value clip(kw_writer *kw, kw_value value, float limit)
{
    return limit > 0 ? clamp_to(kw, value, (float_range){ -limit, limit }) : value;
}

/* The phases of a time step, each for one cell or output. */

static void sum_first_gates(kw_writer *kw, const pass *p, kw_index cell)
{
    for (int gate = GATE_INPUT; gate <= GATE_CELL; gate++)
        if (has_gate(p, gate))
            sum_gate(kw, p, gate, cell);
}

/* The output gate looks at the new state. */
static void update_state(kw_writer *kw, const pass *p, kw_index cell)
{
    const plait_tensor *states = operand(p, p->at.cell);
    const kw_index at = state_position(kw, p, cell);
    const kw_value forget = gate_value(kw, p, GATE_FORGET, cell);
    const kw_value admit = has_gate(p, GATE_INPUT) ? gate_value(kw, p, GATE_INPUT, cell)
                                                   : KW_APPLY(kw, KW_FLOAT, "1 - $0", forget);
    const kw_value candidate = gate_value(kw, p, GATE_CELL, cell);
    const kw_value state = KW_APPLY(kw, KW_FLOAT, "$0 * $1 + $2 * $3", forget,
                                    kw_load(kw, states, at, 1), admit, candidate);
    kw_store(kw, states, at, clip(kw, state, p->node->attrs->cell_clip));
    sum_gate(kw, p, GATE_OUTPUT, cell);
}

static void output_cell(kw_writer *kw, const pass *p, kw_index cell)
{
    const plait_tensor *states = operand(p, p->at.cell);
    kw_value output = gate_value(kw, p, states ? GATE_OUTPUT : GATE_CELL, cell);
    if (states) {
        const kw_value state = kw_load(kw, states, state_position(kw, p, cell), 1);
        output = KW_APPLY(kw, KW_FLOAT, "$0 * $1", output,
                          activate(kw, state, p->node->attrs->activation));
    }
    keep(kw, p, CELL_OUTPUTS, cell, output);
}

static kw_value projected(kw_writer *kw, const pass *p, kw_index output)
{
    const kw_accumulator sum = kw_dot_new(kw, KW_FLOAT, 1, p->cells);
    add_product(kw, &sum, operand(p, p->at.projection), output, kw->workspace,
                workspace_row(p, CELL_OUTPUTS));
    return clip(kw, plus_bias(kw, sum.total, operand(p, p->at.projection_bias), output),
                p->node->attrs->projection_clip);
}

static void update_hidden(kw_writer *kw, const pass *p, kw_index output)
{
    const kw_value hidden =
        operand(p, p->at.projection) ? projected(kw, p, output) : kept(kw, p, CELL_OUTPUTS, output);
    kw_store(kw, operand(p, p->at.hidden), kw_join(kw, p->group.id, p->outputs, output), hidden);
    kw_store(kw, p->node->out[0], kw_join(kw, p->row, p->outputs, output), hidden);
}

static void write_phase(kw_writer *kw, const pass *p, size_t count,
                        void (*phase)(kw_writer *, const pass *, kw_index))
{
    phase(kw, p, kw_for_share(kw, count, p->group.member, p->group.size, 1));
    kw_end(kw);
    kw_global_barrier(kw);
}

static void write_recurrent(kw_writer *kw, const plait_node *node)
{
    const sequence_shape shape = sequence_shape_of(node->in[0], node->attrs->time_major);
    pass p = pass_of(node);
    const size_t most = MIN(kw->context->limits.group_size, (size_t)LARGEST_GROUP);
    p.group = kw_groups(kw, shape.batches, MIN(p.cells, most));
    const kw_index time = kw_for_steps(kw, shape.steps);
    p.row = kw_join(kw, time, shape.step_stride, kw_scale(p.group.id, (int64_t)shape.batch_stride));
    write_phase(kw, &p, p.cells, sum_first_gates);
    if (operand(&p, p.at.cell))
        write_phase(kw, &p, p.cells, update_state);
    write_phase(kw, &p, p.cells, output_cell);
    write_phase(kw, &p, p.outputs, update_hidden);
    kw_end(kw);
}

const ocl_op ocl_recurrent = { OP_ALONE, validate, .write = write_recurrent,
                               .workspace = workspace };
