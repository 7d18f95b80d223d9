/* What the reference does around its kernels: scratch, constants, variables and errors. */
#include "support/graphs.h"
#include "support/suite.h"

#include <stdlib.h>

static const char settings[] = "backends=reference strict=true";

/* Each link reads the two before it, so room that is reused a step early changes the sum. */
START_TEST(intermediates_live_until_their_last_reader)
{
    plait_graph *graph = plait_graph_new();
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(2)));
    const int32_t early = APPLY(graph, PLAIT_OP_NEG, NULL, TENSOR(PLAIT_F32), x);
    int32_t older = x, newer = x;
    for (int link = 0; link < 10; link++) {
        const int32_t sum = APPLY(graph, PLAIT_OP_ADD, NULL, TENSOR(PLAIT_F32), older, newer);
        older = newer;
        newer = sum;
    }
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_ADD, NULL, TENSOR(PLAIT_F32), newer, early));
    plait_session *session = session_from(graph, settings);
    RUN(session, (const float[]){ 1, 2 });
    assert_output_near(session, 0, 0, LIST(float, 143, 286));
    plait_session_free(session);
}
END_TEST

START_TEST(stored_constants_are_decoded_for_every_shape)
{
    plait_graph *graph = plait_graph_new();
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(1, 2)));
    const int32_t stored = plait_graph_constant(graph, TENSOR(PLAIT_I8, SHAPE(2), QUANT(0.5F, 1)),
                                                (const int8_t[]){ 3, -3 });
    const int32_t real = APPLY(graph, PLAIT_OP_DEQUANTIZE, NULL, TENSOR(PLAIT_F32), stored);
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_MUL, NULL, TENSOR(PLAIT_F32), x, real));
    plait_session *session = session_from(graph, settings);
    RUN(session, (const float[]){ 1, 2 });
    assert_output_near(session, 0, 0, LIST(float, 1, -4));
    ASSERT_OK(plait_session_resize(session, 0, 2, (const int32_t[]){ 2, 1 }, &err));
    RUN(session, (const float[]){ 1, 2 });
    assert_output_near(session, 0, 0, LIST(float, 1, -2, 2, -4));
    plait_session_free(session);
}
END_TEST

/* Past 256 elements, an 8-bit function goes through a table. */
START_TEST(a_long_quantised_tensor_gives_the_same_function)
{
    enum { LENGTH = 300 };
    int8_t x[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        x[i] = (int8_t)(i % 256 - 128);
    plait_graph *graph = plait_graph_new();
    const int32_t in = plait_graph_input(graph, TENSOR(PLAIT_I8, SHAPE(LENGTH), QUANT(1, 3)));
    plait_graph_output(graph,
                       APPLY(graph, PLAIT_OP_ABS, NULL, TENSOR(PLAIT_I8, QUANT(1, -128)), in));
    plait_session *session = session_from(graph, settings);
    const int8_t *y = RUN(session, x);
    for (int i = 0; i < LENGTH; i++)
        ck_assert_int_eq(y[i], abs(x[i] - 3) - 128);
    plait_session_free(session);
}
END_TEST

static int32_t sum_handle(plait_graph *graph)
{
    return graph_apply(graph, PLAIT_OP_VAR_HANDLE, &(plait_attrs){ .name = "sum" },
                       TENSOR(PLAIT_RESOURCE), NULL, 0);
}

static void assign_sum(plait_graph *graph, int32_t value)
{
    plait_graph_node(graph, PLAIT_OP_ASSIGN_VARIABLE, NULL, LIST(int32_t, sum_handle(graph), value),
                     NULL, 0);
}

START_TEST(a_variable_carries_a_sum_between_runs)
{
    plait_graph *graph = plait_graph_new();
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(2)));
    plait_graph_node(graph, PLAIT_OP_CALL_ONCE, &(plait_attrs){ .subgraph = { 1 } }, NULL, 0, NULL,
                     0);
    const int32_t before =
        APPLY(graph, PLAIT_OP_READ_VARIABLE, NULL, TENSOR(PLAIT_F32, SHAPE(2)), sum_handle(graph));
    assign_sum(graph, APPLY(graph, PLAIT_OP_ADD, NULL, TENSOR(PLAIT_F32), before, x));
    plait_graph_output(graph, before);
    (void)plait_graph_subgraph(graph);
    assign_sum(graph,
               plait_graph_constant(graph, TENSOR(PLAIT_F32, SHAPE(2)), (const float[]){ 100, 0 }));
    plait_session *session = session_from(graph, settings);
    for (int run = 0; run < 3; run++)
        RUN(session, (const float[]){ 1, 10 });
    assert_output_near(session, 0, 0, LIST(float, 102, 20));
    plait_session_free(session);
}
END_TEST

