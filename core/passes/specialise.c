#include "passes/specialise.h"

#include "base/number.h"
#include "ir/macro.h"
#include "ir/verify.h"
#include "ops/op.h"
#include "passes/rewrite.h"

enum { MAX_VALUE_INPUTS = 32 };

typedef struct specialiser {
    draft *draft;
    backend_set *backends;
    const live_tensor *tensors, *states;
} specialiser;

plait_status resolve_handle(const lowering *lowered, const live_tensor *handle, state_kind kind,
                            int32_t *state, plait_error *err)
{
    *state = NO_STATE;
    if (handle->data && live_count(handle) == 1)
        memcpy(state, handle->data, sizeof *state);
    if (*state < 0 || *state >= lowered->state_count || lowered->states[*state].kind != kind)
        return plait_fail(err, PLAIT_BAD_MODEL, "its resource is not a %s",
                          kind == STATE_TABLE ? "hash table" : "variable");
    return PLAIT_OK;
}

/* A guard on the shape. */
static guard *add_guard(const specialiser *self, bool of_state, int32_t index)
{
    guard added = { self->draft->guards, of_state, index,
                    (of_state ? self->states : self->tensors)[index] };
    added.expected.data = NULL;
    guard *kept = arena_copy(self->draft->arena, &added, 1, sizeof added);
    if (kept)
        self->draft->guards = kept;
    return kept;
}

static draft_value *linked(const specialiser *self, const draft_link *link)
{
    return link->serial == self->draft->serial ? link->value : NULL;
}

static draft_value *add_linked(const specialiser *self, draft_link *link, const plait_tensor *like)
{
    *link = (draft_link){ self->draft->serial, draft_add_value(self->draft, like) };
    return link->value;
}

/* `like` gives the scales of a resource variable, which has none of its own. */
static plait_status find_variable(const specialiser *self, int32_t state, const plait_tensor *like,
                                  draft_value **value, plait_error *err)
{
    state_def *def = &self->draft->lowered->states[state];
    if ((*value = linked(self, &def->link)))
        return PLAIT_OK;
    plait_tensor variable = live_describe(&self->states[state], like);
    variable.name = def->declared->name;
    variable.variable = true;
    if (!add_guard(self, true, state) || !(*value = add_linked(self, &def->link, &variable)))
        return out_of_memory(err);
    (*value)->state = state;
    return PLAIT_OK;
}

static plait_status find_earlier(const specialiser *self, int32_t index, draft_value **value,
                                 plait_error *err)
{
    draft *into = self->draft;
    routine_tensor *tensor = &into->routine->tensors[index];
    const live_tensor *live = &self->tensors[index];
    const plait_tensor found = live_describe(live, tensor->declared);
    guard *assumed = add_guard(self, false, index);
    if (!assumed || !(*value = add_linked(self, &tensor->link, &found)))
        return out_of_memory(err);
    if (!live->from_shapes && live->dtype != PLAIT_RESOURCE && live_count(live))
        return PLAIT_OK;
    void *elements = arena_copy(into->arena, live->data, live_bytes(live), 1);
    assumed->expected.data = live_count(live) ? elements : NULL;
    return draft_make_constant(into, *value, elements, into->arena) ? PLAIT_OK : out_of_memory(err);
}

static plait_status find_fixed(const specialiser *self, routine_tensor *tensor, draft_value **value,
                               plait_error *err)
{
    if (!(*value = add_linked(self, &tensor->link, tensor->fixed)))
        return out_of_memory(err);
    /* The file gives an empty tensor no constant. */
    (*value)->fixed = tensor->fixed->constant != NULL;
    if (!(*value)->fixed && !draft_make_constant(self->draft, *value, *value, self->draft->arena))
        return out_of_memory(err);
    return PLAIT_OK;
}

static plait_status find_value(const specialiser *self, int32_t index, draft_value **value,
                               plait_error *err)
{
    routine_tensor *tensor = &self->draft->routine->tensors[index];
    if ((*value = linked(self, &tensor->link)))
        return PLAIT_OK;
    if (tensor->state != NO_STATE)
        return find_variable(self, tensor->state, tensor->declared, value, err);
    PLAIT_TRY(tensor->fixed ? find_fixed(self, tensor, value, err)
                            : find_earlier(self, index, value, err));
    (*value)->origin = index;
    return PLAIT_OK;
}

/* Puts the variable itself in place of its handle. */
static plait_status follow_handle(const specialiser *self, draft_node *node, int32_t input,
                                  plait_error *err)
{
    const routine_node *source = node->source;
    const lowering *lowered = self->draft->lowered;
    live_tensor handle = live_like(node->in[input]);
    handle.data = node->in[input]->constant ? (void *)node->in[input]->constant->data : NULL;
    int32_t state;
    PLAIT_TRY(resolve_handle(lowered, &handle, STATE_RESOURCE, &state, err));
    const routine_tensor *tensors = self->draft->routine->tensors;
    const plait_tensor *like = lowered->states[state].declared;
    if (node->node.op == PLAIT_OP_READ_VARIABLE)
        like = tensors[source->out.at[0]].declared;
    if (node->node.op == PLAIT_OP_ASSIGN_VARIABLE)
        like = tensors[source->in.at[1]].declared;
    draft_value *variable;
    PLAIT_TRY(find_variable(self, state, like, &variable, err));
    node->in[input] = &variable->tensor;
    return PLAIT_OK;
}

