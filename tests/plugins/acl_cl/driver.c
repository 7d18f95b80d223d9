#include "plugins/acl_cl/driver.h"

#define CL_TARGET_OPENCL_VERSION 120
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop

#include <dlfcn.h>

test_driver driver;

#define REAL(name) ((__typeof__(name) *)dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

static bool fails(void)
{
    return ++driver.calls == driver.failing_call;
}

static void *refuse(cl_int *code, cl_int why)
{
    *code = why;
    return NULL;
}

static void *count(void *object)
{
    driver.live_objects += object != NULL;
    return object;
}

/* Each takes a function's parameters, and then their names. */
#define CALL(name, parameters, ...)                                     \
    cl_int name parameters                                              \
    {                                                                   \
        return fails() ? CL_OUT_OF_RESOURCES : REAL(name)(__VA_ARGS__); \
    }
#define CREATE_OR_REFUSE(name, ...) \
    (fails() ? refuse(code, CL_OUT_OF_HOST_MEMORY) : count(REAL(name)(__VA_ARGS__, code)))
#define CREATE(type, name, parameters, ...)         \
    type name parameters                            \
    {                                               \
        return CREATE_OR_REFUSE(name, __VA_ARGS__); \
    }
#define RELEASE(name, type, object) \
    cl_int name(type object)        \
    {                               \
        driver.live_objects--;      \
        return REAL(name)(object);  \
    }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
// clang-format off
CALL(clGetPlatformIDs, (cl_uint a, cl_platform_id *b, cl_uint *c), a, b, c)
CALL(clGetDeviceIDs, (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id *d, cl_uint *e),
     a, b, c, d, e)
CALL(clGetProgramBuildInfo, (cl_program a, cl_device_id b, cl_program_build_info c, size_t d,
     void *e, size_t *f), a, b, c, d, e, f)
CALL(clEnqueueUnmapMemObject, (cl_command_queue a, cl_mem b, void *c, cl_uint d, const cl_event *e,
     cl_event *f), a, b, c, d, e, f)
CALL(clGetDeviceInfo, (cl_device_id a, cl_device_info b, size_t c, void *d, size_t *e), a, b, c, d, e)
CALL(clGetProgramInfo, (cl_program a, cl_program_info b, size_t c, void *d, size_t *e), a, b, c, d, e)
CALL(clGetEventProfilingInfo, (cl_event a, cl_profiling_info b, size_t c, void *d, size_t *e),
     a, b, c, d, e)
CALL(clBuildProgram, (cl_program a, cl_uint b, const cl_device_id *c, const char *d,
     void (*e)(cl_program, void *), void *f), a, b, c, d, e, f)
CALL(clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), a, b, c, d)
CALL(clEnqueueWriteBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e,
     const void *f, cl_uint g, const cl_event *h, cl_event *i), a, b, c, d, e, f, g, h, i)
CALL(clEnqueueReadBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, void *f,
     cl_uint g, const cl_event *h, cl_event *i), a, b, c, d, e, f, g, h, i)
CALL(clFlush, (cl_command_queue a), a)

CREATE(cl_context, clCreateContext, (const cl_context_properties *a, cl_uint b,
       const cl_device_id *c, void (*d)(const char *, const void *, size_t, void *), void *e,
       cl_int *code), a, b, c, d, e)
CREATE(cl_command_queue, clCreateCommandQueue, (cl_context a, cl_device_id b,
       cl_command_queue_properties c, cl_int *code), a, b, c)
CREATE(cl_mem, clCreateBuffer, (cl_context a, cl_mem_flags b, size_t c, void *d, cl_int *code),
       a, b, c, d)
CREATE(cl_mem, clCreateImage, (cl_context a, cl_mem_flags b, const cl_image_format *c,
       const cl_image_desc *d, void *e, cl_int *code), a, b, c, d, e)
CREATE(cl_kernel, clCreateKernel, (cl_program a, const char *b, cl_int *code), a, b)

RELEASE(clReleaseContext, cl_context, context)
RELEASE(clReleaseCommandQueue, cl_command_queue, queue)
RELEASE(clReleaseMemObject, cl_mem, buffer)
RELEASE(clReleaseProgram, cl_program, program)
RELEASE(clReleaseKernel, cl_kernel, kernel)
RELEASE(clReleaseEvent, cl_event, event)
// clang-format on

cl_program clCreateProgramWithSource(cl_context context, cl_uint strings, const char **source,
                                     const size_t *lengths, cl_int *code)
{
    static const char *nonsense = "kernel void broken(nonsense x) {}";
    driver.source_programs++;
    return CREATE_OR_REFUSE(clCreateProgramWithSource, context, strings,
                            driver.spoils_source ? &nonsense : source, lengths);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint devices, const cl_device_id *ids,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *code)
{
    if (driver.refuses_binaries)
        return refuse(code, CL_INVALID_BINARY);
    return CREATE_OR_REFUSE(clCreateProgramWithBinary, context, devices, ids, lengths, binaries,
                            statuses);
}

cl_int clRetainMemObject(cl_mem buffer)
{
    return fails() ? CL_OUT_OF_RESOURCES : REAL(clRetainMemObject)(count(buffer));
}

cl_int clRetainProgram(cl_program program)
{
    return fails() ? CL_OUT_OF_RESOURCES : REAL(clRetainProgram)(count(program));
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info what, size_t room, void *value,
                                size_t *bytes)
{
    if (fails())
        return CL_OUT_OF_RESOURCES;
    if (!driver.kernel_group_size)
        return REAL(clGetKernelWorkGroupInfo)(kernel, device, what, room, value, bytes);
    *(size_t *)value = driver.kernel_group_size;
    return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t *offset, const size_t *items, const size_t *group,
                              cl_uint waits, const cl_event *after, cl_event *event)
{
    if (fails() || (driver.kernel_group_size && *group > driver.kernel_group_size))
        return CL_OUT_OF_RESOURCES;
    driver.live_objects += event != NULL;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, items, group, waits, after,
                                        event);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t bytes, cl_uint waits, const cl_event *after,
                         cl_event *event, cl_int *code)
{
    if (fails())
        return refuse(code, CL_MAP_FAILURE);
    return REAL(clEnqueueMapBuffer)(queue, buffer, blocks, flags, offset, bytes, waits, after,
                                    event, code);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint waits, const cl_event *after,
                                   cl_event *event)
{
    if (fails())
        return CL_OUT_OF_RESOURCES;
    driver.live_objects++;
    return REAL(clEnqueueMarkerWithWaitList)(queue, waits, after, event);
}

cl_int clWaitForEvents(cl_uint event_count, const cl_event *events)
{
    const cl_int code = REAL(clWaitForEvents)(event_count, events);
    return fails() || driver.loses_commands ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : code;
}

/* A real driver reports a failure only once the queue has stopped. */
cl_int clFinish(cl_command_queue queue)
{
    const cl_int code = REAL(clFinish)(queue);
    return fails() ? CL_OUT_OF_RESOURCES : code;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
