/* Operators that treat each element alone. */
#include "kit/generators/generators.h"

static kit_tensor *any_input(kit_graph *graph)
{
    return kit_input(graph, kit_any_shape(graph, 0, 5));
}

static void unary(kit_graph *graph)
{
    KIT_NODE(graph, graph->op, NULL, any_input(graph));
}

/* Far out, an approximation must saturate and not overflow. */
static void activation(kit_graph *graph)
{
    plait_attrs attrs = { 0 };
    if (graph->op == PLAIT_OP_LEAKY_RELU)
        attrs.alpha = (float)kit_real(graph, 0.01, 1.5);
    attrs.approximate = graph->op == PLAIT_OP_GELU && kit_one_in(graph, 2);
    const double reach = KIT_PICK(graph, 2, 8, 8, 120);
    kit_tensor *x = kit_any_scale(graph, any_input(graph), MIN(reach, 8));
    KIT_NODE(graph, graph->op, &attrs,
             graph->dtype == PLAIT_F32 ? kit_fill(graph, x, -reach, reach) : x);
}

static void positive_unary(kit_graph *graph)
{
    KIT_NODE(graph, graph->op, NULL, kit_fill(graph, any_input(graph), 0.05, 2));
}

/* Half the values are whole or halfway between. */
static kit_tensor *with_ties(kit_graph *graph, kit_tensor *x, double step)
{
    for (size_t i = 0; x->info.dtype == PLAIT_F32 && i < plait_element_count(&x->info); i++)
        if (kit_one_in(graph, 2))
            kit_store(PLAIT_F32, x->value, i, kit_between(graph, -9, 9) * step / 2);
    return x;
}

static void rounding(kit_graph *graph)
{
    KIT_NODE(graph, graph->op, NULL, with_ties(graph, any_input(graph), 1));
}

typedef struct operands {
    kit_tensor *a, *b;
} operands;

/* Either side may be broadcast, or both, and either may be a constant. */
static operands broadcast_operands(kit_graph *graph, bool same_scale)
{
    const kit_shape shape = kit_any_shape(graph, 0, 5);
    const kit_shape left = kit_one_in(graph, 3) ? kit_narrowed(graph, shape) : shape;
    const kit_shape right = kit_one_in(graph, 3) ? shape : kit_narrowed(graph, shape);
    kit_tensor *a = kit_input(graph, left);
    kit_tensor *b = same_scale ? kit_input_like(graph, a, right) : kit_input(graph, right);
    kit_maybe_constant(graph, kit_one_in(graph, 4) ? a : b);
    return (operands){ a, b };
}

static void binary(kit_graph *graph)
{
    const operands in = broadcast_operands(graph, false);
    KIT_NODE(graph, graph->op, NULL, in.a, in.b);
}

static void extremum(kit_graph *graph)
{
    const operands in = broadcast_operands(graph, true);
    KIT_NODE(graph, graph->op, NULL, in.a, in.b);
}

static void arithmetic(kit_graph *graph)
{
    const plait_attrs attrs = { .activation = kit_any_clamp(graph) };
    const operands in = broadcast_operands(graph, false);
    KIT_NODE(graph, graph->op, &attrs, in.a, in.b);
}

static void comparison(kit_graph *graph)
{
    const operands in = broadcast_operands(graph, kit_one_in(graph, 2));
    KIT_NODE(graph, graph->op, NULL, with_ties(graph, in.a, 1), with_ties(graph, in.b, 1));
}

static bool is_plain_integer(const kit_graph *graph)
{
    return graph->dtype == PLAIT_I32 || graph->dtype == PLAIT_I64;
}

static void division(kit_graph *graph)
{
    const operands in = broadcast_operands(graph, false);
    const double unit = (is_plain_integer(graph) ? 3 : 1) * KIT_PICK(graph, 1, 1, -1);
    const double signed_unit = in.b->info.quant.count ? 1 : unit; /* It may have no negatives. */
    KIT_NODE(graph, graph->op, NULL, in.a, kit_fill(graph, in.b, signed_unit / 2, signed_unit * 2));
}

static void power(kit_graph *graph)
{
    const operands in = broadcast_operands(graph, false);
    KIT_NODE(graph, graph->op, NULL, kit_fill(graph, in.a, 0.5, 3),
             kit_fill(graph, in.b, is_plain_integer(graph) ? 0 : -2, 3));
}

static void prelu(kit_graph *graph)
{
    const kit_shape shape = kit_any_shape(graph, 1, 4);
    const kit_shape slopes =
        kit_one_in(graph, 3) ? kit_narrowed(graph, shape) : KIT_SHAPE(shape.dim[shape.rank - 1]);
    KIT_NODE(graph, graph->op, NULL, kit_input(graph, shape), kit_constant(graph, slopes, -0.5, 1));
}

static void add_n(kit_graph *graph)
{
    const kit_shape shape = kit_any_shape(graph, 1, 4);
    KIT_NODE(graph, graph->op, NULL, kit_input(graph, shape), kit_input(graph, shape),
             kit_input(graph, shape));
}

