/* AVERAGE_POOL_2D and MAX_POOL_2D. For each row of output, the window's rows are reduced into one
 * line, and then the line's pixels into the output's. The line has margins that change no result,
 * so every window is equally wide. */
#include "common/scratch.h"
#include "common/window.h"
#include "simd/ops/reduce/reduce.h"

/* Short rows are finished a batch at a time. */
enum { BATCH_ELEMENTS = 1024, MOST_BATCH = 16 };

typedef struct pool {
    const cpu_ukernels *ukernels;
    const plait_tensor *x; /* Before any PAD. The window is over what comes after it. */
    window window;
    int32_t top, left;
    size_t channels, pixel_bytes, line_pixels, batch;
    reduce_kind kind;
    const reduce_ukernels *across;
    bool averages, direct;  /* If `direct`, the reduction's result is the output. */
    eltwise_instr epilogue; /* A product if windows differ in how many columns are inside. */
} pool;

typedef struct pool_scratch {
    ptrdiff_t *offsets;
    char *line, *result;
    float *factors;
    size_t factor_rows[MOST_BATCH]; /* The height of the windows that each row of them is for. */
} pool_scratch;

static size_t row_elements(const pool *self)
{
    return (size_t)self->window.x.out * self->channels;
}

static size_t line_bytes(const pool *self)
{
    return self->line_pixels * self->pixel_bytes;
}

static pool_scratch carve(const pool *self, scratch *block)
{
    const window_axis *y = &self->window.y;
    const size_t floats = round_up(self->batch * row_elements(self), 16) + CPU_SLACK_BYTES / 4;
    pool_scratch areas = { 0 };
    areas.result = (char *)SCRATCH_TAKE(block, float, floats);
    areas.factors = SCRATCH_TAKE(block, float, self->averages ? floats : 0);
    areas.line = SCRATCH_TAKE(block, char, self->batch *line_bytes(self) + CPU_SLACK_BYTES);
    areas.offsets = SCRATCH_TAKE(block, ptrdiff_t, (size_t)MIN(y->taps, y->in));
    return areas;
}

/* The rows of one image that a row of output reads, and how many there are with a PAD's. */
static cpu_range image_rows(const pool *self, int32_t row, size_t *padded)
{
    const window_axis *y = &self->window.y;
    const int64_t start = (int64_t)row * y->stride - y->before, height = self->x->dim[1];
    *padded = (size_t)(MIN(start + y->taps, y->in) - MAX(start, 0));
    return (cpu_range){ (size_t)CLAMP(start - self->top, 0, height),
                        (size_t)CLAMP(start + y->taps - self->top, 0, height) };
}

static cpu_range reads(const cpu_kernel *kernel, size_t row)
{
    const pool *self = kernel->state;
    const size_t out = (size_t)self->window.y.out, height = (size_t)self->x->dim[1];
    size_t padded;
    const cpu_range rows = image_rows(self, (int32_t)(row % out), &padded);
    return (cpu_range){ row / out * height + MIN(rows.first, height - 1),
                        row / out * height + MAX(rows.end, 1) };
}

/* The bits of a padded element in the line. A sum has had its zero points taken off. */
static uint32_t zero_in_line(const cpu_kernel *kernel)
{
    const pool *self = kernel->state;
    return self->averages ? 0 : (uint32_t)kernel->in->buffer->form.zero;
}

static uint32_t column_start(const cpu_kernel *kernel, size_t rows, size_t padded)
{
    const pool *self = kernel->state;
    const cpu_form form = kernel->in->buffer->form;
    if (self->averages)
        return -(uint32_t)rows * (uint32_t)form.zero;
    if (rows == padded)
        return (uint32_t)self->across->identity;
    if (self->kind == REDUCE_BYTE_MAX) /* That reduction's bytes count up from the type's lowest. */
        return (uint32_t)(form.zero + (form.dtype == PLAIT_I8 ? 128 : 0)) * 0x1010101U;
    return zero_in_line(kernel);
}

