/* LiteRT's experimental C API, on plait. */
#ifndef PLAIT_LITERT_C_API_EXPERIMENTAL_H
#define PLAIT_LITERT_C_API_EXPERIMENTAL_H

#include <tensorflow/lite/c/c_api.h>
#include <tensorflow/lite/c/common.h>

/* Indices for TfLiteInterpreterGetTensor, or -1. */
TFL_API int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter *interpreter,
                                                     int32_t position);
TFL_API int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter *interpreter,
                                                      int32_t position);

/* Variable tensors, such as an LSTM's state. They may be read and written between runs. Resource
 * variables and hash tables are not among them. */
TFL_API int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter *interpreter);
TFL_API TfLiteTensor *TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter *interpreter,
                                                         int32_t position);
TFL_API TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter *interpreter);

/* Lends memory to an input or an output. Allocating tensors checks that it is enough. */
TFL_API TfLiteStatus TfLiteInterpreterSetCustomAllocationForTensor(
    TfLiteInterpreter *interpreter, int index, const TfLiteCustomAllocation *allocation,
    int64_t flags);
TFL_API TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner *runner);

/* Kernels. The last one of a name serves every version of that custom operator, unless plait has
 * the operator itself. Builtin operators are always plait's: creating an interpreter fails if its
 * model has one for which the program gives a kernel. */

TFL_API void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions *options,
                                                 const char *name,
                                                 const TfLiteRegistration *registration,
                                                 int32_t min_version, int32_t max_version);
TFL_API void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions *options,
                                                  TfLiteBuiltinOperator code,
                                                  const TfLiteRegistration *registration,
                                                  int32_t min_version, int32_t max_version);
/* The same as TfLiteInterpreterCreate. */
TFL_API TfLiteInterpreter *
TfLiteInterpreterCreateWithSelectedOps(const TfLiteModel *model,
                                       const TfLiteInterpreterOptions *options);

/* Functions that find kernels, or return NULL. They are called while an interpreter is created, and
 * asked for version 1. Each of these calls replaces the others'. */

TFL_API void TfLiteInterpreterOptionsSetOpResolver(
    TfLiteInterpreterOptions *options,
    const TfLiteRegistration *(*find_builtin)(void *user_data, TfLiteBuiltinOperator, int version),
    const TfLiteRegistration *(*find_custom)(void *user_data, const char *name, int version),
    void *user_data);
TFL_API void TfLiteInterpreterOptionsSetOpResolverV1(
    TfLiteInterpreterOptions *options,
    const TfLiteRegistration_V1 *(*find_builtin)(void *, TfLiteBuiltinOperator, int),
    const TfLiteRegistration_V1 *(*find_custom)(void *, const char *, int), void *user_data);
TFL_API void TfLiteInterpreterOptionsSetOpResolverV2(
    TfLiteInterpreterOptions *options,
    const TfLiteRegistration_V2 *(*find_builtin)(void *, TfLiteBuiltinOperator, int),
    const TfLiteRegistration_V2 *(*find_custom)(void *, const char *, int), void *user_data);
TFL_API void TfLiteInterpreterOptionsSetOpResolverV3(
    TfLiteInterpreterOptions *options,
    const TfLiteRegistration_V3 *(*find_builtin)(void *, TfLiteBuiltinOperator, int),
    const TfLiteRegistration_V3 *(*find_custom)(void *, const char *, int), void *user_data);
TFL_API void TfLiteInterpreterOptionsSetOpResolverExternal(
    TfLiteInterpreterOptions *options, const TfLiteOperator *(*find_builtin_op)(void *, int, int),
    const TfLiteOperator *(*find_custom_op)(void *, const char *, int), void *user_data);
/* The first two are asked first. */
TFL_API void TfLiteInterpreterOptionsSetOpResolverExternalWithFallback(
    TfLiteInterpreterOptions *options, const TfLiteOperator *(*find_builtin_op)(void *, int, int),
    const TfLiteOperator *(*find_custom_op)(void *, const char *, int),
    const TfLiteRegistration *(*find_builtin)(void *, TfLiteBuiltinOperator, int),
    const TfLiteRegistration *(*find_custom)(void *, const char *, int), void *user_data);

/* Delegates. */

/* Tensors keep their shapes and data. A delegate that this library did not make gives
 * kTfLiteDelegateError, and a change once a model with state has run, kTfLiteApplicationError.
 * After either, the interpreter works as before. */
TFL_API TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(const TfLiteInterpreter *interpreter,
                                                              TfLiteDelegate *delegate);

/* Tensors are always in the host's memory, so none has a handle, and setting one fails. */
TFL_API TfLiteStatus TfLiteInterpreterSetBufferHandle(TfLiteInterpreter *interpreter,
                                                      TfLiteTensor *tensor,
                                                      TfLiteBufferHandle handle,
                                                      TfLiteOpaqueDelegate *delegate);
TFL_API TfLiteStatus TfLiteInterpreterGetBufferHandle(TfLiteInterpreter *interpreter, int index,
                                                      TfLiteBufferHandle *handle,
                                                      TfLiteOpaqueDelegate **delegate);
TFL_API TfLiteStatus TfLiteInterpreterEnsureTensorDataIsReadable(TfLiteInterpreter *interpreter,
                                                                 int index);

/* These change nothing. */
struct TfLiteTelemetryProfilerStruct;
TFL_API void TfLiteSetAllowBufferHandleOutput(const TfLiteInterpreter *interpreter, bool allow);
TFL_API void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions *options, bool enable);
TFL_API void TfLiteInterpreterOptionsSetEnableDelegateFallback(TfLiteInterpreterOptions *options,
                                                               bool enable);
TFL_API void
TfLiteInterpreterOptionsSetTelemetryProfiler(TfLiteInterpreterOptions *options,
                                             struct TfLiteTelemetryProfilerStruct *profiler);

#endif
