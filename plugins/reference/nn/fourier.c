/* RFFT2D and FFT. */
#include "common/dft.h"
#include "reference/nn/kernels.h"
#include "semantics/operand.h"

/* RFFT2D transforms the rows, and then the columns that are kept. */
typedef struct plane_transform {
    dft across, down;
    size_t kept; /* A real row's transform is symmetric, so about half is kept. */
    double complex *values;
} plane_transform;

static plane_transform plane_transform_of(const plait_node *node, scratch *block)
{
    const axis_split y = axis_split_of(node->out[0], -2);
    plane_transform f = { .kept = y.inner };
    f.across = dft_carve(MAX(2 * (y.inner - 1), 1), block);
    f.down = dft_carve(y.length, block);
    f.values = SCRATCH_TAKE(block, double complex, (f.down.length * f.across.length));
    return f;
}

static size_t rfft2d_scratch(const plait_node *node)
{
    scratch block = { 0 };
    plane_transform_of(node, &block);
    return block.used;
}

static void transform_plane(const plane_transform *f, const float *x, axis_split shape,
                            float complex *y)
{
    const size_t height = f->down.length, width = f->across.length;
    for (size_t row = 0; row < height; row++) {
        double complex *values = f->values + row * width;
        for (size_t i = 0; i < width; i++)
            values[i] = row < shape.length && i < shape.inner ? x[row * shape.inner + i] : 0;
        dft_forward(&f->across, values, 1);
    }
    for (size_t column = 0; column < f->kept; column++) {
        dft_forward(&f->down, f->values + column, width);
        for (size_t row = 0; row < height; row++)
            y[row * f->kept + column] = (float complex)f->values[row * width + column];
    }
}

static plait_status run_rfft2d(const ref_call *call, plait_error *err)
{
    (void)err;
    const plane_transform f = plane_transform_of(call->node, &(scratch){ call->scratch, 0 });
    const axis_split shape = axis_split_of(call->node->in[0], -2);
    dft_prepare(&f.across);
    dft_prepare(&f.down);
    for (size_t plane = 0; plane < shape.outer && !ref_stopped(call); plane++)
        transform_plane(&f, (const float *)call->in[0] + plane * shape.length * shape.inner, shape,
                        (float complex *)call->out[0] + plane * f.down.length * f.kept);
    return PLAIT_OK;
}

/* The length may come with the run. Of the two that give a half spectrum, the odd needs more. */
static size_t fft_scratch(const plait_node *node)
{
    const size_t width = axis_split_of(node->out[0], -1).length;
    const size_t longest = node->in[0]->dtype == PLAIT_F32 ? 2 * width - 1 : width;
    scratch block = { 0 };
    dft_carve(longest, &block);
    SCRATCH_TAKE(&block, double complex, longest);
    return block.used;
}

/* Element `i` of what is transformed. A real signal's spectrum is symmetric. */
static double complex fft_input(const ref_call *call, size_t row, size_t i, size_t length)
{
    const plait_tensor *x = call->node->in[0];
    const size_t given = axis_split_of(x, -1).length;
    const bool mirrored = call->node->out[0]->dtype == PLAIT_F32 && i > length / 2;
    const size_t at = mirrored ? length - i : i;
    if (at >= given)
        return 0;
    if (x->dtype == PLAIT_F32)
        return ((const float *)call->in[0])[row * given + at];
    const double complex value = ((const float complex *)call->in[0])[row * given + at];
    return mirrored ? conj(value) : value;
}

static plait_status run_fft(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_tensor *y = call->node->out[0];
    const axis_split shape = axis_split_of(y, -1);
    const size_t length = (size_t)index_at(call->node->in[1], call->in[1], 0);
    scratch block = { call->scratch, 0 };
    const dft transform = dft_carve(length, &block);
    double complex *values = SCRATCH_TAKE(&block, double complex, length);
    dft_prepare(&transform);
    for (size_t row = 0; row < shape.outer && !ref_stopped(call); row++) {
        for (size_t i = 0; i < length; i++)
            values[i] = fft_input(call, row, i, length);
        dft_forward(&transform, values, 1);
        for (size_t i = 0; i < shape.length; i++) {
            const double complex value =
                call->attrs->reverse ? values[(length - i) % length] / (double)length : values[i];
            if (y->dtype == PLAIT_F32)
                ((float *)call->out[0])[row * shape.length + i] = (float)creal(value);
            else
                ((float complex *)call->out[0])[row * shape.length + i] = (float complex)value;
        }
    }
    return PLAIT_OK;
}

const ref_kernel ref_rfft2d = { .scratch = rfft2d_scratch, .run = run_rfft2d };
const ref_kernel ref_fft = { .scratch = fft_scratch, .run = run_fft };
