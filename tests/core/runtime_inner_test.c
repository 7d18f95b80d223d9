/* Inner tensors as outputs, their shapes, and the variables of recurrent layers. */
#include "tests/core/mock/probe.h"

static const char on_near[] = "backends=near strict=true";

static void choose(plait_session *session, const int32_t *tensors, size_t count)
{
    ASSERT_OK(plait_session_choose_outputs(session, tensors, count, &err));
}

static void assert_shape(const plait_session *session, int32_t tensor, const int32_t *dim,
                         size_t rank)
{
    plait_tensor described = { .size = sizeof described };
    ASSERT_OK(plait_session_describe(session, tensor, &described, &err));
    ck_assert_int_eq(described.rank, (int32_t)rank);
    ck_assert_mem_eq(described.dim, dim, rank * sizeof *dim);
}

/* The tensors of `chain`, in the order that it makes them. */
enum { X, NEGATED, SQUARED, SUM, DEAD, UNREAD, UNWRITTEN };

static plait_graph *chain(void)
{
    plait_graph *g = plait_graph_new();
    (void)plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(2), .name = "x"));
    (void)APPLY(g, PLAIT_OP_NEG, NULL, TENSOR(PLAIT_F32, .name = "negated"), X);
    (void)APPLY(g, PLAIT_OP_MUL, NULL, TENSOR(PLAIT_F32, .name = "twin"), NEGATED, NEGATED);
    (void)APPLY(g, PLAIT_OP_ADD, NULL, TENSOR(PLAIT_F32, .name = "twin"), SQUARED, X);
    (void)OP(g, SUB, NEGATED, X);
    (void)number(g, 7);
    (void)plait_graph_tensor(g, TENSOR(PLAIT_F32, SHAPE(2)));
    plait_graph_output(g, SUM);
    return g;
}

START_TEST(only_what_the_chosen_outputs_need_is_run)
{
    plait_session *session = mock_session(chain(), on_near);
    (void)RUN(session, (float[]){ 2, 3 });
    choose(session, OF(NEGATED));
    ASSERT_OK(plait_session_run(session, &err));
    EXPECT(session, 0, -2, -3);
    ck_assert_str_eq(plait_session_output_name(session, 0), "negated");
    ck_assert_str_eq(column(plan_of(session), "nodes", "backend"), "near - - -");

    choose(session, OF(SUM, DEAD, X, UNREAD, SQUARED, SQUARED));
    for (int run = 0; run < 2; run++) {
        ASSERT_OK(plait_session_run(session, &err));
        EXPECT(session, 0, 6, 12);
        EXPECT(session, 1, -4, -6);
        EXPECT(session, 2, 2, 3);
        EXPECT(session, 3, 7);
        EXPECT(session, 4, 4, 9);
        EXPECT(session, 5, 4, 9);
    }

    choose(session, NONE);
    ASSERT_OK(plait_session_run(session, &err));
    ck_assert_uint_eq(plait_session_output_count(session), 1);
    EXPECT(session, 0, 6, 12);
    plait_session_free(session);
}
END_TEST

START_TEST(a_bad_choice_changes_nothing)
{
    plait_session *session = mock_session(chain(), on_near);
    int32_t found;
    ASSERT_OK(plait_session_find_tensor(session, "negated", &found, &err));
    ck_assert_int_eq(found, NEGATED);
    ASSERT_FAILS(plait_session_find_tensor(session, "twin", &found, &err), PLAIT_BAD_ARGUMENT,
                 "2 and 3 are both named");
    ASSERT_FAILS(plait_session_choose_outputs(session, OF(X, -1), &err), PLAIT_BAD_ARGUMENT,
                 "no tensor -1");
    ASSERT_FAILS(plait_session_choose_outputs(session, OF(UNWRITTEN), &err), PLAIT_BAD_ARGUMENT,
                 "no operator writes");
    (void)RUN(session, (float[]){ 2, 3 });
    EXPECT(session, 0, 6, 12);
    plait_session_free(session);
}
END_TEST

