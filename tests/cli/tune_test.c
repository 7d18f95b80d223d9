/* `plait tune --tolerance`, on the toy plugin, which rounds each result to half precision. */
#include "cli/harness.h"

#include <math.h>
#include <plait/op_codes.h>

#define ON_TOY "--set plugin_path=$TEST_PLUGINS --backends toy --threads 1 "
#define TUNE "plait tune m -o t.ini --budget 2 " ON_TOY
#define GAINING TUNE "--set toy.slow=fp32 "
#define RULES " >/dev/null && sed -n '/^model/,/^$/p' t.ini | sed '1d; /^$/d'"

enum { WIDTH = 4, SAMPLES = 3, MOST_LAYERS = 100 };
enum { IS_VARIABLE_FIELD = 5, SIGNATURE_KEY_FIELD = 2, SIGNATURE_SUBGRAPH_FIELD = 4 };

/* Only the last has a number whose exp(exp(x)) is past the range of half precision. */
static void write_samples(void)
{
    output_of("mkdir in");
    write_npy("in/0", "<f4", "(4,)", ITEMS(float, 0.1F, 0.2F, 0.3F, 0.4F));
    write_npy("in/1", "<f4", "(4,)", ITEMS(float, -0.7F, 0.6F, 1.1F, 0.9F));
    write_npy("in/2", "<f4", "(4,)", ITEMS(float, 0.3F, 1.3F, 2.1F, 2.9F));
}

/* Negations, but for three nodes from `at` on, of which the second overflows. `at` is even. */
static void write_overflowing(size_t count, size_t at)
{
    int codes[MOST_LAYERS];
    for (size_t i = 0; i < count; i++)
        codes[i] = PLAIT_OP_NEG;
    codes[at] = codes[at + 1] = PLAIT_OP_EXP;
    codes[at + 2] = PLAIT_OP_LOG;
    write_chain("m", codes, count);
}

static const float *output_in(const char *folder, int sample)
{
    return npy_elements(formatted("%s/%d/output_0.npy", folder, sample), &(size_t){ 0 });
}

/* As a user would find it, with `plait run`. */
static double error_of_file(void)
{
    output_of("plait run m -i in --config t.ini -o got && "
              "plait run m -i in --config t.ini --set precision=fp32 -o want");
    double worst = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        const float *got = output_in("got", sample), *want = output_in("want", sample);
        double difference = 0, norm = 0;
        for (int i = 0; i < WIDTH; i++) {
            difference += pow((double)got[i] - want[i], 2);
            norm += pow(want[i], 2);
        }
        ck_assert(isfinite(difference));
        worst = fmax(worst, sqrt(difference / norm));
    }
    return worst;
}

static void assert_file_keeps_its_word(const cJSON *report)
{
    const double error = error_of_file();
    ck_assert_double_gt(error, 0);
    ck_assert_double_le(error, member(report, "tolerance")->valuedouble);
    ck_assert_double_eq_tol(member(report, "error")->valuedouble, error, 1e-12 * error);
    ASSERT_CONTAINS(output_of("cat t.ini"), formatted("; Measured error: %.4g%%,", 100 * error));
}

static const command_case choices[] = {
    { "the layer that one sample overflows", GAINING "-i in --tolerance 1%" RULES, 0, "3 = fp32\n",
      "16 bits in 7 of 8 layers" },
    { "no rule if all fit", GAINING "-i in/0 in/1 --tolerance 0.01 && ! grep nodes t.ini", 0,
      "16 bits throughout", "" },
    { "nothing fits", GAINING "-i in --tolerance 1e-9% && grep -x 'precision = fp32.*' t.ini", 0,
      "All stays in fp32: no mix", "" },
    { "16 bits are slower",
      TUNE "--set toy.slow=fp16 -i in/0 --tolerance 1% && grep -x 'precision = fp32.*' t.ini", 0,
      "All stays in fp32: 16 bits gain nothing", "" },
    { "a backend that has none", TUNE "--backends reference -i in --tolerance 1%", 0,
      "no layer runs in 16 bits", "" },
    { "the user's rule for that node stays", GAINING "--set nodes.3=toy -i in --tolerance 1%" RULES,
      0, "3 = toy, fp32\n", "" },
    { "a file that the environment overrides is not left",
      "PLAIT_PRECISION=fp32 " GAINING "-i in --tolerance 1% || grep ^precision t.ini", 0,
      "overriding it.\nprecision = fp32", "" },
    { "a name cannot become a setting",
      "cp m 'x\nthreads = 9'; plait tune x* -o t.ini --budget 1 -i in --tolerance 1% " ON_TOY
      ">/dev/null && grep -c ^threads t.ini && plait plan m --config t.ini >/dev/null",
      0, "1\n", "" },
};

