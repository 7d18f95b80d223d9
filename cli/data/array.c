#include "data/array.h"

#include "show/text.h"

#include <math.h>

enum { SHOWN_STRING_LENGTH = 60 };

bool is_float(plait_dtype dtype)
{
    return dtype_is_float(dtype) || dtype_is_complex(dtype);
}

plait_status array_keep(arena *pool, array *values, plait_error *err)
{
    const size_t count = plait_element_count(&values->tensor);
    void *copy = arena_copy(pool, values->data, plait_tensor_bytes(&values->tensor), 1);
    if (!(values->data = copy))
        return out_of_memory(err);
    plait_string *strings = copy;
    for (size_t i = 0; values->tensor.dtype == PLAIT_STRING && i < count; i++)
        if (!(strings[i].text = arena_copy(pool, strings[i].text, strings[i].length, 1)))
            return out_of_memory(err);
    return PLAIT_OK;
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

const char *tensor_text(arena *pool, const plait_tensor *tensor)
{
    return FORMAT(pool, "%s", tensor_words(tensor).text);
}

const char *position_text(arena *pool, const plait_tensor *tensor, size_t index)
{
    int32_t position[PLAIT_MAX_RANK] = { 0 };
    for (int32_t axis = tensor->rank - 1; axis >= 0; axis--) {
        position[axis] = (int32_t)(index % (size_t)tensor->dim[axis]);
        index /= (size_t)tensor->dim[axis];
    }
    return FORMAT(pool, "%s", list_words(position, tensor->rank).text);
}
