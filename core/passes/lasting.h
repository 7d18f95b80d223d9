/* The constants that macros make once for the model, found again by how they were made. */
#ifndef PASSES_LASTING_H
#define PASSES_LASTING_H

#include "ir/macro.h"
#include "passes/draft.h"

enum { MAX_KEY_BYTES = 1024 };

typedef struct lasting_key {
    size_t length;
    char bytes[MAX_KEY_BYTES];
    const void *elements; /* A literal's, which are compared too. */
} lasting_key;

/* Each fills `room` and returns it, or NULL if the constant cannot last. */
const lasting_key *lasting_literal(lasting_key *room, const plait_tensor *like, const void *data);
/* `node->attrs` is NULL if it has none. */
const lasting_key *lasting_result(lasting_key *room, const plait_node *node);

/* Both do nothing if `key` is NULL. */
bool lasting_recall(const lowering *lowered, const lasting_key *key, draft_value *value);
plait_status lasting_remember(lowering *lowered, const lasting_key *key, draft_value *value,
                              plait_error *err);

/* As macro_writer's `recall` and `remember`. */
const plait_tensor *lasting_recall_recipe(draft *within, const macro_recipe *recipe);
plait_status lasting_remember_recipe(draft *within, const macro_recipe *recipe, draft_value *made,
                                     plait_error *err);

#endif
