/* BATCH_MATMUL and FULLY_CONNECTED on int16, with a right side that may be int16 too. */
#ifndef SIMD_OPS_MATMUL_DIRECT_H
#define SIMD_OPS_MATMUL_DIRECT_H

#include "simd/ops/scale.h"

typedef struct direct_product {
    const cpu_isa *isa;
    size_t depth, columns;
    float *factors; /* For each column. */
    double *bias;
    eltwise_instr store;
} direct_product;

bool direct_takes(const plait_node *node);
/* Also sets the kernel's cycles and scratch. */
plait_status direct_describe(cpu_builder *builder, cpu_kernel *kernel, direct_product *product);
/* y = x w^T, where the rows of y are dense. */
void direct_run(const direct_product *product, matrix x, matrix w, matrix y, void *scratch_memory);

plait_status direct_lower_fully_connected(cpu_builder *builder, const plait_node *node);

#endif
