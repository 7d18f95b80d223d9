/* The RNNs and LSTMs. For each direction, one kernel multiplies all of the input at once, and a
 * second goes through the steps. An RNN is an LSTM with only the cell gate. */
#include "common/scratch.h"
#include "semantics/operand.h"
#include "simd/ops/rnn/layer.h"

enum { Y, HIDDEN, CELL, OUTPUT_COUNT };
enum { POLL_STEPS = 16 };

typedef struct recurrent {
    linear feedback, projection;
    sequence_shape shape;
    size_t cells, outputs;
    size_t pitch;         /* From one sequence's cells to the next, in scratch. */
    size_t width, offset; /* Of a row of Y, and of this direction within it. */
    bool backward, coupled, squashes;
    cell_job cell;
    const float *gamma[GATE_COUNT], *beta[GATE_COUNT], *zeros; /* If its gates are normalised. */
    integer_cell integer; /* Its count is 0 unless it is the one in use. */
    eltwise_instr activate, load_cell, store[OUTPUT_COUNT];
} recurrent;

typedef struct workspace {
    char *linear;
    float *cell, *hidden, *projected, *sums;
} workspace;

static workspace carve(const recurrent *self, scratch *block)
{
    const size_t batches = self->shape.batches;
    const size_t projecting = self->projection.packed ? linear_scratch_bytes(&self->projection) : 0;
    workspace w;
    w.linear = SCRATCH_TAKE(block, char, MAX(linear_scratch_bytes(&self->feedback), projecting));
    w.cell = SCRATCH_TAKE(block, float, batches * self->pitch);
    w.hidden = SCRATCH_TAKE(block, float, batches * self->pitch + ELTWISE_BLOCK);
    w.projected = SCRATCH_TAKE(block, float, batches * self->outputs);
    w.sums = SCRATCH_TAKE(block, float, batches * self->feedback.columns + ELTWISE_BLOCK);
    return w;
}

/* Gives the job a gate's sums. A normalised gate's whole argument is left in `from_hidden`. */
static void open_gate(const recurrent *self, size_t gate, const float *from_input,
                      float *from_hidden, cell_job *job)
{
    const size_t at = (gate - self->coupled) * self->cells;
    float *sums = from_hidden + at;
    job->from_input[gate] = from_input + at;
    job->from_hidden[gate] = sums;
    if (!self->gamma[gate])
        return;
    for (size_t i = 0; i < self->cells; i++)
        sums[i] += from_input[at + i];
    for (size_t i = 0; job->peephole[gate] && i < self->cells; i++)
        sums[i] += job->peephole[gate][i] * job->cell[i];
    self->feedback.ukernels->norm[NORM_LAYER](
        &(norm_job){ sums, sums, 1, self->cells, 1e-8F, self->gamma[gate], self->beta[gate] });
    job->from_input[gate] = self->zeros;
    job->peephole[gate] = NULL;
}

static void step_lstm(const recurrent *self, const float *from_input, float *from_hidden,
                      float *cell, float *hidden)
{
    if (self->integer.count) {
        const int32_t *const sums[] = { (const int32_t *)from_input, (const int32_t *)from_hidden };
        self->feedback.ukernels->rnn->step_integer_cell(&self->integer, sums, cell, hidden);
        return;
    }
    cell_job job = self->cell;
    job.cell = cell;
    job.hidden = hidden;
    for (size_t gate = self->coupled; gate < GATE_OUTPUT; gate++)
        open_gate(self, gate, from_input, from_hidden, &job);
    /* That peephole sees the new cell, and is normalised with the rest. */
    if (self->gamma[GATE_OUTPUT] && job.peephole[GATE_OUTPUT]) {
        self->feedback.ukernels->rnn->step_cell(&job);
        job.from_input[GATE_FORGET] = NULL;
    }
    open_gate(self, GATE_OUTPUT, from_input, from_hidden, &job);
    self->feedback.ukernels->rnn->step_cell(&job);
}

