/* Packing constants and putting them on the device. */
#ifndef ACL_CL_CONSTANTS_H
#define ACL_CL_CONSTANTS_H

#include "acl_cl/device/device.h"

/* The buffer is shared with the model's other programs, and `weights` holds it. */
plait_status constant_buffer(const plait_device *device, plait_weights *weights,
                             const kw_constant *constant, cl_mem *buffer, plait_error *err);

#endif
