/* SDPA, one panel of queries at a time, with the queries along the lanes.
 *
 * The scores K Q^T are then already packed for the second product, V^T P. No lane is wasted on an
 * odd head size, the softmax never works across lanes, and its division waits for the result. Keys
 * come a block at a time, so that their scores stay in the first-level cache. */
#include "common/scratch.h"
#include "simd/matmul/gemm.h"
#include "simd/ops/attention/sdpa.h"

#include <float.h>

/* A multiple of every tile's height and of a vector. */
enum { BLOCK_GRAIN = 48 };

typedef struct panel {
    size_t queries;
    gemm_plan scores, mix;
} panel;

typedef struct panels {
    sdpa sdpa;
    matrices y;
    panel usual, last; /* A head's last may be narrower. */
    size_t count;      /* Of one head. */
    size_t block;      /* Of keys. */
} panels;

typedef struct workspace {
    float *queries, *scores, *mask, *mixed[2], *tops, *sums, *factors;
    float *keys, *values; /* Each block of values is transposed. */
} workspace;

/* Whether the mask differs from one query to the next. */
static bool mask_varies(const sdpa *self)
{
    return self->in[MASK].each.row_stride && self->queries > 1;
}

static workspace carve(const panels *self, scratch *block)
{
    const sdpa *sizes = &self->sdpa;
    const size_t width = self->usual.queries;
    workspace w;
    w.queries = SCRATCH_TAKE(block, float, sizes->depth *width);
    w.scores = SCRATCH_TAKE(block, float, self->block *width);
    w.mask = SCRATCH_TAKE(block, float, mask_varies(sizes) ? self->block *width : 0);
    for (int i = 0; i < 2; i++)
        w.mixed[i] = SCRATCH_TAKE(block, float, sizes->width *width);
    w.tops = SCRATCH_TAKE(block, float, width);
    w.sums = SCRATCH_TAKE(block, float, width);
    w.factors = SCRATCH_TAKE(block, float, width);
    w.values = SCRATCH_TAKE(block, float, round_up(sizes->keys, self->block) * sizes->width);
    w.keys = SCRATCH_TAKE(block, float, sizes->keys * sizes->depth);
    return w;
}

/* Only the first `depth` columns of A count. */
static void multiply(gemm_plan plan, gemm_job job, size_t depth)
{
    job.a_stride = plan.units * sizeof(float);
    job.c_stride = plan.n * sizeof(float);
    job.epilogue = &(cpu_epilogue){ 0 };
    plan.units = depth;
    gemm_run(&plan, &job);
}

/* What a task has already copied, since heads may share keys and values. */
typedef struct memo {
    const char *keys, *values;
    size_t copied;
    size_t ordinary; /* How many of the first keys and values have passed are_ordinary. */
} memo;

static void copy_keys_and_values(const panels *self, const workspace *w, memo *known, matrix k,
                                 matrix v, size_t keys)
{
    const sdpa *sizes = &self->sdpa;
    for (size_t count; known->copied < keys; known->copied += count) {
        const size_t done = known->copied, within = done % self->block;
        count = MIN(keys - done, self->block - within);
        matrix_copy(sizes->ukernels, w->keys + done * sizes->depth, sizes->depth,
                    matrix_rows(k, done, count));
        matrix_copy(sizes->ukernels, w->values + (done - within) * sizes->width + within,
                    self->block, matrix_transposed(matrix_rows(v, done, count)));
    }
}

/* Whether their products stay finite, and far below a mask that hides. */
static bool are_ordinary(const convert_ukernels *convert, const float *values, size_t count)
{
    return convert->peak(values, count) <= bits_of_float(1e10F);
}

/* A hidden key has no effect, unless a NaN or an infinity meets its weight of 0. The keys have been
 * copied. */
static bool may_skip_hidden_keys(const panels *self, const workspace *w, memo *known, size_t keys,
                                 size_t queries)
{
    const convert_ukernels *convert = self->usual.scores.convert;
    const size_t depth = self->sdpa.depth, width = self->sdpa.width, rest = keys % self->block;
    if (known->ordinary < keys) {
        bool ordinary = are_ordinary(convert, w->keys, keys * depth) &&
                        are_ordinary(convert, w->values, (keys - rest) * width);
        for (size_t i = 0; ordinary && rest && i < width; i++)
            ordinary =
                are_ordinary(convert, w->values + (keys - rest) * width + i * self->block, rest);
        known->ordinary = ordinary ? keys : 0;
    }
    return known->ordinary >= keys && are_ordinary(convert, w->queries, queries * depth);
}

