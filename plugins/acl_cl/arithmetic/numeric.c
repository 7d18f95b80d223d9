#include "acl_cl/arithmetic/numeric.h"

#include "semantics/operand.h"

bool is_8_bit(const plait_tensor *tensor)
{
    return tensor->dtype == PLAIT_I8 || tensor->dtype == PLAIT_U8;
}

bool is_quantised_8(const plait_tensor *tensor)
{
    return is_8_bit(tensor) && tensor->quant.count == 1;
}

const char *unless_float_or_8_bit(const plait_node *node)
{
    const plait_tensor *x = node->in[0], *y = node->out[0];
    if ((x->dtype == PLAIT_F32 && y->dtype == PLAIT_F32) ||
        (is_quantised_8(x) && is_quantised_8(y)))
        return NULL;
    return "only float32 and quantised 8-bit tensors are implemented";
}

static kw_value bound(kw_writer *kw, kw_type type, float value)
{
    return type == KW_FLOAT ? kw_float(kw, value) : kw_integer(kw, type, (int64_t)value);
}

kw_value clamp_to(kw_writer *kw, kw_value x, float_range range)
{
    if (isfinite(range.min))
        x = KW_APPLY(kw, x.type, "$0 < $1 ? $1 : $0", x, bound(kw, x.type, range.min));
    if (isfinite(range.max))
        x = KW_APPLY(kw, x.type, "$0 > $1 ? $1 : $0", x, bound(kw, x.type, range.max));
    return x;
}

kw_value activate(kw_writer *kw, kw_value x, plait_activation activation)
{
    if (activation == PLAIT_ACT_TANH)
        return KW_APPLY(kw, KW_FLOAT, "tanh($0)", x);
    if (activation == PLAIT_ACT_SIGN_BIT)
        return KW_APPLY(kw, KW_FLOAT, "signbit($0) ? ($T)1 : ($T)0", x);
    return clamp_to(kw, x, activation_range(activation));
}

kw_value round_quantised(kw_writer *kw, kw_value scaled, quant_output stored)
{
    return KW_APPLY(kw, KW_INT, "convert_$T_rte(fmin(fmax($0, $1), $2)) + $3", scaled,
                    kw_float(kw, (float)(stored.min - stored.zero_point)),
                    kw_float(kw, (float)(stored.max - stored.zero_point)),
                    kw_integer(kw, KW_INT, stored.zero_point));
}

kw_value requantise(kw_writer *kw, kw_value sum, kw_value factor, quant_output stored)
{
    const kw_value scaled = KW_APPLY(kw, KW_FLOAT, "convert_$T($0) * $1", sum, factor);
    return round_quantised(kw, scaled, stored);
}

kw_value rescale(kw_writer *kw, const plait_tensor *x, const plait_tensor *y, kw_value sum,
                 size_t count, plait_activation activation)
{
    const kw_value factor = kw_float(kw, quant_mean_factor(x, y, count));
    return requantise(kw, sum, factor, quant_output_of(y, activation));
}

kw_value stored_zero(kw_writer *kw, const plait_tensor *tensor)
{
    return kw_integer(kw, kw_type_of(tensor->dtype), quant_is(tensor) ? quant_zero(tensor, 0) : 0);
}

kw_value less_zero_point(kw_writer *kw, const plait_tensor *tensor, kw_value stored)
{
    if (!quant_is(tensor) || !quant_zero(tensor, 0))
        return stored;
    return KW_APPLY(kw, stored.type, "$0 - $1", stored, stored_zero(kw, tensor));
}

kw_value real_value(kw_writer *kw, const plait_tensor *tensor, kw_value stored)
{
    if (!quant_is(tensor))
        return stored;
    const kw_value levels = kw_cast(kw, less_zero_point(kw, tensor, stored), KW_FLOAT);
    return rounded_product(kw, levels, kw_float(kw, quant_scale(tensor, 0)));
}

kw_value stored_value(kw_writer *kw, const plait_tensor *tensor, kw_value real,
                      plait_activation activation)
{
    if (!quant_is(tensor))
        return activate(kw, real, activation);
    return requantise(kw, real, kw_float(kw, quant_inverse_scale(tensor, 0)),
                      quant_output_of(tensor, activation));
}

kw_value sort_key(kw_writer *kw, kw_value x)
{
    if (x.type != KW_FLOAT)
        return x;
    const kw_value size = KW_APPLY(kw, KW_INT, "as_$T($0) & INT_MAX", x);
    return KW_APPLY(kw, KW_INT, "isnan($0) ? INT_MAX : as_$T($0) < 0 ? -$1 : $1", x, size);
}

kw_value channel_scale(kw_writer *kw, const plait_tensor *tensor, kw_index channel, int lanes)
{
    const plait_quant *quant = &tensor->quant;
    if (quant->count <= 1)
        return kw_float(kw, quant_scale(tensor, 0));
    return kw_load_table(kw, PLAIT_F32, quant->scale, quant->count, channel, lanes);
}

kw_value channel_zero(kw_writer *kw, const plait_tensor *tensor, kw_index channel, int lanes)
{
    const plait_quant *quant = &tensor->quant;
    for (size_t i = 1; i < quant->count; i++)
        if (quant->zero_point[i] != quant->zero_point[0])
            return kw_load_table(kw, PLAIT_I32, quant->zero_point, quant->count, channel, lanes);
    return kw_integer(kw, KW_INT, quant_zero(tensor, 0));
}

kw_value dequantised(kw_writer *kw, const plait_tensor *tensor, kw_index at, kw_value stored)
{
    const plait_quant *quant = &tensor->quant;
    if (quant->count <= 1)
        return real_value(kw, tensor, stored);
    const size_t inner = elements_between(tensor, quant->axis + 1, tensor->rank);
    kw_value reals[KW_QUAD];
    for (int lane = 0; lane < stored.lanes; lane++) {
        kw_index outer = kw_quotient(kw, kw_shift(at, lane), inner);
        const kw_index channel = kw_split(kw, &outer, quant->count);
        const kw_value levels = KW_APPLY(kw, KW_FLOAT, "$0 - $1", kw_lane(kw, stored, lane),
                                         channel_zero(kw, tensor, channel, 1));
        reals[lane] = rounded_product(kw, levels, channel_scale(kw, tensor, channel, 1));
    }
    return kw_from_lanes(kw, reals, stored.lanes);
}
