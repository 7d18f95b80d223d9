/* An 8-bit depthwise layer that turns each image into one pixel, as streaming models have. Each
 * input is used once, so it is multiplied as an int16 where it lies. */
#include "depthwise/pixel.h"

#include "simd/ops/conv/weights.h"
#include "simd/ukernels/block.h"
#include "simd/ukernels/gemm/epilogue.h"

enum { CHANNELS = 16, VECTORS = CHANNELS / VEC_LANES };

/* Packed weights are the biases, the scales, and then for each tap a row of int16. */
typedef struct layer {
    conv conv;
    cpu_epilogue epilogue;
} layer;

static size_t taps_of(const conv *c)
{
    return c->filter_height * c->filter_width;
}

static void fill(const weight_source *source, const void *context, char *memory, void *scratch)
{
    (void)context, (void)scratch;
    const conv *c = source->conv;
    int32_t *biases = (int32_t *)memory;
    float *scales = (float *)biases + c->filters;
    for (size_t i = 0; i < c->filters; i++) {
        biases[i] = (int32_t)weights_integer_bias(source, i);
        scales[i] = matmul_scale(&c->operands, i);
    }
    for (size_t tap = 0; tap < taps_of(c); tap++)
        weights_read_tap(source, tap, PLAIT_I16,
                         (int16_t *)(scales + c->filters) + tap * c->filters);
}

static weight_layout layout_of(const conv *c)
{
    const size_t each = sizeof(int32_t) + sizeof(float) + taps_of(c) * sizeof(int16_t);
    return (weight_layout){ { (uintptr_t)fill }, c->filters * each, 0, fill };
}

INLINE void add_tap(tile *t, const int8_t *from, int8x16_t zero, const int16_t *weights)
{
    const int8x16_t x = vld1q_s8(from);
    const wvec centred[] = { vsubl_s8(vget_low_s8(x), vget_low_s8(zero)), vsubl_high_s8(x, zero) };
    UNROLLED_FOR (half, 2) {
        const wvec w = vld1q_s16(weights + half * CHANNELS / 2);
        vec *sums = &t->sum[0][2 * half];
        sums[0] = (vec)vmlal_s16((ivec)sums[0], vget_low_s16(centred[half]), vget_low_s16(w));
        sums[1] = (vec)vmlal_high_s16((ivec)sums[1], centred[half], w);
    }
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const layer *self = kernel->state;
    const size_t channels = self->conv.filters, height = self->conv.filter_height;
    const int8x16_t zero = vdupq_n_s8((int8_t)kernel->in->buffer->form.zero);
    const int32_t *biases = (const int32_t *)cpu_data(task, &kernel->in[CONV_PACKED]);
    cpu_epilogue epilogue = self->epilogue;
    epilogue.scale = (const float *)biases + channels;
    DECLARE_TILE(t, 1, VECTORS);
    for (size_t image = task->rows.first; image < task->rows.end; image++)
        FOR_PIECES (first, CHANNELS, channels) {
            UNROLLED_FOR (j, VECTORS)
                t.column[j] = first + (size_t)j * VEC_LANES;
            tile_begin(&t, biases);
            const int16_t *weights = (const int16_t *)(epilogue.scale + channels) + first;
            for (size_t y = 0; y < height; y++) {
                const int8_t *row = (const int8_t *)cpu_row(task, kernel->in, image * height + y);
                for (size_t at = first; at < kernel->in->row_bytes; at += channels) {
                    add_tap(&t, row + at, zero, weights);
                    weights += channels;
                }
            }
            UNROLLED_FOR (j, VECTORS)
                t.sum[0][j] = vec_from_int((ivec)t.sum[0][j]);
            tile_epilogue_quantised(&t, &epilogue, cpu_row(task, kernel->out, image), 0);
        }
}

static plait_status prepare(cpu_builder *builder, cpu_kernel *kernel)
{
    layer *self = kernel->state;
    const conv *c = &self->conv;
    self->epilogue = conv_epilogue(c, kernel->out->buffer->form);
    const weight_layout layout = layout_of(c);
    return weights_prepare(builder, c, &layout, &kernel->in[CONV_PACKED]);
}

bool pixel_suits(const conv *c)
{
    return cpu_is_byte(c->x->dtype) && c->filters >= CHANNELS && conv_axis_is_spanned(&c->down) &&
           conv_axis_is_spanned(&c->across) && conv_has_constant_weights(c);
}

plait_status pixel_lower(cpu_builder *builder, const conv *c)
{
    static const cpu_kernel_type type = { "depthwise", sizeof(layer), prepare, run };
    cpu_kernel *kernel;
    PLAIT_TRY(conv_kernel_new(builder, &type, c, CONV_PACKED + 1, PLAIT_I8, &kernel));
    kernel->weight_bytes = layout_of(c).bytes;
    kernel->cycles = builder->costs->depthwise_tap * (double)kernel->in->count / VEC_LANES;
    return cpu_emit(builder, kernel);
}
