/* How the plugin finds, chooses and drives a mobile GPU. A CPU's driver plays the part. */
#include "plugins/acl_cl/driver.h"
#include "plugins/acl_cl/networks.h"
#include "support/scratch.h"

#include <dlfcn.h>
#include <plait/inspect.h>
#include <plait/plugin.h>
#include <stdio.h>
#include <stdlib.h>

#define REAL TENSOR(PLAIT_F32)
#define ON_ONE_MALI_CORE ON_CPU_DEVICE "acl_cl.family=mali acl_cl.compute_units=1 "

static void close_session(plait_session *session)
{
    plait_session_free(session);
    ck_assert_int_eq(driver.live_objects, 0);
}

static void large_convolution(plait_graph *graph)
{
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(1, 67, 67, 32)));
    plait_graph_output(graph, convolve(graph, x, 32, 32, 5, 1));
}

/* The plugin as if its device's file existed. */
static const plait_plugin *always_present(void)
{
    static plait_plugin plugin;
    plugin = *(const plait_plugin *)dlsym(dlopen(BUILD_DIR "/lib/plait/acl_cl.so", RTLD_NOW),
                                          "plait_plugin_v1");
    plugin.declaration = NULL;
    return &plugin;
}

static const struct placement_case {
    test_driver device;
    const char *plan;
} placements[] = {
    { { .is_gpu = true, .vendor = "ARM" }, "'plait tune' measures it" },
    { { .is_gpu = true, .has_own_memory = true }, "'plait tune' measures it" },
    { { .is_gpu = true, .extensions = "cl_nv_device_attribute_query" },
      "'plait tune' measures it" },
    { { .is_gpu = true, .has_own_memory = true, .extensions = "cl_nv_device_attribute_query" },
      "estimated to be faster there" },
};

START_TEST(estimates_move_a_model_only_to_the_kind_of_gpu_that_they_fit)
{
    driver = placements[_i].device;
    plait_settings *settings =
        settings_from("threads=1 acl_cl.device=cpu acl_cl.compute_units=999");
    ASSERT_OK(plait_settings_add_plugin(settings, always_present(), NULL, &err));
    plait_session *session = session_with_settings(large_convolution, settings);
    ASSERT_CONTAINS(plan_of(session), placements[_i].plan);
    ck_assert_int_eq(driver.source_programs + driver.copies > 0, _i == 3);
    close_session(session);
}
END_TEST

static void wide_softmax(plait_graph *graph)
{
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(3, 1001)));
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_SOFTMAX, &(plait_attrs){ .beta = 1 }, REAL, x));
}

static void long_running_sums(plait_graph *graph)
{
    const plait_attrs attrs = { .reverse = true, .exclusive = true };
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(2, 5003, 3)));
    const int32_t axis = plait_graph_constant(graph, TENSOR(PLAIT_I32), (int32_t[]){ 1 });
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_CUMSUM, &attrs, REAL, x, axis));
}

static const struct team_case {
    network *build;
    const char *settings, *barrier;
    float tolerance;
} teams[] = {
    { wide_softmax, ON_CPU_DEVICE, "CLK_LOCAL_MEM_FENCE", 1e-8F },
    { wide_softmax, ON_CPU_DEVICE NO_LOCAL_MEMORY, "CLK_GLOBAL_MEM_FENCE", 1e-8F },
    { long_running_sums, ON_CPU_DEVICE, "CLK_LOCAL_MEM_FENCE", 1e-4F },
    { long_running_sums, ON_CPU_DEVICE NO_LOCAL_MEMORY, "CLK_GLOBAL_MEM_FENCE", 1e-4F },
};

START_TEST(teams_share_rows_without_real_local_memory)
{
    driver = (test_driver){ .is_gpu = true, .vendor = "ARM" };
    plait_session *session = open_network(teams[_i].build, teams[_i].settings);
    ASSERT_CONTAINS(plan_of(session), teams[_i].barrier);
    assert_matches_reference(teams[_i].build, session, teams[_i].tolerance);
    close_session(session);
}
END_TEST

