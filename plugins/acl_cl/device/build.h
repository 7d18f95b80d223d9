/* Turning kernel source into a program, through the disk cache. */
#ifndef ACL_CL_BUILD_H
#define ACL_CL_BUILD_H

#include "acl_cl/device/device.h"

/* `pool` owns the program. Source that the driver rejects is PLAIT_UNSUPPORTED, with the start of
 * its log. */
plait_status build_program(const plait_device *device, arena *pool, const char *source,
                           bool use_cache, cl_program *program, plait_error *err);

#endif
