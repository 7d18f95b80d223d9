/* Writing the kernels of a fused partition. */
#ifndef ACL_CL_KERNELS_H
#define ACL_CL_KERNELS_H

#include "acl_cl/fusion/groups.h"

typedef struct written_kernel {
    kw_kernel code;
    const char *stem;  /* For the name of its function. */
    const char *label; /* For people. */
    tuning_entry
        *entry; /* If its time decides something. It lasts only as long as the tuning cache. */
} written_kernel;

typedef struct kernel_list {
    written_kernel *kernels; /* In the order that they run. */
    size_t count;
    kw_context context;
    size_t tensor_count; /* Workspaces included. */
    /* By bound tensor: the input whose values it must hold before the kernels run, or NULL. */
    const plait_tensor **updated;
} kernel_list;

plait_status write_kernels(arena *pool, const fusion_input *input, kernel_list *list,
                           plait_error *err);

#endif
