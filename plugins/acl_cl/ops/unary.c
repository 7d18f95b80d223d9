/* The operators that map one number to another. Quantised ones read a table that the host makes. */
#include "acl_cl/arithmetic/numeric.h"
#include "acl_cl/ops/ops.h"
#include "common/formula.h"

/* $1 is the node's alpha. */
static const struct unary {
    const char *real, *integer;
} formulas[PLAIT_OP_COUNT] = {
    [PLAIT_OP_ABS] = { "fabs($0)", "as_$T(abs($0))" },
    [PLAIT_OP_NEG] = { "-$0", "as_$T(0 - as_u$T($0))" },
    [PLAIT_OP_SIGN] = { "sign($0) + 0", "clamp($0, ($T)(-1), ($T)1)" },
    [PLAIT_OP_FLOOR] = { "floor($0)" },
    [PLAIT_OP_CEIL] = { "ceil($0)" },
    [PLAIT_OP_ROUND] = { "rint($0)" },
    [PLAIT_OP_SQUARE] = { "$0 * $0" },
    [PLAIT_OP_SQRT] = { "sqrt($0)" },
    [PLAIT_OP_RSQRT] = { "rsqrt($0)" },
    [PLAIT_OP_EXP] = { "exp($0)" },
    [PLAIT_OP_LOG] = { "log($0)" },
    [PLAIT_OP_SIN] = { "sin($0)" },
    [PLAIT_OP_COS] = { "cos($0)" },
    [PLAIT_OP_ERF] = { "erf($0)" },
    [PLAIT_OP_TANH] = { "tanh($0)" },
    [PLAIT_OP_LOGISTIC] = { LOGISTIC },
    [PLAIT_OP_ELU] = { "$0 < 0 ? expm1($0) : $0" },
    [PLAIT_OP_GELU] = { "0.5f * $0 * erfc($0 * -M_SQRT1_2_F)" },
    [PLAIT_OP_HARD_SWISH] = { "clamp($0 + 3, 0.0f, 6.0f) * (1.0f / 6) * $0" },
    [PLAIT_OP_LEAKY_RELU] = { "$0 > 0 ? $0 : $0 * $1" },
    [PLAIT_OP_RELU] = { "$0 < 0 ? ($T)0 : $0" },
    [PLAIT_OP_RELU6] = { "$0 < 0 ? ($T)0 : $0 > 6 ? ($T)6 : $0" },
    [PLAIT_OP_RELU_N1_TO_1] = { "$0 < -1 ? ($T)(-1) : $0 > 1 ? ($T)1 : $0" },
    [PLAIT_OP_RELU_0_TO_1] = { "$0 < 0 ? ($T)0 : $0 > 1 ? ($T)1 : $0" },
    [PLAIT_OP_LOGICAL_NOT] = { NULL, "($0 == 0) & 1" },
};

/* x * (1 + tanh(u)) / 2 is x * logistic(2u), which does not cancel for negative x. */
static const char APPROXIMATE_GELU[] =
    "$0 / (1 + exp($0 * (-1.5957691216f - 0.0713548163f * $0 * $0)))";

static const char *formula_for(const plait_node *node)
{
    const plait_dtype dtype = node->in[0]->dtype;
    if (dtype != PLAIT_F32)
        return kw_type_of(dtype) == KW_FLOAT || node->in[0]->quant.count
                   ? NULL
                   : formulas[node->op].integer;
    const bool approximate = node->op == PLAIT_OP_GELU && node->attrs->approximate;
    return approximate ? APPROXIMATE_GELU : formulas[node->op].real;
}

static bool uses_table(const plait_node *node)
{
    return is_quantised_8(node->in[0]) && is_quantised_8(node->out[0]) && formula_of(node->op);
}

static const char *validate(const plait_node *node)
{
    if (uses_table(node) || (formula_for(node) && node->in[0]->dtype == node->out[0]->dtype))
        return NULL;
    return "the operator is not implemented for this type";
}

static kw_value through_table(kw_writer *kw, const plait_node *node, kw_value x)
{
    uint8_t table[UINT8_MAX + 1];
    formula_table(node, table);
    const kw_value bytes = KW_APPLY(kw, KW_INT, "$0 & 255", x);
    return kw_look_up(kw, node->out[0]->dtype, table, COUNT_OF(table), bytes);
}

static kw_value compute(kw_writer *kw, const plait_node *node, kw_place place)
{
    const kw_value x = kw_read(kw, node->in[0], place.at, place.lanes);
    if (uses_table(node))
        return through_table(kw, node, x);
    const kw_value y = KW_APPLY(kw, x.type, formula_for(node), x, kw_float(kw, node->attrs->alpha));
    return kw_narrow(kw, y, place.tensor->dtype);
}

const ocl_op ocl_unary = { OP_ELEMENTWISE, validate, compute };
