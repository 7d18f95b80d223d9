/* The CPU plugins on values that generated graphs do not reach: the whole range of a float, and
 * NaN, infinities and ties. */
#include "base/number.h"
#include "support/graphs.h"
#include "support/suite.h"

#include <math.h>

#define ON_CPU "backends=cpu strict=true threads=1"
#define ON_REFERENCE "backends=reference threads=1"

enum { SAMPLES = 1 << 15 };

static plait_session *unary_session(plait_op op, const plait_attrs *attrs, const char *settings)
{
    plait_graph *graph = plait_graph_new();
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(SAMPLES)));
    plait_graph_output(graph, APPLY(graph, op, attrs, TENSOR(PLAIT_F32), x));
    return session_from(graph, settings);
}

/* Half are spread over all bit patterns, and half over the range where functions bend. */
static void fill_samples(float *x)
{
    static const float edges[] = { 0, -0.0F, 1, -1, INFINITY, NAN, 88.7F, 88.8F, -87.2F, -104 };
    for (uint32_t i = 0; i < SAMPLES / 2; i++) {
        x[i] = float_from_bits(i * 0x9e3779b9U);
        x[i + SAMPLES / 2] = (float)i * (80.0F / SAMPLES) - 20;
    }
    memcpy(x, edges, sizeof edges);
}

/* An error may be so many units of 2^-23 times the result, and `absolute` more. */
static const struct function_case {
    const char *why;
    plait_op op;
    double units, absolute;
    plait_attrs attrs;
} functions[] = {
    { "exp overflows just below 2^128", PLAIT_OP_EXP, 2, 1e-37 },
    { "log keeps its digits near 1", PLAIT_OP_LOG, 2 },
    { "tanh keeps its digits near 0", PLAIT_OP_TANH, 3, 1e-37 },
    { "the logistic keeps them in its tail", PLAIT_OP_LOGISTIC, 16, 1e-36 },
    { "elu does not cancel near 0", PLAIT_OP_ELU, 2, 1e-37 },
    { "sin reduces huge arguments", PLAIT_OP_SIN, 2, 1e-37 },
    { "cos keeps its digits at its roots", PLAIT_OP_COS, 2 },
    { "gelu's tail is good in absolute terms", PLAIT_OP_GELU, 3, 2e-7 },
    { "and so is its approximation's", PLAIT_OP_GELU, 4, 2e-7, { .approximate = true } },
    { "rsqrt is no estimate", PLAIT_OP_RSQRT, 1.5 },
    { "hard swish does not overflow on the way", PLAIT_OP_HARD_SWISH, 2, 1e-37 },
};

START_TEST(functions_hold_over_the_whole_range)
{
    const struct function_case *c = &functions[_i];
    static float x[SAMPLES];
    fill_samples(x);
    plait_session *cpu = unary_session(c->op, &c->attrs, ON_CPU);
    plait_session *reference = unary_session(c->op, &c->attrs, ON_REFERENCE);
    const float *got = RUN(cpu, x), *wanted = RUN(reference, x);
    for (size_t i = 0; i < SAMPLES; i++) {
        const double allowed = c->units * 0x1p-23 * fabsf(wanted[i]) + c->absolute;
        const bool near = isfinite(wanted[i]) && fabs((double)got[i] - wanted[i]) <= allowed;
        if (!near && got[i] != wanted[i] && !(isnan(got[i]) && isnan(wanted[i])))
            ck_abort_msg("%s: %.9g gives %.9g, expected %.9g", c->why, x[i], got[i], wanted[i]);
    }
    plait_session_free(cpu);
    plait_session_free(reference);
}
END_TEST

