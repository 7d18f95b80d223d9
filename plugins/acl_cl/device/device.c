#include "acl_cl/device/device.h"

#include "acl_cl/device/fork.h"

static plait_status create_context(plait_device *device, plait_error *err)
{
    const cl_context_properties on_platform[] = { CL_CONTEXT_PLATFORM,
                                                  (cl_context_properties)device->platform, 0 };
    cl_int code;
    device->context = clCreateContext(on_platform, 1, &device->id, NULL, NULL, &code);
    return ocl_own_context(&device->pool, device->context, code, err);
}

static plait_status join_context(plait_device *device, cl_context context, plait_error *err)
{
    static const char DOING[] = "describe the application's context";
    size_t bytes;
    cl_device_id *ids;
    PLAIT_TRY(
        ocl_check(clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &bytes), DOING, err));
    ARENA_NEW(&device->pool, ids, bytes / sizeof(cl_device_id) + 1, err);
    PLAIT_TRY(
        ocl_check(clGetContextInfo(context, CL_CONTEXT_DEVICES, bytes, ids, NULL), DOING, err));
    device->id = ids[0];
    device->context = context;
    return ocl_own_context(&device->pool, context, clRetainContext(context), err);
}

static plait_status start(plait_device *device, plait_error *err)
{
    PLAIT_TRY(settings_read(device->host, &device->settings, err));
    PLAIT_TRY(fork_watch(err));
    PLAIT_TRY(library_open(err));
    if (PLAIT_HAS(device->host, opencl_context) && device->host->opencl_context)
        PLAIT_TRY(join_context(device, device->host->opencl_context, err));
    else
        PLAIT_TRY(device_select(device->settings.device, device->host->named, &device->id, err));
    PLAIT_TRY(device_describe(device, err));
    if (!device->context)
        PLAIT_TRY(create_context(device, err));
    return ocl_new_queue(&device->pool, device->context, device->id, 0, &device->queue, err);
}

plait_status device_open(const plait_host *host, plait_device **device, plait_error *err)
{
    arena pool = { 0 };
    ARENA_NEW(&pool, *device, 1, err);
    **device = (plait_device){ pool, host };
    const plait_status status = start(*device, err);
    if (status != PLAIT_OK)
        device_close(*device);
    return status;
}

void device_close(plait_device *device)
{
    arena_release(&device->pool);
}
