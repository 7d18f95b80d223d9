/* The operators, for the table in table.c. */
#ifndef ACL_CL_OPS_H
#define ACL_CL_OPS_H

#include "acl_cl/ops/op.h"

extern const ocl_op ocl_unary, ocl_binary, ocl_add_n, ocl_compare, ocl_select;
extern const ocl_op ocl_cast, ocl_quantize, ocl_dequantize;
extern const ocl_op ocl_copy, ocl_fill, ocl_assign, ocl_view, ocl_update_slice;
extern const ocl_op ocl_pad, ocl_join, ocl_split, ocl_space_to_batch, ocl_batch_to_space;
extern const ocl_op ocl_gather, ocl_gather_nd, ocl_hashtable_lookup, ocl_one_hot;
extern const ocl_op ocl_convolution, ocl_depthwise, ocl_matmul, ocl_pool;
extern const ocl_op ocl_resize_bilinear, ocl_resize_nearest;
extern const ocl_op ocl_reduce, ocl_arg_extreme, ocl_cumsum, ocl_top_k;
extern const ocl_op ocl_softmax, ocl_normalise, ocl_local_response, ocl_rope, ocl_recurrent;
extern const ocl_op ocl_attention;

/* For operators whose sizes, axes or positions shape their kernel. */
const char *unless_constant_parameters(const plait_node *node);

#endif
