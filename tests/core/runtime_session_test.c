/* Buffers, resizing, folding and the sharing of a model. */
#include "tests/core/mock/probe.h"

#include <fenv.h>
#include <pthread.h>

#define PAIR TENSOR(PLAIT_F32, .name = "x", SHAPE(2))

static const float pair[] = { 1, -2 };

/* y = reverse(x) * 3, which goes wrong if it is computed in place. */
static plait_graph *reversal(void)
{
    plait_graph *g = plait_graph_new();
    const int32_t tripled = OP(g, MUL, plait_graph_input(g, PAIR), number(g, 3));
    plait_graph_output(
        g, OP(g, ADD, OP(g, REVERSE_V2, tripled, INTEGERS(g, 0)), OP(g, ZEROS_LIKE, 0)));
    return g;
}

START_TEST(outputs_may_be_anything)
{
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, PAIR), y = OP(g, NEG, x);
    const int32_t stored =
        plait_graph_constant(g, TENSOR(PLAIT_I8, SHAPE(2), QUANT(0.5F, 1)), (int8_t[]){ 3, 9 });
    const int32_t outputs[] = {
        x, y, y, OP(g, MUL, y, y), number(g, 7), OP(g, DEQUANTIZE, stored)
    };
    float bound[6][2];
    for (size_t i = 0; i < 6; i++)
        plait_graph_output(g, outputs[i]);
    plait_session *session = mock_session(g, "backends=near");
    for (size_t i = 0; _i && i < 6; i++)
        ASSERT_OK(plait_session_bind_output(session, i, bound[i], sizeof bound[i], &err));
    (void)RUN(session, (float[]){ 0, 0 });
    (void)RUN(session, pair);
    EXPECT(session, 0, 1, -2);
    EXPECT(session, 1, -1, 2);
    EXPECT(session, 2, -1, 2);
    EXPECT(session, 3, 1, 4);
    EXPECT(session, 4, 7);
    EXPECT(session, 5, 1, 4);
    ck_assert_int_eq(plait_session_output_data(session, 2) == bound[2], _i);
    plait_session_free(session);
}
END_TEST

static const struct layout {
    const char *why;
    size_t input_offset, output_offset;
} layouts[] = {
    { "aligned for one element only", 4, 20 },
    { "input not aligned", 1, 20 },
    { "output not aligned", 4, 21 },
    { "in place", 4, 4 },
    { "overlapping", 4, 8 },
};

START_TEST(bound_buffers_may_lie_anywhere)
{
    const struct layout *row = &layouts[_i];
    float memory[8], got[2];
    char *input = (char *)memory + row->input_offset, *output = (char *)memory + row->output_offset;
    plait_session *session = mock_session(reversal(), "backends=near ops.REVERSE_V2=reference");
    ASSERT_OK(plait_session_bind_input(session, 0, input, sizeof pair, &err));
    ASSERT_OK(plait_session_bind_output(session, 0, output, sizeof pair, &err));
    for (int run = 1; run <= 2; run++) {
        memcpy(input, (float[]){ (float)run, 5 }, sizeof pair);
        ASSERT_OK(plait_session_run(session, &err));
        memcpy(got, output, sizeof got);
        ck_assert_msg(got[0] == 15 && got[1] == 3 * run, "%s: got %g, %g", row->why, got[0],
                      got[1]);
    }
    plait_session_free(session);
}
END_TEST

START_TEST(an_offered_buffer_is_used_while_the_output_fits)
{
    plait_graph *g = plait_graph_new();
    const int32_t limit = plait_graph_input(g, TENSOR(PLAIT_F32));
    plait_graph_output(g, OP(g, RANGE, number(g, 1), limit, number(g, 1)));
    plait_session *session = mock_session(g, "backends=reference");
    float memory[3] = { 0, 0, -1 };
    ASSERT_OK(plait_session_offer_output(session, 0, memory, 2 * sizeof(float), &err));
    ck_assert_ptr_eq(RUN(session, (float[]){ 3 }), memory);
    EXPECT(session, 0, 1, 2);
    ck_assert_ptr_ne(RUN(session, (float[]){ 4 }), memory);
    EXPECT(session, 0, 1, 2, 3);
    ck_assert(memory[2] == -1);
    ck_assert_ptr_eq(RUN(session, (float[]){ 2 }), memory);
    EXPECT(session, 0, 1);

    const float four = 4;
    ASSERT_OK(plait_session_bind_input(session, 0, &four, sizeof four, &err));
    ASSERT_OK(plait_session_bind_output(session, 0, memory, 2 * sizeof(float), &err));
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_BAD_ARGUMENT, "its buffer has 8");
    plait_session_free(session);
}
END_TEST

