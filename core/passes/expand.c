/* Letting a macro write its nodes into a draft. See ir/macro.h. */
#include "passes/specialise.h"

#include "ir/macro.h"
#include "ops/op.h"
#include "passes/lasting.h"

typedef struct expander {
    macro_writer writer; /* First, so that it leads back here. */
    draft *draft;
    backend_set *backends;
    const routine_node *source;
    const char *name; /* For the tensors that it makes. */
} expander;

static const plait_attrs no_attrs = { .size = sizeof no_attrs };

static draft_value *add_value(const expander *self, const plait_tensor *like)
{
    draft_value *value = draft_add_value(self->draft, like);
    if (value) {
        value->tensor.size = sizeof value->tensor;
        value->tensor.name = self->name;
        value->tensor.constant = NULL;
        value->tensor.variable = false;
        value->tensor.open_dims = 0;
    }
    return value;
}

/* For a constant whose making is done once for the model if `key` is not NULL. */
static arena *pool_for(const expander *self, const lasting_key *key)
{
    return key ? &self->draft->lowered->arena : self->draft->arena;
}

static plait_status spend(const expander *self, const arena *pool, size_t bytes)
{
    if (!draft_can_keep(self->draft, bytes))
        return plait_fail(self->writer.err, PLAIT_OVER_LIMIT,
                          "at these shapes, planning needs more than max_memory");
    draft_count_folded(self->draft, pool, bytes);
    return PLAIT_OK;
}

static plait_status new_constant(const expander *self, const plait_tensor *like, const void *data,
                                 const plait_tensor **made)
{
    const macro_writer *writer = &self->writer;
    draft_value *value = add_value(self, like);
    if (!value)
        return out_of_memory(writer->err);
    *made = &value->tensor;
    lasting_key room;
    const lasting_key *key = writer->lasting ? lasting_literal(&room, like, data) : NULL;
    if (lasting_recall(self->draft->lowered, key, value))
        return PLAIT_OK;
    arena *pool = pool_for(self, key);
    PLAIT_TRY(spend(self, pool, plait_tensor_bytes(like)));
    const void *copy = arena_copy(pool, data, plait_tensor_bytes(like), 1);
    if (!draft_make_constant(self->draft, value, copy, pool))
        return out_of_memory(writer->err);
    return lasting_remember(self->draft->lowered, key, value, writer->err);
}

/* Most constants are shapes and orders of axes, and a draft has few distinct ones. */
static plait_status add_constant(macro_writer *writer, const plait_tensor *like, const void *data,
                                 const plait_tensor **made)
{
    enum { HASH_FACTOR = 31 };
    const expander *self = (expander *)writer;
    const int32_t *list = data, count = like->dim[0];
    if (like->dtype != PLAIT_I32 || like->rank != 1 || count > PLAIT_MAX_RANK || like->quant.count)
        return new_constant(self, like, data, made);
    uint32_t hash = writer->lasting;
    for (int32_t i = 0; i < count; i++)
        hash = hash * HASH_FACTOR + (uint32_t)list[i];
    draft_value **recent = &self->draft->recent_lists[hash % RECENT_COUNT];
    if (*recent && (*recent)->fixed == writer->lasting &&
        same_dims(count, list, (*recent)->tensor.dim[0], (*recent)->tensor.constant->data)) {
        *made = &(*recent)->tensor;
        return PLAIT_OK;
    }
    PLAIT_TRY(new_constant(self, like, data, made));
    *recent = value_of(*made);
    return PLAIT_OK;
}

