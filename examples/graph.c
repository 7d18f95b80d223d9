/* Builds a network of two layers in code, and prints its truth table, which is that of XOR. */
#include <plait/graph.h>

#include <stdio.h>

enum { ROWS = 4 };

/* Adds activation(x W^T + b), for an x of two columns. plait infers the result's shape. */
static int32_t dense(plait_graph *graph, int32_t x, int32_t units, const float *weights,
                     const float *bias, plait_activation activation)
{
    const plait_tensor matrix = { .dtype = PLAIT_F32, .rank = 2, .dim = { units, 2 } };
    const plait_tensor vector = { .dtype = PLAIT_F32, .rank = 1, .dim = { units } };
    const int32_t in[] = { x, plait_graph_constant(graph, &matrix, weights),
                           plait_graph_constant(graph, &vector, bias) };
    const int32_t y = plait_graph_tensor(graph, &(plait_tensor){ .dtype = PLAIT_F32 });
    plait_graph_node(graph, PLAIT_OP_FULLY_CONNECTED, &(plait_attrs){ .activation = activation },
                     in, 3, &y, 1);
    return y;
}

static plait_status build(plait_model **model, plait_error *err)
{
    plait_graph *graph = plait_graph_new();
    int32_t x = plait_graph_input(
        graph, &(plait_tensor){ .dtype = PLAIT_F32, .rank = 2, .dim = { ROWS, 2 } });
    x = dense(graph, x, 2, (float[]){ 1, 1, 1, 1 }, (float[]){ 0, -1 }, PLAIT_ACT_RELU);
    x = dense(graph, x, 1, (float[]){ 1, -2 }, (float[]){ 0 }, PLAIT_ACT_NONE);
    plait_graph_output(graph, x);
    const plait_status status = plait_model_from_graph(graph, NULL, model, err);
    plait_graph_free(graph);
    return status;
}

/* The kernels read and write these arrays themselves. */
static plait_status print_table(plait_session *session, plait_error *err)
{
    static const float x[ROWS][2] = { { 0, 0 }, { 0, 1 }, { 1, 0 }, { 1, 1 } };
    static float y[ROWS];
    PLAIT_TRY(plait_session_bind_input(session, 0, x, sizeof x, err));
    PLAIT_TRY(plait_session_bind_output(session, 0, y, sizeof y, err));
    PLAIT_TRY(plait_session_run(session, err));
    for (int i = 0; i < ROWS; i++)
        printf("%g xor %g = %g\n", x[i][0], x[i][1], y[i]);
    return PLAIT_OK;
}

int main(void)
{
    plait_error err;
    plait_model *model = NULL;
    plait_session *session = NULL;
    const bool failed = build(&model, &err) || plait_session_new(model, &session, &err) ||
                        print_table(session, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    plait_session_free(session);
    plait_model_free(model);
    return failed;
}
