/* Arithmetic and logic on two broadcast operands, and ADD_N. */
#include "acl_cl/arithmetic/quantised_pair.h"
#include "acl_cl/ops/ops.h"

#define REMAINDER_IS_OPPOSITE "(($0 % $1 != 0) & (($0 % $1 ^ $1) < 0))"

static const struct binary {
    const char *real, *integer;
    bool divides;
} formulas[PLAIT_OP_COUNT] = {
    [PLAIT_OP_ADD] = { "$0 + $1", WRAPPING("+") },
    [PLAIT_OP_SUB] = { "$0 - $1", WRAPPING("-") },
    [PLAIT_OP_MUL] = { "$0 * $1", WRAPPING("*") },
    [PLAIT_OP_DIV] = { "$0 / $1", "$0 / $1", true },
    [PLAIT_OP_MAXIMUM] = { MAX_KEEPING_NAN, "max($0, $1)" },
    [PLAIT_OP_MINIMUM] = { MIN_KEEPING_NAN, "min($0, $1)" },
    [PLAIT_OP_SQUARED_DIFFERENCE] = { "($0 - $1) * ($0 - $1)",
                                      "as_$T(abs_diff($0, $1) * abs_diff($0, $1))" },
    [PLAIT_OP_PRELU] = { "$0 >= 0 ? $0 : $0 * $1" },
    [PLAIT_OP_POW] = { "pow($0, $1)" },
    [PLAIT_OP_ATAN2] = { "atan2($0, $1)" },
    [PLAIT_OP_FLOOR_DIV] = { "floor($0 / $1)", "$0 / $1 - (" REMAINDER_IS_OPPOSITE " & 1)", true },
    [PLAIT_OP_FLOOR_MOD] = { "((fmod($0, $1) != 0) & ((fmod($0, $1) < 0) != ($1 < 0))) ? "
                             "fmod($0, $1) + $1 : fmod($0, $1)",
                             "$0 % $1 + (" REMAINDER_IS_OPPOSITE " ? $1 : ($T)0)", true },
    [PLAIT_OP_LOGICAL_AND] = { NULL, "($0 != 0) & ($1 != 0) & 1" },
    [PLAIT_OP_LOGICAL_OR] = { NULL, "(($0 | $1) != 0) & 1" },
    [PLAIT_OP_BITWISE_AND] = { NULL, "$0 & $1" },
    [PLAIT_OP_BITWISE_OR] = { NULL, "$0 | $1" },
    [PLAIT_OP_BITWISE_XOR] = { NULL, "$0 ^ $1" },
};

static bool is_plain_integer(const plait_tensor *tensor)
{
    return kw_type_of(tensor->dtype) != KW_FLOAT && !quant_is(tensor);
}

static const char *validate(const plait_node *node)
{
    const plait_tensor *a = node->in[0], *b = node->in[1], *y = node->out[0];
    const struct binary *formula = &formulas[node->op];
    if (a->dtype != b->dtype || a->dtype != y->dtype)
        return "operands of different types are not implemented";
    if (is_plain_integer(a) && is_plain_integer(b) && is_plain_integer(y))
        return formula->integer ? NULL : "the operator is not implemented for integers";
    const bool quantised = is_quantised_8(a) && is_quantised_8(b) && is_quantised_8(y);
    if (quantised ? quantised_pair_has(node->op) : formula->real && y->dtype == PLAIT_F32)
        return NULL;
    return "the operator is not implemented for this type";
}

static bool has_zero(const plait_tensor *constant)
{
    static const char ZERO[sizeof(int64_t)];
    const size_t bytes = plait_dtype_bytes(constant->dtype, 1);
    for (size_t i = 0; i < plait_element_count(constant); i++)
        if (!memcmp((const char *)constant->constant->data + i * bytes, ZERO, bytes))
            return true;
    return false;
}

static const char *fault(const plait_node *node)
{
    const plait_tensor *divisor = node->in[1];
    if (!formulas[node->op].divides || !is_plain_integer(divisor) ||
        (divisor->constant && !has_zero(divisor)))
        return NULL;
    return "an integer was divided by zero";
}

/* Dividing by 0, or the least integer by -1, traps on some devices. Dividing both sides by -1 first
 * changes no quotient, and leaves the remainder 0. */
static void make_divisible(kw_writer *kw, const plait_node *node, kw_value *a, kw_value *b)
{
    if (fault(node))
        kw_fault(kw, node->out[0],
                 kw_format(kw, b->lanes == 1 ? "%s == 0" : "any(%s == 0)", b->text));
    *a = KW_APPLY(kw, a->type, "$1 == -1 ? as_$T(0 - as_u$T($0)) : $0", *a, *b);
    *b = KW_APPLY(kw, b->type, "(($0 == -1) | ($0 == 0)) ? ($T)1 : $0", *b);
}

/* An activation clamps the true result, before it wraps to the tensor's type. */
static kw_value integer_result(kw_writer *kw, const plait_node *node, kw_value a, kw_value b)
{
    const plait_dtype dtype = node->out[0]->dtype;
    const kw_type type = node->attrs->activation ? KW_LONG : a.type;
    a = kw_cast(kw, a, type);
    b = kw_cast(kw, b, type);
    if (formulas[node->op].divides)
        make_divisible(kw, node, &a, &b);
    const kw_value exact = KW_APPLY(kw, type, formulas[node->op].integer, a, b);
    const kw_value clamped = activate(kw, exact, node->attrs->activation);
    return kw_narrow(kw, kw_cast(kw, clamped, kw_type_of(dtype)), dtype);
}

static kw_value compute(kw_writer *kw, const plait_node *node, kw_place place)
{
    const kw_value a = kw_read_broadcast(kw, node->in[0], place);
    const kw_value b = kw_read_broadcast(kw, node->in[1], place);
    if (quant_is(place.tensor))
        return quantised_pair(kw, node, a, b);
    if (a.type != KW_FLOAT)
        return integer_result(kw, node, a, b);
    const kw_value y = KW_APPLY(kw, KW_FLOAT, formulas[node->op].real, a, b);
    return activate(kw, y, node->attrs->activation);
}

static bool widens(const plait_node *node, const kw_features *features)
{
    (void)features;
    return is_plain_integer(node->out[0]) && node->attrs->activation;
}

const ocl_op ocl_binary = { OP_ELEMENTWISE, validate, compute, .fault = fault, .widens = widens };

static const char *validate_sum(const plait_node *node)
{
    const plait_dtype dtype = node->out[0]->dtype;
    return dtype == PLAIT_F32 || dtype == PLAIT_I32 ? NULL
                                                    : "only float32 and int32 are implemented";
}

static kw_value sum_all(kw_writer *kw, const plait_node *node, kw_place place)
{
    const struct binary *add = &formulas[PLAIT_OP_ADD];
    kw_value sum = kw_read_broadcast(kw, node->in[0], place);
    for (int32_t i = 1; i < node->in_count; i++)
        sum = KW_APPLY(kw, sum.type, sum.type == KW_FLOAT ? add->real : add->integer, sum,
                       kw_read_broadcast(kw, node->in[i], place));
    return sum;
}

const ocl_op ocl_add_n = { OP_ELEMENTWISE, validate_sum, sum_all };
