/* A session's other tensors: those between operators, and variables. */
#include "api/objects.h"

#include "base/number.h"

enum { MAX_SUGGESTIONS = 8 };

static plait_status check_tensor(const entry_point *entry, int32_t tensor, plait_error *err)
{
    if (tensor < 0 || tensor >= entry->graph->tensor_count)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "there is no tensor %d: the subgraph has %d",
                          tensor, entry->graph->tensor_count);
    return PLAIT_OK;
}

static bool find_in_signature(const char *const *names, ir_list tensors, const char *name,
                              int32_t *tensor)
{
    for (int32_t i = 0; i < tensors.count; i++) {
        if (names[i] && strcmp(names[i], name) == 0) {
            *tensor = tensors.at[i];
            return true;
        }
    }
    return false;
}

/* Converters join the names of the layers that they fuse, so people know only a part of one. */
static plait_status unknown_tensor(const ir_graph *graph, const char *name, plait_error *err)
{
    (void)plait_fail(err, PLAIT_BAD_ARGUMENT, "the model has no tensor '%.200s'", name);
    int suggested = 0;
    for (int32_t i = graph->tensor_count - 1; i >= 0 && suggested < MAX_SUGGESTIONS; i--)
        if (!graph->tensors[i].constant && strstr(graph->tensors[i].name, name))
            error_append(err, "%s %d ('%.200s')", suggested++ ? "," : "; by index, it has", i,
                         graph->tensors[i].name);
    return PLAIT_BAD_ARGUMENT;
}

plait_status plait_session_find_tensor(const plait_session *session, const char *name,
                                       int32_t *tensor, plait_error *err)
{
    ENSURE_ERROR(err);
    const ir_graph *graph = session->entry->graph;
    const ir_signature *signature = session->entry->signature;
    if (signature && (find_in_signature(signature->out_names, graph->out, name, tensor) ||
                      find_in_signature(signature->in_names, graph->in, name, tensor)))
        return PLAIT_OK;
    int32_t found = -1;
    for (int32_t i = 0; i < graph->tensor_count; i++) {
        if (strcmp(graph->tensors[i].name, name) != 0)
            continue;
        if (found >= 0)
            return plait_fail(err, PLAIT_BAD_ARGUMENT,
                              "tensors %d and %d are both named '%.200s'; give an index", found, i,
                              name);
        found = i;
    }
    if (found < 0)
        return unknown_tensor(graph, name, err);
    *tensor = found;
    return PLAIT_OK;
}

plait_status plait_session_choose_outputs(plait_session *session, const int32_t *tensors,
                                          size_t count, plait_error *err)
{
    ENSURE_ERROR(err);
    if (count > INT32_MAX)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "%zu outputs are too many", count);
    for (size_t i = 0; i < count; i++)
        PLAIT_TRY(check_tensor(session->entry, tensors[i], err));
    session->steady = NULL;
    return entry_choose_outputs(session->entry, (ir_list){ (int32_t)count, (int32_t *)tensors },
                                err);
}

/* A tensor that was fused away has its shape only in a draft. */
static const plait_tensor *find_drafted(const frame *within, int32_t tensor)
{
    for (const runner *each = within->runners[0]; each;) {
        const draft *drafted = &each->stage->draft;
        for (const draft_value *value = drafted->values; value; value = value->next)
            if (value->origin == tensor)
                return &value->tensor;
        if (drafted->exit == EXIT_RETURN || !within->complete)
            break;
        each = within->runners[cursor_slot(draft_sequel(drafted))];
    }
    return NULL;
}

