/* Class names, from a file or packed in the model. */
#include "cli/pictures.h"

#define RAW(text) text, sizeof(text) - 1

/* Class 1 wins, then 2, then 0. */
static void write_classifier(void)
{
    write_identity("m", (tflite_tensor){ "x", TFLITE_F32, .shape = INTS(1, 3) });
    write_npy("x.npy", "<f4", "(1, 3)", ITEMS(float, 0.1F, 0.7F, 0.2F));
}

static const char *top_labels(const char *command, int output)
{
    const char *names = "";
    const cJSON *top = member(json_of(command), formatted("outputs/%d/top", output));
    for (const cJSON *item = top->child; item; item = item->next)
        names = formatted("%s%s|", names, member(item, "label")->valuestring);
    return names;
}

static const struct spelling {
    const char *why;
    const char *text;
    size_t bytes;
    const char *top;
} spellings[] = {
    { "plain", RAW("ant\nbee\ncat\n"), "bee|cat|ant|" },
    { "no last newline", RAW("ant\nbee\ncat"), "bee|cat|ant|" },
    { "Notepad's UTF-8",
      RAW("\xef\xbb\xbf"
          "ant\r\nbee\r\ncat\r\n\r\n"),
      "bee|cat|ant|" },
    { "old Mac endings and stray spaces", RAW("ant \r\tbee\rcat"), "bee|cat|ant|" },
    { "UTF-16",
      RAW("\xff\xfe"
          "a\0\n\0\xe9\0\n\0\x3e\xd8\x9c\xdd"),
      "\xc3\xa9|\xf0\x9f\xa6\x9c|a|" },
    { "Latin-1", RAW("a\ncaf\xe9\nc\n"), "caf\xc3\xa9|c|a|" },
    { "a blank line keeps its place", RAW("ant\n\ncat\n"), "|cat|ant|" },
    { "numbered, with a gap", RAW("0  ant\n2  big cat\n"), "|big cat|ant|" },
    { "numbered from 1", RAW("1,ant\n2,bee\n3,cat\n"), "bee|cat|ant|" },
    { "numbered, but sorted by name", RAW("2 ant\n0 bee\n1 cat\n"), "cat|ant|bee|" },
    { "numbered from 1, in no order", RAW("3,ant\n1,bee\n2,cat\n"), "cat|ant|bee|" },
    { "numbers after the names", RAW("ant,2\nbee\t0\nbig cat: 1\n"), "big cat|ant|bee|" },
    { "a numbered list", RAW("3. ant\n1. bee\n2) cat\n"), "cat|ant|bee|" },
    { "numbers after a space", RAW("ant 2\nbee 0\nbig cat 1\n"), "big cat|ant|bee|" },
    { "numbers that count nothing", RAW("formula 1\narea 51\nu 2\n"), "area 51|u 2|formula 1|" },
    { "a spreadsheet", RAW("id;name\n\"2\";\"ant\"\n0;bee\n1;cat\n;\n"), "cat|ant|bee|" },
    { "a data frame", RAW("2.0,ant,\n0.0,bee,\n1.0,cat,\n"), "cat|ant|bee|" },
    { "names that end in numbers", RAW("class 0\nclass 2\nclass 1\n"), "class 2|class 1|class 0|" },
    { "names that share a number", RAW("1 cent\n1 euro\n2 euro\n"), "1 euro|2 euro|1 cent|" },
    { "a Python dictionary", RAW("{0: 'ant',\n 1: 'bee, wasp',\n 2: 'cat'}"),
      "bee, wasp|cat|ant|" },
    { "names that start with numbers", RAW("20 km\n30 km\n50 km\n"), "30 km|50 km|20 km|" },
    { "names that are numbers", RAW("0\n1\n2\n"), "1|2|0|" },
    { "a JSON list", RAW("[\"ant\", \"bee\", \"cat\"]"), "bee|cat|ant|" },
    { "a JSON object", RAW("{\"2\": \"cat\", \"0\": [\"n01\", \"ant\"], \"1\": \"bee\"}"),
      "bee|cat|ant|" },
    { "a background that the model lacks", RAW("background\nant\nbee\ncat\n"), "bee|cat|ant|" },
    { "a background that the file lacks", RAW("bee\ncat\n"), "bee|cat|background|" },
};

