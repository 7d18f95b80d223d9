#include "import/onnx/ops/layer.h"

/* Whether adding it to the result adds one number to each channel. */
static bool is_bias(value addend, const layer_operands *operands)
{
    const int32_t axis = addend->rank - 1 - operands->axes_after;
    return addend->rank <= operands->rank && axis >= 0 && addend->dtype == operands->x->dtype &&
           addend->dim[axis] == operands->channels &&
           plait_element_count(addend) == (size_t)operands->channels;
}

static bool has_layer_scales(const builder *b, const layer_operands *operands)
{
    const plait_constant *stored = operands->w->constant;
    return b->writer->is_lasting(operands->w) && operands->w->dtype == PLAIT_F32 &&
           (stored->dtype == PLAIT_I8 || stored->dtype == PLAIT_U8) && !stored->quant.block &&
           (stored->quant.count == 1 || stored->quant.axis == operands->channel_axis);
}

static bool is_symmetric(const layer *self)
{
    for (size_t i = 0; i < self->scales.count; i++)
        if (self->scales.zero_point[i])
            return false;
    return self->w->dtype == PLAIT_I8;
}

static value integer_bias(builder *b, const layer *self)
{
    value weight_scales =
        constant(b, PLAIT_F32, SIZES((int64_t)self->scales.count), self->scales.scale);
    value input_scale = scalar(b, PLAIT_F32, *self->x->quant.scale);
    return cast(
        b, FORMULA(b, "bias, w, x: round(bias / (w * x))", self->bias, weight_scales, input_scale),
        PLAIT_I32);
}

static void take_stored_weights(builder *b, layer *self, bool is_dynamic)
{
    const plait_constant *stored = self->w->constant;
    const plait_tensor plain = described(b, stored->dtype, shape_of(self->w));
    value x = b->result_grid.scale > 0 && !self->addend ? quantised_source(b, self->x, plain.dtype)
                                                        : NULL;
    const bool lasting = begin_lasting(b);
    self->scales = stored->quant;
    self->w = restated(b, self->w, &plain);
    if (x) {
        self->arithmetic = IN_INTEGERS;
        self->x = x;
        self->bias = self->bias ? integer_bias(b, self) : NULL;
        self->result = on_grid(b, b->result_grid, plain.dtype);
    } else if (is_dynamic && is_symmetric(self)) {
        self->arithmetic = IN_DYNAMIC_RANGE;
    }
    end_lasting(b, lasting);
}

layer layer_begin(builder *b, layer_operands operands)
{
    layer self = { operands.x, operands.w, operands.bias, b->addend,
                   .result.dtype = operands.x->dtype };
    b->addend = NULL;
    if (self.addend && !self.bias && is_bias(self.addend, &operands)) {
        self.bias = self.addend;
        self.addend = NULL;
    }
    if (self.bias) {
        const bool lasting = begin_lasting_for(b, self.bias);
        self.bias = reshaped(b, self.bias, SIZES(operands.channels));
        end_lasting(b, lasting);
    }
    if (has_layer_scales(b, &operands))
        take_stored_weights(b, &self, operands.is_dynamic);
    return self;
}

static value with_scales(builder *b, const layer *self, value arranged, int32_t channel_axis)
{
    if (!b->writer->is_lasting(arranged))
        refuse(b, PLAIT_OVER_LIMIT, "its weights need more than max_memory");
    plait_tensor scaled = *arranged;
    scaled.quant = self->scales;
    scaled.quant.axis = channel_axis;
    value w = restated(b, arranged, &scaled);
    return self->arithmetic == IN_FLOATS ? as_reals(b, w) : w;
}

value layer_weights(builder *b, const layer *self, sizes shape, sizes order, int32_t channel_axis)
{
    const macro_recipe recipe = { b->node, { self->w }, { self->arithmetic, order.at[0] } };
    value w = recalled(b, &recipe);
    if (w)
        return w;
    const bool lasting = begin_lasting_for(b, self->w);
    w = transposed(b, reshaped(b, self->w, shape), order);
    w = self->scales.count ? with_scales(b, self, w, channel_axis) : w;
    end_lasting(b, lasting);
    return remembered(b, &recipe, w);
}

value layer_end(builder *b, const layer *self, value y)
{
    b->addend = self->addend;
    return as_reals(b, y);
}
