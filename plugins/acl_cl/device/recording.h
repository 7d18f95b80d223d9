/* Launches that a driver has recorded, so that one call queues them all. */
#ifndef ACL_CL_RECORDING_H
#define ACL_CL_RECORDING_H

#include "acl_cl/device/device.h"

typedef struct ocl_launch {
    cl_kernel kernel;
    size_t offset, items, group_size;
} ocl_launch;

/* `event` may be NULL. */
cl_int launch_enqueue(const ocl_launch *launch, cl_command_queue queue, cl_event *event);

typedef struct recording recording;

bool recording_is_offered(const plait_device *device);
/* It keeps the kernels' arguments as they are now, and replays to `queue`. NULL if the driver fails
 * to make it, which costs only time. `pool` owns it. */
recording *recording_new(arena *pool, const plait_device *device, cl_command_queue queue,
                         const ocl_launch *launches, size_t count);
/* Unless it succeeds, nothing has been queued. */
bool recording_replay(const recording *self);

#endif
