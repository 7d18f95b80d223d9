/* FULLY_CONNECTED and BATCH_MATMUL as one batched product: y[r][c] sums x[r][k] * w[c][k].
 * An int32 result is that sum of the stored values, whatever their scales and zero points. */
#ifndef COMMON_MATMUL_H
#define COMMON_MATMUL_H

#include "common/broadcast.h"

#include <plait/node.h>

/* The values of plait_attrs.mode for FULLY_CONNECTED. The strides below describe only the first. */
enum { WEIGHTS_PLAIN = 0, WEIGHTS_SHUFFLED_4X16_INT8 = 1, WEIGHTS_SHUFFLED_16X1_FLOAT = 127 };

typedef struct matmul_shape {
    size_t batches, rows, columns, depth;
    size_t x_row_stride, x_depth_stride, w_column_stride, w_depth_stride;
    broadcast batch; /* Over whole matrices: operand 0 is x, and 1 is w. */
} matmul_shape;

matmul_shape matmul_shape_of(const plait_node *node);

/* The element at which the matrix of operand 0 or 1 begins, for one matrix of the result. */
size_t matmul_source(const matmul_shape *shape, int operand, size_t batch);

#endif
