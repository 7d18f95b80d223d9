/* Preparing and running a session. */
#include "api/exchange.h"

#include "base/clock.h"
#include "base/float_mode.h"

static void describe_shape(char *text, size_t size, const char *name, const plait_tensor *given,
                           const plait_tensor *declared)
{
    const bool resized = !tensor_same_shape(given, declared);
    if (!resized && (!declared->open_dims || tensor_has_open_rank(declared)))
        return;
    text_append(text, size, "%sinput '%.80s' is ", text[0] ? ", and " : "", name);
    if (resized)
        text_append(text, size, "given as %s %s where the model has %s %s",
                    plait_dtype_name(given->dtype), dims_to_text(given->rank, given->dim).text,
                    plait_dtype_name(declared->dtype),
                    dims_to_text(declared->rank, declared->dim).text);
    else
        text_append(text, size,
                    "still %s, though the model leaves sizes open for the caller to give",
                    dims_to_text(given->rank, given->dim).text);
}

/* A model is not at fault if it fails once it is resized, or before its open sizes are given. */
static plait_status blame_shapes(const entry_point *self, const ir_module *module, plait_error *err)
{
    const ir_graph *graph = &module->graphs[self->frame->routine->graph];
    char shapes[480] = "";
    for (size_t i = 0; i < self->input_count; i++)
        describe_shape(shapes, sizeof shapes, self->inputs[i].name, &self->inputs[i].tensor,
                       &graph->tensors[graph->in.at[i]]);
    if (err->status != PLAIT_BAD_MODEL || !shapes[0])
        return err->status;
    err->status = PLAIT_BAD_INPUT;
    return plait_context(err, "%s", shapes);
}

static void warn_of_fallback(plait_session *session, const fallback_share *run)
{
    planner *plans = session->machine.planner;
    fallback_warn(run, plans->lowered.config, &plans->warned_of_fallback);
}

static plait_status prepare(plait_session *session, plait_error *err)
{
    entry_point *self = session->entry;
    if (self->prepared)
        return PLAIT_OK;
    runner *first;
    PLAIT_TRY(machine_start(&session->machine, self->frame->routine, err));
    PLAIT_TRY(exchange_shape_inputs(self, err));
    exchange_lend_outputs(self, NULL);
    if (frame_prepare(&session->machine, self->frame, &first, err))
        return blame_shapes(self, &session->model->module, err);
    exchange_shape_outputs(self, first->stage);
    if (first->stage->draft.exit == EXIT_RETURN)
        warn_of_fallback(session, &first->stage->fallback);
    self->prepared = true;
    return PLAIT_OK;
}

static bool is_one_stage(const frame *prepared)
{
    return prepared->runners[0]->stage->draft.exit == EXIT_RETURN;
}

bool plait_session_shapes_known(const plait_session *session)
{
    return session->entry->prepared && is_one_stage(session->entry->frame);
}

static plait_status run_in_full(plait_session *session, plait_error *err)
{
    entry_point *self = session->entry;
    bool copied = false;
    PLAIT_TRY(prepare(session, err));
    /* A mistake that is known already must not cost the model's state a step. */
    for (size_t i = 0; i < self->output_count && is_one_stage(self->frame); i++)
        PLAIT_TRY(exchange_check_room(&self->outputs[i], err));
    PLAIT_TRY(exchange_pass_inputs(session, &copied, err));
    if (self->rebound)
        exchange_lend_outputs(self,
                              is_one_stage(self->frame) ? self->frame->runners[0]->stage : NULL);
    session->machine.fallback = (fallback_share){ 0 };
    if (frame_run(&session->machine, self->frame, err))
        return blame_shapes(self, &session->model->module, err);
    PLAIT_TRY(exchange_return_changed_inputs(session, &copied, err));
    warn_of_fallback(session, &session->machine.fallback);
    PLAIT_TRY(exchange_collect_outputs(session, &copied, err));
    if (!copied && is_one_stage(self->frame))
        session->steady = self->frame->runners[0];
    return PLAIT_OK;
}

static void forget_results(plait_session *session)
{
    session->steady = NULL;
    for (size_t i = 0; i < session->entry->output_count; i++)
        session->entry->outputs[i].result = NULL;
}

static plait_status run(plait_session *session, plait_error *err)
{
    machine *owner = &session->machine;
    if (owner->profiling)
        owner->run_began = clock_seconds();
    if (session->steady && stage_is_outdated(session->steady->stage))
        session->steady = NULL;
    const float_mode callers = float_mode_enter();
    const plait_status status =
        session->steady ? runner_run(session->steady, owner, err) : run_in_full(session, err);
    float_mode_leave(callers);
    if (status)
        forget_results(session);
    if (owner->profiling) {
        owner->profiled_runs++;
        owner->profiled_seconds += clock_seconds() - owner->run_began;
    }
    return status;
}

/* Forgets any earlier cancellation, and starts the deadline's clock. */
static plait_status begin(plait_session *session, plait_error *err)
{
    if (session->started)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "a run has been started and not waited for");
    const uint64_t milliseconds = session->machine.deadline_ms;
    __atomic_store_n(&session->machine.cancel, 0, __ATOMIC_RELAXED);
    session->machine.deadline = milliseconds ? clock_seconds() + (double)milliseconds * 1e-3 : 0;
    return PLAIT_OK;
}

plait_status plait_session_prepare(plait_session *session, plait_error *err)
{
    ENSURE_ERROR(err);
    PLAIT_TRY(begin(session, err));
    const float_mode callers = float_mode_enter();
    const plait_status status = prepare(session, err);
    float_mode_leave(callers);
    return status;
}

/* The time that preparing takes does not count against a run's deadline. */
static plait_status begin_run(plait_session *session, plait_error *err)
{
    if (session->machine.deadline_ms && !session->entry->prepared)
        PLAIT_TRY(plait_session_prepare(session, err));
    return begin(session, err);
}

plait_status plait_session_run(plait_session *session, plait_error *err)
{
    ENSURE_ERROR(err);
    PLAIT_TRY(begin_run(session, err));
    return run(session, err);
}

static void run_started(void *argument)
{
    plait_session *session = argument;
    session->started_status = run(session, &session->started_error);
}

plait_status plait_session_start(plait_session *session, plait_error *err)
{
    ENSURE_ERROR(err);
    PLAIT_TRY(begin_run(session, err));
    session->started = async_worker_start(&session->async, run_started, session);
    return session->started ? PLAIT_OK : plait_fail(err, PLAIT_NO_MEMORY, "cannot start a thread");
}

plait_status plait_session_wait(plait_session *session, plait_error *err)
{
    if (!session->started)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "no run has been started");
    async_worker_wait(&session->async);
    session->started = false;
    if (session->started_status && err)
        *err = session->started_error;
    return session->started_status;
}
