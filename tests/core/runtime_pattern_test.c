/* Each rewrite gives the reference's result for the graph as written, and near misses are left. */
#include "tests/core/mock/probe.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

#define INPUT(g, ...) plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(__VA_ARGS__)))
#define NOISE(g, ...) noise(g, TENSOR(PLAIT_F32, SHAPE(__VA_ARGS__)))
#define RESHAPE(g, x, ...) OP(g, RESHAPE, x, INTEGERS(g, __VA_ARGS__))
#define TRANSPOSE(g, x, ...) OP(g, TRANSPOSE, x, INTEGERS(g, __VA_ARGS__))
#define PAIRS(g, rows, ...) \
    plait_graph_constant(g, TENSOR(PLAIT_I32, SHAPE(rows, 2)), (int32_t[]){ __VA_ARGS__ })

static int32_t reduce(plait_graph *g, plait_op op, int32_t x, int32_t axis)
{
    return APPLY(g, op, ATTRS(.keep_dims = true), F32, x, INTEGERS(g, axis));
}

static int32_t inverse_deviation(plait_graph *g, int32_t variance)
{
    return OP(g, RSQRT, OP(g, ADD, variance, number(g, 1e-3F)));
}

/* `axis` 2 is the last. The tensor is a cube, so that only the axis tells a near miss. */
static int32_t tensorflow_norm(plait_graph *g, int axis)
{
    const int32_t x = INPUT(g, 6, 6, 6), mean = reduce(g, PLAIT_OP_MEAN, x, axis);
    const int32_t variance = reduce(g, PLAIT_OP_MEAN, OP(g, SQUARED_DIFFERENCE, x, mean), axis);
    const int32_t scale = OP(g, MUL, inverse_deviation(g, variance), NOISE(g, 6));
    return OP(g, ADD, OP(g, MUL, x, scale), OP(g, SUB, NOISE(g, 6), OP(g, MUL, mean, scale)));
}

static int32_t keras_norm(plait_graph *g, int shows_mean)
{
    const int32_t x = INPUT(g, 3, 8), mean = reduce(g, PLAIT_OP_MEAN, x, -1),
                  centred = OP(g, SUB, x, mean);
    const int32_t spread = reduce(g, PLAIT_OP_MEAN, OP(g, SQUARED_DIFFERENCE, x, mean), -1);
    const int32_t drift = OP(g, SQUARE, reduce(g, PLAIT_OP_MEAN, centred, -1));
    const int32_t variance =
        APPLY(g, PLAIT_OP_SUB, ATTRS(.activation = PLAIT_ACT_RELU), F32, spread, drift);
    if (shows_mean)
        plait_graph_output(g, mean);
    return OP(g, MUL, centred, OP(g, MUL, inverse_deviation(g, variance), NOISE(g, 8)));
}

static int32_t torch_norm(plait_graph *g, int divisor)
{
    const int32_t x = INPUT(g, 2, 3, 7), share = number(g, 1.0F / (float)divisor);
    const int32_t mean =
        RESHAPE(g, OP(g, MUL, OP(g, SUM, x, INTEGERS(g, 2)), number(g, 1.0F / 7)), 2, 3, 1);
    const int32_t centred = OP(g, SUB, x, mean);
    const int32_t variance =
        OP(g, MUL, reduce(g, PLAIT_OP_SUM, OP(g, MUL, centred, centred), 2), share);
    const int32_t unit =
        OP(g, DIV, OP(g, SUB, x, mean), OP(g, SQRT, OP(g, ADD, variance, number(g, 1e-5F))));
    return OP(g, ADD, OP(g, MUL, NOISE(g, 1, 1, 7), unit), NOISE(g, 7));
}

/* With no kept axis, a row's value is spread down a column of this square. */
static int32_t rms_norm(plait_graph *g, int keep_dims)
{
    const int32_t x = INPUT(g, 5, 5);
    const int32_t square = APPLY(g, PLAIT_OP_MEAN, ATTRS(.keep_dims = keep_dims), F32,
                                 OP(g, POW, x, number(g, 2)), INTEGERS(g, 1));
    return OP(g, MUL, OP(g, MUL, x, inverse_deviation(g, square)), NOISE(g, 5));
}

