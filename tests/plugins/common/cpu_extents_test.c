/* The CPU plugins on tensors that are longer, or of other types, than the kit generates. */
#include "base/number.h"
#include "semantics/element.h"
#include "support/graphs.h"
#include "support/plugin_suite.h"

#include <cjson/cJSON.h>
#include <float.h>
#include <math.h>
#include <plait/inspect.h>
#include <stdlib.h>

#define ON_CPU "backends=" CPU_PLUGIN " strict=true "
#define F32 TENSOR(PLAIT_F32)
#define INTEGERS(graph, ...)                                                                 \
    plait_graph_constant(graph, TENSOR(PLAIT_I32, SHAPE(LIST_LENGTH(int32_t, __VA_ARGS__))), \
                         (int32_t[]){ __VA_ARGS__ })

/* Floats lie in [0, 1), int16 near its top, and other types anywhere. For the caller to free. */
static void *seeded(const plait_tensor *tensor, uint32_t seed)
{
    uint8_t *data = calloc(1, plait_tensor_bytes(tensor));
    ck_assert_ptr_nonnull(data);
    for (size_t i = 0; i < plait_element_count(tensor); i++) {
        seed = seed * 1664525U + 1013904223U;
        const float real = (float)(seed >> 8) * 0x1p-24F;
        if (tensor->dtype == PLAIT_F32)
            ((float *)data)[i] = real;
        else if (tensor->dtype == PLAIT_F16)
            ((uint16_t *)data)[i] = half_from_float(real);
        else if (tensor->dtype == PLAIT_I16)
            ((int16_t *)data)[i] = (int16_t)(INT16_MAX - (seed >> 20));
        else
            data[i] = (uint8_t)(seed >> 24);
    }
    return data;
}

static int32_t constant(plait_graph *g, const plait_tensor *tensor)
{
    void *data = seeded(tensor, 7);
    const int32_t index = plait_graph_constant(g, tensor, data);
    free(data);
    return index;
}

static int32_t number(plait_graph *g, float value)
{
    return plait_graph_constant(g, F32, &value);
}

static int32_t transposed_line(plait_graph *g)
{
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(2, 1, 3001, 9)));
    return APPLY(g, PLAIT_OP_TRANSPOSE_CONV, &(plait_attrs){ .stride_w = 3 }, F32,
                 INTEGERS(g, 2, 1, 9002, 20), constant(g, TENSOR(PLAIT_F32, SHAPE(20, 1, 7, 9))),
                 x);
}

static int32_t dynamic_range_line(plait_graph *g)
{
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(2, 1, 4003, 19)));
    return APPLY(g, PLAIT_OP_CONV_2D, NULL, F32, x,
                 constant(g, TENSOR(PLAIT_I8, SHAPE(10, 1, 3, 19), QUANT(0.01F, 0))),
                 constant(g, TENSOR(PLAIT_F32, SHAPE(10))));
}

static int32_t mean_of(plait_graph *g, const plait_tensor *x, int32_t axes)
{
    return APPLY(g, PLAIT_OP_MEAN, NULL, TENSOR(PLAIT_I16, QUANT(1.1F, 0)), plait_graph_input(g, x),
                 axes);
}

static int32_t mean_of_an_image(plait_graph *g)
{
    return mean_of(g, TENSOR(PLAIT_I16, SHAPE(1, 300, 301, 9), QUANT(1, 0)), INTEGERS(g, 1, 2));
}

static int32_t mean_of_long_rows(plait_graph *g)
{
    return mean_of(g, TENSOR(PLAIT_I16, SHAPE(2, 90001), QUANT(1, 0)), INTEGERS(g, 1));
}

static int32_t mean_in_stretches(plait_graph *g)
{
    return mean_of(g, TENSOR(PLAIT_I16, SHAPE(2, 90000, 3), QUANT(1, 0)), INTEGERS(g, 1));
}

