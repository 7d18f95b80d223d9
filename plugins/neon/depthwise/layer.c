/* A 3x3 depthwise layer as sweeps: packing its blocks, and cutting its rows into jobs. */
#include "depthwise/pixel.h"
#include "depthwise/sweep.h"
#include "simd/ops/conv/staging.h"
#include "simd/ops/conv/weights.h"

#include <stdlib.h>

enum { ALL_TAPS = SWEEP_TAPS * SWEEP_TAPS, LEAST_STRIP_PIXELS = 7 };
/* Input rows are listed for a chunk of results at a time. The last job looks beyond them. */
enum { CHUNK_ROWS = 32, DYNAMIC_CHUNK_ROWS = 8, SPARE_ROWS = 6 };

typedef struct arithmetic {
    sweep_ukernel *const *ukernels;
    plait_dtype in_dtype;
    size_t channels, block_bytes;
    /* `weights` has a row for each tap, less the zero point. */
    void (*fill_lane)(const weight_source *source, const float *weights, size_t channel,
                      void *block, size_t lane);
    double work; /* Of a block, in vectors of floats. */
} arithmetic;

typedef struct layer {
    conv conv;
    const arithmetic *arithmetic;
    cpu_epilogue epilogue;
    bool short_way;
    size_t chunk_rows;
    size_t strip_pixels; /* Of a job. The last in a row has what is left, and at least 2. */
    size_t results_at;   /* If not 0, results wait here in scratch, to become floats. */
} layer;

static void fill_float_lane(const weight_source *source, const float *weights, size_t channel,
                            void *to, size_t lane)
{
    sweep_float_block *block = to;
    const matmul_operands *operands = &source->conv->operands;
    const float scale = operands->math == MATMUL_DYNAMIC ? matmul_scale(operands, channel) : 1;
    weights_store_real(source->conv, block->bias, lane, weights_real_bias(source, channel));
    for (size_t tap = 0; tap < ALL_TAPS; tap++)
        weights_store_real(source->conv, block->weights[tap / SWEEP_TAPS][tap % SWEEP_TAPS], lane,
                           weights[tap * source->conv->filters + channel] * scale);
}

static void fill_scaling(const weight_source *source, const float *weights, size_t channel,
                         sweep_scaling *scaling, size_t lane)
{
    const conv *c = source->conv;
    const int64_t bias = weights_integer_bias(source, channel);
    int64_t sum = 0, reach = llabs(bias);
    for (size_t tap = 0; tap < ALL_TAPS; tap++) {
        const int weight = (int)weights[tap * c->filters + channel];
        sum += weight;
        reach += abs(weight) * UINT8_MAX;
    }
    scaling->bias[lane] = (int32_t)(bias - sum * cpu_form_of(c->x, PLAIT_I8).zero);
    scaling->scale[lane] = matmul_scale(&c->operands, channel);
    scaling->is_small = (!lane || scaling->is_small) && reach < SWEEP_SMALL_SUM &&
                        (float)reach * fabsf(scaling->scale[lane]) < SWEEP_SMALL_RESULT;
}

static void fill_i16_lane(const weight_source *source, const float *weights, size_t channel,
                          void *to, size_t lane)
{
    sweep_i16_block *block = to;
    fill_scaling(source, weights, channel, &block->scaling, lane);
    for (size_t tap = 0; tap < ALL_TAPS; tap++)
        block->weights[tap / SWEEP_TAPS][tap % SWEEP_TAPS][lane] =
            (int16_t)weights[tap * source->conv->filters + channel];
}

static void fill_pair_lane(const weight_source *source, const float *weights, size_t channel,
                           void *to, size_t lane)
{
    sweep_i16_block *block = to;
    fill_i16_lane(source, weights, channel, block, lane);
    for (size_t tap = 0; tap < ALL_TAPS; tap++)
        block->scaling.is_small &=
            fabsf(weights[tap * source->conv->filters + channel]) <= INT8_MAX;
}

static void fill_dot_lane(const weight_source *source, const float *weights, size_t channel,
                          void *to, size_t lane)
{
    sweep_dot_block *block = to;
    const float zero = (float)matmul_b_zero(&source->conv->operands, 0);
    fill_scaling(source, weights, channel, &block->scaling, lane);
    for (size_t x = 0; x < SWEEP_TAPS; x++) {
        int8_t *taps = block->weights[x][lane];
        for (size_t y = 0; y < SWEEP_TAPS; y++)
            taps[y] =
                (int8_t)(weights[(y * SWEEP_TAPS + x) * source->conv->filters + channel] + zero);
        taps[SWEEP_TAPS] = 0;
    }
}

