/* onert's rules: which call is for which state, what bad arguments give, and the environment. */
#include "tests/bindings/nnfw_models.h"

#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static float x[2] = { 1, 2 }, y[2];
static uint32_t number;
static nnfw_tensorinfo info = { .rank = 2, .dims = { 1, 2 } };
static char text[64];

static const char *model_path(void)
{
    const flat_file file = negation_model();
    return scratch_file("model.tflite", file.data, file.bytes);
}

/* X(the states that accept it, function, further arguments). The states are Initial, Loaded,
 * Prepared, Running and Finished. */
#define CALLS(X)                                                    \
    X("I", set_workspace, , ".")                                    \
    X("I", load_model_from_file, , model_path())                    \
    X("L", set_available_backends, , "cpu")                         \
    X("L", set_backends_per_operation, , "0=cpu")                   \
    X("L", set_input_layout, , 0, NNFW_LAYOUT_NONE)                 \
    X("L", set_output_layout, , 0, NNFW_LAYOUT_CHANNELS_LAST)       \
    X("L", set_input_type, , 0, NNFW_TYPE_TENSOR_FLOAT32)           \
    X("L", set_output_type, , 0, NNFW_TYPE_TENSOR_FLOAT32)          \
    X("L", configure_signature, , "twice")                          \
    X("L", set_config, , "NUM_THREADS", "2")                        \
    X("L", get_config, , "EXECUTOR", text, sizeof text)             \
    X("L", set_prepare_config, , NNFW_PREPARE_CONFIG_PROFILE, NULL) \
    X("L", reset_prepare_config, )                                  \
    X("L", prepare, )                                               \
    X("LPRF", input_size, , &number)                                \
    X("LPRF", output_size, , &number)                               \
    X("LPRF", input_tensorinfo, , 0, &(nnfw_tensorinfo){ 0 })       \
    X("LPRF", input_tensorindex, , "x", &number)                    \
    X("LPRF", output_tensorindex, , "y", &number)                   \
    X("LPF", set_input_tensorinfo, , 0, &info)                      \
    X("PF", set_input, , 0, NNFW_TYPE_TENSOR_FLOAT32, x, sizeof x)  \
    X("PF", set_output, , 0, NNFW_TYPE_TENSOR_FLOAT32, y, sizeof y) \
    X("PF", set_signature_run, , "twice")                           \
    X("PF", set_execute_config, , NNFW_RUN_CONFIG_TRACE, NULL)      \
    X("PF", reset_execute_config, )                                 \
    X("PF", run, )                                                  \
    X("PF", run_async, )                                            \
    X("R", await, )

#define DEFINE_CALL(states, name, ...)                    \
    static NNFW_STATUS call_##name(nnfw_session *session) \
    {                                                     \
        return nnfw_##name(session __VA_ARGS__);          \
    }
CALLS(DEFINE_CALL)

#define CALL_ROW(states, name, ...) { states, #name, call_##name },
static const struct call {
    const char *states, *name;
    NNFW_STATUS (*call)(nnfw_session *session);
} calls[] = { CALLS(CALL_ROW) };

static nnfw_session *in_state(char state)
{
    nnfw_session *session;
    OK(nnfw_create_session(&session));
    if (state != 'I')
        OK(call_load_model_from_file(session));
    if (strchr("PRF", state)) {
        OK(nnfw_prepare(session));
        SET_BUFFERS(session, x, y);
    }
    if (strchr("RF", state))
        OK(state == 'R' ? nnfw_run_async(session) : nnfw_run(session));
    return session;
}

START_TEST(each_call_has_its_states)
{
    const struct call *row = &calls[_i];
    const NNFW_STATUS refusal =
        row->call == call_await ? NNFW_STATUS_ERROR : NNFW_STATUS_INVALID_STATE;
    ASSERT_STATUS(row->call(NULL), UNEXPECTED_NULL);
    for (const char *state = "ILPRF"; *state; state++) {
        nnfw_session *session = in_state(*state);
        const NNFW_STATUS got = row->call(session);
        ck_assert_msg(got == (strchr(row->states, *state) ? NNFW_STATUS_NO_ERROR : refusal),
                      "%s in state %c gave %d", row->name, *state, got);
        OK(nnfw_close_session(session));
    }
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    nnfw_session *session = in_state('L');
    ASSERT_STATUS(nnfw_create_session(NULL), UNEXPECTED_NULL);
    OK(nnfw_close_session(NULL));
    ASSERT_STATUS(nnfw_input_size(session, NULL), UNEXPECTED_NULL);
    ASSERT_STATUS(nnfw_input_tensorinfo(session, 1, &info), ERROR);
    ASSERT_CONTAINS(last_message(session), "no input 1");
    ASSERT_STATUS(nnfw_set_input_tensorinfo(session, 0, &(nnfw_tensorinfo){ .rank = 7 }), ERROR);
    ASSERT_STATUS(nnfw_set_input_tensorinfo(session, 0, &(nnfw_tensorinfo){ .rank = 1 }), ERROR);
    number = 9;
    ASSERT_STATUS(nnfw_input_tensorindex(session, "y", &number), ERROR);
    ck_assert_int_eq(number, 9);
    ASSERT_STATUS(nnfw_set_input_type(session, 0, NNFW_TYPE_TENSOR_INT32), ERROR);
    ASSERT_STATUS(nnfw_set_input_layout(session, 0, 3), ERROR);
    ASSERT_STATUS(nnfw_set_backends_per_operation(session, NULL), ERROR);
    ASSERT_STATUS(nnfw_set_backends_per_operation(session, "cpu"), ERROR);
    ASSERT_STATUS(nnfw_set_available_backends(session, "cpu;acl_cl;acl_neon;ruy;xnnpack;trix"),
                  ERROR);
    ASSERT_STATUS(nnfw_set_config(session, "BACKENDS", "cpu"), ERROR);
    ASSERT_STATUS(nnfw_get_config(session, "EXECUTOR", text, 6), ERROR);
    ASSERT_STATUS(nnfw_configure_signature(session, "thrice"), ERROR);
    ASSERT_STATUS(nnfw_set_op_backend(session, "Add", "cpu"), DEPRECATED_API);
    ASSERT_STATUS(nnfw_query_info_u32(NULL, NNFW_INFO_ID_VERSION, NULL), ERROR);
    OK(nnfw_query_info_u32(NULL, NNFW_INFO_ID_VERSION, &number));
    ck_assert_int_eq(number >> 8, 0x01001e);
    OK(nnfw_prepare(session));
    ASSERT_STATUS(nnfw_set_input(session, 0, NNFW_TYPE_TENSOR_FLOAT32, NULL, 8), ERROR);
    OK(nnfw_close_session(session));
}
END_TEST

