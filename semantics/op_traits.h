/* What kind of operator each one is. The core, the kit and the plugins all ask this one table. */
#ifndef SEMANTICS_OP_TRAITS_H
#define SEMANTICS_OP_TRAITS_H

#include "semantics/element.h"
#include "semantics/operand.h"

/* An elementwise operator makes each element of its result from the elements at the same place in
 * its inputs, which are broadcast together. So it commutes with a transpose. */
typedef enum op_form {
    OP_NOT_ELEMENTWISE,
    OP_UNARY,               /* A function of floats or quantised values, in common/formula.c. */
    OP_UNARY_OF_ANY_NUMBER, /* The same, but it takes plain integers too. */
    OP_BINARY,              /* Two inputs and a result of one type. */
    OP_COMPARISON,
    OP_OTHER_ELEMENTWISE,
} op_form;

/* The results for which every backend gives the reference's bits. */
typedef enum op_accuracy {
    OP_EXACT, /* All: it moves or chooses values, or rounds each once in a defined way. */
    OP_EXACT_IN_INTEGERS, /* Quantised ones and plain integers. */
    OP_EXACT_IN_8_BITS,   /* Those quantised to 8 bits, and plain integers. */
    OP_APPROXIMATE,       /* Plain integers alone. A quantised result may be one step off. */
} op_accuracy;

typedef struct op_traits {
    op_form form;
    op_accuracy accuracy;
    bool jumps; /* Its float result moves in steps, so a tiny error in an input can move it far. */
} op_traits;

