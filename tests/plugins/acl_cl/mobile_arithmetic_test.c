/* The arithmetic of Mali and Adreno: dot products, halves, images, and no fma, doubles or longs. */
#include "kit/kit.h"
#include "plugins/acl_cl/driver.h"
#include "plugins/acl_cl/networks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define REAL TENSOR(PLAIT_F32)

static void *random_bytes(size_t count, unsigned seed)
{
    uint8_t *bytes = malloc(count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(rand_r(&seed) >> 8);
    return bytes;
}

static int32_t random_integers(plait_graph *graph, const plait_tensor *tensor)
{
    void *values = random_bytes(plait_tensor_bytes(tensor), 1);
    const int32_t index = plait_graph_constant(graph, tensor, values);
    free(values);
    return index;
}

/* A random input if `x` is NULL. */
static void assert_bits_are_the_references(network *build, plait_session *session, const void *x)
{
    plait_session *reference = open_network(build, "backends=reference");
    void *noise = random_bytes(plait_tensor_bytes(plait_session_input(session, 0)), 2);
    const uint8_t *wanted = RUN(reference, x ? x : noise), *got = RUN(session, x ? x : noise);
    size_t wrong = 0;
    for (size_t i = 0; i < plait_tensor_bytes(plait_session_output(session, 0)); i++)
        wrong += got[i] != wanted[i];
    ck_assert_uint_eq(wrong, 0);
    free(noise);
    plait_session_free(reference);
}

static size_t layer_count;

/* Both sides have zero points. The layers read single bytes, words and quads of words. */
static void unsigned_layers(plait_graph *graph)
{
    static const int32_t channels[] = { 3, 24, 32, 7 };
    const plait_attrs attrs = { .stride_h = 1, .stride_w = 1 };
    int32_t x = plait_graph_input(graph, TENSOR(PLAIT_U8, SHAPE(1, 9, 11, 3), QUANT(1, 121)));
    for (size_t i = 1; i <= layer_count; i++) {
        const float scale = 0.002F / sqrtf((float)channels[i - 1]);
        const int32_t w = random_integers(
            graph, TENSOR(PLAIT_U8, SHAPE(channels[i], 3, 3, channels[i - 1]), QUANT(scale, 131)));
        x = APPLY(graph, PLAIT_OP_CONV_2D, &attrs, TENSOR(PLAIT_U8, QUANT(1, 110)), x, w);
    }
    plait_graph_output(graph, x);
}

#define BYTE_PRODUCTS "a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w"

static const struct dot_case {
    const char *settings, *extensions, *built_ins, *source;
    bool has_all_layers; /* One is enough to try a spelling. */
} dots[] = {
    { "acl_cl.family=mali",
      "cl_arm_integer_dot_product_int8 cl_arm_integer_dot_product_accumulate_int8",
      "int arm_dot_acc(char4 a, char4 b, int c) { return c + " BYTE_PRODUCTS "; }\n",
      "arm_dot_acc(" },
    { "acl_cl.family=mali", "cl_arm_integer_dot_product_int8",
      "int arm_dot(char4 a, char4 b) { return " BYTE_PRODUCTS "; }\n", "arm_dot(" },
    { ADRENO, .source = "read_imagei", .has_all_layers = true },
    { LARGE_GPU " acl_cl.dot_products=on", .source = "staged dot", .has_all_layers = true },
    { "acl_cl.family=adreno", "cl_arm_integer_dot_product_int8_of_another_kind",
      .source = "mad24" },
};

START_TEST(eight_bit_layers_have_the_references_bits)
{
    const struct dot_case *c = &dots[_i];
    layer_count = c->has_all_layers ? 3 : 1;
    char settings[256];
    (void)snprintf(settings, sizeof settings, ON_CPU_DEVICE "%s", c->settings);
    driver = (test_driver){ .extensions = c->extensions, .built_ins = c->built_ins };
    plait_session *session = open_network(unsigned_layers, settings);
    ASSERT_CONTAINS(plan_of(session), c->source);
    assert_bits_are_the_references(unsigned_layers, session, NULL);
    plait_session_free(session);
}
END_TEST

static const char *const once_fused[] = { "ADD/int8/0", "DEQUANTIZE/int8/0", "ROPE/float32/0",
                                          "SOFTMAX/int8/0", "RESIZE_BILINEAR/float32/0" };

START_TEST(nothing_calls_an_emulated_fma)
{
    kit_case *which;
    kit_graph *graph;
    driver.built_ins = "#undef fma\n#define fma(a, b, c) it is emulated\n";
    ASSERT_OK(kit_select(once_fused[_i], 1, &which, &(size_t){ 0 }, &err));
    ASSERT_OK(kit_generate(*which, &graph, &err));
    const char *const settings[] = { "acl_cl.family=adreno", "cache_size=0", NULL };
    plait_error err;
    ck_assert_msg(kit_compare(graph, &(kit_target){ "acl_cl", settings }, &err) == KIT_PASSED, "%s",
                  err.message);
    kit_graph_free(graph);
    free(which);
}
END_TEST

/* Among so many wide results, some would round the other way without a fused multiply-add. */
static void enlarged_noise(plait_graph *graph)
{
    const plait_attrs attrs = { .half_pixel_centers = true };
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_I16, SHAPE(1, 37, 41, 4), QUANT(1, 0)));
    const int32_t size =
        plait_graph_constant(graph, TENSOR(PLAIT_I32, SHAPE(2)), (int32_t[]){ 211, 197 });
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_RESIZE_BILINEAR, &attrs,
                                    TENSOR(PLAIT_I16, QUANT(1, 0)), x, size));
}

