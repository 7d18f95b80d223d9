/* Running checks in a child process, so that whatever one does, the rest still run. */
#ifndef KIT_ISOLATE_H
#define KIT_ISOLATE_H

#include "kit/kit.h"

typedef struct kit_outcome {
    kit_verdict verdict;
    plait_error err;
} kit_outcome;

typedef struct kit_checks {
    size_t count;
    void *context;
    /* In a child, in order. After a crash, a new child goes on from the next index. */
    void (*run)(void *context, size_t index, kit_outcome *outcome);
    /* In the caller. Printing, an exit, a signal and a hang each arrive as a failure. */
    void (*report)(void *context, size_t index, const kit_outcome *outcome);
} kit_checks;

plait_status kit_run_isolated(const kit_checks *checks, plait_error *err);

#endif
