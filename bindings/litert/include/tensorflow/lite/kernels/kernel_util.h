/* What kernels written in C++ use to reach their operands. */
#ifndef PLAIT_LITERT_KERNEL_UTIL_H
#define PLAIT_LITERT_KERNEL_UTIL_H

#include <tensorflow/lite/c/common.h>

namespace tflite {
namespace detail {

inline TfLiteTensor *Listed(const TfLiteContext *context, const TfLiteIntArray *indices,
                            int position)
{
    const bool is_listed = position >= 0 && position < indices->size;
    return is_listed ? context->GetTensor(context, indices->data[position]) : nullptr;
}

template <class Tensor>
TfLiteStatus Require(const TfLiteContext *context, Tensor *found, Tensor **tensor)
{
    TF_LITE_ENSURE_MSG(const_cast<TfLiteContext *>(context), found, "an operand is missing");
    *tensor = found;
    return kTfLiteOk;
}

}

inline int NumInputs(const TfLiteNode *node) { return node->inputs->size; }
inline int NumOutputs(const TfLiteNode *node) { return node->outputs->size; }

/* For an operand that is absent or past the end these give NULL, and the forms with Safe fail. */

inline const TfLiteTensor *GetInput(const TfLiteContext *context, const TfLiteNode *node,
                                    int position)
{
    return detail::Listed(context, node->inputs, position);
}

inline const TfLiteTensor *GetOptionalInputTensor(const TfLiteContext *context,
                                                  const TfLiteNode *node, int position)
{
    return GetInput(context, node, position);
}

inline TfLiteTensor *GetVariableInput(TfLiteContext *context, const TfLiteNode *node, int position)
{
    TfLiteTensor *tensor = detail::Listed(context, node->inputs, position);
    return tensor && tensor->is_variable ? tensor : nullptr;
}

inline TfLiteTensor *GetOutput(const TfLiteContext *context, const TfLiteNode *node, int position)
{
    return detail::Listed(context, node->outputs, position);
}

inline TfLiteTensor *GetTemporary(const TfLiteContext *context, const TfLiteNode *node,
                                  int position)
{
    return detail::Listed(context, node->temporaries, position);
}

inline TfLiteStatus GetInputSafe(const TfLiteContext *context, const TfLiteNode *node, int position,
                                 const TfLiteTensor **tensor)
{
    return detail::Require(context, GetInput(context, node, position), tensor);
}

inline TfLiteStatus GetOutputSafe(const TfLiteContext *context, const TfLiteNode *node,
                                  int position, TfLiteTensor **tensor)
{
    return detail::Require(context, GetOutput(context, node, position), tensor);
}

inline TfLiteStatus GetTemporarySafe(const TfLiteContext *context, const TfLiteNode *node,
                                     int position, TfLiteTensor **tensor)
{
    return detail::Require(context, GetTemporary(context, node, position), tensor);
}

inline int NumDimensions(const TfLiteTensor *tensor) { return tensor->dims->size; }
inline int SizeOfDimension(const TfLiteTensor *tensor, int axis)
{
    return tensor->dims->data[axis];
}

inline int64_t NumElements(const TfLiteIntArray *dims)
{
    int64_t count = 1;
    for (int axis = 0; axis < dims->size; axis++)
        count *= dims->data[axis];
    return count;
}

inline int64_t NumElements(const TfLiteTensor *tensor) { return NumElements(tensor->dims); }

inline bool HaveSameShapes(const TfLiteTensor *a, const TfLiteTensor *b)
{
    return TfLiteIntArrayEqual(a->dims, b->dims);
}

template <class T> T *GetTensorData(TfLiteTensor *tensor)
{
    return tensor ? static_cast<T *>(tensor->data.data) : nullptr;
}

template <class T> const T *GetTensorData(const TfLiteTensor *tensor)
{
    return GetTensorData<T>(const_cast<TfLiteTensor *>(tensor));
}

inline bool IsConstantTensor(const TfLiteTensor *tensor)
{
    return tensor->allocation_type == kTfLiteMmapRo;
}

inline bool IsConstantOrPersistentTensor(const TfLiteTensor *tensor)
{
    return IsConstantTensor(tensor) || tensor->allocation_type == kTfLitePersistentRo;
}

inline bool IsDynamicTensor(const TfLiteTensor *tensor)
{
    return tensor->allocation_type == kTfLiteDynamic;
}

inline void SetTensorToDynamic(TfLiteTensor *tensor)
{
    if (!IsDynamicTensor(tensor))
        TfLiteTensorDataFree(tensor);
    tensor->allocation_type = kTfLiteDynamic;
}

inline void SetTensorToPersistentRo(TfLiteTensor *tensor)
{
    if (tensor->allocation_type != kTfLitePersistentRo)
        TfLiteTensorDataFree(tensor);
    tensor->allocation_type = kTfLitePersistentRo;
}

}

#endif
