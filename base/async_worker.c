#include "base/async_worker.h"

#include "base/affinity.h"
#include "base/system/system.h"
#include "base/thread.h"

#include <unistd.h>

static void take(atomic_uint *flag)
{
    while (!atomic_exchange(flag, 0))
        system_wait(flag, 0);
}

static void give(atomic_uint *flag)
{
    *flag = 1;
    system_wake_one(flag);
}

/* No job tells it to leave. */
static void *serve(void *argument)
{
    async_worker *self = argument;
    cpu_set_t cpus;
    affinity_beside_caller(1, &cpus);
    system_keep_to(&cpus);
    for (take(&self->given); self->job; take(&self->given)) {
        self->job(self->context);
        give(&self->done);
    }
    return NULL;
}

static bool start_thread(async_worker *self)
{
    self->given = 0;
    self->done = 0;
    self->process = thread_start(&self->thread, NULL, serve, self) ? getpid() : 0;
    return self->process != 0;
}

static bool has_thread(const async_worker *self)
{
    return self->process && self->process == getpid();
}

bool async_worker_start(async_worker *self, void (*job)(void *context), void *context)
{
    if (!has_thread(self) && !start_thread(self))
        return false;
    self->job = job;
    self->context = context;
    give(&self->given);
    return true;
}

void async_worker_wait(async_worker *self)
{
    take(&self->done);
}

void async_worker_close(async_worker *self)
{
    if (!has_thread(self))
        return;
    (void)async_worker_start(self, NULL, NULL);
    (void)pthread_join(self->thread, NULL);
}
