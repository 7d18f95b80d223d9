/* Jobs that are too large, for plait's limits or for those that prlimit sets on the process. */
#include "base/cache.h"
#include "support/graphs.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define ON_CPU "backends=" CPU_PLUGIN " "
#define F32 TENSOR(PLAIT_F32)

static void limit(int resource, rlim_t most)
{
    struct rlimit limits;
    ck_assert_int_eq(getrlimit(resource, &limits), 0);
    limits.rlim_cur = most;
    ck_assert_int_eq(setrlimit(resource, &limits), 0);
}

static void allow_more_memory(size_t bytes)
{
    char sizes[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(sizes, sizeof sizes, file) && fclose(file) == 0);
    limit(RLIMIT_AS, strtoul(sizes, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) + bytes);
}

static plait_graph *chain(plait_op op, int32_t nodes)
{
    plait_graph *g = plait_graph_new();
    const int32_t first = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(2)));
    int32_t x = first;
    for (int32_t i = 0; i < nodes; i++)
        x = APPLY(g, op, NULL, F32, x, first);
    plait_graph_output(g, x);
    return g;
}

static const struct excess {
    const char *why, *settings;
    plait_status status;
    const char *words;
} excesses[] = {
    { "refused before anything is allocated", ON_CPU "max_memory=1G", PLAIT_OVER_LIMIT,
      "max_memory" },
    { "within plait's limit, but not the system's", ON_CPU, PLAIT_NO_MEMORY, "out of memory" },
    { "the same on the reference", "backends=reference", PLAIT_NO_MEMORY, "out of memory" },
};

START_TEST(a_vast_input_is_refused_and_a_small_one_then_runs)
{
    plait_session *session = session_from(chain(PLAIT_OP_ADD, 2), excesses[_i].settings);
    allow_more_memory(64 << 20);
    ASSERT_OK(plait_session_resize(session, 0, 1, &(int32_t){ 1 << 29 }, &err));
    ASSERT_FAILS(plait_session_input_buffer(session, 0, &(void *){ NULL }, &err),
                 excesses[_i].status, excesses[_i].words);
    ck_assert_int_ne(plait_session_run(session, NULL), PLAIT_OK);
    ASSERT_OK(plait_session_resize(session, 0, 1, &(int32_t){ 2 }, &err));
    (void)RUN(session, (float[]){ 1, 2 });
    assert_output_near(session, 0, 0, LIST(float, 3, 6));
    plait_session_free(session);
}
END_TEST

START_TEST(packed_weights_count_towards_max_memory)
{
    enum { SIDE = 256 };
    static const uint16_t halves[SIDE * SIDE];
    plait_graph *g = plait_graph_new();
    int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(1, SIDE)));
    for (int layer = 0; layer < 8; layer++) { /* Each fits the limit by itself. */
        const int32_t stored =
            plait_graph_constant(g, TENSOR(PLAIT_F16, SHAPE(SIDE, SIDE)), halves);
        const int32_t weights = APPLY(g, PLAIT_OP_DEQUANTIZE, NULL, F32, stored);
        x = APPLY(g, PLAIT_OP_FULLY_CONNECTED, NULL, F32, x, weights);
    }
    plait_graph_output(g, x);
    ASSERT_FAILS(try_session(g,
                             _i ? "backends=reference max_memory=512K" : ON_CPU "max_memory=512K",
                             &(plait_session *){ NULL }, &err),
                 PLAIT_OVER_LIMIT, "packed weights");
}
END_TEST

START_TEST(a_vast_result_is_refused_before_a_plugin_makes_tables_for_it)
{
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(1, 2, 2, 1)));
    const int32_t size =
        plait_graph_constant(g, TENSOR(PLAIT_I32, SHAPE(2)), (int32_t[]){ 1 << 28, 1 });
    plait_graph_output(g, APPLY(g, PLAIT_OP_RESIZE_BILINEAR, NULL, F32, x, size));
    allow_more_memory(64 << 20);
    ASSERT_FAILS(try_session(g, ON_CPU "max_memory=1M", &(plait_session *){ NULL }, &err),
                 PLAIT_OVER_LIMIT, "max_memory");
}
END_TEST

/* Folded one and all, these results would take 128 MiB. */
START_TEST(folding_stops_at_max_memory)
{
    enum { LENGTH = 1 << 14, SUMS = 2048 };
    static const float zeros[LENGTH];
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(LENGTH)));
    const int32_t one = plait_graph_constant(g, F32, &(float){ 1 });
    const int32_t shape = APPLY(g, PLAIT_OP_SHAPE, NULL, TENSOR(PLAIT_I32), x);
    int32_t sum = APPLY(g, PLAIT_OP_FILL, NULL, F32, shape, one);
    for (int i = 1; i < SUMS; i++)
        sum = APPLY(g, PLAIT_OP_ADD, NULL, F32, sum, one);
    plait_graph_output(g, sum);
    allow_more_memory(48 << 20);
    plait_session *session = session_from(g, ON_CPU "threads=1 cpu.fusion=local max_memory=1M");
    ck_assert_float_eq(((const float *)RUN(session, zeros))[LENGTH - 1], SUMS);
    plait_session_free(session);
}
END_TEST

