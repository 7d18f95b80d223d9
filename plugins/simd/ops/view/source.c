#include "simd/ops/view/source.h"

#include "common/movement.h"
#include "semantics/operand.h"

bool cpu_keeps_meaning(const plait_node *node)
{
    const plait_tensor *x = node->in[0], *y = node->out[0];
    return x->dtype == y->dtype && quant_is(x) == quant_is(y) &&
           quant_zero(x, 0) == quant_zero(y, 0);
}

cpu_source cpu_source_whole(const plait_tensor *tensor)
{
    return (cpu_source){ tensor, { 1, { plait_element_count(tensor) }, { 1 }, 0 } };
}

const plait_node *cpu_look_back(const cpu_builder *builder, cpu_source *source)
{
    if (!cpu_is_deferred(builder, source->tensor))
        return NULL;
    const plait_node *node = cpu_producer(builder, source->tensor);
    if (movement_has_source(node->op)) {
        const view inner = movement_source(node, constant_values(node).of);
        if (!view_compose(&source->over, &inner, &source->over))
            return NULL;
    } else if (!movement_is_copy(node->op)) {
        return NULL;
    }
    source->tensor = node->in[0];
    return node;
}

void cpu_trace(cpu_builder *builder, cpu_source *source, cpu_view_test *suits, const void *context)
{
    for (cpu_source ahead = *source; cpu_look_back(builder, &ahead);)
        while (source->tensor != ahead.tensor && (!suits || suits(&ahead.over, context)))
            cpu_inline(builder, cpu_look_back(builder, source));
}

/* Where each element of a transposition's input lands. */
static view transposed_back(const plait_node *node)
{
    const view whole = view_whole(node->out[0]);
    view back = whole;
    for (int axis = 0; axis < whole.rank; axis++) {
        const int64_t entry = index_at(node->in[1], node->in[1]->constant->data, (size_t)axis);
        back.dim[axis_from_start(entry, whole.rank)] = whole.dim[axis];
        back.stride[axis_from_start(entry, whole.rank)] = whole.stride[axis];
    }
    return back;
}

void cpu_trace_forward(cpu_builder *builder, cpu_source *target, cpu_view_test *suits,
                       const void *context)
{
    const plait_node *node;
    while ((node = cpu_sole_reader(builder, target->tensor)) && node->in[0] == target->tensor) {
        const bool turns = node->op == PLAIT_OP_TRANSPOSE;
        if (!(turns ? constant_values(node).complete : movement_is_copy(node->op)) ||
            !cpu_keeps_meaning(node))
            return;
        const view landing = turns ? transposed_back(node) : view_whole(node->out[0]);
        cpu_source ahead = { .tensor = node->out[0] };
        if (!view_compose(&target->over, &landing, &ahead.over) || !suits(&ahead.over, context))
            return;
        cpu_absorb(builder, node);
        *target = ahead;
    }
}

static bool keeps_rows(const cpu_source *source, size_t rows)
{
    const size_t count = plait_element_count(source->tensor),
                 length = view_count(&source->over) / rows;
    if (source->over.rank == 1 && source->over.stride[0] == 1 && source->over.dim[0] == count)
        return count % rows == 0;
    const view both = { 2, { rows, length }, { (ptrdiff_t)length, 1 }, 0 };
    const view down = { 1, { rows }, { (ptrdiff_t)length }, 0 },
               across = { 1, { length }, { 1 }, 0 };
    view starts, row;
    if (count % rows || !view_compose(&both, &source->over, &row) ||
        !view_compose(&down, &source->over, &starts) || !view_compose(&across, &source->over, &row))
        return false;
    ptrdiff_t last = row.offset;
    for (int axis = 0; axis < row.rank; axis++)
        last += MAX(row.stride[axis], 0) * (ptrdiff_t)(row.dim[axis] - 1);
    const ptrdiff_t pitch = (ptrdiff_t)(count / rows);
    return rows == 1 || (starts.rank == 1 && starts.stride[0] == pitch && last < pitch);
}

cpu_port cpu_read_source(const cpu_source *source, plait_dtype dtype, size_t rows)
{
    return cpu_read(source->tensor, dtype, keeps_rows(source, rows) ? rows : 0);
}

const char *cpu_origin(const cpu_task *task, const cpu_port *port)
{
    if (!port->rows)
        return cpu_data(task, port);
    return cpu_row(task, port, task->rows.first) - task->rows.first * port->row_bytes;
}

cpu_range cpu_task_elements(const cpu_kernel *kernel, const cpu_task *task, size_t grain)
{
    const size_t length = (uint32_t)kernel->out->count / (uint32_t)kernel->rows;
    const cpu_range all = { task->rows.first * length, task->rows.end * length };
    if (task->parts == 1)
        return all;
    const cpu_range mine =
        cpu_share(divide_up(all.end - all.first, grain), task->part, task->parts);
    return (cpu_range){ all.first + mine.first * grain,
                        MIN(all.first + mine.end * grain, all.end) };
}
