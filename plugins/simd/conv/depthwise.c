/* Depthwise convolution: choosing a kernel, and cutting each row into runs that it can take. */
#include "simd/conv/staging.h"
#include "simd/conv/weights.h"

enum { X, WEIGHTS, RANGES, PORT_COUNT };

typedef enum method {
    SLIDING, /* Three or five taps across: the kernel shares inputs and meets the edges itself. */
    BY_TAP,  /* Any window: the pixels at the edges go one by one. */
    SPREAD,  /* Few channels: neighbouring pixels of a staged row count as further channels. */
} method;

typedef struct depthwise {
    conv conv;
    method method;
    depthwise_kernel *kernel;
    bool words;
    size_t lanes, spread, columns, taps;
    size_t array_bytes; /* The weights are followed by bias, scale and the bias's large part. */
    bool large_bias;
    cpu_finish finish;
    staging staging;
    size_t chunk_rows;
} depthwise;

static size_t weight_bytes(const depthwise *self)
{
    return self->array_bytes * self->taps;
}

/* A float32 holds the sum of up to 256 products and the low byte of the bias exactly. The rest of a
 * large bias is added last, so that the total is rounded once. */
static bool is_large(const depthwise *self, int64_t bias)
{
    return (bias < 0 ? -bias : bias) + (int64_t)self->taps * 255 * 255 >= 1 << 24;
}

static void fill_arrays(const weight_source *source, const depthwise *self, char *memory)
{
    const conv *c = source->conv;
    float *bias = (float *)memory, *scale = bias + self->array_bytes / 4;
    float *rest = scale + self->array_bytes / 4;
    for (size_t i = 0; i < self->columns; i++) {
        const size_t channel = i % c->filters;
        if (c->math != CONV_QUANTISED) {
            bias[i] = weights_real_bias(source, channel);
            continue;
        }
        const int32_t whole = (int32_t)weights_integer_bias(source, channel);
        const int32_t first = self->large_bias ? whole & 255 : whole;
        bias[i] = self->words ? float_from_bits((uint32_t)whole) : (float)first;
        rest[i] = (float)(whole - first);
        scale[i] = weights_scale(c, channel);
    }
}

/* One tap of every column. */
static void read_tap(const weight_source *source, const depthwise *self, size_t tap, float *row)
{
    const conv *c = source->conv;
    const bool together =
        c->filter_stride == 1 && (c->w->quant.count <= 1 || !weights_have_zero_point(c));
    for (size_t i = 0; i < c->filters; i += together ? c->filters : 1)
        weights_read(source, i, tap * c->tap_stride, together ? c->filters : 1, PLAIT_F32, row + i);
    for (size_t i = 0; c->math == CONV_DYNAMIC && i < c->filters; i++)
        row[i] *= weights_scale(c, i);
    for (size_t i = 0; self->words && i < c->filters; i++)
        row[i] = float_from_bits((uint32_t)(int32_t)row[i]);
    for (size_t i = c->filters; i < self->columns; i++)
        memcpy(&row[i], &row[i - c->filters], sizeof *row);
}

static void fill(const weight_source *source, const void *context, char *memory, void *scratch)
{
    const depthwise *self = context;
    const size_t bytes = self->lanes * 4, whole = self->columns / self->lanes;
    for (size_t tap = 0; tap < self->taps; tap++) {
        read_tap(source, self, tap, scratch);
        char *to = memory + tap * bytes;
        source->kernels->copy_rows(to, self->taps * bytes, scratch, bytes, whole, bytes);
        if (self->columns % self->lanes)
            memcpy(to + whole * self->taps * bytes, (float *)scratch + self->columns - self->lanes,
                   bytes);
    }
    fill_arrays(source, self, memory + weight_bytes(self));
}

static weight_layout layout_of(const depthwise *self)
{
    return (weight_layout){ { 'd', self->lanes, self->spread, self->words },
                            weight_bytes(self) + 3 * self->array_bytes,
                            self->array_bytes,
                            fill,
                            self };
}