static void selection(kit_graph *graph)
{
    const kit_shape shape = kit_any_shape(graph, 1, 4);
    const bool broadcasts = graph->op == PLAIT_OP_SELECT_V2;
    const kit_shape condition = broadcasts ? kit_narrowed(graph, shape) : shape;
    const kit_shape other = broadcasts ? kit_narrowed(graph, shape) : shape;
    kit_tensor *x = kit_payload(graph, shape);
    KIT_NODE_INTO(graph, graph->op, NULL, kit_result_like(graph, x),
                  kit_input_of(graph, PLAIT_BOOL, condition), x, kit_input_like(graph, x, other));
}

static void quantize(kit_graph *graph)
{
    const kit_shape shape = kit_any_shape(graph, 0, 4);
    const plait_dtype from = (plait_dtype)KIT_PICK(graph, PLAIT_F32, PLAIT_F32, graph->dtype,
                                                   graph->dtype == PLAIT_I8 ? PLAIT_U8 : PLAIT_I8);
    kit_tensor *y = kit_any_scale(graph, kit_result(graph, graph->dtype), 1.5);
    kit_tensor *x = kit_input_of(graph, from, shape);
    KIT_NODE_INTO(graph, graph->op, NULL, y,
                  kit_maybe_extremes(graph, with_ties(graph, x, y->info.quant.scale[0])));
}

static void to_float(kit_graph *graph)
{
    const plait_dtype from = graph->which.type == KIT_F16 ? PLAIT_F16 : graph->dtype;
    KIT_NODE_INTO(graph, graph->op, NULL, kit_result(graph, PLAIT_F32),
                  kit_input_of(graph, from, kit_any_shape(graph, 0, 4)));
}

static kit_tensor *without_scale(kit_tensor *tensor)
{
    tensor->info.quant = (plait_quant){ 0 };
    return tensor;
}

static void cast(kit_graph *graph)
{
    const plait_dtype to =
        (plait_dtype)KIT_PICK(graph, PLAIT_F32, PLAIT_I32, PLAIT_I64, PLAIT_U8, PLAIT_BOOL);
    kit_tensor *x = without_scale(any_input(graph));
    KIT_NODE_INTO(graph, graph->op, NULL, kit_result(graph, to),
                  kit_maybe_extremes(graph, kit_fill(graph, x, -6, 6)));
}

static void bitcast(kit_graph *graph)
{
    KIT_NODE_INTO(graph, graph->op, NULL, kit_result(graph, PLAIT_U8),
                  without_scale(any_input(graph)));
}

static void bitwise(kit_graph *graph)
{
    const operands in = broadcast_operands(graph, true);
    without_scale(in.a);
    without_scale(in.b);
    KIT_NODE(graph, graph->op, NULL, in.a, kit_fill(graph, in.b, 0, 7));
}

static void fake_quant(kit_graph *graph)
{
    const plait_attrs attrs = { .min = -1, .max = 1.5F, .bits = kit_between(graph, 4, 8) };
    KIT_NODE(graph, graph->op, &attrs, any_input(graph));
}

static void bucketize(kit_graph *graph)
{
    static const float boundaries[] = { -1, 0, 0.5F, 3 };
    const plait_attrs attrs = { .boundary_count = COUNT_OF(boundaries), .boundaries = boundaries };
    KIT_NODE_INTO(graph, graph->op, &attrs, kit_result(graph, PLAIT_I32),
                  with_ties(graph, any_input(graph), 1));
}

