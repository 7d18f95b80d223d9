/* Bad values and bad settings. */
#include "plugins/acl_cl/networks.h"

/* Gathers from a table, and divides the indices by a second input. */
static void gather_and_divide(plait_graph *graph)
{
    const int32_t table =
        plait_graph_constant(graph, TENSOR(PLAIT_F32, SHAPE(3)), (float[]){ 10, 11, 12 });
    const int32_t indices = plait_graph_input(graph, TENSOR(PLAIT_I32, SHAPE(2)));
    const int32_t dividends = plait_graph_input(graph, TENSOR(PLAIT_I32, SHAPE(4)));
    const int32_t divisors = plait_graph_input(graph, TENSOR(PLAIT_I32, SHAPE(4)));
    plait_graph_output(
        graph, APPLY(graph, PLAIT_OP_FLOOR_DIV, NULL, TENSOR(PLAIT_I32), dividends, divisors));
    plait_graph_output(graph,
                       APPLY(graph, PLAIT_OP_GATHER, NULL, TENSOR(PLAIT_F32), table, indices));
}

static const struct value_case {
    const char *why;
    int32_t indices[2], divisors[4];
    const char *message;
} values[] = {
    { "one past the end", { 0, 3 }, { 1, 1, 1, 1 }, "(GATHER): an index is out of range" },
    { "far below the start", { INT32_MIN, 0 }, { 1, 1, 1, 1 }, "an index is out of range" },
    { "one lane of a quad",
      { 0, 0 },
      { 1, 1, 0, 1 },
      "(FLOOR_DIV): an integer was divided by zero" },
};

START_TEST(a_bad_value_fails_only_its_own_run)
{
    static const int32_t dividends[] = { INT32_MIN, -7, 7, -8 },
                         quotients[] = { INT32_MIN, -4, -4, -2 };
    const struct value_case *c = &values[_i];
    plait_session *session;
    ASSERT_OK(try_network(gather_and_divide, ON_ACL_CL, &session, &err));
    ASSERT_OK(plait_session_bind_input(session, 0, c->indices, sizeof c->indices, &err));
    ASSERT_OK(plait_session_bind_input(session, 1, dividends, sizeof dividends, &err));
    ASSERT_OK(plait_session_bind_input(session, 2, c->divisors, sizeof c->divisors, &err));
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_BAD_INPUT, c->message);

    const void *result = RUN(session, (int32_t[]){ 2, 0 }, dividends, (int32_t[]){ -1, 2, -2, 4 });
    ck_assert_mem_eq(result, quotients, sizeof quotients);
    assert_output_near(session, 1, 0, LIST(float, 12, 10));
    plait_session_free(session);
}
END_TEST

static const struct setting_case {
    const char *assignments;
    plait_status status;
    const char *message;
} settings[] = {
    { ON_ACL_CL "acl_cl.fusion=all", PLAIT_BAD_SETTING, "must be auto, none, pair or block" },
    { ON_ACL_CL "acl_cl.winograd=4", PLAIT_BAD_SETTING, "must be auto or off" },
    { ON_ACL_CL "acl_cl.images=yes", PLAIT_BAD_SETTING, "must be auto, on or off" },
    { ON_ACL_CL "acl_cl.family=powervr", PLAIT_BAD_SETTING, "mali, adreno" },
    { ON_ACL_CL "acl_cl.tuning=5f0c:82:4,2,", PLAIT_BAD_SETTING, "holds '5f0c:82:4,2,'" },
    { ON_ACL_CL "acl_cl.tuning=5f0c:82", PLAIT_BAD_SETTING, "tune again" },
    { ON_ACL_CL "acl_cl.work_group_size=0", PLAIT_BAD_SETTING, "work_group_size is '0'" },
    { ON_ACL_CL "acl_cl.tune_seconds=1m", PLAIT_BAD_SETTING, "whole number" },
    { ON_ACL_CL "acl_cl.device=abacus", PLAIT_UNAVAILABLE,
      "no OpenCL device matches 'abacus' among" },
};

START_TEST(a_bad_setting_is_named)
{
    plait_session *session;
    ASSERT_FAILS(try_network(inverted_residual, settings[_i].assignments, &session, &err),
                 settings[_i].status, settings[_i].message);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = opencl_suite("acl_cl values", "auto");
    if (!suite)
        return NULL;
    ADD_TABLE_TEST(suite, a_bad_value_fails_only_its_own_run, values);
    ADD_TABLE_TEST(suite, a_bad_setting_is_named, settings);
    return suite;
}