/* A dilated row is several ordinary ones, interleaved. Gives the part of a job for one of them. */
static depthwise_job phase_of(const window_axis *across, int32_t phase, ptrdiff_t *first_column)
{
    const int32_t step = across->dilation, start = phase - across->before;
    const int32_t first = step == 1 ? 0 : (start % step + step) % step;
    *first_column = first;
    if (step == 1)
        return (depthwise_job){ .before = across->before,
                                .columns = across->in,
                                .pixels = (size_t)across->out };
    return (depthwise_job){ .before = (first - start) / step,
                            .columns = (across->in - first + step - 1) / step,
                            .pixels = (size_t)(across->out - phase + step - 1) / (size_t)step };
}

static bool can_slide(const window_axis *across)
{
    if ((across->taps != 3 && across->taps != 5) || across->stride > 2 ||
        (across->stride > 1 && across->dilation > 1) ||
        across->dilation > MIN(across->out, across->in))
        return false;
    for (int32_t phase = 0; phase < across->dilation; phase++) {
        ptrdiff_t first;
        const depthwise_job job = phase_of(across, phase, &first);
        if (job.before < 0 || job.before >= across->taps ||
            ((ptrdiff_t)job.pixels - 1) * across->stride - job.before >= job.columns)
            return false;
    }
    return true;
}

/* One output row's work: its rows of taps, and a job that has all but the pixels filled in. */
typedef struct row_work {
    const depthwise_taps *rows;
    size_t row_count;
    depthwise_taps *taps;
    depthwise_job job;
} row_work;

static void run_sliding(const depthwise *self, const row_work *work)
{
    const window_axis *across = &self->conv.across;
    for (int32_t phase = 0; phase < across->dilation; phase++) {
        ptrdiff_t first;
        const depthwise_job part = phase_of(across, phase, &first);
        depthwise_job job = work->job;
        for (size_t i = 0; i < work->row_count; i++)
            work->taps[i] = (depthwise_taps){ work->rows[i].in + first * (ptrdiff_t)job.in_stride,
                                              work->rows[i].weights };
        job.tap_rows = work->row_count;
        job.before = part.before;
        job.columns = part.columns;
        job.pixels = part.pixels;
        job.out += (size_t)phase * job.out_stride;
        job.in_stride *= (size_t)across->dilation;
        job.out_stride *= (size_t)across->dilation;
        self->kernel(&job);
    }
}

/* Runs `count` spreads from pixel `x` on, which all have the taps `inside`. */
static void run_taps(const depthwise *self, const row_work *work, size_t x, size_t count,
                     tap_range inside, int32_t before)
{
    const window_axis *across = &self->conv.across;
    depthwise_job job = work->job;
    for (size_t i = 0; i < work->row_count; i++)
        for (int32_t tap = inside.first; tap < inside.end; tap++) {
            const int64_t column =
                (int64_t)x * across->stride + (int64_t)tap * across->dilation - before;
            work->taps[job.tap_rows++] =
                (depthwise_taps){ work->rows[i].in + (size_t)column * job.in_stride,
                                  work->rows[i].weights + (size_t)tap * self->lanes };
        }
    job.pixels = count;
    job.out += x * job.out_stride;
    job.in_stride *= self->spread * (size_t)across->stride;
    job.out_stride *= self->spread;
    self->kernel(&job);
}

static void run_by_tap(const depthwise *self, const row_work *work)
{
    const window_axis *a = &self->conv.across;
    const int64_t last_start = a->in - 1 - (int64_t)(a->taps - 1) * a->dilation + a->before;
    for (int32_t x = 0, end; x < a->out; x = end) {
        const tap_range inside = window_taps_inside(a, x);
        end = inside.end - inside.first == a->taps
                  ? (int32_t)MIN(last_start / a->stride + 1, a->out)
                  : x + 1;
        run_taps(self, work, (size_t)x, (size_t)(end - x), inside, a->before);
    }
}

static void run_spread(const depthwise *self, const row_work *work)
{
    const size_t width = (size_t)self->conv.across.out;
    const tap_range all = { 0, self->conv.across.taps };
    run_taps(self, work, 0, width / self->spread, all, 0);
    if (width % self->spread)
        run_taps(self, work, width - self->spread, 1, all, 0);
}

