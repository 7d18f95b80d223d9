/* Convolutions. The file's weights are [output channels, input channels of a group, taps...]. */
#include "import/onnx/ops/layer.h"

enum { VOLUME_RANK = 5 };

static sizes spatial(value x)
{
    return part_of(shape_of(x), 2, x->rank);
}

static value arranged_weights(builder *b, const layer *self, plait_op op)
{
    const int32_t *dim = self->w->dim;
    const sizes shape = self->w->rank == 3 ? SIZES(dim[0], dim[1], 1, dim[2]) : shape_of(self->w);
    const sizes order = op == PLAIT_OP_CONV_3D   ? SIZES(2, 3, 4, 1, 0)
                        : op == PLAIT_OP_CONV_2D ? SIZES(0, 2, 3, 1)
                                                 : SIZES(1, 2, 3, 0);
    const bool outputs_first = op == PLAIT_OP_CONV_2D || op == PLAIT_OP_TRANSPOSE_CONV;
    return layer_weights(b, self, shape, order, outputs_first ? 0 : shape.count - 1);
}

static value convolved_over(builder *b, const window *over, layer_operands operands);

/* plait's convolution of volumes has no groups. */
static value convolved_by_group(builder *b, const window *over, layer_operands whole,
                                int32_t groups)
{
    const int32_t depth = whole.w->dim[1], width = whole.channels / groups;
    value *results = scratch(b, (size_t)groups, sizeof(value)), addend = b->addend;
    b->addend = NULL;
    b->result_grid.scale = 0;
    for (int32_t i = 0; i < groups; i++) {
        layer_operands part = whole;
        part.x = sliced(b, whole.x, 1, (int64_t)i * depth, depth);
        const bool lasting = begin_lasting_for(b, whole.w);
        part.w = sliced(b, whole.w, 0, (int64_t)i * width, width);
        part.bias = whole.bias ? sliced(b, whole.bias, 0, (int64_t)i * width, width) : NULL;
        end_lasting(b, lasting);
        part.channels = width;
        results[i] = convolved_over(b, over, part);
    }
    b->addend = addend;
    return concatenated(b, (values){ groups, results }, 1);
}

static value convolved_over(builder *b, const window *over, layer_operands operands)
{
    const int32_t depth = operands.w->dim[1], channels = operands.x->dim[1];
    if (operands.rank == VOLUME_RANK && depth < channels)
        return convolved_by_group(b, over, operands, channels / depth);
    plait_op op = depth == 1 && channels > 1 ? PLAIT_OP_DEPTHWISE_CONV_2D : PLAIT_OP_CONV_2D;
    if (operands.rank == VOLUME_RANK) {
        op = PLAIT_OP_CONV_3D;
        operands.is_dynamic = false;
        b->result_grid.scale = 0;
    }
    const layer self = layer_begin(b, operands);
    const layout form = image_layout(operands.rank);
    const bool same = window_is_same(over);
    plait_attrs attrs = window_attrs(over, same ? PLAIT_PAD_SAME : PLAIT_PAD_VALID);
    attrs.asymmetric_inputs = self.arithmetic == IN_DYNAMIC_RANGE;
    value x = as_stored(b, &form, same ? self.x : window_padded(b, over, self.x, NULL));
    const value in[] = { x, arranged_weights(b, &self, op), self.bias };
    return layer_end(
        b, &self,
        as_seen(b, &form,
                add_node(b, op, &attrs, &self.result, (values){ self.bias ? 3 : 2, in })));
}

static layer_operands operands_of(builder *b, value x, value w, value bias, int32_t groups)
{
    implemented(b, x->rank >= 3 && x->rank <= VOLUME_RANK,
                "a convolution of other than 1 to 3 axes");
    NEED(b,
         w->rank == x->rank && groups > 0 && plait_element_count(w) &&
             (int64_t)w->dim[1] * groups == x->dim[1] && w->dim[0] % groups == 0,
         "its input, %s, does not suit its weights, %s, in %d groups",
         dims_to_text(x->rank, x->dim).text, dims_to_text(w->rank, w->dim).text, groups);
    return (layer_operands){ x, w, bias, 0, x->rank - 2, w->dim[0], x->rank };
}

value convolved(builder *b, value x, value w, value bias, bool is_dynamic)
{
    layer_operands operands = operands_of(b, x, w, bias, integer_attribute(b, "group", 1));
    operands.is_dynamic = is_dynamic;
    (void)attribute(b, "kernel_shape");
    const window over = read_window(b, spatial(x), spatial(w), false);
    return convolved_over(b, &over, operands);
}

static void expand_conv(builder *b)
{
    give(b, 0, convolved(b, input(b, 0), input(b, 1), optional(b, 2), false));
}

