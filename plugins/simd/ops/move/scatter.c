/* SCATTER_ND, SCATTER_INTO and the segment operators. */
#include "semantics/operand.h"
#include "simd/ops/move/accumulate.h"
#include "simd/ops/move/slices.h"
#include "simd/ops/ops.h"

#include <float.h>

enum { ROWS, INDICES, BACKGROUND };

typedef struct scatter {
    const move_ukernels *ukernels;
    cpu_accumulator *accumulate; /* NULL if rows replace what was there. */
    slicing slicing;
    size_t rows, columns;
    union {
        float real;
        int32_t integer;
        int64_t widest;
    } start;
} scatter;

/* A result starts from `real` or `integer`. As in LiteRT, FLT_MAX stands for infinity. */
typedef struct variant {
    plait_op combines;
    float real;
    int32_t integer;
} variant;

static variant variant_of(plait_op op)
{
    if (op == PLAIT_OP_UNSORTED_SEGMENT_PROD)
        return (variant){ PLAIT_OP_MUL, 1, 1 };
    if (op == PLAIT_OP_UNSORTED_SEGMENT_MAX)
        return (variant){ PLAIT_OP_MAXIMUM, -FLT_MAX, INT32_MIN };
    if (op == PLAIT_OP_UNSORTED_SEGMENT_MIN)
        return (variant){ PLAIT_OP_MINIMUM, FLT_MAX, INT32_MAX };
    return (variant){ PLAIT_OP_ADD, 0, 0 };
}

static void replace_rows(char *to, const char *from, const int32_t *targets, size_t rows,
                         size_t row_bytes)
{
    for (size_t row = 0; row < rows; row++)
        if (targets[row] >= 0)
            memcpy(to + (size_t)targets[row] * row_bytes, from + row * row_bytes, row_bytes);
}

/* The result may be the background's own memory. */
static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const scatter *self = kernel->state;
    const size_t bytes = cpu_element_bytes(kernel->out);
    char *to = cpu_data(task, kernel->out);
    if (kernel->in_count <= BACKGROUND)
        move_fill(self->ukernels, to, &self->start, kernel->out->count, bytes);
    else if (to != cpu_data(task, &kernel->in[BACKGROUND]))
        memcpy(to, cpu_data(task, &kernel->in[BACKGROUND]), kernel->out->count * bytes);
    for (size_t row = 0; row < self->rows; row += SLICES_AT_ONCE) {
        int32_t room[SLICES_AT_ONCE];
        const cpu_range rows = { row, MIN(row + SLICES_AT_ONCE, self->rows) };
        const int32_t *slices =
            cpu_find_slices(&self->slicing, task, &kernel->in[INDICES], rows, room);
        if (!slices)
            return;
        const char *from = cpu_data(task, &kernel->in[ROWS]) + row * self->columns * bytes;
        if (self->accumulate)
            self->accumulate(to, from, slices, rows.end - row, self->columns);
        else
            replace_rows(to, from, slices, rows.end - row, self->columns * bytes);
    }
}

/* Completes `how`, which has its accumulator, its slicing but for the limits, and any start. */
static plait_status emit(cpu_builder *builder, scatter how, const plait_tensor *x,
                         const plait_tensor *background)
{
    static const cpu_kernel_type type = { "scatter", sizeof(scatter), .run = run };
    const plait_node *node = how.slicing.node;
    const plait_tensor *indices = how.slicing.indices, *y = node->out[0];
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, background ? 3 : 2, 1, &kernel));
    how.ukernels = builder->isa->ukernels->move;
    memcpy(how.slicing.limit, y->dim, sizeof how.slicing.limit);
    how.columns = elements_between(y, how.slicing.depth, y->rank);
    how.rows = plait_element_count(x) / how.columns;
    *(scatter *)kernel->state = how;
    kernel->rows = 1;
    kernel->cycles =
        builder->costs->move_byte * (double)(plait_tensor_bytes(x) + plait_tensor_bytes(y));
    kernel->in[ROWS] = cpu_read(x, x->dtype, 0);
    kernel->in[INDICES] = cpu_read(indices, indices->dtype, 0);
    if (background)
        kernel->in[BACKGROUND] = cpu_read(background, background->dtype, 0);
    *kernel->out = cpu_write(y, false, 0);
    return cpu_emit(builder, kernel);
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    const bool segments = node->op != PLAIT_OP_SCATTER_ND;
    const plait_tensor *indices = node->in[segments], *y = node->out[0];
    const int depth = segments ? 1 : indices->dim[indices->rank - 1];
    const variant which = variant_of(node->op);
    scatter how = { .accumulate = cpu_accumulator_of(which.combines, y->dtype),
                    .slicing = { node, indices, depth, .lowest = segments ? INT32_MIN : 0 } };
    if (y->dtype == PLAIT_F32)
        how.start.real = which.real;
    else
        how.start.integer = which.integer;
    return emit(builder, how, node->in[!segments], NULL);
}

#define NO_ACCUMULATOR "only float32 and int32, and sums of int64 and 8 bits, are implemented"

static const char *validate(const plait_node *node)
{
    if (node->op != PLAIT_OP_SCATTER_ND && node->in[1]->dtype == PLAIT_I64)
        return "int64 segment ids are not implemented";
    return cpu_accumulator_of(variant_of(node->op).combines, node->out[0]->dtype) ? NULL
                                                                                  : NO_ACCUMULATOR;
}

static cpu_accumulator *accumulator_of_mode(const plait_node *node)
{
    static const plait_op ops[] = { [PLAIT_COMBINE_ADD] = PLAIT_OP_ADD,
                                    [PLAIT_COMBINE_MUL] = PLAIT_OP_MUL,
                                    [PLAIT_COMBINE_MIN] = PLAIT_OP_MINIMUM,
                                    [PLAIT_COMBINE_MAX] = PLAIT_OP_MAXIMUM };
    const int32_t mode = node->attrs->mode;
    return mode == PLAIT_COMBINE_REPLACE ? NULL : cpu_accumulator_of(ops[mode], node->in[0]->dtype);
}

static plait_status lower_into(cpu_builder *builder, const plait_node *node)
{
    const plait_tensor *indices = node->in[1];
    const scatter how = {
        .accumulate = accumulator_of_mode(node),
        .slicing = { node, indices, indices->dim[indices->rank - 1], .passes_over = true },
    };
    return emit(builder, how, node->in[2], node->in[0]);
}

static const char *validate_into(const plait_node *node)
{
    if (node->attrs->mode == PLAIT_COMBINE_REPLACE)
        return dtype_is_plain(node->in[0]->dtype) ? NULL : CPU_NOT_PLAIN;
    return accumulator_of_mode(node) ? NULL : NO_ACCUMULATOR;
}

const cpu_op cpu_scatter = { validate, lower };
const cpu_op cpu_scatter_into = { validate_into, lower_into };
