#include "common/dynamic_range.h"

bool dynamic_range_applies(const plait_tensor *x, const plait_tensor *w)
{
    const plait_dtype type = w->dtype;
    return x->dtype == PLAIT_F32 && (type == PLAIT_I8 || type == PLAIT_U8 || type == PLAIT_I4 ||
                                     type == PLAIT_I2 || type == PLAIT_U4);
}

static bool scales_differ(const plait_quant *quant)
{
    for (size_t i = 1; i < quant->count; i++)
        if (quant->scale[i] != quant->scale[0])
            return true;
    return false;
}

bool dynamic_range_is_asymmetric(const plait_node *node)
{
    const plait_tensor *x = node->in[0], *w = node->in[1];
    switch (node->op) {
    case PLAIT_OP_CONV_2D:
        return node->attrs->asymmetric_inputs || scales_differ(&w->quant) || x->dim[3] != w->dim[3];
    case PLAIT_OP_DEPTHWISE_CONV_2D:
    case PLAIT_OP_TRANSPOSE_CONV:
        return true;
    case PLAIT_OP_FULLY_CONNECTED:
        return node->attrs->asymmetric_inputs || w->quant.block || scales_differ(&w->quant);
    default:
        return node->attrs->asymmetric_inputs;
    }
}

static dynamic_quant symmetric_quant(float reach)
{
    if (reach == 0)
        return (dynamic_quant){ 1, 1, 0, -INT8_MAX };
    return (dynamic_quant){ reach / INT8_MAX, INT8_MAX / reach, 0, -INT8_MAX };
}

static dynamic_quant asymmetric_quant(double min, double max)
{
    if (min == max)
        return (dynamic_quant){ 1, 1, 0, INT8_MIN };
    const double scale = (max - min) / UINT8_MAX, below = min / scale, above = max / scale;
    /* The two agree but for rounding, and the one with the smaller terms has less of it. */
    const double zero = -INT8_MIN - below < INT8_MAX + above ? INT8_MIN - below : INT8_MAX - above;
    const int32_t zero_point = (int32_t)round(fmin(fmax(zero, INT8_MIN), INT8_MAX));
    return (dynamic_quant){ (float)scale, 1.0F / (float)scale, zero_point, INT8_MIN };
}

dynamic_quant dynamic_quant_of(float min, float max, bool asymmetric)
{
    return asymmetric ? asymmetric_quant(min, max) : symmetric_quant(fmaxf(-min, max));
}
