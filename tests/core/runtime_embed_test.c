/* What a program that embeds plait adds or asks for: linked plugins, floats and declared tensors.
 */
#include "tests/core/mock/probe.h"

#include "support/flat.h"

#include <math.h>
#include <plait/plugin.h>

#define PAIR TENSOR(PLAIT_F32, SHAPE(2))

/* A plugin that takes NEG and answers with its context, so that its work is unmistakable. */
static plait_status open_device(const plait_host *host, plait_device **device,
                                plait_device_info *info, plait_error *err)
{
    (void)info, (void)err;
    *device = host->context;
    return PLAIT_OK;
}

static void close_device(plait_device *device)
{
    (void)device;
}

static const char *validate(const plait_device *device, const plait_node *node)
{
    (void)device;
    return node->op == PLAIT_OP_NEG ? NULL : "it is not NEG";
}

static plait_status compile(plait_device *device, const plait_partition *partition,
                            plait_program **program, plait_program_info *info, plait_error *err)
{
    (void)partition, (void)info, (void)err;
    *program = (plait_program *)device;
    return PLAIT_OK;
}

static void release(plait_program *program)
{
    (void)program;
}

static plait_status submit(const plait_program *program, plait_instance *instance,
                           const plait_run *run, plait_error *err)
{
    (void)instance, (void)err;
    memcpy(run->buffers[1], program, 2 * sizeof(float));
    return PLAIT_OK;
}

static const struct linked {
    const char *why, *name, *assignments;
} linked[] = {
    { "a new name", "mine", "backends=mine strict=true" },
    { "in place of a file", "near", "backends=near strict=true" },
};

START_TEST(a_linked_plugin_runs_with_its_context)
{
    const plait_plugin plugin = { sizeof plugin,   PLAIT_ABI_MAJOR, PLAIT_NODE_VERSION,
                                  linked[_i].name, open_device,     close_device,
                                  validate,        compile,         release,
                                  submit };
    plait_settings *settings = mock_settings(linked[_i].assignments);
    ASSERT_OK(plait_settings_add_plugin(settings, &plugin, (float[]){ 0, 0 }, &err));
    static float newest[] = { 7, 8 };
    ASSERT_OK(plait_settings_add_plugin(settings, &plugin, newest, &err));
    plait_graph *g = plait_graph_new();
    plait_graph_output(g, OP(g, NEG, plait_graph_input(g, PAIR)));
    plait_model *model;
    ASSERT_OK(plait_model_from_graph(g, settings, &model, &err));
    plait_graph_free(g);
    plait_settings_free(settings);
    plait_session *session = session_of(model);
    (void)RUN(session, (float[]){ 1, 2 });
    EXPECT(session, 0, 7, 8);
    plait_session_free(session);
    plait_model_free(model);
}
END_TEST

static const plait_dtype quantised_types[] = { PLAIT_I8, PLAIT_U8, PLAIT_I16 };

START_TEST(floats_convert_as_the_operators_do)
{
    /* Ties, both clamps and values that are no number, in more than one vector's worth. */
    static const float values[21] = { 0.25F, 0.75F,    -0.25F,    -1.25F, 1e9F,  -1e9F,  3e6F,
                                      -3e6F, INFINITY, -INFINITY, NAN,    63.9F, -70,    1e-40F,
                                      5,     6.3F,     0.75F,     NAN,    1e30F, -7.75F, 9000 };
    const plait_tensor *stored =
        TENSOR(quantised_types[_i], SHAPE(21), QUANT(0.5F, _i < 2 ? 3 : 0));
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(21)));
    const int32_t q = APPLY(g, PLAIT_OP_QUANTIZE, NULL, stored, x);
    plait_graph_output(g, q);
    plait_graph_output(g, OP(g, DEQUANTIZE, q));
    plait_session *session = mock_session(g, "backends=reference");
    const void *wanted = RUN(session, values);
    int16_t quantised[21];
    float restored[21];
    ASSERT_OK(plait_quantize(stored, values, quantised, &err));
    ck_assert_mem_eq(quantised, wanted, plait_tensor_bytes(stored));
    ASSERT_OK(plait_dequantize(stored, quantised, restored, &err));
    assert_output_near(session, 1, 0, restored, 21);
    ASSERT_FAILS(plait_quantize(TENSOR(PLAIT_I32), values, quantised, &err), PLAIT_UNSUPPORTED,
                 "int32");
    plait_session_free(session);
}
END_TEST

START_TEST(shapes_are_known_unless_data_decides)
{
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, PAIR);
    plait_graph_output(g,
                       _i ? APPLY(g, PLAIT_OP_WHERE, NULL, TENSOR(PLAIT_I64), x) : OP(g, NEG, x));
    plait_session *session = mock_session(g, "backends=reference");
    ck_assert(!plait_session_shapes_known(session));
    ASSERT_OK(plait_session_prepare(session, &err));
    ck_assert_int_eq(plait_session_shapes_known(session), !_i);
    plait_session_free(session);
}
END_TEST

START_TEST(tensors_go_by_their_index_in_the_file)
{
    const flat_file file = tflite_add_model();
    plait_model *model;
    ASSERT_OK(plait_model_from_memory(file.data, file.bytes, NULL, &model, &err));
    plait_session *session = session_of(model);
    ck_assert_int_eq(plait_session_output(session, 0)->index, 2);
    ck_assert_str_eq(plait_model_tensor(model, 0, 2)->name, "y");
    ck_assert_float_eq(((const float *)plait_model_tensor(model, 0, 1)->constant->data)[1], 20);
    ck_assert_ptr_null(plait_model_tensor(model, 0, 3));
    ck_assert_ptr_null(plait_model_tensor(model, plait_model_subgraph_count(model), 0));
    plait_session_free(session);
    plait_model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("runtime_embed");
    ADD_TABLE_TEST(suite, a_linked_plugin_runs_with_its_context, linked);
    ADD_TABLE_TEST(suite, floats_convert_as_the_operators_do, quantised_types);
    add_test_rows(suite, shapes_are_known_unless_data_decides, 2);
    ADD_TEST(suite, tensors_go_by_their_index_in_the_file);
    return suite;
}
