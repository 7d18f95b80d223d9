/* Products of matrices too small to repay packing. */
#include "simd/kernels/block.h"
#include "simd/kernels/tables.h"

void ISA_NAME(tiny_product)(const tiny_product *given)
{
    const tiny_product job = *given;
    for (size_t column = 0; column < job.columns; column += VEC_LANES) {
        const size_t count = MIN(job.columns - column, VEC_LANES);
        for (size_t row = 0; row < job.rows; row += 2) {
            const size_t rows[] = { row, MIN(row + 1, job.rows - 1) };
            vec sums[2] = { 0 };
            for (size_t k = 0; k < job.depth; k++) {
                const vec w = vec_load_first(job.w + k * job.w_stride + column, count);
                UNROLLED_FOR (i, 2)
                    sums[i] = vec_fma(vec_splat(job.x[rows[i] * job.x_stride + k * job.x_step]), w,
                                      sums[i]);
            }
            UNROLLED_FOR (i, 2)
                vec_store_part(job.y + rows[i] * job.y_stride + column, sums[i], count);
        }
    }
}
