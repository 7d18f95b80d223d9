#include "data/array.h"

#include "show/text.h"

#include <math.h>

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

enum { SHOWN_STRING_LENGTH = 60 };

bool is_float(plait_dtype dtype)
{
    return dtype_is_float(dtype) || dtype_is_complex(dtype);
}

long double array_stored(const array *values, size_t index)
{
    const plait_dtype dtype = values->tensor.dtype;
    if (dtype == PLAIT_STRING)
        return NAN;
    if (is_float(dtype))
        return element_number(dtype, values->data, dtype_is_complex(dtype) ? 2 * index : index);
    const int64_t bits = element_integer(dtype, values->data, index);
    return dtype == PLAIT_U64 ? (long double)(uint64_t)bits : (long double)bits;
}

long double array_imaginary(const array *values, size_t index)
{
    const plait_dtype dtype = values->tensor.dtype;
    return dtype_is_complex(dtype) ? element_number(dtype, values->data, 2 * index + 1) : 0;
}

double array_real(const array *values, size_t index)
{
    const plait_quant *quant = &values->tensor.quant;
    const double stored = (double)array_stored(values, index);
    if (!quant->count || is_float(values->tensor.dtype))
        return stored;
    const size_t entry = element_channel(&values->tensor, index);
    return quant->scale[entry] * (stored - quant->zero_point[entry]);
}

const char *array_element_text(arena *pool, const array *values, size_t index)
{
    const plait_dtype dtype = values->tensor.dtype;
    if (dtype == PLAIT_STRING) {
        const plait_string string = ((const plait_string *)values->data)[index];
        const char *text = printable_bytes(pool, string.text, string.length);
        return FORMAT(pool, "\"%s\"", shortened(pool, text, SHOWN_STRING_LENGTH));
    }
    const long double value = array_stored(values, index);
    if (dtype == PLAIT_BOOL)
        return value != 0 ? "true" : "false";
    if (dtype_is_complex(dtype))
        return FORMAT(pool, "%.7Lg%+.7Lgi", value, array_imaginary(values, index));
    return FORMAT(pool, is_float(dtype) ? "%.7Lg" : "%.0Lf", value);
}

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

static const char *list_text(arena *pool, const int32_t *numbers, int32_t count)
{
    const char *text = "";
    for (int32_t i = 0; i < count; i++)
        text = FORMAT(pool, "%s%s%d", text, i ? ", " : "", numbers[i]);
    return FORMAT(pool, "[%s]", text);
}

const char *tensor_text(arena *pool, const plait_tensor *tensor)
{
    return FORMAT(pool, "%s %s", plait_dtype_name(tensor->dtype),
                  list_text(pool, tensor->dim, tensor->rank));
}

const char *position_text(arena *pool, const plait_tensor *tensor, size_t index)
{
    int32_t position[PLAIT_MAX_RANK] = { 0 };
    for (int32_t axis = tensor->rank - 1; axis >= 0; axis--) {
        position[axis] = (int32_t)(index % (size_t)tensor->dim[axis]);
        index /= (size_t)tensor->dim[axis];
    }
    return list_text(pool, position, tensor->rank);
}
