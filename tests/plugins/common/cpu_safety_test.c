/* What the CPU plugins promise besides the usual results: a bad input reaches only the outputs that
 * cover it, no worker reads what another is writing, a run can be stopped, and a fault is named. */
#include "base/number.h"
#include "support/graphs.h"
#include "support/plugin_suite.h"

#include <math.h>
#include <stdlib.h>

#define ON_CPU "backends=" CPU_PLUGIN " strict=true "

typedef struct layer {
    const char *why;
    int32_t x[4], w[4];
    plait_op op; /* 0 stands for CONV_2D. */
    int32_t stride;
    bool valid, with_epilogue, computed_weights;
} layer;

static const layer layers[] = {
    { "Winograd's tiles of 4", { 2, 27, 30, 24 }, { 28, 3, 3, 24 } },
    { "the same with no padding and a slope",
      { 1, 26, 26, 32 },
      { 32, 3, 3, 32 },
      .valid = true,
      .with_epilogue = true },
    { "tiles of 2, whose weights the workers share", { 1, 6, 6, 192 }, { 256, 3, 3, 192 } },
    { "Winograd's algorithm down the image", { 2, 23, 41, 21 }, { 32, 5, 5, 21 } },
    { "along a line", { 1, 1, 2101, 32 }, { 32, 1, 7, 32 }, .with_epilogue = true },
    { "the same around a spread", { 1, 25, 131, 8 }, { 4, 3, 21, 8 } },
    { "one channel, spread along a ragged row", { 1, 31, 75, 1 }, { 1, 3, 3, 1 } },
    { "a spread with a residual and a slope",
      { 1, 30, 64, 2 },
      { 2, 3, 3, 2 },
      .with_epilogue = true },
    { "a spread of computed weights", { 1, 30, 64, 1 }, { 2, 3, 3, 1 }, .computed_weights = true },
    { "one long row, which the workers share", { 1, 1, 9001, 1 }, { 2, 1, 15, 1 } },
    { "narrow tiles with a short first step", { 1, 40, 40, 3 }, { 12, 3, 3, 3 }, .stride = 2 },
    { "groups that share a matrix", { 1, 20, 21, 12 }, { 12, 3, 3, 2 } },
    { "a depth multiplier", { 1, 20, 21, 5 }, { 1, 3, 3, 10 }, PLAIT_OP_DEPTHWISE_CONV_2D },
    { "phases that lack taps", { 1, 17, 19, 8 }, { 6, 3, 3, 8 }, PLAIT_OP_TRANSPOSE_CONV, 2 },
};

static const float bad_values[] = { NAN, INFINITY, -INFINITY, 65535, -9999, -1e35F };

/* For the caller to free. None is near zero, so that each tap shows. */
static float *random_floats(size_t count, float reach, unsigned seed)
{
    float *values = calloc(count, sizeof *values);
    ck_assert_ptr_nonnull(values);
    for (size_t i = 0; i < count; i++) {
        const float sign = rand_r(&seed) % 2 ? 1 : -1;
        values[i] = sign * reach * (float)(100 + rand_r(&seed) % 900) / 1000;
    }
    return values;
}

static plait_tensor floats_of(const int32_t *dim)
{
    return (plait_tensor){ .dtype = PLAIT_F32, SHAPE(dim[0], dim[1], dim[2], dim[3]) };
}

static int32_t add_constant(plait_graph *graph, const plait_tensor *tensor, float reach)
{
    float *values = random_floats(plait_element_count(tensor), reach, 2);
    const int32_t index = plait_graph_constant(graph, tensor, values);
    free(values);
    return index;
}

static int32_t add_layer(plait_graph *graph, const layer *l, int32_t x)
{
    const plait_tensor filter = floats_of(l->w), *real = TENSOR(PLAIT_F32);
    const int32_t channels = l->op == PLAIT_OP_DEPTHWISE_CONV_2D ? l->w[3] : l->w[0];
    const plait_attrs attrs = { .padding = l->valid ? PLAIT_PAD_VALID : PLAIT_PAD_SAME,
                                .stride_h = l->stride,
                                .stride_w = l->stride };
    const int32_t bias = add_constant(graph, TENSOR(PLAIT_F32, SHAPE(channels)), 1);
    const int32_t w =
        l->computed_weights
            ? plait_graph_input(graph, &filter)
            : add_constant(graph, &filter, 1 / sqrtf((float)(l->w[1] * l->w[2] * l->w[3])));
    if (l->op != PLAIT_OP_TRANSPOSE_CONV)
        return APPLY(graph, l->op ? l->op : PLAIT_OP_CONV_2D, &attrs, real, x, w, bias);
    const int32_t size[] = { l->x[0], l->x[1] * l->stride, l->x[2] * l->stride, channels };
    return APPLY(graph, l->op, &attrs, real,
                 plait_graph_constant(graph, TENSOR(PLAIT_I32, SHAPE(4)), size), w, x, bias);
}

