#include "acl_cl/run/instance.h"

#include "acl_cl/device/fork.h"
#include "acl_cl/device/launcher.h"
#include "acl_cl/device/pinned.h"

struct plait_instance {
    arena pool;
    const plait_program *program;
    /* Timing slows every launch, so the queue that does it is made only when first needed. */
    cl_command_queue plain_queue, timed_queue;
    cl_mem *slots, fault_flag, scratch;
    cl_mem
        *in_use; /* By slot: what the kernels are bound to, which is retained. NULL if unknown. */
    cl_kernel *kernels;
    launcher *launcher;

    /* The run in progress. */
    cl_command_queue queue;
    const plait_run *run;
    bool downloads_queued;
    enum loan { NOT_LENT, LENT, RECALLED } * loans; /* By bound tensor: of its host memory. */
    cl_int fault; /* 0, or 1 more than the position of a node that met a bad value. */
};

static plait_status set_argument(cl_kernel kernel, cl_uint index, cl_mem buffer, plait_error *err)
{
    return ocl_check(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer), "bind a buffer", err);
}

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
        PLAIT_TRY(set_argument(*kernel, i, buffer, err));
    }
    return PLAIT_OK;
}

static plait_status fill(plait_instance *instance, plait_error *err)
{
    const plait_program *program = instance->program;
    const plait_device *device = program->device;
    arena *pool = &instance->pool;
    ARENA_NEW(pool, instance->slots, program->slots.count, err);
    ARENA_NEW(pool, instance->kernels, program->kernels.count, err);
    ARENA_NEW(pool, instance->in_use, program->slots.count, err);
    ARENA_NEW(pool, instance->loans, (size_t)program->kernels.context.bound_count, err);
    PLAIT_TRY(ocl_new_queue(pool, device->context, device->id, 0, &instance->plain_queue, err));
    for (size_t i = 0; i < program->slots.count; i++)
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
    return launcher_new(pool, device, instance->kernels, codes, program->kernels.count,
                        &instance->launcher, err);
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
    for (size_t i = 0; instance->in_use && i < instance->program->slots.count; i++)
        if (instance->in_use[i])
            ocl_release_buffer(instance->in_use[i]);
    arena_release(&instance->pool);
}

static plait_status upload(const plait_instance *instance, cl_mem buffer, const void *data,
                           size_t bytes, plait_error *err)
{
    return ocl_check(
        clEnqueueWriteBuffer(instance->queue, buffer, CL_FALSE, 0, bytes, data, 0, NULL, NULL),
        "upload a tensor", err);
}

static plait_status download(const plait_instance *instance, cl_mem buffer, void *data,
                             size_t bytes, plait_error *err)
{
    return ocl_check(
        clEnqueueReadBuffer(instance->queue, buffer, CL_FALSE, 0, bytes, data, 0, NULL, NULL),
        "download a tensor", err);
}

/* Makes the kernels find a bound tensor in this buffer. */
static plait_status use_buffer(plait_instance *instance, int32_t tensor, cl_mem buffer,
                               plait_error *err)
{
    const plait_program *program = instance->program;
    cl_mem *in_use = &instance->in_use[program->slots.slot_of[tensor]];
    if (*in_use == buffer)
        return PLAIT_OK;
    launcher_forget(instance->launcher);
    if (*in_use)
        ocl_release_buffer(*in_use);
    *in_use = NULL;
    for (size_t k = 0; k < program->kernels.count; k++) {
        const kw_kernel *code = &program->kernels.kernels[k].code;
        for (cl_uint i = 0; i < code->argument_count; i++)
            if (code->arguments[i].tensor && code->arguments[i].tensor->index == tensor)
                PLAIT_TRY(set_argument(instance->kernels[k], i, buffer, err));
    }
    PLAIT_TRY(ocl_check(clRetainMemObject(buffer), "bind a buffer", err));
    *in_use = buffer;
    return PLAIT_OK;
}

/* Where the device shares the host's memory, the kernels work in the session's own buffers. */
static plait_status choose_buffers(plait_instance *instance, const plait_run *run, plait_error *err)
{
    const plait_program *program = instance->program;
    for (int32_t i = 0; i < program->kernels.context.bound_count; i++) {
        const int32_t slot = program->slots.slot_of[i];
        if (slot == NO_SLOT)
            continue;
        cl_mem lent = pinned_lend(program->device, instance->queue, run->buffers[i],
                                  program->slots.bytes[slot]);
        instance->loans[i] = lent ? LENT : NOT_LENT;
        PLAIT_TRY(use_buffer(instance, i, lent ? lent : instance->slots[slot], err));
    }
    return PLAIT_OK;
}

