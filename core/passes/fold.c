/* Constant folding. A result that no input's shape affects is kept in the routine, so that every
 * draft sees the same constant and plugins pack it once. */
#include "passes/specialise.h"

#include "backend/program.h"
#include "base/number.h"
#include "base/team.h"
#include "ops/op.h"

/* Results larger than this and than twice their inputs are cheaper to compute than to keep. */
enum { ALWAYS_FOLDED_BYTES = 64 << 10, MOST_GROWTH = 2 };
/* Floats that a macro makes for one set of shapes seldom decide another shape. Past this size, the
 * reference takes longer over them than a backend does in very many runs. */
enum { MOST_PASSING_FLOAT_BYTES = 4 << 10 };

typedef struct folder {
    draft *draft;
    draft_node *node;
    size_t most_bytes; /* Of the results that the reference may compute. */
    arena *pool;       /* For the results. */
} folder;

static bool does_nothing(const plait_node *node)
{
    if (node->op == PLAIT_OP_ASSIGN_VARIABLE)
        return !plait_element_count(node->in[1]);
    for (int32_t i = 0; i < node->out_count; i++)
        if (plait_element_count(node->out[i]))
            return false;
    return node->op != PLAIT_OP_CUSTOM;
}

static plait_status set_result(const folder *self, int32_t i, const void *data, plait_error *err)
{
    return draft_make_constant(self->draft, draft_out(self->node, i), data, self->pool)
               ? PLAIT_OK
               : out_of_memory(err);
}

static plait_status fold_empty(const folder *self, plait_error *err)
{
    for (int32_t i = 0; i < self->node->node.out_count; i++)
        PLAIT_TRY(set_result(self, i, self->node, err));
    self->node->fate = FATE_EMPTY;
    return PLAIT_OK;
}

/* SHAPE and RANK. */
static plait_status fold_shape(const folder *self, plait_error *err)
{
    const plait_tensor *in = self->node->in[0], *out = self->node->node.out[0];
    const int32_t *numbers = self->node->node.op == PLAIT_OP_RANK ? &in->rank : in->dim;
    void *data = arena_alloc(self->pool, plait_tensor_bytes(out), 1);
    for (size_t i = 0; data && i < plait_element_count(out); i++) {
        if (out->dtype == PLAIT_I64)
            ((int64_t *)data)[i] = numbers[i];
        else
            ((int32_t *)data)[i] = numbers[i];
    }
    self->node->fate = FATE_FOLDED;
    return set_result(self, 0, data, err);
}

/* Whether the result can be the first input's stored bytes. */
static bool keeps_stored_bytes(const plait_node *node)
{
    const plait_tensor *in = node->in_count ? node->in[0] : NULL;
    switch (node->op) {
    case PLAIT_OP_DEQUANTIZE:
        return node->out[0]->dtype == PLAIT_F32 && tensor_can_dequantize(in);
    case PLAIT_OP_CAST:
        return node->out[0]->dtype == PLAIT_F32 &&
               (in->dtype == PLAIT_F16 || in->dtype == PLAIT_BF16);
    case PLAIT_OP_DENSIFY:
        return true;
    case PLAIT_OP_RESHAPE:
    case PLAIT_OP_SQUEEZE:
    case PLAIT_OP_EXPAND_DIMS:
        return in->constant->dtype == in->dtype || in->constant->quant.count <= 1 ||
               in->constant->quant.block;
    default:
        return false;
    }
}

static plait_status fold_view(const folder *self, plait_error *err)
{
    const plait_tensor *in = self->node->in[0];
    plait_tensor *out = &draft_out(self->node, 0)->tensor;
    plait_constant view = *in->constant;
    if (view.dtype == in->dtype)
        view.quant = view.dtype == out->dtype ? out->quant : in->quant;
    /* Each signature dequantises the weights that they share, and plugins should pack them once. */
    const uint64_t decoded = UINT64_C(1) << 62;
    view.id =
        out->dtype != in->dtype ? view.id | decoded : ++self->draft->lowered->last_constant_id;
    self->node->fate = FATE_FOLDED;
    out->constant = arena_copy(self->pool, &view, 1, sizeof view);
    return out->constant ? PLAIT_OK : out_of_memory(err);
}

static size_t operand_bytes(const plait_tensor *const *operands, int32_t count)
{
    size_t bytes = 0;
    for (int32_t i = 0; i < count; i++)
        bytes += operands[i] ? plait_tensor_bytes(operands[i]) : 0;
    return bytes;
}

static size_t usual_limit(const plait_node *node)
{
    return MAX(MOST_GROWTH * operand_bytes(node->in, node->in_count), ALWAYS_FOLDED_BYTES);
}

/* A string result would point into the instance that made it. */
static bool is_worth_computing(const folder *self)
{
    const plait_node *node = &self->node->node;
    for (int32_t i = 0; i < node->out_count; i++)
        if (node->out[i]->dtype == PLAIT_STRING)
            return false;
    const size_t bytes = operand_bytes(node->out, node->out_count);
    return bytes <= self->most_bytes && draft_can_keep(self->draft, bytes);
}

static void free_team(void *team)
{
    team_free(team);
}

