/* Under `fast`, which tensors between two layers are stored as halves, and what that costs. */
#include "base/number.h"
#include "support/graphs.h"
#include "support/plugin_suite.h"

#include <math.h>
#include <plait/inspect.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

enum { HEIGHT = 10, WIDTH = 14, IN_CHANNELS = 32, OUT_CHANNELS = 19, MOST_VALUES = 1 << 17 };

/* Shares of the output's norm. */
static const double LEAST_HALF_ERROR = 5e-5, MOST_HALF_ERROR = 3e-3;

static float numbers[MOST_VALUES];

typedef struct chain {
    plait_graph *graph;
    int32_t x, channels;
} chain;

#define STEP(c, op, attrs, ...) APPLY((c)->graph, op, attrs, TENSOR(PLAIT_F32), __VA_ARGS__)
#define INTEGERS(c, shape, ...) \
    plait_graph_constant((c)->graph, TENSOR(PLAIT_I32, shape), (int32_t[]){ __VA_ARGS__ })

/* Scaled so that a sum of `terms` products keeps its size. */
static int32_t constant(const chain *c, const plait_tensor *like, int32_t terms)
{
    static float scaled[MOST_VALUES];
    ck_assert_uint_le(plait_element_count(like), MOST_VALUES);
    for (size_t i = 0; i < plait_element_count(like); i++)
        scaled[i] = numbers[MOST_VALUES - 1 - i] * sqrtf(3 / (float)terms);
    return plait_graph_constant(c->graph, like, scaled);
}

static int32_t by_channel(const chain *c)
{
    return constant(c, TENSOR(PLAIT_F32, SHAPE(c->channels)), 3);
}

static int32_t layer(chain *c, int32_t x, int32_t filters, int32_t taps, plait_attrs attrs)
{
    const int32_t w = constant(c, TENSOR(PLAIT_F32, SHAPE(filters, taps, taps, c->channels)),
                               taps * taps * c->channels);
    c->channels = filters;
    return STEP(c, PLAIT_OP_CONV_2D, &attrs, x, w, by_channel(c));
}

static int32_t depthwise(chain *c, int32_t x, int32_t taps, plait_attrs attrs)
{
    const int32_t w =
        constant(c, TENSOR(PLAIT_F32, SHAPE(1, taps, taps, c->channels)), taps * taps);
    return STEP(c, PLAIT_OP_DEPTHWISE_CONV_2D, &attrs, x, w, by_channel(c));
}

static const plait_attrs plain = { 0 }, by_two = { .stride_h = 2, .stride_w = 2 };

static int32_t sweeps(chain *c)
{
    const int32_t x = depthwise(c, c->x, 3, (plait_attrs){ .activation = PLAIT_ACT_RELU6 });
    return depthwise(c, x, 3, by_two);
}

static int32_t depthwise_tiles(chain *c)
{
    int32_t x = depthwise(c, c->x, 5, plain);
    x = STEP(c, PLAIT_OP_PRELU, NULL, x, by_channel(c));
    x = depthwise(c, x, 3, (plait_attrs){ .dilation_h = 2, .dilation_w = 2 });
    return depthwise(c, depthwise(c, x, 4, plain), 5, by_two);
}

static int32_t long_sums(chain *c)
{
    return layer(c, layer(c, layer(c, c->x, 301, 1, plain), 24, 1, plain), 24, 3, by_two);
}

static int32_t epilogues(chain *c)
{
    const int32_t x = STEP(c, PLAIT_OP_ADD, NULL, layer(c, c->x, c->channels, 1, plain), c->x);
    return STEP(c, PLAIT_OP_LEAKY_RELU, &(plait_attrs){ .alpha = 0.3F }, x);
}

static int32_t gates(chain *c)
{
    int32_t x = STEP(c, PLAIT_OP_MUL, NULL, c->x, STEP(c, PLAIT_OP_LOGISTIC, NULL, c->x));
    x = STEP(c, PLAIT_OP_ADD, NULL, x, STEP(c, PLAIT_OP_HARD_SWISH, NULL, c->x));
    x = STEP(c, PLAIT_OP_SUB, NULL, x, STEP(c, PLAIT_OP_GELU, NULL, c->x));
    return STEP(c, PLAIT_OP_ADD, NULL, x, STEP(c, PLAIT_OP_LOGISTIC, NULL, x));
}

