/* Passes that put simpler nodes in place of those written. The written nodes stay in the draft. */
#ifndef PASSES_REWRITE_H
#define PASSES_REWRITE_H

#include "passes/draft.h"

typedef struct rewriter {
    draft *draft;
    /* Whether the backends would rather have `whole` than the members that it stands for. */
    bool (*prefers)(const void *context, const draft_node *whole, draft_node *const *members,
                    int32_t count);
    const void *context;
} rewriter;

plait_status rewrite_draft(const rewriter *self, plait_error *err);

#endif
