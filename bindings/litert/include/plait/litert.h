/* What plait adds to LiteRT's C API, so that the C++ classes and the Python package need nothing
 * else. LiteRT's own library has none of it. */
#ifndef PLAIT_LITERT_H
#define PLAIT_LITERT_H

#include <plait/plait.h>
#include <tensorflow/lite/c/c_api_experimental.h>

/* The kernel that the options were given for a custom operator's name or, if that is NULL, for a
 * builtin's code; or NULL. It lasts as long as the options. */
PLAIT_API const TfLiteRegistration *
plait_litert_find_kernel(const TfLiteInterpreterOptions *options, TfLiteBuiltinOperator code,
                         const char *name);
PLAIT_API void plait_litert_add_kernels(TfLiteInterpreterOptions *options,
                                        const TfLiteInterpreterOptions *from);
/* Gives every tensor that the main subgraph computes its data. Little is then fused. */
PLAIT_API void plait_litert_preserve_all_tensors(TfLiteInterpreterOptions *options, bool preserve);

/* The model of plait.h, for its tensors, operators and metadata. */
PLAIT_API const plait_model *plait_litert_model(const TfLiteModel *model);
/* The session, for inspect.h, with the signature chosen that was last used. Changing the threads,
 * the precision or the delegate replaces it. */
PLAIT_API plait_session *plait_litert_session(const TfLiteInterpreter *interpreter);

/* Once a model with state has run, these two change nothing. */
PLAIT_API TfLiteStatus plait_litert_set_threads(TfLiteInterpreter *interpreter, int threads);
PLAIT_API TfLiteStatus plait_litert_allow_fp16(TfLiteInterpreter *interpreter, bool allow);
/* As plait_session_interrupt. */
PLAIT_API void plait_litert_interrupt(TfLiteInterpreter *interpreter, bool (*poll)(void *context),
                                      void *context);

/* Resizes an input or a variable of the main subgraph; if `strict`, only in its open sizes. For a
 * tensor that is computed it does nothing, since that shape follows. */
PLAIT_API TfLiteStatus plait_litert_resize(TfLiteInterpreter *interpreter, int index,
                                           const int *dims, int rank, bool strict);
/* Makes these tensors the main subgraph's outputs. Tensors must then be allocated again. */
PLAIT_API TfLiteStatus plait_litert_set_outputs(TfLiteInterpreter *interpreter, const int *indices,
                                                int count);
PLAIT_API size_t plait_litert_tensor_count(const TfLiteInterpreter *interpreter);
PLAIT_API size_t plait_litert_operator_count(const TfLiteInterpreter *interpreter);
/* The indices of the variable tensors. */
PLAIT_API const int *plait_litert_variables(const TfLiteInterpreter *interpreter);

/* The index of one of the runner's tensors, in its subgraph; or -1 for NULL. */
PLAIT_API int plait_litert_runner_index(const TfLiteSignatureRunner *runner,
                                        const TfLiteTensor *tensor);
/* As TfLiteSignatureRunnerResizeInputTensor, in any size. */
PLAIT_API TfLiteStatus plait_litert_runner_resize(TfLiteSignatureRunner *runner, const char *name,
                                                  const int *dims, int rank);
/* As TfLiteInterpreterSetCustomAllocationForTensor, for one of the runner's tensors. */
PLAIT_API TfLiteStatus plait_litert_runner_lend(TfLiteSignatureRunner *runner,
                                                const TfLiteTensor *tensor,
                                                const TfLiteCustomAllocation *allocation,
                                                int64_t flags);

/* LiteRT's kernels for a model of plait.h. A resolver may be passed as a tflite::MutableOpResolver
 * * to code that calls its AddCustom. It must outlive the models of the settings that it is applied
 * to. Their kernels keep state, so each such model is for one session. */
PLAIT_API void *plait_litert_resolver_new(void);
PLAIT_API plait_status plait_litert_resolver_apply(void *resolver, plait_settings *settings,
                                                   plait_error *err);
PLAIT_API void plait_litert_resolver_free(void *resolver);

#endif
