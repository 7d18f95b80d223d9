/* Float32 products by way of int16: see ukernels/gemm/scaling.h. A block of A's rows is scaled, and
 * the usual loops then run on that. Packed B is the matrix of int16, then each column's scale. */
#include "simd/matmul/gemm.h"
#include "simd/ukernels/gemm/scaling.h"

#include "common/scratch.h"

#include <math.h>

/* A multiple of every tile's height. */
enum { ROW_GRAIN = 24, CACHE_LINE = 64 };

typedef struct workspace {
    char *rows;
    float *scales, *sums;
} workspace;

static size_t depth_of(const gemm_plan *plan)
{
    return plan->segments * plan->units;
}

/* The plan for the product of the int16. */
static gemm_plan inner_of(const gemm_plan *plan)
{
    gemm_plan inner = *plan;
    inner.loops = NULL;
    inner.segments = 1;
    inner.units = divide_up(depth_of(plan), 2);
    return inner;
}

/* An odd number of cache lines spreads a tile's rows over the cache's sets. */
static size_t row_stride(const gemm_plan *plan)
{
    return round_up(depth_of(plan) * sizeof(int16_t), CACHE_LINE) | CACHE_LINE;
}

static workspace carve(const gemm_plan *plan, scratch *block)
{
    workspace w;
    w.rows = scratch_take(block, plan->block_rows + 1, row_stride(plan));
    w.scales = SCRATCH_TAKE(block, float, plan->block_rows + GEMM_MAX_LANES);
    w.sums = SCRATCH_TAKE(block, float, plan->n);
    return w;
}

static size_t work_bytes(const gemm_plan *plan)
{
    scratch block = { 0 };
    (void)carve(plan, &block);
    return block.used;
}

static size_t packed_bytes(const gemm_plan *plan)
{
    const gemm_plan inner = inner_of(plan);
    return gemm_packed_bytes(&inner) + round_up(plan->n * sizeof(float), CACHE_LINE);
}

static float *scales_in(const gemm_plan *inner, const void *packed)
{
    return (float *)((char *)packed + gemm_packed_bytes(inner));
}

/* It goes by the vector's last column, since the first may be in the vector before too. */
static scaled_columns columns_in(const gemm_plan *inner, const void *packed, size_t vector)
{
    const cpu_range columns = gemm_vector_columns(inner, vector);
    size_t step;
    const float *last = gemm_packed_column(inner, packed, columns.end - 1, &step);
    return (scaled_columns){ (char *)(last + 1 - inner->ukernels->lanes), step * sizeof(float),
                             scales_in(inner, packed) + columns.first };
}

static void pack(const gemm_plan *plan, size_t index, const void *columns, size_t stride,
                 void *packed)
{
    const gemm_plan inner = inner_of(plan);
    plan->scaling->scale_columns(plan, columns, stride, columns_in(&inner, packed, index));
}

/* Multiplies the scaled rows in `w`, which stand for `share.rows`, and adds `bias`. */
static void multiply(const gemm_plan *plan, const gemm_job *job, gemm_share share,
                     const workspace *w, const float *bias)
{
    const gemm_plan inner = inner_of(plan);
    cpu_epilogue epilogue = *job->epilogue;
    epilogue.bias = NULL;
    epilogue.real_bias = bias;
    epilogue.scale = scales_in(&inner, job->packed);
    gemm_job block = gemm_job_from(job, share.rows.first);
    block.a = w->rows;
    block.a_stride = row_stride(plan);
    block.a_offsets = block.segment_offsets = NULL;
    block.row_scale = w->scales;
    block.epilogue = &epilogue;
    gemm_run_share(&inner, &block,
                   (gemm_share){ { 0, share.rows.end - share.rows.first }, share.vectors });
}

/* For a row that has an infinity or a huge value. Its sums are computed in floats, and reach the
 * epilogue as the bias of a row whose scale is 0. */