/* Lists the rows of taps for one output row; `staged` is its first staged row, or NULL. */
static size_t list_rows(const cpu_stage *stage, const cpu_task *task, size_t row,
                        const char *staged, depthwise_taps *rows)
{
    const depthwise *self = stage->state;
    const window_axis *down = &self->conv.down;
    const size_t image = (uint32_t)row / (uint32_t)down->out;
    const float *weights = (const float *)cpu_data(task, &stage->in[WEIGHTS]);
    int64_t y = (int64_t)(row - image * (size_t)down->out) * down->stride - down->before;
    size_t count = 0;
    for (size_t tap = 0; tap < (size_t)down->taps; tap++, y += down->dilation)
        if (y >= 0 && y < down->in)
            rows[count++] = (depthwise_taps){
                staged ? staged + tap * (size_t)down->dilation * self->staging.row_bytes
                       : cpu_row(task, stage->in, image * (size_t)down->in + (size_t)y),
                weights + tap * (size_t)self->conv.across.taps * self->lanes
            };
    return count;
}

static size_t tap_list_bytes(const depthwise *self)
{
    return round_up(2 * self->taps * sizeof(depthwise_taps), 64);
}

static void run_rows(const cpu_stage *stage, const cpu_task *task, cpu_range rows,
                     const char *staged)
{
    static void (*const methods[])(const depthwise *, const row_work *) = { run_sliding, run_by_tap,
                                                                            run_spread };
    const depthwise *self = stage->state;
    const float *arrays = (const float *)(cpu_data(task, &stage->in[WEIGHTS]) + weight_bytes(self));
    cpu_finish finish = self->finish;
    finish.bias = arrays;
    finish.scale = self->conv.math == CONV_QUANTISED ? arrays + self->array_bytes / 4 : NULL;
    finish.real_bias = self->large_bias ? arrays + self->array_bytes / 2 : NULL;
    depthwise_taps *lists = task->scratch;
    row_work work = { lists,
                      0,
                      lists + self->taps,
                      { .taps = lists + self->taps,
                        .weight_stride = self->taps * self->lanes * 4,
                        .channels = self->columns,
                        .in_stride = self->staging.pixel_bytes,
                        .out_stride = self->conv.filters * cpu_element_bytes(stage->out),
                        .finish = &finish } };
    for (size_t row = rows.first; row < rows.end; row++) {
        work.row_count = list_rows(stage, task, row, staged, lists);
        work.job.out = cpu_row(task, stage->out, row);
        methods[self->method](self, &work);
        if (staged)
            staged += self->staging.row_step * self->staging.row_bytes;
    }
}

/* For dynamic range, staging leaves the floats that the quantised input stands for. */
static void run(const cpu_stage *stage, const cpu_task *task)
{
    const depthwise *self = stage->state;
    if (self->method != SPREAD) {
        run_rows(stage, task, task->rows, NULL);
        return;
    }
    char *staged = (char *)task->scratch + tap_list_bytes(self);
    const bool dynamic = self->conv.math == CONV_DYNAMIC;
    for (cpu_range rows = task->rows; rows.first < rows.end;) {
        const cpu_range chunk = staging_next_rows(&self->conv, rows, self->chunk_rows);
        const dynamic_quant quant =
            dynamic ? staging_quant(task, &stage->in[RANGES], &self->conv, chunk.first, true)
                    : (dynamic_quant){ 0 };
        staging_fill(&self->staging, stage, task, chunk, dynamic ? &quant : NULL, staged);
        run_rows(stage, task, chunk, staged);
        rows.first = chunk.end;
    }
}

static plait_status prepare(cpu_builder *builder, cpu_stage *stage)
{
    depthwise *self = stage->state;
    self->finish = conv_finish(stage);
    self->staging = staging_of(builder, &self->conv, self->words ? PLAIT_I16 : PLAIT_F32);
    stage->scratch_bytes = tap_list_bytes(self);
    if (self->method == SPREAD) {
        const size_t rows =
            staging_rows_in(&self->staging, &self->conv, builder->device->l2_bytes / 4);
        self->chunk_rows = MIN(MAX(rows, 4), stage->band_rows);
        stage->scratch_bytes += staging_bytes(&self->staging, &self->conv, self->chunk_rows);
    }
    const weight_layout layout = layout_of(self);
    return weights_prepare(builder, &self->conv, &layout, &stage->in[WEIGHTS]);
}

