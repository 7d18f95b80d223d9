/* The resolvers that programs start from. */
#ifndef PLAIT_LITERT_REGISTER_H
#define PLAIT_LITERT_REGISTER_H

#include <tensorflow/lite/interpreter_builder.h>

namespace tflite {
namespace ops {
namespace builtin {

class BuiltinOpResolver : public MutableOpResolver {};
class BuiltinOpResolverWithXNNPACK : public BuiltinOpResolver {};
class BuiltinOpResolverWithoutDefaultDelegates : public BuiltinOpResolver {};

/* Register_ADD and the like, for programs that list the builtins they use. Each gives a kernel with
 * no functions, which stands for plait's own. */
#define TFL_REGISTER_(name, schema_name)                \
    inline TfLiteRegistration *Register_##schema_name() \
    {                                                   \
        static TfLiteRegistration kernel;               \
        return &kernel;                                 \
    }
TFL_BUILTIN_OPS(TFL_REGISTER_)

}
}
}

#endif
