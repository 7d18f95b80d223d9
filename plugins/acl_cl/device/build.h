/* Turning kernel source into programs, through the disk cache. */
#ifndef ACL_CL_BUILD_H
#define ACL_CL_BUILD_H

#include "acl_cl/device/device.h"

typedef struct build_unit {
    const char *source;
    cl_program program;
    bool was_cached;
    cl_int outcome;
} build_unit;

/* Builds each unit's source, several at once, and gives the programs to `pool`. Source that the
 * driver rejects is PLAIT_UNSUPPORTED, with the start of its log. */
plait_status build_programs(const plait_device *device, arena *pool, build_unit *units,
                            size_t count, bool use_cache, plait_error *err);

#endif