/* The window of the convolution that a transposed one undoes: `in` is the node's result. */
static window transposed_window(builder *b, value x, value w)
{
    const int32_t count = x->rank - 2;
    const int32_t rule = choice_attribute(b, "auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER");
    const bool is_same = rule >= 2, is_upper = rule == 2;
    const sizes extra = sizes_attribute(b, "output_padding", count, 0),
                pads = sizes_attribute(b, "pads", 2 * count, 0);
    window self = read_window(b, spatial(x), spatial(w), false);
    sizes wanted;
    (void)list_operand(b, "output_shape", -1, &wanted);
    wanted = part_of(wanted, wanted.count - count, wanted.count);
    self.out = self.in;
    for (int32_t i = 0; i < count; i++) {
        const int64_t whole =
            (self.out.at[i] - 1) * self.stride.at[i] + window_extent(&self, i) + extra.at[i];
        self.before.at[i] = pads.at[i];
        self.in.at[i] = whole - pads.at[i] - pads.at[count + i];
        if (wanted.count == count || is_same) {
            self.in.at[i] =
                wanted.count == count ? wanted.at[i] : self.out.at[i] * self.stride.at[i];
            self.before.at[i] = (MAX(whole - self.in.at[i], 0) + !is_upper) / 2;
        }
    }
    (void)product_of(b, self.in);
    return self;
}

/* With stride - 1 zeros after each element along the axis. */
static value spread_out(builder *b, value x, int32_t axis, int64_t stride)
{
    if (stride == 1)
        return x;
    const layout form = image_layout(x->rank);
    value stored = as_stored(b, &form, x);
    const int32_t at = stored_axis(&form, axis);
    sizes shape = shape_of(stored);
    const sizes runs = SIZES((int64_t)elements_between(stored, 0, at + 1), 1,
                             (int64_t)elements_between(stored, at + 1, stored->rank));
    shape.at[at] *= stride;
    return as_seen(
        b, &form,
        reshaped(b, padded_axis(b, reshaped(b, stored, runs), 1, 0, stride - 1, NULL), shape));
}

/* As an ordinary convolution, with mirrored filters, of the input spread out by its strides. */
static value transposed_in_general(builder *b, const window *undone_window, value x, value w,
                                   int32_t groups)
{
    const int32_t count = x->rank - 2;
    window over = *undone_window;
    sizes before = repeated(x->rank, 0), after = before;
    for (int32_t i = 0; i < count; i++) {
        x = spread_out(b, x, 2 + i, over.stride.at[i]);
        over.out.at[i] = undone_window->in.at[i];
        over.in.at[i] = over.out.at[i] + window_extent(&over, i) - 1;
        before.at[2 + i] = window_extent(&over, i) - 1 - over.before.at[i];
        after.at[2 + i] = over.in.at[i] - before.at[2 + i] - x->dim[2 + i];
    }
    over.stride = repeated(count, 1);
    over.before = over.after = repeated(count, 0);
    const bool lasting = begin_lasting_for(b, w);
    const sizes taps = spatial(w),
                grouped = SIZES(groups, w->dim[0] / groups, w->dim[1], product_of(b, taps));
    w = swapped(b, reversed(b, reshaped(b, w, grouped), 1U << 3), 1, 2);
    w = reshaped(b, w, joined(b, SIZES(groups * grouped.at[2], grouped.at[1]), taps));
    end_lasting(b, lasting);
    return convolved_over(
        b, &over, operands_of(b, padded(b, x, before, after, NULL), w, optional(b, 2), groups));
}

/* Unless the padding is SAME's, the margin before the result is computed too, and then cut off. */
static value transposed_directly(builder *b, const window *over, value x, value w)
{
    const int32_t count = x->rank - 2;
    const layer self =
        layer_begin(b, (layer_operands){ x, w, optional(b, 2), 1, count, w->dim[1], x->rank });
    const layout form = image_layout(x->rank);
    const bool same = window_is_same(over);
    const plait_attrs attrs = window_attrs(over, same ? PLAIT_PAD_SAME : PLAIT_PAD_VALID);
    sizes shape = joined(b, SIZES(x->dim[0], w->dim[1]), over->in), margin = repeated(x->rank, 0);
    for (int32_t i = 0; i < count && !same; i++) {
        shape.at[2 + i] += over->before.at[i];
        margin.at[2 + i] = -over->before.at[i];
    }
    const value in[] = { int32s(b, stored_sizes(&form, shape, 1)),
                         arranged_weights(b, &self, PLAIT_OP_TRANSPOSE_CONV),
                         as_stored(b, &form, self.x), self.bias };
    value y = as_seen(b, &form,
                      add_node(b, PLAIT_OP_TRANSPOSE_CONV, &attrs, &self.result,
                               (values){ self.bias ? 4 : 3, in }));
    return layer_end(b, &self, padded(b, y, margin, repeated(x->rank, 0), NULL));
}

