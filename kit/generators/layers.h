/* Pieces that single operators and whole graphs share. Each adds nodes and returns the result. */
#ifndef KIT_GENERATORS_LAYERS_H
#define KIT_GENERATORS_LAYERS_H

#include "kit/generators/generators.h"

/* In the graph's type for weights, and sized to keep a sum near unit size. `axis` is that of the
 * output channels. */
kit_tensor *kit_weights(kit_graph *graph, kit_shape shape, int32_t axis);
kit_tensor *kit_bias(kit_graph *graph, const kit_tensor *x, const kit_tensor *weights,
                     int32_t channels);

/* A window of any size, stride and padding, with any clamp. */
plait_attrs kit_any_window(kit_graph *graph);
plait_attrs kit_square_window(int32_t size, int32_t stride, plait_activation activation);

/* The filter's size is in `window`. Valid padding gives way where the filter does not fit. */
kit_tensor *kit_conv(kit_graph *graph, kit_tensor *x, plait_attrs window, int32_t channels);
kit_tensor *kit_grouped_conv(kit_graph *graph, kit_tensor *x, plait_attrs window, int32_t channels,
                             int32_t groups);
kit_tensor *kit_pointwise(kit_graph *graph, kit_tensor *x, int32_t channels,
                          plait_activation activation);
kit_tensor *kit_depthwise(kit_graph *graph, kit_tensor *x, plait_attrs window, int32_t multiplier);
kit_tensor *kit_pool(kit_graph *graph, plait_op op, kit_tensor *x, plait_attrs window);
kit_tensor *kit_dense(kit_graph *graph, kit_tensor *x, int32_t units, plait_attrs attrs);

kit_tensor *kit_resize(kit_graph *graph, plait_op op, kit_tensor *x, int32_t height, int32_t width);
kit_tensor *kit_reshape(kit_graph *graph, kit_tensor *x, kit_shape shape);
/* Up to `most` before and after each axis whose bit is in `axes`, as PAD's second operand. */
kit_tensor *kit_paddings(kit_graph *graph, int32_t rank, uint32_t axes, int32_t most);
/* Along `axis`, `length` elements from `first`, by SLICE or STRIDED_SLICE. */
kit_tensor *kit_part(kit_graph *graph, kit_tensor *x, int32_t axis, int32_t first, int32_t length);
kit_tensor *kit_spatial_mean(kit_graph *graph, kit_tensor *x);
/* One that every bundled backend takes, as a node or two. */
kit_tensor *kit_any_activation(kit_graph *graph, kit_tensor *x);
/* With the operands in either order. */
kit_tensor *kit_combine(kit_graph *graph, plait_op op, kit_tensor *a, kit_tensor *b,
                        plait_activation activation);

#endif
