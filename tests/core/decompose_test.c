/* Operators that plait decomposes, each in a file of its own, on the reference and the CPU. */
#include "support/graphs.h"
#include "support/operator_file.h"
#include "support/suite.h"

#include "semantics/element.h"

#include <math.h>
#include <stdlib.h>

/* clang-format off */
#define F32(shape, ...) { TFLITE_F32, VALUES(__VA_ARGS__), shape }
#define F16(shape, ...) { TFLITE_F16, VALUES(__VA_ARGS__), shape }
#define I32(shape, ...) { TFLITE_I32, VALUES(__VA_ARGS__), shape }
#define I64(shape, ...) { TFLITE_I64, VALUES(__VA_ARGS__), shape }
#define U8(shape, ...) { TFLITE_U8, VALUES(__VA_ARGS__), shape }
#define C64(shape, ...) { TFLITE_C64, VALUES(__VA_ARGS__), shape }
/* clang-format on */
#define NO_AXES .rank = 0

enum { SCATTER = 190, PAD = 195, REDUCE_WINDOW = 198, SORT = 199, GATHER = 201 };
enum { SCATTER_TAG = 7, PAD_TAG = 10, WINDOW_TAG = 13, SORT_TAG = 14, GATHER_TAG = 16 };

typedef struct decomposed_case {
    const char *why;
    operator_file file;
    const char *refusal;
} decomposed_case;

