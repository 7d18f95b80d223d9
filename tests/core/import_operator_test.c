/* Operators: their codes, their options, and the advice for those that plait lacks. */
#include "support/imported.h"
#include "support/suite.h"

static const ir_node *node(void)
{
    return &imported.graphs[0].nodes[0];
}

static plait_status import_builtin(int code, int tag, flat_ref options, plait_error *err)
{
    const flat_ref table = TFLITE_OPERATOR(.options_tag = tag, .options = options);
    return import_flat(tflite_with_operator(tflite_code(code), table, code < 0 ? "CIR0" : NULL),
                       err);
}

static plait_status import_named(const char *name, flat_ref options, plait_error *err)
{
    const flat_ref table = TFLITE_OPERATOR(.custom_options = options);
    return import_flat(tflite_with_operator(tflite_custom_code(name), table, NULL), err);
}

static const struct code_case {
    const char *why, *identifier;
    int byte, wide;
    plait_op op;
    const char *name;
} code_cases[] = {
    { "an old file has only the byte", "TFL3", 3, 0, PLAIT_OP_CONV_2D, "CONV_2D" },
    { "a code past the byte", "TFL3", 127, 150, PLAIT_OP_GELU, "GELU" },
    { "circle's codes are negative", "CIR0", -2, 0, PLAIT_OP_INSTANCE_NORM, "INSTANCE_NORM" },
    { "circle, past the byte", "CIR0", 127, 150, PLAIT_OP_GELU, "GELU" },
    { "circle's, not implemented", "CIR0", -4, -4, PLAIT_OP_CUSTOM, "BCQ_GATHER" },
    { "the first of StableHLO", "TFL3", 127, 162, PLAIT_OP_CUSTOM, "STABLEHLO_LOGISTIC" },
    { "the last of StableHLO", "TFL3", 127, 209, PLAIT_OP_CUSTOM, "STABLEHLO_CASE" },
    { "plait's own codes are no builtins", "TFL3", 127, 256, PLAIT_OP_CUSTOM, "BUILTIN_256" },
};

START_TEST(codes_are_read_by_each_formats_rule)
{
    const struct code_case *c = &code_cases[_i];
    const flat_ref code = TABLE(F_BYTE(CODE_BYTE, c->byte), F_INT(CODE_WIDE, c->wide));
    ASSERT_OK(import_flat(tflite_with_operator(code, TFLITE_OPERATOR(0), c->identifier), &err));
    ck_assert_msg(node()->op == c->op, "%s", c->why);
    ck_assert_str_eq(node()->op_name, c->name);
    ck_assert_int_eq(node()->advice != NULL, c->op == PLAIT_OP_CUSTOM);
}
END_TEST

START_TEST(operands_must_exist)
{
    flat_ref table = TFLITE_OPERATOR(.in = INTS(-1, 1));
    ASSERT_FAILS(import_flat(tflite_with_operator(tflite_code(0), table, NULL), &err),
                 PLAIT_BAD_MODEL, "operator 0 (ADD): it refers to tensor 1");
    table = TFLITE_OPERATOR(.out = INTS(-1));
    ASSERT_FAILS(import_flat(tflite_with_operator(tflite_code(0), table, NULL), &err),
                 PLAIT_BAD_MODEL, "tensor -1");
    table = TFLITE_OPERATOR(.code_index = 1);
    ASSERT_FAILS(import_flat(tflite_with_operator(tflite_code(0), table, NULL), &err),
                 PLAIT_BAD_MODEL, "operator code 1");
}
END_TEST

START_TEST(options_fill_attributes_and_defaults_fill_the_rest)
{
    const flat_ref options =
        TABLE(F_BYTE(0, 1), F_INT(1, 2), F_INT(2, 3), F_BYTE(3, 3), F_INT(5, 4));
    ASSERT_OK(import_builtin(PLAIT_OP_CONV_2D, 1, options, &err));
    const plait_attrs *attrs = &node()->attrs;
    ck_assert(attrs->padding == PLAIT_PAD_VALID && attrs->activation == PLAIT_ACT_RELU6);
    ck_assert(attrs->stride_w == 2 && attrs->stride_h == 3);
    ck_assert(attrs->dilation_w == 1 && attrs->dilation_h == 4);

    ASSERT_OK(import_builtin(PLAIT_OP_BIDIRECTIONAL_SEQUENCE_LSTM, 69, TABLE(F_BYTE(0, 4)), &err));
    ck_assert(node()->attrs.time_major);
    ASSERT_OK(import_builtin(-6, 250, 0, &err));
    ck_assert(node()->op == PLAIT_OP_RMS_NORM && node()->attrs.epsilon == 1e-6F);
}
END_TEST