static void redo_row(const gemm_plan *plan, const gemm_job *job, size_t row, cpu_range vectors,
                     workspace w)
{
    const gemm_plan inner = inner_of(plan);
    const float *bias = job->epilogue->bias;
    for (size_t vector = vectors.first; vector < vectors.end; vector++) {
        const cpu_range columns = gemm_vector_columns(plan, vector);
        plan->scaling->sum_in_floats(plan, job, row, columns_in(&inner, job->packed, vector),
                                     w.sums + columns.first);
        for (size_t i = columns.first; bias && i < columns.end; i++)
            w.sums[i] += bias[i];
    }
    w.scales = &(float){ 0 };
    multiply(plan, job, (gemm_share){ { row, row + 1 }, vectors }, &w, w.sums);
}

static void run_block(const gemm_plan *plan, const gemm_job *job, gemm_share share)
{
    const workspace w = carve(plan, &(scratch){ job->work, 0 });
    const size_t count = share.rows.end - share.rows.first;
    plan->scaling->scale_rows(plan, job, share.rows, w.rows, row_stride(plan), w.scales);
    multiply(plan, job, share, &w, job->epilogue->bias);
    if (isfinite(float_from_bits(plan->convert->peak(w.scales, count))))
        return;
    for (size_t i = 0; i < count; i++)
        if (isinf(w.scales[i]))
            redo_row(plan, job, share.rows.first + i, share.vectors, w);
}

static void run(const gemm_plan *plan, const gemm_job *job, gemm_share share)
{
    if (share.vectors.first == share.vectors.end)
        return;
    for (size_t row = share.rows.first; row < share.rows.end; row += plan->block_rows) {
        const cpu_range rows = { row, MIN(row + plan->block_rows, share.rows.end) };
        run_block(plan, job, (gemm_share){ rows, share.vectors });
    }
}

static double cycles(const gemm_plan *plan, size_t m)
{
    const cpu_costs *costs = plan->costs;
    const gemm_plan inner = inner_of(plan);
    const size_t vectors = divide_up(plan->units, plan->ukernels->lanes);
    const double row =
        costs->scaled_row +
        (double)plan->segments * (costs->scaled_segment + costs->scaled_vector * (double)vectors) +
        costs->scaled_epilogue * (double)plan->vectors;
    return gemm_cycles(&inner, m) + costs->scaled_start + (double)m * row;
}

/* The time of a float32 plan, on the inputs that it expects. */
static double expected_cycles(const gemm_plan *plan, size_t m)
{
    return gemm_cycles(plan, m) * (plan->sparse_depth ? plan->costs->sparse_share : 1);
}

gemm_plan gemm_or_scaled(const plait_device *device, const cpu_isa *isa, gemm_plan exact, size_t m)
{
    static const gemm_loops loops = { run, work_bytes, cycles, pack, packed_bytes };
    const size_t depth = depth_of(&exact);
    if (!isa->gemm_scaled || exact.n < isa->lanes || depth > SCALED_MOST_DEPTH)
        return exact;
    gemm_plan plan = gemm_plan_of(device, isa, isa->gemm_scaled, MAX(m, GEMM_MAX_ROWS), exact.n, 1,
                                  divide_up(depth, 2));
    plan.loops = &loops;
    plan.scaling = isa->scaling;
    plan.segments = exact.segments;
    plan.units = exact.units;
    plan.block_rows = MIN(plan.block_rows, round_up(MAX(m, 1), ROW_GRAIN));
    if (isa->on_matrix_unit) {
        gemm_plan split = isa->on_matrix_unit(
            gemm_plan_of(device, isa, isa->gemm_f32, m, exact.n, exact.segments, exact.units));
        split.scaling = isa->scaling;
        plan = gemm_cycles(&split, m) < gemm_cycles(&plan, m) ? split : plan;
    }
    return gemm_cycles(&plan, m) < expected_cycles(&exact, m) ? plan : exact;
}
