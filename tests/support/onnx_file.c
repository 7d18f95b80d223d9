#include "onnx_file.h"

#include "import/onnx/schema.h"

#include <pb_encode.h>
#include <stdlib.h>
#include <string.h>

enum { POOL_BYTES = 4 << 20, MODEL_IR_VERSION = 1, IR_VERSION = 10 };

static uint8_t pool[POOL_BYTES];
static size_t used;

static pb_ostream_t begin(void)
{
    return pb_ostream_from_buffer(pool + used, POOL_BYTES - used);
}

static proto end(const pb_ostream_t *stream, bool written)
{
    if (!written)
        abort();
    used += stream->bytes_written;
    return (proto){ pool + used - stream->bytes_written, stream->bytes_written };
}

proto proto_join(const proto *parts, size_t count)
{
    pb_ostream_t stream = begin();
    bool written = true;
    for (size_t i = 0; i < count; i++)
        written &= pb_write(&stream, parts[i].data, parts[i].bytes);
    return end(&stream, written);
}

static proto number(uint32_t field, int64_t value)
{
    pb_ostream_t stream = begin();
    return end(&stream, pb_encode_tag(&stream, PB_WT_VARINT, field) &&
                            pb_encode_varint(&stream, (uint64_t)value));
}

static proto nested(uint32_t field, proto content)
{
    pb_ostream_t stream = begin();
    return end(&stream, pb_encode_tag(&stream, PB_WT_STRING, field) &&
                            pb_encode_string(&stream, content.data, content.bytes));
}

static proto word(uint32_t field, const char *list)
{
    return nested(field, (proto){ (const uint8_t *)list, strcspn(list, " ") });
}

static proto numeral(uint32_t field, const char *list)
{
    return number(field, strtoll(list, NULL, 10));
}

static proto axis(uint32_t field, const char *list)
{
    return nested(field, *list > '9' ? word(AXIS_NAME, list) : numeral(AXIS_SIZE, list));
}

static proto each(proto (*item)(uint32_t, const char *), uint32_t field, const char *list)
{
    proto all = NO_FIELDS;
    for (; *list; list += strspn(list, " ")) {
        all = PROTO(all, item(field, list));
        list += strcspn(list, " ");
    }
    return all;
}

static proto attribute(const char *name, proto value)
{
    return nested(NODE_ATTRIBUTES, PROTO(word(ATTRIBUTE_NAME, name), value));
}

proto onnx_integer(const char *name, int64_t value)
{
    return attribute(name, number(ATTRIBUTE_INTEGER, value));
}

proto onnx_integers(const char *name, const char *values)
{
    return attribute(name, each(numeral, ATTRIBUTE_INTEGERS, values));
}

proto onnx_subgraph(const char *name, proto graph)
{
    return attribute(name, nested(ATTRIBUTE_GRAPH, graph));
}

proto onnx_node_of(const char *op, const char *inputs, const char *outputs, proto attributes)
{
    return nested(GRAPH_NODES,
                  PROTO(each(word, NODE_INPUTS, inputs), each(word, NODE_OUTPUTS, outputs),
                        word(NODE_NAME, outputs), word(NODE_OPERATOR, op), attributes));
}

static proto port(uint32_t field, const char *name, int type, const char *shape)
{
    const proto tensor = PROTO(number(TENSOR_TYPE_ELEMENT, type),
                               nested(TENSOR_TYPE_SHAPE, each(axis, SHAPE_AXES, shape)));
    return nested(field,
                  PROTO(word(PORT_NAME, name), nested(PORT_TYPE, nested(TYPE_TENSOR, tensor))));
}

proto onnx_input_of(const char *name, int type, const char *shape)
{
    return port(GRAPH_INPUTS, name, type, shape);
}

proto onnx_output_of(const char *name, int type, const char *shape)
{
    return port(GRAPH_OUTPUTS, name, type, shape);
}

static proto initialiser(const char *name, int type, const char *shape, proto values)
{
    return nested(GRAPH_INITIALISERS,
                  PROTO(each(numeral, TENSOR_DIMS, shape), number(TENSOR_TYPE, type),
                        word(TENSOR_NAME, name), values));
}

proto onnx_constant(const char *name, int type, const char *shape, const void *data, size_t bytes)
{
    return initialiser(name, type, shape, nested(TENSOR_RAW, (proto){ data, bytes }));
}

static proto pair(const char *key, const char *value)
{
    return nested(TENSOR_EXTERNAL, PROTO(word(PAIR_KEY, key), word(PAIR_VALUE, value)));
}

proto onnx_external(const char *name, const char *shape, const char *location, const char *offset)
{
    return initialiser(
        name, ONNX_FLOAT, shape,
        PROTO(pair("location", location), pair("offset", offset), number(TENSOR_IS_EXTERNAL, 1)));
}

proto onnx_model(int opset, proto graph)
{
    return PROTO(number(MODEL_IR_VERSION, IR_VERSION), nested(MODEL_GRAPH, graph),
                 nested(MODEL_OPSETS, number(OPSET_VERSION, opset)));
}

