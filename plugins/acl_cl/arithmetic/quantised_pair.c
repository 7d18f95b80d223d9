#include "acl_cl/arithmetic/quantised_pair.h"

enum { BYTES = UINT8_MAX + 1 };

static double quotient(double a, double b)
{
    return a / b;
}

static double squared_difference(double a, double b)
{
    return (a - b) * (a - b);
}

/* These are defined in double precision, which a GPU may lack, so the host tabulates them. */
static double (*const tabulated[PLAIT_OP_COUNT])(double, double) = {
    [PLAIT_OP_DIV] = quotient,
    [PLAIT_OP_MAXIMUM] = fmax,
    [PLAIT_OP_MINIMUM] = fmin,
    [PLAIT_OP_SQUARED_DIFFERENCE] = squared_difference,
};

bool quantised_pair_has(plait_op op)
{
    return op == PLAIT_OP_ADD || op == PLAIT_OP_SUB || op == PLAIT_OP_MUL || op == PLAIT_OP_PRELU ||
           tabulated[op];
}

static int value_of_byte(const plait_tensor *tensor, int byte)
{
    return tensor->dtype == PLAIT_I8 ? (int8_t)byte : byte;
}

static double real_of(const plait_tensor *tensor, double stored)
{
    return (stored - quant_zero(tensor, 0)) * quant_scale(tensor, 0);
}

static bool adds(plait_op op)
{
    return op == PLAIT_OP_ADD || op == PLAIT_OP_SUB;
}

static void tabulate(const plait_node *node, uint8_t table[BYTES * BYTES])
{
    const plait_tensor *const *in = node->in, *y = node->out[0];
    const quant_output stored = quant_output_of(y, node->attrs->activation);
    const quant_sum sum = adds(node->op) ? quant_sum_of(node) : (quant_sum){ 0 };
    for (int i = 0; i < BYTES * BYTES; i++) {
        const int a = value_of_byte(in[0], i / BYTES), b = value_of_byte(in[1], i % BYTES);
        const float scaled =
            adds(node->op) ? fmaf((float)a, sum.a_factor, fmaf((float)b, sum.b_factor, sum.offset))
                           : (float)(tabulated[node->op](real_of(in[0], a), real_of(in[1], b)) /
                                     quant_scale(y, 0));
        table[i] = (uint8_t)quant_round(scaled, stored);
    }
}

static kw_value through_table(kw_writer *kw, const plait_node *node, kw_value a, kw_value b)
{
    uint8_t *table = arena_alloc(&kw->scratch, BYTES, BYTES);
    if (table)
        tabulate(node, table);
    const kw_value pair = KW_APPLY(kw, KW_INT, "($0 & 255) << 8 | ($1 & 255)", a, b);
    return kw_look_up(kw, node->out[0]->dtype, table, (size_t)BYTES * BYTES, pair);
}

static kw_value scaled_sum(kw_writer *kw, const plait_node *node, kw_value a, kw_value b)
{
    const quant_sum sum = quant_sum_of(node);
    return KW_APPLY(kw, KW_FLOAT, "fma(convert_$T($0), $1, fma(convert_$T($2), $3, $4))", a,
                    kw_float(kw, sum.a_factor), b, kw_float(kw, sum.b_factor),
                    kw_float(kw, sum.offset));
}

/* Where its input is not negative, PRELU is only a change of scale. */
static kw_value scaled_product(kw_writer *kw, const plait_node *node, kw_value a, kw_value b)
{
    const plait_tensor *const *in = node->in, *y = node->out[0];
    a = less_zero_point(kw, in[0], a);
    const kw_value product =
        KW_APPLY(kw, KW_FLOAT, "convert_$T($0 * $1) * $2", a, less_zero_point(kw, in[1], b),
                 kw_float(kw, quant_product_factor(in[0], in[1], 0, y)));
    if (node->op == PLAIT_OP_MUL)
        return product;
    return KW_APPLY(kw, KW_FLOAT, "$0 >= 0 ? convert_$T($0) * $1 : $2", a,
                    kw_float(kw, quant_mean_factor(in[0], y, 1)), product);
}

/* A sum is defined by two fused multiply-adds, so a device without them looks it up too. */
kw_value quantised_pair(kw_writer *kw, const plait_node *node, kw_value a, kw_value b)
{
    if (tabulated[node->op] || (adds(node->op) && !kw->context->features.fma))
        return through_table(kw, node, a, b);
    return round_quantised(kw, (adds(node->op) ? scaled_sum : scaled_product)(kw, node, a, b),
                           quant_output_of(node->out[0], node->attrs->activation));
}
