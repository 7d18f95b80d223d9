/* `plait run`: giving inputs, and writing outputs without losing anything. */
#include "cli/harness.h"

#include <plait/op_codes.h>

/* a - b, where b is float32 [2]. */
static void write_subtraction(const char *path, flat_ref a)
{
    const flat_ref tensors = TABLES(a, TFLITE_TENSOR("b=1", TFLITE_F32, INTS(2)),
                                    TFLITE_TENSOR("y", TFLITE_F32, INTS(2)));
    const flat_ref sub = TFLITE_OPERATOR(.in = INTS(0, 1), .out = INTS(2));
    write_flat(path, TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_SUB)),
                                  .graphs = TABLES(
                                      tflite_graph(tensors, INTS(0, 1), INTS(2), TABLES(sub))),
                                  .buffers = TABLES(tflite_buffer(0))));
}

/* y = -(-(-x)), through tensors whose names are as converters make them. */
static void write_inner(void)
{
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR("x", TFLITE_F32, INTS(2)),
               TFLITE_TENSOR("dense/MatMul;dense/Relu", TFLITE_F32, INTS(2)),
               TFLITE_TENSOR("1", TFLITE_F32, INTS(2)), TFLITE_TENSOR("y", TFLITE_F32, INTS(2)));
    const flat_ref nodes = TABLES(TFLITE_OPERATOR(.in = INTS(0), .out = INTS(1)),
                                  TFLITE_OPERATOR(.in = INTS(1), .out = INTS(2)),
                                  TFLITE_OPERATOR(.in = INTS(2), .out = INTS(3)));
    write_flat("inner.tflite",
               TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_NEG)),
                            .graphs = TABLES(tflite_graph(tensors, INTS(0), INTS(3), nodes)),
                            .buffers = TABLES(tflite_buffer(0))));
}

static void write_files(void)
{
    write_subtraction("sub.tflite", TFLITE_TENSOR("a", TFLITE_F32, INTS(2)));
    write_subtraction("open.tflite",
                      TFLITE_TENSOR("a", TFLITE_F32, INTS(3), .shape_signature = INTS(-1)));
    write_identity("byte.tflite",
                   (tflite_tensor){ "x", TFLITE_U8, INTS(3), .quant = tflite_quant(0.5F, 100) });
    write_identity("columns.tflite",
                   (tflite_tensor){ "x", TFLITE_F32, INTS(2, 1), .shape_signature = INTS(2, -1) });
    write_identity("closed.tflite", (tflite_tensor){ "x", TFLITE_F32, INTS(2, 1) });
    write_identity("unranked.tflite", (tflite_tensor){ "x", TFLITE_F32 });
    write_identity("scalar.tflite",
                   (tflite_tensor){ "x", TFLITE_F32, .extra = F_BYTE(TENSOR_HAS_RANK, 1) });
    write_npy("one.npy", "<f4", "(1,)", ITEMS(float, 1));
    write_npy("big.npy", "<f4", "(2,)", ITEMS(float, 10, 20));
    write_npy("small.npy", "<f4", "(2,)", ITEMS(float, 1, 2));
    write_npy("wide.npy", "<f4", "(2, 2)", ITEMS(float, 10, 20, 30, 40));
    write_npy("three.npy", "<f4", "(3,)", ITEMS(float, 1, 2, 3));
    write_inner();
    scratch_file("small.bin", ITEMS(float, 1, 2));
}

#define SUB "plait run sub.tflite "
#define BOTH SUB "-i big.npy -i small.npy "
#define INNER "plait run inner.tflite -i big.npy --tensor "

