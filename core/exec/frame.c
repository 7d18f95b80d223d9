/* Running a routine: a stage, the node at its cut, the next stage, and so on. */
#include "exec/passing.h"

#include "base/number.h"
#include "ir/macro.h"
#include "ops/op.h"

/* A cut or a loop body meets many more shapes than the inputs have. */
enum { INNER_CACHE_FACTOR = 8 };
/* A stage takes about 1 KB for each value. After a cut of the entry, large ones that are kept count
 * as this many values for each of shape_cache, since a decoder needs a new one for every token. */
enum { VALUES_PER_CACHED_SHAPE = 2048 };

static void forget_beyond(runner **list, size_t kept)
{
    for (; *list && kept; kept--)
        list = &(*list)->older;
    while (*list) {
        runner *forgotten = *list;
        *list = forgotten->older;
        runner_free(forgotten);
    }
}

static void close_frame(void *owner)
{
    frame *self = owner;
    for (size_t i = 0; i < cursor_slot_count(self->routine); i++)
        forget_beyond(&self->runners[i], 0);
}

static plait_status open_frame(frame *self, machine *owner, plait_error *err)
{
    ARENA_NEW(&self->arena, self->runners, cursor_slot_count(self->routine), err);
    PLAIT_TRY(
        store_open(&self->tensors, self->routine->tensor_count, &owner->budget, &self->arena, err));
    return arena_adopt(&self->arena, self, close_frame, err);
}

plait_status frame_new(machine *owner, routine *run, frame **made, plait_error *err)
{
    arena pool = { 0 };
    frame *self;
    ARENA_NEW(&pool, self, 1, err);
    *self = (frame){ .arena = pool, .routine = run };
    const plait_status status = open_frame(self, owner, err);
    if (status)
        frame_free(self);
    else
        *made = self;
    return status;
}

void frame_free(void *freed)
{
    frame *self = freed;
    arena_release(&self->arena);
}

plait_status frame_find(machine *owner, frame *self, int32_t tensor, const live_tensor **live,
                        plait_error *err)
{
    const routine_tensor *wanted = &self->routine->tensors[tensor];
    *live = wanted->state == NO_STATE ? &self->tensors.live[tensor]
                                      : &owner->states.live[wanted->state];
    if (wanted->fixed && !(*live)->data)
        return store_constant(&self->tensors, tensor, wanted->fixed, err);
    return PLAIT_OK;
}

plait_status frame_fetch(machine *owner, frame *self, int32_t tensor, const live_tensor **live,
                         plait_error *err)
{
    PLAIT_TRY(frame_find(owner, self, tensor, live, err));
    return live_to_host(*live, err);
}

static bool fits(const machine *owner, const frame *self, const runner *candidate)
{
    return stage_fits(candidate->stage, self->tensors.live, owner->states.live);
}

/* The link to a runner that fits, or the end of the list. After the latest used it tries the
 * oldest, which is the one that a loop wants when it goes through its shapes again. */
static runner **search(const machine *owner, const frame *self, runner **list)
{
    if (!*list || fits(owner, self, *list))
        return list;
    runner **link = list;
    while ((*link)->older)
        link = &(*link)->older;
    if (link != list && fits(owner, self, *link))
        return link;
    for (link = &(*list)->older; *link && !fits(owner, self, *link);)
        link = &(*link)->older;
    return link;
}

/* How many stages to keep for a cursor. The `latest` of them, if any, stands for their size. */
static size_t stages_kept(const machine *owner, const frame *self, cursor at, const runner *latest)
{
    const size_t shapes = owner->planner->lowered.config->shape_cache;
    if (!self->is_entry)
        return shapes * INNER_CACHE_FACTOR;
    if (!cursor_slot(at))
        return shapes;
    const int32_t values = latest ? MAX(latest->stage->draft.value_count, 1) : 1;
    return shapes * (size_t)CLAMP(VALUES_PER_CACHED_SHAPE / values, 1, INNER_CACHE_FACTOR);
}

