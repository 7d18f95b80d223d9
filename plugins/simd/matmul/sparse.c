/* When and how a product skips the zeros of A. */
#include "simd/builder/builder.h"
#include "simd/matmul/gemm.h"

enum { LEAST_ROWS = 12, SAMPLED_ROWS = 5, MOST_DEPTH = 64, MOST_ROWS = 128 };

/* Panels that lie a multiple of this apart would compete for the two or four ways of a set. */
enum { ARM_CACHE_WAY_BYTES = 16 << 10 };

/* Groups of panels are as even as can be. */
static size_t group_count(const gemm_plan *plan, size_t panels)
{
    const size_t most = plan->sparse->least_panels + GEMM_SPARSE_WIDTHS - 1;
    return panels == most ? 1 : divide_up(panels, most - 1);
}

void gemm_expect_zeros(const plait_device *device, gemm_plan *plan)
{
    if (!plan->sparse)
        return;
    const size_t lanes = plan->ukernels->lanes, width = plan->sparse->panel_vectors * lanes,
                 panels = plan->n / width;
    if (plan->segments > 1 || plan->n % width || plan->units % lanes ||
        panels < plan->sparse->least_panels || plan->units < 32)
        return;
    const size_t unit_bytes = divide_up(panels, group_count(plan, panels)) * width * 4;
    const size_t most = MIN(device->l1_bytes * 3 / 4 / unit_bytes / lanes * lanes, MOST_DEPTH);
    if (most < 32)
        return;
    plan->panel_vectors = plan->sparse->panel_vectors;
    if (lanes == 4 && plan->units * width * 4 % ARM_CACHE_WAY_BYTES == 0)
        plan->gap_units = most;
    plan->sparse_depth = round_up(divide_up(plan->units, divide_up(plan->units, most)), lanes);
}

static bool is_sparse(const gemm_plan *plan, const gemm_job *job, cpu_range rows)
{
    size_t nonzero = 0;
    for (size_t i = 0; i < SAMPLED_ROWS; i++) {
        const size_t row = rows.first + (rows.end - rows.first) * (2 * i + 1) / (2 * SAMPLED_ROWS);
        nonzero += plan->sparse->count_nonzero(gemm_row_of(job, row), plan->units);
    }
    return 100 * nonzero <= 66 * SAMPLED_ROWS * plan->units;
}

bool gemm_run_sparse(const gemm_plan *plan, const gemm_job *job, gemm_share share)
{
    const size_t panels = (share.vectors.end - share.vectors.first) / plan->sparse->panel_vectors;
    const size_t count = share.rows.end - share.rows.first, lanes = plan->ukernels->lanes;
    if (count < LEAST_ROWS || panels < plan->sparse->least_panels ||
        !is_sparse(plan, job, share.rows))
        return false;
    const size_t groups = group_count(plan, panels), blocks = divide_up(count, MOST_ROWS);
    for (size_t block = 0; block < blocks; block++) {
        const cpu_range part = cpu_share(count, block, blocks);
        const cpu_range rows = { share.rows.first + part.first, share.rows.first + part.end };
        for (size_t i = 0; i < groups; i++) {
            const cpu_range group = cpu_share(panels, i, groups);
            const size_t column =
                (share.vectors.first + group.first * plan->sparse->panel_vectors) * lanes;
            for (size_t k = 0; k < plan->units; k += plan->sparse_depth)
                plan->sparse->block[group.end - group.first - plan->sparse->least_panels](
                    plan, job, column, rows,
                    (cpu_range){ k, MIN(k + plan->sparse_depth, plan->units) });
        }
    }
    return true;
}
