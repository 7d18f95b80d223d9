#include "result/result.h"

#include "data/npy.h"
#include "labels/labels.h"
#include "media/audio/audio.h"
#include "result/answer.h"

/* An output's values in each window so far, one after another. */
typedef struct stack {
    plait_tensor tensor;
    text_buffer bytes;
} stack;

typedef struct windows {
    cJSON *list;
    stack *stacks; /* NULL unless they are to be written. */
} windows;

static plait_status add_labels(const job *work, const array *outputs, cJSON *report,
                               plait_error *err)
{
    if (!work->labels.count ||
        labels_rank(work, outputs, json_get(report, "outputs"), err) == PLAIT_OK)
        return PLAIT_OK;
    /* Labels that came with the model are an extra, so it is no failure if they do not fit. */
    if (!work->given->labels)
        return PLAIT_OK;
    (void)plait_context(err, "--labels '%s'", work->given->labels);
    return job_blame_options(err);
}

static plait_status add_to_stack(stack *pile, const array *values, plait_error *err)
{
    if (!pile->bytes.stream) {
        pile->tensor = values->tensor;
        buffer_begin(&pile->bytes);
    }
    if (!same_shape(&pile->tensor, &values->tensor) || pile->tensor.dtype == PLAIT_STRING ||
        pile->tensor.rank == PLAIT_MAX_RANK)
        return plait_fail(err, PLAIT_BAD_INPUT, "-o cannot stack output '%s' over the windows",
                          values->tensor.name);
    if (plait_tensor_bytes(&values->tensor))
        fwrite(values->data, 1, plait_tensor_bytes(&values->tensor), pile->bytes.stream);
    return PLAIT_OK;
}

static array end_stack(arena *pool, stack *pile, size_t runs)
{
    array whole = { pile->tensor, buffer_end(&pile->bytes, pool) };
    if (runs > 1) {
        memcpy(whole.tensor.dim + 1, pile->tensor.dim,
               (size_t)whole.tensor.rank++ * sizeof(int32_t));
        whole.tensor.dim[0] = (int32_t)runs;
    }
    return whole;
}

static plait_status add_window(void *context, job *work, const plait_window *window,
                               const array *outputs, plait_error *err)
{
    windows *self = context;
    cJSON *entry = json_append(self->list);
    cJSON_AddNumberToObject(entry, "start", window->start);
    cJSON_AddNumberToObject(entry, "end", window->end);
    describe_outputs(work, outputs, entry);
    for (size_t i = 0; self->stacks && i < plait_session_output_count(work->session); i++)
        PLAIT_TRY(add_to_stack(&self->stacks[i], &outputs[i], err));
    return add_labels(work, outputs, entry, err);
}

static plait_status write_outputs(const job *work, const char *folder, const array *outputs,
                                  cJSON *report, plait_error *err)
{
    const size_t count = plait_session_output_count(work->session);
    const char **paths = NEW(work->pool, const char *, count);
    for (size_t i = 0; i < count; i++) {
        paths[i] = FORMAT(work->pool, "%s/output_%zu.npy", folder, i);
        PLAIT_TRY(job_check_target(work, paths[i], err));
    }
    PLAIT_TRY(folder_make(folder, err));
    for (size_t i = 0; i < count; i++) {
        PLAIT_TRY(npy_write(work->pool, paths[i], &outputs[i], err));
        cJSON_AddStringToObject(cJSON_GetArrayItem(json_get(report, "outputs"), (int)i), "file",
                                paths[i]);
    }
    return PLAIT_OK;
}

static plait_status describe(const job *work, const answer *found, const char *drawing,
                             cJSON *report, plait_error *err)
{
    const plait_scene *scene;
    cJSON_AddNumberToObject(report, "run_ms", found->milliseconds);
    describe_inputs(work, report);
    if (found->outputs)
        describe_outputs(work, found->outputs, report);
    if (found->recording)
        cJSON_AddNumberToObject(report, "duration", recording_seconds(found->recording->recording));
    PLAIT_TRY(describe_scene(work, drawing, report, &scene, err));
    const plait_kind kind = scene ? scene->kind : PLAIT_KIND_PLAIN;
    const bool ranked =
        kind == PLAIT_KIND_PLAIN || kind == PLAIT_KIND_SSD || kind == PLAIT_KIND_SEGMENTATION;
    if (!found->outputs || !ranked || (scene && scene->doubt))
        return PLAIT_OK;
    const plait_status status = add_labels(work, found->outputs, report, err);
    /* The labels have fitted each window, though a mean of class numbers is none. */
    return found->runs > 1 ? PLAIT_OK : status;
}

plait_status result_find(job *work, const char *output_folder, const char *drawing, cJSON *report,
                         plait_error *err)
{
    const size_t count = plait_session_output_count(work->session);
    windows each = { json_own(work->pool, cJSON_CreateArray()),
                     output_folder ? NEW(work->pool, stack, count) : NULL };
    array *stacked = NEW(work->pool, array, count);
    answer found = { 0 };
    const plait_status status = answer_find(work, add_window, &each, &found, err);
    for (size_t i = 0; each.stacks && i < count && each.stacks[i].bytes.stream; i++)
        stacked[i] = end_stack(work->pool, &each.stacks[i], status ? 0 : found.runs);
    PLAIT_TRY(status);
    PLAIT_TRY(describe(work, &found, drawing, report, err));
    if (found.recording)
        cJSON_AddItemReferenceToObject(report, "windows", each.list);
    if (!output_folder)
        return PLAIT_OK;
    return write_outputs(work, output_folder, found.recording ? stacked : found.outputs, report,
                         err);
}
