/* How many kernels a graph becomes, and that they compute it. */
#include "plugins/acl_cl/networks.h"

#include <stdio.h>

#define REAL TENSOR(PLAIT_F32)

static int32_t image(plait_graph *graph, int32_t side, int32_t channels)
{
    return plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(1, side, side, channels)));
}

static int32_t pad_pixels(plait_graph *graph, int32_t x)
{
    const int32_t amounts = plait_graph_constant(graph, TENSOR(PLAIT_I32, SHAPE(4, 2)),
                                                 (int32_t[]){ 0, 0, 1, 2, 2, 0, 0, 0 });
    return APPLY(graph, PLAIT_OP_PAD, NULL, REAL, x, amounts);
}

static void surrounded_convolution(plait_graph *graph)
{
    const int32_t offsets = random_constant(graph, TENSOR(PLAIT_F32, SHAPE(3)));
    const int32_t centred = APPLY(graph, PLAIT_OP_SUB, NULL, REAL, image(graph, 6, 3), offsets);
    const int32_t y = convolve(graph, pad_pixels(graph, centred), 3, 6, 3, 2);
    const int32_t gate = APPLY(graph, PLAIT_OP_TANH, NULL, REAL, y);
    plait_graph_output(graph, gate);
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_MUL, NULL, REAL, y, gate));
}

static void squeeze_and_excite(plait_graph *graph)
{
    const int32_t x = image(graph, 9, 8);
    const int32_t axes =
        plait_graph_constant(graph, TENSOR(PLAIT_I32, SHAPE(2)), (int32_t[]){ 1, 2 });
    const int32_t mean =
        APPLY(graph, PLAIT_OP_MEAN, &(plait_attrs){ .keep_dims = true }, REAL, x, axes);
    const int32_t gate = APPLY(graph, PLAIT_OP_LOGISTIC, NULL, REAL, mean);
    const int32_t scaled = APPLY(graph, PLAIT_OP_MUL, NULL, REAL, x, gate);
    plait_graph_output(graph, convolve(graph, scaled, 8, 8, 1, 1));
}

static void pooled_shortcut(plait_graph *graph)
{
    const plait_attrs halving = { .filter_h = 2, .filter_w = 2, .stride_h = 2, .stride_w = 2 };
    const int32_t x = image(graph, 7, 8);
    const int32_t pooled = APPLY(graph, PLAIT_OP_MAX_POOL_2D, &halving, REAL, x);
    plait_graph_output(
        graph, APPLY(graph, PLAIT_OP_ADD, NULL, REAL, convolve(graph, x, 8, 8, 3, 2), pooled));
}

static void padded_block(plait_graph *graph)
{
    const int32_t expanded = pad_pixels(graph, convolve(graph, image(graph, 10, 3), 3, 16, 3, 1));
    plait_graph_output(graph, convolve(graph, convolve(graph, expanded, 0, 16, 5, 2), 16, 7, 1, 1));
}

static void block_with_a_watched_middle(plait_graph *graph)
{
    const int32_t expanded = convolve(graph, image(graph, 6, 4), 4, 16, 1, 1);
    plait_graph_output(graph, expanded);
    plait_graph_output(graph, convolve(graph, convolve(graph, expanded, 0, 16, 3, 1), 16, 4, 1, 1));
}

static void no_images(plait_graph *graph)
{
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(0, 6, 6, 4)));
    const int32_t filtered = convolve(graph, convolve(graph, x, 4, 16, 1, 1), 0, 16, 3, 1);
    plait_graph_output(graph, convolve(graph, filtered, 16, 4, 1, 1));
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_ABS, NULL, REAL, image(graph, 2, 4)));
}

static void long_chain(plait_graph *graph)
{
    int32_t x = image(graph, 2, 4);
    for (int i = 0; i < 150; i++)
        x = APPLY(graph, PLAIT_OP_MAXIMUM, NULL, REAL, APPLY(graph, PLAIT_OP_NEG, NULL, REAL, x),
                  random_constant(graph, TENSOR(PLAIT_F32, SHAPE(4))));
    plait_graph_output(graph, x);
}

