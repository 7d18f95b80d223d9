/* SDPA with too few queries to fill a vector, as in decoding. Each goes through the keys and values
 * where they lie.
 *
 * Threads share the keys rather than the heads, so each reads its own stretch of a cache, once. A
 * second kernel joins their partial results. */
#include "common/scratch.h"
#include "simd/ops/attention/sdpa.h"

#include <float.h>

enum { QUERIES_AT_ONCE = 16, KEYS_AT_ONCE = 16, LEAST_SHARED_KEYS = 32 };

/* One query over one slice of the keys. */
typedef struct partial {
    partial_softmax softmax;
    float mixed[]; /* Not yet divided by the sum. */
} partial;

typedef struct singles {
    sdpa sdpa;
    size_t slices;
} singles;

typedef struct workspace {
    float *queries, *scores, *mask;
} workspace;

static size_t partial_bytes(const sdpa *self)
{
    return sizeof(partial) + self->width * sizeof(float);
}

static size_t score_pitch(const singles *self)
{
    return round_up(divide_up(self->sdpa.keys, self->slices), ELTWISE_BLOCK);
}

static workspace carve(const singles *self, scratch *block)
{
    workspace w;
    w.scores = SCRATCH_TAKE(block, float, score_pitch(self) * QUERIES_AT_ONCE);
    w.mask = SCRATCH_TAKE(block, float, score_pitch(self));
    w.queries = SCRATCH_TAKE(block, float, self->sdpa.depth *QUERIES_AT_ONCE);
    return w;
}

/* What a query prefetches of each block of keys or values, since the CPU cannot foresee reads that
 * go head by head. */
typedef struct lookahead {
    const float *data;
    size_t rank, shares;
} lookahead;

/* With only the keys of its slice. */
typedef struct query {
    const float *values;
    matrix in[PORT_COUNT];
    lookahead ahead[PORT_COUNT];
    float *scores;
    partial *result;
} query;

static matrix key_block(matrix m, size_t first, size_t count)
{
    return matrix_rows(m, first, MIN(m.rows - first, count));
}

/* Queries whose heads fill whole rows between them take a share each, so that memory is read in
 * order and at an even pace. Any other fetches its own head. */
static void plan_lookahead(query *queries, size_t count, int input)
{
    const matrix *m = &queries->in[input];
    const ptrdiff_t head_bytes = (ptrdiff_t)(m->columns * sizeof(float)),
                    row_bytes = m->row_stride * (ptrdiff_t)sizeof(float);
    for (size_t first = 0, end; first < count; first = end) {
        const char *start = queries[first].in[input].data, *last = start;
        for (end = first + 1; end < count; last = queries[end++].in[input].data) {
            const char *next = queries[end].in[input].data;
            if (next != last && next != last + head_bytes)
                break;
        }
        const bool fills = last + head_bytes - start == row_bytes;
        for (size_t i = first; i < end; i++)
            queries[i].ahead[input] =
                fills ? (lookahead){ (const float *)start, i - first, end - first }
                      : (lookahead){ (const float *)queries[i].in[input].data, 0, 1 };
    }
}

/* After the keys come the values, and after those nothing that is not in the cache. */
static void aim_lookahead(const query *one, int input, size_t first, size_t rows,
                          vector_product *job)
{
    const bool last = first + rows == one->in[input].rows;
    const int next = last ? V : input;
    const size_t start = !last ? first + rows : input == V ? first : 0;
    const lookahead *ahead = &one->ahead[next];
    const ptrdiff_t stride = one->in[next].row_stride;
    const ptrdiff_t share = (ptrdiff_t)key_block(one->in[next], start, KEYS_AT_ONCE).rows * stride /
                            (ptrdiff_t)ahead->shares;
    job->ahead = ahead->data + (ptrdiff_t)start * stride + (ptrdiff_t)ahead->rank * share;
    job->ahead_stride = share * (ptrdiff_t)(1 + job->more_rows) / (ptrdiff_t)rows;
}

/* Nothing comes before the first keys to fetch them. */
static void prefetch_first_keys(const query *one)
{
    const matrix k = key_block(one->in[K], 0, KEYS_AT_ONCE);
    for (ptrdiff_t row = 0; k.column_stride == 1 && row < (ptrdiff_t)k.rows; row++)
        for (size_t at = 0; at < k.columns; at += 64 / sizeof(float))
            __builtin_prefetch((const float *)k.data + row * k.row_stride + at);
    __asm__ volatile(""); /* Or gcc takes the function to do nothing. */
}

