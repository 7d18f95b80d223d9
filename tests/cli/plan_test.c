/* `plait plan` and `plait tune`, on a chain that the toy plugin and the reference share. */
#include "cli/harness.h"

#include <plait/op_codes.h>

#define PLAN "plait plan m --set plugin_path=$TEST_PLUGINS --backends toy "
#define SLOW "the slow reference backend takes"
#define TUNE "plait tune m --set plugin_path=$TEST_PLUGINS --backends toy,reference --budget 0.2 "

/* The toy takes all but FLOOR. */
static void write_model(size_t count, size_t floor_every)
{
    static int codes[1000];
    for (size_t i = 0; i < count; i++)
        codes[i] = i % floor_every == 2 ? PLAIT_OP_FLOOR : i % 2 ? PLAIT_OP_TANH : PLAIT_OP_EXP;
    write_chain("m", codes, count);
}

static const command_case cases[] = {
    { "the split", PLAN, 0, "Partition 1 on reference: nodes 2 in 1 kernel", SLOW },
    { "half precision", PLAN "--set precision=fp16", 0, "Partition 0 on toy (fp16): ", SLOW },
    { "is told from fast", PLAN "--set precision=fast", 0, "Partition 0 on toy (fast): ", SLOW },
    { "a validator's reason", PLAN, 0, "the toy lacks this formula", SLOW },
    { "a rule", PLAN "--set nodes.0=reference", 0, "nodes.0 = reference", SLOW },
    { "a transfer", PLAN, 0, "from partition 0: 't2', 16 B", SLOW },
    { "a rule that cannot be kept", PLAN "--set ops.FLOOR=toy", 0, "Warning: ", "FLOOR" },
    { "--strict forbids the fallback", PLAN "--strict", 1, NULL, "FLOOR" },
    { "DOT marks the cut", PLAN "--dot", 0, "n1 -> n2 [style=bold];", SLOW },
    { "a page to standard output", PLAN "--html", 0, "<!DOCTYPE html>", SLOW },
    { "or to a file", PLAN "--html p.html && cat p.html", 0, "the toy lacks this formula", SLOW },
    { "that fetches nothing", PLAN "--html | grep -E 'https?:| src=|url[(]'", 1, NULL, SLOW },
    { "kernel sources", PLAN "--kernels k >/dev/null && cat k/partition2_step000.cl", 0,
      "kernel void", "wrote 3 kernels" },
    { "a profile's rows add up to the run",
      "plait bench m --profile --runs 3 | sed '1,/^By kind/d; /^$/,$d; s/[0-9][0-9]* steps* //' | "
      "awk '{ sum += $2 } END { print (sum > 99.5 && sum < 100.5) }'",
      0, "1\n", NULL },
    { "never over the model", PLAN "-o m", 1, NULL, "will not write" },
    { "tune replaces its file", "echo old >t.ini; " TUNE "-o t.ini >/dev/null && cat t.ini", 0,
      "<- chosen", "toy, " },
    { "but not the settings that it reads", "touch t.ini; " TUNE "--config t.ini -o t.ini", 1, NULL,
      "will not write" },
    { "and fails before it measures", TUNE "-o absent/t.ini 2>&1 | head -n 1", 0, "cannot write",
      NULL },
};

START_TEST(commands_end_as_stated)
{
    write_model(4, 4);
    check_outcome(&cases[_i]);
}
END_TEST

START_TEST(json_has_its_fixed_members)
{
    write_model(4, 4);
    const cJSON *plan = json_of(PLAN "--json");
    ck_assert_int_eq(member(plan, "nodes/2/index")->valueint, 2);
    ck_assert_str_eq(member(plan, "nodes/2/op")->valuestring, "FLOOR");
    ck_assert_str_eq(member(plan, "nodes/2/backend")->valuestring, "reference");
    ASSERT_CONTAINS(member(plan, "nodes/2/reason")->valuestring, "lacks");
    ck_assert_str_eq(member(plan, "partitions/0/backend")->valuestring, "toy");
    ck_assert_int_eq(member(plan, "partitions/0/kernels")->valueint, 2);
    ck_assert_int_gt(member(plan, "arena_bytes")->valueint, 0);
}
END_TEST

static const size_t floor_spacings[] = { 1000, 4 };

START_TEST(a_thousand_operators_fit_two_screens)
{
    write_model(1000, floor_spacings[_i]);
    ck_assert_str_eq(output_of(PLAN "| awk 'NR > 70 || length > 100'"), "");
    ck_assert_str_eq(output_of(PLAN "--verbose | grep -c 'float32 \\[4\\]'"), "1000\n");
}
END_TEST

START_TEST(a_trace_nests_steps_in_partitions)
{
    write_model(4, 4);
    const cJSON *events =
        member(json_of(PLAN "--runs 3 --trace t >/dev/null && cat t"), "traceEvents");
    ck_assert_int_eq(cJSON_GetArraySize(events), 3 + 4);
    ck_assert_str_eq(member(events, "0/name")->valuestring, "partition 0 on toy");
    ck_assert_str_eq(member(events, "2/args/ops")->valuestring, "TANH");
    ck_assert_str_eq(member(events, "2/ph")->valuestring, "X");
    ck_assert(member(events, "2/ts")->valuedouble >= member(events, "0/ts")->valuedouble);
    ck_assert(member(events, "3/ts")->valuedouble >= member(events, "2/ts")->valuedouble);
}
END_TEST

START_TEST(a_tuned_file_gives_the_placement_that_won)
{
    write_model(4, 4);
    const cJSON *chosen = member(json_of(TUNE "-o t.ini --json"), "trials")->child;
    while (!cJSON_IsTrue(member(chosen, "chosen")))
        chosen = chosen->next;
    const cJSON *plan = json_of("plait plan m --config t.ini --json");
    ASSERT_CONTAINS(member(chosen, "label")->valuestring,
                    member(plan, "nodes/0/backend")->valuestring);
    ck_assert_str_eq(formatted("%d", member(plan, "threads")->valueint),
                     member(chosen, "settings/runtime.threads")->valuestring);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("plan");
    ADD_TABLE_TEST(suite, commands_end_as_stated, cases);
    ADD_TEST(suite, json_has_its_fixed_members);
    ADD_TABLE_TEST(suite, a_thousand_operators_fit_two_screens, floor_spacings);
    ADD_TEST(suite, a_trace_nests_steps_in_partitions);
    ADD_TEST(suite, a_tuned_file_gives_the_placement_that_won);
    return suite;
}
