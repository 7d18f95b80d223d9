#include "subgraph.h"

#include <stdlib.h>

static const plait_tensor *declared(const subgraph *self, int index)
{
    return plait_model_tensor(self->model, self->number, (size_t)index);
}

static bool has_index(const subgraph *self, int index)
{
    return index >= 0 && (size_t)index < self->slot_count;
}

static plait_status check_index(const subgraph *self, int index, plait_error *err)
{
    if (!has_index(self, index))
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "there is no tensor %d: the subgraph has %zu",
                          index, self->slot_count);
    return PLAIT_OK;
}

static void free_slots(void *resource)
{
    const subgraph *self = resource;
    for (slot *each = self->slots; each < self->slots + self->slot_count; each++) {
        TfLiteTensorFree(&each->tensor);
        free(each->own.data);
    }
}

/* The file may be mapped, so a program gets a copy. */
static plait_status copy_constant(const subgraph *self, slot *to, const plait_tensor *from,
                                  plait_error *err)
{
    const plait_constant *constant = from->constant;
    if (constant->dtype != from->dtype)
        return PLAIT_OK;
    if (!block_reserve(&to->own, constant->bytes))
        return out_of_memory(err);
    PLAIT_TRY(plait_model_copy(self->model, constant->data, constant->bytes, to->own.data, err));
    if (from->dtype != PLAIT_STRING)
        to->tensor.data.data = to->own.data;
    else if (!strings_write(&to->tensor, to->own.data, plait_element_count(from)))
        return out_of_memory(err);
    return PLAIT_OK;
}

static plait_status describe(subgraph *self, int index, plait_error *err)
{
    slot *described = &self->slots[index];
    const plait_tensor *like = declared(self, index);
    if (described->tensor.dims)
        return PLAIT_OK;
    plait_status status = tensor_describe(&described->tensor, like) ? PLAIT_OK : out_of_memory(err);
    if (!status && like->constant)
        status = copy_constant(self, described, like, err);
    if (status)
        TfLiteTensorFree(&described->tensor);
    return status;
}

static plait_status take_live_shape(subgraph *self, int index, plait_error *err)
{
    plait_tensor live = { .size = sizeof live };
    PLAIT_TRY(subgraph_select(self, err));
    PLAIT_TRY(plait_session_describe(self->engine->session, index, &live, err));
    return tensor_take_shape(&self->slots[index].tensor, &live) ? PLAIT_OK : out_of_memory(err);
}

static bool is_port(const slot *self)
{
    return self->is_input || self->is_result;
}

plait_status subgraph_tensor(subgraph *self, int index, TfLiteTensor **tensor, plait_error *err)
{
    *tensor = NULL;
    if (!has_index(self, index))
        return PLAIT_OK;
    slot *found = &self->slots[index];
    PLAIT_TRY(describe(self, index, err));
    if (!is_port(found) && !declared(self, index)->constant)
        PLAIT_TRY(take_live_shape(self, index, err));
    *tensor = &found->tensor;
    return PLAIT_OK;
}

static plait_status new_list(subgraph *self, index_list *list, size_t room, plait_error *err)
{
    list->count = 0;
    ARENA_NEW(self->arena, list->at, room, err);
    return PLAIT_OK;
}

static plait_status append(subgraph *self, index_list *list, int index, plait_error *err)
{
    list->at[list->count++] = index;
    return describe(self, index, err);
}

static plait_status list_ports(subgraph *self, plait_error *err)
{
    const plait_session *session = self->engine->session;
    const plait_tensor *port;
    PLAIT_TRY(new_list(self, &self->inputs, plait_session_input_count(session), err));
    while ((port = plait_session_input(session, self->inputs.count))) {
        self->slots[port->index].is_input = true;
        PLAIT_TRY(append(self, &self->inputs, port->index, err));
    }
    PLAIT_TRY(new_list(self, &self->outputs, plait_session_output_count(session), err));
    while ((port = plait_session_output(session, self->outputs.count))) {
        self->slots[port->index].is_result = true;
        PLAIT_TRY(append(self, &self->outputs, port->index, err));
    }
    self->results = self->outputs;
    return PLAIT_OK;
}

plait_status subgraph_open(subgraph *self, plait_error *err)
{
    size_t count = 0, variable_count = 0;
    for (const plait_tensor *each; (each = declared(self, (int)count)); count++)
        variable_count += each->variable;
    ARENA_NEW(self->arena, self->slots, count, err);
    self->slot_count = count;
    PLAIT_TRY(arena_adopt(self->arena, self, free_slots, err));
    PLAIT_TRY(subgraph_select(self, err));
    PLAIT_TRY(list_ports(self, err));
    PLAIT_TRY(new_list(self, &self->variables, variable_count, err));
    for (int index = 0; has_index(self, index); index++)
        if (declared(self, index)->variable)
            PLAIT_TRY(append(self, &self->variables, index, err));
    return PLAIT_OK;
}

