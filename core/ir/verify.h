/* What must hold of a module before anything else reads it. Operators' own rules need shapes, and
 * are checked when a subgraph is specialised. */
#ifndef IR_VERIFY_H
#define IR_VERIFY_H

#include "ir/module.h"

/* Afterwards indices are in range, constants fill their shapes, each tensor has one source and is
 * read only after it, control flow and resources are well typed, and no subgraph calls itself. */
plait_status verify_module(const ir_module *module, uint64_t max_nodes, uint64_t max_nesting,
                           plait_error *err);
/* The part of that which concerns control flow and resources, for one node and for the whole. */
plait_status verify_control_node(const ir_module *module, const ir_graph *graph,
                                 const ir_node *node, plait_error *err);
plait_status verify_nesting(const ir_module *module, uint64_t max_nesting, plait_error *err);

/* Whether the operator is control flow or uses a resource. */
bool ir_is_control(plait_op op);
/* How many entries of attrs.subgraph an operator uses. */
int32_t ir_subgraph_count(plait_op op);

/* Puts a node's position, operator and result before the message in `err`. */
plait_status ir_blame_node(const ir_module *module, int32_t graph, int32_t index, plait_error *err);

#endif
