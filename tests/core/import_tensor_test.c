/* Tensors: types, shapes, scales and the ways that a constant can be stored. */
#include "support/imported.h"
#include "support/suite.h"

static const plait_tensor *tensor_at(int32_t index)
{
    return &imported.graphs[0].tensors[index];
}

static plait_status import_one(flat_ref tensor, flat_ref bytes, plait_error *err)
{
    return import_flat(tflite_with_tensors(TABLES(tensor), bytes), err);
}

static const struct type_case {
    const char *identifier;
    int code;
    plait_dtype dtype;
    const char *refusal;
} type_cases[] = {
    { "TFL3", 17, .dtype = PLAIT_I4 },
    { "TFL3", 18, .dtype = PLAIT_BF16 },
    { "CIR0", -1, .dtype = PLAIT_U4 },
    { "CIR0", -2, .dtype = PLAIT_Q4_0 },
    { "CIR0", -4, .dtype = PLAIT_Q8_0 },
    { "CIR0", -6, .refusal = "MXFP4" },
    { "TFL3", -2, .refusal = "unknown code -2" },
    { "TFL3", 21, .refusal = "FLOAT8_E4M3FN" },
};

START_TEST(types_depend_on_the_format)
{
    const struct type_case *c = &type_cases[_i];
    const flat_file file = tflite_with_tensors(TABLES(TFLITE_TENSOR("x", c->code)), 0);
    memcpy(file.data + 4, c->identifier, 4);
    if (c->refusal) {
        ASSERT_FAILS(import_flat(file, &err), PLAIT_UNSUPPORTED, c->refusal);
    } else {
        ASSERT_OK(import_flat(file, &err));
        ck_assert_int_eq(tensor_at(0)->dtype, c->dtype);
    }
}
END_TEST

START_TEST(open_dimensions_come_from_either_shape)
{
    ASSERT_OK(import_one(
        TFLITE_TENSOR("x", TFLITE_F32, INTS(2, -1, 3), .shape_signature = INTS(-1, 1, 3)), 0,
        &err));
    ck_assert_int_eq(tensor_at(0)->open_dims, 3);
    ck_assert_mem_eq(tensor_at(0)->dim, ((int32_t[]){ 2, 1, 3 }), 3 * sizeof(int32_t));
}
END_TEST

START_TEST(impossible_shapes_are_refused)
{
    ASSERT_FAILS(import_one(TFLITE_TENSOR("x", 0, INTS(1, 1, 1, 1, 1, 1, 1, 1, 1)), 0, &err),
                 PLAIT_UNSUPPORTED, "tensor 0 'x': its rank is 9");
    ASSERT_FAILS(import_one(TFLITE_TENSOR("x", 0, INTS(-2)), 0, &err), PLAIT_BAD_MODEL, "is -2");
    ASSERT_FAILS(import_one(TFLITE_TENSOR("x", 0, INTS(0, 65536, 32768)), 0, &err),
                 PLAIT_OVER_LIMIT, "2^31");
}
END_TEST

static flat_ref per_channel(flat_ref zero_points, int32_t axis)
{
    return TABLE(F_REF(QUANT_SCALE, VECTOR(float, 0.5F, 2)), F_REF(QUANT_ZERO_POINT, zero_points),
                 F_INT(QUANT_AXIS, axis));
}

START_TEST(one_zero_point_serves_every_channel)
{
    const flat_ref quant = per_channel(VECTOR(int64_t, -3), 1);
    ASSERT_OK(import_one(TFLITE_TENSOR("w", TFLITE_I8, INTS(1, 2), .quant = quant), 0, &err));
    const plait_quant *read = &tensor_at(0)->quant;
    ck_assert(read->count == 2 && read->axis == 1 && read->scale[1] == 2);
    ck_assert(read->zero_point[0] == -3 && read->zero_point[1] == -3);
}
END_TEST

