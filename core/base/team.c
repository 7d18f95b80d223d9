#include "base/team.h"

#include "base/number.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Waking a sleeper costs tens of microseconds, so a wait spins for a few times that. Past the
 * first stretch it yields as it spins, in case the awaited thread needs this very core. */
enum { SPIN_NANOSECONDS = 300 * 1000, YIELD_AFTER_NANOSECONDS = 20 * 1000, CACHE_LINE = 128 };

/* A counter that threads can wait on. */
typedef struct event {
    alignas(CACHE_LINE) atomic_uint count;
    atomic_uint sleepers;
} event;

typedef struct worker {
    event start;
    struct team *team;
    pthread_t thread;
} worker;

typedef struct team {
    plait_team api;
    int32_t limit, started; /* Both count the caller. */
    unsigned fork_count;    /* As it was when the workers started. */
    bool pinned;
    cpu_set_t cpus;

    void (*work)(void *context, int32_t member, int32_t count); /* NULL tells workers to leave. */
    void *context;
    int32_t count;

    alignas(CACHE_LINE) atomic_int arrived;
    event released;
    worker workers[]; /* Member i is workers[i - 1]. */
} team;

static atomic_uint fork_count;

static void count_fork(void)
{
    fork_count++;
}

__attribute__((constructor)) static void watch_forks(void)
{
    (void)pthread_atfork(NULL, NULL, count_fork);
}

static int64_t nanoseconds(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static bool spin(event *awaited, unsigned seen)
{
    for (int i = 0; i < 64; i++) {
        if (atomic_load_explicit(&awaited->count, memory_order_acquire) != seen)
            return true;
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb");
#endif
    }
    return false;
}

/* Returns once the count is no longer `seen`. */
static void event_wait(event *awaited, unsigned seen)
{
    if (spin(awaited, seen))
        return;
    const int64_t began = nanoseconds();
    for (int64_t spent = 0; spent < SPIN_NANOSECONDS; spent = nanoseconds() - began) {
        if (spin(awaited, seen))
            return;
        if (spent > YIELD_AFTER_NANOSECONDS)
            (void)sched_yield();
    }
    awaited->sleepers++;
    while (awaited->count == seen)
        (void)syscall(SYS_futex, &awaited->count, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
    awaited->sleepers--;
}

static void event_signal(event *raised)
{
    raised->count++;
    if (raised->sleepers)
        (void)syscall(SYS_futex, &raised->count, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

/* Counts the caller in. The last to arrive releases whoever waits. */
static bool arrive(team *self)
{
    const int32_t count = self->count;
    if (++self->arrived < count)
        return false;
    atomic_store_explicit(&self->arrived, 0, memory_order_relaxed);
    event_signal(&self->released);
    return true;
}

static void barrier(plait_team *api)
{
    team *self = (team *)api;
    if (self->count == 1)
        return;
    const unsigned seen = self->released.count;
    if (!arrive(self))
        event_wait(&self->released, seen);
}

static void *serve(void *argument)
{
    worker *me = argument;
    team *self = me->team;
    if (self->pinned)
        (void)sched_setaffinity(0, sizeof self->cpus, &self->cpus);
    for (unsigned served = 0;; served++) {
        event_wait(&me->start, served);
        if (!self->work)
            return NULL;
        self->work(self->context, (int32_t)(me - self->workers) + 1, self->count);
        (void)arrive(self);
    }
}

/* A forked child has none of its parent's threads. */
static void forget_parent_workers(team *self)
{
    if (self->fork_count != fork_count) {
        self->fork_count = fork_count;
        self->started = 1;
    }
}

/* Workers block every signal, so that the host program's handlers run on its own threads. If the
 * system refuses a thread, the team stays smaller. */
static void start_workers(team *self, int32_t wanted)
{
    sigset_t all, before;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    for (; self->started < wanted; self->started++) {
        worker *next = &self->workers[self->started - 1];
        *next = (worker){ .team = self };
        if (pthread_create(&next->thread, NULL, serve, next) != 0) {
            self->limit = self->started;
            break;
        }
    }
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void run(plait_team *api, int32_t wanted,
                void (*work)(void *context, int32_t member, int32_t count), void *context)
{
    team *self = (team *)api;
    wanted = CLAMP(wanted, 1, self->limit);
    forget_parent_workers(self);
    if (self->started < wanted)
        start_workers(self, wanted);
    self->work = work;
    self->context = context;
    self->count = MIN(wanted, self->started);
    for (int32_t i = 0; i < self->count - 1; i++)
        event_signal(&self->workers[i].start);
    work(context, 0, self->count);
    barrier(api);
}

plait_team *team_new(int32_t threads, const int32_t *cpus, size_t cpu_count)
{
    threads = CLAMP(threads, 1, TEAM_MAX_THREADS);
    team *self = aligned_alloc(CACHE_LINE, sizeof(team) + (size_t)(threads - 1) * sizeof(worker));
    if (!self)
        return NULL;
    *self = (team){ .api = { sizeof self->api, run, barrier },
                    .limit = threads,
                    .started = 1,
                    .pinned = cpu_count > 0 };
    for (size_t i = 0; i < cpu_count; i++)
        CPU_SET((size_t)cpus[i], &self->cpus);
    return &self->api;
}

void team_free(plait_team *api)
{
    team *self = (team *)api;
    if (!self)
        return;
    forget_parent_workers(self);
    self->work = NULL;
    for (int32_t i = 0; i < self->started - 1; i++)
        event_signal(&self->workers[i].start);
    for (int32_t i = 0; i < self->started - 1; i++)
        (void)pthread_join(self->workers[i].thread, NULL);
    free(self);
}
