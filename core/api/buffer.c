/* Buffers on a device that the application holds. */
#include "api/objects.h"

#include <stdlib.h>

/* Pages that the host never asks for are never touched, so they take no memory. */
static plait_status open_buffer(plait_session *session, size_t bytes, plait_buffer **made,
                                plait_error *err)
{
    machine *owner = &session->machine;
    PLAIT_TRY(machine_start(owner, session->entry->frame->routine, err));
    if (!bytes || bytes > owner->budget.limit)
        return plait_fail(err, bytes ? PLAIT_OVER_LIMIT : PLAIT_BAD_ARGUMENT,
                          "a buffer of %zu bytes is not within 1 and max_memory, %llu", bytes,
                          (unsigned long long)owner->budget.limit);
    plait_buffer *self = malloc(sizeof *self);
    void *data = calloc(bytes, 1);
    if (!self || !data) {
        free(self);
        free(data);
        return out_of_memory(err);
    }
    *self = (plait_buffer){ session->model, data, bytes };
    self->mirror.device = planner_buffer_device(owner->planner);
    self->model->references++;
    *made = self;
    return PLAIT_OK;
}

static plait_status create(plait_buffer *self, plait_error *err)
{
    if (!self->mirror.device)
        return PLAIT_OK;
    PLAIT_TRY(mirror_reserve(&self->mirror, self->mirror.device, self->bytes, err));
    return plait_buffer_write(self, self->data, self->bytes, err);
}

static plait_status import(plait_buffer *self, const plait_memory *memory, plait_error *err)
{
    const backend *device = self->mirror.device;
    if (!device || !device->plugin.buffer_calls->import)
        return plait_fail(err, PLAIT_UNAVAILABLE,
                          "the session uses no backend that imports memory; name one, such as a "
                          "GPU's, in the setting backends");
    plait_device_buffer *imported;
    const plait_status status =
        device->plugin.buffer_calls->import(device->device, memory, &imported, err);
    PLAIT_TRY(mirror_check(&self->mirror, status, err));
    self->mirror = (mirror){ device, imported, self->bytes };
    return PLAIT_OK;
}

static plait_status make_buffer(plait_session *session, size_t bytes, const plait_memory *memory,
                                plait_buffer **made, plait_error *err)
{
    ENSURE_ERROR(err);
    plait_buffer *self = *made = NULL;
    PLAIT_TRY(open_buffer(session, bytes, &self, err));
    const plait_status status = memory ? import(self, memory, err) : create(self, err);
    if (status)
        plait_buffer_free(self);
    else
        *made = self;
    return status;
}

plait_status plait_buffer_new(plait_session *session, size_t bytes, plait_buffer **made,
                              plait_error *err)
{
    return make_buffer(session, bytes, NULL, made, err);
}

plait_status plait_buffer_from_memory(plait_session *session, const plait_memory *memory,
                                      plait_buffer **made, plait_error *err)
{
    *made = NULL;
    if (!memory || !PLAIT_HAS(memory, bytes))
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "a plait_memory must have its `size` set");
    return make_buffer(session, memory->bytes, memory, made, err);
}

void plait_buffer_free(plait_buffer *self)
{
    if (!self)
        return;
    mirror_free(&self->mirror);
    plait_model_free(self->model);
    free(self->data);
    free(self);
}

static plait_status check_length(const plait_buffer *self, size_t bytes, plait_error *err)
{
    if (bytes > self->bytes)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "%zu bytes are more than the buffer's %zu",
                          bytes, self->bytes);
    return PLAIT_OK;
}

plait_status plait_buffer_write(plait_buffer *self, const void *from, size_t bytes,
                                plait_error *err)
{
    ENSURE_ERROR(err);
    PLAIT_TRY(check_length(self, bytes, err));
    const mirror *own = &self->mirror;
    if (bytes && own->memory)
        return mirror_check(
            own, own->device->plugin.buffer_calls->write(own->memory, from, bytes, err), err);
    if (bytes)
        memcpy(self->data, from, bytes);
    return PLAIT_OK;
}

plait_status plait_buffer_read(plait_buffer *self, void *to, size_t bytes, plait_error *err)
{
    ENSURE_ERROR(err);
    PLAIT_TRY(check_length(self, bytes, err));
    const mirror *own = &self->mirror;
    if (bytes && own->memory)
        return mirror_check(
            own, own->device->plugin.buffer_calls->read(own->memory, to, bytes, err), err);
    if (bytes)
        memcpy(to, self->data, bytes);
    return PLAIT_OK;
}
