/* An OpenCL library that describes a device from the file $ANSWERS, and does nothing else.
 * Preloaded, it lets plait write that device's kernels at once and on any CPU. The options that
 * they are to be built with go to the file $OPTIONS. */
#include "bench/mobile_gpu/answer.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

static char handle;

static bool read_answer(cl_device_info what, answer *said)
{
    const char *path = getenv("ANSWERS");
    FILE *file = path ? fopen(path, "r") : NULL;
    if (!file)
        return false;
    const bool found = !fseek(file, (long)((what - FIRST_QUESTION) * sizeof *said), SEEK_SET) &&
                       fread(said, sizeof *said, 1, file) == 1 && said->bytes;
    (void)fclose(file);
    return found;
}

static cl_int list_one(void *list, cl_uint *count)
{
    if (list)
        *(void **)list = &handle;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static void *create(cl_int *code)
{
    *code = CL_SUCCESS;
    return &handle;
}

/* Each is exported under OpenCL's name. Parameters that it ignores are `word`s, or are left off the
 * end. */
typedef size_t word;
#define DEFINE(type, name, ...)                                \
    EXPORTED type stand_in_##name(__VA_ARGS__) __asm__(#name); \
    type stand_in_##name(__VA_ARGS__)
#define RETURNS(name, code)    \
    DEFINE(cl_int, name, void) \
    {                          \
        return code;           \
    }
#define CREATES(name, ...)                          \
    DEFINE(void *, name, __VA_ARGS__, cl_int *code) \
    {                                               \
        return create(code);                        \
    }

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

DEFINE(cl_int, clGetDeviceInfo, word device, cl_device_info what, size_t room, void *value,
       size_t *bytes)
{
    answer said;
    if (!read_answer(what, &said) || (value && room < said.bytes))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, said.value, said.bytes);
    if (bytes)
        *bytes = said.bytes;
    return CL_SUCCESS;
}

DEFINE(cl_int, clGetPlatformIDs, word room, void *platforms, cl_uint *count)
{
    return list_one(platforms, count);
}

DEFINE(cl_int, clGetDeviceIDs, word platform, word type, word room, void *devices, cl_uint *count)
{
    return list_one(devices, count);
}

DEFINE(cl_int, clBuildProgram, word program, word count, word devices, const char *options)
{
    const char *path = getenv("OPTIONS");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (!file)
        return CL_OUT_OF_RESOURCES;
    fputs(options, file);
    return fclose(file) ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

DEFINE(cl_int, clGetKernelWorkGroupInfo, word kernel, word device, word what, word room,
       size_t *group_size)
{
    *group_size = SIZE_MAX;
    return CL_SUCCESS;
}

/* A model with control flow is run to be planned. */
DEFINE(cl_int, clEnqueueReadBuffer, word queue, word buffer, word blocks, word offset, size_t bytes,
       void *to)
{
    memset(to, 0, bytes);
    return CL_SUCCESS;
}

// clang-format off
CREATES(clCreateBuffer, word a, word b, word c, word d)
CREATES(clCreateCommandQueue, word a, word b, word c)
CREATES(clCreateContext, word a, word b, word c, word d, word e)
CREATES(clCreateImage, word a, word b, word c, word d, word e)
CREATES(clCreateKernel, word a, word b)
CREATES(clCreateProgramWithSource, word a, word b, word c, word d)

RETURNS(clEnqueueCopyBuffer, CL_SUCCESS)
RETURNS(clEnqueueMarkerWithWaitList, CL_SUCCESS)
RETURNS(clEnqueueNDRangeKernel, CL_SUCCESS)
RETURNS(clEnqueueWriteBuffer, CL_SUCCESS)
RETURNS(clFinish, CL_SUCCESS)
RETURNS(clFlush, CL_SUCCESS)
RETURNS(clGetProgramInfo, CL_INVALID_VALUE)
RETURNS(clReleaseCommandQueue, CL_SUCCESS)
RETURNS(clReleaseContext, CL_SUCCESS)
RETURNS(clReleaseEvent, CL_SUCCESS)
RETURNS(clReleaseKernel, CL_SUCCESS)
RETURNS(clReleaseMemObject, CL_SUCCESS)
RETURNS(clReleaseProgram, CL_SUCCESS)
RETURNS(clRetainMemObject, CL_SUCCESS)
RETURNS(clRetainProgram, CL_SUCCESS)
RETURNS(clSetKernelArg, CL_SUCCESS)
RETURNS(clSetMemObjectDestructorCallback, CL_INVALID_VALUE)
RETURNS(clWaitForEvents, CL_SUCCESS)
// clang-format on
// NOLINTEND(misc-unused-parameters)
