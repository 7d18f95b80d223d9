/* The operators that compute on elements, one by one or along axes. */
#ifndef OPS_MATH_DEFS_H
#define OPS_MATH_DEFS_H

#include "ops/check.h"

/* Numbers whose every value fits a double or an int64. */
enum { TYPES_ARITHMETIC = TYPES_NUMBER & ~DTYPE(PLAIT_U64) };

/* elementwise.c */
extern const op_def op_real_unary, op_number_unary, op_logical_not, op_fake_quant, op_bucketize;
extern const op_def op_arithmetic, op_mul, op_atan2, op_prelu, op_bitwise, op_logical;
extern const op_def op_ordering, op_equality, op_add_n, op_select, op_select_v2;
/* convert.c */
extern const op_def op_cast, op_quantize, op_dequantize, op_complex_part;
/* reduce.c */
extern const op_def op_reduce, op_reduce_logical, op_arg_extreme, op_reduce_window, op_cumsum;
extern const op_def op_segment_sum, op_unsorted_segment, op_top_k;
/* random.c */
extern const op_def op_random, op_multinomial, op_random_bits;

#endif
