/* Elementwise nodes wait until their result is read. That node then takes in every waiting node
 * that it alone needs, through data movements too where the views stay cheap to read. */
#include "simd/ops/eltwise/expression.h"

enum { MOST_MEMBERS = 24, MOST_MOVED_VALUES = 128, LEAST_RUN = 8 };

typedef struct known_value {
    struct known_value *next;
    cpu_source source;
    eltwise_value *value;
} known_value;

typedef struct collection {
    expression e;
    bool moves; /* Members may be movements other than reshapes. */
    bool fits;  /* Every view so far exists and is cheap. */
    const plait_node *member[MOST_MEMBERS];
    int count, computing; /* How many members there are, and how many of them are elementwise. */
    known_value *known;
} collection;

static bool is_elementwise(const plait_node *node)
{
    return cpu_ops[node->op] == &cpu_elementwise;
}

static bool is_member(const collection *c, const plait_node *node)
{
    for (int i = 0; i < c->count; i++)
        if (c->member[i] == node)
            return true;
    return false;
}

static int32_t uses_within(const collection *c, const plait_tensor *tensor)
{
    int32_t uses = 0;
    for (int i = 0; i < c->count; i++)
        for (int32_t k = 0; k < c->member[i]->in_count; k++)
            uses += c->member[i]->in[k] == tensor;
    return uses;
}

/* A result that is smaller than the root's would be computed over and over. */
static bool can_join(const collection *c, const plait_tensor *tensor)
{
    const cpu_builder *builder = c->e.builder;
    if (!tensor || !cpu_is_deferred(builder, tensor) || c->count == MOST_MEMBERS ||
        plait_element_count(tensor) < plait_element_count(c->member[0]->out[0]))
        return false;
    const plait_node *node = cpu_producer(builder, tensor);
    const cpu_op *op = cpu_ops[node->op];
    return (op == &cpu_elementwise || op == &cpu_reshape || (c->moves && op == &cpu_rearrange)) &&
           !is_member(c, node) && uses_within(c, tensor) == cpu_use_count(builder, tensor);
}

static void add_member(collection *c, const plait_node *node)
{
    c->member[c->count++] = node;
    c->computing += is_elementwise(node);
    for (int32_t i = 0; i < node->in_count; i++)
        if (can_join(c, node->in[i]))
            add_member(c, cpu_producer(c->e.builder, node->in[i]));
}

static bool is_cheap(const view *v, const void *context)
{
    (void)context;
    const int last = v->rank - 1;
    return (v->stride[last] == 0 || v->stride[last] == 1) && (!last || v->dim[last] >= LEAST_RUN);
}

static bool same_source(const cpu_source *a, const cpu_source *b)
{
    bool same =
        a->tensor == b->tensor && a->over.rank == b->over.rank && a->over.offset == b->over.offset;
    for (int axis = 0; same && axis < a->over.rank; axis++)
        same =
            a->over.dim[axis] == b->over.dim[axis] && a->over.stride[axis] == b->over.stride[axis];
    return same;
}

static eltwise_value *value_of(collection *c, cpu_source source);

static eltwise_value *compute(collection *c, const plait_node *node, const view *over)
{
    eltwise_value *in[ELTWISE_MOST_NODE_INPUTS];
    for (int32_t i = 0; i < node->in_count; i++) {
        cpu_source operand = { node->in[i], expression_operand_view(node, i) };
        c->fits = c->fits && view_compose(over, &operand.over, &operand.over);
        if (!c->fits || !(in[i] = value_of(c, operand)))
            return NULL;
    }
    c->e.node = node;
    return expression_node(&c->e, node, in);
}

static eltwise_value *new_value_of(collection *c, cpu_source source)
{
    const plait_node *node = cpu_producer(c->e.builder, source.tensor);
    if (!node || !is_member(c, node)) {
        c->fits &= !c->moves || is_cheap(&source.over, NULL);
        return expression_input(&c->e, &source);
    }
    if (is_elementwise(node))
        return compute(c, node, &source.over);
    c->fits = c->fits && cpu_look_back(c->e.builder, &source);
    return c->fits ? value_of(c, source) : NULL;
}

/* NULL, at the latest from the next call on, once the collection no longer fits. */
static eltwise_value *value_of(collection *c, cpu_source source)
{
    for (const known_value *known = c->known; known; known = known->next)
        if (same_source(&known->source, &source))
            return known->value;
    c->fits &= c->e.status == PLAIT_OK && (!c->moves || c->e.count < MOST_MOVED_VALUES);
    eltwise_value *value = c->fits ? new_value_of(c, source) : NULL;
    known_value *known = arena_alloc(c->e.builder->temporary, 1, sizeof *known);
    if (!known) {
        c->e.status = out_of_memory(c->e.builder->err);
        return value;
    }
    *known = (known_value){ c->known, source, value };
    c->known = known;
    return value;
}

static plait_status emit(collection *c, eltwise_value *result)
{
    cpu_builder *builder = c->e.builder;
    for (int i = 0; i < c->count; i++)
        cpu_inline(builder, c->member[i]);
    for (eltwise_value *value = c->e.first; value; value = value->next)
        if (value->kind == VALUE_INPUT)
            cpu_trace(builder, value->source, is_cheap, NULL);
    return expression_emit(&c->e, c->member[0], result, c->member[0]->out[0]);
}

/* `source` is what a root that is a movement reads. */
static plait_status attempt(cpu_builder *builder, const plait_node *root, const cpu_source *source,
                            bool moves, bool *emitted)
{
    collection c = { .e = { .builder = builder }, .moves = moves, .fits = true };
    add_member(&c, root);
    bool any_moves = false;
    for (int i = 0; i < c.count; i++)
        any_moves |= cpu_ops[c.member[i]->op] == &cpu_rearrange;
    if (!c.computing || any_moves != moves)
        return PLAIT_OK;
    const view whole = cpu_source_whole(root->out[0]).over;
    eltwise_value *result =
        source ? value_of(&c, (cpu_source){ source->tensor, view_merged(&source->over) })
               : compute(&c, root, &whole);
    PLAIT_TRY(c.e.status);
    *emitted = c.fits;
    return c.fits ? emit(&c, result) : PLAIT_OK;
}

plait_status eltwise_emit_through(cpu_builder *builder, const plait_node *node,
                                  const cpu_source *source, bool *emitted)
{
    return attempt(builder, node, source, true, emitted);
}

/* No node of a model does arithmetic on halves, but one that has been halved does. */
static bool is_expression(const plait_node *node)
{
    return !expression_refusal(node) ||
           (node->out[0]->dtype == PLAIT_F16 && !pairs_take(node) && !wide_takes(node));
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    if (!is_expression(node))
        return (pairs_take(node) ? pairs_lower : wide_lower)(builder, node);
    bool emitted = false;
    PLAIT_TRY(attempt(builder, node, NULL, true, &emitted));
    return emitted ? PLAIT_OK : attempt(builder, node, NULL, false, &emitted);
}

static const char *validate(const plait_node *node)
{
    return pairs_take(node) || wide_takes(node) ? NULL : expression_refusal(node);
}

const cpu_op cpu_elementwise = { validate, lower, is_expression };