/* It goes on past a failure. */
static cl_int recall_loans(plait_instance *instance)
{
    cl_int worst = CL_SUCCESS;
    for (int32_t i = 0; i < instance->program->kernels.context.bound_count; i++) {
        if (instance->loans[i] != LENT)
            continue;
        const cl_int code = pinned_recall(instance->queue, instance->run->buffers[i]);
        instance->loans[i] = code == CL_SUCCESS ? RECALLED : NOT_LENT;
        worst = code == CL_SUCCESS ? worst : code;
    }
    return worst;
}

/* Copies the bound tensors [first, end) that the kernels touch, but for those that are lent. */
static plait_status transfer(const plait_instance *instance, const plait_run *run, int32_t first,
                             int32_t end, bool to_device, plait_error *err)
{
    const plait_program *program = instance->program;
    for (int32_t i = first; i < end; i++) {
        const int32_t slot = program->slots.slot_of[i];
        if (slot == NO_SLOT || instance->loans[i] != NOT_LENT)
            continue;
        cl_mem buffer = instance->slots[slot];
        const size_t bytes = program->slots.bytes[slot];
        PLAIT_TRY(to_device ? upload(instance, buffer, run->buffers[i], bytes, err)
                            : download(instance, buffer, run->buffers[i], bytes, err));
    }
    return PLAIT_OK;
}

static plait_status download_results(plait_instance *instance, plait_error *err)
{
    const plait_partition *partition = instance->program->partition;
    const int32_t first = partition->input_count;
    instance->downloads_queued = true;
    if (instance->program->can_fault)
        PLAIT_TRY(download(instance, instance->fault_flag, &instance->fault, sizeof(cl_int), err));
    PLAIT_TRY(transfer(instance, instance->run, first,
                       first + partition->variable_count + partition->output_count, false, err));
    return ocl_check(recall_loans(instance), "map a tensor", err);
}

/* Asked to download to memory that is not pinned, a driver may block until the kernels are done.
 * That would keep the caller from running another partition meanwhile, so it is left for later. */
static bool can_download_unattended(const plait_program *program, const plait_run *run)
{
    const plait_partition *partition = program->partition;
    bool pinned = !program->can_fault;
    for (int32_t i = 0; pinned && i < partition->variable_count + partition->output_count; i++)
        pinned = pinned_holds(program->device, run->buffers[partition->input_count + i]);
    return pinned;
}

static plait_status enqueue(plait_instance *instance, const plait_run *run, plait_error *err)
{
    static const cl_int NO_FAULT = 0;
    const plait_program *program = instance->program;
    const plait_partition *partition = program->partition;
    const int32_t read = partition->input_count + partition->variable_count;
    PLAIT_TRY(choose_buffers(instance, run, err));
    PLAIT_TRY(transfer(instance, run, 0, read, true, err));
    if (program->can_fault)
        PLAIT_TRY(upload(instance, instance->fault_flag, &NO_FAULT, sizeof NO_FAULT, err));
    PLAIT_TRY(launcher_enqueue(instance->launcher, instance->queue, run, err));
    if (can_download_unattended(program, run))
        PLAIT_TRY(download_results(instance, err));
    return ocl_check(clFlush(instance->queue), "start a run", err);
}

/* The queue has finished. */
static void end_run(plait_instance *instance)
{
    launcher_end_run(instance->launcher);
    for (int32_t i = 0; i < instance->program->kernels.context.bound_count; i++) {
        if (instance->loans[i] == RECALLED)
            pinned_end_loan(instance->run->buffers[i]);
        instance->loans[i] = NOT_LENT;
    }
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
        (void)recall_loans(instance);
        (void)clFinish(instance->queue); /* Transfers already queued still use the run's buffers. */
        end_run(instance);
    }
    return status;
}

/* clFinish need not tell of a command that failed, but waiting for an event must. */
static cl_int await_queue(cl_command_queue queue)
{
    cl_event done;
    cl_int code = clEnqueueMarkerWithWaitList(queue, 0, NULL, &done);
    if (code == CL_SUCCESS) {
        code = clWaitForEvents(1, &done);
        (void)clReleaseEvent(done);
    }
    if (code != CL_SUCCESS)
        (void)clFinish(queue);
    return code;
}

static plait_status finish(plait_instance *instance, plait_error *err)
{
    const plait_status queued =
        instance->downloads_queued ? PLAIT_OK : download_results(instance, err);
    if (queued != PLAIT_OK)
        (void)recall_loans(instance);
    const cl_int finished = await_queue(instance->queue);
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
