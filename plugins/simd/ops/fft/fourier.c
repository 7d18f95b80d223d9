/* RFFT2D, with one row or column in each lane, and the parts of complex numbers. */
#include "simd/ops/fft/fourier.h"

#include "common/movement.h"
#include "semantics/operand.h"
#include "simd/ops/scale.h"

enum { COMPLEX_BYTES = 2 * sizeof(float) };

typedef struct fourier {
    const cpu_ukernels *ukernels;
    size_t lanes;
    fourier_plan plan;
    size_t given, kept; /* The input's length along the transform, and the frequencies in a row. */
    bool magnitudes;    /* It has taken over a COMPLEX_ABS. */
} fourier;

/* The micro-kernel runs over by up to a block. */
static void find_magnitudes(const cpu_ukernels *ukernels, float *to, const float *real,
                            const float *imaginary, size_t count)
{
    const eltwise_call call = { (char *)to,
                                { (const char *)real, (const char *)imaginary, (const char *)real },
                                { SIZE_MAX, SIZE_MAX },
                                count,
                                NULL };
    eltwise_ukernel_of(ukernels, ELTWISE_HYPOT)(&(eltwise_instr){ .code = ELTWISE_HYPOT }, &call);
}

/* Turns [count][vector] into `rows` rows of `count` floats. */
static void store_lanes(const fourier *self, char *to, const float *from, size_t rows, size_t count)
{
    matrix_copy(self->ukernels, to, count, matrix_of_floats(from, rows, count, 1, self->lanes));
}

/* A real row is transformed as half as many complex numbers. */
static void run_rows(const cpu_kernel *kernel, const cpu_task *task)
{
    const fourier *self = kernel->state;
    const size_t lanes = self->lanes, width = 2 * self->plan.count, used = MIN(self->given, width);
    const size_t part = round_up(self->kept * lanes, ELTWISE_BLOCK);
    float *spectrum = task->scratch, *values = spectrum + 2 * part;
    for (size_t row = task->rows.first; row < task->rows.end; row += lanes) {
        const size_t rows = MIN(lanes, task->rows.end - row);
        matrix_copy(self->ukernels, values, lanes,
                    matrix_of_floats(cpu_row(task, kernel->in, row), used, rows, 1, self->given));
        memset(values + used * lanes, 0, (width - used) * lanes * sizeof(float));
        self->ukernels->fft->transform(&self->plan, values);
        if (self->magnitudes) {
            self->ukernels->fft->untangle(&self->plan, values, spectrum, spectrum + part, lanes);
            find_magnitudes(self->ukernels, values, spectrum, spectrum + part, self->kept * lanes);
            store_lanes(self, cpu_row(task, kernel->out, row), values, rows, self->kept);
        } else {
            self->ukernels->fft->untangle(&self->plan, values, spectrum, spectrum + lanes,
                                          2 * lanes);
            store_lanes(self, cpu_row(task, kernel->out, row), spectrum, rows, 2 * self->kept);
        }
    }
}

/* A row of the kernel is a plane. */
static void run_columns(const cpu_kernel *kernel, const cpu_task *task)
{
    const fourier *self = kernel->state;
    const size_t lanes = self->lanes, height = self->plan.count;
    float *values = task->scratch;
    for (size_t plane = task->rows.first; plane < task->rows.end; plane++)
        for (size_t column = 0; column < self->kept; column += lanes) {
            const size_t columns = MIN(lanes, self->kept - column);
            const char *from = cpu_row(task, kernel->in, plane) + column * COMPLEX_BYTES;
            char *to = cpu_row(task, kernel->out, plane) + column * COMPLEX_BYTES;
            memset(values, 0, height * lanes * COMPLEX_BYTES);
            for (size_t part = 0; part < 2; part++)
                matrix_copy(self->ukernels, values + part * lanes, 2 * lanes,
                            matrix_of_floats(from + part * sizeof(float), MIN(self->given, height),
                                             columns, 2 * self->kept, 2));
            self->ukernels->fft->transform(&self->plan, values);
            for (size_t row = 0; row < height; row++)
                store_lanes(self, to + row * self->kept * COMPLEX_BYTES,
                            values + 2 * lanes * self->plan.order[row], columns, 2);
        }
}

plait_status fourier_plan_of(cpu_builder *builder, size_t count, fourier_plan *plan)
{
    float *roots;
    uint32_t *order;
    ARENA_NEW(builder->arena, roots, 2 * (count + 1), builder->err);
    ARENA_NEW(builder->arena, order, count, builder->err);
    for (size_t k = 0; k <= count; k++) {
        roots[2 * k] = (float)cos(M_PI * (double)k / (double)count);
        roots[2 * k + 1] = (float)-sin(M_PI * (double)k / (double)count);
    }
    for (size_t k = 1; k < count; k++)
        order[k] = order[k / 2] / 2 + (uint32_t)(k % 2 * count / 2);
    *plan = (fourier_plan){ count, roots, order };
    return PLAIT_OK;
}

double fourier_cycles(const cpu_builder *builder, size_t transforms, size_t count)
{
    return (double)divide_up(transforms, builder->isa->lanes) * (double)count *
           (builder->costs->fft_level * log2((double)count) + builder->costs->fft_element);
}

