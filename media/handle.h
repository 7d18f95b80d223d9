/* What the public functions share. Each public object begins with the arena that holds it. */
#ifndef MEDIA_HANDLE_H
#define MEDIA_HANDLE_H

#include "base/arena.h"

#include <plait/plait.h>

/* The code below the public functions adds context to errors, and so needs one. */
#define ENSURE_ERROR(err)    \
    plait_error spare_error; \
    (err) = (err) ? (err) : &spare_error

/* Zeroed, or NULL. */
void *handle_new(size_t bytes);
/* Takes NULL. */
void handle_free(void *handle);
/* Gives `handle` if `status` is PLAIT_OK. Otherwise frees it, and gives NULL. */
void *handle_if(plait_status status, void *handle);

/* Copies a struct that begins with its size, and that a caller of another release may have filled.
 * `to` must be zeroed. */
plait_status copy_sized(void *to, size_t bytes, const void *from, plait_error *err);
/* A limit such as "max_file_size". `settings` may be NULL. */
plait_status limit_of(const plait_settings *settings, const char *key, uint64_t *limit,
                      plait_error *err);

#endif
