#include "acl_cl/arithmetic/layer.h"

#include "acl_cl/arithmetic/low_bit.h"
#include "acl_cl/writer/flow.h"
#include "common/convolution.h"
#include "common/dynamic_range.h"
#include "common/matmul.h"

/* The workspace has one quad for each span, with these lanes. */
enum { SPAN_SCALE, SPAN_INVERSE, SPAN_ZERO };

/* The most products of two 8-bit differences whose sum is sure to fit in 32 bits. */
enum { MAX_INTEGER_DEPTH = INT32_MAX / (UINT8_MAX * UINT8_MAX) };

const plait_tensor *layer_low_bit_input(const plait_node *node)
{
    const plait_tensor *w = node->in[1];
    const bool takes_it = node->op == PLAIT_OP_FULLY_CONNECTED ||
                          (node->op == PLAIT_OP_CONV_2D && w->constant && !low_bit_is_real(w));
    return takes_it && is_low_bit(w) ? w : NULL;
}

layer layer_of(const plait_node *node)
{
    layer l = { .node = node, .x = node->in[0], .w = node->in[1], .y = node->out[0] };
    if (node->op == PLAIT_OP_FULLY_CONNECTED || node->op == PLAIT_OP_BATCH_MATMUL) {
        l.bias = plait_optional(node, 2);
        l.span = matmul_shape_of(node).depth;
    } else {
        const conv_shape shape = conv_shape_of(node);
        l.x = node->in[shape.x];
        l.bias = plait_optional(node, shape.bias);
        l.span = plait_element_count(l.x) / shape.batches;
    }
    l.dynamic = dynamic_range_applies(l.x, l.w);
    l.low_bit = layer_low_bit_input(node) != NULL;
    l.type = l.w->dtype == PLAIT_F32 || (l.low_bit && low_bit_is_real(l.w)) ? KW_FLOAT : KW_INT;
    return l;
}

static bool has_bias_of(const layer *l, plait_dtype dtype)
{
    return !l->bias || l->bias->dtype == dtype;
}

const char *layer_validate(const layer *l, size_t depth)
{
    const bool floats = l->x->dtype == PLAIT_F32 && l->y->dtype == PLAIT_F32;
    if (floats && l->type == KW_FLOAT && has_bias_of(l, PLAIT_F32))
        return NULL;
    if (l->low_bit ? l->type == KW_FLOAT
                   : !is_8_bit(l->w) || !l->w->quant.count || l->w->quant.block)
        return "weights must be float32, or integers with a scale for each channel or tensor; only "
               "FULLY_CONNECTED on floats takes blocks";
    if (depth > MAX_INTEGER_DEPTH)
        return "an integer sum this long could overflow 32 bits";
    if (floats)
        return (l->w->dtype == PLAIT_I8 || l->low_bit) && has_bias_of(l, PLAIT_F32)
                   ? NULL
                   : "dynamic range is implemented for signed weights only";
    if (!is_quantised_8(l->x) || !quant_is(l->y) || !has_bias_of(l, PLAIT_I32))
        return "only float32 and 8-bit activations are implemented";
    return activation_is_clamp(l->node->attrs->activation) ? NULL
                                                           : "integers take only ReLU activations";
}

static kw_value span_quantisation(kw_writer *kw, kw_index span)
{
    return kw_read(kw, kw->workspace, kw_scale(span, KW_QUAD), KW_QUAD);
}

/* dynamic_round, less the zero point. */
static kw_value quantise_on_the_fly(kw_writer *kw, const layer *l, kw_value x, kw_index span)
{
    const kw_value quant = span_quantisation(kw, span), zero = kw_lane(kw, quant, SPAN_ZERO);
    const float lowest = dynamic_range_is_asymmetric(l->node) ? INT8_MIN : -INT8_MAX;
    const kw_value scaled = rounded_product(kw, x, kw_lane(kw, quant, SPAN_INVERSE));
    return KW_APPLY(kw, KW_INT, "convert_$T(round(fmin(fmax($0 + $1, $2), $3)) - $1)", scaled, zero,
                    kw_float(kw, lowest), kw_float(kw, INT8_MAX));
}

