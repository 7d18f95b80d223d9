/* RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR. Both work on the stored values. */
#include "common/scratch.h"
#include "common/window.h"
#include "semantics/operand.h"
#include "simd/ops/scale.h"

typedef struct resize {
    const cpu_ukernels *ukernels;
    size_t in_height, out_height, in_width, out_width, channels;
    resize_sample *rows;
    blend_source *blends; /* For each column: these if bilinear, and otherwise `nearest`. */
    int32_t *nearest;
    bool reads_in_place;
    blend_job across;
    eltwise_instr blend;
} resize;

/* Two input rows that have been resized along x, by the parity of their index. */
typedef struct lines {
    float *loaded, *line[2];
    size_t row[2];
} lines;

static resize_sample rows_of(const resize *self, size_t row)
{
    const int32_t first = (int32_t)(row / self->out_height * self->in_height);
    const resize_sample within = self->rows[row % self->out_height];
    return (resize_sample){ first + within.low, first + within.high, within.weight };
}

static cpu_range reads(const cpu_kernel *kernel, size_t row)
{
    const resize_sample rows = rows_of(kernel->state, row);
    return (cpu_range){ (size_t)rows.low, (size_t)rows.high + 1 };
}

static lines carve(const resize *self, scratch *block)
{
    const size_t slack = CPU_SLACK_BYTES / sizeof(float);
    lines parts = { .row = { SIZE_MAX, SIZE_MAX } };
    for (int i = 0; i < 2; i++)
        parts.line[i] =
            SCRATCH_TAKE(block, float, round_up(self->out_width * self->channels, slack) + slack);
    parts.loaded =
        SCRATCH_TAKE(block, float, self->reads_in_place ? 0 : self->in_width * self->channels);
    return parts;
}

static const float *line_of(const cpu_kernel *kernel, const cpu_task *task, lines *kept, size_t row)
{
    const resize *self = kernel->state;
    if (kept->row[row % 2] != row) {
        blend_job job = self->across;
        job.to = kept->line[row % 2];
        job.from = cpu_row(task, kernel->in, row);
        if (!self->reads_in_place)
            job.from = memcpy(kept->loaded, job.from, kernel->in->row_bytes);
        self->ukernels->blend_pixels(&job);
        kept->row[row % 2] = row;
    }
    return kept->line[row % 2];
}

static void run_bilinear(const cpu_kernel *kernel, const cpu_task *task)
{
    const resize *self = kernel->state;
    lines kept = carve(self, &(scratch){ task->scratch, 0 });
    eltwise_instr blend = self->blend;
    for (size_t row = task->rows.first; row < task->rows.end; row++) {
        const resize_sample rows = rows_of(self, row);
        const float *low = line_of(kernel, task, &kept, (size_t)rows.low);
        const float *high = line_of(kernel, task, &kept, (size_t)rows.high);
        blend.k[0] = rows.weight;
        eltwise_apply(self->ukernels, &blend, cpu_row(task, kernel->out, row), low, high,
                      self->out_width * self->channels);
    }
}

static plait_status prepare_bilinear(cpu_builder *builder, cpu_kernel *kernel)
{
    resize *self = kernel->state;
    const plait_tensor *x = kernel->node->in[0], *y = kernel->node->out[0];
    const cpu_buffer *in = kernel->in->buffer;
    self->reads_in_place = kernel->in->has_slack || self->channels >= builder->isa->lanes;
    self->across = (blend_job){ .dtype = in->form.dtype,
                                .shift = (float)(cpu_form_of(x, x->dtype).zero - in->form.zero),
                                .quantised = y->dtype != PLAIT_F32,
                                .sources = self->blends,
                                .pixels = self->out_width,
                                .channels = self->channels };
    self->blend = eltwise_instr_into(ELTWISE_BLEND, y, PLAIT_ACT_NONE);
    self->blend.k[1] = (float)-quant_zero(y, 0);
    self->blend.form = kernel->out->buffer->form;
    scratch block = { 0 };
    (void)carve(self, &block);
    kernel->scratch_bytes = block.used;
    return PLAIT_OK;
}

