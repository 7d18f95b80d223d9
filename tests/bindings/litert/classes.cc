// The C++ classes, used as LiteRT's programs use them, through both of its include paths.
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"
#include "tensorflow/lite/kernels/builtin_op_kernels.h"
#include "tensorflow/lite/kernels/kernel_util.h"
#include "tensorflow/lite/model.h"
#include "tensorflow/lite/string_util.h"
#include "tests/bindings/litert_models.h"
#include "tflite/core/interpreter.h"
#include "tflite/kernels/register.h"

#define CHECK(condition)                                                         \
    do {                                                                         \
        if (!(condition)) {                                                      \
            std::printf("%s:%d: %s is false\n", __FILE__, __LINE__, #condition); \
            std::exit(1);                                                        \
        }                                                                        \
    } while (0)
#define OK(call) CHECK((call) == kTfLiteOk)

namespace
{

using Interpreter = std::unique_ptr<tflite::Interpreter>;
using tflite::ops::builtin::BuiltinOpResolver;

struct Recorder : tflite::ErrorReporter {
    int Report(const char *format, va_list arguments) override
    {
        return std::vsnprintf(last, sizeof last, format, arguments);
    }

    char last[2048] = "";
} recorder;

Interpreter Build(model_bytes file, const tflite::OpResolver &resolver = BuiltinOpResolver(),
                  const tflite::InterpreterOptions *options = nullptr)
{
    auto model = tflite::FlatBufferModel::BuildFromBuffer(file.data, file.bytes, &recorder);
    Interpreter interpreter;
    OK(tflite::InterpreterBuilder(*model, resolver, options)(&interpreter));
    return interpreter;
}

void Run(const Interpreter &interpreter, std::vector<float> x)
{
    std::copy(x.begin(), x.end(), interpreter->typed_input_tensor<float>(0));
    OK(interpreter->Invoke());
}

bool Holds(const TfLiteTensor *tensor, std::vector<float> values)
{
    return values ==
           std::vector<float>(tensor->data.f, tensor->data.f + tflite::NumElements(tensor));
}

void CallsComeInAnyOrder()
{
    tflite::MutableOpResolver resolver;
    resolver.AddBuiltin(tflite::BuiltinOperator_ADD, tflite::ops::builtin::Register_ADD(), 1, 4);
    Interpreter interpreter = Build(shift_model(), resolver);
    CHECK(interpreter->tensors_size() == 4 && interpreter->nodes_size() == 2);
    CHECK(interpreter->outputs() == std::vector<int>{ 3 });
    CHECK(std::string(interpreter->GetInputName(0)) == "x");
    CHECK(interpreter->ResizeInputTensorStrict(0, { 2, 3 }) == kTfLiteError);
    CHECK(std::strstr(recorder.last, "axis 1 of 'x' is fixed at 2"));
    OK(interpreter->ResizeInputTensor(interpreter->inputs()[0], { 2, 2 }));
    OK(interpreter->ResizeInputTensor(interpreter->outputs()[0], { 2, 2 }));
    OK(interpreter->AllocateTensors());
    CHECK(!interpreter->typed_input_tensor<int32_t>(0) && interpreter->tensor(2)->bytes == 16);

    const float *y = interpreter->typed_output_tensor<float>(0);
    OK(interpreter->SetNumThreads(2));
    interpreter->SetAllowFp16PrecisionForFp32(true);
    OK(interpreter->ModifyGraphWithDelegate(tflite::Interpreter::TfLiteDelegatePtr(
        TfLiteXNNPackDelegateCreate(nullptr), TfLiteXNNPackDelegateDelete)));
    Run(interpreter, { 1, 2, 3, 4 });
    CHECK(y == interpreter->typed_tensor<float>(3) && y[0] == 9 && y[3] == 16);

    interpreter->SetCancellationFunction(nullptr, [](void *) { return true; });
    CHECK(interpreter->Invoke() == kTfLiteCancelled);
    CHECK(!tflite::FlatBufferModel::BuildFromFile("absent.tflite", &recorder));
    CHECK(std::strstr(recorder.last, "absent.tflite"));
}

void InnerTensorsAreKeptOrChosen()
{
    tflite::InterpreterOptions options;
    options.SetPreserveAllTensors();
    Interpreter interpreter = Build(shift_model(), BuiltinOpResolver(), &options);
    OK(interpreter->AllocateTensors());
    OK(interpreter->SetNumThreads(2));
    Run(interpreter, { 1, 2 });
    CHECK(Holds(interpreter->tensor(2), { -1, -2 }) &&
          Holds(interpreter->output_tensor(0), { 9, 18 }));
    CHECK(interpreter->outputs().size() == 1);

    interpreter = Build(shift_model());
    OK(interpreter->AllocateTensors());
    CHECK(interpreter->SetOutputs({ 9 }) == kTfLiteError);
    OK(interpreter->SetOutputs({ 2 }));
    OK(interpreter->AllocateTensors());
    Run(interpreter, { 3, 4 });
    CHECK(Holds(interpreter->output_tensor(0), { -3, -4 }) && !interpreter->typed_tensor<float>(3));
}

void SignaturesRunInLentMemory()
{
    Interpreter interpreter = Build(shift_model());
    CHECK(*interpreter->signature_keys().at(1) == "subtract" &&
          !interpreter->GetSignatureRunner("?"));
    CHECK(interpreter->signature_outputs("subtract").at("difference") == 3);
    tflite::SignatureRunner *runner = interpreter->GetSignatureRunner("subtract");
    alignas(64) float total[2] = { 10, 20 };
    OK(runner->SetCustomAllocationForInputTensor("first", { total, sizeof total }));
    OK(runner->SetCustomAllocationForOutputTensor("difference", { total, sizeof total }));
    OK(runner->AllocateTensors());
    std::fill_n(runner->input_tensor(runner->input_names()[1])->data.f, 2, 3.0F);
    OK(runner->Invoke());
    OK(runner->Invoke());
    CHECK(total[0] == 4 && total[1] == 14 && Holds(runner->output_tensor("negated"), { -7, -17 }));
}

void StateFollowsTheBatch()
{
    Interpreter interpreter = Build(sum_model());
    OK(interpreter->ResizeInputTensor(0, { 2, 1 }));
    OK(interpreter->ResizeInputTensor(interpreter->variables().at(0), { 2, 1 }));
    OK(interpreter->AllocateTensors());
    Run(interpreter, { 1, 2 });
    Run(interpreter, { 1, 2 });
    CHECK(Holds(interpreter->tensor(4), { 2, 4 }));
}

void StringsGoInAndOut()
{
    Interpreter interpreter = Build(strings_model());
    OK(interpreter->AllocateTensors());
    tflite::DynamicBuffer buffer;
    for (std::string word : { "one", "two", "three" })
        OK(buffer.AddString(word.data(), word.size()));
    buffer.WriteToTensor(interpreter->input_tensor(0), nullptr);
    OK(interpreter->Invoke());
    const tflite::StringRef first = tflite::GetString(interpreter->output_tensor(0), 0);
    CHECK(tflite::GetStringCount(interpreter->output_tensor(0)) == 2);
    CHECK(std::string(first.str, first.len) == "three");
}

// The output is the input's length, and is known once the kernel has prepared.
TfLiteStatus PrepareLength(TfLiteContext *context, TfLiteNode *node)
{
    const TfLiteTensor *x;
    TF_LITE_ENSURE_EQ(context, tflite::NumInputs(node), 1);
    TF_LITE_ENSURE_OK(context, tflite::GetInputSafe(context, node, 0, &x));
    TfLiteTensor *y = tflite::GetOutput(context, node, 0);
    tflite::SetTensorToPersistentRo(y);
    TF_LITE_ENSURE_STATUS(context->ResizeTensor(context, y, TfLiteIntArrayCreate(0)));
    *tflite::GetTensorData<float>(y) = float(tflite::SizeOfDimension(x, 0));
    return kTfLiteOk;
}

void Register(tflite::MutableOpResolver *resolver)
{
    TfLiteRegistration kernel = {};
    kernel.prepare = PrepareLength;
    kernel.invoke = [](TfLiteContext *, TfLiteNode *) { return kTfLiteOk; };
    resolver->AddCustom("Length", &kernel);
}

void ResolversHoldKernels()
{
    BuiltinOpResolver resolver;
    Register(&resolver);
    Interpreter interpreter = Build(one_custom_model("Length", 0), BuiltinOpResolver(resolver));
    for (int length : { 3, 2, 3 }) {
        OK(interpreter->ResizeInputTensor(0, { length }));
        OK(interpreter->AllocateTensors());
        OK(interpreter->Invoke());
        CHECK(Holds(interpreter->output_tensor(0), { -float(length) }));
    }
}

void KernelsServePlaitsOwnModels()
{
    void *resolver = plait_litert_resolver_new();
    Register(static_cast<tflite::MutableOpResolver *>(resolver));
    const model_bytes file = one_custom_model("Length", 0);
    plait_settings *settings;
    plait_model *model;
    plait_session *session;
    CHECK(!plait_settings_new(&settings, nullptr) &&
          !plait_litert_resolver_apply(resolver, settings, nullptr) &&
          !plait_model_from_memory(file.data, file.bytes, settings, &model, nullptr) &&
          !plait_session_new(model, &session, nullptr) && !plait_session_run(session, nullptr));
    CHECK(*static_cast<const float *>(plait_session_output_data(session, 0)) == -1);
    plait_session_free(session);
    plait_model_free(model);
    plait_settings_free(settings);
    plait_litert_resolver_free(resolver);
}

} // namespace

int main(int, char **argv)
{
    CallsComeInAnyOrder();
    InnerTensorsAreKeptOrChosen();
    SignaturesRunInLentMemory();
    StateFollowsTheBatch();
    StringsGoInAndOut();
    ResolversHoldKernels();
    KernelsServePlaitsOwnModels();
    std::printf("%s: all passed\n", argv[0]);
}
