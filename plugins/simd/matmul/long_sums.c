/* Products whose integer sums may pass 32 bits. The micro-kernels sum a stretch of depth that
 * cannot, and the stretches are added up in 64 bits. */
#include "simd/matmul/gemm.h"

#include <math.h>

enum { BLOCK_ROWS = 48, PANEL_COLUMNS = GEMM_MAX_VECTORS * GEMM_MAX_LANES };

typedef struct workspace {
    int64_t totals[BLOCK_ROWS * PANEL_COLUMNS];
    int32_t sums[BLOCK_ROWS * PANEL_COLUMNS];
} workspace;

/* A unit is two products of an int16 and a byte less its zero point. */
static size_t stretch_units(const gemm_plan *plan)
{
    return plan->ukernels->b_dtype == PLAIT_I8 ? 252 : 128;
}

/* `job` has the rows of one block, and its packed B is one panel. */
static void sum_panel(const gemm_plan *plan, gemm_job job, size_t vectors, workspace *w)
{
    const size_t most = stretch_units(plan), together = MAX(most / plan->units, 1);
    const size_t step = round_up(divide_up(plan->units, divide_up(plan->units, most)), 4);
    const char *const a = job.a;
    const int32_t *const segment_offsets = job.segment_offsets;
    gemm_plan stretch = *plan;
    stretch.loops = NULL;
    stretch.vectors = stretch.panel_vectors = vectors;
    stretch.n = vectors * plan->ukernels->lanes;
    job.epilogue = &(cpu_epilogue){ .form = { PLAIT_I32 } };
    job.c = w->sums;
    job.c_stride = stretch.n * sizeof *w->sums;
    const size_t count = job.m * stretch.n;
    memset(w->totals, 0, count * sizeof *w->totals);
    for (size_t segment = 0; segment < plan->segments; segment += together)
        for (size_t unit = 0; unit < plan->units; unit += step) {
            stretch.segments = MIN(together, plan->segments - segment);
            stretch.units = MIN(step, plan->units - unit);
            job.a = a + 4 * unit;
            job.segment_offsets = segment_offsets ? segment_offsets + segment : NULL;
            gemm_run_share(&stretch, &job, (gemm_share){ { 0, job.m }, { 0, vectors } });
            for (size_t i = 0; i < count; i++)
                w->totals[i] += w->sums[i];
            job.packed = (const char *)job.packed + gemm_packed_bytes(&stretch);
        }
}

/* Stores some columns of a row. A bias has its upper half in place of the column term. */
static void finish(const gemm_plan *plan, const cpu_epilogue *epilogue, const int64_t *totals,
                   cpu_range columns, char *row)
{
    const size_t count = columns.end - columns.first;
    const uint32_t *lower = (const uint32_t *)epilogue->bias + columns.first;
    const uint32_t *upper = (const uint32_t *)epilogue->column_term + columns.first;
    const float *scale = epilogue->scale + columns.first;
    const float min = epilogue->min, max = epilogue->max, rounder = 0x1.8p23F;
    float values[PANEL_COLUMNS];
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(int64_t)((uint64_t)totals[i] + ((uint64_t)upper[i] << 32 | lower[i]));
    for (size_t i = 0; i < count; i++) {
        const float scaled = values[i] * scale[i], floored = MAX(scaled, min);
        values[i] = MIN(floored, max) + rounder - rounder;
    }
    plan->convert->change_form(row + plait_dtype_bytes(epilogue->form.dtype, columns.first),
                               epilogue->form, values, (cpu_form){ PLAIT_F32 }, count);
}

static void run_block(const gemm_plan *plan, const gemm_job *job, cpu_range rows, size_t vector)
{
    const size_t vectors = MIN(plan->panel_vectors, plan->vectors - vector);
    const size_t lanes = plan->ukernels->lanes, last = vector + vectors - 1;
    workspace *w = job->work;
    gemm_job block = gemm_job_from(job, rows.first);
    block.m = rows.end - rows.first;
    block.packed = (const char *)job->packed + gemm_packed_bytes(plan) / plan->vectors * vector;
    sum_panel(plan, block, vectors, w);
    const size_t whole = (last + 1) * lanes <= plan->n ? last + 1 : last;
    for (size_t i = 0; i < block.m; i++) {
        const int64_t *totals = w->totals + i * vectors * lanes;
        char *row = (char *)block.c + i * block.c_stride;
        if (whole > vector)
            finish(plan, job->epilogue, totals, (cpu_range){ vector * lanes, whole * lanes }, row);
        if (whole == last)
            finish(plan, job->epilogue, totals + (vectors - 1) * lanes,
                   gemm_vector_columns(plan, last), row);
    }
}

static void run(const gemm_plan *plan, const gemm_job *job, gemm_share share)
{
    for (size_t row = share.rows.first; row < share.rows.end; row += BLOCK_ROWS)
        for (size_t v = share.vectors.first; v < share.vectors.end; v += plan->panel_vectors)
            run_block(plan, job, (cpu_range){ row, MIN(row + BLOCK_ROWS, share.rows.end) }, v);
}

static size_t work_bytes(const gemm_plan *plan)
{
    (void)plan;
    return sizeof(workspace);
}

const gemm_loops gemm_long_sums = { run, work_bytes };
