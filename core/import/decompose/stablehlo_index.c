/* StableHLO's gather and scatter, as GATHER_ND and SCATTER_INTO.
 *
 * Both move windows of x, each of which starts where a vector of indices says. Here the axes of x
 * are split at a depth, past which every window spans x whole. Each position that a window has
 * before that depth is then one coordinate, of one slice. */
#include "import/decompose/site.h"

enum { X, INDICES, UPDATES };

typedef struct indexing {
    int32_t rank, depth;
    ir_list indexed_axes; /* The axis of x for each entry of a vector of indices. */
    unsigned dropped;     /* Bits of the axes of x along which a window is 1 and has no axis. */
    /* The other tensor has the windows' axes in these places, and the batch's in the rest. */
    ir_list window_axes;
    int32_t other_rank;
    int32_t batch_sizes, vectors; /* The second is [batch, entries]. */
} indexing;

/* A list of different axes. */
static ir_list read_axes(site *at, int field, int32_t rank, unsigned *bits)
{
    const int32_t count = fb_items(at->options, field, sizeof(int64_t)).count;
    const ir_list axes = option_integers(at, field, MIN(count, rank), 0);
    *bits = 0;
    for (int32_t i = 0; i < axes.count; i++) {
        if (axes.at[i] < 0 || axes.at[i] >= rank || *bits >> axes.at[i] & 1) {
            emit_fail(&at->emitter, PLAIT_BAD_MODEL,
                      "field %d of its options repeats an axis, or has one out of range", field);
            return (ir_list){ 0 };
        }
        *bits |= 1U << axes.at[i];
    }
    return axes;
}

static void read_vectors(site *at, int field, indexing *self)
{
    emitter *e = &at->emitter;
    const int64_t vector_axis = fb_signed(at->options, field, sizeof(int64_t), 0);
    const int32_t rank = emit_declared(e, INDICES)->rank;
    if (vector_axis < 0 || vector_axis > rank ||
        self->other_rank - self->window_axes.count != rank - (vector_axis < rank))
        emit_fail(e, PLAIT_BAD_MODEL, "its options do not fit the ranks of its operands");
    int32_t order[PLAIT_MAX_RANK];
    for (int32_t axis = 0; axis < rank; axis++)
        order[axis] = axis < vector_axis ? axis : axis < rank - 1 ? axis + 1 : (int32_t)vector_axis;
    int32_t indices = emit_transpose(e, INDICES, (ir_list){ rank, order });
    if (emit_dtype(e, indices) != PLAIT_I32)
        indices = emit_cast(e, indices, PLAIT_I64);
    self->batch_sizes =
        vector_axis < rank ? emit_sizes_before(e, indices, -1) : emit_shape(e, indices);
    self->vectors = RESHAPE_TO(e, indices, VECTOR(e, -1, self->indexed_axes.count));
}

typedef struct indexing_fields {
    int window_axes, dropped_axes, indexed_axes, vector_axis;
} indexing_fields;

static indexing indexing_of(site *at, indexing_fields fields, int32_t other_rank)
{
    indexing self = { .rank = emit_declared(&at->emitter, X)->rank, .other_rank = other_rank };
    unsigned indexed, placed;
    self.indexed_axes = read_axes(at, fields.indexed_axes, self.rank, &indexed);
    self.window_axes = read_axes(at, fields.window_axes, other_rank, &placed);
    const int32_t dropped = read_axes(at, fields.dropped_axes, self.rank, &self.dropped).count;
    if (self.window_axes.count + dropped != self.rank || !indexed)
        UNSUPPORTED(&at->emitter, "its options must index an axis, and account for every axis");
    while (indexed >> self.depth)
        self.depth++;
    read_vectors(at, fields.vector_axis, &self);
    return self;
}

/* The other tensor's axes, with the batch's first and the windows' after them. */
static ir_list batch_first(const indexing *self, int32_t order[PLAIT_MAX_RANK])
{
    unsigned placed = 0;
    for (int32_t i = 0; i < self->window_axes.count; i++) {
        order[self->other_rank - self->window_axes.count + i] = self->window_axes.at[i];
        placed |= 1U << self->window_axes.at[i];
    }
    for (int32_t axis = 0, next = 0; axis < self->other_rank; axis++)
        if (!(placed >> axis & 1))
            order[next++] = axis;
    return (ir_list){ self->other_rank, order };
}

/* [batch, depth], with 0 for an axis that is not indexed. */
static int32_t window_starts(emitter *e, const indexing *self)
{
    const int32_t entries = self->indexed_axes.count;
    int32_t picks[PLAIT_MAX_RANK];
    for (int32_t axis = 0; axis < self->depth; axis++)
        picks[axis] = entries;
    bool in_order = entries == self->depth;
    for (int32_t i = 0; i < entries; i++) {
        picks[self->indexed_axes.at[i]] = i;
        in_order &= self->indexed_axes.at[i] == i;
    }
    if (in_order)
        return self->vectors;
    return EMIT_WITH(e, GATHER, WITH(.axis = 1), EMIT(e, PAD, self->vectors, VECTOR(e, 0, 0, 0, 1)),
                     emit_vector(e, (ir_list){ self->depth, picks }));
}

static int32_t product_of(emitter *e, int32_t sizes, int32_t first, int32_t end)
{
    const int32_t some = EMIT(e, SLICE, sizes, VECTOR(e, first), VECTOR(e, end - first));
    return EMIT_WITH(e, REDUCE_PROD, WITH(.keep_dims = true), some, VECTOR(e, 0));
}