START_TEST(files_are_read_as_people_save_them)
{
    write_classifier();
    scratch_file("labels", spellings[_i].text, spellings[_i].bytes);
    const char *top = top_labels("plait run m -i x.npy --labels labels --json", 0);
    ck_assert_msg(strcmp(top, spellings[_i].top) == 0, "%s: %s", spellings[_i].why, top);
}
END_TEST

#define LABELLED(lines, input) "printf '" lines "' >l; plait run m -i " input " --labels l"

static const command_case cases[] = {
    { "the five best, in order",
      LABELLED("a\\nb\\nc\\nd\\ne\\nf\\ng", "seven.npy --resize") " | tail -n 6", 0,
      "Top classes\n  7.0000  2  c\n  6.0000  6  g\n  5.0000  4  e\n  4.0000  3  d\n  3.0000  1  "
      "b\n",
      NULL },
    { "each row of a batch", LABELLED("a\\nb", "batch.npy --resize"), 0, "row 1\n  4.0000  0  a",
      NULL },
    { "a map gives shares", LABELLED("a\\nb", "map.npy --resize"), 0, "0.7500  1  b", NULL },
    { "a guess is pointed out", LABELLED("a\\nb", "x.npy"), 0, "background", "2 labels for 3" },
    { "controls are spelt out", LABELLED("a\\n\\033[2J\\nc", "x.npy"), 0, "\\x1b[2J", NULL },
    { "another model's labels", LABELLED("a\\nb\\nc\\nd\\ne", "x.npy"), 1, NULL,
      "5 labels fit none of the model's outputs: float32 [1, 3]" },
    { "an empty file", LABELLED("\\n", "x.npy"), 1, NULL, "no labels" },
    { "a binary file", "plait run m -i x.npy --labels m", 1, NULL, "not text" },
    { "a number is missing", LABELLED("3 a\\n0 b\\nc\\n1 d", "x.npy"), 1, NULL, "line 3 is 'c'" },
    { "a number is repeated", LABELLED("3 a\\n0 b\\n1 c\\n1 d", "x.npy"), 1, NULL,
      "line 4 repeats" },
    { "a label map", LABELLED("item {\\n id: 1\\n}", "x.npy"), 1, NULL, ".pbtxt" },
    { "JSON the other way round", LABELLED("{\"ant\": 0}", "x.npy"), 1, NULL, "neither a list" },
};

START_TEST(commands_end_as_stated)
{
    write_classifier();
    write_npy("seven.npy", "<f4", "(1, 7)", ITEMS(float, 1, 3, 7, 4, 5, 2, 6));
    write_npy("batch.npy", "<f4", "(2, 2)", ITEMS(float, 1, 2, 4, 3));
    write_npy("map.npy", "<f4", "(1, 2, 2, 2)", ITEMS(float, 0, 1, 0, 1, 0, 1, 1, 0));
    check_outcome(&cases[_i]);
}
END_TEST

START_TEST(a_detectors_classes_are_ranked_by_their_scores)
{
    const flat_ref tensors = TABLES(TFLITE_TENSOR("scores", TFLITE_F32, INTS(1, 2)),
                                    TFLITE_TENSOR("classes", TFLITE_F32, INTS(1, 2)));
    write_flat("m", TFLITE_MODEL(.graphs = TABLES(tflite_graph(tensors, INTS(0, 1), INTS(0, 1), 0)),
                                 .buffers = TABLES(tflite_buffer(0))));
    scratch_file("scores", ITEMS(float, 0.2F, 0.9F));
    scratch_file("classes", ITEMS(float, 0, 4));
    scratch_text("l", "a\nb\nc\nd\ne\n");
    ck_assert_str_eq(top_labels("plait run m -i scores classes --labels l --json", 1), "e|a|");
}
END_TEST

