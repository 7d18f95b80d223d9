#include "result/result.h"

#include <math.h>

enum { MAX_LISTED_VALUES = 10 };

static cJSON *add_tensor(cJSON *list, const char *name, const plait_tensor *tensor)
{
    cJSON *entry = json_append(list);
    cJSON_AddStringToObject(entry, "name", name);
    cJSON_AddStringToObject(entry, "dtype", plait_dtype_name(tensor->dtype));
    cJSON_AddItemToObject(entry, "shape", cJSON_CreateIntArray(tensor->dim, tensor->rank));
    return entry;
}

/* Of the finite values, dequantised. */
static void add_statistics(cJSON *entry, const array *values)
{
    const size_t count = plait_element_count(&values->tensor);
    size_t finite = 0;
    double low = INFINITY, high = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = array_real(values, i);
        if (!isfinite(value))
            continue;
        low = MIN(low, value);
        high = MAX(high, value);
        sum += value;
        finite++;
    }
    cJSON_AddNumberToObject(entry, "not_finite", (double)(count - finite));
    if (!finite)
        return;
    cJSON_AddNumberToObject(entry, "min", low);
    cJSON_AddNumberToObject(entry, "max", high);
    cJSON_AddNumberToObject(entry, "mean", sum / (double)finite);
}

static bool is_real_number(plait_dtype dtype)
{
    return dtype != PLAIT_STRING && !dtype_is_complex(dtype);
}

static cJSON *value_item(arena *pool, const array *values, size_t index)
{
    if (is_real_number(values->tensor.dtype))
        return cJSON_CreateNumber(array_real(values, index));
    if (values->tensor.dtype != PLAIT_STRING)
        return cJSON_CreateString(array_element_text(pool, values, index));
    const plait_string string = ((const plait_string *)values->data)[index];
    return cJSON_CreateString(printable_bytes(pool, string.text, string.length));
}

static void add_values(arena *pool, cJSON *entry, const array *values)
{
    const size_t count = plait_element_count(&values->tensor);
    const bool real = is_real_number(values->tensor.dtype);
    if (real)
        add_statistics(entry, values);
    if (real && count > MAX_LISTED_VALUES)
        return;
    cJSON *list = cJSON_AddArrayToObject(entry, "values");
    for (size_t i = 0; i < MIN(count, MAX_LISTED_VALUES); i++)
        cJSON_AddItemToArray(list, value_item(pool, values, i));
}

void describe_inputs(const job *work, cJSON *report)
{
    const plait_session *session = work->session;
    cJSON *inputs = cJSON_AddArrayToObject(report, "inputs");
    for (size_t i = 0; i < plait_session_input_count(session); i++) {
        cJSON *entry = add_tensor(inputs, plait_session_input_name(session, i),
                                  plait_session_input(session, i));
        cJSON_AddStringToObject(entry, "origin", work->inputs[i].origin);
    }
}

void describe_outputs(const job *work, const array *outputs, cJSON *report)
{
    const plait_session *session = work->session;
    cJSON *list = cJSON_AddArrayToObject(report, "outputs");
    for (size_t i = 0; i < plait_session_output_count(session); i++) {
        cJSON *entry = add_tensor(list, plait_session_output_name(session, i), &outputs[i].tensor);
        add_values(work->pool, entry, &outputs[i]);
    }
}
