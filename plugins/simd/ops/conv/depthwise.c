/* Depthwise convolution: choosing a micro-kernel, and cutting each row into runs for it. */
#include "simd/ops/conv/staging.h"
#include "simd/ops/conv/weights.h"

enum { COLUMN_CHUNK_ROWS = 64, BLOCK_GRAIN = 32 };

typedef enum method {
    SLIDING, /* Three, five or seven taps across: the micro-kernel shares inputs and meets the edges
                itself. */
    BY_TAP,  /* Any window: the pixels at the edges go one by one. */
    SPREAD,  /* Few channels: neighbouring pixels of a staged row count as further channels. */
    COLUMN,  /* One pixel wide: the staged rows count as the pixels of one. */
} method;

typedef struct depthwise {
    conv conv;
    method method;
    const depthwise_tiles *tiles;
    void (*special)(const depthwise_job *job); /* In their place; or NULL. */
    plait_dtype dtype;                         /* What the micro-kernel reads. */
    size_t lanes, spread, columns, taps;
    size_t array_bytes; /* The weights are followed by bias, scale and the bias's large part. */
    bool large_bias;
    cpu_epilogue epilogue;
    staging staging;
    size_t chunk_rows;
    size_t block_columns; /* For SLIDING: how many go down a chunk together. */
} depthwise;

static bool in_i16(const depthwise *self)
{
    return self->dtype == PLAIT_I16;
}

/* Of a weight, and of an input as the sliding micro-kernels read it. */
static size_t real_bytes(const conv *c)
{
    return conv_is_halved(c) ? sizeof(uint16_t) : sizeof(float);
}

static size_t vector_bytes(const depthwise *self)
{
    return self->lanes * real_bytes(&self->conv);
}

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
        if (c->operands.math != MATMUL_QUANTISED) {
            weights_store_real(c, memory, i, weights_real_bias(source, channel));
            continue;
        }
        const int32_t whole = (int32_t)weights_integer_bias(source, channel);
        const int32_t first = self->large_bias ? whole & 255 : whole;
        bias[i] = in_i16(self) ? float_from_bits((uint32_t)whole) : (float)first;
        rest[i] = (float)(whole - first);
        scale[i] = matmul_scale(&c->operands, channel);
    }
}

/* One tap of every column. */
static void read_tap(const weight_source *source, const depthwise *self, size_t tap, float *row)
{
    const conv *c = source->conv;
    weights_read_tap(source, tap, PLAIT_F32, row);
    for (size_t i = 0; c->operands.math == MATMUL_DYNAMIC && i < c->filters; i++)
        row[i] *= matmul_scale(&c->operands, i);
    for (size_t i = 0; in_i16(self) && i < c->filters; i++)
        row[i] = float_from_bits((uint32_t)(int32_t)row[i]);
    for (size_t i = c->filters; i < self->columns; i++)
        memcpy(&row[i], &row[i - c->filters], sizeof *row);
    for (size_t i = 0; conv_is_halved(c) && i < self->columns; i++)
        weights_store_real(c, row, i, row[i]);
}

static void fill(const weight_source *source, const void *context, char *memory, void *scratch)
{
    const depthwise *self = context;
    const size_t bytes = vector_bytes(self), whole = self->columns / self->lanes;
    for (size_t tap = 0; tap < self->taps; tap++) {
        read_tap(source, self, tap, scratch);
        char *to = memory + tap * bytes;
        source->ukernels->copy_rows(to, self->taps * bytes, scratch, bytes, whole, bytes);
        if (self->columns % self->lanes)
            memcpy(to + whole * self->taps * bytes,
                   (char *)scratch + self->columns * real_bytes(&self->conv) - bytes, bytes);
    }
    fill_arrays(source, self, memory + weight_bytes(self));
}

static weight_layout layout_of(const depthwise *self)
{
    return (weight_layout){ { 'd', self->lanes, self->spread, in_i16(self) },
                            weight_bytes(self) + 3 * self->array_bytes,
                            round_up(self->columns, self->lanes) * sizeof(float),
                            fill,
                            self };
}