kw_value layer_input(kw_writer *kw, const layer *l, kw_sampler at, int lanes, kw_index span)
{
    const kw_value x = kw_sample(kw, l->x, at, lanes, stored_zero(kw, l->x));
    if (!l->dynamic)
        return less_zero_point(kw, l->x, x);
    return kw_cast(kw, quantise_on_the_fly(kw, l, x, span), l->type);
}

bool layer_takes_halves(const layer *l, const kw_features *features, bool fp16)
{
    return fp16 && features->halves && l->type == KW_FLOAT && !l->low_bit;
}

/* What makes an 8-bit tensor's values signed, if it is added to them. */
static int32_t signing_of(const plait_tensor *tensor)
{
    return tensor->dtype == PLAIT_U8 ? INT8_MIN : 0;
}

static int32_t signed_zero(const plait_tensor *tensor)
{
    return quant_zero(tensor, 0) + signing_of(tensor);
}

bool layer_takes_words(const layer *l, const kw_features *features)
{
    if (!features->dot || l->type != KW_INT || l->low_bit)
        return false;
    for (size_t i = 1; i < l->w->quant.count; i++)
        if (quant_zero(l->w, i) != quant_zero(l->w, 0))
            return false;
    return l->dynamic || (signed_zero(l->x) >= INT8_MIN && signed_zero(l->x) <= INT8_MAX);
}

kw_value layer_input_zero(kw_writer *kw, const layer *l, kw_index span)
{
    if (!l->dynamic)
        return kw_integer(kw, KW_INT, signed_zero(l->x));
    if (!dynamic_range_is_asymmetric(l->node))
        return kw_zero(kw, KW_INT);
    return KW_APPLY(kw, KW_INT, "(int)$0", kw_lane(kw, span_quantisation(kw, span), SPAN_ZERO));
}

int32_t layer_weight_zero(const layer *l)
{
    return signed_zero(l->w);
}

kw_value layer_input_bytes(kw_writer *kw, const layer *l, kw_sampler at, int lanes, kw_index span)
{
    const kw_value centred = layer_input(kw, l, at, lanes, span);
    return KW_APPLY(kw, KW_INT, "$0 + $1", centred, layer_input_zero(kw, l, span));
}

static kw_value in_each_byte(kw_writer *kw, int32_t value)
{
    return kw_integer(kw, KW_INT, (int32_t)((uint8_t)value * UINT32_C(0x01010101)));
}

kw_value layer_input_words(kw_writer *kw, const layer *l, kw_sampler at, int lanes)
{
    const kw_value words =
        kw_sample_with(kw, kw_read_words, l->x, at, lanes, in_each_byte(kw, quant_zero(l->x, 0)));
    if (!signing_of(l->x))
        return words;
    return KW_APPLY(kw, KW_INT, "$0 ^ $1", words, in_each_byte(kw, signing_of(l->x)));
}

kw_value layer_weight(kw_writer *kw, const layer *l, kw_value stored, kw_index channel)
{
    if (l->type == KW_FLOAT)
        return stored;
    return KW_APPLY(kw, KW_INT, "$0 - $1", stored, channel_zero(kw, l->w, channel, stored.lanes));
}

static kw_value product_factor(kw_writer *kw, const layer *l, kw_index channel, int lanes)
{
    const size_t count = l->w->quant.count;
    if (count == 1)
        return kw_float(kw, quant_product_factor(l->x, l->w, 0, l->y));
    float *factors = arena_alloc(&kw->scratch, count, sizeof *factors);
    for (size_t i = 0; factors && i < count; i++)
        factors[i] = quant_product_factor(l->x, l->w, i, l->y);
    return kw_load_table(kw, PLAIT_F32, factors, count, channel, lanes);
}

