/* Running a program. The team wakes once, and meets at a barrier only around shared steps. */
#include "base/clock.h"
#include "simd/plan/plan.h"

typedef struct job {
    const plait_program *program;
    const plait_run *run;
    const char *fault;
    bool cancelled;
} job;

static void run_step(job *self, const cpu_step *step, size_t member, size_t members, cpu_task *task)
{
    if (plait_cancelled(self->run)) {
        __atomic_store_n(&self->cancelled, true, __ATOMIC_RELAXED);
        return;
    }
    for (size_t lane = member; lane < step->lanes; lane += members)
        cpu_run_lane(step, lane, task);
}

/* After a cancellation the members skip their work, but all still pass every barrier. */
static void work(void *context, int32_t member, int32_t members)
{
    job *self = context;
    const plait_program *program = self->program;
    const plait_run *run = self->run;
    cpu_task task = { .run = run,
                      .lane = (char *)run->scratch + program->lanes_offset +
                              (size_t)member * program->lane_bytes,
                      .fault = &self->fault };
    const bool times = run->step_seconds && member == 0;
    double began = times ? clock_seconds() : 0;
    for (int32_t i = 0; i < program->step_count; i++) {
        const cpu_step *step = &program->steps[i];
        run_step(self, step, (size_t)member, (size_t)members, &task);
        if (members > 1 && i + 1 < program->step_count && (step->lanes > 1 || step[1].lanes > 1))
            run->team->barrier(run->team);
        if (times) {
            const double now = clock_seconds();
            run->step_seconds[i] = now - began;
            began = now;
        }
    }
}

plait_status cpu_submit(const plait_program *program, plait_instance *instance,
                        const plait_run *run, plait_error *err)
{
    (void)instance;
    job self = { .program = program, .run = run };
    if (program->lanes == 1)
        work(&self, 0, 1);
    else
        run->team->run(run->team, (int32_t)program->lanes, work, &self);
    if (self.cancelled)
        return plait_fail(err, PLAIT_CANCELLED, "the run was cancelled");
    return self.fault ? plait_fail(err, PLAIT_BAD_INPUT, "%s", self.fault) : PLAIT_OK;
}
