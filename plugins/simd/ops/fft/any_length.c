/* FFT, with one row in each lane. It follows common/dft.h, whose tables it rounds to float32. */
#include "common/dft.h"
#include "common/movement.h"
#include "semantics/operand.h"
#include "simd/ops/fft/fourier.h"

typedef struct any_fourier {
    size_t lanes;
    fourier_plan plan;
    size_t given; /* The elements of a row of the input. */
    /* Before the first transform, before the second if there is a chirp, and at the end. */
    fourier_turns first, middle, last;
} any_fourier;

static size_t parts_of_element(const plait_tensor *tensor)
{
    return tensor->dtype == PLAIT_F32 ? 1 : 2;
}

static void transform_lanes(const cpu_kernel *kernel, float *values, float *spare)
{
    const any_fourier *self = kernel->state;
    const fft_ukernels *fft = kernel->isa->ukernels->fft;
    const size_t floats = 2 * self->lanes;
    fft->turn(&self->first, values, values);
    memset(values + self->first.count * floats, 0,
           (self->plan.count - self->first.count) * floats * sizeof(float));
    fft->transform(&self->plan, values);
    if (!self->middle.count) {
        fft->turn(&self->last, spare, values);
        return;
    }
    fft->turn(&self->middle, spare, values);
    fft->transform(&self->plan, spare);
    fft->turn(&self->last, values, spare);
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const any_fourier *self = kernel->state;
    const cpu_ukernels *ukernels = kernel->isa->ukernels;
    const size_t lanes = self->lanes, read = parts_of_element(kernel->in->tensor),
                 written = parts_of_element(kernel->out->tensor);
    float *values = task->scratch, *spare = values + 2 * lanes * self->plan.count;
    for (size_t row = task->rows.first; row < task->rows.end; row += lanes) {
        const size_t rows = MIN(lanes, task->rows.end - row);
        memset(values, 0, 2 * lanes * self->first.count * sizeof(float));
        matrix_copy(ukernels, values, 2 / read * lanes,
                    matrix_of_floats(cpu_row(task, kernel->in, row), read * self->first.count, rows,
                                     1, read * self->given));
        transform_lanes(kernel, values, spare);
        matrix_copy(ukernels, cpu_row(task, kernel->out, row), written * self->last.count,
                    matrix_of_floats(self->middle.count ? values : spare, rows,
                                     written * self->last.count, 1, 2 / written * lanes));
    }
}

static plait_status new_turns(cpu_builder *builder, size_t count, fourier_turns *turns)
{
    turns->count = count;
    ARENA_NEW(builder->arena, turns->picks, count, builder->err);
    ARENA_NEW(builder->arena, turns->factors, 2 * count, builder->err);
    return PLAIT_OK;
}

static void set_turn(const fourier_turns *turns, size_t k, size_t pick, double complex factor)
{
    turns->picks[k] = (uint32_t)pick;
    turns->factors[2 * k] = (float)creal(factor);
    turns->factors[2 * k + 1] = (float)cimag(factor);
}

/* An inverse is the transform's results in the opposite order. A real signal is the real part of
 * the inverse of half its spectrum, in which each frequency that has a mirror image counts twice.
 */
static void fill_turns(const any_fourier *self, const plait_node *node, const dft *exact)
{
    const size_t length = exact->length, padded = exact->padded;
    const bool chirps = dft_has_chirp(exact), inverse = node->attrs->reverse;
    const uint32_t *order = self->plan.order;
    for (size_t k = 0; k < self->first.count; k++) {
        const bool twice = node->out[0]->dtype == PLAIT_F32 && k && 2 * k != length;
        set_turn(&self->first, k, k, (chirps ? exact->chirp[k] : 1) * (twice ? 2 : 1));
    }
    for (size_t k = 0; k < self->middle.count; k++)
        set_turn(&self->middle, k, order[k], exact->filter[k]);
    for (size_t k = 0; k < self->last.count; k++) {
        const size_t at = inverse ? (length - k) % length : k;
        set_turn(&self->last, k, order[chirps ? (padded - at) % padded : at],
                 (chirps ? exact->chirp[at] : 1) / (inverse ? (double)length : 1));
    }
}

static plait_status plan_turns(cpu_builder *builder, const plait_node *node, size_t length,
                               any_fourier *self)
{
    scratch measured = { 0 }, block = { 0 };
    dft_carve(length, &measured);
    ARENA_NEW(builder->temporary, block.base, measured.used, builder->err);
    const dft exact = dft_carve(length, &block);
    dft_prepare(&exact);
    const size_t read = node->out[0]->dtype == PLAIT_F32 ? length / 2 + 1 : length;
    PLAIT_TRY(fourier_plan_of(builder, exact.padded, &self->plan));
    PLAIT_TRY(new_turns(builder, MIN(read, self->given), &self->first));
    PLAIT_TRY(new_turns(builder, dft_has_chirp(&exact) ? exact.padded : 0, &self->middle));
    PLAIT_TRY(new_turns(builder, axis_split_of(node->out[0], -1).length, &self->last));
    fill_turns(self, node, &exact);
    return PLAIT_OK;
}

/* A length that comes with the run is known from the result, unless that is half a spectrum. */
static size_t length_of(const plait_node *node)
{
    const plait_tensor *length = node->in[1];
    if (length->constant)
        return (size_t)index_at(length, length->constant->data, 0);
    return node->in[0]->dtype == PLAIT_F32 ? 0 : axis_split_of(node->out[0], -1).length;
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "any_fourier", sizeof(any_fourier), .run = run };
    const plait_tensor *x = node->in[0];
    const axis_split shape = axis_split_of(x, -1);
    const size_t length = length_of(node), lanes = builder->isa->lanes;
    if (x->dtype == PLAIT_F32 && length > 1 && !(length & (length - 1)))
        return fourier_emit_real_rows(builder, node);
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 1, 1, &kernel));
    any_fourier *self = kernel->state;
    *self = (any_fourier){ lanes, .given = shape.length };
    PLAIT_TRY(plan_turns(builder, node, length, self));
    kernel->rows = shape.outer;
    kernel->row_grain = lanes;
    kernel->cycles =
        fourier_cycles(builder, (self->middle.count ? 2 : 1) * shape.outer, self->plan.count);
    kernel->scratch_bytes = 4 * lanes * self->plan.count * sizeof(float);
    *kernel->in = cpu_read(x, x->dtype, kernel->rows);
    *kernel->out = cpu_write(node->out[0], false, kernel->rows);
    return cpu_emit(builder, kernel);
}

static const char *validate(const plait_node *node)
{
    enum { LONGEST = 1 << 21 };
    if (!length_of(node))
        return CPU_NOT_CONSTANT;
    return length_of(node) <= LONGEST ? NULL : "lengths past 2^21 are not implemented";
}

const cpu_op cpu_fft = { validate, lower };
