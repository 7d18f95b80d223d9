#include "kit/compare.h"

#include "kit/element.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <plait/inspect.h>
#include <stdlib.h>

static bool element_is_right(const kit_tensor *wanted, const void *got, size_t index)
{
    const plait_dtype dtype = wanted->info.dtype;
    if (dtype == PLAIT_I64) /* A double would drop the low bits. */
        return ((const int64_t *)got)[index] == ((const int64_t *)wanted->value)[index];
    const double a = element_number(dtype, got, index),
                 b = element_number(dtype, wanted->value, index);
    return a == b || fabs(a - b) <= wanted->tolerance || (isnan(a) && isnan(b));
}

static kit_name position_of(const plait_tensor *tensor, size_t number)
{
    kit_name position = { "" };
    size_t stride = element_number_count(tensor);
    for (int32_t axis = 0; axis < tensor->rank; axis++) {
        const size_t used = strlen(position.text);
        stride /= (size_t)tensor->dim[axis];
        (void)snprintf(position.text + used, sizeof position.text - used, "%s%zu", axis ? "," : "",
                       number / stride % (size_t)tensor->dim[axis]);
    }
    return position;
}

static plait_status check_numbers(const kit_tensor *wanted, const void *got, plait_error *err)
{
    const plait_tensor *info = &wanted->info;
    if (memcmp(got, wanted->value, plait_tensor_bytes(info)) == 0)
        return PLAIT_OK;
    const size_t count = element_number_count(info);
    size_t wrong = 0, first = 0, last = 0;
    for (size_t i = 0; i < count; i++) {
        if (element_is_right(wanted, got, i))
            continue;
        first = wrong++ ? first : i;
        last = i;
    }
    if (!wrong)
        return PLAIT_OK;
    return plait_fail(err, PLAIT_BAD_PLUGIN,
                      "%s[%s] is %.9g, expected %.9g within %.2g; %zu of %zu are wrong, up to [%s]",
                      info->name, position_of(info, first).text,
                      element_number(info->dtype, got, first),
                      element_number(info->dtype, wanted->value, first), wanted->tolerance, wrong,
                      count, position_of(info, last).text);
}

static plait_status check_strings(const kit_tensor *wanted, const plait_string *got,
                                  plait_error *err)
{
    const plait_string *strings = wanted->value;
    for (size_t i = 0; i < plait_element_count(&wanted->info); i++)
        if (got[i].length != strings[i].length ||
            (got[i].length && memcmp(got[i].text, strings[i].text, got[i].length) != 0))
            return plait_fail(err, PLAIT_BAD_PLUGIN, "string %zu of %s is wrong", i,
                              wanted->info.name);
    return PLAIT_OK;
}

static plait_status check_output(const kit_tensor *wanted, const plait_tensor *info,
                                 const void *got, plait_error *err)
{
    if (info->rank != wanted->info.rank ||
        memcmp(info->dim, wanted->info.dim, sizeof(int32_t) * (size_t)info->rank) != 0)
        return plait_fail(err, PLAIT_BAD_PLUGIN, "%s has the wrong shape", wanted->info.name);
    return info->dtype == PLAIT_STRING ? check_strings(wanted, got, err)
                                       : check_numbers(wanted, got, err);
}

/* Makes every element wrong, so that one that is never written shows. */
static void spoil(const plait_tensor *info, uint8_t *bytes)
{
    const bool floats = kit_is_float(info->dtype); /* All bits set is a NaN. */
    for (size_t i = 0, count = plait_tensor_bytes(info); i < count; i++)
        bytes[i] = floats ? 0xff : bytes[i] ^ 0x80;
}

static plait_status bind_buffers(arena *pool, const kit_session *opened, kit_guarded_end end,
                                 void **outputs, plait_error *err)
{
    for (size_t i = 0; i < opened->input_count; i++) {
        const size_t bytes = plait_tensor_bytes(&opened->inputs[i]->info);
        void *input;
        PLAIT_TRY(kit_guarded_copy(pool, opened->inputs[i]->value, bytes, end, false, &input, err));
        PLAIT_TRY(plait_session_bind_input(opened->session, i, input, bytes, err));
    }
    for (size_t i = 0; i < opened->output_count; i++) {
        const kit_tensor *wanted = opened->outputs[i];
        const size_t bytes = plait_tensor_bytes(&wanted->info);
        PLAIT_TRY(kit_guarded_copy(pool, wanted->value, bytes, end, true, &outputs[i], err));
        spoil(&wanted->info, outputs[i]);
        PLAIT_TRY(plait_session_bind_output(opened->session, i, outputs[i], bytes, err));
    }
    return PLAIT_OK;
}