/* clang-format off */
static const decomposed_case cases[] = {
    { "onert's Erf", { "Erf", .in = { F32(SHAPE(2), 0.5, -1) },
      .out = { F32(SHAPE(2), 0.520500, -0.842701) } } },
    { "a slice of complex numbers", { "FlexStridedSlice", "end_mask=1",
      .in = { C64(SHAPE(3), 1, 2, 3, 4, 5, 6), I32(SHAPE(1), 1), I32(SHAPE(1), 0), I32(SHAPE(1), 1) },
      .out = { C64(SHAPE(2), 3, 4, 5, 6) } } },
    { "their quotient", { "FlexRealDiv", "",
      .in = { C64(SHAPE(2), 1, 7, 0, 5), C64(NO_AXES, 3, -4) },
      .out = { C64(SHAPE(2), -1, 1, -0.8, 0.6) } } },
    { "an int64 product, transposed", { "FlexMatMul", "transpose_b=true",
      .in = { I64(SHAPE(1, 2), 3e9, 1), I64(SHAPE(2, 2), 1, 2, 3, 4) },
      .out = { I64(SHAPE(1, 2), 3e9 + 2, 9e9 + 4) } } },
    { "an inverse FFT of three", { "FlexIRFFT", "",
      .in = { C64(SHAPE(2), 6, 0, -1.5, 0.866025), I32(SHAPE(1), 3) },
      .out = { F32(SHAPE(3), 1, 2, 3) } } },
    { "the builtin FFT, of three columns and rows", { .code = PLAIT_OP_RFFT2D,
      .in = { F32(SHAPE(2, 1), 0, 2), I32(SHAPE(2), 3, 3) },
      .out = { C64(SHAPE(3, 2), 2, 0, 2, 0, -1, -1.732051, -1, -1.732051, -1, 1.732051, -1,
                   1.732051) } } },
    { "padding counts towards no average", { "FlexAvgPool3D",
      "padding=SAME ksize=1,2,1,2,1 strides=1,1,1,2,1",
      .in = { F32(SHAPE(1, 2, 1, 3, 1), 1, 2, 3, 5, 8, 13) },
      .out = { F32(SHAPE(1, 2, 1, 2, 1), 4, 8, 6.5, 13) } } },
    { "float16 weights, and channels first", { "FlexConv2D",
      "padding=VALID data_format=NCHW strides=1,1,1,2",
      .in = { F16(SHAPE(1, 2, 1, 3), 1, 2, 3, 4, 5, 6), F16(SHAPE(1, 1, 2, 2), 1, 10, 0.5, 0) },
      .out = { F16(SHAPE(1, 2, 1, 2), 3, 6, 10, 30) } } },
    { "a box that leaves its image", { "FlexCropAndResize",
      "method=bilinear extrapolation_value=-1.0",
      .in = { F32(SHAPE(2, 2, 2, 1), 0, 0, 0, 0, 1, 2, 3, 4), F32(SHAPE(1, 4), 0, 0.5, 1, 1.5),
              I32(SHAPE(1), 1), I32(SHAPE(2), 1, 3) },
      .out = { F32(SHAPE(1, 1, 3, 1), 2.5, 3, -1) } } },
    { "a draw that is certain", { "FlexMultinomial", "seed=3",
      .in = { F16(SHAPE(1, 3), 0, 200, 0), I32(NO_AXES, 2) }, .out = { I64(SHAPE(1, 2), 1, 1) } } },
    { "TensorFlow's numbers for a seed", { "StatelessRandomUniform",
      .in = { I32(SHAPE(1), 3), I32(SHAPE(2), 7, -3) },
      .out = { F32(SHAPE(3), 0.434642, 0.065276, 0.747613) } } },
    { "a batch's own statistics", { "FusedBatchNormV3",
      .in = { F32(SHAPE(1, 1, 2, 1), 0, 200), F32(SHAPE(1), 2), F32(SHAPE(1), 1), F32(SHAPE(1), 9),
              F32(SHAPE(1), 9) },
      .out = { F32(SHAPE(1, 1, 2, 1), -1, 3) } } },
    { "or those that are given", { "FlexFusedBatchNormV3", "is_training=false epsilon=3.0",
      .in = { F32(SHAPE(1, 1, 2, 1), 0, 8), F32(SHAPE(1), 3), F32(SHAPE(1), 1), F32(SHAPE(1), 2),
              F32(SHAPE(1), 1) },
      .out = { F32(SHAPE(1, 1, 2, 1), -2, 10) } } },
    { "an ellipsis, and an axis that is only summed", { "FlexEinsum", "equation=...j,akj->a...",
      .in = { F32(SHAPE(2, 2), 1, 0, 0, 1), F32(SHAPE(2, 2, 2), 1, 2, 3, 4, 5, 6, 7, 8) },
      .out = { F32(SHAPE(2, 2), 4, 6, 12, 14) } } },

    { "a row of a cache is replaced", { .code = SCATTER,
      .options = { SCATTER_TAG, { LONGS_AT(1, 0), LONGS_AT(2, 1), LONGS_AT(3, 1), LONG_AT(4, 1),
                                  LONG_AT(6, 1) } },
      .in = { F32(SHAPE(2, 3), 1, 2, 3, 4, 5, 6), I32(SHAPE(2, 1), 3, 1), F32(SHAPE(2, 2), 7, 8, 9, 0) },
      .out = { F32(SHAPE(2, 3), 1, 8, 3, 4, 0, 6) } } },
    { "windows that overlap add up", { .code = SCATTER, .region = REGION_OF(PLAIT_OP_ADD),
      .options = { SCATTER_TAG, { LONGS_AT(1, 1), LONGS_AT(3, 0), LONG_AT(4, 1), LONG_AT(6, 1) } },
      .in = { F32(SHAPE(3), 1, 1, 1), I64(SHAPE(2), 1, 2), F32(SHAPE(2, 2), 2, 4, 8, 16) },
      .out = { F32(SHAPE(3), 1, 3, 13) } } },
    { "a window is moved inside", { .code = GATHER,
      .options = { GATHER_TAG, { LONGS_AT(0, 0), LONGS_AT(2, 0), LONG_AT(3, 1), LONGS_AT(4, 2) } },
      .in = { F32(SHAPE(4), 1, 2, 3, 4), I32(SHAPE(2), -5, 3) },
      .out = { F32(SHAPE(2, 2), 1, 3, 2, 4) } } },
    { "padding between, and an end that is cut", { .code = PAD,
      .options = { PAD_TAG, { LONGS_AT(0, -1), LONGS_AT(1, 1), LONGS_AT(2, 1) } },
      .in = { F32(SHAPE(3), 1, 2, 3), F32(NO_AXES, 9) }, .out = { F32(SHAPE(5), 9, 2, 9, 3, 9) } } },
    { "a dilated pool that rounds up", { .code = REDUCE_WINDOW,
      .region = REGION_OF(PLAIT_OP_MAXIMUM),
      .options = { WINDOW_TAG, { LONGS_AT(0, 2), LONGS_AT(1, 2), LONGS_AT(3, 2), LONGS_AT(4, 0, 1),
                                 LONG_AT(5, 1) } },
      .in = { F32(SHAPE(4), 1, 9, -3, 9), F32(NO_AXES, -99) }, .out = { F32(SHAPE(2), 1, -3) } } },
    { "columns are sorted", { .code = SORT, .region = REGION_OF(PLAIT_OP_LESS),
      .options = { SORT_TAG, { LONG_AT(2, 1) } },
      .in = { F32(SHAPE(3, 2), 3, -1, -2, -5, 1, 0) },
      .out = { F32(SHAPE(3, 2), -2, -5, 1, -1, 3, 0) } } },

    { "a spectrogram", { "AudioSpectrogram", "window_size=4 stride=1 magnitude_squared=true",
      .in = { F32(SHAPE(5, 1), 0, 0, 2, 0, 0) },
      .out = { F32(SHAPE(1, 2, 3), 4, 4, 4, 1, 1, 1) } } },
    { "silence has the lowest level in each band", { "Mfcc",
      "filterbank_channel_count=2 dct_coefficient_count=2",
      .in = { F32(SHAPE(1, 1, 3), 0, 0, 0), I32(NO_AXES, 8000) },
      .out = { F32(SHAPE(1, 1, 2), -55.262042, 0) } } },
    { "a rotation", { "aeq.hadamard_rotation", "hadamard_size=4",
      .in = { F32(SHAPE(1, 4), 0, 2, 0, 4) }, .out = { F32(SHAPE(1, 4), 3, -3, -1, 1) } } },

    { "a gradient", { "FlexReluGrad", "", .in = { F32(SHAPE(1), 0) }, .out = { F32(SHAPE(1), 0) } },
      "only infers" },
    { "an input too few", { "FlexAddV2", "", .in = { F32(SHAPE(1), 0) },
      .out = { F32(SHAPE(1), 0) } }, "FlexAddV2, operator 0: it has 1 inputs, but takes 2" },
    { "no NodeDef", { "FlexErf", .in = { F32(SHAPE(1), 0) }, .out = { F32(SHAPE(1), 0) } },
      "options are damaged" },
    { "a user's own operator, with a name of TensorFlow's", { "Sin", .in = { F32(SHAPE(1), 0) },
      .out = { F32(SHAPE(1), 0) } }, "plugin_path" },
    { "a fault inside names the file's operator", { "FlexBiasAdd", "",
      .in = { F32(SHAPE(2), 0, 0), F32(SHAPE(3), 0, 0, 0) }, .out = { F32(SHAPE(2), 0, 0) } },
      "operator 0 (FlexBiasAdd, giving 'y'): " },
    { "a function that no scatter has", { .code = SCATTER, .region = REGION_OF(PLAIT_OP_SUB),
      .options = { SCATTER_TAG, { LONGS_AT(2, 0), LONGS_AT(3, 0), LONG_AT(4, 1), LONG_AT(6, 1) } },
      .in = { F32(SHAPE(1), 0), I32(SHAPE(1), 0), F32(SHAPE(1), 0) }, .out = { F32(SHAPE(1), 0) } },
      "one sum, product" },
    { "an axis out of range", { .code = GATHER,
      .options = { GATHER_TAG, { LONGS_AT(1, 0), LONGS_AT(2, 1), LONG_AT(3, 1) } },
      .in = { F32(SHAPE(1), 0), I32(SHAPE(1), 0) }, .out = { F32(SHAPE(1), 0) } }, "out of range" },
    { "a comparator that is no order", { .code = SORT, .region = REGION_OF(PLAIT_OP_EQUAL),
      .options = { SORT_TAG, { LONG_AT(2, 1) } }, .in = { F32(SHAPE(1), 0) },
      .out = { F32(SHAPE(1), 0) } }, "by < or >" },
};
/* clang-format on */

