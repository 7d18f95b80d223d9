/* The names that a rule may give an operator: the schema's, and onert's kinds. */
#include "base/number.h"
#include "config/entry.h"

#include <plait/graph.h>

/* Kinds that are spelled like their one operator, such as Conv2D, need no row. */
static const struct alias {
    const char *name, *ops;
} aliases[] = {
    { "ARITHMETIC_ADDITION", "ADD" },
    { "ArgMinMax", "ARG_MAX ARG_MIN" },
    { "BinaryArithmetic", "ADD SUB MUL DIV" },
    { "Comparison", "EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL" },
    { "Concat", "CONCATENATION" },
    { "ElementwiseActivation", "RELU RELU6 RELU_N1_TO_1 LOGISTIC TANH LEAKY_RELU ELU GELU" },
    { "ElementwiseBinary", "LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM FLOOR_DIV FLOOR_MOD" },
    { "ElementwiseUnary", "ABS CAST DEQUANTIZE EXP FLOOR LOGICAL_NOT NEG RSQRT SQRT COS SIN LOG "
                          "ROUND SQUARE QUANTIZE ZEROS_LIKE" },
    { "LSTM", "LSTM UNIDIRECTIONAL_SEQUENCE_LSTM" },
    { "Pad", "PAD PADV2" },
    { "Pool2D", "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D" },
    { "Reduce", "MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ANY REDUCE_ALL" },
    { "Reverse", "REVERSE_V2" },
    { "Select", "SELECT SELECT_V2" },
    /* Custom operators, as model files name them. */
    { "TFLite_Detection_PostProcess", "DETECTION_POSTPROCESS" },
    { "Convolution2DTransposeBias", "TRANSPOSE_CONV_BIAS" },
    { "MaxPoolingWithArgmax2D", "MAX_POOL_WITH_ARGMAX" },
    { "MaxUnpooling2D", "MAX_UNPOOL" },
};

static bool find_op(text_span name, bool *ops)
{
    for (int op = 0; op < PLAIT_OP_COUNT; op++) {
        const char *own = plait_op_name((plait_op)op);
        if (own && text_same_name(name, own)) {
            ops[op] = true;
            return true;
        }
    }
    return false;
}

static bool find_alias(text_span name, bool *ops)
{
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (!text_same_name(name, aliases[i].name))
            continue;
        for (text_span rest = text_of(aliases[i].ops), op; text_next_item(&rest, " ", &op);)
            (void)find_op(op, ops);
        return true;
    }
    return false;
}

bool config_find_ops(text_span name, bool prefer_kind, bool ops[PLAIT_OP_COUNT])
{
    return (prefer_kind && find_alias(name, ops)) || find_op(name, ops) || find_alias(name, ops);
}

text_nearest config_nearest_op(text_span name)
{
    text_nearest nearest = { .typed = name };
    for (int op = 0; op < PLAIT_OP_COUNT; op++)
        if (plait_op_name((plait_op)op))
            text_consider(&nearest, plait_op_name((plait_op)op));
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        text_consider(&nearest, aliases[i].name);
    return nearest;
}
