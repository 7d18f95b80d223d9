/* A rewrite in the making: nodes of the draft, and new ones to stand for them. A step that fails
 * spoils the proposal and gives NULL, which later steps accept, so only the commit is checked. */
#ifndef PASSES_PROPOSAL_H
#define PASSES_PROPOSAL_H

#include "passes/rewrite.h"

enum { MAX_MEMBERS = 40, MAX_MADE = 16, MAX_MADE_INPUTS = 8 };

typedef struct proposal {
    const rewriter *rewriter;
    draft_node *members[MAX_MEMBERS]; /* The last one's result is replaced. */
    draft_node *made[MAX_MADE];
    int32_t member_count, made_count;
    draft_node *whole; /* The new node that the plan shows for the members. By default the last. */
    bool spoiled, out_of_memory;
} proposal;

/* The value, or the one that has taken its place. */
draft_value *value_now(draft_value *value);
/* As draft_in, after any rewrite so far. */
draft_value *input_now(const draft_node *node, int32_t i);
/* The first of its first two inputs that is no constant, or NULL. */
draft_value *first_varying_input(const draft_node *node);
/* Its writer, if that is a running `op`. */
draft_node *written_by(const draft_value *value, plait_op op);
bool is_reshape(const draft_node *node);
bool same_scale(const plait_tensor *a, const plait_tensor *b);
/* Element `i` of an int32 or int64 constant. */
int64_t constant_integer(const draft_value *value, size_t i);
/* Whether it is a float32 constant whose elements all equal `number`, which it sets. */
bool constant_is_uniform(const draft_value *value, float *number);

void propose_member(proposal *self, draft_node *member);
/* Adds a node whose result has the type and scale of `like`, and infers its shape. Inputs past the
 * last that is not NULL are left out. */
draft_value *propose_node(proposal *self, plait_op op, const plait_attrs *attrs,
                          const draft_value *like, draft_value *const *in, int32_t in_count);
/* An int32 constant of `rows` by `columns`, or of `rows` alone if `columns` is 0. */
draft_value *propose_integers(proposal *self, const int32_t *values, int32_t rows, int32_t columns);
draft_value *propose_number(proposal *self, float number);
/* Adds no node if the shape is the value's own, or the value is a constant. */
draft_value *propose_reshape(proposal *self, draft_value *value, int32_t rank, const int32_t *dim);

/* Composes with a transpose that gave the value, and reshapes where that is enough. */
draft_value *propose_transpose(proposal *self, draft_value *value, const int32_t *order);
/* Whether `image` is the [N, W, C] of `line` as [N, 1, W, C]. */
bool is_line_as_image(const plait_tensor *line, const plait_tensor *image);
/* The PAD that lengthens such a line for one reader alone, or NULL. */
draft_node *line_pad_of(const draft_value *padded);
/* The line as an image, with `padding[0]` zeros before it and `padding[1]` after. */
draft_value *propose_line_as_image(proposal *self, draft_value *line, const int64_t *padding);
/* Makes the node last proposed the one that the plan shows for the members. */
void propose_as_whole(proposal *self);

/* Whether two rules send their nodes to one place. */
bool rules_agree(config_rule a, config_rule b);
/* Whether nothing outside the members reads their results, but for the last one's. */
bool proposal_is_closed(const proposal *self);
/* Puts `result` in place of the last member's, unless the proposal is spoiled, the members' rules
 * differ or the backends would rather not. */
plait_status proposal_commit(proposal *self, draft_value *result, plait_error *err);

/* The passes. Each looks for its pattern around one node, and ignores what does not match. */

plait_status fuse_norm(const rewriter *within, draft_node *root_of_variance, plait_error *err);
plait_status fuse_gelu(const rewriter *within, draft_node *curve, plait_error *err);
plait_status fuse_attention(const rewriter *within, draft_node *softmax, plait_error *err);
plait_status fuse_rope(const rewriter *within, draft_node *join, plait_error *err);
plait_status fuse_dilation(const rewriter *within, draft_node *batch_to_space, plait_error *err);
plait_status move_line_pad(const rewriter *within, draft_node *reshape, plait_error *err);
plait_status simplify_transpose(const rewriter *within, draft_node *transpose, plait_error *err);

#endif