static int32_t int16_product(plait_graph *g, plait_op op, const plait_tensor *w, float scale)
{
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_I16, SHAPE(2, 35, 301), QUANT(1, 0)));
    return APPLY(g, op, &(plait_attrs){ .adjoint_y = op == PLAIT_OP_BATCH_MATMUL },
                 TENSOR(PLAIT_I16, QUANT(scale, 0)), x, constant(g, w));
}

static int32_t int16_weights(plait_graph *g)
{
    return int16_product(g, PLAIT_OP_FULLY_CONNECTED,
                         TENSOR(PLAIT_I16, SHAPE(19, 301), QUANT(1, 0)), 1e7F);
}

static int32_t scales_by_column(plait_graph *g)
{
    const plait_quant quant = { 3, (float[]){ 1, 0.5F, 3 }, (int32_t[3]){ 0 }, 1 };
    return int16_product(g, PLAIT_OP_BATCH_MATMUL,
                         TENSOR(PLAIT_I8, SHAPE(2, 3, 301), .quant = quant), 2e4F);
}

/* Gives the indices or, if `sigma` is positive, the scores. */
static int32_t suppression(plait_graph *g, float overlap, float sigma)
{
    const int32_t in[] = { plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(2000, 4))),
                           constant(g, TENSOR(PLAIT_F32, SHAPE(2000))),
                           plait_graph_constant(g, TENSOR(PLAIT_I32), &(int32_t){ 300 }),
                           number(g, overlap),
                           number(g, 0.05F),
                           number(g, sigma) };
    const int32_t out[] = { plait_graph_tensor(g, TENSOR(PLAIT_I32)), plait_graph_tensor(g, F32),
                            plait_graph_tensor(g, TENSOR(PLAIT_I32)) };
    plait_graph_node(g, PLAIT_OP_NON_MAX_SUPPRESSION_V5, NULL, in, COUNT_OF(in), out,
                     COUNT_OF(out));
    return out[sigma > 0];
}

static int32_t hard_suppression(plait_graph *g)
{
    return suppression(g, 0.3F, 0);
}

static int32_t soft_suppression(plait_graph *g)
{
    return suppression(g, 0.8F, 0.5F);
}

static int32_t pool_and_unpool(plait_graph *g)
{
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(2, 37, 41, 19)));
    const int32_t out[] = { plait_graph_tensor(g, F32), plait_graph_tensor(g, F32) };
    plait_attrs attrs = { .filter_h = 3, .filter_w = 4, .stride_h = 2, .stride_w = 3 };
    plait_graph_node(g, PLAIT_OP_MAX_POOL_WITH_ARGMAX, &attrs, &x, 1, out, COUNT_OF(out));
    attrs.stride_h = attrs.filter_h;
    attrs.stride_w = attrs.filter_w;
    return APPLY(g, PLAIT_OP_MAX_UNPOOL, &attrs, F32, out[0], out[1]);
}

static int32_t complex_product(plait_graph *g)
{
    const plait_tensor *complex = TENSOR(PLAIT_C64);
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(70, 301, 2)));
    const int32_t mask = APPLY(g, PLAIT_OP_CAST, NULL, complex,
                               APPLY(g, PLAIT_OP_REDUCE_MAX, NULL, F32, x, INTEGERS(g, 0, 2)));
    const int32_t z = APPLY(g, PLAIT_OP_BITCAST, NULL, complex, x);
    const int32_t masked = APPLY(g, PLAIT_OP_MUL, NULL, complex, z, mask);
    return APPLY(g, PLAIT_OP_CAST, NULL, F32, APPLY(g, PLAIT_OP_MUL, NULL, complex, masked, z));
}

static int32_t long_range(plait_graph *g)
{
    const int32_t start = plait_graph_input(g, F32);
    return APPLY(g, PLAIT_OP_RANGE, NULL, F32, start, number(g, 500), number(g, 0.1F));
}

