/* ROPE from the two ways of writing a rotation of x's halves, a and b:
 *
 *     join(a cos - b sin, b cos + a sin)          x cos + join(-b, a) sin */
#include "passes/proposal.h"

#include "base/number.h"

/* How far back a table that an earlier rotation doubled is sought. */
enum { MAX_STEPS_TO_TABLE = 256 };

typedef struct rotation {
    proposal proposal;
    draft_value *x;
} rotation;

static draft_node *plain(const draft_value *value, plait_op op)
{
    draft_node *node = written_by(value, op);
    return node && node->node.attrs->activation == PLAIT_ACT_NONE ? node : NULL;
}

static bool joins_two_last(const draft_node *join)
{
    const plait_tensor *y = join->node.out[0];
    return join->node.in_count == 2 && y->dtype == PLAIT_F32 && y->rank &&
           join->node.attrs->activation == PLAIT_ACT_NONE &&
           (join->node.attrs->axis + y->rank) % y->rank == y->rank - 1 &&
           tensor_same_shape(join->in[0], join->in[1]);
}

/* Where along the last axis a SLICE or STRIDED_SLICE of a unit step begins, or -1. */
static int64_t last_start(const draft_node *cut)
{
    const int32_t rank = cut->in[0]->rank;
    const plait_attrs *attrs = cut->node.attrs;
    for (int32_t i = 1; i < cut->node.in_count; i++)
        if (!cut->in[i]->constant || plait_element_count(cut->in[i]) != (size_t)rank)
            return -1;
    for (int32_t axis = 0; cut->node.op == PLAIT_OP_STRIDED_SLICE && axis < rank; axis++)
        if (constant_integer(draft_in(cut, 3), (size_t)axis) != 1 || attrs->ellipsis_mask ||
            attrs->new_axis_mask || attrs->shrink_axis_mask)
            return -1;
    return attrs->begin_mask >> (rank - 1) & 1
               ? 0
               : constant_integer(draft_in(cut, 1), (size_t)rank - 1);
}

/* Whether `value` is that half of x's last axis. The first to be found decides x. */
static bool take_half(rotation *self, const draft_value *value, int which)
{
    const draft_node *cut = value->writer;
    if (!cut || (cut->node.op != PLAIT_OP_SLICE && cut->node.op != PLAIT_OP_STRIDED_SLICE))
        return false;
    draft_value *whole = input_now(cut, 0);
    plait_tensor doubled = value->tensor;
    if (!doubled.rank || (self->x && self->x != whole))
        return false;
    const int32_t length = doubled.dim[doubled.rank - 1];
    doubled.dim[doubled.rank - 1] = length <= INT32_MAX / 2 ? 2 * length : 0;
    if (!tensor_same_shape(&doubled, &whole->tensor) || last_start(cut) != (int64_t)which * length)
        return false;
    self->x = whole;
    return true;
}

/* If `value` is that half times a table, the table. */
static draft_value *table_of(rotation *self, const draft_value *value, int which)
{
    draft_node *product = plain(value, PLAIT_OP_MUL);
    for (int side = 0; product && side < 2; side++) {
        if (!take_half(self, input_now(product, side), which))
            continue;
        propose_member(&self->proposal, product);
        return input_now(product, 1 - side);
    }
    return NULL;
}

/* A table for one half, as one for both. Every layer has the same, so they share it. */
static draft_value *doubled(rotation *self, const draft_node *join, draft_value *table)
{
    const plait_tensor *t = &table->tensor;
    if (!t->rank || t->dim[t->rank - 1] == 1)
        return table;
    const draft_node *node = join;
    for (int step = 0; node && step < MAX_STEPS_TO_TABLE; step++, node = node->previous)
        if (node->made && node->fate == FATE_RUNS && node->node.op == PLAIT_OP_CONCATENATION &&
            joins_two_last(node) && draft_in(node, 0) == table && draft_in(node, 1) == table)
            return draft_out(node, 0);
    return propose_node(&self->proposal, PLAIT_OP_CONCATENATION, &(plait_attrs){ .axis = -1 },
                        table, (draft_value *const[]){ table, table }, 2);
}