START_TEST(mistakes_say_what_is_wanted)
{
    plait_session *session = mock_session(reversal(), "backends=near");
    float small;
    size_t index;
    ASSERT_FAILS(plait_session_bind_input(session, 0, pair, 4, &err), PLAIT_BAD_ARGUMENT,
                 "'x' is float32 [2], which takes 8 bytes, but 4");
    ASSERT_FAILS(plait_session_bind_input(session, 1, pair, 8, &err), PLAIT_BAD_ARGUMENT,
                 "no input 1");
    ASSERT_FAILS(plait_session_find_input(session, "y", &index, &err), PLAIT_BAD_ARGUMENT,
                 "it has 'x'");
    ASSERT_FAILS(plait_session_select(session, "serve", &err), PLAIT_BAD_ARGUMENT, "it has none");
    ASSERT_FAILS(plait_session_resize(session, 0, 1, (int32_t[]){ -1 }, &err), PLAIT_BAD_INPUT,
                 "negative");
    ASSERT_FAILS(plait_session_wait(session, &err), PLAIT_BAD_ARGUMENT, "no run");
    ASSERT_OK(plait_session_bind_output(session, 0, &small, sizeof small, &err));
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_BAD_ARGUMENT, "its buffer has 4");
    ck_assert_ptr_null(plait_session_output_data(session, 0));
    ASSERT_OK(plait_session_bind_output(session, 0, NULL, 0, &err));
    ASSERT_OK(plait_session_resize(session, 0, 0, NULL, &err));
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_BAD_INPUT,
                 "'x' is given as float32 [] where the model has float32 [2]");
    ck_assert_int_eq(plait_session_run(session, NULL), PLAIT_BAD_INPUT);
    ASSERT_OK(plait_session_resize(session, 0, 1, (int32_t[]){ 2 }, &err));
    (void)RUN(session, pair);
    EXPECT(session, 0, -6, 3);
    plait_session_free(session);
}
END_TEST

static void prepare_for_length(plait_session *session, int32_t length)
{
    ASSERT_OK(plait_session_resize(session, 0, 1, &length, &err));
    ASSERT_OK(plait_session_prepare(session, &err));
    ck_assert_int_eq(plait_session_output(session, 0)->dim[0], length);
}

START_TEST(shapes_and_weights_are_shared_and_bounded)
{
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, PAIR);
    const int32_t half =
        plait_graph_constant(g, TENSOR(PLAIT_F16, SHAPE(1, 1)), &(uint16_t){ 0x4000 });
    const int32_t two = OP(g, RESHAPE, OP(g, DEQUANTIZE, half), INTEGERS(g, 1));
    plait_graph_output(g, OP(g, ADD, OP(g, MUL, x, two), OP(g, NEG, two)));
    plait_model *model;
    ASSERT_OK(try_model(g, "backends=near strict=true shape_cache=2", &model, &err));
    plait_graph_free(g);
    plait_session *first = session_of(model), *second = session_of(model);
    plait_model_free(model);

    for (int32_t i = 0; i < 6; i++)
        prepare_for_length(i < 4 ? first : second, 2 + i % 2);
    ck_assert_uint_eq(event_count("near: compile"), 2);
    prepare_for_length(first, 4);
    prepare_for_length(first, 2);
    ck_assert_uint_eq(event_count("near: compile"), 4);
    ck_assert_uint_eq(event_count("near: pack"), 2);
    ASSERT_CONTAINS(events(), "stored form");
    ck_assert_str_eq(column(plan_of(first), "nodes", "backend"), "- - near - near");
    (void)RUN(first, pair);
    EXPECT(first, 0, 0, -6);
    plait_session_free(first);
    ck_assert_uint_eq(event_count("near: unpack"), 0);
    plait_session_free(second);
    ck_assert_uint_eq(event_count("near: unpack"), 2);
}
END_TEST

static const struct cut_row {
    const char *why;
    int32_t nodes;
    size_t compiled_again;
} cuts[] = {
    { "small stages after a cut outnumber shape_cache", 4, 0 },
    { "large ones do not", 2000, 3 },
};

START_TEST(large_stages_after_a_cut_are_few)
{
    plait_graph *g = plait_graph_new();
    const int32_t limit = plait_graph_input(g, TENSOR(PLAIT_F32));
    int32_t y = OP(g, RANGE, number(g, 1), limit, number(g, 1));
    for (int32_t i = 0; i < cuts[_i].nodes; i++)
        y = OP(g, NEG, y);
    plait_graph_output(g, y);
    plait_session *session = mock_session(g, "backends=near shape_cache=2");
    for (int round = 0; round < 2; round++) {
        forget_events();
        for (int end = 2; end <= 4; end++)
            (void)RUN(session, (float[]){ (float)end });
        EXPECT(session, 0, 1, 2, 3);
    }
    ck_assert_msg(event_count("near: compile") == cuts[_i].compiled_again, "%s", cuts[_i].why);
    plait_session_free(session);
}
END_TEST

