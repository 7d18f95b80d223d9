/* tflite::InterpreterBuilder, over TfLiteInterpreterOptions. */
#ifndef PLAIT_LITERT_INTERPRETER_BUILDER_H
#define PLAIT_LITERT_INTERPRETER_BUILDER_H

#include <tensorflow/lite/interpreter.h>
#include <tensorflow/lite/model_builder.h>
#include <tensorflow/lite/mutable_op_resolver.h>

namespace tflite {

class InterpreterOptions {
public:
    void SetPreserveAllTensors(bool preserve = true) { preserve_all_ = preserve; }
    bool GetPreserveAllTensors() const { return preserve_all_; }

    /* These tune LiteRT's own memory planner, and change nothing. */
    void SetEnsureDynamicTensorsAreReleased(bool = true) {}
    void OptimizeMemoryForLargeTensors(int = 0) {}

private:
    bool preserve_all_ = false;
};

/* The model and the resolver must outlive the builder. The interpreter needs neither. */
class InterpreterBuilder {
public:
    InterpreterBuilder(const FlatBufferModel &model, const OpResolver &resolver,
                       const InterpreterOptions *options = nullptr)
        : InterpreterBuilder(&model, resolver, model.error_reporter(), options)
    {
    }

    InterpreterBuilder(const FlatBufferModel *model, const OpResolver &resolver,
                       ErrorReporter *reporter = nullptr,
                       const InterpreterOptions *options = nullptr)
        : model_(model ? model->c_model() : nullptr),
          reporter_(reporter ? reporter : DefaultErrorReporter()),
          options_(TfLiteInterpreterOptionsCreate())
    {
        TfLiteInterpreterOptionsSetErrorReporter(options_, detail::ReportTo, reporter_);
        TfLiteInterpreterOptionsSetOpResolver(options_, FindBuiltin, FindCustom,
                                              const_cast<OpResolver *>(&resolver));
        TfLiteInterpreterOptionsEnableCancellation(options_, true);
        plait_litert_preserve_all_tensors(options_, options && options->GetPreserveAllTensors());
    }

    InterpreterBuilder(const InterpreterBuilder &) = delete;
    InterpreterBuilder &operator=(const InterpreterBuilder &) = delete;
    ~InterpreterBuilder() { TfLiteInterpreterOptionsDelete(options_); }

    TfLiteStatus SetNumThreads(int threads)
    {
        if (threads < -1) {
            reporter_->Report("the number of threads is %d, but must be -1 or more", threads);
            return kTfLiteError;
        }
        TfLiteInterpreterOptionsSetNumThreads(options_, threads);
        return kTfLiteOk;
    }

    void AddDelegate(TfLiteDelegate *delegate)
    {
        TfLiteInterpreterOptionsAddDelegate(options_, delegate);
    }

    /* Leaves `interpreter` empty if it fails. */
    TfLiteStatus operator()(std::unique_ptr<Interpreter> *interpreter)
    {
        TfLiteInterpreter *made = TfLiteInterpreterCreate(model_, options_);
        interpreter->reset(made ? new Interpreter(made, reporter_) : nullptr);
        return made ? kTfLiteOk : kTfLiteError;
    }

    TfLiteStatus operator()(std::unique_ptr<Interpreter> *interpreter, int threads)
    {
        interpreter->reset();
        TF_LITE_ENSURE_STATUS(SetNumThreads(threads));
        return (*this)(interpreter);
    }

private:
    static const TfLiteRegistration *FindBuiltin(void *resolver, TfLiteBuiltinOperator code,
                                                 int version)
    {
        return static_cast<OpResolver *>(resolver)->FindOp(BuiltinOperator(code), version);
    }

    static const TfLiteRegistration *FindCustom(void *resolver, const char *name, int version)
    {
        return static_cast<OpResolver *>(resolver)->FindOp(name, version);
    }

    const TfLiteModel *model_;
    ErrorReporter *reporter_;
    TfLiteInterpreterOptions *options_;
};

}

#endif
