/* Each convolution algorithm of the CPU plugins, and chains of them run in bands, against the
 * reference. A row also checks, by the steps' names, that it reaches what it is there for. */
#include "base/number.h"
#include "support/graphs.h"
#include "support/plugin_suite.h"

#include <math.h>
#include <plait/inspect.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_LAYERS = 5, DEPTHWISE = -1 };

typedef struct layer {
    int32_t channels, height, width, stride, dilation;
    plait_padding padding;
} layer;

typedef struct network {
    const char *why, *step;
    plait_dtype dtype;
    int32_t dim[4];
    layer layers[MOST_LAYERS];
    bool extreme; /* Every weight and input is at an end of its type. */
    int32_t bias;
    int8_t most_weight; /* If not 0, each int8 weight is this or its negation. */
} network;

static const network networks[] = {
    { "square tiles, ragged both ways",
      "winograd",
      PLAIT_F32,
      { 2, 27, 22, 35 },
      { { 37, 3, 3 } } },
    { "weights too large to cache", "winograd", PLAIT_F32, { 1, 12, 12, 128 }, { { 256, 3, 3 } } },
    { "no padding",
      "winograd",
      PLAIT_F32,
      { 1, 18, 18, 32 },
      { { 32, 3, 3, .padding = PLAIT_PAD_VALID } } },
    { "integer transforms at their limits",
      "",
      PLAIT_I8,
      { 1, 17, 19, 49 },
      { { 48, 3, 3 } },
      true },
    { "sums that only tiles of two can hold",
      "",
      PLAIT_I8,
      { 1, 8, 12, 256 },
      { { 32, 3, 3 } },
      true },
    { "weights with a zero point", "", PLAIT_U8, { 1, 16, 16, 48 }, { { 48, 3, 3 } }, true },
    { "five rows, ragged", "winograd_1d", PLAIT_F32, { 2, 23, 61, 21 }, { { 32, 5, 5 } } },
    { "three long rows", "winograd_1d", PLAIT_F32, { 1, 25, 131, 8 }, { { 8, 3, 21 } } },
    { "a line of three taps", "winograd_line", PLAIT_F32, { 2, 1, 1031, 64 }, { { 64, 1, 3 } } },
    { "a dilated line in pieces, through rings",
      "winograd_line",
      PLAIT_F32,
      { 1, 1, 2503, 32 },
      { { 48, 1, 7, 1, 3 }, { 32, 1, 9, 1, 12 }, { 32, 1, 11 } } },
    { "a column with no padding",
      "winograd_line",
      PLAIT_F32,
      { 1, 1500, 1, 48 },
      { { 32, 5, 1, 1, 2, PLAIT_PAD_VALID } } },
    { "one channel spreads along a ragged row",
      "conv",
      PLAIT_F32,
      { 1, 1, 5001, 1 },
      { { 1, 1, 64, 2 } } },
    { "an 8-bit spread", "conv", PLAIT_U8, { 1, 9, 75, 3 }, { { 2, 2, 9 } } },
    { "zeros are skipped, over several blocks",
      "matmul",
      PLAIT_F32,
      { 1, 13, 11, 8 },
      { { 208, 1, 1 }, { 288, 1, 1 } } },
    { "zeros are skipped in a strided layer",
      "conv",
      PLAIT_F32,
      { 1, 14, 14, 8 },
      { { 96, 1, 1 }, { 224, 1, 1, 2 } } },
    { "bytes at their lowest are skipped, in ragged panels",
      "matmul",
      PLAIT_I8,
      { 1, 9, 7, 330 },
      { { 150, 1, 1 } },
      true },
    { "the same under a padded window, with a zero point in the weights",
      "conv",
      PLAIT_U8,
      { 1, 6, 7, 70 },
      { { 80, 2, 3, 2 } },
      true },
    { "the same for one pixel",
      "matvec",
      PLAIT_U8,
      { 1, 3, 3, 99 },
      { { 131, 3, 3, .padding = PLAIT_PAD_VALID } } },
    { "weights of 7 bits at their limits, in ragged rows, columns and depth",
      "matmul",
      PLAIT_I8,
      { 1, 5, 7, 301 },
      { { 43, 1, 1 } },
      true,
      .most_weight = 64 },
    { "the same under a padded window, and into a layer whose vectors are odd in number",
      "conv",
      PLAIT_I8,
      { 2, 6, 7, 19 },
      { { 32, 2, 3, 2 }, { 24, 1, 1 } },
      true,
      .most_weight = 64 },
    { "weights just past 7 bits, whose pairs would saturate",
      "matmul",
      PLAIT_I8,
      { 1, 5, 7, 30 },
      { { 48, 1, 1 } },
      true,
      .most_weight = 65 },
    { "seven taps across, with a last tile that steps back",
      "depthwise",
      PLAIT_F32,
      { 2, 9, 16, 27 },
      { { DEPTHWISE, 7, 7 } } },
    { "the same in bytes, in phases of seven and eight pixels",
      "depthwise",
      PLAIT_I8,
      { 1, 5, 15, 40 },
      { { DEPTHWISE, 3, 7, 1, 2 } } },
    { "sums that pass 32 bits", "conv", PLAIT_U8, { 1, 3, 4, 40001 }, { { 7, 3, 3 } }, true },
    { "a bias that no float holds",
      "depthwise",
      PLAIT_I8,
      { 1, 9, 9, 24 },
      { { DEPTHWISE, 3, 3 } },
      .bias = (1 << 24) + 1 },
    { "one pixel, with a ragged last tile of channels",
      "depthwise",
      PLAIT_I8,
      { 2, 7, 7, 91 },
      { { DEPTHWISE, 7, 7, .padding = PLAIT_PAD_VALID } },
      .bias = (1 << 24) + 1 },
    { "one pixel, whose window passes the edges",
      "depthwise",
      PLAIT_U8,
      { 1, 2, 2, 130 },
      { { DEPTHWISE, 6, 6, 2 } } },
    { "a dead layer's bias is at the end of int32",
      "matmul",
      PLAIT_U8,
      { 1, 5, 5, 40 },
      { { 16, 1, 1 } },
      true,
      INT32_MAX - 2000 },
    { "depthwise over three channels",
      "depthwise",
      PLAIT_F32,
      { 1, 9, 37, 3 },
      { { DEPTHWISE, 3, 3 } } },
    { "dilated phases of unequal length",
      "depthwise",
      PLAIT_F32,
      { 1, 13, 14, 40 },
      { { DEPTHWISE, 5, 5, 1, 3 } } },
    { "channels go down the rows in blocks, and the last is ragged",
      "depthwise",
      PLAIT_I8,
      { 2, 6, 7, 197 },
      { { DEPTHWISE, 5, 5 } },
      .bias = (1 << 24) + 1 },
    { "columns that crowd the cache, in phases of two and three pixels",
      "depthwise",
      PLAIT_F32,
      { 1, 9, 21, 128 },
      { { DEPTHWISE, 3, 3, 1, 8 } } },
    { "the same in bytes, with a last tile that steps back",
      "depthwise",
      PLAIT_U8,
      { 1, 5, 9, 512 },
      { { DEPTHWISE, 3, 3, 1, 2 } },
      .bias = (1 << 24) + 1 },
    { "one row of whole strides and panels",
      "",
      PLAIT_I8,
      { 1, 1, 1, 48 },
      { { 64, 1, 1 }, { 32, 1, 1 }, { 48, 1, 1 } } },
    { "rings wrap, across images too",
      "matmul+depthwise+matmul",
      PLAIT_I8,
      { 2, 89, 90, 16 },
      { { 96, 1, 1 }, { DEPTHWISE, 3, 3, 2 }, { 24, 1, 1 } } },
    { "bands run along a long line, and from one to the next",
      "conv+depthwise+conv",
      PLAIT_F32,
      { 2, 1, 9001, 3 },
      { { 40, 1, 7 }, { DEPTHWISE, 1, 5, 2 }, { 3, 1, 3 } } },
    { "a long line's taps lie further apart than a chunk is long",
      "",
      PLAIT_I8,
      { 1, 1, 4001, 21 },
      { { 17, 1, 3, 1, 700 }, { DEPTHWISE, 1, 2, 1, 1500 } } },
};

