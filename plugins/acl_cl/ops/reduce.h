#ifndef ACL_CL_REDUCE_H
#define ACL_CL_REDUCE_H

#include "acl_cl/ops/op.h"

/* A reduction's result, from the total of `length` terms less their zero point. */
kw_value reduction_result(kw_writer *kw, const plait_node *node, kw_value total, size_t length);

#endif
