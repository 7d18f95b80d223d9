/* Dynamic fusion: dividing a partition into groups of nodes that are each one kernel, or part of
 * one.
 *
 * A group has one leader, whose loops it uses. An elementwise node joins the last group that it
 * depends on, as part of its epilogue, if it has as many elements as that group's result. Cheap
 * nodes that join no group are inlined into the prologue of whatever reads them. */
#ifndef ACL_CL_GROUPS_H
#define ACL_CL_GROUPS_H

#include "acl_cl/fusion/sites.h"
#include "acl_cl/ops/op.h"

enum { GROUP_MAX_MEMBERS = 24, MAX_EPILOGUE_SIZE = 2 * GROUP_MAX_MEMBERS };
/* A launch costs about as much as this many elementwise operators on each compute unit. */
enum { LAUNCH_COST = 32768 };

typedef struct group {
    int32_t leader;
    const plait_node *node; /* The leader. */
    const ocl_op *op;
    const site *site; /* If the leader belongs to one. */
    const plait_tensor *result;
    const plait_tensor *stored[GROUP_MAX_MEMBERS + 1];
    size_t stored_count;
    size_t epilogue_size;
    const plait_tensor *workspace;
    bool by_winograd;
    /* Matrix products of one tensor are siblings, which follow each other and run as one kernel. */
    int32_t first_sibling;
    size_t sibling_count; /* 1 for a group that has none. */
    int32_t others_need;  /* The last group that anything but the leader's first input needs. */
} group;

typedef struct fusion {
    group *groups; /* In the order that they run. */
    size_t group_count;
    kw_source *sources; /* For the partition's tensors, and then the workspaces. */
    size_t tensor_count;
} fusion;

/* A partition, and what is known about it before it is fused. */
typedef struct fusion_input {
    const plait_partition *partition;
    const tensor_use *uses;
    site_list sites;
    tuning_cache *cache;
} fusion_input;

plait_status fuse(arena *pool, const fusion_input *input, fusion *result, plait_error *err);

#endif
