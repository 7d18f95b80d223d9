/* What runs a model for one session: its state, its memory, its threads, and a frame for each
 * routine that it runs. */
#ifndef EXEC_MACHINE_H
#define EXEC_MACHINE_H

#include "exec/store.h"
#include "plan/planner.h"

typedef struct machine machine;
typedef struct runner runner;

enum { FRAME_PASSED_STAGES = 256 };

/* A routine's tensors. No routine calls itself, so one frame serves every call of it. */
typedef struct frame {
    arena arena; /* Owns the frame too. */
    routine *routine;
    store tensors;
    runner **runners; /* By cursor_slot: a list with the latest used first. */
    bool is_entry;    /* The caller runs it, rather than another routine. */
    bool complete;    /* The first runner of each list on its path is the last run's. */
    struct shape_scratch *scratch;
    /* While it runs as a loop's body: where the loop carries its arguments. Those that are in the
     * loop's own memory may be updated there. */
    struct {
        const store *tensors;
        const int32_t *carried;
    } loop;
    /* A ring of the fingerprints of the stages that have made way. See passing.h. */
    uint32_t passed[FRAME_PASSED_STAGES];
    size_t passed_count;
} frame;

struct machine {
    arena arena;
    planner *planner;
    plait_team *team;
    budget budget;
    buffer memory; /* Every stage's arena. No two stages run at once. */
    const backend *allocator;

    store states;
    bool states_ready;
    bool *initialised; /* By subgraph: CALL_ONCE has run it. */
    frame **callees;   /* By subgraph. */

    int32_t cancel;
    uint64_t deadline_ms;             /* What each run may take, or 0. */
    double deadline;                  /* This run's, by clock_seconds, or 0. */
    bool (*interrupt)(void *context); /* If set, it cancels the run by returning true. */
    void *interrupt_context;

    fallback_share fallback; /* Of the stages that this run has been through. */

    bool profiling;
    uint64_t profile_serial, profiled_runs;
    double run_began, profiled_seconds;
    double stage_seconds; /* The part of those that was spent in stages. */

    /* If set, it is called before each stage runs. */
    plait_status (*observe)(void *context, machine *self, const frame *within, const stage *next,
                            plait_error *err);
    void *observer;
};

/* Fills a zeroed machine, which must not move. Call machine_close after a failure too. */
plait_status machine_open(machine *self, planner *plans, plait_error *err);
void machine_close(machine *self);
/* Starts the backends for a routine, and gives the session its threads and first state. */
plait_status machine_start(machine *self, routine *entry, plait_error *err);
plait_status machine_reset(machine *self, plait_error *err);
/* Gives a variable tensor this shape, and its first value. */
plait_status machine_reset_variable(machine *self, int32_t state, live_tensor shape,
                                    plait_error *err);
/* Fails if the run has been cancelled or has passed its deadline. */
plait_status machine_check_stop(machine *self, plait_error *err);
/* As plait_run.overdue, for a run whose `cancel` is a machine's. */
bool machine_overdue(const plait_run *run);

plait_status frame_new(machine *owner, routine *run, frame **made, plait_error *err);
void frame_free(void *freed);
plait_status machine_callee(machine *self, int32_t graph, frame **callee, plait_error *err);

/* The caller has set the inputs: for the first of these only their shapes, else their data too. */

/* Runs the routine's initialisers, and plans and allocates for its first stage. */
plait_status frame_prepare(machine *owner, frame *self, runner **first, plait_error *err);
plait_status frame_run(machine *owner, frame *self, plait_error *err);

/* A tensor that has been computed, or is a constant or a variable. Its value may be on a device. */
plait_status frame_find(machine *owner, frame *self, int32_t tensor, const live_tensor **live,
                        plait_error *err);
/* The same, with its value on the host. */
plait_status frame_fetch(machine *owner, frame *self, int32_t tensor, const live_tensor **live,
                         plait_error *err);

/* What happens at a cut. A failure does not name the node. */

plait_status infer_live_shapes(machine *owner, frame *within, const routine_node *node,
                               plait_error *err);
plait_status run_core_node(machine *owner, frame *within, const routine_node *node,
                           plait_error *err);
plait_status run_table_node(machine *owner, frame *within, const routine_node *node,
                            plait_error *err);

#endif
