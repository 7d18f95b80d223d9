/* The splits that `plait tune` proposes, from made-up times so that no clock is involved. */
#include "cli/harness.h"
#include "tune/split.h"
#include "tune/tune.h"

#include <limits.h>
#include <math.h>
#include <plait/op_codes.h>
#include <stdlib.h>

enum { NODES = 6 };

#define CHAIN                       \
    {                               \
        "", "0", "1", "2", "3", "4" \
    }
/* Node 0 feeds the branches 1, 3 and 2, 4, which the file interleaves. Node 5 joins them. */
#define DIAMOND                        \
    {                                  \
        "", "0", "0", "1", "2", "3, 4" \
    }

static const struct split_case {
    const char *why;
    bool parallel;
    const char *from[NODES];
    double home[NODES], away[NODES];
    const char *wanted; /* 'a' for each node that goes away. A crossing costs 1. */
} cases[] = {
    { "a heavy stretch repays two crossings",
      false,
      CHAIN,
      { 1, 1, 9, 9, 1, 1 },
      { 3, 3, 1, 1, 3, 3 },
      "..aa.." },
    { "a small gain does not", false, CHAIN, { 1, 1, 2, 1, 1, 1 }, { 3, 3, 1, 3, 3, 3 }, "......" },
    { "a small loss is absorbed",
      false,
      CHAIN,
      { 9, 9, 1, 9, 9, 9 },
      { 1, 1, 2, 1, 1, 1 },
      "aaaaaa" },
    { "a declined node stays",
      false,
      CHAIN,
      { 9, 9, 9, 9, 9, 9 },
      { 1, 1, INFINITY, 1, 1, 1 },
      "aa.aaa" },
    { "one branch goes to the slower side",
      true,
      DIAMOND,
      { 1, 8, 8, 8, 8, 1 },
      { 2, 9, 9, 9, 9, 9 },
      "..a.a." },
    { "unless it is far slower",
      true,
      DIAMOND,
      { 1, 8, 8, 8, 8, 1 },
      { 50, 50, 50, 50, 50, 50 },
      "......" },
};

START_TEST(nodes_go_where_they_pay)
{
    struct split_case row = cases[_i];
    arena pool = { 0 };
    const cJSON *nodes[NODES];
    for (size_t i = 0; i < NODES; i++)
        nodes[i] = json_own(
            &pool, cJSON_Parse(formatted("{\"backend\": \"b\", \"from\": [%s]}", row.from[i])));
    const split_costs costs = { &pool, NODES, nodes, { row.home, row.away }, 1 };
    const bool *away = row.parallel ? split_in_parallel(&costs) : split_in_series(&costs);
    for (size_t i = 0; i < NODES; i++)
        ck_assert_msg(away[i] == (row.wanted[i] == 'a'), "%s: node %zu", row.why, i);
    arena_release(&pool);
}
END_TEST

static void write_tuned(arena *pool, const trial *proposal, bool searches_kernels)
{
    const char *plugins =
        formatted("plugin_path=%s", realpath(BUILD_DIR "/tests/cli", (char[PATH_MAX]){ 0 }));
    const options given = { .operands = { (const char *[]){ scratch_path("m") }, 1 },
                            .assignments = { &plugins, 1 } };
    job work = { .pool = pool, .given = &given };
    cJSON *plan;
    ASSERT_OK(job_start_session(&work, &err));
    ASSERT_OK(job_report_plan(&work, &plan, &err));
    tuner search = { .work = &work, .model_plan = plan, .budget_ms = 1, .trials_expected = 1 };
    ck_assert_ptr_nonnull(freopen(scratch_path("progress"), "w", stderr));
    search.kernels = json_own(pool, cJSON_CreateObject());
    ck_assert(!searches_kernels || trial_tune_kernels(&search, proposal, 1));
    const trial *measured = trial_run(&search, *proposal);
    ck_assert_msg(measured, "%s", search.first->failure);
    text_buffer buffer;
    tune_print_ini(&search, measured, buffer_begin(&buffer));
    scratch_text("t.ini", buffer_end(&buffer, pool));
}

START_TEST(a_split_becomes_rules_for_its_model_alone)
{
    static const bool away[NODES] = { false, true, true, false, false, true };
    static const int codes[NODES] = { PLAIT_OP_NEG, PLAIT_OP_EXP, PLAIT_OP_NEG,
                                      PLAIT_OP_EXP, PLAIT_OP_NEG, PLAIT_OP_EXP };
    write_chain("m", codes, NODES);
    write_chain("other", codes, NODES - 1);
    arena pool = { 0 };
    write_tuned(&pool,
                &(trial){ .backend = "reference",
                          .backends = "reference",
                          .away = "toy",
                          .away_nodes = away,
                          .threads = 1,
                          .parallel = _i },
                false);
    arena_release(&pool);
    ASSERT_CONTAINS(output_of("cat t.ini"), "\n1-2 = toy\n5 = toy\n");
    const cJSON *plan = json_of("plait plan m --config t.ini --json");
    for (size_t i = 0; i < NODES; i++)
        ck_assert_str_eq(member(plan, formatted("nodes/%zu/backend", i))->valuestring,
                         away[i] ? "toy" : "reference");
    ASSERT_CONTAINS(output_of("plait plan other --config t.ini"), "5 operators in 1 partition");
}
END_TEST

START_TEST(what_a_kernel_search_found_goes_in_the_file)
{
    static const int codes[] = { PLAIT_OP_NEG, PLAIT_OP_FLOOR, PLAIT_OP_EXP, PLAIT_OP_FLOOR,
                                 PLAIT_OP_NEG };
    write_chain("m", codes, sizeof codes / sizeof *codes);
    arena pool = { 0 };
    write_tuned(&pool, &(trial){ .backend = "toy", .backends = "toy", .threads = 1 }, true);
    arena_release(&pool);
    ASSERT_CONTAINS(output_of("cat t.ini"), "[toy]\ntuning = neg:1 neg:2 other:1\n");
    ASSERT_CONTAINS(output_of("plait plan m --config t.ini"), "in 5 partitions");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("split");
    ADD_TABLE_TEST(suite, nodes_go_where_they_pay, cases);
    add_test_rows(suite, a_split_becomes_rules_for_its_model_alone, 2);
    ADD_TEST(suite, what_a_kernel_search_found_goes_in_the_file);
    return suite;
}
