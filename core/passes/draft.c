#include "passes/draft.h"

#include "ir/verify.h"
#include "ops/op.h"

size_t live_count(const live_tensor *live)
{
    size_t count = 1;
    for (int32_t i = 0; i < live->rank; i++)
        count *= (size_t)live->dim[i];
    return count;
}

size_t live_bytes(const live_tensor *live)
{
    return plait_dtype_bytes(live->dtype, live_count(live));
}

live_tensor live_like(const plait_tensor *tensor)
{
    live_tensor live = { .dtype = tensor->dtype, .rank = tensor->rank };
    memcpy(live.dim, tensor->dim, sizeof live.dim);
    return live;
}

plait_tensor live_describe(const live_tensor *live, const plait_tensor *declared)
{
    plait_tensor tensor = *declared;
    tensor.dtype = live->dtype;
    tensor.rank = live->rank;
    memcpy(tensor.dim, live->dim, sizeof tensor.dim);
    tensor.constant = NULL;
    tensor.variable = false;
    return tensor;
}

bool guards_hold(const guard *guards, const live_tensor *tensors, const live_tensor *states)
{
    for (const guard *each = guards; each; each = each->next) {
        const live_tensor *expected = &each->expected;
        const live_tensor *found = &(each->of_state ? states : tensors)[each->index];
        if (found->dtype != expected->dtype ||
            !same_dims(found->rank, found->dim, expected->rank, expected->dim) ||
            (expected->data && memcmp(found->data, expected->data, live_bytes(expected)) != 0))
            return false;
    }
    return true;
}

draft_value *draft_add_value(draft *self, const plait_tensor *like)
{
    draft_value *value = arena_alloc(self->arena, 1, sizeof *value);
    if (!value)
        return NULL;
    *value =
        (draft_value){ .tensor = *like, .next = self->values, .origin = -1, .state = NO_STATE };
    value->tensor.index = self->value_count++;
    return self->values = value;
}

draft_node *draft_new_node(draft *self, plait_op op, const plait_attrs *attrs, int32_t in_count,
                           int32_t out_count)
{
    const size_t operands = (size_t)in_count + (size_t)out_count;
    draft_node *node = arena_alloc(self->arena, 1, sizeof *node + operands * sizeof *node->in);
    if (!node)
        return NULL;
    node->written_in = node->in = (const plait_tensor **)(node + 1);
    node->node = (plait_node){ .size = sizeof node->node,
                               .op = op,
                               .in_count = in_count,
                               .out_count = out_count,
                               .in = node->in,
                               .out = node->in + in_count,
                               .attrs = attrs };
    return node;
}

const plait_constant *draft_make_constant(draft *self, draft_value *value, const void *data,
                                          arena *pool)
{
    plait_tensor *tensor = &value->tensor;
    const plait_constant constant = { .size = sizeof constant,
                                      .data = data,
                                      .bytes = plait_tensor_bytes(tensor),
                                      .dtype = tensor->dtype,
                                      .quant = tensor->quant,
                                      .id = ++self->lowered->last_constant_id };
    return tensor->constant = data ? arena_copy(pool, &constant, 1, sizeof constant) : NULL;
}

bool draft_can_keep(const draft *self, size_t bytes)
{
    const lowering *lowered = self->lowered;
    return (uint64_t)lowered->folded_bytes + self->folded_bytes + bytes <=
           lowered->config->max_memory;
}

void draft_count_folded(draft *self, const arena *pool, size_t bytes)
{
    *(pool == self->arena ? &self->folded_bytes : &self->lowered->folded_bytes) += bytes;
}

void draft_insert(draft *self, draft_node *previous, draft_node *node)
{
    node->previous = previous;
    node->next = previous ? previous->next : self->first;
    *(previous ? &previous->next : &self->first) = node;
    *(node->next ? &node->next->previous : &self->last) = node;
    for (int32_t i = 0; node->fate == FATE_RUNS && i < node->node.out_count; i++)
        draft_out(node, i)->writer = node;
}

static plait_status redirect_inputs(draft *self, draft_node *node, plait_error *err)
{
    for (int32_t i = 0; i < node->node.in_count; i++) {
        while (node->in[i] && draft_in(node, i)->same_as) {
            if (node->written_in == node->in)
                node->written_in = arena_copy(self->arena, node->in, (size_t)node->node.in_count,
                                              sizeof *node->in);
            if (!node->written_in)
                return out_of_memory(err);
            node->in[i] = &draft_in(node, i)->same_as->tensor;
        }
    }
    return PLAIT_OK;
}

static bool is_needed(const draft_node *node)
{
    for (int32_t i = 0; i < node->node.out_count; i++)
        if (draft_out(node, i)->readers || draft_out(node, i)->exported)
            return true;
    for (int32_t i = 0; node->node.op != PLAIT_OP_READ_VARIABLE && i < node->node.in_count; i++)
        if (node->in[i] && node->in[i]->variable)
            return true;
    return !node->node.out_count;
}

static void add_reader(draft *self, draft_value *value, draft_node *reader)
{
    if (!value->readers++) {
        value->next_read = self->read;
        self->read = value;
    }
    value->first_reader = reader;
}

plait_status draft_sweep(draft *self, plait_error *err)
{
    self->needs_sweep = false;
    for (; self->read; self->read = self->read->next_read) {
        self->read->readers = 0;
        self->read->first_reader = NULL;
    }
    for (draft_node *node = self->last; node; node = node->previous) {
        if (node->fate == FATE_RUNS && !is_needed(node))
            node->fate = node->replacement ? FATE_REPLACED
                         : node->undone    ? FATE_CANCELLED
                                           : FATE_UNUSED;
        if (node->fate != FATE_RUNS)
            continue;
        PLAIT_TRY(redirect_inputs(self, node, err));
        for (int32_t i = 0; i < node->node.in_count; i++) {
            if (node->in[i])
                add_reader(self, draft_in(node, i), node);
        }
    }
    return PLAIT_OK;
}

double draft_node_macs(const draft_node *node)
{
    const op_def *def = op_find(node->node.op);
    return def && def->macs ? def->macs(&node->node) : 0;
}

plait_status draft_blame(const draft *self, const routine_node *source, plait_error *err)
{
    return ir_blame_node(self->lowered->module, source->graph, source->index, err);
}
