/* The operators that are convolutions: what is taken, and by which algorithm. */
#include "simd/ops/conv/weights.h"
#include "simd/ops/matmul/direct.h"

static const char *check_types(const conv *c)
{
    const plait_dtype x = c->x->dtype, w = c->w->dtype;
    if (x != PLAIT_F32 && !quant_is(c->x))
        return "only float32, int8, uint8 and int16 inputs are implemented";
    if (c->y->dtype != x || (x == PLAIT_F32 && c->bias && c->bias->dtype != x))
        return "the result and a float bias must have the input's type";
    if (w != PLAIT_F32 && w != PLAIT_I8 && w != PLAIT_U8 && w != PLAIT_I4)
        return "only float32, int8, uint8 and int4 weights are implemented";
    if (c->w->quant.block)
        return "blockwise weights need a fully connected layer, and blocks that are a multiple of "
               "32";
    if (x == PLAIT_I16 && quant_zero(c->x, 0) | quant_zero(c->y, 0))
        return "int16 tensors must have a zero point of 0";
    return NULL;
}

/* Offsets are 32 bits, within the rows that a kernel takes at once. Those are as many as fit a
 * cache, or else as give it CHUNK_PIXELS or two filters' height of results. */
static bool is_too_large(conv c)
{
    enum { CHUNK_PIXELS = 4096 };
    conv_orient(&c);
    const double height = (double)c.down.taps * c.down.dilation,
                 width = (double)c.across.taps * c.across.dilation;
    const double results = 2 * height + (double)CHUNK_PIXELS / MIN(c.across.in, c.across.out);
    const double rows = MIN(results * c.down.stride, c.down.in) + c.down.stride + height;
    const double pixel_bytes = sizeof(float) * (double)MAX(c.in_channels, c.out_channels);
    return rows * (c.across.in + (double)c.across.stride + width) * pixel_bytes > INT32_MAX;
}

/* TensorFlow's converter makes such a layer of a product with a constant. */
static bool has_int16_weights(const plait_node *node)
{
    return node->op == PLAIT_OP_FULLY_CONNECTED && node->in[1]->dtype == PLAIT_I16 &&
           direct_takes(node);
}

static const char *validate(const plait_node *node)
{
    if (!plait_element_count(node->in[1]))
        return "empty weights are not implemented";
    if (!activation_is_clamp(node->attrs->activation))
        return "only ReLU activations are implemented";
    if (node->attrs->mode)
        return "shuffled weights are not implemented";
    if (conv_suits_lowbit(node) || has_int16_weights(node))
        return NULL;
    const conv c = conv_of(node);
    const char *why_not = check_types(&c);
    if (why_not)
        return why_not;
    if (node->op != PLAIT_OP_FULLY_CONNECTED && is_too_large(c))
        return "the rows under its filter pass 2 GiB";
    const bool overflows = c.operands.math == MATMUL_DYNAMIC && !weights_sums_fit(&c, 1);
    return overflows ? "its sums could pass 32 bits" : NULL;
}

typedef enum algorithm {
    LOWBIT,
    DOTS,
    MATVEC,
    OWN_DEPTHWISE,
    DEPTHWISE,
    DENSE,
    WINOGRAD,
    WINOGRAD_1D,
    WINOGRAD_LINE
} algorithm;

typedef struct choice {
    algorithm algorithm;
    const winograd_ukernels *transforms; /* For WINOGRAD. */
    size_t positions;                    /* For WINOGRAD_1D. */
    double cycles;                       /* For those and WINOGRAD_LINE. */
} choice;

