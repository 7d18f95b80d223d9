#include "job.h"

#include "base/number.h"
#include "show/progress.h"

#include <stdlib.h>

static void free_settings(void *settings)
{
    plait_settings_free(settings);
}

static void free_model(void *model)
{
    plait_model_free(model);
}

static void free_session(void *session)
{
    plait_session_free(session);
}

static void free_bundle(void *bundle)
{
    plait_bundle_free(bundle);
}

/* Each of many models or files would give the same warning. */
void job_warn(const char *message)
{
    static char previous[sizeof(plait_error)];
    flockfile(stderr); /* The library may log from any thread. */
    if (strcmp(message, previous) != 0) {
        progress_clear();
        print_message(stderr, "plait: warning: ", message);
    }
    snprintf(previous, sizeof previous, "%s", message);
    funlockfile(stderr);
}

plait_status job_blame_options(plait_error *err)
{
    if (err->status == PLAIT_BAD_INPUT)
        err->status = PLAIT_BAD_ARGUMENT;
    return err->status;
}

static void log_message(void *context, plait_log_level level, const char *message)
{
    const options *given = context;
    if (level == PLAIT_LOG_WARNING)
        job_warn(message);
    else if (given->verbose)
        print_message(stderr, "plait: ", message);
}

const char *const *job_assignments(const job *work)
{
    const options *given = work->given;
    const char *const flags[][2] = { { "backends", given->backends },
                                     { "threads", given->threads },
                                     { "strict", given->strict ? "true" : NULL } };
    size_t count = given->assignments.count;
    const char **all = NEW(work->pool, const char *, count + COUNT_OF(flags) + 1);
    for (size_t i = 0; i < count; i++)
        all[i] = given->assignments.items[i];
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i][1])
            all[count++] = FORMAT(work->pool, "%s=%s", flags[i][0], flags[i][1]);
    return all;
}

static plait_status apply_flags(job *work, plait_error *err)
{
    for (const char *const *text = job_assignments(work); *text; text++) {
        const size_t length = strcspn(*text, "=");
        PLAIT_TRY(plait_settings_set(work->settings, FORMAT(work->pool, "%.*s", (int)length, *text),
                                     *text + length + 1, err));
    }
    return PLAIT_OK;
}

plait_status job_configure(job *work, plait_error *err)
{
    if (work->settings)
        return PLAIT_OK;
    PLAIT_TRY(plait_settings_new(&work->settings, err));
    PLAIT_TRY(arena_adopt(work->pool, work->settings, free_settings, err));
    plait_settings_log(work->settings, log_message, (void *)work->given);
    if (work->given->config)
        PLAIT_TRY(plait_settings_load(work->settings, work->given->config, err));
    return apply_flags(work, err);
}

static plait_status open_from_bundle(job *work, plait_error *err)
{
    plait_bundle *bundle;
    PLAIT_TRY(plait_bundle_open(work->model_path, work->settings, &bundle, err));
    PLAIT_TRY(arena_adopt(work->pool, bundle, free_bundle, err));
    return plait_bundle_model(bundle, work->given->member, work->settings, &work->model, err);
}

static plait_status job_open_model(job *work, plait_error *err)
{
    if (work->model)
        return PLAIT_OK;
    if (!work->model_path)
        work->model_path = work->given->operands.items[0];
    PLAIT_TRY(job_configure(work, err));
    if (work->given->member || plait_is_bundle(work->model_path))
        PLAIT_TRY(open_from_bundle(work, err));
    else
        PLAIT_TRY(plait_model_open(work->model_path, work->settings, &work->model, err));
    return arena_adopt(work->pool, work->model, free_model, err);
}

/* A name wins, since some converters name tensors by numbers of their own. */
static plait_status find_tensor(const job *work, const char *text, int32_t *tensor,
                                plait_error *err)
{
    const plait_status status = plait_session_find_tensor(work->session, text, tensor, err);
    char *end;
    const long index = strtol(text, &end, 10);
    if (status == PLAIT_OK || end == text || *end || index < 0 || index > INT32_MAX)
        return status;
    *tensor = (int32_t)index;
    return PLAIT_OK;
}

