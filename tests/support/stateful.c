#include "support/stateful.h"

#include "support/suite.h"

#define REAL TENSOR(PLAIT_F32)
#define VECTOR TENSOR(PLAIT_F32, SHAPE(STATE_WIDTH))
#define INT TENSOR(PLAIT_I32)

enum { ROW = STATE_WIDTH / STATE_ROWS };

static int32_t greatest(plait_graph *g, int32_t x)
{
    return APPLY(g, PLAIT_OP_REDUCE_MAX, NULL, REAL, x,
                 plait_graph_constant(g, INT, &(int32_t){ 0 }));
}

static int32_t total_handle(plait_graph *g)
{
    return graph_apply(g, PLAIT_OP_VAR_HANDLE, &(plait_attrs){ .name = "total" },
                       TENSOR(PLAIT_RESOURCE), NULL, 0);
}

static void assign(plait_graph *g, int32_t handle, int32_t value)
{
    plait_graph_node(g, PLAIT_OP_ASSIGN_VARIABLE, NULL, LIST(int32_t, handle, value), NULL, 0);
}

plait_graph *accumulating_graph(void)
{
    static const float zeros[STATE_WIDTH];
    plait_graph *g = plait_graph_new();
    const int32_t step = plait_graph_input(g, REAL), total = total_handle(g);
    plait_graph_node(g, PLAIT_OP_CALL_ONCE, &(plait_attrs){ .subgraph = { 1 } }, NULL, 0, NULL, 0);
    const int32_t before = APPLY(g, PLAIT_OP_READ_VARIABLE, NULL, REAL, total);
    const int32_t after = APPLY(g, PLAIT_OP_ADD, NULL, REAL, before, step);
    assign(g, total, after);
    plait_graph_output(g, greatest(g, after));
    (void)plait_graph_subgraph(g);
    const int32_t first = total_handle(g);
    assign(g, first, plait_graph_constant(g, VECTOR, zeros));
    return g;
}

enum { COUNT, SUM, TERM };

static void begin_loop_subgraph(plait_graph *g)
{
    (void)plait_graph_subgraph(g);
    (void)plait_graph_input(g, INT);
    (void)plait_graph_input(g, REAL);
    (void)plait_graph_input(g, REAL);
}

plait_graph *looping_graph(void)
{
    plait_graph *g = plait_graph_new();
    const int32_t count = plait_graph_input(g, INT), x = plait_graph_input(g, VECTOR);
    const int32_t results[] = { plait_graph_tensor(g, INT), plait_graph_tensor(g, REAL),
                                plait_graph_tensor(g, REAL) };
    plait_graph_node(g, PLAIT_OP_WHILE, &(plait_attrs){ .subgraph = { 1, 2 } },
                     LIST(int32_t, count, x, x), results, 3);
    plait_graph_output(g, greatest(g, results[SUM]));
    begin_loop_subgraph(g);
    const int32_t zero = plait_graph_constant(g, INT, &(int32_t){ 0 });
    plait_graph_output(g, APPLY(g, PLAIT_OP_NOT_EQUAL, NULL, TENSOR(PLAIT_BOOL), COUNT, zero));
    begin_loop_subgraph(g);
    const int32_t one = plait_graph_constant(g, INT, &(int32_t){ 1 });
    plait_graph_output(g, APPLY(g, PLAIT_OP_SUB, NULL, INT, COUNT, one));
    plait_graph_output(g, APPLY(g, PLAIT_OP_ADD, NULL, REAL, SUM, TERM));
    plait_graph_output(g, TERM);
    return g;
}

plait_graph *caching_graph(void)
{
    plait_graph *g = plait_graph_new();
    const int32_t cache = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(STATE_ROWS, ROW)));
    const int32_t row = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(1, ROW)));
    const int32_t place = plait_graph_input(g, TENSOR(PLAIT_I32, SHAPE(2)));
    const int32_t updated = APPLY(g, PLAIT_OP_DYNAMIC_UPDATE_SLICE, NULL, REAL, cache, row, place);
    const int32_t axes = plait_graph_constant(g, TENSOR(PLAIT_I32, SHAPE(2)), (int32_t[]){ 0, 1 });
    plait_graph_output(g, updated);
    plait_graph_output(g, APPLY(g, PLAIT_OP_SUM, NULL, REAL, updated, axes));
    return g;
}

float cache_row(plait_session *session, int32_t row, float value)
{
    void *values, *place;
    ASSERT_OK(plait_session_input_buffer(session, 1, &values, &err));
    ASSERT_OK(plait_session_input_buffer(session, 2, &place, &err));
    for (size_t i = 0; i < ROW; i++)
        ((float *)values)[i] = value;
    *(int32_t *)place = row;
    ASSERT_OK(plait_session_run(session, &err));
    return *(const float *)plait_session_output_data(session, 1);
}
