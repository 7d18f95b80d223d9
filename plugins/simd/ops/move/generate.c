/* Operators that make a tensor from a few values or from positions: ZEROS_LIKE, ONE_HOT, RANGE and
 * WHERE. */
#include "semantics/operand.h"
#include "semantics/unique.h"
#include "simd/ops/ops.h"

static const char *validate(const plait_node *node)
{
    return dtype_is_plain(node->in[0]->dtype) && dtype_is_plain(node->out[0]->dtype)
               ? NULL
               : CPU_NOT_PLAIN;
}

static void run_zeros(const cpu_kernel *kernel, const cpu_task *task)
{
    cpu_fill_zero(kernel->isa, kernel->node->out[0], cpu_row(task, kernel->out, task->rows.first),
                  (task->rows.end - task->rows.first) * (kernel->out->count / kernel->rows));
}

static plait_status lower_zeros(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "zeros", .run = run_zeros };
    const plait_tensor *y = node->out[0];
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 1, 1, &kernel));
    kernel->rows = cpu_natural_rows(y);
    kernel->cycles = builder->costs->copy_byte * (double)plait_tensor_bytes(y);
    /* It is not read, but a deferred node that gives it must still belong to some step. */
    *kernel->in = cpu_read(node->in[0], CPU_ANY_FORM, kernel->rows);
    *kernel->out = cpu_write(y, false, kernel->rows);
    return cpu_emit(builder, kernel);
}

enum { HOT_INDICES, HOT_DEPTH, HOT_ON, HOT_OFF };

/* An index out of range turns nothing on. */
static void run_one_hot(const cpu_kernel *kernel, const cpu_task *task)
{
    const plait_node *node = kernel->node;
    const axis_split around = axis_split_of(node->out[0], node->attrs->axis);
    const size_t bytes = cpu_element_bytes(kernel->out);
    for (size_t row = task->rows.first; row < task->rows.end; row++) {
        char *to = cpu_row(task, kernel->out, row);
        move_fill(kernel->isa->ukernels->move, to, cpu_data(task, &kernel->in[HOT_OFF]),
                  around.length * around.inner, bytes);
        for (size_t i = 0; i < around.inner; i++) {
            const int64_t index =
                index_at(node->in[HOT_INDICES], cpu_data(task, &kernel->in[HOT_INDICES]),
                         row * around.inner + i);
            if (index >= 0 && index < (int64_t)around.length)
                memcpy(to + ((size_t)index * around.inner + i) * bytes,
                       cpu_data(task, &kernel->in[HOT_ON]), bytes);
        }
    }
}

static plait_status lower_one_hot(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "one_hot", .run = run_one_hot };
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_of_whole_operands(builder, &type, node, &kernel));
    kernel->rows = kernel->out->rows = axis_split_of(node->out[0], node->attrs->axis).outer;
    kernel->cycles = builder->costs->copy_byte * (double)plait_tensor_bytes(node->out[0]) +
                     builder->costs->norm_row * (double)kernel->rows;
    return cpu_emit(builder, kernel);
}

/* Stores the low bits of an int32 or an int64. */
static void store_integer(void *to, plait_dtype dtype, size_t at, uint64_t bits)
{
    if (dtype == PLAIT_I64)
        ((uint64_t *)to)[at] = bits;
    else
        ((uint32_t *)to)[at] = (uint32_t)bits;
}

/* Floats are added up step by step in double, as the reference does. */
static void run_range(const cpu_kernel *kernel, const cpu_task *task)
{
    enum { START, LIMIT, STEP };
    const plait_tensor *y = kernel->node->out[0];
    const void *start = cpu_data(task, &kernel->in[START]),
               *step = cpu_data(task, &kernel->in[STEP]);
    void *to = cpu_data(task, kernel->out);
    if (y->dtype == PLAIT_F32) {
        double next = *(const float *)start;
        for (size_t i = 0; i < kernel->out->count; i++) {
            ((float *)to)[i] = (float)next;
            next += *(const float *)step;
        }
        return;
    }
    const uint64_t first = (uint64_t)index_at(y, start, 0), stride = (uint64_t)index_at(y, step, 0);
    for (size_t i = 0; i < kernel->out->count; i++)
        store_integer(to, y->dtype, i, first + i * stride);
}

/* The first element from `at` on that has a bit set, or `count`. */
static size_t next_true(plait_dtype dtype, const char *x, size_t at, size_t count)
{
    const size_t bytes = plait_dtype_bytes(dtype, 1), word = sizeof(uint64_t);
    while ((count - at) * bytes >= word && !element_bits(PLAIT_U64, x + at * bytes, 0))
        at += word / bytes;
    while (at < count && !element_bits(dtype, x, at))
        at++;
    return at;
}

static void run_where(const cpu_kernel *kernel, const cpu_task *task)
{
    const plait_tensor *x = kernel->node->in[0], *y = kernel->node->out[0];
    const size_t rank = (size_t)x->rank;
    size_t at = 0;
    for (size_t written = 0; written < kernel->out->count; written += rank, at++) {
        at = next_true(x->dtype, cpu_data(task, kernel->in), MIN(at, kernel->in->count),
                       kernel->in->count);
        uint32_t rest = (uint32_t)at;
        for (size_t axis = rank; axis-- > 0; rest /= (uint32_t)x->dim[axis])
            store_integer(cpu_data(task, kernel->out), y->dtype, written + axis,
                          rest % (uint32_t)x->dim[axis]);
    }
}

static plait_status lower_sequential(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type range = { "range_of", .run = run_range },
                                 where = { "where", .run = run_where };
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_of_whole_operands(builder, node->op == PLAIT_OP_RANGE ? &range : &where,
                                           node, &kernel));
    kernel->cycles = builder->costs->scalar_operation * (double)kernel->out->count +
                     builder->costs->move_byte * (double)plait_tensor_bytes(node->in[0]);
    return cpu_emit(builder, kernel);
}

static const char *validate_sequential(const plait_node *node)
{
    const dtype_set results = DTYPE(PLAIT_F32) | DTYPE(PLAIT_I32) | DTYPE(PLAIT_I64);
    return dtype_is_in(node->out[0]->dtype, results) &&
                   dtype_is_in(node->in[0]->dtype, TYPES_NUMBER | DTYPE(PLAIT_BOOL))
               ? NULL
               : "only results of float32, int32 and int64 are implemented";
}

const cpu_op cpu_zeros_like = { validate, lower_zeros };
const cpu_op cpu_one_hot = { validate, lower_one_hot };
const cpu_op cpu_range_of = { validate_sequential, lower_sequential };
const cpu_op cpu_where = { validate_sequential, lower_sequential };
