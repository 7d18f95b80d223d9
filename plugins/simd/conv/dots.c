/* One row against a few long filters, each a dot product whose lanes lie along the depth. A matrix
 * kernel would leave most lanes idle, and wait on each addition. */
#include "simd/conv/weights.h"
#include "simd/kernels/matvec.h"
#include "simd/kernels/vector.h"

enum { X, WEIGHTS, PORT_COUNT };
enum { MOST_FILTERS = 64 };

/* The weights are a `head` for each filter, and then the filters as floats or centred int16. */
typedef struct head {
    float scale, real_bias;
    int32_t bias;
} head;

typedef struct dots {
    conv conv;
    const cpu_isa *isa;
    quant_output output;
    bool asymmetric;
} dots;

static plait_dtype dtype_of(const conv *c)
{
    return c->math == CONV_FLOAT ? PLAIT_F32 : PLAIT_I16;
}

static size_t padded_depth(const conv *c)
{
    return round_up(c->in_channels, MATVEC_WORD_GRAIN);
}

/* Where a filter lies. */
static size_t offset_of(const conv *c, size_t filter)
{
    return round_up(c->filters * sizeof(head), 64) +
           plait_dtype_bytes(dtype_of(c), filter * padded_depth(c));
}

static void fill(const weight_source *source, const void *context, char *memory, void *scratch)
{
    (void)context, (void)scratch;
    const conv *c = source->conv;
    for (size_t i = 0; i < c->filters; i++) {
        head *h = (head *)memory + i;
        h->scale = c->math == CONV_FLOAT ? 1 : weights_scale(c, i);
        if (c->math == CONV_QUANTISED)
            h->bias = (int32_t)weights_integer_bias(source, i);
        else
            h->real_bias = weights_real_bias(source, i);
        weights_read(source, i, 0, c->in_channels, dtype_of(c), memory + offset_of(c, i));
    }
}

static float clamped(float value, float_range range)
{
    return value < range.min ? range.min : value > range.max ? range.max : value;
}

static void run_floats(const cpu_stage *stage, const cpu_task *task)
{
    const dots *self = stage->state;
    const conv *c = &self->conv;
    const char *weights = cpu_data(task, &stage->in[WEIGHTS]);
    float *y = (float *)cpu_row(task, stage->out, 0);
    self->isa->vector->product->times_matrix(
        &(vector_product){ y, (const float *)cpu_row(task, &stage->in[X], 0),
                           (const float *)(weights + offset_of(c, 0)), c->in_channels, c->filters,
                           1, (ptrdiff_t)padded_depth(c), .ahead = (const float *)weights });
    for (size_t i = 0; i < c->filters; i++)
        y[i] = clamped(y[i] + ((const head *)weights)[i].real_bias, c->clamp);
}

static void run_words(const cpu_stage *stage, const cpu_task *task)
{
    const dots *self = stage->state;
    const conv *c = &self->conv;
    const conv_kernels *helpers = self->isa->conv;
    const char *weights = cpu_data(task, &stage->in[WEIGHTS]);
    const void *x = cpu_row(task, &stage->in[X], 0);
    char *y = cpu_row(task, stage->out, 0);
    dynamic_quant quant = { 0 };
    if (c->math == CONV_DYNAMIC) {
        const float_range range = helpers->range(x, c->in_channels);
        quant = dynamic_quant_of(range.min, range.max, self->asymmetric);
        helpers->quantise(task->scratch, PLAIT_I16, x, c->in_channels, quant);
    } else {
        helpers->convert(task->scratch, (cpu_form){ PLAIT_I16, 0 }, x, stage->in[X].buffer->form,
                         c->in_channels);
    }
    for (size_t i = 0; i < c->filters; i++) {
        const head *h = (const head *)weights + i;
        const int32_t dot = self->isa->vector->matvec->dot_words(
            task->scratch, (const int16_t *)(weights + offset_of(c, i)), padded_depth(c));
        const float sum = (float)(dot + h->bias);
        if (c->math == CONV_DYNAMIC)
            ((float *)y)[i] = clamped(dynamic_result(sum, quant, h->scale, h->real_bias), c->clamp);
        else if (c->y->dtype == PLAIT_I16)
            ((int16_t *)y)[i] = (int16_t)quant_round(sum * h->scale, self->output);
        else
            y[i] = (char)quant_round(sum * h->scale, self->output);
    }
}

static plait_status prepare(cpu_builder *builder, cpu_stage *stage)
{
    const conv *c = stage->state;
    const weight_layout layout = { .bytes = offset_of(c, c->filters), .fill = fill };
    return weights_prepare(builder, c, &layout, &stage->in[WEIGHTS]);
}

double conv_dots_cycles(const cpu_builder *builder, const conv *c)
{
    const double vectors = (double)divide_up(c->in_channels, builder->isa->lanes);
    if (c->filters > MOST_FILTERS)
        return INFINITY;
    return c->math == CONV_FLOAT ? (double)round_up(c->filters, 4) * (1.5 * vectors + 15)
                                 : (double)c->filters * (vectors + 50) + vectors;
}

plait_status conv_lower_dots(cpu_builder *builder, const conv *c)
{
    static const cpu_stage_type types[] = { { "dots", sizeof(dots), prepare, run_words, NULL },
                                            { "dots", sizeof(dots), prepare, run_floats, NULL } };
    cpu_stage *stage;
    PLAIT_TRY(conv_stage_new(builder, &types[c->math == CONV_FLOAT], c, PORT_COUNT, CPU_ANY_FORM,
                             &stage));
    stage->out->buffer->form_open = false;
    dots *self = stage->state;
    self->isa = builder->isa;
    if (c->math == CONV_QUANTISED)
        self->output = quant_output_of(c->y, c->node->attrs->activation);
    self->asymmetric = c->math == CONV_DYNAMIC && dynamic_range_is_asymmetric(c->node);
    stage->cycles = conv_dots_cycles(builder, c);
    stage->weight_bytes = offset_of(c, c->filters);
    stage->scratch_bytes = padded_depth(c) * sizeof(int16_t);
    return cpu_emit(builder, stage);
}
