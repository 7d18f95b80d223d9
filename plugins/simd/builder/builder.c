#include "simd/builder/builder.h"

#include "common/quant.h"
#include "semantics/operand.h"

bool cpu_line_is_long(size_t pixels, size_t channels)
{
    enum { LEAST_PIXELS = 256, LEAST_ELEMENTS = 1 << 16 };
    return pixels >= LEAST_PIXELS && (uint64_t)pixels * channels >= LEAST_ELEMENTS;
}

size_t cpu_natural_rows(const plait_tensor *tensor)
{
    const int32_t *dim = tensor->dim;
    const bool by_lines =
        tensor->rank == 4 && (dim[1] > 1 || !cpu_line_is_long((size_t)dim[2], (size_t)dim[3]));
    return elements_between(tensor, 0, by_lines ? 2 : tensor->rank - 1);
}

cpu_form cpu_form_of(const plait_tensor *tensor, plait_dtype dtype)
{
    const int32_t zero = quant_is(tensor) ? quant_zero(tensor, 0) : 0;
    if (dtype == tensor->dtype)
        return (cpu_form){ dtype, zero };
    if (dtype == PLAIT_I8 || dtype == PLAIT_U8)
        return (cpu_form){ dtype, dtype == PLAIT_U8 ? zero + 128 : zero - 128 };
    return (cpu_form){ dtype, 0 };
}

plait_status cpu_kernel_new(cpu_builder *builder, const cpu_kernel_type *type,
                            const plait_node *node, int32_t in_count, int32_t out_count,
                            cpu_kernel **kernel)
{
    cpu_kernel *made;
    ARENA_NEW(builder->arena, made, 1, builder->err);
    *made = (cpu_kernel){ .type = type,
                          .node = node,
                          .isa = builder->isa,
                          .in_count = in_count,
                          .out_count = out_count };
    ARENA_NEW(builder->arena, made->in, (size_t)in_count + (size_t)out_count, builder->err);
    made->out = made->in + in_count;
    made->state = arena_alloc(builder->arena, 1, type->state_bytes);
    *kernel = made;
    return made->state ? PLAIT_OK : out_of_memory(builder->err);
}

plait_status cpu_kernel_of_whole_operands(cpu_builder *builder, const cpu_kernel_type *type,
                                          const plait_node *node, cpu_kernel **kernel)
{
    PLAIT_TRY(cpu_kernel_new(builder, type, node, node->in_count, node->out_count, kernel));
    (*kernel)->rows = 1;
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i])
            (*kernel)->in[i] = cpu_read(node->in[i], node->in[i]->dtype, 0);
    for (int32_t i = 0; i < node->out_count; i++)
        (*kernel)->out[i] = cpu_write(node->out[i], false, 0);
    return PLAIT_OK;
}

plait_status cpu_emit(cpu_builder *builder, cpu_kernel *kernel)
{
    assert(kernel->rows > 0);
    *builder->next_kernel = kernel;
    builder->next_kernel = &kernel->next;
    return PLAIT_OK;
}

cpu_port cpu_read(const plait_tensor *tensor, plait_dtype dtype, size_t rows)
{
    assert(!rows || plait_element_count(tensor) % rows == 0);
    return (cpu_port){ tensor, dtype, dtype == CPU_ANY_FORM, .count = plait_element_count(tensor),
                       .rows = rows };
}

cpu_port cpu_write(const plait_tensor *tensor, bool any_form, size_t rows)
{
    return cpu_read(tensor, any_form ? CPU_ANY_FORM : tensor->dtype, rows);
}

plait_status cpu_temporary(cpu_builder *builder, const plait_tensor *like,
                           const plait_tensor **tensor)
{
    cpu_temporary_tensor *made;
    ARENA_NEW(builder->arena, made, 1, builder->err);
    made->tensor = *like;
    made->tensor.index = -1;
    made->tensor.constant = NULL;
    made->tensor.variable = false;
    *tensor = &made->tensor;
    return PLAIT_OK;
}

static void run_copy(const cpu_kernel *kernel, const cpu_task *task)
{
    const size_t count = (task->rows.end - task->rows.first) * (kernel->in->count / kernel->rows);
    const cpu_form from = kernel->in->buffer->form;
    kernel->isa->convert->change_form(cpu_row(task, kernel->out, task->rows.first),
                                      kernel->type == &cpu_conversion ? kernel->out->buffer->form
                                                                      : from,
                                      cpu_row(task, kernel->in, task->rows.first), from, count);
}

const cpu_kernel_type cpu_conversion = { "copy", .run = run_copy };
const cpu_kernel_type cpu_copy = { "copy", .run = run_copy };

plait_status cpu_alias(cpu_builder *builder, const plait_tensor *tensor, const plait_tensor *source,
                       size_t first)
{
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &cpu_copy, NULL, 1, 1, &kernel));
    kernel->rows = tensor->dtype == source->dtype ? cpu_natural_rows(tensor) : 1;
    kernel->cycles = builder->costs->convert_element * (double)plait_element_count(tensor);
    *kernel->in =
        (cpu_port){ source, source->dtype, .first = first,
                    .count = plait_tensor_bytes(tensor) / plait_dtype_bytes(source->dtype, 1),
                    .rows = kernel->rows };
    *kernel->out = cpu_write(tensor, false, kernel->rows);
    return cpu_emit(builder, kernel);
}