/* For `one` and as many `more` queries after it. */
static void multiply_block(const sdpa *self, const query *one, size_t more, int input, size_t first)
{
    const bool in_blocks = one->in[input].column_stride == 1;
    const matrix m = key_block(one->in[input], first, in_blocks ? KEYS_AT_ONCE : SIZE_MAX);
    vector_product job = {
        one->result->mixed, one->scores + first, (const float *)m.data, m.rows,
        m.columns,          m.row_stride,        m.column_stride,       first > 0
    };
    if (input == K)
        job = (vector_product){ one->scores + first, one->values, job.matrix, m.columns, m.rows,
                                m.column_stride,     m.row_stride };
    if (more) {
        const ptrdiff_t scores = one[1].scores - one->scores;
        job.more_rows = more;
        job.x_stride = input == K ? one[1].values - one->values : scores;
        job.y_stride = input == K ? scores : one[1].result->mixed - one->result->mixed;
    }
    if (in_blocks)
        aim_lookahead(one, input, first, m.rows, &job);
    self->ukernels->attention->times_matrix(&job);
}

/* How many queries after `one` can share its loads. They must have its head, stored so that the
 * product is of dots: keys as they are, and values transposed. */
static size_t count_sharers(const query *one, const query *end, int input)
{
    const matrix *m = &one->in[input];
    if (input == K ? m->column_stride != 1 : (m->row_stride != 1 || m->column_stride == 1))
        return 0;
    size_t more = 0;
    for (const query *next = one + 1; next < end && more + 1 < VECTOR_PRODUCT_MOST_ROWS; next++) {
        if (next->in[input].data != m->data || next->in[input].rows != m->rows)
            break;
        more++;
    }
    return more;
}

/* Goes through the keys or the values. Unless they are stored transposed, the queries take each
 * block in turn, since their heads share it or lie side by side. */
static void multiply(const sdpa *self, const query *queries, size_t count, int input)
{
    size_t keys = 0;
    for (size_t i = 0; i < count; i++)
        keys = MAX(keys, queries[i].in[input].rows);
    const size_t block = queries->in[input].column_stride == 1 ? KEYS_AT_ONCE : keys;
    for (size_t first = 0; first < keys; first += block)
        for (size_t i = 0, more; i < count; i += 1 + more) {
            more = count_sharers(&queries[i], queries + count, input);
            if (first < queries[i].in[input].rows)
                multiply_block(self, &queries[i], more, input, first);
        }
}

static void attend(const sdpa *self, const workspace *w, query *queries, size_t count)
{
    plan_lookahead(queries, count, K);
    plan_lookahead(queries, count, V);
    multiply(self, queries, count, K);
    for (const query *one = queries; one < queries + count; one++) {
        one->result->softmax = (partial_softmax){ -FLT_MAX, 0 };
        if (!one->in[K].rows) {
            memset(one->result->mixed, 0, self->width * sizeof(float));
            continue;
        }
        matrix_copy(self->ukernels, w->mask, 0, one->in[MASK]);
        one->result->softmax = self->ukernels->attention->softmax_part(
            one->scores, w->mask, one->in[K].rows, self->scale, self->selects);
    }
    multiply(self, queries, count, V);
}

/* A row of the kernel is one query in one slice. */
static query query_at(const cpu_kernel *kernel, const cpu_task *task, mask_memo *known, size_t row,
                      float *values)
{
    const singles *state = kernel->state;
    const sdpa *self = &state->sdpa;
    const size_t all = self->heads * self->queries, head = row % all / self->queries,
                 index = row % self->queries;
    matrix mask = sdpa_operand(kernel, task, MASK, head);
    const cpu_range keys = cpu_share(sdpa_keys_in_use(self, known, mask), row / all, state->slices);
    mask = matrix_rows(mask, index, 1);
    const size_t count = keys.end - keys.first;
    matrix_copy(self->ukernels, values, 0,
                matrix_rows(sdpa_operand(kernel, task, Q, head), index, 1));
    mask.data += (ptrdiff_t)(keys.first * sizeof(float)) * mask.column_stride;
    mask.columns = count;
    return (query){ values,
                    { [K] = matrix_rows(sdpa_operand(kernel, task, K, head), keys.first, count),
                      [V] = matrix_rows(sdpa_operand(kernel, task, V, head), keys.first, count),
                      [MASK] = mask },
                    .result = (partial *)cpu_row(task, kernel->out, row) };
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const singles *self = kernel->state;
    const workspace w = carve(self, &(scratch){ task->scratch, 0 });
    mask_memo known = { 0 };
    query queries[QUERIES_AT_ONCE];
    for (size_t row = task->rows.first; row < task->rows.end; row += QUERIES_AT_ONCE) {
        const size_t count = MIN(task->rows.end - row, QUERIES_AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            queries[i] = query_at(kernel, task, &known, row + i, w.queries + i * self->sdpa.depth);
            queries[i].scores = w.scores + i * score_pitch(self);
            if (!i || queries[i].in[K].data != queries[i - 1].in[K].data)
                prefetch_first_keys(&queries[i]);
        }
        attend(&self->sdpa, &w, queries, count);
    }
}