static bool lists(index_list list, int index)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.at[i] == index)
            return true;
    return false;
}

static plait_status append_computed(subgraph *self, index_list *results, plait_error *err)
{
    const index_list outputs = *results;
    const int32_t *in, *out;
    size_t in_count, out_count;
    for (size_t op = 0;
         plait_model_operator(self->model, self->number, op, &in, &in_count, &out, &out_count);
         op++) {
        for (size_t i = 0; i < out_count; i++) {
            const plait_tensor *result = declared(self, out[i]);
            if (result->dtype != PLAIT_RESOURCE && !result->variable && !lists(outputs, out[i]))
                PLAIT_TRY(append(self, results, out[i], err));
        }
    }
    return PLAIT_OK;
}

plait_status subgraph_set_outputs(subgraph *self, index_list outputs, bool preserve_all,
                                  plait_error *err)
{
    if (!outputs.count)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "a subgraph needs an output");
    index_list results;
    PLAIT_TRY(new_list(self, &results, outputs.count + (preserve_all ? self->slot_count : 0), err));
    for (size_t i = 0; i < outputs.count; i++) {
        PLAIT_TRY(check_index(self, outputs.at[i], err));
        PLAIT_TRY(append(self, &results, outputs.at[i], err));
    }
    if (preserve_all)
        PLAIT_TRY(append_computed(self, &results, err));
    PLAIT_TRY(subgraph_select(self, err));
    PLAIT_TRY(plait_session_choose_outputs(self->engine->session, results.at, results.count, err));
    for (size_t i = 0; i < self->results.count; i++) {
        slot *earlier = &self->slots[self->results.at[i]];
        earlier->is_result = false;
        if (earlier->tensor.allocation_type == kTfLiteArenaRw && !earlier->is_input)
            earlier->tensor.data.data = NULL;
    }
    for (size_t i = 0; i < results.count; i++)
        self->slots[results.at[i]].is_result = true;
    self->results = results;
    self->outputs = (index_list){ results.at, outputs.count };
    self->has_chosen_results = true;
    self->is_allocated = false;
    return PLAIT_OK;
}

static plait_status check_open_sizes(const TfLiteTensor *tensor, const int *dims, int rank,
                                     plait_error *err)
{
    const TfLiteIntArray *allowed = TfLiteTensorGetDimsSignature(tensor);
    if (rank != allowed->size)
        return plait_fail(err, PLAIT_BAD_INPUT, "'%.200s' has %d axes, but %d were given",
                          tensor->name, allowed->size, rank);
    for (int axis = 0; axis < rank; axis++)
        if (allowed->data[axis] != -1 && allowed->data[axis] != dims[axis])
            return plait_fail(err, PLAIT_BAD_INPUT,
                              "axis %d of '%.200s' is fixed at %d, so it cannot become %d", axis,
                              tensor->name, allowed->data[axis], dims[axis]);
    return PLAIT_OK;
}

static plait_status resize_in(const subgraph *self, plait_session *session, int index,
                              const int *dims, int rank, plait_error *err)
{
    if (!self->slots[index].is_input)
        return plait_session_resize_variable(session, index, rank, dims, err);
    for (size_t i = 0; i < self->inputs.count; i++)
        if (self->inputs.at[i] == index)
            PLAIT_TRY(plait_session_resize(session, i, rank, dims, err));
    return PLAIT_OK;
}

plait_status subgraph_resize(subgraph *self, int index, const int *dims, int rank, bool strict,
                             plait_error *err)
{
    PLAIT_TRY(check_index(self, index, err));
    TfLiteTensor *tensor = &self->slots[index].tensor;
    if (declared(self, index)->constant)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "tensor %d is a constant", index);
    if (!self->slots[index].is_input && !declared(self, index)->variable)
        return PLAIT_OK;
    if (strict)
        PLAIT_TRY(check_open_sizes(tensor, dims, rank, err));
    if (TfLiteIntArrayEqualsArray(tensor->dims, rank, dims))
        return PLAIT_OK;
    PLAIT_TRY(subgraph_select(self, err));
    PLAIT_TRY(resize_in(self, self->engine->session, index, dims, rank, err));
    self->was_resized = true;
    self->is_allocated = false;
    if (tensor->allocation_type != kTfLiteCustom && tensor->type != kTfLiteString)
        tensor->data.data = NULL;
    return take_live_shape(self, index, err);
}

