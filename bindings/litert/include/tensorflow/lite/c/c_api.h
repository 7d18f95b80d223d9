/* LiteRT's stable C API, on plait.
 *
 * A function that makes something returns NULL if it fails, and each Delete takes NULL. The reason
 * for a failure goes to the error reporter, or without one to standard error. An interpreter is for
 * one thread at a time. A model may serve any number of them, which then share its packed weights.
 */
#ifndef PLAIT_LITERT_C_API_H
#define PLAIT_LITERT_C_API_H

#include <stdlib.h>
#include <tensorflow/lite/builtin_ops.h>
#include <tensorflow/lite/c/c_api_types.h>

typedef struct TfLiteModel TfLiteModel;
typedef struct TfLiteInterpreterOptions TfLiteInterpreterOptions;
typedef struct TfLiteInterpreter TfLiteInterpreter;
typedef struct TfLiteSignatureRunner TfLiteSignatureRunner;

typedef void TfLiteReporterFunction(void *user_data, const char *format, va_list arguments);

/* The release of LiteRT whose interface this is, and not plait's own version. */
TFL_API const char *TfLiteVersion(void);
TFL_API const char *TfLiteExtensionApisVersion(void);
TFL_API int TfLiteSchemaVersion(void);

/* Models. One may be deleted before its interpreters, but `data` must outlive them all. */

TFL_API TfLiteModel *TfLiteModelCreate(const void *data, size_t bytes);
TFL_API TfLiteModel *TfLiteModelCreateWithErrorReporter(const void *data, size_t bytes,
                                                        TfLiteReporterFunction *reporter,
                                                        void *user_data);
TFL_API TfLiteModel *TfLiteModelCreateFromFile(const char *path);
TFL_API TfLiteModel *TfLiteModelCreateFromFileWithErrorReporter(const char *path,
                                                                TfLiteReporterFunction *reporter,
                                                                void *user_data);
TFL_API void TfLiteModelDelete(TfLiteModel *model);

/* Options. An interpreter takes a copy. */

TFL_API TfLiteInterpreterOptions *TfLiteInterpreterOptionsCreate(void);
TFL_API TfLiteInterpreterOptions *
TfLiteInterpreterOptionsCopy(const TfLiteInterpreterOptions *from);
TFL_API void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions *options);
/* With -1, as at first, there is one thread unless plait's settings give a number. */
TFL_API void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions *options,
                                                   int32_t threads);
/* The first one chooses the backends. With one that this library did not make, creating the
 * interpreter fails. */
TFL_API void TfLiteInterpreterOptionsAddDelegate(TfLiteInterpreterOptions *options,
                                                 TfLiteOpaqueDelegate *delegate);
TFL_API void TfLiteInterpreterOptionsSetErrorReporter(TfLiteInterpreterOptions *options,
                                                      TfLiteReporterFunction *reporter,
                                                      void *user_data);
/* `op` must outlive the interpreters. */
TFL_API void TfLiteInterpreterOptionsAddOperator(TfLiteInterpreterOptions *options,
                                                 TfLiteOperator *op);
TFL_API TfLiteStatus TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions *options,
                                                                bool enable);

/* Interpreters.
 *
 * A TfLiteTensor lasts as long as its interpreter. The data of an input or an output is NULL until
 * tensors are allocated. It then stays where it is until a resize, or until a run gives an output a
 * size that depends on values. Runs leave the inputs as they are. */

/* `options` may be NULL. */
TFL_API TfLiteInterpreter *TfLiteInterpreterCreate(const TfLiteModel *model,
                                                   const TfLiteInterpreterOptions *options);
TFL_API void TfLiteInterpreterDelete(TfLiteInterpreter *interpreter);

TFL_API int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter *interpreter);
TFL_API int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter *interpreter);
/* Each is NULL for a position that there is not. */
TFL_API TfLiteTensor *TfLiteInterpreterGetInputTensor(const TfLiteInterpreter *interpreter,
                                                      int32_t position);
TFL_API const TfLiteTensor *TfLiteInterpreterGetOutputTensor(const TfLiteInterpreter *interpreter,
                                                             int32_t position);
/* Indices for TfLiteInterpreterGetTensor. */
TFL_API const int *TfLiteInterpreterInputTensorIndices(const TfLiteInterpreter *interpreter);
TFL_API const int *TfLiteInterpreterOutputTensorIndices(const TfLiteInterpreter *interpreter);
/* Any tensor of the main subgraph. Inputs, outputs, variables and constants have data. */
TFL_API TfLiteTensor *TfLiteInterpreterGetTensor(const TfLiteInterpreter *interpreter, int index);

/* After a change of shape, tensors must be allocated again. */
TFL_API TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter *interpreter,
                                                        int32_t position, const int *dims,
                                                        int32_t rank);
/* Compiles for the present shapes and resets the variable tensors, unless nothing has changed. */
TFL_API TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter *interpreter);
TFL_API TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter *interpreter);
/* From any thread: the run in progress returns kTfLiteCancelled. The options must allow it. */
TFL_API TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter *interpreter);

/* Signatures. Their inputs and outputs are listed in the order of their names. A runner shares
 * tensors and state with its interpreter, and is of no use without it. */

TFL_API int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter *interpreter);
TFL_API const char *TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter *interpreter,
                                                     int32_t position);
