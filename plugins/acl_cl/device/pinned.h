/* Host memory that the driver has locked in place. A GPU with memory of its own copies it without
 * the CPU's help, and one that shares the host's memory works in it. */
#ifndef ACL_CL_PINNED_H
#define ACL_CL_PINNED_H

#include "acl_cl/device/device.h"

/* The plugin's `allocate` and `deallocate`. */
void *pinned_allocate(plait_device *device, size_t bytes);
void pinned_deallocate(plait_device *device, void *memory);
/* Whether it lies in memory that pinned_allocate gave for this device. */
bool pinned_holds(const plait_device *device, const void *address);

/* Hands the device a tensor that fills one allocation, once `queue` gets that far, and returns its
 * buffer. NULL means that the tensor must be copied instead. */
cl_mem pinned_lend(const plait_device *device, cl_command_queue queue, const void *tensor,
                   size_t bytes);
/* Must follow, on the same queue. If it fails, that memory is copied from then on. */
cl_int pinned_recall(cl_command_queue queue, const void *tensor);
/* After a recall that succeeded, once the queue has finished. */
void pinned_end_loan(const void *tensor);

/* For pthread_atfork. The child gets ordinary memory in place of all that was pinned. */
void pinned_lock(void);
void pinned_unlock(void);
void pinned_enter_child(void);

#endif
