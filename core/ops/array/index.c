/* Operators that read or write by index, or that find indices. Kernels check the indices' range. */
#include "base/arena.h"
#include "ops/array/defs.h"
#include "semantics/unique.h"

#include <stdlib.h>

/* A table's rows are copied as they are, or decoded to floats. */
static plait_status check_table(const op_call *call, const plait_tensor *table, plait_error *err)
{
    const bool scaled = table->quant.count && has_type(table, TYPES_QUANTISED | TYPES_SUB_BYTE);
    if (has_type(table, TYPES_GGML))
        return check_type(call->out[0], TYPES_FLOAT, err);
    if (has_type(call->out[0], TYPES_FLOAT) && (scaled || has_type(table, TYPES_FLOAT)))
        return PLAIT_OK;
    return check_moves(call, table, err);
}

static plait_status infer_gather(const op_call *call, plait_error *err)
{
    const plait_tensor *table = call->node->in[0], *indices = call->node->in[1];
    const int32_t batch_dims = call->node->attrs->batch_dims;
    const int batch_rank = axis_from_start(batch_dims, indices->rank);
    int axis;
    PLAIT_TRY(check_table(call, table, err));
    PLAIT_TRY(check_type(indices, TYPES_ANY_INDEX, err));
    PLAIT_TRY(check_axis(call->node->attrs->axis, table->rank, &axis, err));
    REQUIRE(batch_rank >= 0 && batch_rank <= MIN(axis, indices->rank), err,
            "batch_dims is %d, which is out of range for axis %d and %s", batch_dims, axis,
            describe(indices).text);
    REQUIRE(!memcmp(table->dim, indices->dim, batch_rank * sizeof *table->dim), err,
            "%s and %s differ in their batch axes", describe(table).text, describe(indices).text);
    PLAIT_TRY(shape_append_axes(call->out[0], table, 0, axis, err));
    PLAIT_TRY(shape_append_axes(call->out[0], indices, batch_rank, indices->rank, err));
    return shape_append_axes(call->out[0], table, axis + 1, table->rank, err);
}

/* The shape of the rows of `table` that input 0, a list, picks. */
static plait_status rows_shape(const op_call *call, const plait_tensor *table, plait_error *err)
{
    const plait_tensor *picks = call->node->in[0];
    PLAIT_TRY(check_rank(picks, 1, 1, err));
    PLAIT_TRY(check_rank(table, 1, PLAIT_MAX_RANK, err));
    shape_copy(call->out[0], table);
    return shape_resize(call->out[0], 0, picks->dim[0], err);
}

static plait_status infer_embedding_lookup(const op_call *call, plait_error *err)
{
    PLAIT_TRY(check_type(call->node->in[0], TYPES_INDEX, err));
    PLAIT_TRY(check_table(call, call->node->in[1], err));
    return rows_shape(call, call->node->in[1], err);
}

static plait_status infer_hashtable_lookup(const op_call *call, plait_error *err)
{
    const plait_tensor *const *in = call->node->in, *keys = in[1], *table = in[2];
    PLAIT_TRY(check_type(in[0], DTYPE(PLAIT_I32), err));
    PLAIT_TRY(check_type(keys, DTYPE(PLAIT_I32), err));
    PLAIT_TRY(check_type(table, TYPES_MOVABLE, err));
    PLAIT_TRY(check_same_type(call->out[0], table, err));
    PLAIT_TRY(check_type(call->out[1], DTYPE(PLAIT_U8), err));
    PLAIT_TRY(rows_shape(call, table, err));
    shape_copy(call->out[1], in[0]);
    return check_shape(keys, 1, table->dim, err);
}

/* The shape of the slices of `whole` whose coordinates lie along the last axis of `indices`. */
static plait_status slices_shape(plait_tensor *slices, const plait_tensor *whole,
                                 const plait_tensor *indices, plait_error *err)
{
    PLAIT_TRY(check_type(indices, TYPES_ANY_INDEX, err));
    PLAIT_TRY(check_rank(indices, 1, PLAIT_MAX_RANK, err));
    const int32_t depth = indices->dim[indices->rank - 1];
    REQUIRE(depth <= whole->rank, err, "%s has more coordinates than %s has axes",
            describe(indices).text, describe(whole).text);
    PLAIT_TRY(shape_append_axes(slices, indices, 0, indices->rank - 1, err));
    return shape_append_axes(slices, whole, depth, whole->rank, err);
}

static plait_status infer_gather_nd(const op_call *call, plait_error *err)
{
    PLAIT_TRY(check_moves(call, call->node->in[0], err));
    return slices_shape(call->out[0], call->node->in[0], call->node->in[1], err);
}

