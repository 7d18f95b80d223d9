#include "simd/ops/conv/weights.h"

#include "common/sum_bounds.h"
#include "semantics/operand.h"

#include <stdlib.h>

static int8_t nibble_at(const uint8_t *data, size_t i)
{
    return (int8_t)(((data[i / 2] >> (i % 2 * 4) & 15) ^ 8) - 8);
}

static void read_floats(const weight_source *source, size_t first, size_t count, float *to)
{
    if (source->w)
        memcpy(to, (const float *)source->w + first, count * sizeof *to);
    else
        source->host->decode(source->conv->w, first, count, to);
}

static void read_transformed(const weight_source *source, size_t first, size_t count, float *to)
{
    const conv *c = source->conv;
    const float *factors = c->row_factors + source->position * CONV_MAX_POSITIONS;
    float row[64];
    memset(to, 0, count * sizeof *to);
    for (size_t done = 0; done < count; done += COUNT_OF(row))
        for (size_t y = 0, piece = MIN(count - done, COUNT_OF(row)); y < c->transformed_rows; y++) {
            read_floats(source, first + y * c->tap_row_stride + done, piece, row);
            for (size_t i = 0; i < piece; i++)
                to[done + i] += factors[y] * row[i];
        }
}

void weights_read(const weight_source *source, size_t filter, size_t first, size_t count,
                  plait_dtype dtype, void *to)
{
    const conv *c = source->conv;
    first += filter * c->filter_stride;
    if (c->operands.math == MATMUL_F32) {
        (c->positions ? read_transformed : read_floats)(source, first, count, to);
        return;
    }
    const cpu_form from = matmul_b_form(&c->operands, filter);
    const cpu_form form = { dtype, dtype == PLAIT_I8 ? matmul_b_zero(&c->operands, filter) : 0 };
    if (c->w->dtype != PLAIT_I4) {
        const char *stored = (const char *)source->w + plait_dtype_bytes(from.dtype, first);
        source->ukernels->change_form(to, form, stored, from, count);
        return;
    }
    int8_t unpacked[256];
    for (size_t done = 0, piece; done < count; done += piece) {
        piece = MIN(count - done, sizeof unpacked);
        for (size_t i = 0; i < piece; i++)
            unpacked[i] = nibble_at(source->w, first + done + i);
        source->ukernels->change_form((char *)to + plait_dtype_bytes(dtype, done), form, unpacked,
                                      from, piece);
    }
}

void weights_read_tap(const weight_source *source, size_t tap, plait_dtype dtype, void *to)
{
    const conv *c = source->conv;
    const size_t together = c->filter_stride == 1 && c->operands.b_shares_zero ? c->filters : 1;
    for (size_t i = 0; i < c->filters; i += together)
        weights_read(source, i, tap * c->tap_stride, together, dtype,
                     (char *)to + plait_dtype_bytes(dtype, i));
}

float weights_real_bias(const weight_source *source, size_t filter)
{
    const bool adds = !source->conv->positions || source->position == CONV_BIAS_POSITION;
    return source->bias && adds ? ((const float *)source->bias)[filter] : 0;
}

void weights_store_real(const conv *c, void *array, size_t index, float value)
{
    const uint16_t half = half_from_float(value);
    if (conv_is_halved(c))
        memcpy((uint16_t *)array + index, &half, sizeof half);
    else
        ((float *)array)[index] = value;
}

static sum_layer sums_of(const conv *c)
{
    return (sum_layer){ c->x,
                        c->w,
                        c->operands.math == MATMUL_QUANTISED ? c->bias : NULL,
                        c->operands.c,
                        c->filters,
                        c->filter_height * c->filter_width,
                        c->in_channels / c->groups,
                        c->filter_stride,
                        c->tap_stride };
}

int64_t weights_integer_bias(const weight_source *source, size_t filter)
{
    const sum_layer layer = sums_of(source->conv);
    return source->bias ? sums_bias(&layer, filter, index_at(layer.bias, source->bias, filter)) : 0;
}

bool weights_sums_fit(const conv *c, int spare)
{
    const sum_layer layer = sums_of(c);
    const bool any_bias = layer.bias && !layer.bias->constant && layer.bias->dtype == PLAIT_I64;
    return !any_bias && sums_fit(&layer, spare);
}

typedef struct packer {
    weight_source source;
    weight_layout layout;
} packer;