static const arithmetic by_floats = { sweep_floats,         PLAIT_F32,
                                      SWEEP_FLOAT_CHANNELS, sizeof(sweep_float_block),
                                      fill_float_lane,      1 };
static const arithmetic by_halves = { sweep_halves,        PLAIT_F16,
                                      SWEEP_HALF_CHANNELS, sizeof(sweep_float_block),
                                      fill_float_lane,     1 };
static const arithmetic by_i16 = { sweep_i16,           PLAIT_I8,
                                   SWEEP_BYTE_CHANNELS, sizeof(sweep_i16_block),
                                   fill_i16_lane,       2 };
static const arithmetic by_pairs = { sweep_pairs,         PLAIT_I8,
                                     SWEEP_BYTE_CHANNELS, sizeof(sweep_i16_block),
                                     fill_pair_lane,      2 };
static const arithmetic by_dots = { sweep_dots,          PLAIT_I8,
                                    SWEEP_BYTE_CHANNELS, sizeof(sweep_dot_block),
                                    fill_dot_lane,       1.25 };

static void fill(const weight_source *source, const void *context, char *memory, void *scratch)
{
    const arithmetic *a = context;
    const size_t channels = source->conv->filters;
    float *weights = scratch;
    for (size_t tap = 0; tap < ALL_TAPS; tap++)
        weights_read_tap(source, tap, PLAIT_F32, weights + tap * channels);
    for (size_t next = 0; next < channels; next += a->channels, memory += a->block_bytes)
        for (size_t lane = 0; lane < a->channels; lane++)
            a->fill_lane(source, weights, MIN(next, channels - a->channels) + lane, memory, lane);
}

static weight_layout layout_of(const layer *self)
{
    const arithmetic *a = self->arithmetic;
    return (weight_layout){ { (uintptr_t)a },
                            divide_up(self->conv.filters, a->channels) * a->block_bytes,
                            ALL_TAPS * self->conv.filters * sizeof(float),
                            fill,
                            a };
}

/* The last column of taps of a pixel. */
static int64_t last_column(const window_axis *across, size_t pixel)
{
    return (int64_t)pixel * across->stride - across->before + SWEEP_TAPS - 1;
}

/* `below` has the input rows of the results that come next. */
static void run_strips(const layer *self, sweep_job *job, const char *const *below)
{
    const window_axis *across = &self->conv.across;
    const size_t skipped = (size_t)across->stride - 1;
    for (size_t x = 0, left = (size_t)across->out; left; x += job->pixels, left -= job->pixels) {
        const int64_t first = (int64_t)x * across->stride - across->before;
        job->pixels = left > self->strip_pixels + 1 ? self->strip_pixels : left;
        job->pads_before = first < 0;
        job->pads_after = last_column(across, x + job->pixels - 1) >= across->in;
        job->in_at = (size_t)MAX(first, 0) * job->in_stride;
        job->out_at = x * job->out_stride;
        const size_t strip_bytes = job->pixels * (size_t)across->stride * job->in_stride;
        for (size_t i = 0; i < SWEEP_PREFETCH_ROWS; i++)
            job->next[i] = job->pixels < left ? job->in[skipped + i] + strip_bytes
                                              : below[skipped + i] - job->in_at;
        self->arithmetic->ukernels[across->stride - 1](job);
    }
}

static size_t rows_read(const conv *c, size_t results)
{
    return SWEEP_TAPS + (results - 1) * (size_t)c->down.stride;
}

/* An odd number of lines spreads them over the cache's sets. */
static size_t scratch_row_bytes(const cpu_kernel *kernel)
{
    return round_up(kernel->in->row_bytes, SWEEP_LINE_BYTES) | SWEEP_LINE_BYTES;
}

/* For dynamic range: replaces each row with the floats that its quantised values stand for. */
static void stage_inputs(const cpu_kernel *kernel, const cpu_task *task, cpu_range rows,
                         const char **list)
{
    const conv *c = kernel->state;
    const dynamic_quant quant = staging_quant(task, &kernel->in[CONV_RANGES], c, rows.first, true);
    for (size_t i = 0; i < rows_read(c, rows.end - rows.first); i++) {
        if (list[i] == task->scratch)
            continue;
        char *staged = (char *)task->scratch + (1 + i) * scratch_row_bytes(kernel);
        c->isa->convert->quantise(staged, PLAIT_F32, (const float *)list[i],
                                  kernel->in->row_bytes / sizeof(float), quant);
        list[i] = staged;
    }
}

/* Lists the input rows of some results of one image, and repeats the last. The padding is one
 * row, at the start of scratch. */