/* A sum of steps, so that one that is lost or repeated shows to the end. */
static void long_sequence(plait_graph *graph)
{
    enum { CELLS = 8, STEPS = 30011 };
    float identity[CELLS][CELLS] = { { 0 } };
    for (int i = 0; i < CELLS; i++)
        identity[i][i] = 1;
    const plait_tensor *square = TENSOR(PLAIT_F32, SHAPE(CELLS, CELLS));
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(2, STEPS, CELLS)));
    const int32_t weights = plait_graph_constant(graph, square, identity);
    const int32_t bias =
        plait_graph_constant(graph, TENSOR(PLAIT_F32, SHAPE(CELLS)), (float[CELLS]){ 0 });
    const int32_t state =
        plait_graph_tensor(graph, TENSOR(PLAIT_F32, SHAPE(2, CELLS), .variable = true));
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_RNN, NULL, REAL, x,
                                    weights, weights, bias, state));
}

static void best_of_many(plait_graph *graph)
{
    const int32_t in[] = { plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(1, 8000))),
                           plait_graph_constant(graph, TENSOR(PLAIT_I32), (int32_t[]){ 50 }) };
    const int32_t out[] = { plait_graph_tensor(graph, REAL),
                            plait_graph_tensor(graph, TENSOR(PLAIT_I32)) };
    plait_graph_node(graph, PLAIT_OP_TOPK_V2, NULL, in, 2, out, 2);
    plait_graph_output(graph, out[0]);
}

static network *const long_kernels[] = { large_convolution, long_sequence, best_of_many };

START_TEST(a_long_kernel_is_cut_into_launches_that_are_each_flushed)
{
    plait_session *session = open_network(long_kernels[_i], ON_ONE_MALI_CORE);
    ck_assert_int_eq(kernel_count(session), 1);
    assert_matches_reference(long_kernels[_i], session, 5e-3F);
    ck_assert_int_gt(driver.launches, 1);
    ck_assert_int_eq(driver.flushes, driver.launches);
    plait_session_profile(session, true);
    ASSERT_OK(plait_session_run(session, &err));
    close_session(session);
}
END_TEST

static void one_huge_window(plait_graph *graph)
{
    const plait_attrs attrs = { .padding = PLAIT_PAD_VALID, .stride_h = 1, .stride_w = 1 };
    const plait_tensor *square = TENSOR(PLAIT_F32, SHAPE(1, 4096, 4096, 1));
    const int32_t x = plait_graph_input(graph, square), w = plait_graph_input(graph, square);
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_DEPTHWISE_CONV_2D, &attrs, REAL, x, w));
}

START_TEST(a_kernel_that_cannot_be_cut_short_is_declined)
{
    plait_session *session;
    ASSERT_FAILS(try_network(one_huge_window, ON_ONE_MALI_CORE, &session, &err), PLAIT_UNSUPPORTED,
                 "may kill a launch after 500");
}
END_TEST

enum { LAYERS = 12, VALUES = 5 * 5 * 4 };

static void many_layers(plait_graph *graph)
{
    int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(1, 5, 5, 4)));
    for (int i = 0; i < LAYERS; i++)
        x = convolve(graph, x, 4, 4, 3, 1);
    plait_graph_output(graph, x);
}

START_TEST(the_device_is_started_early)
{
    plait_session *session = open_network(many_layers, ON_ONE_MALI_CORE);
    assert_matches_reference(many_layers, session, 1e-4F);
    ck_assert_int_eq(driver.launches_before_flush, 2);
    ck_assert_int_eq(driver.flushes, 3);
    close_session(session);
}
END_TEST

/* Runs in the caller's own memory, which differs from what the session's held before. */
static void assert_runs_in_other_buffers(plait_session *session)
{
    static float x[VALUES], y[VALUES];
    for (size_t i = 0; i < VALUES; i++)
        x[i] = (float)i / VALUES;
    plait_session *reference = open_network(many_layers, "backends=reference");
    const float *wanted = RUN(reference, x);
    ASSERT_OK(plait_session_bind_input(session, 0, x, sizeof x, &err));
    ASSERT_OK(plait_session_bind_output(session, 0, y, sizeof y, &err));
    for (int run = 0; run < 3; run++) {
        memset(y, 0, sizeof y);
        ASSERT_OK(plait_session_run(session, &err));
        assert_output_near(session, 0, 1e-4F, wanted, VALUES);
    }
    plait_session_free(reference);
}