static plait_status restate(macro_writer *writer, const plait_tensor *source,
                            const plait_tensor *like, const plait_tensor **made)
{
    const expander *self = (expander *)writer;
    if (source->constant->view || source->constant->bytes != plait_tensor_bytes(like))
        return plait_fail(writer->err, PLAIT_BAD_MODEL, "'%.200s' does not hold %s %s",
                          source->name, plait_dtype_name(like->dtype),
                          dims_to_text(like->rank, like->dim).text);
    draft_value *value = add_value(self, like);
    if (!value)
        return out_of_memory(writer->err);
    *made = &value->tensor;
    const plait_node described = {
        .op = PLAIT_OP_BITCAST, .in_count = 1, .out_count = 1, .in = &source, .out = made
    };
    lasting_key room;
    const lasting_key *key = writer->lasting ? lasting_result(&room, &described) : NULL;
    if (lasting_recall(self->draft->lowered, key, value))
        return PLAIT_OK;
    PLAIT_TRY(tensor_check_scales(*made, writer->err));
    PLAIT_TRY(tensor_check_scale_count(*made, writer->err));
    if (!draft_make_constant(self->draft, value, source->constant->data, pool_for(self, key)))
        return out_of_memory(writer->err);
    return lasting_remember(self->draft->lowered, key, value, writer->err);
}

static const plait_attrs *kept_attrs(draft *into, plait_op op, const plait_attrs *attrs)
{
    plait_attrs sized = *attrs;
    sized.size = sizeof sized;
    const plait_attrs **recent = &into->recent_attrs[op % RECENT_COUNT];
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): unequal padding only costs a copy.
    if (!*recent || memcmp(*recent, &sized, sizeof sized) != 0)
        *recent = arena_copy(into->arena, &sized, 1, sizeof sized);
    return *recent;
}

static draft_node *new_node(const expander *self, plait_op op, const plait_attrs *attrs,
                            int32_t in_count, int32_t out_count)
{
    draft *into = self->draft;
    attrs = attrs ? kept_attrs(into, op, attrs) : &no_attrs;
    draft_node *node = attrs ? draft_new_node(into, op, attrs, in_count, out_count) : NULL;
    if (node) {
        node->source = self->source;
        node->node.index = self->source->position;
        node->rule =
            config_rule_for(into->lowered->config, self->source->graph, self->source->index, op);
    }
    return node;
}

static plait_status fold(const expander *self, draft_node *node, bool has_attrs)
{
    plait_error *err = self->writer.err;
    plait_node described = node->node;
    described.attrs = has_attrs ? described.attrs : NULL;
    lasting_key room;
    const lasting_key *key = self->writer.lasting ? lasting_result(&room, &described) : NULL;
    if (lasting_recall(self->draft->lowered, key, draft_out(node, 0))) {
        node->fate = FATE_FOLDED;
        return PLAIT_OK;
    }
    PLAIT_TRY(fold_into(self->draft, self->backends, node, pool_for(self, key), err));
    return node->fate == FATE_FOLDED
               ? lasting_remember(self->draft->lowered, key, draft_out(node, 0), err)
               : PLAIT_OK;
}

static plait_status add_node(macro_writer *writer, const plait_node *like, const plait_tensor **out)
{
    const expander *self = (expander *)writer;
    draft *into = self->draft;
    const op_def *def = op_find(like->op);
    if (!def)
        return plait_fail(writer->err, PLAIT_UNSUPPORTED, "plait does not implement it");
    if (++into->expanded_count > into->lowered->config->max_nodes)
        return plait_fail(writer->err, PLAIT_OVER_LIMIT,
                          "at these shapes, the model has more operators than max_nodes");
    const size_t bytes = sizeof(draft_node) + sizeof(draft_value) + sizeof(plait_attrs);
    PLAIT_TRY(spend(self, into->arena, bytes));
    draft_node *node = new_node(self, like->op, like->attrs, like->in_count, like->out_count);
    if (!node)
        return out_of_memory(writer->err);
    for (int32_t i = 0; i < like->in_count; i++)
        node->in[i] = like->in[i];
    for (int32_t i = 0; i < like->out_count; i++) {
        draft_value *result = add_value(self, like->out[i]);
        if (!result)
            return out_of_memory(writer->err);
        node->in[like->in_count + i] = out[i] = &result->tensor;
    }
    PLAIT_TRY(op_check_arity(def, &node->node, writer->err));
    if (needs_unknown_values(def->value_inputs, node))
        return plait_fail(writer->err, PLAIT_UNSUPPORTED, "its shape cannot be worked out");
    PLAIT_TRY(infer_operator(into, def, node, writer->err));
    PLAIT_TRY(fold(self, node, like->attrs != NULL));
    draft_insert(into, into->last, node);
    return PLAIT_OK;
}