#define WANTS_TOLERANCE 2, NULL, "--tolerance wants a percentage"

static const command_case refusals[] = {
    { "no number", TUNE "-i in --tolerance small", WANTS_TOLERANCE },
    { "zero", TUNE "-i in --tolerance 0%", WANTS_TOLERANCE },
    { "less", TUNE "-i in --tolerance -1%", WANTS_TOLERANCE },
    { "NaN", TUNE "-i in --tolerance nan%", WANTS_TOLERANCE },
    { "everything", TUNE "-i in --tolerance 100%", WANTS_TOLERANCE },
    { "a decimal comma", TUNE "-i in --tolerance 1,5%", WANTS_TOLERANCE },
    { "a forgotten sign", TUNE "-i in --tolerance 0.5", WANTS_TOLERANCE },
    { "no samples", TUNE "--tolerance 1%", 2, NULL, "needs samples" },
    { "a list with no tolerance", TUNE "--list l", 2, NULL, "samples of --tolerance" },
    { "an empty folder", "mkdir e; " TUNE "-i e --tolerance 1%", 1, NULL,
      "no files to run in 'e'" },
    { "an unreadable sample", "echo x >in/bad; " TUNE "-i in --tolerance 1%", 1, NULL,
      "1 of 4 samples cannot be used" },
    { "a missing one", "echo gone | " TUNE "--list - --tolerance 1%", 1, NULL, "'gone'" },
    { "NaN in fp32", TUNE "-i in/0 nan --tolerance 1%", 1, NULL, "'nan': output 't8' has NaN" },
    { "only zeros", "plait tune negate -o t.ini -i zeros --tolerance 1%", 1, NULL, "all zeros" },
    { "another file", "touch c.ini; " TUNE "--config c.ini -i in --tolerance 1%", 1, NULL,
      "drop --config" },
    { "over a sample", TUNE "-i in/0 in/1 -o in/1 --tolerance 1%", 1, NULL, "will not write" },
};

START_TEST(the_choice_is_as_stated)
{
    write_samples();
    write_overflowing(8, 2);
    check_outcome(&choices[_i]);
}
END_TEST

START_TEST(a_refusal_writes_nothing)
{
    write_samples();
    write_overflowing(8, 2);
    write_chain("negate", FLAT_LIST(int, PLAIT_OP_NEG));
    write_npy("nan", "<f4", "(4,)", ITEMS(float, 1, NAN, 1, 1));
    write_npy("zeros", "<f4", "(4,)", ITEMS(float, 0, 0, 0, 0));
    check_outcome(&refusals[_i]);
    ck_assert_int_eq(shell("test -e t.ini").status, 1);
}
END_TEST

START_TEST(one_layer_is_found_among_a_hundred)
{
    write_samples();
    write_overflowing(MOST_LAYERS, 70);
    assert_file_keeps_its_word(json_of(GAINING "--budget 6 -i in --tolerance 1% --json"));
    ck_assert_str_eq(output_of("true" RULES), "71 = fp32\n");
}
END_TEST

