#include "tests/bindings/litert_models.h"

#include "support/flat.h"

#define CODES(...) .codes = TABLES(__VA_ARGS__)
#define OPEN(name, type, ...) \
    TFLITE_TENSOR(name, type, INTS(1, __VA_ARGS__), .shape_signature = INTS(-1, __VA_ARGS__))
#define PORT(name, index) \
    TABLE(F_REF(TENSOR_MAP_NAME, flat_string(name)), F_INT(TENSOR_MAP_INDEX, index))

static model_bytes bytes_of(flat_file file)
{
    return (model_bytes){ (const char *)file.data, file.bytes };
}

/* From its first tensor to its last. */
static model_bytes chain(flat_ref codes, flat_ref tensors, int last, flat_ref operators,
                         flat_ref buffers)
{
    return bytes_of(
        TFLITE_MODEL(.codes = codes,
                     .graphs = TABLES(tflite_graph(tensors, INTS(0), INTS(last), operators)),
                     .buffers = buffers ? buffers : TABLES(tflite_buffer(0))));
}

static flat_ref signature(const char *key, int subgraph, flat_ref inputs, flat_ref outputs)
{
    return TABLE(F_REF(SIGNATURE_INPUTS, inputs), F_REF(SIGNATURE_OUTPUTS, outputs),
                 F_REF(SIGNATURE_KEY, flat_string(key)), F_INT(SIGNATURE_SUBGRAPH, subgraph));
}

model_bytes shift_model(void)
{
    const flat_ref shift = tflite_graph(
        TABLES(OPEN("x", TFLITE_F32, 2), TFLITE_TENSOR("addend", TFLITE_F32, INTS(2), .buffer = 1),
               OPEN("negated", TFLITE_F32, 2), OPEN("y", TFLITE_F32, 2)),
        INTS(0), INTS(3),
        TABLES(TFLITE_OPERATOR(0, INTS(0), INTS(2)), TFLITE_OPERATOR(1, INTS(2, 1), INTS(3))));
    const flat_ref pair = TFLITE_TENSOR("pair", TFLITE_F32, INTS(2));
    const flat_ref subtract = tflite_graph(
        TABLES(pair, pair, pair, pair), INTS(0, 1), INTS(2, 3),
        TABLES(TFLITE_OPERATOR(0, INTS(1), INTS(2)), TFLITE_OPERATOR(2, INTS(1, 0), INTS(3))));
    return bytes_of(TFLITE_MODEL(
        CODES(tflite_code(kTfLiteBuiltinNeg), tflite_code(kTfLiteBuiltinAdd),
              tflite_code(kTfLiteBuiltinSub)),
        .graphs = TABLES(shift, subtract),
        .buffers = TABLES(tflite_buffer(0), tflite_buffer(BYTES(float, 10, 20))),
        .signatures = TABLES(signature("shift", 0, TABLES(PORT("in", 0)), TABLES(PORT("out", 3))),
                             signature("subtract", 1, TABLES(PORT("second", 0), PORT("first", 1)),
                                       TABLES(PORT("negated", 2), PORT("difference", 3))))));
}

model_bytes int8_model(void)
{
    const flat_ref rows = TABLE(F_REF(QUANT_SCALE, VECTOR(float, 1, 2)),
                                F_REF(QUANT_ZERO_POINT, VECTOR(int64_t, 0, 0)));
    return chain(TABLES(tflite_code(kTfLiteBuiltinFullyConnected)),
                 TABLES(TFLITE_TENSOR("x", TFLITE_I8, INTS(1, 2), .quant = tflite_quant(0.5F, -1)),
                        TFLITE_TENSOR("weights", TFLITE_I8, INTS(2, 2), 1, rows),
                        TFLITE_TENSOR("y", TFLITE_I8, INTS(1, 2), .quant = tflite_quant(0.25F, 3))),
                 2, TABLES(TFLITE_OPERATOR(0, INTS(0, 1, -1), INTS(2))),
                 TABLES(tflite_buffer(0), tflite_buffer(BYTES(int8_t, 1, 2, 3, -1))));
}

