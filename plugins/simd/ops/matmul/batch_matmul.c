/* BATCH_MATMUL. A constant right side is packed once, and any other by each of its threads. */
#include "common/matmul.h"
#include "simd/matmul/linear.h"
#include "simd/ops/matmul/direct.h"
#include "simd/ops/matmul/matrices.h"

enum { X, W, FEW_ROWS = 2 };

typedef struct batch_matmul {
    linear linear;
    direct_product direct; /* In its place, for int16. */
    matrices x, w, y;      /* As [rows][depth], [columns][depth] and [rows][columns]. */
    size_t batches;
    bool unpacked; /* Too few rows to repay packing. */
} batch_matmul;

static void run_unpacked(const batch_matmul *self, matrix x, matrix w, matrix y,
                         const cpu_task *task, size_t shares)
{
    const cpu_range columns = cpu_share(w.rows, shares > 1 ? task->part : 0, shares);
    w = matrix_transposed(matrix_rows(w, columns.first, columns.end - columns.first));
    matrix_copy(self->linear.ukernels, task->scratch, x.columns, x);
    for (size_t row = 0; row < x.rows && w.columns; row++)
        matrix_times_row(self->linear.ukernels,
                         (float *)matrix_rows(y, row, 1).data + columns.first,
                         (const float *)task->scratch + row * x.columns, w);
}

/* Threads take whole products if that is about even, and otherwise share each. */
static cpu_range batches_of(const batch_matmul *self, const cpu_task *task, size_t *shares)
{
    const bool even = self->batches % task->parts == 0 || self->batches >= 4 * task->parts;
    *shares = even ? 1 : task->parts;
    return even ? cpu_share(self->batches, task->part, task->parts)
                : (cpu_range){ 0, self->batches };
}

static void run_i16(const cpu_kernel *kernel, const cpu_task *task)
{
    const batch_matmul *self = kernel->state;
    size_t shares;
    const cpu_range mine = batches_of(self, task, &shares);
    const cpu_range rows = cpu_share(self->x.each.rows, shares > 1 ? task->part : 0, shares);
    for (size_t batch = mine.first; batch < mine.end; batch++) {
        const matrix x = matrices_at(&self->x, task, &kernel->in[X], batch);
        const matrix y = matrices_at(&self->y, task, kernel->out, batch);
        direct_run(&self->direct, matrix_rows(x, rows.first, rows.end - rows.first),
                   matrices_at(&self->w, task, &kernel->in[W], batch),
                   matrix_rows(y, rows.first, rows.end - rows.first), task->scratch);
    }
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const batch_matmul *self = kernel->state;
    const linear *l = &self->linear;
    size_t shares;
    const cpu_range mine = batches_of(self, task, &shares);
    char *own = (char *)task->scratch + linear_scratch_bytes(l);
    const char *held = NULL;
    for (size_t batch = mine.first; batch < mine.end; batch++) {
        const matrix x = matrices_at(&self->x, task, &kernel->in[X], batch);
        const matrix y = matrices_at(&self->y, task, kernel->out, batch);
        if (l->packed) {
            size_t index[VIEW_MAX_RANK];
            const size_t which =
                (size_t)view_locate(&self->w.starts, batch, index) / (l->columns * l->depth);
            linear_run(l, l->packed + which * l->matmul.bytes, x, y, task->part, shares,
                       task->scratch);
            continue;
        }
        const matrix w = matrices_at(&self->w, task, &kernel->in[W], batch);
        if (self->unpacked) {
            run_unpacked(self, x, w, y, task, shares);
            continue;
        }
        if (w.data != held)
            linear_pack(l, &(linear_part){ w, kernel->node->in[W] }, 1, own, task->scratch);
        held = w.data;
        linear_run(l, own, x, y, task->part, shares, task->scratch);
    }
}

static plait_status prepare(cpu_builder *builder, cpu_kernel *kernel)
{
    batch_matmul *self = kernel->state;
    kernel->scratch_bytes = linear_scratch_bytes(&self->linear);
    if (kernel->in[W].tensor) {
        kernel->scratch_bytes += self->unpacked ? 0 : self->linear.matmul.bytes;
        return PLAIT_OK;
    }
    const linear_constants w = { 1,
                                 { kernel->node->in[W] },
                                 .transposed = !kernel->node->attrs->adjoint_y };
    return linear_hold(builder, &self->linear, &w);
}

