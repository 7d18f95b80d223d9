/* Between plait's tensors and LiteRT's. A function that returns a bool fails only for memory. */
#ifndef LITERT_TENSOR_H
#define LITERT_TENSOR_H

#include <plait/base.h>
#include <tensorflow/lite/c/common.h>

enum { TENSOR_ALIGNMENT = 64 };

/* Zeroed, it has no memory yet. */
typedef struct block {
    void *data;
    size_t room;
} block;

/* Does nothing if it has the room. Otherwise its contents give way to zeros. */
bool block_reserve(block *self, size_t bytes);

/* kTfLiteNoType if LiteRT has none such. */
TfLiteType type_of(plait_dtype dtype);
/* PLAIT_DTYPE_COUNT if plait has none such. */
plait_dtype dtype_of(TfLiteType type);

TfLiteIntArray *array_of(const int *items, int count);
size_t array_product(const TfLiteIntArray *dims);

/* Fills in all but the data. TfLiteTensorFree undoes it, after a failure too. */
bool tensor_describe(TfLiteTensor *tensor, const plait_tensor *like);
bool tensor_take_shape(TfLiteTensor *tensor, const plait_tensor *like);

static inline bool tensor_has_shape(const TfLiteTensor *tensor, const plait_tensor *like)
{
    if (tensor->dims->size != like->rank)
        return false;
    for (int32_t i = 0; i < like->rank; i++)
        if (tensor->dims->data[i] != like->dim[i])
            return false;
    return true;
}

static inline bool tensor_owns_data(const TfLiteTensor *tensor)
{
    return tensor->allocation_type == kTfLiteDynamic ||
           tensor->allocation_type == kTfLitePersistentRo;
}

/* Gives a string tensor new data, which may be made of its old. */
bool strings_write(TfLiteTensor *tensor, const plait_string *strings, size_t count);
/* -1 unless the tensor's data is in the form of common.h. */
int strings_count(const TfLiteTensor *tensor);
/* The text stays the tensor's. */
plait_string strings_at(const TfLiteTensor *tensor, int position);

#endif
