#include "passes/proposal.h"

#include "ops/op.h"

/* Past this a constant is taken not to be uniform, since looking would cost load time. */
enum { MAX_UNIFORM_ELEMENTS = 1 << 14 };

draft_value *value_now(draft_value *value)
{
    while (value && value->same_as)
        value = value->same_as;
    return value;
}

draft_value *input_now(const draft_node *node, int32_t i)
{
    return value_now(draft_in(node, i));
}

draft_value *first_varying_input(const draft_node *node)
{
    draft_value *first = input_now(node, 0);
    return first && first->tensor.constant ? input_now(node, 1) : first;
}

draft_node *written_by(const draft_value *value, plait_op op)
{
    draft_node *writer = value ? value->writer : NULL;
    return writer && writer->node.op == op ? writer : NULL;
}

bool is_reshape(const draft_node *node)
{
    return node && (node->node.op == PLAIT_OP_RESHAPE || node->node.op == PLAIT_OP_SQUEEZE ||
                    node->node.op == PLAIT_OP_EXPAND_DIMS);
}

bool same_scale(const plait_tensor *a, const plait_tensor *b)
{
    if (a->dtype != b->dtype || a->quant.count != b->quant.count || a->quant.count > 1)
        return false;
    return !a->quant.count ||
           (*a->quant.scale == *b->quant.scale && *a->quant.zero_point == *b->quant.zero_point);
}

int64_t constant_integer(const draft_value *value, size_t i)
{
    const void *data = value->tensor.constant->data;
    return value->tensor.dtype == PLAIT_I64 ? ((const int64_t *)data)[i]
                                            : ((const int32_t *)data)[i];
}

bool constant_is_uniform(const draft_value *value, float *number)
{
    const size_t count = plait_element_count(&value->tensor);
    if (!value->tensor.constant || value->tensor.dtype != PLAIT_F32 || !count ||
        count > MAX_UNIFORM_ELEMENTS)
        return false;
    tensor_decode(&value->tensor, 0, 1, number);
    for (size_t i = 1; i < count; i++) {
        float other;
        tensor_decode(&value->tensor, i, 1, &other);
        if (other != *number)
            return false;
    }
    return true;
}

static void *require(proposal *self, void *allocated)
{
    self->out_of_memory |= !allocated;
    self->spoiled |= !allocated;
    return allocated;
}

static void *keep(proposal *self, const void *data, size_t bytes)
{
    return require(self, arena_copy(self->rewriter->draft->arena, data, bytes, 1));
}

void propose_member(proposal *self, draft_node *member)
{
    if (self->member_count < MAX_MEMBERS)
        self->members[self->member_count++] = member;
    else
        self->spoiled = true;
}

static bool infers(draft_node *node)
{
    const op_def *def = op_find(node->node.op);
    const void *values[MAX_MADE_INPUTS] = { NULL };
    for (int32_t i = 0; def && i < node->node.in_count; i++) {
        if (!(def->value_inputs >> i & 1) || !node->in[i])
            continue;
        if (!node->in[i]->constant)
            return false;
        values[i] = node->in[i]->constant->data;
    }
    plait_error ignored;
    const op_call call = { &node->node, (plait_tensor *const *)node->node.out, values };
    return def && !op_check_arity(def, &node->node, &ignored) && !op_infer(def, &call, &ignored);
}

draft_value *propose_node(proposal *self, plait_op op, const plait_attrs *attrs,
                          const draft_value *like, draft_value *const *in, int32_t in_count)
{
    self->spoiled |= self->made_count == MAX_MADE || in_count > MAX_MADE_INPUTS;
    if (self->spoiled)
        return NULL;
    while (in_count && !in[in_count - 1])
        in_count--;
    draft *into = self->rewriter->draft;
    plait_attrs sized = attrs ? *attrs : (plait_attrs){ 0 };
    sized.size = sizeof sized;
    draft_node *node =
        require(self, draft_new_node(into, op, keep(self, &sized, sizeof sized), in_count, 1));
    draft_value *result = require(self, draft_add_value(into, &like->tensor));
    if (self->spoiled)
        return NULL;
    result->tensor.constant = NULL;
    result->tensor.variable = false;
    for (int32_t i = 0; i < in_count; i++) {
        node->in[i] = (const plait_tensor *)in[i];
        /* A new node may run later than the one that read the variable. */
        self->spoiled |= in[i] && in[i]->tensor.variable;
    }
    node->in[in_count] = &result->tensor;
    self->made[self->made_count++] = node;
    self->spoiled |= !infers(node);
    return self->spoiled ? NULL : result;
}

static draft_value *propose_constant(proposal *self, plait_tensor like, const void *values)
{
    draft *into = self->rewriter->draft;
    like.size = sizeof like;
    like.name = "";
    draft_value *value = require(self, draft_add_value(into, &like));
    const void *data = keep(self, values, plait_tensor_bytes(&like));
    return value && require(self, (void *)draft_make_constant(into, value, data, into->arena))
               ? value
               : NULL;
}

