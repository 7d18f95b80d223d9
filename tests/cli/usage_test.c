/* The command line, exit statuses, and the commands that only describe. */
#include "cli/harness.h"

#define TOY "--set plugin_path=$TEST_PLUGINS "

static const command_case cases[] = {
    { "no command", "plait", 2, NULL, "Usage: plait COMMAND" },
    { "help is a result", "plait --help", 0, "Exit status", NULL },
    { "help by name", "plait help bench", 0, "--runs N", NULL },
    { "each command has help",
      "for c in run info backends plan bench test check tune; do plait $c --help | grep -q -e "
      "--json "
      "|| exit 1; done",
      0, NULL, NULL },
    { "version", "plait --version", 0, "plait " PLAIT_VERSION, NULL },
    { "unknown command", "plait walk", 2, NULL, "'walk' is not a command" },
    { "common options may come first",
      "plait --threads 1 -v --set=strict=no --json info add.tflite", 0, "\"operators\"", NULL },
    { "a value that is named like a command", "plait --signature run info add.tflite", 1, NULL,
      "no signature 'run'" },
    { "an option with no command", "plait --config", 2, NULL, "Usage: plait COMMAND" },
    { "unknown option", "plait info add.tflite --fast", 2, NULL, "no option --fast" },
    { "another command's option", "plait info add.tflite --runs 3", 2, NULL, "takes no --runs" },
    { "missing value", "plait run add.tflite -i", 2, NULL, "--input needs" },
    { "value for a flag", "plait info add.tflite --json=1", 2, NULL, "--json takes no value" },
    { "no model", "plait plan", 2, NULL, "needs a MODEL" },
    { "two models", "plait plan add.tflite b", 2, NULL, "'b' is one argument too many" },
    { "threads in words", "plait plan add.tflite --threads two", 2, NULL, "not 'two'" },
    { "no runs", "plait bench add.tflite --runs 0", 2, NULL, "from 1" },
    { "a deviation of 0", "plait run add.tflite --std 0", 2, NULL, "above 0" },
    { "a setting with no value", "plait plan add.tflite --set threads", 2, NULL, "key=value" },
    { "two formats", "plait plan add.tflite --dot --json", 2, NULL, "choose one" },
    { "tune has nowhere to write", "plait tune add.tflite", 2, NULL, "needs -o" },
    { "nothing to test", "plait test", 2, NULL, "DIR" },

    { "a missing model fails", "plait info absent.tflite", 1, NULL, "absent.tflite" },
    { "a missing INI fails", "plait plan add.tflite --config no.ini", 1, NULL, "no.ini" },
    { "an unknown backend fails", "plait plan add.tflite --backends tpu", 1, NULL, "tpu" },
    { "a misspelt key of a backend that is not used",
      "printf '[toy]\\nfalt=1' >a.ini; plait plan add.tflite --config a.ini " TOY, 1, NULL,
      "a.ini:2: falt=1: unknown key 'falt'; did you mean 'fault'?" },
    { "an unknown signature fails", "plait info add.tflite --signature x", 1, NULL, "'x'" },
    { "a result that cannot be written", "plait info add.tflite >/dev/full", 1, NULL, "No space" },
    { "a model named like an option", "cp add.tflite ./-m && plait info -- -m", 0, "ADD", NULL },
    { "a moved tree", "mkdir t && cp -r $BUILD/bin $BUILD/lib t && t/bin/plait backends", 0, "/t/",
      NULL },

    { "info shows tensors", "plait info add.tflite", 0, "input   x  float32 [2]", NULL },
    { "backends lists operators", "plait backends " TOY, 0, "5 operators: ABS EXP LOG NEG TANH",
      NULL },
    { "backends says why not", "plait backends " TOY "--set toy.fault=open", 0, "told not to open",
      NULL },
    { "the table by type", "plait backends --operators " TOY, 0, "| Operator | reference |", NULL },
};

START_TEST(commands_end_as_stated)
{
    write_flat("add.tflite", tflite_add_model());
    check_outcome(&cases[_i]);
}
END_TEST

START_TEST(info_gives_json)
{
    write_flat("add.tflite", tflite_add_model());
    const cJSON *report = json_of("plait info add.tflite --json");
    ck_assert_str_eq(member(report, "inputs/0/name")->valuestring, "x");
    ck_assert_str_eq(member(report, "operators/0/op")->valuestring, "ADD");
}
END_TEST

START_TEST(bench_gives_its_fixed_members)
{
    write_flat("add.tflite", tflite_add_model());
    const cJSON *report = json_of("plait bench add.tflite --runs 20 --json --profile");
    static const char *const keys[] = { "load_ms", "first_ms", "median_ms", "p99_ms",
                                        "peak_rss_kb" };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        ck_assert_msg(member(report, keys[i])->valuedouble > 0, "%s is not positive", keys[i]);
    ck_assert_int_eq(member(report, "runs")->valueint, 20);
    ck_assert(member(report, "median_ms")->valuedouble <= member(report, "p99_ms")->valuedouble);
    ck_assert(cJSON_IsNumber(member(report, "profile/partitions/0/steps/0/seconds")));
    ASSERT_CONTAINS(output_of("plait bench add.tflite --runs 3 --profile"), "GMAC/s");
}
END_TEST

static const char *const quoting_commands[] = {
    "plait info m",
    "plait info m --json",
    "plait run m -i x.npy",
    "plait run m -i x.npy --json",
    "plait run m 2>&1 || true",
    "plait plan m",
    "plait plan m --json",
    "plait plan m --dot",
    "plait plan m --html",
};

START_TEST(a_models_text_stays_text)
{
    const char *name = "kept\x1b[2J\xc2\x9b\xff\xe2\x80\xae\"</script>";
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR(name, TFLITE_F32, INTS(1)), TFLITE_TENSOR(name, TFLITE_F32, INTS(1)));
    const flat_ref add = TFLITE_OPERATOR(.in = INTS(0, 0), .out = INTS(1));
    write_flat("m",
               TFLITE_MODEL(.codes = TABLES(tflite_code(0)),
                            .graphs = TABLES(tflite_graph(tensors, INTS(0), INTS(1), TABLES(add))),
                            .buffers = TABLES(tflite_buffer(0))));
    write_npy("x.npy", "<f4", "(1,)", ITEMS(float, 1));
    const char *command = quoting_commands[_i], *text = output_of(command);
    ASSERT_CONTAINS(text, "kept");
    ck_assert_msg(!strpbrk(text, "\x1b\x9b\xff\xae"), "%s lets a control through", command);
    if (strstr(command, "--json"))
        json_of(command);
    if (strstr(command, "--html") || strstr(command, "--dot"))
        ck_assert_msg(!strstr(text, strstr(command, "--dot") ? "e\"<" : "\"</script>"), "%s",
                      command);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("usage");
    ADD_TABLE_TEST(suite, commands_end_as_stated, cases);
    ADD_TEST(suite, info_gives_json);
    ADD_TEST(suite, bench_gives_its_fixed_members);
    ADD_TABLE_TEST(suite, a_models_text_stays_text, quoting_commands);
    return suite;
}
