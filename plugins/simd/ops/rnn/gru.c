/* circle's GRU. One kernel multiplies all of the input at once, and a second goes through the
 * steps. */
#include "common/scratch.h"
#include "simd/ops/rnn/layer.h"

enum { INPUT_WEIGHTS = 1, HIDDEN_WEIGHTS = 3 };
enum { SUMS, STATE };
enum { POLL_STEPS = 16 };

typedef struct gru {
    linear feedback;
    sequence_shape shape;
    size_t pitch; /* From one sequence's state to the next, in scratch. */
} gru;

typedef struct workspace {
    char *linear;
    float *hidden, *sums;
} workspace;

static workspace carve(const gru *self, scratch *block)
{
    workspace w;
    w.linear = SCRATCH_TAKE(block, char, linear_scratch_bytes(&self->feedback));
    w.hidden = SCRATCH_TAKE(block, float, self->shape.batches * self->pitch);
    w.sums =
        SCRATCH_TAKE(block, float, self->shape.batches * self->feedback.columns + ELTWISE_BLOCK);
    return w;
}

static void run_step(const cpu_kernel *kernel, const cpu_task *task, const workspace *w,
                     size_t step)
{
    const gru *self = kernel->state;
    const size_t batches = self->shape.batches, units = self->feedback.depth,
                 sums = self->feedback.columns;
    const float *from_input = (const float *)cpu_data(task, &kernel->in[SUMS]);
    linear_run(&self->feedback, self->feedback.packed,
               matrix_of_floats(w->hidden, batches, units, self->pitch, 1),
               matrix_of_floats(w->sums, batches, sums, sums, 1), 0, 1, w->linear);
    for (size_t b = 0; b < batches; b++) {
        const size_t row = step * self->shape.step_stride + b * self->shape.batch_stride;
        float *hidden = w->hidden + b * self->pitch;
        kernel->isa->ukernels->rnn->step_gru(from_input + row * sums, w->sums + b * sums, hidden,
                                             units);
        const size_t result = kernel->node->attrs->return_sequences ? row : b;
        memcpy((float *)cpu_data(task, kernel->out) + result * units, hidden,
               units * sizeof(float));
    }
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const gru *self = kernel->state;
    const workspace w = carve(self, &(scratch){ task->scratch, 0 });
    const size_t units = self->feedback.depth;
    matrix_copy(
        kernel->isa->ukernels, w.hidden, self->pitch,
        matrix_of_floats(cpu_data(task, &kernel->in[STATE]), self->shape.batches, units, units, 1));
    for (size_t step = 0; step < self->shape.steps; step++) {
        if (step % POLL_STEPS == POLL_STEPS - 1 && cpu_cancelled(task))
            return;
        run_step(kernel, task, &w, step);
    }
}

/* Each matrix is followed by its bias. */
static linear_layer layer_at(const plait_node *node, int32_t weights)
{
    return (linear_layer){ node->in[weights == INPUT_WEIGHTS ? 0 : GRU_STATE],
                           1,
                           { node->in[weights] },
                           { node->in[weights + 1] } };
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "recurrent", sizeof(gru), .run = run };
    const linear_layer input = layer_at(node, INPUT_WEIGHTS),
                       feedback = layer_at(node, HIDDEN_WEIGHTS);
    const plait_tensor *sums;
    cpu_kernel *kernel;
    PLAIT_TRY(layer_emit(builder, node, &input, &sums));
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 2, 1, &kernel));
    gru *self = kernel->state;
    self->shape = sequence_shape_of(node->in[0], gru_is_time_major(node));
    PLAIT_TRY(layer_hold(builder, node, &feedback, self->shape.batches, &self->feedback));
    self->pitch = round_up(self->feedback.depth, ELTWISE_BLOCK);
    kernel->in[SUMS] = cpu_read(sums, PLAIT_F32, 0);
    kernel->in[STATE] = cpu_read(node->in[GRU_STATE], PLAIT_F32, 0);
    *kernel->out = cpu_write(node->out[0], false, 0);
    scratch block = { 0 };
    (void)carve(self, &block);
    kernel->scratch_bytes = block.used;
    kernel->rows = 1;
    kernel->cycles =
        (double)self->shape.steps * gemm_cycles(&self->feedback.matmul.plan, self->shape.batches);
    return cpu_emit(builder, kernel);
}

static const char *validate(const plait_node *node)
{
    const linear_layer input = layer_at(node, INPUT_WEIGHTS),
                       feedback = layer_at(node, HIDDEN_WEIGHTS);
    if (node->in[0]->dtype != PLAIT_F32)
        return "only float32 inputs are implemented";
    const char *why_not = layer_refusal(node, &input);
    return why_not ? why_not : layer_refusal(node, &feedback);
}

const cpu_op cpu_gru = { validate, lower };
