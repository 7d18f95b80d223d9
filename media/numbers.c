#include "media/numbers.h"

#include "base/text.h"

#include <math.h>
#include <plait/plait.h>

/* X(dtype, C type, lowest, highest) */
#define INTEGER_TYPES(X)                        \
    X(PLAIT_BOOL, uint8_t, 0, 1)                \
    X(PLAIT_I8, int8_t, INT8_MIN, INT8_MAX)     \
    X(PLAIT_I16, int16_t, INT16_MIN, INT16_MAX) \
    X(PLAIT_I32, int32_t, INT32_MIN, INT32_MAX) \
    X(PLAIT_I64, int64_t, -0x1p62, 0x1p62)      \
    X(PLAIT_U8, uint8_t, 0, UINT8_MAX)          \
    X(PLAIT_U16, uint16_t, 0, UINT16_MAX)       \
    X(PLAIT_U32, uint32_t, 0, UINT32_MAX)       \
    X(PLAIT_U64, uint64_t, 0, 0x1p63)

bool element_store(plait_dtype dtype, void *data, size_t index, double value)
{
    switch (dtype) {
#define STORE_CASE(dtype, type, lowest, highest)                                 \
    case dtype:                                                                  \
        ((type *)data)[index] = (type)fmin(fmax(round(value), lowest), highest); \
        return true;
        INTEGER_TYPES(STORE_CASE)
    case PLAIT_F16:
        ((uint16_t *)data)[index] = half_from_float((float)value);
        return true;
    case PLAIT_BF16:
        ((uint16_t *)data)[index] = (uint16_t)((bits_of_float((float)value) + 0x8000) >> 16);
        return true;
    case PLAIT_F32:
        ((float *)data)[index] = (float)value;
        return true;
    case PLAIT_F64:
        ((double *)data)[index] = value;
        return true;
    default:
        return false;
    }
}

short_text list_words(const int32_t *numbers, int32_t count)
{
    short_text list = { "[" };
    for (int32_t i = 0; i < count; i++)
        text_append(list.text, sizeof list.text, "%s%d", i ? ", " : "", numbers[i]);
    text_append(list.text, sizeof list.text, "]");
    return list;
}

short_text tensor_words(const plait_tensor *tensor)
{
    short_text words = { "" };
    text_append(words.text, sizeof words.text, "%s %s", plait_dtype_name(tensor->dtype),
                list_words(tensor->dim, tensor->rank).text);
    return words;
}
