/* What LiteRT's C API means on plait alone: backends, refusals, and mistakes on which LiteRT's own
 * library would crash. */
#include "support/scratch.h"
#include "tests/bindings/litert_harness.h"

#include <plait/inspect.h>
#include <plait/litert.h>
#include <pthread.h>
#include <tensorflow/lite/delegates/external/external_delegate.h>
#include <tensorflow/lite/delegates/gpu/delegate.h>
#include <tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h>

static void expect_in_plan(const TfLiteInterpreter *interpreter, const char *words)
{
    char *json;
    ASSERT_OK(plait_report_plan(plait_litert_session(interpreter), &json, &err));
    ASSERT_CONTAINS(json, words);
    free(json);
}

static int recommended_threads;
static bool allows_fp16;

static TfLiteStatus note_choice(TfLiteContext *context, TfLiteNode *node)
{
    (void)node;
    recommended_threads = context->recommended_num_threads;
    allows_fp16 = context->allow_fp32_relax_to_fp16;
    return kTfLiteOk;
}

static const struct choice_case {
    const char *why, *variable;
    int asked, of_xnnpack, gpu_priority, threads;
    bool fp16;
} choices[] = {
    { "one thread, as in LiteRT", NULL, -1, .threads = 1 },
    { "the environment fills in", "3", -1, .threads = 3 },
    { "the program wins", "3", 2, .threads = 2 },
    { "0 is one", "3", 0, .threads = 1 },
    { "the delegate's number wins", NULL, 2, 4, .threads = 4 },
    { "a GPU is precise at first", NULL, 2, 0, TFLITE_GPU_INFERENCE_PRIORITY_MAX_PRECISION, 2 },
    { "a GPU for latency", NULL, -1, 0, TFLITE_GPU_INFERENCE_PRIORITY_MIN_LATENCY, 1, true },
};

START_TEST(options_and_delegates_become_settings)
{
    const struct choice_case *c = &choices[_i];
    if (c->variable)
        setenv("PLAIT_THREADS", c->variable, 1);
    setenv("OCL_ICD_VENDORS", scratch_folder(), 1);
    ck_assert_ptr_nonnull(freopen(scratch_path("said"), "w", stderr));
    TfLiteGpuDelegateOptionsV2 gpu_options = TfLiteGpuDelegateOptionsV2Default();
    gpu_options.inference_priority1 = c->gpu_priority;
    TfLiteDelegate *gpu = TfLiteGpuDelegateV2Create(&gpu_options);
    TfLiteDelegate *cpu =
        TfLiteXNNPackDelegateCreate(&(TfLiteXNNPackDelegateOptions){ c->of_xnnpack });
    TfLiteInterpreterOptions *options = reporting_options();
    TfLiteInterpreterOptionsSetNumThreads(options, c->asked);
    TfLiteInterpreterOptionsAddDelegate(options, c->gpu_priority ? gpu : cpu);
    TfLiteInterpreterOptionsAddCustomOp(options, "Note",
                                        &(TfLiteRegistration){ .invoke = note_choice }, 1, 1);
    TfLiteInterpreter *interpreter = allocated(one_custom_model("Note", TFLITE_F32), options);
    RUN(interpreter, 1);
    ck_assert_msg(recommended_threads == c->threads && allows_fp16 == c->fp16, "%s", c->why);
    ck_assert_int_eq(fflush(stderr), 0);
    if (c->gpu_priority)
        ASSERT_CONTAINS(read_whole_file(scratch_path("said"), NULL), "skipping acl_cl");
    TfLiteInterpreterDelete(interpreter);
    TfLiteGpuDelegateV2Delete(gpu);
    TfLiteXNNPackDelegateDelete(cpu);
}
END_TEST

START_TEST(a_late_delegate_changes_the_backend_and_no_pointer)
{
    setenv("PLAIT_BACKENDS", "reference", 1);
    TfLiteInterpreter *interpreter = interpreter_of(shift_model(), NULL);
    RESIZE(interpreter, 2, 2);
    RUN(interpreter, 1, 2, 3, 4);
    expect_in_plan(interpreter, "\"backend\":\"reference\"");
    float *x = INPUT(interpreter)->data.f, *y = OUTPUT(interpreter)->data.f;
    TfLiteDelegate *delegate = TfLiteXNNPackDelegateCreate(NULL);
    OK(TfLiteInterpreterModifyGraphWithDelegate(interpreter, delegate));
    x[0] = 5;
    OK(TfLiteInterpreterInvoke(interpreter));
    ck_assert(y[0] == 5 && y[3] == 16);
    expect_in_plan(interpreter, "\"backend\":\"" CPU_PLUGIN "\"");
    TfLiteInterpreterDelete(interpreter);
    TfLiteXNNPackDelegateDelete(delegate);
}
END_TEST

