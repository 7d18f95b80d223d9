/* LiteRT's C API. `make test-litert` runs this very program on LiteRT's own library too, so each
 * expectation here, and each struct's layout, is LiteRT's. */
#include "support/scratch.h"
#include "tests/bindings/litert_harness.h"

#include <stdalign.h>
#include <tensorflow/lite/c/c_api_opaque.h>
#include <tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h>
#include <unistd.h>

START_TEST(tensors_are_described_before_they_have_data)
{
    ck_assert_str_eq(TfLiteVersion(), "2.17.1");
    ck_assert_int_eq(TfLiteSchemaVersion(), 3);
    TfLiteInterpreter *interpreter = interpreter_of(shift_model(), NULL);
    const TfLiteTensor *x = INPUT(interpreter),
                       *addend = TfLiteInterpreterGetTensor(interpreter, 1);
    ck_assert_int_eq(TfLiteInterpreterGetInputTensorCount(interpreter), 1);
    ck_assert_int_eq(TfLiteInterpreterGetOutputTensorCount(interpreter), 1);
    ck_assert_int_eq(TfLiteInterpreterInputTensorIndices(interpreter)[0], 0);
    ck_assert_int_eq(TfLiteInterpreterOutputTensorIndices(interpreter)[0], 3);
    ck_assert_int_eq(TfLiteInterpreterGetOutputTensorIndex(interpreter, 0), 3);
    ck_assert_ptr_eq(TfLiteInterpreterGetTensor(interpreter, 3), OUTPUT(interpreter));
    ck_assert_ptr_null(TfLiteInterpreterGetTensor(interpreter, 4));
    ck_assert_ptr_null(TfLiteInterpreterGetTensor(interpreter, -1));

    ck_assert_str_eq(TfLiteTensorName(x), "x");
    ck_assert_str_eq(x->name, "x");
    ck_assert_str_eq(TfLiteTypeGetName(TfLiteTensorType(x)), "FLOAT32");
    ck_assert(TfLiteTensorNumDims(x) == 2 && TfLiteTensorDim(x, 1) == 2 && x->bytes == 8);
    EXPECT_ARRAY(x->dims, 1, 2);
    EXPECT_ARRAY(x->dims_signature, -1, 2);
    ck_assert(x->allocation_type == kTfLiteArenaRw && !x->is_variable && !x->data.raw);
    ck_assert(x->buffer_handle == kTfLiteNullBufferHandle && !x->delegate && !x->sparsity);
    ck_assert(x->quantization.type == kTfLiteNoQuantization && x->params.scale == 0);
    ck_assert(addend->allocation_type == kTfLiteMmapRo && !addend->dims_signature);
    EXPECT(addend, float, 10, 20);

    FAILS(TfLiteInterpreterInvoke(interpreter));
    ASSERT_CONTAINS(reported, "not ready");
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

START_TEST(pointers_last_from_before_the_first_run)
{
    TfLiteInterpreter *interpreter = allocated(shift_model(), NULL);
    float *x = TfLiteTensorData(INPUT(interpreter)), *y = TfLiteTensorData(OUTPUT(interpreter));
    ck_assert((uintptr_t)x % 64 == 0 && (uintptr_t)y % 64 == 0);
    x[1] = 2;
    for (int round = 0; round < 3; round++) {
        x[0] = (float)round;
        OK(TfLiteInterpreterInvoke(interpreter));
        ck_assert(y[0] == (float)(10 - round) && y[1] == 18);
        RESIZE(interpreter, 1, 2); /* The same shape, so nothing moves. */
        ck_assert(x == INPUT(interpreter)->data.f && y == OUTPUT(interpreter)->data.f);
    }
    float copy[3];
    FAILS(TfLiteTensorCopyToBuffer(OUTPUT(interpreter), copy, sizeof copy));
    FAILS(TfLiteTensorCopyFromBuffer(INPUT(interpreter), copy, sizeof(float)));
    OK(TfLiteTensorCopyToBuffer(OUTPUT(interpreter), copy, 2 * sizeof(float)));
    ck_assert(copy[0] == 8 && copy[1] == 18);
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

START_TEST(a_resize_needs_another_allocation)
{
    TfLiteInterpreter *interpreter = allocated(shift_model(), NULL);
    TfLiteTensor *x = INPUT(interpreter);
    const TfLiteTensor *y = OUTPUT(interpreter);
    OK(TfLiteInterpreterResizeInputTensor(interpreter, 0, SHAPE(2, 2)));
    ck_assert(x->bytes == 16 && !x->data.raw && y->bytes == 8);
    FAILS(TfLiteInterpreterInvoke(interpreter));
    OK(TfLiteInterpreterAllocateTensors(interpreter));
    EXPECT_ARRAY(y->dims, 2, 2);
    EXPECT_ARRAY(x->dims_signature, -1, 2);
    RUN(interpreter, 1, 2, 3, 4);
    EXPECT(y, float, 9, 18, 7, 16);

    OK(TfLiteInterpreterResizeInputTensor(interpreter, 0, SHAPE(1, 3)));
    FAILS(TfLiteInterpreterAllocateTensors(interpreter));
    ck_assert(reported[0]);
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

START_TEST(open_sizes_may_be_given_after_allocating)
{
    TfLiteInterpreter *interpreter = allocated(pool_model(), NULL);
    RESIZE(interpreter, 1, 2, 3, 1);
    RUN(interpreter, 1, 2, 9, 4, 5, 6);
    EXPECT(OUTPUT(interpreter), float, 5, 9);
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

START_TEST(scales_are_in_both_of_their_places)
{
    TfLiteInterpreter *interpreter = allocated(int8_model(), NULL);
    const TfLiteTensor *x = INPUT(interpreter),
                       *weights = TfLiteInterpreterGetTensor(interpreter, 1);
    const TfLiteAffineQuantization *of_x = x->quantization.params,
                                   *rows = weights->quantization.params;
    ck_assert(x->type == kTfLiteInt8 && x->dims_signature && x->dims_signature->size == 0);
    ck_assert(TfLiteTensorQuantizationParams(x).scale == 0.5F && x->params.zero_point == -1);
    ck_assert(x->quantization.type == kTfLiteAffineQuantization && of_x->scale->data[0] == 0.5F);
    ck_assert(weights->params.scale == 0 && rows->quantized_dimension == 0);
    ck_assert(rows->scale->size == 2 && rows->scale->data[1] == 2);
    EXPECT_ARRAY(rows->zero_point, 0, 0);
    FILL(INPUT(interpreter), int8_t, 1, 3);
    OK(TfLiteInterpreterInvoke(interpreter));
    EXPECT(OUTPUT(interpreter), int8_t, 23, 11);
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

START_TEST(an_output_may_take_its_shape_from_values)
{
    TfLiteInterpreter *interpreter = allocated(where_positions_model(), NULL);
    const TfLiteTensor *y = OUTPUT(interpreter);
    FILL(INPUT(interpreter), bool, true, true, true);
    OK(TfLiteInterpreterInvoke(interpreter));
    EXPECT(y, int64_t, 0, 1, 2);
    FILL(INPUT(interpreter), bool, false, false, false);
    OK(TfLiteInterpreterInvoke(interpreter));
    EXPECT_ARRAY(y->dims, 0, 1);
    ck_assert_uint_eq(y->bytes, 0);
    FILL(INPUT(interpreter), bool, false, true, true);
    OK(TfLiteInterpreterInvoke(interpreter));
    EXPECT(y, int64_t, 1, 2);
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

START_TEST(strings_are_a_count_offsets_and_text)
{
    const struct {
        int32_t header[5];
        char text[4];
    } given = { { 3, 20, 21, 21, 24 }, { 'a', 'b', 'c', 'd' } };
    const struct {
        int32_t header[4];
        char text[4];
    } wanted = { { 2, 16, 19, 20 }, { 'b', 'c', 'd', 'a' } };
    setenv("PLAIT_BACKENDS", "reference", 1); /* Or it warns that strings fall back to that. */
    TfLiteInterpreter *interpreter = allocated(strings_model(), NULL);
    TfLiteTensor *x = INPUT(interpreter);
    ck_assert(x->allocation_type == kTfLiteDynamic && x->bytes == 0);
    OK(TfLiteTensorRealloc(sizeof given, x));
    OK(TfLiteTensorCopyFromBuffer(x, &given, sizeof given));
    OK(TfLiteInterpreterInvoke(interpreter));
    expect_data(OUTPUT(interpreter), &wanted, sizeof wanted, __LINE__);

    /* This changes the input's shape, with no call on the interpreter. */
    OK(TfLiteOpaqueTensorWriteStrings((TfLiteOpaqueTensor *)x,
                                      (const char *[]){ "a", "", "bcd", "e" }, 4,
                                      (int[]){ 1, 0, 3, 1 }));
    OK(TfLiteInterpreterInvoke(interpreter));
    expect_data(OUTPUT(interpreter), &wanted, sizeof wanted, __LINE__);
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

START_TEST(variables_are_read_written_and_reset)
{
    TfLiteInterpreter *interpreter = allocated(sum_model(), NULL);
    ck_assert_int_eq(TfLiteInterpreterGetVariableTensorCount(interpreter), 1);
    TfLiteTensor *sum = TfLiteInterpreterGetVariableTensor(interpreter, 0);
    ck_assert(sum == TfLiteInterpreterGetTensor(interpreter, 4) && sum->is_variable);
    ck_assert_int_eq(sum->allocation_type, kTfLiteArenaRwPersistent);
    float *kept = sum->data.f;
    RUN(interpreter, 2);
    OK(TfLiteInterpreterAllocateTensors(interpreter));
    RUN(interpreter, 3);
    ck_assert(*kept == 5);
    *kept = 100;
    RUN(interpreter, 1);
    EXPECT(OUTPUT(interpreter), float, 101);
    OK(TfLiteInterpreterResetVariableTensors(interpreter));
    ck_assert(kept == sum->data.f && *kept == 0);
    RUN(interpreter, 4);
    EXPECT(OUTPUT(interpreter), float, 4);
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

START_TEST(signatures_list_their_ports_by_name)
{
    TfLiteInterpreter *interpreter = interpreter_of(shift_model(), NULL);
    ck_assert_int_eq(TfLiteInterpreterGetSignatureCount(interpreter), 2);
    ck_assert_str_eq(TfLiteInterpreterGetSignatureKey(interpreter, 1), "subtract");
    ck_assert_ptr_null(TfLiteInterpreterGetSignatureKey(interpreter, 2));
    ck_assert_ptr_null(TfLiteInterpreterGetSignatureKey(interpreter, -1));
    ck_assert_ptr_null(TfLiteInterpreterGetSignatureRunner(interpreter, "absent"));

    TfLiteSignatureRunner *runner = TfLiteInterpreterGetSignatureRunner(interpreter, "subtract");
    ck_assert_uint_eq(TfLiteSignatureRunnerGetInputCount(runner), 2);
    ck_assert_uint_eq(TfLiteSignatureRunnerGetOutputCount(runner), 2);
    ck_assert_str_eq(TfLiteSignatureRunnerGetInputName(runner, 0), "first");
    ck_assert_str_eq(TfLiteSignatureRunnerGetOutputName(runner, 0), "difference");
    ck_assert_ptr_null(TfLiteSignatureRunnerGetInputName(runner, 2));
    ck_assert_ptr_null(TfLiteSignatureRunnerGetOutputName(runner, -1));
    ck_assert_ptr_null(TfLiteSignatureRunnerGetInputTensor(runner, "absent"));
    ck_assert_ptr_null(TfLiteSignatureRunnerGetOutputTensor(runner, "first"));
    FAILS(TfLiteSignatureRunnerInvoke(runner));
    FAILS(TfLiteSignatureRunnerResizeInputTensor(runner, "first", SHAPE(3)));
    FAILS(TfLiteSignatureRunnerResizeInputTensor(runner, "absent", SHAPE(2)));
    TfLiteSignatureRunnerDelete(runner);
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

START_TEST(signatures_take_turns_and_keep_their_data)
{
    TfLiteInterpreter *interpreter = interpreter_of(shift_model(), NULL);
    TfLiteSignatureRunner *shift = TfLiteInterpreterGetSignatureRunner(interpreter, "shift");
    TfLiteSignatureRunner *subtract = TfLiteInterpreterGetSignatureRunner(interpreter, "subtract");
    ck_assert_ptr_eq(TfLiteSignatureRunnerGetInputTensor(shift, "in"), INPUT(interpreter));
    FAILS(TfLiteSignatureRunnerResizeInputTensor(shift, "in", SHAPE(2, 3)));
    OK(TfLiteSignatureRunnerResizeInputTensor(shift, "in", SHAPE(2, 2)));
    OK(TfLiteSignatureRunnerAllocateTensors(shift));
    OK(TfLiteSignatureRunnerAllocateTensors(subtract));
    const float *difference = TfLiteSignatureRunnerGetOutputTensor(subtract, "difference")->data.f;
    FILL(TfLiteSignatureRunnerGetInputTensor(subtract, "second"), float, 1, 2);
    for (int round = 1; round < 3; round++) {
        FILL(TfLiteSignatureRunnerGetInputTensor(subtract, "first"), float, (float)round, 7);
        OK(TfLiteSignatureRunnerInvoke(subtract));
        RUN(interpreter, (float)round, 2, 3, 4);
        ck_assert(difference[0] == (float)round - 1 && difference[1] == 5);
        EXPECT(TfLiteSignatureRunnerGetOutputTensor(shift, "out"), float, 10 - round, 18, 7, 16);
    }
    TfLiteSignatureRunnerDelete(shift);
    TfLiteInterpreterDelete(interpreter);
    TfLiteSignatureRunnerDelete(subtract);
}
END_TEST

START_TEST(a_program_may_lend_its_own_memory)
{
    alignas(64) float x[4] = { 1, 2, 3, 4 };
    alignas(64) float y[4];
    TfLiteInterpreter *interpreter = interpreter_of(shift_model(), NULL);
    const TfLiteCustomAllocation lent_x = { x, sizeof x }, lent_y = { y, sizeof y },
                                 odd = { x + 1, 8 };
    FAILS(TfLiteInterpreterSetCustomAllocationForTensor(interpreter, 0, &odd, 0));
    FAILS(TfLiteInterpreterSetCustomAllocationForTensor(interpreter, 1, &lent_x, 0));
    OK(TfLiteInterpreterSetCustomAllocationForTensor(interpreter, 0, &lent_x, 0));
    OK(TfLiteInterpreterSetCustomAllocationForTensor(interpreter, 3, &lent_y, 0));
    RESIZE(interpreter, 2, 2);
    OK(TfLiteInterpreterInvoke(interpreter));
    ck_assert(OUTPUT(interpreter)->data.f == y && y[0] == 9 && y[3] == 16);
    OK(TfLiteInterpreterResizeInputTensor(interpreter, 0, SHAPE(3, 2)));
    FAILS(TfLiteInterpreterAllocateTensors(interpreter));
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

START_TEST(a_program_may_point_a_tensor_elsewhere)
{
    float x[16] = { 1, 2 }, y[16];
    TfLiteInterpreter *interpreter = allocated(shift_model(), NULL);
    RUN(interpreter, 0, 0);
    INPUT(interpreter)->data.f = x;
    TfLiteInterpreterGetTensor(interpreter, 3)->data.f = y;
    OK(TfLiteInterpreterInvoke(interpreter));
    ck_assert(y[0] == 9 && y[1] == 18);
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

START_TEST(a_model_outlives_its_file)
{
    const model_bytes file = shift_model();
    const char *path = scratch_file("model.tflite", file.data, file.bytes);
    TfLiteModel *model = TfLiteModelCreateFromFile(path);
    ck_assert_int_eq(unlink(path), 0);
    ck_assert_ptr_null(TfLiteModelCreateFromFileWithErrorReporter(path, keep_report, reported));
    ASSERT_CONTAINS(reported, "model.tflite");
    scratch_text("model.tflite", "another file in its place");
    ck_assert_ptr_null(TfLiteModelCreateFromFileWithErrorReporter(path, keep_report, reported));
    ck_assert_ptr_null(TfLiteModelCreateWithErrorReporter(file.data, 40, keep_report, reported));

    TfLiteInterpreterOptions *options = reporting_options();
    TfLiteInterpreterOptionsSetNumThreads(options, 2);
    TfLiteInterpreterOptionsSetUseNNAPI(options, false);
    TfLiteInterpreterOptions *copy = TfLiteInterpreterOptionsCopy(options);
    TfLiteInterpreterOptionsDelete(options);
    TfLiteInterpreter *interpreter = TfLiteInterpreterCreate(model, copy);
    TfLiteInterpreterOptionsDelete(copy);
    TfLiteModelDelete(model);
    OK(TfLiteInterpreterAllocateTensors(interpreter));
    RUN(interpreter, 1, 2);
    EXPECT(OUTPUT(interpreter), float, 9, 18);
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

START_TEST(the_xnnpack_delegate_is_taken_early_or_late)
{
    TfLiteXNNPackDelegateOptions asked = TfLiteXNNPackDelegateOptionsDefault();
    ck_assert(asked.flags & TFLITE_XNNPACK_DELEGATE_FLAG_QS8 && !asked.weight_cache_file_path);
    asked.num_threads = 2;
    TfLiteDelegate *delegate = TfLiteXNNPackDelegateCreate(&asked);
    ck_assert_int_eq(TfLiteXNNPackDelegateGetFlags(delegate), asked.flags);
    ck_assert_int_eq(TfLiteXNNPackDelegateGetOptions(delegate)->num_threads, 2);
    TfLiteInterpreterOptions *options = reporting_options();
    if (_i == 0)
        TfLiteInterpreterOptionsAddDelegate(options, delegate);
    TfLiteInterpreter *interpreter = interpreter_of(shift_model(), options);
    OK(TfLiteInterpreterResizeInputTensor(interpreter, 0, SHAPE(2, 2)));
    if (_i == 1)
        OK(TfLiteInterpreterModifyGraphWithDelegate(interpreter, delegate));
    OK(TfLiteInterpreterAllocateTensors(interpreter));
    RUN(interpreter, 1, 2, 3, 4);
    EXPECT(OUTPUT(interpreter), float, 9, 18, 7, 16);
    TfLiteInterpreterDelete(interpreter);
    TfLiteXNNPackDelegateDelete(delegate);
}
END_TEST

START_TEST(failures_have_their_codes)
{
    TfLiteInterpreterOptions *options = reporting_options();
    ck_assert_ptr_null(TfLiteInterpreterCreate(NULL, options));
    TfLiteInterpreterOptionsAddDelegate(options, NULL);
    ck_assert_ptr_null(interpreter_of(shift_model(), options));

    TfLiteInterpreter *interpreter = interpreter_of(two_custom_model("Unheard"), NULL);
    ck_assert_int_eq(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteUnresolvedOps);
    ASSERT_CONTAINS(reported, "Unheard");
    TfLiteInterpreterDelete(interpreter);

    interpreter = allocated(shift_model(), NULL);
    FAILS(TfLiteInterpreterCancel(interpreter));
    ck_assert_int_eq(TfLiteInterpreterModifyGraphWithDelegate(interpreter, NULL),
                     kTfLiteDelegateError);
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("litert_both_api");
    ADD_TEST(suite, tensors_are_described_before_they_have_data);
    ADD_TEST(suite, pointers_last_from_before_the_first_run);
    ADD_TEST(suite, a_resize_needs_another_allocation);
    ADD_TEST(suite, open_sizes_may_be_given_after_allocating);
    ADD_TEST(suite, scales_are_in_both_of_their_places);
    ADD_TEST(suite, an_output_may_take_its_shape_from_values);
    ADD_TEST(suite, strings_are_a_count_offsets_and_text);
    ADD_TEST(suite, variables_are_read_written_and_reset);
    ADD_TEST(suite, signatures_list_their_ports_by_name);
    ADD_TEST(suite, signatures_take_turns_and_keep_their_data);
    ADD_TEST(suite, a_program_may_lend_its_own_memory);
    ADD_TEST(suite, a_program_may_point_a_tensor_elsewhere);
    ADD_TEST(suite, a_model_outlives_its_file);
    add_test_rows(suite, the_xnnpack_delegate_is_taken_early_or_late, 2);
    ADD_TEST(suite, failures_have_their_codes);
    return suite;
}
