#include "acl_cl/run/program.h"

#include "acl_cl/device/constants.h"

static plait_status name_function(plait_program *program, size_t index, plait_error *err)
{
    launch *own = &program->launches[index];
    own->function = arena_format(&program->pool, "%s_%zu", own->kernel->stem, index);
    if (!own->function)
        return out_of_memory(err);
    program->steps[index].source = arena_format(
        &program->pool, "%s__attribute__((reqd_work_group_size(%zu, 1, 1)))\nkernel void %s%s\n",
        program->device->features.preamble, own->kernel->code.group_size, own->function,
        own->shared->text);
    return program->steps[index].source ? PLAIT_OK : out_of_memory(err);
}

/* Starting a program is slow, at 0.6 s on PoCL, so there are several only where threads help. */
static void assign_unit(plait_program *program, launch *call, size_t earlier_functions)
{
    const size_t unit =
        earlier_functions % (program->device->builds_side_by_side ? MAX_BUILD_UNITS : 1);
    program->unit_count = MAX(program->unit_count, unit + 1);
    call->unit = &program->units[unit];
}

static plait_status list_launches(plait_program *program, plait_error *err)
{
    const kernel_list *list = &program->kernels;
    ARENA_NEW(&program->pool, program->launches, list->count, err);
    ARENA_NEW(&program->pool, program->steps, list->count, err);
    shared_kernel *shared;
    PLAIT_TRY(share_kernels(&program->pool, list, &shared, err));
    for (size_t i = 0, functions = 0; i < list->count; i++) {
        const written_kernel *kernel = &list->kernels[i];
        const size_t original = shared[i].original;
        const launch *first = &program->launches[original];
        program->launches[i] =
            (launch){ kernel, &shared[i], first->function, first->unit, original == i };
        program->steps[i] =
            (plait_step){ sizeof(plait_step), kernel->label, (int32_t)kernel->code.node_count,
                          kernel->code.nodes, program->steps[original].source };
        if (original == i) {
            assign_unit(program, &program->launches[i], functions++);
            PLAIT_TRY(name_function(program, i, err));
        }
    }
    return PLAIT_OK;
}

static const char *source_for(const plait_program *program, size_t index, const build_unit *unit)
{
    const launch *call = &program->launches[index];
    return call->is_original && call->unit == unit ? program->steps[index].source : "";
}

static plait_status join_sources(plait_program *program, build_unit *unit, plait_error *err)
{
    size_t bytes = 1;
    for (size_t i = 0; i < program->kernels.count; i++)
        bytes += strlen(source_for(program, i, unit));
    char *end;
    ARENA_NEW(&program->pool, end, bytes, err);
    unit->source = end;
    for (size_t i = 0; i < program->kernels.count; i++)
        end = stpcpy(end, source_for(program, i, unit));
    return PLAIT_OK;
}

/* Lowers `fitting` if the kernel cannot run its own work-groups. */
static plait_status check_group_size(const plait_program *program, const launch *call,
                                     size_t *fitting, plait_error *err)
{
    arena scratch = { 0 };
    cl_kernel kernel;
    size_t most = 0;
    PLAIT_TRY(ocl_new_kernel(&scratch, call->unit->program, call->function, &kernel, err));
    const cl_int code = clGetKernelWorkGroupInfo(
        kernel, program->device->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
    arena_release(&scratch);
    PLAIT_TRY(ocl_check(code, "describe a kernel", err));
    if (most < call->kernel->code.group_size)
        *fitting = MIN(*fitting, most);
    return PLAIT_OK;
}

static plait_status check_group_sizes(const plait_program *program, size_t *fitting,
                                      plait_error *err)
{
    *fitting = SIZE_MAX;
    for (size_t i = 0; i < program->kernels.count && !program->device->honours_group_size; i++)
        if (program->launches[i].is_original)
            PLAIT_TRY(check_group_size(program, &program->launches[i], fitting, err));
    if (*fitting == SIZE_MAX)
        return PLAIT_OK;
    return plait_fail(err, PLAIT_OVER_LIMIT, "a kernel runs at most %zu work-items in a group",
                      *fitting);
}

static plait_status build_kernels(plait_program *program, bool use_cache, plait_error *err)
{
    const plait_device *device = program->device;
    for (size_t i = 0; i < program->unit_count; i++)
        PLAIT_TRY(join_sources(program, &program->units[i], err));
    return build_programs(device, &program->pool, program->units, program->unit_count, use_cache,
                          err);
}

static plait_status upload_constants(plait_program *program, launch *call, plait_error *err)
{
    const kw_kernel *code = &call->kernel->code;
    program->scratch_bytes = MAX(program->scratch_bytes, code->scratch_bytes);
    ARENA_NEW(&program->pool, call->constants, code->argument_count, err);
    for (size_t i = 0; i < code->argument_count; i++) {
        program->can_fault |= code->arguments[i].kind == KW_FAULT;
        if (code->arguments[i].kind == KW_CONSTANT)
            PLAIT_TRY(constant_buffer(program->device, program->partition->weights,
                                      &code->arguments[i].constant, &call->constants[i], err));
    }
    return PLAIT_OK;
}

static plait_status fill(plait_program *program, const fusion_input *input, bool use_cache,
                         plait_error *err)
{
    arena *pool = &program->pool;
    PLAIT_TRY(write_kernels(pool, input, &program->kernels, err));
    PLAIT_TRY(plan_slots(pool, program->partition, &program->kernels, &program->slots, err));
    for (size_t i = 0; i < program->slots.count; i++)
        if (program->slots.bytes[i] > program->device->largest_buffer)
            return plait_fail(err, PLAIT_UNSUPPORTED,
                              "a tensor of %zu bytes is more than the device allows in one buffer",
                              program->slots.bytes[i]);
    PLAIT_TRY(list_launches(program, err));
    PLAIT_TRY(build_kernels(program, use_cache, err));
    PLAIT_TRY(check_group_sizes(program, &input->cache->fitting_group_size, err));
    for (size_t i = 0; i < program->kernels.count; i++)
        PLAIT_TRY(upload_constants(program, &program->launches[i], err));
    /* A blocking write frees only its source, and instances read through other queues. */
    return ocl_check(clFinish(program->device->queue), "upload constants", err);
}

plait_status program_new(const fusion_input *input, bool use_cache, plait_program **program,
                         plait_error *err)
{
    arena pool = { 0 };
    ARENA_NEW(&pool, *program, 1, err);
    **program = (plait_program){ pool, input->cache->device, .partition = input->partition };
    const plait_status status = fill(*program, input, use_cache, err);
    if (status != PLAIT_OK)
        program_free(*program);
    return status;
}

void program_free(plait_program *program)
{
    arena_release(&program->pool);
}
