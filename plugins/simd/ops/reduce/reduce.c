/* Sums, means, products and extremes. Each pass removes one run of neighbouring axes. */
#include "simd/ops/reduce/reduce.h"

#include "common/movement.h"
#include "semantics/operand.h"

/* Narrow rows are first reduced several side by side, as about this many columns. */
enum { WIDE = 128, LEAST_BANDED = 4096, FEW_CHANNELS = 8 };

typedef struct pass {
    const cpu_ukernels *ukernels;
    reduce_kind kind;
    axis_split shape;
    size_t abreast; /* How many rows go side by side, or 0. */
    uint64_t start;
} pass;

static const struct {
    reduce_kind real, integer, int64;
} kinds[PLAIT_OP_COUNT] = {
    [PLAIT_OP_SUM] = { REDUCE_SUM, REDUCE_INT_SUM, REDUCE_LONG_SUM },
    [PLAIT_OP_MEAN] = { REDUCE_SUM, REDUCE_INT_SUM, REDUCE_LONG_SUM },
    [PLAIT_OP_REDUCE_PROD] = { REDUCE_PRODUCT, REDUCE_INT_PRODUCT, REDUCE_LONG_PRODUCT },
    [PLAIT_OP_REDUCE_MAX] = { REDUCE_MAX, REDUCE_INT_MAX, REDUCE_LONG_MAX },
    [PLAIT_OP_REDUCE_MIN] = { REDUCE_MIN, REDUCE_INT_MIN, REDUCE_LONG_MIN },
    [PLAIT_OP_REDUCE_ANY] = { .integer = REDUCE_INT_MAX },
    [PLAIT_OP_REDUCE_ALL] = { .integer = REDUCE_INT_MIN },
};

static plait_status prepare(cpu_builder *builder, cpu_kernel *kernel)
{
    pass *self = kernel->state;
    const size_t inner = self->shape.inner, abreast = MIN(WIDE / inner, self->shape.length / 4);
    self->ukernels = builder->isa->ukernels;
    self->start = self->ukernels->reduce[self->kind].identity;
    if (self->kind == REDUCE_INT_SUM)
        self->start -= (uint32_t)self->shape.length * (uint32_t)kernel->in->buffer->form.zero;
    if (inner > 1 && inner < 4 * builder->isa->lanes && abreast * inner >= 4 * builder->isa->lanes)
        self->abreast = abreast;
    kernel->scratch_bytes = reduce_result_bytes(self->kind) * (2 * self->abreast * inner + WIDE);
    return PLAIT_OK;
}

/* The rows that are left over join the partial results as they are. */
static void reduce_abreast(const pass *self, const reduce_job *job, char *partial)
{
    const reduce_ukernels *reduce = &self->ukernels->reduce[self->kind];
    const size_t rest = job->rows % self->abreast, bytes = reduce_result_bytes(self->kind);
    reduce_job wide = *job, last = *job;
    wide.to = partial;
    wide.start = reduce->identity;
    wide.rows /= self->abreast;
    wide.columns *= self->abreast;
    wide.row_stride *= self->abreast;
    reduce->columns(&wide);
    if (rest) {
        wide.to = partial + wide.columns * bytes;
        wide.from = (const char *)job->from + wide.rows * wide.row_stride;
        wide.rows = 1;
        wide.columns = rest * job->columns;
        reduce->columns(&wide);
    }
    last.from = partial;
    last.dtype = bytes == 8 ? PLAIT_I64 : bytes == 4 ? PLAIT_I32 : job->dtype;
    last.rows = self->abreast + rest;
    last.row_stride = job->columns * bytes;
    last.has_slack = true;
    last.to = partial + last.rows * last.row_stride;
    reduce->columns(&last);
    memcpy(job->to, last.to, job->columns * bytes);
}

