/* Quantising and dequantising. Scales that are constants become plait's own, and the rest are
 * applied as arithmetic. */
#include "import/onnx/ops/layer.h"

enum { SIGN_OFFSET = 128 }; /* Between the zero points of a grid as uint8 and as int8. */

static bool is_byte(plait_dtype dtype)
{
    return dtype == PLAIT_I8 || dtype == PLAIT_U8;
}

onnx_grid onnx_grid_of(value scale, value zero_point, plait_dtype dtype)
{
    if (!is_byte(dtype) || !dtype_is_float(scale->dtype) ||
        (zero_point && zero_point->dtype != dtype))
        return (onnx_grid){ 0 };
    uint64_t stored;
    tensor_decode(scale, 0, 1, &stored);
    const double step = element_number(scale->dtype, &stored, 0);
    if (!(step >= 1e-30 && step <= 1e30))
        return (onnx_grid){ 0 };
    return (onnx_grid){ dtype, (float)step,
                        zero_point ? (int32_t)element_integer(dtype, zero_point->constant->data, 0)
                                   : 0 };
}

scaling scaling_at(builder *b, int32_t i, int32_t axis)
{
    return (scaling){ input(b, i), optional(b, i + 1), axis };
}

static bool is_lasting(const builder *b, scaling how)
{
    return b->writer->is_lasting(how.scale) &&
           (!how.zero_point || b->writer->is_lasting(how.zero_point));
}

onnx_grid grid_of(builder *b, scaling how, plait_dtype dtype)
{
    const bool is_single = plait_element_count(how.scale) == 1 &&
                           (!how.zero_point || plait_element_count(how.zero_point) == 1);
    return is_single && is_lasting(b, how) ? onnx_grid_of(how.scale, how.zero_point, dtype)
                                           : (onnx_grid){ 0 };
}

static onnx_grid grid_as(onnx_grid grid, plait_dtype dtype)
{
    if (grid.dtype != dtype)
        grid.zero_point += dtype == PLAIT_U8 ? SIGN_OFFSET : -SIGN_OFFSET;
    grid.dtype = dtype;
    return grid;
}

plait_tensor on_grid(builder *b, onnx_grid grid, plait_dtype dtype)
{
    grid = grid_as(grid, dtype);
    const bool lasting = begin_lasting(b);
    value scale = scalar(b, PLAIT_F32, grid.scale),
          zero_point = scalar(b, PLAIT_I32, grid.zero_point);
    end_lasting(b, lasting);
    return (plait_tensor){ .dtype = dtype,
                           .quant = { 1, scale->constant->data, zero_point->constant->data } };
}

static onnx_grid own_grid(value x)
{
    if (!x || !is_byte(x->dtype) || x->quant.count != 1)
        return (onnx_grid){ 0 };
    return (onnx_grid){ x->dtype, *x->quant.scale, *x->quant.zero_point };
}

static bool lies_on(value x, onnx_grid grid)
{
    const onnx_grid own = grid_as(own_grid(x), grid.dtype);
    return own.scale == grid.scale && own.zero_point == grid.zero_point;
}

/* Between int8 and uint8, with the same reals. */
static value with_sign(builder *b, value x, plait_dtype dtype)
{
    if (x->dtype == dtype)
        return x;
    value before = undone(b, x, PLAIT_OP_QUANTIZE);
    if (lies_on(before, own_grid(x)) && before->dtype == dtype)
        return before;
    const plait_tensor like = on_grid(b, own_grid(x), dtype);
    return mapped(b, PLAIT_OP_QUANTIZE, NULL, &like, VALUES(x));
}

value quantised_source(builder *b, value x, plait_dtype dtype)
{
    value source = undone(b, x, PLAIT_OP_DEQUANTIZE);
    return own_grid(source).scale > 0 ? with_sign(b, source, dtype) : NULL;
}

value as_reals(builder *b, value y)
{
    return y->quant.count ? mapped(b, PLAIT_OP_DEQUANTIZE, NULL, TYPED(PLAIT_F32), VALUES(y)) : y;
}

/* A cast makes a copy that is dense, aligned, and safe from changes to the file. */
static const void *lasting_copy(builder *b, value x, plait_dtype dtype, size_t count)
{
    NEED(b, plait_element_count(x) == count, "it needs %zu scales and zero points", count);
    value copy = NODE_AS(b, CAST, NULL, TYPED(dtype), cast(b, x, dtype));
    if (!b->writer->is_lasting(copy))
        refuse(b, PLAIT_OVER_LIMIT, "its scales need more than max_memory");
    return copy->constant->data;
}

