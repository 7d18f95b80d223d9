/* nnpackage folders: the manifest, its confinement, and connected models. */
#include "support/graphs.h"
#include "support/imported.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <unistd.h>

static void write_model(const char *name, flat_file file)
{
    (void)scratch_file(name, file.data, file.bytes);
}

/* Its input is its output: int8, in steps of 4. */
static flat_file quantised_identity(int32_t length)
{
    const flat_ref tensor =
        TFLITE_TENSOR("q", TFLITE_I8, INTS(length), .quant = tflite_quant(4, 0));
    return TFLITE_MODEL(.graphs = TABLES(tflite_graph(TABLES(tensor), INTS(0), INTS(0), 0)));
}

/* y = x + x, in a subgraph that is called as a composite. */
static flat_file calling_model(void)
{
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR("x", TFLITE_F32, INTS(2)), TFLITE_TENSOR("y", TFLITE_F32, INTS(2)));
    const flat_ref call =
        TABLE(F_REF(OPERATOR_INPUTS, INTS(0)), F_REF(OPERATOR_OUTPUTS, INTS(1)),
              F_BYTE(OPERATOR_OPTIONS2_TAG, 21), F_REF(OPERATOR_OPTIONS2, TABLE(F_INT(1, 1))));
    const flat_ref twice = TFLITE_OPERATOR(.code_index = 1, .in = INTS(0, 0), .out = INTS(1));
    return TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_STABLEHLO_COMPOSITE),
                                        tflite_code(PLAIT_OP_ADD)),
                        .graphs = TABLES(tflite_graph(tensors, INTS(0), INTS(1), TABLES(call)),
                                         tflite_graph(tensors, INTS(0), INTS(1), TABLES(twice))));
}

/* Single quotes in `manifest` stand for double ones. */
static const char *write_package(const char *manifest)
{
    char json[1024] = { 0 };
    for (size_t i = 0; manifest[i]; i++)
        json[i] = (char)(manifest[i] == '\'' ? '"' : manifest[i]);
    (void)scratch_text("package/metadata/MANIFEST", json);
    write_model("package/add", tflite_add_model());
    write_model("package/twice", calling_model());
    write_model("package/int8", quantised_identity(2));
    write_model("package/long", quantised_identity(3));
    write_model("package2/outside", tflite_add_model());
    ck_assert_int_eq(symlink("../package2/outside", scratch_path("package/link")), 0);
    return scratch_path("package");
}

#define CONNECT(from, to) "{'from':'" #from ":0:0','to':['" #to ":0:0']}"

static const struct run_case {
    const char *why, *manifest;
    float wanted[2]; /* For an input of 1 and 3. */
} run_cases[] = {
    { "one model, as Windows saves it",
      "\xef\xbb\xbf{\r\n'models': ['./add']\r\n}\r\n",
      { 11, 23 } },
    { "last commas and comments, as onert allows",
      "{ // one\n'models': ['.//add', /* ] */ ],\n'note': '\\',]',\n}",
      { 11, 23 } },
    { "unconnected models are left out", "{'models':['add','absent']}", { 11, 23 } },
    { "a missing settings file", "{'models':['add'],'configs':['absent.cfg']}", { 11, 23 } },
    { "a chain",
      "{'models':['add','add'],'pkg-inputs':['0:0:0'],'pkg-outputs':['1:0:0'],"
      "'model-connect':[" CONNECT(0, 1) "]}",
      { 21, 43 } },
    { "conversions both ways, and ends that are not listed",
      "{'models':['add','int8','add'],'model-connect':[" CONNECT(0, 1) "," CONNECT(1, 2) "]}",
      { 22, 44 } },
    { "each model calls its own subgraph",
      "{'models':['twice','add','twice'],'model-connect':[" CONNECT(0, 1) "," CONNECT(1, 2) "]}",
      { 24, 52 } },
};

START_TEST(packages_run)
{
    const char *package = write_package(run_cases[_i].manifest);
    plait_settings *settings = settings_from("backends=reference");
    plait_model *model;
    plait_session *session;
    ASSERT_OK(plait_model_open(package, settings, &model, &err));
    ASSERT_OK(plait_session_new(model, &session, &err));
    ck_assert_uint_eq(plait_session_output_count(session), 1);
    const float input[] = { 1, 3 };
    (void)RUN(session, input);
    assert_output_near(session, 0, 0, run_cases[_i].wanted, 2);
    plait_session_free(session);
    plait_model_free(model);
    plait_settings_free(settings);
}
END_TEST

static const char *const refusals[][2] = {
    { "{\n'models': ['add']\n'configs': []}", "not valid JSON in UTF-8, near line 3" },
    { "[]", "'models' must list" },
    { "{'models':'add'}", "'models' must be an array" },
    { "{'models':[1]}", "'models' must hold strings" },
    { "{'models':['absent']}", "absent: the manifest lists it, but" },
    { "{'models':['../package2/outside']}", "outside the package" },
    { "{'models':['/package2/outside']}", "outside the package" },
    { "{'models':['link']}", "outside the package" },
    { "{'models':['add'],'configs':['../../package2/outside']}", "outside the package" },
    { "{'models':['add'],'pkg-inputs':['0:0']}", "model:subgraph:position" },
    { "{'models':['add'],'pkg-inputs':['1:0:0']}", "model 1, but the package has 1" },
    { "{'models':['add'],'pkg-inputs':['0:1:0']}", "subgraph 0" },
    { "{'models':['add'],'pkg-outputs':['0:0:1']}", "output 1 of model 0" },
    { "{'models':['add'],'pkg-inputs':['0:0:0','0:0:0']}", "two sources" },
    { "{'models':['add','add'],'pkg-inputs':['0:0:0']}", "input 0 of model 1 is in neither" },
    { "{'models':['add','add'],'model-connect':[" CONNECT(1, 0) "]}", "a later model" },
    { "{'models':['add','long'],'model-connect':[" CONNECT(0, 1) "]}", "shapes differ" },
};

START_TEST(faulty_manifests_are_refused)
{
    const char *package = write_package(refusals[_i][0]);
    ASSERT_FAILS(import_from(package, &err), PLAIT_BAD_MODEL, refusals[_i][1]);
}
END_TEST

START_TEST(a_plain_folder_is_no_package)
{
    ASSERT_FAILS(import_from(scratch_folder(), &err), PLAIT_BAD_MODEL, "no metadata/MANIFEST");
}
END_TEST

START_TEST(the_first_settings_file_is_read)
{
    const char *package = write_package("{'models':['add'],'configs':['a.cfg','b.cfg']}");
    (void)scratch_text("package/metadata/a.cfg", "NEON=1");
    ASSERT_OK(import_from(package, &err));
    ck_assert_str_eq(imported.format, "nnpackage");
    ck_assert_uint_eq(imported.package_settings.bytes, 6);
    ck_assert_mem_eq(imported.package_settings.data, "NEON=1", 6);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("import_package");
    ADD_TABLE_TEST(suite, packages_run, run_cases);
    ADD_TABLE_TEST(suite, faulty_manifests_are_refused, refusals);
    ADD_TEST(suite, a_plain_folder_is_no_package);
    ADD_TEST(suite, the_first_settings_file_is_read);
    return suite;
}
