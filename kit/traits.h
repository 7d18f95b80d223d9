/* What the kit knows of each operator: the usual type of its result, and how exact it must be. */
#ifndef KIT_TRAITS_H
#define KIT_TRAITS_H

#include "kit/random.h"

kit_tensor *kit_usual_result(kit_graph *graph, plait_op op, const kit_tensor *first_input);

/* The special inputs of which all backends must make the same. */
kit_special_kind kit_special_kind_of(const kit_graph *graph, plait_op op);

/* How far from the reference a right backend may put `result`, in stored units, over and above
 * what it inherits from errors in the node's inputs. */
double kit_own_error(const kit_node *node, const kit_tensor *result, kit_precision precision);

#endif
