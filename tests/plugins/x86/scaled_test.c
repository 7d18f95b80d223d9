/* When float products are scaled to int16, and what that costs them. Each case runs on every
 * instruction set that has such products and that this CPU has. */
#include "base/number.h"
#include "simd/ukernels/gemm/scaling.h"
#include "support/graphs.h"
#include "support/plugin_suite.h"

#include <math.h>
#include <plait/inspect.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_VALUES = 1 << 19 };

/* Shares of the output's norm. Winograd's transforms magnify the roundings. */
static const double EXACT_ERROR = 5e-6, SCALED_ERROR = 6e-4, TRANSFORMED_ERROR = 3e-3;

typedef struct layer {
    const char *why, *step;
    int32_t dim[4];
    int32_t filters, height, width, stride, dilation, groups;
    bool epilogue; /* A residual and a LEAKY_RELU follow. */
} layer;

static const layer layers[] = {
    { "ragged rows, columns and depth", "matmul", { 1, 7, 9, 131 }, 77, 1, 1 },
    { "several blocks of rows", "matmul", { 2, 23, 19, 96 }, 96, 1, 1, .epilogue = true },
    { "threads share the columns", "matmul", { 1, 1, 11, 512 }, 300, 1, 1, .epilogue = true },
    { "one row", "matvec", { 1, 1, 1, 1021 }, 500, 1, 1, .epilogue = true },
    { "segments of odd depth", "conv", { 1, 17, 15, 21 }, 90, 3, 3, .stride = 2 },
    { "a segment for each tap", "conv", { 1, 12, 13, 40 }, 96, 3, 2, .dilation = 2 },
    { "groups", "matmul", { 1, 9, 9, 192 }, 192, 1, 1, .groups = 2 },
    { "square tiles", "winograd", { 1, 18, 19, 67 }, 72, 3, 3 },
    { "tiles down the image", "winograd_1d", { 1, 20, 24, 24 }, 64, 5, 5 },
};

static float x[MOST_VALUES], w[MOST_VALUES], addends[MOST_VALUES];

static void fill(float *values, size_t count, unsigned short seed)
{
    unsigned short state[3] = { seed, 1, 2 };
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * erand48(state) - 1);
}

static void fill_all(void)
{
    fill(x, MOST_VALUES, 1);
    fill(w, MOST_VALUES, 2);
    fill(addends, MOST_VALUES, 3);
}

static plait_graph *graph_of(const layer *l)
{
    const int32_t *dim = l->dim, depth = dim[3] / MAX(l->groups, 1);
    const plait_attrs attrs = { .stride_h = l->stride,
                                .stride_w = l->stride,
                                .dilation_h = l->dilation,
                                .dilation_w = l->dilation };
    plait_graph *graph = plait_graph_new();
    const int32_t input =
        plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(dim[0], dim[1], dim[2], dim[3])));
    const int32_t residual =
        plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(dim[0], dim[1], dim[2], l->filters)));
    const int32_t weights = plait_graph_constant(
        graph, TENSOR(PLAIT_F32, SHAPE(l->filters, l->height, l->width, depth)), w);
    const int32_t bias = plait_graph_constant(graph, TENSOR(PLAIT_F32, SHAPE(l->filters)), addends);
    int32_t y = APPLY(graph, PLAIT_OP_CONV_2D, &attrs, TENSOR(PLAIT_F32), input, weights, bias);
    if (l->epilogue) {
        y = APPLY(graph, PLAIT_OP_ADD, NULL, TENSOR(PLAIT_F32), y, residual);
        y = APPLY(graph, PLAIT_OP_LEAKY_RELU, &(plait_attrs){ .alpha = 0.25F }, TENSOR(PLAIT_F32),
                  y);
    }
    plait_graph_output(graph, y);
    return graph;
}

/* At the worst pixel, so that a huge one hides no other. What is not finite must match. */
static double worst_error(const float *got, const float *wanted, size_t count, size_t channels)
{
    double worst = 0;
    for (size_t first = 0; first < count; first += channels) {
        double difference = 0, norm = 0;
        for (size_t i = first; i < first + channels; i++) {
            if (isfinite(wanted[i]) && isfinite(got[i])) {
                difference += pow((double)got[i] - wanted[i], 2);
                norm += pow(wanted[i], 2);
            } else if (got[i] != wanted[i] && !(isnan(got[i]) && isnan(wanted[i]))) {
                ck_abort_msg("y[%zu] is %g, expected %g", i, got[i], wanted[i]);
            }
        }
        if (difference > 0)
            worst = fmax(worst, sqrt(difference / norm));
    }
    return worst;
}

