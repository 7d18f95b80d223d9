/* SDPA, one panel of queries at a time, with the queries along the lanes.
 *
 * The scores K Q^T are then already packed for the second product, V^T P. No lane is wasted on an
 * odd head size, the softmax never works across lanes, and its division waits for the result. */
#include "base/operand.h"
#include "common/scratch.h"
#include "simd/gemm.h"
#include "simd/ops/product/matrices.h"

enum { Q, K, V, MASK, PORT_COUNT };
enum { MOST_SINGLES = 8, KEYS_AT_ONCE = 32 };

typedef struct sdpa {
    const vector_kernels *kernels;
    matrices in[PORT_COUNT], y;
    size_t queries, keys, depth, width;
    size_t panel, panels; /* The queries in a panel, and the panels of one head. */
    gemm_plan scores, mix;
    float scale;
} sdpa;

typedef struct workspace {
    float *queries, *scores, *mask, *mixed, *inverses, *keys, *values;
} workspace;

/* Whether the mask differs from one query to the next. */
static bool mask_varies(const sdpa *self)
{
    return self->in[MASK].each.row_stride && self->queries > 1;
}

static workspace carve(const sdpa *self, scratch *block)
{
    const size_t copied = self->panel > 1 ? self->keys : 0;
    const size_t queries = self->panel > 1 ? self->panel : MOST_SINGLES;
    workspace w;
    w.queries = SCRATCH_TAKE(block, float, self->depth *queries);
    w.scores = SCRATCH_TAKE(block, float, self->keys *queries);
    w.mask =
        SCRATCH_TAKE(block, float, mask_varies(self) || !copied ? self->keys * self->panel : 0);
    w.mixed = SCRATCH_TAKE(block, float, self->width * self->panel);
    w.inverses = SCRATCH_TAKE(block, float, self->panel);
    w.keys = SCRATCH_TAKE(block, float, copied * self->depth);
    w.values = SCRATCH_TAKE(block, float, copied * self->width);
    return w;
}

static matrix operand(const cpu_stage *stage, const cpu_task *task, int input, size_t head)
{
    static const float nothing = 0;
    const sdpa *self = stage->state;
    if (!stage->in[input].buffer)
        return (matrix){ (const char *)&nothing, .rows = self->queries, .columns = self->keys };
    return matrices_at(&self->in[input], task, &stage->in[input], head);
}

/* Only the first `depth` columns of A count. */
static void multiply(gemm_plan plan, const float *a, size_t rows, size_t depth, const float *panel,
                     float *c)
{
    const size_t stride = plan.units * sizeof(float);
    plan.units = depth;
    gemm_run(&plan, &(gemm_job){ .m = rows,
                                 .a = a,
                                 .a_stride = stride,
                                 .packed = panel,
                                 .c = c,
                                 .c_stride = plan.n * sizeof(float),
                                 .finish = &(cpu_finish){ 0 } });
}

/* The keys up to the last that any query sees. Those after it, such as padding or the unfilled part
 * of a cache, have a weight of exactly 0. A query that sees none weighs them all. */
static size_t keys_seen(matrix mask)
{
    const float hidden = -1e30F;
    size_t seen = 1;
    for (size_t query = mask.row_stride ? mask.rows : 1; query-- && seen < mask.columns;) {
        const float *row = (const float *)matrix_rows(mask, query, 1).data;
        size_t end = mask.columns;
        while (end && row[(ptrdiff_t)(end - 1) * mask.column_stride] <= hidden)
            end--;
        seen = MAX(seen, end ? end : mask.columns);
    }
    return seen;
}

/* What a task has already done, since heads may share a mask, or keys and values. */
typedef struct memo {
    const char *mask, *keys, *values;
    size_t mask_rows, seen, copied;
} memo;

static void drop_unseen_keys(memo *known, matrix *in)
{
    if (known->mask != in[MASK].data || known->mask_rows != in[MASK].rows)
        known->seen = keys_seen(in[MASK]);
    known->mask = in[MASK].data;
    known->mask_rows = in[MASK].rows;
    in[K].rows = in[V].rows = in[MASK].columns = known->seen;
}