static plait_status find_inputs(const specialiser *self, draft_node *node, plait_error *err)
{
    const routine_node *source = node->source;
    for (int32_t i = 0; i < source->in.count; i++) {
        draft_value *value;
        if (source->in.at[i] < 0)
            continue;
        PLAIT_TRY(find_value(self, source->in.at[i], &value, err));
        node->in[i] = &value->tensor;
        if (value->tensor.dtype == PLAIT_RESOURCE)
            PLAIT_TRY(follow_handle(self, node, i, err));
    }
    if (!source->intermediate.count)
        return PLAIT_OK;
    const plait_tensor **intermediate;
    ARENA_NEW(self->draft->arena, intermediate, (size_t)source->intermediate.count, err);
    for (int32_t i = 0; i < source->intermediate.count; i++)
        intermediate[i] = self->draft->routine->tensors[source->intermediate.at[i]].declared;
    node->node.intermediate = intermediate;
    node->node.intermediate_count = source->intermediate.count;
    return PLAIT_OK;
}

static plait_status add_results(const specialiser *self, draft_node *node, plait_error *err)
{
    const ir_list results = node->source->out;
    for (int32_t i = 0; i < results.count; i++) {
        routine_tensor *tensor = &self->draft->routine->tensors[results.at[i]];
        draft_value *value = add_linked(self, &tensor->link, tensor->declared);
        if (!value)
            return out_of_memory(err);
        value->origin = results.at[i];
        value->tensor.constant = NULL;
        value->tensor.variable = false;
        node->in[node->node.in_count + i] = &value->tensor;
    }
    return PLAIT_OK;
}

bool needs_unknown_values(uint32_t value_inputs, const draft_node *node)
{
    for (int32_t i = 0; i < MIN(node->node.in_count, MAX_VALUE_INPUTS); i++)
        if (value_inputs >> i & 1 && node->in[i] && !node->in[i]->constant)
            return true;
    return false;
}

plait_status infer_operator(draft *self, const op_def *def, draft_node *node, plait_error *err)
{
    const void **values;
    const void *few[MAX_VALUE_INPUTS] = { NULL };
    if (node->node.in_count > MAX_VALUE_INPUTS)
        ARENA_NEW(self->arena, values, (size_t)node->node.in_count, err);
    else
        values = few;
    for (int32_t i = 0; i < MIN(node->node.in_count, MAX_VALUE_INPUTS); i++) {
        const plait_tensor *in = node->in[i];
        if (!(def->value_inputs >> i & 1) || !in)
            continue;
        values[i] = in->constant->data;
        if (in->constant->dtype != in->dtype) {
            float *decoded;
            ARENA_NEW(self->arena, decoded, plait_element_count(in), err);
            tensor_decode(in, 0, plait_element_count(in), decoded);
            values[i] = decoded;
        }
    }
    return op_infer(def, &(op_call){ &node->node, (plait_tensor *const *)node->node.out, values },
                    err);
}

static plait_status keep_shape(draft_node *node, plait_error *err)
{
    plait_tensor *result = &draft_out(node, 0)->tensor;
    result->rank = node->in[0]->rank;
    memcpy(result->dim, node->in[0]->dim, sizeof result->dim);
    return tensor_check_scale_count(result, err);
}

static plait_status infer_read(draft_node *node, plait_error *err)
{
    const plait_tensor *variable = node->in[0], *result = node->node.out[0];
    if (variable->rank == RANK_UNSET)
        return plait_fail(err, PLAIT_BAD_MODEL, "it reads a variable that was never assigned");
    if (variable->dtype != result->dtype)
        return plait_fail(err, PLAIT_BAD_MODEL, "it reads %s from a variable that holds %s",
                          plait_dtype_name(result->dtype), plait_dtype_name(variable->dtype));
    return keep_shape(node, err);
}

static plait_status take_live_shapes(const specialiser *self, draft_node *node, plait_error *err)
{
    for (int32_t i = 0; i < node->node.out_count; i++) {
        draft_value *result = draft_out(node, i);
        const live_tensor *live = &self->tensors[result->origin];
        result->tensor.rank = live->rank;
        memcpy(result->tensor.dim, live->dim, sizeof live->dim);
        if (!add_guard(self, false, result->origin))
            return out_of_memory(err);
    }
    return PLAIT_OK;
}

static plait_status infer(const specialiser *self, const op_def *def, draft_node *node,
                          plait_error *err)
{
    const plait_op op = node->node.op;
    if (def)
        return infer_operator(self->draft, def, node, err);
    if (op == PLAIT_OP_READ_VARIABLE)
        return infer_read(node, err);
    if (op == PLAIT_OP_CUSTOM)
        return infer_custom(self->backends, &node->node, false, err);
    if (op != PLAIT_OP_ASSIGN_VARIABLE)
        return plait_fail(err, PLAIT_UNSUPPORTED, "plait does not implement it");
    return PLAIT_OK;
}

