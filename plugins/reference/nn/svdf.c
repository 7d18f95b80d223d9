/* SVDF: each filter remembers its feature over the last steps, oldest first, and weighs them. */
#include "reference/nn/kernels.h"
#include "reference/nn/linear.h"
#include "reference/nn/product.h"

enum { X, FEATURE_WEIGHTS, TIME_WEIGHTS, BIAS, STATE };

typedef struct svdf {
    size_t inputs, filters, memory, rank;
    linear work;
    double *x, *features, *history, *weights, *sums;
} svdf;

static svdf svdf_of(const plait_node *node, scratch *block)
{
    const int32_t *times = node->in[TIME_WEIGHTS]->dim;
    svdf s = { (size_t)node->in[X]->dim[1], (size_t)times[0], (size_t)times[1],
               (size_t)node->attrs->svdf_rank, .work = linear_of(node, block) };
    s.x = SCRATCH_TAKE(block, double, s.inputs);
    s.features = SCRATCH_TAKE(block, double, s.filters);
    s.history = SCRATCH_TAKE(block, double, s.memory);
    s.weights = SCRATCH_TAKE(block, double, s.memory);
    s.sums = SCRATCH_TAKE(block, double, s.filters / s.rank);
    return s;
}

static size_t scratch_bytes(const plait_node *node)
{
    scratch block = { 0 };
    svdf_of(node, &block);
    return block.used;
}

static void remember(operand state, strip history, double feature)
{
    const size_t newest = history.first + history.count - 1;
    for (size_t at = history.first; at < newest; at++)
        operand_store(state, at, operand_stored(state, at + 1));
    operand_store_real(state, newest, feature);
}

static double run_filter(const ref_call *call, const svdf *s, size_t batch, size_t filter)
{
    const operand state = input_of(call, STATE);
    const strip history = row_of(batch * s->filters + filter, s->memory);
    remember(state, history, s->features[filter]);
    operand_load_real(state, history, s->history);
    load_diagonal(call->node->in[X], input_of(call, TIME_WEIGHTS), row_of(filter, s->memory),
                  s->weights);
    return dot(s->history, s->weights, s->memory);
}

static void run_sequence(const ref_call *call, const svdf *s, size_t batch)
{
    const size_t units = s->filters / s->rank;
    operand_load_real(input_of(call, X), row_of(batch, s->inputs), s->x);
    linear_apply(&s->work, input_of(call, FEATURE_WEIGHTS), s->x, s->features);
    memset(s->sums, 0, units * sizeof *s->sums);
    for (size_t filter = 0; filter < s->filters; filter++)
        s->sums[filter / s->rank] += run_filter(call, s, batch, filter);
    linear_add_bias(input_of(call, BIAS), input_of(call, TIME_WEIGHTS),
                    quant_scale(call->node->in[STATE], 0), s->sums);
    /* TensorFlow Lite leaves an integer result's activation to the range of its scale. */
    const bool integer = quant_is(call->node->out[0]);
    for (size_t unit = 0; unit < units && !integer; unit++)
        s->sums[unit] = ref_activate(call->attrs->activation, s->sums[unit]);
    operand_store_reals(output_of(call, 0), row_of(batch, units), s->sums);
}

static plait_status run(const ref_call *call, plait_error *err)
{
    (void)err;
    const svdf s = svdf_of(call->node, &(scratch){ call->scratch, 0 });
    for (size_t batch = 0; batch < (size_t)call->node->in[X]->dim[0]; batch++)
        run_sequence(call, &s, batch);
    return PLAIT_OK;
}

const ref_kernel ref_svdf = { .scratch = scratch_bytes, .run = run };
