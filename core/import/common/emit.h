/* Writing a graph of plait's operators, to stand for an operator of a file that plait has no code
 * for. Tensors are named by their index in that graph.
 *
 * An emitter remembers its first failure, after which its functions do nothing and give
 * NO_TENSOR, which they all accept. So only `status` needs checking, at the end.
 *
 * It knows each result's type but not its shape, since the inputs may be resized. What depends on
 * sizes is computed from SHAPE by further nodes, which specialising folds away. */
#ifndef IMPORT_COMMON_EMIT_H
#define IMPORT_COMMON_EMIT_H

#include "base/number.h"
#include "import/common/importer.h"

enum { NO_TENSOR = -1 };

/* It starts as zeros but for `importer`. */
typedef struct emitter {
    importer *importer;
    plait_status status;
    ir_graph graph;
    size_t tensor_room, node_room;
} emitter;

/* A list that lives until the end of the enclosing block. */
#define LIST(...) ((ir_list){ COUNT_OF(((int32_t[]){ __VA_ARGS__ })), (int32_t[]){ __VA_ARGS__ } })
#define WITH(...) (&(const plait_attrs){ __VA_ARGS__ })

__attribute__((format(printf, 3, 4))) int32_t emit_fail(emitter *self, plait_status status,
                                                        const char *format, ...);
/* Zeroed memory that lives as long as the module, or NULL once the emitter has failed. */
void *emit_alloc(emitter *self, size_t count, size_t item_bytes);
ir_list emit_copy_list(emitter *self, ir_list list);

int32_t emit_tensor(emitter *self, const plait_tensor *declared);
/* For NO_TENSOR, a float32 scalar. */
const plait_tensor *emit_declared(const emitter *self, int32_t tensor);

static inline plait_dtype emit_dtype(const emitter *self, int32_t tensor)
{
    return emit_declared(self, tensor)->dtype;
}

/* `data` is borrowed: it is from emit_alloc, or the file. */
int32_t emit_constant(emitter *self, plait_dtype dtype, ir_list dims, const void *data);
/* A scalar of a real type or bool. An integer takes the nearest value in its range. */
int32_t emit_scalar(emitter *self, plait_dtype dtype, double value);
/* That scalar's element, in the lowest bytes. */
uint64_t emit_stored_bits(plait_dtype dtype, double value);
/* An int32 vector. */
int32_t emit_vector(emitter *self, ir_list values);
#define VECTOR(self, ...) emit_vector(self, LIST(__VA_ARGS__))

/* `attrs` may be NULL. A stride or dilation of 0 stands for 1. */
void emit_node(emitter *self, plait_op op, const plait_attrs *attrs, ir_list in, ir_list out);
/* A node with one result, of this type and with no scale. */
int32_t emit_typed(emitter *self, plait_op op, const plait_attrs *attrs, plait_dtype dtype,
                   ir_list in);
/* Likewise, but the result has the type and the scale of the data that the operator works on, or is
 * bool for a comparison. */
int32_t emit_op(emitter *self, plait_op op, const plait_attrs *attrs, ir_list in);
#define EMIT(self, op, ...) emit_op(self, PLAIT_OP_##op, NULL, LIST(__VA_ARGS__))
#define EMIT_WITH(self, op, attrs, ...) emit_op(self, PLAIT_OP_##op, attrs, LIST(__VA_ARGS__))

/* `op` of x and a number, which is given the type of x. */
int32_t emit_by_number(emitter *self, plait_op op, int32_t x, double number);
#define EMIT_BY(self, op, x, number) emit_by_number(self, PLAIT_OP_##op, x, number)

/* These two give x itself if there is nothing to do. */
int32_t emit_cast(emitter *self, int32_t x, plait_dtype dtype);
int32_t emit_transpose(emitter *self, int32_t x, ir_list order);

/* Shapes and sizes are int32 vectors. An axis may count from the end. */
int32_t emit_shape(emitter *self, int32_t x);
/* One size. */
int32_t emit_size(emitter *self, int32_t x, int32_t axis);
/* The sizes before `axis`, and those from it on. */
int32_t emit_sizes_before(emitter *self, int32_t x, int32_t axis);
int32_t emit_sizes_from(emitter *self, int32_t x, int32_t axis);
/* RESHAPE, to several vectors of sizes joined together. */
int32_t emit_reshape(emitter *self, int32_t x, ir_list sizes);
#define RESHAPE_TO(self, x, ...) emit_reshape(self, x, LIST(__VA_ARGS__))
/* The int32 numbers from 0 up to, and without, the one element of `count`. */
int32_t emit_count_to(emitter *self, int32_t count);

/* From two vectors with an element for each axis, the amounts that PAD takes. */
int32_t emit_pad_amounts(emitter *self, int32_t before, int32_t after);

#endif