static int32_t half_layers(plait_graph *g)
{
    const plait_tensor *half = TENSOR(PLAIT_F16);
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F16, SHAPE(1, 9, 11, 5)));
    const int32_t y =
        APPLY(g, PLAIT_OP_CONV_2D, NULL, half, x, constant(g, TENSOR(PLAIT_F16, SHAPE(7, 3, 3, 5))),
              constant(g, TENSOR(PLAIT_F16, SHAPE(7))));
    const int32_t rows = APPLY(g, PLAIT_OP_RESHAPE, NULL, half, y, INTEGERS(g, 99, 7));
    return APPLY(g, PLAIT_OP_CAST, NULL, F32, APPLY(g, PLAIT_OP_MUL, NULL, half, rows, rows));
}

/* Each graph has one input. The tolerance is a share of the largest float. */
static const struct graph_case {
    const char *why;
    int32_t (*build)(plait_graph *g);
    float tolerance;
} graphs[] = {
    { "a long transposed layer is cropped at both ends", transposed_line, 1e-5F },
    { "each long line has its own dynamic range", dynamic_range_line, 1e-5F },
    { "the sums of rows fit 32 bits, but not their total", mean_of_an_image },
    { "a sum passes 32 bits, and its length is a prime", mean_of_long_rows },
    { "such a sum is cut into stretches", mean_in_stretches },
    { "a fully connected layer has int16 weights", int16_weights },
    { "a batch product of int16 has a scale for each column", scales_by_column },
    { "many vectors of boxes are chosen", hard_suppression },
    { "scores fall by the same bits", soft_suppression },
    { "windows overlap and pass the edges", pool_and_unpool },
    { "complex numbers are made, multiplied and cast", complex_product },
    { "a range gathers no rounding errors", long_range },
    { "float16 layers run as float32", half_layers, 1e-3F },
};

static plait_session *run_graph(const struct graph_case *c, const char *settings)
{
    plait_graph *g = plait_graph_new();
    plait_graph_output(g, c->build(g));
    plait_session *session = session_from(g, settings);
    void *x = seeded(plait_session_input(session, 0), 1);
    RUN(session, x);
    free(x);
    return session;
}

START_TEST(graphs_match_the_reference)
{
    static const char *const settings[] = { ON_CPU "threads=1", ON_CPU "threads=3 " AUDITED };
    const struct graph_case *c = &graphs[_i];
    plait_session *reference = run_graph(c, "backends=reference");
    const plait_tensor *y = plait_session_output(reference, 0);
    const float *wanted = plait_session_output_data(reference, 0);
    float largest = 0;
    for (size_t i = 0; c->tolerance > 0 && i < plait_element_count(y); i++)
        largest = fmaxf(largest, fabsf(wanted[i]));
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        plait_session *cpu = run_graph(c, settings[i]);
        if (c->tolerance > 0)
            assert_output_near(cpu, 0, c->tolerance * largest, wanted, plait_element_count(y));
        else
            ck_assert_msg(!memcmp(plait_session_output_data(cpu, 0), wanted, plait_tensor_bytes(y)),
                          "%s", c->why);
        plait_session_free(cpu);
    }
    plait_session_free(reference);
}
END_TEST

