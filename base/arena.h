/* Memory and resources that are freed together. A zeroed arena is empty and ready.
 * Plugins compile their own copy of this file. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <plait/error.h>

typedef struct arena {
    struct arena_entry *newest;
    char *free;
    size_t room, block_bytes; /* What is left of the latest block, and its size. */
} arena;

/* `count` zeroed items, aligned for any scalar. Never NULL on success, even for no items. */
void *arena_alloc(arena *pool, size_t count, size_t item_bytes);
/* As arena_alloc, but holding a copy of `items`. */
void *arena_copy(arena *pool, const void *items, size_t count, size_t item_bytes);
__attribute__((format(printf, 2, 3))) char *arena_format(arena *pool, const char *format, ...);

/* The arena owns `resource` from now on, even on failure, when it is closed at once. */
plait_status arena_adopt(arena *pool, void *resource, void (*close)(void *), plait_error *err);

/* Closes and frees everything, newest first, and leaves the arena empty. The arena may itself lie
 * in memory that it owns. */
void arena_release(arena *pool);

static inline plait_status out_of_memory(plait_error *err)
{
    (void)plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    return PLAIT_NO_MEMORY;
}

/* Points `target` at `count` zeroed items, or returns from the calling function. */
#define ARENA_NEW(pool, target, count, err)                            \
    do {                                                               \
        if (!((target) = arena_alloc(pool, count, sizeof(*(target))))) \
            return out_of_memory(err);                                 \
    } while (0)

#endif
