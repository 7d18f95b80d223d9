#include "check/truth.h"

/* A program and its instance. Strings that a run made live in the instance. */
typedef struct trial {
    planner *planner;
    program program;
    arena arena;
} trial;

static void close_trial(void *resource)
{
    trial *self = resource;
    arena_release(&self->arena);
    (void)pthread_mutex_lock(&self->planner->lock);
    program_release(&self->program);
    (void)pthread_mutex_unlock(&self->planner->lock);
}

static plait_status compile_trial(trial *self, backend *on, const program_source *source,
                                  plait_error *err)
{
    const char *reason = NULL;
    (void)pthread_mutex_lock(&self->planner->lock);
    plait_status status = PLAIT_OK;
    for (int32_t i = 0; i < source->node_count && !status && !reason; i++)
        status = choices_ask(on, source->nodes[i], &reason, err);
    if (!status)
        status = reason ? plait_fail(err, PLAIT_UNSUPPORTED, "%s", reason)
                        : program_compile(&self->program, on, source, err);
    (void)pthread_mutex_unlock(&self->planner->lock);
    return status;
}

static bool makes_strings(const program_source *source)
{
    for (int32_t i = 0; i < source->output_count; i++)
        if (source->outputs[i]->dtype == PLAIT_STRING)
            return true;
    return false;
}

static plait_status run_trial(trial *self, plait_team *team,
                              void *(*find)(void *context, const plait_tensor *tensor),
                              void *context, plait_error *err)
{
    void **buffers;
    ARENA_NEW(&self->arena, buffers, (size_t)self->program.bound_count, err);
    for (int32_t i = 0; i < self->program.bound_count; i++)
        if (!(buffers[i] = find(context, self->program.originals[i])))
            return plait_fail(err, PLAIT_UNSUPPORTED, "the reference gave no value for an input");
    return program_run_once(&self->program, buffers, team, &self->arena, err);
}

plait_status truth_run(truth *self, backend *on, const program_source *source,
                       void *(*find)(void *context, const plait_tensor *tensor), void *context,
                       plait_error *err)
{
    trial *attempt;
    ARENA_NEW(&self->arena, attempt, 1, err);
    attempt->planner = self->machine->planner;
    PLAIT_TRY(arena_adopt(&self->arena, attempt, close_trial, err));
    PLAIT_TRY(compile_trial(attempt, on, source, err));
    const plait_status status = run_trial(attempt, self->machine->team, find, context, err);
    if (!makes_strings(source))
        close_trial(attempt);
    return status;
}

static void *value_in(void *values, const plait_tensor *tensor)
{
    return ((void **)values)[tensor->index];
}

static plait_status copy_value(truth *self, const plait_tensor *tensor, const void *from,
                               void **copy, plait_error *err)
{
    *copy = from ? arena_copy(&self->arena, from, plait_tensor_bytes(tensor), 1) : NULL;
    return *copy || !from ? PLAIT_OK : out_of_memory(err);
}

static plait_status take_snapshots(truth *self, const draft_node *node, bool after,
                                   plait_error *err)
{
    for (int32_t i = 0; node->fate == FATE_RUNS && i < node->node.in_count; i++) {
        const plait_tensor *in = node->in[i];
        snapshot **own = &self->variables[node->number];
        if (!in || !in->variable)
            continue;
        if (!*own)
            ARENA_NEW(&self->arena, *own, (size_t)node->node.in_count, err);
        PLAIT_TRY(copy_value(self, in, self->values[in->index],
                             after ? &(*own)[i].after : &(*own)[i].before, err));
    }
    return PLAIT_OK;
}

static void forget_results(truth *self, const plait_node *node)
{
    for (int32_t i = 0; i < node->out_count; i++)
        self->values[node->out[i]->index] = NULL;
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && node->in[i]->variable)
            self->values[node->in[i]->index] = NULL;
}

static plait_status evaluate(truth *self, const draft_node *node, plait_error *err)
{
    plait_node written = node->node;
    written.in = node->written_in;
    for (int32_t i = 0; i < written.out_count; i++)
        if (!(self->values[written.out[i]->index] =
                  arena_alloc(&self->arena, plait_tensor_bytes(written.out[i]), 1)))
            return out_of_memory(err);
    const program_source source = { &(const plait_node *){ &written }, 1, written.out,
                                    written.out_count, false };
    plait_error cause;
    PLAIT_TRY(take_snapshots(self, node, false, err));
    const plait_status status = truth_run(self, self->machine->planner->backends.reference, &source,
                                          value_in, self->values, &cause);
    if (status == PLAIT_UNSUPPORTED) {
        forget_results(self, &written);
    } else if (status) {
        *err = cause;
        return draft_blame(&self->stage->draft, node->source, err);
    }
    return take_snapshots(self, node, true, err);
}

/* A node that a pass made counts only where no written node gave its result. */
static bool is_to_evaluate(const truth *self, const draft_node *node)
{
    if (node->made)
        return !self->values[node->node.out[0]->index];
    return node->fate != FATE_FOLDED && node->fate != FATE_EMPTY;
}

plait_status truth_compute(truth *self, const frame *within, plait_error *err)
{
    const draft *drafted = &self->stage->draft;
    ARENA_NEW(&self->arena, self->values, (size_t)drafted->value_count, err);
    ARENA_NEW(&self->arena, self->variables, (size_t)self->stage->node_count, err);
    for (const draft_value *value = drafted->values; value; value = value->next) {
        void **own = &self->values[value->tensor.index];
        if (value->tensor.variable && value->tensor.rank != RANK_UNSET) {
            const live_tensor *variable = &self->machine->states.live[value->state];
            PLAIT_TRY(live_to_host(variable, err));
            PLAIT_TRY(copy_value(self, &value->tensor, variable->data, own, err));
        } else if (value->origin >= 0 && !value->writer && !value->tensor.constant) {
            PLAIT_TRY(live_to_host(&within->tensors.live[value->origin], err));
            *own = within->tensors.live[value->origin].data;
        }
    }
    for (const draft_node *node = drafted->first; node; node = node->next)
        if (is_to_evaluate(self, node))
            PLAIT_TRY(evaluate(self, node, err));
    return PLAIT_OK;
}
