/* Where nodes go and why, how partitions are formed and run, and the check of their steps. */
#include "tests/core/mock/probe.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROW TENSOR(PLAIT_F32, SHAPE(16))

/* NEG, then MUL and ABS side by side, then ADD. */
static plait_graph *diamond(void)
{
    plait_graph *g = plait_graph_new();
    const int32_t stem = OP(g, NEG, plait_graph_input(g, ROW));
    const int32_t left = OP(g, MUL, stem, stem), right = OP(g, ABS, stem);
    plait_graph_output(g, OP(g, ADD, left, right));
    return g;
}

static const struct placement {
    const char *why, *settings, *nodes, *partitions, *reason;
} placements[] = {
    { "the first in order", "backends=near,far", "near near near near", "near",
      "first backend listed" },
    { "a validator declines", "backends=near,far near.decline=" CODE_MUL, "near far near near",
      "near far near", "not near: it was told to decline" },
    { "the reference comes last", "backends=near near.decline=" CODE_MUL,
      "near reference near near", "near reference near", "not near" },
    { "a compiler refuses", "backends=near,far near.refuse=" CODE_MUL, "far far far far", "far",
      "its compiler gave up" },
    { "a node rule beats an operator rule", "backends=reference ops.MUL=near nodes.1=far",
      "reference far reference reference", "reference far reference", "by the rule" },
    { "unconnected nodes share a partition", "backends=near nodes.1-2=far", "near far far near",
      "near far near", "by the rule" },
    { "a rule names its backend for strict", "backends=near strict=true ops.MUL=reference",
      "near reference near near", "near reference near", "by the rule" },
    { "a rule that cannot hold", "backends=near ops.MUL=far far.decline=" CODE_MUL,
      "near near near near", "near", "could not be honoured; not far" },
    { "an optional backend is skipped", "backends=far?,near far.unplugged=1", "near near near near",
      "near", "first backend listed" },
    { "fp32 splits a partition", "backends=near precision=fp16 nodes.1=fp32", "near near near near",
      "near near near", "first backend listed" },
};

START_TEST(placement_explains_itself)
{
    const struct placement *row = &placements[_i];
    plait_session *placed = mock_session(diamond(), row->settings),
                  *plain = mock_session(diamond(), "backends=reference");
    const cJSON *plan = plan_of(placed);
    ck_assert_str_eq(column(plan, "nodes", "backend"), row->nodes);
    ck_assert_str_eq(column(plan, "partitions", "backend"), row->partitions);
    ASSERT_CONTAINS(at(plan, "nodes/1/reason")->valuestring, row->reason);
    ck_assert_int_eq(cJSON_GetArraySize(at(plan, "warnings")),
                     strstr(row->reason, "honoured") != NULL);
    run_on_noise(placed);
    run_on_noise(plain);
    assert_same_outputs(placed, plain, 0);
    plait_session_free(placed);
    plait_session_free(plain);
}
END_TEST

static const struct failure {
    const char *settings;
    plait_status status;
    const char *words;
} failures[] = {
    { "backends=near strict=true near.decline=" CODE_MUL, PLAIT_UNSUPPORTED,
      "MUL, operator 1: near: it was told to decline" },
    { "backends=near strict=true near.refuse=" CODE_MUL, PLAIT_UNSUPPORTED, "NEG, MUL, ABS, ADD" },
    { "backends=near strict=true ops.MUL=far far.decline=" CODE_MUL, PLAIT_UNSUPPORTED,
      "cannot be honoured for operator 1" },
    { "backends=near,far far.unplugged=1", PLAIT_UNAVAILABLE, "it is unplugged" },
    { "backends=near near.declines=1", PLAIT_BAD_SETTING, "decline" },
};

START_TEST(what_was_asked_for_is_not_dropped_silently)
{
    ASSERT_FAILS(try_prepare(diamond(), failures[_i].settings, &err), failures[_i].status,
                 failures[_i].words);
}
END_TEST

START_TEST(a_failed_wave_still_waits_for_its_device)
{
    plait_session *session =
        mock_session(diamond(), "backends=near executor=parallel ops.ABS=far near.fail=" CODE_MUL);
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_DEVICE_ERROR,
                 "backend near: it caught fire");
    ck_assert_uint_eq(event_count("far: work"), 1);
    plait_session_free(session);
}
END_TEST