static plait_status find_runner(machine *owner, frame *self, cursor at, runner **found,
                                plait_error *err)
{
    runner **list = &self->runners[cursor_slot(at)], **link = search(owner, self, list);
    const bool is_new = !*link;
    const size_t kept = stages_kept(owner, self, at, *list);
    if (is_new) {
        const stage_request request = { self->routine, at, self->tensors.live, owner->states.live,
                                        kept };
        PLAIT_TRY(runner_new(owner, &request, found, err));
    } else {
        *found = *link;
        *link = (*found)->older;
    }
    (*found)->older = *list;
    *list = *found;
    if (is_new && self->is_entry)
        passing_make_way(self, *found);
    if (is_new)
        forget_beyond(list, kept);
    return runner_bind(*found, owner, self, err);
}

static plait_status initialise(machine *owner, const routine *caller, plait_error *err)
{
    for (int32_t i = 0; i < caller->initialisers.count; i++) {
        const int32_t graph = caller->initialisers.at[i];
        frame *initialiser;
        if (owner->initialised[graph])
            continue;
        PLAIT_TRY(machine_callee(owner, graph, &initialiser, err));
        PLAIT_TRY(frame_run(owner, initialiser, err));
        owner->initialised[graph] = true;
    }
    return PLAIT_OK;
}

plait_status frame_prepare(machine *owner, frame *self, runner **first, plait_error *err)
{
    self->complete = false;
    PLAIT_TRY(initialise(owner, self->routine, err));
    return find_runner(owner, self, (cursor){ 0 }, first, err);
}

/* A macro works out its shapes as the next stage is planned, from values that the host has. */
static plait_status fetch_macro_values(machine *owner, frame *self, const routine_node *node,
                                       plait_error *err)
{
    uint32_t inputs = node->source->macro->value_inputs;
    for (int32_t i = 0; inputs && i < node->in.count; i++, inputs >>= 1) {
        const live_tensor *live;
        if (inputs & 1 && node->in.at[i] >= 0)
            PLAIT_TRY(frame_fetch(owner, self, node->in.at[i], &live, err));
    }
    return PLAIT_OK;
}

static plait_status cross_cut(machine *owner, frame *self, const draft *before, plait_error *err)
{
    const routine_node *node = &self->routine->nodes[before->end];
    if (node->source->macro)
        return fetch_macro_values(owner, self, node, err);
    const plait_status status = before->exit == EXIT_SHAPE
                                    ? infer_live_shapes(owner, self, node, err)
                                    : run_core_node(owner, self, node, err);
    return status ? draft_blame(before, node, err) : PLAIT_OK;
}

/* As bits, the inputs of a node at a cut whose values the next stage takes for constants. */
static uint32_t specialised_inputs(const ir_node *node)
{
    if (node->macro)
        return node->macro->value_inputs;
    const op_def *def = op_find(node->op);
    return def && def->few_values ? def->value_inputs : 0;
}

static void specialise_on_values(frame *self, const draft *before, bool wanted)
{
    const routine_node *node = &self->routine->nodes[before->end];
    uint32_t inputs = before->exit == EXIT_SHAPE ? specialised_inputs(node->source) : 0;
    for (int32_t i = 0; inputs && i < node->in.count; i++, inputs >>= 1)
        if (inputs & 1 && node->in.at[i] >= 0)
            self->tensors.live[node->in.at[i]].from_shapes = wanted;
}

/* Only this stage may assume the values: an earlier one is planned before they exist. */
static plait_status find_sequel(machine *owner, frame *self, const draft *before, runner **found,
                                plait_error *err)
{
    specialise_on_values(self, before, true);
    const plait_status status = find_runner(owner, self, draft_sequel(before), found, err);
    specialise_on_values(self, before, false);
    return status;
}

plait_status frame_run(machine *owner, frame *self, plait_error *err)
{
    runner *current;
    PLAIT_TRY(frame_prepare(owner, self, &current, err));
    for (;;) {
        const draft *drafted = &current->stage->draft;
        if (owner->observe)
            PLAIT_TRY(owner->observe(owner->observer, owner, self, current->stage, err));
        PLAIT_TRY(runner_run(current, owner, err));
        fallback_add(&owner->fallback, &current->stage->fallback);
        if (drafted->exit == EXIT_RETURN)
            break;
        PLAIT_TRY(cross_cut(owner, self, drafted, err));
        PLAIT_TRY(find_sequel(owner, self, drafted, &current, err));
    }
    self->complete = true;
    return PLAIT_OK;
}
