/* Dense layers whose weights or sums call for loops of their own, against the reference. */
#include "base/number.h"
#include "support/graphs.h"
#include "support/plugin_suite.h"

#include <math.h>
#include <stdlib.h>

static const struct shape {
    const char *why;
    int32_t rows, columns, depth;
} shapes[] = {
    { "one row", 1, 37, 1500 },
    { "under a vector of columns", 50, 3, 700 },
    { "ragged in every way", 101, 83, 1031 },
};

static const char on_plugin[] = "backends=" CPU_PLUGIN " strict=true threads=3 " AUDITED;

/* The first column's products are all the greatest, and the second's bias alone passes 32 bits. */
static plait_session *run_long_sums(const struct shape *s, const char *settings)
{
    const size_t depth = (size_t)s->depth, columns = (size_t)s->columns, rows = (size_t)s->rows;
    int16_t *x = calloc(rows * depth, sizeof *x);
    int8_t *w = calloc(columns, depth);
    int64_t *bias = calloc(columns, sizeof *bias);
    for (size_t i = 0; i < rows * depth; i++)
        x[i] = (int16_t)(i < depth ? INT16_MIN : (int)(i * 7919 % 65536) + INT16_MIN);
    for (size_t i = 0; i < columns * depth; i++)
        w[i] = (int8_t)(i < depth ? INT8_MIN : (int)(i * 131 % 251) - 100);
    for (size_t i = 0; i < columns; i++)
        bias[i] = (i == 1 ? -5000000000 : 0) + (int64_t)i * 1234567;
    plait_graph *graph = plait_graph_new();
    const int32_t input =
        plait_graph_input(graph, TENSOR(PLAIT_I16, SHAPE(s->rows, s->depth), QUANT(1, 0)));
    const int32_t weights =
        plait_graph_constant(graph, TENSOR(PLAIT_I8, SHAPE(s->columns, s->depth), QUANT(1, 0)), w);
    const int32_t biases = plait_graph_constant(graph, TENSOR(PLAIT_I64, SHAPE(s->columns)), bias);
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_FULLY_CONNECTED, NULL,
                                    TENSOR(PLAIT_I16, QUANT(250000, 0)), input, weights, biases));
    plait_session *session = session_from(graph, settings);
    RUN(session, x);
    free(x), free(w), free(bias);
    return session;
}

START_TEST(sums_past_32_bits_are_exact)
{
    const struct shape *s = &shapes[_i];
    plait_session *got = run_long_sums(s, on_plugin),
                  *wanted = run_long_sums(s, "backends=reference");
    const int16_t *y = plait_session_output_data(got, 0);
    ck_assert_int_eq(y[0], lrint(32768.0 * 128 * s->depth / 250000));
    ck_assert_mem_eq(y, plait_session_output_data(wanted, 0),
                     (size_t)(s->rows * s->columns) * sizeof *y);
    plait_session_free(got);
    plait_session_free(wanted);
}
END_TEST

enum { ROWS = 211, COLUMNS = 67, DEPTH = 150 };

/* One weight in eleven is kept. Whole numbers make every sum exact. */
static plait_session *run_pruned(const char *settings)
{
    static float x[ROWS * DEPTH], w[COLUMNS * DEPTH];
    for (size_t i = 0; i < COUNT_OF(x); i++)
        x[i] = (float)(i % 13) - 6;
    for (size_t i = 0; i < COUNT_OF(w); i++)
        w[i] = i % 11 ? 0 : (float)(i % 7) + 1;
    x[5 * DEPTH + 22] = INFINITY;
    x[200 * DEPTH + 149] = NAN;
    plait_graph *graph = plait_graph_new();
    const int32_t input = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(ROWS, DEPTH)));
    const int32_t weights =
        plait_graph_constant(graph, TENSOR(PLAIT_F32, SHAPE(COLUMNS, DEPTH)), w);
    plait_graph_output(
        graph, APPLY(graph, PLAIT_OP_FULLY_CONNECTED, NULL, TENSOR(PLAIT_F32), input, weights));
    plait_session *session = session_from(graph, settings);
    RUN(session, x);
    return session;
}

START_TEST(pruned_weights_still_turn_infinity_into_nan)
{
    plait_session *got = run_pruned(on_plugin), *wanted = run_pruned("backends=reference");
    const float *y = plait_session_output_data(got, 0),
                *expected = plait_session_output_data(wanted, 0);
    ck_assert(isinf(y[5 * COLUMNS]) && isnan(y[5 * COLUMNS + 1]));
    for (size_t i = 0; i < ROWS * COLUMNS; i++)
        ck_assert_msg(isnan(expected[i]) ? isnan(y[i]) : y[i] == expected[i],
                      "element %zu is %g, not %g", i, y[i], expected[i]);
    plait_session_free(got);
    plait_session_free(wanted);
}
END_TEST

enum { MANY_ROWS = 512, FEW_COLUMNS = 32, ODD_DEPTH = 1000 };

/* A session for one row packs the weights first. AMX takes many rows, and pads the depth. */
static plait_session *run_after_one_row(const char *settings)
{
    static int8_t x[MANY_ROWS * ODD_DEPTH], w[ODD_DEPTH * FEW_COLUMNS];
    for (size_t i = 0; i < COUNT_OF(x); i++)
        x[i] = (int8_t)((int)(i * 7919 % 255) - 127);
    for (size_t i = 0; i < COUNT_OF(w); i++)
        w[i] = (int8_t)((int)(i * 131 % 251) - 125);
    plait_graph *graph = plait_graph_new();
    const int32_t input =
        plait_graph_input(graph, TENSOR(PLAIT_I8, SHAPE(1, ODD_DEPTH), QUANT(1, 3)));
    const int32_t weights = plait_graph_constant(
        graph, TENSOR(PLAIT_I8, SHAPE(ODD_DEPTH, FEW_COLUMNS), QUANT(1, 0)), w);
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_BATCH_MATMUL, NULL,
                                    TENSOR(PLAIT_I8, QUANT(4096, 0)), input, weights));
    plait_session *session = session_from(graph, settings);
    ASSERT_OK(plait_session_resize(session, 0, 2, (int32_t[]){ MANY_ROWS, ODD_DEPTH }, &err));
    RUN(session, x);
    return session;
}

START_TEST(more_rows_may_need_weights_packed_anew)
{
    plait_session *got = run_after_one_row(on_plugin),
                  *wanted = run_after_one_row("backends=reference");
    ck_assert_mem_eq(plait_session_output_data(got, 0), plait_session_output_data(wanted, 0),
                     MANY_ROWS * FEW_COLUMNS);
    plait_session_free(got);
    plait_session_free(wanted);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cpu_products");
    ADD_TABLE_TEST(suite, sums_past_32_bits_are_exact, shapes);
    add_test_rows(suite, pruned_weights_still_turn_infinity_into_nan, 1);
    add_test_rows(suite, more_rows_may_need_weights_packed_anew, 1);
    return suite;
}
