/* Control flow, state, tables, and shapes that depend on data. */
#include "tests/core/mock/probe.h"

#define PAIR TENSOR(PLAIT_F32, SHAPE(2))
#define INT TENSOR(PLAIT_I32)
#define BOOL TENSOR(PLAIT_BOOL)

static const char *const on_near = "backends=near strict=true";

static int32_t handle(plait_graph *g, plait_op op, const char *name)
{
    return graph_apply(g, op, ATTRS(.name = name), TENSOR(PLAIT_RESOURCE), NONE);
}

START_TEST(branches_may_give_different_shapes)
{
    plait_graph *g = plait_graph_new();
    const int32_t condition = plait_graph_input(g, BOOL), x = plait_graph_input(g, PAIR);
    plait_graph_output(
        g, OP(g, NEG, APPLY(g, PLAIT_OP_IF, ATTRS(.subgraph = { 1, 2 }), F32, condition, x)));
    (void)plait_graph_subgraph(g);
    plait_graph_output(g, plait_graph_input(g, F32));
    (void)plait_graph_subgraph(g);
    plait_graph_output(g, OP(g, TILE, plait_graph_input(g, F32), INTEGERS(g, 2)));
    plait_session *session = mock_session(g, on_near);
    ck_assert_str_eq(column(plan_of(session), "nodes", "pending"), "false true");
    for (int round = 0; round < 2; round++) {
        (void)RUN(session, &(bool){ true }, (float[]){ 1, 2 });
        EXPECT(session, 0, -1, -2);
        (void)RUN(session, &(bool){ false }, (float[]){ 1, 2 });
        EXPECT(session, 0, -1, -2, -1, -2);
    }
    ck_assert_uint_eq(event_count("near: compile"), 3);
    ck_assert_str_eq(column(plan_of(session), "nodes", "backend"), "core near");
    ck_assert_str_eq(column(plan_of(session), "partitions", "subgraph"), "0 2");
    ck_assert_str_eq(column(plan_of(session), "transfers", "cut"), "true false true true");
    plait_session_free(session);
}
END_TEST

static void loop_parameters(plait_graph *g)
{
    (void)plait_graph_subgraph(g);
    (void)plait_graph_input(g, INT);
    (void)plait_graph_input(g, F32);
    (void)plait_graph_input(g, F32);
}

/* while (count != 0) (count, a, b) = (count - 1, b, a joined to b, or just a) */
static plait_graph *loop(bool joins)
{
    plait_graph *g = plait_graph_new();
    const int32_t count = plait_graph_input(g, INT);
    const int32_t a = plait_graph_constant(g, TENSOR(PLAIT_F32, SHAPE(1)), &(float){ 1 });
    const int32_t b = OP(g, ADD, a, a);
    const int32_t results[] = { plait_graph_tensor(g, INT), plait_graph_tensor(g, F32),
                                plait_graph_tensor(g, F32) };
    NODE(g, WHILE, ATTRS(.subgraph = { 1, 2 }), OF(count, a, b), results, 3);
    plait_graph_output(g, results[2]);
    loop_parameters(g);
    plait_graph_output(g, APPLY(g, PLAIT_OP_NOT_EQUAL, NULL, BOOL, 0, integer(g, 0)));
    loop_parameters(g);
    plait_graph_output(g, APPLY(g, PLAIT_OP_SUB, NULL, INT, 0, integer(g, 1)));
    plait_graph_output(g, 2);
    plait_graph_output(g, joins ? OP(g, CONCATENATION, 1, 2) : 1);
    return g;
}

