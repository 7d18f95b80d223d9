#include "simd/ops/matmul/matrices.h"

#include "semantics/operand.h"

/* The stride of `count` positions that are `step` apart, or false if they have no single one. */
static bool stride_of(const view *v, size_t count, size_t step, ptrdiff_t *stride)
{
    view line;
    if (!view_compose(&(view){ 1, { count }, { (ptrdiff_t)step }, 0 }, v, &line))
        return false;
    *stride = line.stride[0];
    return line.rank == 1 && *stride >= 0;
}

/* `all` comes with its rows and columns. */
static bool split_view(const view *v, matrices *all)
{
    matrix *m = &all->each;
    const size_t size = m->rows * m->columns;
    if (v->rank == 1 && v->stride[0] == 1) { /* Most operands are dense. */
        const size_t count = v->dim[0] / size;
        all->starts = (view){ 1, { count }, { count > 1 ? (ptrdiff_t)size : 1 }, v->offset };
        m->row_stride = m->rows > 1 ? (ptrdiff_t)m->columns : 1;
        m->column_stride = 1;
        return true;
    }
    const view axes = { 3,
                        { view_count(v) / size, m->rows, m->columns },
                        { (ptrdiff_t)size, (ptrdiff_t)m->columns, 1 },
                        0 };
    view batch_axis = axes;
    batch_axis.rank = 1;
    return view_compose(&axes, v, &all->starts) && view_compose(&batch_axis, v, &all->starts) &&
           stride_of(v, m->rows, m->columns, &m->row_stride) &&
           stride_of(v, m->columns, 1, &m->column_stride);
}

/* An axis of one element has a stride of 1 that says nothing. */
static bool is_readable(const view *v, const void *context)
{
    matrices all = *(const matrices *)context;
    const matrix *m = &all.each;
    return split_view(v, &all) &&
           ((m->column_stride == 1 && m->columns > 1) || (m->row_stride == 1 && m->rows > 1));
}

static bool is_writable(const view *v, const void *context)
{
    matrices all = *(const matrices *)context;
    return split_view(v, &all) && all.each.column_stride == 1;
}

/* With no strides yet. */
static matrix matrix_for(const plait_tensor *tensor, const plait_tensor *shape)
{
    const axis_split sizes = axis_split_of(shape, -2);
    return (matrix){ NULL, cpu_form_of(tensor, tensor->dtype), sizes.length, sizes.inner };
}

matrices matrices_of(const plait_tensor *tensor, const plait_tensor *shape)
{
    const view stretched = view_stretched(tensor, shape);
    matrices all = { .each = matrix_for(tensor, shape) };
    (void)split_view(&stretched, &all);
    return all;
}

static bool take_factor(cpu_builder *builder, cpu_source *source, float *factor)
{
    const plait_node *node = cpu_producer(builder, source->tensor);
    if (!cpu_is_deferred(builder, source->tensor) || node->op != PLAIT_OP_MUL ||
        node->attrs->activation != PLAIT_ACT_NONE)
        return false;
    const bool first = node->in[0]->constant;
    const plait_tensor *constant = node->in[!first];
    if (!constant->constant || plait_element_count(constant) != 1)
        return false;
    float value;
    builder->device->host->decode(constant, 0, 1, &value);
    *factor *= value;
    source->tensor = node->in[first];
    cpu_inline(builder, node);
    return true;
}

void matrices_read(cpu_builder *builder, const plait_tensor *tensor, const plait_tensor *shape,
                   float *factor, matrices *all, cpu_port *port)
{
    const view stretched = view_stretched(tensor, shape);
    cpu_source source = { tensor, view_merged(&stretched) };
    all->each = matrix_for(tensor, shape);
    do
        cpu_trace(builder, &source, is_readable, all);
    while (factor && take_factor(builder, &source, factor));
    (void)split_view(&source.over, all);
    *port = cpu_read(source.tensor, tensor->dtype, 0);
}

void matrices_write(cpu_builder *builder, const plait_tensor *tensor, matrices *all, cpu_port *port)
{
    cpu_source target = cpu_source_whole(tensor);
    all->each = matrix_for(tensor, tensor);
    cpu_trace_forward(builder, &target, is_writable, all);
    (void)split_view(&target.over, all);
    *port = cpu_write(target.tensor, false, 0);
}

const char *matrices_data(const matrices *all, const cpu_task *task, const cpu_port *port,
                          size_t batch)
{
    size_t index[VIEW_MAX_RANK];
    const view *starts = &all->starts;
    const ptrdiff_t first = starts->rank == 1
                                ? starts->offset + (ptrdiff_t)batch * starts->stride[0]
                                : view_locate(starts, batch, index);
    return cpu_data(task, port) + first * matrix_element_bytes(&all->each);
}