START_TEST(a_failed_load_can_be_retried)
{
    nnfw_session *session = in_state('I');
    ASSERT_STATUS(nnfw_load_model_from_file(session, scratch_path("absent.circle")), ERROR);
    ASSERT_CONTAINS(last_message(session), "absent.circle");
    ASSERT_STATUS(nnfw_load_model_from_file(session, scratch_text("page.circle", "<html>")), ERROR);
    ASSERT_STATUS(nnfw_load_circle_from_buffer(session, (uint8_t *)text, 0), ERROR);
    OK(call_load_model_from_file(session));
    OK(nnfw_close_session(session));
}
END_TEST

START_TEST(settings_survive_a_change_of_directory)
{
    nnfw_session *session = in_state('I');
    (void)model_path();
    ck_assert_int_eq(chdir(scratch_folder()), 0);
    OK(nnfw_load_model_from_file(session, "model.tflite"));
    ck_assert_int_eq(chdir("/"), 0);
    OK(nnfw_set_available_backends(session, "trix;cpu"));
    OK(nnfw_prepare(session));
    OK(nnfw_close_session(session));
}
END_TEST

static const struct variable {
    const char *why, *name, *value, *complaint;
} variables[] = {
    { "absent backends are skipped", "BACKENDS", "trix;acl_neon;cpu", NULL },
    { "the older switch", "NEON", "1", NULL },
    { "onert's spelling", "EXECUTOR", "Dataflow", NULL },
    { "onert's default", "NUM_THREADS", "-1", NULL },
    { "empty is unset", "EXECUTOR", "", NULL },
    { "a bad executor", "EXECUTOR", "Sideways", "EXECUTOR" },
    { "a bad number", "NUM_THREADS", "many", "NUM_THREADS" },
};

START_TEST(the_environment_is_read)
{
    const struct variable *row = &variables[_i];
    setenv(row->name, row->value, 1);
    nnfw_session *session = in_state(row->complaint ? 'I' : 'F');
    if (row->complaint) {
        ASSERT_STATUS(call_load_model_from_file(session), ERROR);
        ASSERT_CONTAINS(last_message(session), row->complaint);
    } else {
        ck_assert_msg(y[1] == -2, "%s", row->why);
    }
    OK(nnfw_close_session(session));
}
END_TEST

START_TEST(a_call_beats_the_environment)
{
    setenv("BACKENDS", "ruy", 1);
    nnfw_session *session = in_state('L');
    OK(nnfw_get_config(session, "BACKENDS", text, sizeof text));
    ck_assert_str_eq(text, "ruy");
    OK(nnfw_set_available_backends(session, "cpu"));
    OK(nnfw_get_config(session, "BACKENDS", text, sizeof text));
    ck_assert_str_eq(text, "cpu");
    OK(nnfw_close_session(session));
}
END_TEST

/* The plugin is a file that is no library, so the log tells whether it was chosen. */
START_TEST(the_named_backend_is_the_one_used)
{
    (void)scratch_text("broken.so", "");
    setenv("PLAIT_PLUGIN_PATH", scratch_folder(), 1);
    setenv("ENABLE_LOG", "1", 1);
    if (_i)
        setenv("BACKENDS", "broken", 1);
    ck_assert_ptr_nonnull(freopen(scratch_path("log"), "w", stderr));
    nnfw_session *session = in_state('L');
    if (!_i)
        OK(nnfw_set_available_backends(session, "broken"));
    OK(nnfw_prepare(session));
    OK(nnfw_close_session(session));
    (void)fflush(stderr);
    ASSERT_CONTAINS(read_whole_file(scratch_path("log"), NULL), "skipping broken");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("nnfw_rules");
    ADD_TABLE_TEST(suite, each_call_has_its_states, calls);
    ADD_TEST(suite, bad_arguments_are_refused);
    ADD_TEST(suite, a_failed_load_can_be_retried);
    ADD_TEST(suite, settings_survive_a_change_of_directory);
    ADD_TABLE_TEST(suite, the_environment_is_read, variables);
    ADD_TEST(suite, a_call_beats_the_environment);
    add_test_rows(suite, the_named_backend_is_the_one_used, 2);
    return suite;
}
