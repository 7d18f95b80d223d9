/* The functions on arrays and tensors, which need no interpreter. */
#include "tensor.h"

#include <string.h>
#include <tensorflow/lite/c/c_api.h>

size_t TfLiteIntArrayGetSizeInBytes(int size)
{
    return sizeof(TfLiteIntArray) + (size_t)size * sizeof(int);
}

TfLiteIntArray *TfLiteIntArrayCreate(int size)
{
    TfLiteIntArray *array = size < 0 ? NULL : malloc(TfLiteIntArrayGetSizeInBytes(size));
    if (array)
        array->size = size;
    return array;
}

TfLiteIntArray *TfLiteIntArrayCopy(const TfLiteIntArray *array)
{
    return array ? array_of(array->data, array->size) : NULL;
}

int TfLiteIntArrayEqualsArray(const TfLiteIntArray *array, int size, const int data[])
{
    if (!array || !size)
        return size == (array ? array->size : 0);
    return array->size == size && memcmp(array->data, data, (size_t)size * sizeof(int)) == 0;
}

int TfLiteIntArrayEqual(const TfLiteIntArray *a, const TfLiteIntArray *b)
{
    return a && b ? TfLiteIntArrayEqualsArray(a, b->size, b->data) : a == b;
}

void TfLiteIntArrayFree(TfLiteIntArray *array)
{
    free(array);
}

int TfLiteFloatArrayGetSizeInBytes(int size)
{
    return (int)(sizeof(TfLiteFloatArray) + (size_t)size * sizeof(float));
}

TfLiteFloatArray *TfLiteFloatArrayCreate(int size)
{
    TfLiteFloatArray *array =
        size < 0 ? NULL : malloc(sizeof *array + (size_t)size * sizeof(float));
    if (array)
        array->size = size;
    return array;
}

TfLiteFloatArray *TfLiteFloatArrayCopy(const TfLiteFloatArray *array)
{
    TfLiteFloatArray *copy = array ? TfLiteFloatArrayCreate(array->size) : NULL;
    if (copy)
        memcpy(copy->data, array->data, (size_t)array->size * sizeof(float));
    return copy;
}

void TfLiteFloatArrayFree(TfLiteFloatArray *array)
{
    free(array);
}

TfLiteType TfLiteTensorType(const TfLiteTensor *tensor)
{
    return tensor->type;
}

int32_t TfLiteTensorNumDims(const TfLiteTensor *tensor)
{
    return tensor->dims ? tensor->dims->size : -1;
}

int32_t TfLiteTensorDim(const TfLiteTensor *tensor, int32_t axis)
{
    return axis >= 0 && axis < TfLiteTensorNumDims(tensor) ? tensor->dims->data[axis] : -1;
}

const TfLiteIntArray *TfLiteTensorGetDimsSignature(const TfLiteTensor *tensor)
{
    const TfLiteIntArray *open = tensor->dims_signature;
    return open && open->size ? open : tensor->dims;
}

size_t TfLiteTensorByteSize(const TfLiteTensor *tensor)
{
    return tensor->bytes;
}

void *TfLiteTensorData(const TfLiteTensor *tensor)
{
    return tensor->data.data;
}

const char *TfLiteTensorName(const TfLiteTensor *tensor)
{
    return tensor->name;
}

TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor *tensor)
{
    return tensor->params;
}

static TfLiteStatus copy_data(void *to, const void *from, size_t bytes, size_t wanted)
{
    if (bytes != wanted || (bytes && (!to || !from)))
        return kTfLiteError;
    if (bytes)
        memmove(to, from, bytes);
    return kTfLiteOk;
}

TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor *tensor, const void *from, size_t bytes)
{
    return copy_data(tensor->data.data, from, bytes, tensor->bytes);
}

TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor *tensor, void *to, size_t bytes)
{
    return copy_data(to, tensor->data.data, bytes, tensor->bytes);
}

TfLiteStatus TfLiteTensorCopy(const TfLiteTensor *from, TfLiteTensor *to)
{
    if (!from || !to || from == to)
        return kTfLiteOk;
    TF_LITE_ENSURE_STATUS(TfLiteTensorCopyFromBuffer(to, from->data.data, from->bytes));
    TfLiteIntArray *dims = TfLiteIntArrayCopy(from->dims);
    if (from->dims && !dims)
        return kTfLiteError;
    TfLiteIntArrayFree(to->dims);
    to->dims = dims;
    to->type = from->type;
    return kTfLiteOk;
}

TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor *tensor)
{
    if (!tensor)
        return kTfLiteError;
    if (!tensor_owns_data(tensor))
        return kTfLiteOk;
    if (!tensor->data.data || bytes > tensor->bytes) {
        void *data = realloc(tensor->data.data, bytes ? bytes : 1);
        if (!data)
            return kTfLiteError;
        tensor->data.data = data;
    }
    tensor->bytes = bytes;
    return kTfLiteOk;
}

TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t bytes, TfLiteTensor *tensor, bool preserve)
{
    (void)preserve;
    return TfLiteTensorRealloc(bytes, tensor);
}

void TfLiteTensorDataFree(TfLiteTensor *tensor)
{
    if (tensor_owns_data(tensor))
        free(tensor->data.data);
    tensor->data.data = NULL;
}

void TfLiteQuantizationFree(TfLiteQuantization *quantization)
{
    TfLiteAffineQuantization *affine = quantization->params;
    if (affine && quantization->type == kTfLiteAffineQuantization) {
        TfLiteFloatArrayFree(affine->scale);
        TfLiteIntArrayFree(affine->zero_point);
        free(affine);
    }
    *quantization = (TfLiteQuantization){ kTfLiteNoQuantization };
}

void TfLiteTensorFree(TfLiteTensor *tensor)
{
    TfLiteTensorDataFree(tensor);
    TfLiteQuantizationFree(&tensor->quantization);
    TfLiteIntArrayFree(tensor->dims);
    TfLiteIntArrayFree((TfLiteIntArray *)tensor->dims_signature);
    tensor->dims_signature = tensor->dims = NULL;
}

void TfLiteTensorReset(TfLiteType type, const char *name, TfLiteIntArray *dims,
                       TfLiteQuantizationParams params, char *data, size_t bytes,
                       TfLiteAllocationType allocation_type, const void *allocation,
                       bool is_variable, TfLiteTensor *tensor)
{
    TfLiteTensorFree(tensor);
    *tensor = (TfLiteTensor){ .type = type,
                              .data.raw = data,
                              .dims = dims,
                              .params = params,
                              .allocation_type = allocation_type,
                              .bytes = bytes,
                              .allocation = allocation,
                              .name = name,
                              .buffer_handle = kTfLiteNullBufferHandle,
                              .is_variable = is_variable };
}
