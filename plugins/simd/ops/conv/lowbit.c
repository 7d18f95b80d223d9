/* FULLY_CONNECTED on float32, with int4, blockwise, GGML or weight-only weights that stay as small
 * as they are stored. One packing serves any number of rows, so a decoder's signatures share it. */
#include "simd/matmul/lowbit.h"
#include "common/scratch.h"
#include "simd/ops/conv/conv.h"

enum { MOST_DIRECT_FLOAT_ROWS = 2, MOST_CHUNK_ROWS = 128 };
enum { LEAST_CHUNK_ROWS = 32, LEAST_EXPANDED_ROWS = 128 }; /* That share the unpacking. */

typedef enum method {
    ON_I8,    /* Quantised rows meet 4-bit fields. */
    ON_F32,   /* Fields become floats in registers. */
    EXPANDED, /* Each panel becomes floats in the cache, for the matrix micro-kernels. */
} method;

typedef struct layer {
    conv conv;
    lowbit_panels panels;
    const lowbit_ukernels *ukernels;
    method method;
    lowbit_product *product;
    lowbit_streams *streams;
    lowbit_arranger *rearrange; /* Or NULL. */
    bool dynamic;
    size_t depth, chunk_rows; /* `depth` is padded to whole blocks. */
    gemm_plan plan;
} layer;

typedef struct workspace {
    lowbit_rows x;
    float *sums;
} workspace;

static size_t staged_row_bytes(const layer *self)
{
    return self->depth * (self->method == ON_I8 ? 1 : sizeof(float));
}

static workspace carve(const layer *self, scratch *block)
{
    const size_t rows = self->chunk_rows, width = self->panels.width;
    workspace w = { .x.values = SCRATCH_TAKE(block, char, rows *staged_row_bytes(self)) };
    w.sums = SCRATCH_TAKE(block, float, rows *width);
    w.x.room =
        SCRATCH_TAKE(block, char, self->method == ON_F32 ? 0 : width * staged_row_bytes(self));
    w.x.terms = SCRATCH_TAKE(block, float, rows * self->depth / LOWBIT_BLOCK);
    w.x.quant = self->method == ON_I8 ? SCRATCH_TAKE(block, dynamic_quant, rows) : NULL;
    if (dynamic_range_is_by_block(self->conv.w))
        w.x.group_scales = SCRATCH_TAKE(block, float, rows * self->panels.layout.groups);
    return w;
}

static void quantise_groups(const layer *self, const float *from, char *to, float *scales)
{
    const size_t groups = self->panels.layout.groups, length = self->depth / groups;
    for (size_t i = 0; i < groups; i++)
        scales[i] = matmul_quantise_row(self->plan.convert, to + i * length, PLAIT_I8,
                                        from + i * length, length, false)
                        .scale;
}

static void load_rows(const layer *self, const float *from, const lowbit_rows *x)
{
    const convert_ukernels *convert = self->plan.convert;
    const size_t depth = self->conv.in_channels, stride = staged_row_bytes(self);
    const plait_dtype dtype = x->quant ? PLAIT_I8 : PLAIT_F32;
    const size_t used = plait_dtype_bytes(dtype, depth);
    for (size_t row = 0; row < x->count; row++, from += depth) {
        char *to = (char *)x->values + row * stride;
        memset(to + used, 0, stride - used);
        if (!self->dynamic) {
            memcpy(to, from, used);
            continue;
        }
        if (x->group_scales) {
            quantise_groups(self, from, to, x->group_scales + row * self->panels.layout.groups);
            x->quant[row] = (dynamic_quant){ .scale = 1 };
            continue;
        }
        const dynamic_quant quant =
            matmul_quantise_row(convert, to, dtype, from, depth, self->conv.operands.asymmetric);
        if (x->quant)
            x->quant[row] = quant;
    }
    if (self->method != EXPANDED)
        self->ukernels->arrange(&self->panels.layout, x);
    if (self->rearrange)
        self->rearrange(&self->panels.layout, x);
}