/* How many pixels to lay side by side: more than one if a third of the lanes would be wasted. */
static size_t choose_spread(const conv *c, size_t lanes)
{
    if (c->across.stride > 1 || 3 * c->filters > 2 * round_up(c->filters, lanes))
        return 1;
    size_t spread = 1;
    while (spread * c->filters % lanes && (spread + 1) * c->filters <= CONV_MAX_SPREAD_COLUMNS &&
           spread < (size_t)c->across.out)
        spread++;
    return spread;
}

static const cpu_isa *isa_of(const cpu_builder *builder, const conv *c)
{
    return cpu_isa_for(builder->isa, c->filters * choose_spread(c, builder->isa->lanes));
}

bool conv_suits_depthwise(const cpu_builder *builder, const conv *c)
{
    return c->groups == c->in_channels && c->groups == c->out_channels && c->groups > 1 &&
           c->filters * choose_spread(c, builder->isa->lanes) >= isa_of(builder, c)->lanes;
}

static bool has_large_bias(const depthwise *self)
{
    const plait_tensor *bias = self->conv.bias;
    if (self->conv.math != CONV_QUANTISED || self->words || !bias)
        return false;
    for (size_t i = 0; bias->constant && i < self->conv.filters; i++)
        if (is_large(self, ((const int32_t *)bias->constant->data)[i]))
            return true;
    return !bias->constant;
}

static depthwise describe(const cpu_builder *builder, const conv *c)
{
    const cpu_isa *isa = isa_of(builder, c);
    const depthwise_kernels *kernels = isa->conv->depthwise;
    depthwise self = { *c, BY_TAP, .lanes = isa->lanes,
                       .spread = choose_spread(c, builder->isa->lanes),
                       .taps = c->filter_height * c->filter_width };
    self.words = c->math == CONV_QUANTISED && (c->x->dtype == PLAIT_I16 || self.taps > 256);
    self.kernel = self.words ? kernels->words : kernels->one;
    self.columns = c->filters * self.spread;
    self.array_bytes = round_up(self.columns, self.lanes) * 4;
    self.large_bias = has_large_bias(&self);
    const bool mostly_edges = c->across.out < 2 * c->across.taps && c->across.taps > 1;
    if (self.spread == 1 && c->math != CONV_DYNAMIC && !self.words && can_slide(&c->across)) {
        self.method = SLIDING;
        self.kernel = (c->across.taps == 3 ? kernels->three : kernels->five)[c->across.stride - 1];
    } else if (self.spread > 1 || c->math == CONV_DYNAMIC || mostly_edges) {
        self.method = SPREAD;
    }
    return self;
}

plait_status conv_lower_depthwise(cpu_builder *builder, const conv *c)
{
    static const cpu_stage_type type = { "depthwise", sizeof(depthwise), prepare, run, conv_reads };
    const depthwise described = describe(builder, c);
    const plait_dtype dtype = described.words ? PLAIT_I16 : PLAIT_F32;
    cpu_stage *stage;
    PLAIT_TRY(conv_stage_new(builder, &type, c, PORT_COUNT,
                             described.method == SPREAD ? CPU_ANY_FORM : dtype, &stage));
    depthwise *self = stage->state;
    *self = described;
    const weight_layout layout = layout_of(self);
    PLAIT_TRY(weights_lower(builder, &self->conv, &layout, &stage->in[WEIGHTS]));
    if (c->math == CONV_DYNAMIC)
        PLAIT_TRY(staging_lower_ranges(builder, c, &stage->in[RANGES]));
    const size_t vectors =
        divide_up((size_t)c->across.out, self->spread) * self->array_bytes / 4 / self->lanes;
    stage->cycles = (double)stage->rows * ((double)vectors * (0.55 * (double)self->taps + 2) + 80);
    stage->weight_bytes = layout.bytes;
    return cpu_emit(builder, stage);
}
