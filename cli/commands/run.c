#include "base/number.h"
#include "commands/command.h"
#include "data/npy.h"
#include "input/inputs.h"
#include "labels/labels.h"
#include "show/table.h"
#include "show/wording.h"
#include "timing.h"

#include <math.h>

enum { MAX_LISTED_VALUES = 10, MAX_STRINGS_WIDTH = 200, NAME_WIDTH = 48 };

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

static void describe(const job *work, cJSON *report)
{
    const plait_session *session = work->session;
    cJSON *inputs = cJSON_AddArrayToObject(report, "inputs");
    for (size_t i = 0; i < plait_session_input_count(session); i++) {
        cJSON *entry = add_tensor(inputs, plait_session_input_name(session, i),
                                  plait_session_input(session, i));
        cJSON_AddStringToObject(entry, "origin", work->inputs[i].origin);
    }
    cJSON *outputs = cJSON_AddArrayToObject(report, "outputs");
    for (size_t i = 0; i < plait_session_output_count(session); i++) {
        const array values = job_output(work, i);
        add_values(work->pool,
                   add_tensor(outputs, plait_session_output_name(session, i), &values.tensor),
                   &values);
    }
}

static const char *output_path(const job *work, size_t index)
{
    return FORMAT(work->pool, "%s/output_%zu.npy", work->given->output, index);
}

static plait_status write_outputs(const job *work, cJSON *report, plait_error *err)
{
    const size_t count = plait_session_output_count(work->session);
    for (size_t i = 0; i < count; i++)
        PLAIT_TRY(job_check_target(work, output_path(work, i), err));
    PLAIT_TRY(folder_make(work->given->output, err));
    cJSON *entry = json_get(report, "outputs")->child;
    for (size_t i = 0; i < count; i++, entry = entry->next) {
        const array values = job_output(work, i);
        PLAIT_TRY(npy_write(work->pool, output_path(work, i), &values, err));
        cJSON_AddStringToObject(entry, "file", output_path(work, i));
    }
    return PLAIT_OK;
}

static const char *values_text(arena *pool, const cJSON *output)
{
    const size_t not_finite = json_get_size(output, "not_finite");
    const char *text = "";
    const cJSON *values = json_get(output, "values");
    if (json_first(values) && strcmp(json_get_string(output, "dtype"), "string") == 0)
        text = FORMAT(pool, "\"%s\"",
                      shortened(pool, json_joined(pool, values, "\", \""), MAX_STRINGS_WIDTH));
    else if (values)
        text = json_joined(pool, values, ", ");
    else if (json_get(output, "min"))
        text = FORMAT(pool, "min %.6g, max %.6g, mean %.6g", json_get_number(output, "min"),
                      json_get_number(output, "max"), json_get_number(output, "mean"));
    return not_finite ? FORMAT(pool, "%s (%zu NaN or infinite)", text, not_finite) : text;
}

static void add_top(table *rows, const cJSON *top)
{
    arena *pool = rows->pool;
    const bool batch = json_first(top) && json_get_size(top->child->prev, "row") > 0;
    JSON_FOR (item, top) {
        const bool starts_row =
            item == top->child || json_get_size(item, "row") != json_get_size(item->prev, "row");
        const bool share = json_get(item, "share") != NULL;
        if (starts_row && batch)
            table_heading(rows, FORMAT(pool, "Top classes of row %zu", json_get_size(item, "row")));
        else if (starts_row)
            table_heading(rows, share ? "Top classes, by share of the output" : "Top classes");
        TABLE_ROW(rows, FORMAT(pool, "%.4f", json_get_number(item, share ? "share" : "score")),
                  FORMAT(pool, "%zu", json_get_size(item, "index")),
                  json_get_string(item, "label"));
    }
}

static void show(const job *work, const cJSON *report, FILE *stream)
{
    arena *pool = work->pool;
    table rows = table_new(pool, "llll");
    table_heading(&rows, "Inputs");
    JSON_FOR (entry, json_get(report, "inputs"))
        TABLE_ROW(&rows, shortened(pool, json_get_string(entry, "name"), NAME_WIDTH),
                  described_type(pool, entry), json_get_string(entry, "origin"));
    table_heading(&rows, FORMAT(pool, "Outputs, after %s",
                                milliseconds_text(pool, json_get_number(report, "run_ms"))));
    JSON_FOR (entry, json_get(report, "outputs")) {
        const char *file = json_get_string(entry, "file");
        TABLE_ROW(&rows, shortened(pool, json_get_string(entry, "name"), NAME_WIDTH),
                  described_type(pool, entry),
                  FORMAT(pool, "%s%s%s", values_text(pool, entry), *file ? " -> " : "", file));
    }
    table_print(&rows, stream);
    table classes = table_new(pool, "rrl");
    JSON_FOR (entry, json_get(report, "outputs"))
        add_top(&classes, json_get(entry, "top"));
    table_print(&classes, stream);
}

static plait_status add_labels(job *work, cJSON *report, plait_error *err)
{
    label_list labels;
    PLAIT_TRY(labels_load(work, &labels, err));
    if (!labels.count || labels_rank(work, &labels, json_get(report, "outputs"), err) == PLAIT_OK)
        return PLAIT_OK;
    /* Labels that came with the model are an extra, so it is no failure if they do not fit. */
    return work->given->labels ? plait_context(err, "--labels '%s'", work->given->labels)
                               : PLAIT_OK;
}

static plait_status run(job *work, plait_error *err)
{
    cJSON *report = json_own(work->pool, cJSON_CreateObject());
    PLAIT_TRY(job_start_session(work, err));
    PLAIT_TRY(inputs_load(work, err));
    /* A model that nothing can run should say so before its inputs are asked for. */
    PLAIT_TRY(job_prepare(work, err));
    PLAIT_TRY(inputs_require_all(work, err));
    PLAIT_TRY(inputs_feed(work, err));
    const double start = now_ms();
    PLAIT_TRY(plait_session_run(work->session, err));
    cJSON_AddNumberToObject(report, "run_ms", now_ms() - start);
    describe(work, report);
    PLAIT_TRY(add_labels(work, report, err));
    if (work->given->output)
        PLAIT_TRY(write_outputs(work, report, err));
    job_print(work, report, show);
    return PLAIT_OK;
}

const command run_command = {
    .syntax = { .name = "run",
                .usage = "MODEL -i [NAME=]FILE ... [-o DIR] [--labels FILE]",
                .summary = "Run a model once",
                .details = "A .npy of another shape needs --resize, unless it is a batch or the "
                           "model leaves those axes open. An image is resized to the input. "
                           "-o writes DIR/output_0.npy, output_1.npy, ... as raw tensors; the "
                           "summary shows them dequantised.",
                .accepts = (const char *const[]){ "input", "resize", "tensor", "output", "labels",
                                                  "mean", "std", NULL },
                .operands = ONE_MODEL },
    .run = run,
};