static void expand_transposed_conv(builder *b)
{
    value x = ranked_input(b, 0, 3, VOLUME_RANK), w = ranked_input(b, 1, x->rank, x->rank);
    const int32_t groups = integer_attribute(b, "group", 1);
    NEED(b, groups > 0 && w->dim[0] == x->dim[1] && w->dim[0] % groups == 0,
         "its weights do not suit its input and groups");
    const window over = transposed_window(b, x, w);
    const bool is_plain =
        groups == 1 && x->rank < VOLUME_RANK && same_sizes(over.dilation, repeated(x->rank - 2, 1));
    give(b, 0,
         is_plain ? transposed_directly(b, &over, x, w)
                  : transposed_in_general(b, &over, x, w, groups));
}

static void expand_causal_conv(builder *b)
{
    value x = ranked_input(b, 0, 3, 3), w = ranked_input(b, 1, 3, 3), past = optional(b, 3);
    const int32_t dilation = integer_attribute(b, "dilation", 1);
    const int64_t history = product_of(b, SIZES(w->dim[2] - 1, dilation));
    NEED(b, dilation > 0, "its dilation is 0");
    value whole = past ? CONCATENATED(b, 2, past, x) : padded_axis(b, x, 2, history, 0, NULL);
    const window over = { spatial(whole), spatial(w), SIZES(1),  SIZES(dilation),
                          SIZES(0),       SIZES(0),   spatial(x) };
    NEED(b, whole->dim[2] == history + x->dim[2], "its state must have a length of %" PRId64,
         history);
    value y = x->dim[2]
                  ? convolved_over(b, &over, operands_of(b, whole, w, optional(b, 2), x->dim[1]))
                  : x;
    give(b, 0,
         choice_attribute(b, "activation", "none silu swish") ? FORMULA(b, "y: y * sigmoid(y)", y)
                                                              : y);
    give(b, 1, sliced(b, whole, 2, x->dim[2], history));
}

static void expand_columns_to_image(builder *b)
{
    value x = ranked_input(b, 0, 3, 3);
    sizes image, block;
    NEED(b,
         list_operand(b, NULL, 1, &image) && list_operand(b, NULL, 2, &block) &&
             image.count <= PLAIT_MAX_RANK - 2,
         "it needs both of its shapes");
    const int64_t size = product_of(b, image);
    const window over = read_window(b, image, block, false);
    const int64_t taps = product_of(b, block), channels = x->dim[1] / taps,
                  images = x->dim[0] * channels;
    value starts =
        APPLY(b, MUL, counting(b, PLAIT_I32, images, 2), scalar(b, PLAIT_I32, (double)size + 1));
    value positions = APPLY(b, ADD, starts, swapped(b, window_sources(b, &over), 0, 1));
    value sums = scattered_flat(b, filled(b, SIZES(images, size + 1), scalar(b, x->dtype, 0)),
                                positions, x, PLAIT_COMBINE_ADD);
    give(b, 0,
         reshaped(b, sliced(b, sums, 1, 0, size), joined(b, SIZES(x->dim[0], channels), image)));
}

static void expand_fused_conv(builder *b)
{
    static const char *const formulas[] = {
        "x: x",
        "x: max(x, 0)",
        "x: tanh(x)",
        "x: sigmoid(x)",
        "x, a: where(x < 0, x * a, x)",
        "x, a, b: min(max(x, a), b)",
        "x, a, b: clamp_0_1(x * a + b)",
    };
    const onnx_attribute *given = attribute(b, "activation_params");
    value y = convolved(b, input(b, 0), input(b, 1), optional(b, 2), false), in[3];
    in[0] = optional(b, 3) ? APPLY(b, ADD, y, input(b, 3)) : y;
    for (int32_t i = 0; i < 2; i++)
        in[1 + i] = scalar(b, y->dtype, given && i < given->real_count ? given->reals[i] : 0);
    give(b, 0,
         formula(b,
                 formulas[choice_attribute(b, "activation",
                                           "None Relu Tanh Sigmoid LeakyRelu Clip HardSigmoid")],
                 (values){ 3, in }));
}

const onnx_op onnx_conv_ops[] = {
    { "CausalConvWithState", expand_causal_conv },
    { "Col2Im", expand_columns_to_image, INPUT(1) | INPUT(2) },
    { "Conv", expand_conv, .traits = ONNX_TAKES_ADDEND | ONNX_QUANTISES },
    { "ConvTranspose", expand_transposed_conv, .traits = ONNX_TAKES_ADDEND | ONNX_QUANTISES },
    { "FusedConv", expand_fused_conv, .traits = ONNX_MICROSOFT },
    { NULL },
};
