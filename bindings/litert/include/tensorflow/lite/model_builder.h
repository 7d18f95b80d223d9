/* tflite::FlatBufferModel, over TfLiteModel. */
#ifndef PLAIT_LITERT_MODEL_BUILDER_H
#define PLAIT_LITERT_MODEL_BUILDER_H

#include <memory>
#include <plait/litert.h>
#include <tensorflow/lite/core/api/error_reporter.h>

namespace tflite {

/* Every model is verified, so the forms with Verify are the same as those without. Each gives NULL
 * if it fails. A buffer and a reporter must outlive the interpreters. */
class FlatBufferModel {
public:
    using Pointer = std::unique_ptr<FlatBufferModel>;

    static Pointer BuildFromFile(const char *path, ErrorReporter *reporter = nullptr)
    {
        reporter = reporter ? reporter : DefaultErrorReporter();
        return Adopt(TfLiteModelCreateFromFileWithErrorReporter(path, detail::ReportTo, reporter),
                     reporter);
    }

    static Pointer BuildFromBuffer(const char *data, size_t bytes,
                                   ErrorReporter *reporter = nullptr)
    {
        reporter = reporter ? reporter : DefaultErrorReporter();
        return Adopt(TfLiteModelCreateWithErrorReporter(data, bytes, detail::ReportTo, reporter),
                     reporter);
    }

    /* plait takes no further verifier. */
    static Pointer VerifyAndBuildFromFile(const char *path, std::nullptr_t = nullptr,
                                          ErrorReporter *reporter = nullptr)
    {
        return BuildFromFile(path, reporter);
    }

    static Pointer VerifyAndBuildFromBuffer(const char *data, size_t bytes,
                                            std::nullptr_t = nullptr,
                                            ErrorReporter *reporter = nullptr)
    {
        return BuildFromBuffer(data, bytes, reporter);
    }

    FlatBufferModel(const FlatBufferModel &) = delete;
    FlatBufferModel &operator=(const FlatBufferModel &) = delete;
    ~FlatBufferModel() { TfLiteModelDelete(model_); }

    bool initialized() const { return true; }
    bool CheckModelIdentifier() const { return true; }
    ErrorReporter *error_reporter() const { return reporter_; }
    /* LiteRT gives the FlatBuffer here. This serves InterpreterBuilder all the same. */
    const FlatBufferModel *GetModel() const { return this; }
    const TfLiteModel *c_model() const { return model_; }

private:
    FlatBufferModel(TfLiteModel *model, ErrorReporter *reporter)
        : model_(model), reporter_(reporter)
    {
    }

    static Pointer Adopt(TfLiteModel *model, ErrorReporter *reporter)
    {
        return Pointer(model ? new FlatBufferModel(model, reporter) : nullptr);
    }

    TfLiteModel *model_;
    ErrorReporter *reporter_;
};

}

#endif