/* A part takes some of the groups or, if those are few and wide, some columns of each. */
static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const pass *self = kernel->state;
    const size_t inner = self->shape.inner, bytes = cpu_element_bytes(kernel->in);
    cpu_range groups = { 0,
                         (task->rows.end - task->rows.first) * (self->shape.outer / kernel->rows) };
    cpu_range columns = { 0, inner };
    cpu_range *shared =
        groups.end < 4 * task->parts && inner >= WIDE * task->parts ? &columns : &groups;
    *shared = cpu_share(shared->end, task->part, task->parts);
    const bool at_once = shared == &groups && !self->abreast;
    reduce_job job = { .dtype = kernel->in->buffer->form.dtype,
                       .groups = at_once ? groups.end - groups.first : 1,
                       .rows = self->shape.length,
                       .columns = columns.end - columns.first,
                       .group_stride = self->shape.length * inner * bytes,
                       .row_stride = inner * bytes,
                       .start = self->start };
    const reduce_ukernels *reduce = &self->ukernels->reduce[self->kind];
    for (size_t group = groups.first; group < groups.end; group += job.groups) {
        job.to = cpu_row(task, kernel->out, task->rows.first) +
                 (group * inner + columns.first) * cpu_element_bytes(kernel->out);
        job.from = cpu_row(task, kernel->in, task->rows.first) + group * job.group_stride +
                   columns.first * bytes;
        if (self->abreast && job.columns == inner)
            reduce_abreast(self, &job, task->scratch);
        else
            (inner == 1 ? reduce->runs : reduce->columns)(&job);
    }
}

static plait_status emit_pass(cpu_builder *builder, const plait_node *node, pass how,
                              const plait_tensor *x, const plait_tensor *y)
{
    static const cpu_kernel_type type = { "reduce", sizeof(pass), prepare, run };
    const size_t natural = cpu_natural_rows(x);
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 1, 1, &kernel));
    *(pass *)kernel->state = how;
    if (x->dtype == PLAIT_F16)
        kernel->isa = builder->isa->halves;
    kernel->rows = how.shape.outer % natural ? how.shape.outer : natural;
    kernel->splits_itself = true;
    kernel->cycles = builder->costs->reduce_vector * (double)plait_element_count(x) /
                         (double)builder->isa->lanes +
                     builder->costs->reduce_result * (double)how.shape.outer;
    /* A sum can take off the zero point of any form. An extreme keeps the tensor's own. */
    const plait_dtype dtype = how.kind == REDUCE_INT_SUM ? CPU_ANY_FORM : x->dtype;
    *kernel->in = cpu_read(x, dtype, kernel->rows);
    *kernel->out = cpu_write(y, false, kernel->rows);
    return cpu_emit(builder, kernel);
}

/* Takes the last run of axes out of `axes` and `shape`. A large image that is `computed` here is
 * first reduced within each row, which can be done band by band as the rows are made; but not
 * integers with few channels, which would spend their time finishing each row. */
static axis_split take_run(plait_tensor *shape, unsigned *axes, bool computed)
{
    int end = shape->rank;
    while (end > 0 && !(*axes >> (end - 1) & 1))
        end--;
    const bool banded = computed && shape->rank == 4 && end > 2 && shape->dim[2] >= 4 &&
                        plait_element_count(shape) >= LEAST_BANDED &&
                        (shape->dtype == PLAIT_F32 || end == 4 || shape->dim[3] >= FEW_CHANNELS);
    int first = end;
    while (first > (banded ? 2 : 0) && (*axes >> (first - 1) & 1 || shape->dim[first - 1] == 1))
        first--;
    const axis_split split = { elements_between(shape, 0, first),
                               elements_between(shape, first, end),
                               elements_between(shape, end, shape->rank) };
    *axes &= (1U << first) - 1;
    for (int axis = first; axis < end; axis++)
        shape->dim[axis] = 1;
    return split;
}