START_TEST(shape_arithmetic_folds_but_large_results_do_not)
{
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, PAIR);
    const int32_t shape = APPLY(g, PLAIT_OP_SHAPE, NULL, TENSOR(PLAIT_I32), x);
    const int32_t column_shape =
        APPLY(g, PLAIT_OP_CONCATENATION, NULL, TENSOR(PLAIT_I32), shape, INTEGERS(g, 1));
    plait_graph_output(g, OP(g, RESHAPE, x, column_shape));
    plait_graph_output(g, OP(g, FILL, INTEGERS(g, 1 << 20), number(g, 1)));
    (void)OP(g, NEG, x);
    plait_session *session = mock_session(g, "backends=near strict=true");
    prepare_for_length(session, 5);
    ck_assert_str_eq(column(plan_of(session), "nodes", "backend"), "- - near near -");
    ASSERT_CONTAINS(at(plan_of(session), "nodes/4/reason")->valuestring, "nothing needs");
    plait_session_free(session);
}
END_TEST

START_TEST(empty_tensors_never_reach_a_plugin)
{
    plait_graph *g = plait_graph_new();
    const int32_t empty = OP(g, NEG, plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(0))));
    const int32_t x = plait_graph_input(g, PAIR);
    plait_graph_output(g, OP(g, CONCATENATION, empty, x, x));
    plait_graph_output(g, OP(g, SUM, empty, INTEGERS(g, 0)));
    plait_graph_output(
        g, OP(g, PADV2, empty,
              plait_graph_constant(g, TENSOR(PLAIT_I32, SHAPE(1, 2)), (int32_t[]){ 1, 0 }),
              OP(g, SUM, x, INTEGERS(g, 0))));
    plait_graph_output(g, empty);
    plait_session *session = mock_session(g, "backends=near strict=true");
    (void)RUN(session, NULL, pair);
    EXPECT(session, 0, 1, -2, 1, -2);
    EXPECT(session, 1, 0);
    EXPECT(session, 2, -1);
    ck_assert_ptr_nonnull(plait_session_output_data(session, 3));
    ck_assert_str_eq(column(plan_of(session), "nodes", "backend"), "- near - near reference");
    plait_session_free(session);
}
END_TEST

START_TEST(callers_rounding_mode_is_kept_and_ignored)
{
    plait_graph *g = plait_graph_new();
    plait_graph_output(g, OP(g, ADD, plait_graph_input(g, PAIR), number(g, 0x1p-30F)));
    plait_session *session = mock_session(g, "backends=reference");
    ck_assert_int_eq(fesetround(FE_UPWARD), 0);
    (void)RUN(session, pair);
    ck_assert_int_eq(fegetround(), FE_UPWARD);
    EXPECT(session, 0, 1, -2);
    volatile float denormal = 0x1p-140F;
    ck_assert(denormal * 2 > 0);
    plait_session_free(session);
}
END_TEST

static void *serve(void *model)
{
    plait_session *session = session_of(model);
    for (int32_t i = 0; i < 40; i++) {
        const int32_t length = 1 + i % 5;
        ASSERT_OK(plait_session_resize(session, 0, 1, &length, &err));
        const float *got = RUN(session, (float[]){ 1, 2, 3, 4, 5 });
        ck_assert(got[0] == 3.0F * (float)length);
    }
    plait_session_free(session);
    return NULL;
}

START_TEST(sessions_on_threads_share_a_model)
{
    plait_graph *g = reversal();
    plait_model *model;
    pthread_t threads[4];
    ASSERT_OK(try_model(g, "backends=near ops.MUL=far shape_cache=2", &model, &err));
    plait_graph_free(g);
    for (size_t i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, serve, model), 0);
    for (size_t i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
    plait_model_free(model);
}
END_TEST

START_TEST(a_started_run_ends_at_wait)
{
    plait_session *session = mock_session(reversal(), "backends=far");
    ASSERT_OK(plait_session_bind_input(session, 0, pair, sizeof pair, &err));
    ASSERT_OK(plait_session_start(session, &err));
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_BAD_ARGUMENT, "not waited for");
    ASSERT_OK(plait_session_wait(session, &err));
    EXPECT(session, 0, -6, 3);
    const float other[] = { 1, 2 };
    ASSERT_OK(plait_session_bind_input(session, 0, other, sizeof other, &err));
    ASSERT_OK(plait_session_start(session, &err));
    ASSERT_OK(plait_session_wait(session, &err));
    EXPECT(session, 0, 6, 3);
    ASSERT_OK(plait_session_start(session, &err));
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("runtime_session");
    add_test_rows(suite, outputs_may_be_anything, 2);
    ADD_TABLE_TEST(suite, bound_buffers_may_lie_anywhere, layouts);
    ADD_TEST(suite, an_offered_buffer_is_used_while_the_output_fits);
    ADD_TEST(suite, mistakes_say_what_is_wanted);
    ADD_TEST(suite, shapes_and_weights_are_shared_and_bounded);
    ADD_TABLE_TEST(suite, large_stages_after_a_cut_are_few, cuts);
    ADD_TEST(suite, shape_arithmetic_folds_but_large_results_do_not);
    ADD_TEST(suite, empty_tensors_never_reach_a_plugin);
    ADD_TEST(suite, callers_rounding_mode_is_kept_and_ignored);
    ADD_TEST(suite, sessions_on_threads_share_a_model);
    ADD_TEST(suite, a_started_run_ends_at_wait);
    return suite;
}