START_TEST(a_vector_is_quantised_along_its_only_axis)
{
    ASSERT_OK(
        import_one(TFLITE_TENSOR("b", TFLITE_I32, INTS(2), .quant = per_channel(0, 3)), 0, &err));
    ck_assert_int_eq(tensor_at(0)->quant.axis, 0);
}
END_TEST

START_TEST(zero_points_must_suit_the_scales)
{
    flat_ref quant = per_channel(VECTOR(int64_t, 0, 0, 0), 0);
    ASSERT_FAILS(import_one(TFLITE_TENSOR("w", TFLITE_I8, INTS(2), .quant = quant), 0, &err),
                 PLAIT_BAD_MODEL, "2 scales but 3 zero points");
    quant = tflite_quant(1, INT64_C(1) << 32);
    ASSERT_FAILS(import_one(TFLITE_TENSOR("w", TFLITE_I8, INTS(2), .quant = quant), 0, &err),
                 PLAIT_BAD_MODEL, "out of range");
}
END_TEST

static flat_file with_blocks(int32_t block_size, bool names_zero_points)
{
    const flat_field zero_points =
        names_zero_points ? F_INT(BLOCKWISE_ZERO_POINTS, -1) : F_REF(BLOCKWISE_ZERO_POINTS, 0);
    const flat_ref details =
        TABLE(F_INT(BLOCKWISE_SCALES, 1), zero_points, F_INT(BLOCKWISE_SIZE, block_size));
    const flat_ref quant = TABLE(F_BYTE(QUANT_DETAILS_TAG, 2), F_REF(QUANT_DETAILS, details));
    const flat_ref tensors = TABLES(TFLITE_TENSOR("w", TFLITE_I4, INTS(1, 8), .quant = quant),
                                    TFLITE_TENSOR("scales", TFLITE_F16, INTS(1, 2), .buffer = 1));
    return tflite_with_tensors(tensors, BYTES(uint16_t, 0x3800, 0x4000));
}

START_TEST(blocks_take_their_scales_from_another_tensor)
{
    ASSERT_OK(import_flat(with_blocks(4, _i), &err));
    const plait_quant *read = &tensor_at(0)->quant;
    ck_assert(read->count == 2 && read->block == 4 && read->zero_point[1] == 0);
    ck_assert(read->scale[0] == 0.5F && read->scale[1] == 2);
    ASSERT_FAILS(import_flat(with_blocks(2, _i), &err), PLAIT_BAD_MODEL, "each of its 4 blocks");
    ASSERT_FAILS(import_flat(with_blocks(3, _i), &err), PLAIT_UNSUPPORTED, "divide it");
}
END_TEST

START_TEST(a_buffer_on_an_input_or_a_result_is_stale)
{
    const flat_ref tensors = TABLES(TFLITE_TENSOR("x", TFLITE_F32, INTS(2)),
                                    TFLITE_TENSOR("addend", TFLITE_F32, INTS(2)),
                                    TFLITE_TENSOR("y", TFLITE_F32, INTS(2), .buffer = 1),
                                    TFLITE_TENSOR("unused", TFLITE_F32, INTS(3)));
    const flat_ref add = TFLITE_OPERATOR(.in = INTS(0, 1), .out = INTS(2));
    const flat_ref filled = tflite_buffer(BYTES(float, 10, 20));
    ASSERT_OK(import_flat(
        TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_ADD)),
                     .graphs = TABLES(tflite_graph(tensors, INTS(0), INTS(2), TABLES(add))),
                     .buffers = TABLES(filled, filled)),
        &err));
    for (int32_t i = 0; i < 4; i++)
        ck_assert_int_eq(tensor_at(i)->constant != NULL, i == 1);
}
END_TEST

