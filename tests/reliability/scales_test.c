/* Scales that pass the checks, and that no converter would choose. */
#include "support/graphs.h"
#include "support/suite.h"

#include <float.h>

static const struct odd_scale {
    const char *why;
    float scale;
    int32_t block;
} odd_scales[] = {
    { "a block's may be negative, which must not swap the type's bounds", -1, 4 },
    { "zero, as for a pruned channel", 0 },
    { "its inverse is infinite", FLT_TRUE_MIN },
    { "its inverse is denormal", FLT_MAX },
};

static int8_t average_on(const char *settings, const struct odd_scale *row)
{
    const plait_tensor *image =
        TENSOR(PLAIT_I8, SHAPE(1, 2, 2, 1),
               .quant = { 1, &row->scale, (int32_t[]){ INT8_MIN }, 0, row->block });
    const plait_attrs window = { .padding = PLAIT_PAD_VALID, .filter_h = 2, .filter_w = 2 };
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, image);
    plait_graph_output(g, APPLY(g, PLAIT_OP_AVERAGE_POOL_2D, &window, image, x));
    plait_session *session = session_from(g, settings);
    const int8_t average = *(const int8_t *)RUN(session, (int8_t[]){ 1, 2, 3, 6 });
    plait_session_free(session);
    return average;
}

START_TEST(backends_agree)
{
    const struct odd_scale *row = &odd_scales[_i];
    ck_assert_msg(average_on("strict=true backends=" CPU_PLUGIN, row) ==
                      average_on("backends=reference", row),
                  "%s", row->why);
}
END_TEST

START_TEST(int16_with_a_zero_point_reaches_both_ends)
{
    const int32_t zero = _i ? 1000 : -1000;
    plait_graph *g = plait_graph_new();
    const int32_t x = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(3)));
    plait_graph_output(g, APPLY(g, PLAIT_OP_QUANTIZE, NULL, TENSOR(PLAIT_I16, QUANT(1, zero)), x));
    plait_session *session = session_from(g, "strict=true backends=" CPU_PLUGIN);
    const int16_t *got = RUN(session, (float[]){ -1e6F, 0, 1e6F });
    ck_assert(got[0] == INT16_MIN && got[1] == zero && got[2] == INT16_MAX);
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("scales");
    ADD_TABLE_TEST(suite, backends_agree, odd_scales);
    add_test_rows(suite, int16_with_a_zero_point_reaches_both_ends, 2);
    return suite;
}
