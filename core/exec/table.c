/* Hash tables. One is filled once and then only searched, so it is kept as two states: its keys in
 * order, and their values. */
#include "exec/machine.h"

#include "passes/specialise.h"

#include <stdlib.h>

typedef struct table_call {
    machine *owner;
    frame *within;
    const routine_node *node;
    int32_t state;
    const live_tensor *keys, *values; /* The table's. */
    const live_tensor *in[3];
} table_call;

typedef int comparison(const void *, const void *);

static int compare_integers(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int compare_strings(const void *left, const void *right)
{
    const plait_string *a = left, *b = right;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return a->length ? memcmp(a->text, b->text, a->length) : 0;
}

static comparison *comparison_for(const live_tensor *keys)
{
    return keys->dtype == PLAIT_STRING ? compare_strings : compare_integers;
}

static size_t element_bytes(const live_tensor *tensor)
{
    return plait_dtype_bytes(tensor->dtype, 1);
}

static void *element(const live_tensor *tensor, size_t index)
{
    return (char *)tensor->data + index * element_bytes(tensor);
}

typedef struct listed_key {
    const live_tensor *keys;
    size_t position;
} listed_key;

static int by_key(const listed_key *a, const listed_key *b)
{
    return comparison_for(a->keys)(element(a->keys, a->position), element(b->keys, b->position));
}

static int by_key_then_position(const void *left, const void *right)
{
    const listed_key *a = left, *b = right;
    const int order = by_key(a, b);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

/* Of equal keys, the first wins. */
static plait_status fill(const table_call *call, arena *temporary, plait_error *err)
{
    const live_tensor *keys = call->in[1], *values = call->in[2];
    const size_t count = live_count(keys);
    live_tensor sorted_keys = { arena_alloc(temporary, count, element_bytes(keys)), keys->dtype,
                                .rank = 1 };
    live_tensor sorted_values = { arena_alloc(temporary, count, element_bytes(values)),
                                  values->dtype, .rank = 1 };
    listed_key *order = arena_alloc(temporary, count, sizeof *order);
    size_t kept = 0;
    if (!order || !sorted_keys.data || !sorted_values.data)
        return out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        order[i] = (listed_key){ keys, i };
    qsort(order, count, sizeof *order, by_key_then_position);
    for (size_t i = 0; i < count; i++) {
        if (i && by_key(&order[i - 1], &order[i]) == 0)
            continue;
        const size_t from = order[i].position;
        memcpy(element(&sorted_keys, kept), element(keys, from), element_bytes(keys));
        memcpy(element(&sorted_values, kept++), element(values, from), element_bytes(values));
    }
    sorted_keys.dim[0] = sorted_values.dim[0] = (int32_t)kept;
    PLAIT_TRY(store_assign(&call->owner->states, call->state + 1, &sorted_values, err));
    return store_assign(&call->owner->states, call->state, &sorted_keys, err);
}

static bool is_table_type(const live_tensor *tensor)
{
    return tensor->dtype == PLAIT_STRING || tensor->dtype == PLAIT_I64;
}

/* As in LiteRT, a table that has been filled ignores later imports. */
static plait_status import(const table_call *call, plait_error *err)
{
    if (!is_table_type(call->in[1]) || !is_table_type(call->in[2]))
        return plait_fail(err, PLAIT_UNSUPPORTED, "keys and values must be int64 or strings");
    if (live_count(call->in[1]) != live_count(call->in[2]))
        return plait_fail(err, PLAIT_BAD_MODEL, "it has %zu keys but %zu values",
                          live_count(call->in[1]), live_count(call->in[2]));
    if (call->keys->rank != RANK_UNSET)
        return PLAIT_OK;
    arena temporary = { 0 };
    const plait_status status = fill(call, &temporary, err);
    arena_release(&temporary);
    return status;
}

static plait_status reserve_result(const table_call *call, live_tensor like, live_tensor **result,
                                   plait_error *err)
{
    const int32_t index = call->node->out.at[0];
    if (call->within->routine->tensors[index].declared->dtype != like.dtype)
        return plait_fail(err, PLAIT_BAD_MODEL, "its result must be %s",
                          plait_dtype_name(like.dtype));
    *result = &call->within->tensors.live[index];
    like.from_shapes = false;
    return store_reserve(&call->within->tensors, index, like, NULL, err);
}

static plait_status find(const table_call *call, plait_error *err)
{
    const live_tensor *wanted = call->in[1], *otherwise = call->in[2];
    if (call->keys->rank == RANK_UNSET)
        return plait_fail(err, PLAIT_BAD_MODEL, "it searches a table that was never filled");
    if (wanted->dtype != call->keys->dtype || otherwise->dtype != call->values->dtype ||
        !live_count(otherwise))
        return plait_fail(err, PLAIT_BAD_MODEL, "it needs %s keys and one %s default",
                          plait_dtype_name(call->keys->dtype),
                          plait_dtype_name(call->values->dtype));
    live_tensor like = *wanted, *result;
    like.dtype = otherwise->dtype;
    PLAIT_TRY(reserve_result(call, like, &result, err));
    for (size_t i = 0; i < live_count(wanted); i++) {
        const char *key = bsearch(element(wanted, i), call->keys->data, live_count(call->keys),
                                  element_bytes(wanted), comparison_for(wanted));
        const void *value = key ? element(call->values, (size_t)(key - (char *)call->keys->data) /
                                                            element_bytes(wanted))
                                : otherwise->data;
        memcpy(element(result, i), value, element_bytes(result));
    }
    return PLAIT_OK;
}

static plait_status measure(const table_call *call, plait_error *err)
{
    live_tensor *result;
    PLAIT_TRY(reserve_result(call, (live_tensor){ .dtype = PLAIT_I64, .rank = 1, .dim = { 1 } },
                             &result, err));
    *(int64_t *)result->data = call->keys->rank == RANK_UNSET ? 0 : call->keys->dim[0];
    return PLAIT_OK;
}

plait_status run_table_node(machine *owner, frame *within, const routine_node *node,
                            plait_error *err)
{
    table_call call = { .owner = owner, .within = within, .node = node };
    for (int32_t i = 0; i < node->in.count; i++)
        PLAIT_TRY(frame_fetch(owner, within, node->in.at[i], &call.in[i], err));
    PLAIT_TRY(resolve_handle(&owner->planner->lowered, call.in[0], STATE_TABLE, &call.state, err));
    call.keys = &owner->states.live[call.state];
    call.values = call.keys + 1;
    if (node->source->op == PLAIT_OP_HASHTABLE_IMPORT)
        return import(&call, err);
    return node->source->op == PLAIT_OP_HASHTABLE_FIND ? find(&call, err) : measure(&call, err);
}
