/* Nodes that lose their purpose only once shapes are known. */
#include "support/graphs.h"
#include "support/suite.h"

#include <plait/inspect.h>
#include <stdlib.h>

/* A node that reads a variable is kept, though the only reader of its result is empty. */
START_TEST(a_partition_may_have_nothing_to_compute)
{
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(1, 2)));
    const int32_t empty = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(0, 2)));
    const int32_t shape =
        plait_graph_constant(g, TENSOR(PLAIT_I32, SHAPE(1), .variable = true), &(int32_t){ 2 });
    const int32_t view = APPLY(g, PLAIT_OP_RESHAPE, NULL, TENSOR(PLAIT_F32), x, shape);
    plait_graph_output(g, APPLY(g, PLAIT_OP_ADD, NULL, TENSOR(PLAIT_F32), view, empty));
    plait_session *session = session_from(g, "strict=true backends=" CPU_PLUGIN);
    ASSERT_OK(plait_session_run(session, &err));
    ck_assert_uint_eq(plait_element_count(plait_session_output(session, 0)), 0);
    char *plan;
    ASSERT_OK(plait_report_plan(session, &plan, &err));
    if (strcmp(CPU_PLUGIN, "reference") != 0)
        ASSERT_CONTAINS(plan, "\"kernels\":0");
    free(plan);
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("leftovers");
    ADD_TEST(suite, a_partition_may_have_nothing_to_compute);
    return suite;
}
