/* circle's ATTENTION, which is one step of decoding: the projections, a kernel that extends the
 * caches and attends to them head by head, and the last projection. */
#include "semantics/attention_layout.h"
#include "semantics/operand.h"
#include "simd/ops/rnn/layer.h"

enum { PROJECTED, COSINES, SINES, MASK, POSITION, INPUT_COUNT };
enum { Y, KEYS, VALUES, OUTPUT_COUNT };
enum { QUERY_PART, KEY_PART, VALUE_PART, PART_COUNT };

typedef struct caches {
    size_t capacity, width, head_size;
} caches;

static float *floats_of(const cpu_task *task, const cpu_port *port)
{
    return (float *)cpu_data(task, port);
}

/* Of an array in scratch, with slack. */
static size_t padded(size_t floats)
{
    return round_up(floats, ELTWISE_BLOCK) + ELTWISE_BLOCK;
}

static void turn(const cpu_kernel *kernel, const cpu_task *task, float *to, const float *head)
{
    const caches *self = kernel->state;
    kernel->isa->ukernels->attention->rope(
        &(rope_job){ to, 1, self->head_size,
                     .from = { head, floats_of(task, &kernel->in[SINES]),
                               floats_of(task, &kernel->in[COSINES]) } });
}

/* Scratch holds the mask, the scores and the query. */
static void attend(const cpu_kernel *kernel, const cpu_task *task, size_t head, size_t positions)
{
    const caches *self = kernel->state;
    const cpu_ukernels *ukernels = kernel->isa->ukernels;
    const size_t size = self->head_size, width = self->width, newest = (positions - 1) * width;
    const float *projected = floats_of(task, &kernel->in[PROJECTED]) + head * size;
    float *keys = floats_of(task, &kernel->out[KEYS]) + head * size;
    float *values = floats_of(task, &kernel->out[VALUES]) + head * size;
    float *y = floats_of(task, &kernel->out[Y]) + head * size;
    float *mask = task->scratch, *scores = mask + padded(self->capacity),
          *query = scores + padded(self->capacity);
    turn(kernel, task, query, projected + QUERY_PART * width);
    turn(kernel, task, keys + newest, projected + KEY_PART * width);
    memcpy(values + newest, projected + VALUE_PART * width, size * sizeof(float));

    matrix_times_row(ukernels, scores, query, matrix_of_floats(keys, size, positions, 1, width));
    const partial_softmax softmax =
        ukernels->attention->softmax_part(scores, mask, positions, 1 / sqrtf((float)size), false);
    matrix_times_row(ukernels, y, scores, matrix_of_floats(values, positions, size, width, 1));
    for (size_t i = 0; i < size; i++)
        y[i] /= softmax.sum;
}

/* A row is a head. */
static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const caches *self = kernel->state;
    const int64_t position =
        index_at(kernel->node->in[ATTENTION_POSITION], cpu_data(task, &kernel->in[POSITION]), 0);
    if (position < 0 || (uint64_t)position >= self->capacity) {
        cpu_fault(task, kernel->node, "the position is outside the cache");
        return;
    }
    const size_t positions = (size_t)position + 1;
    memcpy(task->scratch, cpu_data(task, &kernel->in[MASK]), positions * sizeof(float));
    for (size_t head = task->rows.first; head < task->rows.end; head++)
        attend(kernel, task, head, positions);
}

static linear_layer first_layer(const plait_node *node)
{
    return (
        linear_layer){ node->in[ATTENTION_X],
                       PART_COUNT,
                       { node->in[ATTENTION_WQ], node->in[ATTENTION_WK], node->in[ATTENTION_WV] } };
}

static plait_status emit_heads(cpu_builder *builder, const plait_node *node,
                               const plait_tensor *projected, const plait_tensor *joined)
{
    static const cpu_kernel_type type = { "attention", sizeof(caches), .run = run };
    const plait_tensor *keys = node->in[ATTENTION_KEYS];
    const plait_tensor *in[INPUT_COUNT] = { projected, node->in[ATTENTION_COS],
                                            node->in[ATTENTION_SIN], node->in[ATTENTION_MASK],
                                            node->in[ATTENTION_POSITION] };
    const plait_tensor *out[OUTPUT_COUNT] = { joined, keys, node->in[ATTENTION_VALUES] };
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, INPUT_COUNT, OUTPUT_COUNT, &kernel));
    caches *self = kernel->state;
    *self = (caches){ (size_t)keys->dim[1], elements_between(keys, 2, 4), (size_t)keys->dim[3] };
    for (int i = 0; i < INPUT_COUNT; i++)
        kernel->in[i] = cpu_read(in[i], in[i]->dtype, 0);
    for (int i = 0; i < OUTPUT_COUNT; i++)
        kernel->out[i] = cpu_write(out[i], false, 0);
    kernel->rows = (size_t)keys->dim[2];
    kernel->scratch_bytes = (2 * padded(self->capacity) + self->head_size) * sizeof(float);
    kernel->cycles = builder->costs->dot_vector * (double)plait_element_count(keys) /
                     (double)builder->isa->lanes;
    return cpu_emit(builder, kernel);
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    const linear_layer first = first_layer(node);
    const plait_tensor *projected, *joined, *y;
    PLAIT_TRY(layer_emit(builder, node, &first, &projected));
    PLAIT_TRY(cpu_temporary(builder, node->out[0], &joined));
    PLAIT_TRY(emit_heads(builder, node, projected, joined));
    PLAIT_TRY(
        layer_emit(builder, node, &(linear_layer){ joined, 1, { node->in[ATTENTION_WO] } }, &y));
    return cpu_alias(builder, node->out[0], y, 0);
}

static const char *validate(const plait_node *node)
{
    const linear_layer first = first_layer(node), last = { first.x, 1, { node->in[ATTENTION_WO] } };
    if (!node->in[ATTENTION_KEYS]->variable || !node->in[ATTENTION_VALUES]->variable)
        return "its caches must be variables";
    const char *why_not = layer_refusal(node, &first);
    return why_not ? why_not : layer_refusal(node, &last);
}

const cpu_op cpu_cached_attention = { validate, lower };