static void list_inputs(const cpu_kernel *kernel, const cpu_task *task, cpu_range rows,
                        const char **list)
{
    const conv *c = kernel->state;
    const window_axis *down = &c->down;
    const size_t image = (uint32_t)rows.first / (uint32_t)down->out;
    const int64_t top =
        (int64_t)(rows.first - image * (size_t)down->out) * down->stride - down->before;
    const size_t needed = rows_read(c, rows.end - rows.first);
    bool pads = false;
    for (size_t i = 0; i < needed; i++) {
        const int64_t y = top + (int64_t)i;
        const bool is_inside = y >= 0 && y < down->in;
        list[i] = is_inside ? cpu_row(task, kernel->in, image * (size_t)down->in + (size_t)y)
                            : task->scratch;
        pads |= !is_inside;
    }
    if (c->operands.math == MATMUL_DYNAMIC)
        stage_inputs(kernel, task, rows, list);
    for (size_t i = 0; i < SPARE_ROWS; i++)
        list[needed + i] = list[needed - 1];
    if (pads)
        memset(task->scratch, kernel->in->buffer->form.zero, kernel->in->row_bytes);
}

static void run_rows(const cpu_kernel *kernel, const cpu_task *task, cpu_range rows, sweep_job *job)
{
    const layer *self = kernel->state;
    const conv *c = &self->conv;
    const size_t width = (size_t)c->across.out, step = SWEEP_ROWS * (size_t)c->down.stride;
    const char *list[2 * CHUNK_ROWS + 1 + SPARE_ROWS], **in = list;
    char *out = cpu_row(task, kernel->out, rows.first);
    list_inputs(kernel, task, rows, list);
    for (size_t y = rows.first; y < rows.end; y += SWEEP_ROWS, in += step) {
        const size_t count = MIN(rows.end - y, SWEEP_ROWS);
        memcpy(job->in, in, sizeof job->in);
        job->out[0] = self->results_at ? (char *)task->scratch + self->results_at : out;
        job->out[1] = job->out[0] + (count - 1) * width * job->out_stride;
        run_strips(self, job, in + step);
        if (self->results_at)
            c->isa->convert->change_form(out, kernel->out->buffer->form, job->out[0],
                                         self->epilogue.form, count * width * c->filters);
        out += count * kernel->out->row_bytes;
    }
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const layer *self = kernel->state;
    const conv *c = &self->conv;
    sweep_job job = { .in_stride = c->filters * cpu_element_bytes(kernel->in),
                      .out_stride = plait_dtype_bytes(self->epilogue.form.dtype, c->filters),
                      .channels = c->filters,
                      .blocks = cpu_data(task, &kernel->in[CONV_PACKED]),
                      .in_zero = (int8_t)kernel->in->buffer->form.zero,
                      .weight_zero = (int8_t)matmul_b_zero(&c->operands, 0),
                      .short_way = self->short_way,
                      .epilogue = &self->epilogue };
    for (cpu_range rest = task->rows; rest.first < rest.end;) {
        const cpu_range rows = staging_next_rows(c, rest, self->chunk_rows);
        run_rows(kernel, task, rows, &job);
        rest.first = rows.end;
    }
}

/* Of each pixel of a strip, the nearest cache must hold the line in use and the next. Pixels whose
 * size is a multiple of a larger power of two crowd into some of its sets, as if they took that. */
static size_t choose_strip_pixels(const cpu_builder *builder, const cpu_kernel *kernel)
{
    const conv *c = kernel->state;
    const size_t width = (size_t)c->across.out, stride = (size_t)c->across.stride;
    const size_t pixel = c->filters * cpu_element_bytes(kernel->in);
    const size_t held = MAX(2 * MIN(pixel, SWEEP_LINE_BYTES), pixel & -pixel);
    const size_t bytes = ((SWEEP_TAPS + stride) * stride + SWEEP_ROWS) * width * held;
    const size_t wanted = divide_up(bytes, builder->device->l1_bytes * 3 / 4);
    return divide_up(width, MAX(MIN(wanted, width / LEAST_STRIP_PIXELS), 1));
}

static bool suits_short_way(const cpu_epilogue *epilogue)
{
    const int32_t zero = epilogue->form.zero;
    return epilogue->form.dtype == PLAIT_I8 && zero % 2 == 0 &&
           epilogue->min <= (float)(INT8_MIN - zero) && epilogue->max >= (float)(INT8_MAX - zero);
}