static plait_session *open_layer(const layer *l, const char *settings)
{
    plait_graph *graph = plait_graph_new();
    const plait_tensor image = floats_of(l->x), *real = TENSOR(PLAIT_F32);
    const int32_t x = plait_graph_input(graph, &image);
    int32_t y = add_layer(graph, l, x);
    if (l->with_epilogue && !l->valid)
        y = APPLY(graph, PLAIT_OP_ADD, &(plait_attrs){ 0 }, real, y, x);
    if (l->with_epilogue)
        y = APPLY(graph, PLAIT_OP_LEAKY_RELU, &(plait_attrs){ .alpha = 0.25F }, real, y);
    plait_graph_output(graph, y);
    return session_from(graph, settings);
}

static const float *run_layer(const layer *l, plait_session *session, const float *x)
{
    const plait_tensor filter = floats_of(l->w);
    float *w = random_floats(plait_element_count(&filter), 1, 3);
    const float *y = l->computed_weights ? RUN(session, x, w) : RUN(session, x);
    free(w);
    return y;
}

/* Single values here and there, and every channel of the first few pixels. */
static void spoil(const layer *l, float *x, size_t count, float bad)
{
    unsigned seed = 4;
    for (size_t i = 0; i < count / (size_t)l->x[3] / 100 + 1; i++)
        x[(size_t)rand_r(&seed) % count] = bad;
    for (int32_t i = 0; i < 3 * l->x[3]; i++)
        x[i] = bad;
}

static void assert_confined(const layer *l, float bad, const float *got, const float *wanted,
                            const float *clean, size_t count)
{
    size_t reached = 0;
    for (size_t i = 0; i < count; i++) {
        reached += wanted[i] != clean[i];
        const float tolerance = wanted[i] == clean[i] ? 1e-4F : 1e-4F * fabsf(bad);
        bool same = got[i] == wanted[i] || (isnan(got[i]) && isnan(wanted[i]));
        if (isfinite(got[i]) && isfinite(wanted[i]))
            same = fabsf(got[i] - wanted[i]) <= tolerance;
        if (!same)
            ck_abort_msg("%s, with %g: y[%zu] is %g, not %g", l->why, bad, i, got[i], wanted[i]);
    }
    ck_assert(reached > 0 && reached < count);
}

START_TEST(a_bad_input_reaches_only_what_covers_it)
{
    const layer *l = &layers[_i];
    const plait_tensor image = floats_of(l->x);
    const size_t count = plait_element_count(&image);
    plait_session *before = open_layer(l, "backends=reference"),
                  *after = open_layer(l, "backends=reference");
    plait_session *subjects[] = { open_layer(l, ON_CPU "threads=1"),
                                  open_layer(l, ON_CPU "threads=3 " AUDITED) };
    float *x = random_floats(count, 1, 1);
    const float *clean = run_layer(l, before, x);
    for (size_t b = 0; b < COUNT_OF(bad_values); b++) {
        spoil(l, x, count, bad_values[b]);
        const float *wanted = run_layer(l, after, x);
        for (size_t s = 0; s < COUNT_OF(subjects); s++)
            assert_confined(l, bad_values[b], run_layer(l, subjects[s], x), wanted, clean,
                            plait_element_count(plait_session_output(after, 0)));
    }
    free(x);
    plait_session_free(before);
    plait_session_free(after);
    plait_session_free(subjects[0]);
    plait_session_free(subjects[1]);
}
END_TEST

/* A 1 by 1 layer reads a result that its own step writes and a later step needs. */
static plait_session *open_shared_rows(int32_t channels, const char *settings)
{
    static const uint8_t weights[9 * 8] = { 7, 250, 31, 180, 99, 3, 201, 64, 140, 12, 77, 230 };
    static const int32_t bias[8], order[] = { 0, 2, 1, 3 };
    const plait_attrs *attrs = &(plait_attrs){ 0 };
    plait_graph *graph = plait_graph_new();
    const int32_t x =
        plait_graph_input(graph, TENSOR(PLAIT_U8, SHAPE(1, 96, 96, channels), QUANT(1, 128)));
    const int32_t dw = plait_graph_constant(
        graph, TENSOR(PLAIT_U8, SHAPE(1, 3, 3, channels), QUANT(0.01F, 9)), weights);
    const int32_t w = plait_graph_constant(
        graph, TENSOR(PLAIT_U8, SHAPE(8, 1, 1, channels), QUANT(0.01F, 30)), weights);
    const int32_t shared =
        APPLY(graph, PLAIT_OP_DEPTHWISE_CONV_2D, attrs, TENSOR(PLAIT_U8, QUANT(4, 128)), x, dw,
              plait_graph_constant(graph, TENSOR(PLAIT_I32, SHAPE(channels)), bias));
    plait_graph_output(
        graph, APPLY(graph, PLAIT_OP_CONV_2D, attrs, TENSOR(PLAIT_U8, QUANT(8, 128)), shared, w,
                     plait_graph_constant(graph, TENSOR(PLAIT_I32, SHAPE(8)), bias)));
    plait_graph_output(
        graph, APPLY(graph, PLAIT_OP_TRANSPOSE, attrs, TENSOR(PLAIT_U8, QUANT(4, 128)), shared,
                     plait_graph_constant(graph, TENSOR(PLAIT_I32, SHAPE(4)), order)));
    return session_from(graph, settings);
}

