/* The mixes that `plait tune --tolerance` proposes, from made-up figures so that no clock is
 * involved, and the error that it measures. */
#include "cli/harness.h"
#include "data/distance.h"
#include "tune/mix.h"

#include <math.h>

enum { LAYERS = 5 };

/* An error of 1 is allowed. In `wanted`, an 'f' is a layer in 16 bits. */
static const struct mix_case {
    const char *why;
    double error[LAYERS], gain[LAYERS], crossing;
    const char *wanted;
} mixes[] = {
    { "all fit, since squares add", { .4, .4, .4, .4, .4 }, { 1, 1, 1, 1, 1 }, 0, "fffff" },
    { "none fits", { 2, 2, 2, 2, 2 }, { 1, 1, 1, 1, 1 }, 0, "....." },
    { "an overflow stays out", { 0, 0, INFINITY, 0, 0 }, { 1, 1, 9, 1, 1 }, 0, "ff.ff" },
    { "the error goes where it gains most", { .7, .7, .7, .7, .7 }, { 1, 3, 1, 2, 1 }, 0, ".f.f." },
    { "two small gains beat a large one", { .9, .7, .7, 2, 2 }, { 3, 2, 2, 1, 1 }, 0, ".ff.." },
    { "a layer that loses time stays out", { 0 }, { 1, -1, 1, 1, 1 }, 0, "f.fff" },
    { "unless two partitions cost more", { 0 }, { 2, -1, 1, 1, 1 }, 0.6, "fffff" },
    { "an island is not worth them", { 2, 0, 2, 0, 0 }, { 1, 1, 1, 1, 1 }, 0.6, "...ff" },
};

START_TEST(layers_take_16_bits_where_they_pay)
{
    const struct mix_case *row = &mixes[_i];
    layer_group groups[LAYERS];
    for (size_t i = 0; i < LAYERS; i++)
        groups[i] = (layer_group){ i, 1, row->error[i] };
    arena pool = { 0 };
    const bool *fast =
        mix_propose(&pool, &(mix_costs){ LAYERS, row->gain, groups, LAYERS }, 1, row->crossing);
    for (size_t i = 0; i < LAYERS; i++)
        ck_assert_msg(fast[i] == (row->wanted[i] == 'f'), "%s: layer %zu", row->why, i);
    arena_release(&pool);
}
END_TEST

static const struct distance_case {
    const char *why;
    float got[2], want[2];
    int32_t got_count;
    double share;
} distances[] = {
    { "a share of the norm", { 3, 5 }, { 3, 4 }, 2, 0.2 },
    { "zeros that stay", { 0, 0 }, { 0, 0 }, 2, 0 },
    { "zeros that move", { 0, 1e-30F }, { 0, 0 }, 2, INFINITY },
    { "a mask's infinity hides nothing", { -INFINITY, 5 }, { -INFINITY, 4 }, 2, 0.25 },
    { "an overflow", { INFINITY, 4 }, { 3, 4 }, 2, INFINITY },
    { "NaN", { NAN, 4 }, { 3, 4 }, 2, INFINITY },
    { "another shape", { 3, 4 }, { 3, 4 }, 1, INFINITY },
};

START_TEST(the_error_is_relative_to_the_norm)
{
    const struct distance_case *row = &distances[_i];
    const array got = { { .dtype = PLAIT_F32, .rank = 1, .dim = { row->got_count } }, row->got };
    const array want = { { .dtype = PLAIT_F32, .rank = 1, .dim = { 2 } }, row->want };
    distance sum = { 0 };
    distance_add(&sum, &got, &want);
    ck_assert_msg(distance_share(sum) == row->share, "%s: %g", row->why, distance_share(sum));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("mix");
    ADD_TABLE_TEST(suite, layers_take_16_bits_where_they_pay, mixes);
    ADD_TABLE_TEST(suite, the_error_is_relative_to_the_norm, distances);
    return suite;
}
