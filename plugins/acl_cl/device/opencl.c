#include "acl_cl/device/opencl.h"

#include "acl_cl/device/fork.h"
#include "base/number.h"

#define NAMED(code) code, #code
static const struct failure {
    cl_int code;
    const char *name;
    plait_status status;
} failures[] = {
    { NAMED(CL_DEVICE_NOT_AVAILABLE), PLAIT_DEVICE_ERROR },
    { NAMED(CL_COMPILER_NOT_AVAILABLE), PLAIT_UNSUPPORTED },
    { NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE), PLAIT_NO_MEMORY },
    { NAMED(CL_OUT_OF_RESOURCES), PLAIT_DEVICE_ERROR },
    { NAMED(CL_OUT_OF_HOST_MEMORY), PLAIT_NO_MEMORY },
    { NAMED(CL_BUILD_PROGRAM_FAILURE), PLAIT_UNSUPPORTED },
    { NAMED(CL_INVALID_BUFFER_SIZE), PLAIT_UNSUPPORTED },
    { NAMED(CL_INVALID_COMMAND_QUEUE), PLAIT_DEVICE_ERROR },
    { NAMED(CL_INVALID_WORK_GROUP_SIZE), PLAIT_DEVICE_ERROR },
};

plait_status ocl_check(cl_int code, const char *doing, plait_error *err)
{
    if (code == CL_SUCCESS)
        return PLAIT_OK;
    for (size_t i = 0; i < COUNT_OF(failures); i++)
        if (failures[i].code == code)
            return plait_fail(err, failures[i].status, "OpenCL failed to %s: %s", doing,
                              failures[i].name);
    return plait_fail(err, PLAIT_DEVICE_ERROR, "OpenCL failed to %s: error %d", doing, code);
}

static void release_context(void *context)
{
    if (!fork_lost_driver())
        (void)clReleaseContext(context);
}

static void release_program(void *program)
{
    if (!fork_lost_driver())
        (void)clReleaseProgram(program);
}

static void release_queue(void *queue)
{
    if (!fork_lost_driver())
        (void)clReleaseCommandQueue(queue);
}

static void release_kernel(void *kernel)
{
    if (!fork_lost_driver())
        (void)clReleaseKernel(kernel);
}

void ocl_release_buffer(void *buffer)
{
    if (!fork_lost_driver())
        (void)clReleaseMemObject(buffer);
}

plait_status ocl_own_context(arena *pool, cl_context context, cl_int code, plait_error *err)
{
    PLAIT_TRY(ocl_check(code, "create a context", err));
    return arena_adopt(pool, context, release_context, err);
}

plait_status ocl_own_program(arena *pool, cl_program program, cl_int code, plait_error *err)
{
    PLAIT_TRY(ocl_check(code, "create a program", err));
    return arena_adopt(pool, program, release_program, err);
}

plait_status ocl_new_queue(arena *pool, cl_context context, cl_device_id device,
                           cl_command_queue_properties properties, cl_command_queue *queue,
                           plait_error *err)
{
    cl_int code;
    cl_command_queue made = clCreateCommandQueue(context, device, properties, &code);
    PLAIT_TRY(ocl_check(code, "create a queue", err));
    PLAIT_TRY(arena_adopt(pool, made, release_queue, err));
    *queue = made;
    return PLAIT_OK;
}

plait_status ocl_new_buffer(arena *pool, cl_context context, size_t bytes, cl_mem *buffer,
                            plait_error *err)
{
    cl_int code;
    *buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    PLAIT_TRY(ocl_check(code, "create a buffer", err));
    return arena_adopt(pool, *buffer, ocl_release_buffer, err);
}

plait_status ocl_new_image(arena *pool, cl_context context, cl_mem buffer, kw_image view,
                           cl_mem *image, plait_error *err)
{
    static const cl_channel_type channels[PLAIT_DTYPE_COUNT] = {
        [PLAIT_F32] = CL_FLOAT,        [PLAIT_F16] = CL_HALF_FLOAT,   [PLAIT_I8] = CL_SIGNED_INT8,
        [PLAIT_U8] = CL_UNSIGNED_INT8, [PLAIT_I16] = CL_SIGNED_INT16, [PLAIT_I32] = CL_SIGNED_INT32,
    };
    const cl_image_format format = { CL_RGBA, channels[view.dtype] };
    const cl_image_desc shape = { .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER,
                                  .image_width = view.quads,
                                  .buffer = buffer };
    cl_int code;
    *image = clCreateImage(context, CL_MEM_READ_ONLY, &format, &shape, NULL, &code);
    PLAIT_TRY(ocl_check(code, "create an image", err));
    return arena_adopt(pool, *image, ocl_release_buffer, err);
}

plait_status ocl_new_kernel(arena *pool, cl_program program, const char *name, cl_kernel *kernel,
                            plait_error *err)
{
    cl_int code;
    *kernel = clCreateKernel(program, name, &code);
    PLAIT_TRY(ocl_check(code, "create a kernel", err));
    return arena_adopt(pool, *kernel, release_kernel, err);
}

plait_status ocl_set_buffer(cl_kernel kernel, cl_uint argument, cl_mem buffer, plait_error *err)
{
    return ocl_check(clSetKernelArg(kernel, argument, sizeof(cl_mem), &buffer), "bind a buffer",
                     err);
}

/* clFinish need not tell of a command that failed, but waiting for an event must. */
cl_int ocl_await(cl_command_queue queue)
{
    cl_event done;
    cl_int code = clEnqueueMarkerWithWaitList(queue, 0, NULL, &done);
    if (code == CL_SUCCESS) {
        code = clWaitForEvents(1, &done);
        (void)clReleaseEvent(done);
    }
    if (code != CL_SUCCESS)
        (void)clFinish(queue);
    return code;
}