/* Winograd's algorithms round more and store more weights, so they must win by a margin. */
static choice choose_for_images(const cpu_builder *builder, const conv *c)
{
    const double margin = 0.9;
    if (c->filter_height < 3 || conv_is_halved(c))
        return (choice){ DENSE };
    double cycles = margin * conv_dense_cycles(builder, c);
    const double along_line = conv_winograd_line_cycles(builder, c);
    if (along_line < cycles)
        return (choice){ WINOGRAD_LINE, .cycles = along_line };
    const winograd_ukernels *transforms = conv_choose_winograd(builder, c, &cycles);
    choice best =
        transforms ? (choice){ WINOGRAD, transforms, .cycles = cycles } : (choice){ DENSE };
    cycles *= margin;
    for (size_t positions = 4; positions <= CONV_MAX_POSITIONS; positions += 2) {
        const double own = conv_winograd_1d_cycles(builder, c, positions, cycles);
        if (own < cycles) {
            cycles = own;
            best = (choice){ WINOGRAD_1D, .positions = positions, .cycles = own };
        }
    }
    return best;
}

/* It also describes the layer in the shape that the algorithm wants. `known` may be NULL. */
static choice choose(const cpu_builder *builder, conv *c, const choice *known)
{
    c->isa = builder->isa;
    if (conv_suits_lowbit(c->node) && !conv_is_cheap_to_widen(builder, c))
        return (choice){ LOWBIT };
    c->operands.long_sums = c->operands.math == MATMUL_QUANTISED && !weights_sums_fit(c, 1);
    if (conv_as_matvec(c)) {
        const bool dots = !c->operands.long_sums && !conv_is_halved(c) &&
                          conv_dots_cycles(builder, c) < conv_dense_cycles(builder, c);
        return (choice){ dots ? DOTS : MATVEC };
    }
    conv_orient(c);
    if (known)
        return *known;
    if (c->operands.long_sums)
        return (choice){ DENSE };
    const conv_method *own = c->isa->own_depthwise;
    if (own && conv_is_depthwise(c) && own->suits(builder, c))
        return (choice){ OWN_DEPTHWISE };
    if (conv_suits_depthwise(builder, c))
        return (choice){ DEPTHWISE };
    return choose_for_images(builder, c);
}

double conv_least_cycles(const cpu_builder *builder, conv *c)
{
    const choice how = choose(builder, c, NULL);
    if (how.algorithm == DOTS)
        return conv_dots_cycles(builder, c);
    return how.cycles ? how.cycles : conv_dense_cycles(builder, c);
}

static plait_status lower_as(cpu_builder *builder, const conv *c, choice how)
{
    switch (how.algorithm) {
    case LOWBIT:
        return conv_lower_lowbit(builder, c);
    case DOTS:
        return conv_lower_dots(builder, c);
    case MATVEC:
        return conv_lower_matvec(builder, c);
    case OWN_DEPTHWISE:
        return c->isa->own_depthwise->lower(builder, c);
    case DEPTHWISE:
        return conv_lower_depthwise(builder, c);
    case WINOGRAD:
        return conv_lower_winograd(builder, c, how.transforms);
    case WINOGRAD_LINE:
        return conv_lower_winograd_line(builder, c);
    case WINOGRAD_1D:
        return conv_lower_winograd_1d(builder, c, how.positions);
    default:
        return conv_lower_dense(builder, c);
    }
}

static bool takes_pad(const plait_node *node)
{
    return node->op != PLAIT_OP_FULLY_CONNECTED;
}

/* The node with its PAD, which is all that the choice of algorithm depends on. */
static conv padded_conv_of(const cpu_builder *builder, const plait_node *node)
{
    const cpu_fused fused = cpu_fused_of(builder, node);
    conv c = conv_of(node);
    if (fused.unpadded) {
        c.x = fused.unpadded;
        c.down.in = c.x->dim[1];
        c.down.before += fused.pad_top;
        c.across.in = c.x->dim[2];
        c.across.before += fused.pad_left;
    }
    c.after_relu = cpu_follows_relu(builder, c.x) ||
                   (cpu_is_byte(c.x->dtype) && cpu_form_of(c.x, PLAIT_I8).zero == INT8_MIN);
    return c;
}

