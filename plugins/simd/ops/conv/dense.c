/* A convolution as a matrix product whose rows are read straight from the image: a row of A is
 * one run of bytes for each row of taps. Nothing is unfolded. */
#include "simd/ops/conv/filter.h"
#include "simd/ops/conv/redo.h"
#include "simd/ops/conv/staging.h"

typedef struct dense {
    conv conv;
    filter filter;
    staging staging;
    cpu_epilogue epilogue;
    bool in_place;                 /* The input needs no staging. */
    bool flat;                     /* And its pixels are simply the rows of A. */
    bool redoes;                   /* Its results are searched for NaN, which may have spread. */
    size_t chunk_rows, row_pixels; /* A pixel here is a whole spread. */
    int32_t *pixel_offsets, *segment_offsets;
    size_t terms_at, work_at, redo_at; /* In scratch, after the staged rows. */
} dense;

static size_t chunk_pixels(const dense *self)
{
    return self->chunk_rows * self->row_pixels;
}

static void advance_output(gemm_job *job, size_t bytes)
{
    job->c = (char *)job->c + bytes;
    if (job->residual)
        job->residual = (const char *)job->residual + bytes;
}

/* One part's share of every pack. The job's rows begin at pixel `first` of the task's rows. */
static void run_packs(const cpu_kernel *kernel, const cpu_task *task, gemm_job job, size_t first,
                      size_t parts)
{
    const dense *self = kernel->state;
    const filter *f = &self->filter;
    gemm_share share = { cpu_share(job.m, parts > 1 ? task->part : 0, parts),
                         { 0, f->matmul.plan.vectors } };
    if (f->spread == 1 && !self->redoes)
        share = gemm_share_of(&f->matmul.plan, job.m, task->part, parts);
    cpu_epilogue epilogue = self->epilogue;
    job.epilogue = &epilogue;
    for (size_t pack = 0; pack < f->packs; pack++) {
        matmul_arrays(&f->matmul, job.packed, &epilogue);
        matmul_run(&f->matmul, &job, share);
        job.a = (const char *)job.a + plait_dtype_bytes(self->staging.form.dtype, f->in_channels);
        job.packed = (const char *)job.packed + f->matmul.bytes;
        advance_output(&job, f->out_channels * cpu_element_bytes(kernel->out));
        if (epilogue.slope)
            epilogue.slope = (const float *)epilogue.slope + f->out_channels;
    }
    if (self->redoes)
        redo_nans(kernel, task, self->redo_at,
                  (cpu_range){ first + share.rows.first * f->spread,
                               first + share.rows.end * f->spread });
}

/* A spread that does not divide the row steps back to end with it. The last part does that, since
 * it has the pixels that are written twice. */
static void run_ragged(const cpu_kernel *kernel, const cpu_task *task, gemm_job job, size_t first,
                       size_t parts)
{
    const dense *self = kernel->state;
    const size_t width = (size_t)self->conv.across.out, row_bytes = kernel->out->row_bytes;
    for (size_t rows = job.m / self->row_pixels; rows; rows--, first += width) {
        gemm_job piece = job;
        piece.m = self->row_pixels - 1;
        run_packs(kernel, task, piece, first, parts);
        piece.m = 1;
        piece.a_offsets += self->row_pixels - 1;
        advance_output(&piece, row_bytes - job.c_stride);
        if (parts == 1 || task->part == parts - 1)
            run_packs(kernel, task, piece, first + width - self->filter.spread, 1);
        job.a_offsets += self->row_pixels;
        advance_output(&job, row_bytes);
    }
}

/* Quantises the input on the fly, and gives each pixel its scale and its zero point's term. */
static void load_dynamic(const cpu_kernel *kernel, const cpu_task *task, cpu_range rows,
                         gemm_job *job)
{
    const dense *self = kernel->state;
    const staging *s = &self->staging;
    float *scales = (float *)((char *)task->scratch + self->terms_at);
    int32_t *terms = (int32_t *)scales + chunk_pixels(self);
    const matmul *mm = &self->filter.matmul;
    if (kernel->in[CONV_RANGES].tensor) {
        const dynamic_quant quant = staging_quant(task, &kernel->in[CONV_RANGES], &self->conv,
                                                  rows.first, mm->operands.asymmetric);
        staging_fill(s, kernel, task, rows, &quant, task->scratch);
        const int32_t term = matmul_row_term(mm, quant);
        for (size_t i = 0; i < job->m; i++) {
            scales[i] = quant.scale;
            terms[i] = term;
        }
    } else {
        for (size_t i = 0; i < job->m; i++)
            matmul_load_row(mm, (char *)task->scratch + i * s->row_bytes,
                            cpu_row(task, kernel->in, rows.first + i), kernel->in->buffer->form,
                            self->conv.in_channels, &scales[i], &terms[i]);
    }
    job->row_scale = scales;
    job->row_term = terms;
    job->row_term_stride = sizeof *terms;
}

