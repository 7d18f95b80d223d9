/* ONNX files: what becomes of their nodes, where their weights may lie, and damage to them. */
#include "support/onnx_file.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <cjson/cJSON.h>
#include <plait/inspect.h>
#include <stdlib.h>
#include <unistd.h>

static plait_session *session;

static plait_status start(const char *path, const char *backend, plait_error *err)
{
    plait_settings *settings;
    plait_model *model;
    plait_session_free(session);
    session = NULL;
    PLAIT_TRY(plait_settings_new(&settings, err));
    PLAIT_TRY(plait_settings_set(settings, "backends", backend, err));
    const plait_status opened = plait_model_open(path, settings, &model, err);
    plait_settings_free(settings);
    PLAIT_TRY(opened);
    const plait_status status = plait_session_new(model, &session, err);
    plait_model_free(model);
    return status ? status : plait_session_prepare(session, err);
}

static const char *saved(const char *name, proto file)
{
    return scratch_file(name, file.data, file.bytes);
}

static void feed(size_t input, const void *data)
{
    ASSERT_OK(plait_session_bind_input(
        session, input, data, plait_tensor_bytes(plait_session_input(session, input)), &err));
}

static cJSON *plan(void)
{
    char *text;
    ASSERT_OK(plait_report_plan(session, &text, &err));
    cJSON *report = cJSON_Parse(text);
    free(text);
    return report;
}

/* Whether the plan puts the node of this name on a backend. */
static bool runs(const char *name)
{
    cJSON *report = plan(), *node;
    int found = 0, placed = 0;
    cJSON_ArrayForEach(node, cJSON_GetObjectItem(report, "nodes"))
    {
        const bool is_named = strcmp(cJSON_GetObjectItem(node, "name")->valuestring, name) == 0;
        found += is_named;
        placed += is_named && cJSON_IsString(cJSON_GetObjectItem(node, "backend"));
    }
    cJSON_Delete(report);
    ck_assert_int_eq(found, 1);
    return placed;
}

enum { HEIGHT = 3, WIDTH = 5, PIXELS = HEIGHT * WIDTH };

static float weight(size_t i)
{
    return (float)(i * 7 % 11) - 5;
}

/* As the file defines it, with the channels first. */
static void convolve(const float *x, int channels, float *y, int filters)
{
    for (int i = 0; i < filters * PIXELS; i++) {
        y[i] = 0;
        for (int tap = 0; tap < channels * 9; tap++) {
            const int row = i % PIXELS / WIDTH + tap % 9 / 3 - 1, column = i % WIDTH + tap % 3 - 1;
            if (row >= 0 && row < HEIGHT && column >= 0 && column < WIDTH)
                y[i] += weight(i / PIXELS * channels * 9 + tap) *
                        x[tap / 9 * PIXELS + row * WIDTH + column];
        }
    }
}

static const struct placement {
    const char *backend;
    size_t shift;
} placements[] = { { "reference", 0 }, { "reference", 1 }, { "cpu", 0 },
                   { "cpu", 1 },       { "cpu", 2 },       { "cpu", 3 } };

START_TEST(weights_are_read_in_the_files_order_at_any_alignment)
{
    float x[4 * PIXELS], hidden[32 * PIXELS], wanted[8 * PIXELS];
    for (int i = 0; i < 4 * PIXELS; i++)
        x[i] = (float)(i % 3 - 1);
    convolve(x, 4, hidden, 32);
    for (int i = 0; i < 32 * PIXELS; i++)
        hidden[i] = hidden[i] + weight(i / PIXELS) > 0 ? hidden[i] + weight(i / PIXELS) : 0;
    convolve(hidden, 32, wanted, 8);

    ASSERT_OK(
        start(saved("m", onnx_conv_model(placements[_i].shift)), placements[_i].backend, &err));
    ASSERT_OK(plait_session_resize(session, 0, 4, (int32_t[]){ 1, 4, HEIGHT, WIDTH }, &err));
    feed(0, x);
    ASSERT_OK(plait_session_run(session, &err));
    ck_assert_int_eq(plait_session_output(session, 0)->dim[1], PIXELS);
    const float *y = plait_session_output_data(session, 0);
    for (int i = 0; i < 8 * PIXELS; i++)
        ck_assert_float_eq_tol(y[i], wanted[i % 8 * PIXELS + i / 8], 0.05F);
}
END_TEST

