/* What a host program must never notice, on the CPU's plugin with a team of threads. */
#include "kit/compare.h"
#include "support/graphs.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <cjson/cJSON.h>
#include <dirent.h>
#include <fenv.h>
#include <float.h>
#include <locale.h>
#include <malloc.h>
#include <plait/inspect.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define ON_THREADS "backends=" CPU_PLUGIN " threads=3"
#define DEMO_MODEL "examples/shapes/model.tflite"

/* ThreadSanitizer and qemu-user 7.2 give up on a thread in the child of a threaded program. */
#ifdef __SANITIZE_THREAD__
enum { CHILD_MAY_START_THREADS = false };
#else
enum { CHILD_MAY_START_THREADS = !EMULATED };
#endif

static const kit_target threaded = { CPU_PLUGIN, (const char *const[]){ "threads=3", NULL } };

static void free_graph(void *graph)
{
    kit_graph_free(graph);
}

static void open_case(arena *pool, const char *name, kit_session *opened)
{
    kit_case *cases;
    kit_graph *graph;
    ASSERT_OK(kit_select(name, 1, &cases, &(size_t){ 0 }, &err));
    ASSERT_OK(kit_generate(cases[0], &graph, &err));
    free(cases);
    ASSERT_OK(arena_adopt(pool, graph, free_graph, &err));
    ASSERT_OK(kit_open_unprepared(pool, graph, &threaded, opened, &err));
}

static long entries_in(const char *folder)
{
    long count = 0;
    DIR *listing = opendir(folder);
    ck_assert_ptr_nonnull(listing);
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

/* Each seed gives a graph that is large enough to be shared among threads. */
static const char *const large_cases[] = { "inverted_residual/int8/3", "attention/float32/3",
                                           "separable_stack/float32/3" };

typedef struct user {
    const kit_session *first;
    plait_status status;
    plait_error err;
} user;

static plait_status use_a_twin(const kit_session *first, plait_error *err)
{
    arena pool = { 0 };
    kit_session twin;
    plait_status status = kit_open_twin(&pool, first, &twin, err);
    for (int run = 0; run < 2 && !status; run++)
        status = kit_run_and_check(&twin, KIT_GUARD_END, err);
    arena_release(&pool);
    return status;
}

static void *be_a_user(void *argument)
{
    user *self = argument;
    for (int round = 0; round < 2 && !self->status; round++)
        self->status = use_a_twin(self->first, &self->err);
    return NULL;
}

/* They race to plan the model and to pack its weights, too. */
START_TEST(sessions_come_and_go_on_many_threads)
{
    enum { USERS = 6 };
    arena pool = { 0 };
    kit_session first;
    open_case(&pool, large_cases[_i], &first);
    user users[USERS];
    pthread_t threads[USERS];
    for (int i = 0; i < USERS; i++) {
        users[i] = (user){ .first = &first };
        ck_assert_int_eq(pthread_create(&threads[i], NULL, be_a_user, &users[i]), 0);
    }
    for (int i = 0; i < USERS; i++) {
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
        ck_assert_msg(!users[i].status, "%s", users[i].err.message);
    }
    arena_release(&pool);
}
END_TEST

START_TEST(a_running_team_survives_a_fork)
{
    arena pool = { 0 };
    kit_session opened;
    open_case(&pool, large_cases[0], &opened);
    ASSERT_OK(kit_run_and_check(&opened, KIT_GUARD_END, &err));
    const pid_t child = fork();
    if (!child) {
        plait_error err;
        const bool failed =
            kit_run_and_check(&opened, KIT_GUARD_END, &err) || use_a_twin(&opened, &err);
        arena_release(&pool);
        _exit(failed);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    ASSERT_OK(kit_run_and_check(&opened, KIT_GUARD_END, &err));
    arena_release(&pool);
}
END_TEST

static plait_session *multiplier(int32_t length)
{
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(length)));
    const int32_t large = plait_graph_constant(g, TENSOR(PLAIT_F32), &(float){ 1e30F });
    plait_graph_output(g, APPLY(g, PLAIT_OP_MUL, NULL, TENSOR(PLAIT_F32), x, large));
    return session_from(g, ON_THREADS);
}

