#include "plugins/acl_cl/driver.h"

#define CL_TARGET_OPENCL_VERSION 120
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

static void count_copy(size_t bytes)
{
    driver.copies++;
    driver.copied_bytes += bytes;
    driver.largest_copy = bytes > driver.largest_copy ? bytes : driver.largest_copy;
}

/* Each takes a function's parameters, and then their names. */
#define CALL(name, parameters, ...)                                     \
    cl_int name parameters                                              \
    {                                                                   \
        return fails() ? CL_OUT_OF_RESOURCES : REAL(name)(__VA_ARGS__); \
    }
#define COPY(name, parameters, ...)                                     \
    cl_int name parameters                                              \
    {                                                                   \
        count_copy(e);                                                  \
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
CALL(clGetProgramInfo, (cl_program a, cl_program_info b, size_t c, void *d, size_t *e), a, b, c, d, e)
CALL(clGetEventProfilingInfo, (cl_event a, cl_profiling_info b, size_t c, void *d, size_t *e),
     a, b, c, d, e)
CALL(clBuildProgram, (cl_program a, cl_uint b, const cl_device_id *c, const char *d,
     void (*e)(cl_program, void *), void *f), a, b, c, d, e, f)
COPY(clEnqueueWriteBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e,
     const void *f, cl_uint g, const cl_event *h, cl_event *i), a, b, c, d, e, f, g, h, i)
COPY(clEnqueueReadBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, void *f,
     cl_uint g, const cl_event *h, cl_event *i), a, b, c, d, e, f, g, h, i)

CREATE(cl_context, clCreateContext, (const cl_context_properties *a, cl_uint b,
       const cl_device_id *c, void (*d)(const char *, const void *, size_t, void *), void *e,
       cl_int *code), a, b, c, d, e)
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
    if (driver.built_ins)
        return CREATE_OR_REFUSE(clCreateProgramWithSource, context, 2,
                                ((const char *[]){ driver.built_ins, source[0] }), NULL);
    return CREATE_OR_REFUSE(clCreateProgramWithSource, context, strings,
                            driver.spoils_source ? &nonsense : source, lengths);
}

static const char *claimed_text(cl_device_info what)
{
    switch (what) {
    case CL_DEVICE_NAME:
        return driver.name;
    case CL_DEVICE_VENDOR:
        return driver.vendor;
    case CL_DRIVER_VERSION:
        return driver.version;
    case CL_DEVICE_PROFILE:
        return driver.profile;
    case CL_DEVICE_EXTENSIONS:
        return driver.extensions;
    default:
        return NULL;
    }
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void *value,
                       size_t *bytes)
{
    if (fails())
        return CL_OUT_OF_RESOURCES;
    const char *text = claimed_text(what);
    if (text) {
        if (value)
            memcpy(value, text, strlen(text) + 1);
        if (bytes)
            *bytes = strlen(text) + 1;
        return CL_SUCCESS;
    }
    const cl_int code = REAL(clGetDeviceInfo)(device, what, room, value, bytes);
    if (what == CL_DEVICE_TYPE && driver.is_gpu)
        *(cl_device_type *)value |= CL_DEVICE_TYPE_GPU;
    if (what == CL_DEVICE_HOST_UNIFIED_MEMORY && driver.has_own_memory)
        *(cl_bool *)value = CL_FALSE;
    if (what == CL_DEVICE_MAX_PARAMETER_SIZE && driver.argument_bytes)
        *(size_t *)value = driver.argument_bytes;
    return code;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    if (index >= driver.most_arguments)
        driver.most_arguments = index + 1;
    return fails() ? CL_OUT_OF_RESOURCES : REAL(clSetKernelArg)(kernel, index, bytes, value);
}

cl_int clFlush(cl_command_queue queue)
{
    if (!driver.flushes++)
        driver.launches_before_flush = driver.launches;
    return fails() ? CL_OUT_OF_RESOURCES : REAL(clFlush)(queue);
}

/* Qualcomm's recordings. */

enum { RECORDABLE = 1 << 30, MOST_RECORDED = 64 };

typedef struct recording {
    size_t count;
    struct {
        cl_kernel kernel;
        size_t offset, items, group;
    } launches[MOST_RECORDED];
} recording;

static cl_command_queue recordable_queue;
static recording *being_recorded;

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *code)
{
    cl_command_queue queue =
        CREATE_OR_REFUSE(clCreateCommandQueue, context, device, properties & ~RECORDABLE);
    if (properties & RECORDABLE)
        recordable_queue = queue;
    return queue;
}

