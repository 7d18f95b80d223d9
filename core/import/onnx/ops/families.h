/* Each family's rows of the table of operators, which end with one that has no name, and what the
 * families share. */
#ifndef IMPORT_ONNX_OPS_FAMILIES_H
#define IMPORT_ONNX_OPS_FAMILIES_H

#include "import/onnx/ops/layout.h"

extern const onnx_op onnx_attention_ops[], onnx_conv_ops[], onnx_decoder_ops[], onnx_einsum_ops[],
    onnx_elementwise_ops[], onnx_generate_ops[], onnx_index_ops[], onnx_loss_ops[],
    onnx_matmul_ops[], onnx_norm_ops[], onnx_part_ops[], onnx_pool_ops[], onnx_quantise_ops[],
    onnx_recurrent_ops[], onnx_reduce_ops[], onnx_resize_ops[], onnx_sample_ops[],
    onnx_select_ops[], onnx_shape_ops[], onnx_signal_ops[];

/* elementwise.c: the row's formula, of the first one or two inputs. */
void expand_formula(builder *b);

/* index.c */
/* As int32 or int64, with those that count from the end of an axis of `size` counted from 0. */
value from_start(builder *b, value indices, int64_t size);
value gathered_elements(builder *b, value x, int32_t axis, value indices);
/* The elements of a tensor of any shape, by their positions in row-major order. */
value scattered_flat(builder *b, value x, value positions, value updates, plait_combine how);

/* reduce.c */
/* int64, with the axis kept. */
value position_of_extreme(builder *b, plait_op op, value x, int32_t axis);
/* SOFTMAX or LOG_SOFTMAX. */
value softmax_along(builder *b, plait_op op, value x, int32_t axis);
/* The `count` greatest or least along the last axis, in order, as positions of int32. */
value ranked_positions(builder *b, value x, int64_t count, bool greatest);

/* pool.c */
value averaged(builder *b, value x); /* As AveragePool. */
value globally_pooled(builder *b, value x, plait_op op);

#endif