START_TEST(a_bad_value_names_its_operator_and_spoils_nothing)
{
    plait_graph *graph = plait_graph_new();
    const int32_t index = plait_graph_input(graph, TENSOR(PLAIT_I32));
    const int32_t table =
        plait_graph_constant(graph, TENSOR(PLAIT_F32, SHAPE(2)), (const float[]){ 5, 6 });
    const int32_t negated = APPLY(graph, PLAIT_OP_NEG, NULL, TENSOR(PLAIT_I32), index);
    plait_graph_output(graph,
                       APPLY(graph, PLAIT_OP_GATHER, NULL, TENSOR(PLAIT_F32), table, negated));
    plait_session *session = session_from(graph, settings);
    const int32_t bad = -2, good = -1;
    ASSERT_OK(plait_session_bind_input(session, 0, &bad, sizeof bad, &err));
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_BAD_INPUT, "operator 1 (GATHER): index 2");
    RUN(session, &good);
    assert_output_near(session, 0, 0, LIST(float, 6));
    plait_session_free(session);
}
END_TEST

/* Kernels trust what shape inference checked, so it must see each run's values. */
START_TEST(a_bound_is_checked_again_when_only_its_value_changes)
{
    plait_graph *graph = plait_graph_new();
    const int32_t start = plait_graph_input(graph, TENSOR(PLAIT_I32, SHAPE(1)));
    const int32_t x =
        plait_graph_constant(graph, TENSOR(PLAIT_F32, SHAPE(3)), (const float[]){ 5, 6, 7 });
    const int32_t size = plait_graph_constant(graph, TENSOR(PLAIT_I32, SHAPE(1)), &(int32_t){ 2 });
    plait_graph_output(graph,
                       APPLY(graph, PLAIT_OP_SLICE, NULL, TENSOR(PLAIT_F32), x, start, size));
    plait_session *session = session_from(graph, settings);
    RUN(session, &(int32_t){ 0 });
    RUN(session, &(int32_t){ 1 });
    assert_output_near(session, 0, 0, LIST(float, 6, 7));
    const int32_t too_far = 2;
    ASSERT_OK(plait_session_bind_input(session, 0, &too_far, sizeof too_far, &err));
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_BAD_INPUT, "reaches outside");
    plait_session_free(session);
}
END_TEST

START_TEST(unseeded_sessions_draw_different_numbers)
{
    float drawn[2][4];
    for (int i = 0; i < 2; i++) {
        plait_graph *graph = plait_graph_new();
        const int32_t shape = plait_graph_input(graph, TENSOR(PLAIT_I32, SHAPE(1)));
        plait_graph_output(graph,
                           APPLY(graph, PLAIT_OP_RANDOM_UNIFORM, NULL, TENSOR(PLAIT_F32), shape));
        plait_session *session = session_from(graph, settings);
        memcpy(drawn[i], RUN(session, &(int32_t){ 4 }), sizeof drawn[i]);
        plait_session_free(session);
    }
    ck_assert_mem_ne(drawn[0], drawn[1], sizeof drawn[0]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("reference program");
    ADD_TEST(suite, intermediates_live_until_their_last_reader);
    ADD_TEST(suite, stored_constants_are_decoded_for_every_shape);
    ADD_TEST(suite, a_long_quantised_tensor_gives_the_same_function);
    ADD_TEST(suite, a_variable_carries_a_sum_between_runs);
    ADD_TEST(suite, a_bad_value_names_its_operator_and_spoils_nothing);
    ADD_TEST(suite, a_bound_is_checked_again_when_only_its_value_changes);
    ADD_TEST(suite, unseeded_sessions_draw_different_numbers);
    return suite;
}
