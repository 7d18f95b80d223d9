/* The layouts of B that Arm's instructions want. */
#ifndef NEON_GEMM_PACK_H
#define NEON_GEMM_PACK_H

#include "simd/ukernels/gemm/gemm.h"

/* A unit holds the first depth of its four columns, and then the second. */
gemm_packer neon_pack_i16;
/* Two units hold both depths of columns 0 and 1, and then both of columns 2 and 3. A segment with
 * an odd number has its first in the usual layout. */
gemm_packer neon_pack_matrices;
extern const gemm_loops neon_paired_rows;
/* A header, and then for each turn of pairs.h the pairs of bytes that it multiplies. */
gemm_packer neon_pack_pairs;
/* A unit is four halves. */
gemm_packer neon_pack_f16;

/* For ukernels/gemm_nonzero.c. Each depth is one row of a panel, with 128 added to its bytes. */
void neon_pack_nonzero(const gemm_plan *plan, size_t index, const void *columns, size_t stride,
                       void *packed);

#endif
