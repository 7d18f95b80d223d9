/* The objects of plait.h. */
#ifndef API_OBJECTS_H
#define API_OBJECTS_H

#include "base/async_worker.h"
#include "base/text.h"
#include "exec/runner.h"

#include <plait/inspect.h>

#include <stdatomic.h>

/* Public functions take a NULL `err`, and nothing behind them does. */
#define ENSURE_ERROR(err)    \
    plait_error err##_spare; \
    (err) = (err) ? (err) : &err##_spare

struct plait_model {
    atomic_size_t references;
    config config;
    ir_module module;
    planner planner;
};

struct plait_buffer {
    plait_model *model;
    void *data; /* For the backends that cannot use the mirror. */
    size_t bytes;
    mirror mirror; /* If it has memory, the value is there between runs. */
};

/* An input or an output. */
typedef struct port {
    plait_tensor tensor;
    const plait_tensor *declared;
    const char *name;
    void *bound; /* The caller's buffer, or NULL. */
    size_t bound_bytes;
    plait_buffer *attached; /* If `bound` is its data. */
    bool offered;           /* An output goes to that buffer only if it can be written there. */
    buffer own;             /* An input's. */
    const void *result;     /* An output's, after a run. */
    /* An input's shape as plait_session_resize last gave it, and before plait_session_fit. */
    live_tensor asked, earlier;
} port;

/* A signature, or the main subgraph, in one session. */
typedef struct entry_point {
    machine *owner;
    const ir_graph *graph;
    const ir_signature *signature; /* NULL for a main subgraph that has none. */
    frame *frame;                  /* Its arena holds the outputs. */
    port *inputs, *outputs;
    size_t input_count, output_count;
    bool prepared;
    bool rebound; /* A binding has changed since the outputs' buffers were lent to the frame. */
} entry_point;

struct plait_session {
    machine machine;
    plait_model *model;
    entry_point *entries; /* Each signature, then the main subgraph. Filled when first chosen. */
    entry_point *entry;
    runner *steady; /* If not NULL, running it again is all that the next run has to do. */

    bool started; /* A run that plait_session_start began has yet to be awaited. */
    async_worker async;
    plait_status started_status;
    plait_error started_error;
};

plait_status entry_open(plait_session *session, entry_point *self, const ir_signature *signature,
                        plait_error *err);
/* Gives it a new frame and outputs: the `chosen` tensors, or with none the subgraph's own. */
plait_status entry_choose_outputs(entry_point *self, ir_list chosen, plait_error *err);
/* The shape must be valid. */
void port_resize(plait_session *session, port *resized, int32_t rank, const int32_t *dim);
/* A zeroed buffer, if the input has none. */
plait_status port_own_buffer(plait_session *session, port *input, plait_error *err);

#endif
