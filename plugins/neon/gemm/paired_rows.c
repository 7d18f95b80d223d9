/* The loops of matrices.h, for one segment and many columns. SMMLA takes two rows of A in one
 * register, so each block of rows is first copied into that form: two units of one row, and then
 * those of the other. An odd unit comes first, by itself. */
#include "neon/gemm/pack.h"
#include "simd/matmul/gemm.h"

#include <arm_neon.h>

enum { UNIT_BYTES = 4 };

static size_t row_bytes(const gemm_plan *plan)
{
    return gemm_panel_units(plan) * UNIT_BYTES;
}

static size_t work_bytes(const gemm_plan *plan)
{
    return plan->block_rows * row_bytes(plan);
}

static void pair_rows(char *to, const char *upper, const char *lower, size_t bytes)
{
    size_t at = bytes & UNIT_BYTES;
    if (at) {
        memcpy(to, upper, UNIT_BYTES);
        memcpy(to + UNIT_BYTES, lower, UNIT_BYTES);
    }
    if (bytes & 8) {
        memcpy(to + 2 * at, upper + at, 8);
        memcpy(to + 2 * at + 8, lower + at, 8);
        at += 8;
    }
    for (; at < bytes; at += 16) {
        const uint64x2_t x = (uint64x2_t)vld1q_u8((const uint8_t *)upper + at);
        const uint64x2_t y = (uint64x2_t)vld1q_u8((const uint8_t *)lower + at);
        vst1q_u8((uint8_t *)to + 2 * at, (uint8x16_t)vzip1q_u64(x, y));
        vst1q_u8((uint8_t *)to + 2 * at + 16, (uint8x16_t)vzip2q_u64(x, y));
    }
}

/* An odd last row is paired with itself. */
static void run(const gemm_plan *plan, const gemm_job *job, gemm_share share)
{
    const size_t bytes = row_bytes(plan), most = plan->block_rows;
    const ptrdiff_t offset = job->segment_offsets ? job->segment_offsets[0] : 0;
    char *const paired = job->work;
    gemm_plan plain = *plan;
    plain.loops = NULL;
    for (size_t first = share.rows.first; first < share.rows.end; first += most) {
        gemm_job block = gemm_job_from(job, first);
        block.m = MIN(most, share.rows.end - first);
        for (size_t i = 0; i < block.m; i += 2)
            pair_rows(paired + i * bytes, gemm_row_of(&block, i) + offset,
                      gemm_row_of(&block, MIN(i + 1, block.m - 1)) + offset, bytes);
        block.a = paired;
        block.a_stride = bytes;
        block.a_offsets = block.segment_offsets = NULL;
        gemm_run_share(&plain, &block, (gemm_share){ { 0, block.m }, share.vectors });
    }
}

const gemm_loops neon_paired_rows = { run, work_bytes };