START_TEST(biases_transposes_and_shape_arithmetic_cost_nothing)
{
    ASSERT_OK(start(saved("m", onnx_conv_model(0)), "cpu", &err));
    ASSERT_OK(plait_session_resize(session, 0, 4, (int32_t[]){ 1, 4, HEIGHT, WIDTH }, &err));
    ck_assert(runs("first") && runs("hidden") && runs("second"));
    ck_assert(!runs("biased") && !runs("pixels") && !runs("sizes") && !runs("batch") &&
              !runs("shape"));
}
END_TEST

START_TEST(a_quantised_layer_runs_on_integers)
{
    ASSERT_OK(start(saved("m", onnx_quantised_model()), "cpu", &err));
    feed(0, (float[]){ 1.1F, -2, 0.5F });
    ASSERT_OK(plait_session_run(session, &err));
    /* The reals are 1 - 6 + 2.5 and (-2 - 8 - 3) / 4, of which the second is a tie. */
    ck_assert_mem_eq(plait_session_output_data(session, 0), ((uint8_t[]){ 95, 94 }), 2);
    ck_assert(runs("product") && !runs("rounded") && !runs("reals"));
}
END_TEST

START_TEST(subgraphs_read_the_tensors_around_them)
{
    ASSERT_OK(start(saved("m", onnx_control_model()), "cpu", &err));
    const float x[] = { 1, 2 };
    for (int64_t rounds = 2; rounds >= 0; rounds--) {
        const bool raises = rounds % 2;
        feed(0, x);
        feed(1, &raises);
        feed(2, &rounds);
        ASSERT_OK(plait_session_run(session, &err));
        const float y = raises ? 3 : -2, *z = plait_session_output_data(session, 0),
                    *steps = plait_session_output_data(session, 1);
        ck_assert_float_eq(z[1], y * (float)(rounds + 1));
        ck_assert_int_eq(plait_session_output(session, 1)->dim[0], rounds);
        for (int64_t i = 0; i < rounds; i++)
            ck_assert_float_eq(steps[2 * i + 1], y * (float)(i + 2));
    }
}
END_TEST

static proto from_x_to_y(int opset, proto nodes)
{
    return onnx_model(opset, PROTO(nodes, onnx_input_of("x", ONNX_FLOAT, "2"),
                                   onnx_output_of("y", ONNX_FLOAT, "2")));
}

START_TEST(all_that_is_missing_is_listed)
{
    const proto nodes =
        PROTO(onnx_node_of("Det", "x", "a", NO_FIELDS), onnx_node_of("Relu", "a", "b", NO_FIELDS),
              onnx_node_of("Novelty", "b", "y", NO_FIELDS));
    ASSERT_FAILS(start(saved("m", from_x_to_y(17, nodes)), "cpu", &err), PLAIT_UNSUPPORTED,
                 "Det, Novelty");
}
END_TEST

static void check_refusal(int opset, proto nodes, plait_status status, const char *words)
{
    ASSERT_FAILS(start(saved("m", from_x_to_y(opset, nodes)), "cpu", &err), status, words);
}

START_TEST(faults_are_named_as_the_file_names_them)
{
    const proto relu = onnx_node_of("Relu", "x", "y", NO_FIELDS);
    check_refusal(17, onnx_node_of("Softmax", "x", "y", onnx_integer("axis", 3)), PLAIT_BAD_MODEL,
                  "(Softmax 'y'): axis 3 is out of range");
    check_refusal(17, onnx_node_of("Relu", "w", "y", NO_FIELDS), PLAIT_BAD_MODEL,
                  "node 'y' (Relu): nothing before it gives 'w'");
    check_refusal(17, onnx_node_of("Shape", "x", "y", NO_FIELDS), PLAIT_BAD_MODEL,
                  "output 'y' is int64, but is declared as float32");
    check_refusal(17, PROTO(relu, relu), PLAIT_BAD_MODEL, "'y' is defined twice");
    check_refusal(17, PROTO(onnx_constant("w", ONNX_FLOAT, "2", "1234", 4), relu), PLAIT_BAD_MODEL,
                  "tensor 'w': it holds 4 bytes");
    check_refusal(99, relu, PLAIT_UNSUPPORTED, "opset 99");
}
END_TEST

