#include "exec/store.h"

#include "base/number.h"
#include "base/system/system.h"

#include <stdlib.h>

/* Smaller tensors that pass between stages are mostly counters, conditions and shapes, which the
 * host reads. */
enum { LEAST_MIRRORED_BYTES = 128 };
enum { GROWTH_SHARE = 8 };
/* Pages that are never touched take no memory, whereas moving to a new buffer faults them all in
 * again. So one of many pages has room to double, unless a sanitizer should see overruns. */
#ifdef PLAIT_SANITIZE
enum { LEAST_ROOMY_BYTES = INT32_MAX, MOST_SPARE_BYTES = 1 };
#else
enum { LEAST_ROOMY_BYTES = 256 << 10, MOST_SPARE_BYTES = 32 << 20 };
#endif

void buffer_free(buffer *self, budget *within)
{
    if (self->allocator)
        self->allocator->plugin.deallocate(self->allocator->device, self->data);
    else
        free(self->data);
    within->used -= self->bytes;
    *self = (buffer){ 0 };
}

/* Plugins do not promise an alignment, and the arena holds scratch that needs one. */
static void *allocate_from(const backend *allocator, size_t bytes)
{
    void *memory = allocator->plugin.allocate(allocator->device, bytes);
    if ((uintptr_t)memory % PLAIT_SCRATCH_ALIGNMENT == 0)
        return memory;
    allocator->plugin.deallocate(allocator->device, memory);
    return NULL;
}

plait_status buffer_reserve(buffer *self, size_t bytes, const backend *allocator, budget *within,
                            plait_error *err)
{
    if (self->data && self->bytes >= bytes)
        return PLAIT_OK;
    if (bytes > within->limit || within->used - self->bytes > within->limit - bytes)
        return plait_fail(err, PLAIT_OVER_LIMIT,
                          "%zu more bytes would take the session past max_memory, %llu", bytes,
                          (unsigned long long)within->limit);
    if (self->data && self->room >= bytes && !allocator) {
        within->used += bytes - self->bytes;
        self->bytes = bytes;
        return PLAIT_OK;
    }
    /* One that has grown, such as a cache of keys, is likely to grow again in the next run. */
    const size_t headroom = self->data ? bytes / GROWTH_SHARE : 0;
    if (headroom <= (within->limit - (within->used - self->bytes) - bytes) / GROWTH_SHARE)
        bytes += headroom;
    const size_t padded = round_up(MAX(bytes, 1), PLAIT_SCRATCH_ALIGNMENT);
    void *pinned = allocator ? allocate_from(allocator, padded) : NULL;
    const size_t spare = pinned || bytes < LEAST_ROOMY_BYTES ? 0 : MIN(padded, MOST_SPARE_BYTES);
    void *data = pinned ? pinned : system_allocate_aligned(PLAIT_SCRATCH_ALIGNMENT, padded + spare);
    if (!data)
        return out_of_memory(err);
    buffer_free(self, within);
    *self = (buffer){ data, bytes, bytes + spare, pinned ? allocator : NULL };
    within->used += bytes;
    return PLAIT_OK;
}

static void close_store(void *owner)
{
    store *self = owner;
    for (int32_t i = 0; i < self->count; i++) {
        buffer_free(&self->cells[i].own, self->budget);
        buffer_free(&self->cells[i].spare, self->budget);
        mirror_free(&self->cells[i].mirrors[0]);
        mirror_free(&self->cells[i].mirrors[1]);
    }
}

plait_status store_open(store *self, int32_t count, budget *within, arena *pool, plait_error *err)
{
    *self = (store){ .count = count, .budget = within };
    ARENA_NEW(pool, self->live, (size_t)count, err);
    ARENA_NEW(pool, self->cells, (size_t)count, err);
    return arena_adopt(pool, self, close_store, err);
}

void store_mirror(store *self, int32_t index)
{
    cell *memory = &self->cells[index];
    live_tensor *live = &self->live[index];
    const bool is_data = live->dtype != PLAIT_STRING && live->dtype != PLAIT_RESOURCE;
    const bool repays = self->holds_states || live_bytes(live) >= LEAST_MIRRORED_BYTES;
    live->mirror = is_data && repays ? &memory->mirrors[memory->own_mirror] : NULL;
    if (live->mirror)
        live->mirror->value = ON_HOST;
}

plait_status store_reserve(store *self, int32_t index, live_tensor like, const backend *allocator,
                           plait_error *err)
{
    cell *memory = &self->cells[index];
    const size_t bytes = live_bytes(&like);
    const bool borrows = memory->lent && memory->lent_bytes >= bytes;
    if (!borrows)
        PLAIT_TRY(buffer_reserve(&memory->own, bytes, allocator, self->budget, err));
    like.data = borrows ? memory->lent : memory->own.data;
    like.mirror = borrows ? memory->lent_mirror : NULL;
    self->live[index] = like;
    if (!borrows && !memory->stays_on_host)
        store_mirror(self, index);
    return PLAIT_OK;
}

static size_t text_bytes(const live_tensor *tensor)
{
    const plait_string *strings = tensor->data;
    size_t bytes = 0;
    for (size_t i = 0; tensor->dtype == PLAIT_STRING && i < live_count(tensor); i++)
        bytes += strings[i].length;
    return bytes;
}

/* The text goes right after the elements. */
static void take_text(const live_tensor *tensor)
{
    plait_string *strings = tensor->data;
    const size_t count = live_count(tensor);
    char *text = (char *)(strings + count);
    for (size_t i = 0; i < count; text += strings[i++].length) {
        if (strings[i].length)
            memcpy(text, strings[i].text, strings[i].length);
        strings[i].text = text;
    }
}

plait_status store_assign(store *self, int32_t index, const live_tensor *from, plait_error *err)
{
    cell *memory = &self->cells[index];
    const size_t bytes = live_bytes(from);
    PLAIT_TRY(buffer_reserve(&memory->spare, bytes + text_bytes(from), NULL, self->budget, err));
    const buffer filled = memory->spare;
    memory->spare = memory->own;
    memory->own = filled;
    memory->own_mirror = !memory->own_mirror;
    const live_tensor source = *from;
    live_tensor *copy = &self->live[index];
    *copy = source;
    copy->data = filled.data;
    copy->from_shapes = false;
    store_mirror(self, index);
    PLAIT_TRY(live_copy(copy, &source, err));
    if (copy->dtype == PLAIT_STRING)
        take_text(copy);
    /* So that the second run need not allocate. */
    return memory->spare.data
               ? PLAIT_OK
               : buffer_reserve(&memory->spare, filled.bytes, NULL, self->budget, err);
}

plait_status store_constant(store *self, int32_t index, const plait_tensor *constant,
                            plait_error *err)
{
    live_tensor *live = &self->live[index];
    if (constant->constant && constant->constant->dtype == constant->dtype) {
        *live = live_like(constant);
        live->data = (void *)constant->constant->data;
        store_mirror(self, index);
        return PLAIT_OK;
    }
    cell *memory = &self->cells[index];
    PLAIT_TRY(buffer_reserve(&memory->own, plait_tensor_bytes(constant), NULL, self->budget, err));
    *live = live_like(constant);
    live->data = memory->own.data;
    tensor_decode(constant, 0, plait_element_count(constant), live->data);
    store_mirror(self, index);
    return PLAIT_OK;
}
