/* StableHLO's elementwise operators, its padding and windows, and its choice among subgraphs. */
#include "import/decompose/site.h"

enum { X };

/* On bools, a sum or a maximum is "or", and a product or a minimum is "and". */
static int32_t elementwise(emitter *e, site *at)
{
    if (emit_dtype(e, X) != PLAIT_BOOL)
        return emit_arithmetic(e, at->op, NULL, at->in);
    switch (at->op) {
    case PLAIT_OP_ADD:
    case PLAIT_OP_MAXIMUM:
    case PLAIT_OP_BITWISE_OR:
        return emit_op(e, PLAIT_OP_LOGICAL_OR, NULL, at->in);
    case PLAIT_OP_MUL:
    case PLAIT_OP_MINIMUM:
    case PLAIT_OP_BITWISE_AND:
        return emit_op(e, PLAIT_OP_LOGICAL_AND, NULL, at->in);
    default:
        return emit_op(e, at->op, NULL, at->in);
    }
}

const ir_graph *region_at(site *at, int64_t graph)
{
    if (graph >= 0 && graph < at->owner->written_count)
        return &at->owner->module->graphs[graph];
    emit_fail(&at->emitter, PLAIT_BAD_MODEL, "it calls subgraph %d, but there are only %d",
              (int)graph, at->owner->written_count);
    return NULL;
}

static bool takes_both_arguments(const ir_graph *region, const ir_node *node)
{
    const int32_t *in = node->in.at, *arguments = region->in.at;
    return node->in.count == 2 && node->out.count == 1 && node->out.at[0] == region->out.at[0] &&
           node->attrs.activation == PLAIT_ACT_NONE &&
           ((in[0] == arguments[0] && in[1] == arguments[1]) ||
            (in[0] == arguments[1] && in[1] == arguments[0]));
}

/* Converters write it as a builtin or in StableHLO. */
plait_combine region_function(site *at, int64_t graph)
{
    static const struct {
        const char *builtin, *stablehlo;
        plait_combine function;
    } functions[] = {
        { "ADD", "STABLEHLO_ADD", PLAIT_COMBINE_ADD },
        { "MUL", "STABLEHLO_MULTIPLY", PLAIT_COMBINE_MUL },
        { "MINIMUM", "STABLEHLO_MINIMUM", PLAIT_COMBINE_MIN },
        { "MAXIMUM", "STABLEHLO_MAXIMUM", PLAIT_COMBINE_MAX },
        { "LOGICAL_AND", "STABLEHLO_AND", PLAIT_COMBINE_ALL },
        { "LOGICAL_OR", "STABLEHLO_OR", PLAIT_COMBINE_ANY },
    };
    const ir_graph *region = region_at(at, graph);
    const bool is_binary = region && region->in.count == 2 && region->out.count == 1;
    if (is_binary && !region->node_count && region->out.at[0] == region->in.at[1])
        return PLAIT_COMBINE_REPLACE;
    const bool is_one_node =
        is_binary && region->node_count == 1 && takes_both_arguments(region, region->nodes);
    const bool on_bools = emit_dtype(&at->emitter, X) == PLAIT_BOOL;
    for (size_t i = 0; is_one_node && i < COUNT_OF(functions); i++) {
        const char *name = region->nodes->op_name;
        const plait_combine function = functions[i].function;
        if (strcmp(name, functions[i].builtin) != 0 && strcmp(name, functions[i].stablehlo) != 0)
            continue;
        if (function <= PLAIT_COMBINE_MAX)
            return function;
        if (on_bools)
            return function == PLAIT_COMBINE_ALL ? PLAIT_COMBINE_MIN : PLAIT_COMBINE_MAX;
    }
    UNSUPPORTED(&at->emitter, "its subgraph must be one sum, product, minimum or maximum; compute "
                              "anything more before or after it");
    return PLAIT_COMBINE_REPLACE;
}

/* For each axis, what is added before it, after it and between its elements. The ends may be cut.
 */
typedef struct padding {
    int32_t before[PLAIT_MAX_RANK], after[PLAIT_MAX_RANK], between[PLAIT_MAX_RANK];
} padding;

static int32_t pad_input(emitter *e, const padding *how, int32_t value)
{
    const int32_t rank = emit_declared(e, X)->rank;
    int32_t spacing[PLAIT_MAX_RANK], added[PLAIT_MAX_RANK][2];
    int32_t begin[PLAIT_MAX_RANK], end[PLAIT_MAX_RANK], steps[PLAIT_MAX_RANK];
    bool spreads = false, adds = false, cuts = false;
    for (int32_t axis = 0; axis < rank; axis++) {
        const int32_t before = how->before[axis], after = how->after[axis];
        spacing[axis] = MIN(how->between[axis], INT32_MAX - 1) + 1;
        added[axis][0] = MAX(before, 0);
        added[axis][1] = MAX(after, 0);
        begin[axis] = MAX(-before, 0);
        end[axis] = after < 0 ? after : INT32_MAX;
        steps[axis] = 1;
        spreads |= spacing[axis] != 1;
        adds |= before > 0 || after > 0;
        cuts |= before < 0 || after < 0;
    }
    int32_t x = X;
    if (spreads)
        x = EMIT(e, DILATE, x, emit_vector(e, (ir_list){ rank, spacing }), value);
    if (adds)
        x = EMIT(e, PADV2, x, emit_vector(e, (ir_list){ 2 * rank, (int32_t *)added }), value);
    if (cuts)
        x = EMIT(e, STRIDED_SLICE, x, emit_vector(e, (ir_list){ rank, begin }),
                 emit_vector(e, (ir_list){ rank, end }), emit_vector(e, (ir_list){ rank, steps }));
    return x;
}

