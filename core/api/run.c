/* Preparing and running: moving data between a session's ports and its frame. */
#include "api/objects.h"

#include "base/clock.h"
#include "base/float_mode.h"

#include <signal.h>

static bool is_aligned(const port *self)
{
    return (uintptr_t)self->bound % dtype_alignment(self->tensor.dtype) == 0;
}

static bool overlaps_any(const port *self, const port *others, size_t count)
{
    const uintptr_t start = (uintptr_t)self->bound;
    for (const port *other = others; other < others + count; other++) {
        const uintptr_t other_start = (uintptr_t)(other->bound ? other->bound : other->own.data);
        const size_t other_bytes = other->bound ? other->bound_bytes : other->own.bytes;
        if (other != self && start < other_start + other_bytes &&
            other_start < start + self->bound_bytes)
            return true;
    }
    return false;
}

/* Plugins write straight into an output's buffer, unless they could not do so safely. */
static void lend_outputs(entry_point *self)
{
    const int32_t *tensors = self->frame->routine->out.at;
    cell *cells = self->frame->tensors.cells;
    for (size_t i = 0; i < self->output_count; i++)
        cells[tensors[i]].lent = NULL;
    for (size_t i = 0; i < self->output_count; i++) {
        const port *output = &self->outputs[i];
        if (!output->bound || tensors[i] < (int32_t)self->input_count || !is_aligned(output) ||
            overlaps_any(output, self->inputs, self->input_count) ||
            overlaps_any(output, self->outputs, self->output_count))
            continue;
        cells[tensors[i]].lent = output->bound;
        cells[tensors[i]].lent_bytes = output->bound_bytes;
    }
    self->rebound = false;
}

static plait_status check_room(const port *output, plait_error *err)
{
    const plait_tensor *tensor = &output->tensor;
    if (!output->bound || output->bound_bytes >= plait_tensor_bytes(tensor))
        return PLAIT_OK;
    return plait_fail(err, PLAIT_BAD_ARGUMENT,
                      "output '%.200s' is %s %s, which takes %zu bytes, but its buffer has %zu",
                      output->name, plait_dtype_name(tensor->dtype),
                      dims_to_text(tensor->rank, tensor->dim).text, plait_tensor_bytes(tensor),
                      output->bound_bytes);
}

static void take_shape(port *output, const live_tensor *live)
{
    output->tensor.rank = live->rank;
    memcpy(output->tensor.dim, live->dim, sizeof live->dim);
}

static plait_status shape_inputs(entry_point *self, plait_error *err)
{
    for (size_t i = 0; i < self->input_count; i++) {
        const port *input = &self->inputs[i];
        if (input->tensor.dtype == PLAIT_RESOURCE)
            return plait_fail(err, PLAIT_UNSUPPORTED, "input '%.200s' is a resource", input->name);
        self->frame->tensors.live[self->frame->routine->in.at[i]] = live_like(&input->tensor);
    }
    return PLAIT_OK;
}

/* Outputs that the first stage does not give keep their shapes until a run. */
static void shape_outputs(entry_point *self, const stage *first)
{
    const routine *run = self->frame->routine;
    live_tensor *live = self->frame->tensors.live;
    for (size_t i = 0; i < self->output_count; i++)
        if (run->out.at[i] >= run->in.count)
            live[run->out.at[i]] = (live_tensor){ .rank = RANK_UNSET };
    for (int32_t i = 0; i < first->export_count; i++)
        live[first->exports[i]->origin] = live_like(&first->exports[i]->tensor);
    for (size_t i = 0; i < self->output_count; i++) {
        const int32_t tensor = run->out.at[i];
        if (first->draft.exit == EXIT_RETURN && run->tensors[tensor].fixed)
            live[tensor] = live_like(run->tensors[tensor].fixed);
        if (live[tensor].rank != RANK_UNSET)
            take_shape(&self->outputs[i], &live[tensor]);
        self->outputs[i].result = NULL;
    }
}

static bool was_resized(const entry_point *self, const ir_module *module)
{
    const ir_graph *graph = &module->graphs[self->frame->routine->graph];
    for (size_t i = 0; i < self->input_count; i++)
        if (!tensor_same_shape(&self->inputs[i].tensor, &graph->tensors[graph->in.at[i]]))
            return true;
    return false;
}

/* A model that fails only once it is resized is not at fault. */
static plait_status blame_shapes(const entry_point *self, const ir_module *module, plait_error *err)
{
    if (err->status != PLAIT_BAD_MODEL || !was_resized(self, module))
        return err->status;
    const ir_graph *graph = &module->graphs[self->frame->routine->graph];
    char shapes[480] = "";
    for (size_t i = 0; i < self->input_count; i++) {
        const plait_tensor *given = &self->inputs[i].tensor,
                           *declared = &graph->tensors[graph->in.at[i]];
        if (!tensor_same_shape(given, declared))
            text_append(shapes, sizeof shapes, "%sinput '%.80s' as %s in place of %s",
                        shapes[0] ? " and " : "", self->inputs[i].name,
                        dims_to_text(given->rank, given->dim).text,
                        dims_to_text(declared->rank, declared->dim).text);
    }
    err->status = PLAIT_BAD_INPUT;
    return plait_context(err, "with %s", shapes);
}

