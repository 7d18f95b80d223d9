/* TensorFlow's converter writes `list[i] = item`, as each step of a Keras RNN does, as
 *
 *     CONCATENATION(SLICE(list, 0, [i, -1, ...]), item, SLICE(list, [i + 1, 0, ...], -1))
 *
 * Each i has other shapes, and copies the whole list. A DYNAMIC_UPDATE_SLICE does neither. */
#include "passes/lowerer.h"

#include "passes/proposal.h"
#include "semantics/operand.h"

/* The converter keeps these nodes together, so a writer is sought only among the latest. */
enum { MOST_NODES_BACK = 256 };
enum { SLICED, BEGIN, SIZE };

static const plait_tensor *declared(const lowerer *self, int32_t tensor)
{
    return self->routine->tensors[tensor].declared;
}

/* Its writer, if that is an `op` with so many inputs, none of them absent or a variable. */
static const routine_node *writer_of(const lowerer *self, int32_t tensor, plait_op op,
                                     int32_t in_count)
{
    const routine *within = self->routine;
    for (int32_t back = 1; back <= within->node_count && back <= MOST_NODES_BACK; back++) {
        const routine_node *node = &within->nodes[within->node_count - back];
        if (node->out.count != 1 || node->out.at[0] != tensor)
            continue;
        bool suits = node->source->op == op && node->in.count == in_count &&
                     node->source->attrs.activation == PLAIT_ACT_NONE;
        for (int32_t i = 0; suits && i < in_count; i++)
            suits = node->in.at[i] >= 0 && within->tensors[node->in.at[i]].state == NO_STATE;
        return suits ? node : NULL;
    }
    return NULL;
}

static bool is_all(const lowerer *self, int32_t tensor, int32_t value)
{
    const plait_tensor *list = declared(self, tensor);
    if (list->dtype != PLAIT_I32 || !list->constant || list->constant->dtype != PLAIT_I32 ||
        list->variable)
        return false;
    for (size_t i = 0; i < plait_element_count(list); i++)
        if (index_at(list, list->constant->data, i) != value)
            return false;
    return true;
}

/* If `tensor` is [x, rest, rest, ...] for a scalar x, sets `x` and returns the join. */
static const routine_node *led_by_scalar(const lowerer *self, int32_t tensor, int32_t rest,
                                         int32_t *x)
{
    const routine_node *join = writer_of(self, tensor, PLAIT_OP_CONCATENATION, 2);
    const routine_node *first = join ? writer_of(self, join->in.at[0], PLAIT_OP_RESHAPE, 2) : NULL;
    if (!first || declared(self, first->in.at[0])->rank || !is_all(self, join->in.at[1], rest))
        return NULL;
    *x = first->in.at[0];
    return join;
}

static bool is_one_more(const lowerer *self, int32_t next, int32_t index)
{
    const routine_node *sum = writer_of(self, next, PLAIT_OP_ADD, 2);
    return sum && sum->in.at[0] == index && is_all(self, sum->in.at[1], 1);
}

/* Whether the join takes one item, and requantises nothing. */
static bool joins_one_item(const lowerer *self, const routine_node *join, int32_t list)
{
    const routine_node *item = writer_of(self, join->in.at[1], PLAIT_OP_RESHAPE, 2);
    const plait_tensor *shape = item ? declared(self, item->in.at[1]) : NULL;
    const routine_node *expanded = writer_of(self, join->in.at[1], PLAIT_OP_EXPAND_DIMS, 2);
    bool suits = expanded && is_all(self, expanded->in.at[1], 0);
    if (shape && shape->dtype == PLAIT_I32 && shape->constant && plait_element_count(shape))
        suits = index_at(shape, shape->constant->data, 0) == 1;
    for (int32_t i = 0; suits && i < join->in.count; i++)
        suits = same_scale(declared(self, join->in.at[i]), declared(self, list));
    return suits && dtype_is_plain(declared(self, list)->dtype) &&
           same_scale(declared(self, join->out.at[0]), declared(self, list));
}

/* `start` is a copy of the join that gives [i + 1, 0, ...], and `index` is [i]. */
static plait_status make_update(lowerer *self, routine_node *node, int32_t list, routine_node start,
                                int32_t index, plait_error *err)
{
    static const ir_node update = { PLAIT_OP_DYNAMIC_UPDATE_SLICE, "DYNAMIC_UPDATE_SLICE",
                                    .attrs.size = sizeof(plait_attrs) };
    int32_t *operands;
    ARENA_NEW(&self->lowered->arena, operands, 3, err);
    operands[0] = index;
    operands[1] = start.in.at[1];
    PLAIT_TRY(lowerer_add_tensor(self, declared(self, start.out.at[0]), &operands[2], err));
    start.in.at = operands;
    start.out.at = &operands[2];
    node->source = &update;
    node->in.at[0] = list;
    node->in.at[2] = operands[2];
    return lowerer_add_node(self, &start, err);
}

plait_status lowerer_find_list_update(lowerer *self, routine_node *node, plait_error *err)
{
    const plait_attrs *attrs = &node->source->attrs;
    if (node->source->op != PLAIT_OP_CONCATENATION || node->in.count != 3 || node->out.count != 1 ||
        attrs->axis || attrs->activation != PLAIT_ACT_NONE)
        return PLAIT_OK;
    const routine_node *before = writer_of(self, node->in.at[0], PLAIT_OP_SLICE, 3);
    const routine_node *after = before ? writer_of(self, node->in.at[2], PLAIT_OP_SLICE, 3) : NULL;
    if (!after || before->in.at[SLICED] != after->in.at[SLICED] ||
        !is_all(self, before->in.at[BEGIN], 0) || !is_all(self, after->in.at[SIZE], -1))
        return PLAIT_OK;
    int32_t index, next;
    const routine_node *size = led_by_scalar(self, before->in.at[SIZE], -1, &index);
    const routine_node *begin = led_by_scalar(self, after->in.at[BEGIN], 0, &next);
    if (!size || !begin || !is_one_more(self, next, index) ||
        !joins_one_item(self, node, before->in.at[SLICED]))
        return PLAIT_OK;
    return make_update(self, node, before->in.at[SLICED], *begin, size->in.at[0], err);
}
