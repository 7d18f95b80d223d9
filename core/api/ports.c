/* A session's inputs and outputs: their names, shapes and buffers. */
#include "api/objects.h"

#include "base/number.h"
#include "base/system/system.h"

size_t plait_session_input_count(const plait_session *session)
{
    return session->entry->input_count;
}

size_t plait_session_output_count(const plait_session *session)
{
    return session->entry->output_count;
}

const plait_tensor *plait_session_input(const plait_session *session, size_t index)
{
    return index < session->entry->input_count ? &session->entry->inputs[index].tensor : NULL;
}

const plait_tensor *plait_session_output(const plait_session *session, size_t index)
{
    return index < session->entry->output_count ? &session->entry->outputs[index].tensor : NULL;
}

const char *plait_session_input_name(const plait_session *session, size_t index)
{
    return index < session->entry->input_count ? session->entry->inputs[index].name : NULL;
}

const char *plait_session_output_name(const plait_session *session, size_t index)
{
    return index < session->entry->output_count ? session->entry->outputs[index].name : NULL;
}

const void *plait_session_output_data(const plait_session *session, size_t index)
{
    return index < session->entry->output_count ? session->entry->outputs[index].result : NULL;
}

/* A signature's names win over the tensors' own. */
static plait_status find_port(const port *ports, size_t count, const char *role, const char *name,
                              size_t *index, plait_error *err)
{
    ENSURE_ERROR(err);
    for (size_t i = 0; i < 2 * count; i++) {
        if (strcmp(i < count ? ports[i].name : ports[i - count].tensor.name, name) == 0) {
            *index = i % count;
            return PLAIT_OK;
        }
    }
    (void)plait_fail(err, PLAIT_BAD_ARGUMENT, "the model has no %s '%.200s'; it has%s", role, name,
                     count ? "" : " none");
    for (size_t i = 0; i < count; i++)
        error_append(err, "%s '%s'", i ? "," : "", ports[i].name);
    return PLAIT_BAD_ARGUMENT;
}

plait_status plait_session_find_input(const plait_session *session, const char *name, size_t *index,
                                      plait_error *err)
{
    return find_port(session->entry->inputs, session->entry->input_count, "input", name, index,
                     err);
}

plait_status plait_session_find_output(const plait_session *session, const char *name,
                                       size_t *index, plait_error *err)
{
    return find_port(session->entry->outputs, session->entry->output_count, "output", name, index,
                     err);
}

static plait_status check_index(size_t index, size_t count, const char *role, plait_error *err)
{
    if (index >= count)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "there is no %s %zu: the model has %zu", role,
                          index, count);
    return PLAIT_OK;
}

static void rebind(plait_session *session, port *changed, void *data, size_t bytes)
{
    if (changed->bound == data && changed->bound_bytes == bytes && !changed->attached)
        return;
    changed->bound = data;
    changed->attached = NULL;
    changed->bound_bytes = bytes;
    session->entry->rebound = true;
    session->steady = NULL;
}

void port_resize(plait_session *session, port *resized, int32_t rank, const int32_t *dim)
{
    entry_point *current = session->entry;
    if (same_dims(rank, dim, resized->tensor.rank, resized->tensor.dim))
        return;
    resized->tensor.rank = rank;
    for (int32_t i = 0; i < PLAIT_MAX_RANK; i++)
        resized->tensor.dim[i] = i < rank ? dim[i] : 0;
    rebind(session, resized, NULL, 0);
    buffer_free(&resized->own, &session->machine.budget);
    for (size_t i = 0; i < current->output_count; i++)
        current->outputs[i].result = NULL;
    current->prepared = false;
    session->steady = NULL;
}

plait_status plait_session_resize(plait_session *session, size_t input, int32_t rank,
                                  const int32_t *dim, plait_error *err)
{
    ENSURE_ERROR(err);
    PLAIT_TRY(check_index(input, session->entry->input_count, "input", err));
    port *resized = &session->entry->inputs[input];
    if (tensor_check_shape(rank, dim, PLAIT_BAD_INPUT, err))
        return plait_context(err, "input '%.200s'", resized->name);
    port_resize(session, resized, rank, dim);
    resized->asked = live_like(&resized->tensor);
    return PLAIT_OK;
}