static recording *new_recording(cl_command_queue queue, cl_int *code)
{
    if (queue != recordable_queue)
        return refuse(code, CL_INVALID_COMMAND_QUEUE);
    *code = CL_SUCCESS;
    return being_recorded = count(calloc(1, sizeof(recording)));
}

static cl_int record(cl_kernel kernel, const size_t *offset, size_t items, size_t group)
{
    if (being_recorded->count == MOST_RECORDED)
        return CL_OUT_OF_RESOURCES;
    being_recorded->launches[being_recorded->count++] =
        (__typeof__(*being_recorded->launches)){ kernel, offset ? *offset : 0, items, group };
    return CL_SUCCESS;
}

static cl_int end_recording(const recording *ended)
{
    const bool is_open = ended == being_recorded;
    being_recorded = NULL;
    return is_open ? CL_SUCCESS : CL_INVALID_VALUE;
}

static cl_int release_recording(recording *released)
{
    driver.live_objects--;
    free(released);
    return CL_SUCCESS;
}

static cl_int replay(cl_command_queue queue, const recording *played)
{
    cl_int code = CL_SUCCESS;
    driver.replays++;
    for (size_t i = 0; i < played->count && code == CL_SUCCESS; i++)
        code = REAL(clEnqueueNDRangeKernel)(queue, played->launches[i].kernel, 1,
                                            &played->launches[i].offset, &played->launches[i].items,
                                            &played->launches[i].group, 0, NULL, NULL);
    return code;
}

enum { IMPORT_TYPE_ARM = 0x40B2, IMPORT_TYPE_DMA_BUF_ARM = 0x40B4, HANDLE_DMA_BUF_KHR = 0x2067 };

static cl_mem import_file(cl_context context, int descriptor, size_t bytes, cl_int *code)
{
    void *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (mapped == MAP_FAILED)
        return refuse(code, CL_INVALID_VALUE);
    return clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, mapped, code);
}

/* It takes over the descriptor. */
__attribute__((visibility("default"))) cl_mem
clCreateBufferWithProperties(cl_context context, const cl_ulong *properties, cl_mem_flags flags,
                             size_t bytes, void *host, cl_int *code);
cl_mem clCreateBufferWithProperties(cl_context context, const cl_ulong *properties,
                                    cl_mem_flags flags, size_t bytes, void *host, cl_int *code)
{
    if (properties[0] != HANDLE_DMA_BUF_KHR || properties[2] || flags != CL_MEM_READ_WRITE || host)
        return refuse(code, CL_INVALID_PROPERTY);
    cl_mem made = import_file(context, (int)properties[1], bytes, code);
    (void)close((int)properties[1]);
    return made;
}

static cl_int acquire(void)
{
    driver.acquired++;
    return CL_SUCCESS;
}

static cl_int give_up(void)
{
    driver.given_up++;
    return CL_SUCCESS;
}

/* A CPU's driver works in the very memory that it is given. */
static cl_mem import_memory(cl_context context, cl_mem_flags flags, const intptr_t *properties,
                            void *memory, size_t bytes, cl_int *code)
{
    if (properties && properties[0] == IMPORT_TYPE_ARM && properties[1] == IMPORT_TYPE_DMA_BUF_ARM)
        return import_file(context, *(int *)memory, bytes, code);
    if (properties)
        return refuse(code, CL_INVALID_PROPERTY);
    driver.imports++;
    return clCreateBuffer(context, flags | CL_MEM_USE_HOST_PTR, bytes, memory, code);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } own[] = {
        { "clNewRecordingQCOM", new_recording },
        { "clEndRecordingQCOM", end_recording },
        { "clReleaseRecordingQCOM", release_recording },
        { "clEnqueueRecordingQCOM", replay },
        { "clImportMemoryARM", import_memory },
        { "clEnqueueAcquireExternalMemObjectsKHR", acquire },
        { "clEnqueueReleaseExternalMemObjectsKHR", give_up },
    };
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (!strcmp(own[i].name, name))
            return own[i].function;
    return REAL(clGetExtensionFunctionAddressForPlatform)(platform, name);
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

cl_int clRetainContext(cl_context context)
{
    return fails() ? CL_OUT_OF_RESOURCES : REAL(clRetainContext)(count(context));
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
    if (being_recorded && queue == recordable_queue)
        return record(kernel, offset, *items, *group);
    driver.launches++;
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
