/* Convolutions and dense layers, and the scales that put them on the integer kernels.
 *
 * ONNX gives tensors no scales: QuantizeLinear and DequantizeLinear are nodes around a float layer.
 * A layer looks through the DEQUANTIZE nodes before it, computes on the grid that follows it, and
 * adds a DEQUANTIZE, which the next QuantizeLinear looks through in turn. */
#ifndef IMPORT_ONNX_OPS_LAYER_H
#define IMPORT_ONNX_OPS_LAYER_H

#include "import/onnx/ops/families.h"

/* scales.c */

/* The operands of QuantizeLinear or DequantizeLinear, but for the tensor. */
typedef struct scaling {
    value scale, zero_point; /* The second may be NULL. */
    int32_t axis, block;     /* If there are several scales. The block may be 0. */
} scaling;

/* Inputs i and i + 1. */
scaling scaling_at(builder *b, int32_t i, int32_t axis);
onnx_grid grid_of(builder *b, scaling how, plait_dtype dtype);
/* The type and scale of a tensor that holds the same reals as `grid`, in int8 or uint8. */
plait_tensor on_grid(builder *b, onnx_grid grid, plait_dtype dtype);
/* `how` is lasting, and has an entry for each of `count` scales. */
plait_quant lasting_scales(builder *b, scaling how, size_t count, int32_t default_zero_point);
value dequantised(builder *b, value x, scaling how);
value quantised(builder *b, value x, scaling how, plait_dtype dtype);
/* The tensor of int8 or uint8 that x is dequantised from, as `dtype`; or NULL. */
value quantised_source(builder *b, value x, plait_dtype dtype);
/* DEQUANTIZE, if y has a scale. */
value as_reals(builder *b, value y);

/* layer.c */

typedef enum arithmetic {
    IN_FLOATS,
    IN_INTEGERS,
    IN_DYNAMIC_RANGE, /* Floats are quantised in each run, to meet weights of int8. */
} arithmetic;

/* The caller rearranges `x` and `w` for plait's operator. */
typedef struct layer {
    value x, w, bias;
    value addend; /* One that is no bias, and so is left for layer_end. */
    arithmetic arithmetic;
    plait_quant scales;  /* Those of `w`, if it is the stored integers of quantised weights. */
    plait_tensor result; /* Only its type and scale. */
} layer;

typedef struct layer_operands {
    value x, w, bias;
    int32_t channel_axis;   /* Of w, with the output channels; -1 if there is none such. */
    int32_t axes_after;     /* In the result, after its channels. */
    int32_t channels, rank; /* Of the result. */
    bool is_dynamic;        /* The file quantises x in each run. */
} layer_operands;

layer layer_begin(builder *b, layer_operands operands);
/* What the node reads: `self->w`, reshaped and then transposed, with its scales along that axis of
 * the result. Given the arithmetic and the order's first axis, a node must always ask the same. */
value layer_weights(builder *b, const layer *self, sizes shape, sizes order, int32_t channel_axis);
/* The result as the file sees it, from the node's. */
value layer_end(builder *b, const layer *self, value y);

/* window.c */

/* Each has an entry for each spatial axis. */
typedef struct window {
    sizes in, taps, stride, dilation, before, after, out;
} window;

/* From the node's attributes. With `rounds_up`, the last place may reach past the padding. */
window read_window(builder *b, sizes in, sizes taps, bool rounds_up);
int64_t window_extent(const window *self, int32_t axis);
/* How far the last place reaches past the input, along each axis. */
sizes window_overhang(const window *self);
/* Whether its padding is plait's SAME. */
bool window_is_same(const window *self);
/* Its strides and dilations. */
plait_attrs window_attrs(const window *self, plait_padding padding);
/* Pads x, of [batch, channels, ...], so that each place of the window lies inside. That is done
 * with channels last, so that a backend's layer can absorb it. */
value window_padded(builder *b, const window *self, value x, value filler);
/* [places, taps] of int32: the element of an image that each tap reads, or else the image's size.
 */
value window_sources(builder *b, const window *self);

/* conv.c and matmul.c */
value convolved(builder *b, value x, value w, value bias, bool is_dynamic);
/* As NumPy's matmul, plus a bias that may be NULL. */
value multiplied(builder *b, value x, value w, value bias, bool is_dynamic);

/* As Gemm, with its attributes. c may be NULL. */
value general_product(builder *b, value x, value w, value c);

#endif