static plait_status run_in(arena *pool, const kit_session *opened, kit_guarded_end end,
                           plait_error *err)
{
    void **outputs;
    ARENA_NEW(pool, outputs, opened->output_count, err);
    PLAIT_TRY(bind_buffers(pool, opened, end, outputs, err));
    PLAIT_TRY(kit_session_run(opened, err));
    for (size_t i = 0; i < opened->output_count; i++)
        PLAIT_TRY(check_output(opened->outputs[i], plait_session_output(opened->session, i),
                               outputs[i], err));
    return PLAIT_OK;
}

plait_status kit_run_and_check(const kit_session *opened, kit_guarded_end end, plait_error *err)
{
    arena pool = { 0 };
    const plait_status status = run_in(&pool, opened, end, err);
    arena_release(&pool);
    return status;
}

static plait_status check_refusal(arena *pool, const kit_session *opened, size_t index,
                                  plait_error *err)
{
    const kit_tensor *input = opened->inputs[index];
    const size_t bytes = plait_tensor_bytes(&input->info);
    void **outputs, *bad;
    ARENA_NEW(pool, outputs, opened->output_count, err);
    PLAIT_TRY(bind_buffers(pool, opened, KIT_GUARD_END, outputs, err));
    PLAIT_TRY(kit_guarded_copy(pool, input->value, bytes, KIT_GUARD_END, true, &bad, err));
    kit_store(input->info.dtype, bad, plait_element_count(&input->info) - 1, input->bad_index);
    PLAIT_TRY(plait_session_bind_input(opened->session, index, bad, bytes, err));
    if (kit_session_run(opened, err) == PLAIT_BAD_INPUT)
        return PLAIT_OK;
    return plait_fail(err, PLAIT_BAD_PLUGIN,
                      "with the index %d in %s, the run did not fail with PLAIT_BAD_INPUT",
                      input->bad_index, input->info.name);
}

static plait_status check_partitions(const cJSON *partitions, const char *backend, plait_error *err)
{
    if (cJSON_GetArraySize(partitions) == 0)
        return plait_fail(err, PLAIT_UNSUPPORTED, "the core left nothing for a backend to do");
    for (const cJSON *partition = partitions->child; partition; partition = partition->next) {
        const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(partition, "backend"));
        if (!name || strcmp(name, backend) != 0)
            return plait_fail(err, PLAIT_UNSUPPORTED, "part of the graph ran on %s",
                              name ? name : "no backend");
    }
    return PLAIT_OK;
}

/* Even a strict session lets the core fold nodes away, and rules in the environment move them. */
static plait_status check_placement(plait_session *session, const char *backend, plait_error *err)
{
    char *text;
    PLAIT_TRY(plait_report_plan(session, &text, err));
    cJSON *plan = cJSON_Parse(text);
    free(text);
    if (!plan)
        return out_of_memory(err);
    const plait_status status =
        check_partitions(cJSON_GetObjectItem(plan, "partitions"), backend, err);
    cJSON_Delete(plan);
    return status;
}

static plait_status compare_in(arena *pool, const kit_graph *graph, const kit_target *target,
                               plait_error *err)
{
    kit_session opened;
    PLAIT_TRY(kit_open_graph(pool, graph, target, &opened, err));
    PLAIT_TRY(kit_run_and_check(&opened, KIT_GUARD_END, err));
    for (size_t i = 0; i < opened.input_count; i++)
        if (opened.inputs[i]->bad_index)
            PLAIT_TRY(check_refusal(pool, &opened, i, err));
    if (!graph->unrepeatable && kit_run_and_check(&opened, KIT_GUARD_START, err) != PLAIT_OK)
        return plait_context(err, "on a later run, with other buffers");
    return check_placement(opened.session, target->backend, err);
}

kit_verdict kit_compare(const kit_graph *graph, const kit_target *target, plait_error *err)
{
    arena pool = { 0 };
    const plait_status status = compare_in(&pool, graph, target, err);
    arena_release(&pool);
    if (status == PLAIT_OK)
        return KIT_PASSED;
    return status == PLAIT_UNSUPPORTED ? KIT_DECLINED : KIT_FAILED;
}