static plait_status prepare(cpu_builder *builder, cpu_kernel *kernel)
{
    layer *self = kernel->state;
    const conv *c = &self->conv;
    self->epilogue = conv_epilogue(c, kernel->out->buffer->form);
    self->strip_pixels = choose_strip_pixels(builder, kernel);
    self->chunk_rows = c->operands.math == MATMUL_DYNAMIC ? DYNAMIC_CHUNK_ROWS : CHUNK_ROWS;
    const size_t staged = c->operands.math == MATMUL_DYNAMIC ? rows_read(c, self->chunk_rows) : 0;
    kernel->scratch_bytes = (1 + staged) * scratch_row_bytes(kernel);
    if (c->operands.math == MATMUL_QUANTISED && self->epilogue.form.dtype == PLAIT_F32) {
        self->epilogue.form = cpu_form_of(c->y, PLAIT_I8);
        self->results_at = kernel->scratch_bytes;
        kernel->scratch_bytes += SWEEP_ROWS * (size_t)c->across.out * c->filters;
    }
    self->short_way = suits_short_way(&self->epilogue);
    const weight_layout layout = layout_of(self);
    return weights_prepare(builder, c, &layout, &kernel->in[CONV_PACKED]);
}

static plait_status lower_by(const arithmetic *a, cpu_builder *builder, const conv *c)
{
    static const cpu_kernel_type type = { "depthwise", sizeof(layer), prepare, run };
    cpu_kernel *kernel;
    PLAIT_TRY(conv_kernel_new(builder, &type, c, CONV_RANGES + 1, a->in_dtype, &kernel));
    layer *self = kernel->state;
    self->arithmetic = a;
    const weight_layout layout = layout_of(self);
    PLAIT_TRY(weights_lower(builder, &self->conv, &layout, &kernel->in[CONV_PACKED]));
    if (c->operands.math == MATMUL_DYNAMIC)
        PLAIT_TRY(staging_lower_ranges(builder, c, &kernel->in[CONV_RANGES]));
    const size_t blocks = (size_t)c->across.out * divide_up(c->filters, a->channels);
    kernel->cycles =
        (double)kernel->rows *
        ((double)blocks * a->work * ALL_TAPS * builder->costs->depthwise_tap + builder->costs->row);
    kernel->weight_bytes = layout.bytes;
    kernel->row_grain = SWEEP_ROWS;
    return cpu_emit(builder, kernel);
}

static bool suits_window(const window_axis *down, const window_axis *across)
{
    const bool is_square =
        down->taps == SWEEP_TAPS && across->taps == SWEEP_TAPS && down->stride == across->stride;
    const bool pads_by_one = across->before >= 0 && across->before <= 1 &&
                             last_column(across, (size_t)across->out - 1) <= across->in;
    return is_square && pads_by_one && across->stride <= 2 && across->dilation == 1 &&
           down->dilation == 1 && across->out >= 2;
}

/* Rows that are a multiple of a quarter of the nearest cache compete for its four ways. A sweep has
 * more of them in use than that, and for floats it then loses to the shared tiles. */
static bool crowds_cache(const cpu_builder *builder, const conv *c)
{
    const size_t row_bytes = plait_dtype_bytes(c->x->dtype, (size_t)c->across.in * c->filters);
    return row_bytes * (size_t)c->down.stride % MAX(builder->device->l1_bytes / 4, 1) == 0;
}

static bool suits(const cpu_builder *builder, const conv *c)
{
    if (!suits_window(&c->down, &c->across))
        return pixel_suits(c);
    if (c->x->dtype == PLAIT_F32 || conv_is_halved(c))
        return c->filters >= builder->isa->lanes && !crowds_cache(builder, c);
    return cpu_is_byte(c->x->dtype) && c->filters >= SWEEP_BYTE_CHANNELS;
}

static plait_status lower_without_dots(cpu_builder *builder, const conv *c)
{
    if (c->x->dtype == PLAIT_F32 || conv_is_halved(c))
        return lower_by(conv_is_halved(c) ? &by_halves : &by_floats, builder, c);
    if (pixel_suits(c))
        return pixel_lower(builder, c);
    const bool pairs = !builder->isa->core && !c->operands.b_has_zero;
    return lower_by(pairs ? &by_pairs : &by_i16, builder, c);
}

static plait_status lower_with_dots(cpu_builder *builder, const conv *c)
{
    if (c->operands.math == MATMUL_QUANTISED && !pixel_suits(c) && c->operands.b_shares_zero &&
        matmul_b_zero(&c->operands, 0) > INT8_MIN)
        return lower_by(&by_dots, builder, c);
    return lower_without_dots(builder, c);
}

const conv_method sweeps_armv8 = { suits, lower_without_dots };
const conv_method sweeps_dotprod = { suits, lower_with_dots };