proto onnx_conv_model(size_t name_length)
{
    enum { FIRST = 32 * 4 * 9, SECOND = 8 * 32 * 9, BIAS = 32 };
    static const int64_t rest[] = { -1, 8 }, zero = 0, one = 1;
    static float weights[SECOND];
    for (size_t i = 0; i < SECOND; i++)
        weights[i] = (float)(i * 7 % 11) - 5;
    const proto pads = onnx_integers("pads", "1 1 1 1");
    return onnx_model(
        17, PROTO(nested(GRAPH_NAME, (proto){ (const uint8_t *)"name", name_length }),
                  onnx_constant("w1", ONNX_FLOAT, "32 4 3 3", weights, FIRST * sizeof *weights),
                  onnx_constant("b", ONNX_FLOAT, "32 1 1", weights, BIAS * sizeof *weights),
                  onnx_constant("w2", ONNX_FLOAT, "8 32 3 3", weights, sizeof weights),
                  onnx_constant("rest", ONNX_INT64, "2", rest, sizeof rest),
                  onnx_constant("zero", ONNX_INT64, "1", &zero, sizeof zero),
                  onnx_constant("one", ONNX_INT64, "1", &one, sizeof one),
                  onnx_node_of("Conv", "x w1", "first", pads),
                  onnx_node_of("Add", "first b", "biased", NO_FIELDS),
                  onnx_node_of("Relu", "biased", "hidden", NO_FIELDS),
                  onnx_node_of("Conv", "hidden w2", "second", pads),
                  onnx_node_of("Transpose", "second", "pixels", onnx_integers("perm", "0 2 3 1")),
                  onnx_node_of("Shape", "second", "sizes", NO_FIELDS),
                  onnx_node_of("Slice", "sizes zero one", "batch", NO_FIELDS),
                  onnx_node_of("Concat", "batch rest", "shape", onnx_integer("axis", 0)),
                  onnx_node_of("Reshape", "pixels shape", "y", NO_FIELDS),
                  onnx_input_of("x", ONNX_FLOAT, "1 4 height width"),
                  onnx_output_of("y", ONNX_FLOAT, "1 pixels 8")));
}

proto onnx_control_model(void)
{
    static const float one = 1;
    const proto raised = PROTO(onnx_node_of("Add", "x one", "raised", NO_FIELDS),
                               onnx_output_of("raised", ONNX_FLOAT, "2"));
    const proto negated = PROTO(onnx_node_of("Neg", "x", "negated", NO_FIELDS),
                                onnx_output_of("negated", ONNX_FLOAT, "2"));
    const proto body = PROTO(
        onnx_input_of("i", ONNX_INT64, ""), onnx_input_of("more", ONNX_BOOL, ""),
        onnx_input_of("sum", ONNX_FLOAT, "2"), onnx_node_of("Add", "sum y", "next", NO_FIELDS),
        onnx_output_of("more", ONNX_BOOL, ""), onnx_output_of("next", ONNX_FLOAT, "2"),
        onnx_output_of("next", ONNX_FLOAT, "2"));
    return onnx_model(
        17, PROTO(onnx_constant("one", ONNX_FLOAT, "", &one, sizeof one),
                  onnx_constant("yes", ONNX_BOOL, "", "\1", 1),
                  onnx_node_of("If", "c", "y",
                               PROTO(onnx_subgraph("then_branch", raised),
                                     onnx_subgraph("else_branch", negated))),
                  onnx_node_of("Loop", "n yes y", "z steps", onnx_subgraph("body", body)),
                  onnx_input_of("x", ONNX_FLOAT, "2"), onnx_input_of("c", ONNX_BOOL, ""),
                  onnx_input_of("n", ONNX_INT64, ""), onnx_output_of("z", ONNX_FLOAT, "2"),
                  onnx_output_of("steps", ONNX_FLOAT, "n 2")));
}

proto onnx_quantised_model(void)
{
    static const int8_t weights[] = { 1, -2, 3, 4, 5, -6 };
    static const float half = 0.5F, weight_scales[] = { 1, 0.25F };
    static const uint8_t middle = 100;
    return onnx_model(
        17, PROTO(onnx_constant("w", ONNX_INT8, "3 2", weights, sizeof weights),
                  onnx_constant("scales", ONNX_FLOAT, "2", weight_scales, sizeof weight_scales),
                  onnx_constant("half", ONNX_FLOAT, "", &half, sizeof half),
                  onnx_constant("middle", ONNX_UINT8, "", &middle, sizeof middle),
                  onnx_node_of("QuantizeLinear", "x half middle", "stored", NO_FIELDS),
                  onnx_node_of("DequantizeLinear", "stored half middle", "rounded", NO_FIELDS),
                  onnx_node_of("DequantizeLinear", "w scales", "reals", NO_FIELDS),
                  onnx_node_of("MatMul", "rounded reals", "product", NO_FIELDS),
                  onnx_node_of("QuantizeLinear", "product half middle", "y", NO_FIELDS),
                  onnx_input_of("x", ONNX_FLOAT, "1 3"), onnx_output_of("y", ONNX_UINT8, "1 2")));
}
