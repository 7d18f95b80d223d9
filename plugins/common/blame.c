#include "common/blame.h"

#include "semantics/op_name.h"

const char *blame_op_name(plait_op op)
{
    return op_name_of(op);
}

plait_status blame_node(const plait_node *node, plait_error *err)
{
    return plait_context(err, "operator %d (%s)", node->index, blame_op_name(node->op));
}