static const command_case cases[] = {
    { "in order", BOTH, 0, "9, 18", NULL },
    { "several after one -i", SUB "-i big.npy small.npy", 0, "9, 18", NULL },
    { "the model last", "plait run -i big.npy small.npy sub.tflite", 0, "9, 18", NULL },
    { "a name takes its place first", SUB "-i small.npy -i a=big.npy", 0, "9, 18", NULL },
    { "a name with =", SUB "-i b=1=small.npy -i big.npy", 0, "9, 18", NULL },
    { "a path with =", "cp big.npy lr=3.npy; " SUB "-i lr=3.npy small.npy", 0, "9, 18", NULL },
    { "an inner tensor", INNER "'dense/MatMul;dense/Relu'", 0, "Relu  float32 [2]  -10, -20",
      NULL },
    { "a tensor by index", INNER "2", 0, "[2]  10, 20", NULL },
    { "a name that is a number wins", INNER "1", 0, "[2]  10, 20", NULL },
    { "two tensors", INNER "2 --tensor y -o out", 0, "-10, -20 -> out/output_1.npy", NULL },
    { "part of a tensor's name", INNER "Relu", 1, NULL, "it has 1 ('dense/MatMul;dense/Relu')" },
    { "a tensor past the end", INNER "4", 1, NULL, "no tensor 4" },
    { "raw bytes", SUB "-i big.npy small.bin", 0, "9, 18", NULL },
    { "a pipe", "cat big.npy | " SUB "-i /dev/stdin small.npy", 0, "9, 18", NULL },
    { "another shape, if asked", SUB "--resize -i wide.npy small.npy", 0, "9, 18, 29, 38", NULL },
    { "a batch that the output follows", SUB "-i three.npy three.npy", 0, "0, 0, 0", NULL },
    { "an open axis", "plait run columns.tflite -i wide.npy", 0, "10, 20, 30, 40", NULL },
    { "no rank in the file", "plait run unranked.tflite -i wide.npy", 0, "10, 20, 30, 40", NULL },
    { "the summary is dequantised", "printf def >x; plait run byte.tflite -i x", 0, "0, 0.5, 1",
      NULL },
    { "raw pixels that start as a JPEG does",
      "printf '\\377\\330\\377' >x; plait run byte.tflite -i x", 0, "77.5, 58, 77.5", NULL },
    { "NaN is pointed out", "printf '\\0\\0\\300\\177\\0\\0\\0\\0' >x; " SUB "-i x small.npy", 0,
      "1 NaN or infinite", NULL },

    { "another rank, unasked", SUB "-i wide.npy small.npy", 1, NULL,
      "[2, 2] where the model has float32 [2]; if the model is meant to run at that size, pass "
      "--resize" },
    { "a closed axis", "plait run closed.tflite -i wide.npy", 1, NULL, "--resize" },
    { "an array for a scalar", "plait run scalar.tflite -i big.npy", 1, NULL, "--resize" },
    { "a batch that the output does not follow", SUB "-i one.npy small.npy", 1, NULL, "--resize" },
    { "the other commands refuse too",
      "for c in bench check plan 'tune -o t.ini'; do plait $c closed.tflite -i wide.npy 2>&1; done "
      "|"
      "grep -c 'pass --resize'",
      0, "4", NULL },
    { "a shape that cannot work", SUB "-i three.npy small.npy", 1, NULL,
      "'a' is given as float32 [3] where the model has float32 [2]" },
    { "an open size that must be given", "plait plan open.tflite", 1, NULL,
      "'a' is still [3], though the model leaves sizes open" },
    { "floats for a quantised input", "plait run byte.tflite -i three.npy", 1, NULL,
      "wants uint8 [3], quantised with scale 0.5 and zero point 100" },
    { "raw bytes of another size", "printf abc >x; " SUB "-i x small.npy", 1, NULL,
      "3 bytes of raw data, but the model wants float32 [2]" },
    { "an .npz", "printf 'PK\\3\\4' >x; " SUB "-i x small.npy", 1, NULL, ".npz" },
    { "too few", SUB "-i big.npy", 1, NULL, "no file for input 'b=1' (float32 [2])" },
    { "too many", BOTH "-i big.npy", 1, NULL, "has 2 inputs, but was given 3" },
    { "one twice", SUB "-i a=big.npy -i a=small.npy", 1, NULL, "'a' is given twice" },
    { "an unknown name", SUB "-i c=big.npy", 1, NULL, "'c'" },
    { "a missing file", SUB "-i absent.npy", 1, NULL, "cannot read 'absent.npy'" },
    { "a folder", "plait bench sub.tflite -i .", 1, NULL, "Is a directory" },
    { "an endless file", SUB "-i /dev/zero", 1, NULL, "too large" },

    { "nested folders are made", BOTH "-o a/b/ >/dev/null && ls a/b", 0, "output_0.npy", NULL },
    { "a file in the folder's place", BOTH "-o big.npy", 1, NULL, "cannot make the folder" },
    { "a full disk", "mkdir o; ln -s /dev/full o/output_0.npy; " BOTH "-o o", 1, NULL, "No space" },
    { "a link stays a link",
      "mkdir o; touch t; ln -s ../t o/output_0.npy; " BOTH "-o o >/dev/null && test -s t", 0, NULL,
      NULL },
    { "never over the model", "mkdir o; ln sub.tflite o/output_0.npy; " BOTH "-o o", 1, NULL,
      "over the input 'sub.tflite'" },
};

START_TEST(commands_end_as_stated)
{
    write_files();
    check_outcome(&cases[_i]);
}
END_TEST

START_TEST(outputs_are_raw_tensors)
{
    write_files();
    const cJSON *report = json_of(BOTH "-o out --json");
    assert_npy_holds("out/output_0.npy", ITEMS(float, 9, 18));
    ck_assert_str_eq(member(report, "outputs/0/file")->valuestring, "out/output_0.npy");
    output_of("printf def >x; plait run byte.tflite -i x -o out");
    assert_npy_holds("out/output_0.npy", "def", 3);
}
END_TEST

START_TEST(strings_are_quoted_for_people_only)
{
    write_identity("text.tflite", (tflite_tensor){ "x", TFLITE_STRING, INTS(2) });
    write_npy("words.npy", "|S2", "(2,)", "abcd", 4);
    ASSERT_CONTAINS(output_of("plait run text.tflite -i words.npy"), "\"ab\", \"cd\"");
    const cJSON *report = json_of("plait run text.tflite -i words.npy --json");
    ck_assert_str_eq(member(report, "outputs/0/values/1")->valuestring, "cd");
}
END_TEST

START_TEST(an_output_fed_back_is_not_overwritten)
{
    write_files();
    output_of(BOTH "-o out");
    check_outcome(&(command_case){ "feedback", SUB "-i ./out/output_0.npy small.npy -o out", 1,
                                   NULL, "will not write" });
    assert_npy_holds("out/output_0.npy", ITEMS(float, 9, 18));
}
END_TEST

START_TEST(a_failed_write_leaves_the_old_file_alone)
{
    write_files();
    output_of(BOTH "-o out");
    /* The limit would stop the message too, if that went straight to a file. */
    ASSERT_CONTAINS(
        output_of("(ulimit -f 0; " SUB "--resize -i wide.npy small.npy -o out 2>&1) | cat"),
        "cannot write 'out/output_0.npy'");
    assert_npy_holds("out/output_0.npy", ITEMS(float, 9, 18));
    ck_assert_str_eq(output_of("ls -A out"), "output_0.npy\n");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("run");
    ADD_TABLE_TEST(suite, commands_end_as_stated, cases);
    ADD_TEST(suite, outputs_are_raw_tensors);
    ADD_TEST(suite, strings_are_quoted_for_people_only);
    ADD_TEST(suite, an_output_fed_back_is_not_overwritten);
    ADD_TEST(suite, a_failed_write_leaves_the_old_file_alone);
    return suite;
}
