/* A session's life: creating, loading, preparing and closing. */
#include "session.h"

#include <errno.h>
#include <stdlib.h>

enum { ONERT_VERSION = 0x01001e00, MAX_PATH_BYTES = 1024 };

/* A bad value in the environment fails the load instead, when its message can be asked for. */
NNFW_STATUS nnfw_create_session(nnfw_session **session)
{
    if (!session)
        return NNFW_STATUS_UNEXPECTED_NULL;
    nnfw_session *made = calloc(1, sizeof *made);
    *session = NULL;
    if (!made || plait_settings_new(&made->settings, NULL)) {
        free(made);
        return NNFW_STATUS_OUT_OF_MEMORY;
    }
    made->state = CREATED;
    plait_settings_log(made->settings, log_message, made);
    made->misconfigured = read_environment(made) != NNFW_STATUS_NO_ERROR;
    *session = made;
    return NNFW_STATUS_NO_ERROR;
}

static void unload(nnfw_session *session)
{
    plait_session_free(session->plait);
    free_entries(session);
    plait_model_free(session->model);
    free(session->path);
    session->plait = NULL;
    session->model = NULL;
    session->path = NULL;
}

NNFW_STATUS nnfw_close_session(nnfw_session *session)
{
    if (!session)
        return NNFW_STATUS_NO_ERROR;
    unload(session);
    for (custom_op *op = session->custom_ops, *next; op; op = next) {
        next = op->next;
        free(op);
    }
    plait_settings_free(session->settings);
    free(session->backends);
    free(session->executor);
    free(session);
    return NNFW_STATUS_NO_ERROR;
}

NNFW_STATUS nnfw_query_info_u32(nnfw_session *session, NNFW_INFO_ID id, uint32_t *value)
{
    (void)session;
    if (id != NNFW_INFO_ID_VERSION || !value)
        return NNFW_STATUS_ERROR;
    *value = ONERT_VERSION;
    return NNFW_STATUS_NO_ERROR;
}

NNFW_STATUS nnfw_set_workspace(nnfw_session *session, const char *dir)
{
    return enter(session, CREATED, dir);
}

/* The entries were made for the file as it was at the load. */
static plait_status check_unchanged(nnfw_session *session, const plait_model *model)
{
    if (!session->model ||
        plait_model_subgraph_count(model) == plait_model_subgraph_count(session->model))
        return PLAIT_OK;
    return plait_fail(&session->error, PLAIT_BAD_MODEL, "the model changed after it was loaded");
}

/* Replaces the model and plait's session only on success. */
static NNFW_STATUS open_model(nnfw_session *session)
{
    plait_model *model;
    plait_session *opened;
    plait_error *err = &session->error;
    plait_status status =
        session->path ? plait_model_open(session->path, session->settings, &model, err)
                      : plait_model_from_memory(session->content.data, session->content.bytes,
                                                session->settings, &model, err);
    if (!status)
        status = check_unchanged(session, model);
    if (!status)
        status = plait_session_new(model, &opened, err);
    if (status) {
        plait_model_free(model);
        return translate(session, status);
    }
    plait_session_free(session->plait);
    plait_model_free(session->model);
    session->model = model;
    session->plait = opened;
    session->settings_changed = false;
    return NNFW_STATUS_NO_ERROR;
}

static NNFW_STATUS load(nnfw_session *session)
{
    NNFW_STATUS status = session->misconfigured ? NNFW_STATUS_ERROR : open_model(session);
    if (!status)
        status = choose_entry(session, NULL);
    if (status)
        unload(session);
    else
        session->state = LOADED;
    return status;
}

NNFW_STATUS nnfw_load_model_from_file(nnfw_session *session, const char *path)
{
    NNFW_TRY(enter(session, CREATED, path));
    NNFW_TRY(check_length(session, path, MAX_PATH_BYTES));
    /* The program may change its directory before the model reopens. */
    session->path = realpath(path, NULL);
    if (!session->path)
        return fail(session, NNFW_STATUS_ERROR, "%s: %s", path, strerror(errno));
    return load(session);
}

NNFW_STATUS nnfw_load_circle_from_buffer(nnfw_session *session, uint8_t *buffer, size_t size)
{
    NNFW_TRY(enter(session, CREATED, buffer));
    session->content = (block){ buffer, size };
    return load(session);
}

EXPORT_WITH_SIZE(nnfw_load_circle_from_buffer, _Z28nnfw_load_circle_from_bufferP12nnfw_sessionPh);

NNFW_STATUS nnfw_prepare(nnfw_session *session)
{
    NNFW_TRY(enter(session, LOADED, true));
    if (session->settings_changed)
        NNFW_TRY(open_model(session));
    NNFW_TRY(choose_entry(session, NULL));
    NNFW_TRY(translate(session, plait_session_prepare(session->plait, &session->error)));
    session->state = PREPARED;
    return NNFW_STATUS_NO_ERROR;
}

NNFW_STATUS nnfw_configure_signature(nnfw_session *session, const char *signature)
{
    NNFW_TRY(enter(session, ANY_STATE, signature));
    NNFW_TRY(enter(session, LOADED, true));
    return choose_entry(session, signature);
}

NNFW_STATUS nnfw_set_signature_run(nnfw_session *session, const char *signature)
{
    NNFW_TRY(enter(session, ANY_STATE, signature));
    NNFW_TRY(enter(session, READY, true));
    NNFW_TRY(choose_entry(session, signature));
    return translate(session, plait_session_prepare(session->plait, &session->error));
}
