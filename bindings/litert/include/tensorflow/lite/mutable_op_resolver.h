/* Collections of kernels. Only those of custom operators matter: the builtins are plait's, whatever
 * a resolver lists. */
#ifndef PLAIT_LITERT_MUTABLE_OP_RESOLVER_H
#define PLAIT_LITERT_MUTABLE_OP_RESOLVER_H

#include <plait/litert.h>

namespace tflite {

#define TFL_SCHEMA_CODE_(name, schema_name) BuiltinOperator_##schema_name,
enum BuiltinOperator { TFL_BUILTIN_OPS(TFL_SCHEMA_CODE_) };

class OpResolver {
public:
    virtual ~OpResolver() = default;
    virtual const TfLiteRegistration *FindOp(BuiltinOperator code, int version) const = 0;
    virtual const TfLiteRegistration *FindOp(const char *name, int version) const = 0;
};

/* plait_litert_resolver_new makes one with no virtual functions, for the Add functions alone. */
class MutableOpResolver : public OpResolver {
public:
    MutableOpResolver() : kernels_(TfLiteInterpreterOptionsCreate()) {}
    MutableOpResolver(const MutableOpResolver &other) : MutableOpResolver() { AddAll(other); }
    ~MutableOpResolver() override { TfLiteInterpreterOptionsDelete(kernels_); }

    MutableOpResolver &operator=(const MutableOpResolver &other)
    {
        TfLiteInterpreterOptions *copy = TfLiteInterpreterOptionsCopy(other.kernels_);
        TfLiteInterpreterOptionsDelete(kernels_);
        kernels_ = copy;
        return *this;
    }

    const TfLiteRegistration *FindOp(BuiltinOperator code, int) const override
    {
        return plait_litert_find_kernel(kernels_, static_cast<TfLiteBuiltinOperator>(code),
                                        nullptr);
    }

    const TfLiteRegistration *FindOp(const char *name, int) const override
    {
        return plait_litert_find_kernel(kernels_, kTfLiteBuiltinCustom, name);
    }

    void AddBuiltin(BuiltinOperator code, const TfLiteRegistration *kernel, int min_version = 1,
                    int max_version = 1)
    {
        TfLiteInterpreterOptionsAddBuiltinOp(kernels_, static_cast<TfLiteBuiltinOperator>(code),
                                             kernel, min_version, max_version);
    }

    void AddCustom(const char *name, const TfLiteRegistration *kernel, int min_version = 1,
                   int max_version = 1)
    {
        TfLiteInterpreterOptionsAddCustomOp(kernels_, name, kernel, min_version, max_version);
    }

    void AddAll(const MutableOpResolver &other)
    {
        plait_litert_add_kernels(kernels_, other.kernels_);
    }

    friend void AddOp(MutableOpResolver *resolver, const TfLiteOperator *op);

private:
    TfLiteInterpreterOptions *kernels_;
};

inline void AddOp(MutableOpResolver *resolver, const TfLiteOperator *op)
{
    TfLiteInterpreterOptionsAddOperator(resolver->kernels_, const_cast<TfLiteOperator *>(op));
}

}

#endif
