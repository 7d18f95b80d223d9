/* The float RNN and LSTM, for one step or a sequence. One work-group takes each sequence through
 * all its steps, so a whole sequence is one launch. */
#include "acl_cl/ops/numeric.h"
#include "acl_cl/ops/ops.h"
#include "base/recurrent_layout.h"

enum { LARGEST_GROUP = 256, UNROLL = 4 };

typedef struct pass {
    const plait_node *node;
    pass_layout at;
    size_t cells, outputs;
    kw_group group; /* Its id is the sequence. */
    kw_index row;   /* Of the input and the output, at this step. */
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
    if (operand(&p, p.at.gate[GATE_CELL].norm))
        return "layer normalisation is not implemented";
    const plait_tensor *cell = operand(&p, p.at.cell);
    return operand(&p, p.at.hidden)->variable && (!cell || cell->variable)
               ? NULL
               : "the state must be a variable";
}

static size_t workspace(const plait_node *node)
{
    return sequence_shape_of(node->in[0], node->attrs->time_major).batches * pass_of(node).cells;
}

/* Adds one row of `matrix` times one row of `vectors`. */
static void add_product(kw_writer *kw, kw_value sum, const plait_tensor *matrix, kw_index row,
                        const plait_tensor *vectors, kw_index vector)
{
    const size_t depth = (size_t)matrix->dim[1];
    const kw_index k = kw_for(kw, depth, UNROLL);
    const kw_value weight = kw_read(kw, matrix, kw_join(kw, row, depth, k), 1);
    const kw_value value = kw_read(kw, vectors, kw_join(kw, vector, depth, k), 1);
    kw_assign(kw, sum, kw_multiply_add(kw, weight, value, sum));
    kw_end(kw);
}

static kw_value begin_sum(kw_writer *kw, const plait_tensor *bias, kw_index at)
{
    return kw_mutable(kw, bias ? kw_read(kw, bias, at, 1) : kw_zero(kw, KW_FLOAT), 1);
}

static kw_value gate(kw_writer *kw, const pass *p, int which, kw_index cell, kw_value state)
{
    const gate_layout *at = &p->at.gate[which];
    kw_value sum = begin_sum(kw, operand(p, at->bias), cell);
    add_product(kw, sum, operand(p, at->weights), cell, operand(p, p->at.x), p->row);
    add_product(kw, sum, operand(p, at->recurrent), cell, operand(p, p->at.hidden), p->group.id);
    if (operand(p, at->peephole))
        sum = kw_multiply_add(kw, kw_read(kw, operand(p, at->peephole), cell, 1), state, sum);
    if (which == GATE_CELL)
        return activate(kw, sum, p->node->attrs->activation);
    return KW_APPLY(kw, KW_FLOAT, LOGISTIC, sum);
}

static kw_value clip(kw_writer *kw, kw_value value, float limit)
{
    return limit > 0 ? clamp_to(kw, value, (float_range){ -limit, limit }) : value;
}

/* Updates one cell's state, and gives its output. */
static kw_value step_cell(kw_writer *kw, const pass *p, kw_index cell)
{
    const plait_tensor *states = operand(p, p->at.cell);
    if (!states)
        return gate(kw, p, GATE_CELL, cell, kw_zero(kw, KW_FLOAT));
    const kw_index at = kw_join(kw, p->group.id, p->cells, cell);
    const kw_value old = kw_load(kw, states, at, 1), forget = gate(kw, p, GATE_FORGET, cell, old);
    const kw_value admit = operand(p, p->at.gate[GATE_INPUT].weights)
                               ? gate(kw, p, GATE_INPUT, cell, old)
                               : KW_APPLY(kw, KW_FLOAT, "1 - $0", forget);
    const kw_value candidate = gate(kw, p, GATE_CELL, cell, old);
    const kw_value mixed =
        KW_APPLY(kw, KW_FLOAT, "$0 * $1 + $2 * $3", forget, old, admit, candidate);
    const kw_value state = clip(kw, mixed, p->node->attrs->cell_clip);
    kw_store(kw, states, at, state);
    const kw_value emit = gate(kw, p, GATE_OUTPUT, cell, state);
    return KW_APPLY(kw, KW_FLOAT, "$0 * $1", emit, activate(kw, state, p->node->attrs->activation));
}

static kw_value project(kw_writer *kw, const pass *p, kw_index output)
{
    const plait_tensor *projection = operand(p, p->at.projection);
    if (!projection)
        return kw_load(kw, kw->workspace, kw_join(kw, p->group.id, p->cells, output), 1);
    const kw_value sum = begin_sum(kw, operand(p, p->at.projection_bias), output);
    add_product(kw, sum, projection, output, kw->workspace, p->group.id);
    return clip(kw, sum, p->node->attrs->projection_clip);
}

/* The cells' outputs wait in the workspace until every cell has read the old hidden state. */
static void write_step(kw_writer *kw, const pass *p)
{
    const kw_index cell = kw_for_share(kw, p->cells, p->group.member, p->group.size);
    const kw_value value = step_cell(kw, p, cell);
    kw_store(kw, kw->workspace, kw_join(kw, p->group.id, p->cells, cell), value);
    kw_end(kw);
    kw_global_barrier(kw);

    const kw_index output = kw_for_share(kw, p->outputs, p->group.member, p->group.size);
    const kw_value hidden = project(kw, p, output);
    kw_store(kw, operand(p, p->at.hidden), kw_join(kw, p->group.id, p->outputs, output), hidden);
    kw_store(kw, p->node->out[0], kw_join(kw, p->row, p->outputs, output), hidden);
    kw_end(kw);
    kw_global_barrier(kw);
}

static void write_recurrent(kw_writer *kw, const plait_node *node)
{
    const sequence_shape shape = sequence_shape_of(node->in[0], node->attrs->time_major);
    pass p = pass_of(node);
    const size_t most = MIN(kw->context->limits.group_size, (size_t)LARGEST_GROUP);
    p.group = kw_groups(kw, shape.batches, MIN(p.cells, most));
    const kw_index step = kw_for(kw, shape.steps, 1);
    p.row = kw_join(kw, step, shape.step_stride, kw_scale(p.group.id, (int64_t)shape.batch_stride));
    write_step(kw, &p);
    kw_end(kw);
}

const ocl_op ocl_recurrent = { OP_ALONE, validate, .write = write_recurrent,
                               .workspace = workspace };
