/* For tsearch trees whose keys an arena owns. */
#ifndef BASE_TREE_H
#define BASE_TREE_H

#include <search.h>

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

#endif