static cpu_scaling scaling_of(const plait_node *node, plait_op op, const plait_tensor *x,
                              const plait_tensor *y)
{
    const size_t members =
        op == PLAIT_OP_MEAN ? plait_element_count(x) / plait_element_count(y) : 1;
    const bool pools = node->op == PLAIT_OP_AVERAGE_POOL_2D;
    const plait_activation activation = pools ? node->attrs->activation : PLAIT_ACT_NONE;
    if (!quant_is(x))
        return (cpu_scaling){ 0, 1 / (float)members, activation };
    const int32_t zero = kinds[op].integer == REDUCE_INT_SUM ? 0 : quant_zero(x, 0);
    return (cpu_scaling){ (float)-zero, quant_mean_factor(x, y, members), activation };
}

static void run_quotient(const cpu_kernel *kernel, const cpu_task *task)
{
    const int64_t *sums = (const int64_t *)cpu_data(task, kernel->in),
                  members = *(int64_t *)kernel->state;
    void *to = cpu_data(task, kernel->out);
    for (size_t i = 0; i < kernel->out->count; i++) {
        if (kernel->out->buffer->form.dtype == PLAIT_I32)
            ((int32_t *)to)[i] = (int32_t)(sums[i] / members);
        else
            ((int64_t *)to)[i] = sums[i] / members;
    }
}

/* The means of plain integers, which are rounded towards 0. */
static plait_status emit_quotient(cpu_builder *builder, const plait_node *node,
                                  const plait_tensor *sums, size_t members, const plait_tensor *y)
{
    static const cpu_kernel_type type = { "quotient", sizeof(int64_t), .run = run_quotient };
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 1, 1, &kernel));
    *(int64_t *)kernel->state = (int64_t)members;
    kernel->rows = 1;
    kernel->cycles = builder->costs->scalar_divide * (double)plait_element_count(y);
    *kernel->in = cpu_read(sums, PLAIT_I64, 0);
    *kernel->out = cpu_write(y, false, 0);
    return cpu_emit(builder, kernel);
}

static void run_long_to_real(const cpu_kernel *kernel, const cpu_task *task)
{
    const int64_t *sums = (const int64_t *)cpu_data(task, kernel->in);
    float *to = (float *)cpu_data(task, kernel->out);
    for (size_t i = 0; i < kernel->out->count; i++)
        to[i] = (float)sums[i];
}

/* Replaces int64 `sums` with the nearest floats. */
static plait_status emit_long_to_real(cpu_builder *builder, const plait_node *node,
                                      const plait_tensor **sums)
{
    static const cpu_kernel_type type = { "scale", .run = run_long_to_real };
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 1, 1, &kernel));
    kernel->rows = 1;
    kernel->cycles = builder->costs->scalar_operation * (double)plait_element_count(*sums);
    *kernel->in = cpu_read(*sums, PLAIT_I64, 0);
    PLAIT_TRY(cpu_temporary_of(builder, *sums, PLAIT_F32, sums));
    *kernel->out = cpu_write(*sums, false, 0);
    return cpu_emit(builder, kernel);
}

/* Adds up equal stretches of a quantised x's run, each short enough for 32 bits, and points `x` and
 * `run` at those sums. */
static plait_status emit_partial_sums(cpu_builder *builder, const plait_node *node,
                                      const plait_tensor **x, axis_split *run)
{
    enum { LONGEST_STRETCH = 4096 };
    size_t stretch = LONGEST_STRETCH;
    while (run->length % stretch)
        stretch--;
    run->length /= stretch;
    pass how = { .kind = REDUCE_INT_SUM,
                 .shape = { run->outer * run->length, stretch, run->inner } };
    if (stretch == 1)
        how.shape = (axis_split){ run->outer, 1, run->length * run->inner };
    const plait_tensor *narrow = *x, shape = {
        .rank = 3, .dim = { (int32_t)run->outer, (int32_t)run->length, (int32_t)run->inner }
    };
    PLAIT_TRY(cpu_temporary_of(builder, &shape, PLAIT_I32, x));
    return emit_pass(builder, node, how, narrow, *x);
}