/* An operator that has no row is not elementwise, and is exact. */
static const struct {
    uint8_t form, accuracy;
    bool jumps;
} op_trait_rows[PLAIT_OP_COUNT] = {
    [PLAIT_OP_COS] = { OP_UNARY, OP_EXACT_IN_8_BITS },
    [PLAIT_OP_ELU] = { OP_UNARY, OP_EXACT_IN_8_BITS },
    [PLAIT_OP_ERF] = { OP_UNARY, OP_EXACT_IN_8_BITS },
    [PLAIT_OP_EXP] = { OP_UNARY, OP_EXACT_IN_8_BITS },
    [PLAIT_OP_GELU] = { OP_UNARY, OP_EXACT_IN_8_BITS },
    [PLAIT_OP_HARD_SWISH] = { OP_UNARY, OP_EXACT_IN_8_BITS },
    [PLAIT_OP_LEAKY_RELU] = { OP_UNARY, OP_EXACT_IN_8_BITS },
    [PLAIT_OP_LOG] = { OP_UNARY, OP_EXACT_IN_8_BITS },
    [PLAIT_OP_LOGISTIC] = { OP_UNARY, OP_EXACT_IN_8_BITS },
    [PLAIT_OP_RSQRT] = { OP_UNARY, OP_EXACT_IN_8_BITS },
    [PLAIT_OP_SIN] = { OP_UNARY, OP_EXACT_IN_8_BITS },
    [PLAIT_OP_SQRT] = { OP_UNARY, OP_EXACT_IN_8_BITS },
    [PLAIT_OP_TANH] = { OP_UNARY, OP_EXACT_IN_8_BITS },
    [PLAIT_OP_RELU6] = { OP_UNARY, OP_EXACT },
    [PLAIT_OP_RELU_0_TO_1] = { OP_UNARY, OP_EXACT },
    [PLAIT_OP_RELU_N1_TO_1] = { OP_UNARY, OP_EXACT },
    [PLAIT_OP_CEIL] = { OP_UNARY, OP_EXACT, .jumps = true },
    [PLAIT_OP_FLOOR] = { OP_UNARY, OP_EXACT, .jumps = true },
    [PLAIT_OP_ROUND] = { OP_UNARY, OP_EXACT, .jumps = true },
    [PLAIT_OP_ABS] = { OP_UNARY_OF_ANY_NUMBER, OP_EXACT },
    [PLAIT_OP_NEG] = { OP_UNARY_OF_ANY_NUMBER, OP_EXACT },
    [PLAIT_OP_RELU] = { OP_UNARY_OF_ANY_NUMBER, OP_EXACT },
    [PLAIT_OP_SIGN] = { OP_UNARY_OF_ANY_NUMBER, OP_EXACT, .jumps = true },
    [PLAIT_OP_SQUARE] = { OP_UNARY_OF_ANY_NUMBER, OP_EXACT_IN_8_BITS },

    [PLAIT_OP_ADD] = { OP_BINARY, OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_MUL] = { OP_BINARY, OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_SUB] = { OP_BINARY, OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_ATAN2] = { OP_BINARY, OP_APPROXIMATE },
    [PLAIT_OP_DIV] = { OP_BINARY, OP_APPROXIMATE },
    [PLAIT_OP_POW] = { OP_BINARY, OP_APPROXIMATE },
    [PLAIT_OP_PRELU] = { OP_BINARY, OP_APPROXIMATE },
    [PLAIT_OP_SQUARED_DIFFERENCE] = { OP_BINARY, OP_APPROXIMATE },
    [PLAIT_OP_BITWISE_AND] = { OP_BINARY, OP_EXACT },
    [PLAIT_OP_BITWISE_OR] = { OP_BINARY, OP_EXACT },
    [PLAIT_OP_BITWISE_XOR] = { OP_BINARY, OP_EXACT },
    [PLAIT_OP_LEFT_SHIFT] = { OP_BINARY, OP_EXACT },
    [PLAIT_OP_LOGICAL_AND] = { OP_BINARY, OP_EXACT },
    [PLAIT_OP_LOGICAL_OR] = { OP_BINARY, OP_EXACT },
    [PLAIT_OP_MAXIMUM] = { OP_BINARY, OP_EXACT },
    [PLAIT_OP_MINIMUM] = { OP_BINARY, OP_EXACT },
    [PLAIT_OP_RIGHT_SHIFT] = { OP_BINARY, OP_EXACT },
    [PLAIT_OP_FLOOR_DIV] = { OP_BINARY, OP_EXACT, .jumps = true },
    [PLAIT_OP_FLOOR_MOD] = { OP_BINARY, OP_APPROXIMATE, .jumps = true },

    [PLAIT_OP_EQUAL] = { OP_COMPARISON, OP_EXACT },
    [PLAIT_OP_GREATER] = { OP_COMPARISON, OP_EXACT },
    [PLAIT_OP_GREATER_EQUAL] = { OP_COMPARISON, OP_EXACT },
    [PLAIT_OP_LESS] = { OP_COMPARISON, OP_EXACT },
    [PLAIT_OP_LESS_EQUAL] = { OP_COMPARISON, OP_EXACT },
    [PLAIT_OP_NOT_EQUAL] = { OP_COMPARISON, OP_EXACT },

    [PLAIT_OP_BUCKETIZE] = { OP_OTHER_ELEMENTWISE, OP_EXACT },
    [PLAIT_OP_CAST] = { OP_OTHER_ELEMENTWISE, OP_EXACT },
    [PLAIT_OP_DEQUANTIZE] = { OP_OTHER_ELEMENTWISE, OP_EXACT },
    [PLAIT_OP_IMAG] = { OP_OTHER_ELEMENTWISE, OP_EXACT },
    [PLAIT_OP_LOGICAL_NOT] = { OP_OTHER_ELEMENTWISE, OP_EXACT },
    [PLAIT_OP_QUANTIZE] = { OP_OTHER_ELEMENTWISE, OP_EXACT },
    [PLAIT_OP_REAL] = { OP_OTHER_ELEMENTWISE, OP_EXACT },
    [PLAIT_OP_SELECT_V2] = { OP_OTHER_ELEMENTWISE, OP_EXACT },
    [PLAIT_OP_ADD_N] = { OP_OTHER_ELEMENTWISE, OP_APPROXIMATE },
    [PLAIT_OP_COMPLEX_ABS] = { OP_OTHER_ELEMENTWISE, OP_APPROXIMATE },
    [PLAIT_OP_FAKE_QUANT] = { OP_OTHER_ELEMENTWISE, OP_APPROXIMATE, .jumps = true },

    [PLAIT_OP_AVERAGE_POOL_2D] = { .accuracy = OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_BATCH_MATMUL] = { .accuracy = OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_CONV_2D] = { .accuracy = OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_CONV_3D] = { .accuracy = OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_CONV_3D_TRANSPOSE] = { .accuracy = OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_DEPTHWISE_CONV_2D] = { .accuracy = OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_FULLY_CONNECTED] = { .accuracy = OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_MEAN] = { .accuracy = OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_RESIZE_BILINEAR] = { .accuracy = OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_SUM] = { .accuracy = OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_TRANSPOSE_CONV] = { .accuracy = OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_TRANSPOSE_CONV_BIAS] = { .accuracy = OP_EXACT_IN_INTEGERS },
    [PLAIT_OP_SOFTMAX] = { .accuracy = OP_EXACT_IN_8_BITS },
    [PLAIT_OP_ATTENTION] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_BIDIRECTIONAL_SEQUENCE_LSTM] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_BIDIRECTIONAL_SEQUENCE_RNN] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_CUMSUM] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_DETECTION_POSTPROCESS] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_EMBEDDING_LOOKUP_SPARSE] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_FFT] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_GRU] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_INSTANCE_NORM] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_L2_NORMALIZATION] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_L2_POOL_2D] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_LAYER_NORM] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_LOCAL_RESPONSE_NORMALIZATION] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_LOG_SOFTMAX] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_LSTM] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_NON_MAX_SUPPRESSION_V5] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_REDUCE_PROD] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_REDUCE_WINDOW] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_RFFT2D] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_RMS_NORM] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_RNN] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_ROPE] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_SCATTER_INTO] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_SCATTER_ND] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_SDPA] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_SEGMENT_SUM] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_SVDF] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_LSTM] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_RNN] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_UNSORTED_SEGMENT_PROD] = { .accuracy = OP_APPROXIMATE },
    [PLAIT_OP_UNSORTED_SEGMENT_SUM] = { .accuracy = OP_APPROXIMATE },
};

static inline op_traits op_traits_of(plait_op op)
{
    if ((unsigned)op >= PLAIT_OP_COUNT)
        return (op_traits){ 0 };
    return (op_traits){ (op_form)op_trait_rows[op].form, (op_accuracy)op_trait_rows[op].accuracy,
                        op_trait_rows[op].jumps };
}

static inline bool op_is_elementwise(plait_op op)
{
    return op_traits_of(op).form != OP_NOT_ELEMENTWISE;
}

/* Whether, given the same inputs, every backend must put the same bits in `result`. */
static inline bool op_is_exact(plait_op op, const plait_tensor *result)
{
    const op_accuracy accuracy = op_traits_of(op).accuracy;
    if (accuracy == OP_EXACT)
        return true;
    if (dtype_is_float(result->dtype) || dtype_is_complex(result->dtype))
        return false;
    if (!result->quant.count || accuracy == OP_EXACT_IN_INTEGERS)
        return true;
    return accuracy == OP_EXACT_IN_8_BITS && plait_dtype_bytes(result->dtype, 1) == 1;
}

#endif