START_TEST(branches_overlap_in_parallel)
{
    plait_session *session = mock_session(diamond(), "backends=near executor=parallel ops.ABS=far");
    ASSERT_OK(plait_session_prepare(session, &err));
    forget_events();
    plait_session_profile(session, true);
    run_on_noise(session);
    ck_assert_str_eq(events(), "near: work\nfar: submit\nnear: work\nfar: work\nnear: work\n");
    const cJSON *plan = plan_of(session);
    ck_assert_str_eq(column(plan, "partitions", "lane"), "0 0 1 0");
    ck_assert_str_eq(column(plan, "transfers", "bytes"), "64 64 64 64 64 64");
    ck_assert_int_eq(at(plan, "profiled_runs")->valueint, 1);
    ck_assert(cJSON_IsNumber(at(plan, "partitions/1/steps/0/seconds")));
    plait_session_free(session);
}
END_TEST

/* Two branches that either only part, or only meet. */
START_TEST(branches_need_not_both_part_and_meet_to_overlap)
{
    const bool meet = _i;
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, ROW), stem = meet ? x : OP(g, NEG, x);
    const int32_t left = OP(g, MUL, stem, stem), right = OP(g, ABS, stem);
    plait_graph_output(g, left);
    plait_graph_output(g, meet ? OP(g, ADD, left, right) : right);
    plait_session *session = mock_session(g, "backends=near executor=parallel ops.ABS=far");
    ck_assert_str_eq(column(plan_of(session), "partitions", "lane"), meet ? "0 1 0" : "0 0 1");
    plait_session_free(session);
}
END_TEST

static const struct automatic {
    const char *why, *settings;
    int32_t width;
    int moved; /* 1: the product. 2: the last node too. */
} automatics[] = {
    { "a small model starts no device", "", 4, 0 },
    { "a large one moves", "", 768, 2 },
    { "an island too small to repay its transfers stays", "far.decline=" CODE_NEG, 768, 1 },
};

START_TEST(a_pattern_for_the_cpu_does_not_keep_work_from_a_device)
{
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(1, 768, 768)));
    const int32_t scores = APPLY(g, PLAIT_OP_BATCH_MATMUL, ATTRS(.adjoint_y = true), F32, x, x);
    const int32_t weights = APPLY(g, PLAIT_OP_SOFTMAX, ATTRS(.beta = 1), F32, scores);
    plait_graph_output(g, OP(g, BATCH_MATMUL, weights, x));
    plait_session *session = mock_session(g, "far.decline=" CODE_SDPA);
    ck_assert_str_eq(column(plan_of(session), "nodes", "backend"), "far far far");
    plait_session_free(session);
}
END_TEST

START_TEST(estimates_decide_when_nothing_is_named)
{
    const struct automatic *row = &automatics[_i];
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(row->width, row->width)));
    const int32_t product = OP(g, BATCH_MATMUL, x, x);
    const int32_t corner = OP(g, SLICE, product, INTEGERS(g, 0, 0), INTEGERS(g, 1, 2));
    plait_graph_output(g, OP(g, ABS, OP(g, NEG, corner)));
    plait_session *session = mock_session(g, row->settings);
    const cJSON *plan = plan_of(session);
    ck_assert_msg(event_count("far: open") == (row->moved > 0), "%s", row->why);
    ck_assert_uint_eq(event_count("near: open"), 0);
    ck_assert_int_eq(strcmp(at(plan, "nodes/0/backend")->valuestring, "far") == 0, row->moved > 0);
    ck_assert_int_eq(strcmp(at(plan, "nodes/3/backend")->valuestring, "far") == 0, row->moved > 1);
    plait_session_free(session);
}
END_TEST

