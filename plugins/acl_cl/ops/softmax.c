/* SOFTMAX and LOG_SOFTMAX. */
#include "acl_cl/ops/ops.h"
#include "acl_cl/ops/row.h"

static const char *validate(const plait_node *node)
{
    const plait_tensor *x = node->in[0], *y = node->out[0];
    if (x->dtype == PLAIT_F32 && y->dtype == PLAIT_F32)
        return NULL;
    if (node->op == PLAIT_OP_SOFTMAX && is_quantised_8(x) && quant_is(y))
        return NULL;
    return "only float32, and SOFTMAX of 8-bit tensors, are implemented";
}

static kw_value logit(kw_writer *kw, const row *r, kw_value x)
{
    const float beta = r->node->op == PLAIT_OP_SOFTMAX ? r->node->attrs->beta : 1;
    if (x.type == KW_INT)
        return beta < 0 ? KW_APPLY(kw, KW_INT, "-$0", x) : x;
    return beta == 1 ? x : rounded_product(kw, x, kw_float(kw, beta));
}

/* The row's greatest value is subtracted first, so that exp cannot overflow. */
static kw_value real_weight(kw_writer *kw, const row *r, kw_value x)
{
    return KW_APPLY(kw, KW_FLOAT, "exp($0 - $1)", logit(kw, r, x), r->centre);
}

static void write_real(kw_writer *kw, row *r)
{
    const bool is_log = r->node->op == PLAIT_OP_LOG_SOFTMAX;
    r->centre = row_reduce(kw, r, logit, kw_float(kw, -INFINITY), "fmax($0, $1)");
    const kw_value sum = row_reduce(kw, r, real_weight, kw_zero(kw, KW_FLOAT), KW_SUM);
    const kw_value common = KW_APPLY(kw, KW_FLOAT, is_log ? "log($0)" : "1 / $0", sum);
    const kw_index at = row_rewrite(kw, r);
    const kw_value x = kw_read(kw, r->node->in[0], at, 1);
    row_emit(kw, r, at,
             is_log ? KW_APPLY(kw, KW_FLOAT, "$0 - $1 - $2", x, r->centre, common)
                    : KW_APPLY(kw, KW_FLOAT, "$0 * $1", real_weight(kw, r, x), common));
}

static kw_value integer_weight(kw_writer *kw, const row *r, kw_value x)
{
    uint32_t table[UINT8_MAX + 1];
    quant_softmax_table(r->node, table);
    const kw_value below = KW_APPLY(kw, KW_INT, "$0 - $1", r->centre, logit(kw, r, x));
    return kw_look_up(kw, PLAIT_I32, table, COUNT_OF(table), below);
}

static void write_quantised(kw_writer *kw, row *r)
{
    const plait_tensor *y = r->node->out[0];
    r->centre = row_reduce(kw, r, logit, kw_integer(kw, KW_INT, INT32_MIN), "max($0, $1)");
    const kw_value sum = row_reduce(kw, r, integer_weight, kw_zero(kw, KW_LONG), KW_SUM);
    const kw_value factor =
        rounded_quotient(kw, kw_float(kw, quant_inverse_scale(y, 0)), kw_cast(kw, sum, KW_FLOAT));
    const kw_index at = row_rewrite(kw, r);
    const kw_value weight = integer_weight(kw, r, kw_read(kw, r->node->in[0], at, 1));
    row_emit(kw, r, at, requantise(kw, weight, factor, quant_output_of(y, PLAIT_ACT_NONE)));
}

static void write_softmax(kw_writer *kw, const plait_node *node)
{
    row r = row_of_channels(kw, node);
    (node->in[0]->dtype == PLAIT_F32 ? write_real : write_quantised)(kw, &r);
}

static bool widens(const plait_node *node, const kw_features *features)
{
    (void)features;
    return node->in[0]->dtype != PLAIT_F32;
}

const ocl_op ocl_softmax = { OP_KERNEL, validate, .write = write_softmax, .widens = widens };