static void copy_keys_and_values(const sdpa *self, const workspace *w, memo *known,
                                 const matrix *in)
{
    const size_t done =
        known->keys == in[K].data && known->values == in[V].data ? known->copied : 0;
    if (done >= in[K].rows)
        return;
    const size_t more = in[K].rows - done;
    matrix_copy(self->kernels, w->keys + done * self->depth, self->depth,
                matrix_rows(in[K], done, more));
    matrix_copy(self->kernels, w->values + done, self->keys,
                matrix_transposed(matrix_rows(in[V], done, more)));
    known->keys = in[K].data;
    known->values = in[V].data;
    known->copied = in[K].rows;
}

/* The lanes of a last panel that has too few queries hold leftovers, and are dropped. */
static void attend_panel(const sdpa *self, const workspace *w, matrix q, matrix mask, matrix y)
{
    const size_t vectors = self->scores.vectors, keys = mask.columns;
    score_job job = {
        w->scores,          w->inverses,      keys, vectors, self->scale, (const float *)mask.data,
        mask.column_stride, mask_varies(self)
    };
    if (job.mask_varies) {
        matrix_copy(self->kernels, w->mask, self->panel, matrix_transposed(mask));
        job.mask = w->mask;
        job.mask_step = (ptrdiff_t)self->panel;
    }
    matrix_copy(self->kernels, w->queries, self->panel, matrix_transposed(q));
    multiply(self->scores, w->keys, keys, self->depth, w->queries, w->scores);
    self->kernels->product->weigh_scores(&job);
    multiply(self->mix, w->values, self->width, keys, w->scores, w->mixed);
    self->kernels->product->scale_columns(w->mixed, w->inverses, self->width, vectors);
    matrix_copy(
        self->kernels, (char *)y.data, (size_t)y.row_stride,
        (matrix){ (const char *)w->mixed, y.form, y.rows, y.columns, 1, (ptrdiff_t)self->panel });
}

/* The operands of one panel of one head. */
typedef struct piece {
    matrix in[PORT_COUNT], y;
} piece;

static matrix key_block(matrix m, size_t first)
{
    return matrix_rows(m, first, MIN(m.rows - first, KEYS_AT_ONCE));
}

static void weigh_single(const sdpa *self, const workspace *w, matrix mask, float *scores)
{
    for (size_t key = 0; key < mask.columns; key++)
        w->mask[key] = scores[key] * self->scale +
                       ((const float *)mask.data)[(ptrdiff_t)key * mask.column_stride];
    self->kernels->row[ROW_SOFTMAX](&(row_job){ scores, w->mask, 1, mask.columns, .factor = 1 });
}

static void mix_block(const sdpa *self, const workspace *w, const piece *one, const float *weights,
                      size_t first)
{
    float *y = (float *)one->y.data;
    matrix_times_row(self->kernels, first ? w->mixed : y, weights + first,
                     key_block(one->in[V], first));
    for (size_t i = 0; first && i < self->width; i++)
        y[i] += w->mixed[i];
}

/* With too few queries to fill a vector, each goes through the keys and values where they lie.
 * Several take each block in turn, since their heads share it or lie side by side in a cache. */
static void attend_singly(const sdpa *self, const workspace *w, const piece *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        matrix_copy(self->kernels, w->queries + i * self->depth, 0, pieces[i].in[Q]);
    for (size_t first = 0; first < self->keys; first += KEYS_AT_ONCE)
        for (size_t i = 0; i < count; i++)
            if (first < pieces[i].in[K].rows)
                matrix_times_row(self->kernels, w->scores + i * self->keys + first,
                                 w->queries + i * self->depth,
                                 matrix_transposed(key_block(pieces[i].in[K], first)));
    for (size_t i = 0; i < count; i++)
        weigh_single(self, w, pieces[i].in[MASK], w->scores + i * self->keys);
    for (size_t first = 0; first < self->keys; first += KEYS_AT_ONCE)
        for (size_t i = 0; i < count; i++)
            if (first < pieces[i].in[V].rows)
                mix_block(self, w, &pieces[i], w->scores + i * self->keys, first);
}

/* A row of the stage is one panel of one head. */
static piece piece_at(const cpu_stage *stage, const cpu_task *task, size_t row)
{
    const sdpa *self = stage->state;
    const size_t head = row / self->panels, first = row % self->panels * self->panel;
    const size_t count = MIN(self->panel, self->queries - first);
    return (piece){ { matrix_rows(operand(stage, task, Q, head), first, count),
                      operand(stage, task, K, head), operand(stage, task, V, head),
                      matrix_rows(operand(stage, task, MASK, head), first, count) },
                    matrix_rows(matrices_at(&self->y, task, stage->out, head), first, count) };
}

