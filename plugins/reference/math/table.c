#include "reference/math/kernels.h"
#include "semantics/op_traits.h"

const ref_kernel *ref_elementwise_kernel(plait_op op)
{
    switch (op_traits_of(op).form) {
    case OP_UNARY:
    case OP_UNARY_OF_ANY_NUMBER:
        return &ref_unary;
    case OP_BINARY:
        return &ref_binary;
    case OP_COMPARISON:
        return &ref_compare;
    default:
        return NULL;
    }
}

const ref_kernel *const ref_math_table[PLAIT_OP_COUNT] = {
    [PLAIT_OP_LOGICAL_NOT] = &ref_logical_not,
    [PLAIT_OP_FAKE_QUANT] = &ref_fake_quant,
    [PLAIT_OP_BUCKETIZE] = &ref_bucketize,
    [PLAIT_OP_ADD_N] = &ref_add_n,
    [PLAIT_OP_SELECT] = &ref_select,
    [PLAIT_OP_SELECT_V2] = &ref_select,
    [PLAIT_OP_CAST] = &ref_cast,
    [PLAIT_OP_QUANTIZE] = &ref_quantize,
    [PLAIT_OP_DEQUANTIZE] = &ref_dequantize,
    [PLAIT_OP_REAL] = &ref_complex_part,
    [PLAIT_OP_IMAG] = &ref_complex_part,
    [PLAIT_OP_COMPLEX_ABS] = &ref_complex_part,
    [PLAIT_OP_SUM] = &ref_reduce,
    [PLAIT_OP_MEAN] = &ref_reduce,
    [PLAIT_OP_REDUCE_PROD] = &ref_reduce,
    [PLAIT_OP_REDUCE_MAX] = &ref_reduce,
    [PLAIT_OP_REDUCE_MIN] = &ref_reduce,
    [PLAIT_OP_REDUCE_ANY] = &ref_reduce,
    [PLAIT_OP_REDUCE_ALL] = &ref_reduce,
    [PLAIT_OP_REDUCE_WINDOW] = &ref_reduce_window,
    [PLAIT_OP_CUMSUM] = &ref_cumsum,
    [PLAIT_OP_SEGMENT_SUM] = &ref_segment,
    [PLAIT_OP_UNSORTED_SEGMENT_SUM] = &ref_segment,
    [PLAIT_OP_UNSORTED_SEGMENT_PROD] = &ref_segment,
    [PLAIT_OP_UNSORTED_SEGMENT_MAX] = &ref_segment,
    [PLAIT_OP_UNSORTED_SEGMENT_MIN] = &ref_segment,
    [PLAIT_OP_ARG_MAX] = &ref_arg_extreme,
    [PLAIT_OP_ARG_MIN] = &ref_arg_extreme,
    [PLAIT_OP_TOPK_V2] = &ref_top_k,
    [PLAIT_OP_RANDOM_UNIFORM] = &ref_random_uniform,
    [PLAIT_OP_RANDOM_STANDARD_NORMAL] = &ref_random_normal,
    [PLAIT_OP_STABLEHLO_RNG_BIT_GENERATOR] = &ref_random_bits,
    [PLAIT_OP_MULTINOMIAL] = &ref_multinomial,
};
