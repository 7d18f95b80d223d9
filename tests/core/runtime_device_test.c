/* Tensors that stay on a device. The mock logs each that crosses to it or from it. */
#include "tests/core/mock/probe.h"

#include "support/onnx_file.h"
#include "support/scratch.h"
#include "support/stateful.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define ON_FAR "backends=far far.traffic=1 "
#define STATE " 320 bytes"
_Static_assert(STATE_BYTES == 320, "STATE spells the size");

static void expect_traffic(size_t up, size_t down)
{
    ck_assert_msg(event_count("up" STATE) == up && event_count("down" STATE) == down, "%s",
                  events());
    forget_events();
}

static float run_scalar(plait_session *session, float value)
{
    return *(const float *)RUN(session, &value);
}

START_TEST(variables_cross_once)
{
    plait_session *session = mock_session(accumulating_graph(), ON_FAR);
    for (int round = 0; round < 2; round++) {
        for (int i = 1; i <= 4; i++)
            ck_assert_float_eq(run_scalar(session, 2), 2.0F * (float)i);
        expect_traffic(1, 0);
        ASSERT_OK(plait_session_reset(session, &err));
    }
    plait_session_free(session);
}
END_TEST

static const char *const divided[] = { ON_FAR "ops.READ_VARIABLE=reference",
                                       ON_FAR "ops.ASSIGN_VARIABLE=reference" };

START_TEST(two_backends_share_a_variable)
{
    plait_session *session = mock_session(accumulating_graph(), divided[_i]);
    for (int i = 1; i <= 4; i++)
        ck_assert_float_eq(run_scalar(session, 2), 2.0F * (float)i);
    plait_session_free(session);
}
END_TEST

START_TEST(check_sees_a_variable_on_the_device)
{
    plait_session *session = mock_session(accumulating_graph(), ON_FAR);
    ck_assert_float_eq(run_scalar(session, 2), 2);
    ck_assert(cJSON_IsTrue(at(check_of(session), "passed")));
    ck_assert_float_eq(run_scalar(session, 2), 6);
    plait_session_free(session);
}
END_TEST

/* It is slow enough on the CPU for plait to choose the device. */
static plait_graph *heavy_recurrence(void)
{
    enum { SIDE = 384 };
    const plait_tensor *square = TENSOR(PLAIT_F32, SHAPE(SIDE, SIDE));
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, square), weights = noise(g, square);
    const int32_t state =
        plait_graph_tensor(g, TENSOR(PLAIT_F32, SHAPE(SIDE, SIDE), .variable = true));
    const int32_t y = OP(g, RNN, OP(g, BATCH_MATMUL, x, x), weights, weights,
                         noise(g, TENSOR(PLAIT_F32, SHAPE(SIDE))), state);
    plait_graph_output(g, y);
    return g;
}

START_TEST(a_child_goes_on_from_the_state_of_a_device_that_plait_chose)
{
    plait_session *session = mock_session(heavy_recurrence(), "threads=1");
    run_on_noise(session);
    ck_assert_str_eq(column(plan_of(session), "nodes", "backend"), "far far");
    const pid_t child = fork();
    if (!child)
        _exit(plait_session_run(session, NULL) == PLAIT_OK ? EXIT_SUCCESS : EXIT_FAILURE);
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    plait_session_free(session);
}
END_TEST

static float run_loop(plait_session *session, int32_t count, float last)
{
    const float x[STATE_WIDTH] = { [STATE_WIDTH - 1] = last };
    return *(const float *)RUN(session, &count, x);
}

START_TEST(what_a_loop_carries_crosses_once)
{
    plait_session *session = mock_session(looping_graph(), ON_FAR);
    for (int32_t count = 0; count < 7; count += 3) {
        ck_assert_float_eq(run_loop(session, count, (float)count + 1), (count + 1) * (count + 1));
        ck_assert_uint_le(event_count("up" STATE), 2);
        ck_assert_uint_eq(event_count("down" STATE), 0);
        forget_events();
    }
    plait_session_free(session);
}
END_TEST

