#include "acl_cl/device/launcher.h"

#include "acl_cl/device/recording.h"
#include "acl_cl/writer/pacing.h"

/* The first flush comes early, so that the device works while the rest is being queued. */
enum { FIRST_FLUSH_LAUNCHES = 2 };
/* Recording waits for a run whose arguments are those of the one before. */
enum { RUNS_BEFORE_RECORDING = 1 };

typedef struct batch {
    size_t first, count;
    double seconds;
    const recording *recorded; /* Or NULL. */
} batch;

struct launcher {
    const plait_device *device;
    ocl_launch *launches;
    size_t *step_of; /* By launch. */
    size_t launch_count, step_count;
    batch *batches;
    size_t batch_count;

    arena recordings;
    size_t unchanged_runs;

    cl_event *events; /* Of the run in progress, by launch. */
    size_t event_count;
};

static void add_launch(launcher *self, ocl_launch launch, size_t step, double seconds)
{
    const double allowed = kw_submission_seconds(&self->device->limits);
    if (!self->batch_count || self->batches[self->batch_count - 1].seconds + seconds > allowed)
        self->batches[self->batch_count++].first = self->launch_count;
    batch *last = &self->batches[self->batch_count - 1];
    last->count++;
    last->seconds += seconds;
    self->step_of[self->launch_count] = step;
    self->launches[self->launch_count++] = launch;
}

static void add_step(launcher *self, cl_kernel kernel, const kw_kernel *code)
{
    const kw_pacing *pacing = &code->pacing;
    const size_t size = code->group_size;
    for (size_t turn = 0; turn < pacing->turns; turn++) {
        for (size_t first = 0; first < code->group_count; first += pacing->launch_groups) {
            const size_t groups = MIN(pacing->launch_groups, code->group_count - first);
            const size_t offset = (turn * code->group_count + first) * size;
            add_launch(self, (ocl_launch){ kernel, offset, groups * size, size }, self->step_count,
                       pacing->launch_seconds);
        }
    }
    self->step_count++;
}

static void release(void *self)
{
    launcher_forget(self);
}

plait_status launcher_new(arena *pool, const plait_device *device, const cl_kernel *kernels,
                          const kw_kernel *const *codes, size_t count, launcher **made,
                          plait_error *err)
{
    size_t launches = 0;
    for (size_t i = 0; i < count; i++)
        launches += codes[i]->pacing.turns *
                    divide_up(codes[i]->group_count, MAX(codes[i]->pacing.launch_groups, 1));
    launcher *self;
    ARENA_NEW(pool, self, 1, err);
    ARENA_NEW(pool, self->launches, launches, err);
    ARENA_NEW(pool, self->step_of, launches, err);
    ARENA_NEW(pool, self->batches, launches, err);
    ARENA_NEW(pool, self->events, launches, err);
    self->device = device;
    for (size_t i = 0; i < count; i++)
        add_step(self, kernels[i], codes[i]);
    *made = self;
    return arena_adopt(pool, self, release, err);
}

void launcher_forget(launcher *self)
{
    for (size_t i = 0; i < self->batch_count; i++)
        self->batches[i].recorded = NULL;
    arena_release(&self->recordings);
    self->unchanged_runs = 0;
}

static void record_batches(launcher *self, cl_command_queue queue)
{
    for (batch *each = self->batches; each < self->batches + self->batch_count; each++)
        if (each->count > 1)
            each->recorded = recording_new(&self->recordings, self->device, queue,
                                           &self->launches[each->first], each->count);
}

static plait_status check_cancelled(const plait_run *run, plait_error *err)
{
    return plait_cancelled(run) ? plait_fail(err, PLAIT_CANCELLED, "the run was cancelled")
                                : PLAIT_OK;
}

static plait_status flush(cl_command_queue queue, plait_error *err)
{
    return ocl_check(clFlush(queue), "start a run", err);
}

static bool flushes_after(const launcher *self, size_t launches)
{
    const size_t interval = self->device->family->flush_launches;
    return interval && launches % interval == FIRST_FLUSH_LAUNCHES;
}

static plait_status enqueue_batch(launcher *self, const batch *next, cl_command_queue queue,
                                  const plait_run *run, plait_error *err)
{
    PLAIT_TRY(check_cancelled(run, err));
    if (!run->step_seconds && next->recorded && recording_replay(next->recorded))
        return PLAIT_OK;
    for (size_t i = next->first; i < next->first + next->count; i++) {
        if (i > next->first && flushes_after(self, i))
            PLAIT_TRY(flush(queue, err));
        PLAIT_TRY(check_cancelled(run, err));
        cl_event *event = run->step_seconds ? &self->events[i] : NULL;
        PLAIT_TRY(
            ocl_check(launch_enqueue(&self->launches[i], queue, event), "launch a kernel", err));
        self->event_count += event != NULL;
    }
    return PLAIT_OK;
}

plait_status launcher_enqueue(launcher *self, cl_command_queue queue, const plait_run *run,
                              plait_error *err)
{
    if (!run->step_seconds && self->unchanged_runs++ == RUNS_BEFORE_RECORDING &&
        recording_is_offered(self->device))
        record_batches(self, queue);
    for (size_t i = 0; i < self->batch_count; i++) {
        if (i > 0)
            PLAIT_TRY(flush(queue, err));
        PLAIT_TRY(enqueue_batch(self, &self->batches[i], queue, run, err));
    }
    return PLAIT_OK;
}

static plait_status read_time(cl_event event, cl_profiling_info which, cl_ulong *nanoseconds,
                              plait_error *err)
{
    return ocl_check(clGetEventProfilingInfo(event, which, sizeof *nanoseconds, nanoseconds, NULL),
                     "time a kernel", err);
}

plait_status launcher_read_times(const launcher *self, const plait_run *run, plait_error *err)
{
    for (size_t step = 0; run->step_seconds && step < self->step_count; step++)
        run->step_seconds[step] = 0;
    for (size_t i = 0; run->step_seconds && i < self->event_count; i++) {
        cl_ulong start, end;
        PLAIT_TRY(read_time(self->events[i], CL_PROFILING_COMMAND_START, &start, err));
        PLAIT_TRY(read_time(self->events[i], CL_PROFILING_COMMAND_END, &end, err));
        run->step_seconds[self->step_of[i]] += (double)(end - start) * 1e-9;
    }
    return PLAIT_OK;
}

void launcher_end_run(launcher *self)
{
    while (self->event_count)
        (void)clReleaseEvent(self->events[--self->event_count]);
}
