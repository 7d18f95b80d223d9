#ifndef X86_AMX_PRODUCTS_H
#define X86_AMX_PRODUCTS_H

#include "simd/ukernels/gemm/gemm.h"

/* The same product on AMX, given its plan for AVX-512 VNNI, with at least a vector of columns. */
gemm_plan amx_plan(gemm_plan plan);

#endif
