/* Ending a long call on Ctrl-C. Python only notes a signal, and acts on it between bytecodes, so a
 * call on the main thread looks for the note now and then. No handler runs until the call is over.
 */
#include "native.h"

#include "base/system/system.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

/* A look needs the GIL, and may wait 5 ms for another thread to give that up. */
enum { MILLISECONDS_BETWEEN_LOOKS = 100 };

typedef struct watch {
    pthread_t caller;
    PyThreadState *state;
    int64_t next_look; /* 0 before the first poll. */
    bool interrupted;
} watch;

/* The coarse clock takes a few nanoseconds to read. */
static int64_t milliseconds(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A program that has its own handler may want the run to finish, so its signal is left noted. */
static bool take_keyboard_interrupt(void)
{
    PyObject *handler = PyObject_CallFunction(python.getsignal, "i", SIGINT);
    const bool is_default = handler == python.default_int_handler;
    if (!handler)
        PyErr_Clear();
    Py_XDECREF(handler);
    return is_default && PyOS_InterruptOccurred();
}

static bool poll_for_interrupt(void *context)
{
    watch *self = context;
    if (!pthread_equal(pthread_self(), self->caller))
        return false;
    const int64_t now = milliseconds();
    if (now < self->next_look)
        return false;
    const bool is_first = !self->next_look;
    self->next_look = now + MILLISECONDS_BETWEEN_LOOKS;
    if (is_first || self->interrupted || !system_on_main_thread())
        return false;
    PyEval_RestoreThread(self->state);
    self->interrupted = take_keyboard_interrupt();
    self->state = PyEval_SaveThread();
    return self->interrupted;
}

bool work_interruptibly(plait_status (*work)(void *context, plait_error *), void *context,
                        plait_session *session)
{
    plait_error err;
    watch self = { .caller = pthread_self(), .state = PyEval_SaveThread() };
    plait_session_interrupt(session, poll_for_interrupt, &self);
    const plait_status status = work(context, &err);
    plait_session_interrupt(session, NULL, NULL);
    PyEval_RestoreThread(self.state);
    if (self.interrupted)
        PyErr_SetNone(PyExc_KeyboardInterrupt);
    else if (status)
        (void)raise_error(&err);
    return !self.interrupted && !status;
}

typedef struct session_call {
    plait_status (*function)(plait_session *, plait_error *);
    plait_session *session;
} session_call;

static plait_status call_session(void *context, plait_error *err)
{
    const session_call *call = context;
    return call->function(call->session, err);
}

bool call_interruptibly(plait_status (*function)(plait_session *, plait_error *),
                        plait_session *session)
{
    return work_interruptibly(call_session, &(session_call){ function, session }, session);
}