static int32_t far_gates(chain *c)
{
    const int32_t factor =
        plait_graph_constant(c->graph, TENSOR(PLAIT_F32, SHAPE(1)), &(float){ 300 });
    const int32_t x = STEP(c, PLAIT_OP_MUL, NULL, c->x, factor);
    const int32_t silu = STEP(c, PLAIT_OP_MUL, NULL, x, STEP(c, PLAIT_OP_LOGISTIC, NULL, x));
    return STEP(c, PLAIT_OP_ADD, NULL, silu, STEP(c, PLAIT_OP_GELU, NULL, x));
}

static int32_t arithmetic(chain *c)
{
    int32_t x = STEP(c, PLAIT_OP_MUL, NULL, c->x, by_channel(c));
    x = STEP(c, PLAIT_OP_ADD, &(plait_attrs){ .activation = PLAIT_ACT_RELU_N1_TO_1 }, x, c->x);
    x = STEP(c, PLAIT_OP_PRELU, NULL, x, by_channel(c));
    return STEP(c, PLAIT_OP_MINIMUM, NULL, STEP(c, PLAIT_OP_MAXIMUM, NULL, x, by_channel(c)), c->x);
}

static int32_t movements(chain *c)
{
    int32_t x = STEP(c, PLAIT_OP_TRANSPOSE, NULL, c->x, INTEGERS(c, SHAPE(4), 0, 2, 1, 3));
    x = STEP(c, PLAIT_OP_PAD, NULL, x, INTEGERS(c, SHAPE(4, 2), 0, 0, 1, 0, 0, 2, 0, 3));
    c->channels = 2 * (c->channels + 3);
    return STEP(c, PLAIT_OP_CONCATENATION, &(plait_attrs){ .axis = 3 }, x, x);
}

static int32_t resizes(chain *c)
{
    const int32_t x = STEP(c, PLAIT_OP_RESIZE_BILINEAR, NULL, c->x, INTEGERS(c, SHAPE(2), 17, 23));
    return STEP(c, PLAIT_OP_RESIZE_NEAREST_NEIGHBOR, NULL, x, INTEGERS(c, SHAPE(2), 9, 30));
}

static int32_t maxima(chain *c)
{
    const plait_attrs window = { .filter_h = 3, .filter_w = 3, .stride_h = 2, .stride_w = 2 };
    return STEP(c, PLAIT_OP_MAX_POOL_2D, &window, c->x);
}

static int32_t excitation(chain *c)
{
    const int32_t mean = STEP(c, PLAIT_OP_MEAN, &(plait_attrs){ .keep_dims = true }, c->x,
                              INTEGERS(c, SHAPE(2), 1, 2));
    return STEP(c, PLAIT_OP_MUL, NULL, c->x, mean);
}

static int32_t transposed(chain *c)
{
    const int32_t w = constant(c, TENSOR(PLAIT_F32, SHAPE(9, 4, 4, c->channels)), 4 * c->channels);
    c->channels = 9;
    return STEP(c, PLAIT_OP_TRANSPOSE_CONV, &by_two,
                INTEGERS(c, SHAPE(4), 1, 2 * HEIGHT, 2 * WIDTH, 9), w, c->x);
}

static int32_t few_filters(chain *c)
{
    return layer(c, c->x, 5, 3, by_two);
}

static int32_t no_kernel(chain *c)
{
    return STEP(c, PLAIT_OP_TANH, NULL, c->x);
}

static int32_t huge_constant(chain *c)
{
    const int32_t huge =
        plait_graph_constant(c->graph, TENSOR(PLAIT_F32, SHAPE(1)), &(float){ 1e9F });
    return STEP(c, PLAIT_OP_MINIMUM, NULL, c->x, huge);
}

