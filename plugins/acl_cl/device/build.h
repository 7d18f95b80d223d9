/* Turning kernel source into programs, through the disk cache. */
#ifndef ACL_CL_BUILD_H
#define ACL_CL_BUILD_H

#include "acl_cl/device/device.h"

enum { MAX_BUILD_UNITS = 8 };

typedef struct build_unit {
    const char *source;
    cl_program program;
} build_unit;

/* Builds the units side by side, and gives their programs to `pool`. Source that the driver rejects
 * is PLAIT_UNSUPPORTED, with the start of its log. */
plait_status build_programs(const plait_device *device, arena *pool, build_unit *units,
                            size_t count, bool use_cache, plait_error *err);

#endif
