/* Compiling a partition: fuse, lower, group, prepare, place, and describe the steps. */
#include "simd/ops/ops.h"
#include "simd/schedule/schedule.h"

static plait_status prepare_kernel(cpu_builder *builder, const cpu_step *step, cpu_kernel *kernel)
{
    for (int32_t i = 0; i < kernel->in_count + kernel->out_count; i++) {
        cpu_port *port = &kernel->in[i];
        if (!port->buffer)
            continue;
        const plait_dtype dtype = port->buffer->form.dtype;
        port->first_byte = plait_dtype_bytes(dtype, port->first);
        port->row_bytes = plait_dtype_bytes(dtype, port->count / MAX(port->rows, 1));
        assert(port->first + port->count <= port->buffer->count);
        const bool others_write = step->workers > 1 && port->buffer->writer >= step->first;
        port->has_slack = port->buffer->place == CPU_IN_RING ||
                          (port->buffer->place == CPU_IN_SCRATCH && !others_write);
    }
    builder->isa = kernel->isa;
    return kernel->type->prepare ? kernel->type->prepare(builder, kernel) : PLAIT_OK;
}

static const char *step_name(arena *pool, const cpu_step *step)
{
    size_t bytes = 0;
    for (int32_t s = 0; s < step->count; s++)
        bytes += strlen(step->kernels[s]->type->name) + 1;
    char *const name = arena_alloc(pool, bytes, 1);
    char *end = name;
    for (int32_t s = 0; name && s < step->count; s++) {
        if (s)
            *end++ = '+';
        end = stpcpy(end, step->kernels[s]->type->name);
    }
    return name;
}

/* Sorts the nodes by kernel, by counting, and gives each step its run of them. */
static plait_status describe_steps(cpu_builder *builder, const plait_program *program,
                                   plait_program_info *info)
{
    const int32_t node_count = builder->partition->node_count;
    int32_t *nodes, *starts;
    plait_step *steps;
    ARENA_NEW(builder->arena, steps, (size_t)program->step_count, builder->err);
    ARENA_NEW(builder->arena, nodes, (size_t)node_count, builder->err);
    /* Views that nothing reads make no kernel, and their nodes still count as the first one's. */
    ARENA_NEW(builder->temporary, starts, (size_t)MAX(builder->kernel_count, 1) + 2, builder->err);
    for (int32_t i = 0; i < node_count; i++)
        starts[builder->kernel_of_node[i] + 2]++;
    for (int32_t s = 0; s < builder->kernel_count; s++)
        starts[s + 2] += starts[s + 1];
    for (int32_t i = 0; i < node_count; i++)
        nodes[starts[builder->kernel_of_node[i] + 1]++] = i;
    for (int32_t i = 0; i < program->step_count; i++) {
        const cpu_step *step = &program->steps[i];
        const int32_t first = starts[step->first], end = starts[step->first + step->count];
        steps[i] = (plait_step){ sizeof *steps, step_name(builder->arena, step), end - first,
                                 nodes + first, NULL };
        if (!steps[i].name)
            return out_of_memory(builder->err);
    }
    info->step_count = program->step_count;
    info->steps = steps;
    return PLAIT_OK;
}

static plait_status lower(cpu_builder *builder)
{
    const plait_partition *given = builder->partition;
    const int32_t *positions = NULL;
    if (cpu_may_halve(builder))
        PLAIT_TRY(cpu_family_here.halve(builder, &positions));
    PLAIT_TRY(cpu_fuse(builder, cpu_ops));
    PLAIT_TRY(cpu_lower(builder));
    for (int32_t i = 0; positions && i < given->node_count; i++)
        builder->kernel_of_node[i] = builder->kernel_of_node[positions[i]];
    builder->partition = given;
    return PLAIT_OK;
}

static plait_status build(cpu_builder *builder, plait_program *program, plait_program_info *info)
{
    PLAIT_TRY(lower(builder));
    PLAIT_TRY(cpu_group(builder, program));
    for (int32_t i = 0; i < program->step_count; i++)
        cpu_size_bands(&program->steps[i]);
    for (int32_t s = 0; s < builder->kernel_count; s++)
        builder->unpacked_bytes += builder->kernels[s]->weight_bytes;
    for (const cpu_step *step = program->steps; step < program->steps + program->step_count; step++)
        for (int32_t s = 0; s < step->count; s++)
            PLAIT_TRY(prepare_kernel(builder, step, step->kernels[s]));
    PLAIT_TRY(cpu_place_buffers(builder, program, &info->scratch_bytes));
    return describe_steps(builder, program, info);
}

plait_status cpu_compile(plait_device *device, const plait_partition *partition,
                         plait_program **program, plait_program_info *info, plait_error *err)
{
    arena lasting = { 0 }, temporary = { 0 };
    ARENA_NEW(&lasting, *program, 1, err);
    (*program)->arena = lasting;
    cpu_builder builder = { .device = device,
                            .isa = device->isa,
                            .costs = device->costs,
                            .partition = partition,
                            .arena = &(*program)->arena,
                            .temporary = &temporary,
                            .err = err };
    const plait_status status = build(&builder, *program, info);
    arena_release(&temporary);
    if (status != PLAIT_OK)
        cpu_release(*program);
    return status;
}

void cpu_release(plait_program *program)
{
    arena_release(&program->arena);
}