static unsigned epilogue(const cpu_builder *builder, const plait_node *node)
{
    enum { ALL = CPU_FUSES_RESIDUAL | CPU_FUSES_CLAMPS | CPU_FUSES_SLOPE };
    static const unsigned rooms[] = {
        [LOWBIT] = CPU_FUSES_RESIDUAL | CPU_FUSES_CLAMPS,
        [DOTS] = CPU_FUSES_CLAMPS,
        [MATVEC] = ALL,
        [OWN_DEPTHWISE] = CPU_FUSES_CLAMPS,
        [DEPTHWISE] = CPU_FUSES_CLAMPS | CPU_FUSES_SLOPE,
        [DENSE] = ALL,
        [WINOGRAD] = CPU_FUSES_CLAMPS | CPU_FUSES_SLOPE,
        [WINOGRAD_1D] = CPU_FUSES_CLAMPS,
        [WINOGRAD_LINE] = CPU_FUSES_RESIDUAL | CPU_FUSES_CLAMPS,
    };
    conv c = padded_conv_of(builder, node);
    if (c.operands.math == MATMUL_QUANTISED)
        return 0;
    const choice how = choose(builder, &c, NULL);
    *cpu_note(builder) = arena_copy(builder->temporary, &how, 1, sizeof how);
    const algorithm chosen = how.algorithm;
    return c.operands.math == MATMUL_F32 || chosen == LOWBIT ? rooms[chosen] : CPU_FUSES_CLAMPS;
}

/* The slopes repeat for as many columns as any algorithm lays side by side. */
static plait_status list_slopes(cpu_builder *builder, const plait_node *node, conv *c)
{
    const bool prelu = node->op == PLAIT_OP_PRELU;
    const size_t period = prelu ? plait_element_count(node->in[1]) : 1;
    const size_t count = c->out_channels + CONV_MAX_SPREAD_COLUMNS;
    const size_t bytes = plait_dtype_bytes(c->y->dtype, 1);
    const uint16_t half_alpha = half_from_float(node->attrs->alpha);
    char *slope;
    ARENA_NEW(builder->arena, slope, count * bytes, builder->err);
    if (prelu)
        builder->device->host->decode(node->in[1], 0, period, slope);
    else
        memcpy(slope, conv_is_halved(c) ? (const void *)&half_alpha : &node->attrs->alpha, bytes);
    for (size_t i = period * bytes; i < count * bytes; i++)
        slope[i] = slope[i - period * bytes];
    c->slope = slope;
    return PLAIT_OK;
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    if (has_int16_weights(node))
        return direct_lower_fully_connected(builder, node);
    const cpu_fused fused = cpu_fused_of(builder, node);
    conv c = padded_conv_of(builder, node);
    const choice how = choose(builder, &c, *cpu_note(builder));
    c.residual = fused.residual;
    c.clamp = fused.clamp;
    c.y = fused.y;
    if (how.algorithm == DENSE && !conv_is_halved(&c))
        PLAIT_TRY(weights_survey(builder, &c));
    if (fused.slope)
        PLAIT_TRY(list_slopes(builder, fused.slope, &c));
    return lower_as(builder, &c, how);
}

plait_status conv_lower_ordinary(cpu_builder *builder, conv *c)
{
    const choice how = choose(builder, c, NULL);
    return lower_as(builder, c, how);
}

static plait_status lower_transposed(cpu_builder *builder, const plait_node *node)
{
    const cpu_fused fused = cpu_fused_of(builder, node);
    conv c = conv_of(node);
    c.clamp = fused.clamp;
    c.y = fused.y;
    if (c.down.in == 1)
        conv_orient(&c);
    return conv_lower_transposed(builder, &c);
}

static unsigned transposed_epilogue(const cpu_builder *builder, const plait_node *node)
{
    (void)builder;
    return node->out[0]->dtype == PLAIT_F32 ? CPU_FUSES_CLAMPS : 0;
}

const cpu_op cpu_conv = { validate, lower, .takes_pad = takes_pad, .epilogue = epilogue };
const cpu_op cpu_transposed_conv = { validate, lower_transposed, .epilogue = transposed_epilogue };