/* One cast narrows the input, and one widens the output. */
static const struct halved_case {
    const char *why;
    int32_t (*middle)(chain *c);
    int32_t channels;
    int casts;
} cases[] = {
    { "sweeps of one block", sweeps, 8, 2 },
    { "sweeps that step back", sweeps, 21, 2 },
    { "the shared depthwise tiles", depthwise_tiles, 27, 2 },
    { "few channels side by side", depthwise_tiles, 10, 2 },
    { "columns that crowd the cache", depthwise_tiles, 512, 2 },
    { "sums of several runs", long_sums, 24, 2 },
    { "a residual and a slope, on an odd width", epilogues, 37, 2 },
    { "gates", gates, 24, 2 },
    { "gates far from 0", far_gates, 24, 2 },
    { "arithmetic with constants", arithmetic, 21, 2 },
    { "movements", movements, 17, 2 },
    { "resizes", resizes, 13, 2 },
    { "resizes of whole blocks", resizes, 32, 2 },
    { "maxima", maxima, 22, 2 },
    { "maxima of an odd count of channels are floats", maxima, 23, 4 },
    { "a mean is a float", excitation, 43, 3 },
    { "a mean of short rows", excitation, 17, 3 },
    { "a transposed layer", transposed, 24, 2 },
    { "less than a vector of filters", few_filters, 24, 2 },
    { "an operator that halves lack", no_kernel, 48, 4 },
    { "a constant that no half holds", huge_constant, 48, 4 },
};

static plait_graph *graph_of(const struct halved_case *row)
{
    chain c = { plait_graph_new(), .channels = IN_CHANNELS };
    const int32_t input =
        plait_graph_input(c.graph, TENSOR(PLAIT_F32, SHAPE(1, HEIGHT, WIDTH, IN_CHANNELS)));
    c.x = layer(&c, input, row->channels, 1, plain);
    const int32_t middle = row->middle(&c);
    plait_graph_output(c.graph, layer(&c, middle, OUT_CHANNELS, 1, plain));
    return c.graph;
}

static int casts_in(plait_session *session)
{
    char *plan;
    int count = 0;
    ASSERT_OK(plait_report_plan(session, &plan, &err));
    for (const char *at = plan; (at = strstr(at, "cast")); at++)
        count++;
    free(plan);
    return count;
}

static double error_of(const float *got, const float *wanted, size_t count)
{
    double difference = 0, norm = 0;
    for (size_t i = 0; i < count; i++) {
        difference += pow((double)got[i] - wanted[i], 2);
        norm += pow(wanted[i], 2);
    }
    return sqrt(difference / norm);
}

START_TEST(halves_pass_from_layer_to_layer)
{
    static const char *const configurations[] = {
        "threads=1", "threads=3 " AUDITED, "neon.isa=dotprod neon.core=cortex-a55 threads=1"
    };
    const struct halved_case *row = &cases[_i];
    unsigned short seed[3] = { 1, 2, 3 };
    for (size_t i = 0; i < MOST_VALUES; i++)
        numbers[i] = (float)(2 * erand48(seed) - 1);
    const bool has_halves = getauxval(AT_HWCAP) & HWCAP_ASIMDHP;
    plait_session *reference = session_from(graph_of(row), "backends=reference");
    const float *wanted = RUN(reference, numbers);
    const size_t count = plait_element_count(plait_session_output(reference, 0));
    for (size_t i = 0; i < COUNT_OF(configurations); i++) {
        char settings[256];
        (void)snprintf(settings, sizeof settings, "backends=neon strict=true precision=fast %s",
                       configurations[i]);
        plait_session *session = session_from(graph_of(row), settings);
        const double error = error_of(RUN(session, numbers), wanted, count);
        ck_assert_msg(has_halves ? error > LEAST_HALF_ERROR && error < MOST_HALF_ERROR
                                 : error < LEAST_HALF_ERROR,
                      "%s, with %s: the error is %g", row->why, settings, error);
        ck_assert_msg(casts_in(session) == (has_halves ? row->casts : 0), "%s, with %s: %d casts",
                      row->why, settings, casts_in(session));
        plait_session_free(session);
    }
    plait_session_free(reference);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("halved");
    ADD_TABLE_TEST(suite, halves_pass_from_layer_to_layer, cases);
    return suite;
}
