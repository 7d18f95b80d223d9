#ifndef X86_AMX_PRODUCTS_H
#define X86_AMX_PRODUCTS_H

#include "simd/ukernels/gemm/gemm.h"

/* The same product on AMX, given its usual plan for AVX-512, with at least a vector of columns.
 * Floats keep about 16 bits. */
gemm_plan amx_plan(gemm_plan plan);

#endif