/* Transforms along axis -1 or -2. */
static plait_status emit_axis(cpu_builder *builder, const plait_node *node, int axis,
                              const plait_tensor *x, const plait_tensor *y)
{
    static const cpu_kernel_type types[] = { { "fourier", sizeof(fourier), .run = run_rows },
                                             { "fourier_columns", sizeof(fourier),
                                               .run = run_columns } };
    const axis_split given = axis_split_of(x, axis);
    const size_t lanes = builder->isa->lanes, kept = axis_split_of(node->out[0], -1).length;
    const size_t count = axis == -1 ? kept - 1 : axis_split_of(node->out[0], -2).length;
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &types[axis == -2], node, 1, 1, &kernel));
    fourier *self = kernel->state;
    *self = (fourier){ builder->isa->ukernels, lanes, .given = given.length, .kept = kept,
                       .magnitudes = y->dtype == PLAIT_F32 };
    PLAIT_TRY(fourier_plan_of(builder, count, &self->plan));
    kernel->rows = given.outer;
    kernel->row_grain = axis == -1 ? lanes : 1;
    kernel->cycles = fourier_cycles(builder, given.outer * given.inner, count);
    kernel->scratch_bytes = 4 * round_up((count + 1) * lanes, ELTWISE_BLOCK) * sizeof(float);
    *kernel->in = cpu_read(x, x->dtype, kernel->rows);
    *kernel->out = cpu_write(y, false, kernel->rows);
    return cpu_emit(builder, kernel);
}

/* Takes over a COMPLEX_ABS of the result, and any reshapes before it. */
static const plait_tensor *take_magnitudes(cpu_builder *builder, const plait_tensor *y)
{
    const plait_node *last = cpu_sole_reader(builder, y);
    while (last && movement_is_copy(last->op) && last->op != PLAIT_OP_BITCAST)
        last = cpu_sole_reader(builder, last->out[0]);
    if (!last || last->op != PLAIT_OP_COMPLEX_ABS)
        return y;
    for (; y != last->out[0]; y = cpu_sole_reader(builder, y)->out[0])
        cpu_absorb(builder, cpu_sole_reader(builder, y));
    return y;
}

plait_status fourier_emit_real_rows(cpu_builder *builder, const plait_node *node)
{
    return emit_axis(builder, node, -1, node->in[0], take_magnitudes(builder, node->out[0]));
}

static plait_status lower_rfft2d(cpu_builder *builder, const plait_node *node)
{
    const plait_tensor *x = node->in[0], *y = node->out[0], *rows;
    plait_tensor shape = *y;
    shape.dim[y->rank - 2] = x->dim[x->rank - 2];
    if (shape.dim[y->rank - 2] == 1 && y->dim[y->rank - 2] == 1)
        return fourier_emit_real_rows(builder, node);
    PLAIT_TRY(cpu_temporary(builder, &shape, &rows));
    PLAIT_TRY(emit_axis(builder, node, -1, x, rows));
    return emit_axis(builder, node, -2, rows, y);
}

static const char *validate_rfft2d(const plait_node *node)
{
    const plait_tensor *x = node->in[0];
    const size_t kept = axis_split_of(node->out[0], -1).length;
    if (!plait_element_count(x) || axis_split_of(x, -1).outer > INT32_MAX / kept)
        return "the transforms of its rows must have from 1 to 2^31 elements";
    return kept > 1 ? NULL : "a transform one element wide is not implemented";
}

static void run_part(const cpu_kernel *kernel, const cpu_task *task)
{
    enum { CHUNK = 512 };
    const cpu_ukernels *ukernels = kernel->isa->ukernels;
    const plait_op op = kernel->node->op;
    float apart[3][CHUNK];
    for (size_t at = task->rows.first; at < task->rows.end; at += CHUNK) {
        const size_t count = MIN(CHUNK, task->rows.end - at);
        matrix_copy(ukernels, apart, CHUNK,
                    matrix_of_floats(cpu_row(task, kernel->in, at), 2, count, 1, 2));
        if (op == PLAIT_OP_COMPLEX_ABS)
            find_magnitudes(ukernels, apart[2], apart[0], apart[1], count);
        memcpy(cpu_row(task, kernel->out, at),
               apart[op == PLAIT_OP_COMPLEX_ABS ? 2 : op == PLAIT_OP_IMAG], count * sizeof(float));
    }
}

static plait_status lower_part(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "complex_part", .run = run_part };
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 1, 1, &kernel));
    kernel->rows = plait_element_count(node->out[0]);
    kernel->cycles = builder->costs->move_run * (double)kernel->rows;
    *kernel->in = cpu_read(node->in[0], PLAIT_C64, kernel->rows);
    *kernel->out = cpu_write(node->out[0], false, kernel->rows);
    return cpu_emit(builder, kernel);
}

static const char *validate_part(const plait_node *node)
{
    return node->in[0]->dtype == PLAIT_C64 ? NULL : "only complex64 is implemented";
}

const cpu_op cpu_rfft2d = { validate_rfft2d, lower_rfft2d };
const cpu_op cpu_complex_part = { validate_part, lower_part };