/* A dilated row is several ordinary ones, interleaved. This is one of them, in columns. */
typedef struct phase {
    int64_t first, pixels, missing_before, missing_after;
} phase;

static phase phase_of(const window_axis *a, int32_t index)
{
    const int64_t step = a->dilation, first = index - a->before;
    const int64_t pixels = step == 1 ? a->out : (a->out - index + step - 1) / step;
    const int64_t beyond = first + ((pixels - 1) * a->stride + a->taps - 1) * step - (a->in - 1);
    if (step == 1)
        return (phase){ first, pixels, -first, beyond };
    return (phase){ first, pixels, (MAX(-first, 0) + step - 1) / step,
                    (MAX(beyond, 0) + step - 1) / step };
}

static bool is_wide(const depthwise_ukernels *ukernels, const window_axis *a)
{
    return ukernels->wide && a->taps == DEPTHWISE_WIDE_TAPS && a->stride == 1 &&
           a->out / a->dilation >= DEPTHWISE_WIDE_TAPS;
}

static bool can_slide(const depthwise_ukernels *ukernels, const window_axis *a)
{
    if ((a->taps != 3 && a->taps != 5 && !is_wide(ukernels, a)) || a->stride > 2 ||
        (a->stride > 1 && a->dilation > 1) || a->dilation > a->out)
        return false;
    for (int32_t i = 0; i < a->dilation; i++)
        if (MAX(phase_of(a, i).missing_before, phase_of(a, i).missing_after) > a->taps / 2)
            return false;
    return true;
}

static bool stages(const depthwise *self)
{
    return self->method == SPREAD || self->method == COLUMN ||
           self->conv.operands.math == MATMUL_DYNAMIC;
}

static void run_phases(const depthwise *self, const depthwise_job *whole)
{
    const window_axis *across = &self->conv.across;
    for (int32_t i = 0; i < across->dilation; i++) {
        const phase part = phase_of(across, i);
        depthwise_job job = *whole;
        job.start += part.first * (ptrdiff_t)job.in_stride;
        job.missing_before = part.missing_before;
        job.missing_after = part.missing_after;
        if (stages(self)) /* A staged row has its padding. */
            job.start += across->before * (ptrdiff_t)job.in_stride;
        job.pixels = (size_t)part.pixels;
        job.out += (size_t)i * job.out_stride;
        job.in_stride *= (size_t)across->dilation;
        job.out_stride *= (size_t)across->dilation;
        if (self->special && job.pixels >= DEPTHWISE_LINE_PIXELS)
            self->special(&job);
        else
            depthwise_run(self->tiles, &job);
    }
}

static void skip_columns(cpu_epilogue *epilogue, size_t count, size_t bytes)
{
    epilogue->bias = (const char *)epilogue->bias + count * bytes;
    if (epilogue->slope)
        epilogue->slope = (const char *)epilogue->slope + count * bytes;
    if (epilogue->scale)
        epilogue->scale += count;
    if (epilogue->real_bias)
        epilogue->real_bias += count;
}

/* The last block of channels takes what would be too few for another. */
static void run_sliding(const depthwise *self, const depthwise_job *whole)
{
    const size_t block = self->block_columns, bytes = real_bytes(&self->conv);
    depthwise_job job = *whole;
    cpu_epilogue epilogue = *whole->epilogue;
    job.epilogue = &epilogue;
    for (size_t left = self->columns; left; left -= job.channels) {
        job.channels = left < block + BLOCK_GRAIN ? left : block;
        run_phases(self, &job);
        job.start += (ptrdiff_t)(job.channels * bytes);
        job.weights += job.channels * self->taps * bytes;
        job.out += plait_dtype_bytes(epilogue.form.dtype, job.channels);
        skip_columns(&epilogue, job.channels, bytes);
    }
}

