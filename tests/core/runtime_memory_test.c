/* The core's allocations, which the linker sends through here: none in a steady run, and each may
 * fail. A build with AddressSanitizer also shows that a failure leaks nothing. */
#include "support/failing_memory.h"
#include "tests/core/mock/probe.h"

#include <stdlib.h>

static const float input[] = { 1, 2, 3, 4 };

/* Folding, a rewrite, state, a branch and a cut, on three backends. It gives -input. */
static plait_graph *everything(void)
{
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(2, 2))),
                  swap = INTEGERS(g, 1, 0);
    const int32_t state = graph_apply(g, PLAIT_OP_VAR_HANDLE, NULL, TENSOR(PLAIT_RESOURCE), NONE);
    const int32_t y =
        OP(g, TRANSPOSE, OP(g, MUL, OP(g, TRANSPOSE, x, swap), OP(g, NEG, number(g, -1))), swap);
    NODE(g, ASSIGN_VARIABLE, NULL, OF(state, y), NONE);
    const int32_t sum = OP(g, SUM, x, swap);
    const int32_t holds = APPLY(g, PLAIT_OP_GREATER, NULL, TENSOR(PLAIT_BOOL), sum, number(g, 0));
    const int32_t z =
        APPLY(g, PLAIT_OP_IF, ATTRS(.subgraph = { 1, 1 }), F32, holds, OP(g, READ_VARIABLE, state));
    const int32_t length =
        APPLY(g, PLAIT_OP_CAST, NULL, TENSOR(PLAIT_I32),
              OP(g, SUB, sum, plait_graph_constant(g, TENSOR(PLAIT_F32, SHAPE(1)), &(float){ 6 })));
    plait_graph_output(g, OP(g, RESHAPE, z, length));
    (void)plait_graph_subgraph(g);
    plait_graph_output(g, OP(g, NEG, plait_graph_input(g, F32)));
    return g;
}

static const char *const mixed = "backends=near executor=parallel ops.MUL=far ops.SUM=reference";

START_TEST(a_steady_run_allocates_nothing)
{
    plait_session *session = mock_session(everything(), mixed);
    /* The first run gives the variable its shape, which the second plans for. */
    (void)RUN(session, input);
    (void)RUN(session, input);
    int failures = 0;
    memory_fail_after(0);
    for (int run = 0; run < 3; run++)
        failures += plait_session_run(session, NULL) != PLAIT_OK;
    ck_assert(!memory_stop_failing());
    ck_assert_int_eq(failures, 0);
    EXPECT(session, 0, -1, -2, -3, -4);
    plait_session_free(session);
}
END_TEST

static plait_status use(plait_session *session, plait_error *err)
{
    char *text = NULL;
    PLAIT_TRY(plait_session_bind_input(session, 0, input, sizeof input, err));
    PLAIT_TRY(plait_report_check(session, &text, err));
    free(text);
    PLAIT_TRY(plait_report_plan(session, &text, err));
    free(text);
    return plait_session_run(session, err);
}

/* Returns whether allocation number `which` was reached. */
static bool survives_failure(const plait_settings *settings, long which)
{
    plait_model *model = NULL;
    plait_session *session = NULL;
    plait_error failure;
    plait_graph *g = everything();
    memory_fail_after(which);
    plait_status status = plait_model_from_graph(g, settings, &model, &failure);
    if (!status)
        status = plait_session_new(model, &session, &failure);
    if (!status)
        status = use(session, &failure);
    const bool reached = memory_stop_failing();
    ck_assert_msg(!status || status == PLAIT_NO_MEMORY, "allocation %ld: %s", which,
                  failure.message);
    if (session) {
        ASSERT_OK(use(session, &err));
        EXPECT(session, 0, -1, -2, -3, -4);
    }
    plait_session_free(session);
    plait_model_free(model);
    plait_graph_free(g);
    return reached;
}

START_TEST(any_allocation_may_fail)
{
    plait_settings *settings = mock_settings(mixed);
    long which = 0;
    while (survives_failure(settings, which))
        which++;
    ck_assert_int_gt(which, 50);
    plait_settings_free(settings);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("runtime_memory");
    ADD_TEST(suite, a_steady_run_allocates_nothing);
    ADD_TEST(suite, any_allocation_may_fail);
    return suite;
}
