/* A session's life, and its choice of signature. */
#include "api/objects.h"

#include <stdlib.h>

static plait_status open_session(plait_session *session, plait_error *err)
{
    const ir_module *module = &session->model->module;
    PLAIT_TRY(machine_open(&session->machine, &session->model->planner, err));
    ARENA_NEW(&session->machine.arena, session->entries, (size_t)module->signature_count + 1, err);
    return plait_session_select(session, NULL, err);
}

plait_status plait_session_new(plait_model *model, plait_session **session, plait_error *err)
{
    ENSURE_ERROR(err);
    *session = NULL;
    if (!model)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the model is NULL");
    plait_session *made = calloc(1, sizeof *made);
    if (!made)
        return out_of_memory(err);
    made->model = model;
    model->references++;
    const plait_status status = open_session(made, err);
    if (status)
        plait_session_free(made);
    else
        *session = made;
    return status;
}

void plait_session_free(plait_session *session)
{
    if (!session)
        return;
    if (session->started) {
        plait_session_cancel(session);
        (void)plait_session_wait(session, NULL);
    }
    async_worker_close(&session->async);
    machine_close(&session->machine);
    plait_model_free(session->model);
    free(session);
}

static plait_status unknown_signature(const ir_module *module, const char *key, plait_error *err)
{
    (void)plait_fail(err, PLAIT_BAD_ARGUMENT, "the model has no signature '%.200s'; it has%s", key,
                     module->signature_count ? "" : " none");
    for (int32_t i = 0; i < module->signature_count; i++)
        error_append(err, "%s '%s'", i ? "," : "", module->signatures[i].key);
    return PLAIT_BAD_ARGUMENT;
}

/* With no key, the first signature of the main subgraph is chosen, if there is one. */
plait_status plait_session_select(plait_session *session, const char *key, plait_error *err)
{
    ENSURE_ERROR(err);
    const ir_module *module = &session->model->module;
    int32_t index = 0;
    while (index < module->signature_count && (key ? strcmp(module->signatures[index].key, key) != 0
                                                   : module->signatures[index].graph != 0))
        index++;
    const ir_signature *signature =
        index < module->signature_count ? &module->signatures[index] : NULL;
    if (key && !signature)
        return unknown_signature(module, key, err);
    entry_point *chosen = &session->entries[index];
    if (!chosen->frame)
        PLAIT_TRY(entry_open(session, chosen, signature, err));
    /* Another signature may have resized a variable, and with it an output of this one. */
    if (chosen != session->entry) {
        session->steady = NULL;
        chosen->prepared = false;
    }
    session->entry = chosen;
    return PLAIT_OK;
}

plait_status plait_session_reset(plait_session *session, plait_error *err)
{
    ENSURE_ERROR(err);
    session->steady = NULL;
    for (int32_t i = 0; i <= session->model->module.signature_count; i++)
        session->entries[i].prepared = false;
    return machine_reset(&session->machine, err);
}

void plait_session_cancel(plait_session *session)
{
    __atomic_store_n(&session->machine.cancel, 1, __ATOMIC_RELAXED);
}

void plait_session_deadline(plait_session *session, uint64_t milliseconds)
{
    session->machine.deadline_ms = milliseconds;
}

void plait_session_interrupt(plait_session *session, bool (*poll)(void *context), void *context)
{
    session->machine.interrupt = poll;
    session->machine.interrupt_context = context;
}

void plait_session_profile(plait_session *session, bool on)
{
    machine *running = &session->machine;
    running->profiling = on;
    if (on) {
        running->profile_serial++;
        running->profiled_runs = 0;
        running->profiled_seconds = running->stage_seconds = 0;
    }
}
