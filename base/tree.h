/* For tsearch trees whose keys an arena owns. */
#ifndef BASE_TREE_H
#define BASE_TREE_H

#include "base/hash.h"

#include <search.h>

/* A hash of the key chooses among many trees, so a search mostly takes a step or two. Keys that
 * were made to collide cost no more than one tree would. */
enum { FOREST_BITS = 8, FOREST_TREES = 1 << FOREST_BITS };

typedef struct forest {
    void *roots[FOREST_TREES];
} forest;

static inline void **forest_root(forest *self, const void *key, size_t bytes)
{
    return &self->roots[hash_more(0, key, bytes) >> (64 - FOREST_BITS)];
}

static inline int tree_any_key(const void *left, const void *right)
{
    (void)left, (void)right;
    return 0;
}

/* Frees the tree and leaves its keys. */
static inline void tree_forget(void *root)
{
    while (root)
        (void)tdelete(root, &root, tree_any_key);
}

static inline void forest_forget(void *trees)
{
    for (size_t i = 0; i < FOREST_TREES; i++)
        tree_forget(((forest *)trees)->roots[i]);
}

#endif