/* `spare` has room for the cells. */
static void step_rnn(const recurrent *self, const float *from_input, float *from_hidden,
                     float *spare, float *hidden)
{
    const cpu_ukernels *ukernels = self->feedback.ukernels;
    const char *sum = (const char *)spare;
    eltwise_apply(ukernels, &self->activate, self->squashes ? spare : hidden, from_input,
                  from_hidden, self->cells);
    if (self->squashes)
        eltwise_ukernel_of(ukernels, ELTWISE_TANH)(
            &self->activate,
            &(eltwise_call){ (char *)hidden, { sum, sum, sum }, { SIZE_MAX }, self->cells, NULL });
}

static void store(const cpu_kernel *kernel, const cpu_task *task, int output, size_t at,
                  const float *values, size_t count)
{
    const recurrent *self = kernel->state;
    const eltwise_instr *step = &self->store[output];
    char *to = cpu_data(task, &kernel->out[output]) + plait_dtype_bytes(step->form.dtype, at);
    if (step->rounds)
        eltwise_apply(self->feedback.ukernels, step, to, values, NULL, count);
    else
        memcpy(to, values, count * sizeof(float));
}

static void run_step(const cpu_kernel *kernel, const cpu_task *task, const workspace *w,
                     size_t step)
{
    const recurrent *self = kernel->state;
    const size_t batches = self->shape.batches, sums = self->feedback.columns,
                 outputs = self->outputs;
    const size_t first_row = step * self->shape.step_stride;
    const cpu_form real = { PLAIT_F32, 0 };
    const cpu_port *state = &kernel->out[HIDDEN];
    linear_run(&self->feedback, self->feedback.packed,
               matrix_dense(cpu_data(task, state), state->buffer->form, batches, outputs),
               matrix_dense(w->sums, real, batches, sums), 0, 1, w->linear);
    for (size_t b = 0; b < batches; b++)
        (kernel->out_count > CELL ? step_lstm : step_rnn)(
            self,
            (const float *)cpu_data(task, kernel->in) +
                (first_row + b * self->shape.batch_stride) * sums,
            w->sums + b * sums, w->cell + b * self->pitch, w->hidden + b * self->pitch);
    if (self->projection.packed)
        linear_run(&self->projection, self->projection.packed,
                   matrix_of_floats(w->hidden, batches, self->cells, self->pitch, 1),
                   matrix_dense(w->projected, real, batches, outputs), 0, 1, w->linear);
    for (size_t b = 0; b < batches; b++) {
        const float *result =
            self->projection.packed ? w->projected + b * outputs : w->hidden + b * self->pitch;
        const size_t row = first_row + b * self->shape.batch_stride;
        store(kernel, task, HIDDEN, b * outputs, result, outputs);
        store(kernel, task, Y, row * self->width + self->offset, result, outputs);
    }
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const recurrent *self = kernel->state;
    const workspace w = carve(self, &(scratch){ task->scratch, 0 });
    const size_t steps = self->shape.steps,
                 kept = kernel->out_count > CELL ? self->shape.batches : 0;
    for (size_t b = 0; b < kept; b++)
        eltwise_apply(self->feedback.ukernels, &self->load_cell, w.cell + b * self->pitch,
                      cpu_data(task, &kernel->out[CELL]) +
                          plait_dtype_bytes(self->load_cell.in[0], b * self->cells),
                      NULL, self->cells);
    for (size_t i = 0; i < steps; i++) {
        if (i % POLL_STEPS == POLL_STEPS - 1 && cpu_cancelled(task))
            return;
        run_step(kernel, task, &w, self->backward ? steps - 1 - i : i);
    }
    for (size_t b = 0; b < kept; b++)
        store(kernel, task, CELL, b * self->cells, w.cell + b * self->pitch, self->cells);
}

/* The gates' weights for the input, with the biases, or those for the hidden state. */
static linear_layer gate_layer(const plait_node *node, const pass_layout *at, bool feedback)
{
    linear_layer layer = { .x = node->in[feedback ? at->hidden : at->x],
                           .plain = quant_is(node->in[0]) };
    for (const gate_layout *gate = at->gate; gate < at->gate + GATE_COUNT; gate++)
        if (plait_optional(node, gate->weights)) {
            layer.bias[layer.count] = feedback || plait_optional(node, gate->norm)
                                          ? NULL
                                          : plait_optional(node, gate->bias);
            layer.w[layer.count++] = node->in[feedback ? gate->recurrent : gate->weights];
        }
    return layer;
}