static plait_status run_file(flat_file file, const char *assignments, const void *input,
                             size_t input_bytes, plait_session **session, plait_error *err)
{
    plait_settings *settings = settings_from(assignments);
    plait_model *model = NULL;
    *session = NULL;
    plait_status status = plait_model_from_memory(file.data, file.bytes, settings, &model, err);
    plait_settings_free(settings);
    if (!status)
        status = plait_session_new(model, session, err);
    plait_model_free(model);
    PLAIT_TRY(status);
    PLAIT_TRY(plait_session_prepare(*session, err));
    for (size_t i = 0; i < plait_session_input_count(*session); i++) {
        const plait_tensor *declared = plait_session_input(*session, i);
        void *buffer;
        PLAIT_TRY(plait_session_input_buffer(*session, i, &buffer, err));
        memset(buffer, 0, plait_tensor_bytes(declared));
        if (declared->dtype != PLAIT_STRING)
            memcpy(buffer, input, MIN(input_bytes, plait_tensor_bytes(declared)));
    }
    return plait_session_run(*session, err);
}

static void assert_output(const plait_session *session, const file_operand *wanted, const char *why)
{
    const plait_tensor *got = plait_session_output(session, 0);
    ck_assert_msg(got->rank == wanted->rank && !memcmp(got->dim, wanted->dim, sizeof got->dim),
                  "%s: the shape differs", why);
    for (size_t i = 0; i < wanted->count; i++) {
        const double value = element_number(got->dtype, plait_session_output_data(session, 0), i);
        ck_assert_msg(fabs(value - wanted->values[i]) <= 2e-5, "%s: element %zu is %.9g", why, i,
                      value);
    }
}

