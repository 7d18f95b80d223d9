/* Every tensor of a stage, as the reference computes it from the nodes as they were written. */
#ifndef CHECK_TRUTH_H
#define CHECK_TRUTH_H

#include "exec/machine.h"

/* A variable, around one node that uses it. */
typedef struct snapshot {
    void *before, *after;
} snapshot;

typedef struct truth {
    arena arena;
    machine *machine;
    const stage *stage;
    void **values; /* By tensor.index. NULL for a constant, or if the reference cannot tell. */
    snapshot **variables; /* By draft_node.number, then by input. NULL for a node that uses none. */
} truth;

/* `self` has its machine and stage set, and that stage is about to run in `within`. Nothing of the
 * session changes. The caller releases the arena, after a failure too. */
plait_status truth_compute(truth *self, const frame *within, plait_error *err);

/* Compiles the nodes for `on` and runs them once. `find` gives the memory of each bound tensor, or
 * NULL if there is none, in which case nothing runs and the status is PLAIT_UNSUPPORTED. */
plait_status truth_run(truth *self, backend *on, const program_source *source,
                       void *(*find)(void *context, const plait_tensor *tensor), void *context,
                       plait_error *err);

#endif
