/* One run of a subgraph. */
#include "subgraph.h"

static plait_status check_room(const slot *self, plait_error *err)
{
    if (self->tensor.allocation_type == kTfLiteCustom && self->custom_bytes < self->tensor.bytes)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "'%.200s' takes %zu bytes, but was lent %zu",
                          self->tensor.name, self->tensor.bytes, self->custom_bytes);
    return PLAIT_OK;
}

plait_status slot_give_memory(slot *self, plait_error *err)
{
    if (self->tensor.allocation_type == kTfLiteCustom || self->tensor.type == kTfLiteString)
        return check_room(self, err);
    if (!block_reserve(&self->own, self->tensor.bytes))
        return out_of_memory(err);
    TfLiteTensorDataFree(&self->tensor);
    if (tensor_owns_data(&self->tensor))
        self->tensor.allocation_type = kTfLiteArenaRw;
    self->tensor.data.data = self->own.data;
    return PLAIT_OK;
}

static size_t room_of(const slot *self)
{
    if (self->tensor.allocation_type == kTfLiteCustom)
        return self->custom_bytes;
    return self->tensor.data.data == self->own.data ? self->own.room : self->tensor.bytes;
}

/* A program writes strings, and with them a shape, straight into the tensor. Some leave the shape
 * of a vector as it was. */
static plait_status pass_strings(plait_session *session, size_t position, slot *input,
                                 plait_error *err)
{
    const TfLiteIntArray *dims = input->tensor.dims;
    const int count = strings_count(&input->tensor);
    if (count < 0)
        return plait_fail(
            err, PLAIT_BAD_INPUT,
            "input '%.200s' does not hold a count of strings, their offsets and their "
            "text",
            input->tensor.name);
    if (array_product(dims) == (size_t)count)
        PLAIT_TRY(plait_session_resize(session, position, dims->size, dims->data, err));
    else if (dims->size <= 1)
        PLAIT_TRY(plait_session_resize(session, position, 1, &count, err));
    else
        return plait_fail(err, PLAIT_BAD_INPUT, "input '%.200s' takes %zu strings, but holds %d",
                          input->tensor.name, array_product(dims), count);
    const size_t bytes = (size_t)count * sizeof(plait_string);
    if (!block_reserve(&input->own, bytes))
        return out_of_memory(err);
    plait_string *strings = input->own.data;
    for (int i = 0; i < count; i++)
        strings[i] = strings_at(&input->tensor, i);
    return plait_session_bind_input(session, position, strings, bytes, err);
}

static plait_status pass_input(plait_session *session, size_t position, slot *input,
                               plait_error *err)
{
    if (input->tensor.type == kTfLiteString)
        return pass_strings(session, position, input, err);
    PLAIT_TRY(check_room(input, err));
    return plait_session_bind_input(session, position, input->tensor.data.data, input->tensor.bytes,
                                    err);
}

static plait_status collect(const plait_session *session, size_t position, slot *output,
                            plait_error *err)
{
    TfLiteTensor *tensor = &output->tensor;
    const plait_tensor *result = plait_session_output(session, position);
    const void *data = plait_session_output_data(session, position);
    const size_t room = room_of(output);
    if (!tensor_has_shape(tensor, result) && !tensor_take_shape(tensor, result))
        return out_of_memory(err);
    if (data == tensor->data.data || output->is_input)
        return PLAIT_OK;
    if (tensor->type == kTfLiteString)
        return strings_write(tensor, data, plait_element_count(result)) ? PLAIT_OK
                                                                        : out_of_memory(err);
    if (!tensor->data.data || tensor->bytes > room)
        PLAIT_TRY(slot_give_memory(output, err));
    if (tensor->bytes)
        memmove(tensor->data.data, data, tensor->bytes);
    return PLAIT_OK;
}

plait_status subgraph_invoke(subgraph *self, plait_error *err)
{
    plait_session *session = self->engine->session;
    if (!self->is_allocated)
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "the model is not ready: allocate its tensors first, and after a resize");
    PLAIT_TRY(subgraph_select(self, err));
    for (size_t i = 0; i < self->inputs.count; i++)
        PLAIT_TRY(pass_input(session, i, &self->slots[self->inputs.at[i]], err));
    for (size_t i = 0; i < self->results.count; i++) {
        const slot *output = &self->slots[self->results.at[i]];
        if (output->tensor.type != kTfLiteString)
            PLAIT_TRY(plait_session_offer_output(session, i, output->tensor.data.data,
                                                 room_of(output), err));
    }
    self->engine->has_run = true;
    PLAIT_TRY(plait_session_run(session, err));
    for (size_t i = 0; i < self->results.count; i++)
        PLAIT_TRY(collect(session, i, &self->slots[self->results.at[i]], err));
    return PLAIT_OK;
}