/* [batch, positions, depth], for windows with these sizes before the depth. */
static int32_t coordinates_of(emitter *e, const indexing *self, int32_t starts, int32_t sizes)
{
    starts = EMIT(e, EXPAND_DIMS, starts, VECTOR(e, 1));
    if (!(~self->dropped & ((1U << self->depth) - 1)))
        return starts;
    int32_t strides[PLAIT_MAX_RANK];
    for (int32_t axis = 0; axis < self->depth; axis++)
        strides[axis] = product_of(e, sizes, axis + 1, self->depth);
    const int32_t positions =
        RESHAPE_TO(e, emit_count_to(e, product_of(e, sizes, 0, self->depth)), VECTOR(e, -1, 1));
    const int32_t steps =
        EMIT(e, DIV, positions,
             emit_op(e, PLAIT_OP_CONCATENATION, NULL, (ir_list){ self->depth, strides }));
    return EMIT(e, ADD, starts,
                emit_cast(e, EMIT(e, FLOOR_MOD, steps, sizes), emit_dtype(e, starts)));
}

/* A window that would pass an end of x is moved inside. */
static int32_t gather(emitter *e, site *at)
{
    enum { WINDOW_AXES, DROPPED_AXES, INDEXED_AXES, VECTOR_AXIS, SIZES };
    const indexing self =
        indexing_of(at, (indexing_fields){ WINDOW_AXES, DROPPED_AXES, INDEXED_AXES, VECTOR_AXIS },
                    site_result(at, 0)->rank);
    const ir_list sizes = option_integers(at, SIZES, self.rank, 1);
    if (e->status)
        return NO_TENSOR;
    int32_t zeros[PLAIT_MAX_RANK] = { 0 }, spanned[PLAIT_MAX_RANK], kept[PLAIT_MAX_RANK];
    for (int32_t axis = 0, next = 0; axis < self.rank; axis++) {
        spanned[axis] = axis < self.depth ? -1 : sizes.at[axis];
        if (!(self.dropped >> axis & 1))
            kept[next++] = sizes.at[axis];
    }
    const int32_t x = EMIT(e, SLICE, X, emit_vector(e, (ir_list){ self.rank, zeros }),
                           emit_vector(e, (ir_list){ self.rank, spanned }));
    const int32_t leading = emit_vector(e, (ir_list){ self.depth, sizes.at });
    const int32_t last_start = emit_cast(
        e, EMIT(e, SUB, emit_sizes_before(e, X, self.depth), leading), emit_dtype(e, self.vectors));
    const int32_t starts =
        EMIT(e, MINIMUM, EMIT_BY(e, MAXIMUM, window_starts(e, &self), 0), last_start);
    const int32_t windows =
        RESHAPE_TO(e, EMIT(e, GATHER_ND, x, coordinates_of(e, &self, starts, leading)),
                   self.batch_sizes, emit_vector(e, (ir_list){ self.window_axes.count, kept }));
    int32_t order[PLAIT_MAX_RANK], undone[PLAIT_MAX_RANK];
    batch_first(&self, order);
    for (int32_t axis = 0; axis < self.other_rank; axis++)
        undone[order[axis]] = axis;
    return emit_transpose(e, windows, (ir_list){ self.other_rank, undone });
}

/* Sets the windows' size along each axis, and puts the depth past any that they may not span. */
static void measure_updates(emitter *e, indexing *self, int32_t sizes[PLAIT_MAX_RANK])
{
    const plait_tensor x = *emit_declared(e, X), updates = *emit_declared(e, UPDATES);
    for (int32_t axis = 0, next = 0; axis < self->rank; axis++) {
        const bool x_is_open = x.open_dims >> axis & 1;
        bool spans = x.dim[axis] == 1 && !x_is_open;
        sizes[axis] = VECTOR(e, 1);
        if (!(self->dropped >> axis & 1)) {
            const int32_t own = self->window_axes.at[next++];
            spans = updates.dim[own] == x.dim[axis] && (updates.open_dims >> own & 1) == x_is_open;
            sizes[axis] = emit_size(e, UPDATES, own);
        }
        if (!spans)
            self->depth = MAX(self->depth, axis + 1);
    }
}

static int32_t scatter(emitter *e, site *at)
{
    enum { WINDOW_AXES = 1, DROPPED_AXES, INDEXED_AXES, VECTOR_AXIS, BODY = 6 };
    indexing self =
        indexing_of(at, (indexing_fields){ WINDOW_AXES, DROPPED_AXES, INDEXED_AXES, VECTOR_AXIS },
                    emit_declared(e, UPDATES)->rank);
    const plait_combine function = region_function(at, fb_signed(at->options, BODY, 4, 0));
    if (e->status)
        return NO_TENSOR;
    int32_t sizes[PLAIT_MAX_RANK], order[PLAIT_MAX_RANK];
    measure_updates(e, &self, sizes);
    const int32_t leading =
        emit_op(e, PLAIT_OP_CONCATENATION, NULL, (ir_list){ self.depth, sizes });
    const int32_t coordinates = RESHAPE_TO(
        e, coordinates_of(e, &self, window_starts(e, &self), leading), VECTOR(e, -1, self.depth));
    const int32_t slices =
        RESHAPE_TO(e, emit_transpose(e, UPDATES, batch_first(&self, order)),
                   emit_size(e, coordinates, 0), emit_sizes_from(e, X, self.depth));
    return EMIT_WITH(e, SCATTER_INTO, WITH(.mode = function), X, coordinates, slices);
}

const rule stablehlo_index_rules[] = {
    { "STABLEHLO_GATHER", gather, 2 },
    { "STABLEHLO_SCATTER", scatter, 3 },
    { NULL },
};
