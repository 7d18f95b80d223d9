/* OpenCL 1.2's functions, from whichever library has them. The plugin links to none, because
 * Android and many boards have a vendor's library and no ICD loader. */
#ifndef ACL_CL_LIBRARY_H
#define ACL_CL_LIBRARY_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <plait/error.h>

/* Must succeed before any of them is called. The first library with a platform serves the process
 * from then on. PLAIT_UNAVAILABLE if there is none. */
plait_status library_open(plait_error *err);

#define OCL_FUNCTIONS(X)                        \
    X(clBuildProgram)                           \
    X(clCreateBuffer)                           \
    X(clCreateCommandQueue)                     \
    X(clCreateContext)                          \
    X(clCreateImage)                            \
    X(clCreateKernel)                           \
    X(clCreateProgramWithBinary)                \
    X(clCreateProgramWithSource)                \
    X(clEnqueueCopyBuffer)                      \
    X(clEnqueueMapBuffer)                       \
    X(clEnqueueMarkerWithWaitList)              \
    X(clEnqueueNDRangeKernel)                   \
    X(clEnqueueReadBuffer)                      \
    X(clEnqueueUnmapMemObject)                  \
    X(clEnqueueWriteBuffer)                     \
    X(clFinish)                                 \
    X(clFlush)                                  \
    X(clGetContextInfo)                         \
    X(clGetDeviceIDs)                           \
    X(clGetDeviceInfo)                          \
    X(clGetEventProfilingInfo)                  \
    X(clGetExtensionFunctionAddressForPlatform) \
    X(clGetKernelWorkGroupInfo)                 \
    X(clGetMemObjectInfo)                       \
    X(clGetPlatformIDs)                         \
    X(clGetProgramBuildInfo)                    \
    X(clGetProgramInfo)                         \
    X(clReleaseCommandQueue)                    \
    X(clReleaseContext)                         \
    X(clReleaseEvent)                           \
    X(clReleaseKernel)                          \
    X(clReleaseMemObject)                       \
    X(clReleaseProgram)                         \
    X(clRetainContext)                          \
    X(clRetainMemObject)                        \
    X(clRetainProgram)                          \
    X(clSetKernelArg)                           \
    X(clSetMemObjectDestructorCallback)         \
    X(clWaitForEvents)

#define OCL_POINTER(name) __typeof__(name) *call_##name;
typedef struct ocl_library {
    OCL_FUNCTIONS(OCL_POINTER)
    /* clCreateBufferWithProperties, which is NULL before OpenCL 3. */
    cl_mem(CL_API_CALL *create_buffer_with_properties)(cl_context context,
                                                       const cl_ulong *properties,
                                                       cl_mem_flags flags, size_t bytes, void *host,
                                                       cl_int *code);
} ocl_library;

extern ocl_library opencl;

#define clBuildProgram opencl.call_clBuildProgram
#define clCreateBuffer opencl.call_clCreateBuffer
#define clCreateCommandQueue opencl.call_clCreateCommandQueue
#define clCreateContext opencl.call_clCreateContext
#define clCreateImage opencl.call_clCreateImage
#define clCreateKernel opencl.call_clCreateKernel
#define clCreateProgramWithBinary opencl.call_clCreateProgramWithBinary
#define clCreateProgramWithSource opencl.call_clCreateProgramWithSource
#define clEnqueueCopyBuffer opencl.call_clEnqueueCopyBuffer
#define clEnqueueMapBuffer opencl.call_clEnqueueMapBuffer
#define clEnqueueMarkerWithWaitList opencl.call_clEnqueueMarkerWithWaitList
#define clEnqueueNDRangeKernel opencl.call_clEnqueueNDRangeKernel
#define clEnqueueReadBuffer opencl.call_clEnqueueReadBuffer
#define clEnqueueUnmapMemObject opencl.call_clEnqueueUnmapMemObject
#define clEnqueueWriteBuffer opencl.call_clEnqueueWriteBuffer
#define clFinish opencl.call_clFinish
#define clFlush opencl.call_clFlush
#define clGetContextInfo opencl.call_clGetContextInfo
#define clGetDeviceIDs opencl.call_clGetDeviceIDs
#define clGetDeviceInfo opencl.call_clGetDeviceInfo
#define clGetEventProfilingInfo opencl.call_clGetEventProfilingInfo
#define clGetExtensionFunctionAddressForPlatform \
    opencl.call_clGetExtensionFunctionAddressForPlatform
#define clGetKernelWorkGroupInfo opencl.call_clGetKernelWorkGroupInfo
#define clGetMemObjectInfo opencl.call_clGetMemObjectInfo
#define clGetPlatformIDs opencl.call_clGetPlatformIDs
#define clGetProgramBuildInfo opencl.call_clGetProgramBuildInfo
#define clGetProgramInfo opencl.call_clGetProgramInfo
#define clReleaseCommandQueue opencl.call_clReleaseCommandQueue
#define clReleaseContext opencl.call_clReleaseContext
#define clReleaseEvent opencl.call_clReleaseEvent
#define clReleaseKernel opencl.call_clReleaseKernel
#define clReleaseMemObject opencl.call_clReleaseMemObject
#define clReleaseProgram opencl.call_clReleaseProgram
#define clRetainContext opencl.call_clRetainContext
#define clRetainMemObject opencl.call_clRetainMemObject
#define clRetainProgram opencl.call_clRetainProgram
#define clSetKernelArg opencl.call_clSetKernelArg
#define clSetMemObjectDestructorCallback opencl.call_clSetMemObjectDestructorCallback
#define clWaitForEvents opencl.call_clWaitForEvents

#endif
