/* How time and memory grow with the size of a job: each shape of graph at a usual size, and at ten
 * and a hundred times that. A job is opening a model, preparing it and running it once. */
#include "base/number.h"

#include <plait/graph.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const plait_tensor result = { .dtype = PLAIT_F32 };

static int32_t image(plait_graph *graph, int32_t rows)
{
    return plait_graph_input(
        graph, &(plait_tensor){ .dtype = PLAIT_F32, .rank = 4, .dim = { 1, rows, 8, 8 } });
}

static int32_t apply(plait_graph *graph, plait_op op, const int32_t *in, size_t count)
{
    const int32_t out = plait_graph_tensor(graph, &result);
    plait_graph_node(graph, op, &(plait_attrs){ .beta = 1 }, in, count, &out, 1);
    return out;
}

static int32_t convolve(plait_graph *graph, int32_t x)
{
    static const float zeros[8 * 3 * 3 * 8];
    const plait_tensor filter = { .dtype = PLAIT_F32, .rank = 4, .dim = { 8, 3, 3, 8 } };
    const int32_t in[] = { x, plait_graph_constant(graph, &filter, zeros), PLAIT_ABSENT };
    return apply(graph, PLAIT_OP_CONV_2D, in, COUNT_OF(in));
}

static void layers(plait_graph *graph, int32_t count)
{
    int32_t x = image(graph, 8);
    for (int32_t i = 0; i < count; i += 2)
        x = apply(graph, PLAIT_OP_ADD, (int32_t[]){ convolve(graph, x), x }, 2);
    plait_graph_output(graph, x);
}

static void formula(plait_graph *graph, int32_t count)
{
    const int32_t first = image(graph, 1);
    int32_t x = first;
    for (int32_t i = 0; i < count; i++)
        x = apply(graph, i % 2 ? PLAIT_OP_MUL : PLAIT_OP_ADD, (int32_t[]){ x, first }, 2);
    plait_graph_output(graph, x);
}

/* Every branch's result is alive until the end. */
static void branches(plait_graph *graph, int32_t count)
{
    int32_t *ends = calloc((size_t)count, sizeof *ends);
    if (!ends)
        abort();
    ends[0] = image(graph, 1);
    for (int32_t i = 1; i < count; i++)
        ends[i] = apply(graph, PLAIT_OP_SOFTMAX, &ends[i - 1], 1);
    int32_t sum = ends[count - 1];
    for (int32_t i = count - 1; i-- > 0;)
        sum = apply(graph, PLAIT_OP_ADD, (int32_t[]){ sum, ends[i] }, 2);
    plait_graph_output(graph, sum);
    free(ends);
}

static void outputs(plait_graph *graph, int32_t count)
{
    const int32_t x = image(graph, 1);
    for (int32_t i = 0; i < count; i++)
        plait_graph_output(graph, apply(graph, PLAIT_OP_SOFTMAX, &x, 1));
}

static void rows(plait_graph *graph, int32_t count)
{
    plait_graph_output(graph, convolve(graph, convolve(graph, image(graph, count))));
}

static const struct job {
    const char *name;
    void (*build)(plait_graph *graph, int32_t size);
    int32_t usual;
} jobs[] = {
    { "layers", layers, 500 },         { "elementwise operators", formula, 500 },
    { "live results", branches, 250 }, { "outputs", outputs, 100 },
    { "image rows", rows, 4096 },
};

static plait_status do_job(const plait_graph *graph, plait_error *err)
{
    plait_model *model;
    plait_session *session;
    PLAIT_TRY(plait_model_from_graph(graph, NULL, &model, err));
    PLAIT_TRY(plait_session_new(model, &session, err));
    PLAIT_TRY(plait_session_input_buffer(session, 0, &(void *){ NULL }, err));
    return plait_session_run(session, err);
}

static double milliseconds(const struct rusage *usage)
{
    return 1e3 * (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           1e-3 * (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec);
}

/* It frees nothing, since its process ends. */
static int measure(const struct job *job, int32_t size)
{
    struct rusage before, after;
    plait_error err;
    plait_graph *graph = plait_graph_new();
    job->build(graph, size);
    (void)getrusage(RUSAGE_SELF, &before);
    const plait_status status = do_job(graph, &err);
    (void)getrusage(RUSAGE_SELF, &after);
    printf("%7d %-22s %9.1f ms %8.1f MB %s\n", size, job->name,
           milliseconds(&after) - milliseconds(&before),
           (double)(after.ru_maxrss - before.ru_maxrss) / 1024, status ? err.message : "");
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(void)
{
    int status = 0;
    for (const struct job *job = jobs; job < jobs + COUNT_OF(jobs) && !status; job++)
        for (int32_t size = job->usual; size <= 100 * job->usual && !status; size *= 10) {
            const pid_t child = fork();
            if (!child)
                return measure(job, size);
            if (child < 0 || waitpid(child, &status, 0) != child)
                return EXIT_FAILURE;
        }
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
