/* Making a draft: inferring shapes in order and folding what is constant. */
#ifndef PASSES_SPECIALISE_H
#define PASSES_SPECIALISE_H

#include "backend/backend.h"
#include "passes/draft.h"

/* `self` has its arena, lowered, routine and begin set. `tensors` and `states` are a session's.
 * After a failure the draft holds the nodes before the one at fault. */
plait_status specialise(draft *self, backend_set *backends, const live_tensor *tensors,
                        const live_tensor *states, plait_error *err);

/* Settles a node whose results are known before the run, and sets its fate. Else does nothing. */
plait_status fold_node(draft *self, backend_set *backends, draft_node *node, plait_error *err);

/* Whether a custom operator's backend can shape its results only in a run. It has none yet. */
bool custom_needs_values(const backend_set *backends, const routine *within, draft_node *node);
/* Gives its results the shapes that the backend infers, or else leaves those declared. With
 * `has_values`, every input has a constant. */
plait_status infer_custom(const backend_set *backends, plait_node *node, bool has_values,
                          plait_error *err);

/* The state that a resource tensor's data refers to, which must be of the given kind. */
plait_status resolve_handle(const lowering *lowered, const live_tensor *handle, state_kind kind,
                            int32_t *state, plait_error *err);

#endif