static const struct location {
    const char *path, *offset, *refusal;
} locations[] = {
    { "weights", "4" },
    { "more/weights", "4" },
    { "near", "4" },
    { "weights", "8", "past the end of 'weights'" },
    { "weights", "-4", "past the end of 'weights'" },
    { "absent", "4", "no such file" },
    { "../outside", "4", "outside the model's folder" },
    { "more/../../outside", "4", "outside the model's folder" },
    { "far", "4", "outside the model's folder" },
    { NULL, "4", "outside the model's folder" }, /* An absolute path. */
};

static const float stored[] = { 0, 10, 20 };

static proto adds_external(const char *path, const char *offset)
{
    return from_x_to_y(17, PROTO(onnx_external("w", "2", path, offset),
                                 onnx_node_of("Add", "x w", "y", NO_FIELDS)));
}

static void check_adds_stored(const char *path)
{
    ASSERT_OK(start(path, "cpu", &err));
    feed(0, (float[]){ 1, 2 });
    ASSERT_OK(plait_session_run(session, &err));
    ck_assert_mem_eq(plait_session_output_data(session, 0), ((float[]){ 11, 22 }),
                     2 * sizeof(float));
}

START_TEST(weights_are_read_only_from_the_models_folder)
{
    const struct location *row = &locations[_i];
    const char *outside = scratch_file("outside", stored, sizeof stored);
    scratch_file("model/weights", stored, sizeof stored);
    scratch_file("model/more/weights", stored, sizeof stored);
    ck_assert(!symlink("weights", scratch_path("model/near")) &&
              !symlink(outside, scratch_path("model/far")));
    const char *path =
        saved("model/m.onnx", adds_external(row->path ? row->path : outside, row->offset));
    plait_error refusal;
    if (!row->refusal) {
        check_adds_stored(path);
        return;
    }
    ck_assert_int_ne(start(path, "cpu", &refusal), PLAIT_OK);
    ASSERT_CONTAINS(refusal.message, row->refusal);
}
END_TEST

START_TEST(a_download_caches_links_are_followed)
{
    const char *model = saved("blobs/1", adds_external("m.data", "4")),
               *weights = scratch_file("blobs/2", stored, sizeof stored);
    scratch_text("snapshot/README", "");
    ck_assert(!symlink(model, scratch_path("snapshot/m.onnx")) &&
              !symlink(weights, scratch_path("snapshot/m.data")));
    check_adds_stored(scratch_path("snapshot/m.onnx"));
}
END_TEST

START_TEST(a_model_in_memory_has_no_folder)
{
    const proto file = adds_external("weights", "4");
    plait_model *model;
    ASSERT_FAILS(plait_model_from_memory(file.data, file.bytes, NULL, &model, &err),
                 PLAIT_BAD_MODEL, "opened by its path");
}
END_TEST

START_TEST(a_file_that_is_cut_short_is_called_so)
{
    const proto file = onnx_control_model();
    plait_model *model;
    for (size_t bytes = 3; bytes < file.bytes; bytes++)
        ASSERT_FAILS(plait_model_from_memory(file.data, bytes, NULL, &model, &err), PLAIT_BAD_MODEL,
                     "truncated or damaged");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("onnx");
    ADD_TABLE_TEST(suite, weights_are_read_in_the_files_order_at_any_alignment, placements);
    ADD_TEST(suite, biases_transposes_and_shape_arithmetic_cost_nothing);
    ADD_TEST(suite, a_quantised_layer_runs_on_integers);
    ADD_TEST(suite, subgraphs_read_the_tensors_around_them);
    ADD_TEST(suite, all_that_is_missing_is_listed);
    ADD_TEST(suite, faults_are_named_as_the_file_names_them);
    ADD_TABLE_TEST(suite, weights_are_read_only_from_the_models_folder, locations);
    ADD_TEST(suite, a_download_caches_links_are_followed);
    ADD_TEST(suite, a_model_in_memory_has_no_folder);
    ADD_TEST(suite, a_file_that_is_cut_short_is_called_so);
    return suite;
}
