/* Which nodes can work on halves, and when they gain by it. */
#include "neon/halves/halve.h"

#include "common/movement.h"
#include "semantics/operand.h"
#include "simd/ops/conv/conv.h"

enum { HALF_LANES = 8, LARGEST_HALF = 65504 };

static bool is_layer(const plait_node *node)
{
    return cpu_ops[node->op] == &cpu_conv || cpu_ops[node->op] == &cpu_transposed_conv;
}

bool halving_takes_input(const plait_node *node, int32_t input)
{
    const plait_tensor *x = node->in[input];
    return x && x->dtype == PLAIT_F32 && (!is_layer(node) || x == conv_of(node).x);
}

bool halving_takes_outputs(const plait_node *node)
{
    return node->op != PLAIT_OP_MEAN && node->op != PLAIT_OP_AVERAGE_POOL_2D;
}

/* A mask of -1e9, say, has no place among halves. */
static bool fits_halves(const plait_host *host, const plait_tensor *constant)
{
    float values[256];
    const size_t count = plait_element_count(constant);
    for (size_t done = 0; done < count; done += COUNT_OF(values)) {
        const size_t piece = MIN(count - done, COUNT_OF(values));
        host->decode(constant, done, piece, values);
        for (size_t i = 0; i < piece; i++)
            if (fabsf(values[i]) > LARGEST_HALF && isfinite(values[i]))
                return false;
    }
    return true;
}

static halving for_layer(const plait_node *node)
{
    const conv c = conv_of(node);
    if (c.x->constant || c.w->dtype != PLAIT_F32 || !conv_has_constant_weights(&c) ||
        conv_suits_lowbit(node))
        return HALVING_NEVER;
    /* Such a filter would be filled up with zeros, which spread a NaN. */
    if (cpu_ops[node->op] == &cpu_transposed_conv &&
        (c.down.taps % c.down.stride || c.across.taps % c.across.stride))
        return HALVING_NEVER;
    if (c.groups == 1)
        return HALVING_LEADS;
    const bool is_depthwise = cpu_ops[node->op] == &cpu_conv && conv_is_depthwise(&c);
    return is_depthwise && c.filters >= HALF_LANES ? HALVING_SPANS : HALVING_NEVER;
}

/* Whether it is a mean of rows that are at least a vector long. */
static bool is_mean_of_vectors(const plait_node *node)
{
    const plait_tensor *x = node->in[0], *y = node->out[0];
    if (!x->rank || x->dim[x->rank - 1] < HALF_LANES)
        return false;
    if (node->op == PLAIT_OP_MEAN)
        return !(reduction_of(node, constant_values(node).of).axes >> (x->rank - 1));
    return y->dim[1] == 1 && y->dim[2] == 1 && node->attrs->filter_h == x->dim[1] &&
           node->attrs->filter_w == x->dim[2];
}

static halving by_operator(const plait_node *node)
{
    const plait_tensor *x = node->in[0];
    const bool is_plain = node->attrs->activation == PLAIT_ACT_NONE;
    switch (node->op) {
    case PLAIT_OP_MUL: /* A square soon overflows. */
        return x != node->in[1] ? HALVING_FOLLOWS : HALVING_NEVER;
    case PLAIT_OP_ADD:
    case PLAIT_OP_SUB:
    case PLAIT_OP_MAXIMUM:
    case PLAIT_OP_MINIMUM:
    case PLAIT_OP_RELU:
    case PLAIT_OP_RELU6:
    case PLAIT_OP_RELU_0_TO_1:
    case PLAIT_OP_RELU_N1_TO_1:
    case PLAIT_OP_LEAKY_RELU:
    case PLAIT_OP_PRELU:
    case PLAIT_OP_HARD_SWISH:
    case PLAIT_OP_LOGISTIC:
    case PLAIT_OP_GELU:
    case PLAIT_OP_RESIZE_NEAREST_NEIGHBOR:
    case PLAIT_OP_SPACE_TO_BATCH_ND:
    case PLAIT_OP_BATCH_TO_SPACE_ND:
    case PLAIT_OP_PADV2:
    case PLAIT_OP_MIRROR_PAD:
        return HALVING_FOLLOWS;
    case PLAIT_OP_PAD: /* A layer can then take it over. */
        return HALVING_PRECEDES;
    case PLAIT_OP_RESIZE_BILINEAR:
        return x->dim[3] >= HALF_LANES ? HALVING_FOLLOWS : HALVING_NEVER;
    case PLAIT_OP_MAX_POOL_2D:
        return is_plain && x->dim[3] % 2 == 0 ? HALVING_JOINS : HALVING_NEVER;
    case PLAIT_OP_MEAN:
    case PLAIT_OP_AVERAGE_POOL_2D:
        return is_mean_of_vectors(node) ? HALVING_JOINS : HALVING_NEVER;
    case PLAIT_OP_BITCAST:
    case PLAIT_OP_READ_VARIABLE:
        return HALVING_NEVER;
    default:
        break;
    }
    const cpu_op *op = cpu_ops[node->op];
    const bool moves =
        op == &cpu_reshape || op == &cpu_rearrange || op == &cpu_split || op == &cpu_join;
    return is_layer(node) ? for_layer(node) : moves && is_plain ? HALVING_FOLLOWS : HALVING_NEVER;
}

halving halving_of(const cpu_builder *builder, const plait_node *node)
{
    if (!node->in_count || !node->out_count || node->out[0]->dtype != PLAIT_F32)
        return HALVING_NEVER;
    const halving rule = by_operator(node);
    bool takes_any = false;
    for (int32_t i = 0; rule != HALVING_NEVER && i < node->in_count; i++) {
        const plait_tensor *x = node->in[i];
        const bool takes = halving_takes_input(node, i);
        if (x && (x->variable || (takes && x->constant && !fits_halves(builder->device->host, x))))
            return HALVING_NEVER;
        takes_any |= takes;
    }
    return takes_any ? rule : HALVING_NEVER;
}

/* Against the cheapest algorithm in float32. A transposed layer is as costly as a pointwise one
 * with a filter for each of its taps. */
bool halving_gains(const cpu_builder *builder, const plait_node *node, bool narrows_input)
{
    conv wide = conv_of(node), narrow = wide;
    plait_tensor x = *wide.x;
    x.dtype = PLAIT_F16;
    narrow.x = narrow.operands.a = &x;
    cpu_builder on_halves = *builder;
    on_halves.isa = builder->isa->halves;
    const double casting =
        builder->costs->row + builder->costs->convert_element * (double)plait_element_count(&x);
    double halved, exact;
    if (cpu_ops[node->op] == &cpu_conv) {
        halved = conv_least_cycles(&on_halves, &narrow);
        exact = conv_least_cycles(builder, &wide);
    } else {
        const size_t pixels = plait_element_count(&x) / wide.in_channels;
        const gemm_plan plan =
            gemm_plan_float(builder->device, pixels, plait_element_count(wide.w) / wide.in_channels,
                            wide.in_channels);
        exact = gemm_cycles(&plan, pixels);
        halved = exact / 2;
    }
    return narrows_input ? halved + casting < exact : halved < exact + casting;
}
