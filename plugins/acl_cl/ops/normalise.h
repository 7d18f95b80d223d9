/* The arithmetic of a norm, apart from its loops. */
#ifndef ACL_CL_NORMALISE_H
#define ACL_CL_NORMALISE_H

#include "acl_cl/ops/op.h"

/* From the sum of the squares of a row's `length` centred elements. */
kw_value norm_factor(kw_writer *kw, const plait_node *node, kw_value squares, size_t length);
/* The result at `at`. A quad must lie along the channels, in one row. */
kw_value normalised(kw_writer *kw, const plait_node *node, kw_index at, int lanes, kw_value centre,
                    kw_value factor);

#endif