/* while (count != 0) (count, a, b) = (count - 1, a with b[0] at count, the a before or b) */
START_TEST(a_loop_updates_only_its_own_copy)
{
    plait_graph *g = plait_graph_new();
    const int32_t count = plait_graph_input(g, INT);
    const int32_t a = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(4)));
    const int32_t results[] = { plait_graph_tensor(g, INT), plait_graph_tensor(g, F32),
                                plait_graph_tensor(g, F32) };
    NODE(g, WHILE, ATTRS(.subgraph = { 1, 2 }), OF(count, a, a), results, 3);
    plait_graph_output(g, results[1]);
    plait_graph_output(g, results[2]);
    loop_parameters(g);
    plait_graph_output(g, APPLY(g, PLAIT_OP_NOT_EQUAL, NULL, BOOL, 0, integer(g, 0)));
    loop_parameters(g);
    plait_graph_output(g, APPLY(g, PLAIT_OP_SUB, NULL, INT, 0, integer(g, 1)));
    const int32_t first = OP(g, SLICE, 2, INTEGERS(g, 0), INTEGERS(g, 1));
    plait_graph_output(g, OP(g, DYNAMIC_UPDATE_SLICE, 1, first, 0));
    plait_graph_output(g, _i ? 1 : 2);
    plait_session *session = session_from(g, "backends=cpu strict=true");
    for (int round = 0; round < 2; round++) {
        (void)RUN(session, &(int32_t){ 3 }, (float[]){ 7, 1, 2, 3 });
        EXPECT(session, 0, 7, 7, 7, 7);
        EXPECT(session, 1, 7, 1, _i ? 7 : 2, _i ? 7 : 3);
    }
    plait_session_free(session);
}
END_TEST

START_TEST(loops_may_swap_and_grow_what_they_carry)
{
    plait_session *session = mock_session(loop(true), on_near);
    (void)RUN(session, &(int32_t){ 3 });
    EXPECT(session, 0, 1, 2, 2, 1, 2);
    (void)RUN(session, &(int32_t){ 0 });
    EXPECT(session, 0, 2);
    plait_session_free(session);
    session = mock_session(loop(false), on_near);
    (void)RUN(session, &(int32_t){ 5 });
    EXPECT(session, 0, 1);
    plait_session_free(session);
}
END_TEST

START_TEST(a_loops_profile_accounts_for_all_its_time)
{
    const bool joins = _i;
    plait_session *session = mock_session(loop(joins), on_near);
    plait_session_profile(session, true);
    for (int run = 0; run < 2; run++)
        (void)RUN(session, &(int32_t){ 6 });
    const cJSON *plan = plan_of(session);
    const double seconds = at(plan, "seconds")->valuedouble;
    double sum = at(plan, "core_seconds")->valuedouble + at(plan, "unlisted_seconds")->valuedouble;
    for (const cJSON *each = at(plan, "partitions")->child; each; each = each->next) {
        ck_assert_double_le(at(each, "start")->valuedouble, seconds);
        sum += at(each, "seconds")->valuedouble;
    }
    ck_assert_double_le(sum, seconds);
    /* What grows is compiled for each shape, and only the last of those is listed. */
    ck_assert_int_eq(at(plan, "unlisted_seconds")->valuedouble > 0, joins);
    if (!joins)
        ck_assert_str_eq(column(plan, "partitions", "calls"), "7 6");
    plait_session_free(session);
}
END_TEST

START_TEST(an_endless_loop_can_be_stopped)
{
    plait_session *session =
        mock_session(loop(false), _i ? "backends=reference deadline_ms=200" : "backends=reference");
    const int32_t endless = INT32_MAX;
    ASSERT_OK(plait_session_bind_input(session, 0, &endless, sizeof endless, &err));
    ASSERT_OK(plait_session_start(session, &err));
    if (!_i)
        plait_session_cancel(session);
    ASSERT_FAILS(plait_session_wait(session, &err), PLAIT_CANCELLED, _i ? "deadline" : "cancelled");
    (void)RUN(session, &(int32_t){ 1 });
    EXPECT(session, 0, 1);
    plait_session_free(session);
}
END_TEST

START_TEST(a_cut_is_keyed_by_shape_not_by_value)
{
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(4)));
    const int32_t begin = plait_graph_input(g, TENSOR(PLAIT_I32, SHAPE(1)));
    const int32_t size = plait_graph_input(g, TENSOR(PLAIT_I32, SHAPE(1)));
    const int32_t shape = APPLY(g, PLAIT_OP_SHAPE, NULL, INT, x);
    const int32_t piece = OP(g, SLICE, OP(g, NEG, x), begin, size);
    plait_graph_output(g, piece);
    /* A shape from before the cut is still a constant after it. */
    plait_graph_output(g, OP(g, BROADCAST_TO, OP(g, SUM, piece, INTEGERS(g, 0)), shape));
    plait_session *session = mock_session(g, on_near);
    const float values[] = { 1, 2, 3, 4 };
    (void)RUN(session, values, &(int32_t){ 0 }, &(int32_t){ 2 });
    (void)RUN(session, values, &(int32_t){ 2 }, &(int32_t){ 2 });
    EXPECT(session, 0, -3, -4);
    EXPECT(session, 1, -7, -7, -7, -7);
    ck_assert_uint_eq(event_count("near: compile"), 2);
    (void)RUN(session, values, &(int32_t){ 1 }, &(int32_t){ 0 });
    EXPECT(session, 1, 0, 0, 0, 0);
    const int32_t too_long = 9;
    ASSERT_OK(plait_session_bind_input(session, 2, &too_long, sizeof too_long, &err));
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_BAD_INPUT, "operator 2 (SLICE)");
    plait_session_free(session);
}
END_TEST

