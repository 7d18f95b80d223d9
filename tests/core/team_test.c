#include "base/team.h"
#include "support/suite.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PIECES = 9 };

typedef struct tally {
    int32_t count;
    int calls[MOST_PIECES];
    atomic_int busy[MOST_PIECES], faults;
} tally;

static void count_piece(void *context, int32_t piece, int32_t member)
{
    tally *self = context;
    self->faults += member >= self->count || (member && member != piece) || self->busy[member]++;
    self->calls[piece]++;
    self->busy[member]--;
}

static const struct team_case {
    const char *why;
    int32_t threads, pieces;
    useconds_t pause;
    int rounds;
} cases[] = {
    { "one thread does every piece", 1, 4, 0, 3 },
    { "pieces beyond the threads go to the caller", 3, MOST_PIECES, 0, 2000 },
    { "threads beyond the pieces stay out", 6, 2, 0, 2000 },
    { "workers that fell asleep wake or are passed over", 4, 4, 2000, 20 },
};

START_TEST(each_piece_is_done_once)
{
    const struct team_case *row = &cases[_i];
    plait_team *team = team_new(row->threads, NULL, 0);
    tally counted = { row->pieces };
    for (int round = 1; round <= row->rounds; round++) {
        team->run(team, row->pieces, count_piece, &counted);
        for (int32_t piece = 0; piece < row->pieces; piece++)
            counted.faults += counted.calls[piece] != round;
        if (row->pause)
            (void)usleep(row->pause);
    }
    team_free(team);
    ck_assert_msg(!counted.faults, "%s", row->why);
}
END_TEST

/* The caller's piece ends only once a worker has done the other. */
static void meet(void *context, int32_t piece, int32_t member)
{
    atomic_int *seen = context;
    if (piece)
        *seen = member;
    while (!piece && !*seen)
        (void)sched_yield();
}

static bool a_worker_helps(plait_team *team)
{
    atomic_int seen = 0;
    team->run(team, 2, meet, &seen);
    return seen == 1;
}

START_TEST(workers_start_again_in_a_forked_child)
{
    plait_team *team = team_new(2, NULL, 0);
    ck_assert(a_worker_helps(team));
    const pid_t child = fork();
    if (!child)
        _exit(!a_worker_helps(team));
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    ck_assert(a_worker_helps(team));
    team_free(team);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("team");
    ADD_TABLE_TEST(suite, each_piece_is_done_once, cases);
    if (EMULATED)
        puts("workers after a fork: SKIPPED: qemu-user 7.2 aborts if such a child starts a thread");
    else
        ADD_TEST(suite, workers_start_again_in_a_forked_child);
    return suite;
}