/* Runs `count` spreads from pixel `x` on, which all have the taps `inside`. */
static void run_taps(const depthwise *self, depthwise_job job, size_t x, size_t count,
                     tap_range inside, int32_t before)
{
    const window_axis *a = &self->conv.across;
    const int64_t column = (int64_t)x * a->stride + (int64_t)inside.first * a->dilation - before;
    job.start = inside.first < inside.end ? column * (ptrdiff_t)job.in_stride : 0;
    job.taps = (size_t)(inside.end - inside.first);
    job.tap_stride = job.in_stride * (size_t)a->dilation;
    job.weights += (size_t)inside.first * vector_bytes(self);
    job.pixels = count;
    job.out += x * job.out_stride;
    job.in_stride *= self->spread * (size_t)a->stride;
    job.out_stride *= self->spread;
    depthwise_run(self->tiles, &job);
}

static void run_by_tap(const depthwise *self, const depthwise_job *whole)
{
    const window_axis *a = &self->conv.across;
    const int64_t last_start = a->in - 1 - (int64_t)(a->taps - 1) * a->dilation + a->before;
    for (int32_t x = 0, end; x < a->out; x = end) {
        const tap_range inside = window_taps_inside(a, x);
        end = inside.end - inside.first == a->taps
                  ? (int32_t)MIN(last_start / a->stride + 1, a->out)
                  : x + 1;
        run_taps(self, *whole, (size_t)x, (size_t)(end - x), inside, a->before);
    }
}

static void run_spread(const depthwise *self, const depthwise_job *whole)
{
    const size_t width = (size_t)self->conv.across.out;
    const tap_range all = { 0, self->conv.across.taps };
    run_taps(self, *whole, 0, width / self->spread, all, 0);
    if (width % self->spread)
        run_taps(self, *whole, width - self->spread, 1, all, 0);
}

/* Lists the input rows of some output rows of one image. `staged` holds them, or is NULL. */
static void list_rows(const cpu_kernel *kernel, const cpu_task *task, cpu_range rows,
                      const char *staged, const char **list)
{
    const depthwise *self = kernel->state;
    const window_axis *down = &self->conv.down;
    const size_t image = (uint32_t)rows.first / (uint32_t)down->out;
    const size_t count = staging_rows(&self->staging, &self->conv, rows.end - rows.first);
    int64_t y = (int64_t)(rows.first - image * (size_t)down->out) * down->stride - down->before;
    for (size_t i = 0; i < count; i++, y += down->taps == 1 ? down->stride : 1)
        list[i] = y < 0 || y >= down->in ? NULL
                  : staged               ? staged + i * self->staging.row_bytes
                           : cpu_row(task, kernel->in, image * (size_t)down->in + (size_t)y);
}

static void run_column(const depthwise *self, const depthwise_job *whole)
{
    depthwise_job job = *whole;
    job.taps = whole->tap_rows;
    job.tap_stride = self->staging.tap_step * whole->in_stride;
    job.pixels = whole->rows;
    job.in_stride *= whole->row_step;
    job.rows = job.tap_rows = 1;
    depthwise_run(self->tiles, &job);
}

static size_t row_list_bytes(const depthwise *self)
{
    return round_up(staging_rows(&self->staging, &self->conv, self->chunk_rows) * sizeof(char *),
                    64);
}

static void run_rows(const cpu_kernel *kernel, const cpu_task *task, cpu_range rows,
                     const char *staged)
{
    static void (*const methods[])(const depthwise *,
                                   const depthwise_job *) = { run_sliding, run_by_tap, run_spread,
                                                              run_column };
    const depthwise *self = kernel->state;
    const conv *c = &self->conv;
    const char *weights = cpu_data(task, &kernel->in[CONV_PACKED]);
    const float *arrays = (const float *)(weights + weight_bytes(self));
    cpu_epilogue epilogue = self->epilogue;
    epilogue.bias = arrays;
    epilogue.scale = c->operands.math == MATMUL_QUANTISED ? arrays + self->array_bytes / 4 : NULL;
    epilogue.real_bias = self->large_bias ? arrays + self->array_bytes / 2 : NULL;
    if (self->method == COLUMN)
        *(const char **)task->scratch = staged;
    else
        list_rows(kernel, task, rows, staged, task->scratch);
    const depthwise_job job = { .in_rows = task->scratch,
                                .row_step = self->staging.row_step,
                                .tap_row_step = (size_t)c->down.dilation,
                                .tap_rows = c->filter_height,
                                .in_stride = self->staging.pixel_bytes,
                                .form = self->staging.form,
                                .weights = weights,
                                .weight_row_stride = c->filter_width * vector_bytes(self),
                                .weight_stride = self->taps * vector_bytes(self),
                                .channels = self->columns,
                                .out = cpu_row(task, kernel->out, rows.first),
                                .rows = rows.end - rows.first,
                                .out_stride = c->filters * cpu_element_bytes(kernel->out),
                                .out_row_stride = kernel->out->row_bytes,
                                .epilogue = &epilogue };
    methods[self->method](self, &job);
}

