/* Running a program, step by step. */
#include "base/clock.h"
#include "simd/plan/plan.h"

typedef struct job {
    const plait_program *program;
    const plait_run *run;
    const cpu_step *step;
    const char *fault;
} job;

static cpu_task task_of(job *self, int32_t member)
{
    const size_t memory = self->program->lanes_offset + (size_t)member * self->program->lane_bytes;
    return (cpu_task){ .parts = 1,
                       .run = self->run,
                       .lane = (char *)self->run->scratch + memory,
                       .fault = &self->fault };
}

static void run_lane(void *context, int32_t lane, int32_t member)
{
    job *self = context;
    cpu_task task = task_of(self, member);
    cpu_run_lane(self->step, (size_t)lane, &task);
}

static void run_whole(const cpu_step *step, cpu_task *task)
{
    task->scratch = task->lane + step->scratch_offset;
    for (int32_t s = 0; s < step->count; s++) {
        const cpu_stage *stage = step->stages[s];
        task->rows.end = stage->rows;
        stage->type->run(stage, task);
    }
}

plait_status cpu_submit(const plait_program *program, plait_instance *instance,
                        const plait_run *run, plait_error *err)
{
    (void)instance;
    job self = { .program = program, .run = run };
    cpu_task whole = task_of(&self, 0);
    for (int32_t i = 0; i < program->step_count; i++) {
        if (plait_cancelled(run))
            return plait_fail(err, PLAIT_CANCELLED, "the run was cancelled");
        const double began = run->step_seconds ? clock_seconds() : 0;
        self.step = &program->steps[i];
        if (cpu_runs_whole(self.step))
            run_whole(self.step, &whole);
        else if (self.step->lanes == 1)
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
