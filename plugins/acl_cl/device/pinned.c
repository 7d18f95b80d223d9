#include "acl_cl/device/pinned.h"

#include "base/system/system.h"

#include "acl_cl/device/fork.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct pinned {
    struct pinned *next;
    const plait_device *device;
    cl_mem buffer;
    void *mapping;
    /* Whole pages within the mapping, so that a forked child can replace them. */
    void *memory;
    size_t bytes;
} pinned;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pinned *all_pinned;

void pinned_lock(void)
{
    (void)pthread_mutex_lock(&lock);
}

void pinned_unlock(void)
{
    (void)pthread_mutex_unlock(&lock);
}

static bool map_new_buffer(const plait_device *device, size_t bytes, pinned *entry)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    *entry = (pinned){ .device = device, .bytes = round_up(MAX(bytes, 1), page) };
    cl_int code;
    entry->buffer = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                   entry->bytes + page, NULL, &code);
    if (code != CL_SUCCESS)
        return false;
    entry->mapping =
        clEnqueueMapBuffer(device->queue, entry->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           entry->bytes + page, 0, NULL, NULL, &code);
    if (code != CL_SUCCESS) {
        ocl_release_buffer(entry->buffer);
        return false;
    }
    const uintptr_t start = (uintptr_t)entry->mapping;
    entry->memory = (char *)entry->mapping + (round_up(start, page) - start);
    return true;
}

void *pinned_allocate(plait_device *device, size_t bytes)
{
    pinned *entry = fork_lost_driver() ? NULL : malloc(sizeof *entry);
    if (!entry || !map_new_buffer(device, bytes, entry)) {
        free(entry);
        return NULL;
    }
    pinned_lock();
    entry->next = all_pinned;
    all_pinned = entry;
    pinned_unlock();
    return entry->memory;
}

bool pinned_holds(const plait_device *device, const void *address)
{
    pinned_lock();
    const pinned *entry = all_pinned;
    while (entry && (uintptr_t)address - (uintptr_t)entry->memory >= entry->bytes)
        entry = entry->next;
    const bool holds = entry && entry->device == device;
    pinned_unlock();
    return holds;
}

static pinned *unlink_entry(const void *memory)
{
    pinned_lock();
    pinned **link = &all_pinned;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    pinned *entry = *link;
    if (entry)
        *link = entry->next;
    pinned_unlock();
    return entry;
}

void pinned_deallocate(plait_device *device, void *memory)
{
    pinned *entry = unlink_entry(memory);
    if (entry && !fork_lost_driver()) {
        (void)clEnqueueUnmapMemObject(device->queue, entry->buffer, entry->mapping, 0, NULL, NULL);
        (void)clFinish(device->queue);
        ocl_release_buffer(entry->buffer);
    }
    free(entry);
}

/* A driver may share its pages with a child, whose writes would then change the parent's tensors,
 * or withhold them, so that the child would crash. Those that it withholds become zeros. */
static void make_private(const pinned *entry)
{
    const int access = PROT_READ | PROT_WRITE, kind = MAP_PRIVATE | MAP_ANONYMOUS;
    const bool is_withheld = msync(entry->memory, entry->bytes, MS_ASYNC) != 0;
    if (is_withheld) {
        (void)mmap(entry->memory, entry->bytes, access, kind | MAP_FIXED_NOREPLACE, -1, 0);
        return;
    }
    void *copy = mmap(NULL, entry->bytes, access, kind, -1, 0);
    if (copy == MAP_FAILED)
        return;
    memcpy(copy, entry->memory, entry->bytes);
    (void)system_move_pages(copy, entry->bytes, entry->memory);
}

void pinned_enter_child(void)
{
    for (const pinned *entry = all_pinned; entry; entry = entry->next)
        make_private(entry);
    pinned_unlock();
}
