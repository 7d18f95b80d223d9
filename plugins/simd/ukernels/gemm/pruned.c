/* The float product for a B that is mostly zeros, as pruning leaves it. A block of A is transposed,
 * so that each weight that is kept multiplies a few vectors of rows. */
#include "simd/cost/cost.h"
#include "simd/ukernels/block.h"
#include "simd/ukernels/gemm/epilogue.h"

enum { MOST_VECTORS = 12, LINE_BYTES = 64, EPILOGUE_ROWS = MIN(VEC_LANES, TILE_MAX_ROWS) };

#define PRUNED_END UINT32_MAX

/* A column is a list of these, by rising depth. The one after its last has the depth PRUNED_END. */
typedef struct pruned_weight {
    uint32_t depth;
    float value;
} pruned_weight;

static pruned_weight *pruned_column(const gemm_plan *plan, const void *packed, size_t column)
{
    return (pruned_weight *)packed + column * (plan->kept.most + 1);
}

/* Vectors of rows, of which the last steps back. Too few rows for one are taken singly, each
 * filling every lane. */
typedef struct block {
    cpu_range rows;
    size_t vectors, lane_step;
    vec *by_depth; /* [depth][vectors] */
} block;

static size_t first_row(const block *b, size_t vector)
{
    return MIN(b->rows.first + vector * VEC_LANES,
               b->rows.end - 1 - (VEC_LANES - 1) * b->lane_step);
}

/* Returns true only if every value is finite. */
static bool transpose_rows(const gemm_plan *plan, const gemm_job *job, block b)
{
    vec total = { 0 };
    for (size_t v = 0; v < b.vectors; v++) {
        const float *rows[VEC_LANES];
        UNROLLED_FOR (i, VEC_LANES)
            rows[i] = (const float *)gemm_row_of(job, first_row(&b, v) + (size_t)i * b.lane_step);
        FOR_PIECES (k, VEC_LANES, plan->units) {
            vec square[VEC_LANES], *to = b.by_depth + k * b.vectors + v;
            UNROLLED_FOR (i, VEC_LANES)
                square[i] = vec_load(rows[i] + k);
            UNROLLED_FOR (i, VEC_LANES / 4)
                total +=
                    (square[4 * i] + square[4 * i + 1]) + (square[4 * i + 2] + square[4 * i + 3]);
            vec_transpose(square);
            UNROLLED_FOR (i, VEC_LANES) {
                vec_store(to, square[i]);
                ADVANCE(to, b.vectors);
            }
        }
    }
    return isfinite(vec_total(total));
}

/* A vector's worth of columns from `first` on, each to a row of `sums`. */
INLINE void multiply(int vectors, const gemm_plan *plan, const gemm_job *job, const vec *by_depth,
                     size_t first, vec (*sums)[MOST_VECTORS])
{
    const float *bias = job->epilogue->bias;
    for (size_t lane = 0; lane < VEC_LANES; lane++) {
        const pruned_weight *weight = pruned_column(plan, job->packed, first + lane);
        const vec start = vec_splat(bias ? bias[first + lane] : 0);
        vec sum[MOST_VECTORS];
        UNROLLED_FOR (v, vectors)
            sum[v] = start;
        for (; weight->depth != PRUNED_END; weight++) {
            const vec *x = by_depth;
            ADVANCE(x, (size_t)weight->depth * vectors);
            UNROLLED_FOR (v, vectors)
                sum[v] = vec_muladd(vec_load(x + v), vec_splat(weight->value), sum[v]);
        }
        UNROLLED_FOR (v, vectors)
            sums[lane][v] = sum[v];
    }
}

/* Zero times infinity or NaN is NaN, so the weights that were left out count after all. */
static void multiply_zeros(const gemm_plan *plan, const gemm_job *job, const block *b, size_t first,
                           vec (*sums)[MOST_VECTORS])
{
    for (size_t lane = 0; lane < VEC_LANES; lane++) {
        const pruned_weight *kept = pruned_column(plan, job->packed, first + lane);
        for (size_t k = 0; k < plan->units; k++) {
            const bool is_kept = kept->depth == k;
            kept += is_kept;
            for (size_t v = 0; !is_kept && v < b->vectors; v++)
                sums[lane][v] += vec_load(b->by_depth + k * b->vectors + v) * 0;
        }
    }
}

