/* Times a model of two branches on the CPU, on the GPU, and on both at once. One branch is a few
 * large convolutions, which suit a GPU. The other is many small ones, which suit a CPU. */
#include "base/clock.h"

#include <plait/error.h>
#include <plait/graph.h>
#include <stdlib.h>

enum { LARGE_LAYERS = 8, SMALL_LAYERS = 96, RUNS = 201 };

static void add_branch(plait_graph *graph, int32_t side, int32_t channels, int layers)
{
    const plait_tensor filter = { .rank = 4, .dim = { channels, 3, 3, channels } };
    const size_t count = plait_element_count(&filter);
    float *weights = calloc(count, sizeof *weights);
    int32_t x =
        plait_graph_input(graph, &(plait_tensor){ .rank = 4, .dim = { 1, side, side, channels } });
    for (int layer = 0; weights && layer < layers; layer++) {
        for (size_t i = 0; i < count; i++)
            weights[i] = (float)(drand48() - 0.5) / (float)channels;
        const int32_t in[] = { x, plait_graph_constant(graph, &filter, weights) };
        x = plait_graph_tensor(graph, &(plait_tensor){ .dtype = PLAIT_F32 });
        plait_graph_node(graph, PLAIT_OP_CONV_2D, NULL, in, 2, &x, 1);
    }
    plait_graph_output(graph, x);
    free(weights);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static plait_status print_median(plait_session *session, const char *name, plait_error *err)
{
    PLAIT_TRY(plait_session_prepare(session, err));
    for (size_t input = 0; input < 2; input++) {
        void *data;
        PLAIT_TRY(plait_session_input_buffer(session, input, &data, err));
        for (size_t i = plait_element_count(plait_session_input(session, input)); i--;)
            ((float *)data)[i] = (float)drand48();
    }
    double seconds[RUNS];
    for (int run = 0; run < RUNS; run++) {
        const double began = clock_seconds();
        PLAIT_TRY(plait_session_run(session, err));
        seconds[run] = clock_seconds() - began;
    }
    qsort(seconds, RUNS, sizeof *seconds, by_value);
    printf("| %s | %.3f |\n", name, seconds[RUNS / 2] * 1e3);
    return PLAIT_OK;
}

typedef struct placement {
    const char *name, *large, *small, *executor;
} placement;

static plait_status configure(plait_settings *settings, const placement *where, plait_error *err)
{
    char large_nodes[32];
    (void)snprintf(large_nodes, sizeof large_nodes, "nodes.0-%d", LARGE_LAYERS - 1);
    PLAIT_TRY(plait_settings_set(settings, "strict", "yes", err));
    PLAIT_TRY(plait_settings_set(settings, "backends", where->small, err));
    PLAIT_TRY(plait_settings_set(settings, large_nodes, where->large, err));
    return plait_settings_set(settings, "executor", where->executor, err);
}

static bool measure(const plait_graph *graph, const placement *where, plait_error *err)
{
    plait_settings *settings = NULL;
    plait_model *model = NULL;
    plait_session *session = NULL;
    const bool failed = plait_settings_new(&settings, err) || configure(settings, where, err) ||
                        plait_model_from_graph(graph, settings, &model, err) ||
                        plait_session_new(model, &session, err) ||
                        print_median(session, where->name, err);
    plait_session_free(session);
    plait_model_free(model);
    plait_settings_free(settings);
    return !failed;
}

int main(void)
{
    static const placement placements[] = {
        { "CPU alone", "cpu", "cpu", "linear" },
        { "GPU alone", "acl_cl", "acl_cl", "linear" },
        { "Split, in turn", "acl_cl", "cpu", "linear" },
        { "Split, in parallel", "acl_cl", "cpu", "parallel" },
    };
    plait_graph *graph = plait_graph_new();
    add_branch(graph, 56, 128, LARGE_LAYERS);
    add_branch(graph, 8, 16, SMALL_LAYERS);
    printf("| Two branches | ms |\n|---|--:|\n");
    plait_error err;
    bool fine = true;
    for (size_t i = 0; fine && i < sizeof placements / sizeof *placements; i++)
        fine = measure(graph, &placements[i], &err);
    if (!fine)
        (void)fprintf(stderr, "%s\n", err.message);
    plait_graph_free(graph);
    return !fine;
}
