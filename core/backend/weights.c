#include "backend/weights.h"

#include <stdlib.h>

/* An LSTM has the most. Any further constants of one object count as not packed. */
enum { MAX_PACKED_CONSTANTS = 24 };

typedef struct shared {
    const void *key;
    size_t key_bytes;
    backend *owner;
    size_t holders, bytes;
    uint64_t constant_ids[MAX_PACKED_CONSTANTS]; /* Of the mapped constants packed into it. */
    size_t constant_count;
    void *object;
    void (*release)(void *object);
} shared;

static int by_key(const void *left, const void *right)
{
    const shared *a = left, *b = right;
    if (a->key_bytes != b->key_bytes)
        return a->key_bytes < b->key_bytes ? -1 : 1;
    return a->key_bytes ? memcmp(a->key, b->key, a->key_bytes) : 0;
}

static void **root_of(const shared *entry)
{
    return forest_root(&entry->owner->shared, entry->key, entry->key_bytes);
}

static void let_go(void *held)
{
    shared *entry = held;
    if (--entry->holders)
        return;
    (void)tdelete(entry, root_of(entry), by_key);
    if (entry->release)
        entry->release(entry->object);
    entry->owner->set->shared_bytes -= entry->bytes;
    free(entry);
}

static plait_status make(backend *owner, const plait_recipe *recipe, shared **made,
                         plait_error *err)
{
    const size_t bytes = PLAIT_HAS(recipe, bytes) ? recipe->bytes : 0;
    const uint64_t limit = owner->set->config->max_memory;
    if (bytes > limit - owner->set->shared_bytes)
        return plait_fail(err, PLAIT_OVER_LIMIT,
                          "%zu more bytes would take the packed weights past max_memory, %llu",
                          bytes, (unsigned long long)limit);
    shared *entry = malloc(sizeof *entry + recipe->key_bytes);
    if (!entry)
        return out_of_memory(err);
    *entry =
        (shared){ .key = entry + 1, .key_bytes = recipe->key_bytes, .owner = owner, .holders = 1 };
    if (recipe->key_bytes)
        memcpy(entry + 1, recipe->key, recipe->key_bytes);
    shared *const outer = owner->set->making;
    owner->set->making = entry;
    const plait_status status = tsearch(entry, root_of(entry), by_key)
                                    ? recipe->make(recipe->context, &entry->object, err)
                                    : out_of_memory(err);
    owner->set->making = outer;
    if (status) {
        let_go(entry);
        return status;
    }
    entry->release = recipe->release;
    entry->bytes = bytes;
    owner->set->shared_bytes += bytes;
    *made = entry;
    return PLAIT_OK;
}

plait_status weights_share(plait_weights *weights, const plait_recipe *recipe, void **object,
                           plait_error *err)
{
    const shared wanted = { .key = recipe->key,
                            .key_bytes = recipe->key_bytes,
                            .owner = weights->owner };
    shared *const *found = tfind(&wanted, root_of(&wanted), by_key);
    shared *entry = found ? *found : NULL;
    if (entry)
        entry->holders++;
    else
        PLAIT_TRY(make(weights->owner, recipe, &entry, err));
    PLAIT_TRY(arena_adopt(weights->pool, entry, let_go, err));
    for (size_t i = 0; i < entry->constant_count; i++) {
        packing *made;
        ARENA_NEW(weights->pool, made, 1, err);
        *made = (packing){ weights->packings, entry->constant_ids[i] };
        weights->packings = made;
    }
    *object = entry->object;
    return PLAIT_OK;
}

void weights_note_packed(backend_set *set, const plait_constant *constant)
{
    shared *entry = set->making;
    if (entry && entry->constant_count < MAX_PACKED_CONSTANTS)
        entry->constant_ids[entry->constant_count++] = constant->id;
}