/* RMS_NORM, but for what happens to infinities or to zeros. */
static int32_t cancelled_terms(plait_graph *g, int factor)
{
    const int32_t x = INPUT(g, 5, 5), mean = reduce(g, PLAIT_OP_MEAN, x, 1);
    const int32_t scale = inverse_deviation(g, reduce(g, PLAIT_OP_MEAN, OP(g, SQUARE, x), 1));
    const int32_t same =
        factor ? OP(g, DIV, OP(g, MUL, x, x), x) : OP(g, ADD, OP(g, SUB, x, mean), mean);
    return OP(g, MUL, same, scale);
}

static int32_t tanh_gelu(plait_graph *g, int millionths)
{
    const int32_t x = OP(g, NEG, INPUT(g, 2, 9));
    const int32_t cube =
        OP(g, MUL, number(g, (float)millionths * 1e-6F), OP(g, MUL, OP(g, MUL, x, x), x));
    const int32_t curve = OP(g, TANH, OP(g, MUL, OP(g, ADD, cube, x), number(g, 0.79788456F)));
    return OP(g, MUL, OP(g, MUL, x, number(g, 0.5F)), OP(g, ADD, curve, number(g, 1)));
}

static int32_t erf_gelu(plait_graph *g, int millionths)
{
    const int32_t x = OP(g, NEG, INPUT(g, 2, 9));
    const int32_t curve = OP(g, ERF, OP(g, DIV, x, number(g, (float)millionths * 1e-6F)));
    return OP(g, MUL, OP(g, MUL, x, OP(g, ADD, curve, number(g, 1))), number(g, 0.5F));
}

static int32_t attention(plait_graph *g, int scale_follows_mask)
{
    const int32_t q = INPUT(g, 2, 3, 4), k = INPUT(g, 2, 5, 4), v = INPUT(g, 2, 5, 6),
                  mask = INPUT(g, 2, 3, 5);
    const int32_t scores = APPLY(g, PLAIT_OP_BATCH_MATMUL, ATTRS(.adjoint_y = true), F32, q, k);
    const int32_t logits = scale_follows_mask ? OP(g, DIV, OP(g, ADD, scores, mask), number(g, 2))
                                              : OP(g, ADD, mask, OP(g, DIV, scores, number(g, 2)));
    return OP(g, BATCH_MATMUL, APPLY(g, PLAIT_OP_SOFTMAX, ATTRS(.beta = 1), F32, logits), v);
}

static int32_t regrouped_attention(plait_graph *g, int unused)
{
    (void)unused;
    const int32_t q = INPUT(g, 6, 3, 4), k = INPUT(g, 2, 3, 5, 4), v = INPUT(g, 6, 5, 2);
    const int32_t scores = OP(g, BATCH_MATMUL, q, RESHAPE(g, TRANSPOSE(g, k, 0, 1, 3, 2), 6, 4, 5));
    const int32_t logits = OP(g, ADD, RESHAPE(g, scores, 2, 3, 3, 5), NOISE(g, 2, 1, 1, 5));
    return OP(g, BATCH_MATMUL,
              RESHAPE(g, APPLY(g, PLAIT_OP_SOFTMAX, ATTRS(.beta = 1), F32, logits), 6, 3, 5), v);
}

/* PyTorch gives the queries and the keys each the root of the scale. */
static int32_t torch_attention(plait_graph *g, int fill_exponent)
{
    const int32_t q = OP(g, MUL, INPUT(g, 2, 3, 4), number(g, 0.7F));
    const int32_t k = OP(g, MUL, number(g, 0.7F), TRANSPOSE(g, INPUT(g, 2, 5, 4), 0, 2, 1));
    const int32_t scores = OP(g, BATCH_MATMUL, q, k), mask = INPUT(g, 1, 1, 3, 5);
    const int32_t seen =
        APPLY(g, PLAIT_OP_GREATER, NULL, TENSOR(PLAIT_BOOL), INPUT(g, 3, 5), number(g, 0));
    const int32_t logits =
        fill_exponent ? OP(g, SELECT_V2, seen, scores, number(g, -powf(10, (float)fill_exponent)))
                      : OP(g, ADD, scores, mask);
    return OP(g, BATCH_MATMUL, APPLY(g, PLAIT_OP_SOFTMAX, ATTRS(.beta = 1), F32, logits),
              INPUT(g, 2, 5, 6));
}

