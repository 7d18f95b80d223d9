/* What the functions of a TfLiteOperator may call. Each stands for the member of common.h, or the
 * function of c_api.h, that it is named after. */
#ifndef PLAIT_LITERT_C_API_OPAQUE_H
#define PLAIT_LITERT_C_API_OPAQUE_H

#include <tensorflow/lite/c/c_api.h>
#include <tensorflow/lite/c/common.h>

TFL_API TfLiteType TfLiteOpaqueTensorType(const TfLiteOpaqueTensor *tensor);
TFL_API int32_t TfLiteOpaqueTensorNumDims(const TfLiteOpaqueTensor *tensor);
TFL_API int32_t TfLiteOpaqueTensorDim(const TfLiteOpaqueTensor *tensor, int32_t axis);
/* The rank is -1 for a tensor with no `dims_signature`. */
TFL_API TfLiteStatus TfLiteOpaqueTensorGetNumDimsSignature(const TfLiteOpaqueTensor *tensor,
                                                           int32_t *rank);
TFL_API TfLiteStatus TfLiteOpaqueTensorGetDimSignature(const TfLiteOpaqueTensor *tensor,
                                                       int32_t axis, int32_t *size);
TFL_API int TfLiteOpaqueTensorIsVariable(const TfLiteOpaqueTensor *tensor);
TFL_API size_t TfLiteOpaqueTensorByteSize(const TfLiteOpaqueTensor *tensor);
TFL_API void *TfLiteOpaqueTensorData(const TfLiteOpaqueTensor *tensor);
TFL_API const char *TfLiteOpaqueTensorName(const TfLiteOpaqueTensor *tensor);
TFL_API TfLiteAllocationType TfLiteOpaqueTensorGetAllocationType(const TfLiteOpaqueTensor *tensor);
TFL_API void TfLiteOpaqueTensorSetAllocationTypeToDynamic(TfLiteOpaqueTensor *tensor);
TFL_API TfLiteQuantization TfLiteOpaqueTensorGetQuantization(const TfLiteOpaqueTensor *tensor);
TFL_API TfLiteQuantizationParams
TfLiteOpaqueTensorGetQuantizationParams(const TfLiteOpaqueTensor *tensor);
TFL_API TfLiteStatus TfLiteOpaqueTensorCopyFromBuffer(TfLiteOpaqueTensor *tensor, const void *from,
                                                      size_t bytes);
TFL_API TfLiteStatus TfLiteOpaqueTensorCopyToBuffer(const TfLiteOpaqueTensor *tensor, void *to,
                                                    size_t bytes);

/* Strings end in no zero byte. Writing makes the tensor a vector of them. */
TFL_API int TfLiteOpaqueTensorGetStringCount(const TfLiteOpaqueTensor *tensor);
TFL_API TfLiteStatus TfLiteOpaqueTensorGetString(const TfLiteOpaqueTensor *tensor, int position,
                                                 const char **text, int *length);
TFL_API TfLiteStatus TfLiteOpaqueTensorWriteStrings(TfLiteOpaqueTensor *tensor,
                                                    const char *const *texts, int count,
                                                    const int *lengths);
TFL_API TfLiteStatus TfLiteOpaqueTensorWriteString(TfLiteOpaqueTensor *tensor, const char *text,
                                                   int length);

/* For an operand that is absent or past the end, these give NULL and -1. */
TFL_API const TfLiteOpaqueTensor *TfLiteOpaqueNodeGetInput(const TfLiteOpaqueContext *context,
                                                           const TfLiteOpaqueNode *node,
                                                           int position);
TFL_API TfLiteOpaqueTensor *TfLiteOpaqueNodeGetOutput(TfLiteOpaqueContext *context,
                                                      const TfLiteOpaqueNode *node, int position);
TFL_API int TfLiteOpaqueNodeGetInputTensorIndex(const TfLiteOpaqueNode *node, int position);
TFL_API int TfLiteOpaqueNodeGetOutputTensorIndex(const TfLiteOpaqueNode *node, int position);

TFL_API int TfLiteOpaqueNodeNumberOfInputs(const TfLiteOpaqueNode *node);
TFL_API int TfLiteOpaqueNodeNumberOfOutputs(const TfLiteOpaqueNode *node);
TFL_API TfLiteStatus TfLiteOpaqueNodeInputs(const TfLiteOpaqueNode *node, const int **indices,
                                            int *count);
TFL_API TfLiteStatus TfLiteOpaqueNodeOutputs(const TfLiteOpaqueNode *node, const int **indices,
                                             int *count);
TFL_API TfLiteStatus TfLiteOpaqueNodeTemporaries(const TfLiteOpaqueNode *node, const int **indices,
                                                 int *count);
TFL_API TfLiteStatus TfLiteOpaqueNodeSetTemporaries(TfLiteOpaqueNode *node, const int *indices,
                                                    int count);
