/* The splits that `plait tune` proposes, from made-up times so that no clock is involved. */
#include "cli/harness.h"
#include "tune/split.h"

#include <math.h>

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
            &pool, cJSON_Parse(text_of("{\"backend\": \"b\", \"from\": [%s]}", row.from[i])));
    const split_costs costs = { &pool, NODES, nodes, { row.home, row.away }, 1 };
    const bool *away = row.parallel ? split_in_parallel(&costs) : split_in_series(&costs);
    for (size_t i = 0; i < NODES; i++)
        ck_assert_msg(away[i] == (row.wanted[i] == 'a'), "%s: node %zu", row.why, i);
    arena_release(&pool);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("split");
    ADD_TABLE_TEST(suite, nodes_go_where_they_pay, cases);
    return suite;
}