/* Either axis of a square gives the same shape, so only the value tells the stages apart. */
START_TEST(axes_that_are_inputs_reach_the_backend_as_constants)
{
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(2, 2)));
    plait_graph_output(g, OP(g, MEAN, x, plait_graph_input(g, TENSOR(PLAIT_I32, SHAPE(1)))));
    plait_session *session = mock_session(g, on_near);
    const float values[] = { 1, 3, 5, 7 };
    for (int round = 0; round < 2; round++) {
        (void)RUN(session, values, &(int32_t){ 0 });
        EXPECT(session, 0, 3, 5);
        (void)RUN(session, values, &(int32_t){ 1 });
        EXPECT(session, 0, 2, 6);
    }
    ck_assert_uint_eq(event_count("near: compile"), 2);
    plait_session_free(session);
}
END_TEST

/* Gives the old total, then adds the input to it, or joins the input to it. */
static plait_graph *accumulator(plait_op op)
{
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, PAIR), total = handle(g, PLAIT_OP_VAR_HANDLE, "total");
    NODE(g, CALL_ONCE, ATTRS(.subgraph = { 1 }), NONE, NONE);
    const int32_t old = OP(g, READ_VARIABLE, total);
    NODE(g, ASSIGN_VARIABLE, NULL, OF(total, APPLY(g, op, NULL, F32, old, x)), NONE);
    plait_graph_output(g, old);
    plait_graph_output(g, OP(g, READ_VARIABLE, total));
    (void)plait_graph_subgraph(g);
    const int32_t first = plait_graph_constant(g, PAIR, (float[]){ 10, 20 });
    NODE(g, ASSIGN_VARIABLE, NULL, OF(handle(g, PLAIT_OP_VAR_HANDLE, "total"), first), NONE);
    return g;
}

static const struct state_case {
    const char *why, *settings, *partitions;
} state_cases[] = {
    { "state does not cut a partition", "backends=near strict=true", "near" },
    { "reads stay on their side of an assignment", "backends=near ops.READ_VARIABLE=far",
      "far near far" },
};

START_TEST(variables_keep_their_values_until_reset)
{
    plait_session *session = mock_session(accumulator(PLAIT_OP_ADD), state_cases[_i].settings);
    ck_assert_str_eq(column(plan_of(session), "partitions", "backend"), state_cases[_i].partitions);
    for (int round = 0; round < 2; round++) {
        for (int run = 0; run < 3; run++)
            (void)RUN(session, (float[]){ 1, 2 });
        EXPECT(session, 0, 12, 24);
        EXPECT(session, 1, 13, 26);
        ASSERT_OK(plait_session_reset(session, &err));
    }
    plait_session_free(session);
}
END_TEST

START_TEST(an_assignment_may_change_the_shape)
{
    plait_session *session = mock_session(accumulator(PLAIT_OP_CONCATENATION), on_near);
    (void)RUN(session, (float[]){ 1, 2 });
    (void)RUN(session, (float[]){ 3, 4 });
    EXPECT(session, 1, 10, 20, 1, 2, 3, 4);
    ck_assert_str_eq(column(plan_of(session), "nodes", "backend"), "core core near near core near");
    plait_session_free(session);
}
END_TEST

START_TEST(a_handle_can_pass_into_a_branch)
{
    plait_graph *g = plait_graph_new();
    const int32_t second = plait_graph_input(g, BOOL);
    const int32_t a = handle(g, PLAIT_OP_VAR_HANDLE, "a"), b = handle(g, PLAIT_OP_VAR_HANDLE, "b");
    NODE(g, ASSIGN_VARIABLE, NULL, OF(a, number(g, 1)), NONE);
    NODE(g, ASSIGN_VARIABLE, NULL, OF(b, number(g, 2)), NONE);
    plait_graph_output(g, APPLY(g, PLAIT_OP_IF, ATTRS(.subgraph = { 1, 1 }), F32, second, a));
    plait_graph_output(g, APPLY(g, PLAIT_OP_IF, ATTRS(.subgraph = { 1, 1 }), F32, second, b));
    (void)plait_graph_subgraph(g);
    plait_graph_output(g, OP(g, READ_VARIABLE, plait_graph_input(g, TENSOR(PLAIT_RESOURCE))));
    plait_session *session = mock_session(g, on_near);
    (void)RUN(session, &(bool){ true });
    EXPECT(session, 0, 1);
    EXPECT(session, 1, 2);
    plait_session_free(session);
}
END_TEST