static void run_nearest(const cpu_kernel *kernel, const cpu_task *task)
{
    const resize *self = kernel->state;
    const char *previous = NULL;
    for (size_t row = task->rows.first; row < task->rows.end; row++) {
        const char *from = cpu_row(task, kernel->in, (size_t)rows_of(self, row).low);
        char *to = cpu_row(task, kernel->out, row);
        if (from == previous)
            memcpy(to, to - kernel->out->row_bytes, kernel->out->row_bytes);
        else
            self->ukernels->move->pick(to, from, self->nearest, self->out_width,
                                       self->channels * cpu_element_bytes(kernel->in));
        previous = from;
    }
}

static plait_status find_samples(cpu_builder *builder, const plait_node *node, resize *self)
{
    const bool bilinear = node->op == PLAIT_OP_RESIZE_BILINEAR;
    ARENA_NEW(builder->arena, self->rows, self->out_height, builder->err);
    ARENA_NEW(builder->arena, self->blends, bilinear ? self->out_width : 0, builder->err);
    ARENA_NEW(builder->arena, self->nearest, bilinear ? 0 : self->out_width, builder->err);
    for (size_t y = 0; y < self->out_height; y++)
        self->rows[y] = resize_sample_of(node, 1, (int32_t)y);
    for (size_t x = 0; x < self->out_width; x++) {
        const resize_sample s = resize_sample_of(node, 2, (int32_t)x);
        const uint32_t channels = (uint32_t)self->channels;
        if (bilinear)
            self->blends[x] =
                (blend_source){ (uint32_t)s.low * channels, (uint32_t)s.high * channels, s.weight };
        else
            self->nearest[x] = s.low;
    }
    return PLAIT_OK;
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type types[] = {
        { "resize_nearest", sizeof(resize), NULL, run_nearest },
        { "resize_bilinear", sizeof(resize), prepare_bilinear, run_bilinear },
    };
    const plait_tensor *x = node->in[0], *y = node->out[0];
    const bool bilinear = node->op == PLAIT_OP_RESIZE_BILINEAR;
    if (same_shape(x, y) && !(node->attrs->align_corners && node->attrs->half_pixel_centers))
        return cpu_alias(builder, y, x, 0);
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &types[bilinear], node, 1, 1, &kernel));
    resize *self = kernel->state;
    *self = (resize){ builder->isa->ukernels, (size_t)x->dim[1], (size_t)y->dim[1],
                      (size_t)x->dim[2],      (size_t)y->dim[2], .channels = (size_t)x->dim[3] };
    PLAIT_TRY(find_samples(builder, node, self));
    kernel->rows = cpu_image_lines(y);
    kernel->row_grain = bilinear ? 4 : 1;
    const size_t vectors = divide_up(self->channels, builder->isa->lanes);
    kernel->cycles = (double)(kernel->rows * self->out_width * vectors) *
                     (bilinear ? builder->costs->blend_vector : builder->costs->light_vector);
    *kernel->in = cpu_read(x, bilinear ? CPU_ANY_FORM : x->dtype, cpu_image_lines(x));
    kernel->in->window = reads;
    *kernel->out = cpu_write(y, bilinear, kernel->rows);
    return cpu_emit(builder, kernel);
}

static const char *validate_bilinear(const plait_node *node)
{
    const plait_tensor *x = node->in[0];
    const bool narrow = cpu_is_byte(x->dtype) || x->dtype == PLAIT_I16;
    return x->dtype == PLAIT_F32 || narrow ? NULL : CPU_NOT_REAL;
}

static const char *validate_nearest(const plait_node *node)
{
    return dtype_is_plain(node->in[0]->dtype) ? NULL : CPU_NOT_PLAIN;
}

const cpu_op cpu_resize_bilinear = { validate_bilinear, lower };
const cpu_op cpu_resize_nearest = { validate_nearest, lower };
