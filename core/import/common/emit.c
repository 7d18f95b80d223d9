#include "import/common/emit.h"

#include "ir/tensor.h"
#include "semantics/op_traits.h"

#include <inttypes.h>
#include <math.h>
#include <plait/graph.h>
#include <stdarg.h>

enum { FIRST_ROOM = 4 };

int32_t emit_fail(emitter *self, plait_status status, const char *format, ...)
{
    if (self->status)
        return NO_TENSOR;
    plait_error *err = self->importer->err;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    self->status = err->status = status;
    return NO_TENSOR;
}

void *emit_alloc(emitter *self, size_t count, size_t item_bytes)
{
    if (self->status)
        return NULL;
    void *memory = import_alloc_expanded(self->importer, count, item_bytes);
    if (!memory)
        self->status = self->importer->err->status;
    return memory;
}

static void *copy_items(emitter *self, const void *items, size_t count, size_t room,
                        size_t item_bytes)
{
    void *copy = emit_alloc(self, room, item_bytes);
    if (copy && count)
        memcpy(copy, items, count * item_bytes);
    return copy;
}

ir_list emit_copy_list(emitter *self, ir_list list)
{
    int32_t *at = copy_items(self, list.at, list.count, list.count, sizeof *at);
    return (ir_list){ at ? list.count : 0, at };
}

/* `items`, or a larger copy if they fill `room`. */
static void *with_room(emitter *self, void *items, int32_t count, size_t *room, size_t item_bytes)
{
    if (count == INT32_MAX)
        emit_fail(self, PLAIT_OVER_LIMIT, "the graph is too large");
    if ((size_t)count < *room)
        return items;
    *room = MAX(2 * *room, FIRST_ROOM);
    void *larger = copy_items(self, items, count, *room, item_bytes);
    return larger ? larger : items;
}

int32_t emit_tensor(emitter *self, const plait_tensor *declared)
{
    ir_graph *graph = &self->graph;
    graph->tensors = with_room(self, graph->tensors, graph->tensor_count, &self->tensor_room,
                               sizeof *graph->tensors);
    if (self->status)
        return NO_TENSOR;
    plait_tensor *added = &graph->tensors[graph->tensor_count];
    *added = *declared;
    added->size = sizeof *added;
    added->name = declared->name ? declared->name : "";
    added->index = graph->tensor_count++;
    return added->index;
}

const plait_tensor *emit_declared(const emitter *self, int32_t tensor)
{
    static const plait_tensor none = { .name = "" };
    return tensor == NO_TENSOR ? &none : &self->graph.tensors[tensor];
}

int32_t emit_constant(emitter *self, plait_dtype dtype, ir_list dims, const void *data)
{
    plait_constant *constant = emit_alloc(self, 1, sizeof *constant);
    if (!constant)
        return NO_TENSOR;
    plait_tensor declared = { .dtype = dtype, .rank = dims.count, .constant = constant };
    for (int32_t i = 0; i < dims.count; i++)
        declared.dim[i] = dims.at[i];
    *constant = (plait_constant){ .size = sizeof *constant,
                                  .data = data,
                                  .bytes = plait_tensor_bytes(&declared),
                                  .dtype = dtype,
                                  .id = ++self->importer->constant_count };
    return emit_tensor(self, &declared);
}

static uint64_t nearest_integer(plait_dtype dtype, double value)
{
    const int bits = 8 * (int)plait_dtype_bytes(dtype, 1) - dtype_is_signed_integer(dtype);
    const uint64_t most = UINT64_MAX >> (64 - bits);
    const uint64_t least = dtype_is_signed_integer(dtype) ? ~most : 0;
    if (value >= ldexp(1, bits))
        return most;
    if (value >= 0)
        return (uint64_t)value;
    return value > (double)(int64_t)least ? (uint64_t)(int64_t)value : least;
}

uint64_t emit_stored_bits(plait_dtype dtype, double value)
{
    uint64_t bits;
    switch (dtype) {
    case PLAIT_F64:
        memcpy(&bits, &value, sizeof bits);
        return bits;
    case PLAIT_F32:
    case PLAIT_C64:
        return bits_of_float((float)value);
    case PLAIT_F16:
        return half_from_float((float)value);
    case PLAIT_BF16:
        return (bits_of_float((float)value) + 0x8000U) >> 16;
    case PLAIT_BOOL:
        return value > 0;
    default:
        return nearest_integer(dtype, value);
    }
}

int32_t emit_scalar(emitter *self, plait_dtype dtype, double value)
{
    if (!dtype_is_plain(dtype) || dtype == PLAIT_C128)
        return emit_fail(self, PLAIT_UNSUPPORTED, "it is not implemented for %s",
                         plait_dtype_name(dtype));
    const uint64_t bits = emit_stored_bits(dtype, value);
    return emit_constant(self, dtype, (ir_list){ 0 }, copy_items(self, &bits, 1, 1, sizeof bits));
}

int32_t emit_vector(emitter *self, ir_list values)
{
    return emit_constant(self, PLAIT_I32, LIST(values.count), emit_copy_list(self, values).at);
}