START_TEST(sessions_share_a_choice_and_keep_it_while_others_come_and_go)
{
    plait_graph *g = chain();
    plait_model *model;
    ASSERT_OK(try_model(g, "backends=near shape_cache=1", &model, &err));
    plait_session *steady = session_of(model), *fickle = session_of(model);
    choose(steady, OF(SQUARED));
    (void)RUN(steady, (float[]){ 2, 3 });
    forget_events();
    choose(fickle, OF(SQUARED));
    (void)RUN(fickle, (float[]){ 4, 5 });
    ck_assert_ptr_null(strstr(events(), "compile"));
    for (int32_t tensor = X; tensor <= DEAD; tensor++) {
        choose(fickle, &tensor, 1);
        ASSERT_OK(plait_session_run(fickle, &err));
    }
    ASSERT_CONTAINS(events(), "compile");
    (void)RUN(steady, (float[]){ 5, 6 });
    EXPECT(steady, 0, 25, 36);
    plait_model_free(model);
    plait_session_free(steady);
    plait_session_free(fickle);
    plait_graph_free(g);
}
END_TEST

START_TEST(an_operator_that_is_skipped_need_not_exist)
{
    plait_graph *g = chain();
    plait_graph_output(g, APPLY(g, PLAIT_OP_CUSTOM, ATTRS(.name = "Unheard"), F32, SUM));
    plait_session *session = mock_session(g, on_near);
    ASSERT_FAILS(plait_session_prepare(session, &err), PLAIT_UNSUPPORTED, "no backend can run");
    choose(session, OF(SUM));
    (void)RUN(session, (float[]){ 2, 3 });
    EXPECT(session, 0, 6, 12);
    plait_session_free(session);
}
END_TEST

START_TEST(shapes_follow_a_resize_and_the_data)
{
    plait_graph *g = chain();
    const int32_t found = APPLY(g, PLAIT_OP_WHERE, NULL, TENSOR(PLAIT_I64), SUM);
    plait_graph_output(g, APPLY(g, PLAIT_OP_NEG, NULL, TENSOR(PLAIT_I64), found));
    plait_session *session = mock_session(g, on_near);
    ASSERT_OK(plait_session_resize(session, 0, 1, (int32_t[]){ 3 }, &err));
    assert_shape(session, X, OF(3));
    ASSERT_OK(plait_session_prepare(session, &err));
    assert_shape(session, NEGATED, OF(3));
    (void)RUN(session, (float[]){ 1, 0, 2 });
    assert_shape(session, found, OF(2, 1));
    plait_session_free(session);
}
END_TEST

START_TEST(a_variable_is_read_set_and_resized)
{
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(1, 1)));
    const int32_t total = plait_graph_tensor(g, TENSOR(PLAIT_F32, SHAPE(1, 1), .variable = true));
    const int32_t one = plait_graph_constant(g, TENSOR(PLAIT_F32, SHAPE(1, 1)), &(float){ 1 });
    const int32_t bias = plait_graph_constant(g, TENSOR(PLAIT_F32, SHAPE(1)), &(float){ 0 });
    const int32_t negated = OP(g, NEG, x);
    plait_graph_output(g, OP(g, RNN, x, one, one, bias, total));
    plait_session *session = mock_session(g, on_near);
    void *data;
    ASSERT_FAILS(plait_session_variable(session, x, &data, &err), PLAIT_BAD_ARGUMENT,
                 "no operator's state");
    ASSERT_OK(plait_session_variable(session, total, &data, &err));
    float *state = data;
    *state = 10;
    (void)RUN(session, &(float){ 1 });
    EXPECT(session, 0, 11);
    *state += 100;
    choose(session, OF(negated));
    ASSERT_OK(plait_session_run(session, &err));
    ck_assert_float_eq(*state, 112);
    ASSERT_OK(plait_session_reset_variables(session, &err));
    ck_assert_float_eq(*state, 0);

    choose(session, NONE);
    ASSERT_OK(plait_session_resize(session, 0, 2, (int32_t[]){ 2, 1 }, &err));
    ASSERT_OK(plait_session_resize_variable(session, total, 2, (int32_t[]){ 2, 1 }, &err));
    (void)RUN(session, (float[]){ 1, 2 });
    ASSERT_OK(plait_session_reset(session, &err));
    assert_shape(session, total, OF(2, 1));
    for (int run = 0; run < 2; run++)
        ASSERT_OK(plait_session_run(session, &err));
    EXPECT(session, 0, 2, 4);
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("runtime_inner");
    ADD_TEST(suite, only_what_the_chosen_outputs_need_is_run);
    ADD_TEST(suite, a_bad_choice_changes_nothing);
    ADD_TEST(suite, sessions_share_a_choice_and_keep_it_while_others_come_and_go);
    ADD_TEST(suite, an_operator_that_is_skipped_need_not_exist);
    ADD_TEST(suite, shapes_follow_a_resize_and_the_data);
    ADD_TEST(suite, a_variable_is_read_set_and_resized);
    return suite;
}