/* What a reduction's totals are held as. */
static plait_dtype total_dtype(plait_op op, plait_dtype dtype)
{
    if (dtype == PLAIT_I64 || (dtype == PLAIT_I32 && op == PLAIT_OP_MEAN))
        return PLAIT_I64;
    return dtype == PLAIT_F32 || dtype == PLAIT_F16 ? PLAIT_F32 : PLAIT_I32;
}

plait_status cpu_emit_reduction(cpu_builder *builder, const plait_node *node, plait_op op,
                                const plait_tensor *x, unsigned axes, const plait_tensor *y)
{
    const plait_dtype wide = total_dtype(op, x->dtype);
    const reduce_kind kind = wide == PLAIT_F32   ? kinds[op].real
                             : wide == PLAIT_I32 ? kinds[op].integer
                                                 : kinds[op].int64;
    /* Threads can share the rows of an image too. */
    const bool computed =
        x->index < 0 || cpu_producer(builder, x) || builder->device->host->threads > 1;
    const plait_tensor *from = x;
    plait_tensor shape = *x;
    for (int axis = 0; axis < x->rank; axis++)
        axes &= ~((unsigned)(x->dim[axis] == 1) << axis);
    do {
        pass how = { .kind = kind, .shape = take_run(&shape, &axes, computed) };
        const bool in_bytes = kind == REDUCE_INT_MAX && plait_dtype_bytes(from->dtype, 1) == 1 &&
                              how.shape.inner >= WIDE;
        if (in_bytes)
            how.kind = REDUCE_BYTE_MAX;
        plait_dtype dtype = in_bytes ? from->dtype : wide;
        if (kind == REDUCE_INT_SUM &&
            !cpu_sum_fits(x, plait_element_count(x) / plait_element_count(&shape))) {
            how.kind = REDUCE_LONG_SUM;
            dtype = PLAIT_I64;
            if (from == x)
                PLAIT_TRY(emit_partial_sums(builder, node, &from, &how.shape));
        }
        const plait_tensor *to = y;
        if (axes || op == PLAIT_OP_MEAN || y->dtype != dtype || dtype == PLAIT_BOOL ||
            (in_bytes && !cpu_same_quantisation(x, y)))
            PLAIT_TRY(cpu_temporary_of(builder, &shape, dtype, &to));
        PLAIT_TRY(emit_pass(builder, node, how, from, to));
        from = to;
    } while (axes);
    if (op == PLAIT_OP_MEAN && wide == PLAIT_I64)
        return emit_quotient(builder, node, from, plait_element_count(x) / plait_element_count(y),
                             y);
    if (quant_is(x) && from->dtype == PLAIT_I64)
        PLAIT_TRY(emit_long_to_real(builder, node, &from));
    return from == y ? PLAIT_OK
                     : cpu_emit_scale(builder, node, from, scaling_of(node, op, x, y), y);
}

static const char *validate(const plait_node *node)
{
    const plait_tensor *x = node->in[0], *y = node->out[0];
    if (!constant_values(node).complete)
        return CPU_NOT_CONSTANT;
    if (x->dtype == PLAIT_F32 || x->dtype == PLAIT_BOOL || x->dtype == PLAIT_I32 ||
        x->dtype == PLAIT_I64)
        return plait_element_count(x) ? NULL : "empty tensors are not implemented";
    if (node->op == PLAIT_OP_REDUCE_PROD)
        return "products of narrow integers are not implemented";
    return cpu_has_one_scale(x) && cpu_has_one_scale(y) ? NULL : CPU_NOT_REAL;
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    const unsigned axes = reduction_of(node, constant_values(node).of).axes;
    return cpu_emit_reduction(builder, node, node->op, node->in[0], axes, node->out[0]);
}

const cpu_op cpu_reduce = { validate, lower };