static plait_status infer_scatter_nd(const op_call *call, plait_error *err)
{
    const plait_tensor *updates = call->node->in[1];
    plait_tensor wanted = { .name = updates->name, .index = updates->index };
    PLAIT_TRY(check_type(updates, TYPES_NUMBER | DTYPE(PLAIT_BOOL), err));
    PLAIT_TRY(check_same_type(call->out[0], updates, err));
    PLAIT_TRY(shape_from_values(call->out[0], call, 2, err));
    PLAIT_TRY(slices_shape(&wanted, call->out[0], call->node->in[0], err));
    return check_shape(updates, wanted.rank, wanted.dim, err);
}

static plait_status infer_scatter_into(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0], *updates = call->node->in[2];
    const int32_t mode = call->node->attrs->mode;
    REQUIRE(mode >= PLAIT_COMBINE_REPLACE && mode <= PLAIT_COMBINE_MAX, err,
            "its function %d is unknown", mode);
    PLAIT_TRY(start_from_input(call, err));
    PLAIT_TRY(check_same_type(updates, x, err));
    if (mode != PLAIT_COMBINE_REPLACE) {
        PLAIT_TRY(check_type(x, TYPES_NUMBER | DTYPE(PLAIT_BOOL), err));
        REQUIRE(!x->quant.count && !updates->quant.count, err,
                "it can replace quantised values, but not combine them");
    }
    plait_tensor wanted = { .name = updates->name, .index = updates->index };
    PLAIT_TRY(slices_shape(&wanted, x, call->node->in[1], err));
    return check_shape(updates, wanted.rank, wanted.dim, err);
}

/* Indices of rank 0 or 1 address a list. The values are one for each index, or one for all. */
static plait_status infer_sparse_to_dense(const op_call *call, plait_error *err)
{
    const plait_tensor *const *in = call->node->in, *indices = in[0], *values = in[2];
    PLAIT_TRY(check_moves(call, values, err));
    PLAIT_TRY(check_scalar_like(in[3], values, err));
    PLAIT_TRY(check_type(indices, TYPES_INDEX, err));
    PLAIT_TRY(check_rank(indices, 0, 2, err));
    PLAIT_TRY(check_count(in[1], indices->rank == 2 ? indices->dim[1] : 1, err));
    if (values->rank)
        PLAIT_TRY(check_count(values, indices->rank ? indices->dim[0] : 1, err));
    return shape_from_values(call->out[0], call, 1, err);
}

static plait_status infer_where(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    PLAIT_TRY(check_type(x, TYPES_NUMBER | DTYPE(PLAIT_BOOL), err));
    PLAIT_TRY(check_type(call->out[0], TYPES_INDEX, err));
    int64_t found = 0;
    for (size_t i = 0, count = plait_element_count(x); i < count; i++)
        found += element_bits(x->dtype, call->value[0], i) != 0;
    PLAIT_TRY(shape_append(call->out[0], found, err));
    return shape_append(call->out[0], x->rank, err);
}

static plait_status infer_unique(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    PLAIT_TRY(check_type(x, TYPES_NUMBER, err));
    PLAIT_TRY(check_rank(x, 1, 1, err));
    PLAIT_TRY(check_same_type(call->out[0], x, err));
    PLAIT_TRY(check_type(call->out[1], TYPES_INDEX, err));
    uint32_t *slots = calloc(unique_slot_count(x->dim[0]), sizeof *slots);
    if (!slots)
        return out_of_memory(err);
    int64_t found = 0;
    for (size_t i = 0; i < (size_t)x->dim[0]; i++)
        found += unique_first(x, call->value[0], i, slots) == i;
    free(slots);
    shape_copy(call->out[1], x);
    return shape_append(call->out[0], found, err);
}

const op_def op_gather = { OPERANDS(2, 1), .infer = infer_gather };
const op_def op_embedding_lookup = { OPERANDS(2, 1), .infer = infer_embedding_lookup };
const op_def op_hashtable_lookup = { OPERANDS(3, 2), .infer = infer_hashtable_lookup };
const op_def op_gather_nd = { OPERANDS(2, 1), .infer = infer_gather_nd };
const op_def op_scatter_nd = { OPERANDS(3, 1), .value_inputs = INPUT(2),
                               .infer = infer_scatter_nd };
const op_def op_scatter_into = { OPERANDS(3, 1), .infer = infer_scatter_into };
const op_def op_sparse_to_dense = { OPERANDS(4, 1), .value_inputs = INPUT(1),
                                    .infer = infer_sparse_to_dense };
const op_def op_where = { OPERANDS(1, 1), .value_inputs = INPUT(0), .infer = infer_where };
const op_def op_unique = { OPERANDS(1, 2), .value_inputs = INPUT(0), .infer = infer_unique };