/* The decomposition of litert-torch's composite, with two queries to each head of keys. */
static int32_t grouped_attention(plait_graph *g, int unused)
{
    (void)unused;
    const int32_t q = TRANSPOSE(g, OP(g, MUL, INPUT(g, 3, 2, 4), number(g, 0.7F)), 1, 0, 2);
    const int32_t k = OP(g, BROADCAST_TO, INPUT(g, 1, 5, 4), INTEGERS(g, 2, 5, 4));
    const int32_t scores =
        OP(g, BATCH_MATMUL, q, TRANSPOSE(g, OP(g, MUL, k, number(g, 0.7F)), 0, 2, 1));
    return OP(g, BATCH_MATMUL, APPLY(g, PLAIT_OP_SOFTMAX, ATTRS(.beta = 1), F32, scores),
              INPUT(g, 2, 5, 6));
}

static int32_t half_of(plait_graph *g, int32_t x, int32_t first)
{
    return OP(g, SLICE, x, INTEGERS(g, 0, 0, first), INTEGERS(g, 2, 3, 4));
}

static int32_t join(plait_graph *g, int32_t a, int32_t b)
{
    return APPLY(g, PLAIT_OP_CONCATENATION, ATTRS(.axis = -1), F32, a, b);
}

static int32_t joined_rotations(plait_graph *g, int second_start)
{
    const int32_t cos = INPUT(g, 3, 4), sin = INPUT(g, 3, 4);
    int32_t x = INPUT(g, 2, 3, 8);
    for (int i = 0; i < 2; i++) {
        const int32_t a = half_of(g, x, 0), b = half_of(g, x, second_start);
        const int32_t left = OP(g, SUB, OP(g, MUL, a, cos), OP(g, MUL, sin, b));
        const int32_t terms[] = { OP(g, MUL, b, cos), OP(g, MUL, a, sin) };
        x = join(g, left, OP(g, ADD, terms[i], terms[1 - i]));
    }
    return x;
}

static int32_t summed_rotation(plait_graph *g, int negated_start)
{
    const int32_t x = INPUT(g, 2, 3, 8), cos = INPUT(g, 3, 8), sin = INPUT(g, 3, 8);
    const int32_t turned =
        join(g, OP(g, NEG, half_of(g, x, negated_start)), half_of(g, x, 4 - negated_start));
    return OP(g, ADD, OP(g, MUL, x, cos), OP(g, MUL, turned, sin));
}

static int32_t multiplied_rotation(plait_graph *g, int factor)
{
    const int32_t x = INPUT(g, 2, 3, 8), cos = INPUT(g, 3, 8), sin = INPUT(g, 3, 8);
    const int32_t turned =
        join(g, OP(g, MUL, half_of(g, x, 4), number(g, (float)factor)), half_of(g, x, 0));
    return OP(g, ADD, OP(g, MUL, x, cos), OP(g, MUL, turned, sin));
}

static int32_t dilated(plait_graph *g, int before)
{
    const int32_t block = INTEGERS(g, 2, 2);
    const int32_t spread = OP(g, SPACE_TO_BATCH_ND, INPUT(g, 1, 7, 8, 3), block,
                              PAIRS(g, 2, before, 5 - before, 2, 2));
    const int32_t y = APPLY(g, PLAIT_OP_CONV_2D, ATTRS(.padding = PLAIT_PAD_VALID), F32, spread,
                            NOISE(g, 4, 3, 3, 3), NOISE(g, 4));
    return OP(g, BATCH_TO_SPACE_ND, y, block, PAIRS(g, 2, 0, 1, 0, 0));
}

static int32_t line_convolution(plait_graph *g, int32_t line)
{
    const int32_t y =
        APPLY(g, PLAIT_OP_CONV_2D, ATTRS(.padding = PLAIT_PAD_VALID), F32,
              OP(g, EXPAND_DIMS, line, integer(g, 1)), NOISE(g, 4, 1, 3, 3), NOISE(g, 4));
    return APPLY(g, PLAIT_OP_SQUEEZE, ATTRS(.dim_count = 1, .dims = { 1 }), F32, y);
}

