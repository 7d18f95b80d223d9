#include "simd/ops/scale.h"

eltwise_instr eltwise_instr_of(eltwise_code code)
{
    return (eltwise_instr){ .code = code,
                            .in = { PLAIT_F32, PLAIT_F32, PLAIT_F32 },
                            .k = { 1 },
                            .min = -INFINITY,
                            .max = INFINITY,
                            .form = { PLAIT_F32, 0 } };
}

eltwise_instr eltwise_instr_into(eltwise_code code, const plait_tensor *y,
                                 plait_activation activation)
{
    eltwise_instr instr = eltwise_instr_of(code);
    float_range range = activation_range(activation);
    instr.rounds = y->dtype != PLAIT_F32 && y->dtype != PLAIT_F16;
    if (y->dtype == PLAIT_BOOL) {
        range = (float_range){ 0, 1 };
    } else if (instr.rounds) {
        const quant_output bounds = quant_output_of(y, activation);
        range = (float_range){ (float)(bounds.min - bounds.zero_point),
                               (float)(bounds.max - bounds.zero_point) };
    }
    instr.min = range.min;
    instr.max = range.max;
    return instr;
}

void eltwise_apply(const cpu_ukernels *ukernels, const eltwise_instr *instr, void *to,
                   const void *a, const void *b, size_t count)
{
    float padded[3][ELTWISE_BLOCK];
    eltwise_call call = { to, { a, b }, { SIZE_MAX, SIZE_MAX }, count, NULL };
    if (count < ELTWISE_BLOCK) {
        for (int i = 0; i < 2 && call.from[i]; i++)
            call.from[i] = memcpy(padded[i], call.from[i], plait_dtype_bytes(instr->in[i], count));
        call.to = (char *)padded[2];
    }
    call.from[2] = call.from[0]; /* A micro-kernel may load an operand that it does not use. */
    eltwise_ukernel_of(ukernels, instr->code)(instr, &call);
    if (count < ELTWISE_BLOCK)
        memcpy(to, padded[2], plait_dtype_bytes(instr->form.dtype, count));
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    eltwise_instr instr = *(const eltwise_instr *)kernel->state;
    instr.in[0] = kernel->in->buffer->form.dtype;
    instr.shift[0] -= (float)kernel->in->buffer->form.zero;
    instr.form = kernel->out->buffer->form;
    const size_t count = (task->rows.end - task->rows.first) * (kernel->out->count / kernel->rows);
    eltwise_apply(kernel->isa->ukernels, &instr, cpu_row(task, kernel->out, task->rows.first),
                  cpu_row(task, kernel->in, task->rows.first), NULL, count);
}

plait_status cpu_emit_scale(cpu_builder *builder, const plait_node *node, const plait_tensor *x,
                            cpu_scaling scaling, const plait_tensor *y)
{
    static const cpu_kernel_type type = { "scale", sizeof(eltwise_instr), .run = run };
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 1, 1, &kernel));
    eltwise_instr *instr = kernel->state;
    *instr = eltwise_instr_into(ELTWISE_SCALE, y, scaling.activation);
    instr->shift[0] = scaling.shift;
    instr->k[0] = scaling.factor;
    kernel->rows = cpu_natural_rows(y);
    kernel->cycles =
        builder->costs->scale_vector * (double)plait_element_count(y) / (double)builder->isa->lanes;
    *kernel->in = cpu_read(x, CPU_ANY_FORM, kernel->rows);
    *kernel->out = cpu_write(y, true, kernel->rows);
    return cpu_emit(builder, kernel);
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

plait_status cpu_store_output(cpu_builder *builder, const plait_node *node,
                              const plait_tensor *real)
{
    const plait_tensor *y = node->out[0];
    const float factor = quant_is(y) ? quant_inverse_scale(y, 0) : 1;
    const cpu_scaling scaling = { 0, factor, node->attrs->activation };
    return real == y ? PLAIT_OK : cpu_emit_scale(builder, node, real, scaling, y);
}
