/* The kinds of device, and what OpenCL cannot be asked about each. */
#ifndef ACL_CL_FAMILY_H
#define ACL_CL_FAMILY_H

#include "acl_cl/writer/target.h"

typedef enum family_code {
    FAMILY_DESKTOP, /* A GPU with memory of its own. */
    FAMILY_MALI,
    FAMILY_ADRENO,
    FAMILY_INTEGRATED, /* Any other GPU. */
    FAMILY_CPU,
    FAMILY_COUNT,
} family_code;

typedef struct family {
    const char *name;
    const char *vendor; /* CL_DEVICE_VENDOR, if that tells. */
    kw_unit unit;
    size_t registers;      /* Of a work-item. */
    size_t group_size;     /* One that kernels allow even when they use all of those. */
    size_t emulated_share; /* kw_limits.least_share, where local memory is not real. */
    double megahertz;      /* For drivers that report 1 or so. */
    double watchdog_seconds;
    size_t
        flush_launches; /* The most that wait for a flush. 0 if the driver starts them unasked. */
    bool prefers_images, quick_mad24, plain_compiler, lacks_fma, lacks_doubles;
} family;

const family *family_at(family_code code);
const family *family_of(const char *vendor, bool is_gpu, bool shares_host_memory);

#endif