START_TEST(another_operators_options_count_as_absent)
{
    ASSERT_OK(import_builtin(PLAIT_OP_ADD, 21, TABLE(F_BYTE(0, 1)), &err));
    ck_assert_int_eq(node()->attrs.activation, PLAIT_ACT_NONE);
}
END_TEST

START_TEST(options_out_of_range_are_refused)
{
    ASSERT_FAILS(import_builtin(PLAIT_OP_ADD, 11, TABLE(F_BYTE(0, 6)), &err), PLAIT_BAD_MODEL,
                 "activation has the unknown code 6");
    const flat_ref shape = TABLE(F_REF(0, INTS(1, 1, 1, 1, 1, 1, 1, 1, 1)));
    ASSERT_FAILS(import_builtin(PLAIT_OP_RESHAPE, 17, shape, &err), PLAIT_UNSUPPORTED,
                 "9 dimensions");
    const flat_ref scheme = TABLE(F_REF(5, BYTES(uint8_t, 0, 0, 1, 0, 0, 36, 1)));
    ASSERT_FAILS(import_builtin(PLAIT_OP_FULLY_CONNECTED, 8, scheme, &err), PLAIT_UNSUPPORTED,
                 "quant_spec");
}
END_TEST

static const struct newer_case {
    int code, tag, known_fields;
    const char *message;
} newer_cases[] = {
    { PLAIT_OP_ADD, 11, 2, "operator 0 (ADD): its options hold field 2" },
    { PLAIT_OP_CONV_2D, 1, 7, "(CONV_2D): its options hold field 7" },
    { PLAIT_OP_CAST, 37, 2, "(CAST): its options hold field 2" },
    { PLAIT_OP_EXP, 33, 0, "(EXP): its options hold field 0" },
    { PLAIT_OP_TANH, 200, 0, "(TANH): its options hold field 0" },
    { -6, 250, 1, "(RMS_NORM): its options hold field 1" },
};

START_TEST(a_field_of_a_later_schema_is_refused_by_name)
{
    const struct newer_case *c = &newer_cases[_i];
    if (c->known_fields)
        ASSERT_OK(import_builtin(c->code, c->tag, TABLE(F_INT(c->known_fields - 1, 0)), &err));
    ASSERT_OK(import_builtin(c->code, c->tag, TABLE(F_REF(c->known_fields, 0)), &err));
    ASSERT_FAILS(import_builtin(c->code, c->tag, TABLE(F_BYTE(c->known_fields, 1)), &err),
                 PLAIT_UNSUPPORTED, c->message);
}
END_TEST

START_TEST(a_composite_keeps_its_options_in_the_second_union)
{
    const flat_ref options = TABLE(F_REF(0, flat_string("odml.rms_norm")), F_INT(1, 2));
    const flat_ref table =
        TABLE(F_BYTE(OPERATOR_OPTIONS2_TAG, 21), F_REF(OPERATOR_OPTIONS2, options));
    ASSERT_OK(import_flat(tflite_with_operator(tflite_code(206), table, NULL), &err));
    ck_assert_str_eq(node()->attrs.name, "odml.rms_norm");
    ck_assert_int_eq(node()->attrs.subgraph[0], 2);
}
END_TEST

static const char *const advised[][2] = {
    { "FlexAsString", "outside the model" },
    { "FlexReluGrad", "training" },
    { "edgetpu-custom-op", "Edge TPU" },
    { "FillFrom", "plugin_path" },
};

START_TEST(an_unknown_custom_operator_keeps_its_options_and_gets_advice)
{
    ASSERT_OK(import_named(advised[_i][0], BYTES(uint8_t, 1, 2, 3), &err));
    ck_assert_int_eq(node()->op, PLAIT_OP_CUSTOM);
    ck_assert_str_eq(node()->attrs.name, advised[_i][0]);
    ck_assert_uint_eq(node()->attrs.options_bytes, 3);
    ASSERT_CONTAINS(node()->advice, advised[_i][1]);
}
END_TEST

