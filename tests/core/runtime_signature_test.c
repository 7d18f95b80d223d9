/* Signatures share a session's state, and keep their own shapes and buffers. */
#include "tests/core/mock/probe.h"

#include "support/flat.h"

enum { CODE_HANDLE, CODE_ASSIGN, CODE_READ };

static flat_ref signature(const char *key, int32_t graph)
{
    const flat_ref names = TABLES(TABLE(F_REF(0, flat_string("named")), F_INT(1, 1)));
    return TABLE(F_REF(graph ? SIGNATURE_OUTPUTS : SIGNATURE_INPUTS, names),
                 F_REF(SIGNATURE_KEY, flat_string(key)), F_INT(SIGNATURE_SUBGRAPH, graph));
}

/* "put" assigns its input to a variable, and "get" reads that. */
static flat_file put_and_get(void)
{
    const flat_ref tensors = TABLES(TFLITE_TENSOR("handle", .type = TFLITE_RESOURCE),
                                    TFLITE_TENSOR("value", .shape = INTS(1)));
    const flat_ref handle = TFLITE_OPERATOR(CODE_HANDLE, .out = INTS(0));
    const flat_ref put = tflite_graph(
        tensors, INTS(1), 0, TABLES(handle, TFLITE_OPERATOR(CODE_ASSIGN, .in = INTS(0, 1))));
    const flat_ref get =
        tflite_graph(tensors, 0, INTS(1),
                     TABLES(handle, TFLITE_OPERATOR(CODE_READ, .in = INTS(0), .out = INTS(1))));
    return TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_VAR_HANDLE),
                                        tflite_code(PLAIT_OP_ASSIGN_VARIABLE),
                                        tflite_code(PLAIT_OP_READ_VARIABLE)),
                        .graphs = TABLES(put, get), .buffers = TABLES(tflite_buffer(0)),
                        .signatures = TABLES(signature("get", 1), signature("put", 0)));
}

static void select_and_run(plait_session *session, const char *key)
{
    ASSERT_OK(plait_session_select(session, key, &err));
    ASSERT_OK(plait_session_run(session, &err));
}

START_TEST(signatures_share_state)
{
    const flat_file file = put_and_get();
    plait_settings *settings = mock_settings("backends=near strict=true");
    plait_model *model;
    ASSERT_OK(plait_model_from_memory(file.data, file.bytes, settings, &model, &err));
    plait_session *session = session_of(model), *other = session_of(model);
    ck_assert_str_eq(plait_session_input_name(session, 0), "named");
    float values[] = { 1, 2, 3 };
    for (int32_t length = 1; length <= 3; length += 2) {
        ASSERT_OK(plait_session_select(session, NULL, &err));
        ASSERT_OK(plait_session_resize(session, 0, 1, &length, &err));
        ASSERT_OK(
            plait_session_bind_input(session, 0, values, (size_t)length * sizeof *values, &err));
        for (int run = 0; run < 3; run++) {
            values[0]++;
            select_and_run(session, "put");
            select_and_run(session, "get");
            assert_output_near(session, 0, 0, values, (size_t)length);
        }
    }
    ASSERT_OK(plait_session_select(other, "get", &err));
    ASSERT_FAILS(plait_session_run(other, &err), PLAIT_BAD_MODEL, "never assigned");
    ASSERT_FAILS(plait_session_select(other, "got", &err), PLAIT_BAD_ARGUMENT,
                 "it has 'get', 'put'");
    plait_session_free(session);
    plait_session_free(other);
    plait_model_free(model);
    plait_settings_free(settings);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("runtime_signature");
    ADD_TEST(suite, signatures_share_state);
    return suite;
}