/* Adds a block of keys, whose mask is [keys][queries], to the mix so far. Returns the new mix. */
static float *attend_block(const panels *self, const panel *p, const workspace *w, size_t first,
                           matrix mask, float *so_far)
{
    const sdpa *sizes = &self->sdpa;
    const attention_ukernels *ukernels = sizes->ukernels->attention;
    score_job job = { w->scores,       w->tops,
                      w->sums,         w->factors,
                      mask.rows,       p->scores.vectors,
                      sizes->scale,    (const float *)mask.data,
                      mask.row_stride, mask_varies(sizes),
                      sizes->selects };
    if (job.mask_varies) {
        matrix_copy(sizes->ukernels, w->mask, p->queries, mask);
        job.mask = w->mask;
        job.mask_step = (ptrdiff_t)p->queries;
    }
    multiply(p->scores,
             (gemm_job){ mask.rows, w->keys + first * sizes->depth, .packed = w->queries,
                         .c = w->scores },
             sizes->depth);
    ukernels->online_softmax(&job);
    if (so_far)
        ukernels->scale_columns(so_far, w->factors, sizes->width, job.vectors);
    float *mixed = w->mixed[so_far == w->mixed[0]];
    multiply(p->mix,
             (gemm_job){ sizes->width, w->values + first * sizes->width, .packed = w->scores,
                         .c = mixed, .residual = so_far },
             mask.rows);
    return mixed;
}

/* The lanes of a last panel that has too few queries are dropped. */
static void attend_panel(const panels *self, const panel *p, const workspace *w, matrix mask,
                         matrix y)
{
    const cpu_ukernels *ukernels = self->sdpa.ukernels;
    for (size_t i = 0; i < p->queries; i++) {
        w->tops[i] = -FLT_MAX;
        w->sums[i] = 0;
    }

    float *mixed = NULL;
    for (size_t first = 0; first < mask.columns; first += self->block) {
        const size_t count = MIN(self->block, mask.columns - first);
        mixed = attend_block(self, p, w, first, matrix_rows(matrix_transposed(mask), first, count),
                             mixed);
    }
    ukernels->attention->divide_columns(mixed, w->sums, self->sdpa.width, p->scores.vectors);
    matrix_copy(
        ukernels, (char *)y.data, (size_t)y.row_stride,
        (matrix){ (const char *)mixed, y.form, y.rows, y.columns, 1, (ptrdiff_t)p->queries });
}

/* A row of the kernel is one panel of one head. */
static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const panels *self = kernel->state;
    const workspace w = carve(self, &(scratch){ task->scratch, 0 });
    mask_memo head_mask = { 0 }, panel_masks[8] = { 0 };
    memo known = { 0 };
    for (size_t row = task->rows.first; row < task->rows.end; row++) {
        const size_t head = row / self->count, first = row % self->count * self->usual.queries;
        const size_t count = MIN(self->usual.queries, self->sdpa.queries - first);
        const matrix q = matrix_rows(sdpa_operand(kernel, task, Q, head), first, count);
        const matrix k = sdpa_operand(kernel, task, K, head),
                     v = sdpa_operand(kernel, task, V, head);
        if (known.keys != k.data || known.values != v.data)
            known = (memo){ k.data, v.data };
        matrix mask = sdpa_operand(kernel, task, MASK, head);
        const size_t in_use = sdpa_keys_in_use(&self->sdpa, &head_mask, mask);
        mask = matrix_rows(mask, first, count);
        mask.columns = sdpa_keys_seen(
            &self->sdpa, &panel_masks[row % self->count % COUNT_OF(panel_masks)], mask);
        const panel *p = count < self->usual.queries ? &self->last : &self->usual;
        if (count < p->queries)
            memset(w.queries, 0, p->queries * q.columns * sizeof(float));
        matrix_copy(self->sdpa.ukernels, w.queries, p->queries, matrix_transposed(q));
        copy_keys_and_values(self, &w, &known, k, v, in_use);
        if (mask.columns < in_use && !may_skip_hidden_keys(self, &w, &known, in_use, p->queries))
            mask.columns = in_use;
        attend_panel(self, p, &w, mask,
                     matrix_rows(matrices_at(&self->y, task, kernel->out, head), first, count));
    }
}