draft_value *propose_integers(proposal *self, const int32_t *values, int32_t rows, int32_t columns)
{
    const plait_tensor like = { .dtype = PLAIT_I32,
                                .rank = columns ? 2 : 1,
                                .dim = { rows, columns } };
    return propose_constant(self, like, values);
}

draft_value *propose_number(proposal *self, float number)
{
    return propose_constant(self, (plait_tensor){ .dtype = PLAIT_F32 }, &number);
}

/* The constant gets an id of its own, since plugins may key a packed layout on the id alone. */
static draft_value *view_constant(proposal *self, const draft_value *value,
                                  const plait_attrs *shape)
{
    draft *into = self->rewriter->draft;
    plait_constant stored = *value->tensor.constant;
    stored.id = ++into->lowered->last_constant_id;
    self->spoiled |= stored.quant.count > 1;
    plait_tensor like = value->tensor;
    like.rank = shape->dim_count;
    memcpy(like.dim, shape->dims, sizeof like.dim);
    like.constant = keep(self, &stored, sizeof stored);
    return self->spoiled ? NULL : require(self, draft_add_value(into, &like));
}

draft_value *propose_reshape(proposal *self, draft_value *value, int32_t rank, const int32_t *dim)
{
    if (!value || same_dims(rank, dim, value->tensor.rank, value->tensor.dim))
        return value;
    plait_attrs attrs = { .dim_count = rank };
    memcpy(attrs.dims, dim, (size_t)rank * sizeof *dim);
    if (value->tensor.constant)
        return view_constant(self, value, &attrs);
    return propose_node(self, PLAIT_OP_RESHAPE, &attrs, value, &value, 1);
}

bool proposal_is_closed(const proposal *self)
{
    for (int32_t m = 0; m + 1 < self->member_count; m++) {
        const draft_value *result = draft_out(self->members[m], 0);
        int32_t reads = 0;
        for (int32_t r = 0; r < self->member_count; r++)
            for (int32_t i = 0; i < self->members[r]->node.in_count; i++)
                reads += draft_in(self->members[r], i) == result;
        if (result->exported || reads < result->readers)
            return false;
    }
    return true;
}

void propose_as_whole(proposal *self)
{
    self->whole = self->made_count ? self->made[self->made_count - 1] : NULL;
}

bool rules_agree(config_rule a, config_rule b)
{
    return a.backend && b.backend ? strcmp(a.backend->name, b.backend->name) == 0
                                  : a.backend == b.backend;
}

static bool merge_rules(const proposal *self, config_rule *merged)
{
    *merged = self->members[0]->rule;
    for (int32_t i = 1; i < self->member_count; i++) {
        if (!rules_agree(*merged, self->members[i]->rule))
            return false;
        merged->keep_fp32 |= self->members[i]->rule.keep_fp32;
    }
    return true;
}

static void label_made_nodes(const proposal *self, const draft_node *root, config_rule merged)
{
    for (int32_t i = 0; i < self->made_count; i++) {
        draft_node *node = self->made[i];
        node->made = true;
        node->source = root->source;
        node->node.index = root->node.index;
        node->rule = config_rule_for(self->rewriter->draft->lowered->config, -1, -1, node->node.op);
        node->rule.backend = merged.backend ? merged.backend : node->rule.backend;
        node->rule.keep_fp32 |= merged.keep_fp32;
    }
}

static void install(const proposal *self, draft_node *root, draft_value *result)
{
    draft_value *replaced = draft_out(root, 0);
    draft_node *last = self->made_count ? self->made[self->made_count - 1] : NULL;
    self->rewriter->draft->needs_sweep = true;
    root->fate = last ? FATE_REPLACED : FATE_CANCELLED;
    for (int32_t i = 0; i < self->member_count; i++)
        self->members[i]->replacement = self->whole ? self->whole : last;
    if (last)
        last->in[last->node.in_count] = &replaced->tensor;
    else
        replaced->same_as = result;
    for (int32_t i = 0; i < self->made_count; i++)
        draft_insert(self->rewriter->draft, i ? self->made[i - 1] : root, self->made[i]);
}

plait_status proposal_commit(proposal *self, draft_value *result, plait_error *err)
{
    draft_node *root = self->members[self->member_count - 1];
    const draft_value *replaced = draft_out(root, 0);
    result = propose_reshape(self, result, replaced->tensor.rank, replaced->tensor.dim);
    if (result && !self->made_count && replaced->exported) {
        plait_attrs attrs = { .dim_count = result->tensor.rank };
        memcpy(attrs.dims, result->tensor.dim, sizeof attrs.dims);
        result = propose_node(self, PLAIT_OP_RESHAPE, &attrs, result, &result, 1);
    }
    if (self->out_of_memory)
        return out_of_memory(err);
    config_rule merged;
    if (self->spoiled || !result || result->tensor.variable ||
        !same_scale(&result->tensor, &replaced->tensor) || !merge_rules(self, &merged))
        return PLAIT_OK;
    label_made_nodes(self, root, merged);
    if (self->rewriter->prefers(self->rewriter->context,
                                (node_list){ self->made, self->made_count },
                                (node_list){ self->members, self->member_count }))
        install(self, root, result);
    return PLAIT_OK;
}
