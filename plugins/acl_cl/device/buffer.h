/* Buffers that outlive a run: plait's own, and those that it imports from the application. */
#ifndef ACL_CL_BUFFER_H
#define ACL_CL_BUFFER_H

#include "acl_cl/device/device.h"

typedef cl_int CL_API_CALL buffer_hand_over(cl_command_queue queue, cl_uint count,
                                            const cl_mem *buffers, cl_uint waits,
                                            const cl_event *after, cl_event *event);

struct plait_device_buffer {
    const plait_device *device;
    cl_mem memory;
    bool readable, writable;             /* By kernels. */
    buffer_hand_over *acquire, *give_up; /* NULL unless it is another API's between uses. */
};

extern const plait_buffer_calls buffer_calls;

/* Every command that uses a buffer must lie between these two on its queue. */
cl_int buffer_acquire(const plait_device_buffer *buffer, cl_command_queue queue);
cl_int buffer_give_up(const plait_device_buffer *buffer, cl_command_queue queue);

#endif