static void store_columns(const gemm_job *job, block b, size_t column, vec (*sums)[MOST_VECTORS])
{
    const cpu_epilogue epilogue = *job->epilogue;
    const size_t c_stride = job->c_stride, stride = c_stride * b.lane_step;
    const char *const residual = (const char *)job->residual;
    char *const c = job->c;
    DECLARE_TILE(t, EPILOGUE_ROWS, 1);
    t.column[0] = column;
    for (size_t v = 0; v < b.vectors; v++) {
        vec square[VEC_LANES];
        UNROLLED_FOR (i, VEC_LANES)
            square[i] = sums[i][v];
        vec_transpose(square);
        UNROLLED_FOR (part, VEC_LANES / EPILOGUE_ROWS) {
            const size_t at = first_row(&b, v) * c_stride + part * EPILOGUE_ROWS * stride;
            UNROLLED_FOR (i, EPILOGUE_ROWS)
                t.sum[i][0] = square[part * EPILOGUE_ROWS + i];
            if (residual)
                tile_add(&t, residual + at, stride);
            tile_epilogue_float(&t, &epilogue, c + at, stride);
        }
    }
}

static void run_block(const gemm_plan *plan, const gemm_job *job, const block *b, cpu_range vectors)
{
    const bool finite = transpose_rows(plan, job, *b);
    for (size_t index = vectors.first; index < vectors.end; index++) {
        const size_t column = MIN(index * VEC_LANES, plan->n - VEC_LANES);
        vec sums[VEC_LANES][MOST_VECTORS];
        if (job->residual && index * VEC_BYTES % LINE_BYTES == 0)
            for (size_t i = 0, row = first_row(b, 0); i < b->vectors * VEC_LANES; i++)
                __builtin_prefetch((const float *)job->residual + (row + i) * job->c_stride / 4 +
                                   column);
        UNROLLED_FOR (i, MOST_VECTORS)
            if (b->vectors == (size_t)i + 1)
                multiply(i + 1, plan, job, b->by_depth, column, sums);
        if (!finite)
            multiply_zeros(plan, job, b, column, sums);
        store_columns(job, *b, column, sums);
    }
}

static size_t block_vectors(const gemm_plan *plan)
{
    return MIN(plan->block_rows / VEC_LANES, MOST_VECTORS);
}

static size_t work_bytes(const gemm_plan *plan)
{
    return plan->units * block_vectors(plan) * VEC_BYTES;
}

static void run(const gemm_plan *plan, const gemm_job *job, gemm_share share)
{
    const size_t count = share.rows.end - share.rows.first, vectors = divide_up(count, VEC_LANES);
    if (count < VEC_LANES) {
        for (size_t row = share.rows.first; row < share.rows.end; row++)
            run_block(plan, job, &(block){ { row, row + 1 }, 1, 0, job->work }, share.vectors);
        return;
    }
    const size_t blocks = divide_up(vectors, block_vectors(plan));
    for (size_t i = 0; i < blocks; i++) {
        const cpu_range mine = cpu_share(vectors, i, blocks);
        const block b = { { share.rows.first + mine.first * VEC_LANES, share.rows.end },
                          mine.end - mine.first,
                          1,
                          job->work };
        run_block(plan, job, &b, share.vectors);
    }
}

/* A weight waits for the one before, unless it has enough vectors to multiply. */
static double cycles(const gemm_plan *plan, size_t m)
{
    const cpu_costs *costs = plan->costs;
    const size_t vectors = divide_up(m, VEC_LANES),
                 blocks = divide_up(vectors, block_vectors(plan));
    const double width = (double)vectors / (double)blocks;
    const double weight = MAX((width + 2) * costs->pruned_vector, costs->tile_latency);
    const double moving = (double)(plan->units + 2 * plan->n) * costs->pruned_move * width;
    return (double)blocks *
           ((double)plan->kept.total * weight + (double)plan->n * costs->pruned_column + moving);
}

static void pack(const gemm_plan *plan, size_t index, const void *columns, size_t stride,
                 void *packed)
{
    const size_t first = MIN(index * VEC_LANES, plan->n - VEC_LANES);
    for (size_t lane = 0; lane < VEC_LANES; lane++) {
        const float *values = (const float *)((const char *)columns + lane * stride);
        pruned_weight *next = pruned_column(plan, packed, first + lane);
        for (size_t k = 0; k < plan->units; k++) {
            *next = (pruned_weight){ (uint32_t)k, values[k] };
            next += values[k] != 0;
        }
        *next = (pruned_weight){ PRUNED_END };
    }
}

static size_t packed_bytes(const gemm_plan *plan)
{
    return plan->n * (plan->kept.most + 1) * sizeof(pruned_weight);
}

const gemm_loops ISA_NAME(pruned) = { run, work_bytes, cycles, pack, packed_bytes };
