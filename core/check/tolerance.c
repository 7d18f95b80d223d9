#include "check/tolerance.h"

#include "passes/draft.h"
#include "semantics/op_traits.h"

static const double fp16_tolerance = 1e-2;
/* Five roundings to bfloat16, of 2^-8 each: four for a product's factors, and one to store it. */
static const double fast_tolerance = 2e-2;
/* Where a step quantises its own floats dynamically, any value near a tie may go either way. */
static const double dynamic_range_tolerance = 2e-2;

static bool is_dynamic_range(const plait_node *node)
{
    if (!node->out_count || node->out[0]->dtype != PLAIT_F32 ||
        !draft_node_macs((const draft_node *)node))
        return false;
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && node->in[i]->quant.count)
            return true;
    return false;
}

static bool reads_floats(const plait_node *node)
{
    return node->in_count && node->in[0] && dtype_is_float(node->in[0]->dtype);
}

bool rounds_floats(const plait_node *node)
{
    return reads_floats(node) && node->out_count &&
           (!dtype_is_float(node->out[0]->dtype) || op_traits_of(node->op).jumps);
}

static bool is_exact(const program_source *step)
{
    for (int32_t n = 0; n < step->node_count; n++) {
        const plait_node *node = step->nodes[n];
        if (step->precision != PLAIT_PRECISION_FP32 && reads_floats(node))
            return false;
        for (int32_t i = 0; i < node->out_count; i++)
            if (!op_is_exact(node->op, node->out[i]))
                return false;
    }
    return true;
}

double tolerance_of_step(const program_source *step, const plait_tensor *result)
{
    if (result->quant.count && is_exact(step))
        return 0;
    for (int32_t n = 1; n < step->node_count; n++)
        if (is_dynamic_range(step->nodes[n]))
            return dynamic_range_tolerance;
    if (step->precision == PLAIT_PRECISION_FAST)
        return fast_tolerance;
    return step->precision == PLAIT_PRECISION_FP16 ? fp16_tolerance : fp32_tolerance;
}
