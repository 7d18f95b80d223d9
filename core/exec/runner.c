#include "exec/runner.h"

#include "base/clock.h"

#include <stdlib.h>

/* Larger values are compared on each run for too little gain. */
enum { MAX_SPECIALISED_BYTES = 128 };

static plait_status open_part(runner *self, runner_part *part, machine *owner, plait_error *err)
{
    const program *compiled = &part->partition->program;
    ARENA_NEW(&self->arena, part->buffers, (size_t)compiled->bound_count, err);
    ARENA_NEW(&self->arena, part->mirrored, (size_t)compiled->bound_count, err);
    ARENA_NEW(&self->arena, part->residents, (size_t)compiled->bound_count, err);
    ARENA_NEW(&self->arena, part->step_seconds, 2 * (size_t)compiled->info.step_count + 1, err);
    part->step_sums = part->step_seconds + compiled->info.step_count;
    part->run = (plait_run){ .size = sizeof part->run,
                             .buffers = part->buffers,
                             .team = owner->team,
                             .cancel = &owner->cancel };
    return program_instantiate(compiled, &self->arena, &part->instance, err);
}

static plait_status open_runner(runner *self, machine *owner, const stage_request *request,
                                plait_error *err)
{
    PLAIT_TRY(planner_hold(owner->planner, request, &self->stage, err));
    owner->allocator = planner_allocator(owner->planner);
    ARENA_NEW(&self->arena, self->parts, (size_t)self->stage->partition_count, err);
    for (int32_t i = 0; i < self->stage->partition_count; i++) {
        self->parts[i].partition = &self->stage->partitions[i];
        PLAIT_TRY(open_part(self, &self->parts[i], owner, err));
    }
    return PLAIT_OK;
}

plait_status runner_new(machine *owner, const stage_request *request, runner **made,
                        plait_error *err)
{
    runner *self = calloc(1, sizeof *self);
    if (!self)
        return out_of_memory(err);
    self->planner = owner->planner;
    const plait_status status = open_runner(self, owner, request, err);
    if (status)
        runner_free(self);
    else
        *made = self;
    return status;
}

void runner_free(runner *self)
{
    arena_release(&self->arena);
    if (self->stage)
        planner_let_go(self->planner, self->stage);
    free(self);
}

/* The input that a loop's body may overwrite with this result, or NULL. */
static const live_tensor *overwritten_input(const stage *planned, const draft_value *value,
                                            const frame *within)
{
    const bool is_whole = !cursor_slot(planned->draft.begin) && planned->draft.exit == EXIT_RETURN;
    if (!within->loop.tensors || !is_whole || value->tensor.dtype == PLAIT_STRING)
        return NULL;
    const int32_t input = stage_updated_input(planned, value->origin);
    if (input < 0 || within->routine->out.at[input] != value->origin)
        return NULL;
    const live_tensor *given = &within->tensors.live[input];
    return given->data == within->loop.tensors->cells[within->loop.carried[input]].own.data ? given
                                                                                            : NULL;
}

static plait_status bind_export(const stage *planned, const draft_value *value, frame *within,
                                plait_error *err)
{
    const plait_tensor *tensor = &value->tensor;
    store *tensors = &within->tensors;
    if (tensor->constant) {
        PLAIT_TRY(store_constant(tensors, value->origin, tensor, err));
        tensors->live[value->origin].from_shapes =
            tensor->dtype != PLAIT_STRING && plait_tensor_bytes(tensor) <= MAX_SPECIALISED_BYTES;
        return PLAIT_OK;
    }
    const live_tensor *overwritten = overwritten_input(planned, value, within);
    if (overwritten) {
        tensors->live[value->origin] = *overwritten;
        return PLAIT_OK;
    }
    const backend *writer = planned->nodes[value->writer->number].backend;
    return store_reserve(tensors, value->origin, live_like(tensor),
                         writer->plugin.allocate ? writer : NULL, err);
}

/* A device that reads or writes the arena, and offers memory that is faster for that; or NULL. */
static const backend *arena_allocator(const stage *planned)
{
    for (int32_t p = 0; p < planned->partition_count; p++) {
        const partition *part = &planned->partitions[p];
        for (int32_t i = 0; part->backend->plugin.allocate && i < part->program.bound_count; i++)
            if (part->bound[i].space == IN_ARENA)
                return part->backend;
    }
    return NULL;
}

static void bind_part(runner_part *part, const machine *owner, const frame *within)
{
    char *const base = owner->memory.data;
    part->run.scratch = base + part->partition->scratch_offset;
    part->has_mirrors = false;
    for (int32_t i = 0; i < part->partition->program.bound_count; i++) {
        const location where = part->partition->bound[i];
        const store *holder = where.space == IN_STATE ? &owner->states : &within->tensors;
        const live_tensor *live = where.space == IN_ARENA ? NULL : &holder->live[where.at];
        part->buffers[i] = live ? live->data : base + where.at;
        part->mirrored[i] = live && live->mirror ? live : NULL;
        part->residents[i] = (plait_resident){ 0 };
        part->has_mirrors |= part->mirrored[i] != NULL;
    }
    const bool takes_them = part->partition->backend->plugin.buffer_calls != NULL;
    part->run.residents = part->has_mirrors && takes_them ? part->residents : NULL;
}

plait_status runner_bind(runner *self, machine *owner, frame *within, plait_error *err)
{
    const stage *planned = self->stage;
    for (int32_t i = 0; i < planned->export_count; i++)
        PLAIT_TRY(bind_export(planned, planned->exports[i], within, err));
    PLAIT_TRY(buffer_reserve(&owner->memory, planned->arena_bytes, arena_allocator(planned),
                             &owner->budget, err));
    for (int32_t i = 0; i < planned->partition_count; i++)
        bind_part(&self->parts[i], owner, within);
    return PLAIT_OK;
}

