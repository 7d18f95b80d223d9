/* The OpenCL 1.2 interface, with its error codes as plait errors. */
#ifndef ACL_CL_OPENCL_H
#define ACL_CL_OPENCL_H

#include "acl_cl/device/library.h"
#include "acl_cl/writer/writer.h"

/* `doing` completes "OpenCL failed to ...". */
plait_status ocl_check(cl_int code, const char *doing, plait_error *err);

/* Each gives a new object to an arena, or reports the `code` that came with it. */
plait_status ocl_own_context(arena *pool, cl_context context, cl_int code, plait_error *err);
plait_status ocl_own_program(arena *pool, cl_program program, cl_int code, plait_error *err);

plait_status ocl_new_queue(arena *pool, cl_context context, cl_device_id device,
                           cl_command_queue_properties properties, cl_command_queue *queue,
                           plait_error *err);
plait_status ocl_new_buffer(arena *pool, cl_context context, size_t bytes, cl_mem *buffer,
                            plait_error *err);
/* It has no memory of its own. */
plait_status ocl_new_image(arena *pool, cl_context context, cl_mem buffer, kw_image view,
                           cl_mem *image, plait_error *err);
plait_status ocl_new_kernel(arena *pool, cl_program program, const char *name, cl_kernel *kernel,
                            plait_error *err);

plait_status ocl_set_buffer(cl_kernel kernel, cl_uint argument, cl_mem buffer, plait_error *err);
/* Waits for all that has been queued, and tells if any of it failed. */
cl_int ocl_await(cl_command_queue queue);

void ocl_release_buffer(void *buffer);

#endif