TFL_API void *TfLiteOpaqueNodeGetUserData(const TfLiteOpaqueNode *node);
TFL_API void *TfLiteOpaqueNodeGetBuiltinData(const TfLiteOpaqueNode *node);
TFL_API TfLiteStatus TfLiteOpaqueNodeGetCustomInitialData(const TfLiteOpaqueNode *node,
                                                          const void **data, int *bytes);

TFL_API size_t TfLiteOpaqueContextGetNumTensors(const TfLiteOpaqueContext *context);
TFL_API TfLiteOpaqueTensor *TfLiteOpaqueContextGetOpaqueTensor(const TfLiteOpaqueContext *context,
                                                               int index);
TFL_API TfLiteStatus TfLiteOpaqueContextResizeTensor(TfLiteOpaqueContext *context,
                                                     TfLiteOpaqueTensor *tensor,
                                                     TfLiteIntArray *dims);
TFL_API TfLiteStatus TfLiteOpaqueContextGetSizeOfType(TfLiteOpaqueContext *context, TfLiteType type,
                                                      size_t *bytes);
TFL_API void TfLiteOpaqueContextReportError(TfLiteOpaqueContext *context, const char *format, ...);
TFL_API void TfLiteOpaqueContextReportErrorVa(TfLiteOpaqueContext *context, const char *format,
                                              va_list arguments);

/* Describing a tensor to add. Each setter returns the builder. The tensor takes over the
 * quantisation, and the data if it is dynamic. Any other must be given no data. */
typedef struct TfLiteOpaqueTensorBuilder TfLiteOpaqueTensorBuilder;
TFL_API TfLiteOpaqueTensorBuilder *TfLiteOpaqueTensorBuilderCreate(void);
TFL_API void TfLiteOpaqueTensorBuilderDelete(TfLiteOpaqueTensorBuilder *builder);
TFL_API TfLiteOpaqueTensorBuilder *
TfLiteOpaqueTensorBuilderSetType(TfLiteOpaqueTensorBuilder *builder, TfLiteType type);
TFL_API TfLiteOpaqueTensorBuilder *
TfLiteOpaqueTensorBuilderSetData(TfLiteOpaqueTensorBuilder *builder, void *data);
TFL_API TfLiteOpaqueTensorBuilder *
TfLiteOpaqueTensorBuilderSetAllocationType(TfLiteOpaqueTensorBuilder *builder,
                                           TfLiteAllocationType type);
TFL_API TfLiteOpaqueTensorBuilder *
TfLiteOpaqueTensorBuilderSetQuantizationParams(TfLiteOpaqueTensorBuilder *builder,
                                               TfLiteQuantizationParams params);
TFL_API TfLiteOpaqueTensorBuilder *
TfLiteOpaqueTensorBuilderSetQuantization(TfLiteOpaqueTensorBuilder *builder,
                                         TfLiteQuantization quantization);
TFL_API TfLiteStatus TfLiteOpaqueContextAddTensor(TfLiteOpaqueContext *context,
                                                  TfLiteOpaqueTensorBuilder *builder, int *index);

/* Only a delegate may call these, so they fail. They let a program that has one load. */
TFL_API TfLiteStatus TfLiteOpaqueContextGetExecutionPlan(TfLiteOpaqueContext *context,
                                                         TfLiteIntArray **plan);
TFL_API TfLiteStatus TfLiteOpaqueContextGetNodeAndRegistration(TfLiteOpaqueContext *context,
                                                               int index, TfLiteOpaqueNode **node,
                                                               TfLiteOperator **op);
TFL_API TfLiteStatus TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(
    TfLiteOpaqueContext *context, TfLiteOperator *op, const TfLiteIntArray *nodes,
    TfLiteOpaqueDelegate *delegate);

#define TF_LITE_OPAQUE_KERNEL_LOG(context, ...) TfLiteOpaqueContextReportError(context, __VA_ARGS__)

#define TF_LITE_OPAQUE_ENSURE_MSG(context, condition, message)                            \
    do {                                                                                  \
        if (!(condition)) {                                                               \
            TF_LITE_OPAQUE_KERNEL_LOG(context, "%s:%d: %s", __FILE__, __LINE__, message); \
            return kTfLiteError;                                                          \
        }                                                                                 \
    } while (0)

#define TF_LITE_OPAQUE_ENSURE(context, condition) \
    TF_LITE_OPAQUE_ENSURE_MSG(context, condition, #condition " is false")
#define TF_LITE_OPAQUE_ENSURE_EQ(context, a, b) TF_LITE_OPAQUE_ENSURE(context, (a) == (b))
#define TF_LITE_OPAQUE_ENSURE_TYPES_EQ(context, a, b) TF_LITE_OPAQUE_ENSURE_EQ(context, a, b)

#endif