plait_quant lasting_scales(builder *b, scaling how, size_t count, int32_t default_zero_point)
{
    implemented(b, is_lasting(b, how), "a scale that is no constant");
    const bool lasting = begin_lasting(b);
    value zero_point = how.zero_point;
    if (!zero_point || plait_element_count(zero_point) == 1)
        zero_point = filled(
            b, SIZES((int64_t)count),
            scalar(b, PLAIT_I32, zero_point ? real_at(b, zero_point, 0) : default_zero_point));
    const plait_quant quant = { count, lasting_copy(b, how.scale, PLAIT_F32, count),
                                lasting_copy(b, zero_point, PLAIT_I32, count),
                                count > 1 ? how.axis : 0, how.block };
    end_lasting(b, lasting);
    return quant;
}

/* A scale or a zero point, as floats that broadcast to x. */
static value spread(builder *b, value parameter, value x, scaling how)
{
    parameter = cast(b, parameter, PLAIT_F32);
    if (plait_element_count(parameter) == 1)
        return squeezed(b, parameter, ~0U);
    const int32_t axis = checked_axis(b, how.axis, x->rank);
    if (!how.block)
        return unsqueezed(b, parameter, 0, x->rank - 1 - axis);
    NEED(b, how.block > 0 && parameter->rank == x->rank, "its blocks do not suit its scales");
    return gathered(
        b, parameter, axis,
        APPLY(b, DIV, counting(b, PLAIT_I32, x->dim[axis], 0), scalar(b, PLAIT_I32, how.block)));
}

static bool are_positive(builder *b, value scales)
{
    for (size_t i = 0; i < plait_element_count(scales); i++)
        if (!(real_at(b, scales, i) > 0))
            return false;
    return true;
}

static value dequantised_weights(builder *b, value w, scaling how)
{
    const size_t count = plait_element_count(how.scale);
    plait_tensor scaled = *w;
    how.axis = count > 1 ? checked_axis(b, how.axis, w->rank) : 0;
    scaled.quant = lasting_scales(b, how, count, 0);
    const bool lasting = begin_lasting(b);
    w = as_reals(b, restated(b, w, &scaled));
    end_lasting(b, lasting);
    return w;
}

value dequantised(builder *b, value x, scaling how)
{
    if (is_byte(x->dtype) && !how.block && b->writer->is_lasting(x) && is_lasting(b, how)) {
        const macro_recipe recipe = { b->node, { x, how.scale, how.zero_point }, { how.axis } };
        value known = recalled(b, &recipe);
        if (known)
            return known;
        if (are_positive(b, how.scale))
            return remembered(b, &recipe, dequantised_weights(b, x, how));
    }
    const onnx_grid grid = grid_of(b, how, x->dtype);
    if (grid.scale > 0) {
        const plait_tensor like = on_grid(b, grid, x->dtype);
        value source = undone(b, x, PLAIT_OP_BITCAST);
        source =
            lies_on(source, grid) ? source : mapped(b, PLAIT_OP_BITCAST, NULL, &like, VALUES(x));
        value before = undone(b, source, PLAIT_OP_QUANTIZE);
        return as_reals(b, lies_on(before, grid) ? before : source);
    }
    value steps = cast(b, x, PLAIT_F32);
    steps = how.zero_point ? APPLY(b, SUB, steps, spread(b, how.zero_point, x, how)) : steps;
    return APPLY(b, MUL, steps, spread(b, how.scale, x, how));
}

/* A ReLU does nothing to values that a grid with no negative ones will round. */
static value without_needless_relu(builder *b, value x, onnx_grid grid)
{
    value before = grid_as(grid, PLAIT_U8).zero_point == 0 ? undone(b, x, PLAIT_OP_RELU) : NULL;
    return before ? before : x;
}

value quantised(builder *b, value x, scaling how, plait_dtype dtype)
{
    const onnx_grid grid = grid_of(b, how, dtype);
    x = cast(b, x, PLAIT_F32);
    if (grid.scale > 0 && !x->constant) {
        x = without_needless_relu(b, x, grid);
        const plait_tensor like = on_grid(b, grid, PLAIT_I8);
        value source = undone(b, x, PLAIT_OP_DEQUANTIZE);
        source =
            lies_on(source, grid) ? source : mapped(b, PLAIT_OP_QUANTIZE, NULL, &like, VALUES(x));
        return mapped(b, PLAIT_OP_BITCAST, NULL, TYPED(dtype), VALUES(with_sign(b, source, dtype)));
    }
    NEED(b, dtype_is_integer(dtype), "it cannot quantise to %s", plait_dtype_name(dtype));
    value steps = FORMULA(b, "x, scale: round(x / scale)", x, spread(b, how.scale, x, how));
    return cast(b, how.zero_point ? APPLY(b, ADD, steps, spread(b, how.zero_point, x, how)) : steps,
                dtype);
}
