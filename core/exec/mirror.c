#include "exec/mirror.h"

static const plait_buffer_calls *calls_of(const mirror *self)
{
    return self->device->plugin.buffer_calls;
}

plait_status mirror_check(const mirror *self, plait_status status, plait_error *err)
{
    if (!status)
        return PLAIT_OK;
    err->status = status;
    return plait_context(err, "backend %s", self->device->name);
}

void mirror_free(mirror *self)
{
    if (self->memory)
        calls_of(self)->release(self->memory);
    *self = (mirror){ 0 };
}

plait_status mirror_reserve(mirror *self, const backend *device, size_t bytes, plait_error *err)
{
    if (self->memory && self->bytes >= bytes)
        return PLAIT_OK;
    mirror grown = { device, .bytes = bytes };
    PLAIT_TRY(mirror_check(
        &grown, calls_of(&grown)->create(device->device, bytes, &grown.memory, err), err));
    mirror_free(self);
    *self = grown;
    return PLAIT_OK;
}

static bool has_memory(const live_tensor *live)
{
    return live->mirror && live->mirror->memory && live_count(live);
}

plait_status live_to_host(const live_tensor *live, plait_error *err)
{
    if (!has_memory(live))
        return PLAIT_OK;
    mirror *self = live->mirror;
    self->host_reads = true;
    const bool lacks_tail = self->bytes_read && self->bytes_read < live_bytes(live);
    if (self->value == ON_HOST || (self->value == ON_BOTH && !lacks_tail))
        return PLAIT_OK;
    self->bytes_read = live_bytes(live);
    PLAIT_TRY(mirror_check(
        self, calls_of(self)->read(self->memory, live->data, live_bytes(live), err), err));
    self->value = ON_BOTH;
    return PLAIT_OK;
}

plait_status live_to_device(const live_tensor *live, plait_error *err)
{
    mirror *self = live->mirror;
    if (!has_memory(live) || self->value != ON_HOST)
        return PLAIT_OK;
    PLAIT_TRY(mirror_check(
        self, calls_of(self)->write(self->memory, live->data, live_bytes(live), err), err));
    self->value = ON_BOTH;
    return PLAIT_OK;
}

static bool can_serve(const mirror *self, const backend *device)
{
    return self && device->plugin.buffer_calls && (!self->device || self->device == device);
}

plait_status live_copy(const live_tensor *to, const live_tensor *from, plait_error *err)
{
    const size_t bytes = live_bytes(from);
    const mirror *source = from->mirror;
    mirror *target = to->mirror;
    const bool within_device =
        has_memory(from) && source->value == ON_DEVICE && can_serve(target, source->device);
    if (within_device && target == source)
        return PLAIT_OK;
    if (within_device) {
        PLAIT_TRY(mirror_reserve(target, source->device, bytes, err));
        target->value = ON_DEVICE;
        return mirror_check(
            target, calls_of(target)->copy(target->memory, source->memory, bytes, err), err);
    }
    PLAIT_TRY(live_to_host(from, err));
    if (bytes)
        memmove(to->data, from->data, bytes);
    if (target)
        target->value = ON_HOST;
    return PLAIT_OK;
}

/* A device need not survive fork. If plait chose it, a child goes on without it, from the state
 * that the host has. */
static bool host_keeps_state(const backend *device)
{
    return !device->host.named;
}

plait_status live_keep_state(const live_tensor *variable, plait_error *err)
{
    if (has_memory(variable) && host_keeps_state(variable->mirror->device))
        return live_to_host(variable, err);
    return PLAIT_OK;
}

plait_status live_lend(const live_tensor *live, const backend *user, access_kind access,
                       plait_resident *lent, plait_error *err)
{
    mirror *self = live->mirror;
    *lent = (plait_resident){ 0 };
    if (!can_serve(self, user) || !live_count(live))
        return access == ACCESS_WRITE ? PLAIT_OK : live_to_host(live, err);
    PLAIT_TRY(mirror_reserve(self, user, live_bytes(live), err));
    const bool is_wanted = self->host_reads || (access == ACCESS_UPDATE && host_keeps_state(user));
    *lent = (plait_resident){ self->memory, access != ACCESS_WRITE && self->value == ON_HOST,
                              access != ACCESS_READ && is_wanted };
    return PLAIT_OK;
}

void live_take_back(const live_tensor *live, access_kind access, plait_resident lent,
                    bool succeeded)
{
    mirror *self = live->mirror;
    if (lent.upload && !succeeded)
        return; /* Only the host's value can be trusted. */
    if (lent.upload)
        self->value = ON_BOTH;
    if (access == ACCESS_READ)
        return;
    self->host_reads = false;
    if (!lent.buffer)
        self->value = ON_HOST;
    else
        self->value = lent.download && succeeded ? ON_BOTH : ON_DEVICE;
}
