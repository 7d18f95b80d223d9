/* Products of matrices. */
#include "import/onnx/ops/layer.h"

/* The file quantises all of x with one scale, as plait does an image. */
static value dense_as_image(builder *b, const layer *self, int32_t channel_axis)
{
    const int32_t *dim = self->w->dim;
    const int64_t depth = dim[!channel_axis],
                  rows = (int64_t)elements_between(self->x, 0, self->x->rank - 1);
    value filters = layer_weights(b, self, SIZES(dim[0], dim[1], 1, 1),
                                  SIZES(channel_axis, 2, 3, !channel_axis), 0);
    const plait_attrs attrs = {
        .stride_h = 1, .stride_w = 1, .dilation_h = 1, .dilation_w = 1, .asymmetric_inputs = true
    };
    const value in[] = { reshaped(b, self->x, SIZES(1, 1, rows, depth)), filters, self->bias };
    sizes shape = shape_of(self->x);
    shape.at[shape.count - 1] = filters->dim[0];
    return reshaped(
        b, add_like_first(b, PLAIT_OP_CONV_2D, &attrs, (values){ self->bias ? 3 : 2, in }), shape);
}

/* `channel_axis` is that of the constant matrix w which the result keeps. */
static value dense(builder *b, value x, value w, int32_t channel_axis, value bias, bool is_dynamic)
{
    const layer self =
        layer_begin(b, (layer_operands){ x, w, bias, channel_axis, 0, w->dim[channel_axis], x->rank,
                                         is_dynamic });
    if (self.arithmetic == IN_DYNAMIC_RANGE)
        return layer_end(b, &self, dense_as_image(b, &self, channel_axis));
    /* A 1-D image keeps its row, so that what follows the layer can be fused with it. */
    layout form = layout_of(b, self.x);
    form = same_sizes(form.order, all_axes(x->rank)) ? form : (layout){ all_axes(x->rank) };
    w = layer_weights(b, &self, shape_of(w), SIZES(channel_axis, !channel_axis), 0);
    const value in[] = { as_stored(b, &form, self.x), w, self.bias };
    value y = add_node(b, PLAIT_OP_FULLY_CONNECTED, ATTRS(.keep_dims = true), &self.result,
                       (values){ self.bias ? 3 : 2, in });
    return layer_end(b, &self, as_seen(b, &form, y));
}

static bool suits_dense(value x, value w)
{
    return w->constant && w->rank == 2 && x->rank && dtype_is_float(w->dtype) &&
           plait_element_count(w);
}

/* If x is stored with its last two axes swapped, it becomes that tensor. */
static bool take_adjoint(builder *b, value *x)
{
    const layout form = layout_of(b, *x);
    const int32_t rank = (*x)->rank;
    if (form.order.at[rank - 2] != rank - 1)
        return false;
    *x = swapped(b, *x, -1, -2);
    return true;
}

static value batch_product(builder *b, value x, value w)
{
    if (dtype_is_integer(x->dtype))
        return cast(b, batch_product(b, cast(b, x, PLAIT_F64), cast(b, w, PLAIT_F64)), x->dtype);
    value left = b->result_grid.scale > 0 && !b->addend ? quantised_source(b, x, PLAIT_I8) : NULL;
    value right = left ? quantised_source(b, w, PLAIT_I8) : NULL;
    const plait_tensor result = right ? on_grid(b, b->result_grid, PLAIT_I8) : *x;
    x = right ? left : x;
    w = right ? right : w;
    const plait_attrs attrs = { .adjoint_x = take_adjoint(b, &x),
                                .adjoint_y = take_adjoint(b, &w) };
    return as_reals(b, NODE_AS(b, BATCH_MATMUL, &attrs, &result, x, w));
}

value multiplied(builder *b, value x, value w, value bias, bool is_dynamic)
{
    NEED(b, x->rank && w->rank, "it cannot multiply a scalar");
    if (suits_dense(x, w))
        return dense(b, x, w, 1, bias, is_dynamic);
    b->result_grid.scale = bias ? 0 : b->result_grid.scale;
    value y =
        batch_product(b, unsqueezed(b, x, x->rank == 1, 0), unsqueezed(b, w, 0, w->rank == 1));
    y = squeezed(b, y,
                 (unsigned)(x->rank == 1) << (y->rank - 2) | (unsigned)(w->rank == 1)
                                                                 << (y->rank - 1));
    return bias ? APPLY(b, ADD, y, bias) : y;
}

static void expand_matmul(builder *b)
{
    give(b, 0, multiplied(b, input(b, 0), input(b, 1), NULL, false));
}

static value scaled(builder *b, value x, float factor)
{
    return factor == 1 ? x : APPLY(b, MUL, x, scalar(b, x->dtype, factor));
}

static value turned_if(builder *b, value x, const char *name)
{
    return integer_attribute(b, name, 0) && x->rank > 1 ? swapped(b, x, -1, -2) : x;
}

value general_product(builder *b, value x, value w, value c)
{
    const float alpha = real_attribute(b, "alpha", 1), beta = real_attribute(b, "beta", 1);
    const int32_t channel_axis = !integer_attribute(b, "transB", 0);
    NEED(b, w->rank == 2, "its second input must be a matrix");
    x = turned_if(b, x, "transA");
    c = beta == 0 ? NULL : c;
    const bool is_bias =
        !c || (beta == 1 && c->rank && c->dim[c->rank - 1] == w->dim[channel_axis] &&
               plait_element_count(c) == (size_t)w->dim[channel_axis]);
    if (alpha == 1 && is_bias && suits_dense(x, w))
        return dense(b, x, w, channel_axis, c, false);
    b->result_grid.scale = 0;
    value y = scaled(b, multiplied(b, x, turned_if(b, w, "transB"), NULL, false), alpha);
    return c ? APPLY(b, ADD, y, scaled(b, c, beta)) : y;
}

static void expand_gemm(builder *b)
{
    give(b, 0, general_product(b, input(b, 0), input(b, 1), optional(b, 2)));
}

static void expand_fused_matmul(builder *b)
{
    value y = multiplied(b, turned_if(b, input(b, 0), "transA"),
                         turned_if(b, input(b, 1), "transB"), NULL, false);
    give(b, 0, scaled(b, y, real_attribute(b, "alpha", 1)));
}

const onnx_op onnx_matmul_ops[] = {
    { "Gemm", expand_gemm, .traits = ONNX_QUANTISES },
    { "MatMul", expand_matmul, .traits = ONNX_TAKES_ADDEND | ONNX_QUANTISES },
    { "FusedMatMul", expand_fused_matmul, .traits = ONNX_MICROSOFT },
    { NULL },
};