static const char *const backends[] = { "backends=reference", "backends=cpu" };

START_TEST(each_gives_its_result_or_its_reason)
{
    const decomposed_case *row = &cases[_i];
    const stored_operand input = operand_stored(&row->file.in[0]);
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        plait_session *session;
        plait_error err = { 0 };
        const plait_status status = run_file(operator_file_write(&row->file), backends[i],
                                             input.data, input.bytes, &session, &err);
        ck_assert_msg(!status == !row->refusal, "%s: %s", row->why, err.message);
        if (row->refusal)
            ASSERT_CONTAINS(err.message, row->refusal);
        else
            assert_output(session, &row->file.out[0], row->why);
        plait_session_free(session);
    }
}
END_TEST

START_TEST(damaged_copies_run_or_fail_with_a_message)
{
    const flat_file file = operator_file_write(&cases[_i].file);
    const stored_operand input = operand_stored(&cases[_i].file.in[0]);
    unsigned seed = (unsigned)_i;
    for (int copy = 0; copy < (EMULATED ? 10 : 100); copy++) {
        uint8_t *byte = file.data + (size_t)rand_r(&seed) % file.bytes;
        const uint8_t sound = *byte;
        *byte = (uint8_t)(copy % 2 ? rand_r(&seed) % 9 : rand_r(&seed));
        plait_session *session;
        plait_error err = { 0 };
        const plait_status status =
            run_file(file, "backends=reference max_memory=1M deadline_ms=50", input.data,
                     input.bytes, &session, &err);
        ck_assert(!status || err.message[0]);
        plait_session_free(session);
        *byte = sound;
    }
}
END_TEST

START_TEST(slopes_may_have_a_scale_for_each_channel)
{
    const flat_ref by_channel =
        TABLE(F_REF(QUANT_SCALE, VECTOR(float, 0.5F, 0.25F)),
              F_REF(QUANT_ZERO_POINT, VECTOR(int64_t, 0, 4)), F_INT(QUANT_AXIS, 1));
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR("x", TFLITE_U8, INTS(2, 2), 0, tflite_quant(1, 100)),
               TFLITE_TENSOR("slopes", TFLITE_U8, INTS(1, 2), 1, by_channel),
               TFLITE_TENSOR("y", TFLITE_U8, INTS(2, 2), 0, tflite_quant(0.5F, 50)));
    const flat_ref prelu = TFLITE_OPERATOR(.in = INTS(0, 1), .out = INTS(2));
    const flat_file file =
        TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_PRELU)),
                     .graphs = TABLES(tflite_graph(tensors, INTS(0), INTS(2), TABLES(prelu))),
                     .buffers = TABLES(tflite_buffer(0), tflite_buffer(BYTES(uint8_t, 1, 2))));
    const uint8_t x[] = { 92, 92, 103, 100 };
    plait_session *session;
    ASSERT_OK(run_file(file, backends[_i], x, sizeof x, &session, &err));
    assert_output(session, &(file_operand)U8(SHAPE(2, 2), 42, 58, 56, 50), "y");
    plait_session_free(session);
}
END_TEST