static plait_attrs complete_attrs(const plait_attrs *given)
{
    plait_attrs attrs = given ? *given : (plait_attrs){ 0 };
    attrs.size = sizeof attrs;
    int32_t *const steps[] = { &attrs.stride_d,   &attrs.stride_h,   &attrs.stride_w,
                               &attrs.dilation_d, &attrs.dilation_h, &attrs.dilation_w };
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (!*steps[i])
            *steps[i] = 1;
    return attrs;
}

void emit_node(emitter *self, plait_op op, const plait_attrs *attrs, ir_list in, ir_list out)
{
    ir_graph *graph = &self->graph;
    if (++self->importer->node_count > self->importer->limits->nodes)
        emit_fail(self, PLAIT_OVER_LIMIT,
                  "the model has more operators than max_nodes, which is %" PRIu64,
                  self->importer->limits->nodes);
    graph->nodes =
        with_room(self, graph->nodes, graph->node_count, &self->node_room, sizeof *graph->nodes);
    const ir_node node = { .op = op,
                           .op_name = plait_op_name(op),
                           .attrs = complete_attrs(attrs),
                           .in = emit_copy_list(self, in),
                           .out = emit_copy_list(self, out) };
    if (!self->status)
        graph->nodes[graph->node_count++] = node;
}

static int32_t emit_result(emitter *self, plait_op op, const plait_attrs *attrs, ir_list in,
                           plait_dtype dtype, plait_quant quant)
{
    const plait_tensor declared = { .dtype = dtype, .quant = quant, .open_dims = TENSOR_OPEN_RANK };
    const int32_t result = emit_tensor(self, &declared);
    emit_node(self, op, attrs, in, LIST(result));
    return result;
}

int32_t emit_typed(emitter *self, plait_op op, const plait_attrs *attrs, plait_dtype dtype,
                   ir_list in)
{
    return emit_result(self, op, attrs, in, dtype, (plait_quant){ 0 });
}

/* The input that holds the data. Any before it are conditions, indices or shapes. */
static int32_t data_input(plait_op op)
{
    switch (op) {
    case PLAIT_OP_SELECT:
    case PLAIT_OP_SELECT_V2:
    case PLAIT_OP_FILL:
    case PLAIT_OP_SCATTER_ND:
    case PLAIT_OP_TRANSPOSE_CONV:
    case PLAIT_OP_CONV_3D_TRANSPOSE:
        return 1;
    default:
        return 0;
    }
}

int32_t emit_op(emitter *self, plait_op op, const plait_attrs *attrs, ir_list in)
{
    if (op_traits_of(op).form == OP_COMPARISON)
        return emit_typed(self, op, attrs, PLAIT_BOOL, in);
    const plait_tensor *data =
        emit_declared(self, data_input(op) < in.count ? in.at[data_input(op)] : NO_TENSOR);
    return emit_result(self, op, attrs, in, data->dtype,
                       data->quant.count == 1 ? data->quant : (plait_quant){ 0 });
}

int32_t emit_by_number(emitter *self, plait_op op, int32_t x, double number)
{
    return emit_op(self, op, NULL, LIST(x, emit_scalar(self, emit_dtype(self, x), number)));
}

int32_t emit_cast(emitter *self, int32_t x, plait_dtype dtype)
{
    return emit_dtype(self, x) == dtype ? x : emit_typed(self, PLAIT_OP_CAST, NULL, dtype, LIST(x));
}

int32_t emit_transpose(emitter *self, int32_t x, ir_list order)
{
    for (int32_t i = 0; i < order.count; i++)
        if (order.at[i] != i)
            return EMIT(self, TRANSPOSE, x, emit_vector(self, order));
    return x;
}

int32_t emit_shape(emitter *self, int32_t x)
{
    return emit_typed(self, PLAIT_OP_SHAPE, NULL, PLAIT_I32, LIST(x));
}

static int32_t emit_sizes(emitter *self, int32_t x, int32_t first, int32_t end)
{
    return EMIT(self, STRIDED_SLICE, emit_shape(self, x), VECTOR(self, first), VECTOR(self, end),
                VECTOR(self, 1));
}

int32_t emit_size(emitter *self, int32_t x, int32_t axis)
{
    return emit_sizes(self, x, axis, axis == -1 ? PLAIT_MAX_RANK : axis + 1);
}

int32_t emit_sizes_before(emitter *self, int32_t x, int32_t axis)
{
    return emit_sizes(self, x, 0, axis);
}

int32_t emit_sizes_from(emitter *self, int32_t x, int32_t axis)
{
    return emit_sizes(self, x, axis, PLAIT_MAX_RANK);
}

int32_t emit_reshape(emitter *self, int32_t x, ir_list sizes)
{
    const int32_t shape =
        sizes.count == 1 ? sizes.at[0] : emit_op(self, PLAIT_OP_CONCATENATION, NULL, sizes);
    return EMIT(self, RESHAPE, x, shape);
}

int32_t emit_count_to(emitter *self, int32_t count)
{
    return EMIT(self, RANGE, emit_scalar(self, PLAIT_I32, 0), count,
                emit_scalar(self, PLAIT_I32, 1));
}

int32_t emit_pad_amounts(emitter *self, int32_t before, int32_t after)
{
    return EMIT_WITH(self, PACK, WITH(.axis = 1), before, after);
}