START_TEST(mediapipe_stores_a_struct)
{
    ASSERT_OK(import_named("MaxUnpooling2D", BYTES(int32_t, 2, 3, 4, 5, 6, 0), &err));
    const plait_attrs *attrs = &node()->attrs;
    ck_assert(node()->op == PLAIT_OP_MAX_UNPOOL && attrs->padding == PLAIT_PAD_VALID);
    ck_assert(attrs->stride_w == 3 && attrs->stride_h == 4);
    ck_assert(attrs->filter_w == 5 && attrs->filter_h == 6);
    ASSERT_FAILS(import_named("Convolution2DTransposeBias", BYTES(int32_t, 1, 2), &err),
                 PLAIT_BAD_MODEL, "it needs 12");
}
END_TEST

START_TEST(detection_reads_a_flexbuffer)
{
    const char *name = "TFLite_Detection_PostProcess";
    const flex_entry entries[] = {
        { "h_scale", FLEX_FLOAT, bits_of_float(5) },
        { "max_classes_per_detection", FLEX_INT, 1 },
        { "max_detections", FLEX_INT, 10 },
        { "nms_iou_threshold", FLEX_FLOAT, bits_of_float(0.5F) },
        { "nms_score_threshold", FLEX_FLOAT, bits_of_float(0.25F) },
        { "num_classes", FLEX_INT, 90 },
        { "use_regular_nms", FLEX_BOOL, 1 },
        { "w_scale", FLEX_FLOAT, bits_of_float(6) },
        { "x_scale", FLEX_INT, 7 },
        { "y_scale", FLEX_FLOAT, bits_of_float(8) },
    };
    ASSERT_OK(import_named(name, flex_map_of(entries, COUNT_OF(entries)), &err));
    const plait_attrs *a = &node()->attrs;
    ck_assert(a->max_detections == 10 && a->class_count == 90 && a->detections_per_class == 100);
    ck_assert(a->scale_h == 5 && a->scale_w == 6 && a->scale_x == 7 && a->scale_y == 8);
    ck_assert(a->iou_threshold == 0.5F && a->score_threshold == 0.25F && a->regular_nms);

    const flat_ref bytes = TABLES(TFLITE_TENSOR("boxes", TFLITE_U8, .quant = tflite_quant(1, 0)));
    const flat_ref detect =
        TFLITE_OPERATOR(.out = INTS(0), .custom_options = flex_map_of(entries, COUNT_OF(entries)));
    ASSERT_OK(import_flat(TFLITE_MODEL(.codes = TABLES(tflite_custom_code(name)),
                                       .graphs = TABLES(tflite_graph(bytes, 0, 0, TABLES(detect)))),
                          &err));
    ck_assert(imported.graphs->tensors->dtype == PLAIT_F32 &&
              !imported.graphs->tensors->quant.count);

    ASSERT_FAILS(import_named(name, flex_map_of(entries, COUNT_OF(entries) - 1), &err),
                 PLAIT_BAD_MODEL, "'y_scale'");
    ASSERT_FAILS(import_named(name, BYTES(uint8_t, 200, FLEX_MAP << 2, 1), &err), PLAIT_BAD_MODEL,
                 "not a FlexBuffer map");
}
END_TEST

START_TEST(a_tensorflow_operator_becomes_its_builtin)
{
    const flex_entry entries[] = { { "adj_x", FLEX_BOOL, 0 }, { "adj_y", FLEX_BOOL, 1 } };
    ASSERT_OK(import_named("BatchMatMulV2", flex_map_of(entries, COUNT_OF(entries)), &err));
    ck_assert_int_eq(node()->op, PLAIT_OP_BATCH_MATMUL);
    ck_assert(!node()->attrs.adjoint_x && node()->attrs.adjoint_y);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("import_operator");
    ADD_TABLE_TEST(suite, codes_are_read_by_each_formats_rule, code_cases);
    ADD_TEST(suite, operands_must_exist);
    ADD_TEST(suite, options_fill_attributes_and_defaults_fill_the_rest);
    ADD_TEST(suite, another_operators_options_count_as_absent);
    ADD_TEST(suite, options_out_of_range_are_refused);
    ADD_TABLE_TEST(suite, a_field_of_a_later_schema_is_refused_by_name, newer_cases);
    ADD_TEST(suite, a_composite_keeps_its_options_in_the_second_union);
    ADD_TABLE_TEST(suite, an_unknown_custom_operator_keeps_its_options_and_gets_advice, advised);
    ADD_TEST(suite, mediapipe_stores_a_struct);
    ADD_TEST(suite, detection_reads_a_flexbuffer);
    ADD_TEST(suite, a_tensorflow_operator_becomes_its_builtin);
    return suite;
}