kw_value layer_result(kw_writer *kw, const layer *l, kw_value sum, kw_index channel, kw_index span)
{
    const plait_activation activation = l->node->attrs->activation;
    if (l->dynamic) {
        const kw_value scale = KW_APPLY(
            kw, KW_FLOAT, "$0 * $1", kw_lane(kw, span_quantisation(kw, span), SPAN_SCALE),
            l->type == KW_FLOAT ? kw_float(kw, 1) : channel_scale(kw, l->w, channel, sum.lanes));
        sum = rounded_product(kw, kw_cast(kw, sum, KW_FLOAT), scale);
    }
    if (l->bias)
        sum = KW_APPLY(kw, sum.type, sum.type == KW_FLOAT ? "$0 + $1" : "add_sat($0, $1)", sum,
                       kw_read(kw, l->bias, channel, sum.lanes));
    if (sum.type == KW_FLOAT)
        return activate(kw, sum, activation);
    return requantise(kw, sum, product_factor(kw, l, channel, sum.lanes),
                      quant_output_of(l->y, activation));
}

size_t layer_workspace(const plait_node *node)
{
    const layer l = layer_of(node);
    return l.dynamic ? plait_element_count(l.x) / l.span * KW_QUAD : 0;
}

/* These two follow dynamic_quant_of. */

static kw_value symmetric_quant(kw_writer *kw, kw_value low, kw_value high)
{
    const kw_value levels = kw_float(kw, INT8_MAX);
    const kw_value reach =
        KW_APPLY(kw, KW_FLOAT, "$0 == $1 ? $2 : fmax(-$0, $1)", low, high, levels);
    const kw_value zero = kw_zero(kw, KW_FLOAT), scale = rounded_quotient(kw, reach, levels);
    const kw_value lanes[] = { scale, rounded_quotient(kw, levels, reach), zero, zero };
    return kw_from_lanes(kw, lanes, KW_QUAD);
}

static kw_value asymmetric_quant(kw_writer *kw, kw_value low, kw_value high)
{
    const range_quant quant = rounded_range(kw, low, high);
    const kw_value lanes[] = { quant.scale, rounded_quotient(kw, kw_float(kw, 1), quant.scale),
                               quant.zero_point, quant.zero_point };
    return kw_from_lanes(kw, lanes, KW_QUAD);
}

kw_value layer_quantisation(kw_writer *kw, const plait_node *node, kw_value low, kw_value high)
{
    return (dynamic_range_is_asymmetric(node) ? asymmetric_quant : symmetric_quant)(kw, low, high);
}

void layer_find_ranges(kw_writer *kw, const plait_node *node)
{
    const layer l = layer_of(node);
    const kw_team team = kw_teams(kw, plait_element_count(l.x) / l.span, l.span, false);
    kw_value low = kw_mutable(kw, kw_zero(kw, KW_FLOAT), 1), high = kw_mutable(kw, low, 1);
    const kw_index along = kw_team_for(kw, &team);
    const kw_value x = kw_read(kw, l.x, kw_join(kw, team.row, l.span, along), 1);
    kw_assign(kw, low, KW_APPLY(kw, KW_FLOAT, "fmin($0, $1)", low, x));
    kw_assign(kw, high, KW_APPLY(kw, KW_FLOAT, "fmax($0, $1)", high, x));
    kw_end(kw);
    low = kw_team_reduce(kw, &team, low, "fmin($0, $1)");
    high = kw_team_reduce(kw, &team, high, "fmax($0, $1)");
    kw_team_leader(kw, &team);
    const kw_value quant = layer_quantisation(kw, node, low, high);
    kw_store(kw, kw->workspace, kw_scale(team.row, KW_QUAD), quant);
    kw_end(kw);
}

bool layer_widens(const plait_node *node, const kw_features *features)
{
    return layer_of(node).dynamic && dynamic_range_is_asymmetric(node) && !features->doubles;
}
