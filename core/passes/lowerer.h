/* One routine under construction. Each function that adds a tensor sets `index` to its position. */
#ifndef PASSES_LOWERER_H
#define PASSES_LOWERER_H

#include "passes/states.h"

typedef struct lowerer {
    lowering *lowered;
    state_names *names;
    uint64_t *budget; /* How many more operators the module may expand to. */
    routine *routine;
    size_t tensor_room, node_room, initialiser_room;
} lowerer;

/* Makes the subgraph's routine, empty. */
plait_status lowerer_begin(lowerer *self, int32_t graph, plait_error *err);

plait_status lowerer_add_tensor(lowerer *self, const plait_tensor *declared, int32_t *index,
                                plait_error *err);
/* For a tensor that is read with nothing having written it: a variable, a constant, or empty. */
plait_status lowerer_add_source(lowerer *self, const plait_tensor *declared, int32_t *index,
                                plait_error *err);
plait_status lowerer_add_handle(lowerer *self, int32_t state, int32_t *index, plait_error *err);

plait_status lowerer_add_node(lowerer *self, const routine_node *node, plait_error *err);
/* Adds a node of one input and one result that is no operator of the file. */
plait_status lowerer_add_unary(lowerer *self, const routine_node *beside, const ir_node *source,
                               int32_t from, int32_t to, plait_error *err);
/* Adds an assignment or a read of `handle` that is no operator of the file. */
plait_status lowerer_add_access(lowerer *self, const routine_node *beside, plait_op op,
                                int32_t handle, int32_t value, plait_error *err);
plait_status lowerer_add_initialiser(lowerer *self, int32_t graph, plait_error *err);

/* Gives the node a variable in place of an input that it changes and that is none. A constant is
 * that variable's first value. Anything else is assigned to it on every run. */
plait_status lowerer_make_variable(lowerer *self, routine_node *node, int32_t *input,
                                   plait_error *err);

/* Gives a float product float weights in place of those that have a zero point. */
plait_status lowerer_dequantise_offset_weights(lowerer *self, routine_node *node, plait_error *err);
/* Turns a join that replaces one item of a list into a DYNAMIC_UPDATE_SLICE. */
plait_status lowerer_find_list_update(lowerer *self, routine_node *node, plait_error *err);
/* As lowerer_add_node, but arithmetic on 16-bit floats is put between casts. */
plait_status lowerer_add_in_float32(lowerer *self, const routine_node *node, plait_error *err);

#endif
