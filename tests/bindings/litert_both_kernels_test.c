/* Custom operators. `make test-litert` runs this very program on LiteRT's own library too. */
#include "tests/bindings/litert_harness.h"

#include <tensorflow/lite/c/c_api_opaque.h>

static struct {
    int inits, prepares, frees;
    TfLiteInterpreter *to_cancel;
} seen;

/* The kernel Scale: y = x * factors + its option + the number of its earlier runs. */
typedef struct scale_state {
    int option, runs, temporary;
} scale_state;

static void *scale_init(TfLiteContext *context, const char *options, size_t bytes)
{
    ck_assert_uint_eq(bytes, 1);
    scale_state *state = calloc(1, sizeof *state);
    state->option = options[0];
    OK(context->AddTensors(context, 1, &state->temporary));
    seen.inits++;
    return state;
}

static void scale_free(TfLiteContext *context, void *state)
{
    (void)context;
    seen.frees++;
    free(state);
}

#define OPERAND(list, position) (&context->tensors[node->list->data[position]])

static TfLiteStatus scale_prepare(TfLiteContext *context, TfLiteNode *node)
{
    const scale_state *state = node->user_data;
    const TfLiteTensor *x = OPERAND(inputs, 0), *factors = OPERAND(inputs, 1);
    ck_assert(node->inputs->size == 3 && node->inputs->data[2] == kTfLiteOptionalTensor);
    ck_assert(factors->allocation_type == kTfLiteMmapRo && factors->data.f[1] == 3);
    ck_assert(node->custom_initial_data_size == 1 &&
              *(char *)node->custom_initial_data == state->option);
    seen.prepares++;
    TF_LITE_ENSURE_TYPES_EQ(context, x->type, kTfLiteFloat32);
    TF_LITE_ENSURE_MSG(context, x->dims->data[1] == 2, "rows of %d will not do", x->dims->data[1]);

    TfLiteIntArrayFree(node->temporaries);
    node->temporaries = TfLiteIntArrayCreate(1);
    node->temporaries->data[0] = state->temporary;
    TfLiteTensor *products = OPERAND(temporaries, 0);
    products->type = kTfLiteFloat32;
    products->allocation_type = kTfLiteArenaRw;
    TF_LITE_ENSURE_OK(context,
                      context->ResizeTensor(context, products, TfLiteIntArrayCopy(x->dims)));
    return context->ResizeTensor(context, OPERAND(outputs, 0), TfLiteIntArrayCopy(x->dims));
}

static TfLiteStatus scale_invoke(TfLiteContext *context, TfLiteNode *node)
{
    scale_state *state = node->user_data;
    const TfLiteTensor *x = OPERAND(inputs, 0);
    float *products = OPERAND(temporaries, 0)->data.f;
    TF_LITE_ENSURE_MSG(context, x->data.f[0] >= 0, "%g is negative", x->data.f[0]);
    for (size_t i = 0; i < x->bytes / sizeof(float); i++) {
        products[i] = x->data.f[i] * OPERAND(inputs, 1)->data.f[i % 2];
        OPERAND(outputs, 0)->data.f[i] = products[i] + (float)(state->option + state->runs);
    }
    state->runs++;
    if (seen.to_cancel)
        OK(TfLiteInterpreterCancel(seen.to_cancel));
    return kTfLiteOk;
}

static const TfLiteRegistration scale = { scale_init, scale_free, scale_prepare, scale_invoke };

static TfLiteInterpreterOptions *with_kernel(const char *name, const TfLiteRegistration *kernel)
{
    TfLiteInterpreterOptions *options = reporting_options();
    TfLiteInterpreterOptionsAddCustomOp(options, name, kernel, 1, 1);
    return options;
}

START_TEST(each_node_keeps_its_state_through_resizes)
{
    TfLiteInterpreter *interpreter =
        allocated(two_custom_model("Scale"), with_kernel("Scale", &scale));
    ck_assert(seen.inits == 2 && seen.prepares >= 2);
    RUN(interpreter, 1, 2);
    EXPECT(OUTPUT(interpreter), float, -21, -40);
    const int prepares = seen.prepares;
    RUN(interpreter, 1, 2);
    EXPECT(OUTPUT(interpreter), float, -24, -44);
    ck_assert_int_eq(seen.prepares, prepares);

    RESIZE(interpreter, 2, 2);
    EXPECT_ARRAY(OUTPUT(interpreter)->dims, 2, 2);
    RUN(interpreter, 1, 2, 0, 0);
    EXPECT(OUTPUT(interpreter), float, -27, -48, -23, -30);
    RESIZE(interpreter, 1, 2);
    RUN(interpreter, 1, 2);
    EXPECT(OUTPUT(interpreter), float, -30, -52);
    TfLiteInterpreterDelete(interpreter);
    ck_assert(seen.inits == 2 && seen.frees == 2);
}
END_TEST

