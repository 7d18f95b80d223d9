/* A module, lowered: what can be settled without knowing any shape. Each subgraph becomes a routine
 * with its calls and composites inlined, its resources numbered and its dead code gone. */
#ifndef PASSES_ROUTINE_H
#define PASSES_ROUTINE_H

#include "config/config.h"

enum { NO_STATE = -1, UNMAPPED = -1 };

/* Where the last draft to use something keeps its value for it. */
typedef struct draft_link {
    uint64_t serial;
    struct draft_value *value;
} draft_link;

typedef struct routine_tensor {
    const plait_tensor *declared;
    /* Its shape and value, if no input can change them. Folding sets it, once, with the lock held.
     */
    const plait_tensor *fixed;
    int32_t state;    /* For a variable tensor, its position in lowering.states. */
    int32_t last_use; /* A node's position, the node count for an output, or -1. */
    int32_t twin;     /* For a 16-bit float: the tensor that holds it as float32, or 0. */
    draft_link link;
} routine_tensor;

typedef struct routine_node {
    const ir_node *source;
    int32_t graph, index; /* Where the source is, or the operator that was decomposed into it. */
    int32_t position;     /* Of the operator in the routine's own subgraph that it stands for. */
    config_rule rule;
    ir_list in, out, intermediate; /* Of the routine's tensors. */
} routine_node;

/* Its first tensors are its inputs, in order. */
typedef struct routine {
    int32_t graph, tensor_count, node_count;
    routine_tensor *tensors;
    routine_node *nodes;
    ir_list in, out;
    ir_list initialisers; /* The subgraphs of its CALL_ONCE operators. */
    int32_t *changed_in;  /* For each input, the state in which a node changes it, or NO_STATE. */
    int32_t most_operands;

    /* What a variant, which has other outputs, is made from. */
    struct routine *original; /* Itself, unless it is a variant. */
    int32_t lowered_count;
    const routine_node *lowered_nodes; /* With the dead ones. */
    const int32_t *tensor_of; /* For each tensor of the subgraph, the routine's or UNMAPPED. */

    /* The planner's, used with its lock held. */
    struct stage **cached; /* By cursor_slot: a list with the latest used first. */
    bool surveyed;         /* It is known to lack no operator. */
} routine;

typedef enum state_kind {
    STATE_TENSOR,   /* A variable tensor. */
    STATE_RESOURCE, /* A resource variable, which has no shape until it is assigned. */
    STATE_TABLE,    /* A hash table's keys. The next state is its values. */
    STATE_TABLE_VALUES,
} state_kind;

typedef struct state_def {
    state_kind kind;
    const plait_tensor *declared; /* The variable tensor, or the handle. */
    draft_link link;
} state_def;

/* A resource tensor's value is a position in `states`, as an int32_t. */
typedef struct lowering {
    arena arena;
    const ir_module *module;
    const config *config;
    routine **routines; /* By subgraph. NULL for one that is only ever inlined. */
    int32_t state_count;
    state_def *states;
    uint64_t last_constant_id, last_draft_serial;
    size_t folded_bytes;
    struct forest *lasting; /* The records of lasting.c; or NULL. */
} lowering;

/* Fills a zeroed lowering from a verified module. The caller releases its arena, even on failure.
 */
plait_status lower_module(lowering *self, const ir_module *module, const config *settings,
                          plait_error *err);

/* Fills `variant` with a routine like `original`, whose outputs are the `chosen` tensors of the
 * subgraph. Its memory is `pool`'s. */
plait_status routine_make_variant(routine *variant, routine *original, const ir_graph *graph,
                                  ir_list chosen, arena *pool, plait_error *err);

/* Also sets each tensor's last_use. */
void routine_remove_dead_nodes(routine *self);

static inline bool routine_holds_handle(const routine *self, int32_t tensor)
{
    return self->tensors[tensor].declared->dtype == PLAIT_RESOURCE;
}

/* Whether `op` changes its input in place. */
bool op_changes_input(plait_op op, int32_t input);

#endif