/* Returns the rows in the window. */
static size_t reduce_rows(const cpu_kernel *kernel, const cpu_task *task, const pool_scratch *areas,
                          size_t row, char *line)
{
    const pool *self = kernel->state;
    const uint32_t out = (uint32_t)self->window.y.out;
    const size_t first = (uint32_t)row / out * (size_t)self->x->dim[1];
    size_t padded;
    const cpu_range rows = image_rows(self, (int32_t)((uint32_t)row % out), &padded);
    const char *from = cpu_data(task, kernel->in);
    for (size_t r = rows.first; r < rows.end; r++)
        areas->offsets[r - rows.first] = cpu_row(task, kernel->in, first + r) - from;
    self->ukernels->reduce[self->kind].columns(&(reduce_job){
        .to = line + (size_t)(self->window.x.before + self->left) * self->pixel_bytes,
        .from = from,
        .dtype = kernel->in->buffer->form.dtype,
        .groups = 1,
        .rows = rows.end - rows.first,
        .columns = (size_t)self->x->dim[2] * self->channels,
        .row_offsets = areas->offsets,
        .start = column_start(kernel, rows.end - rows.first, padded) });
    return padded;
}

static void reduce_pixels(const pool *self, const char *line, char *to, size_t lines,
                          bool has_slack)
{
    const window_axis *x = &self->window.x;
    reduce_job job = { .to = to,
                       .from = line,
                       .dtype = self->kind == REDUCE_BYTE_MAX ? self->x->dtype : PLAIT_I32,
                       .groups = x->stride == 1 ? lines : (size_t)x->out,
                       .rows = (size_t)x->taps,
                       .columns = x->stride == 1 ? row_elements(self) : self->channels,
                       .group_stride = x->stride == 1 ? line_bytes(self)
                                                      : (size_t)x->stride * self->pixel_bytes,
                       .row_stride = self->pixel_bytes,
                       .start = self->across->identity,
                       .has_slack = has_slack };
    for (size_t i = 0; i < (x->stride == 1 ? 1 : lines); i++) {
        job.to = to + i * (size_t)x->out * self->pixel_bytes;
        job.from = line + i * line_bytes(self);
        self->across->columns(&job);
    }
}

static void fill(const pool *self, void *to, const void *value, size_t bytes, size_t pixels)
{
    move_fill(self->ukernels->move, to, value, pixels * self->channels, bytes);
}

static float factor_of(const cpu_kernel *kernel, size_t count)
{
    const pool *self = kernel->state;
    return quant_is(self->x) ? quant_mean_factor(self->x, kernel->node->out[0], count)
                             : 1 / (float)count;
}

static size_t columns_inside(const window_axis *x, int32_t pixel)
{
    const int64_t start = (int64_t)pixel * x->stride - x->before;
    return (size_t)(MIN(start + x->taps, x->in) - MAX(start, 0));
}

/* For one row of a batch, whose windows are `rows` high. */
static void set_factors(const cpu_kernel *kernel, pool_scratch *areas, size_t slot, size_t rows)
{
    const pool *self = kernel->state;
    const window_axis *x = &self->window.x;
    float *factors = areas->factors + slot * row_elements(self);
    if (areas->factor_rows[slot] == rows)
        return;
    areas->factor_rows[slot] = rows;
    if (slot && areas->factor_rows[slot - 1] == rows) {
        memcpy(factors, factors - row_elements(self), row_elements(self) * sizeof *factors);
        return;
    }
    for (int32_t first = 0, end = 0; first < x->out; first = end) {
        const size_t columns = columns_inside(x, first);
        while (end < x->out && columns_inside(x, end) == columns)
            end++;
        fill(self, factors + (size_t)first * self->channels,
             &(float){ factor_of(kernel, rows * columns) }, sizeof *factors, (size_t)(end - first));
    }
}

