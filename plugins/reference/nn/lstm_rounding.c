#include "reference/nn/lstm_rounding.h"

#include "common/quant.h"

double snap(grid to, double value)
{
    return to.step ? fmin(fmax(round(value / to.step), to.min), to.max) * to.step : value;
}

void snap_all(grid to, double *values, size_t count)
{
    for (size_t i = 0; to.step && i < count; i++)
        values[i] = snap(to, values[i]);
}

static grid grid_16(double step)
{
    return (grid){ step, INT16_MIN, INT16_MAX };
}

static grid grid_8(const plait_tensor *tensor)
{
    const double zero = quant_zero(tensor, 0);
    return (grid){ quant_scale(tensor, 0), INT8_MIN - zero, INT8_MAX - zero };
}

static struct gate_rounding gate_rounding_of(const plait_node *node, int g, grid argument)
{
    const plait_tensor *const *scales = node->intermediate;
    if (node->intermediate_count == LSTM_NARROW_INTERMEDIATES)
        return (struct gate_rounding){ grid_8(scales[3 * g + 1]), grid_8(scales[3 * g + 2]),
                                       grid_16(quant_scale(scales[3 * g], 0)) };
    const bool normalised = plait_optional(node, recurrent_pass_layout(node, 0).gate[g].norm);
    const grid sum = normalised ? grid_16(quant_scale(scales[g], 0)) : argument;
    /* The recurrent product saturates only once it has been added. */
    return (struct gate_rounding){ sum, { sum.step, -INFINITY, INFINITY }, sum };
}

lstm_rounding lstm_rounding_of(const plait_node *node, const plait_tensor *cell)
{
    if (!cell || !quant_is(cell))
        return (lstm_rounding){ 0 };
    lstm_rounding rounding = { .argument = grid_16(0x1p-12),
                               .fraction = grid_16(0x1p-15),
                               .cell = grid_16(quant_scale(cell, 0)),
                               .hidden = grid_16(0x1p-15) };
    for (int g = 0; g < GATE_COUNT; g++)
        rounding.gate[g] = gate_rounding_of(node, g, rounding.argument);
    if (node->intermediate_count == LSTM_INTERMEDIATES) {
        const plait_tensor *hidden = node->intermediate[GATE_COUNT];
        const bool narrow = node->in[0]->dtype == PLAIT_I8;
        rounding.hidden = narrow ? grid_8(hidden) : grid_16(quant_scale(hidden, 0));
    }
    return rounding;
}

double lstm_next_cell(const lstm_rounding *rounding, double cell, double input, double forget,
                      double candidate)
{
    const grid steps = rounding->cell;
    return snap(steps, snap(steps, forget * cell) + snap(steps, input * candidate));
}
