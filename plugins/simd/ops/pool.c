/* AVERAGE_POOL_2D and MAX_POOL_2D. For each row of output, the window's rows are folded into one
 * line, and then the line's pixels into the output's. */
#include "common/movement.h"
#include "common/scratch.h"
#include "common/window.h"
#include "simd/ops/reduce.h"

/* Neighbouring output pixels whose windows have the same number of columns inside. */
typedef struct stretch {
    size_t first, pixels, column, taps;
} stretch;

typedef struct pool {
    const vector_kernels *kernels;
    const plait_tensor *x; /* Before any PAD. The window is over what comes after it. */
    window window;
    int32_t top, left;
    size_t channels;
    stretch *stretches;
    size_t stretch_count;
    fold_kind kind;
    bool averages, direct; /* If `direct`, the fold's result is the output. */
    map_step finish;
} pool;

typedef struct pool_scratch {
    ptrdiff_t *offsets;
    char *line, *result;
} pool_scratch;

static size_t lane_bytes(const pool *self)
{
    return self->kind == FOLD_BYTE_MAX ? 1 : 4;
}

static pool_scratch carve(const pool *self, scratch *block)
{
    const window *w = &self->window;
    const size_t pixel = self->channels * lane_bytes(self);
    pool_scratch areas;
    areas.line = SCRATCH_TAKE(block, char, round_up((size_t)w->x.in * pixel + CPU_SLACK_BYTES, 64));
    areas.result = SCRATCH_TAKE(block, char, (size_t)w->x.out *pixel + CPU_SLACK_BYTES);
    areas.offsets = SCRATCH_TAKE(block, ptrdiff_t, (size_t)MIN(w->y.taps, w->y.in));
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

static cpu_range reads(const cpu_stage *stage, size_t row)
{
    const pool *self = stage->state;
    const size_t out = (size_t)self->window.y.out, height = (size_t)self->x->dim[1];
    size_t padded;
    const cpu_range rows = image_rows(self, (int32_t)(row % out), &padded);
    return (cpu_range){ row / out * height + MIN(rows.first, height - 1),
                        row / out * height + MAX(rows.end, 1) };
}

/* The bits of a padded element in the line. A sum has had its zero points taken off. */
static uint32_t zero_in_line(const cpu_stage *stage)
{
    const pool *self = stage->state;
    return self->averages ? 0 : (uint32_t)stage->in->buffer->form.zero;
}

static uint32_t column_start(const cpu_stage *stage, size_t rows, size_t padded)
{
    const pool *self = stage->state;
    const cpu_form form = stage->in->buffer->form;
    if (self->averages)
        return -(uint32_t)rows * (uint32_t)form.zero;
    if (rows == padded)
        return self->kernels->fold[self->kind].identity;
    if (self->kind == FOLD_BYTE_MAX) /* That fold's bytes count up from the type's lowest. */
        return (uint32_t)(form.zero + (form.dtype == PLAIT_I8 ? 128 : 0)) * 0x1010101U;
    return zero_in_line(stage);
}

/* Returns the rows in the window. */
static size_t fold_rows(const cpu_stage *stage, const cpu_task *task, const pool_scratch *areas,
                        size_t row)
{
    const pool *self = stage->state;
    const size_t out = (size_t)self->window.y.out, first = row / out * (size_t)self->x->dim[1];
    size_t padded;
    const cpu_range rows = image_rows(self, (int32_t)(row % out), &padded);
    const char *from = cpu_data(task, stage->in);
    for (size_t r = rows.first; r < rows.end; r++)
        areas->offsets[r - rows.first] = cpu_row(task, stage->in, first + r) - from;
    self->kernels->fold[self->kind].columns(
        &(fold_job){ .to = areas->line + (size_t)self->left * self->channels * lane_bytes(self),
                     .from = from,
                     .dtype = stage->in->buffer->form.dtype,
                     .groups = 1,
                     .rows = rows.end - rows.first,
                     .columns = (size_t)self->x->dim[2] * self->channels,
                     .row_offsets = areas->offsets,
                     .start = column_start(stage, rows.end - rows.first, padded) });
    return padded;
}

static void fold_pixels(const cpu_stage *stage, const pool_scratch *areas, const stretch *s,
                        char *to)
{
    const pool *self = stage->state;
    const fold_kernels *fold = &self->kernels->fold[self->kind];
    const size_t pixel = self->channels * lane_bytes(self), stride = (size_t)self->window.x.stride;
    fold->columns(&(fold_job){ .to = to + s->first * pixel,
                               .from = areas->line + s->column * pixel,
                               .dtype = self->kind == FOLD_BYTE_MAX ? self->x->dtype : PLAIT_I32,
                               .groups = stride == 1 ? 1 : s->pixels,
                               .rows = s->taps,
                               .columns = stride == 1 ? s->pixels * self->channels : self->channels,
                               .group_stride = stride * pixel,
                               .row_stride = pixel,
                               .start = fold->identity,
                               .has_slack = to == areas->result });
}

static void finish_pixels(const cpu_stage *stage, const pool_scratch *areas, char *to,
                          const stretch *s, size_t rows)
{
    const pool *self = stage->state;
    const size_t first = s->first * self->channels, count = self->averages ? rows * s->taps : 1;
    map_step step = self->finish;
    step.k[0] = quant_is(self->x) ? quant_mean_factor(self->x, stage->node->out[0], count)
                                  : 1 / (float)count;
    cpu_apply(self->kernels, &step, to + first * cpu_element_bytes(stage->out),
              areas->result + first * 4, NULL, s->pixels * self->channels);
}

static void run(const cpu_stage *stage, const cpu_task *task)
{
    const pool *self = stage->state;
    const pool_scratch areas = carve(self, &(scratch){ task->scratch, 0 });
    const uint32_t zero = zero_in_line(stage);
    if (self->window.x.in > self->x->dim[2])
        self->kernels->move->copy_grid(
            &(grid){ .to = areas.line,
                     .from = (const char *)&zero,
                     .rows = 1,
                     .columns = (size_t)self->window.x.in * self->channels,
                     .element_bytes = lane_bytes(self) });
    for (size_t row = task->rows.first; row < task->rows.end; row++) {
        char *to = cpu_row(task, stage->out, row);
        const size_t rows = fold_rows(stage, task, &areas, row);
        for (const stretch *s = self->stretches; s < self->stretches + self->stretch_count; s++) {
            fold_pixels(stage, &areas, s, self->direct ? to : areas.result);
            if (!self->direct)
                finish_pixels(stage, &areas, to, s, rows);
        }
    }
}

static plait_status prepare(cpu_builder *builder, cpu_stage *stage)
{
    (void)builder;
    pool *self = stage->state;
    self->finish.in[0] = quant_is(self->x) ? PLAIT_I32 : PLAIT_F32;
    self->finish.shift[0] = -(float)(int32_t)zero_in_line(stage);
    self->finish.form = stage->out->buffer->form;
    scratch block = { 0 };
    (void)carve(self, &block);
    stage->scratch_bytes = block.used;
    return PLAIT_OK;
}

static plait_status find_stretches(cpu_builder *builder, pool *self)
{
    const window_axis *x = &self->window.x;
    ARENA_NEW(builder->arena, self->stretches, (size_t)MIN(x->out, (int64_t)x->taps + 2),
              builder->err);
    stretch *s = NULL;
    for (int32_t o = 0; o < x->out; o++) {
        const tap_range taps = window_taps_inside(x, o);
        const size_t count = (size_t)(taps.end - taps.first);
        if (!s || s->taps != (size_t)x->taps || count != s->taps) {
            s = &self->stretches[self->stretch_count++];
            *s = (stretch){ (size_t)o, 0, (size_t)((int64_t)o * x->stride + taps.first - x->before),
                            count };
        }
        s->pixels++;
    }
    return PLAIT_OK;
}

static void take_padding(cpu_builder *builder, pool *self)
{
    const plait_node *pad = cpu_producer(builder, self->x);
    if (!cpu_is_deferred(builder, self->x) || pad->op != PLAIT_OP_PAD || plait_optional(pad, 2))
        return;
    const plait_tensor *x = pad->in[0];
    if (x->dim[0] != self->x->dim[0] || x->dim[3] != self->x->dim[3] || !cpu_same_steps(x, self->x))
        return;
    const pad_amounts amounts = pad_amounts_of(pad, constant_values(pad).of);
    self->x = x;
    self->top = amounts.before[1];
    self->left = amounts.before[2];
    cpu_absorb(builder, pad);
}

static void choose_fold(pool *self, const plait_node *node)
{
    const plait_tensor *y = node->out[0];
    const map_step whole = cpu_step_into(MAP_SCALE, y, PLAIT_ACT_NONE);
    self->averages = node->op == PLAIT_OP_AVERAGE_POOL_2D;
    self->finish = cpu_step_into(MAP_SCALE, y, node->attrs->activation);
    self->direct = !self->averages && y->dtype != PLAIT_I16 && cpu_same_steps(self->x, y) &&
                   self->finish.min == whole.min && self->finish.max == whole.max;
    if (y->dtype == PLAIT_F32)
        self->kind = self->averages ? FOLD_SUM : FOLD_MAX_NUMBER;
    else if (self->averages)
        self->kind = FOLD_INT_SUM;
    else
        self->kind = self->direct ? FOLD_BYTE_MAX : FOLD_INT_MAX;
}

static double cycles_of(const cpu_builder *builder, const pool *self)
{
    const window *w = &self->window;
    const double taps = (double)w->x.in * (MIN(w->y.taps, w->y.in) + 1) +
                        (double)w->x.out * (MIN(w->x.taps, w->x.in) + 3);
    const double vectors =
        (double)(self->channels * lane_bytes(self)) / 4 / (double)builder->isa->lanes;
    return (double)self->x->dim[0] * w->y.out * (taps * vectors * 0.8 + 80);
}

static bool covers_all(const window_axis *axis)
{
    return axis->out == 1 && axis->taps - axis->before >= axis->in;
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_stage_type type = { "pool", sizeof(pool), prepare, run, reads };
    const plait_tensor *x = node->in[0], *y = node->out[0];
    const window w = window_of(node);
    if (node->op == PLAIT_OP_AVERAGE_POOL_2D && covers_all(&w.y) && covers_all(&w.x))
        return cpu_emit_reduction(builder, node, PLAIT_OP_MEAN, x, 1 << 1 | 1 << 2, y);
    cpu_stage *stage;
    PLAIT_TRY(cpu_stage_new(builder, &type, node, 1, 1, &stage));
    pool *self = stage->state;
    *self = (pool){ builder->isa->vector, x, w, .channels = (size_t)x->dim[3] };
    take_padding(builder, self);
    choose_fold(self, node);
    PLAIT_TRY(find_stretches(builder, self));
    stage->rows = cpu_natural_rows(y);
    stage->cycles = cycles_of(builder, self);
    PLAIT_TRY(cpu_read(builder, self->x, self->direct ? x->dtype : CPU_ANY_FORM,
                       cpu_natural_rows(self->x), stage->in));
    stage->in->windowed = true;
    PLAIT_TRY(cpu_write(builder, y, !self->direct, stage->rows, stage->out));
    return cpu_emit(builder, stage);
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
    return cpu_sum_fits(x, count) ? NULL : CPU_SUM_TOO_LONG;
}

const cpu_op cpu_pool = { validate, lower };
