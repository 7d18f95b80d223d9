/* A layer with one pixel of output, as in streaming models and decoders. It is one row of a matrix
 * product, for which all but the addresses is worked out beforehand. */
#include "simd/ops/conv/filter.h"

/* With fewer weights, finding the zeros takes as long as it saves. */
enum { LEAST_SPARSE_WEIGHTS = 8192 };

typedef struct matvec {
    conv conv;
    filter filter;
    cpu_epilogue epilogue;
    const void *packed;
    bool copies_row;
    size_t work_at; /* In scratch, after the row's copy or the list of its nonzero values. */
    const matvec_ukernels *sparse; /* Or NULL. */
} matvec;

/* Whole panels, however unevenly they go round. The last part has any ragged one. */
static cpu_range share_of(const gemm_plan *plan, const cpu_task *task)
{
    if (task->parts == 1)
        return (cpu_range){ 0, plan->vectors };
    const size_t width = plan->panel_vectors, panels = plan->n / (width * plan->ukernels->lanes);
    const cpu_range mine = cpu_share(panels, task->part, task->parts);
    return (cpu_range){ mine.first * width,
                        task->part + 1 < task->parts ? mine.end * width : plan->vectors };
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const matvec *self = kernel->state;
    const gemm_plan *plan = &self->filter.matmul.plan;
    const size_t depth = self->conv.in_channels;
    const void *x = cpu_row(task, &kernel->in[CONV_X], 0);
    gemm_job job = { .m = 1,
                     .a = self->copies_row ? task->scratch : x,
                     .packed = self->packed,
                     .c = cpu_row(task, kernel->out, 0),
                     .epilogue = &self->epilogue,
                     .work = (char *)task->scratch + self->work_at };
    if (self->conv.residual)
        job.residual = cpu_row(task, &kernel->in[CONV_RESIDUAL], 0);
    float scale;
    int32_t term;
    if (self->copies_row)
        matmul_load_row(&self->filter.matmul, task->scratch, x, kernel->in[CONV_X].buffer->form,
                        depth, &scale, &term);
    if (self->conv.operands.math == MATMUL_DYNAMIC) {
        job.row_scale = &scale;
        job.row_term = &term;
    }
    const cpu_range vectors = share_of(plan, task);
    if (vectors.first == vectors.end)
        return;
    const size_t count = self->sparse ? self->sparse->list_nonzero(x, depth, task->scratch) : depth;
    if (4 * count > 3 * depth)
        matmul_run(&self->filter.matmul, &job, (gemm_share){ { 0, 1 }, vectors });
    else
        self->sparse->run_sparse(plan, &job, vectors, task->scratch, count);
}

static plait_status prepare(cpu_builder *builder, cpu_kernel *kernel)
{
    matvec *self = kernel->state;
    const conv *c = &self->conv;
    const gemm_plan *plan = &self->filter.matmul.plan;
    const cpu_buffer *x = kernel->in[CONV_X].buffer;
    const size_t bytes = plait_dtype_bytes(plan->ukernels->a_dtype, c->in_channels);
    self->copies_row =
        x->form.dtype != plan->ukernels->a_dtype || (bytes % 4 && !kernel->in[CONV_X].has_slack);
    if (c->after_relu && plan->ukernels == builder->isa->gemm_f32 &&
        plan->n >= builder->isa->lanes && c->in_channels <= MATVEC_MOST_SPARSE_DEPTH &&
        plan->n * c->in_channels >= LEAST_SPARSE_WEIGHTS)
        self->sparse = builder->isa->ukernels->matvec;
    self->work_at = self->copies_row || self->sparse ? round_up(bytes, 64) : 0;
    kernel->scratch_bytes = self->work_at + matmul_work_bytes(&self->filter.matmul, 1);

    const weight_layout layout = filter_layout(&self->filter, c);
    PLAIT_TRY(weights_prepare(builder, c, &layout, &kernel->in[CONV_PACKED]));
    self->packed = kernel->in[CONV_PACKED].buffer->constant;
    self->epilogue = conv_epilogue(&self->conv, kernel->out->buffer->form);
    matmul_arrays(&self->filter.matmul, self->packed, &self->epilogue);
    return PLAIT_OK;
}

plait_status conv_lower_matvec(cpu_builder *builder, const conv *c)
{
    const filter f = filter_of(builder, c);
    static const cpu_kernel_type type = { "matvec", sizeof(matvec), prepare, run };
    const plait_dtype dtype = f.matmul.a_form.dtype;
    cpu_kernel *kernel;
    PLAIT_TRY(conv_kernel_new(builder, &type, c, CONV_RESIDUAL + 1, dtype, &kernel));
    kernel->in[CONV_X].any_form = true;
    if (c->residual)
        kernel->in[CONV_RESIDUAL] = cpu_read(c->residual, c->y->dtype, 1);
    matvec *self = kernel->state;
    self->filter = f;

    kernel->cycles = filter_cycles(&f, c);
    kernel->weight_bytes = f.matmul.bytes;
    kernel->splits_itself = true;
    return cpu_emit(builder, kernel);
}

bool conv_as_matvec(conv *c)
{
    if (c->images > 1 || c->groups > 1 || !conv_axis_is_spanned(&c->down) ||
        !conv_axis_is_spanned(&c->across) || c->phases_down ||
        c->node->op == PLAIT_OP_DEPTHWISE_CONV_2D || !conv_has_constant_weights(c))
        return false;
    c->in_channels = c->filter_stride;
    c->filter_height = c->filter_width = 1;
    c->down = c->across = (window_axis){ 1, 1, 1, 1, 1, 0 };
    return true;
}