static plait_status choose_outputs(job *work, plait_error *err)
{
    const string_list *named = &work->given->tensors;
    int32_t *tensors = NEW(work->pool, int32_t, named->count);
    for (size_t i = 0; i < named->count; i++)
        PLAIT_TRY(find_tensor(work, named->items[i], &tensors[i], err));
    return plait_session_choose_outputs(work->session, tensors, named->count, err);
}

plait_status job_start_session(job *work, plait_error *err)
{
    PLAIT_TRY(job_open_model(work, err));
    PLAIT_TRY(plait_session_new(work->model, &work->session, err));
    PLAIT_TRY(arena_adopt(work->pool, work->session, free_session, err));
    if (work->given->signature)
        PLAIT_TRY(plait_session_select(work->session, work->given->signature, err));
    if (work->given->tensors.count)
        PLAIT_TRY(choose_outputs(work, err));
    if (!work->inputs)
        ARENA_NEW(work->pool, work->inputs, plait_session_input_count(work->session), err);
    return PLAIT_OK;
}

plait_status job_prepare(job *work, plait_error *err)
{
    const size_t count = plait_session_input_count(work->session);
    const plait_tensor **given = NEW(work->pool, const plait_tensor *, count);
    for (size_t i = 0; i < count; i++) {
        given[i] = work->inputs[i].path ? &work->inputs[i].values.tensor : NULL;
        if (given[i] && work->given->resize)
            PLAIT_TRY(plait_session_resize(work->session, i, given[i]->rank, given[i]->dim, err));
    }
    PLAIT_TRY(plait_session_fit(work->session, given, "pass --resize", err));
    return plait_session_prepare(work->session, err);
}

array job_output(const job *work, size_t index)
{
    return (array){ *plait_session_output(work->session, index),
                    plait_session_output_data(work->session, index) };
}

plait_status job_report_backends(job *work, cJSON **report, plait_error *err)
{
    char *text;
    PLAIT_TRY(job_configure(work, err));
    PLAIT_TRY(plait_report_backends(work->settings, &text, err));
    return json_take(work->pool, text, report, err);
}

plait_status job_report_model(job *work, cJSON **report, plait_error *err)
{
    char *text;
    PLAIT_TRY(job_open_model(work, err));
    PLAIT_TRY(plait_report_model(work->model, &text, err));
    return json_take(work->pool, text, report, err);
}

plait_status job_report_plan(job *work, cJSON **report, plait_error *err)
{
    char *text;
    PLAIT_TRY(plait_report_plan(work->session, &text, err));
    return json_take(work->pool, text, report, err);
}

void job_print(const job *work, const cJSON *report,
               void (*show)(const job *work, const cJSON *report, FILE *stream))
{
    if (work->given->json)
        json_print(stdout, report);
    else
        show(work, report, stdout);
}

static plait_status check_apart(const char *path, const char *source, plait_error *err)
{
    if (source && file_is_within(path, source))
        return plait_fail(err, PLAIT_IO_ERROR,
                          "will not write '%s' over the input '%s'; choose another place", path,
                          source);
    return PLAIT_OK;
}

plait_status job_check_target(const job *work, const char *path, plait_error *err)
{
    const options *given = work->given;
    PLAIT_TRY(check_apart(path, work->model_path, err));
    PLAIT_TRY(check_apart(path, given->labels, err));
    PLAIT_TRY(check_apart(path, given->list, err));
    PLAIT_TRY(check_apart(path, given->config ? given->config : getenv("PLAIT_CONFIG"), err));
    for (size_t i = 0; i < plait_session_input_count(work->session); i++)
        PLAIT_TRY(check_apart(path, work->inputs[i].path, err));
    return PLAIT_OK;
}

plait_status job_write_text(const job *work, const char *path, const char *text, plait_error *err)
{
    PLAIT_TRY(job_check_target(work, path, err));
    return file_write(path, &(span){ (const uint8_t *)text, strlen(text) }, 1, err);
}