static gemm_plan panel_plan(const cpu_builder *builder, size_t vectors, size_t rows, size_t depth)
{
    gemm_plan plan = gemm_plan_float(builder->device, rows, vectors * builder->isa->lanes, depth);
    plan.panel_vectors = vectors;
    plan.block_rows = rows;
    plan.prefetches = false;
    return plan;
}

static panel panel_of(const cpu_builder *builder, const sdpa *sizes, size_t queries, size_t block)
{
    const size_t vectors = divide_up(queries, builder->isa->lanes);
    return (panel){ vectors * builder->isa->lanes,
                    panel_plan(builder, vectors, block, sizes->depth),
                    panel_plan(builder, vectors, sizes->width, block) };
}

static panels panels_of(const cpu_builder *builder, const sdpa *sizes, size_t queries)
{
    const size_t most =
        MAX(builder->device->l1_bytes * 3 / 4 / sizeof(float) / queries, BLOCK_GRAIN);
    const size_t even = divide_up(sizes->keys, divide_up(sizes->keys, most));
    const size_t block = MIN(round_up(even, BLOCK_GRAIN), sizes->keys);
    return (panels){ .usual = panel_of(builder, sizes, queries, block),
                     .last = panel_of(builder, sizes, (sizes->queries - 1) % queries + 1, block),
                     .count = divide_up(sizes->queries, queries),
                     .block = block };
}

static double panel_cycles(const sdpa *sizes, const panel *p, size_t block)
{
    const double products = gemm_cycles(&p->scores, block) + gemm_cycles(&p->mix, sizes->width);
    return products * (double)sizes->keys / (double)block +
           (double)p->scores.vectors *
               (p->scores.costs->score_vector * (double)sizes->keys +
                p->scores.costs->panel_vector * (double)(sizes->depth + sizes->width));
}

/* For one head's keys and values. */
static double copying_cycles(const cpu_builder *builder, const sdpa *sizes)
{
    return builder->costs->key_element * (double)(sizes->keys * (sizes->depth + sizes->width));
}

/* Takes the cheapest width of panel, and returns its cycles. */
static double choose_panel(const cpu_builder *builder, const sdpa *sizes, panels *best)
{
    double least = INFINITY;
    for (size_t vectors = 1; vectors <= GEMM_MAX_VECTORS; vectors++) {
        const panels p = panels_of(builder, sizes, vectors * builder->isa->lanes);
        const double cycles = (double)(p.count - 1) * panel_cycles(sizes, &p.usual, p.block) +
                              panel_cycles(sizes, &p.last, p.block);
        if (cycles < least && p.usual.scores.ukernels->strip[vectors - 1][0]) {
            least = cycles;
            *best = p;
        }
    }
    return (double)sizes->heads * (least + copying_cycles(builder, sizes));
}

/* In decoding, the least that panels could take mostly settles it. */
bool sdpa_panels_beat(const cpu_builder *builder, const sdpa *sizes, double cycles)
{
    const double products =
        (double)(sizes->keys * (sizes->depth + sizes->width)) * builder->isa->gemm_f32->cycles;
    return (double)sizes->heads * (products + copying_cycles(builder, sizes)) < cycles &&
           choose_panel(builder, sizes, &(panels){ 0 }) < cycles;
}

plait_status sdpa_lower_panels(cpu_builder *builder, const plait_node *node, const sdpa *sizes)
{
    static const cpu_kernel_type type = { "attention", sizeof(panels), .run = run };
    cpu_kernel *kernel;
    PLAIT_TRY(sdpa_kernel_new(builder, &type, node, sizes, &kernel));
    panels *self = kernel->state;
    const sdpa connected = self->sdpa;
    kernel->cycles = choose_panel(builder, sizes, self);
    self->sdpa = connected;
    matrices_write(builder, node->out[0], &self->y, kernel->out);
    kernel->rows = sizes->heads * self->count;
    scratch block = { 0 };
    (void)carve(self, &block);
    kernel->scratch_bytes = block.used;
    return cpu_emit(builder, kernel);
}
