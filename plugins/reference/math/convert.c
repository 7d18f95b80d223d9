/* Operators that change each element's type. */
#include "reference/math/kernels.h"

/* A complex number is two floats side by side; any other number is one part. */
typedef struct layout {
    plait_dtype part;
    size_t parts;
} layout;

static layout layout_of(plait_dtype dtype)
{
    if (dtype == PLAIT_C64)
        return (layout){ PLAIT_F32, 2 };
    return dtype == PLAIT_C128 ? (layout){ PLAIT_F64, 2 } : (layout){ dtype, 1 };
}

/* Scales are ignored. Integers wrap around, floats saturate, and a real drops the imaginary part.
 */
static plait_status run_cast(const ref_call *call, plait_error *err)
{
    (void)err;
    const layout from = layout_of(call->node->in[0]->dtype),
                 to = layout_of(call->node->out[0]->dtype);
    const bool integers = !dtype_is_float(from.part) && !dtype_is_float(to.part);
    const void *x = call->in[0];
    void *y = call->out[0];
    for (size_t i = 0, count = plait_element_count(call->node->out[0]); i < count; i++) {
        if (integers)
            ref_store_integer(to.part, y, i, ref_load_integer(from.part, x, i));
        else
            ref_store(to.part, y, i * to.parts, ref_load(from.part, x, i * from.parts));
        if (to.parts == 2)
            ref_store(to.part, y, 2 * i + 1,
                      from.parts == 2 ? ref_load(from.part, x, 2 * i + 1) : 0);
    }
    return PLAIT_OK;
}

static plait_status run_through_reals(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_tensor *x = call->node->in[0], *y = call->node->out[0];
    for (size_t i = 0, count = plait_element_count(y); i < count; i++)
        ref_store_real(y, call->out[0], i, ref_load_real(x, call->in[0], i));
    return PLAIT_OK;
}

/* In double, as a float32 product cannot tell every int32 apart. */
static void requantise_widely(const ref_call *call)
{
    const plait_tensor *x = call->node->in[0], *y = call->node->out[0];
    const double factor = (double)quant_scale(x, 0) / quant_scale(y, 0);
    for (size_t i = 0, count = plait_element_count(y); i < count; i++) {
        const double steps = ref_load(x->dtype, call->in[0], i) - quant_zero(x, 0);
        ref_store(y->dtype, call->out[0], i, nearbyint(steps * factor) + quant_zero(y, 0));
    }
}

static plait_status run_quantize(const ref_call *call, plait_error *err)
{
    if (dtype_is_float(call->node->in[0]->dtype))
        return run_through_reals(call, err);
    if (quant_is(call->node->out[0]))
        ref_map_quantised(call);
    else
        requantise_widely(call);
    return PLAIT_OK;
}

static plait_status run_complex_part(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_tensor *y = call->node->out[0];
    const plait_op op = call->node->op;
    for (size_t i = 0, count = plait_element_count(y); i < count; i++) {
        const double real = ref_load(y->dtype, call->in[0], 2 * i);
        const double imaginary = ref_load(y->dtype, call->in[0], 2 * i + 1);
        const double part = op == PLAIT_OP_REAL ? real : imaginary;
        ref_store(y->dtype, call->out[0], i,
                  op == PLAIT_OP_COMPLEX_ABS ? hypot(real, imaginary) : part);
    }
    return PLAIT_OK;
}

const ref_kernel ref_cast = { .run = run_cast };
const ref_kernel ref_quantize = { .run = run_quantize };
const ref_kernel ref_dequantize = { .run = run_through_reals };
const ref_kernel ref_complex_part = { .run = run_complex_part };