static flat_ref flex_operator(uint32_t code, const char *attributes, flat_ref in, flat_ref out)
{
    return TFLITE_OPERATOR(code, in, out, .custom_options = flex_options(attributes));
}

/* A list of `room` elements of unknown shape, into which a loop writes x, 2x and 4x. */
static flat_file doubling_loop(int32_t room, const char *write_attributes)
{
    enum { RESERVE, SET_ITEM, STACK, WHILE, ADD, LESS };
    enum {
        COUNT,
        ITEMS,
        X,
        UNKNOWN,
        ROOM,
        ZERO,
        ONE,
        THREE,
        NEXT_COUNT,
        NEXT_ITEMS,
        NEXT_X,
        Y,
        GO
    };
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR("count", TFLITE_I32), TFLITE_TENSOR("list", TFLITE_VARIANT),
               TFLITE_TENSOR("x", TFLITE_F32, INTS(2)), TFLITE_TENSOR("unknown", TFLITE_I32, 0, 1),
               TFLITE_TENSOR("room", TFLITE_I32, 0, 2), TFLITE_TENSOR("zero", TFLITE_I32, 0, 3),
               TFLITE_TENSOR("one", TFLITE_I32, 0, 4), TFLITE_TENSOR("three", TFLITE_I32, 0, 5),
               TFLITE_TENSOR("count'", TFLITE_I32), TFLITE_TENSOR("list'", TFLITE_VARIANT),
               TFLITE_TENSOR("x'", TFLITE_F32, INTS(2)), TFLITE_TENSOR("y", TFLITE_F32),
               TFLITE_TENSOR("go", TFLITE_BOOL));
    const flat_ref carried = INTS(COUNT, ITEMS, X), next = INTS(NEXT_COUNT, NEXT_ITEMS, NEXT_X);
    const flat_ref whole = TABLES(
        flex_operator(RESERVE, "", INTS(UNKNOWN, ROOM), INTS(ITEMS)),
        TFLITE_OPERATOR(WHILE, INTS(ZERO, ITEMS, X), next, 93, TABLE(F_INT(0, 1), F_INT(1, 2))),
        flex_operator(STACK, "", INTS(NEXT_ITEMS, UNKNOWN), INTS(Y)));
    const flat_ref condition = TABLES(TFLITE_OPERATOR(LESS, INTS(COUNT, THREE), INTS(GO)));
    const flat_ref body =
        TABLES(flex_operator(SET_ITEM, write_attributes, INTS(ITEMS, COUNT, X), INTS(NEXT_ITEMS)),
               TFLITE_OPERATOR(ADD, INTS(COUNT, ONE), INTS(NEXT_COUNT)),
               TFLITE_OPERATOR(ADD, INTS(X, X), INTS(NEXT_X)));
    return TFLITE_MODEL(.codes = TABLES(tflite_custom_code("FlexTensorListReserve"),
                                        tflite_custom_code("FlexTensorListSetItem"),
                                        tflite_custom_code("FlexTensorListStack"),
                                        tflite_code(PLAIT_OP_WHILE), tflite_code(PLAIT_OP_ADD),
                                        tflite_code(PLAIT_OP_LESS)),
                        .graphs = TABLES(tflite_graph(tensors, INTS(X), INTS(Y), whole),
                                         tflite_graph(tensors, carried, INTS(GO), condition),
                                         tflite_graph(tensors, carried, next, body)),
                        .buffers = TABLES(
                            tflite_buffer(0), tflite_buffer(BYTES(int32_t, -1)),
                            tflite_buffer(BYTES(int32_t, room)), tflite_buffer(BYTES(int32_t, 0)),
                            tflite_buffer(BYTES(int32_t, 1)), tflite_buffer(BYTES(int32_t, 3))));
}

