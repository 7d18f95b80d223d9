#include "simd/ops/scale.h"

map_step cpu_step_of(map_code code)
{
    return (map_step){ .code = code,
                       .in = { PLAIT_F32, PLAIT_F32, PLAIT_F32 },
                       .k = { 1 },
                       .min = -INFINITY,
                       .max = INFINITY,
                       .form = { PLAIT_F32, 0 } };
}

map_step cpu_step_into(map_code code, const plait_tensor *y, plait_activation activation)
{
    map_step step = cpu_step_of(code);
    float_range range = activation_range(activation);
    step.rounds = y->dtype != PLAIT_F32;
    if (y->dtype == PLAIT_BOOL) {
        range = (float_range){ 0, 1 };
    } else if (step.rounds) {
        const quant_output bounds = quant_output_of(y, activation);
        range = (float_range){ (float)(bounds.min - bounds.zero_point),
                               (float)(bounds.max - bounds.zero_point) };
    }
    step.min = range.min;
    step.max = range.max;
    return step;
}

void cpu_apply(const vector_kernels *kernels, const map_step *step, void *to, const void *a,
               const void *b, size_t count)
{
    float padded[3][MAP_BLOCK];
    map_call call = { to, { a, b }, { SIZE_MAX, SIZE_MAX }, count, NULL };
    if (count < MAP_BLOCK) {
        for (int i = 0; i < 2 && call.from[i]; i++)
            call.from[i] = memcpy(padded[i], call.from[i], plait_dtype_bytes(step->in[i], count));
        call.to = (char *)padded[2];
    }
    call.from[2] = call.from[0]; /* A kernel may load an operand that it does not use. */
    map_kernel_of(kernels, step->code)(step, &call);
    if (count < MAP_BLOCK)
        memcpy(to, padded[2], plait_dtype_bytes(step->form.dtype, count));
}

typedef struct scale {
    const vector_kernels *kernels;
    map_step step;
} scale;

static plait_status prepare(cpu_builder *builder, cpu_stage *stage)
{
    scale *self = stage->state;
    self->kernels = builder->isa->vector;
    self->step.in[0] = stage->in->buffer->form.dtype;
    self->step.shift[0] -= (float)stage->in->buffer->form.zero;
    self->step.form = stage->out->buffer->form;
    return PLAIT_OK;
}

static void run(const cpu_stage *stage, const cpu_task *task)
{
    const scale *self = stage->state;
    const size_t count = (task->rows.end - task->rows.first) * (stage->out->count / stage->rows);
    cpu_apply(self->kernels, &self->step, cpu_row(task, stage->out, task->rows.first),
              cpu_row(task, stage->in, task->rows.first), NULL, count);
}

plait_status cpu_emit_scale(cpu_builder *builder, const plait_node *node, const plait_tensor *x,
                            cpu_scaling scaling, const plait_tensor *y)
{
    static const cpu_stage_type type = { "scale", sizeof(scale), prepare, run, NULL };
    cpu_stage *stage;
    PLAIT_TRY(cpu_stage_new(builder, &type, node, 1, 1, &stage));
    scale *self = stage->state;
    self->step = cpu_step_into(MAP_SCALE, y, scaling.activation);
    self->step.shift[0] = scaling.shift;
    self->step.k[0] = scaling.factor;
    stage->rows = cpu_natural_rows(y);
    stage->cycles = 2 * (double)plait_element_count(y) / (double)builder->isa->lanes;
    PLAIT_TRY(cpu_read(builder, x, CPU_ANY_FORM, stage->rows, stage->in));
    PLAIT_TRY(cpu_write(builder, y, true, stage->rows, stage->out));
    return cpu_emit(builder, stage);
}

plait_status cpu_real_input(cpu_builder *builder, const plait_node *node, const plait_tensor *x,
                            const plait_tensor **real)
{
    *real = x;
    if (x->dtype == PLAIT_F32)
        return PLAIT_OK;
    PLAIT_TRY(cpu_temporary_of(builder, x, PLAIT_F32, real));
    return cpu_emit_scale(builder, node, x, (cpu_scaling){ .factor = quant_scale(x, 0) }, *real);
}

plait_status cpu_real_output(cpu_builder *builder, const plait_node *node,
                             const plait_tensor **real)
{
    *real = node->out[0];
    if (node->out[0]->dtype == PLAIT_F32 && node->attrs->activation == PLAIT_ACT_NONE)
        return PLAIT_OK;
    return cpu_temporary_of(builder, node->out[0], PLAIT_F32, real);
}

plait_status cpu_finish_output(cpu_builder *builder, const plait_node *node,
                               const plait_tensor *real)
{
    const plait_tensor *y = node->out[0];
    const float factor = quant_is(y) ? quant_inverse_scale(y, 0) : 1;
    const cpu_scaling scaling = { 0, factor, node->attrs->activation };
    return real == y ? PLAIT_OK : cpu_emit_scale(builder, node, real, scaling, y);
}
