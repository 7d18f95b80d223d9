/* Convolutions and fully connected layers. Each is described once, as a `conv`, and then lowered
 * by the cheapest algorithm: dense, depthwise, or Winograd's along both axes or one. */
#ifndef SIMD_OPS_CONV_CONV_H
#define SIMD_OPS_CONV_CONV_H

#include "common/window.h"
#include "simd/matmul/matmul.h"
#include "simd/ops/ops.h"

/* Where channels are few, neighbouring pixels lie side by side as this many columns at most. */
enum { CONV_MAX_SPREAD_COLUMNS = 128 };

enum { CONV_MAX_POSITIONS = 8, CONV_BIAS_POSITION = 1 };

/* The inputs of a kernel. The last two are the weights as the model has them, for redo.h. */
enum { CONV_X, CONV_PACKED, CONV_RESIDUAL, CONV_RANGES, CONV_W, CONV_BIAS, CONV_PORT_COUNT };

typedef struct conv_survey {
    gemm_kept kept; /* If float weights have been pruned. */
    bool is_i7;     /* They suit the instruction set's gemm_i7. */
} conv_survey;

typedef struct conv {
    const plait_node *node;
    const cpu_isa *isa; /* From lowering on. */
    matmul_operands operands;
    const plait_tensor *x, *w, *bias, *y; /* `x` and `y` are past any fused nodes. */
    size_t images, in_channels, out_channels, groups;
    window_axis down, across;

    /* The weights: `filters` of them, with these taps and strides. The channels of a tap are
     * adjacent. */
    size_t filters, filter_height, filter_width;
    size_t filter_stride, tap_row_stride, tap_stride;
    /* A transposed convolution is an ordinary one with a set of output channels for each position
     * within its stride. For any other, these are 0. */
    size_t phases_down, phases_across;

    /* In the middle of winograd_1d.c's algorithm, row y has the weights of position y % positions:
     * the sum of `transformed_rows` rows of taps, by CONV_MAX_POSITIONS factors each; or 0. */
    size_t positions, transformed_rows;
    const float *row_factors;

    conv_survey survey;
    bool after_relu; /* So its input is likely to hold many zeros. */
    const plait_tensor *residual;
    float_range clamp;
    const void *slope; /* Of the result's type. */
} conv;

static inline size_t conv_rows(const conv *c)
{
    return c->images * (size_t)c->down.out;
}

static inline bool conv_has_constant_weights(const conv *c)
{
    return c->w->constant && (!c->bias || c->bias->constant);
}

/* Such a layer has one group or is depthwise, and is not by Winograd's algorithm. */
static inline bool conv_is_halved(const conv *c)
{
    return c->x->dtype == PLAIT_F16;
}

/* Whether each channel is filtered by itself. */
static inline bool conv_is_depthwise(const conv *c)
{
    return c->groups == c->in_channels && c->groups == c->out_channels && c->groups > 1;
}

static inline bool conv_axis_is_one_pixel(const window_axis *axis)
{
    return axis->in == 1 && axis->out == 1 && axis->taps == 1 && !axis->before;
}

/* Whether the images are one pixel wide, so that the rows under a filter are one run of bytes. */
static inline bool conv_is_column(const conv *c)
{
    return conv_axis_is_one_pixel(&c->across);
}

/* Whether one window covers exactly the whole axis. */
static inline bool conv_axis_is_spanned(const window_axis *axis)
{
    return axis->out == 1 && axis->taps == axis->in && axis->dilation == 1 && !axis->before;
}

/* NaN stays NaN. */
static inline float conv_clamped(const conv *c, float value)
{
    if (value < c->clamp.min)
        return c->clamp.min;
    return value > c->clamp.max ? c->clamp.max : value;
}

conv conv_of(const plait_node *node);
/* Whether each output pixel depends on just the input pixel in its place. */
bool conv_is_pointwise(const conv *c);
/* An image of one line is the same bytes as a column. A long one is described as a column, so that
 * bands and threads can share out its pixels, and a short one as a line, which is one call. */
void conv_orient(conv *c);
/* Where the weights of tap (y, x) of the window lie in an output channel's filter; or -1, if the
 * filter of a transposed layer does not reach that far. */
ptrdiff_t conv_tap_offset(const conv *c, size_t channel, size_t y, size_t x);

/* These serve a kernel whose state begins with its conv. */
plait_status conv_kernel_new(cpu_builder *builder, const cpu_kernel_type *type, const conv *c,
                             int32_t in_count, plait_dtype x_dtype, cpu_kernel **kernel);
cpu_range conv_reads(const cpu_kernel *kernel, size_t row);
/* Everything but the arrays that come with the weights. */
cpu_epilogue conv_epilogue(const conv *c, cpu_form form);

plait_status conv_lower_dense(cpu_builder *builder, const conv *c);
double conv_dense_cycles(const cpu_builder *builder, const conv *c);

/* If the result is one pixel that weighs the whole input, describes the layer as a fully connected
 * one and returns true. */
bool conv_as_matvec(conv *c);
plait_status conv_lower_matvec(cpu_builder *builder, const conv *c);

/* For such a layer, with few outputs. */
double conv_dots_cycles(const cpu_builder *builder, const conv *c);
plait_status conv_lower_dots(cpu_builder *builder, const conv *c);

/* An algorithm that one plugin has. It fuses clamps only. */
typedef struct conv_method {
    bool (*suits)(const cpu_builder *builder, const conv *c);
    plait_status (*lower)(cpu_builder *builder, const conv *c);
} conv_method;

bool conv_suits_depthwise(const cpu_builder *builder, const conv *c);
plait_status conv_lower_depthwise(cpu_builder *builder, const conv *c);

/* The transforms that would take fewer than `*cycles`, which it then lowers; or NULL. */
const winograd_ukernels *conv_choose_winograd(const cpu_builder *builder, const conv *c,
                                              double *cycles);
plait_status conv_lower_winograd(cpu_builder *builder, const conv *c,
                                 const winograd_ukernels *ukernels);

/* Infinite where the algorithm does not apply, and perhaps where it passes `limit`. It fuses clamps
 * only. */
double conv_winograd_1d_cycles(const cpu_builder *builder, const conv *c, size_t positions,
                               double limit);
plait_status conv_lower_winograd_1d(cpu_builder *builder, const conv *c, size_t positions);

/* Likewise, for an image that is one pixel wide. It fuses a residual too. */
double conv_winograd_line_cycles(const cpu_builder *builder, const conv *c);
plait_status conv_lower_winograd_line(cpu_builder *builder, const conv *c);

/* A fully connected layer on float32 with low-bit weights that stay as they are stored. */
bool conv_suits_lowbit(const plait_node *node);
bool conv_is_cheap_to_widen(const cpu_builder *builder, const conv *c);
plait_status conv_lower_lowbit(cpu_builder *builder, const conv *c);

/* By the cheapest algorithm. The cycles are for a layer of one group. */
double conv_least_cycles(const cpu_builder *builder, conv *c);
plait_status conv_lower_ordinary(cpu_builder *builder, conv *c);
plait_status conv_lower_transposed(cpu_builder *builder, const conv *c);

#endif
