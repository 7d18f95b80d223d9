/* Choosing, packing and running a gemm_fold. */
#include "simd/gemm.h"

enum { MOST_ROWS = GEMM_MAX_LANES, MOST_COLUMNS = 2 * GEMM_MAX_LANES };

static size_t step_count(const gemm_plan *plan)
{
    return divide_up(plan->units, plan->fold->units);
}

bool gemm_fold_plan(gemm_plan *plan, const gemm_fold *folds)
{
    for (const gemm_fold *fold = folds; fold && fold->units; fold++)
        if (plan->n * fold->units == fold->vectors * plan->kernels->lanes &&
            plan->units >= fold->units) {
            plan->fold = fold;
            plan->sparse_depth = 0;
            return true;
        }
    return false;
}

size_t gemm_fold_bytes(const gemm_plan *plan)
{
    return plan->segments * step_count(plan) * plan->fold->units * plan->n * 4;
}

/* A tile of one vector waits on its loads, and one of whole vectors of A on their cache lines. */
double gemm_fold_cycles(const gemm_plan *plan, size_t m)
{
    const gemm_fold *fold = plan->fold;
    const double vectors = (double)fold->vectors;
    const double step = fold->units == plan->kernels->lanes ? 1 : MAX(0.5 * vectors, 0.65) + 0.07;
    return (double)MAX(m, fold->rows) * (step * (double)(plan->segments * step_count(plan)) +
                                         vectors * (0.75 + 1.5 / (double)fold->units));
}

void gemm_fold_pack(const gemm_plan *plan, size_t column, const char *from, void *packed)
{
    const size_t piece = plan->fold->units * 4, steps = step_count(plan);
    const size_t first = plan->units * 4 - (steps - 1) * piece;
    char *to = (char *)packed + column * piece;
    for (size_t segment = 0; segment < plan->segments; segment++)
        for (size_t step = 0; step < steps; step++, to += plan->n * piece) {
            const size_t bytes = step ? piece : first;
            memcpy(to, from, bytes);
            memset(to + bytes, 0, piece - bytes);
            from += bytes;
        }
}

/* Repeats the last row to fill a tile, whose results go through a buffer. */
static void run_few(const gemm_plan *plan, const gemm_job *job, cpu_range rows)
{
    _Alignas(64) float result[MOST_ROWS * MOST_COLUMNS], residual[MOST_ROWS * MOST_COLUMNS] = { 0 };
    int32_t offsets[MOST_ROWS];
    const size_t at = rows.first * job->c_stride, bytes = (rows.end - rows.first) * job->c_stride;
    gemm_job tile = *job;
    tile.a = gemm_row_of(job, rows.first);
    tile.a_offsets = offsets;
    tile.c = result;
    for (size_t i = 0; i < plan->fold->rows; i++)
        offsets[i] =
            (int32_t)(gemm_row_of(job, MIN(rows.first + i, rows.end - 1)) - (const char *)tile.a);
    if (job->residual)
        tile.residual = memcpy(residual, (const char *)job->residual + at, bytes);
    plan->fold->strip(plan, &tile, 0, 1);
    memcpy((char *)job->c + at, result, bytes);
}

void gemm_fold_run(const gemm_plan *plan, const gemm_job *job, cpu_range rows)
{
    const gemm_fold *fold = plan->fold;
    const size_t count = rows.end - rows.first;
    if (count >= fold->rows) {
        fold->strip(plan, job, rows.first, count / fold->rows);
        if (count % fold->rows)
            fold->strip(plan, job, rows.end - fold->rows, 1);
    } else if (count) {
        run_few(plan, job, rows);
    }
}