model_bytes where_positions_model(void)
{
    return chain(TABLES(tflite_code(kTfLiteBuiltinWhere)),
                 TABLES(TFLITE_TENSOR("x", TFLITE_BOOL, INTS(3)), OPEN("y", TFLITE_I64, 1)), 1,
                 TABLES(TFLITE_OPERATOR(0, INTS(0), INTS(1))), 0);
}

model_bytes strings_model(void)
{
    return chain(TABLES(tflite_code(kTfLiteBuiltinGather)),
                 TABLES(TFLITE_TENSOR("x", TFLITE_STRING, INTS(3)),
                        TFLITE_TENSOR("positions", TFLITE_I32, INTS(2), .buffer = 1),
                        TFLITE_TENSOR("y", TFLITE_STRING, INTS(2))),
                 2, TABLES(TFLITE_OPERATOR(0, INTS(0, 1), INTS(2))),
                 TABLES(tflite_buffer(0), tflite_buffer(BYTES(int32_t, 2, 0))));
}

model_bytes sum_model(void)
{
    const flat_ref shape = INTS(1, 1), one = TFLITE_TENSOR("one", TFLITE_F32, shape, .buffer = 1);
    return chain(
        TABLES(tflite_code(kTfLiteBuiltinRnn)),
        TABLES(TFLITE_TENSOR("x", TFLITE_F32, shape), one, one,
               TFLITE_TENSOR("bias", TFLITE_F32, INTS(1), .buffer = 2),
               TFLITE_TENSOR("sum", TFLITE_F32, shape, .extra = F_BYTE(TENSOR_IS_VARIABLE, 1)),
               TFLITE_TENSOR("y", TFLITE_F32, shape)),
        5, TABLES(TFLITE_OPERATOR(0, INTS(0, 1, 2, 3, 4), INTS(5))),
        TABLES(tflite_buffer(0), tflite_buffer(BYTES(float, 1)), tflite_buffer(BYTES(float, 0))));
}

model_bytes pool_model(void)
{
    enum { POOL_OPTIONS = 5, VALID = 1 };
    const flat_ref image =
        TFLITE_TENSOR("image", TFLITE_F32, INTS(1, 1, 1, 1), .shape_signature = INTS(1, -1, -1, 1));
    const flat_ref options =
        TABLE(F_BYTE(0, VALID), F_INT(1, 1), F_INT(2, 1), F_INT(3, 2), F_INT(4, 2));
    return chain(TABLES(tflite_code(kTfLiteBuiltinMaxPool2d)), TABLES(image, image), 1,
                 TABLES(TFLITE_OPERATOR(0, INTS(0), INTS(1), POOL_OPTIONS, options)), 0);
}

model_bytes two_custom_model(const char *name)
{
    const flat_ref row = OPEN("row", TFLITE_F32, 2);
    return chain(
        TABLES(tflite_custom_code(name), tflite_code(kTfLiteBuiltinNeg)),
        TABLES(row, TFLITE_TENSOR("factors", TFLITE_F32, INTS(2), .buffer = 1), row, row, row), 4,
        TABLES(TFLITE_OPERATOR(0, INTS(0, 1, -1), INTS(2), .custom_options = VECTOR(uint8_t, 5)),
               TFLITE_OPERATOR(0, INTS(2, 1, -1), INTS(3), .custom_options = VECTOR(uint8_t, 7)),
               TFLITE_OPERATOR(1, INTS(3), INTS(4))),
        TABLES(tflite_buffer(0), tflite_buffer(BYTES(float, 2, 3))));
}

model_bytes one_custom_model(const char *name, int type)
{
    const flat_ref vector = TFLITE_TENSOR("vector", type, INTS(1), .shape_signature = INTS(-1));
    const flat_ref custom = TFLITE_OPERATOR(0, INTS(0), INTS(1));
    const flat_ref code = tflite_custom_code(name);
    if (type != TFLITE_F32)
        return chain(TABLES(code), TABLES(vector, vector), 1, TABLES(custom), 0);
    return chain(TABLES(code, tflite_code(kTfLiteBuiltinNeg)), TABLES(vector, vector, vector), 2,
                 TABLES(custom, TFLITE_OPERATOR(1, INTS(1), INTS(2))), 0);
}