static void multiply(const layer *self, const char *panel, const workspace *w)
{
    if (self->method != EXPANDED) {
        self->product(&self->panels.layout, panel, &w->x, w->sums);
        return;
    }
    self->ukernels->expand(&self->panels.layout, panel, w->x.room);
    gemm_run(&self->plan, &(gemm_job){ .m = w->x.count,
                                       .a = w->x.values,
                                       .a_stride = staged_row_bytes(self),
                                       .packed = w->x.room,
                                       .c = w->sums,
                                       .c_stride = self->panels.width * sizeof(float),
                                       .epilogue = &(cpu_epilogue){ 0 } });
}

/* `all` is the result from its first column on. */
static lowbit_result result_of_panel(const lowbit_panels *p, size_t index, lowbit_result all)
{
    const size_t first = index * p->width;
    all.y += first;
    all.residual = all.residual ? all.residual + first : NULL;
    all.columns = MIN(p->width, all.columns - first);
    return all;
}

/* The first of a thread's whole panels, which a single row reads as GEMM_STREAMS. */
static cpu_range streamed_panels(const layer *self, size_t rows, cpu_range mine)
{
    const size_t end = CLAMP(self->conv.out_channels / self->panels.width, mine.first, mine.end);
    const size_t count = rows == 1 && self->method == ON_I8 ? end - mine.first : 0;
    return (cpu_range){ mine.first, mine.first + count - count % GEMM_STREAMS };
}

static void run_chunk(const cpu_kernel *kernel, const cpu_task *task, const workspace *w,
                      size_t row, cpu_range mine)
{
    const layer *self = kernel->state;
    const lowbit_panels *p = &self->panels;
    const lowbit_result all = {
        (float *)cpu_row(task, kernel->out, row),
        self->conv.residual ? (const float *)cpu_row(task, &kernel->in[CONV_RESIDUAL], row) : NULL,
        self->conv.out_channels, self->conv.out_channels, self->conv.clamp
    };
    const cpu_range streamed = streamed_panels(self, w->x.count, mine);
    const size_t rounds = (streamed.end - streamed.first) / GEMM_STREAMS;

    /* The micro-kernels fetch ahead from there on. These arrive while the rows are staged. */
    const size_t start_bytes = MIN(LOWBIT_PREFETCH / (rounds ? GEMM_STREAMS : 1), p->bytes);
    for (size_t i = 0; i < (rounds ? GEMM_STREAMS : 1); i++)
        for (size_t at = 0; at < start_bytes; at += 64)
            __builtin_prefetch(p->data + gemm_stream_panel(streamed, i, 0) * p->bytes + at);
    load_rows(self, (const float *)cpu_row(task, &kernel->in[CONV_X], row), &w->x);

    if (rounds) {
        const lowbit_result result = result_of_panel(p, mine.first, all);
        self->streams(&p->layout, p->data + mine.first * p->bytes, p->bytes, rounds, &w->x,
                      &result);
    }
    for (size_t index = streamed.end; index < mine.end; index++) {
        const char *panel = p->data + index * p->bytes;
        const lowbit_result result = result_of_panel(p, index, all);
        multiply(self, panel, w);
        self->ukernels->epilogue((const float *)(panel + p->tail_offset), &w->x, w->sums, &result);
    }
}

/* Threads that share the panels each copy every row, so where rows are many they share those. */
static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const layer *self = kernel->state;
    workspace w = carve(self, &(scratch){ task->scratch, 0 });
    cpu_range rows = task->rows, panels = { 0, self->panels.count };
    const bool by_rows = task->parts > 1 && self->method == ON_I8 && rows.end >= 16 * task->parts &&
                         16 * rows.end >= self->conv.out_channels;
    cpu_range *shared = by_rows ? &rows : &panels;
    *shared = cpu_share(shared->end, task->part, task->parts);
    for (size_t row = rows.first; row < rows.end; row += self->chunk_rows) {
        w.x.count = MIN(self->chunk_rows, rows.end - row);
        run_chunk(kernel, task, &w, row, panels);
    }
}

static plait_status prepare(cpu_builder *builder, cpu_kernel *kernel)
{
    layer *self = kernel->state;
    const size_t fit = builder->device->l2_bytes / 2 / staged_row_bytes(self);
    const size_t chunks =
        divide_up(kernel->band_rows, CLAMP(fit, kernel->row_grain, MOST_CHUNK_ROWS));
    self->chunk_rows = round_up(divide_up(kernel->band_rows, chunks), LOWBIT_MOST_TILE_ROWS);
    scratch block = { 0 };
    (void)carve(self, &block);
    kernel->scratch_bytes = block.used;
    return lowbit_pack(builder, self->conv.w, self->conv.bias, &self->panels);
}

