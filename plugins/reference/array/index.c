/* Operators that read or write by index, or that find indices. */
#include "reference/array/kernels.h"
#include "reference/combine.h"
#include "semantics/unique.h"

#include <stdlib.h>

/* Old converters marked EMBEDDING_LOOKUP's symmetric int8 tables as uint8. */
static plait_tensor table_as_decoded(const plait_node *node, const plait_tensor *table)
{
    plait_tensor decoded = *table;
    if (node->op == PLAIT_OP_EMBEDDING_LOOKUP && holds_int8_bits(table))
        decoded.dtype = PLAIT_I8;
    return decoded;
}

static void fetch_row(const ref_call *call, const gather *shape, size_t to_row, size_t from_row)
{
    const plait_tensor *table = call->node->in[shape->table_input], *y = call->node->out[0];
    const void *data = call->in[shape->table_input];
    const size_t to = to_row * shape->inner, from = from_row * shape->inner;
    if (table->dtype == y->dtype) {
        ref_copy_run(y->dtype, call->out[0], to, data, from, shape->inner);
        return;
    }
    const plait_tensor decoded = table_as_decoded(call->node, table);
    for (size_t i = 0; i < shape->inner; i++)
        ref_store(y->dtype, call->out[0], to + i, ref_load_real(&decoded, data, from + i));
}

static plait_status run_gather(const ref_call *call, plait_error *err)
{
    const gather shape = gather_of(call->node);
    const plait_tensor *indices = call->node->in[shape.index_input];
    for (size_t table = 0; table < shape.batches * shape.outer; table++) {
        const size_t first_pick = table / shape.outer * shape.picks;
        for (size_t pick = 0; pick < shape.picks; pick++) {
            const int64_t index = index_at(indices, call->in[shape.index_input], first_pick + pick);
            if (index < 0 || index >= (int64_t)shape.length)
                return ref_bad_index(index, (int64_t)shape.length, err);
            fetch_row(call, &shape, table * shape.picks + pick,
                      table * shape.length + (size_t)index);
        }
    }
    return PLAIT_OK;
}

static int compare_keys(const void *a, const void *b)
{
    const int32_t left = *(const int32_t *)a, right = *(const int32_t *)b;
    return (left > right) - (left < right);
}

/* The keys are sorted. A miss gives a row of zero bytes, whatever the zero point, as in LiteRT. */
static plait_status run_hashtable_lookup(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_tensor *table = call->node->in[2];
    plait_tensor unscaled = *call->node->out[0];
    unscaled.quant.count = 0;
    const size_t row = elements_between(table, 1, table->rank);
    const int32_t *wanted = call->in[0], *keys = call->in[1];
    uint8_t *hits = call->out[1];
    ref_fill_zero(&unscaled, call->out[0]);
    for (size_t i = 0; i < (size_t)unscaled.dim[0]; i++) {
        const int32_t *key = bsearch(&wanted[i], keys, table->dim[0], sizeof *keys, compare_keys);
        hits[i] = key != NULL;
        if (key)
            ref_copy_run(table->dtype, call->out[0], i * row, call->in[2], (key - keys) * row, row);
    }
    return PLAIT_OK;
}

/* A list of `count` coordinates with `depth` indices each, which name slices of `whole`. */
typedef struct coordinates {
    const plait_tensor *indices, *whole;
    const void *data;
    int depth;
    size_t count, slice_length;
} coordinates;

/* The indices of one coordinate lie along the axes from `list_rank` on. */
static coordinates coordinates_of(const ref_call *call, int input, int list_rank,
                                  const plait_tensor *whole)
{
    const plait_tensor *indices = call->node->in[input];
    const int depth = (int)elements_between(indices, list_rank, indices->rank);
    return (coordinates){ indices,
                          whole,
                          call->in[input],
                          depth,
                          elements_between(indices, 0, list_rank),
                          elements_between(whole, depth, whole->rank) };
}

/* The first element of the slice that coordinate `i` names. */
static plait_status locate(const coordinates *list, size_t i, size_t *first, plait_error *err)
{
    size_t slice = 0;
    for (int axis = 0; axis < list->depth; axis++) {
        const int64_t index = index_at(list->indices, list->data, i * list->depth + axis);
        if (index < 0 || index >= list->whole->dim[axis])
            return ref_bad_index(index, list->whole->dim[axis], err);
        slice = slice * list->whole->dim[axis] + (size_t)index;
    }
    *first = slice * list->slice_length;
    return PLAIT_OK;
}

