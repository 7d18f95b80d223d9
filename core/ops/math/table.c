#include "ops/math/defs.h"

const op_def *op_of_form(op_form form)
{
    switch (form) {
    case OP_UNARY:
        return &op_real_unary;
    case OP_UNARY_OF_ANY_NUMBER:
        return &op_number_unary;
    case OP_BINARY:
        return &op_arithmetic;
    case OP_COMPARISON:
        return &op_ordering;
    default:
        return NULL;
    }
}

const op_def *const op_math_table[PLAIT_OP_COUNT] = {
    [PLAIT_OP_LOGICAL_NOT] = &op_logical_not,
    [PLAIT_OP_FAKE_QUANT] = &op_fake_quant,
    [PLAIT_OP_BUCKETIZE] = &op_bucketize,
    [PLAIT_OP_MUL] = &op_mul,
    [PLAIT_OP_PRELU] = &op_prelu,
    [PLAIT_OP_ATAN2] = &op_atan2,
    [PLAIT_OP_BITWISE_AND] = &op_bitwise,
    [PLAIT_OP_BITWISE_OR] = &op_bitwise,
    [PLAIT_OP_BITWISE_XOR] = &op_bitwise,
    [PLAIT_OP_LEFT_SHIFT] = &op_bitwise,
    [PLAIT_OP_RIGHT_SHIFT] = &op_bitwise,
    [PLAIT_OP_LOGICAL_AND] = &op_logical,
    [PLAIT_OP_LOGICAL_OR] = &op_logical,
    [PLAIT_OP_EQUAL] = &op_equality,
    [PLAIT_OP_NOT_EQUAL] = &op_equality,
    [PLAIT_OP_ADD_N] = &op_add_n,
    [PLAIT_OP_SELECT] = &op_select,
    [PLAIT_OP_SELECT_V2] = &op_select_v2,
    [PLAIT_OP_CAST] = &op_cast,
    [PLAIT_OP_QUANTIZE] = &op_quantize,
    [PLAIT_OP_DEQUANTIZE] = &op_dequantize,
    [PLAIT_OP_REAL] = &op_complex_part,
    [PLAIT_OP_IMAG] = &op_complex_part,
    [PLAIT_OP_COMPLEX_ABS] = &op_complex_part,
    [PLAIT_OP_SUM] = &op_reduce,
    [PLAIT_OP_MEAN] = &op_reduce,
    [PLAIT_OP_REDUCE_PROD] = &op_reduce,
    [PLAIT_OP_REDUCE_MAX] = &op_reduce,
    [PLAIT_OP_REDUCE_MIN] = &op_reduce,
    [PLAIT_OP_REDUCE_ANY] = &op_reduce_logical,
    [PLAIT_OP_REDUCE_ALL] = &op_reduce_logical,
    [PLAIT_OP_ARG_MAX] = &op_arg_extreme,
    [PLAIT_OP_ARG_MIN] = &op_arg_extreme,
    [PLAIT_OP_REDUCE_WINDOW] = &op_reduce_window,
    [PLAIT_OP_CUMSUM] = &op_cumsum,
    [PLAIT_OP_SEGMENT_SUM] = &op_segment_sum,
    [PLAIT_OP_UNSORTED_SEGMENT_SUM] = &op_unsorted_segment,
    [PLAIT_OP_UNSORTED_SEGMENT_PROD] = &op_unsorted_segment,
    [PLAIT_OP_UNSORTED_SEGMENT_MAX] = &op_unsorted_segment,
    [PLAIT_OP_UNSORTED_SEGMENT_MIN] = &op_unsorted_segment,
    [PLAIT_OP_TOPK_V2] = &op_top_k,
    [PLAIT_OP_RANDOM_UNIFORM] = &op_random,
    [PLAIT_OP_RANDOM_STANDARD_NORMAL] = &op_random,
    [PLAIT_OP_MULTINOMIAL] = &op_multinomial,
    [PLAIT_OP_STABLEHLO_RNG_BIT_GENERATOR] = &op_random_bits,
};