static live_tensor present_shape(const entry_point *entry, int32_t tensor)
{
    const frame *within = entry->frame;
    const live_tensor declared = live_like(&entry->graph->tensors[tensor]);
    const int32_t lowered = within->routine->tensor_of[tensor];
    if (lowered == UNMAPPED)
        return declared;
    if ((size_t)lowered < entry->input_count)
        return live_like(&entry->inputs[lowered].tensor);
    const int32_t state = within->routine->tensors[lowered].state;
    const plait_tensor *drafted = state == NO_STATE ? find_drafted(within, lowered) : NULL;
    if (drafted)
        return live_like(drafted);
    const live_tensor *live =
        state == NO_STATE ? &within->tensors.live[lowered] : &entry->owner->states.live[state];
    return live->data ? *live : declared;
}

plait_status plait_session_describe(const plait_session *session, int32_t tensor,
                                    plait_tensor *described, plait_error *err)
{
    ENSURE_ERROR(err);
    PLAIT_TRY(check_tensor(session->entry, tensor, err));
    const live_tensor shape = present_shape(session->entry, tensor);
    plait_tensor found = session->entry->graph->tensors[tensor];
    found.rank = shape.rank;
    memcpy(found.dim, shape.dim, sizeof found.dim);
    found.size = MIN(described->size, sizeof found);
    memcpy(described, &found, found.size);
    return PLAIT_OK;
}

static plait_status find_variable(plait_session *session, int32_t tensor, int32_t *state,
                                  plait_error *err)
{
    const entry_point *entry = session->entry;
    PLAIT_TRY(check_tensor(entry, tensor, err));
    const int32_t lowered = entry->frame->routine->tensor_of[tensor];
    *state = lowered == UNMAPPED ? NO_STATE : entry->frame->routine->tensors[lowered].state;
    if (*state == NO_STATE)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "tensor %d ('%.200s') is no operator's state",
                          tensor, entry->graph->tensors[tensor].name);
    return session->machine.states_ready ? PLAIT_OK : machine_reset(&session->machine, err);
}

plait_status plait_session_variable(plait_session *session, int32_t tensor, void **data,
                                    plait_error *err)
{
    ENSURE_ERROR(err);
    int32_t state;
    PLAIT_TRY(find_variable(session, tensor, &state, err));
    /* The caller may read or write it at any time from now on. */
    live_tensor *live = &session->machine.states.live[state];
    PLAIT_TRY(live_to_host(live, err));
    live->mirror = NULL;
    session->machine.states.cells[state].stays_on_host = true;
    session->steady = NULL;
    *data = live->data;
    return PLAIT_OK;
}

plait_status plait_session_resize_variable(plait_session *session, int32_t tensor, int32_t rank,
                                           const int32_t *dim, plait_error *err)
{
    ENSURE_ERROR(err);
    int32_t state;
    PLAIT_TRY(find_variable(session, tensor, &state, err));
    plait_tensor resized = session->entry->graph->tensors[tensor];
    if (tensor_check_shape(rank, dim, PLAIT_BAD_INPUT, err))
        return plait_context(err, "variable '%.200s'", resized.name);
    const live_tensor *live = &session->machine.states.live[state];
    if (same_dims(rank, dim, live->rank, live->dim))
        return PLAIT_OK;
    resized.rank = rank;
    for (int32_t i = 0; i < PLAIT_MAX_RANK; i++)
        resized.dim[i] = i < rank ? dim[i] : 0;
    PLAIT_TRY(tensor_check_scale_count(&resized, err));
    session->steady = NULL;
    session->entry->prepared = false;
    for (size_t i = 0; i < session->entry->output_count; i++)
        session->entry->outputs[i].result = NULL;
    return machine_reset_variable(&session->machine, state, live_like(&resized), err);
}

plait_status plait_session_reset_variables(plait_session *session, plait_error *err)
{
    ENSURE_ERROR(err);
    machine *owner = &session->machine;
    const routine *chosen = session->entry->frame->routine;
    for (int32_t i = 0; owner->states_ready && i < chosen->tensor_count; i++) {
        const int32_t state = chosen->tensors[i].state;
        if (state != NO_STATE)
            PLAIT_TRY(machine_reset_variable(owner, state, owner->states.live[state], err));
    }
    return PLAIT_OK;
}