static const kit_generator generators[] = {
    KIT_OPERATOR(ADD, arithmetic, IN_NUMBERS, IN_COMMON),
    KIT_OPERATOR(SUB, arithmetic, IN_NUMBERS, IN_COMMON),
    KIT_OPERATOR(MUL, arithmetic, IN_NUMBERS, IN_COMMON),
    KIT_OPERATOR(DIV, division, IN_NUMBERS, 0),
    KIT_OPERATOR(FLOOR_DIV, division, IN_F32 | IN_INTEGERS, 0),
    KIT_OPERATOR(FLOOR_MOD, division, IN_F32 | IN_INTEGERS, 0),
    KIT_OPERATOR(POW, power, IN_F32 | IN_INTEGERS, 0),
    KIT_OPERATOR(ATAN2, binary, IN_F32, 0),
    KIT_OPERATOR(SQUARED_DIFFERENCE, binary, IN_NUMBERS, 0),
    KIT_OPERATOR(MAXIMUM, extremum, IN_NUMBERS, 0),
    KIT_OPERATOR(MINIMUM, extremum, IN_NUMBERS, 0),
    KIT_OPERATOR(PRELU, prelu, IN_REALS, 0),
    KIT_OPERATOR(ADD_N, add_n, IN_F32 | IN_INTEGERS, 0),

    KIT_OPERATOR(RELU, activation, IN_REALS, IN_COMMON),
    KIT_OPERATOR(RELU6, activation, IN_REALS, IN_COMMON),
    KIT_OPERATOR(RELU_N1_TO_1, activation, IN_REALS, IN_COMMON),
    KIT_OPERATOR(RELU_0_TO_1, activation, IN_REALS, IN_COMMON),
    KIT_OPERATOR(LOGISTIC, activation, IN_REALS, IN_COMMON),
    KIT_OPERATOR(HARD_SWISH, activation, IN_REALS, IN_COMMON),
    KIT_OPERATOR(ERF, activation, IN_REALS, 0),
    KIT_OPERATOR(TANH, activation, IN_REALS, 0),
    KIT_OPERATOR(LEAKY_RELU, activation, IN_REALS, 0),
    KIT_OPERATOR(ELU, activation, IN_REALS, 0),
    KIT_OPERATOR(GELU, activation, IN_REALS, 0),
    KIT_OPERATOR(EXP, unary, IN_REALS, 0),
    KIT_OPERATOR(SIN, unary, IN_REALS, 0),
    KIT_OPERATOR(COS, unary, IN_REALS, 0),
    KIT_OPERATOR(ABS, unary, IN_NUMBERS, 0),
    KIT_OPERATOR(NEG, unary, IN_NUMBERS, 0),
    KIT_OPERATOR(SQUARE, unary, IN_NUMBERS, 0),
    KIT_OPERATOR(ZEROS_LIKE, unary, IN_ANY, 0),
    KIT_OPERATOR(LOG, positive_unary, IN_REALS, 0),
    KIT_OPERATOR(SQRT, positive_unary, IN_REALS, 0),
    KIT_OPERATOR(RSQRT, positive_unary, IN_REALS, 0),
    KIT_OPERATOR(FLOOR, rounding, IN_F32, IN_F32),
    KIT_OPERATOR(CEIL, rounding, IN_F32, 0),
    KIT_OPERATOR(ROUND, rounding, IN_F32, 0),
    KIT_OPERATOR(SIGN, rounding, IN_F32 | IN_INTEGERS, 0),

    KIT_OPERATOR(LOGICAL_AND, binary, IN_BOOL, IN_BOOL),
    KIT_OPERATOR(LOGICAL_OR, binary, IN_BOOL, IN_BOOL),
    KIT_OPERATOR(LOGICAL_NOT, unary, IN_BOOL, IN_BOOL),
    KIT_OPERATOR(EQUAL, comparison, IN_ANY | IN_STRING, 0),
    KIT_OPERATOR(NOT_EQUAL, comparison, IN_ANY | IN_STRING, 0),
    KIT_OPERATOR(LESS, comparison, IN_NUMBERS, 0),
    KIT_OPERATOR(LESS_EQUAL, comparison, IN_NUMBERS, 0),
    KIT_OPERATOR(GREATER, comparison, IN_NUMBERS, 0),
    KIT_OPERATOR(GREATER_EQUAL, comparison, IN_NUMBERS, 0),
    KIT_OPERATOR(SELECT, selection, IN_ANY, 0),
    KIT_OPERATOR(SELECT_V2, selection, IN_ANY, 0),
    KIT_OPERATOR(BITWISE_AND, bitwise, IN_I8 | IN_U8 | IN_I16 | IN_I32, 0),
    KIT_OPERATOR(BITWISE_OR, bitwise, IN_I8 | IN_U8 | IN_I16 | IN_I32, 0),
    KIT_OPERATOR(LEFT_SHIFT, bitwise, IN_I8 | IN_U8 | IN_I16 | IN_I32, 0),
    KIT_OPERATOR(BITWISE_XOR, bitwise, IN_I8 | IN_U8 | IN_I16 | IN_I32, 0),
    KIT_OPERATOR(RIGHT_SHIFT, bitwise, IN_I8 | IN_U8 | IN_I16 | IN_I32, 0),

    KIT_OPERATOR(QUANTIZE, quantize, IN_I8 | IN_U8 | IN_I16, IN_I8 | IN_U8),
    KIT_OPERATOR(DEQUANTIZE, to_float, IN_F16 | IN_I8 | IN_U8 | IN_I16, IN_I8 | IN_U8),
    KIT_OPERATOR(REAL, to_float, IN_C64, 0),
    KIT_OPERATOR(IMAG, to_float, IN_C64, 0),
    KIT_OPERATOR(COMPLEX_ABS, to_float, IN_C64, 0),
    KIT_OPERATOR(CAST, cast, IN_ANY | IN_C64, 0),
    KIT_OPERATOR(BITCAST, bitcast, IN_NUMBERS, 0),
    KIT_OPERATOR(FAKE_QUANT, fake_quant, IN_F32, 0),
    KIT_OPERATOR(BUCKETIZE, bucketize, IN_F32 | IN_INTEGERS, 0),
};
const kit_family kit_elementwise = { generators, COUNT_OF(generators) };