static int32_t pad(emitter *e, site *at)
{
    enum { VALUE = 1 };
    enum { BEFORE, AFTER, BETWEEN };
    const int32_t rank = emit_declared(e, X)->rank;
    const ir_list before = option_integers(at, BEFORE, rank, 0);
    const ir_list after = option_integers(at, AFTER, rank, 0);
    const ir_list between = option_integers(at, BETWEEN, rank, 0);
    padding how = { 0 };
    for (int32_t axis = 0; axis < between.count; axis++) {
        how.before[axis] = before.at[axis];
        how.after[axis] = after.at[axis];
        how.between[axis] = between.at[axis];
    }
    return pad_input(e, &how, VALUE);
}

static int32_t reduce_window(emitter *e, site *at)
{
    enum { INITIAL = 1 };
    enum { SIZES, STRIDES, INPUT_DILATIONS, DILATIONS, PADDING, BODY };
    const int32_t rank = emit_declared(e, X)->rank;
    const ir_list ends = option_integers(at, PADDING, 2 * rank, 0);
    const ir_list spacing = option_integers(at, INPUT_DILATIONS, rank, 1);
    padding how = { 0 };
    for (int32_t axis = 0; axis < spacing.count; axis++) {
        how.before[axis] = ends.at[2 * axis];
        how.after[axis] = ends.at[2 * axis + 1];
        how.between[axis] = spacing.at[axis] - 1;
    }
    const plait_combine function = region_function(at, fb_signed(at->options, BODY, 4, 0));
    return EMIT_WITH(e, REDUCE_WINDOW, WITH(.mode = function), pad_input(e, &how, INITIAL), INITIAL,
                     emit_vector(e, option_integers(at, SIZES, rank, 1)),
                     emit_vector(e, option_integers(at, STRIDES, rank, 1)),
                     emit_vector(e, option_integers(at, DILATIONS, rank, 1)));
}

/* Halves the branches from `first` to `last` until one is left. An index that names none takes the
 * last of all. */
static int32_t choose_among(site *at, fb_vector branches, int32_t first, int32_t last)
{
    enum { INDEX };
    emitter *e = &at->emitter;
    if (first == last) {
        const int64_t branch = fb_signed_at(branches, first);
        if (!region_at(at, branch))
            return NO_TENSOR;
        return site_node(at, PLAIT_OP_CALL, WITH(.subgraph = { (int32_t)branch }),
                         (ir_list){ at->in.count - 1, at->in.at + 1 });
    }
    const int32_t middle = first + (last - first) / 2;
    plait_attrs attrs = { 0 };
    for (int32_t half = 0; half < 2 && !e->status; half++) {
        site inner = site_beside(at);
        const int32_t result = half ? choose_among(&inner, branches, middle + 1, last)
                                    : choose_among(&inner, branches, first, middle);
        attrs.subgraph[half] = site_finish(&inner, result);
        e->status = inner.emitter.status;
    }
    int32_t *in = emit_alloc(e, (size_t)at->in.count + 1, sizeof *in);
    if (!in)
        return NO_TENSOR;
    in[0] = EMIT(e, LOGICAL_AND, EMIT_BY(e, GREATER_EQUAL, INDEX, 0),
                 EMIT_BY(e, LESS_EQUAL, INDEX, middle));
    memcpy(in + 1, at->in.at, (size_t)at->in.count * sizeof *in);
    return site_node(at, PLAIT_OP_IF, &attrs, (ir_list){ at->in.count + 1, in });
}

static int32_t choose(emitter *e, site *at)
{
    enum { BRANCHES };
    const fb_vector branches = fb_items(at->options, BRANCHES, sizeof(int32_t));
    if (!branches.count)
        return emit_fail(e, PLAIT_BAD_MODEL, "it has no branches");
    return choose_among(at, branches, 0, branches.count - 1);
}

/* The file gives the shape only as that of the result. */
static int32_t random_bits(emitter *e, site *at)
{
    enum { ALGORITHM };
    plait_tensor bits = *site_result(at, at->node->out.count - 1);
    return site_node(at, PLAIT_OP_STABLEHLO_RNG_BIT_GENERATOR,
                     WITH(.mode = (int32_t)fb_signed(at->options, ALGORITHM, 1, 0)),
                     LIST(X, emit_vector(e, (ir_list){ bits.rank, bits.dim })));
}

#define ELEMENTWISE(name, inputs, op) RULE("STABLEHLO_" #name, elementwise, inputs, op)

const rule stablehlo_rules[] = {
    ELEMENTWISE(ADD, 2, ADD),
    ELEMENTWISE(SUBTRACT, 2, SUB),
    ELEMENTWISE(MULTIPLY, 2, MUL),
    ELEMENTWISE(DIVIDE, 2, DIV),
    ELEMENTWISE(MAXIMUM, 2, MAXIMUM),
    ELEMENTWISE(MINIMUM, 2, MINIMUM),
    ELEMENTWISE(AND, 2, BITWISE_AND),
    ELEMENTWISE(OR, 2, BITWISE_OR),
    ELEMENTWISE(SHIFT_LEFT, 2, LEFT_SHIFT),
    { "STABLEHLO_PAD", pad, 2 },
    { "STABLEHLO_REDUCE_WINDOW", reduce_window, 2 },
    { "STABLEHLO_CASE", choose, ANY_COUNT },
    { "STABLEHLO_RNG_BIT_GENERATOR", random_bits, 1 },
    { "STABLEHLO_SORT", stablehlo_sort, ANY_COUNT },
    { NULL },
};
