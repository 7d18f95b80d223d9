/* StableHLO's sort, as a TOPK_V2 of whole rows for each key. It is always stable.
 *
 * The comparator is not run, but read for its keys. Its arguments are two elements of the first
 * input, two of the second, and so on. It must be `a < b` or `a > b` on one such pair, or
 * `a < b or (a == b and the comparison of further keys)`. */
#include "import/decompose/site.h"

enum { MAX_KEYS = 16, MAX_SELECTIONS = 4 };

typedef struct sort_key {
    int32_t input;
    bool descending;
} sort_key;

typedef struct comparator {
    site *at;
    int32_t index;
    const ir_graph *graph;
} comparator;

static const ir_node *writer_of(const comparator *self, int32_t tensor)
{
    for (int32_t i = 0; i < self->graph->node_count; i++) {
        const ir_node *node = &self->graph->nodes[i];
        if (node->out.count == 1 && node->out.at[0] == tensor && node->in.count >= 2)
            return node;
    }
    return NULL;
}

/* What the node does, as a builtin. */
static plait_op meaning_of(const comparator *self, const ir_node *node)
{
    enum { DIRECTION };
    static const plait_op directions[] = { PLAIT_OP_EQUAL,         PLAIT_OP_NOT_EQUAL,
                                           PLAIT_OP_GREATER_EQUAL, PLAIT_OP_GREATER,
                                           PLAIT_OP_LESS_EQUAL,    PLAIT_OP_LESS };
    if (!node)
        return PLAIT_OP_CUSTOM;
    if (!strcmp(node->op_name, "STABLEHLO_AND"))
        return PLAIT_OP_LOGICAL_AND;
    if (!strcmp(node->op_name, "STABLEHLO_OR"))
        return PLAIT_OP_LOGICAL_OR;
    if (!strcmp(node->op_name, "STABLEHLO_SELECT") || node->op == PLAIT_OP_SELECT_V2)
        return PLAIT_OP_SELECT;
    if (strcmp(node->op_name, "STABLEHLO_COMPARE") != 0)
        return node->op;
    const options_finder *options = &self->at->owner->options;
    const fb_table table =
        options->find(options->file, self->index, (int32_t)(node - self->graph->nodes));
    const uint64_t direction = fb_unsigned(table, DIRECTION, 4);
    return direction < COUNT_OF(directions) ? directions[direction] : PLAIT_OP_CUSTOM;
}

/* The position of the argument, or -1. JAX first replaces each zero and each NaN by one of its
 * kind, in selections whose constants litert-torch loses. The keys here do the same. */
static int32_t argument_behind(const comparator *self, int32_t tensor)
{
    for (int32_t step = 0; step < MAX_SELECTIONS; step++) {
        const ir_node *node = writer_of(self, tensor);
        if (meaning_of(self, node) != PLAIT_OP_SELECT || node->in.count != 3)
            break;
        const plait_op condition = meaning_of(self, writer_of(self, node->in.at[0]));
        if (condition != PLAIT_OP_EQUAL && condition != PLAIT_OP_NOT_EQUAL)
            return -1;
        tensor = node->in.at[2];
    }
    for (int32_t i = 0; i < self->graph->in.count; i++)
        if (self->graph->in.at[i] == tensor)
            return i;
    return -1;
}

static bool read_key(const comparator *self, const ir_node *node, sort_key *key)
{
    const plait_op op = meaning_of(self, node);
    if (op != PLAIT_OP_LESS && op != PLAIT_OP_GREATER)
        return false;
    const int32_t a = argument_behind(self, node->in.at[0]);
    const int32_t b = argument_behind(self, node->in.at[1]);
    *key = (sort_key){ a / 2, (op == PLAIT_OP_GREATER) != (a > b) };
    return a >= 0 && (a ^ 1) == b && key->input < self->at->in.count;
}