/* Two boxes apart. Of three classes after the background, the last wins one and the first the
 * other. */
static void write_detector(void)
{
    write_ssd("m", INTS(1), INTS(3, 4, 5, 6), BYTES(float, 1, 1, 1, 1, 5, 5, 1, 1));
    write_npy("x.npy", "<f4", "(1, 2, 4)", ITEMS(float, 0, 0, 0, 0.9F, 0, 0.8F, 0, 0));
}

static const char *const detector_labels[] = {
    "ant\nbee\ncat\n",
    "???\nant\nbee\ncat\n",
    "__background__\nant\nbee\ncat\n",
    "Hintergrund\nant\nbee\ncat\n",
    "3 cat\n1 ant\n2 bee\n",
    "0 ant\n2 cat\n",
};

START_TEST(a_detector_does_not_count_the_background)
{
    write_detector();
    scratch_text("l", detector_labels[_i]);
    ck_assert_str_eq(top_labels("plait run m -i x.npy --labels l --json 2>/dev/null", 1),
                     "cat|ant|");
}
END_TEST

START_TEST(a_detector_needs_a_label_for_each_class)
{
    write_detector();
    check_outcome(&(command_case){ "a list with its gaps closed", LABELLED("ant\\ncat", "x.npy"), 1,
                                   NULL, "detects 3 classes, but the labels name only 2" });
}
END_TEST

static void write_zip(void)
{
    scratch_text("labels_fr.txt", "fourmi\nabeille\nchat\n");
    scratch_text("names.txt", "ant\nbee\ncat\n");
    write_zip_of("files.zip", (const char *[]){ "labels_fr.txt", "names.txt", NULL });
}

#define PACKED "cat m files.zip >packed; plait run packed -i x.npy "

START_TEST(packed_labels_are_found_by_name_or_by_metadata)
{
    write_classifier();
    write_zip();
    ck_assert_str_eq(top_labels(PACKED "--json", 0), "abeille|chat|fourmi|");

    const flat_ref file = TABLE(F_REF(0, flat_string("names.txt")), F_BYTE(2, 2));
    const flat_ref outputs = TABLES(TABLE(F_REF(6, TABLES(file))));
    const flat_file metadata =
        flat_finish(TABLE(F_REF(3, TABLES(TABLE(F_REF(3, outputs))))), "M001");
    write_described("m", identity_graph((tflite_tensor){ "x", TFLITE_F32, .shape = INTS(1, 3) }),
                    metadata);
    ck_assert_str_eq(top_labels(PACKED "--json", 0), "bee|cat|ant|");

    scratch_text("own", "x\ny\nz\n");
    ck_assert_str_eq(top_labels(PACKED "--labels own --json", 0), "y|z|x|");
}
END_TEST

START_TEST(a_damaged_zip_costs_only_the_labels)
{
    write_classifier();
    write_zip();
    check_outcome(&(command_case){
        "a wrong checksum",
        "printf X | dd of=files.zip bs=1 seek=45 conv=notrunc status=none; " PACKED, 0,
        "0.1, 0.7, 0.2", "ignoring the model's labels" });
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("labels");
    ADD_TABLE_TEST(suite, files_are_read_as_people_save_them, spellings);
    ADD_TABLE_TEST(suite, commands_end_as_stated, cases);
    ADD_TEST(suite, a_detectors_classes_are_ranked_by_their_scores);
    ADD_TABLE_TEST(suite, a_detector_does_not_count_the_background, detector_labels);
    ADD_TEST(suite, a_detector_needs_a_label_for_each_class);
    ADD_TEST(suite, packed_labels_are_found_by_name_or_by_metadata);
    ADD_TEST(suite, a_damaged_zip_costs_only_the_labels);
    return suite;
}
