/* Host memory that the driver has locked in place, which a GPU can copy without the CPU's help. */
#include "acl_cl/device/device.h"

#include <stdlib.h>

typedef struct pinned {
    struct pinned *next;
    cl_mem buffer;
    void *memory;
    size_t bytes;
} pinned;

static bool map_new_buffer(const plait_device *device, size_t bytes, pinned *entry)
{
    cl_int code;
    entry->bytes = bytes;
    entry->buffer = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                   MAX(bytes, 1), NULL, &code);
    if (code != CL_SUCCESS)
        return false;
    entry->memory =
        clEnqueueMapBuffer(device->queue, entry->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           MAX(bytes, 1), 0, NULL, NULL, &code);
    if (code != CL_SUCCESS)
        ocl_release_buffer(entry->buffer);
    return code == CL_SUCCESS;
}

void *device_allocate(plait_device *device, size_t bytes)
{
    pinned *entry = malloc(sizeof *entry);
    if (!entry || !map_new_buffer(device, bytes, entry)) {
        free(entry);
        return NULL;
    }
    (void)pthread_mutex_lock(&device->pinned_lock);
    entry->next = device->pinned;
    device->pinned = entry;
    (void)pthread_mutex_unlock(&device->pinned_lock);
    return entry->memory;
}

bool device_has_pinned(plait_device *device, const void *address)
{
    (void)pthread_mutex_lock(&device->pinned_lock);
    const pinned *entry = device->pinned;
    while (entry && (uintptr_t)address - (uintptr_t)entry->memory >= entry->bytes)
        entry = entry->next;
    (void)pthread_mutex_unlock(&device->pinned_lock);
    return entry != NULL;
}

static pinned *unlink_entry(plait_device *device, const void *memory)
{
    (void)pthread_mutex_lock(&device->pinned_lock);
    pinned **link = &device->pinned;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    pinned *entry = *link;
    if (entry)
        *link = entry->next;
    (void)pthread_mutex_unlock(&device->pinned_lock);
    return entry;
}

void device_deallocate(plait_device *device, void *memory)
{
    pinned *entry = unlink_entry(device, memory);
    if (!entry)
        return;
    (void)clEnqueueUnmapMemObject(device->queue, entry->buffer, memory, 0, NULL, NULL);
    (void)clFinish(device->queue);
    ocl_release_buffer(entry->buffer);
    free(entry);
}
