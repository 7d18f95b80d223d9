/* `plait test`. */
#include "cli/harness.h"

#include <math.h>

#define EXACT "{\"tolerance\": [{\"atol\": 0, \"rtol\": 0}]}"
#define WITH(members) "{\"tolerance\": [{" members "}]}"

/* The model's output is always { 1, 2, NAN, INFINITY }, as [1, 2, 2]. */
static void write_case(const char *folder, const float *wanted, const char *facts)
{
    write_identity(formatted("%s/model.tflite", folder),
                   (tflite_tensor){ "x", TFLITE_F32, .shape = INTS(1, 2, 2) });
    write_npy(formatted("%s/input_0.npy", folder), "<f4", "(1, 2, 2)",
              ITEMS(float, 1, 2, NAN, INFINITY));
    write_npy(formatted("%s/output_0.npy", folder), "<f4", "(1, 2, 2)", wanted, 4 * sizeof(float));
    if (facts)
        scratch_text(formatted("%s/case.json", folder), facts);
}

static const struct comparison {
    const char *why;
    float wanted[4];
    const char *facts, *failure;
} comparisons[] = {
    { "NaN equals NaN, and an infinity itself", { 1, 2, NAN, INFINITY }, EXACT, NULL },
    { "a failure says where and what",
      { 1, 2.5F, NAN, INFINITY },
      EXACT,
      "output 0 'x': element [0, 0, 1]: got 2, want 2.5" },
    { "atol includes its bound", { 1.5F, 2, NAN, INFINITY }, WITH("\"atol\": 0.5"), NULL },
    { "rtol scales with the wanted value", { 2, 4, NAN, INFINITY }, WITH("\"rtol\": 0.5"), NULL },
    { "and not with the result", { 0.5F, 2, NAN, INFINITY }, WITH("\"rtol\": 0.5"), "want 0.5" },
    { "no tolerance covers NaN", { 1, 2, 3, INFINITY }, WITH("\"atol\": 1e30"), "got nan, want 3" },
    { "or a wanted infinity", { INFINITY, 2, NAN, INFINITY }, WITH("\"rtol\": 1"), "want inf" },
    { "or its sign", { 1, 2, NAN, -INFINITY }, WITH("\"rtol\": 1"), "want -inf" },
    { "later rows are left out", { 1, 2, 9, 9 }, WITH("\"rows\": 1"), NULL },
    { "but not the first", { 1, 9, 9, 9 }, WITH("\"rows\": 1"), "1 of 2 wrong" },
    { "later columns are left out", { 1, 9, NAN, 9 }, WITH("\"columns\": 1"), NULL },
    { "but not the first", { 1, 9, 9, 9 }, WITH("\"columns\": 1"), "[0, 1, 0]" },
    { "with no case.json, rounding passes", { 1.00001F, 2, NAN, INFINITY }, NULL, NULL },
    { "and a fault does not", { 1.01F, 2, NAN, INFINITY }, NULL, "want 1.01" },
    { "broken JSON", { 1, 2, NAN, INFINITY }, "{", "not a JSON object" },
    { "too few tolerances", { 1, 2, NAN, INFINITY }, "{\"tolerance\": []}", "each of the model's" },
};

START_TEST(elements_are_compared_by_the_rule)
{
    const struct comparison *row = &comparisons[_i];
    write_case("c", row->wanted, row->facts);
    check_outcome(&(command_case){ row->why, "plait test c", row->failure != NULL,
                                   row->failure ? row->failure : "1 passed, 0 failed\n", NULL });
}
END_TEST

#define TOY "plait test --plugin $TEST_PLUGINS/toy.so "

static const command_case cases[] = {
    { "cases at any depth", "plait test s", 0, "2 passed, 0 failed\n", NULL },
    { "several folders", "plait test s/a s/b/", 0, "2 passed, 0 failed\n", NULL },
    { "a link back up is not followed", "ln -s .. s/b/up; plait test s", 0, "2 passed", NULL },
    { "one bad case does not stop the rest", "echo >s/a/model.tflite; plait test s", 1,
      "1 passed, 1 failed\n", NULL },
    { "JSON names the case", "rm s/a/input_0.npy; plait test s --json", 1, "\"s/a\"", NULL },
    { "a missing output", "rm s/a/output_0.npy; plait test s", 1, "output_0.npy", NULL },
    { "a spare output", "touch s/a/output_1.npy; plait test s", 1, "has 1 output", NULL },
    { "another shape", "cp flat.npy s/a/output_0.npy; plait test s", 1,
      "got float32 [1, 2, 2], want float32 [4]", NULL },
    { "a warning is given once", "USE_SIMPLE_NOTHING=1 plait test s 2>&1 | grep -c warning", 0,
      "1\n", NULL },
    { "a folder with no cases", "mkdir e; plait test s e", 1, NULL, "no cases in 'e'" },
    { "no such folder", "plait test absent", 1, NULL, "absent" },
    { "a right plugin", TOY "--seeds 2", 0, " 0 failed\n", NULL },
    { "a subtly wrong one", TOY "--only TANH --set toy.fault=tanh", 1, "FAIL TANH/float32", NULL },
    { "a library that is no plugin", "plait test --plugin $BUILD/lib/libplait.so", 1, NULL,
      "plait_plugin_v1" },
};

START_TEST(commands_end_as_stated)
{
    static const float right[] = { 1, 2, NAN, INFINITY };
    write_case("s/a", right, EXACT);
    write_case("s/b/deep", right, EXACT);
    write_npy("flat.npy", "<f4", "(4,)", right, sizeof right);
    check_outcome(&cases[_i]);
}
END_TEST

START_TEST(wide_integers_are_compared_exactly)
{
    write_identity("c/model.tflite", (tflite_tensor){ "x", TFLITE_I64, .shape = INTS(1) });
    write_npy("c/input_0.npy", "<i8", "(1,)", ITEMS(int64_t, INT64_MAX));
    write_npy("c/output_0.npy", "<i8", "(1,)", ITEMS(int64_t, INT64_MAX - 1));
    check_outcome(
        &(command_case){ "past 2^53", "plait test c", 1, "want 9223372036854775806", NULL });
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cases");
    ADD_TABLE_TEST(suite, elements_are_compared_by_the_rule, comparisons);
    ADD_TABLE_TEST(suite, commands_end_as_stated, cases);
    ADD_TEST(suite, wide_integers_are_compared_exactly);
    return suite;
}