START_TEST(no_change_of_settings_loses_state)
{
    TfLiteInterpreter *interpreter = allocated(sum_model(), NULL);
    FILL(TfLiteInterpreterGetVariableTensor(interpreter, 0), float, 100);
    OK(plait_litert_set_threads(interpreter, 2));
    RUN(interpreter, 1);
    OK(plait_litert_set_threads(interpreter, 3));
    TfLiteDelegate *delegate = TfLiteXNNPackDelegateCreate(NULL);
    ck_assert_int_eq(TfLiteInterpreterModifyGraphWithDelegate(interpreter, delegate),
                     kTfLiteApplicationError);
    RUN(interpreter, 1);
    EXPECT(TfLiteInterpreterGetVariableTensor(interpreter, 0), float, 102);
    TfLiteInterpreterDelete(interpreter);
    TfLiteXNNPackDelegateDelete(delegate);
}
END_TEST

START_TEST(foreign_delegates_and_builtins_are_refused_by_name)
{
    TfLiteDelegate foreign = TfLiteDelegateCreate();
    TfLiteInterpreterOptions *options = reporting_options();
    TfLiteInterpreterOptionsAddDelegate(options, &foreign);
    ck_assert_ptr_null(interpreter_of(shift_model(), options));
    ASSERT_CONTAINS(reported, "the delegate was not made by this library");

    TfLiteInterpreter *interpreter = allocated(shift_model(), NULL);
    ck_assert_int_eq(TfLiteInterpreterModifyGraphWithDelegate(interpreter, &foreign),
                     kTfLiteDelegateError);
    RUN(interpreter, 1, 2);
    TfLiteInterpreterDelete(interpreter);

    TfLiteExternalDelegateOptions external =
        TfLiteExternalDelegateOptionsDefault("libedgetpu.so.1");
    OK(external.insert(&external, "device", "usb"));
    ck_assert_ptr_nonnull(freopen(scratch_path("said"), "w", stderr));
    ck_assert_ptr_null(TfLiteExternalDelegateCreate(&external));
    ck_assert_int_eq(fflush(stderr), 0);
    ASSERT_CONTAINS(read_whole_file(scratch_path("said"), NULL), "'libedgetpu.so.1' is for LiteRT");

    options = reporting_options();
    TfLiteInterpreterOptionsAddBuiltinOp(options, kTfLiteBuiltinSub,
                                         &(TfLiteRegistration){ .invoke = note_choice }, 1, 1);
    TfLiteInterpreterDelete(allocated(sum_model(), TfLiteInterpreterOptionsCopy(options)));
    ck_assert_ptr_null(interpreter_of(shift_model(), options));
    ASSERT_CONTAINS(reported, "a kernel for the builtin operator SUB");
}
END_TEST

START_TEST(mistakes_get_errors)
{
    TfLiteInterpreter *interpreter = interpreter_of(shift_model(), NULL);
    FAILS(TfLiteTensorCopyFromBuffer(INPUT(interpreter), VALUES(float, 1, 2)));
    ck_assert_ptr_null(TfLiteInterpreterGetInputTensor(interpreter, 1));
    ck_assert_ptr_null(TfLiteInterpreterGetOutputTensor(interpreter, -1));
    FAILS(TfLiteInterpreterResizeInputTensor(interpreter, 1, SHAPE(1, 2)));
    ASSERT_CONTAINS(reported, "there is no input 1");
    FAILS(TfLiteInterpreterResizeInputTensor(interpreter, 0, SHAPE(-1, 2)));
    FAILS(TfLiteInterpreterResizeInputTensor(interpreter, 0, SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 2)));
    OK(TfLiteInterpreterAllocateTensors(interpreter));
    RUN(interpreter, 1, 2);
    TfLiteInterpreterDelete(interpreter);

    interpreter = allocated(pool_model(), NULL);
    FILL(INPUT(interpreter), float, 1);
    if (TfLiteInterpreterInvoke(interpreter) == kTfLiteOk)
        ck_assert_uint_eq(OUTPUT(interpreter)->bytes, 0);
    else
        ASSERT_CONTAINS(reported, "leaves sizes open");
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

