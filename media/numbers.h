/* A tensor's elements and shape, whatever its type. */
#ifndef MEDIA_NUMBERS_H
#define MEDIA_NUMBERS_H

#include "semantics/element.h"

/* Stores the nearest value that the type has. False for a type that is not one plain number. */
bool element_store(plait_dtype dtype, void *data, size_t index, double value);

static inline bool holds_plain_numbers(const plait_tensor *tensor)
{
    return tensor->dtype != PLAIT_BOOL && element_store(tensor->dtype, &(double){ 0 }, 0, 0);
}

static inline bool is_quantised(const plait_tensor *tensor)
{
    return tensor->quant.count == 1 && !dtype_is_float(tensor->dtype);
}

/* Element `index` of plain numbers, dequantised. */
static inline float element_real(const plait_tensor *tensor, const void *data, size_t index)
{
    if (tensor->dtype == PLAIT_F32)
        return ELEMENT_AT(float, data, index);
    const float stored = (float)element_number(tensor->dtype, data, index);
    return is_quantised(tensor)
               ? (stored - (float)tensor->quant.zero_point[0]) * tensor->quant.scale[0]
               : stored;
}

static inline bool axis_is_open(const plait_tensor *tensor, int32_t axis)
{
    return tensor->open_dims >> axis & 1;
}

/* A converter writes 1 for a size that the model leaves open. */
static inline bool axis_is_unset(const plait_tensor *tensor, int32_t axis)
{
    return tensor->dim[axis] == 1 && axis_is_open(tensor, axis);
}

typedef struct short_text {
    char text[128];
} short_text;

/* "[1, 224, 224, 3]", and "float32 [1, 224, 224, 3]". */
short_text list_words(const int32_t *numbers, int32_t count);
short_text tensor_words(const plait_tensor *tensor);

#endif