static int32_t causal(plait_graph *g, int dilation)
{
    const int32_t x = OP(g, PAD, INPUT(g, 2, 11, 3), PAIRS(g, 3, 0, 0, 2 * dilation, 0, 0, 0));
    if (dilation == 1)
        return line_convolution(g, x);
    const int32_t block = INTEGERS(g, dilation), spare = PAIRS(g, 1, 0, 1);
    const int32_t y = line_convolution(g, OP(g, SPACE_TO_BATCH_ND, x, block, spare));
    return OP(g, BATCH_TO_SPACE_ND, y, block, spare);
}

static int32_t pool(plait_graph *g, int32_t channels_first)
{
    const int32_t y = APPLY(g, PLAIT_OP_MAX_POOL_2D, ATTRS(.filter_h = 2, .filter_w = 2), F32,
                            TRANSPOSE(g, channels_first, 0, 2, 3, 1));
    return TRANSPOSE(g, y, 0, 3, 1, 2);
}

static int32_t channels_first_residuals(plait_graph *g, int blocks)
{
    int32_t x = pool(g, INPUT(g, 1, 3, 4, 5));
    for (int i = 0; i < blocks; i++)
        x = OP(g, RELU, OP(g, ADD, OP(g, MUL, pool(g, x), NOISE(g, 3, 1, 1)), x));
    return pool(g, OP(g, PAD, APPLY(g, PLAIT_OP_CONCATENATION, ATTRS(.axis = 1), F32, x, x),
                      PAIRS(g, 4, 0, 0, 0, 0, 1, 0, 0, 2)));
}

static int32_t gated(plait_graph *g, int half)
{
    const int32_t x = pool(g, INPUT(g, 1, 2 * half, 4, 5)), size = INTEGERS(g, 1, half, -1, 4);
    const int32_t gate = OP(g, LOGISTIC, OP(g, SLICE, x, INTEGERS(g, 0, half, 0, 1), size));
    return pool(g, OP(g, MUL, OP(g, SLICE, x, INTEGERS(g, 0, 0, 0, 0), size), gate));
}

static int32_t waves(plait_graph *g, int unused)
{
    (void)unused;
    const int32_t x = pool(g, INPUT(g, 1, 3, 4, 5));
    const int32_t positive =
        APPLY(g, PLAIT_OP_GREATER, NULL, TENSOR(PLAIT_BOOL), x, NOISE(g, 3, 1, 1));
    return pool(g, OP(g, SELECT_V2, positive, OP(g, SIN, x), OP(g, COS, OP(g, FLOOR, x))));
}

static int32_t two_transposes(plait_graph *g, int inverse)
{
    const int32_t x = RESHAPE(g, TRANSPOSE(g, INPUT(g, 2, 3, 4), 1, 2, 0), 3, 1, 4, 2);
    return inverse ? TRANSPOSE(g, x, 3, 0, 1, 2) : TRANSPOSE(g, x, 2, 1, 3, 0);
}

static int32_t short_axes(plait_graph *g, int unused)
{
    (void)unused;
    return TRANSPOSE(g, INPUT(g, 1, 3, 1, 4), 1, 0, 3, 2);
}