/* Few pixels and a long sum, many pixels and a short one, and ragged in every direction. */
static void three_shapes(plait_graph *graph)
{
    plait_graph_output(graph, convolve(graph, image(graph, 3, 100), 100, 20, 3, 1));
    plait_graph_output(graph, convolve(graph, image(graph, 37, 8), 8, 72, 1, 1));
    plait_graph_output(graph, convolve(graph, image(graph, 11, 7), 7, 33, 3, 2));
}

static void wide_stack(plait_graph *graph)
{
    const int32_t wide = convolve(graph, image(graph, 16, 4), 4, 32, 1, 1);
    plait_graph_output(graph, convolve(graph, wide, 32, 8, 3, 1));
}

/* Its tiles overhang two edges, and it has a prologue and an epilogue. */
static void deep_convolution(plait_graph *graph)
{
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(2, 20, 21, 96)));
    const int32_t y = convolve(graph, pad_pixels(graph, x), 96, 100, 3, 1);
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_NEG, NULL, REAL, y));
}

/* The windows overhang the image. */
static void large_pools(plait_graph *graph)
{
    static const plait_op pools[] = { PLAIT_OP_AVERAGE_POOL_2D, PLAIT_OP_MAX_POOL_2D,
                                      PLAIT_OP_L2_POOL_2D };
    const plait_attrs attrs = { .filter_h = 9, .filter_w = 7, .stride_h = 8, .stride_w = 6 };
    const int32_t x = image(graph, 11, 5);
    for (size_t i = 0; i < sizeof pools / sizeof *pools; i++)
        plait_graph_output(
            graph, APPLY(graph, PLAIT_OP_NEG, NULL, REAL, APPLY(graph, pools[i], &attrs, REAL, x)));
}

static int32_t integers(plait_graph *graph, const int32_t *values, size_t count)
{
    return plait_graph_constant(graph, TENSOR(PLAIT_I32, SHAPE((int32_t)count)), values);
}

static int32_t excited(plait_graph *graph, bool shows_mean)
{
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(2, 5, 7, 24)));
    const int32_t mean = APPLY(graph, PLAIT_OP_MEAN, &(plait_attrs){ .keep_dims = true }, REAL, x,
                               integers(graph, LIST(int32_t, 1, 2)));
    const int32_t hidden = convolve(graph, mean, 24, 6, 1, 1);
    if (shows_mean)
        plait_graph_output(graph, mean);
    return APPLY(graph, PLAIT_OP_LOGISTIC, NULL, REAL, convolve(graph, hidden, 6, 24, 1, 1));
}

static void excitation(plait_graph *graph)
{
    plait_graph_output(graph, excited(graph, false));
}

static void excitation_with_a_watched_mean(plait_graph *graph)
{
    plait_graph_output(graph, excited(graph, true));
}

enum { TOKENS = 11, WIDTH = 32 };

static int32_t tokens(plait_graph *graph)
{
    return plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(1, TOKENS, WIDTH)));
}

static int32_t norm(plait_graph *graph, plait_op op, int32_t x)
{
    return APPLY(graph, op, &(plait_attrs){ .epsilon = 1e-5F }, REAL, x,
                 random_constant(graph, TENSOR(PLAIT_F32, SHAPE(WIDTH))));
}

static int32_t dense(plait_graph *graph, int32_t x, int32_t units)
{
    return APPLY(graph, PLAIT_OP_FULLY_CONNECTED, &(plait_attrs){ .keep_dims = true }, REAL, x,
                 random_constant(graph, TENSOR(PLAIT_F32, SHAPE(units, WIDTH))));
}