static plait_status commit(rotation *self, draft_node *root, draft_value *sin, draft_value *cos,
                           plait_error *err)
{
    proposal *rewrite = &self->proposal;
    propose_member(rewrite, root);
    rewrite->spoiled |=
        !proposal_is_closed(rewrite) || !tensor_same_shape(&self->x->tensor, root->node.out[0]);
    draft_value *const in[] = { self->x, sin, cos };
    return proposal_commit(rewrite, propose_node(rewrite, PLAIT_OP_ROPE, NULL, self->x, in, 3),
                           err);
}

static plait_status fuse_joined(rotation *self, draft_node *join, plait_error *err)
{
    draft_node *left = plain(input_now(join, 0), PLAIT_OP_SUB);
    draft_node *right = plain(input_now(join, 1), PLAIT_OP_ADD);
    if (!left || !right)
        return PLAIT_OK;
    draft_value *cos = table_of(self, input_now(left, 0), 0);
    draft_value *sin = table_of(self, input_now(left, 1), 1);
    const int side = table_of(self, input_now(right, 0), 1) == cos;
    if (!cos || !sin || (!side && table_of(self, input_now(right, 1), 1) != cos) ||
        table_of(self, input_now(right, side), 0) != sin)
        return PLAIT_OK;
    propose_member(&self->proposal, left);
    propose_member(&self->proposal, right);
    sin = doubled(self, join, sin);
    return commit(self, join, sin, doubled(self, join, cos), err);
}

/* The operand of a binary node that is not `value`, or NULL if neither is. */
static draft_value *partner_of(const draft_node *node, const draft_value *value)
{
    if (!node || (input_now(node, 0) != value && input_now(node, 1) != value))
        return NULL;
    return input_now(node, input_now(node, 0) == value);
}

static draft_node *plain_reader(const draft_node *node, plait_op op)
{
    const draft_node *reader = node ? draft_out(node, 0)->first_reader : NULL;
    return reader && reader->fate == FATE_RUNS && reader->node.out_count == 1
               ? plain(draft_out(reader, 0), op)
               : NULL;
}

/* What a NEG, or a MUL by -1, turned into `value`; or NULL. */
static draft_value *negated(const draft_value *value)
{
    if (written_by(value, PLAIT_OP_NEG))
        return input_now(value->writer, 0);
    const draft_node *product = plain(value, PLAIT_OP_MUL);
    for (int side = 0; product && side < 2; side++) {
        float factor;
        if (constant_is_uniform(input_now(product, 1 - side), &factor) && factor == -1 &&
            tensor_same_shape(product->in[side], product->node.out[0]))
            return input_now(product, side);
    }
    return NULL;
}

static plait_status fuse_summed(rotation *self, draft_node *join, plait_error *err)
{
    draft_node *negation = input_now(join, 0)->writer;
    draft_node *across = plain_reader(join, PLAIT_OP_MUL),
               *sum = plain_reader(across, PLAIT_OP_ADD);
    if (!sum || !take_half(self, negated(input_now(join, 0)), 1) ||
        !take_half(self, input_now(join, 1), 0))
        return PLAIT_OK;
    draft_node *straight = plain(partner_of(sum, draft_out(across, 0)), PLAIT_OP_MUL);
    draft_value *sin = partner_of(across, draft_out(join, 0)), *cos = partner_of(straight, self->x);
    if (!sin || !cos || sin == draft_out(join, 0) || cos == draft_out(join, 0))
        return PLAIT_OK;
    draft_node *const members[] = { negation, join, across, straight };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        propose_member(&self->proposal, members[i]);
    return commit(self, sum, sin, cos, err);
}

plait_status fuse_rope(const rewriter *within, draft_node *join, plait_error *err)
{
    rotation self = { .proposal.rewriter = within };
    if (!joins_two_last(join))
        return PLAIT_OK;
    return negated(input_now(join, 0)) ? fuse_summed(&self, join, err)
                                       : fuse_joined(&self, join, err);
}