static void run(const cpu_stage *stage, const cpu_task *task)
{
    const sdpa *self = stage->state;
    const workspace w = carve(self, &(scratch){ task->scratch, 0 });
    memo known = { 0 };
    piece pieces[MOST_SINGLES];
    for (size_t row = task->rows.first, waiting = 0; row < task->rows.end; row++) {
        piece *next = &pieces[waiting];
        *next = piece_at(stage, task, row);
        drop_unseen_keys(&known, next->in);
        if (self->panel > 1) {
            copy_keys_and_values(self, &w, &known, next->in);
            attend_panel(self, &w, next->in[Q], next->in[MASK], next->y);
        } else if (++waiting == MOST_SINGLES || row + 1 == task->rows.end) {
            attend_singly(self, &w, pieces, waiting);
            waiting = 0;
        }
    }
}

static gemm_plan panel_plan(const cpu_builder *builder, size_t vectors, size_t rows, size_t depth)
{
    gemm_plan plan = gemm_plan_float(builder->device, rows, vectors * builder->isa->lanes, depth);
    plan.panel_vectors = vectors;
    plan.block_rows = rows;
    return plan;
}

/* Takes the cheapest width of panel, and returns the cycles for one head. */
static double choose_panel(const cpu_builder *builder, sdpa *self)
{
    const size_t lanes = builder->isa->lanes;
    const double keys = (double)self->keys, sizes = (double)(self->depth + self->width);
    double least = (double)self->queries * (keys * (sizes / (double)lanes + 5) + 150);
    self->panel = 1;
    for (size_t vectors = 1; vectors <= GEMM_MAX_VECTORS; vectors++) {
        const gemm_plan scores = panel_plan(builder, vectors, self->keys, self->depth);
        const gemm_plan mix = panel_plan(builder, vectors, self->width, self->keys);
        const double each = gemm_cycles(&scores, self->keys) + gemm_cycles(&mix, self->width) +
                            (double)vectors * (6 * keys + 4 * sizes);
        const double cycles = (double)divide_up(self->queries, scores.n) * each + keys * sizes / 3;
        if (cycles < least && scores.kernels->strip[vectors - 1][0]) {
            least = cycles;
            self->panel = scores.n;
            self->scores = scores;
            self->mix = mix;
        }
    }
    self->panels = divide_up(self->queries, self->panel);
    return least;
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_stage_type type = { "attention", sizeof(sdpa), .run = run };
    const axis_split q = axis_split_of(node->in[Q], -2), v = axis_split_of(node->in[V], -2);
    cpu_stage *stage;
    PLAIT_TRY(cpu_stage_new(builder, &type, node, PORT_COUNT, 1, &stage));
    sdpa *self = stage->state;
    *self = (sdpa){ builder->isa->vector, .queries = q.length, .keys = v.length,
                    .depth = q.inner,     .width = v.inner,    .scale = node->attrs->scale };
    plait_tensor scores = *node->in[Q];
    scores.dim[scores.rank - 1] = (int32_t)self->keys;
    for (int i = 0; i < PORT_COUNT && plait_optional(node, i); i++)
        PLAIT_TRY(matrices_read(builder, node->in[i], i == MASK ? &scores : node->in[i],
                                i <= K ? &self->scale : NULL, &self->in[i], &stage->in[i]));
    PLAIT_TRY(matrices_write(builder, node->out[0], &self->y, stage->out));
    stage->cycles = (double)q.outer * choose_panel(builder, self);
    stage->rows = q.outer * self->panels;
    scratch block = { 0 };
    (void)carve(self, &block);
    stage->scratch_bytes = block.used;
    return cpu_emit(builder, stage);
}

static const char *validate(const plait_node *node)
{
    const size_t keys = axis_split_of(node->in[V], -2).length;
    if (!plait_element_count(node->in[Q]) || !keys)
        return "empty tensors are not implemented";
    return axis_split_of(node->in[Q], -1).outer <= INT32_MAX / keys ? NULL
                                                                    : "it has over 2^31 scores";
}

const cpu_op cpu_sdpa = { validate, lower };
