/* One session's use of a stage. */
#ifndef EXEC_RUNNER_H
#define EXEC_RUNNER_H

#include "exec/machine.h"

typedef struct runner_part {
    const partition *partition;
    plait_instance *instance;
    plait_run run;
    void **buffers;
    const live_tensor **mirrored; /* For each bound tensor; NULL unless it has a mirror. */
    plait_resident *residents;
    bool has_mirrors, in_flight;
    /* Profiling: the last run's times, and sums over the runs. */
    double began, *step_seconds;
    double start_sum, seconds_sum, *step_sums;
    uint64_t calls, runs, last_run; /* A loop calls it many times in a run. */
} runner_part;

struct runner {
    arena arena;
    planner *planner;
    stage *stage;
    runner *older;
    runner_part *parts;
    uint64_t runs;
    bool may_pass;           /* See passing.h. */
    uint64_t profile_serial; /* The sums count only if this is the machine's. */
    double seconds_sum;
};

plait_status runner_new(machine *owner, const stage_request *request, runner **made,
                        plait_error *err);
void runner_free(runner *self);

/* Gives the stage's results their shapes and memory, and tells each partition where its tensors
 * are. It holds until the frame or the machine is used for anything else. */
plait_status runner_bind(runner *self, machine *owner, frame *within, plait_error *err);
plait_status runner_run(runner *self, machine *owner, plait_error *err);

#endif