/* Returns how many there are, or 0 if the comparator has another form. */
static int32_t read_keys(const comparator *self, sort_key keys[MAX_KEYS])
{
    const ir_node *node = writer_of(self, self->graph->out.at[0]);
    for (int32_t count = 0; count < MAX_KEYS; count++) {
        if (meaning_of(self, node) != PLAIT_OP_LOGICAL_OR)
            return read_key(self, node, &keys[count]) ? count + 1 : 0;
        const ir_node *tie = writer_of(self, node->in.at[1]);
        if (!read_key(self, writer_of(self, node->in.at[0]), &keys[count]) ||
            meaning_of(self, tie) != PLAIT_OP_LOGICAL_AND ||
            meaning_of(self, writer_of(self, tie->in.at[0])) != PLAIT_OP_EQUAL)
            return 0;
        node = writer_of(self, tie->in.at[1]);
    }
    return 0;
}

/* Signed integers that rise as x does. Both zeros are equal, and NaN is above all else. */
static int32_t ranks_of(emitter *e, int32_t x)
{
    const plait_dtype dtype = emit_dtype(e, x);
    if (dtype == PLAIT_U64)
        return UNSUPPORTED(e, "plait does not sort by uint64; cast the keys to int64");
    const bool wide = dtype == PLAIT_F64 || dtype == PLAIT_I64 || dtype == PLAIT_U32;
    if (!dtype_is_float(dtype))
        return emit_cast(e, x, wide ? PLAIT_I64 : PLAIT_I32);
    x = emit_cast(e, x, wide ? PLAIT_F64 : PLAIT_F32);
    const int32_t size =
        emit_typed(e, PLAIT_OP_BITCAST, NULL, wide ? PLAIT_I64 : PLAIT_I32, LIST(EMIT(e, ABS, x)));
    return EMIT(e, SELECT_V2, EMIT_BY(e, LESS, x, 0), EMIT(e, NEG, size), size);
}

static int32_t order_by(emitter *e, int32_t x, bool descending)
{
    int32_t ranks = ranks_of(e, x);
    if (!descending)
        ranks = EMIT_BY(e, BITWISE_XOR, ranks, -1);
    const int32_t values = emit_tensor(e, &(plait_tensor){ .dtype = emit_dtype(e, ranks) });
    const int32_t order = emit_tensor(e, &(plait_tensor){ .dtype = PLAIT_I32 });
    emit_node(e, PLAIT_OP_TOPK_V2, NULL, LIST(ranks, emit_size(e, x, -1)), LIST(values, order));
    return order;
}

/* Sorting by each key in turn, from the last, leaves ties in the order of the keys after. */
int32_t stablehlo_sort(emitter *e, site *at)
{
    enum { AXIS, COMPARATOR = 2 };
    const int32_t rank = emit_declared(e, 0)->rank;
    const int64_t axis = fb_signed(at->options, AXIS, 8, 0);
    const int32_t index = (int32_t)fb_signed(at->options, COMPARATOR, 4, 0);
    const comparator self = { at, index, region_at(at, index) };
    if (axis < -rank || axis >= rank || at->node->out.count != at->in.count)
        return emit_fail(e, PLAIT_BAD_MODEL, "its axis or its count of outputs is out of range");
    if (!self.graph ||
        (e->status = import_spend(e->importer, (uint64_t)self.graph->node_count * MAX_KEYS)))
        return NO_TENSOR;
    sort_key keys[MAX_KEYS];
    const int32_t key_count = self.graph->out.count == 1 ? read_keys(&self, keys) : 0;
    if (!key_count)
        return UNSUPPORTED(e, "its subgraph must compare its inputs by < or >; compute the keys "
                              "before it, and sort by those");
    int32_t swap[PLAIT_MAX_RANK];
    for (int32_t i = 0; i < rank; i++)
        swap[i] = i;
    swap[axis_from_start(axis, rank)] = rank - 1;
    swap[rank - 1] = axis_from_start(axis, rank);
    const ir_list last_axis = { rank, swap };
    const plait_attrs rows = { .axis = rank - 1, .batch_dims = rank - 1 };
    for (int32_t i = 0; i < at->in.count; i++)
        at->out[i] = emit_transpose(e, i, last_axis);
    for (int32_t k = key_count - 1; k >= 0; k--) {
        const int32_t order = order_by(e, at->out[keys[k].input], keys[k].descending);
        for (int32_t i = 0; i < at->in.count; i++)
            at->out[i] = EMIT_WITH(e, GATHER, &rows, at->out[i], order);
    }
    for (int32_t i = 0; i < at->in.count; i++)
        at->out[i] = emit_transpose(e, at->out[i], last_axis);
    return at->out[0];
}
