#include "api/exchange.h"

static bool is_aligned(const port *self)
{
    return (uintptr_t)self->bound % dtype_alignment(self->tensor.dtype) == 0;
}

static bool overlaps_any(const port *self, const port *others, size_t count, const port *except)
{
    const uintptr_t start = (uintptr_t)self->bound;
    for (const port *other = others; other < others + count; other++) {
        const uintptr_t other_start = (uintptr_t)(other->bound ? other->bound : other->own.data);
        const size_t other_bytes = other->bound ? other->bound_bytes : other->own.bytes;
        if (other != except && start < other_start + other_bytes &&
            other_start < start + self->bound_bytes)
            return true;
    }
    return false;
}

static mirror *mirror_of(const port *self)
{
    return self->attached && self->attached->mirror.memory ? &self->attached->mirror : NULL;
}

/* The port's tensor, in the caller's buffer or else the session's. */
static live_tensor held_by(const port *self)
{
    live_tensor live = live_like(&self->tensor);
    live.data = self->bound ? self->bound : self->own.data;
    live.mirror = mirror_of(self);
    return live;
}

/* Leaves a result where the caller will look for it. */
static plait_status deliver(const port *self, const live_tensor *result, plait_error *err)
{
    const live_tensor held = held_by(self);
    if (held.data != result->data)
        PLAIT_TRY(live_copy(&held, result, err));
    return live_to_device(&held, err);
}

/* The input that shares an output's buffer and can be updated there, or NULL. */
static const port *updated_input(const entry_point *self, const stage *whole, size_t output)
{
    const int32_t input =
        whole ? stage_updated_input(whole, self->frame->routine->out.at[output]) : -1;
    return input >= 0 && self->inputs[input].bound == self->outputs[output].bound
               ? &self->inputs[input]
               : NULL;
}

void exchange_lend_outputs(entry_point *self, const stage *whole)
{
    const int32_t *tensors = self->frame->routine->out.at;
    cell *cells = self->frame->tensors.cells;
    for (size_t i = 0; i < self->output_count; i++) {
        cells[tensors[i]].lent = NULL;
        cells[tensors[i]].stays_on_host = !mirror_of(&self->outputs[i]);
    }
    for (size_t i = 0; i < self->output_count; i++) {
        const port *output = &self->outputs[i];
        if (!output->bound || tensors[i] < (int32_t)self->input_count || !is_aligned(output) ||
            overlaps_any(output, self->inputs, self->input_count, updated_input(self, whole, i)) ||
            overlaps_any(output, self->outputs, self->output_count, output))
            continue;
        cells[tensors[i]].lent = output->bound;
        cells[tensors[i]].lent_bytes = output->bound_bytes;
        cells[tensors[i]].lent_mirror = mirror_of(output);
    }
    self->rebound = !self->prepared;
}

plait_status exchange_check_room(const port *output, plait_error *err)
{
    const plait_tensor *tensor = &output->tensor;
    if (!output->bound || output->offered || output->bound_bytes >= plait_tensor_bytes(tensor))
        return PLAIT_OK;
    return plait_fail(err, PLAIT_BAD_ARGUMENT,
                      "output '%.200s' is %s %s, which takes %zu bytes, but its buffer has %zu",
                      output->name, plait_dtype_name(tensor->dtype),
                      dims_to_text(tensor->rank, tensor->dim).text, plait_tensor_bytes(tensor),
                      output->bound_bytes);
}

static void take_shape(port *output, const live_tensor *live)
{
    output->tensor.dtype = live->dtype; /* A file need not declare that of an inner tensor. */
    output->tensor.rank = live->rank;
    memcpy(output->tensor.dim, live->dim, sizeof live->dim);
}

plait_status exchange_shape_inputs(entry_point *self, plait_error *err)
{
    for (size_t i = 0; i < self->input_count; i++) {
        const port *input = &self->inputs[i];
        if (input->tensor.dtype == PLAIT_RESOURCE)
            return plait_fail(err, PLAIT_UNSUPPORTED, "input '%.200s' is a resource", input->name);
        self->frame->tensors.live[self->frame->routine->in.at[i]] = live_like(&input->tensor);
    }
    return PLAIT_OK;
}

void exchange_shape_outputs(entry_point *self, const stage *first)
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

plait_status exchange_pass_inputs(plait_session *session, bool *copied, plait_error *err)
{
    entry_point *self = session->entry;
    store *tensors = &self->frame->tensors;
    for (size_t i = 0; i < self->input_count; i++) {
        port *input = &self->inputs[i];
        const int32_t tensor = self->frame->routine->in.at[i];
        if (!input->bound)
            PLAIT_TRY(port_own_buffer(session, input, err));
        tensors->live[tensor] = held_by(input);
        if (!is_aligned(input)) {
            PLAIT_TRY(store_reserve(tensors, tensor, tensors->live[tensor], NULL, err));
            memcpy(tensors->live[tensor].data, input->bound, input->bound_bytes);
            *copied = true;
        }
        /* The application may have written to its buffer since the last run. */
        if (mirror_of(input)) {
            mirror_of(input)->value = ON_DEVICE;
            *copied = true;
        } else if (!plait_session_shapes_known(session)) {
            store_mirror(tensors, tensor);
        }
    }
    return PLAIT_OK;
}

plait_status exchange_return_changed_inputs(plait_session *session, bool *copied, plait_error *err)
{
    const entry_point *self = session->entry;
    for (size_t i = 0; i < self->input_count; i++) {
        const int32_t state = self->frame->routine->changed_in[i];
        const port *input = &self->inputs[i];
        if (state == NO_STATE)
            continue;
        PLAIT_TRY(deliver(input, &session->machine.states.live[state], err));
        *copied = true;
    }
    return PLAIT_OK;
}

plait_status exchange_collect_outputs(plait_session *session, bool *copied, plait_error *err)
{
    entry_point *self = session->entry;
    for (size_t i = 0; i < self->output_count; i++) {
        port *output = &self->outputs[i];
        const live_tensor *live;
        PLAIT_TRY(frame_find(&session->machine, self->frame, self->frame->routine->out.at[i], &live,
                             err));
        take_shape(output, live);
        PLAIT_TRY(exchange_check_room(output, err));
        const bool is_bound = output->bound && !output->offered;
        PLAIT_TRY(is_bound ? deliver(output, live, err) : live_to_host(live, err));
        const void *result = is_bound ? output->bound : live->data;
        output->result = output->attached ? NULL : result;
        *copied |= result != live->data || (live->mirror && live->mirror->memory);
    }
    return PLAIT_OK;
}
