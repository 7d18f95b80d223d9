/* Carving arrays out of one block of scratch memory. The same code first measures, with no base,
 * and later carves, so the two cannot disagree. */
#ifndef COMMON_SCRATCH_H
#define COMMON_SCRATCH_H

#include "base/number.h"

#include <stdbool.h>

typedef struct scratch {
    char *base;
    size_t used; /* Stays at SIZE_MAX / 2, which no allocation gives, if the total overflows. */
} scratch;

static inline void *scratch_take(scratch *block, size_t count, size_t item_bytes)
{
    const size_t start = block->used, most = SIZE_MAX / 2;
    const bool fits = count <= (most - start) / item_bytes;
    block->used = fits ? MIN(round_up(start + count * item_bytes, sizeof(double)), most) : most;
    return block->base ? block->base + start : NULL;
}

#define SCRATCH_TAKE(block, type, count) ((type *)scratch_take(block, count, sizeof(type)))

#endif