static void check_layer(const layer *l, const char *precision, double least, double most)
{
    static const char *const sets[] = { "avx2", "avxvnni", "avx512vnni", "amx" };
    static const char *const teams[] = { "threads=1", "threads=3 " AUDITED };
    plait_session *reference = session_from(graph_of(l), "backends=reference");
    const float *wanted = RUN(reference, x, addends);
    const size_t count = plait_element_count(plait_session_output(reference, 0));
    const size_t set_count = __builtin_cpu_supports("avx512vnni") ? COUNT_OF(sets) : 2;
    for (size_t i = 0; i < set_count * COUNT_OF(teams); i++) {
        char settings[256], *plan;
        (void)snprintf(settings, sizeof settings, "backends=x86 strict=true x86.isa=%s %s %s",
                       sets[i / COUNT_OF(teams)], teams[i % COUNT_OF(teams)], precision);
        plait_session *session = session_from(graph_of(l), settings);
        const double error =
            worst_error(RUN(session, x, addends), wanted, count, (size_t)l->filters);
        ck_assert_msg(error >= least && error < most, "%s, with %s: the error is %g", l->why,
                      settings, error);
        ASSERT_OK(plait_report_plan(session, &plan, &err));
        /* The matrix unit's estimates favour other algorithms. */
        if (!strstr(settings, "isa=amx"))
            ASSERT_CONTAINS(plan, l->step);
        free(plan);
        plait_session_free(session);
    }
    plait_session_free(reference);
}

static void check_scaled(const layer *l, double least)
{
    check_layer(l, "precision=fast", least,
                strstr(l->step, "winograd") ? TRANSFORMED_ERROR : SCALED_ERROR);
}

START_TEST(fast_scales_each_kind_of_layer)
{
    fill_all();
    check_scaled(&layers[_i], EXACT_ERROR);
}
END_TEST

START_TEST(all_else_is_exact)
{
    fill_all();
    check_layer(layers, "", 0, EXACT_ERROR);
    check_layer(layers, "precision=fp16", 0, EXACT_ERROR);
    check_layer(layers, "precision=fast ops.CONV_2D=fp32", 0, EXACT_ERROR);
    check_layer(&(layer){ "too small to gain", "matmul", { 1, 7, 9, 16 }, 16, 1, 1 },
                "precision=fast", 0, EXACT_ERROR);
}
END_TEST

/* The infinities meet tiny weights. A layer of one pixel gets just those two. */
START_TEST(unusual_inputs_stay_in_their_rows)
{
    static const float unusual[] = { INFINITY, -INFINITY, 1e30F, 3e4F, NAN };
    const layer *l = &layers[_i];
    const size_t depth = (size_t)l->dim[3], pixels = (size_t)l->dim[1] * (size_t)l->dim[2];
    fill_all();
    w[0] = w[1] = -1e-9F;
    for (size_t i = 0; i < (pixels > 1 ? COUNT_OF(unusual) : 2); i++)
        x[i * pixels / COUNT_OF(unusual) * depth + i] = unusual[i];
    check_scaled(l, 0);
}
END_TEST

/* Rows that are multiples of the columns give the largest sums that the norms allow. */
START_TEST(no_sum_overflows)
{
    static const float sizes[] = { 1, -1, 0, 1e-9F, -1e12F };
    enum { ROWS = 10, COLUMNS = 64, DEEPEST = 8000 };
    const int32_t depth = DEEPEST >> 2 * _i;
    for (int32_t k = 0; k < depth; k++) {
        for (int32_t i = 0; i < ROWS; i++)
            x[i * depth + k] = sizes[i % COUNT_OF(sizes)];
        for (int32_t i = 0; i < COLUMNS; i++)
            w[i * depth + k] = sizes[i % COUNT_OF(sizes)];
    }
    memset(addends, 0, sizeof addends);
    /* Equal values all round the same way, each by up to half a step. */
    const double steps = SCALED_ROW_NORM / sqrt(depth), most = 0.5 / steps + 0.5 / (2 * steps);
    check_layer(&(layer){ "parallel", "matmul", { 1, 1, ROWS, depth }, COLUMNS, 1, 1 },
                "precision=fast", 0, most);
}
END_TEST

Suite *test_suite(void)
{
    if (!__builtin_cpu_supports("avx2"))
        return skip_suite("this CPU lacks AVX2");
    Suite *suite = suite_create("scaled");
    ADD_TABLE_TEST(suite, fast_scales_each_kind_of_layer, layers);
    ADD_TEST(suite, all_else_is_exact);
    ADD_TABLE_TEST(suite, unusual_inputs_stay_in_their_rows, layers);
    add_test_rows(suite, no_sum_overflows, 4);
    return suite;
}