/* A NULL key means the first signature, or if there is none, the main subgraph. */
TFL_API TfLiteSignatureRunner *
TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter *interpreter, const char *key);
TFL_API void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner *runner);

TFL_API size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner *runner);
TFL_API size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner *runner);
TFL_API const char *TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner *runner,
                                                      int32_t position);
TFL_API const char *TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner *runner,
                                                       int32_t position);
TFL_API TfLiteTensor *TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner *runner,
                                                          const char *name);
TFL_API const TfLiteTensor *
TfLiteSignatureRunnerGetOutputTensor(const TfLiteSignatureRunner *runner, const char *name);
/* Only the sizes that the model leaves open may change. */
TFL_API TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner *runner,
                                                            const char *name, const int *dims,
                                                            int32_t rank);
TFL_API TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner *runner);
TFL_API TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner *runner);

/* Tensors. A copy must be of exactly the tensor's bytes. */

TFL_API TfLiteType TfLiteTensorType(const TfLiteTensor *tensor);
TFL_API int32_t TfLiteTensorNumDims(const TfLiteTensor *tensor);
TFL_API int32_t TfLiteTensorDim(const TfLiteTensor *tensor, int32_t axis);
TFL_API size_t TfLiteTensorByteSize(const TfLiteTensor *tensor);
TFL_API void *TfLiteTensorData(const TfLiteTensor *tensor);
TFL_API const char *TfLiteTensorName(const TfLiteTensor *tensor);
TFL_API TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor *tensor);
TFL_API TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor *tensor, const void *from,
                                                size_t bytes);
TFL_API TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor *tensor, void *to, size_t bytes);

/* Kernels that use the functions of c_api_opaque.h, and no struct. Their four functions are those
 * of a TfLiteRegistration. The forms WithData are also given `user_data`. */

TFL_API TfLiteOperator *TfLiteOperatorCreateWithData(TfLiteBuiltinOperator code, const char *name,
                                                     int version, void *user_data);
/* LiteRT 2.17 has three parameters, and later releases add `user_data`. Either call works. */
TFL_API TfLiteOperator *TfLiteOperatorCreate(TfLiteBuiltinOperator code, const char *name,
                                             int version, void *user_data);
#define TfLiteOperatorCreate(...) TFL_OPERATOR_CREATE_(__VA_ARGS__, NULL, NULL)
#define TFL_OPERATOR_CREATE_(code, name, version, user_data, ...) \
    (TfLiteOperatorCreate)(code, name, version, user_data)
TFL_API void TfLiteOperatorDelete(TfLiteOperator *op);

TFL_API TfLiteBuiltinOperator TfLiteOperatorGetBuiltInCode(const TfLiteOperator *op);
TFL_API const char *TfLiteOperatorGetCustomName(const TfLiteOperator *op);
TFL_API int TfLiteOperatorGetVersion(const TfLiteOperator *op);
TFL_API void *TfLiteOperatorGetUserData(const TfLiteOperator *op);

typedef void *TfLiteInitFunction(TfLiteOpaqueContext *, const char *options, size_t bytes);
typedef void TfLiteFreeFunction(TfLiteOpaqueContext *, void *node_data);
typedef TfLiteStatus TfLiteNodeFunction(TfLiteOpaqueContext *, TfLiteOpaqueNode *);
TFL_API void TfLiteOperatorSetInit(TfLiteOperator *op, TfLiteInitFunction *function);
TFL_API void TfLiteOperatorSetFree(TfLiteOperator *op, TfLiteFreeFunction *function);
TFL_API void TfLiteOperatorSetPrepare(TfLiteOperator *op, TfLiteNodeFunction *function);
TFL_API void TfLiteOperatorSetInvoke(TfLiteOperator *op, TfLiteNodeFunction *function);

typedef void *TfLiteInitWithData(void *user_data, TfLiteOpaqueContext *, const char *options,
                                 size_t bytes);
typedef void TfLiteFreeWithData(void *user_data, TfLiteOpaqueContext *, void *node_data);
typedef TfLiteStatus TfLiteNodeWithData(void *user_data, TfLiteOpaqueContext *, TfLiteOpaqueNode *);
TFL_API TfLiteStatus TfLiteOperatorSetInitWithData(TfLiteOperator *op,
                                                   TfLiteInitWithData *function);
TFL_API TfLiteStatus TfLiteOperatorSetFreeWithData(TfLiteOperator *op,
                                                   TfLiteFreeWithData *function);
TFL_API TfLiteStatus TfLiteOperatorSetPrepareWithData(TfLiteOperator *op,
                                                      TfLiteNodeWithData *function);
TFL_API TfLiteStatus TfLiteOperatorSetInvokeWithData(TfLiteOperator *op,
                                                     TfLiteNodeWithData *function);

/* These offer what plait has no use for, and change nothing. */
TFL_API void TfLiteOperatorSetInplaceOperator(TfLiteOperator *op, uint64_t flags);
TFL_API void TfLiteOperatorSetAsyncKernel(
    TfLiteOperator *op,
    struct TfLiteAsyncKernel *(*function)(TfLiteOpaqueContext *, TfLiteOpaqueNode *));
TFL_API TfLiteStatus TfLiteOperatorSetAsyncKernelWithData(
    TfLiteOperator *op,
    struct TfLiteAsyncKernel *(*function)(void *user_data, TfLiteOpaqueContext *,
                                          TfLiteOpaqueNode *));

#endif
