#include "acl_cl/run/instance.h"

#include "acl_cl/device/fork.h"
#include "acl_cl/run/bindings.h"

struct plait_instance {
    arena pool;
    const plait_program *program;
    /* Timing slows every launch, so the queue that does it is made only when first needed. */
    cl_command_queue plain_queue, timed_queue;
    cl_mem *slots; /* Those of bound tensors stay NULL. */
    cl_mem fault_flag, scratch;
    cl_kernel *kernels;
    launcher *launcher;
    bindings *bindings;

    /* The run in progress. */
    cl_command_queue queue;
    const plait_run *run;
    bool downloads_queued;
    cl_int fault; /* 0, or 1 more than the position of a node that met a bad value. */
};

static cl_mem buffer_for(const plait_instance *instance, const launch *call, size_t index)
{
    const kw_argument *argument = &call->kernel->code.arguments[index];
    switch (argument->kind) {
    case KW_TENSOR:
        return instance->slots[instance->program->slots.slot_of[argument->tensor->index]];
    case KW_CONSTANT:
        return call->constants[index];
    case KW_FAULT:
        return instance->fault_flag;
    default:
        return instance->scratch;
    }
}

static plait_status bind_kernel(plait_instance *instance, size_t index, plait_error *err)
{
    const plait_program *program = instance->program;
    const launch *call = &program->launches[index];
    cl_kernel *kernel = &instance->kernels[index];
    PLAIT_TRY(ocl_new_kernel(&instance->pool, call->unit->program, call->function, kernel, err));
    for (cl_uint i = 0; i < call->kernel->code.argument_count; i++) {
        const kw_image image = call->kernel->code.arguments[i].image;
        cl_mem buffer = buffer_for(instance, call, i);
        if (image.quads)
            PLAIT_TRY(ocl_new_image(&instance->pool, program->device->context, buffer, image,
                                    &buffer, err));
        if (buffer)
            PLAIT_TRY(ocl_set_buffer(*kernel, i, buffer, err));
    }
    for (size_t i = 0; i < call->shared->number_count; i++)
        PLAIT_TRY(
            ocl_check(clSetKernelArg(*kernel, (cl_uint)(call->kernel->code.argument_count + i),
                                     sizeof(cl_int), &call->shared->numbers[i]),
                      "set an argument", err));
    return PLAIT_OK;
}

static plait_status fill(plait_instance *instance, plait_error *err)
{
    const plait_program *program = instance->program;
    const plait_device *device = program->device;
    arena *pool = &instance->pool;
    ARENA_NEW(pool, instance->slots, program->slots.count, err);
    ARENA_NEW(pool, instance->kernels, program->kernels.count, err);
    PLAIT_TRY(ocl_new_queue(pool, device->context, device->id, 0, &instance->plain_queue, err));
    for (size_t i = 0; i < program->slots.count; i++)
        if (!program->slots.is_bound[i])
            PLAIT_TRY(ocl_new_buffer(pool, device->context, program->slots.bytes[i],
                                     &instance->slots[i], err));
    if (program->can_fault)
        PLAIT_TRY(
            ocl_new_buffer(pool, device->context, sizeof(cl_int), &instance->fault_flag, err));
    if (program->scratch_bytes)
        PLAIT_TRY(
            ocl_new_buffer(pool, device->context, program->scratch_bytes, &instance->scratch, err));
    const kw_kernel **codes;
    ARENA_NEW(pool, codes, program->kernels.count, err);
    for (size_t i = 0; i < program->kernels.count; i++) {
        codes[i] = &program->kernels.kernels[i].code;
        PLAIT_TRY(bind_kernel(instance, i, err));
    }
    PLAIT_TRY(launcher_new(pool, device, instance->kernels, codes, program->kernels.count,
                           &instance->launcher, err));
    return bindings_new(pool, program, instance->kernels, instance->launcher, &instance->bindings,
                        err);
}