START_TEST(tensors_share_a_constant_only_if_they_read_it_alike)
{
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR("a", TFLITE_I8, INTS(2), 1, tflite_quant(1, 0)),
               TFLITE_TENSOR("same", TFLITE_I8, INTS(2), 1, tflite_quant(1, 0)),
               TFLITE_TENSOR("rescaled", TFLITE_I8, INTS(2), 1, tflite_quant(2, 0)));
    ASSERT_OK(import_flat(tflite_with_tensors(tensors, BYTES(int8_t, 1, 2)), &err));
    ck_assert_uint_eq(tensor_at(0)->constant->id, tensor_at(1)->constant->id);
    ck_assert_uint_ne(tensor_at(0)->constant->id, tensor_at(2)->constant->id);
    ck_assert_uint_eq(imported.constant_count, 2);
}
END_TEST

static flat_file with_buffer_at(int64_t offset, int64_t bytes)
{
    const flat_ref tensors = TABLES(TFLITE_TENSOR("w", TFLITE_U8, INTS(4), .buffer = 1));
    const flat_ref buffer = TABLE(F_LONG(BUFFER_OFFSET, offset), F_LONG(BUFFER_SIZE, bytes));
    return TFLITE_MODEL(.graphs = TABLES(tflite_graph(tensors, 0, 0, 0)),
                        .buffers = TABLES(tflite_buffer(0), buffer));
}

START_TEST(a_buffer_may_be_given_by_its_place_in_the_file)
{
    ASSERT_OK(import_flat(with_buffer_at(4, 4), &err));
    ck_assert_mem_eq(tensor_at(0)->constant->data, "TFL3", 4);
    ASSERT_FAILS(import_flat(with_buffer_at(4, -1), &err), PLAIT_BAD_MODEL, "truncated");
}
END_TEST

START_TEST(a_model_cannot_point_at_another_file)
{
    const flat_ref tensor = TFLITE_TENSOR("w", .extra = F_INT(TFLITE_TENSOR_EXTERNAL_BUFFER, 1));
    ASSERT_FAILS(import_one(tensor, 0, &err), PLAIT_UNSUPPORTED, "another file");
}
END_TEST

START_TEST(an_empty_tensor_with_no_source_is_a_constant)
{
    ASSERT_OK(import_one(TFLITE_TENSOR("shape", TFLITE_I32, INTS(0)), 0, &err));
    ck_assert_uint_eq(tensor_at(0)->constant->bytes, 0);
}
END_TEST

static plait_status import_strings(int32_t last_offset, plait_error *err)
{
    const flat_ref stored = BYTES(int32_t, 2, 16, 19, last_offset, 0x64636261);
    return import_one(TFLITE_TENSOR("s", TFLITE_STRING, INTS(2), .buffer = 1), stored, err);
}

START_TEST(strings_become_pointers_and_lengths)
{
    ASSERT_OK(import_strings(20, &err));
    const plait_string *strings = tensor_at(0)->constant->data;
    ck_assert(strings[0].length == 3 && strings[1].length == 1);
    ck_assert_mem_eq(strings[0].text, "abc", 3);
    ck_assert_int_eq(strings[1].text[0], 'd');
    ASSERT_FAILS(import_strings(21, &err), PLAIT_BAD_MODEL, "string 1 lies outside");
}
END_TEST

static flat_ref dense_level(int32_t size)
{
    return TABLE(F_INT(LEVEL_DENSE_SIZE, size));
}