static plait_status start_and_wait(plait_session *session, plait_error *err)
{
    PLAIT_TRY(plait_session_start(session, err));
    return plait_session_wait(session, err);
}

START_TEST(a_forked_child_can_start_runs)
{
    plait_session *session = multiplier(4);
    ASSERT_OK(start_and_wait(session, &err));
    const pid_t child = fork();
    if (!child) {
        const plait_status failure = start_and_wait(session, NULL);
        plait_session_free(session);
        _exit(failure != PLAIT_OK);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    plait_session_free(session);
}
END_TEST

/* A denormal that is taken for zero cannot be slow. */
START_TEST(denormals_are_zero_on_every_thread_but_only_within_a_run)
{
    enum { LENGTH = 1 << 19 };
    static float tiny[LENGTH], zeros[LENGTH];
    for (size_t i = 0; i < LENGTH; i++)
        tiny[i] = FLT_TRUE_MIN;
    plait_session *session = multiplier(LENGTH);
    for (int run = 0; run < 4; run++)
        ck_assert(memcmp(RUN(session, tiny), (const char *)zeros, sizeof zeros) == 0);
    const volatile float callers = FLT_TRUE_MIN;
    ck_assert(callers * 1e30F > 0);
    plait_session_free(session);
}
END_TEST

/* It makes no assertion, since those allocate. */
static plait_status run_and_free(plait_model *model, char **plan, plait_error *err)
{
    plait_session *session = NULL;
    plait_status status = plait_session_new(model, &session, err);
    plait_model_free(model);
    if (!status)
        status = plait_session_input_buffer(session, 0, &(void *){ NULL }, err);
    if (!status) {
        plait_session_profile(session, true);
        status = plait_session_run(session, err);
    }
    if (!status && plan)
        status = plait_report_plan(session, plan, err);
    plait_session_free(session);
    return status;
}

static plait_status cycle(const plait_settings *settings, char **plan, plait_error *err)
{
    plait_model *model;
    PLAIT_TRY(plait_model_open(DEMO_MODEL, settings, &model, err));
    return run_and_free(model, plan, err);
}

typedef struct footprint {
    long heap, pages, threads, descriptors;
} footprint;

static footprint measure(void)
{
    footprint now = { .threads = entries_in("/proc/self/task"),
                      .descriptors = entries_in("/proc/self/fd") };
#ifndef PLAIT_SANITIZE /* A sanitizer holds on to freed memory, and finds leaks itself. */
    char sizes[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(sizes, sizeof sizes, file) && fclose(file) == 0);
    now.pages = EMULATED ? 0 : strtol(sizes, NULL, 10); /* Or they would be the emulator's. */
    now.heap = (long)mallinfo2().uordblks;
#endif
    return now;
}

/* The margins are for what malloc keeps at hand, and are less than one block or page a cycle. */
static void assert_flat_since(footprint before)
{
    const footprint after = measure();
    ck_assert_int_le(after.heap - before.heap, 16 << 10);
    ck_assert_int_le(after.pages - before.pages, 256);
    ck_assert_int_le(after.threads, before.threads + 1); /* A joined thread lingers in /proc. */
    ck_assert_int_eq(after.descriptors, before.descriptors);
}

START_TEST(a_hundred_thousand_runs_leave_nothing)
{
    plait_session *session = multiplier(4);
    (void)RUN(session, (float[4]){ 0 });
    const footprint before = measure();
    int failures = 0;
    for (int run = 0; run < 100000; run++)
        failures += plait_session_run(session, NULL) != PLAIT_OK;
    ck_assert_int_eq(failures, 0);
    assert_flat_since(before);
    plait_session_free(session);
}
END_TEST

START_TEST(a_thousand_models_leave_nothing)
{
#ifdef PLAIT_SANITIZE /* One leak is enough for it to see. */
    enum { WARMING = 1, CYCLES = 10 };
#else
    enum { WARMING = 20, CYCLES = 1000 };
#endif
    plait_settings *settings = settings_from(ON_THREADS);
    footprint before = { 0 };
    int failures = 0;
    for (int i = 0; i < WARMING + CYCLES; i++) {
        before = i == WARMING ? measure() : before;
        failures += cycle(settings, NULL, NULL) != PLAIT_OK;
    }
    ck_assert_int_eq(failures, 0);
    assert_flat_since(before);
    plait_settings_free(settings);
}
END_TEST

static void note_handlers(void (*handlers[NSIG])(int))
{
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action = { 0 };
        (void)sigaction(signal, NULL, &action);
        handlers[signal] = action.sa_handler;
    }
}