/* For dynamic range, staging leaves the floats that the quantised input stands for. */
static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const depthwise *self = kernel->state;
    char *staged = stages(self) ? (char *)task->scratch + row_list_bytes(self) : NULL;
    for (cpu_range rows = task->rows; rows.first < rows.end;) {
        const cpu_range chunk = staging_next_rows(&self->conv, rows, self->chunk_rows);
        if (self->conv.operands.math == MATMUL_DYNAMIC) {
            const dynamic_quant quant =
                staging_quant(task, &kernel->in[CONV_RANGES], &self->conv, chunk.first, true);
            staging_fill(&self->staging, kernel, task, chunk, &quant, staged);
        } else if (staged) {
            staging_fill(&self->staging, kernel, task, chunk, NULL, staged);
        }
        run_rows(kernel, task, chunk, staged);
        rows.first = chunk.end;
    }
}

/* A block's weights and input rows are to stay in the nearest cache for the next row of results. */
static size_t choose_block_columns(const cpu_builder *builder, const depthwise *self)
{
    const conv *c = &self->conv;
    const size_t floats = self->taps + (c->filter_height + 1) * (size_t)c->across.in;
    const size_t grains = builder->device->l1_bytes / 2 / (floats * real_bytes(c) * BLOCK_GRAIN);
    return grains && self->chunk_rows > 1 ? grains * BLOCK_GRAIN : self->columns;
}

/* Where a row takes several passes, a chunk of rows is to stay in cache between them. */
static plait_status prepare(cpu_builder *builder, cpu_kernel *kernel)
{
    depthwise *self = kernel->state;
    self->epilogue = conv_epilogue(&self->conv, kernel->out->buffer->form);
    self->staging = staging_of(builder, &self->conv, self->dtype);
    const size_t rows = staging_rows_in(&self->staging, &self->conv, builder->device->l2_bytes / 4);
    self->chunk_rows =
        MIN(MAX(rows, self->method == COLUMN ? COLUMN_CHUNK_ROWS : 4), kernel->band_rows);
    if (self->method == COLUMN)
        staging_skip_gaps(&self->staging, self->chunk_rows);
    self->block_columns = choose_block_columns(builder, self);
    kernel->scratch_bytes = row_list_bytes(self);
    if (stages(self))
        kernel->scratch_bytes += staging_bytes(&self->staging, &self->conv, self->chunk_rows);
    const weight_layout layout = layout_of(self);
    return weights_prepare(builder, &self->conv, &layout, &kernel->in[CONV_PACKED]);
}

/* How many pixels to lay side by side: more than one if a third of the lanes would be wasted, or
 * if the channels fill no vector of any instruction set. */
static size_t choose_spread(const conv *c, size_t lanes)
{
    if (c->across.stride > 1 ||
        (c->filters > 3 && 3 * c->filters > 2 * round_up(c->filters, lanes)))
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
    return conv_is_depthwise(c) &&
           c->filters * choose_spread(c, builder->isa->lanes) >= isa_of(builder, c)->lanes;
}

static bool has_large_bias(const depthwise *self)
{
    const plait_tensor *bias = self->conv.bias;
    if (self->conv.operands.math != MATMUL_QUANTISED || in_i16(self) || !bias)
        return false;
    for (size_t i = 0; bias->constant && i < self->conv.filters; i++)
        if (is_large(self, ((const int32_t *)bias->constant->data)[i]))
            return true;
    return !bias->constant;
}

