/* Flex operators that are builtins but for their names. Converters leave them for a type or a rank
 * that LiteRT's kernel lacks: float16, int64 or complex, say, or over five axes. */
#include "import/decompose/site.h"

static bool attribute_holds(const site *at, const char *key)
{
    return attribute_number(at, key, 0) != 0;
}

/* A name means the same in each operator that has it. */
static plait_attrs builtin_attrs(const site *at)
{
    const bool leaks = at->op == PLAIT_OP_LEAKY_RELU;
    return (plait_attrs){
        .axis = attribute_integer(at, "axis", at->op == PLAIT_OP_ONE_HOT ? -1 : 0),
        .batch_dims = attribute_integer(at, "batch_dims", 0),
        .block_size = attribute_integer(at, "block_size", 0),
        .mode = at->op == PLAIT_OP_MIRROR_PAD && attribute_is(at, "mode", "SYMMETRIC"),
        .begin_mask = attribute_integer(at, "begin_mask", 0),
        .end_mask = attribute_integer(at, "end_mask", 0),
        .ellipsis_mask = attribute_integer(at, "ellipsis_mask", 0),
        .new_axis_mask = attribute_integer(at, "new_axis_mask", 0),
        .shrink_axis_mask = attribute_integer(at, "shrink_axis_mask", 0),
        .alpha = leaks ? (float)attribute_number(at, "alpha", 0.2) : 0,
        .beta = at->op == PLAIT_OP_SOFTMAX,
        .keep_dims = attribute_holds(at, "keep_dims"),
        .adjoint_x = attribute_holds(at, "adj_x") || attribute_holds(at, "transpose_a"),
        .adjoint_y = attribute_holds(at, "adj_y") || attribute_holds(at, "transpose_b"),
        .align_corners = attribute_holds(at, "align_corners"),
        .half_pixel_centers = attribute_holds(at, "half_pixel_centers"),
        .exclusive = attribute_holds(at, "exclusive"),
        .reverse = attribute_holds(at, "reverse"),
        .seed = attribute_integer(at, "seed", 0),
        .seed2 = attribute_integer(at, "seed2", 0),
    };
}

static int32_t as_builtin(emitter *e, site *at)
{
    (void)e;
    const plait_attrs attrs = builtin_attrs(at);
    return site_node(at, at->op, &attrs, at->in);
}

static int32_t arithmetic(emitter *e, site *at)
{
    const plait_attrs attrs = builtin_attrs(at);
    return emit_arithmetic(e, at->op, &attrs, at->in);
}

/* An adjoint is also conjugated. */
static int32_t batch_product(emitter *e, site *at)
{
    const plait_attrs attrs = builtin_attrs(at);
    return emit_arithmetic(e, at->op, &attrs,
                           LIST(attrs.adjoint_x ? complex_conjugate(e, 0) : 0,
                                attrs.adjoint_y ? complex_conjugate(e, 1) : 1));
}

/* The axis is the last input. */
static int32_t along_given_axis(emitter *e, site *at)
{
    const ir_list in = { at->in.count - 1, at->in.at };
    int64_t value;
    if (!site_constant(at, in.count, 0, &value))
        return UNSUPPORTED(e, "its axis must be a constant");
    plait_attrs attrs = builtin_attrs(at);
    attrs.axis = (int32_t)CLAMP(value, INT32_MIN, INT32_MAX);
    return site_node(at, at->op, &attrs, in);
}

static int32_t squeeze(emitter *e, site *at)
{
    const ir_list axes = attribute_integers(at, "squeeze_dims");
    plait_attrs attrs = { .dim_count = axes.count };
    for (int32_t i = 0; i < MIN(axes.count, PLAIT_MAX_RANK); i++)
        attrs.dims[i] = axes.at[i];
    return EMIT_WITH(e, SQUEEZE, &attrs, 0);
}

static int32_t reverse_sequence(emitter *e, site *at)
{
    const plait_attrs attrs = { .axis = attribute_integer(at, "seq_dim", 0),
                                .batch_dims = attribute_integer(at, "batch_dim", 0) };
    return emit_op(e, PLAIT_OP_REVERSE_SEQUENCE, &attrs, at->in);
}

