/* A device's answers to clGetDeviceInfo. A file holds one for each question, in order. */
#ifndef BENCH_MOBILE_GPU_ANSWER_H
#define BENCH_MOBILE_GPU_ANSWER_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

enum { FIRST_QUESTION = CL_DEVICE_TYPE, QUESTIONS = 0x50 };

typedef struct answer {
    cl_ulong bytes; /* 0 if it has none. */
    char value[4096];
} answer;

#endif
