/* Movements whose positions are known only during the run. The core has checked them by then. */
#include "simd/ops/view/source.h"

#include "common/movement.h"

static node_values values_of(const cpu_kernel *kernel, const cpu_task *task)
{
    node_values values = { .complete = true };
    for (int32_t i = 0; i < kernel->in_count; i++)
        values.of[i] = cpu_data(task, &kernel->in[i]);
    return values;
}

static plait_status emit(cpu_builder *builder, const cpu_kernel_type *type, const plait_node *node)
{
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_of_whole_operands(builder, type, node, &kernel));
    kernel->splits_itself = true;
    kernel->cycles = builder->costs->move_byte * (double)plait_tensor_bytes(node->out[0]);
    return cpu_emit(builder, kernel);
}

static void run_view(const cpu_kernel *kernel, const cpu_task *task)
{
    const view source = movement_source(kernel->node, values_of(kernel, task).of),
               merged = view_merged(&source);
    const size_t bytes = cpu_element_bytes(kernel->out);
    const cpu_range mine = cpu_task_elements(kernel, task, cpu_copy_grain(&merged, bytes));
    cpu_copy_view(kernel->isa->ukernels, &merged, bytes,
                  cpu_data(task, kernel->out) + mine.first * bytes, cpu_data(task, kernel->in),
                  mine);
}

plait_status cpu_lower_positioned_view(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "rearrange", .run = run_view };
    return emit(builder, &type, node);
}

/* Where an update lands, as grids whose rows are dense. */
static view grids_of(view target)
{
    view v = view_merged(&target);
    if (v.rank == 1 || v.stride[v.rank - 1] != 1)
        view_append(&v, 1, 1);
    v.stride[v.rank - 2] = MAX(v.stride[v.rank - 2], 1);
    return v;
}

/* DILATE and MATRIX_DIAG put their first input on one value. The others put their second on their
 * first. Returns the input that is put there. */
static const cpu_port *lay_background(const cpu_kernel *kernel, const cpu_task *task,
                                      cpu_range elements)
{
    enum { DILATE_VALUE = 2 };
    const plait_op op = kernel->node->op;
    const size_t bytes = cpu_element_bytes(kernel->out), count = elements.end - elements.first;
    char *to = cpu_data(task, kernel->out) + elements.first * bytes;
    if (op == PLAIT_OP_DILATE)
        move_fill(kernel->isa->ukernels->move, to, cpu_data(task, &kernel->in[DILATE_VALUE]), count,
                  bytes);
    if (op == PLAIT_OP_MATRIX_DIAG)
        cpu_fill_zero(kernel->isa, kernel->node->out[0], to, count);
    if (op == PLAIT_OP_DILATE || op == PLAIT_OP_MATRIX_DIAG)
        return &kernel->in[0];
    const char *from = cpu_data(task, kernel->in) + elements.first * bytes;
    if (to != from)
        memcpy(to, from, count * bytes);
    return &kernel->in[1];
}

/* Each part lays its share of the background, and then the update's rows that begin there. A row of
 * several elements lies within one pitch, so it cannot reach into another share. */
static void run_update(const cpu_kernel *kernel, const cpu_task *task)
{
    const move_ukernels *ukernels = kernel->isa->ukernels->move;
    view_cursor grids = { .over =
                              grids_of(movement_target(kernel->node, values_of(kernel, task).of)) };
    grids.over.rank -= 2;
    const size_t *dim = grids.over.dim + grids.over.rank, bytes = cpu_element_bytes(kernel->out),
                 pitch = (size_t)grids.over.stride[grids.over.rank];
    const cpu_range mine = cpu_task_elements(kernel, task, pitch);
    char *to = cpu_data(task, kernel->out);
    if (mine.first >= mine.end)
        return;
    const cpu_port *update = lay_background(kernel, task, mine);
    for (size_t done = 0; done < update->count; done += dim[0] * dim[1]) {
        const size_t start = view_next(&grids);
        cpu_range rows = { 0, dim[0] };
        if (task->parts > 1)
            rows = (cpu_range){ divide_up(mine.first - MIN(mine.first, start), pitch),
                                MIN(divide_up(mine.end - MIN(mine.end, start), pitch), dim[0]) };
        if (rows.first < rows.end)
            ukernels->copy_grid(
                &(grid){ to + (start + rows.first * pitch) * bytes,
                         cpu_data(task, update) + (done + rows.first * dim[1]) * bytes,
                         rows.end - rows.first, dim[1], bytes, pitch * bytes,
                         (ptrdiff_t)(dim[1] * bytes), (ptrdiff_t)bytes });
    }
}

static plait_status lower_update(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "update", .run = run_update };
    return emit(builder, &type, node);
}

static const char *validate_update(const plait_node *node)
{
    return dtype_is_plain(node->in[0]->dtype) ? NULL : CPU_NOT_PLAIN;
}

const cpu_op cpu_update = { validate_update, lower_update };