START_TEST(an_unassigned_variable_cannot_be_read)
{
    plait_graph *g = plait_graph_new();
    plait_graph_output(g, OP(g, READ_VARIABLE, handle(g, PLAIT_OP_VAR_HANDLE, "a")));
    ASSERT_FAILS(try_prepare(g, on_near, &err), PLAIT_BAD_MODEL, "never assigned");
}
END_TEST

START_TEST(an_int8_variable_starts_at_its_zero_point)
{
    plait_graph *g = plait_graph_new();
    plait_graph_output(
        g, OP(g, DEQUANTIZE,
              plait_graph_tensor(g, TENSOR(PLAIT_I8, SHAPE(2), QUANT(1, -5), .variable = true))));
    plait_session *session = mock_session(g, on_near);
    run_on_noise(session);
    EXPECT(session, 0, 0, 0);
    plait_session_free(session);
}
END_TEST

START_TEST(state_that_is_an_input_is_updated_in_place)
{
    plait_graph *g = plait_graph_new();
    const plait_tensor *cell = TENSOR(PLAIT_F32, SHAPE(1, 1));
    const int32_t state = plait_graph_input(g, cell),
                  one = plait_graph_constant(g, cell, &(float){ 1 });
    const int32_t bias = plait_graph_constant(g, TENSOR(PLAIT_F32, SHAPE(1)), &(float){ 0 });
    (void)OP(g, RNN, one, one, one, bias, state);
    plait_graph_output(g, OP(g, NEG, state));
    plait_session *session = mock_session(g, on_near);
    static const float read_only = 5;
    ck_assert(plait_session_input(session, 0)->variable);
    ASSERT_FAILS(plait_session_bind_input(session, 0, &read_only, sizeof read_only, &err),
                 PLAIT_BAD_ARGUMENT, "read-only");
    float hidden = 5;
    ASSERT_OK(plait_session_bind_input(session, 0, &hidden, sizeof hidden, &err));
    for (int run = 0; run < 3; run++)
        ASSERT_OK(plait_session_run(session, &err));
    ck_assert_float_eq(hidden, 8);
    EXPECT(session, 0, -8);
    plait_session_free(session);
}
END_TEST

START_TEST(tables_map_strings_and_keep_the_first_of_equal_keys)
{
    static const plait_string words[] = { { "pear", 4 }, { "", 0 }, { "fig", 3 }, { "pear", 4 } };
    static const plait_string wanted[] = { { "fig", 3 }, { "plum", 4 }, { "pear", 4 }, { "", 0 } };
    plait_graph *g = plait_graph_new();
    const plait_tensor *strings = TENSOR(PLAIT_STRING, SHAPE(4));
    const int32_t query = plait_graph_input(g, strings),
                  table = handle(g, PLAIT_OP_HASHTABLE, NULL);
    NODE(g, HASHTABLE_IMPORT, NULL,
         OF(table, plait_graph_constant(g, strings, words),
            plait_graph_constant(g, TENSOR(PLAIT_I64, SHAPE(4)), (int64_t[]){ 1, 2, 3, 4 })),
         NONE);
    const int32_t otherwise = plait_graph_constant(g, TENSOR(PLAIT_I64), &(int64_t){ -1 });
    plait_graph_output(
        g, OP(g, CAST,
              APPLY(g, PLAIT_OP_HASHTABLE_FIND, NULL, TENSOR(PLAIT_I64), table, query, otherwise)));
    plait_graph_output(
        g, OP(g, CAST, APPLY(g, PLAIT_OP_HASHTABLE_SIZE, NULL, TENSOR(PLAIT_I64), table)));
    plait_session *session = mock_session(g, on_near);
    (void)RUN(session, wanted);
    EXPECT(session, 0, 3, -1, 1, 2);
    EXPECT(session, 1, 3);
    plait_session_free(session);
}
END_TEST