static packer packer_of(const cpu_builder *builder, const conv *c, const weight_layout *layout)
{
    return (packer){ { c, builder->device->host, builder->isa->convert, NULL, NULL }, *layout };
}

static void run_packer(const cpu_kernel *kernel, const cpu_task *task)
{
    const packer *self = kernel->state;
    weight_source source = self->source;
    source.w = cpu_data(task, &kernel->in[0]);
    source.bias = kernel->in[1].buffer ? cpu_data(task, &kernel->in[1]) : NULL;
    self->layout.fill(&source, self->layout.context, cpu_data(task, kernel->out), task->scratch);
}

plait_status weights_lower(cpu_builder *builder, const conv *c, const weight_layout *layout,
                           cpu_port *port)
{
    static const cpu_kernel_type type = { "pack", sizeof(packer), .run = run_packer };
    if (conv_has_constant_weights(c))
        return PLAIT_OK;
    const plait_tensor bytes = { .dtype = PLAIT_F32,
                                 .rank = 2,
                                 .dim = { (int32_t)divide_up(layout->bytes, 64), 16 } };
    const plait_tensor *packed;
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_temporary(builder, &bytes, &packed));
    PLAIT_TRY(cpu_kernel_new(builder, &type, c->node, 2, 1, &kernel));
    kernel->in[0] = cpu_read(c->w, c->w->dtype, 0);
    if (c->bias)
        kernel->in[1] = cpu_read(c->bias, c->bias->dtype, 0);
    *kernel->out = cpu_write(packed, false, 0);
    *(packer *)kernel->state = packer_of(builder, c, layout);
    kernel->rows = 1;
    kernel->cycles = builder->costs->convert_element * (double)layout->bytes;
    kernel->scratch_bytes = layout->scratch_bytes;
    PLAIT_TRY(cpu_emit(builder, kernel));
    *port = cpu_read(packed, PLAIT_F32, 0);
    return PLAIT_OK;
}

static plait_status fill_from_constants(cpu_builder *builder, const void *context, void *memory)
{
    const packer *self = context;
    weight_source source = self->source;
    const conv *c = source.conv;
    const size_t bias_bytes = c->bias ? round_up(plait_tensor_bytes(c->bias), 64) : 0;
    char *block = malloc(bias_bytes + self->layout.scratch_bytes + CPU_SLACK_BYTES);
    if (!block)
        return out_of_memory(builder->err);
    if (c->bias)
        source.host->decode(c->bias, 0, c->filters, block);
    source.bias = c->bias ? block : NULL;
    source.w = c->w->constant->dtype == c->w->dtype ? c->w->constant->data : NULL;
    for (; source.position < MAX(c->positions, 1); source.position++)
        self->layout.fill(&source, self->layout.context,
                          (char *)memory + source.position * self->layout.bytes,
                          block + bias_bytes);
    free(block);
    source.host->evict(source.host, c->w->constant);
    if (c->bias)
        source.host->evict(source.host, c->bias->constant);
    return PLAIT_OK;
}

plait_status weights_prepare(cpu_builder *builder, const conv *c, const weight_layout *layout,
                             cpu_port *port)
{
    if (port->buffer)
        return PLAIT_OK;
    const plait_tensor *y = c->node->out[0];
    struct {
        char tag[8];
        uint64_t facts[14];
        size_t layout[COUNT_OF(layout->key)];
    } key = { "conv",
              { c->w->constant->id, c->bias ? c->bias->constant->id : 0,
                c->w == c->node->in[1] ? 0 : (uintptr_t)c->w->quant.scale,
                (uint64_t)c->x->dtype << 32 | bits_of_float(quant_scale(c->x, 0)),
                (uint64_t)quant_zero(c->x, 0), bits_of_float(quant_scale(y, 0)), c->node->op,
                c->filters, c->groups, (uint64_t)c->positions << 32 | c->filter_height,
                c->filter_width, c->in_channels, (uint64_t)c->phases_down << 32 | c->phases_across,
                layout->bytes },
              { 0 } };
    memcpy(key.layout, layout->key, sizeof key.layout);
    const packer job = packer_of(builder, c, layout);
    const cpu_packing packing = { &key, sizeof key, MAX(c->positions, 1) * layout->bytes,
                                  fill_from_constants, &job };
    ARENA_NEW(builder->arena, port->buffer, 1, builder->err);
    *port->buffer = (cpu_buffer){ .place = CPU_IN_CONSTANT, .writer = -1 };
    return cpu_pack(builder, &packing, &port->buffer->constant);
}
