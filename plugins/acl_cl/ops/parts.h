#ifndef ACL_CL_PARTS_H
#define ACL_CL_PARTS_H

#include "acl_cl/ops/op.h"
#include "common/movement.h"

/* Whether a CONCATENATION does more to this part than copy it. */
bool join_rescales(const plait_node *node, const plait_tensor *part);

#endif