START_TEST(interpreters_of_one_model_have_their_own_nodes)
{
    const model_bytes file = two_custom_model("Scale");
    TfLiteModel *model = TfLiteModelCreate(file.data, file.bytes);
    TfLiteInterpreterOptions *options = with_kernel("Scale", &scale);
    TfLiteInterpreter *both[2];
    for (int i = 0; i < 2; i++) {
        both[i] = TfLiteInterpreterCreate(model, options);
        OK(TfLiteInterpreterAllocateTensors(both[i]));
        RUN(both[i], 1, 2);
        EXPECT(OUTPUT(both[i]), float, -21, -40);
    }
    TfLiteInterpreterDelete(both[0]);
    ck_assert_int_eq(seen.frees, 2);
    TfLiteInterpreterDelete(both[1]);
    TfLiteInterpreterOptionsDelete(options);
    TfLiteModelDelete(model);
}
END_TEST

START_TEST(what_a_failing_kernel_says_is_reported)
{
    TfLiteInterpreter *interpreter =
        allocated(two_custom_model("Scale"), with_kernel("Scale", &scale));
    FILL(INPUT(interpreter), float, -1.5F, 2);
    FAILS(TfLiteInterpreterInvoke(interpreter));
    ASSERT_CONTAINS(reported, "-1.5 is negative");
    RUN(interpreter, 1, 2);
    OK(TfLiteInterpreterResizeInputTensor(interpreter, 0, SHAPE(1, 5)));
    FAILS(TfLiteInterpreterAllocateTensors(interpreter));
    ASSERT_CONTAINS(reported, "rows of 5 will not do");
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

START_TEST(cancelling_stops_one_run)
{
    TfLiteInterpreterOptions *options = with_kernel("Scale", &scale);
    OK(TfLiteInterpreterOptionsEnableCancellation(options, true));
    TfLiteInterpreter *interpreter = seen.to_cancel = allocated(two_custom_model("Scale"), options);
    FILL(INPUT(interpreter), float, 1, 2);
    ck_assert_int_eq(TfLiteInterpreterInvoke(interpreter), kTfLiteCancelled);
    seen.to_cancel = NULL;
    OK(TfLiteInterpreterCancel(interpreter));
    RUN(interpreter, 1, 2);
    EXPECT(OUTPUT(interpreter), float, -23, -43);
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

/* The kernel Positive keeps the values above 0. It counts its runs in `user_data`. */

static TfLiteStatus positive_prepare(TfLiteOpaqueContext *context, TfLiteOpaqueNode *node)
{
    TF_LITE_OPAQUE_ENSURE_EQ(context, TfLiteOpaqueNodeNumberOfInputs(node), 1);
    TfLiteOpaqueTensorSetAllocationTypeToDynamic(TfLiteOpaqueNodeGetOutput(context, node, 0));
    return kTfLiteOk;
}

static TfLiteStatus positive_invoke(void *runs, TfLiteOpaqueContext *context,
                                    TfLiteOpaqueNode *node)
{
    const TfLiteOpaqueTensor *x = TfLiteOpaqueNodeGetInput(context, node, 0);
    TfLiteOpaqueTensor *y = TfLiteOpaqueNodeGetOutput(context, node, 0);
    const float *values = TfLiteOpaqueTensorData(x);
    float kept[8];
    TfLiteIntArray *dims = TfLiteIntArrayCreate(1);
    dims->data[0] = 0;
    for (int32_t i = 0; i < TfLiteOpaqueTensorDim(x, 0); i++)
        if (values[i] > 0)
            kept[dims->data[0]++] = values[i];
    ++*(int *)runs;
    TF_LITE_ENSURE_STATUS(TfLiteOpaqueContextResizeTensor(context, y, dims));
    return TfLiteOpaqueTensorCopyFromBuffer(y, kept, TfLiteOpaqueTensorByteSize(y));
}

START_TEST(a_dynamic_output_takes_its_shape_in_each_run)
{
    int runs = 0;
    TfLiteOperator *op = TfLiteOperatorCreateWithData(kTfLiteBuiltinCustom, "Positive", 1, &runs);
    TfLiteOperatorSetPrepare(op, positive_prepare);
    OK(TfLiteOperatorSetInvokeWithData(op, positive_invoke));
    TfLiteInterpreterOptions *options = reporting_options();
    TfLiteInterpreterOptionsAddOperator(options, op);
    TfLiteInterpreter *interpreter = allocated(one_custom_model("Positive", TFLITE_F32), options);
    RESIZE(interpreter, 4);
    ck_assert_int_eq(runs, 0);
    RUN(interpreter, 1, -2, 3, 4);
    EXPECT(OUTPUT(interpreter), float, -1, -3, -4);
    RUN(interpreter, 0, 0, 0, 0);
    EXPECT_ARRAY(OUTPUT(interpreter)->dims, 0);
    RUN(interpreter, 5, 6, 7, 0);
    EXPECT(OUTPUT(interpreter), float, -5, -6, -7);
    ck_assert_int_eq(runs, 3);
    TfLiteInterpreterDelete(interpreter);
    TfLiteOperatorDelete(op);
}
END_TEST

/* The kernel Letters splits the first string into its letters. */
static TfLiteStatus letters_invoke(TfLiteOpaqueContext *context, TfLiteOpaqueNode *node)
{
    const char *word, *letters[8];
    int length, ones[8];
    TF_LITE_ENSURE_STATUS(
        TfLiteOpaqueTensorGetString(TfLiteOpaqueNodeGetInput(context, node, 0), 0, &word, &length));
    for (int i = 0; i < length; i++) {
        letters[i] = word + i;
        ones[i] = 1;
    }
    return TfLiteOpaqueTensorWriteStrings(TfLiteOpaqueNodeGetOutput(context, node, 0), letters,
                                          length, ones);
}

static const TfLiteOperator *find_letters(void *op, const char *name, int version)
{
    return version == 1 && strcmp(name, TfLiteOperatorGetCustomName(op)) == 0 ? op : NULL;
}

START_TEST(a_found_kernel_reads_and_writes_strings)
{
    TfLiteOperator *op = TfLiteOperatorCreate(kTfLiteBuiltinCustom, "Letters", 1);
    TfLiteOperatorSetInvoke(op, letters_invoke);
    TfLiteInterpreterOptions *options = reporting_options();
    TfLiteInterpreterOptionsSetOpResolverExternal(options, NULL, find_letters, op);
    TfLiteInterpreter *interpreter = allocated(one_custom_model("Letters", TFLITE_STRING), options);
    const TfLiteOpaqueTensor *y = (const TfLiteOpaqueTensor *)OUTPUT(interpreter);
    for (int count = 2; count <= 5; count += 3) {
        const char *last;
        int length;
        OK(TfLiteOpaqueTensorWriteString((TfLiteOpaqueTensor *)INPUT(interpreter), "plait", count));
        OK(TfLiteInterpreterInvoke(interpreter));
        ck_assert(TfLiteOpaqueTensorGetStringCount(y) == count &&
                  TfLiteOpaqueTensorDim(y, 0) == count);
        OK(TfLiteOpaqueTensorGetString(y, count - 1, &last, &length));
        ck_assert(length == 1 && *last == "plait"[count - 1]);
    }
    TfLiteInterpreterDelete(interpreter);
    TfLiteOperatorDelete(op);
}
END_TEST

static TfLiteStatus answer(TfLiteContext *context, TfLiteNode *node)
{
    OPERAND(outputs, 0)->data.i32[0] = 42;
    return kTfLiteOk;
}

static const TfLiteRegistration_V1 *find_answer(void *kernel, const char *name, int version)
{
    return version == 1 && strcmp(name, "Answer") == 0 ? kernel : NULL;
}

START_TEST(an_early_form_of_registration_is_read_no_further_than_it_goes)
{
    TfLiteRegistration_V1 *early = malloc(sizeof *early);
    *early = (TfLiteRegistration_V1){
        .invoke = answer, .builtin_code = kTfLiteBuiltinCustom, "Answer", 1
    };
    TfLiteInterpreterOptions *options = reporting_options();
    TfLiteInterpreterOptionsSetOpResolverV1(options, NULL, find_answer, early);
    TfLiteInterpreter *interpreter = allocated(one_custom_model("Answer", TFLITE_I32), options);
    OK(TfLiteInterpreterInvoke(interpreter));
    EXPECT(OUTPUT(interpreter), int32_t, 42);
    TfLiteInterpreterDelete(interpreter);
    free(early);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("litert_both_kernels");
    ADD_TEST(suite, each_node_keeps_its_state_through_resizes);
    ADD_TEST(suite, interpreters_of_one_model_have_their_own_nodes);
    ADD_TEST(suite, what_a_failing_kernel_says_is_reported);
    ADD_TEST(suite, cancelling_stops_one_run);
    ADD_TEST(suite, a_dynamic_output_takes_its_shape_in_each_run);
    ADD_TEST(suite, a_found_kernel_reads_and_writes_strings);
    ADD_TEST(suite, an_early_form_of_registration_is_read_no_further_than_it_goes);
    return suite;
}
