/* Running a program, step by step. */
#include "base/clock.h"
#include "simd/plan/plan.h"

typedef struct job {
    const plait_program *program;
    const plait_run *run;
    const cpu_step *step;
    const char *fault;
} job;

static void run_lane(void *context, int32_t lane, int32_t member)
{
    job *self = context;
    const size_t memory = self->program->lanes_offset + (size_t)member * self->program->lane_bytes;
    cpu_task task = { .run = self->run,
                      .lane = (char *)self->run->scratch + memory,
                      .fault = &self->fault };
    cpu_run_lane(self->step, (size_t)lane, &task);
}

plait_status cpu_submit(const plait_program *program, plait_instance *instance,
                        const plait_run *run, plait_error *err)
{
    (void)instance;
    job self = { .program = program, .run = run };
    for (int32_t i = 0; i < program->step_count; i++) {
        if (plait_cancelled(run))
            return plait_fail(err, PLAIT_CANCELLED, "the run was cancelled");
        const double began = run->step_seconds ? clock_seconds() : 0;
        self.step = &program->steps[i];
        if (self.step->lanes == 1)
            run_lane(&self, 0, 0);
        else
            run->team->run(run->team, (int32_t)self.step->lanes, run_lane, &self);
        if (run->step_seconds)
            run->step_seconds[i] = clock_seconds() - began;
        if (self.fault)
            return plait_fail(err, PLAIT_BAD_INPUT, "%s", self.fault);
    }
    return PLAIT_OK;
}