START_TEST(a_resize_without_fma_has_the_references_bits)
{
    plait_session *session = open_network(enlarged_noise, ON_CPU_DEVICE ADRENO);
    ck_assert_ptr_null(strstr(plan_of(session), "fma("));
    assert_bits_are_the_references(enlarged_noise, session, NULL);
    plait_session_free(session);
}
END_TEST

enum { RANGES = 8192, RANGE_LENGTH = 4 };
static bool is_asymmetric;

static void dynamic_rows(plait_graph *graph)
{
    const plait_attrs attrs = { .asymmetric_inputs = is_asymmetric };
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(RANGES, RANGE_LENGTH)));
    const int32_t w = random_integers(graph, TENSOR(PLAIT_I8, SHAPE(4, RANGE_LENGTH), QUANT(1, 0)));
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_FULLY_CONNECTED, &attrs, REAL, x, w));
}

/* In turn: any range; one whose zero point is on a tie; one that ends at 0; and all zeros. */
static float *ranges(void)
{
    float *x = calloc((size_t)RANGES * RANGE_LENGTH, sizeof *x);
    unsigned seed = 1;
    for (size_t row = 0; row < RANGES; row++) {
        float *values = x + row * RANGE_LENGTH;
        const int power = rand_r(&seed) % 160 - 110;
        for (size_t i = 0; i < RANGE_LENGTH && row % 64 != 3; i++)
            values[i] = ldexpf((float)(rand_r(&seed) - (row % 4 == 2 ? 0 : RAND_MAX / 2)), power);
        if (row % 4 == 1) {
            values[1] = -values[0];
            values[2] = values[3] = values[0] / 3;
        }
    }
    return x;
}

START_TEST(dynamic_range_without_doubles_has_the_references_bits)
{
    is_asymmetric = _i;
    plait_session *session = open_network(dynamic_rows, ON_CPU_DEVICE ADRENO);
    ck_assert_ptr_null(strstr(plan_of(session), "double"));
    ck_assert_ptr_null(strstr(plan_of(session), "fma("));
    float *x = ranges();
    assert_bits_are_the_references(dynamic_rows, session, x);
    free(x);
    plait_session_free(session);
}
END_TEST

enum { DEEP_ROWS = 8, DEPTH = 8192 };

static void deep_product(plait_graph *graph)
{
    float *ones = malloc(sizeof(float[4][DEPTH]));
    for (size_t i = 0; i < (size_t)4 * DEPTH; i++)
        ones[i] = 1;
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(DEEP_ROWS, DEPTH)));
    const int32_t w = plait_graph_constant(graph, TENSOR(PLAIT_F32, SHAPE(4, DEPTH)), ones);
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_FULLY_CONNECTED, NULL, REAL, x, w));
    free(ones);
}

