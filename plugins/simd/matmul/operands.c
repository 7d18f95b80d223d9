#include "simd/matmul/matmul.h"

matmul_operands matmul_operands_of(const plait_node *node, const plait_tensor *a,
                                   const plait_tensor *b, const plait_tensor *c)
{
    matmul_operands o = { MATMUL_QUANTISED, a, b, c, .b_shares_zero = true };
    if (a->dtype == PLAIT_F32 || a->dtype == PLAIT_F16) {
        o.math = dynamic_range_applies(a, b) ? MATMUL_DYNAMIC : MATMUL_F32;
        o.asymmetric = o.math == MATMUL_DYNAMIC && dynamic_range_is_asymmetric(node);
        return o;
    }
    if (c && c->dtype == PLAIT_F32)
        o.math = MATMUL_DYNAMIC;
    for (size_t i = 0; i < b->quant.count; i++) {
        o.b_has_zero |= matmul_b_zero(&o, i) != 0;
        o.b_shares_zero &= b->quant.zero_point[i] == b->quant.zero_point[0];
    }
    return o;
}

/* Weights that meet floats have no zero point, and if they are uint8 they hold int8 bits. */
cpu_form matmul_b_form(const matmul_operands *o, size_t column)
{
    if (o->a->dtype == PLAIT_F32)
        return (cpu_form){ PLAIT_I8, 0 };
    return (cpu_form){ o->b->dtype == PLAIT_I4 ? PLAIT_I8 : o->b->dtype, quant_zero(o->b, column) };
}

int32_t matmul_b_zero(const matmul_operands *o, size_t column)
{
    const cpu_form form = matmul_b_form(o, column);
    return form.zero - (form.dtype == PLAIT_U8 ? 128 : 0);
}

float matmul_scale(const matmul_operands *o, size_t column)
{
    if (o->math == MATMUL_QUANTISED && o->c)
        return quant_product_factor(o->a, o->b, column, o->c);
    return quant_scale(o->b, column);
}

cpu_epilogue matmul_output(const matmul_operands *o, plait_activation activation, float_range clamp,
                           cpu_form form)
{
    cpu_epilogue epilogue = { .clamps = clamp.min > -INFINITY || clamp.max < INFINITY,
                              .min = clamp.min,
                              .max = clamp.max,
                              .form = form };
    if (o->math != MATMUL_QUANTISED || !o->c)
        return epilogue;
    const quant_output y = quant_output_of(o->c, activation);
    size_t largest = 0;
    for (size_t i = 1; i < o->b->quant.count; i++)
        if (o->b->quant.scale[i] > o->b->quant.scale[largest])
            largest = i;
    epilogue.min = (float)(y.min - y.zero_point);
    epilogue.max = (float)(y.max - y.zero_point);
    epilogue.shrinks = matmul_scale(o, largest) < 1;
    return epilogue;
}
