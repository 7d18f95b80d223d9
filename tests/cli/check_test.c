/* `plait check`, against a plugin whose TANH is a thousandth too large. */
#include "cli/harness.h"

#include <plait/op_codes.h>

#define CHECK "plait check --set plugin_path=$TEST_PLUGINS --backends toy "
#define FAULTY CHECK "waves --set toy.fault=tanh "
#define HALF CHECK "growth -i x.npy --set precision=fp16 "
/* Keeps the INI lines of a report. */
#define RULES "| sed -n '/^;/,/^$/p' >fix.ini; "

static void write_models(void)
{
    write_chain("waves", FLAT_LIST(int, PLAIT_OP_NEG, PLAIT_OP_TANH, PLAIT_OP_EXP, PLAIT_OP_FLOOR));
    /* exp(exp(3)) is past the range of half precision. */
    write_chain("growth", FLAT_LIST(int, PLAIT_OP_EXP, PLAIT_OP_EXP));
    write_npy("x.npy", "<f4", "(4,)", ITEMS(float, 0, 1, 2, 3));
}

/* The toy has no FLOOR. */
static const char falls_back[] = "the slow reference backend takes";

static const command_case cases[] = {
    { "no false alarm", CHECK "waves", 0, "3 steps right, 0 wrong, 1 on the reference",
      falls_back },
    { "nor on the default backends", "plait check waves", 0, " 0 wrong", NULL },
    { "the step is named", FAULTY, 1, "first wrong step is formula on toy, at node 1 (TANH)",
      falls_back },
    { "with its error", FAULTY "-i x.npy", 1, "Element 3 of 't2' is -0.99604", falls_back },
    { "the step after it is not blamed", FAULTY, 1, "2 steps right, 1 wrong", falls_back },
    { "the line that moves it", FAULTY, 1, "\n1 = reference\n", falls_back },
    { "and it works", FAULTY RULES FAULTY "--config fix.ini", 0, "2 steps right, 0 wrong",
      falls_back },
    { "for this model alone", FAULTY RULES CHECK "growth --config fix.ini", 0, "0 wrong",
      "for another model" },
    { "half precision is told from a fault", HALF, 1, "\n1 = fp32\n", NULL },
    { "and its line works", HALF RULES HALF "--config fix.ini", 0, "2 steps right, 0 wrong", NULL },
    { "rounding to half is no fault", CHECK "waves --set precision=fp16", 0, "0 wrong",
      falls_back },
    { "nor is it under fast", CHECK "waves --set precision=fast", 0, "0 wrong", falls_back },
    { "which is named when it spoils a step", HALF "--set precision=fast", 1,
      "\n1 = fp32\n\n1 step right, 0 wrong, 1 spoilt by precision = fast", NULL },
    { "every step on request", CHECK "waves -v 2>/dev/null", 0, "skipped", NULL },
};

START_TEST(commands_end_as_stated)
{
    write_models();
    check_outcome(&cases[_i]);
}
END_TEST

START_TEST(json_has_the_verdict_and_the_rule)
{
    write_models();
    const cJSON *report = json_of(FAULTY "--json; test $? = 1");
    ck_assert(cJSON_IsFalse(member(report, "passed")));
    ck_assert_str_eq(member(report, "steps/1/verdict")->valuestring, "wrong");
    ck_assert_str_eq(member(report, "steps/1/rule")->valuestring, "1 = reference");
}
END_TEST

static const struct {
    const char *precision;
    bool fp16;
    double share;
} precisions[] = { { "fp32", false, 1e-4 }, { "fp16", true, 1e-2 }, { "fast", true, 2e-2 } };

START_TEST(each_precision_has_its_name_and_its_tolerance)
{
    const double largest = 3;
    write_models();
    const cJSON *step = member(json_of(formatted(CHECK "waves -i x.npy --json --set precision=%s",
                                                 precisions[_i].precision)),
                               "steps/0");
    ck_assert_str_eq(member(step, "precision")->valuestring, precisions[_i].precision);
    ck_assert_int_eq(cJSON_IsTrue(member(step, "fp16")), precisions[_i].fp16);
    ck_assert_double_eq_tol(member(step, "tolerance")->valuedouble, precisions[_i].share * largest,
                            1e-9);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("check");
    ADD_TABLE_TEST(suite, commands_end_as_stated, cases);
    ADD_TEST(suite, json_has_the_verdict_and_the_rule);
    ADD_TABLE_TEST(suite, each_precision_has_its_name_and_its_tolerance, precisions);
    return suite;
}