/* Whether the columns of three taps fall in so few of the nearest cache's sets that a tile's lines
 * would be gone before their next vector of channels. */
static bool columns_crowd_cache(const cpu_builder *builder, const conv *c)
{
    enum { FEW_LINES = 16 };
    const size_t pixel = c->filters * real_bytes(c), apart = pixel * (size_t)c->across.dilation;
    return c->across.taps == 3 && c->across.stride == 1 && pixel % DEPTHWISE_LINE_BYTES == 0 &&
           apart % MAX(builder->device->l1_bytes / FEW_LINES, 1) == 0;
}

static depthwise describe(const cpu_builder *builder, const conv *c)
{
    const cpu_isa *isa = isa_of(builder, c);
    const depthwise_ukernels *ukernels = isa->ukernels->depthwise;
    depthwise self = { *c, BY_TAP, .lanes = isa->lanes,
                       .spread = choose_spread(c, builder->isa->lanes),
                       .taps = c->filter_height * c->filter_width };
    const bool i16 =
        c->operands.math == MATMUL_QUANTISED && (c->x->dtype == PLAIT_I16 || self.taps > 256);
    self.tiles = i16 ? &ukernels->i16 : &ukernels->any;
    self.dtype = i16 ? PLAIT_I16 : conv_is_halved(c) ? PLAIT_F16 : PLAIT_F32;
    self.columns = c->filters * self.spread;
    self.array_bytes = round_up(self.columns, self.lanes) * real_bytes(c);
    self.large_bias = has_large_bias(&self);
    const bool mostly_edges = c->across.out < 2 * c->across.taps && c->across.taps > 1;
    if (c->operands.math == MATMUL_QUANTISED && !i16 && c->across.out == 1 && c->down.out == 1 &&
        c->filters >= DEPTHWISE_PIXEL_VECTORS * self.lanes) {
        /* Each input is used once, so a copy as floats would not pay. */
        self.dtype = c->x->dtype;
        self.tiles = &ukernels->pixel;
    } else if (conv_is_column(c)) {
        self.method = COLUMN;
    } else if (self.spread == 1 && !i16 && can_slide(ukernels, &c->across)) {
        self.method = SLIDING;
        self.tiles = &ukernels->sliding[c->across.taps == 5][c->across.stride - 1];
        if (is_wide(ukernels, &c->across))
            self.special = ukernels->wide;
        else if (columns_crowd_cache(builder, c))
            self.special = ukernels->by_lines;
    } else if (self.spread > 1 || c->operands.math == MATMUL_DYNAMIC || mostly_edges) {
        self.method = SPREAD;
    }
    return self;
}

plait_status conv_lower_depthwise(cpu_builder *builder, const conv *c)
{
    static const cpu_kernel_type type = { "depthwise", sizeof(depthwise), prepare, run };
    const depthwise described = describe(builder, c);
    cpu_kernel *kernel;
    PLAIT_TRY(conv_kernel_new(builder, &type, c, CONV_RANGES + 1,
                              stages(&described) ? CPU_ANY_FORM : described.dtype, &kernel));
    depthwise *self = kernel->state;
    *self = described;
    const weight_layout layout = layout_of(self);
    PLAIT_TRY(weights_lower(builder, &self->conv, &layout, &kernel->in[CONV_PACKED]));
    if (c->operands.math == MATMUL_DYNAMIC)
        PLAIT_TRY(staging_lower_ranges(builder, c, &kernel->in[CONV_RANGES]));
    const size_t vectors =
        divide_up((size_t)c->across.out, self->spread) * self->array_bytes / vector_bytes(self);
    kernel->cycles = (double)kernel->rows *
                     ((double)vectors * (builder->costs->depthwise_tap * (double)self->taps +
                                         builder->costs->scale_vector) +
                      builder->costs->row / (self->method == COLUMN ? COLUMN_CHUNK_ROWS : 1));
    kernel->row_grain = self->method == COLUMN ? DEPTHWISE_MAX_TILE : 1;
    kernel->weight_bytes = layout.bytes;
    return cpu_emit(builder, kernel);
}
