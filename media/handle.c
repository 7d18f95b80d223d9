#include "media/handle.h"

#include "base/number.h"

void *handle_new(size_t bytes)
{
    arena pool = { 0 };
    arena *handle = arena_alloc(&pool, 1, bytes);
    if (handle)
        *handle = pool;
    return handle;
}

void handle_free(void *handle)
{
    if (handle)
        arena_release(handle);
}

void *handle_if(plait_status status, void *handle)
{
    if (status == PLAIT_OK)
        return handle;
    handle_free(handle);
    return NULL;
}

plait_status copy_sized(void *to, size_t bytes, const void *from, plait_error *err)
{
    const size_t stated = *(const size_t *)from;
    if (stated <= sizeof stated)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "a struct's `size` must be its sizeof");
    memcpy(to, from, MIN(bytes, stated));
    return PLAIT_OK;
}

plait_status limit_of(const plait_settings *settings, const char *key, uint64_t *limit,
                      plait_error *err)
{
    plait_settings *defaults = NULL;
    if (!settings)
        PLAIT_TRY(plait_settings_new(&defaults, err));
    const plait_status status =
        plait_settings_number(settings ? settings : defaults, key, limit, err);
    plait_settings_free(defaults);
    return status;
}