static plait_status prepare(plait_session *session, plait_error *err)
{
    entry_point *self = session->entry;
    if (self->prepared)
        return PLAIT_OK;
    runner *first;
    PLAIT_TRY(machine_start(&session->machine, self->frame->routine->graph, err));
    PLAIT_TRY(shape_inputs(self, err));
    lend_outputs(self);
    if (frame_prepare(&session->machine, self->frame, &first, err))
        return blame_shapes(self, &session->model->module, err);
    shape_outputs(self, first->stage);
    self->prepared = true;
    return PLAIT_OK;
}

static plait_status pass_inputs(plait_session *session, bool *copied, plait_error *err)
{
    entry_point *self = session->entry;
    store *tensors = &self->frame->tensors;
    for (size_t i = 0; i < self->input_count; i++) {
        port *input = &self->inputs[i];
        const int32_t tensor = self->frame->routine->in.at[i];
        if (!input->bound)
            PLAIT_TRY(port_own_buffer(session, input, err));
        tensors->live[tensor].data = input->bound ? input->bound : input->own.data;
        if (!is_aligned(input)) {
            PLAIT_TRY(store_reserve(tensors, tensor, tensors->live[tensor], NULL, err));
            memcpy(tensors->live[tensor].data, input->bound, input->bound_bytes);
            *copied = true;
        }
    }
    return PLAIT_OK;
}

static void return_changed_inputs(plait_session *session, bool *copied)
{
    const entry_point *self = session->entry;
    for (size_t i = 0; i < self->input_count; i++) {
        const int32_t state = self->frame->routine->changed_in[i];
        const port *input = &self->inputs[i];
        if (state == NO_STATE)
            continue;
        memcpy(input->bound ? input->bound : input->own.data,
               session->machine.states.live[state].data, plait_tensor_bytes(&input->tensor));
        *copied = true;
    }
}

static plait_status collect_outputs(plait_session *session, bool *copied, plait_error *err)
{
    entry_point *self = session->entry;
    for (size_t i = 0; i < self->output_count; i++) {
        port *output = &self->outputs[i];
        const live_tensor *live;
        PLAIT_TRY(frame_fetch(&session->machine, self->frame, self->frame->routine->out.at[i],
                              &live, err));
        take_shape(output, live);
        PLAIT_TRY(check_room(output, err));
        output->result = output->bound ? output->bound : live->data;
        if (output->result != live->data) {
            memmove(output->bound, live->data, live_bytes(live));
            *copied = true;
        }
    }
    return PLAIT_OK;
}

static bool is_one_stage(const frame *prepared)
{
    return prepared->runners[0]->stage->draft.exit == EXIT_RETURN;
}

static plait_status run_in_full(plait_session *session, plait_error *err)
{
    entry_point *self = session->entry;
    bool copied = false;
    PLAIT_TRY(prepare(session, err));
    /* A mistake that is known already must not cost the model's state a step. */
    for (size_t i = 0; i < self->output_count && is_one_stage(self->frame); i++)
        PLAIT_TRY(check_room(&self->outputs[i], err));
    PLAIT_TRY(pass_inputs(session, &copied, err));
    if (self->rebound)
        lend_outputs(self);
    if (frame_run(&session->machine, self->frame, err))
        return blame_shapes(self, &session->model->module, err);
    return_changed_inputs(session, &copied);
    PLAIT_TRY(collect_outputs(session, &copied, err));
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
    const uint64_t milliseconds = session->model->config.deadline_ms;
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
    if (session->model->config.deadline_ms && !session->entry->prepared)
        PLAIT_TRY(plait_session_prepare(session, err));
    return begin(session, err);
}

plait_status plait_session_run(plait_session *session, plait_error *err)
{
    ENSURE_ERROR(err);
    PLAIT_TRY(begin_run(session, err));
    return run(session, err);
}

static void *run_started(void *argument)
{
    plait_session *session = argument;
    session->started_status = run(session, &session->started_error);
    return NULL;
}

/* The thread blocks every signal, so that the host program's handlers run on its own threads. */
plait_status plait_session_start(plait_session *session, plait_error *err)
{
    ENSURE_ERROR(err);
    PLAIT_TRY(begin_run(session, err));
    sigset_t all, before;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    session->started = pthread_create(&session->thread, NULL, run_started, session) == 0;
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return session->started ? PLAIT_OK : plait_fail(err, PLAIT_NO_MEMORY, "cannot start a thread");
}

plait_status plait_session_wait(plait_session *session, plait_error *err)
{
    if (!session->started)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "no run has been started");
    (void)pthread_join(session->thread, NULL);
    session->started = false;
    if (session->started_status && err)
        *err = session->started_error;
    return session->started_status;
}