typedef struct joiner {
    const singles *source;
    matrices y;
} joiner;

/* A row of the kernel is one query. */
static void run_join(const cpu_kernel *kernel, const cpu_task *task)
{
    const joiner *state = kernel->state;
    const sdpa *self = &state->source->sdpa;
    const size_t slices = state->source->slices, stride = kernel->rows * partial_bytes(self);
    float *factors = task->scratch;
    for (size_t row = task->rows.first; row < task->rows.end; row++) {
        const char *first = cpu_data(task, kernel->in) + row * partial_bytes(self);
        float top = -FLT_MAX, sum = 0;
        for (size_t i = 0; i < slices; i++)
            top = MAX(top, ((const partial *)(first + i * stride))->softmax.top);
        for (size_t i = 0; i < slices; i++) {
            const partial_softmax own = ((const partial *)(first + i * stride))->softmax;
            factors[i] = own.top == top ? 1 : expf(own.top - top);
            sum += factors[i] * own.sum;
        }
        for (size_t i = 0; i < slices; i++)
            factors[i] /= sum;
        const matrix y = matrices_at(&state->y, task, kernel->out, row / self->queries);
        self->ukernels->attention->times_matrix(
            &(vector_product){ (float *)matrix_rows(y, row % self->queries, 1).data, factors,
                               ((const partial *)first)->mixed, slices, self->width,
                               (ptrdiff_t)(stride / sizeof(float)), 1 });
    }
}

static plait_status emit_join(cpu_builder *builder, const cpu_kernel *source,
                              const plait_tensor *partials)
{
    static const cpu_kernel_type type = { "attention", sizeof(joiner), .run = run_join };
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, source->node, 1, 1, &kernel));
    joiner *self = kernel->state;
    self->source = source->state;
    kernel->rows = source->rows / self->source->slices;
    kernel->cycles =
        (double)source->rows * (builder->costs->slice_join +
                                (double)divide_up(self->source->sdpa.width, builder->isa->lanes));
    kernel->scratch_bytes = self->source->slices * sizeof(float);
    *kernel->in = cpu_read(partials, PLAIT_F32, 0);
    matrices_write(builder, source->node->out[0], &self->y, kernel->out);
    return cpu_emit(builder, kernel);
}

double sdpa_singles_cycles(const cpu_builder *builder, const sdpa *sizes)
{
    const double vectors = (double)(sizes->depth + sizes->width) / (double)builder->isa->lanes;
    return (double)(sizes->heads * sizes->queries) *
           ((double)sizes->keys * (vectors + builder->costs->single_key) +
            builder->costs->single_query);
}

plait_status sdpa_lower_singles(cpu_builder *builder, const plait_node *node, const sdpa *sizes)
{
    static const cpu_kernel_type type = { "attention", sizeof(singles), .run = run };
    cpu_kernel *kernel;
    PLAIT_TRY(sdpa_kernel_new(builder, &type, node, sizes, &kernel));
    singles *self = kernel->state;
    self->slices =
        CLAMP(sizes->keys / LEAST_SHARED_KEYS, 1, (size_t)builder->device->host->threads);
    kernel->rows = self->slices * sizes->heads * sizes->queries;
    kernel->row_grain = kernel->rows;
    kernel->cycles = sdpa_singles_cycles(builder, sizes);
    scratch block = { 0 };
    (void)carve(self, &block);
    kernel->scratch_bytes = block.used;
    const plait_tensor shape = { .rank = 2,
                                 .dim = { (int32_t)kernel->rows,
                                          (int32_t)(partial_bytes(sizes) / sizeof(float)) } },
                       *partials;
    PLAIT_TRY(cpu_temporary_of(builder, &shape, PLAIT_F32, &partials));
    *kernel->out = cpu_write(partials, false, kernel->rows);
    PLAIT_TRY(cpu_emit(builder, kernel));
    return emit_join(builder, kernel, partials);
}
