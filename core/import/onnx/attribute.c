/* A node's attributes, and the Constant node, which is nothing else. */
#include "import/onnx/reader.h"

static plait_status read_list(onnx_reader *reader, wire_span message, onnx_attribute *attribute)
{
    const size_t integer_count =
        wire_numbers(message, ATTRIBUTE_INTEGERS, WIRE_VARIABLE, NULL, 0, 0);
    const size_t real_count = wire_numbers(message, ATTRIBUTE_FLOATS, WIRE_32_BITS, NULL, 0, 0);
    const size_t text_count = wire_count(message, ATTRIBUTE_STRINGS);
    if (MAX(integer_count, MAX(real_count, text_count)) > INT32_MAX)
        return BAD_MODEL(reader->err, "it is too long");
    int64_t *integers;
    float *reals;
    const char **texts;
    IMPORT_NEW(reader->importer, integers, integer_count);
    IMPORT_NEW(reader->importer, reals, real_count);
    IMPORT_NEW(reader->importer, texts, text_count);
    attribute->integers = integers;
    attribute->reals = reals;
    attribute->texts = texts;
    attribute->integer_count = (int32_t)integer_count;
    attribute->real_count = (int32_t)real_count;
    attribute->text_count = (int32_t)text_count;
    if (integer_count)
        (void)wire_numbers(message, ATTRIBUTE_INTEGERS, WIRE_VARIABLE, integers, sizeof *integers,
                           integer_count);
    if (real_count)
        (void)wire_numbers(message, ATTRIBUTE_FLOATS, WIRE_32_BITS, reals, sizeof *reals,
                           real_count);
    EACH_FIELD (each, message, ATTRIBUTE_STRINGS)
        PLAIT_TRY(read_text(reader, each.span, texts++));
    return PLAIT_OK;
}

static plait_status read_value(onnx_reader *reader, wire_span message, onnx_attribute *attribute)
{
    const wire_span tensor = wire_find(message, ATTRIBUTE_TENSOR).span;
    if (tensor.data) {
        plait_tensor *constant;
        IMPORT_NEW(reader->importer, constant, 1);
        attribute->tensor = constant;
        return read_constant(reader, tensor, constant);
    }
    const wire_span graph = wire_find(message, ATTRIBUTE_GRAPH).span;
    const wire_span text = wire_find(message, ATTRIBUTE_STRING).span;
    attribute->graph = graph.data;
    attribute->graph_bytes = graph.bytes;
    attribute->integer = (int64_t)wire_find(message, ATTRIBUTE_INTEGER).bits;
    attribute->real = float_from_bits((uint32_t)wire_find(message, ATTRIBUTE_FLOAT).bits);
    if (text.data)
        PLAIT_TRY(read_text(reader, text, &attribute->text));
    return read_list(reader, message, attribute);
}

const onnx_attribute *node_attribute(const file_node *node, const char *name)
{
    for (int32_t i = 0; node && i < node->attribute_count; i++)
        if (strcmp(node->attributes[i].name, name) == 0)
            return &node->attributes[i];
    return NULL;
}

/* One that refers to an attribute that the function's call leaves out is left out too. */
static plait_status add_attribute(const scope *within, wire_span message, file_node *node)
{
    onnx_reader *reader = within->reader;
    onnx_attribute *added = &node->attributes[node->attribute_count];
    const wire_span reference = wire_find(message, ATTRIBUTE_REFERENCE).span;
    const char *name;
    if (reference.bytes) {
        PLAIT_TRY(read_text(reader, reference, &name));
        const onnx_attribute *given = node_attribute(within->call, name);
        if (!given)
            return PLAIT_OK;
        *added = *given;
    }
    PLAIT_TRY(read_text(reader, wire_find(message, ATTRIBUTE_NAME).span, &added->name));
    node->attribute_count++;
    if (!reference.bytes && read_value(reader, message, added))
        return plait_context(reader->err, "attribute '%.200s'", added->name);
    return PLAIT_OK;
}

/* They follow any that the node has, which therefore win. */
plait_status read_attributes(const scope *within, wire_span message, uint32_t field,
                             file_node *node)
{
    const size_t count = wire_count(message, field) + (size_t)node->attribute_count;
    if (count > ONNX_MAX_ATTRIBUTES)
        return BAD_MODEL(within->reader->err, "it has more than %d attributes",
                         ONNX_MAX_ATTRIBUTES);
    const onnx_attribute *earlier = node->attributes;
    IMPORT_NEW(within->reader->importer, node->attributes, count);
    if (node->attribute_count)
        memcpy(node->attributes, earlier, (size_t)node->attribute_count * sizeof *earlier);
    EACH_FIELD (each, message, field)
        PLAIT_TRY(add_attribute(within, each.span, node));
    return PLAIT_OK;
}

plait_status read_constant_node(scope *within, const file_node *node, int32_t *tensor)
{
    static const onnx_attribute none = { .name = "" };
    const onnx_attribute *given = node->attribute_count ? node->attributes : &none;
    emitter *graph = within->graph;
    if (given->tensor)
        *tensor = emit_tensor(graph, given->tensor);
    else if (strcmp(given->name, "value_int") == 0)
        *tensor = emit_constant(graph, PLAIT_I64, (ir_list){ 0 }, &given->integer);
    else if (strcmp(given->name, "value_float") == 0)
        *tensor = emit_constant(graph, PLAIT_F32, (ir_list){ 0 }, &given->real);
    else if (strcmp(given->name, "value_ints") == 0 && given->integers)
        *tensor = emit_constant(graph, PLAIT_I64, LIST(given->integer_count), given->integers);
    else if (strcmp(given->name, "value_floats") == 0 && given->reals)
        *tensor = emit_constant(graph, PLAIT_F32, LIST(given->real_count), given->reals);
    else
        emit_fail(graph, PLAIT_UNSUPPORTED, "a value given as '%.200s' is not implemented",
                  given->name);
    return graph->status;
}
