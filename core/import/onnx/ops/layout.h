/* Moving and combining tensors without undoing their layout.
 *
 * ONNX puts channels first and plait last. So a convolution's result, as the file sees it, is a
 * TRANSPOSE of what was computed. The functions here look through that node, work on the stored
 * tensor, and put another TRANSPOSE after. Those that nothing reads never run.
 *
 * A 1-D layer is stored as an image of one row, so a SQUEEZE may lie before the TRANSPOSE. */
#ifndef IMPORT_ONNX_OPS_LAYOUT_H
#define IMPORT_ONNX_OPS_LAYOUT_H

#include "import/onnx/ops/builder.h"

typedef struct layout {
    sizes order;  /* Entry i is the axis, not counting the row's, that is seen as axis i. */
    bool one_row; /* The stored tensor has a further axis of size 1, after the first. */
} layout;

layout layout_of(builder *b, value x);
/* The one nearest to that of x in which `axis` is stored last. */
layout layout_ending_with(builder *b, value x, int32_t axis);
/* Channels last, for a rank of 3 or more. */
layout image_layout(int32_t rank);
int32_t stored_axis(const layout *form, int32_t axis);
/* From an entry for each axis as seen to one for each stored axis. */
sizes stored_sizes(const layout *form, sizes seen, int64_t for_row);
/* x may have fewer axes, as in broadcasting. */
value as_stored(builder *b, const layout *form, value x);
value as_seen(builder *b, const layout *form, value stored);

value transposed(builder *b, value x, sizes order);
value swapped(builder *b, value x, int32_t first, int32_t second);
/* The axis `from` becomes axis `to`, and the others keep their order. */
value moved(builder *b, value x, int32_t from, int32_t to);
value reshaped(builder *b, value x, sizes shape);
value flattened(builder *b, value x);
/* With axes of size 1 added before and after its own. */
value unsqueezed(builder *b, value x, int32_t before, int32_t after);
/* Without these axes of size 1, given as bits. */
value squeezed(builder *b, value x, unsigned axes);
/* What x would be without the `op` that computes it, or NULL. Rearrangements may follow that. */
value undone(builder *b, value x, plait_op op);

/* movement.c */

value strided(builder *b, value x, sizes first, sizes count, sizes step);
value sliced(builder *b, value x, int32_t axis, int64_t first, int64_t count);
/* One index of the axis, which is dropped. */
value picked(builder *b, value x, int32_t axis, int64_t index);
value reversed(builder *b, value x, unsigned axes);
value concatenated(builder *b, values parts, int32_t axis);
#define CONCATENATED(b, axis, ...) concatenated(b, VALUES(__VA_ARGS__), axis)
/* A negative amount crops. `filler` may be NULL for 0. */
value padded(builder *b, value x, sizes before, sizes after, value filler);
/* Likewise, in that layout or, if it is NULL, in that of x. */
value padded_in(builder *b, const layout *stored_as, value x, sizes before, sizes after,
                value filler);
value padded_axis(builder *b, value x, int32_t axis, int64_t before, int64_t after, value filler);
/* Takes off the amounts that are negative, and sets those to 0. */
value cropped(builder *b, value x, sizes *before, sizes *after);
/* As PAD takes them, for the stored tensor. */
value pad_amounts(builder *b, const layout *form, sizes before, sizes after);
value broadcast(builder *b, value x, sizes shape);
/* The indices are not negative. */
value gathered(builder *b, value x, int32_t axis, value indices);
/* SUM, MEAN and the like along axes that are given as bits, and kept with size 1. */
value reduced(builder *b, plait_op op, value x, unsigned axes);

/* formula.c */

/* An elementwise node, in the layout of its largest input. */
value mapped(builder *b, plait_op op, const plait_attrs *attrs, value like, values in);
/* Likewise, with the result's type that the operator implies. */
value applied(builder *b, plait_op op, values in);
#define APPLY(b, op, ...) applied(b, PLAIT_OP_##op, VALUES(__VA_ARGS__))
value cast(builder *b, value x, plait_dtype dtype);

/* Elementwise arithmetic as in C, after the arguments' names: "x, y: max(x, 0) / (y + 1)". A number
 * takes the type of the tensor that it meets. "{alpha 0.5}" is a float attribute and its default.
 * formula.c lists the functions. */
value formula(builder *b, const char *text, values arguments);
#define FORMULA(b, text, ...) formula(b, text, VALUES(__VA_ARGS__))

#endif