/* The margins, and within them the zeros of a PAD. */
static void clear_lines(const cpu_kernel *kernel, char *line, size_t lines)
{
    const pool *self = kernel->state;
    const window_axis *x = &self->window.x;
    const size_t bytes = reduce_result_bytes(self->kind);
    const uint64_t identity = self->across->identity ^ (bytes == 1 && self->x->dtype == PLAIT_I8)
                                                           << 7;
    if (self->line_pixels > (size_t)x->in)
        fill(self, line, &identity, bytes, lines * self->line_pixels);
    for (size_t i = 0; x->in > self->x->dim[2] && i < lines; i++, line += line_bytes(self))
        fill(self, line + (size_t)x->before * self->pixel_bytes,
             &(uint32_t){ zero_in_line(kernel) }, bytes, (size_t)x->in);
}

static void run_batch(const cpu_kernel *kernel, const cpu_task *task, pool_scratch *areas,
                      cpu_range rows)
{
    const pool *self = kernel->state;
    const size_t row_bytes = (size_t)self->window.x.out * self->pixel_bytes,
                 count = rows.end - rows.first;
    const bool in_place = self->direct && self->pixel_bytes >= CPU_SLACK_BYTES,
               varies = self->epilogue.code != ELTWISE_SCALE;
    char *to = cpu_row(task, kernel->out, rows.first);
    size_t height = 0;
    for (size_t slot = 0; slot < count; slot++) {
        height = reduce_rows(kernel, task, areas, rows.first + slot,
                             areas->line + slot * line_bytes(self));
        if (varies)
            set_factors(kernel, areas, slot, height);
    }
    const size_t members = self->averages ? height * (size_t)self->window.x.taps : 1;

    reduce_pixels(self, areas->line, in_place ? to : areas->result, count, !in_place);
    if (self->direct && !in_place)
        memcpy(to, areas->result, count * row_bytes);

    if (self->direct)
        return;
    eltwise_instr instr = self->epilogue;
    if (!varies)
        instr.k[0] = factor_of(kernel, members);
    eltwise_apply(self->ukernels, &instr, to, areas->result, varies ? areas->factors : NULL,
                  count * row_elements(self));
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const pool *self = kernel->state;
    pool_scratch areas = carve(self, &(scratch){ task->scratch, 0 });
    clear_lines(kernel, areas.line, MIN(self->batch, task->rows.end - task->rows.first));
    for (size_t row = task->rows.first; row < task->rows.end; row += self->batch)
        run_batch(kernel, task, &areas, (cpu_range){ row, MIN(row + self->batch, task->rows.end) });
}

static plait_status prepare(cpu_builder *builder, cpu_kernel *kernel)
{
    (void)builder;
    pool *self = kernel->state;
    self->epilogue.in[0] = quant_is(self->x) ? PLAIT_I32 : PLAIT_F32;
    self->epilogue.shift[0] = -(float)(int32_t)zero_in_line(kernel);
    self->epilogue.form = kernel->out->buffer->form;
    scratch block = { 0 };
    (void)carve(self, &block);
    kernel->scratch_bytes = block.used;
    return PLAIT_OK;
}

static bool passes_edge(const window_axis *axis)
{
    return axis->before || (int64_t)(axis->out - 1) * axis->stride + axis->taps > axis->in;
}

/* Drops the taps that no window has inside, which bounds the margins. */
static void lay_out_line(const cpu_builder *builder, pool *self)
{
    window_axis *x = &self->window.x;
    const int64_t last = (int64_t)(x->out - 1) * x->stride, before = MIN(x->before, last);
    x->taps = (int32_t)MIN(x->taps - (x->before - before), x->in + before);
    x->before = (int32_t)before;
    self->line_pixels = (size_t)MAX(last + x->taps, before + x->in);
    self->pixel_bytes = self->channels * reduce_result_bytes(self->kind);
    self->batch = CLAMP(BATCH_ELEMENTS / (self->line_pixels * self->channels), 1, MOST_BATCH);
    const cpu_isa *isa =
        x->stride > 1 ? cpu_isa_for(builder->isa, self->pixel_bytes / 4) : builder->isa;
    self->across = &isa->ukernels->reduce[self->kind];
    if (self->averages && (passes_edge(x) || (self->batch > 1 && passes_edge(&self->window.y))))
        self->epilogue.code = self->kind == REDUCE_SUM ? ELTWISE_MULTIPLY : ELTWISE_PRODUCT;
}

