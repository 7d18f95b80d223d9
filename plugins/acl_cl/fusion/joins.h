/* Concatenations that copy nothing, because each part is stored where the whole needs it. Joins of
 * the same parts, or of one another, as in a dense block, share the widest one's memory. */
#ifndef ACL_CL_JOINS_H
#define ACL_CL_JOINS_H

#include "acl_cl/fusion/readers.h"
#include "acl_cl/writer/sampler.h"

/* Sets each source's `home`, and the `formula` of a join that is in place. */
void place_joins(const plait_partition *partition, const tensor_use *uses, kw_source *sources);

#endif
