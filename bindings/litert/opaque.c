/* The opaque handles are the structs of common.h. */
#include "context.h"

#include <string.h>
#include <tensorflow/lite/c/c_api_opaque.h>

#define TENSOR(opaque) ((TfLiteTensor *)(opaque))
#define NODE(opaque) ((TfLiteNode *)(opaque))
#define CONTEXT(opaque) ((TfLiteContext *)(opaque))

TfLiteType TfLiteOpaqueTensorType(const TfLiteOpaqueTensor *tensor)
{
    return TENSOR(tensor)->type;
}

int32_t TfLiteOpaqueTensorNumDims(const TfLiteOpaqueTensor *tensor)
{
    return TfLiteTensorNumDims(TENSOR(tensor));
}

int32_t TfLiteOpaqueTensorDim(const TfLiteOpaqueTensor *tensor, int32_t axis)
{
    return TfLiteTensorDim(TENSOR(tensor), axis);
}

TfLiteStatus TfLiteOpaqueTensorGetNumDimsSignature(const TfLiteOpaqueTensor *tensor, int32_t *rank)
{
    *rank = TENSOR(tensor)->dims_signature ? TENSOR(tensor)->dims_signature->size : -1;
    return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueTensorGetDimSignature(const TfLiteOpaqueTensor *tensor, int32_t axis,
                                               int32_t *size)
{
    const TfLiteIntArray *sizes = TfLiteTensorGetDimsSignature(TENSOR(tensor));
    if (!sizes || axis < 0 || axis >= sizes->size)
        return kTfLiteError;
    *size = sizes->data[axis];
    return kTfLiteOk;
}

int TfLiteOpaqueTensorIsVariable(const TfLiteOpaqueTensor *tensor)
{
    return TENSOR(tensor)->is_variable;
}

size_t TfLiteOpaqueTensorByteSize(const TfLiteOpaqueTensor *tensor)
{
    return TENSOR(tensor)->bytes;
}

void *TfLiteOpaqueTensorData(const TfLiteOpaqueTensor *tensor)
{
    return tensor ? TENSOR(tensor)->data.data : NULL;
}

const char *TfLiteOpaqueTensorName(const TfLiteOpaqueTensor *tensor)
{
    return TENSOR(tensor)->name;
}

TfLiteAllocationType TfLiteOpaqueTensorGetAllocationType(const TfLiteOpaqueTensor *tensor)
{
    return TENSOR(tensor)->allocation_type;
}

void TfLiteOpaqueTensorSetAllocationTypeToDynamic(TfLiteOpaqueTensor *tensor)
{
    if (TENSOR(tensor)->allocation_type == kTfLiteDynamic)
        return;
    TfLiteTensorDataFree(TENSOR(tensor));
    TENSOR(tensor)->allocation_type = kTfLiteDynamic;
}

TfLiteQuantization TfLiteOpaqueTensorGetQuantization(const TfLiteOpaqueTensor *tensor)
{
    return TENSOR(tensor)->quantization;
}

TfLiteQuantizationParams TfLiteOpaqueTensorGetQuantizationParams(const TfLiteOpaqueTensor *tensor)
{
    return TENSOR(tensor)->params;
}

TfLiteStatus TfLiteOpaqueTensorCopyFromBuffer(TfLiteOpaqueTensor *tensor, const void *from,
                                              size_t bytes)
{
    return TfLiteTensorCopyFromBuffer(TENSOR(tensor), from, bytes);
}

TfLiteStatus TfLiteOpaqueTensorCopyToBuffer(const TfLiteOpaqueTensor *tensor, void *to,
                                            size_t bytes)
{
    return TfLiteTensorCopyToBuffer(TENSOR(tensor), to, bytes);
}

/* Only the count is read, so that a loop over the strings is not quadratic. */
int TfLiteOpaqueTensorGetStringCount(const TfLiteOpaqueTensor *tensor)
{
    int32_t count = 0;
    if (TENSOR(tensor)->data.data && TENSOR(tensor)->bytes >= sizeof count)
        memcpy(&count, TENSOR(tensor)->data.data, sizeof count);
    return count;
}

TfLiteStatus TfLiteOpaqueTensorGetString(const TfLiteOpaqueTensor *tensor, int position,
                                         const char **text, int *length)
{
    if (position < 0 || position >= TfLiteOpaqueTensorGetStringCount(tensor))
        return kTfLiteError;
    const plait_string found = strings_at(TENSOR(tensor), position);
    *text = found.text;
    *length = (int)found.length;
    return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueTensorWriteStrings(TfLiteOpaqueTensor *tensor, const char *const *texts,
                                            int count, const int *lengths)
{
    TfLiteIntArray *dims = count < 0 ? NULL : array_of(&count, 1);
    plait_string *strings = dims ? calloc((size_t)count + 1, sizeof *strings) : NULL;
    for (int i = 0; strings && i < count; i++)
        strings[i] = (plait_string){ texts[i], (unsigned)lengths[i] };
    const bool written = strings && strings_write(TENSOR(tensor), strings, (size_t)count);
    free(strings);
    TfLiteIntArrayFree(written ? TENSOR(tensor)->dims : dims);
    if (written)
        TENSOR(tensor)->dims = dims;
    return written ? kTfLiteOk : kTfLiteError;
}

TfLiteStatus TfLiteOpaqueTensorWriteString(TfLiteOpaqueTensor *tensor, const char *text, int length)
{
    return TfLiteOpaqueTensorWriteStrings(tensor, &text, 1, &length);
}

static int index_at(const TfLiteIntArray *indices, int position)
{
    return position >= 0 && position < indices->size ? indices->data[position] : -1;
}

int TfLiteOpaqueNodeGetInputTensorIndex(const TfLiteOpaqueNode *node, int position)
{
    return index_at(NODE(node)->inputs, position);
}

int TfLiteOpaqueNodeGetOutputTensorIndex(const TfLiteOpaqueNode *node, int position)
{
    return index_at(NODE(node)->outputs, position);
}

const TfLiteOpaqueTensor *TfLiteOpaqueNodeGetInput(const TfLiteOpaqueContext *context,
                                                   const TfLiteOpaqueNode *node, int position)
{
    return TfLiteOpaqueContextGetOpaqueTensor(context, index_at(NODE(node)->inputs, position));
}

TfLiteOpaqueTensor *TfLiteOpaqueNodeGetOutput(TfLiteOpaqueContext *context,
                                              const TfLiteOpaqueNode *node, int position)
{
    return TfLiteOpaqueContextGetOpaqueTensor(context, index_at(NODE(node)->outputs, position));
}

int TfLiteOpaqueNodeNumberOfInputs(const TfLiteOpaqueNode *node)
{
    return NODE(node)->inputs->size;
}

int TfLiteOpaqueNodeNumberOfOutputs(const TfLiteOpaqueNode *node)
{
    return NODE(node)->outputs->size;
}

static TfLiteStatus show(const TfLiteIntArray *array, const int **indices, int *count)
{
    *indices = array->data;
    *count = array->size;
    return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueNodeInputs(const TfLiteOpaqueNode *node, const int **indices, int *count)
{
    return show(NODE(node)->inputs, indices, count);
}

TfLiteStatus TfLiteOpaqueNodeOutputs(const TfLiteOpaqueNode *node, const int **indices, int *count)
{
    return show(NODE(node)->outputs, indices, count);
}

TfLiteStatus TfLiteOpaqueNodeTemporaries(const TfLiteOpaqueNode *node, const int **indices,
                                         int *count)
{
    return show(NODE(node)->temporaries, indices, count);
}

TfLiteStatus TfLiteOpaqueNodeSetTemporaries(TfLiteOpaqueNode *node, const int *indices, int count)
{
    TfLiteIntArray *temporaries = array_of(indices, count);
    if (!temporaries)
        return kTfLiteError;
    TfLiteIntArrayFree(NODE(node)->temporaries);
    NODE(node)->temporaries = temporaries;
    return kTfLiteOk;
}

void *TfLiteOpaqueNodeGetUserData(const TfLiteOpaqueNode *node)
{
    return NODE(node)->user_data;
}

void *TfLiteOpaqueNodeGetBuiltinData(const TfLiteOpaqueNode *node)
{
    return NODE(node)->builtin_data;
}

TfLiteStatus TfLiteOpaqueNodeGetCustomInitialData(const TfLiteOpaqueNode *node, const void **data,
                                                  int *bytes)
{
    *data = NODE(node)->custom_initial_data;
    *bytes = NODE(node)->custom_initial_data_size;
    return kTfLiteOk;
}

size_t TfLiteOpaqueContextGetNumTensors(const TfLiteOpaqueContext *context)
{
    return CONTEXT(context)->tensors_size;
}

TfLiteOpaqueTensor *TfLiteOpaqueContextGetOpaqueTensor(const TfLiteOpaqueContext *context,
                                                       int index)
{
    return (TfLiteOpaqueTensor *)CONTEXT(context)->GetTensor(CONTEXT(context), index);
}

TfLiteStatus TfLiteOpaqueContextResizeTensor(TfLiteOpaqueContext *context,
                                             TfLiteOpaqueTensor *tensor, TfLiteIntArray *dims)
{
    return CONTEXT(context)->ResizeTensor(CONTEXT(context), TENSOR(tensor), dims);
}

TfLiteStatus TfLiteOpaqueContextGetSizeOfType(TfLiteOpaqueContext *context, TfLiteType type,
                                              size_t *bytes)
{
    (void)context;
    *bytes = type == kTfLiteString ? 0 : plait_dtype_bytes(dtype_of(type), 1);
    return *bytes ? kTfLiteOk : kTfLiteError;
}

void TfLiteOpaqueContextReportErrorVa(TfLiteOpaqueContext *context, const char *format,
                                      va_list arguments)
{
    context_say(CONTEXT(context), format, arguments);
}

void TfLiteOpaqueContextReportError(TfLiteOpaqueContext *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    context_say(CONTEXT(context), format, arguments);
    va_end(arguments);
}

struct TfLiteOpaqueTensorBuilder {
    TfLiteTensor tensor;
};

TfLiteOpaqueTensorBuilder *TfLiteOpaqueTensorBuilderCreate(void)
{
    return calloc(1, sizeof(TfLiteOpaqueTensorBuilder));
}

void TfLiteOpaqueTensorBuilderDelete(TfLiteOpaqueTensorBuilder *builder)
{
    free(builder);
}

TfLiteOpaqueTensorBuilder *TfLiteOpaqueTensorBuilderSetType(TfLiteOpaqueTensorBuilder *builder,
                                                            TfLiteType type)
{
    builder->tensor.type = type;
    return builder;
}

TfLiteOpaqueTensorBuilder *TfLiteOpaqueTensorBuilderSetData(TfLiteOpaqueTensorBuilder *builder,
                                                            void *data)
{
    builder->tensor.data.data = data;
    return builder;
}

TfLiteOpaqueTensorBuilder *
TfLiteOpaqueTensorBuilderSetAllocationType(TfLiteOpaqueTensorBuilder *builder,
                                           TfLiteAllocationType type)
{
    builder->tensor.allocation_type = type;
    return builder;
}

TfLiteOpaqueTensorBuilder *
TfLiteOpaqueTensorBuilderSetQuantizationParams(TfLiteOpaqueTensorBuilder *builder,
                                               TfLiteQuantizationParams params)
{
    builder->tensor.params = params;
    return builder;
}

TfLiteOpaqueTensorBuilder *
TfLiteOpaqueTensorBuilderSetQuantization(TfLiteOpaqueTensorBuilder *builder,
                                         TfLiteQuantization quantization)
{
    builder->tensor.quantization = quantization;
    return builder;
}

TfLiteStatus TfLiteOpaqueContextAddTensor(TfLiteOpaqueContext *opaque,
                                          TfLiteOpaqueTensorBuilder *builder, int *index)
{
    TfLiteContext *context = CONTEXT(opaque);
    TF_LITE_ENSURE_MSG(context, !builder->tensor.data.data || tensor_owns_data(&builder->tensor),
                       "only a dynamic tensor can be given data");
    int added;
    TF_LITE_ENSURE_STATUS(context->AddTensors(context, 1, &added));
    context->tensors[added] = builder->tensor;
    context->tensors[added].buffer_handle = kTfLiteNullBufferHandle;
    if (index)
        *index = added;
    return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueContextGetExecutionPlan(TfLiteOpaqueContext *context,
                                                 TfLiteIntArray **plan)
{
    (void)plan;
    return context_refuse(CONTEXT(context));
}

TfLiteStatus TfLiteOpaqueContextGetNodeAndRegistration(TfLiteOpaqueContext *context, int index,
                                                       TfLiteOpaqueNode **node, TfLiteOperator **op)
{
    (void)index, (void)node, (void)op;
    return context_refuse(CONTEXT(context));
}

TfLiteStatus TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(
    TfLiteOpaqueContext *context, TfLiteOperator *op, const TfLiteIntArray *nodes,
    TfLiteOpaqueDelegate *delegate)
{
    (void)op, (void)nodes, (void)delegate;
    return context_refuse(CONTEXT(context));
}
