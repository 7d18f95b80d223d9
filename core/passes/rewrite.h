/* Passes that put simpler nodes in place of those written. The written nodes stay in the draft. */
#ifndef PASSES_REWRITE_H
#define PASSES_REWRITE_H

#include "passes/draft.h"

typedef struct node_list {
    draft_node *const *at;
    int32_t count;
} node_list;

typedef struct rewriter {
    draft *draft;
    /* Whether the backends would rather have the nodes `made` than the members they stand for. */
    bool (*prefers)(const void *context, node_list made, node_list members);
    const void *context;
} rewriter;

plait_status rewrite_draft(const rewriter *self, plait_error *err);

#endif
