/* What the plugin asks of a driver, and what it does when the driver lets it down. They run on a
 * CPU device, where a context is cheap. */
#include "plugins/acl_cl/driver.h"
#include "plugins/acl_cl/networks.h"
#include "support/scratch.h"

#include <cjson/cJSON.h>
#include <plait/inspect.h>
#include <stdio.h>

static void one_convolution(plait_graph *graph)
{
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(1, 16, 16, 4)));
    plait_graph_output(graph, convolve(graph, x, 4, 8, 1, 1));
}

/* Each test has a cache of its own. */
static const char *with_cache(const char *more)
{
    static char assignments[1024];
    (void)snprintf(assignments, sizeof assignments,
                   "backends=acl_cl acl_cl.device=cpu cache_dir=%s %s", scratch_folder(), more);
    return assignments;
}

/* Returns the plan. */
static const char *check_network(network *build, const char *settings)
{
    plait_session *session;
    ASSERT_OK(try_network(build, with_cache(settings), &session, &err));
    assert_matches_reference(build, session, 2e-5F);
    const char *plan = plan_of(session);
    plait_session_free(session);
    ck_assert_int_eq(driver.live_objects, 0);
    return plan;
}

static void assert_clean_failure(plait_status status, const plait_error *err)
{
    if (status != PLAIT_OK)
        ASSERT_CONTAINS(err->message, "OpenCL");
}

/* True if the failing call was reached. */
static bool run_with_failing_call(int call)
{
    driver = (test_driver){ .failing_call = call };
    plait_error cause;
    plait_session *session;
    const char *settings = with_cache("strict=true");
    assert_clean_failure(try_network(one_convolution, settings, &session, &cause), &cause);
    if (session) {
        void *input;
        ASSERT_OK(plait_session_input_buffer(session, 0, &input, &err));
        plait_session_profile(session, true);
        assert_clean_failure(plait_session_run(session, &cause), &cause);
        driver.failing_call = 0;
    }
    const bool reached = driver.calls >= call;
    if (session)
        assert_matches_reference(one_convolution, session, 2e-5F);
    plait_session_free(session);
    ck_assert_msg(!driver.live_objects, "failing call %d leaks %d objects", call,
                  driver.live_objects);
    return reached;
}

START_TEST(each_call_can_fail)
{
    int call = 1;
    while (run_with_failing_call(call))
        call++;
    ck_assert_int_gt(call, 40);
}
END_TEST

START_TEST(a_command_that_ends_abnormally_fails_the_run)
{
    plait_session *session;
    ASSERT_OK(try_network(one_convolution, with_cache("strict=true"), &session, &err));
    driver.loses_commands = true;
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_DEVICE_ERROR, "finish a run");
    plait_session_free(session);
}
END_TEST

START_TEST(a_kernel_that_does_not_build_goes_to_the_next_backend)
{
    driver.spoils_source = true;
    const char *plan = check_network(one_convolution, "");
    ASSERT_CONTAINS(plan, "a kernel failed to build");
    ASSERT_CONTAINS(plan, "nonsense");
}
END_TEST

START_TEST(work_groups_shrink_to_what_the_built_kernels_allow)
{
    driver.kernel_group_size = 4;
    check_network(one_convolution, "strict=true acl_cl.work_group_size=64");
    ck_assert_int_eq(driver.source_programs, 2);
}
END_TEST

START_TEST(a_cached_binary_is_used_until_the_driver_refuses_it)
{
    check_network(one_convolution, "strict=true");
    check_network(one_convolution, "strict=true");
    ck_assert_int_eq(driver.source_programs, 1);
    driver.refuses_binaries = true;
    check_network(one_convolution, "strict=true");
    ck_assert_int_eq(driver.source_programs, 2);
}
END_TEST

START_TEST(tuned_choices_are_used_from_then_on)
{
    const char *tuned = check_network(inverted_residual, "strict=true acl_cl.tune_seconds=3");
    const int programs = driver.source_programs;
    ck_assert_int_gt(programs, 1);
    const char *later = check_network(inverted_residual, "strict=true");
    ck_assert_str_eq(strstr(later, "\"partitions\""), strstr(tuned, "\"partitions\""));
    ck_assert_int_eq(driver.source_programs, programs);
}
END_TEST