START_TEST(the_host_can_read_what_a_loop_left_on_the_device)
{
    plait_session *session = mock_session(looping_graph(), ON_FAR "ops.REDUCE_MAX=reference");
    for (int round = 1; round <= 3; round++)
        ck_assert_float_eq(run_loop(session, 4, (float)round), 5.0F * (float)round);
    plait_session_free(session);
}
END_TEST

static plait_buffer *attach_cache(plait_session *session)
{
    plait_buffer *cache;
    ASSERT_OK(plait_buffer_new(session, STATE_BYTES, &cache, &err));
    ASSERT_OK(plait_session_attach_input(session, 0, cache, &err));
    ASSERT_OK(plait_session_attach_output(session, 0, cache, &err));
    return cache;
}

static const struct cache_case {
    const char *settings;
    size_t up, down;
} cache_cases[] = {
    { ON_FAR, 0, 0 },
    { ON_FAR "ops.DYNAMIC_UPDATE_SLICE=reference", 3, 3 },
    { "backends=near", 0, 0 },
};

START_TEST(an_attached_cache_is_updated)
{
    const struct cache_case *c = &cache_cases[_i];
    plait_session *session = mock_session(caching_graph(), c->settings);
    plait_buffer *cache = attach_cache(session);
    forget_events();
    ck_assert_float_eq(cache_row(session, 1, 1), 16);
    ck_assert_float_eq(cache_row(session, 4, 2), 48);
    ck_assert_float_eq(cache_row(session, 1, 3), 80);
    ck_assert_uint_ge(event_count("up" STATE), c->up);
    ck_assert_uint_eq(event_count("down" STATE), c->down);
    ck_assert_ptr_null(plait_session_output_data(session, 0));
    ASSERT_OK(plait_buffer_write(cache, &(float){ 100 }, sizeof(float), &err));
    ck_assert_float_eq(cache_row(session, 4, 0), 148);
    plait_session_free(session);
    float values[STATE_WIDTH];
    ASSERT_OK(plait_buffer_read(cache, values, sizeof values, &err));
    ck_assert(values[0] == 100 && values[1] == 0 && values[16] == 3);
    plait_buffer_free(cache);
}
END_TEST

START_TEST(a_detached_port_is_on_the_host_again)
{
    plait_session *session = mock_session(caching_graph(), ON_FAR);
    plait_buffer *cache = attach_cache(session);
    ck_assert_float_eq(cache_row(session, 0, 1), 16);
    ASSERT_OK(plait_session_attach_output(session, 0, NULL, &err));
    ck_assert_float_eq(cache_row(session, 1, 2), 48);
    ck_assert_float_eq(((const float *)plait_session_output_data(session, 0))[16], 2);
    ASSERT_OK(plait_session_attach_input(session, 0, NULL, &err));
    plait_buffer_free(cache);
    ck_assert_float_eq(cache_row(session, 1, 2), 32);
    plait_session_free(session);
}
END_TEST

START_TEST(inputs_of_two_sizes_may_share_a_buffer)
{
    plait_graph *graph = plait_graph_new();
    for (int32_t count = 2; count <= 4; count += 2) {
        const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(count)));
        plait_graph_output(graph, APPLY(graph, PLAIT_OP_NEG, NULL, TENSOR(PLAIT_F32), x));
    }
    plait_session *session = mock_session(graph, ON_FAR "ops.NEG=reference");
    plait_buffer *shared;
    const float values[] = { 1, 2, 3, 4 };
    ASSERT_OK(plait_buffer_new(session, sizeof values, &shared, &err));
    ASSERT_OK(plait_buffer_write(shared, values, sizeof values, &err));
    for (size_t i = 0; i < 2; i++)
        ASSERT_OK(plait_session_attach_input(session, i, shared, &err));
    ASSERT_OK(plait_session_run(session, &err));
    ck_assert_float_eq(((const float *)plait_session_output_data(session, 1))[3], -4);
    plait_session_free(session);
    plait_buffer_free(shared);
}
END_TEST