static uint32_t next_random(uint64_t *state, uint32_t bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % bound;
}

/* For the caller to free. Floats lie within `reach` of zero. */
static void *random_values(const network *net, uint64_t *state, size_t count, float reach)
{
    void *values = calloc(count, sizeof(float));
    ck_assert_ptr_nonnull(values);
    for (size_t i = 0; i < count; i++) {
        const uint32_t end = next_random(state, 2) * 255, flip = net->dtype == PLAIT_I8 ? 128 : 0;
        if (net->dtype == PLAIT_F32)
            ((float *)values)[i] = reach * ((float)next_random(state, 2001) / 1000 - 1);
        else
            ((uint8_t *)values)[i] =
                (uint8_t)((net->extreme ? end : next_random(state, 256)) ^ flip);
    }
    return values;
}

static plait_tensor described(const network *net, const float *scale, const int32_t *zero)
{
    return (plait_tensor){ .dtype = net->dtype,
                           .rank = 4,
                           .quant = { net->dtype != PLAIT_F32, scale, zero } };
}

static int32_t add_bias(plait_graph *graph, const network *net, uint64_t *state, int32_t count)
{
    int32_t *bias = random_values(net, state, (size_t)count, 0.1F);
    for (int32_t i = 0; net->dtype != PLAIT_F32 && i < count; i++)
        bias[i] = net->bias + (int32_t)next_random(state, 2000);
    const plait_dtype dtype = net->dtype == PLAIT_F32 ? PLAIT_F32 : PLAIT_I32;
    const int32_t index = plait_graph_constant(graph, TENSOR(dtype, SHAPE(count)), bias);
    free(bias);
    return index;
}