plait_status subgraph_lend(subgraph *self, int index, const TfLiteCustomAllocation *memory,
                           int64_t flags, plait_error *err)
{
    PLAIT_TRY(check_index(self, index, err));
    slot *to = &self->slots[index];
    if (!is_port(to) || to->tensor.type == kTfLiteString)
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "tensor %d cannot be lent memory: only inputs and outputs of numbers can",
                          index);
    if (!memory || !memory->data)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the memory for '%.200s' is NULL",
                          to->tensor.name);
    if (!(flags & kTfLiteCustomAllocationFlagsSkipAlignCheck) &&
        (uintptr_t)memory->data % TENSOR_ALIGNMENT)
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "the memory for '%.200s' is not aligned to %d bytes", to->tensor.name,
                          TENSOR_ALIGNMENT);
    to->tensor.allocation_type = kTfLiteCustom;
    to->tensor.data.data = memory->data;
    to->custom_bytes = memory->bytes;
    return PLAIT_OK;
}

plait_status subgraph_find_variables(subgraph *self, plait_error *err)
{
    for (size_t i = 0; i < self->variables.count; i++) {
        const int index = self->variables.at[i];
        TfLiteTensor *tensor = &self->slots[index].tensor;
        if (is_port(&self->slots[index]) || tensor->type == kTfLiteString)
            continue;
        tensor->data.data = NULL;
        PLAIT_TRY(take_live_shape(self, index, err));
        if (self->is_allocated)
            PLAIT_TRY(
                plait_session_variable(self->engine->session, index, &tensor->data.data, err));
    }
    return PLAIT_OK;
}

plait_status subgraph_reset_variables(subgraph *self, plait_error *err)
{
    if (!self->variables.count)
        return PLAIT_OK;
    PLAIT_TRY(subgraph_select(self, err));
    PLAIT_TRY(plait_session_reset_variables(self->engine->session, err));
    return subgraph_find_variables(self, err);
}

/* Programs allocate before they give a model's open sizes, although it may not run at the sizes in
 * the file. If they never give them, the run reports that. */
static plait_status prepare_in(const subgraph *self, plait_session *session, plait_error *err)
{
    const plait_status status = plait_session_prepare(session, err);
    return status == PLAIT_BAD_INPUT && !self->was_resized ? PLAIT_OK : status;
}

/* A string output has a shape only along with its strings. */
static plait_status shape_results(subgraph *self, plait_error *err)
{
    for (size_t i = 0; i < self->results.count; i++) {
        TfLiteTensor *result = &self->slots[self->results.at[i]].tensor;
        if (result->type != kTfLiteString &&
            !tensor_take_shape(result, plait_session_output(self->engine->session, i)))
            return out_of_memory(err);
    }
    return PLAIT_OK;
}

/* When nothing has changed, lent memory is still checked. */
static plait_status give_memory(subgraph *self, index_list ports, plait_error *err)
{
    for (size_t i = 0; i < ports.count; i++) {
        slot *port = &self->slots[ports.at[i]];
        if (!self->is_allocated || port->tensor.allocation_type == kTfLiteCustom)
            PLAIT_TRY(slot_give_memory(port, err));
    }
    return PLAIT_OK;
}

plait_status subgraph_allocate(subgraph *self, plait_error *err)
{
    if (!self->is_allocated) {
        PLAIT_TRY(subgraph_select(self, err));
        PLAIT_TRY(prepare_in(self, self->engine->session, err));
        PLAIT_TRY(shape_results(self, err));
    }
    PLAIT_TRY(give_memory(self, self->inputs, err));
    PLAIT_TRY(give_memory(self, self->results, err));
    if (self->is_allocated)
        return PLAIT_OK;
    self->is_allocated = true;
    return subgraph_reset_variables(self, err);
}

static plait_status copy_shapes(const subgraph *self, index_list list, plait_session *fresh,
                                plait_error *err)
{
    for (size_t i = 0; i < list.count; i++) {
        const TfLiteIntArray *dims = self->slots[list.at[i]].tensor.dims;
        PLAIT_TRY(resize_in(self, fresh, list.at[i], dims->data, dims->size, err));
    }
    return PLAIT_OK;
}

plait_status subgraph_copy_to(const subgraph *self, plait_session *fresh, plait_error *err)
{
    PLAIT_TRY(plait_session_select(fresh, self->key, err));
    if (self->has_chosen_results)
        PLAIT_TRY(plait_session_choose_outputs(fresh, self->results.at, self->results.count, err));
    if (self->was_resized) {
        PLAIT_TRY(copy_shapes(self, self->inputs, fresh, err));
        PLAIT_TRY(copy_shapes(self, self->variables, fresh, err));
    }
    if (!self->is_allocated)
        return PLAIT_OK;
    PLAIT_TRY(prepare_in(self, fresh, err));
    for (size_t i = 0; i < self->variables.count; i++) {
        const slot *variable = &self->slots[self->variables.at[i]];
        void *data;
        if (is_port(variable) || !variable->tensor.data.data)
            continue;
        PLAIT_TRY(plait_session_variable(fresh, self->variables.at[i], &data, err));
        memcpy(data, variable->tensor.data.data, variable->tensor.bytes);
    }
    return PLAIT_OK;
}