static void attention_layer(plait_graph *graph)
{
    const int32_t x = norm(graph, PLAIT_OP_LAYER_NORM,
                           APPLY(graph, PLAIT_OP_ADD, NULL, REAL, tokens(graph), tokens(graph)));
    const int32_t q = dense(graph, x, 12), k = dense(graph, x, 12), v = dense(graph, x, WIDTH);
    const int32_t scores =
        APPLY(graph, PLAIT_OP_BATCH_MATMUL, &(plait_attrs){ .adjoint_y = true }, REAL, q, k);
    const int32_t weights =
        APPLY(graph, PLAIT_OP_SOFTMAX, &(plait_attrs){ .beta = 1 }, REAL, scores);
    const int32_t mixed = APPLY(graph, PLAIT_OP_BATCH_MATMUL, NULL, REAL, weights, v);
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_ADD, NULL, REAL, x, mixed));
}

static void long_attention(plait_graph *graph)
{
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(1, 1100, 64)));
    const int32_t scores =
        APPLY(graph, PLAIT_OP_BATCH_MATMUL, &(plait_attrs){ .adjoint_y = true }, REAL, x, x);
    const int32_t weights =
        APPLY(graph, PLAIT_OP_SOFTMAX, &(plait_attrs){ .beta = 1 }, REAL, scores);
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_BATCH_MATMUL, NULL, REAL, weights, x));
}

/* The gate's results are not ready while its sibling runs. */
static void gated_layer(plait_graph *graph)
{
    const int32_t x = tokens(graph), gate = dense(graph, x, 9);
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_MUL, NULL, REAL, gate, dense(graph, x, 9)));
}

/* Other work-groups would be writing the rows that the epilogue reads. */
static void norm_read_backwards(plait_graph *graph)
{
    const int32_t x = norm(graph, PLAIT_OP_RMS_NORM, tokens(graph));
    const int32_t backwards =
        APPLY(graph, PLAIT_OP_REVERSE_V2, NULL, REAL, x, integers(graph, LIST(int32_t, 1)));
    plait_graph_output(graph,
                       APPLY(graph, PLAIT_OP_ADD, NULL, REAL, dense(graph, x, WIDTH), backwards));
}

static int32_t int4_matrix(plait_graph *graph, int32_t block)
{
    enum { ROWS = 10 };
    uint8_t nibbles[ROWS * WIDTH / 2];
    float scales[ROWS * WIDTH];
    const int32_t zeros[ROWS * WIDTH] = { 0 };
    for (size_t i = 0; i < sizeof nibbles; i++) {
        nibbles[i] = (uint8_t)(i * 89);
        scales[i] = 0.02F + (float)(i % 7) / 100;
    }
    const plait_quant quant = { block ? (size_t)(ROWS * WIDTH / block) : ROWS, scales, zeros, 0,
                                block };
    return plait_graph_constant(graph, TENSOR(PLAIT_I4, SHAPE(ROWS, WIDTH), .quant = quant),
                                nibbles);
}

/* The embedding is tied to the last layer. */
static void tied_int4(plait_graph *graph, int32_t block)
{
    const int32_t table = int4_matrix(graph, block);
    const int32_t picked = APPLY(graph, PLAIT_OP_ARG_MAX, NULL, TENSOR(PLAIT_I32),
                                 plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(3, 10))),
                                 integers(graph, LIST(int32_t, 1)));
    const int32_t x = APPLY(graph, PLAIT_OP_EMBEDDING_LOOKUP, NULL, REAL, picked, table);
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_FULLY_CONNECTED, NULL, REAL, x, table));
}

static void int4_by_rows(plait_graph *graph)
{
    tied_int4(graph, 0);
}

static void int4_by_blocks(plait_graph *graph)
{
    tied_int4(graph, 16);
}

