/* When products use half precision, and what that costs them. */
#include "base/number.h"
#include "support/graphs.h"
#include "support/suite.h"

#include <math.h>
#include <stdio.h>
#include <sys/auxv.h>

enum { ROWS = 5, COLUMNS = 22, MOST_DEPTH = 4099 };

/* Every product is near size / 3, so a sum kept in half precision would stall or overflow. */
static const struct half_case {
    const char *why, *settings;
    int32_t depth;
    float size;
    bool halves;
} cases[] = {
    { "the default is float32", "", 100, 1, false },
    { "fp16 is taken up", "precision=fp16", 100, 1, true },
    { "a long sum does not drift", "precision=fp16", MOST_DEPTH, 1, true },
    { "a sum may pass the largest half", "precision=fp16", MOST_DEPTH, 900, true },
    { "a shallow product would gain nothing", "precision=fp16", 12, 1, false },
    { "the cap rules it out", "precision=fp16 neon.isa=armv8", 100, 1, false },
    { "a rule keeps a layer in float32", "precision=fp16 ops.FULLY_CONNECTED=fp32", 100, 1, false },
};

static float x[ROWS * MOST_DEPTH], w[COLUMNS * MOST_DEPTH];

static void fill(float *values, size_t count, float size)
{
    for (uint32_t i = 0; i < count; i++)
        values[i] = size * (0.2F + 0.8F * 0x1p-32F * (float)(i * 0x9e3779b9U));
}

static double worst_relative_error(const float *y, size_t depth)
{
    double worst = 0;
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++) {
        double sum = 0;
        for (size_t k = 0; k < depth; k++)
            sum += (double)x[i / COLUMNS * depth + k] * w[i % COLUMNS * depth + k];
        ck_assert(isfinite(y[i]));
        worst = fmax(worst, fabs(y[i] - sum) / sum);
    }
    return worst;
}

START_TEST(errs_by_the_precision_in_use)
{
    const struct half_case *c = &cases[_i];
    fill(x, COUNT_OF(x), c->size);
    fill(w, COUNT_OF(w), 1);
    plait_graph *graph = plait_graph_new();
    const int32_t input = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(ROWS, c->depth)));
    const int32_t weights =
        plait_graph_constant(graph, TENSOR(PLAIT_F32, SHAPE(COLUMNS, c->depth)), w);
    plait_graph_output(
        graph, APPLY(graph, PLAIT_OP_FULLY_CONNECTED, NULL, TENSOR(PLAIT_F32), input, weights));
    char settings[128];
    (void)snprintf(settings, sizeof settings, "backends=neon strict=true %s", c->settings);
    plait_session *session = session_from(graph, settings);
    const double error = worst_relative_error(RUN(session, x), (size_t)c->depth);
    const bool halves = c->halves && getauxval(AT_HWCAP) & HWCAP_ASIMDHP;
    ck_assert_msg(halves ? error > 0x1p-16 && error < 0x1p-8 : error < 0x1p-19,
                  "%s: the error is %g", c->why, error);
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("half");
    ADD_TABLE_TEST(suite, errs_by_the_precision_in_use, cases);
    return suite;
}