START_TEST(a_list_takes_its_shape_from_the_first_element)
{
    const float x[] = { 1, 3 };
    plait_session *session;
    ASSERT_OK(run_file(doubling_loop(4, ""), backends[_i], x, sizeof x, &session, &err));
    assert_output(session, &(file_operand)F32(SHAPE(4, 2), 1, 3, 2, 6, 4, 12, 0, 0), "with room");
    (void)RUN(session, (float[]){ 5, 0 });
    assert_output(session, &(file_operand)F32(SHAPE(4, 2), 5, 0, 10, 0, 20, 0, 0, 0), "again");
    plait_session_free(session);

    ASSERT_OK(run_file(doubling_loop(0, "resize_if_index_out_of_bounds=true"), backends[_i], x,
                       sizeof x, &session, &err));
    assert_output(session, &(file_operand)F32(SHAPE(3, 2), 1, 3, 2, 6, 4, 12), "growing");
    plait_session_free(session);

    ASSERT_FAILS(run_file(doubling_loop(2, ""), backends[_i], x, sizeof x, &session, &err),
                 PLAIT_BAD_INPUT, "out of range");
    plait_session_free(session);
}
END_TEST

START_TEST(a_running_product_keeps_the_digits_of_float64)
{
    enum { FLOAT64 = 10 };
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR("x", FLOAT64, INTS(3)), TFLITE_TENSOR("axis", TFLITE_I32, 0, 1),
               TFLITE_TENSOR("y", FLOAT64, INTS(3)));
    const flat_ref product = TABLES(flex_operator(0, "", INTS(0, 1), INTS(2)));
    const flat_file file =
        TFLITE_MODEL(.codes = TABLES(tflite_custom_code("FlexCumprod")),
                     .graphs = TABLES(tflite_graph(tensors, INTS(0), INTS(2), product)),
                     .buffers = TABLES(tflite_buffer(0), tflite_buffer(BYTES(int32_t, 0))));
    const double x[] = { 1001, -1001, 7 };
    plait_session *session;
    ASSERT_OK(run_file(file, backends[_i], x, sizeof x, &session, &err));
    assert_output(session, &(file_operand){ FLOAT64, VALUES(1001, -1002001, -7014007), SHAPE(3) },
                  "y");
    plait_session_free(session);
}
END_TEST

START_TEST(a_files_bytes_are_never_a_list_of_strings)
{
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR("list", TFLITE_VARIANT, INTS(1), 1),
               TFLITE_TENSOR("shape", TFLITE_I32), TFLITE_TENSOR("y", TFLITE_STRING, INTS(1)));
    const flat_ref stack = TABLES(flex_operator(0, "", INTS(0, 1), INTS(2)));
    const flat_file file =
        TFLITE_MODEL(.codes = TABLES(tflite_custom_code("FlexTensorListStack")),
                     .graphs = TABLES(tflite_graph(tensors, INTS(1), INTS(2), stack)),
                     .buffers = TABLES(tflite_buffer(0), tflite_buffer(BYTES(size_t, 8, 8))));
    plait_session *session;
    ASSERT_FAILS(run_file(file, backends[_i], "", 0, &session, &err), PLAIT_BAD_MODEL, "'list'");
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("decompose");
    ADD_TABLE_TEST(suite, each_gives_its_result_or_its_reason, cases);
    ADD_TABLE_TEST(suite, damaged_copies_run_or_fail_with_a_message, cases);
    ADD_TABLE_TEST(suite, slopes_may_have_a_scale_for_each_channel, backends);
    ADD_TABLE_TEST(suite, a_list_takes_its_shape_from_the_first_element, backends);
    ADD_TABLE_TEST(suite, a_running_product_keeps_the_digits_of_float64, backends);
    ADD_TABLE_TEST(suite, a_files_bytes_are_never_a_list_of_strings, backends);
    return suite;
}
