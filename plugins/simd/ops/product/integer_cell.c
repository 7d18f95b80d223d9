#include "simd/ops/product/integer_cell.h"

#include "base/operand.h"

/* How many steps make 1 in what goes into a sigmoid or tanh, and in what comes out. */
enum { ARGUMENT_ONE = 1 << 12, FRACTION_ONE = 1 << 15 };

/* Ties round away from zero. */
static int32_t nearest(double x)
{
    return (int32_t)(CLAMP(x, -1e9, 1e9) + copysign(0.5, x));
}

static int32_t saturated(int32_t x)
{
    return CLAMP(x, INT16_MIN, INT16_MAX);
}

/* The vector kernel decides, unless it lands so near a tie that its own error could matter. */
static void squash(const integer_cell *cell, map_code code, const float *x, size_t count,
                   int32_t *y)
{
    float estimates[MAP_BLOCK];
    const char *from = (const char *)x;
    map_kernel_of(cell->kernels, code)(
        &(map_step){ .code = code },
        &(map_call){ (char *)estimates, { from, from, from }, { SIZE_MAX }, count, NULL });
    for (size_t i = 0; i < count; i++) {
        double steps = estimates[i] * FRACTION_ONE;
        if (fabs(steps - nearest(steps)) > 0.48)
            steps = (code == MAP_TANH ? tanh(x[i]) : 1 / (1 + exp(-(double)x[i]))) * FRACTION_ONE;
        y[i] = saturated(nearest(steps));
    }
}

static void find_gate(const integer_cell *cell, int gate, const int32_t *const sums[2],
                      cpu_range cells, int32_t *y)
{
    const size_t first = (size_t)(gate - cell->coupled) * cell->count + cells.first,
                 count = cells.end - cells.first;
    float arguments[MAP_BLOCK] = { 0 };
    for (size_t i = 0, at = first; i < count; i++, at++) {
        const int32_t input =
            saturated(nearest(sums[0][at] * cell->input_scales[at] + cell->biases[at]));
        arguments[i] =
            (float)saturated(input + nearest(sums[1][at] * cell->hidden_scales[at])) / ARGUMENT_ONE;
    }
    squash(cell, gate == GATE_CELL ? MAP_TANH : MAP_LOGISTIC, arguments, count, y);
}

static void step_block(const integer_cell *cell, const int32_t *const sums[2], cpu_range cells,
                       float *state, float *hidden)
{
    const size_t count = cells.end - cells.first;
    const double per_step = 1 / cell->cell_step, fraction = 1.0 / FRACTION_ONE;
    int32_t gate[GATE_COUNT][MAP_BLOCK], squashed[MAP_BLOCK];
    for (int g = cell->coupled; g < GATE_COUNT; g++)
        find_gate(cell, g, sums, cells, gate[g]);
    for (size_t i = 0; i < count; i++) {
        const int32_t forget = gate[GATE_FORGET][i],
                      admit = cell->coupled ? INT16_MAX - forget : gate[GATE_INPUT][i];
        const int32_t kept = saturated(nearest(forget * fraction * state[i] * per_step));
        const int32_t fresh =
            saturated(nearest(admit * gate[GATE_CELL][i] * fraction * fraction * per_step));
        const double next = saturated(kept + fresh) * cell->cell_step;
        state[i] = (float)(nearest(CLAMP(next, -cell->cell_limit, cell->cell_limit) * per_step) *
                           cell->cell_step);
    }
    squash(cell, MAP_TANH, state, count, squashed);
    const double to_steps = fraction * fraction / cell->hidden_step;
    for (size_t i = 0; i < count; i++)
        hidden[i] =
            (float)(nearest(gate[GATE_OUTPUT][i] * squashed[i] * to_steps) * cell->hidden_step);
}

void integer_cell_step(const integer_cell *cell, const int32_t *from_input,
                       const int32_t *from_hidden, float *state, float *hidden)
{
    const int32_t *const sums[] = { from_input, from_hidden };
    for (size_t at = 0; at < cell->count; at += MAP_BLOCK)
        step_block(cell, sums, (cpu_range){ at, MIN(at + MAP_BLOCK, cell->count) }, state + at,
                   hidden + at);
}

plait_status integer_cell_of(cpu_builder *builder, const plait_node *node,
                             const linear_layer *input, const linear_layer *feedback,
                             const plait_tensor *state, integer_cell *cell)
{
    const size_t count = (size_t)input->w[0]->dim[0], sums = input->count * count;
    *cell = (integer_cell){ .kernels = builder->isa->vector,
                            .count = count,
                            .coupled = input->count<GATE_COUNT, .cell_step = quant_scale(state, 0),
                                                    .cell_limit = node->attrs->cell_clip> 0
                                           ? node->attrs->cell_clip
                                           : INFINITY,
                            .hidden_step = quant_scale(node->intermediate[GATE_COUNT], 0) };
    ARENA_NEW(builder->arena, cell->input_scales, 3 * sums, builder->err);
    cell->hidden_scales = cell->input_scales + sums;
    cell->biases = cell->hidden_scales + sums;
    for (size_t at = 0; at < sums; at++) {
        const size_t gate = at / count, i = at % count;
        const plait_tensor *bias = input->bias[gate];
        cell->input_scales[at] =
            (double)quant_scale(input->x, 0) * quant_scale(input->w[gate], i) * ARGUMENT_ONE;
        cell->hidden_scales[at] =
            (double)quant_scale(feedback->x, 0) * quant_scale(feedback->w[gate], i) * ARGUMENT_ONE;
        cell->biases[at] =
            bias ? (double)index_at(bias, bias->constant->data, i) * cell->input_scales[at] : 0;
    }
    return PLAIT_OK;
}
