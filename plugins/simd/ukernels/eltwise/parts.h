/* What this folder's files define for one instruction set. */
#ifndef SIMD_UKERNELS_ELTWISE_PARTS_H
#define SIMD_UKERNELS_ELTWISE_PARTS_H

#include "simd/ukernels/eltwise/eltwise.h"
#include "simd/vector.h"

/* Vectors in one pass of a loop. Arm's in-order cores need four to hide their latencies. */
enum { TOGETHER = VEC_LANES == 4 && VEC_REGISTERS == 32 ? 4 : 2 };

extern eltwise_ukernel *const ISA_NAME(eltwise_forms)[ELTWISE_LAST_ANY_FORM + 1];
extern eltwise_ukernel *const ISA_NAME(eltwise_lanes)[ELTWISE_CODE_COUNT];
eltwise_ukernel ISA_NAME(eltwise_byte_sum), ISA_NAME(eltwise_byte_product),
    ISA_NAME(eltwise_look_up);

#endif
