/* Folders, lists and `plait eval`, with a model whose six scores are its input. */
#include "cli/harness.h"

#include <plait/op_codes.h>

static void write_files(void)
{
    const flat_ref tensors = TABLES(TFLITE_TENSOR("x", TFLITE_F32, INTS(1, 6)),
                                    TFLITE_TENSOR("y", TFLITE_F32, INTS(1, 6)));
    const flat_ref negation = TABLES(TFLITE_OPERATOR(.in = INTS(0), .out = INTS(1)));
    write_flat("negated",
               TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_NEG)),
                            .graphs = TABLES(tflite_graph(tensors, INTS(0), INTS(1), negation)),
                            .buffers = TABLES(tflite_buffer(0))));
    write_identity("m", (tflite_tensor){ "x", TFLITE_F32, .shape = INTS(1, 6) });
    scratch_text("l", "ant\nhoney bee, Apis\ncat\ndog\neel\nfox\n");
    write_npy("d/Ant/1.NPY", "<f4", "(1, 6)", ITEMS(float, 6, 5, 4, 3, 2, 1));
    write_npy("d/Ant/deeper/2.npy", "<f4", "(1, 6)", ITEMS(float, 5, 1, 6, 3, 2, 4));
    write_npy("d/honey_bee/3 b.npy", "<f4", "(1, 6)", ITEMS(float, 5, 1, 4, 6, 2, 3));
    write_npy("d/honey_bee/4.npy", "<f4", "(1, 6)", ITEMS(float, 1, 6, 4, 5, 2, 3));
    scratch_text("d/.DS_Store", "x");
    scratch_text("d/.cache/5.npy", "x");
    scratch_text("d/Ant/Thumbs.db", "x");
    scratch_text("d/Ant/notes.TXT", "x");
}

#define RUN "plait run m --labels l "
#define EVAL "plait eval m d --labels l "
#define FILES "--json | cut -d '\"' -f 4"

static const command_case cases[] = {
    { "in order, without the clutter", RUN "-i d/ " FILES, 0,
      "d/Ant/1.NPY\nd/Ant/deeper/2.npy\nd/honey_bee/3 b.npy\nd/honey_bee/4.npy\n", "4 files in" },
    { "a line for each", RUN "-i d", 0, "d/Ant/deeper/2.npy  6.00 cat; 5.00 ant; 4.00 fox\n",
      "passed over 1 text file" },
    { "as a shell expands them", RUN "-i d/honey_bee/* " FILES, 0, "3 b.npy\nd/honey_bee/4.npy\n",
      "2 files" },
    { "a list from Windows",
      "printf '\\357\\273\\277\"d/honey_bee/3 b.npy\" \\r\\n\\r\\nd/Ant/1.NPY' >f; " RUN
      "--list f " FILES,
      0, "d/honey_bee/3 b.npy\nd/Ant/1.NPY\n", "2 files" },
    { "a list from a pipe", "echo d/Ant/1.NPY | " RUN "--list - " FILES, 0, "d/Ant/1.NPY\n",
      "1 file in" },
    { "a bad file has its line", "echo >d/Ant/0; " RUN "-i d --json", 1,
      "{\"file\":\"d/Ant/0\",\"error\":\"", "of which 1 failed" },
    { "and the rest go on", "ln -s absent d/Ant/0; " RUN "-i d", 1, "4.npy  6.00 honey bee",
      "cannot read 'd/Ant/0'" },
    { "a link that loops", "ln -s .. d/Ant/up; " RUN "-i d", 0, "4.npy", "4 files" },
    { "a name stays text", "cp d/Ant/1.NPY \"d/$(printf 'a\\033\\nb')\"; " RUN "-i d", 0,
      "d/a\\x1b\\x0ab  6.00", "5 files" },
    { "an empty folder", "mkdir e; " RUN "-i e", 1, NULL, "no files to run in 'e'" },
    { "wrong labels are said once", "sed -i 3,6d l; " RUN "-i d 2>&1 | grep -c 'fit none'", 0,
      "1\n", NULL },
    { "outputs by file", RUN "-i d -o o >/dev/null && ls o/Ant/deeper/2.npy", 0, "output_0.npy",
      "4 files" },
    { "that stay in their folder",
      "cd d/honey_bee; plait run ../../m -i 4.npy ../Ant/1.NPY -o o >/dev/null && ls o/__/Ant", 0,
      "1.NPY", "2 files" },
    { "and never among the inputs", RUN "-i d -o .", 1, NULL, "will not write into '.'" },

    { "accuracy by class", EVAL "| tr -s ' '", 0,
      " Ant 2 50.00% 100.00%\n honey_bee 2 50.00% 50.00%\n (all) 4 50.00% 75.00%\n", "4 files" },
    { "folders by number", "mv d/Ant d/0; mv d/honey_bee d/01; plait eval m d | tr -s ' '", 0,
      "(all) 4 50.00% 75.00%", "4 files" },
    { "by a synonym", "mv d/honey_bee d/apis; " EVAL "| tr -s ' '", 0, "(all) 4 50.00% 75.00%",
      "4 files" },
    { "labels with a background", "sed -i '1i background' l; " EVAL "| tr -s ' '", 0,
      "(all) 4 50.00% 75.00%", "4 files" },
    { "a folder that is no class", "mv d/Ant d/wasp; " EVAL, 1, NULL, "'wasp' is named neither" },
    { "or could be two", "sed -i s/fox/ant/ l; " EVAL, 1, NULL, "could be class 0 or 5" },
    { "no folders", "plait eval m d/honey_bee", 1, NULL, "a folder of files for each class" },
    { "a bad file is left out", "echo >d/Ant/0; " EVAL, 1, "75.00%", "'d/Ant/0'" },
    { "against a model", EVAL "--against negated | tr -s ' '", 0,
      "(all) 4 50.00% 75.00% 25.00% 50.00%", "4 files" },
    { "that chooses otherwise", EVAL "--against negated | tr -s ' '", 0,
      "d/Ant/1.NPY A: ant B: fox", "4 files" },
    { "against a setting", EVAL "--against backends=reference", 0,
      "same class for 100.00% of the files\n", "4 files" },
    { "which overrides a flag", EVAL "--backends reference --against backends=absent", 1, NULL,
      "--against: " },
};

START_TEST(commands_end_as_stated)
{
    write_files();
    check_outcome(&cases[_i]);
}
END_TEST

START_TEST(each_file_keeps_its_own_result)
{
    write_identity("m", (tflite_tensor){ "x", TFLITE_I32, .shape = INTS(1) });
    for (int32_t i = 0; i < 40; i++)
        scratch_file(formatted("d/%02d", i), &i, sizeof i);
    ck_assert_str_eq(
        output_of("plait run m -i d | awk '$1 == sprintf(\"d/%02d\", $2) && $2 == NR - 1' | wc -l"),
        "40\n");
}
END_TEST

START_TEST(a_comparison_has_its_fixed_members)
{
    write_files();
    const cJSON *report = json_of(EVAL "--against negated --json");
    ck_assert_double_eq(member(report, "top5")->valuedouble, 0.75);
    ck_assert_double_eq(member(report, "against/classes/1/top1")->valuedouble, 0.5);
    ck_assert_double_eq(member(report, "agreement")->valuedouble, 0);
    ck_assert_str_eq(member(report, "differences/0/against")->valuestring, "fox");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("many");
    ADD_TABLE_TEST(suite, commands_end_as_stated, cases);
    ADD_TEST(suite, each_file_keeps_its_own_result);
    ADD_TEST(suite, a_comparison_has_its_fixed_members);
    return suite;
}
