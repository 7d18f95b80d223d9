#include "base/arena.h"

#include "base/number.h"

#include <stdalign.h>
#include <stdlib.h>

/* Most arenas hold little and are soon released, so their blocks start small and then double. Under
 * a sanitizer each allocation stands alone, so that overruns are seen. */
#ifdef PLAIT_SANITIZE
enum { LEAST_BLOCK_BYTES = 1, MOST_BLOCK_BYTES = 1 };
#else
enum { LEAST_BLOCK_BYTES = 512, MOST_BLOCK_BYTES = 16 << 10 };
#endif

/* A block of memory, which follows the entry, or an adopted resource. */
typedef struct arena_entry {
    alignas(max_align_t) struct arena_entry *older;
    void (*close)(void *);
    void *resource;
} arena_entry;

static arena_entry *push(arena *pool, size_t bytes)
{
    arena_entry *entry = calloc(1, sizeof *entry + bytes);
    if (entry) {
        entry->older = pool->newest;
        pool->newest = entry;
    }
    return entry;
}

void *arena_alloc(arena *pool, size_t count, size_t item_bytes)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > PTRDIFF_MAX / 2)
        return NULL;
    if (bytes > MOST_BLOCK_BYTES / 8 || !bytes) {
        arena_entry *entry = push(pool, bytes);
        return entry ? entry + 1 : NULL;
    }
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (bytes > pool->room) {
        const size_t block =
            CLAMP(2 * MAX(pool->block_bytes, bytes), LEAST_BLOCK_BYTES, MOST_BLOCK_BYTES);
        arena_entry *entry = push(pool, block);
        if (!entry)
            return NULL;
        pool->free = (char *)(entry + 1);
        pool->room = pool->block_bytes = block;
    }
    void *memory = pool->free;
    pool->free += bytes;
    pool->room -= bytes;
    return memory;
}

void *arena_copy(arena *pool, const void *items, size_t count, size_t item_bytes)
{
    void *copy = arena_alloc(pool, count, item_bytes);
    if (copy && count)
        memcpy(copy, items, count * item_bytes);
    return copy;
}

char *arena_format(arena *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : arena_alloc(pool, (size_t)length + 1, 1);
    if (text) {
        va_start(arguments, format);
        (void)vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

plait_status arena_adopt(arena *pool, void *resource, void (*close)(void *), plait_error *err)
{
    arena_entry *entry = push(pool, 0);
    if (!entry) {
        close(resource);
        return out_of_memory(err);
    }
    entry->close = close;
    entry->resource = resource;
    return PLAIT_OK;
}

void arena_release(arena *pool)
{
    arena_entry *const newest = pool->newest;
    *pool = (arena){ 0 };
    /* Resources close before any memory goes, since a small allocation may lie in any block. */
    for (const arena_entry *entry = newest; entry; entry = entry->older)
        if (entry->close)
            entry->close(entry->resource);
    for (arena_entry *entry = newest, *older; entry; entry = older) {
        older = entry->older;
        free(entry);
    }
}