static plait_status run_alone(const folder *self, const program *compiled, arena *temporary,
                              plait_error *err)
{
    const plait_node *node = &self->node->node;
    plait_team *team = team_new(1, NULL, 0);
    PLAIT_TRY(team ? arena_adopt(temporary, team, free_team, err) : out_of_memory(err));
    void **results;
    ARENA_NEW(temporary, results, (size_t)node->out_count, err);
    for (int32_t i = 0; i < node->out_count; i++)
        if (!(results[i] = arena_alloc(self->pool, plait_tensor_bytes(node->out[i]), 1)))
            return out_of_memory(err);
    PLAIT_TRY(program_run_once(compiled, results, team, temporary, err));
    for (int32_t i = 0; i < node->out_count; i++)
        PLAIT_TRY(set_result(self, i, results[i], err));
    draft_count_folded(self->draft, self->pool, operand_bytes(node->out, node->out_count));
    self->node->fate = FATE_FOLDED;
    return PLAIT_OK;
}

static plait_status compute(const folder *self, backend *reference, plait_error *err)
{
    const plait_node *node = &self->node->node;
    if (backend_open(reference, err))
        return plait_context(err, "folding it needs the reference backend");
    if (backend_validate(reference, node))
        return PLAIT_OK;
    program compiled;
    const program_source source = { &node, 1, node->out, node->out_count, false };
    PLAIT_TRY(program_compile(&compiled, reference, &source, err));
    arena temporary = { 0 };
    const plait_status status = run_alone(self, &compiled, &temporary, err);
    arena_release(&temporary);
    program_release(&compiled);
    return status;
}

/* A routine's variants share what it has folded. */
static const plait_tensor **remembered(const folder *self, int32_t result)
{
    return &self->draft->routine->original->tensors[draft_out(self->node, result)->origin].fixed;
}

static void mark_fixed(const folder *self, int32_t result)
{
    draft_value *value = draft_out(self->node, result);
    routine_tensor *origin = &self->draft->routine->tensors[value->origin];
    value->fixed = true;
    if (!origin->fixed) /* Once it is set, runs read it without the lock. */
        origin->fixed = *remembered(self, result);
}

static bool recall(const folder *self)
{
    for (int32_t i = 0; i < self->node->node.out_count; i++)
        if (!*remembered(self, i))
            return false;
    for (int32_t i = 0; i < self->node->node.out_count; i++) {
        draft_out(self->node, i)->tensor.constant = (*remembered(self, i))->constant;
        mark_fixed(self, i);
    }
    self->node->fate = FATE_FOLDED;
    return true;
}

static plait_status remember(const folder *self, plait_error *err)
{
    plait_tensor *kept;
    ARENA_NEW(self->pool, kept, (size_t)self->node->node.out_count, err);
    for (int32_t i = 0; i < self->node->node.out_count; i++) {
        kept[i] = draft_out(self->node, i)->tensor;
        *remembered(self, i) = &kept[i];
        mark_fixed(self, i);
    }
    return PLAIT_OK;
}

static bool has_constant_inputs(const draft_node *node)
{
    for (int32_t i = 0; i < node->node.in_count; i++)
        if (node->in[i] && !node->in[i]->constant)
            return false;
    const op_def *def = op_find(node->node.op);
    return def && !def->random;
}

static bool asks_shape(plait_op op)
{
    return op == PLAIT_OP_SHAPE || op == PLAIT_OP_RANK;
}

static plait_status fold(const folder *self, backend_set *backends, plait_error *err)
{
    draft_node *node = self->node;
    if (does_nothing(&node->node))
        return fold_empty(self, err);
    if (asks_shape(node->node.op))
        return fold_shape(self, err);
    if (!has_constant_inputs(node))
        return PLAIT_OK;
    if (keeps_stored_bytes(&node->node))
        return fold_view(self, err);
    PLAIT_TRY(fold_move(self->draft, node, self->pool, err));
    return node->fate == FATE_RUNS && is_worth_computing(self)
               ? compute(self, backends->reference, err)
               : PLAIT_OK;
}

static bool is_fixed(const draft_node *node)
{
    if (does_nothing(&node->node) || asks_shape(node->node.op) || !has_constant_inputs(node))
        return false;
    for (int32_t i = 0; i < node->node.in_count; i++)
        if (node->in[i] && !draft_in(node, i)->fixed)
            return false;
    return true;
}

/* What is made once for the model is mostly weights, which plugins can pack only if they are
 * constants, and their zero points. So it is kept at any size, unless it is one pattern repeated.
 */
plait_status fold_into(draft *self, backend_set *backends, draft_node *node, arena *pool,
                       plait_error *err)
{
    const plait_op op = node->node.op;
    if (!asks_shape(op) && !has_constant_inputs(node) && !does_nothing(&node->node))
        return PLAIT_OK;
    const bool only_repeats = op == PLAIT_OP_BROADCAST_TO || op == PLAIT_OP_TILE ||
                              (op == PLAIT_OP_FILL && node->node.out[0]->dtype != PLAIT_I32);
    size_t limit = usual_limit(&node->node);
    if (pool != self->arena && !only_repeats)
        limit = SIZE_MAX;
    else if (!is_fixed(node) && node->node.out[0]->dtype == PLAIT_F32)
        limit = MOST_PASSING_FLOAT_BYTES;
    return fold(&(folder){ self, node, limit, pool }, backends, err);
}

plait_status fold_node(draft *self, backend_set *backends, draft_node *node, plait_error *err)
{
    const bool fixed = is_fixed(node);
    const folder context = { self, node, usual_limit(&node->node),
                             fixed ? &self->lowered->arena : self->arena };
    if (fixed && recall(&context))
        return PLAIT_OK;
    PLAIT_TRY(fold(&context, backends, err));
    return fixed && node->fate == FATE_FOLDED ? remember(&context, err) : PLAIT_OK;
}