START_TEST(a_forked_child_leaves_a_device_that_was_not_asked_for)
{
    enum { WIDTH = 384 };
    static float ones[WIDTH * WIDTH];
    for (size_t i = 0; i < sizeof ones / sizeof *ones; i++)
        ones[i] = 1;
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(WIDTH, WIDTH)));
    plait_graph_output(g, OP(g, BATCH_MATMUL, x, x));
    plait_session *session = mock_session(g, "threads=1");
    (void)RUN(session, ones);
    ck_assert_uint_eq(event_count("far: work"), 1);
    const pid_t child = fork();
    if (!child) {
        const bool ran = plait_session_run(session, NULL) == PLAIT_OK;
        const float *y = plait_session_output_data(session, 0);
        _exit(ran && y[0] == WIDTH && event_count("far: work") == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    plait_session_free(session);
}
END_TEST

static const struct check_case {
    const char *why, *settings, *verdicts;
} check_cases[] = {
    { "no false alarm", "backends=near ops.ABS=reference", "ok ok skipped ok" },
    { "a subtle fault is pinned on its step alone", "backends=near near.spoil=" CODE_MUL,
      "ok wrong ok ok" },
    { "half precision is blamed", "backends=far precision=fp16 far.spoil_in_fp16=" CODE_MUL,
      "ok fp16 ok ok" },
    { "and a rule mends it",
      "backends=far precision=fp16 far.spoil_in_fp16=" CODE_MUL " nodes.1=fp32", "ok ok ok ok" },
};

START_TEST(check_finds_the_step_at_fault)
{
    const struct check_case *row = &check_cases[_i];
    plait_session *session = mock_session(diamond(), row->settings);
    run_on_noise(session);
    const cJSON *check = check_of(session);
    ck_assert_str_eq(column(check, "steps", "verdict"), row->verdicts);
    ck_assert_int_eq(cJSON_IsTrue(at(check, "passed")),
                     !strstr(row->verdicts, "wrong") && !strstr(row->verdicts, "fp16"));
    ck_assert_int_eq(at(check, "outputs/0/elements")->valueint, 16);
    plait_session_free(session);
}
END_TEST

static int32_t pick(unsigned *seed, int32_t count)
{
    return rand_r(seed) % count;
}

/* Bounded arithmetic, state, and cuts, wired at random. */
static plait_graph *random_graph(unsigned seed, int32_t steps, int32_t reach, bool cuts,
                                 int32_t *node_count)
{
    static const plait_op binary[] = { PLAIT_OP_ADD, PLAIT_OP_SUB, PLAIT_OP_MAXIMUM, PLAIT_OP_MUL };
    plait_graph *g = plait_graph_new();
    int32_t *made = calloc((size_t)steps + 1, sizeof *made);
    ck_assert_ptr_nonnull(made);
    made[0] = plait_graph_input(g, ROW);
    const int32_t zero = plait_graph_input(g, TENSOR(PLAIT_I32, SHAPE(1)));
    const int32_t state = graph_apply(g, PLAIT_OP_VAR_HANDLE, NULL, TENSOR(PLAIT_RESOURCE), NONE);
    NODE(g, CALL_ONCE, ATTRS(.subgraph = { 1 }), NONE, NONE);
    *node_count = 2 + 2 * steps;
    for (int32_t i = 1; i <= steps; i++) {
        const int32_t window = i < reach ? i : reach, kind = pick(&seed, 12);
        const int32_t a = made[i - 1 - pick(&seed, window)], b = made[i - 1 - pick(&seed, window)];
        if (kind == 0)
            NODE(g, ASSIGN_VARIABLE, NULL, OF(state, a), NONE);
        made[i] = OP(g, SIN,
                     kind == 0           ? b
                     : kind == 1         ? OP(g, READ_VARIABLE, state)
                     : kind == 2 && cuts ? OP(g, SLICE, a, zero, INTEGERS(g, 16))
                                         : APPLY(g, binary[kind % 4], NULL, F32, a, b));
        if (i == steps || !pick(&seed, 6))
            plait_graph_output(g, made[i]);
    }
    free(made);
    (void)plait_graph_subgraph(g);
    const int32_t first = plait_graph_constant(g, ROW, (float[16]){ 1, 2, 3 });
    NODE(g, ASSIGN_VARIABLE, NULL,
         OF(graph_apply(g, PLAIT_OP_VAR_HANDLE, NULL, TENSOR(PLAIT_RESOURCE), NONE), first), NONE);
    return g;
}

START_TEST(random_placements_give_the_same_bits)
{
    static const char *const backends[] = { "near", "far", "reference" };
    unsigned seed = (unsigned)_i;
    int32_t node_count;
    plait_graph *g = random_graph(seed, 40, 2 + _i % 12, _i % 3 == 0, &node_count);
    char settings[4096];
    int length = sprintf(settings, "backends=near executor=%s", _i % 2 ? "parallel" : "linear");
    for (int32_t i = 0; i < node_count; i++)
        length += sprintf(settings + length, " nodes.%d=%s", i, backends[pick(&seed, 3)]);
    plait_model *model;
    ASSERT_OK(try_model(g, settings, &model, &err));
    plait_session *placed = session_of(model), *plain = mock_session(g, "backends=reference");
    for (int run = 0; run < 3; run++) {
        run_on_noise(placed);
        run_on_noise(plain);
        assert_same_outputs(placed, plain, 0);
    }
    ck_assert(cJSON_IsTrue(at(check_of(placed), "passed")));
    plait_session_free(placed);
    plait_session_free(plain);
    plait_model_free(model);
}
END_TEST

START_TEST(a_long_chain_reuses_its_memory)
{
    plait_graph *g = plait_graph_new();
    int32_t x = plait_graph_input(g, ROW);
    for (int i = 0; i < 500; i++)
        x = OP(g, ABS, OP(g, NEG, x));
    plait_graph_output(g, x);
    plait_session *session = mock_session(g, "backends=near ops.NEG=reference");
    const cJSON *plan = plan_of(session);
    ck_assert_int_eq(cJSON_GetArraySize(at(plan, "partitions")), 1000);
    ck_assert_int_le(at(plan, "arena_bytes")->valueint,
                     2 * 64 + at(plan, "scratch_bytes")->valueint + 64);
    plait_session_free(session);
}
END_TEST

/* The large MUL is nearly all of the work. With a cut, the small NEG is a stage of its own. */
static const struct fallback_case {
    const char *why, *settings;
    bool cut;
    size_t warnings;
} fallbacks[] = {
    { "most of a run", "backends=near near.decline=" CODE_MUL, false, 1 },
    { "most of a run of several stages", "backends=near near.decline=" CODE_MUL, true, 1 },
    { "a small share", "backends=near near.decline=" CODE_NEG, false, 0 },
    { "most of a small stage", "backends=near near.decline=" CODE_NEG, true, 0 },
    { "sent there by a rule", "backends=near ops.MUL=reference", false, 0 },
    { "sent there by name", "backends=reference", false, 0 },
};

START_TEST(a_costly_fall_back_is_warned_of_once)
{
    const struct fallback_case *row = &fallbacks[_i];
    plait_graph *g = plait_graph_new();
    const int32_t large = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(100000)));
    const int32_t small = OP(g, NEG, plait_graph_input(g, ROW));
    plait_graph_output(g,
                       row->cut ? APPLY(g, PLAIT_OP_WHERE, NULL, TENSOR(PLAIT_I64), small) : small);
    plait_graph_output(g, OP(g, MUL, large, large));
    plait_session *session = mock_session(g, row->settings);
    forget_events();
    for (int run = 0; run < 2; run++)
        run_on_noise(session);
    ck_assert_msg(event_count("the slow reference backend takes") == row->warnings, "%s: %s",
                  row->why, events());
    if (row->warnings)
        ASSERT_CONTAINS(events(), "(MUL), which near declined: it was told to decline");
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("runtime_placement");
    ADD_TABLE_TEST(suite, placement_explains_itself, placements);
    ADD_TABLE_TEST(suite, what_was_asked_for_is_not_dropped_silently, failures);
    ADD_TEST(suite, a_failed_wave_still_waits_for_its_device);
    ADD_TEST(suite, branches_overlap_in_parallel);
    add_test_rows(suite, branches_need_not_both_part_and_meet_to_overlap, 2);
    ADD_TEST(suite, a_pattern_for_the_cpu_does_not_keep_work_from_a_device);
    ADD_TABLE_TEST(suite, estimates_decide_when_nothing_is_named, automatics);
    ADD_TEST(suite, a_forked_child_leaves_a_device_that_was_not_asked_for);
    ADD_TABLE_TEST(suite, check_finds_the_step_at_fault, check_cases);
    add_test_rows(suite, random_placements_give_the_same_bits, 48);
    ADD_TEST(suite, a_long_chain_reuses_its_memory);
    ADD_TABLE_TEST(suite, a_costly_fall_back_is_warned_of_once, fallbacks);
    return suite;
}
