/* Making a draft: inferring shapes in order and folding what is constant. */
#ifndef PASSES_SPECIALISE_H
#define PASSES_SPECIALISE_H

#include "backend/backend.h"
#include "ops/op.h"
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

/* Likewise, for a node whose results are no tensors of the routine. They go in `pool`. */
plait_status fold_into(draft *self, backend_set *backends, draft_node *node, arena *pool,
                       plait_error *err);
/* The part of folding for nodes that only move the elements of constants. */
plait_status fold_move(draft *self, draft_node *node, arena *pool, plait_error *err);

/* Whether one of these inputs, given as bits, is no constant. */
bool needs_unknown_values(uint32_t value_inputs, const draft_node *node);
plait_status infer_operator(draft *self, const op_def *def, draft_node *node, plait_error *err);

/* Has a macro, whose node has its inputs, write its part of the draft. */
plait_status expand_macro(draft *self, backend_set *backends, draft_node *node, plait_error *err);
/* Exports a node's result. A macro's may be another tensor's value too, and is then copied. */
plait_status export_result(draft *self, backend_set *backends, const routine_node *source,
                           int32_t index, plait_error *err);

/* The state that a resource tensor's data refers to, which must be of the given kind. */
plait_status resolve_handle(const lowering *lowered, const live_tensor *handle, state_kind kind,
                            int32_t *state, plait_error *err);

#endif
