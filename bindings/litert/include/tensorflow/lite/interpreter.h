/* tflite::Interpreter, over TfLiteInterpreter. InterpreterBuilder makes one. See c_api.h for when
 * pointers are valid, and plait/litert.h for the calls that the C API lacks. */
#ifndef PLAIT_LITERT_INTERPRETER_H
#define PLAIT_LITERT_INTERPRETER_H

/* Programs count on LiteRT's header to bring these in. */
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <tensorflow/lite/core/api/error_reporter.h>
#include <tensorflow/lite/signature_runner.h>
#include <tensorflow/lite/type_to_tflitetype.h>
#include <utility>

namespace tflite {

class Interpreter {
public:
    using TfLiteDelegatePtr = std::unique_ptr<TfLiteDelegate, void (*)(TfLiteDelegate *)>;

    /* Takes over `interpreter`. */
    Interpreter(TfLiteInterpreter *interpreter, ErrorReporter *reporter)
        : c_(interpreter), reporter_(reporter)
    {
        const int *inputs = TfLiteInterpreterInputTensorIndices(c_);
        const int *outputs = TfLiteInterpreterOutputTensorIndices(c_);
        const int *variables = plait_litert_variables(c_);
        inputs_.assign(inputs, inputs + TfLiteInterpreterGetInputTensorCount(c_));
        outputs_.assign(outputs, outputs + TfLiteInterpreterGetOutputTensorCount(c_));
        variables_.assign(variables, variables + TfLiteInterpreterGetVariableTensorCount(c_));
        while (const char *key = TfLiteInterpreterGetSignatureKey(c_, int(runners_.size())))
            runners_.emplace_back(TfLiteInterpreterGetSignatureRunner(c_, key), key);
        if (runners_.empty())
            runners_.emplace_back(TfLiteInterpreterGetSignatureRunner(c_, nullptr), "");
    }

    Interpreter(const Interpreter &) = delete;
    Interpreter &operator=(const Interpreter &) = delete;
    ~Interpreter() { TfLiteInterpreterDelete(c_); }

    TfLiteInterpreter *c_interpreter() const { return c_; }
    ErrorReporter *error_reporter() const { return reporter_; }

    /* Tensors. An `index` is one of all the tensors, and a `position` one of the inputs or outputs.
     */

    size_t tensors_size() const { return plait_litert_tensor_count(c_); }
    size_t nodes_size() const { return plait_litert_operator_count(c_); }
    const std::vector<int> &inputs() const { return inputs_; }
    const std::vector<int> &outputs() const { return outputs_; }
    const std::vector<int> &variables() const { return variables_; }
    const char *GetInputName(int position) const { return input_tensor(size_t(position))->name; }
    const char *GetOutputName(int position) const { return output_tensor(size_t(position))->name; }

    TfLiteTensor *tensor(int index) const { return TfLiteInterpreterGetTensor(c_, index); }

    TfLiteTensor *input_tensor(size_t position) const
    {
        return TfLiteInterpreterGetInputTensor(c_, int(position));
    }

    TfLiteTensor *output_tensor(size_t position) const
    {
        return const_cast<TfLiteTensor *>(TfLiteInterpreterGetOutputTensor(c_, int(position)));
    }

    /* NULL unless T is the tensor's type. */
    template <class T> T *typed_tensor(int index) const { return DataOf<T>(tensor(index)); }

    template <class T> T *typed_input_tensor(int position) const
    {
        return DataOf<T>(input_tensor(size_t(position)));
    }

    template <class T> T *typed_output_tensor(int position) const
    {
        return DataOf<T>(output_tensor(size_t(position)));
    }

    TfLiteStatus ResizeInputTensor(int index, const std::vector<int> &dims)
    {
        return plait_litert_resize(c_, index, dims.data(), int(dims.size()), false);
    }

    TfLiteStatus ResizeInputTensorStrict(int index, const std::vector<int> &dims)
    {
        return plait_litert_resize(c_, index, dims.data(), int(dims.size()), true);
    }

    TfLiteStatus SetOutputs(std::vector<int> indices)
    {
        TF_LITE_ENSURE_STATUS(plait_litert_set_outputs(c_, indices.data(), int(indices.size())));
        outputs_ = std::move(indices);
        return kTfLiteOk;
    }