static const plait_node *writer_of(const plait_tensor *tensor)
{
    const draft_node *node = value_of(tensor)->writer;
    return node ? &node->node : NULL;
}

static bool is_lasting(const plait_tensor *tensor)
{
    return value_of(tensor)->fixed;
}

static const plait_tensor *recall(macro_writer *writer, const macro_recipe *recipe)
{
    return lasting_recall_recipe(((expander *)writer)->draft, recipe);
}

static plait_status remember(macro_writer *writer, const macro_recipe *recipe,
                             const plait_tensor *made)
{
    return lasting_remember_recipe(((expander *)writer)->draft, recipe, value_of(made),
                                   writer->err);
}

static expander expander_for(draft *into, backend_set *backends, const routine_node *source,
                             plait_error *err)
{
    const routine_tensor *tensors = into->routine->tensors;
    return (expander){ { err, false, add_node, add_constant, restate, writer_of, is_lasting, recall,
                         remember },
                       into,
                       backends,
                       source,
                       source->out.count ? tensors[source->out.at[0]].declared->name : "" };
}

static bool has_fixed_inputs(const draft_node *node)
{
    for (int32_t i = 0; i < node->node.in_count; i++)
        if (node->in[i] && !draft_in(node, i)->fixed)
            return false;
    return true;
}

static plait_status bind_result(draft *self, int32_t index, draft_value *value, bool fixed,
                                plait_error *err)
{
    routine_tensor *tensor = &self->routine->tensors[index];
    tensor->link = (draft_link){ self->serial, value };
    if (value->origin < 0) {
        value->origin = index;
        value->tensor.name = tensor->declared->name;
    }
    if (!fixed || !value->fixed || tensor->fixed)
        return PLAIT_OK;
    tensor->fixed = arena_copy(&self->lowered->arena, &value->tensor, 1, sizeof value->tensor);
    return tensor->fixed ? PLAIT_OK : out_of_memory(err);
}

/* The macro's own node never runs. It follows what it wrote, to tell reports of its results. */
plait_status expand_macro(draft *self, backend_set *backends, draft_node *node, plait_error *err)
{
    const routine_node *source = node->source;
    const ir_macro *macro = source->source->macro;
    const bool fixed = has_fixed_inputs(node);
    expander context = expander_for(self, backends, source, err);
    context.writer.lasting = fixed;
    PLAIT_TRY(macro->expand(macro, &context.writer, node->in, node->in + node->node.in_count));
    node->fate = FATE_FOLDED;
    for (int32_t i = 0; i < source->out.count; i++) {
        PLAIT_TRY(bind_result(self, source->out.at[i], draft_out(node, i), fixed, err));
        if (!node->node.out[i]->constant)
            node->fate = FATE_EXPANDED;
    }
    draft_insert(self, self->last, node);
    return PLAIT_OK;
}

static plait_status copy_value(expander *self, const plait_tensor *original,
                               const plait_tensor **copy)
{
    if (original->constant) {
        *copy = (const plait_tensor *)draft_add_value(self->draft, original);
        return *copy ? PLAIT_OK : out_of_memory(self->writer.err);
    }
    plait_attrs attrs = { .dim_count = original->rank };
    memcpy(attrs.dims, original->dim, sizeof attrs.dims);
    const plait_node like = { .op = PLAIT_OP_RESHAPE,
                              .in_count = 1,
                              .out_count = 1,
                              .in = &original,
                              .out = &original,
                              .attrs = &attrs };
    return add_node(&self->writer, &like, copy);
}

plait_status export_result(draft *self, backend_set *backends, const routine_node *source,
                           int32_t index, plait_error *err)
{
    draft_value *value = self->routine->tensors[index].link.value;
    if (value->origin != index && (value->exported || !value->writer)) {
        expander context = expander_for(self, backends, source, err);
        const plait_tensor *copy = NULL;
        PLAIT_TRY(copy_value(&context, &value->tensor, &copy));
        value = value_of(copy);
    }
    value->origin = index;
    self->export_count += !value->exported;
    value->exported = true;
    return PLAIT_OK;
}