START_TEST(misuse_of_a_buffer_is_named)
{
    plait_session *session = mock_session(caching_graph(), ON_FAR);
    plait_session *other = mock_session(caching_graph(), "backends=near");
    plait_buffer *small;
    const plait_memory memory = { sizeof memory, PLAIT_MEMORY_DMA_BUF, .bytes = 4 };
    ASSERT_FAILS(plait_buffer_from_memory(other, &memory, &small, &err), PLAIT_UNAVAILABLE,
                 "no backend that imports");
    ASSERT_FAILS(plait_buffer_new(session, 0, &small, &err), PLAIT_BAD_ARGUMENT, "0 bytes");
    ASSERT_OK(plait_buffer_new(session, 8, &small, &err));
    ASSERT_FAILS(plait_buffer_read(small, (char[9]){ 0 }, 9, &err), PLAIT_BAD_ARGUMENT, "9 bytes");
    ASSERT_FAILS(plait_session_attach_input(session, 0, small, &err), PLAIT_BAD_ARGUMENT,
                 "takes 320 bytes");
    ASSERT_FAILS(plait_session_attach_input(other, 2, small, &err), PLAIT_BAD_ARGUMENT,
                 "another model");
    ASSERT_OK(plait_session_attach_output(session, 0, small, &err));
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_BAD_ARGUMENT, "its buffer has 8");
    plait_session_free(session);
    plait_session_free(other);
    plait_buffer_free(small);
}
END_TEST

enum { PIECES = 16 }; /* So many sizes are large enough to stay on a device. */

START_TEST(a_macro_reads_sizes_that_a_device_computed)
{
    const proto file = onnx_model(
        17, PROTO(onnx_node_of("Abs", "given", "sizes", NO_FIELDS),
                  onnx_node_of("Split", "x sizes", "a b c d e f g h i j k l m n o p", NO_FIELDS),
                  onnx_input_of("x", ONNX_FLOAT, "20"), onnx_input_of("given", ONNX_INT64, "16"),
                  onnx_output_of("b", ONNX_FLOAT, "length")));
    plait_settings *settings = mock_settings(ON_FAR);
    plait_model *model;
    ASSERT_OK(plait_model_open(scratch_file("m", file.data, file.bytes), settings, &model, &err));
    plait_session *session = session_of(model);
    const float x[20] = { 10, 11, 12, 13, 14, 15 };
    RUN(session, x, ((int64_t[PIECES]){ 1, -2, [PIECES - 1] = 17 }));
    EXPECT(session, 0, 11, 12);
    RUN(session, x, ((int64_t[PIECES]){ -3, 3, [PIECES - 1] = 14 }));
    EXPECT(session, 0, 13, 14, 15);
    plait_session_free(session);
    plait_model_free(model);
    plait_settings_free(settings);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("tensors on a device");
    ADD_TEST(suite, variables_cross_once);
    ADD_TABLE_TEST(suite, two_backends_share_a_variable, divided);
    ADD_TEST(suite, check_sees_a_variable_on_the_device);
    ADD_TEST(suite, a_child_goes_on_from_the_state_of_a_device_that_plait_chose);
    ADD_TEST(suite, what_a_loop_carries_crosses_once);
    ADD_TEST(suite, the_host_can_read_what_a_loop_left_on_the_device);
    ADD_TEST(suite, a_macro_reads_sizes_that_a_device_computed);
    ADD_TABLE_TEST(suite, an_attached_cache_is_updated, cache_cases);
    ADD_TEST(suite, a_detached_port_is_on_the_host_again);
    ADD_TEST(suite, inputs_of_two_sizes_may_share_a_buffer);
    ADD_TEST(suite, misuse_of_a_buffer_is_named);
    return suite;
}
