/* The OpenCL device that a model runs on. */
#ifndef ACL_CL_DEVICE_H
#define ACL_CL_DEVICE_H

#include "acl_cl/device/opencl.h"
#include "acl_cl/device/settings.h"
#include "acl_cl/writer/writer.h"

struct plait_device {
    arena pool;
    const plait_host *host;
    settings settings;
    cl_platform_id platform;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue; /* For uploading constants and mapping pinned memory. */

    const char *name, *description, *extensions;
    const family *family;
    const char *identity; /* Device, driver and build options: what cached work depends on. */
    const char *build_options;
    kw_limits limits;
    kw_features features;
    uint64_t largest_buffer;
    double cycles_per_second;
    bool shares_host_memory, is_nvidia;
    /* Its compiler fits a kernel to the work-group size that the kernel requires, whatever
     * CL_KERNEL_WORK_GROUP_SIZE then says. */
    bool honours_group_size;
    /* It assembles one program while it compiles the next. Elsewhere, building from several threads
     * gains nothing, and Oclgrind crashes. */
    bool builds_side_by_side;
};

plait_status device_open(const plait_host *host, plait_device **device, plait_error *err);
void device_close(plait_device *device);

bool device_offers(const plait_device *device, const char *extension);
/* A function of an extension, or NULL unless the device offers both. */
void *device_function(const plait_device *device, const char *extension, const char *name);

/* Fills in all that the driver and the settings say about the device `id`. */
plait_status device_describe(plait_device *device, plait_error *err);

/* Finds the device that the `device` setting means, on any platform. */
plait_status device_select(const char *wanted, bool named, cl_device_id *id, plait_error *err);

#endif
