#include "plan/planner.h"

#include "plan/missing.h"

#include <stdlib.h>

plait_status planner_open(planner *self, const ir_module *module, config *settings,
                          plait_error *err)
{
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->choices.backends = &self->backends;
    PLAIT_TRY(backends_find(&self->backends, settings, module, err));
    return lower_module(&self->lowered, module, settings, err);
}

static void let_go(stage *held)
{
    if (--held->holders == 0)
        stage_free(held);
}

static void forget_beyond(stage **list, size_t kept)
{
    for (; *list && kept; kept--)
        list = &(*list)->older;
    while (*list) {
        stage *forgotten = *list;
        *list = forgotten->older;
        let_go(forgotten);
    }
}

void planner_forget_stages(routine *within)
{
    for (size_t i = 0; within->cached && i < cursor_slot_count(within); i++)
        forget_beyond(&within->cached[i], 0);
    free(within->cached);
}

void planner_close(planner *self)
{
    routine **routines = self->lowered.routines;
    planner_forget_variants(self, 0);
    for (int32_t graph = 0; routines && graph < self->lowered.module->graph_count; graph++)
        if (routines[graph])
            planner_forget_stages(routines[graph]);
    backends_close(&self->backends);
    arena_release(&self->lowered.arena);
}

typedef struct survey_request {
    planner *planner;
    const routine *entry;
} survey_request;

static plait_status survey(void *context, plait_error *err)
{
    const survey_request *asked = context;
    return missing_check(&asked->planner->lowered, asked->entry, &asked->planner->choices, err);
}

static plait_status start(planner *self, routine *entry, plait_error *err)
{
    PLAIT_TRY(choices_settle(&self->choices, err));
    if (!entry->surveyed)
        PLAIT_TRY(held_files_read(self->lowered.module->held, survey,
                                  &(survey_request){ self, entry }, err));
    entry->surveyed = true;
    (void)backends_threads(&self->backends);
    return PLAIT_OK;
}

plait_status planner_start(planner *self, routine *entry, plait_error *err)
{
    (void)pthread_mutex_lock(&self->lock);
    const plait_status status = start(self, entry, err);
    (void)pthread_mutex_unlock(&self->lock);
    return status;
}

static plait_status hold(planner *self, const stage_request *request, stage **held,
                         plait_error *err)
{
    routine *within = request->routine;
    if (!within->cached && !(within->cached = calloc(cursor_slot_count(within), sizeof(stage *))))
        return out_of_memory(err);
    stage **list = &within->cached[cursor_slot(request->begin)], **link = list;
    while (*link && !stage_fits(*link, request->tensors, request->states))
        link = &(*link)->older;
    stage *found = *link;
    if (found) {
        *link = found->older;
    } else {
        PLAIT_TRY(stage_new(self, request, &found, err));
        found->holders = 1;
    }
    found->older = *list;
    found->holders++;
    *held = *list = found;
    forget_beyond(list, request->kept);
    return PLAIT_OK;
}

plait_status planner_hold(planner *self, const stage_request *request, stage **held,
                          plait_error *err)
{
    (void)pthread_mutex_lock(&self->lock);
    const plait_status status = hold(self, request, held, err);
    (void)pthread_mutex_unlock(&self->lock);
    return status;
}

void planner_let_go(planner *self, stage *held)
{
    (void)pthread_mutex_lock(&self->lock);
    let_go(held);
    (void)pthread_mutex_unlock(&self->lock);
}

void planner_uncache(planner *self, stage *held)
{
    enum { CACHE_AND_CALLER = 2 };
    (void)pthread_mutex_lock(&self->lock);
    stage **link = &held->draft.routine->cached[cursor_slot(held->draft.begin)];
    while (*link && *link != held)
        link = &(*link)->older;
    if (*link && held->holders == CACHE_AND_CALLER) {
        *link = held->older;
        held->holders--;
    }
    (void)pthread_mutex_unlock(&self->lock);
}

static const backend *find_in_use(planner *self, bool (*offers)(const plait_plugin *plugin))
{
    (void)pthread_mutex_lock(&self->lock);
    const backend *found = self->backends.first;
    while (found && !(found->open && offers(&found->plugin) && (found->used || found->host.named)))
        found = found->next;
    (void)pthread_mutex_unlock(&self->lock);
    return found;
}

static bool offers_host_memory(const plait_plugin *plugin)
{
    return plugin->allocate != NULL;
}

static bool offers_buffers(const plait_plugin *plugin)
{
    return plugin->buffer_calls != NULL;
}

const backend *planner_allocator(planner *self)
{
    return find_in_use(self, offers_host_memory);
}

const backend *planner_buffer_device(planner *self)
{
    return find_in_use(self, offers_buffers);
}
