/* Numbering the variables and tables of a module while it is lowered. */
#ifndef PASSES_STATES_H
#define PASSES_STATES_H

#include "passes/routine.h"

typedef struct state_names {
    lowering *lowered;
    void *tree; /* For the caller to give to tree_forget. */
    int32_t capacity;
} state_names;

/* Each gives the same state for the same thing, from whichever subgraph it is named. */
plait_status state_of_tensor(state_names *names, const plait_tensor *variable, int32_t *state,
                             plait_error *err);
/* For VAR_HANDLE and HASHTABLE. */
plait_status state_of_handle(state_names *names, const ir_node *node, const plait_tensor *handle,
                             int32_t *state, plait_error *err);
/* A resource variable that nothing else can name. */
plait_status state_unnamed(state_names *names, const plait_tensor *like, int32_t *state,
                           plait_error *err);

/* A constant resource tensor that refers to `state`, or NULL if out of memory. */
const plait_tensor *state_handle(lowering *lowered, int32_t state);

#endif
