#include "tests/bindings/nnfw_models.h"

#include <plait/op_codes.h>

static flat_ref unary_graph(flat_ref x, flat_ref y)
{
    return tflite_graph(TABLES(x, y), INTS(0), INTS(1),
                        TABLES(TFLITE_OPERATOR(.in = INTS(0), .out = INTS(1))));
}

static flat_file unary_model(plait_op op, flat_ref x, flat_ref y)
{
    return TFLITE_MODEL(.codes = TABLES(tflite_code(op)), .graphs = TABLES(unary_graph(x, y)),
                        .buffers = TABLES(tflite_buffer(0)));
}

flat_file negation_model(void)
{
    const flat_ref negation =
        unary_graph(TFLITE_TENSOR("x", TFLITE_F32, INTS(1, 2), .shape_signature = INTS(-1, 2)),
                    TFLITE_TENSOR("y", TFLITE_F32, INTS(1, 2), .shape_signature = INTS(-1, 2)));
    const flat_ref twice = tflite_graph(
        TABLES(TFLITE_TENSOR("x", TFLITE_F32, INTS(3)), TFLITE_TENSOR("y", TFLITE_F32, INTS(3))),
        INTS(0), INTS(1), TABLES(TFLITE_OPERATOR(1, INTS(0, 0), INTS(1))));
    const flat_ref signature =
        TABLE(F_REF(SIGNATURE_KEY, flat_string("twice")), F_INT(SIGNATURE_SUBGRAPH, 1));
    return TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_NEG), tflite_code(PLAIT_OP_ADD)),
                        .graphs = TABLES(negation, twice), .buffers = TABLES(tflite_buffer(0)),
                        .signatures = TABLES(signature));
}

flat_file quantised_model(void)
{
    const flat_ref shape = INTS(1, 1, 3, 2), quant = tflite_quant(0.5F, -1);
    return unary_model(PLAIT_OP_RELU, TFLITE_TENSOR("x", TFLITE_I8, shape, .quant = quant),
                       TFLITE_TENSOR("y", TFLITE_I8, shape, .quant = quant));
}

flat_file where_model(void)
{
    return unary_model(PLAIT_OP_WHERE, TFLITE_TENSOR("x", TFLITE_BOOL, INTS(3)),
                       TFLITE_TENSOR("y", TFLITE_I64, INTS(1, 1)));
}

flat_file custom_model(void)
{
    const flat_ref shape = INTS(2), options = VECTOR(uint8_t, 5);
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR("x", TFLITE_F32, shape),
               TFLITE_TENSOR("factors", TFLITE_F32, shape, .buffer = 1),
               TFLITE_TENSOR("between", TFLITE_F32, shape), TFLITE_TENSOR("y", TFLITE_F32, shape));
    const flat_ref operators =
        TABLES(TFLITE_OPERATOR(0, INTS(0, 1), INTS(2), .custom_options = options),
               TFLITE_OPERATOR(0, INTS(2, 1), INTS(3), .custom_options = options));
    return TFLITE_MODEL(.codes = TABLES(tflite_custom_code("Scale")),
                        .graphs = TABLES(tflite_graph(tensors, INTS(0), INTS(3), operators)),
                        .buffers = TABLES(tflite_buffer(0), tflite_buffer(BYTES(float, 2, 3))));
}

nnfw_session *loaded(flat_file file)
{
    nnfw_session *session;
    OK(nnfw_create_session(&session));
    const NNFW_STATUS status = nnfw_load_circle_from_buffer(session, file.data, file.bytes);
    ck_assert_msg(!status, "%s", last_message(session));
    return session;
}

nnfw_session *prepared(flat_file file)
{
    nnfw_session *session = loaded(file);
    OK(nnfw_prepare(session));
    return session;
}

void set_buffers(nnfw_session *session, const void *x, size_t x_bytes, void *y, size_t y_bytes)
{
    OK(nnfw_set_input(session, 0, NNFW_TYPE_TENSOR_FLOAT32, x, x_bytes));
    OK(nnfw_set_output(session, 0, NNFW_TYPE_TENSOR_FLOAT32, y, y_bytes));
}

const char *last_message(nnfw_session *session)
{
    static char message[2048];
    OK(nnfw_get_last_error_message(session, message, sizeof message));
    return message;
}
