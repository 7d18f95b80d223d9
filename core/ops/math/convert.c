/* Operators that change each element's type. */
#include "ops/math/defs.h"

enum { TYPES_SCALED = TYPES_QUANTISED | TYPES_SUB_BYTE | DTYPE(PLAIT_U16) | DTYPE(PLAIT_I32) };

static plait_status convert(const op_call *call, dtype_set from, dtype_set to, plait_error *err)
{
    shape_copy(call->out[0], call->node->in[0]);
    PLAIT_TRY(check_type(call->node->in[0], from, err));
    return check_type(call->out[0], to, err);
}

static plait_status infer_cast(const op_call *call, plait_error *err)
{
    const dtype_set types = TYPES_NUMBER | TYPES_SUB_BYTE | TYPES_COMPLEX | DTYPE(PLAIT_BOOL);
    return convert(call, types, types, err);
}

static plait_status infer_quantize(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0], *y = call->out[0];
    PLAIT_TRY(convert(call, TYPES_FLOAT | TYPES_SCALED, TYPES_SCALED, err));
    REQUIRE(y->quant.count, err, "%s must have a scale", describe(y).text);
    if (has_type(x, TYPES_FLOAT))
        return PLAIT_OK;
    PLAIT_TRY(check_per_tensor(x, err));
    return check_per_tensor(y, err);
}

static plait_status infer_dequantize(const op_call *call, plait_error *err)
{
    return convert(call, TYPES_FLOAT | TYPES_SCALED | TYPES_GGML, TYPES_FLOAT, err);
}

static plait_status infer_complex_part(const op_call *call, plait_error *err)
{
    const plait_dtype part = call->node->in[0]->dtype == PLAIT_C128 ? PLAIT_F64 : PLAIT_F32;
    return convert(call, TYPES_COMPLEX, DTYPE(part), err);
}

const op_def op_cast = { OPERANDS(1, 1), .infer = infer_cast };
const op_def op_quantize = { OPERANDS(1, 1), .infer = infer_quantize };
const op_def op_dequantize = { OPERANDS(1, 1), .infer = infer_dequantize };
const op_def op_complex_part = { OPERANDS(1, 1), .infer = infer_complex_part };