static void run_chunk(const cpu_kernel *kernel, const cpu_task *task, cpu_range rows, size_t parts)
{
    const dense *self = kernel->state;
    const conv *c = &self->conv;
    const filter *f = &self->filter;
    const size_t out_bytes = cpu_element_bytes(kernel->out);
    gemm_job job = { .m = (rows.end - rows.first) * self->row_pixels,
                     .a = task->scratch,
                     .a_stride = self->staging.pixel_bytes,
                     .a_offsets = self->pixel_offsets,
                     .segment_offsets = self->segment_offsets,
                     .packed = cpu_data(task, &kernel->in[CONV_PACKED]),
                     .c = cpu_row(task, kernel->out, rows.first),
                     .c_stride = f->spread * c->out_channels * out_bytes,
                     .work = (char *)task->scratch + self->work_at };
    if (c->positions)
        job.packed = (const char *)job.packed + rows.first % c->positions * f->matmul.bytes;
    if (c->residual)
        job.residual = cpu_row(task, &kernel->in[CONV_RESIDUAL], rows.first);
    if (self->in_place)
        job.a = cpu_row(task, kernel->in,
                        self->flat ? rows.first : conv_reads(kernel, rows.first).first);
    else if (c->operands.math == MATMUL_DYNAMIC)
        load_dynamic(kernel, task, rows, &job);
    else
        staging_fill(&self->staging, kernel, task, rows, NULL, task->scratch);

    const size_t first = (rows.first - task->rows.first) * (size_t)c->across.out;
    if (self->row_pixels * f->spread == (size_t)c->across.out)
        run_packs(kernel, task, job, first, parts);
    else
        run_ragged(kernel, task, job, first, parts);
}

/* Threads that would share each product by rows anyway take rows of the image, and copy less. */
static bool shares_by_rows(const dense *self, size_t rows, size_t parts)
{
    return !self->flat && rows >= 6 * parts &&
           gemm_share_of(&self->filter.matmul.plan, rows * self->row_pixels, 0, parts)
                   .vectors.end == self->filter.matmul.plan.vectors;
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const dense *self = kernel->state;
    cpu_range rows = task->rows;
    size_t parts = task->parts;
    if (parts > 1 && shares_by_rows(self, rows.end, parts)) {
        rows = cpu_share(rows.end, task->part, parts);
        parts = 1;
    }
    while (rows.first < rows.end) {
        const cpu_range chunk =
            self->flat ? (cpu_range){ rows.first, MIN(rows.end, rows.first + self->chunk_rows) }
                       : staging_next_rows(&self->conv, rows, self->chunk_rows);
        run_chunk(kernel, task, chunk, parts);
        rows.first = chunk.end;
    }
}

static bool is_padded(const window_axis *axis)
{
    return axis->before ||
           (int64_t)(axis->out - 1) * axis->stride + (int64_t)(axis->taps - 1) * axis->dilation >=
               axis->in;
}

static void choose_reading(dense *self, const cpu_port *x)
{
    const conv *c = &self->conv;
    const cpu_place place = x->buffer->place;
    const bool whole_units =
        conv_is_halved(c) ||
        plait_dtype_bytes(self->staging.form.dtype, self->filter.in_channels) % 4 == 0;
    self->in_place = c->operands.math != MATMUL_DYNAMIC &&
                     x->buffer->form.dtype == self->staging.form.dtype && !is_padded(&c->down) &&
                     !is_padded(&c->across) && (x->has_slack || whole_units) &&
                     (place != CPU_IN_RING || !x->window);
    self->flat = self->in_place && conv_is_pointwise(c);
    if (self->in_place) {
        self->staging.row_bytes = x->row_bytes;
        self->staging.row_step = (size_t)c->down.stride;
    }
}

static plait_status list_offsets(cpu_builder *builder, dense *self)
{
    const conv *c = &self->conv;
    const staging *s = &self->staging;
    const filter *f = &self->filter;
    ARENA_NEW(builder->arena, self->pixel_offsets, chunk_pixels(self), builder->err);
    ARENA_NEW(builder->arena, self->segment_offsets, f->matmul.plan.segments, builder->err);
    int32_t *offset = self->pixel_offsets;
    for (size_t y = 0; y < self->chunk_rows; y++)
        for (size_t i = 0; i < self->row_pixels; i++) {
            const size_t x = MIN(i * f->spread, (size_t)c->across.out - f->spread);
            *offset++ = (int32_t)(y * s->row_step * s->row_bytes +
                                  x * (size_t)c->across.stride * s->pixel_bytes);
        }
    const size_t per_row = f->segment_is_tap ? (size_t)c->across.taps : 1;
    for (size_t i = 0; i < f->matmul.plan.segments; i++)
        self->segment_offsets[i] =
            (int32_t)(i / per_row * s->tap_step * s->row_bytes +
                      i % per_row * (size_t)c->across.dilation * s->pixel_bytes);
    return PLAIT_OK;
}