static void forget_old_times(runner *self, const machine *owner)
{
    if (self->profile_serial == owner->profile_serial)
        return;
    self->profile_serial = owner->profile_serial;
    self->seconds_sum = 0;
    for (runner_part *part = self->parts; part < self->parts + self->stage->partition_count;
         part++) {
        part->start_sum = part->seconds_sum = 0;
        part->calls = part->runs = 0;
        memset(part->step_sums, 0,
               (size_t)part->partition->program.info.step_count * sizeof(double));
    }
}

static void record_times(runner_part *part, const machine *owner)
{
    if (!part->calls++ || part->last_run != owner->profiled_runs) {
        part->start_sum += part->began - owner->run_began;
        part->last_run = owner->profiled_runs;
        part->runs++;
    }
    part->seconds_sum += clock_seconds() - part->began;
    for (int32_t i = 0; i < part->partition->program.info.step_count; i++) {
        part->step_sums[i] += part->step_seconds[i];
        part->step_seconds[i] = 0;
    }
}

static access_kind access_of(const runner_part *part, int32_t tensor)
{
    const plait_partition *given = &part->partition->program.partition;
    if (tensor < given->input_count)
        return ACCESS_READ;
    return tensor < given->input_count + given->variable_count ? ACCESS_UPDATE : ACCESS_WRITE;
}

static plait_status lend_mirrors(runner_part *part, plait_error *err)
{
    for (int32_t i = 0; part->has_mirrors && i < part->partition->program.bound_count; i++)
        if (part->mirrored[i])
            PLAIT_TRY(live_lend(part->mirrored[i], part->partition->backend, access_of(part, i),
                                &part->residents[i], err));
    return PLAIT_OK;
}

static void take_back_mirrors(const runner_part *part, bool succeeded)
{
    for (int32_t i = 0; part->has_mirrors && i < part->partition->program.bound_count; i++)
        if (part->mirrored[i])
            live_take_back(part->mirrored[i], access_of(part, i), part->residents[i], succeeded);
}

static plait_status submit(runner_part *part, const machine *owner, plait_error *err)
{
    const program *compiled = &part->partition->program;
    const plait_plugin *plugin = &compiled->backend->plugin;
    part->run.step_seconds = owner->profiling ? part->step_seconds : NULL;
    part->run.overdue = owner->deadline || owner->interrupt ? machine_overdue : NULL;
    if (owner->profiling)
        part->began = clock_seconds();
    PLAIT_TRY(lend_mirrors(part, err));
    const plait_status status = plugin->submit(compiled->compiled, part->instance, &part->run, err);
    if (status || !plugin->wait)
        take_back_mirrors(part, !status);
    if (status)
        return program_blame(compiled, status, err);
    part->in_flight = plugin->wait != NULL;
    if (owner->profiling && !part->in_flight)
        record_times(part, owner);
    return PLAIT_OK;
}

static plait_status await(runner_part *part, const machine *owner, plait_error *err)
{
    const program *compiled = &part->partition->program;
    part->in_flight = false;
    const plait_status status = compiled->backend->plugin.wait(part->instance, err);
    take_back_mirrors(part, !status);
    if (owner->profiling)
        record_times(part, owner);
    return status ? program_blame(compiled, status, err) : PLAIT_OK;
}

static bool is_asynchronous(const runner_part *part)
{
    return part->partition->backend->plugin.wait != NULL;
}

/* Devices start first, so that they work while this thread does. Each is awaited whatever fails. */
static plait_status run_wave(runner_part *first, runner_part *end, machine *owner, plait_error *err)
{
    plait_status status = machine_check_stop(owner, err);
    for (runner_part *part = first; part < end && !status; part++)
        if (is_asynchronous(part))
            status = submit(part, owner, err);
    for (runner_part *part = first; part < end && !status; part++)
        if (!is_asynchronous(part))
            status = submit(part, owner, err);
    for (runner_part *part = first; part < end; part++) {
        plait_error ignored;
        if (part->in_flight && status)
            (void)await(part, owner, &ignored);
        else if (part->in_flight)
            status = await(part, owner, err);
    }
    if (status == PLAIT_CANCELLED) /* A plugin cannot tell a deadline from a cancellation. */
        PLAIT_TRY(machine_check_stop(owner, err));
    return status;
}

typedef struct stage_run {
    runner *runner;
    machine *owner;
} stage_run;

static plait_status run_waves(void *context, plait_error *err)
{
    const stage_run *job = context;
    runner *self = job->runner;
    runner_part *const last = self->parts + self->stage->partition_count;
    for (runner_part *first = self->parts, *end = first; first < last; first = end) {
        while (end < last && end->partition->wave == first->partition->wave)
            end++;
        PLAIT_TRY(run_wave(first, end, job->owner, err));
    }
    return PLAIT_OK;
}

static plait_status run_stage(runner *self, machine *owner, plait_error *err)
{
    stage_run job = { self, owner };
    if (self->stage->reads_file)
        return held_files_read(self->planner->lowered.module->held, run_waves, &job, err);
    return run_waves(&job, err);
}

plait_status runner_run(runner *self, machine *owner, plait_error *err)
{
    self->runs++;
    if (!owner->profiling)
        return run_stage(self, owner, err);
    forget_old_times(self, owner);
    const double began = clock_seconds();
    const plait_status status = run_stage(self, owner, err);
    const double seconds = clock_seconds() - began;
    self->seconds_sum += seconds;
    owner->stage_seconds += seconds;
    return status;
}