static const int32_t bad_strings[][5] = {
    { 4, 20, 20, 20, 20 }, { -1, 20, 20, 20, 20 }, { 3, 20, 20, 20, 21 }, { 3, 20, 19, 20, 20 }
};

START_TEST(strings_that_reach_outside_are_refused)
{
    setenv("PLAIT_BACKENDS", "reference", 1);
    TfLiteInterpreter *interpreter = allocated(strings_model(), NULL);
    FAILS(TfLiteInterpreterInvoke(interpreter));
    OK(TfLiteTensorRealloc(sizeof bad_strings[_i], INPUT(interpreter)));
    OK(TfLiteTensorCopyFromBuffer(INPUT(interpreter), bad_strings[_i], sizeof bad_strings[_i]));
    reported[0] = '\0';
    FAILS(TfLiteInterpreterInvoke(interpreter));
    ASSERT_CONTAINS(reported, "input 'x' does not hold a count of strings");
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

static TfLiteStatus grow_output(TfLiteContext *context, TfLiteNode *node)
{
    TfLiteIntArray *dims = TfLiteIntArrayCreate(1);
    dims->data[0] = 1000;
    return context->ResizeTensor(context, &context->tensors[node->outputs->data[0]], dims);
}

static TfLiteStatus retype_output(TfLiteContext *context, TfLiteNode *node)
{
    context->tensors[node->outputs->data[0]].type = kTfLiteFloat64;
    return kTfLiteOk;
}

static TfLiteStatus make_dynamic(TfLiteContext *context, TfLiteNode *node)
{
    context->tensors[node->outputs->data[0]].allocation_type = kTfLiteDynamic;
    return kTfLiteOk;
}

static const struct {
    TfLiteRegistration kernel;
    const char *words;
} wayward[] = {
    { { .invoke = grow_output }, "cannot be resized now, since it is not dynamic" },
    { { .prepare = retype_output, note_choice },
      "makes output 0 FLOAT64, but the model declares it float32" },
    { { .prepare = make_dynamic, note_choice }, "left 'vector' without its 1 elements" },
    { { .prepare = note_choice }, "invoke failed: there is no such function" },
};

START_TEST(a_wayward_kernel_is_stopped)
{
    TfLiteInterpreterOptions *options = reporting_options();
    TfLiteInterpreterOptionsAddCustomOp(options, "Wayward", &wayward[_i].kernel, 1, 1);
    TfLiteInterpreter *interpreter = allocated(one_custom_model("Wayward", TFLITE_F32), options);
    FAILS(TfLiteInterpreterInvoke(interpreter));
    ASSERT_CONTAINS(reported, wayward[_i].words);
    TfLiteInterpreterDelete(interpreter);
}
END_TEST

/* Returns NULL if all went well. */
static void *use_model(void *model)
{
    TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCreate();
    bool is_right = true;
    for (int threads = 1; threads <= 3; threads++) {
        TfLiteInterpreterOptionsSetNumThreads(options, threads);
        TfLiteInterpreter *interpreter = TfLiteInterpreterCreate(model, options);
        is_right &= !TfLiteInterpreterAllocateTensors(interpreter) &&
                    !TfLiteInterpreterInvoke(interpreter) && OUTPUT(interpreter)->data.f[1] == 20;
        TfLiteInterpreterDelete(interpreter);
    }
    TfLiteInterpreterOptionsDelete(options);
    return is_right ? NULL : model;
}

START_TEST(threads_share_a_model)
{
    const model_bytes file = shift_model();
    TfLiteModel *model = TfLiteModelCreate(file.data, file.bytes);
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, use_model, model), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *failure;
        ck_assert(pthread_join(threads[i], &failure) == 0 && !failure);
    }
    TfLiteModelDelete(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("litert_own");
    ADD_TABLE_TEST(suite, options_and_delegates_become_settings, choices);
    ADD_TEST(suite, a_late_delegate_changes_the_backend_and_no_pointer);
    ADD_TEST(suite, no_change_of_settings_loses_state);
    ADD_TEST(suite, foreign_delegates_and_builtins_are_refused_by_name);
    ADD_TEST(suite, mistakes_get_errors);
    ADD_TABLE_TEST(suite, strings_that_reach_outside_are_refused, bad_strings);
    ADD_TABLE_TEST(suite, a_wayward_kernel_is_stopped, wayward);
    ADD_TEST(suite, threads_share_a_model);
    return suite;
}
