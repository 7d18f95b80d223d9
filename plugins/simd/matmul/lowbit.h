/* From a layer's stored weights to the panels of ukernels/gemm/lowbit.h. */
#ifndef SIMD_MATMUL_LOWBIT_H
#define SIMD_MATMUL_LOWBIT_H

#include "simd/builder/builder.h"

typedef struct lowbit_panels {
    lowbit_layout layout;
    size_t width, count;
    size_t tail_offset, bytes; /* Of one panel. */
    const char *data;
} lowbit_panels;

/* Whether constant weights of [columns][depth] have 8 bits or fewer, sums that fit 32 bits, and a
 * scale for each column or for each of its blocks, which are a multiple of LOWBIT_BLOCK. */
bool lowbit_can_pack(const plait_tensor *w);
/* With no data. */
plait_status lowbit_describe(cpu_builder *builder, const plait_tensor *w, lowbit_panels *panels);
plait_status lowbit_pack(cpu_builder *builder, const plait_tensor *w, const plait_tensor *bias,
                         lowbit_panels *panels);

#endif