static const float unit = 1.0F / 64;

static int32_t add_layer(plait_graph *graph, const network *net, const layer *next, uint64_t *state,
                         int32_t x, int32_t depth)
{
    const bool depthwise = next->channels == DEPTHWISE,
               last = next == net->layers + MOST_LAYERS - 1 || !next[1].channels;
    const int32_t channels = depthwise ? depth : next->channels;
    const float reach = 2 / sqrtf((float)(next->height * next->width * (depthwise ? 1 : depth)));
    const float scale = net->bias ? 100.0F / (float)net->bias : reach / 256;
    const int32_t weight_zero = net->dtype == PLAIT_U8 ? 117 : 0,
                  zero = net->dtype == PLAIT_U8 ? 90 : -38;
    plait_tensor w = described(net, &scale, &weight_zero);
    memcpy(w.dim, (int32_t[]){ depthwise ? 1 : channels, next->height, next->width, depth },
           4 * sizeof *w.dim);
    void *values = random_values(net, state, plait_element_count(&w), reach);
    for (size_t i = 0; net->most_weight && i < plait_element_count(&w); i++)
        ((int8_t *)values)[i] =
            (int8_t)(next_random(state, 2) ? net->most_weight : -net->most_weight);
    const int32_t weights = plait_graph_constant(graph, &w, values),
                  bias = add_bias(graph, net, state, channels);
    free(values);
    const plait_attrs attrs = { .activation = last ? PLAIT_ACT_NONE : PLAIT_ACT_RELU,
                                .padding = next->padding,
                                .stride_h = next->stride,
                                .stride_w = next->stride,
                                .dilation_h = next->dilation,
                                .dilation_w = next->dilation };
    const plait_tensor y = described(net, &unit, &zero);
    return APPLY(graph, depthwise ? PLAIT_OP_DEPTHWISE_CONV_2D : PLAIT_OP_CONV_2D, &attrs, &y, x,
                 weights, bias);
}

static plait_session *run_network(const network *net, const char *settings)
{
    uint64_t state = 1;
    plait_graph *graph = plait_graph_new();
    const int32_t zero = net->dtype == PLAIT_U8 ? 0 : -128;
    plait_tensor input = described(net, &unit, &zero);
    memcpy(input.dim, net->dim, sizeof net->dim);
    int32_t x = plait_graph_input(graph, &input), depth = net->dim[3];
    for (const layer *next = net->layers; next < net->layers + MOST_LAYERS && next->channels;
         next++) {
        x = add_layer(graph, net, next, &state, x, depth);
        depth = next->channels == DEPTHWISE ? depth : next->channels;
    }
    plait_graph_output(graph, x);
    plait_session *session = session_from(graph, settings);
    void *values = random_values(net, &state, plait_element_count(&input), 1);
    RUN(session, values);
    free(values);
    return session;
}

