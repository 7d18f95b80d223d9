#include "base/team.h"

#include "base/affinity.h"
#include "base/number.h"
#include "base/system/cores.h"
#include "base/system/system.h"
#include "base/thread.h"

#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

/* Waking a sleeper costs tens of microseconds, so a wait spins for a few times that. Past the
 * first stretch it yields as it spins, in case the awaited thread needs this very core. */
enum { SPIN_NANOSECONDS = 300 * 1000, YIELD_AFTER_NANOSECONDS = 20 * 1000, CACHE_LINE = 128 };

/* A counter that one thread can wait on. */
typedef struct event {
    atomic_uint count;
    atomic_bool sleeping;
} event;

typedef struct worker {
    alignas(CACHE_LINE) event call;
    atomic_bool offered; /* Whoever clears it does this worker's piece. */
    void (*work)(void *context, int32_t piece, int32_t member);
    void *context;
    struct team *team;
    pthread_t thread;
} worker;

typedef struct team {
    plait_team api;
    int32_t limit, started; /* Both count the caller. */
    unsigned fork_count;    /* As it was when the workers started. */
    bool pinned;
    cpu_set_t cpus;
    alignas(CACHE_LINE) event finished;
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
    for (awaited->sleeping = true; awaited->count == seen; awaited->sleeping = true)
        system_wait(&awaited->count, seen);
    awaited->sleeping = false;
}

static void event_signal(event *raised)
{
    raised->count++;
    if (raised->sleeping && atomic_exchange(&raised->sleeping, false))
        system_wake_one(&raised->count);
}

/* An offer of no work tells the worker to leave. */
static void offer(worker *to, void (*work)(void *, int32_t, int32_t), void *context)
{
    to->work = work;
    to->context = context;
    atomic_store_explicit(&to->offered, true, memory_order_release);
    event_signal(&to->call);
}

static void *serve(void *argument)
{
    worker *me = argument;
    team *self = me->team;
    const int32_t member = (int32_t)(me - self->workers) + 1;
    system_keep_to(&self->cpus);
    for (;;) {
        const unsigned seen = me->call.count;
        if (atomic_exchange(&me->offered, false)) {
            if (!me->work)
                return NULL;
            me->work(me->context, member, member);
            event_signal(&self->finished);
        }
        event_wait(&me->call, seen);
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

/* A new thread can otherwise wait for milliseconds behind its creator, with other cores idle. */
static void start_elsewhere(const team *self, pthread_attr_t *attributes)
{
    cpu_set_t others = self->cpus;
    CPU_CLR((size_t)system_current_cpu(), &others);
    if (!self->pinned && CPU_COUNT(&others))
        system_start_on(attributes, &others);
}

/* If the system refuses a thread, the team stays smaller. */
static void start_workers(team *self, int32_t wanted)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return;
    if (!self->pinned && self->started == 1)
        affinity_beside_caller(self->limit - 1, &self->cpus);
    start_elsewhere(self, &attributes);
    for (; self->started < wanted; self->started++) {
        worker *next = &self->workers[self->started - 1];
        *next = (worker){ .team = self };
        if (!thread_start(&next->thread, &attributes, serve, next)) {
            self->limit = self->started;
            break;
        }
    }
    (void)pthread_attr_destroy(&attributes);
}

static void run(plait_team *api, int32_t count,
                void (*work)(void *context, int32_t piece, int32_t member), void *context)
{
    team *self = (team *)api;
    forget_parent_workers(self);
    if (self->started < MIN(count, self->limit))
        start_workers(self, MIN(count, self->limit));
    const int32_t members = MIN(count, self->started);
    unsigned awaited = self->finished.count;
    for (int32_t i = 1; i < members; i++)
        offer(&self->workers[i - 1], work, context);
    for (int32_t piece = 0; piece < count; piece++) {
        atomic_bool *offered = piece && piece < members ? &self->workers[piece - 1].offered : NULL;
        if (!offered || (*offered && atomic_exchange(offered, false)))
            work(context, piece, 0);
        else
            awaited++;
    }
    for (unsigned seen; (seen = self->finished.count) != awaited;)
        event_wait(&self->finished, seen);
}

plait_team *team_new(int32_t threads, const int32_t *cpus, size_t cpu_count)
{
    threads = CLAMP(threads, 1, TEAM_MAX_THREADS);
    team *self =
        system_allocate_aligned(CACHE_LINE, sizeof(team) + (size_t)(threads - 1) * sizeof(worker));
    if (!self)
        return NULL;
    *self = (team){
        .api = { sizeof self->api, run }, .limit = threads, .started = 1, .pinned = cpu_count > 0
    };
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
    for (int32_t i = 0; i < self->started - 1; i++)
        offer(&self->workers[i], NULL, NULL);
    for (int32_t i = 0; i < self->started - 1; i++)
        (void)pthread_join(self->workers[i].thread, NULL);
    free(self);
}

int32_t team_default_threads(void)
{
    cpu_set_t cpus;
    affinity_of_process(&cpus);
    if (CPU_COUNT(&cpus) <= 1)
        return 1;
    cores_keep_big(&cpus);
    const long cores = cores_count(&cpus), quota = cores_quota();
    return (int32_t)CLAMP(MIN(cores, quota), 1, TEAM_MAX_THREADS);
}
