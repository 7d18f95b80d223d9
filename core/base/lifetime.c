#include "base/lifetime.h"

#include "base/number.h"

/* Takes the first gap that fits. The live buffers form a list in order of offset. */
static void take_gap(lifetime **live, lifetime *fresh, size_t alignment)
{
    size_t offset = 0;
    while (*live) {
        if ((*live)->last < fresh->first) {
            *live = (*live)->next;
            continue;
        }
        if ((*live)->offset - offset >= fresh->bytes)
            break;
        offset = round_up((*live)->offset + (*live)->bytes, alignment);
        live = &(*live)->next;
    }
    fresh->offset = offset;
    fresh->next = *live;
    *live = fresh;
}

size_t lifetimes_place(lifetime *buffers, size_t count, size_t alignment)
{
    lifetime *live = NULL;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        take_gap(&live, &buffers[i], alignment);
        total = MAX(total, round_up(buffers[i].offset + buffers[i].bytes, alignment));
    }
    return total;
}
