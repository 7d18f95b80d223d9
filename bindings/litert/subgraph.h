/* The tensors of one subgraph, as LiteRT shows them, and its runs.
 *
 * A program holds on to the data of inputs and outputs, so that lies in memory of our own, which
 * each run lends to the session. A program may also point a tensor at memory of its own. */
#ifndef LITERT_SUBGRAPH_H
#define LITERT_SUBGRAPH_H

#include "base/arena.h"
#include "tensor.h"

#include <plait/plait.h>

/* The session that an interpreter's subgraphs share. */
typedef struct engine {
    plait_session *session;
    const struct subgraph *selected; /* NULL if not known. */
    bool has_run;
} engine;

typedef struct slot {
    TfLiteTensor tensor; /* Filled in when first needed. */
    block own;           /* The data; for a string input, its plait_strings. */
    size_t custom_bytes;
    bool is_input, is_result;
} slot;

typedef struct index_list {
    int *at;
    size_t count;
} index_list;

typedef struct subgraph {
    engine *engine;
    arena *arena;
    const plait_model *model;
    size_t number;
    const char *key; /* Of a signature that runs it, or NULL for the main one. */
    slot *slots;
    size_t slot_count;
    index_list inputs, outputs, variables;
    index_list results; /* The session's outputs: `outputs`, then any that are preserved. */
    bool has_chosen_results, was_resized, is_allocated;
} subgraph;

/* `self` has its members up to `key` set. The arena frees all that it then takes. */
plait_status subgraph_open(subgraph *self, plait_error *err);
/* `tensor` becomes NULL for an index that there is not. */
plait_status subgraph_tensor(subgraph *self, int index, TfLiteTensor **tensor, plait_error *err);
plait_status subgraph_set_outputs(subgraph *self, index_list outputs, bool preserve_all,
                                  plait_error *err);
/* Only an input or a variable changes. Other shapes follow from theirs. */
plait_status subgraph_resize(subgraph *self, int index, const int *dims, int rank, bool strict,
                             plait_error *err);
plait_status subgraph_lend(subgraph *self, int index, const TfLiteCustomAllocation *memory,
                           int64_t flags, plait_error *err);
plait_status subgraph_allocate(subgraph *self, plait_error *err);
plait_status subgraph_reset_variables(subgraph *self, plait_error *err);

/* Brings a fresh session to where the engine's is, but for resource variables and tables. */
plait_status subgraph_copy_to(const subgraph *self, plait_session *fresh, plait_error *err);
/* Points the variables into the engine's session. */
plait_status subgraph_find_variables(subgraph *self, plait_error *err);

static inline plait_status subgraph_select(const subgraph *self, plait_error *err)
{
    if (self->engine->selected != self)
        PLAIT_TRY(plait_session_select(self->engine->session, self->key, err));
    self->engine->selected = self;
    return PLAIT_OK;
}

/* invoke.c */
plait_status subgraph_invoke(subgraph *self, plait_error *err);
/* Gives an input or an output memory for its present shape. */
plait_status slot_give_memory(slot *self, plait_error *err);

#endif
