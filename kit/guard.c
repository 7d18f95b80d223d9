#include "kit/guard.h"

#include "base/number.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct mapping {
    char *start;
    size_t bytes;
} mapping;

static void unmap(void *resource)
{
    const mapping *pages = resource;
    munmap(pages->start, pages->bytes);
}

plait_status kit_guarded_copy(arena *pool, const void *data, size_t bytes, kit_guarded_end end,
                              bool writable, void **copy, plait_error *err)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t guard = 16 * page, inner = round_up(MAX(bytes, 1), page);
    mapping *pages;
    ARENA_NEW(pool, pages, 1, err);
    pages->bytes = inner + 2 * guard;
    pages->start = mmap(NULL, pages->bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages->start == MAP_FAILED)
        return out_of_memory(err);
    PLAIT_TRY(arena_adopt(pool, pages, unmap, err));

    char *usable = pages->start + guard;
    if (mprotect(usable, inner, PROT_READ | PROT_WRITE) != 0)
        return out_of_memory(err);
    *copy = memcpy(usable + (end == KIT_GUARD_END ? inner - bytes : 0), data, bytes);
    if (!writable && mprotect(usable, inner, PROT_READ) != 0)
        return out_of_memory(err);
    return PLAIT_OK;
}