/* A constant with a value for each cell, and slack. An absent one stays NULL. */
static plait_status hold_vector(cpu_builder *builder, const recurrent *self,
                                const plait_tensor *tensor, const float **held)
{
    float *values;
    if (!tensor)
        return PLAIT_OK;
    ARENA_NEW(builder->arena, values, self->pitch, builder->err);
    builder->device->host->decode(tensor, 0, self->cells, values);
    *held = values;
    return PLAIT_OK;
}

static plait_status describe_cell(cpu_builder *builder, const plait_node *node,
                                  const pass_layout *at, recurrent *self)
{
    const plait_tensor *cell = node->in[at->cell];
    const float limit = node->attrs->cell_clip;
    self->coupled = !plait_optional(node, at->gate[GATE_INPUT].weights);
    self->cell = (cell_job){ .count = self->cells, .cell_limit = limit > 0 ? limit : INFINITY };
    if (quant_is(cell)) {
        const linear_layer input = gate_layer(node, at, false),
                           feedback = gate_layer(node, at, true);
        PLAIT_TRY(integer_cell_of(builder, node, &input, &feedback, cell, &self->integer));
    }
    self->load_cell = eltwise_instr_of(ELTWISE_SCALE);
    self->load_cell.in[0] = cell->dtype;
    self->load_cell.k[0] = quant_scale(cell, 0);
    ARENA_NEW(builder->arena, self->zeros, self->pitch, builder->err);
    for (int gate = 0; gate < GATE_COUNT; gate++) {
        const gate_layout *g = &at->gate[gate];
        PLAIT_TRY(hold_vector(builder, self, plait_optional(node, g->peephole),
                              &self->cell.peephole[gate]));
        PLAIT_TRY(hold_vector(builder, self, plait_optional(node, g->norm), &self->gamma[gate]));
        if (self->gamma[gate])
            PLAIT_TRY(hold_vector(builder, self, plait_optional(node, g->bias), &self->beta[gate]));
    }
    return PLAIT_OK;
}

static plait_status hold_weights(cpu_builder *builder, const plait_node *node,
                                 const pass_layout *at, recurrent *self)
{
    const linear_layer feedback = gate_layer(node, at, true);
    const linear_layer projection = { feedback.x,
                                      1,
                                      { plait_optional(node, at->projection) },
                                      { plait_optional(node, at->projection_bias) } };
    self->cells = (size_t)feedback.w[0]->dim[0];
    self->outputs = (size_t)feedback.w[0]->dim[1];
    self->pitch = round_up(self->cells, ELTWISE_BLOCK);
    PLAIT_TRY(layer_hold(builder, node, &feedback, self->shape.batches, &self->feedback));
    if (!projection.w[0])
        return PLAIT_OK;
    PLAIT_TRY(layer_hold(builder, node, &projection, self->shape.batches, &self->projection));
    cpu_epilogue *epilogue = &self->projection.epilogue;
    epilogue->clamps = node->attrs->projection_clip > 0;
    epilogue->max = epilogue->clamps ? node->attrs->projection_clip : INFINITY;
    epilogue->min = -epilogue->max;
    return PLAIT_OK;
}

/* In a merged output, the backward pass fills the end of each row. */
static void connect_outputs(cpu_kernel *kernel, const pass_layout *at)
{
    recurrent *self = kernel->state;
    const plait_node *node = kernel->node;
    const plait_tensor *out[] = { node->out[self->backward ? node->out_count - 1 : 0],
                                  node->in[at->hidden], plait_optional(node, at->cell) };
    self->width = axis_split_of(out[Y], -1).length;
    self->offset = self->backward ? self->width - self->outputs : 0;
    for (int i = 0; i < kernel->out_count; i++) {
        kernel->out[i] = cpu_write(out[i], false, 0);
        self->store[i] = eltwise_instr_into(ELTWISE_SCALE, out[i], PLAIT_ACT_NONE);
        self->store[i].k[0] = quant_inverse_scale(out[i], 0);
        self->store[i].form = cpu_form_of(out[i], out[i]->dtype);
    }
}