static void choose_reduction(pool *self, const plait_node *node)
{
    const plait_tensor *y = node->out[0];
    const eltwise_instr whole = eltwise_instr_into(ELTWISE_SCALE, y, PLAIT_ACT_NONE);
    self->averages = node->op == PLAIT_OP_AVERAGE_POOL_2D;
    self->epilogue = eltwise_instr_into(ELTWISE_SCALE, y, node->attrs->activation);
    self->direct = !self->averages && y->dtype != PLAIT_I16 && cpu_same_quantisation(self->x, y) &&
                   self->epilogue.min == whole.min && self->epilogue.max == whole.max;
    if (y->dtype == PLAIT_F16) /* Its maxima are direct, and take two channels for one float. */
        self->channels /= 2;
    if (y->dtype == PLAIT_F32 || y->dtype == PLAIT_F16)
        self->kind = self->averages ? REDUCE_SUM : REDUCE_MAX_NUMBER;
    else if (self->averages)
        self->kind = REDUCE_INT_SUM;
    else
        self->kind = self->direct ? REDUCE_BYTE_MAX : REDUCE_INT_MAX;
}

static double cycles_of(const cpu_builder *builder, const pool *self)
{
    const window *w = &self->window;
    const double taps = (double)w->x.in * (MIN(w->y.taps, w->y.in) + 1) +
                        (double)w->x.out * (MIN(w->x.taps, w->x.in) + 3);
    const double vectors = (double)self->pixel_bytes / 4 / (double)builder->isa->lanes;
    return (double)self->x->dim[0] * w->y.out *
           (taps * vectors * builder->costs->pool_tap + builder->costs->row);
}

static bool covers_all(const window_axis *axis)
{
    return axis->out == 1 && axis->taps - axis->before >= axis->in;
}

/* A mean of each whole image is a reduction, and any other pool has a window. */
static bool has_window(const plait_node *node)
{
    const window w = window_of(node);
    return node->op != PLAIT_OP_AVERAGE_POOL_2D || !covers_all(&w.y) || !covers_all(&w.x);
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "pool", sizeof(pool), prepare, run };
    const plait_tensor *x = node->in[0], *y = node->out[0];
    if (!has_window(node))
        return cpu_emit_reduction(builder, node, PLAIT_OP_MEAN, x, 1 << 1 | 1 << 2, y);
    const cpu_fused fused = cpu_fused_of(builder, node);
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 1, 1, &kernel));
    pool *self = kernel->state;
    *self = (pool){ builder->isa->ukernels, fused.unpadded ? fused.unpadded : x,
                    window_of(node),        fused.pad_top,
                    fused.pad_left,         (size_t)x->dim[3] };
    choose_reduction(self, node);
    lay_out_line(builder, self);
    kernel->rows = cpu_image_lines(y);
    kernel->cycles = cycles_of(builder, self);
    *kernel->in =
        cpu_read(self->x, self->direct ? x->dtype : CPU_ANY_FORM, cpu_image_lines(self->x));
    kernel->in->window = reads;
    *kernel->out = cpu_write(y, !self->direct, kernel->rows);
    return cpu_emit(builder, kernel);
}

static const char *validate(const plait_node *node)
{
    const plait_tensor *x = node->in[0];
    const plait_attrs *a = node->attrs;
    if (!cpu_is_real(x) || !cpu_is_real(node->out[0]))
        return CPU_NOT_REAL;
    if (!activation_is_clamp(a->activation))
        return "only a clamp can be fused";
    const size_t count = (size_t)MIN(a->filter_h, x->dim[1]) * (size_t)MIN(a->filter_w, x->dim[2]);
    const bool sums = node->op == PLAIT_OP_AVERAGE_POOL_2D && has_window(node);
    return sums && !cpu_sum_fits(x, count) ? "its sums might not fit 32 bits" : NULL;
}

const cpu_op cpu_pool = { validate, lower, .takes_pad = has_window };
