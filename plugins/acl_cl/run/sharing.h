/* Which launches run the same function. Building one takes NVIDIA's driver a tenth of a second, so
 * where there would be many, kernels that differ only in some numbers take those as arguments. */
#ifndef ACL_CL_SHARING_H
#define ACL_CL_SHARING_H

#include "acl_cl/fusion/kernels.h"

enum { MOST_NUMBERS = 16 };

typedef struct shared_kernel {
    size_t original;  /* The first kernel with the same function. */
    const char *text; /* As kw_kernel.text. */
    /* The arguments that follow the kernel's buffers. */
    int32_t numbers[MOST_NUMBERS];
    size_t number_count;
} shared_kernel;

/* Gives one for each kernel. */
plait_status share_kernels(arena *pool, const kernel_list *list, shared_kernel **shared,
                           plait_error *err);

#endif