/* The result's batch axes, then an operand's last two. */
static plait_tensor batched_shape(const plait_node *node, int input)
{
    const plait_tensor *operand = node->in[input];
    plait_tensor shape = *node->out[0];
    for (int i = 1; i <= 2; i++)
        shape.dim[shape.rank - i] = operand->dim[operand->rank - i];
    return shape;
}

/* Products that share one W, and whose rows follow on evenly, are a single taller one. */
static void stack_batches(batch_matmul *self)
{
    matrices *sides[] = { &self->x, &self->y };
    bool stacks = self->w.starts.rank == 1 && self->w.starts.stride[0] == 0;
    for (int i = 0; i < 2; i++) {
        const matrix *m = &sides[i]->each;
        stacks &=
            sides[i]->starts.rank == 1 &&
            (m->rows == 1 || sides[i]->starts.stride[0] == (ptrdiff_t)m->rows * m->row_stride);
    }
    for (int i = 0; stacks && i < 2; i++) {
        sides[i]->each.row_stride = sides[i]->starts.stride[0] / (ptrdiff_t)sides[i]->each.rows;
        sides[i]->each.rows *= self->batches;
    }
    self->batches = stacks ? 1 : self->batches;
}

/* The operands are the node's own, or stand for them. W has no port if it is to be `packed`. */
static void connect(cpu_builder *builder, cpu_kernel *kernel, const plait_tensor *const *in,
                    const plait_tensor *y, bool packed)
{
    batch_matmul *self = kernel->state;
    const plait_node *node = kernel->node;
    const plait_tensor x_shape = batched_shape(node, X), w_shape = batched_shape(node, W);
    matrices_read(builder, in[X], &x_shape, NULL, &self->x, &kernel->in[X]);
    if (packed)
        self->w = matrices_of(in[W], &w_shape);
    else
        matrices_read(builder, in[W], &w_shape, NULL, &self->w, &kernel->in[W]);
    if (node->attrs->adjoint_x)
        self->x.each = matrix_transposed(self->x.each);
    if (!node->attrs->adjoint_y)
        self->w.each = matrix_transposed(self->w.each);
    self->batches = matmul_shape_of(node).batches;
    kernel->rows = 1;
    kernel->splits_itself = true;
    matrices_write(builder, y, &self->y, kernel->out);
}

static bool is_constant(const plait_tensor *tensor)
{
    return tensor->constant && !tensor->variable;
}

static plait_status lower_i16(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "direct_matmul", sizeof(batch_matmul), .run = run_i16 };
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 2, 1, &kernel));
    connect(builder, kernel, node->in, node->out[0], false);
    PLAIT_TRY(direct_describe(builder, kernel, &((batch_matmul *)kernel->state)->direct));
    return cpu_emit(builder, kernel);
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "batch_matmul", sizeof(batch_matmul), prepare, run };
    if (direct_takes(node))
        return lower_i16(builder, node);

    const matmul_shape shape = matmul_shape_of(node);
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 2, 1, &kernel));
    connect(builder, kernel, node->in, node->out[0], is_constant(node->in[W]));
    batch_matmul *self = kernel->state;
    linear *l = &self->linear;
    stack_batches(self);
    const size_t rows = self->x.each.rows;
    *l = linear_of(builder, matmul_operands_of(node, node->in[X], node->in[W], node->out[0]), rows,
                   shape.columns, shape.depth);
    self->unpacked = node->in[W]->dtype == PLAIT_F32 && rows <= FEW_ROWS;
    kernel->cycles = (double)self->batches * (gemm_cycles(&l->matmul.plan, rows) +
                                              builder->costs->copy_byte * (double)l->matmul.bytes);
    kernel->weight_bytes = kernel->in[W].tensor ? 0 : l->matmul.bytes;

    return cpu_emit(builder, kernel);
}

static const char *validate(const plait_node *node)
{
    if (direct_takes(node))
        return NULL;
    if (!cpu_is_real(node->in[X]) || !cpu_is_real(node->out[0]))
        return CPU_NOT_REAL;
    if (node->out[0]->dtype == PLAIT_I16 && quant_zero(node->out[0], 0))
        return "an int16 result must have a zero point of 0";
    return linear_refusal(node->in[X], node->in[W], matmul_shape_of(node).depth);
}

const cpu_op cpu_batch_matmul = { validate, lower };