plait_status plait_session_bind_input(plait_session *session, size_t index, const void *data,
                                      size_t bytes, plait_error *err)
{
    PLAIT_TRY(check_index(index, session->entry->input_count, "input", err));
    port *input = &session->entry->inputs[index];
    const plait_tensor *tensor = &input->tensor;
    if (data && bytes != plait_tensor_bytes(tensor))
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "input '%.200s' is %s %s, which takes %zu bytes, but %zu were given",
                          input->name, plait_dtype_name(tensor->dtype),
                          dims_to_text(tensor->rank, tensor->dim).text, plait_tensor_bytes(tensor),
                          bytes);
    if (tensor->variable && data && bytes && data != input->bound && system_is_read_only(data))
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "input '%.200s' is state that each run updates, but its buffer is "
                          "read-only; bind a copy, or use the session's own buffer",
                          input->name);
    rebind(session, input, (void *)data, data ? bytes : 0);
    return PLAIT_OK;
}

static plait_status lend_output(plait_session *session, size_t index, void *data, size_t bytes,
                                bool offered, plait_error *err)
{
    PLAIT_TRY(check_index(index, session->entry->output_count, "output", err));
    port *output = &session->entry->outputs[index];
    if (output->offered != offered)
        rebind(session, output, NULL, 0);
    output->offered = offered;
    rebind(session, output, data, data ? bytes : 0);
    return PLAIT_OK;
}

plait_status plait_session_bind_output(plait_session *session, size_t index, void *data,
                                       size_t bytes, plait_error *err)
{
    return lend_output(session, index, data, bytes, false, err);
}

plait_status plait_session_offer_output(plait_session *session, size_t index, void *data,
                                        size_t bytes, plait_error *err)
{
    return lend_output(session, index, data, bytes, true, err);
}

static plait_status check_attachment(const plait_session *session, const port *target,
                                     const plait_buffer *given, plait_error *err)
{
    if (given->model != session->model)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the buffer belongs to another model");
    if (target->tensor.dtype == PLAIT_STRING)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "'%.200s' holds strings, which no buffer can",
                          target->name);
    return PLAIT_OK;
}

plait_status plait_session_attach_input(plait_session *session, size_t index, plait_buffer *given,
                                        plait_error *err)
{
    if (!given)
        return plait_session_bind_input(session, index, NULL, 0, err);
    PLAIT_TRY(check_index(index, session->entry->input_count, "input", err));
    port *input = &session->entry->inputs[index];
    const size_t bytes = MIN(given->bytes, plait_tensor_bytes(&input->tensor));
    PLAIT_TRY(check_attachment(session, input, given, err));
    PLAIT_TRY(plait_session_bind_input(session, index, given->data, bytes, err));
    input->attached = given;
    return PLAIT_OK;
}

plait_status plait_session_attach_output(plait_session *session, size_t index, plait_buffer *given,
                                         plait_error *err)
{
    if (!given)
        return plait_session_bind_output(session, index, NULL, 0, err);
    PLAIT_TRY(check_index(index, session->entry->output_count, "output", err));
    port *output = &session->entry->outputs[index];
    PLAIT_TRY(check_attachment(session, output, given, err));
    PLAIT_TRY(plait_session_bind_output(session, index, given->data, given->bytes, err));
    output->attached = given;
    return PLAIT_OK;
}

plait_status port_own_buffer(plait_session *session, port *input, plait_error *err)
{
    if (input->own.data)
        return PLAIT_OK;
    machine *owner = &session->machine;
    const size_t bytes = plait_tensor_bytes(&input->tensor);
    if (buffer_reserve(&input->own, bytes, owner->allocator, &owner->budget, err))
        return plait_context(err, "input '%.200s'", input->name);
    memset(input->own.data, 0, bytes);
    return PLAIT_OK;
}

plait_status plait_session_input_buffer(plait_session *session, size_t index, void **data,
                                        plait_error *err)
{
    ENSURE_ERROR(err);
    PLAIT_TRY(check_index(index, session->entry->input_count, "input", err));
    port *input = &session->entry->inputs[index];
    /* A backend that was named may offer faster memory. */
    if (!session->machine.team)
        PLAIT_TRY(machine_start(&session->machine, session->entry->frame->routine, err));
    PLAIT_TRY(port_own_buffer(session, input, err));
    rebind(session, input, NULL, 0);
    *data = input->own.data;
    return PLAIT_OK;
}