static const struct pattern {
    const char *why;
    int32_t (*build)(plait_graph *g, int variant);
    int variant;
    const char *settings;
    const char *steps; /* NULL: nothing is fused. */
} patterns[] = {
    { "as TensorFlow writes it", tensorflow_norm, 2, "", "LAYER_NORM" },
    { "along another axis", tensorflow_norm, 1, "", NULL },
    { "a rule names a member", tensorflow_norm, 2, "ops.RSQRT=far", NULL },
    { "the backend takes only the members", tensorflow_norm, 2, "near.decline=" CODE_LAYER_NORM,
      NULL },
    { "one rule covers every member", tensorflow_norm, 2, "nodes.0-9=far", "LAYER_NORM" },
    { "as Keras writes it", keras_norm, 0, "", "LAYER_NORM" },
    { "an inner tensor is an output", keras_norm, 1, "", NULL },
    { "as PyTorch writes it", torch_norm, 7, "", "LAYER_NORM" },
    { "the unbiased variance", torch_norm, 6, "", NULL },
    { "no mean", rms_norm, 1, "", "RMS_NORM" },
    { "broadcast the wrong way", rms_norm, 0, "", NULL },
    { "the tanh form", tanh_gelu, 44715, "", "NEG GELU" },
    { "another cubic", tanh_gelu, 45000, "", NULL },
    { "the erf form", erf_gelu, 1414214, "", "NEG GELU" },
    { "another slope", erf_gelu, 2000000, "", NULL },
    { "scaled and masked", attention, 0, "", "SDPA" },
    { "the mask is scaled too", attention, 1, "", NULL },
    { "heads regrouped, keys transposed", regrouped_attention, 0, "",
      "RESHAPE RESHAPE SDPA RESHAPE" },
    { "scaled operands, and a mask of higher rank", torch_attention, 0, "",
      "RESHAPE RESHAPE RESHAPE SDPA" },
    { "scaled before the transposes", grouped_attention, 0, "", "BROADCAST_TO TRANSPOSE SDPA" },
    { "masked by selection", torch_attention, 30, "", "GREATER SELECT_V2 SDPA" },
    { "a filler that still has weight", torch_attention, -1, "", "GREATER SELECT_V2 SDPA" },
    { "a mean that cancels", cancelled_terms, 0, "", NULL },
    { "a factor that cancels", cancelled_terms, 1, "", NULL },
    { "two rotations share their tables", joined_rotations, 4, "",
      "CONCATENATION CONCATENATION ROPE ROPE" },
    { "the parts overlap", joined_rotations, 3, "", NULL },
    { "as transformers writes it", summed_rotation, 4, "", "ROPE" },
    { "the other half is negated", summed_rotation, 0, "", NULL },
    { "negated by a product", multiplied_rotation, -1, "", "ROPE" },
    { "a product that also scales", multiplied_rotation, -2, "", NULL },
    { "same padding", dilated, 2, "", "CONV_2D" },
    { "lopsided padding", dilated, 1, "", "PAD CONV_2D" },
    { "a line's padding", causal, 1, "", "RESHAPE PAD CONV_2D SQUEEZE" },
    { "a dilated line", causal, 4, "", "RESHAPE PAD CONV_2D RESHAPE" },
    { "through residuals, a join and padding", channels_first_residuals, 2, "",
      "TRANSPOSE MAX_POOL_2D MAX_POOL_2D MUL ADD RELU MAX_POOL_2D MUL ADD RELU CONCATENATION PAD "
      "MAX_POOL_2D TRANSPOSE" },
    { "through slices", gated, 3, "",
      "TRANSPOSE MAX_POOL_2D SLICE LOGISTIC SLICE MUL MAX_POOL_2D TRANSPOSE" },
    { "through any elementwise operator", waves, 0, "",
      "TRANSPOSE MAX_POOL_2D GREATER SIN FLOOR COS SELECT_V2 MAX_POOL_2D TRANSPOSE" },
    { "inverses with a reshape between", two_transposes, 1, "", "RESHAPE" },
    { "two become one", two_transposes, 0, "", "TRANSPOSE RESHAPE" },
    { "only axes of size 1 move", short_axes, 0, "", "RESHAPE" },
};

static void list_steps(const cJSON *plan, char *text, size_t room)
{
    const cJSON *part;
    cJSON_ArrayForEach(part, at(plan, "partitions"))
        text_append(text, room, "%s%s", text[0] ? " " : "", column(part, "steps", "ops/0"));
}