/* The input is [rows][columns]. `argument` is the second operand, unless it is negative. */
static const struct odd_case {
    const char *why;
    plait_op op;
    int32_t rows, columns, argument;
    plait_dtype results[2];
} odd_values[] = {
    { "arg max down wide columns", PLAIT_OP_ARG_MAX, 5, 70, 0, { PLAIT_I32 } },
    { "arg min along short rows", PLAIT_OP_ARG_MIN, 70, 5, 1, { PLAIT_I64 } },
    { "arg max along rows of several chunks", PLAIT_OP_ARG_MAX, 9, 4500, 1, { PLAIT_I32 } },
    { "top k ranks NaN first and both zeros alike",
      PLAIT_OP_TOPK_V2,
      3,
      200,
      150,
      { PLAIT_F32, PLAIT_I32 } },
    { "a maximum along rows keeps NaN", PLAIT_OP_REDUCE_MAX, 70, 9, 1, { PLAIT_F32 } },
    { "a minimum down columns keeps NaN", PLAIT_OP_REDUCE_MIN, 4, 70, 0, { PLAIT_F32 } },
    { "a cast saturates, and takes NaN to 0", PLAIT_OP_CAST, 3, 70, -1, { PLAIT_I32 } },
    { "so does one to 8 bits", PLAIT_OP_CAST, 3, 70, -1, { PLAIT_U8 } },
    { "and one to 64", PLAIT_OP_CAST, 3, 70, -1, { PLAIT_I64 } },
    { "a ReLU keeps NaN", PLAIT_OP_RELU6, 3, 70, -1, { PLAIT_F32 } },
};

static plait_session *odd_session(const struct odd_case *c, const char *settings)
{
    plait_graph *graph = plait_graph_new();
    const size_t outputs = c->op == PLAIT_OP_TOPK_V2 ? 2 : 1;
    const int32_t in[] = { plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(c->rows, c->columns))),
                           plait_graph_constant(graph, TENSOR(PLAIT_I32), &c->argument) };
    int32_t out[2];
    for (size_t i = 0; i < outputs; i++)
        out[i] = plait_graph_tensor(graph, TENSOR(c->results[i]));
    plait_graph_node(graph, c->op, NULL, in, c->argument < 0 ? 1 : 2, out, outputs);
    plait_graph_output(graph, out[outputs - 1]);
    return session_from(graph, settings);
}

START_TEST(odd_values_give_the_defined_result)
{
    static const float values[] = { NAN,   INFINITY, -INFINITY, 0,     -0.0F, 0x1p31F,
                                    -3e9F, 1e30F,    2.5F,      -2.5F, 300 };
    static float x[9 * 4500];
    const struct odd_case *c = &odd_values[_i];
    for (uint32_t i = 0; i < COUNT_OF(x); i++)
        x[i] = values[(i * i * 0x9e3779b9U >> 16) % COUNT_OF(values)];
    plait_session *cpu = odd_session(c, ON_CPU), *reference = odd_session(c, ON_REFERENCE);
    const void *got = RUN(cpu, x), *wanted = RUN(reference, x);
    const plait_tensor *y = plait_session_output(cpu, 0);
    for (size_t i = 0; y->dtype == PLAIT_F32 && i < plait_element_count(y); i++) {
        const float a = ((const float *)got)[i], b = ((const float *)wanted)[i];
        ck_assert_msg(a == b || (isnan(a) && isnan(b)), "%s: %g, expected %g", c->why, a, b);
    }
    ck_assert_msg(y->dtype == PLAIT_F32 || !memcmp(got, wanted, plait_tensor_bytes(y)), "%s",
                  c->why);
    plait_session_free(cpu);
    plait_session_free(reference);
}
END_TEST

/* Shapes wider than generated ones, which have loops of their own. Without a second shape, the
 * second operand is axis 0. */
static const struct wide_case {
    const char *why;
    plait_op op;
    plait_tensor a, b;
} wide_shapes[] = {
    { "a divisor for each row",
      PLAIT_OP_DIV,
      { .dtype = PLAIT_F32, SHAPE(9, 41) },
      { .dtype = PLAIT_F32, SHAPE(9, 1) } },
    { "an outer difference",
      PLAIT_OP_SUB,
      { .dtype = PLAIT_F32, SHAPE(9, 1) },
      { .dtype = PLAIT_F32, SHAPE(1, 41) } },
    { "int64 in place, then a ragged chunk",
      PLAIT_OP_MUL,
      { .dtype = PLAIT_I64, SHAPE(519) },
      { .dtype = PLAIT_I64, SHAPE(519) } },
    { "a maximum of bytes as bytes",
      PLAIT_OP_REDUCE_MAX,
      { .dtype = PLAIT_I8,
        SHAPE(5, 133),
        .quant = { .count = 1,
                   .scale = (const float[]){ 0.5F },
                   .zero_point = (const int32_t[]){ -20 } } } },
};