static const struct fusion_case {
    const char *why;
    network *build;
    const char *settings;
    int most_kernels, least_kernels;
} cases[] = {
    { "a prologue, a branching epilogue and two outputs", surrounded_convolution, "", 1, 1 },
    { "a broadcast product joins the convolution after it", squeeze_and_excite, LARGE_GPU, 2, 2 },
    { "a small pool joins the sum after it", pooled_shortcut, LARGE_GPU, 1, 1 },
    { "a whole block", inverted_residual, LARGE_GPU " acl_cl.fusion=block", 1, 1 },
    { "a block through a PAD, with a stride", padded_block, LARGE_GPU " acl_cl.fusion=block", 1,
      1 },
    { "no block without local memory", inverted_residual, NO_LOCAL_MEMORY " acl_cl.fusion=block", 2,
      2 },
    { "fusion turned off", inverted_residual, SMALL_GPU " acl_cl.fusion=none", 3, 3 },
    { "no block whose middle is an output", block_with_a_watched_middle,
      LARGE_GPU " acl_cl.fusion=block", 2, 2 },
    { "an empty batch needs no kernel", no_images, LARGE_GPU, 1, 1 },
    { "more operands than a kernel has arguments", long_chain, "", 12, 2 },
    { "squeeze and excite", excitation, LARGE_GPU, 1, 1 },
    { "not with a mean that is an output", excitation_with_a_watched_mean, SMALL_GPU, 2, 2 },
    { "a residual, a norm and three projections; then attention", attention_layer, "", 2, 2 },
    { "long attention is faster apart", long_attention, "", 3, 3 },
    { "siblings do not read each other", gated_layer, SMALL_GPU, 2, 2 },
    { "nor a product the norm that it holds", norm_read_backwards, LARGE_GPU, 2, 2 },
    { "int4 with a scale for each row", int4_by_rows, LARGE_GPU, 3, 3 },
    { "int4 with a scale for each block", int4_by_blocks, SMALL_GPU, 3, 3 },
    { "tilings for a large device", three_shapes, LARGE_GPU, 3, 3 },
    { "tilings within small limits", three_shapes, SMALL_GPU, 3, 3 },
};

START_TEST(fuses_and_matches_the_reference)
{
    const struct fusion_case *c = &cases[_i];
    char settings[256];
    (void)snprintf(settings, sizeof settings, ON_ACL_CL "%s", c->settings);
    plait_session *session;
    ASSERT_OK(try_network(c->build, settings, &session, &err));
    const int kernels = kernel_count(session);
    ck_assert_msg(kernels >= c->least_kernels && kernels <= c->most_kernels, "%s: %d kernels",
                  c->why, kernels);
    assert_matches_reference(c->build, session, 2e-5F);
    plait_session_free(session);
}
END_TEST

static const struct winograd_case {
    const char *why, *settings;
    int kernels;
} winograd_cases[] = {
    { "it saves work", ON_ACL_CL SMALL_GPU, 4 },
    { "it is turned off", ON_ACL_CL SMALL_GPU " acl_cl.winograd=off", 1 },
    { "its launches would cost a large device more", ON_ACL_CL LARGE_GPU, 1 },
};

/* The results reach 6, so the tolerance is within that of `plait check`. */
START_TEST(winograd_is_used_where_it_pays)
{
    const struct winograd_case *c = &winograd_cases[_i];
    plait_session *session;
    ASSERT_OK(try_network(deep_convolution, c->settings, &session, &err));
    ck_assert_msg(kernel_count(session) == c->kernels, "%s", c->why);
    assert_matches_reference(deep_convolution, session, 3e-4F);
    plait_session_free(session);
}
END_TEST

enum { DENSE_LAYERS = 40 };

/* Errors would otherwise grow from layer to layer. */
static int32_t damped(plait_graph *graph, int32_t x, int32_t channels)
{
    return APPLY(graph, PLAIT_OP_MUL, NULL, REAL, convolve(graph, x, channels, 8, 1, 1),
                 plait_graph_constant(graph, REAL, &(float){ 0.1F }));
}

