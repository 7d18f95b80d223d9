/* Times a model of two branches on the CPU, on the GPU, and on both at once. One branch convolves
 * an image, which suits a GPU. The other steps a small recurrent cell through time, which suits a
 * CPU. Their features are then added. */
#include "base/clock.h"
#include "base/number.h"

#include <plait/error.h>
#include <plait/graph.h>
#include <stdlib.h>

enum { SIDE = 56, WIDTH = 128, LAYERS = 8, IMAGE_NODES = LAYERS + 1, TIME_STEPS = 200 };
enum { TURNS = 15, RUNS = 21, MOST_SESSIONS = 2 };

static void fill(float *values, size_t count, double reach)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)((2 * drand48() - 1) * reach);
}

static int32_t weights(plait_graph *graph, const plait_tensor *shape)
{
    static float values[WIDTH * 3 * 3 * WIDTH];
    fill(values, plait_element_count(shape), 0.05);
    return plait_graph_constant(graph, shape, values);
}

static int32_t apply(plait_graph *graph, plait_op op, plait_activation activation, int32_t a,
                     int32_t b)
{
    const int32_t result = plait_graph_tensor(graph, &(plait_tensor){ .dtype = PLAIT_F32 });
    plait_graph_node(graph, op, &(plait_attrs){ .activation = activation }, (int32_t[]){ a, b }, 2,
                     &result, 1);
    return result;
}

static int32_t image_branch(plait_graph *graph)
{
    const plait_tensor filter = { .rank = 4, .dim = { WIDTH, 3, 3, WIDTH } };
    const plait_tensor axes = { .dtype = PLAIT_I32, .rank = 1, .dim = { 2 } };
    int32_t x =
        plait_graph_input(graph, &(plait_tensor){ .rank = 4, .dim = { 1, SIDE, SIDE, WIDTH } });
    for (int layer = 0; layer < LAYERS; layer++)
        x = apply(graph, PLAIT_OP_CONV_2D, PLAIT_ACT_RELU, x, weights(graph, &filter));
    return apply(graph, PLAIT_OP_MEAN, PLAIT_ACT_NONE, x,
                 plait_graph_constant(graph, &axes, (int32_t[]){ 1, 2 }));
}

static int32_t recurrent_branch(plait_graph *graph)
{
    const int32_t cell = weights(graph, &(plait_tensor){ .rank = 2, .dim = { WIDTH, WIDTH } });
    const int32_t x = plait_graph_input(graph, &(plait_tensor){ .rank = 2, .dim = { 1, WIDTH } });
    int32_t state = x;
    for (int step = 0; step < TIME_STEPS; step++) {
        state = apply(graph, PLAIT_OP_FULLY_CONNECTED, PLAIT_ACT_NONE, state, cell);
        state = apply(graph, PLAIT_OP_ADD, PLAIT_ACT_RELU, state, x);
    }
    return state;
}

typedef struct placement {
    const char *name, *image, *rest, *executor;
    int session_count; /* With two, each frame starts before the last has ended. */
    plait_model *model;
    plait_session *sessions[MOST_SESSIONS];
    double seconds[TURNS];
} placement;

static plait_status open_model(const plait_graph *graph, plait_settings *settings, placement *where,
                               plait_error *err)
{
    char image_nodes[32];
    (void)snprintf(image_nodes, sizeof image_nodes, "nodes.0-%d", IMAGE_NODES - 1);
    PLAIT_TRY(plait_settings_set(settings, "strict", "yes", err));
    PLAIT_TRY(plait_settings_set(settings, "backends", where->rest, err));
    PLAIT_TRY(plait_settings_set(settings, image_nodes, where->image, err));
    PLAIT_TRY(plait_settings_set(settings, "executor", where->executor, err));
    return plait_model_from_graph(graph, settings, &where->model, err);
}

static plait_status open_session(plait_model *model, plait_session **session, plait_error *err)
{
    PLAIT_TRY(plait_session_new(model, session, err));
    PLAIT_TRY(plait_session_prepare(*session, err));
    for (size_t input = 0; input < plait_session_input_count(*session); input++) {
        void *data;
        PLAIT_TRY(plait_session_input_buffer(*session, input, &data, err));
        fill(data, plait_element_count(plait_session_input(*session, input)), 1);
    }
    return plait_session_run(*session, err);
}

static plait_status open_placement(const plait_graph *graph, placement *where, plait_error *err)
{
    plait_settings *settings;
    PLAIT_TRY(plait_settings_new(&settings, err));
    plait_status status = open_model(graph, settings, where, err);
    plait_settings_free(settings);
    for (int i = 0; i < where->session_count && !status; i++)
        status = open_session(where->model, &where->sessions[i], err);
    return status;
}

static plait_status run_frames(const placement *where, plait_error *err)
{
    if (where->session_count == 1) {
        for (int frame = 0; frame < RUNS; frame++)
            PLAIT_TRY(plait_session_run(where->sessions[0], err));
        return PLAIT_OK;
    }
    for (int frame = 0; frame <= RUNS; frame++) {
        if (frame < RUNS)
            PLAIT_TRY(plait_session_start(where->sessions[frame % 2], err));
        if (frame > 0)
            PLAIT_TRY(plait_session_wait(where->sessions[(frame - 1) % 2], err));
    }
    return PLAIT_OK;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static plait_status race(const plait_graph *graph, placement *first, placement *end,
                         plait_error *err)
{
    for (placement *each = first; each < end; each++)
        PLAIT_TRY(open_placement(graph, each, err));
    for (int turn = 0; turn < TURNS; turn++) {
        for (placement *each = first; each < end; each++) {
            const double began = clock_seconds();
            PLAIT_TRY(run_frames(each, err));
            each->seconds[turn] = (clock_seconds() - began) / RUNS;
        }
    }
    printf("| Two branches | ms a frame | Fastest turn | Slowest turn |\n|---|--:|--:|--:|\n");
    for (placement *each = first; each < end; each++) {
        qsort(each->seconds, TURNS, sizeof *each->seconds, by_value);
        printf("| %s | %.3f | %.3f | %.3f |\n", each->name, each->seconds[TURNS / 2] * 1e3,
               each->seconds[0] * 1e3, each->seconds[TURNS - 1] * 1e3);
    }
    return PLAIT_OK;
}

int main(void)
{
    placement placements[] = {
        { "CPU alone", "cpu", "cpu", "linear", .session_count = 1 },
        { "GPU alone", "acl_cl", "acl_cl", "linear", .session_count = 1 },
        { "Split, in turn", "acl_cl", "cpu", "linear", .session_count = 1 },
        { "Split, in parallel", "acl_cl", "cpu", "parallel", .session_count = 1 },
        { "Split, in parallel, two frames at once", "acl_cl", "cpu", "parallel",
          .session_count = 2 },
    };
    placement *const end = placements + COUNT_OF(placements);
    plait_graph *graph = plait_graph_new();
    const int32_t seen = image_branch(graph), heard = recurrent_branch(graph);
    plait_graph_output(graph, apply(graph, PLAIT_OP_ADD, PLAIT_ACT_NONE, seen, heard));
    plait_error err;
    const plait_status status = race(graph, placements, end, &err);
    if (status)
        (void)fprintf(stderr, "%s\n", err.message);
    for (placement *each = placements; each < end; each++) {
        for (int i = 0; i < each->session_count; i++)
            plait_session_free(each->sessions[i]);
        plait_model_free(each->model);
    }
    plait_graph_free(graph);
    return status != PLAIT_OK;
}