static void describe(const cpu_builder *builder, layer *self, size_t rows)
{
    self->ukernels = builder->isa->ukernels->lowbit;
    self->dynamic = self->conv.operands.math == MATMUL_DYNAMIC;
    self->depth = lowbit_blocks(&self->panels.layout) * LOWBIT_BLOCK;
    self->method = self->dynamic && self->panels.layout.bits == 4 ? ON_I8
                   : rows <= MOST_DIRECT_FLOAT_ROWS               ? ON_F32
                                                                  : EXPANDED;
    const lowbit_dot_ukernels *dot = builder->isa->lowbit_dot;
    self->product = self->method != ON_I8 ? self->ukernels->multiply_f32
                    : dot                 ? dot->multiply_i8
                                          : self->ukernels->multiply_i8;
    self->rearrange = dot && self->method == ON_I8 ? dot->rearrange : NULL;
    self->streams = dot ? dot->streams_i8 : self->ukernels->streams_i8;
    self->plan = gemm_plan_float(builder->device, rows, self->panels.width, self->depth);
    self->plan.panel_vectors = LOWBIT_VECTORS;
    self->plan.prefetches = false;
}

plait_status conv_lower_lowbit(cpu_builder *builder, const conv *c)
{
    static const cpu_kernel_type type = { "lowbit", sizeof(layer), prepare, run };

    const size_t rows = plait_element_count(c->y) / c->out_channels;

    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, c->node, CONV_RESIDUAL + 1, 1, &kernel));
    layer *self = kernel->state;
    self->conv = *c;
    PLAIT_TRY(lowbit_describe(builder, c->w, &self->panels));
    describe(builder, self, rows);
    kernel->in[CONV_X] = cpu_read(c->x, PLAIT_F32, rows);
    if (c->residual)
        kernel->in[CONV_RESIDUAL] = cpu_read(c->residual, PLAIT_F32, rows);
    *kernel->out = cpu_write(c->y, false, rows);
    kernel->rows = rows;
    kernel->row_grain = self->method == EXPANDED ? LEAST_EXPANDED_ROWS : LEAST_CHUNK_ROWS;
    kernel->splits_itself = true;
    kernel->weight_bytes = self->panels.count * self->panels.bytes;
    kernel->cycles = builder->costs->memory_byte * (double)kernel->weight_bytes +
                     (double)self->panels.count * gemm_cycles(&self->plan, rows) *
                         (self->method == ON_I8 ? builder->costs->lowbit_i8_share : 1);
    return cpu_emit(builder, kernel);
}

/* Unpacking on each run pays only for weights that would crowd the caches. The usual products take
 * the others as floats or bytes, unless they have blocks. Without a dot product, many rows are
 * quicker on 4-bit fields than on bytes. */
bool conv_is_cheap_to_widen(const cpu_builder *builder, const conv *c)
{
    enum { MOST_WEIGHTS = 1 << 16 };
    const bool is_one_row = plait_element_count(c->y) == c->out_channels;
    const bool suits_bytes =
        c->w->dtype == PLAIT_I4 && !c->w->quant.block && (is_one_row || builder->isa->lowbit_dot);
    return (c->w->dtype == PLAIT_F32 || suits_bytes) && plait_element_count(c->w) <= MOST_WEIGHTS;
}

bool conv_suits_lowbit(const plait_node *node)
{
    const plait_tensor *w = node->in[1], *bias = plait_optional(node, 2);
    if (node->op != PLAIT_OP_FULLY_CONNECTED || node->in[0]->dtype != PLAIT_F32 ||
        node->out[0]->dtype != PLAIT_F32)
        return false;
    if (!w->constant || w->variable ||
        (bias && (!bias->constant || bias->variable || bias->dtype != PLAIT_F32)))
        return false;
    const bool plain_bytes = w->dtype == PLAIT_U8 || (w->dtype == PLAIT_I8 && !w->quant.block);
    return !plain_bytes && lowbit_can_pack(w);
}