START_TEST(rewrites_keep_the_result)
{
    const struct pattern *row = &patterns[_i];
    plait_graph *g = plait_graph_new();
    plait_graph_output(g, row->build(g, row->variant));
    char settings[128], steps[512] = "";
    (void)snprintf(settings, sizeof settings, "backends=near %s", row->settings);
    plait_model *model;
    ASSERT_OK(try_model(g, settings, &model, &err));
    plait_session *rewritten = session_of(model), *plain = mock_session(g, "backends=reference");
    const cJSON *plan = plan_of(rewritten);
    list_steps(plan, steps, sizeof steps);
    if (row->steps)
        ck_assert_msg(strcmp(steps, row->steps) == 0, "%s: the steps are %s", row->why, steps);
    else
        ck_assert_msg(!strpbrk(column(plan, "nodes", "pattern"), "GNP"), "%s: the steps are %s",
                      row->why, steps);
    run_on_noise(rewritten);
    run_on_noise(plain);
    assert_same_outputs(rewritten, plain, 2e-5F);
    ck_assert(cJSON_IsTrue(at(check_of(rewritten), "passed")));
    plait_session_free(rewritten);
    plait_session_free(plain);
    plait_model_free(model);
}
END_TEST

/* The check compares each step with the operators as written, NaN for NaN. */
START_TEST(rewrites_keep_nan_and_infinities_in_place)
{
    static const float specials[] = { NAN, INFINITY, -INFINITY };
    const struct pattern *row = &patterns[_i];
    plait_graph *g = plait_graph_new();
    plait_graph_output(g, row->build(g, row->variant));
    plait_session *session = mock_session(g, "backends=near");
    for (size_t input = 0; input < plait_session_input_count(session); input++) {
        const size_t count = plait_element_count(plait_session_input(session, input));
        for (size_t trial = 0; trial < 3 * COUNT_OF(specials); trial++) {
            run_on_noise(session);
            void *values;
            ASSERT_OK(plait_session_input_buffer(session, input, &values, &err));
            ((float *)values)[trial * 7 % count] = specials[trial % COUNT_OF(specials)];
            ck_assert_msg(cJSON_IsTrue(at(check_of(session), "passed")), "%s: input %zu, trial %zu",
                          row->why, input, trial);
        }
    }
    plait_session_free(session);
}
END_TEST

/* Axes have sizes 1 and 2 only, so that any two tensors broadcast and short axes are common. */
START_TEST(random_transposes_keep_the_result)
{
    unsigned seed = (unsigned)_i;
    plait_graph *g = plait_graph_new();
    int32_t made[25];
    made[0] = INPUT(g, 1, 2, 2, 1);
    made[1] = INPUT(g, 2, 1, 2, 2);
    made[2] = INPUT(g, 2, 2, 2, 2);
    for (int i = 3; i < 25; i++) {
        static const int32_t orders[][4] = {
            { 0, 2, 3, 1 }, { 0, 3, 1, 2 }, { 1, 0, 2, 3 }, { 0, 1, 3, 2 }
        };
        const int32_t a = made[i - 1 - rand_r(&seed) % 2], b = made[i - 1 - rand_r(&seed) % 3];
        const int kind = rand_r(&seed) % 8;
        made[i] = kind < 4    ? OP(g, TRANSPOSE, a, integer_list(g, orders[kind], 4))
                  : kind == 4 ? OP(g, SUB, a, b)
                  : kind == 5 ? OP(g, MUL, a, NOISE(g, 2, 1))
                  : kind == 6 ? OP(g, TANH, a)
                              : reduce(g, PLAIT_OP_MEAN, a, i % 4);
        if (i == 24 || rand_r(&seed) % 8 == 0)
            plait_graph_output(g, made[i]);
    }
    plait_model *model;
    ASSERT_OK(try_model(g, "backends=near", &model, &err));
    plait_session *rewritten = session_of(model), *plain = mock_session(g, "backends=reference");
    run_on_noise(rewritten);
    run_on_noise(plain);
    assert_same_outputs(rewritten, plain, 0);
    ck_assert_int_gt(cJSON_GetArraySize(at(plan_of(rewritten), "nodes")), 21);
    plait_session_free(rewritten);
    plait_session_free(plain);
    plait_model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("runtime_pattern");
    ADD_TABLE_TEST(suite, rewrites_keep_the_result, patterns);
    ADD_TABLE_TEST(suite, rewrites_keep_nan_and_infinities_in_place, patterns);
    add_test_rows(suite, random_transposes_keep_the_result, 100);
    return suite;
}
