#include "common/quant.h"

bool quant_is(const plait_tensor *tensor)
{
    const plait_dtype type = tensor->dtype;
    return tensor->quant.count && (type == PLAIT_I8 || type == PLAIT_U8 || type == PLAIT_I16);
}

float quant_scale(const plait_tensor *tensor, size_t channel)
{
    const plait_quant *quant = &tensor->quant;
    return quant->count ? quant->scale[quant->count > 1 ? channel : 0] : 1.0F;
}

int32_t quant_zero(const plait_tensor *tensor, size_t channel)
{
    const plait_quant *quant = &tensor->quant;
    return quant->count ? quant->zero_point[quant->count > 1 ? channel : 0] : 0;
}

float_range activation_range(plait_activation activation)
{
    switch (activation) {
    case PLAIT_ACT_RELU:
        return (float_range){ 0, INFINITY };
    case PLAIT_ACT_RELU_N1_TO_1:
        return (float_range){ -1, 1 };
    case PLAIT_ACT_RELU6:
        return (float_range){ 0, 6 };
    default:
        return (float_range){ -INFINITY, INFINITY };
    }
}

bool activation_is_clamp(plait_activation activation)
{
    return activation <= PLAIT_ACT_RELU6;
}

quant_output quant_output_of(const plait_tensor *y, plait_activation activation)
{
    quant_output whole = { quant_zero(y, 0), INT16_MIN, INT16_MAX };
    if (y->dtype == PLAIT_I8)
        whole.min = INT8_MIN, whole.max = INT8_MAX;
    if (y->dtype == PLAIT_U8)
        whole.min = 0, whole.max = UINT8_MAX;
    const float_range range = activation_range(activation);
    const float scale = fabsf(quant_scale(y, 0)); /* A block's may be negative. */
    return (quant_output){ whole.zero_point, quant_round(roundf(range.min / scale), whole),
                           quant_round(roundf(range.max / scale), whole) };
}

float quant_product_factor(const plait_tensor *x, const plait_tensor *w, size_t channel,
                           const plait_tensor *y)
{
    return (float)((double)quant_scale(x, 0) * quant_scale(w, channel) / quant_scale(y, 0));
}

float quant_mean_factor(const plait_tensor *x, const plait_tensor *y, size_t count)
{
    return (float)(quant_scale(x, 0) / ((double)quant_scale(y, 0) * (double)count));
}

quant_sum quant_sum_of(const plait_node *node)
{
    const plait_tensor *a = node->in[0], *b = node->in[1], *y = node->out[0];
    const float sign = node->op == PLAIT_OP_SUB ? -1.0F : 1.0F;
    float a_factor = quant_mean_factor(a, y, 1), b_factor = sign * quant_mean_factor(b, y, 1);
    /* A converter gives x - x a vanishing scale. From this factor on, any sum but 0 saturates, and
     * with a power of two, 0 has no rounding error. */
    const float saturating = y->dtype == PLAIT_I16 ? 0x1p16F : 0x1p8F;
    if (a_factor > saturating && b_factor == sign * a_factor) {
        a_factor = saturating;
        b_factor = sign * saturating;
    }
    const double zeros = (double)a_factor * quant_zero(a, 0) + (double)b_factor * quant_zero(b, 0);
    return (quant_sum){ a_factor, b_factor, (float)-zeros };
}

float quant_inverse_scale(const plait_tensor *y, size_t channel)
{
    return 1.0F / quant_scale(y, channel);
}

void quant_softmax_table(const plait_node *node, uint32_t table[256])
{
    const double step = fabs((double)node->attrs->beta * quant_scale(node->in[0], 0));
    for (int below = 0; below < 256; below++)
        table[below] = (uint32_t)lrint(exp(-step * below) * 0x1p23);
}