/* A 2 x 4 matrix in blocks of 1 x 2: three blocks are stored, and the fourth is zero. */
static const struct sparse_case {
    const char *why;
    int32_t order[3], block;
    uint16_t segments[3];
    uint8_t indices[3];
    int8_t dense[8];
    const char *refusal;
} sparse_cases[] = {
    { "by rows", { 0, 1, 2 }, 2, { 0, 1, 3 }, { 1, 0, 1 }, .dense = { 0, 0, 1, 2, 3, 4, 5, 6 } },
    { "by columns", { 1, 0, 2 }, 2, { 0, 1, 3 }, { 1, 0, 1 }, .dense = { 0, 0, 3, 4, 1, 2, 5, 6 } },
    { "an index past its axis", { 0, 1, 2 }, 2, { 0, 1, 3 }, { 2, 0, 1 }, .refusal = "range" },
    { "a segment past the indices", { 0, 1, 2 }, 2, { 0, 1, 4 }, { 0 }, .refusal = "range" },
    { "segments that run backwards", { 0, 1, 2 }, 2, { 0, 3, 1 }, { 0 }, .refusal = "range" },
    { "too few values", { 0, 1, 2 }, 4, { 0, 1, 2 }, { 0 }, .refusal = "range" },
    { "an axis visited twice", { 0, 0, 2 }, 2, { 0, 1, 3 }, { 0 }, .refusal = "order or blocks" },
    { "a block that does not divide", { 0, 1, 2 }, 3, { 0 }, { 0 }, .refusal = "order or blocks" },
};

static flat_ref sparsity_of(const struct sparse_case *c)
{
    const flat_ref segments = TABLE(F_REF(0, flat_vector(c->segments, 3, sizeof *c->segments)));
    const flat_ref indices = TABLE(F_REF(0, flat_vector(c->indices, 3, sizeof *c->indices)));
    const flat_ref level =
        TABLE(F_BYTE(LEVEL_IS_SPARSE, 1), F_BYTE(LEVEL_SEGMENTS_TAG, 2),
              F_REF(LEVEL_SEGMENTS_TAG + 1, segments), F_BYTE(LEVEL_INDICES_TAG, 3),
              F_REF(LEVEL_INDICES_TAG + 1, indices));
    return TABLE(F_REF(SPARSITY_ORDER, flat_vector(c->order, 3, sizeof *c->order)),
                 F_REF(SPARSITY_BLOCK_MAP, INTS(1)),
                 F_REF(SPARSITY_LEVELS, TABLES(dense_level(2), level, dense_level(c->block))));
}

START_TEST(sparse_constants_become_dense)
{
    const struct sparse_case *c = &sparse_cases[_i];
    const flat_ref tensor =
        TFLITE_TENSOR(c->why, TFLITE_I8, INTS(2, 4), .buffer = 1, .sparsity = sparsity_of(c));
    const flat_ref values = BYTES(int8_t, 1, 2, 3, 4, 5, 6);
    if (c->refusal) {
        ASSERT_FAILS(import_one(tensor, values, &err), PLAIT_BAD_MODEL, c->refusal);
    } else {
        ASSERT_OK(import_one(tensor, values, &err));
        ck_assert_uint_eq(tensor_at(0)->constant->bytes, sizeof c->dense);
        ck_assert_mem_eq(tensor_at(0)->constant->data, c->dense, sizeof c->dense);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("import_tensor");
    ADD_TABLE_TEST(suite, types_depend_on_the_format, type_cases);
    ADD_TEST(suite, open_dimensions_come_from_either_shape);
    ADD_TEST(suite, impossible_shapes_are_refused);
    ADD_TEST(suite, one_zero_point_serves_every_channel);
    ADD_TEST(suite, a_vector_is_quantised_along_its_only_axis);
    ADD_TEST(suite, zero_points_must_suit_the_scales);
    add_test_rows(suite, blocks_take_their_scales_from_another_tensor, 2);
    ADD_TEST(suite, a_buffer_on_an_input_or_a_result_is_stale);
    ADD_TEST(suite, tensors_share_a_constant_only_if_they_read_it_alike);
    ADD_TEST(suite, a_buffer_may_be_given_by_its_place_in_the_file);
    ADD_TEST(suite, a_model_cannot_point_at_another_file);
    ADD_TEST(suite, an_empty_tensor_with_no_source_is_a_constant);
    ADD_TEST(suite, strings_become_pointers_and_lengths);
    ADD_TABLE_TEST(suite, sparse_constants_become_dense, sparse_cases);
    return suite;
}
