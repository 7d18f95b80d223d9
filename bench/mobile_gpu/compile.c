/* Puts kernels through the first OpenCL device's compiler, one at a time, so that what the driver
 * prints about each follows its name. With no kernels, it writes what the device says of itself. */
#include "bench/mobile_gpu/answer.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char usage[] = "usage: compile >ANSWERS, or compile OPTIONS KERNEL.cl ...\n";

/* This stands in for libdrm's function. A kernel that has a table of constants, as log does, makes
 * Panfrost ask for a fence, which its no-op device cannot give. */
__attribute__((visibility("default"))) int drmSyncobjExportSyncFile(int device, uint32_t object,
                                                                    int *fence);
int drmSyncobjExportSyncFile(int device, uint32_t object, int *fence)
{
    (void)device, (void)object;
    return (*fence = dup(STDERR_FILENO)) < 0;
}

static int describe(cl_device_id device)
{
    for (cl_device_info what = FIRST_QUESTION; what < FIRST_QUESTION + QUESTIONS; what++) {
        answer said = { 0 };
        size_t bytes;
        if (clGetDeviceInfo(device, what, sizeof said.value, said.value, &bytes) == CL_SUCCESS)
            said.bytes = bytes;
        if (fwrite(&said, sizeof said, 1, stdout) != 1)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

/* Asking about a kernel waits for the driver's back end, which runs on another thread. */
static void report(cl_program program, cl_device_id device)
{
    cl_kernel kernel;
    cl_ulong bytes;
    if (clCreateKernelsInProgram(program, 1, &kernel, NULL) != CL_SUCCESS)
        return;
    if (!clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof bytes, &bytes,
                                  NULL))
        fprintf(stderr, "PRIVATE %llu\n", (unsigned long long)bytes);
    (void)clReleaseKernel(kernel);
}

static void compile(cl_context context, cl_device_id device, const char *options, const char *path)
{
    static char text[1 << 22];
    fprintf(stderr, "KERNEL %s\n", path);
    FILE *file = fopen(path, "r");
    if (!file)
        return;
    const size_t bytes = fread(text, 1, sizeof text, file);
    (void)fclose(file);
    cl_program program =
        clCreateProgramWithSource(context, 1, (const char *[]){ text }, &bytes, NULL);
    if (clBuildProgram(program, 1, &device, options, NULL, NULL) == CL_SUCCESS)
        report(program, device);
    else if (!clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL))
        fputs(text, stderr);
    (void)clReleaseProgram(program);
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id device;
    if (argc == 2) {
        fputs(usage, stderr);
        return EXIT_FAILURE;
    }
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) {
        fputs("compile: there is no OpenCL device\n", stderr);
        return EXIT_FAILURE;
    }
    if (argc == 1)
        return describe(device);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    for (int i = 2; i < argc; i++)
        compile(context, device, argv[1], argv[i]);
    return EXIT_SUCCESS;
}