static const struct replay_case {
    const char *extensions, *settings;
    int launches; /* In four runs. */
} replays[] = {
    { "cl_khr_command_buffer", ON_ONE_MALI_CORE, LAYERS },
    { "cl_qcom_recordable_queues", ON_ONE_MALI_CORE, LAYERS },
    { "cl_qcom_recordable_queues", ON_ONE_MALI_CORE "acl_cl.replay=off", 4 * LAYERS },
    { "", ON_ONE_MALI_CORE, 4 * LAYERS },
};

START_TEST(later_runs_are_replayed_until_their_buffers_change)
{
    driver.extensions = replays[_i].extensions;
    plait_session *session = open_network(many_layers, replays[_i].settings);
    for (int run = 0; run < 4; run++)
        assert_matches_reference(many_layers, session, 1e-4F);
    ck_assert_int_eq(driver.launches, replays[_i].launches);
    assert_runs_in_other_buffers(session);
    close_session(session);
}
END_TEST

static const struct memory_case {
    test_driver device;
    int copies, imports;
} memories[] = {
    { { .extensions = "" }, 0, 0 },
    { { .extensions = "cl_arm_import_memory cl_arm_import_memory_host" }, 0, 2 },
    { { .has_own_memory = true }, 4, 0 },
};

START_TEST(a_device_that_shares_memory_works_in_the_sessions_buffers)
{
    driver = memories[_i].device;
    plait_session *session = open_network(many_layers, ON_ONE_MALI_CORE);
    driver.copies = 0;
    for (int run = 0; run < 2; run++)
        assert_matches_reference(many_layers, session, 1e-4F);
    ck_assert_int_eq(driver.copies, memories[_i].copies);
    ck_assert_int_eq(driver.imports, memories[_i].imports);
    assert_runs_in_other_buffers(session);
    close_session(session);
}
END_TEST

static const char *backends_with_libraries_in_scratch(void)
{
    char command[1024];
    (void)snprintf(command, sizeof command,
                   "LD_LIBRARY_PATH=%s " BUILD_DIR "/bin/plait backends >%s", scratch_folder(),
                   scratch_path("listed"));
    ck_assert_int_eq(system(command), 0); // NOLINT(cert-env33-c)
    return read_whole_file(scratch_path("listed"), NULL);
}

static const char *const vendors_libraries[] = { "libOpenCL.so", "libmali.so", "libGLES_mali.so" };

/* Empty files hide the ICD loader, and a copy of it stands for a vendor's library. */
START_TEST(a_vendors_library_is_found_without_an_icd_loader)
{
    Dl_info loader;
    size_t bytes;
    ck_assert(dladdr(dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetPlatformIDs"), &loader));
    scratch_text("libOpenCL.so.1", "");
    scratch_text("libOpenCL.so", "");
    ASSERT_CONTAINS(backends_with_libraries_in_scratch(), "no OpenCL driver is installed");
    const char *library = read_whole_file(loader.dli_fname, &bytes);
    scratch_file(vendors_libraries[_i], library, bytes);
    ASSERT_CONTAINS(backends_with_libraries_in_scratch(), ", driver ");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = opencl_suite("acl_cl mobile driver", "cpu");
    if (!suite)
        return NULL;
    ADD_TABLE_TEST(suite, estimates_move_a_model_only_to_the_kind_of_gpu_that_they_fit, placements);
    ADD_TABLE_TEST(suite, teams_share_rows_without_real_local_memory, teams);
    ADD_TABLE_TEST(suite, a_long_kernel_is_cut_into_launches_that_are_each_flushed, long_kernels);
    ADD_TEST(suite, a_kernel_that_cannot_be_cut_short_is_declined);
    ADD_TEST(suite, the_device_is_started_early);
    ADD_TABLE_TEST(suite, later_runs_are_replayed_until_their_buffers_change, replays);
    ADD_TABLE_TEST(suite, a_device_that_shares_memory_works_in_the_sessions_buffers, memories);
    if (!EMULATED)
        ADD_TABLE_TEST(suite, a_vendors_library_is_found_without_an_icd_loader, vendors_libraries);
    return suite;
}
