/* tflite::SignatureRunner, over TfLiteSignatureRunner. Its interpreter owns it. */
#ifndef PLAIT_LITERT_SIGNATURE_RUNNER_H
#define PLAIT_LITERT_SIGNATURE_RUNNER_H

#include <map>
#include <plait/litert.h>
#include <string>
#include <vector>

namespace tflite {

class SignatureRunner {
public:
    SignatureRunner(TfLiteSignatureRunner *runner, const char *key) : runner_(runner), key_(key)
    {
        while (const char *name = TfLiteSignatureRunnerGetInputName(runner, int(inputs_.size())))
            inputs_.push_back(name);
        while (const char *name = TfLiteSignatureRunnerGetOutputName(runner, int(outputs_.size())))
            outputs_.push_back(name);
        for (const char *name : inputs_)
            input_indices_[name] = uint32_t(plait_litert_runner_index(runner, input_tensor(name)));
        for (const char *name : outputs_)
            output_indices_[name] =
                uint32_t(plait_litert_runner_index(runner, output_tensor(name)));
    }

    const std::string &signature_key() const { return key_; }
    size_t input_size() const { return inputs_.size(); }
    size_t output_size() const { return outputs_.size(); }
    const std::vector<const char *> &input_names() const { return inputs_; }
    const std::vector<const char *> &output_names() const { return outputs_; }
    const std::map<std::string, uint32_t> &input_indices() const { return input_indices_; }
    const std::map<std::string, uint32_t> &output_indices() const { return output_indices_; }

    TfLiteTensor *input_tensor(const char *name)
    {
        return TfLiteSignatureRunnerGetInputTensor(runner_, name);
    }

    const TfLiteTensor *output_tensor(const char *name) const
    {
        return TfLiteSignatureRunnerGetOutputTensor(runner_, name);
    }

    TfLiteStatus ResizeInputTensor(const char *name, const std::vector<int> &dims)
    {
        return plait_litert_runner_resize(runner_, name, dims.data(), int(dims.size()));
    }

    TfLiteStatus ResizeInputTensorStrict(const char *name, const std::vector<int> &dims)
    {
        return TfLiteSignatureRunnerResizeInputTensor(runner_, name, dims.data(), int(dims.size()));
    }

    /* An input and an output may be lent the same memory, as for a key-value cache. */
    TfLiteStatus SetCustomAllocationForInputTensor(const char *name,
                                                   const TfLiteCustomAllocation &memory,
                                                   int64_t flags = 0)
    {
        return plait_litert_runner_lend(runner_, input_tensor(name), &memory, flags);
    }

    TfLiteStatus SetCustomAllocationForOutputTensor(const char *name,
                                                    const TfLiteCustomAllocation &memory,
                                                    int64_t flags = 0)
    {
        return plait_litert_runner_lend(runner_, output_tensor(name), &memory, flags);
    }

    TfLiteStatus AllocateTensors() { return TfLiteSignatureRunnerAllocateTensors(runner_); }
    TfLiteStatus Invoke() { return TfLiteSignatureRunnerInvoke(runner_); }
    TfLiteStatus Cancel() { return TfLiteSignatureRunnerCancel(runner_); }

private:
    TfLiteSignatureRunner *runner_;
    std::string key_;
    std::vector<const char *> inputs_, outputs_;
    std::map<std::string, uint32_t> input_indices_, output_indices_;
};

}

#endif
