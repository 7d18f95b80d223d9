/* REVERSE_SEQUENCE. It copies the runs of elements that lie within both of its axes. */
#include "semantics/operand.h"
#include "simd/ops/ops.h"

enum { X, LENGTHS };

static int last_axis(const plait_node *node)
{
    const int rank = node->in[X]->rank;
    return MAX(axis_from_start(node->attrs->axis, rank),
               axis_from_start(node->attrs->batch_dims, rank));
}

/* A row is one run. */
static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const plait_node *node = kernel->node;
    const axis_split steps = axis_split_of(node->in[X], node->attrs->axis),
                     batches = axis_split_of(node->in[X], node->attrs->batch_dims);
    const size_t run_length = MIN(steps.inner, batches.inner), bytes = kernel->out->row_bytes;
    const size_t step_rows = steps.inner / run_length, batch_rows = batches.inner / run_length;
    for (size_t row = task->rows.first; row < task->rows.end; row++) {
        const int64_t length = index_at(node->in[LENGTHS], cpu_data(task, &kernel->in[LENGTHS]),
                                        row / batch_rows % batches.length);
        if (length < 0 || length > (int64_t)steps.length) {
            cpu_fault(task, node, "a length is out of range");
            return;
        }
        const size_t own = row / step_rows % steps.length;
        const size_t mirror = own < (size_t)length ? (size_t)length - 1 - own : own;
        const size_t source = row - own * step_rows + mirror * step_rows;
        memcpy(cpu_row(task, kernel->out, row), cpu_data(task, &kernel->in[X]) + source * bytes,
               bytes);
    }
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "reverse_sequence", .run = run };
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_of_whole_operands(builder, &type, node, &kernel));
    kernel->rows = kernel->out->rows = elements_between(node->in[X], 0, last_axis(node) + 1);
    kernel->cycles = builder->costs->move_byte * (double)plait_tensor_bytes(node->out[0]) +
                     builder->costs->norm_row * (double)kernel->rows;
    return cpu_emit(builder, kernel);
}

static const char *validate(const plait_node *node)
{
    return dtype_is_plain(node->in[X]->dtype) ? NULL : CPU_NOT_PLAIN;
}

const cpu_op cpu_reverse_sequence = { validate, lower };