/* Every layer adds a little error, so only some of them fit. */
START_TEST(many_small_errors_are_kept_within_the_tolerance)
{
    enum { LAYERS = 24 };
    int codes[LAYERS];
    for (int i = 0; i < LAYERS; i++)
        codes[i] = PLAIT_OP_TANH;
    write_chain("m", codes, LAYERS);
    write_samples();
    assert_file_keeps_its_word(json_of(GAINING "-i in --tolerance 0.03% --json"));
    ASSERT_CONTAINS(output_of("true" RULES), " = fp32\n");
}
END_TEST

/* A TANH, then an RNN that adds its input to its state. */
static void write_stateful(void)
{
    const flat_ref row = INTS(1, WIDTH);
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR("x", TFLITE_F32, row), TFLITE_TENSOR("t", TFLITE_F32, row),
               TFLITE_TENSOR("identity", TFLITE_F32, INTS(WIDTH, WIDTH), .buffer = 1),
               TFLITE_TENSOR("bias", TFLITE_F32, INTS(WIDTH), .buffer = 2),
               TFLITE_TENSOR("state", TFLITE_F32, row, .extra = F_BYTE(IS_VARIABLE_FIELD, 1)),
               TFLITE_TENSOR("y", TFLITE_F32, row));
    const flat_ref nodes = TABLES(TFLITE_OPERATOR(0, INTS(0), INTS(1)),
                                  TFLITE_OPERATOR(1, INTS(1, 2, 2, 3, 4), INTS(5)));
    const flat_ref buffers =
        TABLES(tflite_buffer(0),
               tflite_buffer(BYTES(float, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1)),
               tflite_buffer(BYTES(float, 0, 0, 0, 0)));
    write_flat("m",
               TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_TANH), tflite_code(PLAIT_OP_RNN)),
                            .graphs = TABLES(tflite_graph(tensors, INTS(0), INTS(5), nodes)),
                            .buffers = buffers));
}

START_TEST(each_sample_meets_the_first_state)
{
    write_stateful();
    write_samples();
    output_of("for f in in/*; do tail -c 16 $f >raw; mv raw $f; done");
    assert_file_keeps_its_word(json_of(GAINING "-i in --tolerance 1% --json 2>errors"));
    ASSERT_CONTAINS(output_of("cat errors"), "error that builds up over runs is not measured");
}
END_TEST

static flat_ref tanh_graph(void)
{
    return tflite_graph(TABLES(TFLITE_TENSOR("x", TFLITE_F32, INTS(WIDTH)),
                               TFLITE_TENSOR("y", TFLITE_F32, INTS(WIDTH))),
                        INTS(0), INTS(1), TABLES(TFLITE_OPERATOR(0, INTS(0), INTS(1))));
}

static flat_ref signature(const char *key, uint32_t subgraph)
{
    return TABLE(F_REF(SIGNATURE_KEY_FIELD, flat_string(key)),
                 F_INT(SIGNATURE_SUBGRAPH_FIELD, subgraph));
}

START_TEST(other_signatures_stay_in_fp32)
{
    write_samples();
    write_flat("m", TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_TANH)),
                                 .graphs = TABLES(tanh_graph(), tanh_graph()),
                                 .buffers = TABLES(tflite_buffer(0)),
                                 .signatures = TABLES(signature("a", 0), signature("b", 1))));
    ck_assert_str_eq(output_of(GAINING "-i in --tolerance 1%" RULES), "1/0 = fp32\n");
    ck_assert_str_eq(output_of(GAINING "-i in --tolerance 1% --signature b" RULES), "0 = fp32\n");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("tune");
    ADD_TABLE_TEST(suite, the_choice_is_as_stated, choices);
    ADD_TABLE_TEST(suite, a_refusal_writes_nothing, refusals);
    ADD_TEST(suite, one_layer_is_found_among_a_hundred);
    ADD_TEST(suite, many_small_errors_are_kept_within_the_tolerance);
    ADD_TEST(suite, each_sample_meets_the_first_state);
    ADD_TEST(suite, other_signatures_stay_in_fp32);
    return suite;
}