START_TEST(no_worker_reads_into_anothers_rows)
{
    const int32_t channels = 5 + _i;
    plait_session *wanted = open_shared_rows(channels, "backends=reference");
    plait_session *got = open_shared_rows(channels, ON_CPU "threads=2 " AUDITED);
    float *noise = random_floats(96 * 96 * 2, 1, 5);
    for (int run = 0; run < 2; run++)
        ck_assert_mem_eq(RUN(got, noise), RUN(wanted, noise), 96 * 96 * 8);
    free(noise);
    plait_session_free(wanted);
    plait_session_free(got);
}
END_TEST

/* Each takes 9 billion multiply-adds or more, with no step's end on the way. */
static const struct long_run {
    const char *why;
    plait_op op;
    int count;
} long_runs[] = {
    { "layers in bands", PLAIT_OP_CONV_2D, 12 },
    { "one layer", PLAIT_OP_CONV_2D, 1 },
    { "one product", PLAIT_OP_BATCH_MATMUL, 1 },
};

static plait_session *open_long_run(const struct long_run *c)
{
    const int32_t taps = c->count > 1 ? 8 : 96;
    const plait_tensor *image = TENSOR(PLAIT_F32, SHAPE(1, 1024, 384, 16)),
                       *square = TENSOR(PLAIT_F32, SHAPE(2100, 2100)), *real = TENSOR(PLAIT_F32);
    const plait_attrs *attrs = &(plait_attrs){ 0 };
    plait_graph *graph = plait_graph_new();
    int32_t y = plait_graph_input(graph, c->op == PLAIT_OP_CONV_2D ? image : square);
    for (int i = 0; i < c->count; i++) {
        if (c->op == PLAIT_OP_CONV_2D)
            y = APPLY(graph, c->op, attrs, real, y,
                      add_constant(graph, TENSOR(PLAIT_F32, SHAPE(16, 1, taps, 16)), 1),
                      add_constant(graph, TENSOR(PLAIT_F32, SHAPE(16)), 1));
        else
            y = APPLY(graph, c->op, attrs, real, y, y);
    }
    plait_graph_output(graph, y);
    return session_from(graph, ON_CPU "threads=1 deadline_ms=10");
}

START_TEST(a_deadline_ends_a_step_early)
{
    plait_session *session = open_long_run(&long_runs[_i]);
    const size_t count = plait_element_count(plait_session_output(session, 0));
    float *x = calloc(count, sizeof *x), *y = calloc(count, sizeof *y);
    ck_assert(x && y);
    ASSERT_OK(plait_session_bind_input(session, 0, x, count * sizeof *x, &err));
    ASSERT_OK(plait_session_bind_output(session, 0, y, count * sizeof *y, &err));
    y[count - 1] = NAN;
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_CANCELLED, "deadline");
    ck_assert_msg(isnan(y[count - 1]), "%s ran to the end", long_runs[_i].why);
    plait_session_free(session);
    free(x);
    free(y);
}
END_TEST

static const struct fault {
    plait_op op;
    plait_dtype dtype;
    const char *message;
} faults[] = {
    { PLAIT_OP_GATHER, PLAIT_I32, "operator 0 (GATHER): an index is out of range" },
    { PLAIT_OP_DIV, PLAIT_I32, "operator 0 (DIV): integer division by zero" },
    { PLAIT_OP_FLOOR_MOD, PLAIT_I64, "operator 0 (FLOOR_MOD): integer division by zero" },
};

/* The sum after it may run as part of the same kernel. */
START_TEST(a_fault_names_its_operator)
{
    const struct fault *c = &faults[_i];
    const plait_attrs *attrs = &(plait_attrs){ 0 };
    const int64_t values[2] = { 9 };
    plait_graph *graph = plait_graph_new();
    const int32_t x = plait_graph_input(graph, TENSOR(c->dtype, SHAPE(2)));
    const int32_t y = APPLY(graph, c->op, attrs, TENSOR(c->dtype), x, x);
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_ADD, attrs, TENSOR(c->dtype), y, x));
    plait_session *session = session_from(graph, ON_CPU);
    ASSERT_OK(plait_session_bind_input(session, 0, values, plait_dtype_bytes(c->dtype, 2), &err));
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_BAD_INPUT, c->message);
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cpu_safety");
    ADD_TABLE_TEST(suite, a_bad_input_reaches_only_what_covers_it, layers);
    add_test_rows(suite, no_worker_reads_into_anothers_rows, 3);
    ADD_TABLE_TEST(suite, a_deadline_ends_a_step_early, long_runs);
    ADD_TABLE_TEST(suite, a_fault_names_its_operator, faults);
    return suite;
}