static const char *const half_devices[] = { ON_CPU_DEVICE "precision=fp16 " MALI,
                                            ON_CPU_DEVICE "precision=fp16 " LARGE_GPU };

/* In halves alone it would stall at 32,768, or overflow. */
START_TEST(a_long_sum_of_halves_is_kept_in_floats)
{
    static float x[DEEP_ROWS * DEPTH];
    for (size_t i = 0; i < (size_t)DEEP_ROWS * DEPTH; i++)
        x[i] = 16;
    plait_session *session = open_network(deep_product, half_devices[_i]);
    const char *plan = plan_of(session);
    ck_assert_int_eq(strstr(plan, "half4 sums") != NULL, strstr(plan, "cl_khr_fp16") != NULL);
    const float *y = RUN(session, x);
    for (size_t i = 0; i < (size_t)DEEP_ROWS * 4; i++)
        ck_assert_float_eq(y[i], 16 * DEPTH);
    plait_session_free(session);
}
END_TEST

static const struct image_case {
    const char *settings;
    float tolerance;
} images[] = {
    { ON_CPU_DEVICE ADRENO " acl_cl.fusion=none", 2e-5F },
    { ON_CPU_DEVICE ADRENO " precision=fp16", 3e-2F },
    { ON_CPU_DEVICE LARGE_GPU " acl_cl.images=on acl_cl.fusion=block", 2e-5F },
    { ON_CPU_DEVICE LARGE_GPU " acl_cl.images=on acl_cl.fusion=pair precision=fp16", 3e-2F },
};

START_TEST(operands_are_read_through_images)
{
    plait_session *session = open_network(inverted_residual, images[_i].settings);
    ASSERT_CONTAINS(plan_of(session), "read_image");
    assert_matches_reference(inverted_residual, session, images[_i].tolerance);
    plait_session_free(session);
    ck_assert_int_eq(driver.live_objects, 0);
}
END_TEST

static void many_constants(plait_graph *graph)
{
    int32_t x = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(64)));
    for (int i = 0; i < 60; i++)
        x = APPLY(graph, PLAIT_OP_ADD, NULL, REAL, x,
                  random_constant(graph, TENSOR(PLAIT_F32, SHAPE(64))));
    plait_graph_output(graph, x);
}

static void long_integers(plait_graph *graph)
{
    const int32_t x = plait_graph_input(graph, TENSOR(PLAIT_I64, SHAPE(4)));
    plait_graph_output(graph, APPLY(graph, PLAIT_OP_ADD, NULL, TENSOR(PLAIT_I64), x, x));
}

START_TEST(the_embedded_profile_gets_few_arguments_and_no_longs)
{
    driver =
        (test_driver){ .profile = "EMBEDDED_PROFILE", .extensions = "", .argument_bytes = 256 };
    plait_session *session = open_network(many_constants, ON_CPU_DEVICE);
    assert_matches_reference(many_constants, session, 1e-4F);
    ck_assert_uint_le(driver.most_arguments, 256 / sizeof(void *));
    plait_session_free(session);
    ASSERT_FAILS(try_network(long_integers, ON_CPU_DEVICE, &session, &err), PLAIT_UNSUPPORTED,
                 "64-bit integers");
    is_asymmetric = true;
    ASSERT_FAILS(try_network(dynamic_rows, ON_CPU_DEVICE, &session, &err), PLAIT_UNSUPPORTED,
                 "64-bit integers");
    driver.extensions = "cles_khr_int64";
    plait_session_free(open_network(long_integers, ON_CPU_DEVICE));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = opencl_suite("acl_cl mobile arithmetic", "cpu");
    if (!suite)
        return NULL;
    ADD_TABLE_TEST(suite, eight_bit_layers_have_the_references_bits, dots);
    ADD_TABLE_TEST(suite, nothing_calls_an_emulated_fma, once_fused);
    ADD_TEST(suite, a_resize_without_fma_has_the_references_bits);
    add_test_rows(suite, dynamic_range_without_doubles_has_the_references_bits, 2);
    ADD_TABLE_TEST(suite, a_long_sum_of_halves_is_kept_in_floats, half_devices);
    ADD_TABLE_TEST(suite, operands_are_read_through_images, images);
    ADD_TEST(suite, the_embedded_profile_gets_few_arguments_and_no_longs);
    return suite;
}