/* Every 16-bit float, and for each the float32 at, below and above the tie with the next. */
START_TEST(casts_of_16_bit_floats_give_the_references_bits)
{
    enum { COUNT = 3 << 16 };
    static uint32_t floats[COUNT];
    static uint16_t halves[COUNT];
    const plait_dtype half = _i % 2 ? PLAIT_BF16 : PLAIT_F16;
    const bool narrows = _i / 2;
    for (uint32_t i = 0; i < COUNT; i++) {
        const uint16_t own = (uint16_t)(i / 3);
        const float tie = (float_from_half(own) + float_from_half((uint16_t)(own + 1))) / 2;
        halves[i] = own;
        floats[i] =
            (half == PLAIT_F16 ? bits_of_float(tie) : (uint32_t)own << 16 | 0x8000) + i % 3 - 1;
    }
    floats[0] = bits_of_float(65520);
    plait_session *sessions[2];
    for (int i = 0; i < 2; i++) {
        plait_graph *g = plait_graph_new();
        const int32_t x = plait_graph_input(g, TENSOR(narrows ? PLAIT_F32 : half, SHAPE(COUNT)));
        plait_graph_output(g, APPLY(g, PLAIT_OP_CAST, NULL, TENSOR(narrows ? half : PLAIT_F32), x));
        sessions[i] = session_from(g, i ? ON_CPU : "backends=reference");
        RUN(sessions[i], narrows ? (void *)floats : halves);
    }
    const void *wanted = plait_session_output_data(sessions[0], 0),
               *got = plait_session_output_data(sessions[1], 0);
    for (size_t i = 0; i < COUNT; i++) {
        const plait_dtype dtype = narrows ? half : PLAIT_F32;
        const double a = element_number(dtype, got, i), b = element_number(dtype, wanted, i);
        const bool denormal = fabs(a) <= FLT_MIN && b == 0; /* The reference takes it for zero. */
        if (a != b && !(isnan(a) && isnan(b)) && !denormal)
            ck_abort_msg("element %zu is %a, expected %a", i, a, b);
    }
    plait_session_free(sessions[0]);
    plait_session_free(sessions[1]);
}
END_TEST

/* Keras tests x - x against 0 for IsFinite, and the converter gives it a vanishing scale. */
START_TEST(a_value_less_itself_is_zero)
{
    enum { COUNT = 256 };
    const plait_tensor *input = TENSOR(PLAIT_I8, SHAPE(COUNT), QUANT(0.0371F, -29));
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, input);
    plait_graph_output(g,
                       APPLY(g, PLAIT_OP_SUB, NULL, TENSOR(PLAIT_I8, QUANT(7.843e-9F, 0)), x, x));
    plait_session *session = session_from(g, _i ? ON_CPU : "backends=reference");
    void *values = seeded(input, 1);
    ck_assert_mem_eq(RUN(session, values), (int8_t[COUNT]){ 0 }, COUNT);
    free(values);
    plait_session_free(session);
}
END_TEST

/* Layers of 64 channels between two of one. They are planned and not run. */
static const struct plan_case {
    const char *why;
    int32_t height, width, filter_height, layers;
    double most_tensors; /* The arena, in tensors of 64 channels. */
} plans[] = {
    { "an image past 2 GiB needs only rings", 2160, 4096, 3, 2, 0.1 },
    { "so does a long line", 1, 400000, 1, 8, 0.1 },
    { "rings that would be whole tensors are not used", 2, 200000, 2, 20, 4.5 },
};

START_TEST(large_layers_need_little_memory)
{
    const struct plan_case *c = &plans[_i];
    plait_graph *g = plait_graph_new();
    int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(1, c->height, c->width, 1)));
    for (int32_t i = 0; i < c->layers; i++) {
        const int32_t filters = i + 1 < c->layers ? 64 : 1, depth = i ? 64 : 1;
        x = APPLY(g, PLAIT_OP_CONV_2D, NULL, F32, x,
                  constant(g, TENSOR(PLAIT_F32, SHAPE(filters, c->filter_height, 2, depth))),
                  constant(g, TENSOR(PLAIT_F32, SHAPE(filters))));
    }
    plait_graph_output(g, x);
    plait_session *session = session_from(g, ON_CPU "threads=1");
    char *text;
    ASSERT_OK(plait_report_plan(session, &text, &err));
    cJSON *plan = cJSON_Parse(text);
    const double tensors = cJSON_GetObjectItem(plan, "arena_bytes")->valuedouble /
                           (64.0 * sizeof(float) * c->height * c->width);
    ck_assert_msg(tensors < c->most_tensors, "%s: it takes %g tensors", c->why, tensors);
    cJSON_Delete(plan);
    free(text);
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cpu_extents");
    ADD_TABLE_TEST(suite, graphs_match_the_reference, graphs);
    add_test_rows(suite, casts_of_16_bit_floats_give_the_references_bits, 4);
    ADD_TABLE_TEST(suite, large_layers_need_little_memory, plans);
    add_test_rows(suite, a_value_less_itself_is_zero, 2);
    return suite;
}