START_TEST(nothing_is_printed_and_no_handler_is_set)
{
    void (*before[NSIG])(int) = { 0 }, (*after[NSIG])(int) = { 0 };
    const char *output = scratch_path("output");
    ck_assert(freopen(output, "a", stdout) && freopen(output, "a", stderr));
    setenv("OP_BACKEND_NoSuchOperator", "cpu", 1); /* This earns a warning. */
    note_handlers(before);
    ASSERT_OK(cycle(NULL, NULL, &err));
    ck_assert_int_ne(plait_model_open("Makefile", NULL, &(plait_model *){ NULL }, NULL), PLAIT_OK);
    note_handlers(after);
    ck_assert_mem_eq(before, after, sizeof before);
    ck_assert_int_eq(fflush(NULL), 0);
    ck_assert_str_eq(read_whole_file(output, NULL), "");
}
END_TEST

/* Numerical programs turn these on. Most Arm CPUs have none. */
START_TEST(the_callers_floating_point_traps_never_fire)
{
    const float signalling = __builtin_nansf("");
    plait_graph *bad = plait_graph_new(), *g = plait_graph_new();
    plait_graph_output(bad, plait_graph_input(bad, TENSOR(PLAIT_I8, QUANT(signalling, 0))));
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(2)));
    plait_graph_output(g, APPLY(g, PLAIT_OP_LOG, NULL, TENSOR(PLAIT_F32), x));

    (void)feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    const int traps = fegetexcept();
    ASSERT_FAILS(try_session(bad, ON_THREADS, &(plait_session *){ NULL }, &err), PLAIT_BAD_MODEL,
                 "not finite");
    plait_session *session = session_from(g, ON_THREADS);
    (void)RUN(session, (float[]){ 0, -1 });
    char *check, *plan;
    ASSERT_OK(plait_report_check(session, &check, &err));
    plait_session_profile(session, true);
    ASSERT_OK(plait_report_plan(session, &plan, &err));
    ASSERT_OK(
        plait_dequantize(TENSOR(PLAIT_I8, QUANT(FLT_MAX, 0)), &(int8_t){ 2 }, &(float){ 0 }, &err));
    ck_assert_int_eq(fegetexcept(), traps);
    free(check);
    free(plan);
    plait_session_free(session);
}
END_TEST

START_TEST(a_decimal_comma_stays_out_of_reports)
{
    setenv("LOCPATH", BUILD_DIR "/tests/locales", 1);
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "comma"));
    ck_assert_str_eq(localeconv()->decimal_point, ",");
    char *report;
    ASSERT_OK(cycle(NULL, &report, &err));
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "C"));
    cJSON *plan = cJSON_Parse(report);
    ck_assert_ptr_nonnull(plan);
    ASSERT_CONTAINS(report, ":0.");
    cJSON_Delete(plan);
    free(report);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("guest");
    ADD_TABLE_TEST(suite, sessions_come_and_go_on_many_threads, large_cases);
    add_test_rows(suite, a_running_team_survives_a_fork, CHILD_MAY_START_THREADS);
    add_test_rows(suite, a_forked_child_can_start_runs, CHILD_MAY_START_THREADS);
    ADD_TEST(suite, denormals_are_zero_on_every_thread_but_only_within_a_run);
    ADD_TEST(suite, a_hundred_thousand_runs_leave_nothing);
    ADD_TEST(suite, a_thousand_models_leave_nothing);
    ADD_TEST(suite, nothing_is_printed_and_no_handler_is_set);
    ADD_TEST(suite, the_callers_floating_point_traps_never_fire);
    ADD_TEST(suite, a_decimal_comma_stays_out_of_reports);
    return suite;
}