plait_status instance_new(const plait_program *program, plait_instance **instance, plait_error *err)
{
    PLAIT_TRY(fork_check(err));
    arena pool = { 0 };
    ARENA_NEW(&pool, *instance, 1, err);
    **instance = (plait_instance){ pool, .program = program };
    const plait_status status = fill(*instance, err);
    if (status != PLAIT_OK)
        instance_free(*instance);
    return status;
}

void instance_free(plait_instance *instance)
{
    arena_release(&instance->pool);
}

static plait_status download_results(plait_instance *instance, plait_error *err)
{
    instance->downloads_queued = true;
    if (instance->program->can_fault)
        PLAIT_TRY(ocl_check(clEnqueueReadBuffer(instance->queue, instance->fault_flag, CL_FALSE, 0,
                                                sizeof(cl_int), &instance->fault, 0, NULL, NULL),
                            "download a tensor", err));
    return bindings_download(instance->bindings, err);
}

/* A download that blocks would keep the caller from running another partition meanwhile, so it is
 * left for later. */
static plait_status enqueue(plait_instance *instance, const plait_run *run, plait_error *err)
{
    static const cl_int NO_FAULT = 0;
    const plait_program *program = instance->program;
    PLAIT_TRY(bindings_begin_run(instance->bindings, instance->queue, run, err));
    if (program->can_fault)
        PLAIT_TRY(ocl_check(clEnqueueWriteBuffer(instance->queue, instance->fault_flag, CL_FALSE, 0,
                                                 sizeof NO_FAULT, &NO_FAULT, 0, NULL, NULL),
                            "upload a tensor", err));
    PLAIT_TRY(launcher_enqueue(instance->launcher, instance->queue, run, err));
    if (!program->can_fault && bindings_download_unattended(instance->bindings))
        PLAIT_TRY(download_results(instance, err));
    return ocl_check(clFlush(instance->queue), "start a run", err);
}

/* The queue has finished. */
static void end_run(plait_instance *instance)
{
    launcher_end_run(instance->launcher);
    bindings_end_run(instance->bindings);
}

plait_status instance_submit(const plait_program *program, plait_instance *instance,
                             const plait_run *run, plait_error *err)
{
    PLAIT_TRY(fork_check(err));
    const plait_device *device = program->device;
    if (run->step_seconds && !instance->timed_queue)
        PLAIT_TRY(ocl_new_queue(&instance->pool, device->context, device->id,
                                CL_QUEUE_PROFILING_ENABLE, &instance->timed_queue, err));
    instance->queue = run->step_seconds ? instance->timed_queue : instance->plain_queue;
    instance->run = run;
    instance->downloads_queued = false;
    const plait_status status = enqueue(instance, run, err);
    if (status != PLAIT_OK) {
        bindings_abandon(instance->bindings);
        (void)clFinish(instance->queue); /* Transfers already queued still use the run's buffers. */
        end_run(instance);
    }
    return status;
}

static plait_status finish(plait_instance *instance, plait_error *err)
{
    const plait_status queued =
        instance->downloads_queued ? PLAIT_OK : download_results(instance, err);
    if (queued != PLAIT_OK)
        bindings_abandon(instance->bindings);
    const cl_int finished = ocl_await(instance->queue);
    PLAIT_TRY(queued);
    PLAIT_TRY(ocl_check(finished, "finish a run", err));
    PLAIT_TRY(launcher_read_times(instance->launcher, instance->run, err));
    if (!instance->fault)
        return PLAIT_OK;
    const plait_node *node = instance->program->partition->nodes[instance->fault - 1];
    return plait_fail(err, PLAIT_BAD_INPUT, "operator %d (%s): %s", node->index, op_name(node->op),
                      op_of(node->op)->fault(node));
}

plait_status instance_wait(plait_instance *instance, plait_error *err)
{
    PLAIT_TRY(fork_check(err));
    const plait_status status = finish(instance, err);
    end_run(instance);
    return status;
}