START_TEST(a_vast_file_is_refused_unread)
{
    const char *path = scratch_text("vast.tflite", "    TFL3");
    ck_assert_int_eq(truncate(path, (off_t)(_i ? 1 : 17) << 30), 0);
    allow_more_memory(16 << 20);
    ASSERT_FAILS(plait_model_open(path, NULL, &(plait_model *){ NULL }, &err),
                 _i ? PLAIT_NO_MEMORY : PLAIT_OVER_LIMIT, _i ? "memory" : "max_file_size");
}
END_TEST

START_TEST(a_run_goes_on_without_the_threads_that_it_cannot_have)
{
    enum { LENGTH = 1 << 19 };
    static float ones[LENGTH];
    for (size_t i = 0; i < LENGTH; i++)
        ones[i] = 1;
    plait_session *session = session_from(chain(PLAIT_OP_ADD, 1), ON_CPU "threads=4");
    ASSERT_OK(plait_session_resize(session, 0, 1, &(int32_t){ LENGTH }, &err));
    ASSERT_OK(plait_session_bind_input(session, 0, ones, sizeof ones, &err));
    ASSERT_OK(plait_session_prepare(session, &err));
    allow_more_memory(sizeof ones + (1 << 20)); /* Less than a thread's stack. */
    ASSERT_OK(plait_session_run(session, &err));
    const float *twos = plait_session_output_data(session, 0);
    ck_assert(twos[0] == 2 && twos[LENGTH / 2] == 2 && twos[LENGTH - 1] == 2);
    plait_session_free(session);
}
END_TEST

START_TEST(having_no_descriptors_is_an_error)
{
    plait_model *model;
    plait_error failure;
    limit(RLIMIT_NOFILE, 0);
    const plait_status status =
        plait_model_open("examples/shapes/model.tflite", NULL, &model, &failure);
    limit(RLIMIT_NOFILE, 64);
    ck_assert_int_eq(status, PLAIT_IO_ERROR);
    ASSERT_CONTAINS(failure.message, "open files");
}
END_TEST

/* Writing past RLIMIT_FSIZE would kill the host with SIGXFSZ. */
START_TEST(the_cache_keeps_within_the_largest_file_allowed)
{
    static const char value[1 << 17];
    const cache store = { scratch_folder(), "test", 1 << 20 };
    limit(RLIMIT_FSIZE, sizeof value / 2);
    cache_write(&store, "key", 3, value, sizeof value);
    ck_assert_ptr_null(cache_read(&store, "key", 3, &(size_t){ 0 }));
}
END_TEST

static void *run_long_chain(void *settings)
{
    plait_session *session = session_from(chain(PLAIT_OP_ADD, 4999), settings);
    (void)RUN(session, (float[]){ 1, 2 });
    assert_output_near(session, 0, 0, LIST(float, 5000, 10000));
    plait_session_free(session);
    return NULL;
}

/* That is the size of a thread's stack under musl. */
START_TEST(a_long_chain_fits_a_stack_of_128_kb)
{
    pthread_attr_t attributes;
    pthread_t thread;
    ck_assert_int_eq(pthread_attr_init(&attributes), 0);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, 128 << 10), 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, run_long_chain, ON_CPU), 0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
}
END_TEST

Suite *test_suite(void)
{
#ifdef PLAIT_SANITIZE
    return skip_suite("a sanitizer needs the address space, descriptors and stack that these deny");
#endif
    Suite *suite = suite_create("limits");
    ADD_TABLE_TEST(suite, a_vast_input_is_refused_and_a_small_one_then_runs, excesses);
    add_test_rows(suite, packed_weights_count_towards_max_memory, 2);
    ADD_TEST(suite, a_vast_result_is_refused_before_a_plugin_makes_tables_for_it);
    ADD_TEST(suite, folding_stops_at_max_memory);
    add_test_rows(suite, a_vast_file_is_refused_unread, 2);
    ADD_TEST(suite, a_run_goes_on_without_the_threads_that_it_cannot_have);
    ADD_TEST(suite, having_no_descriptors_is_an_error);
    ADD_TEST(suite, the_cache_keeps_within_the_largest_file_allowed);
    ADD_TEST(suite, a_long_chain_fits_a_stack_of_128_kb);
    return suite;
}
