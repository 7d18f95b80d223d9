/* LAYER_NORM, RMS_NORM, INSTANCE_NORM, L2_NORMALIZATION and LOCAL_RESPONSE_NORMALIZATION. */
#include "acl_cl/ops/normalise.h"

#include "acl_cl/ops/ops.h"
#include "acl_cl/ops/row.h"
#include "semantics/operand.h"

static const char *validate(const plait_node *node)
{
    for (int32_t i = 1; i < node->in_count; i++)
        if (node->in[i] && node->in[i]->dtype != PLAIT_F32)
            return "gamma and beta must be float32";
    return unless_float_or_8_bit(node);
}

static kw_value centred(kw_writer *kw, const row *r, kw_value stored)
{
    return KW_APPLY(kw, KW_FLOAT, "$0 - $1", real_value(kw, r->node->in[0], stored), r->centre);
}

static kw_value squared(kw_writer *kw, const row *r, kw_value stored)
{
    return KW_APPLY(kw, KW_FLOAT, "$0 * $0", centred(kw, r, stored));
}

static row rows_of(kw_writer *kw, const plait_node *node)
{
    const plait_tensor *x = node->in[0];
    if (node->op != PLAIT_OP_INSTANCE_NORM || norm_channel_axis(node) != x->rank - 1)
        return row_of_channels(kw, node); /* Along the last axis. */
    const size_t channels = (size_t)x->dim[x->rank - 1];
    return row_begin(kw, node, plait_element_count(x) / (size_t)x->dim[0] / channels, channels);
}

/* Gamma or beta has one value, or one for each channel. */
static kw_value apply_coefficient(kw_writer *kw, const plait_tensor *values, const char *formula,
                                  kw_index at, kw_value x)
{
    if (!values)
        return x;
    const size_t count = plait_element_count(values);
    const kw_index channel = kw_split(kw, &at, count);
    return KW_APPLY(kw, KW_FLOAT, formula, x,
                    kw_read(kw, values, channel, count > 1 ? x.lanes : 1));
}

kw_value norm_factor(kw_writer *kw, const plait_node *node, kw_value squares, size_t length)
{
    const char *inverse_size = node->op == PLAIT_OP_L2_NORMALIZATION
                                   ? "$0 < 1e-12f ? 1e6f : 1 / sqrt($0)"
                                   : "rsqrt($0 / $1 + $2)";
    return KW_APPLY(kw, KW_FLOAT, inverse_size, squares, kw_float(kw, (float)length),
                    kw_float(kw, node->attrs->epsilon));
}

kw_value normalised(kw_writer *kw, const plait_node *node, kw_index at, int lanes, kw_value centre,
                    kw_value factor)
{
    const plait_tensor *x = node->in[0];
    const kw_value real = real_value(kw, x, kw_read(kw, x, at, lanes));
    kw_value y = KW_APPLY(kw, KW_FLOAT, "($0 - $1) * $2", real, centre, factor);
    const kw_index channel =
        kw_quotient(kw, at, elements_between(x, norm_channel_axis(node) + 1, x->rank));
    y = apply_coefficient(kw, plait_optional(node, 1), "$0 * $1", channel, y);
    y = apply_coefficient(kw, plait_optional(node, 2), "$0 + $1", channel, y);
    return stored_value(kw, node->out[0], y, node->attrs->activation);
}

static void normalise(kw_writer *kw, const plait_node *node)
{
    row r = rows_of(kw, node);
    const kw_value zero = kw_zero(kw, KW_FLOAT), count = kw_float(kw, (float)r.team.length);
    r.centre = zero;
    if (node->op == PLAIT_OP_LAYER_NORM || node->op == PLAIT_OP_INSTANCE_NORM)
        r.centre =
            KW_APPLY(kw, KW_FLOAT, "$0 / $1", row_reduce(kw, &r, centred, zero, KW_SUM), count);
    const kw_value squares = row_reduce(kw, &r, squared, zero, KW_SUM);
    const kw_value factor = norm_factor(kw, node, squares, r.team.length);
    const kw_index at = row_rewrite(kw, &r);
    row_emit(kw, &r, at, normalised(kw, node, at, 1, r.centre, factor));
}

const ocl_op ocl_normalise = { OP_KERNEL, validate, .write = normalise };

static kw_value local_response(kw_writer *kw, const plait_node *node, kw_place place)
{
    const plait_tensor *x = node->in[0];
    const plait_attrs *a = node->attrs;
    const size_t channels = (size_t)x->dim[x->rank - 1], radius = MIN((size_t)a->radius, channels);
    kw_sampler neighbour = { .at = place.at };
    const kw_index first = kw_shift(kw_split(kw, &neighbour.at, channels), -(int64_t)radius);
    const kw_accumulator squares = kw_dot_new(kw, KW_FLOAT, 1, 2 * radius + 1);
    kw_axis(kw, &neighbour, kw_add(kw, first, kw_for(kw, 2 * radius + 1, 1)), channels, KW_FILL);
    const kw_value value = real_value(kw, x, kw_sample(kw, x, neighbour, 1, stored_zero(kw, x)));
    kw_dot_add(kw, &squares, value, value);
    kw_end(kw);
    const kw_value y = KW_APPLY(
        kw, KW_FLOAT, "$0 * pow($1 + $2 * $3, -$4)", real_value(kw, x, kw_read(kw, x, place.at, 1)),
        kw_float(kw, a->bias), kw_float(kw, a->alpha), squares.total, kw_float(kw, a->beta));
    return stored_value(kw, place.tensor, y, PLAIT_ACT_NONE);
}

const ocl_op ocl_local_response = { OP_WINDOW, unless_float_or_8_bit, .formula = local_response };
