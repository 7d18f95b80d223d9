#include "simd/ops/rnn/layer.h"

#include "semantics/operand.h"

const char *layer_refusal(const plait_node *node, const linear_layer *layer)
{
    for (size_t i = 0; i < layer->count; i++) {
        const plait_tensor *w = layer->w[i];
        if (!w->constant || (layer->bias[i] && !layer->bias[i]->constant))
            return "weights and biases must be constants";
        if (w->rank != 2 || w->dtype != layer->w[0]->dtype ||
            matmul_operands_of(node, layer->x, w, NULL).b_has_zero)
            return "weights must be matrices of one type, with no zero point";
        if (layer->bias[i] && !layer->plain && layer->bias[i]->dtype != PLAIT_F32)
            return "a float layer's bias must be float32";
        const char *why_not = linear_refusal(layer->x, w, (size_t)w->dim[1]);
        if (why_not)
            return why_not;
    }
    return NULL;
}

plait_status layer_hold(cpu_builder *builder, const plait_node *node, const linear_layer *layer,
                        size_t rows, linear *l)
{
    static const plait_tensor real = { .dtype = PLAIT_F32 };
    const plait_tensor *w = layer->w[0];
    *l = linear_of(builder, matmul_operands_of(node, layer->x, w, layer->plain ? NULL : &real),
                   rows, layer->count * (size_t)w->dim[0], (size_t)w->dim[1]);
    linear_constants constants = { layer->count };
    for (size_t i = 0; i < layer->count; i++) {
        constants.w[i] = layer->w[i];
        constants.bias[i] = layer->plain ? NULL : layer->bias[i];
    }
    return linear_hold(builder, l, &constants);
}

static matrix rows_of(const cpu_task *task, const cpu_port *port, size_t columns)
{
    return matrix_dense(cpu_row(task, port, task->rows.first), port->buffer->form,
                        task->rows.end - task->rows.first, columns);
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const linear *l = kernel->state;
    linear_run(l, l->packed, rows_of(task, kernel->in, l->depth),
               rows_of(task, kernel->out, l->columns), task->part, task->parts, task->scratch);
}

plait_status layer_emit(cpu_builder *builder, const plait_node *node, const linear_layer *layer,
                        const plait_tensor **y)
{
    static const cpu_kernel_type type = { "linear", sizeof(linear), .run = run };
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 1, 1, &kernel));
    linear *l = kernel->state;
    kernel->rows = axis_split_of(layer->x, -1).outer;
    PLAIT_TRY(layer_hold(builder, node, layer, kernel->rows, l));
    kernel->cycles = gemm_cycles(&l->matmul.plan, kernel->rows);
    kernel->weight_bytes = l->matmul.bytes;
    kernel->row_grain = 24;
    kernel->splits_itself = true;
    kernel->scratch_bytes = linear_scratch_bytes(l);
    const plait_tensor shape = { .rank = 2, .dim = { (int32_t)kernel->rows, (int32_t)l->columns } };
    PLAIT_TRY(cpu_temporary_of(builder, &shape, PLAIT_F32, y));
    *kernel->in = cpu_read(layer->x, layer->x->dtype, kernel->rows);
    *kernel->out = cpu_write(*y, false, kernel->rows);
    return cpu_emit(builder, kernel);
}

plait_status integer_cell_of(cpu_builder *builder, const plait_node *node,
                             const linear_layer *input, const linear_layer *feedback,
                             const plait_tensor *state, integer_cell *cell)
{
    const size_t count = (size_t)input->w[0]->dim[0], sums = input->count * count;
    const bool coupled = input->count != GATE_COUNT;
    const float limit = node->attrs->cell_clip;
    *cell = (integer_cell){ .count = count,
                            .coupled = coupled,
                            .cell_step = quant_scale(state, 0),
                            .cell_limit = limit > 0 ? limit : INFINITY,
                            .hidden_step = quant_scale(node->intermediate[GATE_COUNT], 0) };
    ARENA_NEW(builder->arena, cell->input_scales, 3 * sums + ELTWISE_BLOCK, builder->err);
    cell->hidden_scales = cell->input_scales + sums;
    cell->biases = cell->hidden_scales + sums;
    for (size_t at = 0; at < sums; at++) {
        const size_t gate = at / count, i = at % count;
        const plait_tensor *bias = input->bias[gate];
        cell->input_scales[at] =
            (double)quant_scale(input->x, 0) * quant_scale(input->w[gate], i) * CELL_ARGUMENT_ONE;
        cell->hidden_scales[at] = (double)quant_scale(feedback->x, 0) *
                                  quant_scale(feedback->w[gate], i) * CELL_ARGUMENT_ONE;
        cell->biases[at] =
            bias ? (double)index_at(bias, bias->constant->data, i) * cell->input_scales[at] : 0;
    }
    return PLAIT_OK;
}
