/* Sharing work among big and little cores. */
#include "base/core_mix.h"
#include "base/system/cores.h"
#include "base/team.h"
#include "support/suite.h"

#include <stdatomic.h>

static const struct board {
    const char *why;
    int32_t threads;
    long capacities[8];
    int32_t big_threads, pieces, rounds;
} boards[] = {
    { "equal cores", 4, { 1024, 1024, 1024, 1024 }, 4, 4, 1 },
    { "clocks that differ a little", 2, { 1024, 960 }, 2, 2, 1 },
    { "little cores of over half the speed", 6, { 1024, 1024, 1024, 1024, 592, 592 }, 4, 10, 2 },
    { "little cores of two fifths", 8, { 1024, 1024, 1024, 1024, 414, 414, 414, 414 }, 4, 16, 3 },
    { "one prime core", 4, { 1024, 870, 870, 870 }, 4, 4, 1 },
    { "three kinds", 8, { 1024, 870, 870, 870, 400, 400, 400, 400 }, 4, 12, 2 },
    { "a core too slow to help", 3, { 1024, 1024, 150 }, 2, 2, 1 },
};

START_TEST(pieces_follow_the_capacities)
{
    const struct board *b = &boards[_i];
    const core_mix mix = core_mix_of(b->capacities, b->threads);
    ck_assert_msg(
        mix.big_threads == b->big_threads && mix.pieces == b->pieces && mix.rounds == b->rounds,
        "%s: %d big, %d pieces, %d rounds", b->why, mix.big_threads, mix.pieces, mix.rounds);
}
END_TEST

static void count_piece(void *context, int32_t piece, int32_t member)
{
    ((atomic_int *)context)[piece] += member < 6 ? 1 : 100;
}

/* Beside the mix's big core, this machine's CPUs are as fast, half as fast, or too slow to help. */
START_TEST(each_piece_runs_once)
{
    core_mix mix = core_mix_of(boards[2].capacities, 6);
    mix.big = cores_capacity(0) * (long[]){ 1, 2, 10 }[_i];
    plait_team *team = team_new(6, NULL, 0);
    ck_assert_ptr_nonnull(team);
    for (int run = 0; run < 20; run++) {
        const int32_t count = run % 2 ? mix.pieces : 3;
        atomic_int runs[16] = { 0 };
        core_mix_run(&mix, team, count, count_piece, runs);
        for (int32_t i = 0; i < 16; i++)
            ck_assert_int_eq(runs[i], i < count);
    }
    team_free(team);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("core_mix");
    ADD_TABLE_TEST(suite, pieces_follow_the_capacities, boards);
    add_test_rows(suite, each_piece_runs_once, 3);
    return suite;
}