static plait_status run_gather_nd(const ref_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    const coordinates list = coordinates_of(call, 1, call->node->in[1]->rank - 1, x);
    for (size_t i = 0; i < list.count; i++) {
        size_t first;
        PLAIT_TRY(locate(&list, i, &first, err));
        ref_copy_run(x->dtype, call->out[0], i * list.slice_length, call->in[0], first,
                     list.slice_length);
    }
    return PLAIT_OK;
}

/* Updates to one place add up, as stored. */
static plait_status run_scatter_nd(const ref_call *call, plait_error *err)
{
    const plait_tensor *y = call->node->out[0];
    const coordinates list = coordinates_of(call, 0, call->node->in[0]->rank - 1, y);
    memset(call->out[0], 0, plait_tensor_bytes(y));
    for (size_t i = 0; i < list.count; i++) {
        size_t first;
        PLAIT_TRY(locate(&list, i, &first, err));
        combine_run(combiner_of(PLAIT_OP_SCATTER_ND), y->dtype, call->out[0], first, call->in[1],
                    i * list.slice_length, list.slice_length);
    }
    return PLAIT_OK;
}

static plait_status run_scatter_into(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_tensor *y = call->node->out[0];
    const coordinates list = coordinates_of(call, 1, call->node->in[1]->rank - 1, y);
    const combiner *how = combiner_of_mode(call->attrs->mode);
    memcpy(call->out[0], call->in[0], plait_tensor_bytes(y));
    for (size_t i = 0; i < list.count; i++) {
        const size_t from = i * list.slice_length;
        size_t to;
        plait_error outside;
        if (locate(&list, i, &to, &outside) != PLAIT_OK)
            continue;
        if (how)
            combine_run(how, y->dtype, call->out[0], to, call->in[2], from, list.slice_length);
        else
            ref_copy_run(y->dtype, call->out[0], to, call->in[2], from, list.slice_length);
    }
    return PLAIT_OK;
}

/* Of two values for one place, the later stays. */
static plait_status run_sparse_to_dense(const ref_call *call, plait_error *err)
{
    const plait_tensor *y = call->node->out[0];
    const coordinates list = coordinates_of(call, 0, MIN(call->node->in[0]->rank, 1), y);
    ref_fill(y, call->out[0], call->in[3]);
    for (size_t i = 0; i < list.count; i++) {
        size_t at;
        PLAIT_TRY(locate(&list, i, &at, err));
        ref_copy_run(y->dtype, call->out[0], at, call->in[2], call->node->in[2]->rank ? i : 0, 1);
    }
    return PLAIT_OK;
}

static plait_status run_where(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_tensor *x = call->node->in[0], *y = call->node->out[0];
    view_cursor position = { .over = view_whole(x) };
    size_t written = 0;
    for (size_t i = 0, count = plait_element_count(x); i < count; i++) {
        if (element_bits(x->dtype, call->in[0], i) != 0)
            for (int axis = 0; axis < x->rank; axis++)
                ref_store_integer(y->dtype, call->out[0], written++, (int64_t)position.index[axis]);
        (void)view_next(&position);
    }
    return PLAIT_OK;
}

static size_t unique_scratch(const plait_node *node)
{
    return unique_slot_count(node->in[0]->dim[0]) * sizeof(uint32_t);
}

static plait_status run_unique(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_tensor *x = call->node->in[0], *ids = call->node->out[1];
    memset(call->scratch, 0, unique_scratch(call->node));
    for (size_t i = 0, found = 0; i < (size_t)x->dim[0]; i++) {
        const size_t first = unique_first(x, call->in[0], i, call->scratch);
        const int64_t id = first == i ? (int64_t)found : index_at(ids, call->out[1], first);
        ref_store_integer(ids->dtype, call->out[1], i, id);
        if (first == i)
            ref_copy_run(x->dtype, call->out[0], found++, call->in[0], i, 1);
    }
    return PLAIT_OK;
}

const ref_kernel ref_gather = { .run = run_gather };
const ref_kernel ref_hashtable_lookup = { .run = run_hashtable_lookup };
const ref_kernel ref_gather_nd = { .run = run_gather_nd };
const ref_kernel ref_scatter_nd = { .run = run_scatter_nd };
const ref_kernel ref_scatter_into = { .run = run_scatter_into };
const ref_kernel ref_sparse_to_dense = { .run = run_sparse_to_dense };
const ref_kernel ref_where = { .run = run_where };
const ref_kernel ref_unique = { .scratch = unique_scratch, .run = run_unique };
