/* The cache of routines with chosen outputs. Sessions that choose alike share one, and its stages.
 */
#include "plan/planner.h"

typedef struct variant {
    routine routine; /* First, so that it leads back here. */
    arena arena;     /* Owns the variant too. */
    ir_list chosen;
    size_t holders;
    struct variant *older;
} variant;

void planner_forget_variants(planner *self, size_t kept)
{
    variant **link = &self->variants;
    for (size_t age = 0; *link; age++) {
        variant *each = *link;
        if (age < kept || each->holders) {
            link = &each->older;
            continue;
        }
        *link = each->older;
        planner_forget_stages(&each->routine);
        arena_release(&each->arena);
    }
}

static plait_status make_variant(const lowering *lowered, int32_t graph, ir_list chosen,
                                 arena *pool, variant **made, plait_error *err)
{
    ARENA_NEW(pool, *made, 1, err);
    int32_t *copy = arena_copy(pool, chosen.at, (size_t)chosen.count, sizeof *chosen.at);
    if (!copy)
        return out_of_memory(err);
    (*made)->chosen = (ir_list){ chosen.count, copy };
    return routine_make_variant(&(*made)->routine, lowered->routines[graph],
                                &lowered->module->graphs[graph], chosen, pool, err);
}

static bool gives(const variant *self, int32_t graph, ir_list chosen)
{
    return self->routine.graph == graph && self->chosen.count == chosen.count &&
           memcmp(self->chosen.at, chosen.at, (size_t)chosen.count * sizeof *chosen.at) == 0;
}

static plait_status hold_variant(planner *self, int32_t graph, ir_list chosen, routine **held,
                                 plait_error *err)
{
    variant **link = &self->variants;
    while (*link && !gives(*link, graph, chosen))
        link = &(*link)->older;
    variant *found = *link;
    if (found) {
        *link = found->older;
    } else {
        arena pool = { 0 };
        const plait_status status = make_variant(&self->lowered, graph, chosen, &pool, &found, err);
        if (status) {
            arena_release(&pool);
            return status;
        }
        found->arena = pool;
    }
    found->older = self->variants;
    found->holders++;
    self->variants = found;
    *held = &found->routine;
    planner_forget_variants(self, self->lowered.config->shape_cache);
    return PLAIT_OK;
}

plait_status planner_hold_routine(planner *self, int32_t graph, ir_list chosen, routine **held,
                                  plait_error *err)
{
    *held = self->lowered.routines[graph];
    if (!chosen.count)
        return PLAIT_OK;
    (void)pthread_mutex_lock(&self->lock);
    const plait_status status = hold_variant(self, graph, chosen, held, err);
    (void)pthread_mutex_unlock(&self->lock);
    return status;
}

void planner_let_go_of_routine(planner *self, routine *held)
{
    if (held == held->original)
        return;
    (void)pthread_mutex_lock(&self->lock);
    ((variant *)held)->holders--;
    (void)pthread_mutex_unlock(&self->lock);
}