START_TEST(composites_are_inlined)
{
    plait_graph *g = plait_graph_new();
    int32_t x = OP(g, NEG, plait_graph_input(g, PAIR));
    for (int i = 0; i < 2; i++)
        x = APPLY(g, PLAIT_OP_STABLEHLO_COMPOSITE, ATTRS(.subgraph = { 1 }, .name = "square"), F32,
                  x);
    plait_graph_output(g, x);
    (void)plait_graph_subgraph(g);
    x = plait_graph_input(g, F32);
    plait_graph_output(g, OP(g, MUL, x, x));
    plait_session *session = mock_session(g, _i ? "backends=near nodes.2=far" : on_near);
    (void)RUN(session, (float[]){ 2, 3 });
    EXPECT(session, 0, 16, 81);
    ck_assert_str_eq(column(plan_of(session), "partitions", "nodes"), _i ? "[0,1] [2]" : "[0,1,2]");
    plait_session_free(session);
}
END_TEST

/* list[i] = item as TensorFlow's converter writes it, or with a gap that makes it something else.
 */
START_TEST(setting_an_item_of_a_list_is_compiled_once)
{
    const int32_t gap = 1 + _i;
    const plait_tensor *indices = TENSOR(PLAIT_I32);
    plait_graph *g = plait_graph_new();
    const int32_t list = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(3, 2))),
                  item = plait_graph_input(g, PAIR), i = plait_graph_input(g, indices);
    const int32_t next = APPLY(g, PLAIT_OP_ADD, NULL, indices, i, integer(g, gap));
    const int32_t size =
        APPLY(g, PLAIT_OP_CONCATENATION, NULL, indices,
              APPLY(g, PLAIT_OP_RESHAPE, NULL, indices, i, INTEGERS(g, 1)), INTEGERS(g, -1));
    const int32_t begin =
        APPLY(g, PLAIT_OP_CONCATENATION, NULL, indices,
              APPLY(g, PLAIT_OP_RESHAPE, NULL, indices, next, INTEGERS(g, 1)), INTEGERS(g, 0));
    plait_graph_output(g, OP(g, CONCATENATION, OP(g, SLICE, list, INTEGERS(g, 0, 0), size),
                             OP(g, RESHAPE, item, INTEGERS(g, 1, 2)),
                             OP(g, SLICE, list, begin, INTEGERS(g, -1, -1))));
    plait_session *session = mock_session(g, on_near);
    const float items[] = { 1, 2, 3, 4, 5, 6 }, fresh[] = { 8, 9 };
    (void)RUN(session, items, fresh, &(int32_t){ 0 });
    forget_events();
    (void)RUN(session, items, fresh, &(int32_t){ 1 });
    if (gap == 1) {
        EXPECT(session, 0, 1, 2, 8, 9, 5, 6);
        ck_assert_uint_eq(event_count("near: compile"), 0);
    } else {
        EXPECT(session, 0, 1, 2, 8, 9);
    }
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("runtime_control");
    ADD_TEST(suite, branches_may_give_different_shapes);
    add_test_rows(suite, a_loop_updates_only_its_own_copy, 2);
    ADD_TEST(suite, loops_may_swap_and_grow_what_they_carry);
    add_test_rows(suite, a_loops_profile_accounts_for_all_its_time, 2);
    add_test_rows(suite, an_endless_loop_can_be_stopped, 2);
    ADD_TEST(suite, a_cut_is_keyed_by_shape_not_by_value);
    ADD_TEST(suite, axes_that_are_inputs_reach_the_backend_as_constants);
    ADD_TABLE_TEST(suite, variables_keep_their_values_until_reset, state_cases);
    ADD_TEST(suite, an_assignment_may_change_the_shape);
    ADD_TEST(suite, a_handle_can_pass_into_a_branch);
    ADD_TEST(suite, an_unassigned_variable_cannot_be_read);
    ADD_TEST(suite, an_int8_variable_starts_at_its_zero_point);
    ADD_TEST(suite, state_that_is_an_input_is_updated_in_place);
    ADD_TEST(suite, tables_map_strings_and_keep_the_first_of_equal_keys);
    add_test_rows(suite, composites_are_inlined, 2);
    add_test_rows(suite, setting_an_item_of_a_list_is_compiled_once, 2);
    return suite;
}
