#include "passes/states.h"

#include "base/number.h"
#include "base/tree.h"

typedef struct state_name {
    state_kind kind;
    intptr_t number; /* A tensor's address or a table's id. */
    const char *container, *name;
    int32_t state;
} state_name;

static int by_name(const void *left, const void *right)
{
    const state_name *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    const int order = strcmp(a->container, b->container);
    return order ? order : strcmp(a->name, b->name);
}

static plait_status add_state(state_names *names, state_kind kind, const plait_tensor *declared,
                              plait_error *err)
{
    lowering *lowered = names->lowered;
    if (lowered->state_count == names->capacity) {
        state_def *larger;
        names->capacity = MAX(2 * names->capacity, 8);
        ARENA_NEW(&lowered->arena, larger, (size_t)names->capacity, err);
        for (int32_t i = 0; i < lowered->state_count; i++)
            larger[i] = lowered->states[i];
        lowered->states = larger;
    }
    lowered->states[lowered->state_count++] = (state_def){ .kind = kind, .declared = declared };
    return PLAIT_OK;
}

static plait_status find_or_add(state_names *names, state_name wanted, const plait_tensor *declared,
                                int32_t *state, plait_error *err)
{
    wanted.state = names->lowered->state_count;
    state_name *entry = arena_copy(&names->lowered->arena, &wanted, 1, sizeof wanted);
    state_name *const *found = entry ? tsearch(entry, &names->tree, by_name) : NULL;
    if (!found)
        return out_of_memory(err);
    *state = (*found)->state;
    if (*found != entry)
        return PLAIT_OK;
    PLAIT_TRY(add_state(names, wanted.kind, declared, err));
    return wanted.kind == STATE_TABLE ? add_state(names, STATE_TABLE_VALUES, declared, err)
                                      : PLAIT_OK;
}

plait_status state_of_tensor(state_names *names, const plait_tensor *variable, int32_t *state,
                             plait_error *err)
{
    const state_name wanted = { STATE_TENSOR, (intptr_t)variable, "", "", 0 };
    return find_or_add(names, wanted, variable, state, err);
}

plait_status state_of_handle(state_names *names, const ir_node *node, const plait_tensor *handle,
                             int32_t *state, plait_error *err)
{
    const plait_attrs *attrs = &node->attrs;
    const state_name table = { STATE_TABLE, attrs->table_id, "", "", 0 };
    const state_name variable = { STATE_RESOURCE, 0, attrs->container ? attrs->container : "",
                                  attrs->name ? attrs->name : "", 0 };
    return find_or_add(names, node->op == PLAIT_OP_HASHTABLE ? table : variable, handle, state,
                       err);
}

plait_status state_unnamed(state_names *names, const plait_tensor *like, int32_t *state,
                           plait_error *err)
{
    *state = names->lowered->state_count;
    return add_state(names, STATE_RESOURCE, like, err);
}

const plait_tensor *state_handle(lowering *lowered, int32_t state)
{
    struct {
        plait_tensor tensor;
        plait_constant constant;
        int32_t state;
    } *handle = arena_alloc(&lowered->arena, 1, sizeof *handle);
    if (!handle)
        return NULL;
    handle->state = state;
    handle->constant = (plait_constant){ .size = sizeof handle->constant,
                                         .data = &handle->state,
                                         .bytes = sizeof state,
                                         .dtype = PLAIT_RESOURCE,
                                         .id = ++lowered->last_constant_id };
    handle->tensor = (plait_tensor){ .size = sizeof handle->tensor,
                                     .name = lowered->states[state].declared->name,
                                     .dtype = PLAIT_RESOURCE,
                                     .constant = &handle->constant };
    return &handle->tensor;
}