/* Floats are held to 1e-5 of the largest, and integers to their bits. */
static void assert_same(const network *net, const plait_session *got, const plait_session *wanted)
{
    const size_t count = plait_element_count(plait_session_output(wanted, 0));
    const float *expected = plait_session_output_data(wanted, 0);
    float largest = 0;
    if (net->dtype != PLAIT_F32) {
        ck_assert_msg(memcmp(plait_session_output_data(got, 0), expected, count) == 0, "%s",
                      net->why);
        return;
    }
    for (size_t i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(expected[i]));
    assert_output_near(got, 0, 1e-5F * largest, expected, count);
}

static void check_network(const network *net, const int *threads, size_t count)
{
    plait_session *wanted = run_network(net, "backends=reference");
    for (size_t i = 0; i < count; i++) {
        char settings[256], *plan;
        (void)snprintf(settings, sizeof settings,
                       "backends=" CPU_PLUGIN " strict=true threads=%d %s", threads[i],
                       threads[i] > 2 ? AUDITED : "");
        plait_session *got = run_network(net, settings);
        assert_same(net, got, wanted);
        ASSERT_OK(plait_report_plan(got, &plan, &err));
        ASSERT_CONTAINS(plan, net->step);
        free(plan);
        plait_session_free(got);
    }
    plait_session_free(wanted);
}

START_TEST(algorithms_match_the_reference)
{
    check_network(&networks[_i], LIST(int, 1, 2, 5));
}
END_TEST

START_TEST(random_chains_match_the_reference)
{
    static const plait_dtype types[] = { PLAIT_F32, PLAIT_I8, PLAIT_U8 };
    uint64_t state = (uint64_t)_i;
    network net = { "a random chain", "", types[_i % 3] };
    static const uint32_t bounds[] = { 2, 70, 70, 12 };
    for (int axis = 0; axis < 4; axis++)
        net.dim[axis] = 1 + (int32_t)next_random(&state, bounds[axis]);
    for (layer *next = net.layers; next < net.layers + MOST_LAYERS; next++) {
        const bool depthwise = next_random(&state, 2);
        const uint32_t taps = depthwise ? 6 : next_random(&state, 3) ? 1 : 3;
        next->channels =
            depthwise ? DEPTHWISE : 1 + (int32_t)next_random(&state, taps > 1 ? 12 : 72);
        next->height = 1 + (int32_t)next_random(&state, taps);
        next->width = 1 + (int32_t)next_random(&state, taps);
        next->stride = 1 + !next_random(&state, 4);
        next->dilation = 1 + !next_random(&state, 5);
    }
    check_network(&net, LIST(int, 1, 2 + _i % 6));
}
END_TEST

START_TEST(random_long_lines_match_the_reference)
{
    static const plait_dtype types[] = { PLAIT_F32, PLAIT_I8, PLAIT_U8 };
    uint64_t state = (uint64_t)_i;
    network net = { "a long line", "", types[_i % 3], { 1, 1, 1, 17 + _i } };
    const bool upright = _i % 4 == 0;
    net.dim[0] += !next_random(&state, 4);
    net.dim[upright ? 1 : 2] = 4000 + (int32_t)next_random(&state, 500);
    for (layer *next = net.layers; next < net.layers + 3; next++) {
        *next = (layer){ next_random(&state, 2) ? DEPTHWISE : 17 + (int32_t)next_random(&state, 9),
                         1, 1 };
        *(upright ? &next->height : &next->width) += (int32_t)next_random(&state, 5);
        next->stride = 1 + !next_random(&state, 4);
        next->dilation = next_random(&state, 3) ? 1 : 1 + (int32_t)next_random(&state, 150);
        next->padding = next_random(&state, 2) ? PLAIT_PAD_SAME : PLAIT_PAD_VALID;
    }
    check_network(&net, LIST(int, 1, 2 + _i % 4));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cpu_convolution");
    ADD_TABLE_TEST(suite, algorithms_match_the_reference, networks);
    add_test_rows(suite, random_chains_match_the_reference, 45);
    add_test_rows(suite, random_long_lines_match_the_reference, 12);
    return suite;
}
