/* A thread that does one job at a time for its owner, and sleeps between them. */
#ifndef BASE_ASYNC_WORKER_H
#define BASE_ASYNC_WORKER_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

/* Zeroed, it has no thread yet. It must not move once it has one. */
typedef struct async_worker {
    pid_t process; /* Where the thread lives, since a forked child does not inherit it. */
    pthread_t thread;
    atomic_uint given, done;
    void (*job)(void *context);
    void *context;
} async_worker;

/* False if the system refuses a thread. Otherwise async_worker_wait must come next. */
bool async_worker_start(async_worker *self, void (*job)(void *context), void *context);
void async_worker_wait(async_worker *self);
void async_worker_close(async_worker *self);

#endif