static plait_session *wide_session(const struct wide_case *c, const char *settings)
{
    plait_graph *graph = plait_graph_new();
    const plait_tensor y = { .dtype = c->a.dtype, .quant = c->a.quant };
    const int32_t a = plait_graph_input(graph, &c->a);
    const int32_t b = c->b.rank ? plait_graph_input(graph, &c->b)
                                : plait_graph_constant(graph, TENSOR(PLAIT_I32), (int32_t[]){ 0 });
    plait_graph_output(graph, APPLY(graph, c->op, NULL, &y, a, b));
    return session_from(graph, settings);
}

START_TEST(wide_shapes_keep_their_bits)
{
    static _Alignas(int64_t) float x[2048];
    const struct wide_case *c = &wide_shapes[_i];
    for (uint32_t i = 0; i < COUNT_OF(x); i++)
        x[i] = float_from_bits(bits_of_float(1) + (i * 0x9e3779b9U >> 7));
    plait_session *sessions[] = { wide_session(c, ON_CPU), wide_session(c, ON_REFERENCE) };
    const void *y[2];
    for (int i = 0; i < 2; i++)
        y[i] = c->b.rank ? RUN(sessions[i], x, x + 100) : RUN(sessions[i], x);
    ck_assert_msg(!memcmp(y[0], y[1], plait_tensor_bytes(plait_session_output(sessions[0], 0))),
                  "%s", c->why);
    plait_session_free(sessions[0]);
    plait_session_free(sessions[1]);
}
END_TEST

/* Each node waits for its reader, which must not make the compiler recurse 5,000 deep. */
START_TEST(a_long_chain_compiles)
{
    plait_graph *graph = plait_graph_new();
    const int32_t one = plait_graph_constant(graph, TENSOR(PLAIT_F32), (float[]){ 1 });
    int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(2)));
    for (int i = 0; i < 5000; i++)
        x = APPLY(graph, PLAIT_OP_ADD, NULL, TENSOR(PLAIT_F32), x, one);
    plait_graph_output(graph, x);
    plait_session *session = session_from(graph, ON_CPU);
    RUN(session, (float[]){ 0, 0.5F });
    assert_output_near(session, 0, 0, LIST(float, 5000, 5000.5F));
    plait_session_free(session);
}
END_TEST

/* The first step reads the variable that a later one writes. */
START_TEST(state_is_read_before_it_is_assigned)
{
    plait_graph *graph = plait_graph_new();
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(2)));
    const int32_t state = plait_graph_tensor(
        graph, &(plait_tensor){ .dtype = PLAIT_F32, SHAPE(1, 2), .variable = true });
    const int32_t old = APPLY(graph, PLAIT_OP_ADD, NULL, TENSOR(PLAIT_F32), state, x);
    const int32_t weights =
        plait_graph_constant(graph, TENSOR(PLAIT_F32, SHAPE(2, 2)), (float[]){ 1, 0, 0, 1 });
    const int32_t bias =
        plait_graph_constant(graph, TENSOR(PLAIT_F32, SHAPE(2)), (float[]){ 0, 0 });
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_RNN, NULL, TENSOR(PLAIT_F32), old, weights,
                                    weights, bias, state));
    plait_session *session = session_from(graph, ON_CPU);
    RUN(session, (float[]){ 1, 2 });
    RUN(session, (float[]){ 1, 2 });
    assert_output_near(session, 0, 0, LIST(float, 3, 6));
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cpu_values");
    ADD_TABLE_TEST(suite, functions_hold_over_the_whole_range, functions);
    ADD_TABLE_TEST(suite, odd_values_give_the_defined_result, odd_values);
    ADD_TABLE_TEST(suite, wide_shapes_keep_their_bits, wide_shapes);
    ADD_TEST(suite, a_long_chain_compiles);
    ADD_TEST(suite, state_is_read_before_it_is_assigned);
    return suite;
}