/* Its first input is of any type, but it computes in float32. */
static int32_t in_float32(emitter *e, site *at)
{
    const plait_attrs attrs = builtin_attrs(at);
    return site_node(at, at->op, &attrs, LIST(emit_cast(e, 0, PLAIT_F32), 1));
}

static int32_t drawn_in_float32(emitter *e, site *at)
{
    const plait_attrs attrs = builtin_attrs(at);
    return emit_typed(e, at->op, &attrs, PLAIT_F32, at->in);
}

static int32_t channels_last(emitter *e, site *at)
{
    if (attribute_text(at, "data_format").length && !attribute_is(at, "data_format", "NHWC"))
        return UNSUPPORTED(e, "its channels must come last; give it the data format NHWC");
    return as_builtin(e, at);
}

static int32_t first_input(emitter *e, site *at)
{
    (void)e, (void)at;
    return 0;
}

// clang-format off
#define SAME(name, inputs, op) RULE(name, as_builtin, inputs, op)
#define ARITHMETIC(name, inputs, op) RULE(name, arithmetic, inputs, op)

const rule flex_builtin_rules[] = {
    ARITHMETIC("Add", 2, ADD), ARITHMETIC("AddV2", 2, ADD), ARITHMETIC("AddN", ANY_COUNT, ADD_N),
    ARITHMETIC("Sub", 2, SUB), ARITHMETIC("Mul", 2, MUL), ARITHMETIC("Div", 2, DIV),
    ARITHMETIC("RealDiv", 2, DIV), ARITHMETIC("Neg", 1, NEG), ARITHMETIC("Square", 1, SQUARE),
    ARITHMETIC("Exp", 1, EXP), ARITHMETIC("Sum", 2, SUM), ARITHMETIC("Mean", 2, MEAN),
    ARITHMETIC("Cumsum", 2, CUMSUM), ARITHMETIC("MatMul", 2, BATCH_MATMUL),
    RULE("BatchMatMul", batch_product, 2, BATCH_MATMUL),
    RULE("BatchMatMulV2", batch_product, 2, BATCH_MATMUL),

    SAME("Abs", 1, ABS), SAME("Ceil", 1, CEIL), SAME("Cos", 1, COS), SAME("Elu", 1, ELU),
    SAME("Erf", 1, ERF), SAME("Floor", 1, FLOOR), SAME("LeakyRelu", 1, LEAKY_RELU),
    SAME("Log", 1, LOG), SAME("LogSoftmax", 1, LOG_SOFTMAX), SAME("Relu", 1, RELU),
    SAME("Relu6", 1, RELU6), SAME("Rint", 1, ROUND), SAME("Round", 1, ROUND),
    SAME("Rsqrt", 1, RSQRT), SAME("Sigmoid", 1, LOGISTIC), SAME("Sign", 1, SIGN),
    SAME("Sin", 1, SIN), SAME("Softmax", 1, SOFTMAX), SAME("Sqrt", 1, SQRT), SAME("Tanh", 1, TANH),
    SAME("Cast", 1, CAST), SAME("Bitcast", 1, BITCAST), SAME("ComplexAbs", 1, COMPLEX_ABS),
    SAME("Real", 1, REAL), SAME("Imag", 1, IMAG), SAME("LogicalNot", 1, LOGICAL_NOT),

    SAME("Atan2", 2, ATAN2), SAME("FloorDiv", 2, FLOOR_DIV), SAME("FloorMod", 2, FLOOR_MOD),
    SAME("Maximum", 2, MAXIMUM), SAME("Minimum", 2, MINIMUM), SAME("Pow", 2, POW),
    SAME("SquaredDifference", 2, SQUARED_DIFFERENCE), SAME("BitwiseAnd", 2, BITWISE_AND),
    SAME("BitwiseOr", 2, BITWISE_OR), SAME("BitwiseXor", 2, BITWISE_XOR),
    SAME("RightShift", 2, RIGHT_SHIFT), SAME("Equal", 2, EQUAL), SAME("NotEqual", 2, NOT_EQUAL),
    SAME("Less", 2, LESS), SAME("LessEqual", 2, LESS_EQUAL), SAME("Greater", 2, GREATER),
    SAME("GreaterEqual", 2, GREATER_EQUAL), SAME("LogicalAnd", 2, LOGICAL_AND),
    SAME("LogicalOr", 2, LOGICAL_OR), SAME("Select", 3, SELECT), SAME("SelectV2", 3, SELECT_V2),

    SAME("Max", 2, REDUCE_MAX), SAME("Min", 2, REDUCE_MIN), SAME("Prod", 2, REDUCE_PROD),
    SAME("All", 2, REDUCE_ALL), SAME("Any", 2, REDUCE_ANY), SAME("ArgMax", 2, ARG_MAX),
    SAME("ArgMin", 2, ARG_MIN), SAME("TopKV2", 2, TOPK_V2), SAME("SegmentSum", 2, SEGMENT_SUM),
    SAME("UnsortedSegmentSum", 3, UNSORTED_SEGMENT_SUM),
    SAME("UnsortedSegmentProd", 3, UNSORTED_SEGMENT_PROD),
    SAME("UnsortedSegmentMax", 3, UNSORTED_SEGMENT_MAX),
    SAME("UnsortedSegmentMin", 3, UNSORTED_SEGMENT_MIN),

    SAME("Reshape", 2, RESHAPE), SAME("ExpandDims", 2, EXPAND_DIMS), SAME("Shape", 1, SHAPE),
    SAME("Slice", 3, SLICE), SAME("StridedSlice", 4, STRIDED_SLICE),
    SAME("Transpose", 2, TRANSPOSE), SAME("ReverseV2", 2, REVERSE_V2), SAME("Tile", 2, TILE),
    SAME("BroadcastTo", 2, BROADCAST_TO), SAME("BroadcastArgs", 2, BROADCAST_ARGS),
    SAME("Pad", 2, PAD), SAME("PadV2", 3, PADV2), SAME("MirrorPad", 2, MIRROR_PAD),
    SAME("Pack", ANY_COUNT, PACK), SAME("Unpack", 1, UNPACK), SAME("Split", 2, SPLIT),
    SAME("SplitV", 3, SPLIT_V), SAME("GatherNd", 2, GATHER_ND), SAME("ScatterNd", 3, SCATTER_ND),
    SAME("SpaceToBatchND", 3, SPACE_TO_BATCH_ND), SAME("BatchToSpaceND", 3, BATCH_TO_SPACE_ND),
    SAME("Fill", 2, FILL), SAME("ZerosLike", 1, ZEROS_LIKE), SAME("Range", 3, RANGE),
    SAME("OneHot", 4, ONE_HOT), SAME("Where", 1, WHERE), SAME("Unique", 1, UNIQUE),
    SAME("ResizeNearestNeighbor", 2, RESIZE_NEAREST_NEIGHBOR), SAME("Rank", 1, RANK),

    RULE("ConcatV2", along_given_axis, ANY_COUNT, CONCATENATION),
    RULE("GatherV2", along_given_axis, 3, GATHER),
    RULE("SpaceToDepth", channels_last, 1, SPACE_TO_DEPTH),
    RULE("DepthToSpace", channels_last, 1, DEPTH_TO_SPACE),
    RULE("ResizeBilinear", in_float32, 2, RESIZE_BILINEAR),
    RULE("Multinomial", in_float32, 2, MULTINOMIAL),
    RULE("RandomUniform", drawn_in_float32, 1, RANDOM_UNIFORM),
    RULE("RandomStandardNormal", drawn_in_float32, 1, RANDOM_STANDARD_NORMAL),
    { "Squeeze", squeeze, 1 }, { "Identity", first_input, 1 }, { "StopGradient", first_input, 1 },
    { "EnsureShape", first_input, 1 }, { "ReverseSequence", reverse_sequence, 2 },
    { NULL },
};
// clang-format on