static bool always_runs_in_core(plait_op op)
{
    return op == PLAIT_OP_IF || op == PLAIT_OP_WHILE || op == PLAIT_OP_HASHTABLE_FIND ||
           op == PLAIT_OP_HASHTABLE_IMPORT || op == PLAIT_OP_HASHTABLE_SIZE;
}

/* A plugin can only copy a variable's elements. It cannot resize it, or copy a string's text. */
static bool access_allocates(const draft_node *node)
{
    if (node->node.op == PLAIT_OP_READ_VARIABLE)
        return node->in[0]->dtype == PLAIT_STRING;
    return node->node.op == PLAIT_OP_ASSIGN_VARIABLE &&
           (node->in[0]->dtype != node->in[1]->dtype || node->in[1]->dtype == PLAIT_STRING ||
            !tensor_same_shape(node->in[0], node->in[1]));
}

static bool has_fixed_results(const routine *within, const routine_node *node)
{
    for (int32_t i = 0; i < node->out.count; i++)
        if (!within->tensors[node->out.at[i]].fixed)
            return false;
    return true;
}

static plait_status recall_macro(const specialiser *self, draft_node *node, plait_error *err)
{
    for (int32_t i = 0; i < node->node.out_count; i++) {
        draft_value *result;
        PLAIT_TRY(find_value(self, node->source->out.at[i], &result, err));
        node->in[node->node.in_count + i] = &result->tensor;
    }
    node->fate = FATE_FOLDED;
    draft_insert(self->draft, self->draft->last, node);
    return PLAIT_OK;
}

/* After its cut, the values that it needs are taken for constants. */
static plait_status specialise_macro(const specialiser *self, draft_node *node, plait_error *err)
{
    draft *into = self->draft;
    if (has_fixed_results(into->routine, node->source))
        return recall_macro(self, node, err);
    if (!needs_unknown_values(node->source->source->macro->value_inputs, node))
        return expand_macro(into, self->backends, node, err);
    if (into->begin.shaped && into->end == into->begin.node)
        return plait_fail(err, PLAIT_UNSUPPORTED, "its shape depends on a variable");
    into->exit = EXIT_SHAPE;
    return PLAIT_OK;
}

/* Adds the node at the draft's end, or sets the draft's exit. */
static plait_status specialise_node(const specialiser *self, plait_error *err)
{
    draft *into = self->draft;
    const routine_node *source = &into->routine->nodes[into->end];
    const plait_op op = source->source->op;
    const op_def *def = ir_is_control(op) ? NULL : op_find(op);
    if (always_runs_in_core(op)) {
        into->exit = EXIT_CORE;
        return PLAIT_OK;
    }
    draft_node *node =
        draft_new_node(into, op, &source->source->attrs, source->in.count, source->out.count);
    if (!node)
        return out_of_memory(err);
    node->source = source;
    node->rule = source->rule;
    node->node.index = source->position;
    PLAIT_TRY(find_inputs(self, node, err));
    if (source->source->macro)
        return specialise_macro(self, node, err);
    if (def)
        PLAIT_TRY(op_check_arity(def, &node->node, err));

    const bool shaped = into->begin.shaped && into->end == into->begin.node;
    if (access_allocates(node) ||
        (!shaped && def && needs_unknown_values(def->value_inputs, node))) {
        into->exit = def ? EXIT_SHAPE : EXIT_CORE;
        return PLAIT_OK;
    }
    if (!shaped && op == PLAIT_OP_CUSTOM &&
        custom_needs_values(self->backends, into->routine, node)) {
        into->exit = EXIT_SHAPE;
        return PLAIT_OK;
    }
    PLAIT_TRY(add_results(self, node, err));
    PLAIT_TRY(shaped ? take_live_shapes(self, node, err) : infer(self, def, node, err));
    PLAIT_TRY(fold_node(into, self->backends, node, err));
    draft_insert(into, into->last, node);
    return PLAIT_OK;
}

static plait_status mark_exports(draft *self, backend_set *backends, plait_error *err)
{
    const routine *within = self->routine;
    for (int32_t n = self->begin.node; n < self->end; n++) {
        const ir_list results = within->nodes[n].out;
        for (int32_t i = 0; i < results.count; i++) {
            const routine_tensor *result = &within->tensors[results.at[i]];
            if (!result->fixed && result->last_use >= self->end)
                PLAIT_TRY(export_result(self, backends, &within->nodes[n], results.at[i], err));
        }
    }
    return PLAIT_OK;
}

plait_status specialise(draft *self, backend_set *backends, const live_tensor *tensors,
                        const live_tensor *states, plait_error *err)
{
    const specialiser context = { self, backends, tensors, states };
    self->serial = ++self->lowered->last_draft_serial;
    for (self->end = self->begin.node; self->end < self->routine->node_count; self->end++) {
        if (specialise_node(&context, err))
            return draft_blame(self, &self->routine->nodes[self->end], err);
        if (self->exit != EXIT_RETURN)
            break;
    }
    PLAIT_TRY(mark_exports(self, backends, err));
    return draft_sweep(self, err);
}
