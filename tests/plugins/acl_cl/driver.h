/* A layer between the plugin and the real OpenCL loader, which counts calls and makes them fail.
 * The test program exports OpenCL's functions itself, so the plugin binds to these. */
#ifndef ACL_CL_TEST_DRIVER_H
#define ACL_CL_TEST_DRIVER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct test_driver {
    int calls, failing_call; /* Counted from 1. At 0, none fails. */
    int live_objects, source_programs;
    bool spoils_source, refuses_binaries;
    bool loses_commands;      /* Each ends abnormally, which only its event tells. */
    size_t kernel_group_size; /* If not 0, the most work-items that any kernel can run. */

    /* What the device claims, where these are not NULL or 0. */
    const char *name, *vendor, *version, *profile, *extensions;
    bool is_gpu, has_own_memory;
    size_t argument_bytes;
    const char *built_ins; /* Source that goes before every program. */

    /* It stands in for cl_qcom_recordable_queues and cl_arm_import_memory_host, if it claims them.
     */
    int launches, flushes, copies, replays, imports;
    int launches_before_flush; /* The first. */
    unsigned most_arguments;
    size_t copied_bytes, largest_copy; /* Between the host and the device. */
    int acquired, given_up;            /* It imports a file as it would a dma-buf. */
} test_driver;

extern test_driver driver;

#endif