static plait_status lower_pass(cpu_builder *builder, const plait_node *node, int pass)
{
    static const cpu_kernel_type type = { "recurrent", sizeof(recurrent), .run = run };
    const pass_layout at = recurrent_pass_layout(node, pass);
    const linear_layer input = gate_layer(node, &at, false);
    const bool lstm = plait_optional(node, at.cell);
    const plait_tensor *sums;
    cpu_kernel *kernel;
    PLAIT_TRY(layer_emit(builder, node, &input, &sums));
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 1, lstm ? OUTPUT_COUNT : CELL, &kernel));
    recurrent *self = kernel->state;
    self->shape = sequence_shape_of(node->in[0], node->attrs->time_major);
    self->backward = pass;
    self->squashes = node->attrs->activation == PLAIT_ACT_TANH;
    self->activate = eltwise_instr_into(ELTWISE_SUM, sums, node->attrs->activation);
    self->activate.k[1] = 1;
    PLAIT_TRY(hold_weights(builder, node, &at, self));
    if (lstm)
        PLAIT_TRY(describe_cell(builder, node, &at, self));
    *kernel->in = cpu_read(sums, PLAIT_F32, 0);
    connect_outputs(kernel, &at);
    scratch block = { 0 };
    (void)carve(self, &block);
    kernel->scratch_bytes = block.used;
    kernel->rows = 1;
    kernel->cycles =
        (double)self->shape.steps * gemm_cycles(&self->feedback.matmul.plan, self->shape.batches);
    return cpu_emit(builder, kernel);
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    for (int pass = 0; pass < recurrent_pass_count(node->op); pass++)
        PLAIT_TRY(lower_pass(builder, node, pass));
    return PLAIT_OK;
}

static bool is_absent_or_fixed(const plait_tensor *tensor)
{
    return !tensor || (tensor->dtype == PLAIT_F32 && tensor->constant);
}

static const char *cell_refusal(const plait_node *node, const pass_layout *at)
{
    const plait_tensor *cell = node->in[at->cell];
    for (const gate_layout *gate = at->gate; gate < at->gate + GATE_COUNT; gate++) {
        const plait_tensor *peephole = plait_optional(node, gate->peephole);
        const plait_tensor *norm = plait_optional(node, gate->norm);
        if (norm && cell->dtype != PLAIT_F32)
            return "layer normalisation is not implemented in integers";
        if (!is_absent_or_fixed(peephole) || !is_absent_or_fixed(norm) ||
            (norm && !is_absent_or_fixed(plait_optional(node, gate->bias))))
            return "peepholes and layer normalisation need float32 constants";
    }
    if (cell->dtype == PLAIT_F32)
        return node->attrs->activation == PLAIT_ACT_TANH ? NULL : "only tanh is implemented";
    const bool usual = cell->dtype == PLAIT_I16 && !quant_zero(cell, 0) &&
                       node->intermediate_count == LSTM_INTERMEDIATES;
    return usual && !plait_optional(node, at->projection)
               ? NULL
               : "in integers, only 16-bit gates with no projection are implemented";
}

static const char *pass_refusal(const plait_node *node, const pass_layout *at)
{
    const plait_tensor *projection = plait_optional(node, at->projection),
                       *cell = plait_optional(node, at->cell);
    const linear_layer layers[] = {
        gate_layer(node, at, false),
        gate_layer(node, at, true),
        { node->in[at->hidden],
          projection != NULL,
          { projection },
          { plait_optional(node, at->projection_bias) } },
    };
    if (plait_optional(node, at->aux))
        return "weights for an auxiliary input are not implemented";
    if (!node->in[at->hidden]->variable || (cell && !cell->variable))
        return "its state must be variables";
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        const char *why_not = layer_refusal(node, &layers[i]);
        if (why_not)
            return why_not;
    }
    if (cell)
        return cell_refusal(node, at);
    const bool real = node->in[0]->dtype == PLAIT_F32 && node->attrs->activation <= PLAIT_ACT_TANH;
    return real ? NULL : "only float32 with a ReLU or tanh is implemented";
}

static const char *validate(const plait_node *node)
{
    const char *why_not =
        node->attrs->mode == LSTM_FULL ? NULL : "the basic cell is not implemented";
    for (int pass = 0; !why_not && pass < recurrent_pass_count(node->op); pass++) {
        const pass_layout at = recurrent_pass_layout(node, pass);
        why_not = pass_refusal(node, &at);
    }
    return why_not;
}

const cpu_op cpu_recurrent = { validate, lower };
