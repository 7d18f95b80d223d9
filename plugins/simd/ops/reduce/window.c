/* REDUCE_WINDOW, in one pass for each axis along which the window reaches or steps. */
#include "common/movement.h"
#include "semantics/element.h"
#include "simd/ops/view/source.h"

enum { INITIAL = 1, SIZES, STRIDES, DILATIONS };

/* From [outer, length, inner] to [outer, windows, inner]. */
typedef struct window_pass {
    reduce_kind kind;
    axis_split shape;
    size_t windows, taps, stride, dilation;
    uint64_t start;
} window_pass;

static reduce_kind kind_of(const plait_node *node)
{
    static const reduce_kind kinds[][3] = {
        [PLAIT_COMBINE_ADD] = { REDUCE_SUM, REDUCE_INT_SUM, REDUCE_LONG_SUM },
        [PLAIT_COMBINE_MUL] = { REDUCE_PRODUCT, REDUCE_INT_PRODUCT, REDUCE_LONG_PRODUCT },
        [PLAIT_COMBINE_MIN] = { REDUCE_MIN, REDUCE_INT_MIN, REDUCE_LONG_MIN },
        [PLAIT_COMBINE_MAX] = { REDUCE_MAX, REDUCE_INT_MAX, REDUCE_LONG_MAX },
    };
    const plait_dtype dtype = node->in[0]->dtype;
    return kinds[node->attrs->mode][dtype == PLAIT_F32 ? 0 : dtype == PLAIT_I32 ? 1 : 2];
}

/* Windows that follow each other closely are one run of columns. */
static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const window_pass *self = kernel->state;
    const size_t step = self->shape.inner * cpu_element_bytes(kernel->in);
    reduce_job job = { .dtype = kernel->in->buffer->form.dtype,
                       .groups = self->windows,
                       .rows = self->taps,
                       .columns = self->shape.inner,
                       .group_stride = self->stride * step,
                       .row_stride = self->dilation * step,
                       .start = self->start };
    size_t rows_at_once = 1;
    if (self->stride == 1) {
        job.groups = rows_at_once = task->rows.end - task->rows.first;
        job.columns *= self->windows;
        job.group_stride = self->shape.length * step;
    }
    const reduce_ukernels *reduce = &kernel->isa->ukernels->reduce[self->kind];
    for (size_t row = task->rows.first; row < task->rows.end; row += rows_at_once) {
        job.from = cpu_row(task, kernel->in, row);
        job.to = cpu_row(task, kernel->out, row);
        (job.columns == 1 && self->dilation == 1 ? reduce->runs : reduce->columns)(&job);
    }
}

static plait_status emit_kernel(cpu_builder *builder, const plait_node *node, window_pass how,
                                const plait_tensor *x, const plait_tensor *y)
{
    static const cpu_kernel_type type = { "reduce_window", sizeof(window_pass), .run = run };
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 1, 1, &kernel));
    *(window_pass *)kernel->state = how;
    kernel->rows = how.shape.outer;
    kernel->cycles = builder->costs->reduce_vector * (double)how.taps *
                     (double)plait_element_count(y) / (double)builder->isa->lanes;
    *kernel->in = cpu_read(x, x->dtype, kernel->rows);
    *kernel->out = cpu_write(y, false, kernel->rows);
    return cpu_emit(builder, kernel);
}

static plait_status resized(cpu_builder *builder, const plait_tensor *x, int axis, size_t size,
                            const plait_tensor **result)
{
    plait_tensor shape = *x;
    shape.dim[axis] = (int32_t)size;
    return cpu_temporary_of(builder, &shape, x->dtype, result);
}

/* If a step is shorter than a vector, it is quicker to reduce at every position and then pick. */
static plait_status emit_pass(cpu_builder *builder, const plait_node *node, window_pass how,
                              int axis, const plait_tensor *x, const plait_tensor *y)
{
    if (how.stride == 1 || how.stride * how.shape.inner >= builder->isa->lanes)
        return emit_kernel(builder, node, how, x, y);
    window_pass everywhere = how;
    everywhere.windows = (how.windows - 1) * how.stride + 1;
    everywhere.stride = 1;
    const plait_tensor *all;
    PLAIT_TRY(resized(builder, x, axis, everywhere.windows, &all));
    PLAIT_TRY(emit_kernel(builder, node, everywhere, x, all));
    view picked = view_whole(all);
    view_narrow(&picked, axis, 0, (ptrdiff_t)how.stride, how.windows);
    return cpu_emit_view(builder, node, (cpu_source){ all, view_merged(&picked) }, y);
}

static window_pass pass_of(const plait_node *node, const plait_tensor *x, int axis)
{
    size_t entries[DILATIONS + 1];
    for (int input = SIZES; input <= DILATIONS; input++)
        entries[input] = (size_t)index_at(node->in[input], node->in[input]->constant->data, axis);
    const size_t windows = (size_t)node->out[0]->dim[axis];
    return (window_pass){ kind_of(node),
                          axis_split_of(x, axis),
                          windows,
                          entries[SIZES],
                          windows > 1 ? entries[STRIDES] : 1,
                          entries[DILATIONS] };
}

/* Outer axes go first, since they fill whole vectors. The initial value joins in the last pass. */
static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    const plait_tensor *x = node->in[0], *y = node->out[0];
    const void *initial;
    PLAIT_TRY(cpu_constant(builder, node->in[INITIAL], &initial));
    int last = x->rank - 1;
    while (last && x->dim[last] == y->dim[last])
        last--;
    for (int axis = 0; axis <= last; axis++) {
        window_pass how = pass_of(node, x, axis);
        const plait_tensor *result = y;
        if (axis == last) {
            memcpy(&how.start, initial, plait_dtype_bytes(y->dtype, 1));
        } else if (x->dim[axis] == y->dim[axis]) {
            continue;
        } else {
            how.start = builder->isa->ukernels->reduce[how.kind].identity;
            PLAIT_TRY(resized(builder, x, axis, how.windows, &result));
        }
        PLAIT_TRY(emit_pass(builder, node, how, axis, x, result));
        x = result;
    }
    return PLAIT_OK;
}

static const char *validate(const plait_node *node)
{
    const plait_tensor *x = node->in[0];
    for (int input = INITIAL; input <= DILATIONS; input++)
        if (!node->in[input]->constant)
            return "its window and its first value must be constants";
    const bool takes = x->dtype == PLAIT_F32 || x->dtype == PLAIT_I32 || x->dtype == PLAIT_I64;
    return takes && x->rank && node->attrs->mode <= PLAIT_COMBINE_MAX
               ? NULL
               : "only arithmetic on float32, int32 and int64 arrays is implemented";
}

const cpu_op cpu_reduce_window = { validate, lower };
