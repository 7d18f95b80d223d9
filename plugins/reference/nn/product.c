#include "reference/nn/product.h"

#include "semantics/operand.h"

static bool is_blockwise(const plait_tensor *tensor)
{
    return tensor->quant.block > 0 && tensor->quant.count > 1;
}

void widen(operand from, strip elements, size_t channel, double *to)
{
    operand_load_stored(from, elements, to);
    const plait_quant *quant = &from.tensor->quant;
    if (!from.plain && is_blockwise(from.tensor)) {
        for (size_t i = 0; i < elements.count; i++) {
            const size_t block = (elements.first + i * elements.stride) / (size_t)quant->block;
            to[i] = (to[i] - quant->zero_point[block]) * quant->scale[block];
        }
        return;
    }
    const int32_t zero = operand_zero(from, channel);
    for (size_t i = 0; zero && i < elements.count; i++)
        to[i] -= zero;
}

float widened_scale(const plait_tensor *tensor, size_t channel)
{
    return is_blockwise(tensor) || dtype_is_float(tensor->dtype) ? 1.0F
                                                                 : quant_scale(tensor, channel);
}

operand hybrid_weights(operand w)
{
    return w.dtype == PLAIT_U8 ? (operand){ w.tensor, w.data, PLAIT_I8, .plain = true } : w;
}

dynamic_quant quantise_span(double *values, size_t count, bool asymmetric)
{
    double min = 0, max = 0;
    for (size_t i = 0; i < count; i++) {
        min = values[i] < min ? values[i] : min;
        max = values[i] > max ? values[i] : max;
    }
    const dynamic_quant quant = dynamic_quant_of((float)min, (float)max, asymmetric);
    for (size_t i = 0; i < count; i++)
        values[i] = dynamic_round((float)values[i], quant) - quant.zero_point;
    return quant;
}

product product_of(const ref_call *call, int32_t x, int32_t bias)
{
    product p = { input_of(call, x), input_of(call, 1), input_of(call, bias), output_of(call, 0),
                  .activation = call->attrs->activation };
    p.hybrid = dynamic_range_applies(p.x.tensor, p.w.tensor);
    p.asymmetric = p.hybrid && dynamic_range_is_asymmetric(call->node);
    p.quantised = quant_is(p.y.tensor);
    if (p.hybrid)
        p.w = hybrid_weights(p.w);
    if (p.y.dtype == PLAIT_I32)
        p.x.plain = p.w.plain = true;
    if (p.quantised)
        p.stored = quant_output_of(p.y.tensor, p.activation);
    return p;
}

/* The values become the reals that they are quantised to, so no scale is left to apply. */
static dynamic_quant round_blocks(double *values, size_t count, size_t block)
{
    for (size_t first = 0; first < count; first += block) {
        const float scale = quantise_span(values + first, block, false).scale;
        for (size_t i = first; i < first + block; i++)
            values[i] *= scale;
    }
    return (dynamic_quant){ .scale = 1 };
}

dynamic_quant product_load(const product *p, strip span, double *to)
{
    widen(p->x, span, 0, to);
    if (p->hybrid && dynamic_range_is_by_block(p->w.tensor))
        return round_blocks(to, span.count, (size_t)p->w.tensor->quant.block);
    return p->hybrid ? quantise_span(to, span.count, p->asymmetric) : (dynamic_quant){ 0 };
}

void product_store(const product *p, double sum, dynamic_quant span, size_t channel, size_t at)
{
    const double bias = p->bias.tensor ? operand_stored(p->bias, channel) : 0;
    double result = sum + bias;
    if (p->quantised) {
        const float factor = quant_product_factor(p->x.tensor, p->w.tensor, channel, p->y.tensor);
        operand_store(p->y, at, quant_round((float)result * factor, p->stored));
        return;
    }
    if (p->hybrid)
        result = dynamic_result((float)sum, span, widened_scale(p->w.tensor, channel), (float)bias);
    operand_store(p->y, at, ref_activate(p->activation, result));
}
