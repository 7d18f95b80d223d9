/* All of a model that changes after it opens: its backends, its folded constants and its cache of
 * stages. One lock guards it, and no run needs that lock once its stages are known. */
#ifndef PLAN_PLANNER_H
#define PLAN_PLANNER_H

#include "plan/stage.h"

#include <pthread.h>

typedef struct planner {
    pthread_mutex_t lock;
    backend_set backends;
    choices choices;
    lowering lowered;
    struct variant *variants; /* A list with the latest used first. */
    bool warned_of_fallback;  /* Atomic: it needs no lock. */
} planner;

typedef struct stage_request {
    routine *routine;
    cursor begin;
    const live_tensor *tensors, *states;
    size_t kept; /* How many stages with this beginning stay cached. */
} stage_request;

static inline size_t cursor_slot(cursor at)
{
    return 2 * (size_t)at.node + at.shaped;
}

static inline size_t cursor_slot_count(const routine *within)
{
    return 2 * (size_t)within->node_count + 1;
}

/* Fills a zeroed planner and binds `settings`. Call planner_close after a failure too. */
plait_status planner_open(planner *self, const ir_module *module, config *settings,
                          plait_error *err);
void planner_close(planner *self);

/* These take the lock. */

/* Starts the backends, and checks that the routine needs no operator that they all lack. */
plait_status planner_start(planner *self, routine *entry, plait_error *err);
/* Finds or makes the stage, which is held until planner_let_go. */
plait_status planner_hold(planner *self, const stage_request *request, stage **held,
                          plait_error *err);
void planner_let_go(planner *self, stage *held);
/* Takes a stage that is held out of the cache, unless another session holds it too. */
void planner_uncache(planner *self, stage *held);
/* Finds or makes the routine that gives the `chosen` tensors of a subgraph, or with none its own
 * outputs. It is held until planner_let_go_of_routine. */
plait_status planner_hold_routine(planner *self, int32_t graph, ir_list chosen, routine **held,
                                  plait_error *err);
void planner_let_go_of_routine(planner *self, routine *held);
/* A backend, named or in use, that offers memory for fast transfers, or NULL. */
const backend *planner_allocator(planner *self);
/* Likewise, one that offers buffers on its device. */
const backend *planner_buffer_device(planner *self);

/* These need it held. */

plait_status stage_new(planner *owner, const stage_request *request, stage **made,
                       plait_error *err);
void stage_free(stage *self);
void planner_forget_stages(routine *within);
/* Keeps the latest `kept` variants, and those that a session holds. */
void planner_forget_variants(planner *self, size_t kept);

#endif