/* Staged rows should stay in the nearest cache, unless large weights make each chunk costly. */
static size_t choose_chunk_rows(const cpu_builder *builder, const cpu_kernel *kernel)
{
    const dense *self = kernel->state;
    if (self->conv.positions)
        return 1;
    if (self->flat && !self->filter.matmul.sums.n)
        return kernel->band_rows;
    const bool heavy = kernel->weight_bytes > builder->device->l2_bytes / 4;
    const size_t bytes = heavy ? builder->device->l2_bytes / 2 : builder->device->l1_bytes / 2;
    const size_t rows = MAX(staging_rows_in(&self->staging, &self->conv, bytes),
                            MAX(divide_up(96, self->row_pixels), (size_t)self->conv.down.taps / 2));
    const size_t most =
        self->flat ? kernel->band_rows : MIN(kernel->band_rows, (size_t)self->conv.down.out);
    return divide_up(most, divide_up(most, rows));
}

static plait_status prepare(cpu_builder *builder, cpu_kernel *kernel)
{
    dense *self = kernel->state;
    const conv *c = &self->conv;
    self->epilogue = conv_epilogue(&self->conv, kernel->out->buffer->form);
    self->staging = staging_of(builder, c, self->filter.matmul.plan.ukernels->a_dtype);
    self->row_pixels = divide_up((size_t)c->across.out, self->filter.spread);
    choose_reading(self, kernel->in);

    self->chunk_rows = choose_chunk_rows(builder, kernel);
    if (!self->in_place)
        staging_skip_gaps(&self->staging, self->chunk_rows);
    if (!self->flat)
        PLAIT_TRY(list_offsets(builder, self));
    self->terms_at = self->in_place ? 0 : staging_bytes(&self->staging, c, self->chunk_rows);
    const size_t term_bytes =
        c->operands.math == MATMUL_DYNAMIC ? sizeof(float) + sizeof(int32_t) : 0;
    self->work_at = round_up(self->terms_at + chunk_pixels(self) * term_bytes, 64);
    kernel->scratch_bytes = self->redo_at =
        self->work_at + matmul_work_bytes(&self->filter.matmul, chunk_pixels(self));
    if (self->redoes) {
        kernel->scratch_bytes += redo_scratch_bytes(c);
        PLAIT_TRY(redo_keep_weights(builder, kernel));
    }
    const weight_layout layout = filter_layout(&self->filter, c);
    return weights_prepare(builder, c, &layout, &kernel->in[CONV_PACKED]);
}

double conv_dense_cycles(const cpu_builder *builder, const conv *c)
{
    const filter f = filter_of(builder, c);
    const size_t row_pixels = divide_up((size_t)c->across.out, f.spread);
    return c->positions ? (double)conv_rows(c) * gemm_cycles(&f.matmul.plan, row_pixels + 2)
                        : filter_cycles(&f, c);
}

plait_status conv_lower_dense(cpu_builder *builder, const conv *c)
{
    static const cpu_kernel_type types[] = { { "conv", sizeof(dense), prepare, run },
                                             { "matmul", sizeof(dense), prepare, run } };
    const filter f = filter_of(builder, c);
    const bool pointwise = conv_is_pointwise(c), dynamic = c->operands.math == MATMUL_DYNAMIC;
    const bool redoes = filter_has_padding(&f, c) && !c->positions;
    cpu_kernel *kernel;
    PLAIT_TRY(conv_kernel_new(
        builder, &types[pointwise], c, redoes ? CONV_PORT_COUNT : CONV_RANGES + 1,
        pointwise && !dynamic ? f.matmul.plan.ukernels->a_dtype : CPU_ANY_FORM, &kernel));
    dense *self = kernel->state;
    self->filter = f;
    self->redoes = redoes;
    if (redoes)
        redo_read_weights(kernel);
    const weight_layout layout = filter_layout(&self->filter, c);
    PLAIT_TRY(weights_lower(builder, &self->conv, &layout, &kernel->in[CONV_PACKED]));
    if (c->residual)
        kernel->in[CONV_RESIDUAL] = cpu_read(c->residual, c->y->dtype, kernel->rows);
    if (dynamic && c->node->op != PLAIT_OP_FULLY_CONNECTED)
        PLAIT_TRY(staging_lower_ranges(builder, c, &kernel->in[CONV_RANGES]));
    kernel->cycles = filter_cycles(&f, c);
    kernel->weight_bytes = MAX(c->positions, 1) * layout.bytes;
    kernel->row_grain = divide_up(
        f.matmul.plan.kept.total ? 8 * builder->isa->lanes : 24 * f.spread, (size_t)c->across.out);
    kernel->splits_itself = !c->positions;
    return cpu_emit(builder, kernel);
}