static plait_session *session_with_tuning(network *build, const char *tuning)
{
    plait_settings *settings = settings_from(ON_ACL_CL "acl_cl.device=cpu cache_size=0");
    ASSERT_OK(plait_settings_set(settings, "acl_cl.tuning", tuning, &err));
    plait_session *session = session_with_settings(build, settings);
    assert_matches_reference(build, session, 2e-5F);
    return session;
}

static const char *steps_in(const char *plan)
{
    return strstr(plan, "\"steps\"");
}

/* The tuner keeps nothing unless a whole run gains, so the search starts from a poor tiling. */
static const char POOR_TILING[] = "273fff9c6c267d8a:900000000:1,1,1,1,1,1";

START_TEST(tuned_choices_outlive_the_cache_and_the_driver)
{
    driver.name = "a device";
    char settings[128];
    (void)snprintf(settings, sizeof settings, "acl_cl.tune_seconds=2 acl_cl.tuning=%s",
                   POOR_TILING);
    const char *tuned = check_network(one_convolution, settings);
    cJSON *plan = cJSON_Parse(tuned);
    const cJSON *found =
        cJSON_GetObjectItem(cJSON_GetObjectItem(plan, "partitions")->child, "tuning");
    driver.version = "a later one";
    plait_session *session = session_with_tuning(one_convolution, found->valuestring);
    ASSERT_CONTAINS(plan_of(session), found->valuestring);
    ck_assert_str_eq(steps_in(plan_of(session)), steps_in(tuned));
    plait_session_free(session);
    cJSON_Delete(plan);
}
END_TEST

/* The name is that of one_convolution on "a device". Files in users' hands have such words. */
static const struct shipped_case {
    const char *why, *device, *tuning;
    const char *step; /* NULL if the word is passed over. */
} shipped[] = {
    { "as first released", "a device", "273fff9c6c267d8a:5000:7,2,4,1,1,1", "CONV_2D 28x8\"" },
    { "with images, among others", "a device",
      " 12:1:1\t273fff9c6c267d8a:5000:7,2,4,1,1,1,0,0,0,0,1 34:1:1 ", "CONV_2D 28x8 images" },
    { "for another device", "another", "273fff9c6c267d8a:5000:7,2,4,1,1,1" },
    { "a size of 0", "a device", "273fff9c6c267d8a:5000:7,2,4,0,1,1" },
    { "a work-group that is too large", "a device", "273fff9c6c267d8a:5000:7,2,512,512,1,1" },
    { "local memory that is not there", "a device", "273fff9c6c267d8a:5000:7,2,4,1,1,1,2" },
};

START_TEST(a_shipped_tiling_is_used_where_it_fits)
{
    const struct shipped_case *c = &shipped[_i];
    driver.name = c->device;
    plait_session *session = session_with_tuning(one_convolution, c->tuning);
    const char *plan = plan_of(session);
    ck_assert_msg(c->step ? strstr(plan, c->step) != NULL : !strstr(plan, "273fff9c6c267d8a"),
                  "%s: %s", c->why, plan);
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = opencl_suite("acl_cl driver", "cpu");
    if (!suite)
        return NULL;
    ADD_TEST(suite, each_call_can_fail);
    ADD_TEST(suite, a_command_that_ends_abnormally_fails_the_run);
    ADD_TEST(suite, a_kernel_that_does_not_build_goes_to_the_next_backend);
    ADD_TEST(suite, work_groups_shrink_to_what_the_built_kernels_allow);
    ADD_TEST(suite, a_cached_binary_is_used_until_the_driver_refuses_it);
    ADD_TEST(suite, tuned_choices_are_used_from_then_on);
    ADD_TEST(suite, tuned_choices_outlive_the_cache_and_the_driver);
    ADD_TABLE_TEST(suite, a_shipped_tiling_is_used_where_it_fits, shipped);
    return suite;
}
