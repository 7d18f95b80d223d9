#include "plugins/acl_cl/networks.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <plait/inspect.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void fill_randomly(float *values, size_t count, unsigned seed)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(rand_r(&seed) % 2001 - 1000) / 2000;
}

int32_t random_constant(plait_graph *graph, const plait_tensor *tensor)
{
    const size_t count = plait_element_count(tensor);
    float *values = calloc(count, sizeof *values);
    fill_randomly(values, count, (unsigned)count);
    const int32_t index = plait_graph_constant(graph, tensor, values);
    free(values);
    return index;
}

int32_t convolve(plait_graph *graph, int32_t x, int32_t in, int32_t out, int32_t taps,
                 int32_t stride)
{
    const plait_attrs attrs = { .activation = PLAIT_ACT_RELU6,
                                .stride_h = stride,
                                .stride_w = stride };
    const int32_t weights =
        random_constant(graph, TENSOR(PLAIT_F32, SHAPE(in ? out : 1, taps, taps, in ? in : out)));
    const int32_t bias = random_constant(graph, TENSOR(PLAIT_F32, SHAPE(out)));
    return APPLY(graph, in ? PLAIT_OP_CONV_2D : PLAIT_OP_DEPTHWISE_CONV_2D, &attrs,
                 TENSOR(PLAIT_F32), x, weights, bias);
}

void inverted_residual(plait_graph *graph)
{
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(2, 9, 7, 12)));
    const int32_t filtered = convolve(graph, convolve(graph, x, 12, 48, 1, 1), 0, 48, 3, 1);
    const int32_t projected = convolve(graph, filtered, 48, 12, 1, 1);
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_ADD, NULL, TENSOR(PLAIT_F32), x, projected));
}

plait_status try_network(network *build, const char *assignments, plait_session **session,
                         plait_error *err)
{
    plait_graph *graph = plait_graph_new();
    build(graph);
    return try_session(graph, assignments, session, err);
}

plait_session *session_with_settings(network *build, plait_settings *settings)
{
    plait_graph *graph = plait_graph_new();
    plait_model *model;
    plait_session *session;
    build(graph);
    ASSERT_OK(plait_model_from_graph(graph, settings, &model, &err));
    ASSERT_OK(plait_session_new(model, &session, &err));
    ASSERT_OK(plait_session_prepare(session, &err));
    plait_model_free(model);
    plait_graph_free(graph);
    plait_settings_free(settings);
    return session;
}

plait_session *open_network(network *build, const char *assignments)
{
    return session_with_settings(build, settings_from(assignments));
}

static void run_seeded(plait_session *session)
{
    for (size_t i = 0; i < plait_session_input_count(session); i++) {
        void *data;
        ASSERT_OK(plait_session_input_buffer(session, i, &data, &err));
        fill_randomly(data, plait_element_count(plait_session_input(session, i)), (unsigned)i);
    }
    ASSERT_OK(plait_session_run(session, &err));
}

void assert_matches_reference(network *build, plait_session *session, float tolerance)
{
    plait_session *reference;
    ASSERT_OK(try_network(build, "backends=reference", &reference, &err));
    run_seeded(reference);
    run_seeded(session);
    for (size_t i = 0; i < plait_session_output_count(reference); i++)
        assert_output_near(session, i, tolerance, plait_session_output_data(reference, i),
                           plait_element_count(plait_session_output(reference, i)));
    plait_session_free(reference);
}

const char *plan_of(plait_session *session)
{
    static char *plans[8];
    static size_t count;
    ck_assert_uint_lt(count, sizeof plans / sizeof *plans);
    ASSERT_OK(plait_report_plan(session, &plans[count], &err));
    return plans[count++];
}

int kernel_count(plait_session *session)
{
    cJSON *plan = cJSON_Parse(plan_of(session));
    const cJSON *partitions = cJSON_GetObjectItem(plan, "partitions");
    ck_assert_int_eq(cJSON_GetArraySize(partitions), 1);
    const int count = cJSON_GetObjectItem(partitions->child, "kernels")->valueint;
    cJSON_Delete(plan);
    return count;
}

static bool has_device(const char *device)
{
    plait_settings *settings;
    plait_model *model;
    plait_session *session;
    plait_graph *graph = plait_graph_new();
    plait_graph_output(graph, plait_graph_input(graph, TENSOR(PLAIT_F32)));
    return plait_settings_new(&settings, NULL) ||
           plait_settings_set(settings, "backends", "acl_cl", NULL) ||
           plait_settings_set(settings, "acl_cl.device", device, NULL) ||
           plait_model_from_graph(graph, settings, &model, NULL) ||
           plait_session_new(model, &session, NULL) ||
           plait_session_prepare(session, NULL) != PLAIT_UNAVAILABLE;
}

/* It asks in a child, since a driver that has started threads does not survive Check's forks. */
Suite *opencl_suite(const char *name, const char *device)
{
    const pid_t child = fork();
    if (!child)
        _exit(has_device(device) ? EXIT_SUCCESS : EXIT_FAILURE);
    int status = 0;
    (void)waitpid(child, &status, 0);
    const bool missing = WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE;
    return missing ? skip_suite("there is no suitable OpenCL device") : suite_create(name);
}
