/* A quick hash for tables in memory. Its highest bits are the best mixed. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/number.h"

static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 32 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

/* Goes on from `hash`. */
static inline uint64_t hash_more(uint64_t hash, const void *data, size_t bytes)
{
    const unsigned char *next = data;
    for (uint64_t word; bytes >= sizeof word; bytes -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_word(hash, word);
    }
    while (bytes--)
        hash = hash_word(hash, *next++);
    return hash;
}

#endif
