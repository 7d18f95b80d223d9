/* Constants, wherever their values lie, and the types of a graph's inputs and outputs. */
#include "import/onnx/reader.h"

#include "import/common/folder.h"
#include "ir/tensor.h"
#include "ir/view.h"

#include <inttypes.h>

/* Larger floats that are not aligned stay in the file, behind a view. */
enum { MAX_COPIED_FLOAT_BYTES = 4 << 10 };

static plait_status read_type(onnx_reader *reader, uint64_t code, plait_dtype *dtype)
{
    if (!onnx_dtype((int64_t)code, dtype))
        return plait_fail(reader->err, PLAIT_UNSUPPORTED,
                          "its element type, number %" PRIu64 ", is not implemented", code);
    return PLAIT_OK;
}

static plait_status too_many_axes(onnx_reader *reader)
{
    return plait_fail(reader->err, PLAIT_UNSUPPORTED, "it has more than %d axes", PLAIT_MAX_RANK);
}

static plait_status read_dims(onnx_reader *reader, wire_span message, plait_tensor *tensor)
{
    int64_t dims[PLAIT_MAX_RANK];
    const size_t rank =
        wire_numbers(message, TENSOR_DIMS, WIRE_VARIABLE, dims, sizeof *dims, COUNT_OF(dims));
    if (rank > PLAIT_MAX_RANK)
        return too_many_axes(reader);
    for (tensor->rank = 0; tensor->rank < (int32_t)rank; tensor->rank++) {
        const int64_t size = dims[tensor->rank];
        if (size < 0 || size > INT32_MAX)
            return BAD_MODEL(reader->err, "one of its sizes is %" PRId64, size);
        tensor->dim[tensor->rank] = (int32_t)size;
    }
    return tensor_check_shape(tensor->rank, tensor->dim, PLAIT_BAD_MODEL, reader->err);
}

static plait_status open_external(onnx_reader *reader, wire_span location, wire_span *content)
{
    named *record;
    PLAIT_TRY(name_add(reader, SPACE_OF_FILES, location, &record));
    if (!record->content.data) {
        ir_blob file = { 0 };
        PLAIT_TRY(read_text(reader, location, &file.name));
        if (import_open_beside(reader->importer, &file))
            return plait_context(reader->err, "its values are in '%.200s'", file.name);
        record->content = (wire_span){ NULL, file.data, file.bytes };
    }
    *content = record->content;
    return PLAIT_OK;
}

/* UINT64_MAX unless it is a decimal number that could be a position in a file. */
static uint64_t decimal(wire_span text)
{
    enum { MAX_DIGITS = 18 };
    uint64_t number = 0;
    for (size_t i = 0; i < text.bytes; i++) {
        if (i == MAX_DIGITS || text.data[i] < '0' || text.data[i] > '9')
            return UINT64_MAX;
        number = number * 10 + (uint64_t)(text.data[i] - '0');
    }
    return number;
}

static plait_status find_external(onnx_reader *reader, wire_span message, uint64_t bytes,
                                  wire_span *stored)
{
    wire_span location = { 0 }, file = { 0 };
    uint64_t offset = 0, length = 0;
    EACH_FIELD (pair, message, TENSOR_EXTERNAL) {
        const wire_span key = wire_find(pair.span, PAIR_KEY).span;
        const wire_span text = wire_find(pair.span, PAIR_VALUE).span;
        if (wire_is(key, "location"))
            location = text;
        else if (wire_is(key, "offset"))
            offset = decimal(text);
        else if (wire_is(key, "length"))
            length = decimal(text);
    }
    PLAIT_TRY(open_external(reader, location, &file));
    length = length ? length : bytes;
    if (offset > file.bytes || length > file.bytes - offset)
        return BAD_MODEL(reader->err,
                         "its values lie past the end of '%.*s', which has %zu bytes; that file "
                         "may be cut short",
                         SHOWN(location), file.bytes);
    *stored = (wire_span){ NULL, file.data + offset, (size_t)length };
    return PLAIT_OK;
}

/* The list that holds a type's values where there are no raw bytes. */
typedef struct value_list {
    uint32_t field;
    wire_width width;
    size_t item_bytes;
} value_list;

static value_list list_for(plait_dtype dtype)
{
    switch (dtype) {
    case PLAIT_F32:
    case PLAIT_C64:
        return (value_list){ TENSOR_FLOATS, WIRE_32_BITS, sizeof(float) };
    case PLAIT_F64:
    case PLAIT_C128:
        return (value_list){ TENSOR_DOUBLES, WIRE_64_BITS, sizeof(double) };
    case PLAIT_I64:
        return (value_list){ TENSOR_INT64S, WIRE_VARIABLE, sizeof(int64_t) };
    case PLAIT_U32:
    case PLAIT_U64:
        return (value_list){ TENSOR_UINT64S, WIRE_VARIABLE, plait_dtype_bytes(dtype, 1) };
    default:
        return (value_list){ TENSOR_INT32S, WIRE_VARIABLE, plait_dtype_bytes(dtype, 1) };
    }
}

static plait_status read_listed(onnx_reader *reader, wire_span message, plait_dtype dtype,
                                wire_span *stored)
{
    const value_list list = list_for(dtype);
    if (list.width != WIRE_VARIABLE && wire_count(message, list.field) == 1 &&
        (*stored = wire_find(message, list.field).span).data)
        return PLAIT_OK; /* Packed floats are their own raw bytes. */
    const size_t count = wire_numbers(message, list.field, list.width, NULL, 0, 0);
    uint8_t *data = import_alloc(reader->importer, count, list.item_bytes);
    if (!data)
        return reader->err->status;
    (void)wire_numbers(message, list.field, list.width, data, list.item_bytes, count);
    *stored = (wire_span){ NULL, data, count * list.item_bytes };
    return PLAIT_OK;
}

