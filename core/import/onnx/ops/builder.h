/* What an operator's expansion writes with. Every shape is known by then.
 *
 * A failure leaves the expansion at once, by longjmp, so no result needs checking. An expansion
 * must therefore own nothing but `scratch` memory. */
#ifndef IMPORT_ONNX_OPS_BUILDER_H
#define IMPORT_ONNX_OPS_BUILDER_H

#include "base/arena.h"
#include "import/onnx/ops/node.h"
#include "ir/tensor.h"
#include "semantics/element.h"

#include <inttypes.h>
#include <math.h>
#include <setjmp.h>

typedef const plait_tensor *value;

typedef struct values {
    int32_t count;
    const value *at;
} values;
#define VALUES(...) ((values){ COUNT_OF(((value[]){ __VA_ARGS__ })), (value[]){ __VA_ARGS__ } })

/* Sizes, axes or paddings. */
typedef struct sizes {
    int32_t count;
    int64_t at[2 * PLAIT_MAX_RANK];
} sizes;
#define SIZES(...) ((sizes){ COUNT_OF(((int64_t[]){ __VA_ARGS__ })), { __VA_ARGS__ } })

struct builder {
    macro_writer *writer;
    const onnx_node *node;
    const value *in;
    value *out;
    onnx_grid result_grid;
    value addend; /* Added to the result afterwards, unless a layer has taken it for its bias. */
    uint64_t read_attributes; /* As bits. */
    arena scratch;
    jmp_buf failure;
};

#define INPUT(i) (1U << (i))
#define ATTRS(...) (&(const plait_attrs){ __VA_ARGS__ })

/* builder.c: failures, nodes and constants. */

__attribute__((noreturn, cold, format(printf, 3, 4))) void refuse(builder *b, plait_status status,
                                                                  const char *format, ...);
#define NEED(b, condition, ...) ((condition) ? (void)0 : refuse(b, PLAIT_BAD_MODEL, __VA_ARGS__))
/* `what` completes "... is not implemented". */
void implemented(builder *b, bool condition, const char *what);
void *scratch(builder *b, size_t count, size_t item_bytes);
/* Sets macro_writer.lasting, and returns what it was, for end_lasting. */
bool begin_lasting(builder *b);
/* Likewise, but only if x is lasting. Shapes that follow from its own are then so too. */
bool begin_lasting_for(builder *b, value x);
void end_lasting(builder *b, bool before);
/* As macro_writer's `recall` and `remember`. The second returns `made`. */
value recalled(builder *b, const macro_recipe *recipe);
value remembered(builder *b, const macro_recipe *recipe, value made);

/* `out` gives the results' types and scales, and is replaced by them. */
void add_results(builder *b, plait_op op, const plait_attrs *attrs, values in, value *out,
                 int32_t out_count);
/* A node whose result has the type and the scale of `like`. */
value add_node(builder *b, plait_op op, const plait_attrs *attrs, value like, values in);
#define TYPED(type) (&(const plait_tensor){ .dtype = (type) })
/* Likewise, and `like` is the first input. */
value add_like_first(builder *b, plait_op op, const plait_attrs *attrs, values in);
#define NODE(b, op, attrs, ...) add_like_first(b, PLAIT_OP_##op, attrs, VALUES(__VA_ARGS__))
#define NODE_AS(b, op, attrs, like, ...) \
    add_node(b, PLAIT_OP_##op, attrs, like, VALUES(__VA_ARGS__))
/* The node that computes x, if it is an `op`. */
const plait_node *computed_by(const builder *b, value x, plait_op op);

plait_tensor described(builder *b, plait_dtype dtype, sizes shape);
value constant(builder *b, plait_dtype dtype, sizes shape, const void *data);
/* A constant's stored bytes, as another tensor. */
value restated(builder *b, value source, const plait_tensor *like);
/* A scalar. An integer type takes the nearest value in its range. */
value scalar(builder *b, plait_dtype dtype, double amount);
/* A vector, or with `rank` 0 a scalar, of int32 or int64. */
value integers(builder *b, plait_dtype dtype, int32_t rank, sizes list);
value int32s(builder *b, sizes list);
value filled(builder *b, sizes shape, value element);
/* The numbers from 0 up to, and without, `count`, along the last of `rank` axes but `after`. */
value counting(builder *b, plait_dtype dtype, int64_t count, int32_t after);

sizes shape_of(value x);
sizes repeated(int32_t count, int64_t entry);
/* 0, 1, 2 and so on. */
sizes all_axes(int32_t rank);
sizes part_of(sizes list, int32_t first, int32_t end);
sizes joined(builder *b, sizes first, sizes second);
void append(builder *b, sizes *list, int64_t entry);
bool same_sizes(sizes a, sizes b);
/* It fails unless the entries are sizes whose product is below 2^31. */
int64_t product_of(builder *b, sizes list);
sizes broadcast_shape(builder *b, sizes first, sizes second);

/* operands.c: the node's inputs, attributes and outputs. */

/* NULL if it is absent. */
value optional(builder *b, int32_t i);
value input(builder *b, int32_t i);
/* Likewise, and it must have from `least` to `most` axes. */
value ranked_input(builder *b, int32_t i, int32_t least, int32_t most);
/* One of those that the reader has put after the file's. */
value extra_input(builder *b, int32_t i);
bool gives(const builder *b, int32_t i);
/* Does nothing if the node has no such output. */
void give(builder *b, int32_t i, value result);

/* Element `i` of a constant. An integer saturates at about 2^62. */
double real_at(builder *b, value x, size_t i);
int64_t integer_at(builder *b, value x, size_t i);

const onnx_attribute *attribute(builder *b, const char *name);
/* It must fit int32. */
int32_t integer_attribute(builder *b, const char *name, int32_t otherwise);
float real_attribute(builder *b, const char *name, float otherwise);
plait_dtype type_attribute(builder *b, const char *name, plait_dtype otherwise);
/* The position of its text among `choices`, which spaces separate. The first is the default. */
int32_t choice_attribute(builder *b, const char *name, const char *choices);
/* It has `count` entries from `least` to INT32_MAX, which by default are all `least`. */
sizes sizes_attribute(builder *b, const char *name, int32_t count, int32_t least);
/* A list that is an attribute in older opsets and input `i` in later ones. Either of `name` and `i`
 * may be NULL or -1. False if it is absent. */
bool list_operand(builder *b, const char *name, int32_t i, sizes *list);

/* An axis counted from the start. */
int32_t checked_axis(builder *b, int64_t axis, int32_t rank);
int32_t axis_attribute(builder *b, int32_t otherwise, int32_t rank);
/* As bits. */
unsigned checked_axes(builder *b, sizes axes, int32_t rank);

#endif