    TfLiteStatus SetCustomAllocationForTensor(int index, const TfLiteCustomAllocation &memory,
                                              int64_t flags = 0)
    {
        return TfLiteInterpreterSetCustomAllocationForTensor(c_, index, &memory, flags);
    }

    TfLiteStatus EnsureTensorDataIsReadable(int index)
    {
        return TfLiteInterpreterEnsureTensorDataIsReadable(c_, index);
    }

    /* Running. */

    TfLiteStatus AllocateTensors() { return TfLiteInterpreterAllocateTensors(c_); }
    TfLiteStatus Invoke() { return TfLiteInterpreterInvoke(c_); }
    TfLiteStatus ResetVariableTensors() { return TfLiteInterpreterResetVariableTensors(c_); }
    /* Cancel always works, without this. */
    TfLiteStatus EnableCancellation() { return kTfLiteOk; }
    TfLiteStatus Cancel() { return TfLiteInterpreterCancel(c_); }

    void SetCancellationFunction(void *data, bool (*is_cancelled)(void *data))
    {
        plait_litert_interrupt(c_, is_cancelled, data);
    }

    /* Backends. */

    TfLiteStatus SetNumThreads(int threads) { return plait_litert_set_threads(c_, threads); }
    bool GetAllowFp16PrecisionForFp32() const { return allows_fp16_; }

    void SetAllowFp16PrecisionForFp32(bool allow)
    {
        if (allow != allows_fp16_ && plait_litert_allow_fp16(c_, allow) == kTfLiteOk)
            allows_fp16_ = allow;
    }

    TfLiteStatus ModifyGraphWithDelegate(TfLiteDelegate *delegate)
    {
        return TfLiteInterpreterModifyGraphWithDelegate(c_, delegate);
    }

    /* The interpreter has no further need of the delegate. */
    template <class Delegate, class Deleter>
    TfLiteStatus ModifyGraphWithDelegate(std::unique_ptr<Delegate, Deleter> delegate)
    {
        return ModifyGraphWithDelegate(delegate.get());
    }

    /* These change nothing. */
    void UseNNAPI(bool) {}
    void SetAllowBufferHandleOutput(bool) {}

    /* Signatures. */

    std::vector<const std::string *> signature_keys() const
    {
        std::vector<const std::string *> keys;
        for (int i = 0; i < TfLiteInterpreterGetSignatureCount(c_); i++)
            keys.push_back(&runners_[size_t(i)].signature_key());
        return keys;
    }

    /* NULL for a key that there is not. A NULL key means the first. */
    SignatureRunner *GetSignatureRunner(const char *key) const
    {
        for (SignatureRunner &runner : runners_)
            if (!key || runner.signature_key() == key)
                return &runner;
        return nullptr;
    }

    TfLiteTensor *input_tensor_by_signature(const char *name, const char *key) const
    {
        SignatureRunner *runner = GetSignatureRunner(key);
        return runner ? runner->input_tensor(name) : nullptr;
    }

    const TfLiteTensor *output_tensor_by_signature(const char *name, const char *key) const
    {
        SignatureRunner *runner = GetSignatureRunner(key);
        return runner ? runner->output_tensor(name) : nullptr;
    }

    /* The index of each name's tensor, in the signature's subgraph. */
    const std::map<std::string, uint32_t> &signature_inputs(const char *key) const
    {
        SignatureRunner *runner = GetSignatureRunner(key);
        return runner ? runner->input_indices() : no_indices_;
    }

    const std::map<std::string, uint32_t> &signature_outputs(const char *key) const
    {
        SignatureRunner *runner = GetSignatureRunner(key);
        return runner ? runner->output_indices() : no_indices_;
    }

private:
    template <class T> static T *DataOf(const TfLiteTensor *tensor)
    {
        using Element = typename std::remove_const<T>::type;
        const bool fits = tensor && tensor->type == typeToTfLiteType<Element>();
        return fits ? static_cast<T *>(tensor->data.data) : nullptr;
    }

    TfLiteInterpreter *c_;
    ErrorReporter *reporter_;
    std::vector<int> inputs_, outputs_, variables_;
    mutable std::vector<SignatureRunner> runners_;
    std::map<std::string, uint32_t> no_indices_;
    bool allows_fp16_ = false;
};

}

#endif