static plait_status read_strings(onnx_reader *reader, wire_span message, wire_span *stored)
{
    const size_t count = wire_count(message, TENSOR_STRINGS);
    plait_string *strings;
    IMPORT_NEW(reader->importer, strings, count);
    *stored = (wire_span){ NULL, (const uint8_t *)strings, count * sizeof *strings };
    EACH_FIELD (each, message, TENSOR_STRINGS)
        *strings++ =
            (plait_string){ each.span.data ? (const char *)each.span.data : "", each.span.bytes };
    return PLAIT_OK;
}

static plait_status find_values(onnx_reader *reader, wire_span message, const plait_tensor *tensor,
                                wire_span *stored)
{
    if (tensor->dtype == PLAIT_STRING)
        return read_strings(reader, message, stored);
    if (wire_find(message, TENSOR_IS_EXTERNAL).bits)
        return find_external(reader, message, plait_tensor_bytes(tensor), stored);
    *stored = wire_find(message, TENSOR_RAW).span;
    return stored->data ? PLAIT_OK : read_listed(reader, message, tensor->dtype, stored);
}

static plait_status attach_values(importer *self, wire_span stored, plait_tensor *tensor)
{
    plait_constant *constant;
    IMPORT_NEW(self, constant, 1);
    *constant = (plait_constant){ sizeof *constant, stored.data, stored.bytes, tensor->dtype,
                                  .id = ++self->constant_count };
    tensor->constant = constant;
    const size_t alignment = dtype_alignment(tensor->dtype);
    if (tensor->dtype != PLAIT_F32 || stored.bytes <= MAX_COPIED_FLOAT_BYTES ||
        (uintptr_t)stored.data % alignment == 0) {
        constant->data = import_aligned(self, stored.data, stored.bytes, alignment);
        return constant->data ? PLAIT_OK : self->err->status;
    }
    plait_view *view;
    IMPORT_NEW(self, view, 1);
    *view = view_dense(PLAIT_F32, 1, &(int32_t){ (int32_t)plait_element_count(tensor) });
    constant->dtype = STORED_AS_VIEW;
    constant->view = view;
    return PLAIT_OK;
}

plait_status read_constant(onnx_reader *reader, wire_span message, plait_tensor *tensor)
{
    wire_span stored = { 0 };
    *tensor = (plait_tensor){ .size = sizeof *tensor, .name = "" };
    PLAIT_TRY(read_text(reader, wire_find(message, TENSOR_NAME).span, &tensor->name));
    PLAIT_TRY(read_type(reader, wire_find(message, TENSOR_TYPE).bits, &tensor->dtype));
    PLAIT_TRY(read_dims(reader, message, tensor));
    PLAIT_TRY(find_values(reader, message, tensor, &stored));
    if (stored.bytes != plait_tensor_bytes(tensor) ||
        plait_element_count(tensor) / 4 > stored.bytes)
        return BAD_MODEL(reader->err, "it holds %zu bytes, but %s %s takes %zu", stored.bytes,
                         plait_dtype_name(tensor->dtype),
                         dims_to_text(tensor->rank, tensor->dim).text, plait_tensor_bytes(tensor));
    return attach_values(reader->importer, stored, tensor);
}

/* An open axis counts as 1 until it is resized. Some exporters write its size as -1. */
static plait_status read_axis(onnx_reader *reader, wire_span message, plait_tensor *tensor,
                              const char **name)
{
    const uint64_t size = wire_find(message, AXIS_SIZE).bits;
    const wire_span label = wire_find(message, AXIS_NAME).span;
    const bool open = !wire_count(message, AXIS_SIZE) || size > INT32_MAX;
    tensor->open_dims |= (uint8_t)(open << tensor->rank);
    tensor->dim[tensor->rank++] = open ? 1 : (int32_t)size;
    return name && label.bytes ? read_text(reader, label, name) : PLAIT_OK;
}

plait_status read_port(onnx_reader *reader, wire_span message, plait_tensor *tensor,
                       const char **axis_names)
{
    *tensor = (plait_tensor){ .size = sizeof *tensor, .name = "" };
    PLAIT_TRY(read_text(reader, wire_find(message, PORT_NAME).span, &tensor->name));
    const wire_span type = wire_find(wire_find(message, PORT_TYPE).span, TYPE_TENSOR).span;
    if (!type.data)
        return plait_fail(reader->err, PLAIT_UNSUPPORTED,
                          "it is not declared as a tensor; sequences, maps and optional values are "
                          "not implemented");
    PLAIT_TRY(read_type(reader, wire_find(type, TENSOR_TYPE_ELEMENT).bits, &tensor->dtype));
    const wire_span shape = wire_find(type, TENSOR_TYPE_SHAPE).span;
    if (!shape.data)
        tensor->open_dims = TENSOR_OPEN_RANK;
    EACH_FIELD (axis, shape, SHAPE_AXES) {
        if (tensor->rank == PLAIT_MAX_RANK)
            return too_many_axes(reader);
        PLAIT_TRY(
            read_axis(reader, axis.span, tensor, axis_names ? axis_names + tensor->rank : NULL));
    }
    return tensor_check_shape(tensor->rank, tensor->dim, PLAIT_BAD_MODEL, reader->err);
}