/* Each layer reads all before it, by a join of them all or of the last join and the last layer. */
static void dense_block(plait_graph *graph, bool nests)
{
    const plait_attrs attrs = { .axis = 3 };
    int32_t parts[DENSE_LAYERS + 1] = { convolve(graph, image(graph, 3, 4), 4, 8, 1, 1) };
    int32_t all = parts[0];
    for (int32_t i = 1; i <= DENSE_LAYERS; i++) {
        parts[i] = APPLY(graph, PLAIT_OP_TANH, NULL, REAL, damped(graph, all, 8 * i));
        all = nests
                  ? APPLY(graph, PLAIT_OP_CONCATENATION, &attrs, REAL, all, parts[i])
                  : graph_apply(graph, PLAIT_OP_CONCATENATION, &attrs, REAL, parts, (size_t)i + 1);
    }
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_NEG, NULL, REAL, all));
}

static void flat_dense_block(plait_graph *graph)
{
    dense_block(graph, false);
}

static void nested_dense_block(plait_graph *graph)
{
    dense_block(graph, true);
}

static network *const dense_blocks[] = { flat_dense_block, nested_dense_block };

START_TEST(like_layers_share_kernels_and_join_in_place)
{
    plait_session *session =
        open_network(dense_blocks[_i], ON_ACL_CL "acl_cl.family=desktop acl_cl.work_group_size=1");
    const char *plan = plan_of(session);
    int functions = 0;
    for (int i = 0; i <= DENSE_LAYERS; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "void CONV_2D_%d(", i);
        functions += strstr(plan, name) != NULL;
    }
    ck_assert_int_eq(kernel_count(session), DENSE_LAYERS + 2);
    ck_assert_int_le(functions, DENSE_LAYERS / 4);
    assert_matches_reference(dense_blocks[_i], session, 2e-5F);
    plait_session_free(session);
}
END_TEST

START_TEST(teams_share_large_windows)
{
    plait_session *session;
    ASSERT_OK(try_network(large_pools, ON_ACL_CL LARGE_GPU, &session, &err));
    ck_assert_int_eq(kernel_count(session), 3);
    ASSERT_CONTAINS(plan_of(session), "barrier");
    assert_matches_reference(large_pools, session, 2e-5F);
    plait_session_free(session);
}
END_TEST

START_TEST(half_precision_stores_halves_and_sums_floats)
{
    plait_session *session;
    ASSERT_OK(try_network(wide_stack, ON_ACL_CL "precision=fp16 acl_cl.half_arithmetic=off",
                          &session, &err));
    const char *plan = plan_of(session);
    ASSERT_CONTAINS(plan, "vstore_half4");
    ASSERT_CONTAINS(plan, "float4 sums");
    assert_matches_reference(wide_stack, session, 1e-2F);
    plait_session_free(session);
}
END_TEST

static void hostile_names(plait_graph *graph)
{
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(4), .name = "%s*/ marker"));
    plait_graph_output(graph,
                       APPLY(graph, PLAIT_OP_ABS, NULL, TENSOR(PLAIT_F32, .name = "$0 marker"), x));
}

START_TEST(names_stay_out_of_kernels)
{
    plait_session *session;
    ASSERT_OK(try_network(hostile_names, ON_ACL_CL, &session, &err));
    const char *source = strstr(plan_of(session), "#pragma OPENCL");
    ck_assert_ptr_nonnull(source);
    ck_assert_ptr_null(memmem(source, strcspn(source, "\""), "marker", strlen("marker")));
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = opencl_suite("acl_cl fusion", "auto");
    if (!suite)
        return NULL;
    ADD_TABLE_TEST(suite, fuses_and_matches_the_reference, cases);
    ADD_TABLE_TEST(suite, winograd_is_used_where_it_pays, winograd_cases);
    ADD_TABLE_TEST(suite, like_layers_share_kernels_and_join_in_place, dense_blocks);
    ADD_TEST(suite, teams_share_large_windows);
    ADD_TEST(suite, half_precision_stores_halves_and_sums_floats);
    ADD_TEST(suite, names_stay_out_of_kernels);
    return suite;
}
