#include "acl_cl/device/pinned.h"

#include "acl_cl/device/fork.h"
#include "base/system/system.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct pinned {
    struct pinned *next;
    const plait_device *device;
    cl_mem buffer;
    void *mapping; /* NULL for imported memory, which needs none. */
    /* Whole pages within the mapping, so that a forked child can replace them. */
    void *memory;
    size_t bytes, asked_bytes;
    bool is_lent;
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

static void *map(cl_command_queue queue, cl_mem buffer, size_t bytes, bool blocks, cl_int *code)
{
    return clEnqueueMapBuffer(queue, buffer, blocks, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL,
                              NULL, code);
}

/* The buffer is released if this fails. */
static bool map_at_first(pinned *entry, size_t bytes)
{
    cl_int code;
    entry->mapping = map(entry->device->queue, entry->buffer, bytes, true, &code);
    if (code != CL_SUCCESS)
        ocl_release_buffer(entry->buffer);
    return code == CL_SUCCESS;
}

static bool pin_drivers_memory(pinned *entry, size_t page)
{
    cl_int code;
    entry->buffer =
        clCreateBuffer(entry->device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                       entry->bytes + page, NULL, &code);
    if (code != CL_SUCCESS || !map_at_first(entry, entry->bytes + page))
        return false;
    const uintptr_t start = (uintptr_t)entry->mapping;
    entry->memory = (char *)entry->mapping + (round_up(start, page) - start);
    return true;
}

/* Arm's driver would keep a copy of memory that it was given in the usual way. NULL elsewhere. */
static cl_mem import_for_mali(const pinned *entry)
{
    cl_mem (*const import)(cl_context, cl_mem_flags, const intptr_t *, void *, size_t, cl_int *) =
        device_function(entry->device, "cl_arm_import_memory_host", "clImportMemoryARM");
    cl_int code;
    return import ? import(entry->device->context, CL_MEM_READ_WRITE, NULL, entry->memory,
                           entry->bytes, &code)
                  : NULL;
}

static void CL_CALLBACK free_with_buffer(cl_mem buffer, void *memory)
{
    (void)buffer;
    free(memory);
}

/* Only a buffer that uses the host's own memory is sure to be mapped at one address every time. */
static bool share_own_memory(pinned *entry, size_t page)
{
    if (!(entry->memory = system_allocate_aligned(page, entry->bytes)))
        return false;
    cl_int code = CL_SUCCESS;
    const bool is_imported = (entry->buffer = import_for_mali(entry)) != NULL;
    if (!is_imported)
        entry->buffer =
            clCreateBuffer(entry->device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                           entry->bytes, entry->memory, &code);
    if (code == CL_SUCCESS && clSetMemObjectDestructorCallback(entry->buffer, free_with_buffer,
                                                               entry->memory) == CL_SUCCESS)
        return is_imported || map_at_first(entry, entry->bytes);
    if (code == CL_SUCCESS)
        ocl_release_buffer(entry->buffer);
    free(entry->memory);
    return false;
}

void *pinned_allocate(plait_device *device, size_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    pinned *entry = fork_lost_driver() ? NULL : malloc(sizeof *entry);
    if (!entry)
        return NULL;
    *entry =
        (pinned){ .device = device, .bytes = round_up(MAX(bytes, 1), page), .asked_bytes = bytes };
    if (!(device->shares_host_memory ? share_own_memory : pin_drivers_memory)(entry, page)) {
        free(entry);
        return NULL;
    }
    pinned_lock();
    entry->next = all_pinned;
    all_pinned = entry;
    pinned_unlock();
    return entry->memory;
}

/* The caller holds the lock. */
static pinned *entry_holding(const void *address)
{
    pinned *entry = all_pinned;
    while (entry && (uintptr_t)address - (uintptr_t)entry->memory >= entry->bytes)
        entry = entry->next;
    return entry;
}

bool pinned_holds(const plait_device *device, const void *address)
{
    pinned_lock();
    const pinned *entry = entry_holding(address);
    const bool holds = entry && entry->device == device;
    pinned_unlock();
    return holds;
}

void pinned_end_loan(const void *tensor)
{
    pinned_lock();
    entry_holding(tensor)->is_lent = false;
    pinned_unlock();
}

/* The CPU may be using the rest of a larger allocation, and the core rounds sizes up. */
cl_mem pinned_lend(const plait_device *device, cl_command_queue queue, const void *tensor,
                   size_t bytes)
{
    if (!device->shares_host_memory)
        return NULL;
    pinned_lock();
    pinned *entry = entry_holding(tensor);
    const bool can_lend = entry && entry->device == device && entry->memory == tensor &&
                          !entry->is_lent &&
                          entry->asked_bytes == round_up(bytes, PLAIT_SCRATCH_ALIGNMENT);
    if (can_lend)
        entry->is_lent = true;
    pinned_unlock();
    if (!can_lend)
        return NULL;
    if (!entry->mapping ||
        clEnqueueUnmapMemObject(queue, entry->buffer, entry->mapping, 0, NULL, NULL) == CL_SUCCESS)
        return entry->buffer;
    pinned_end_loan(tensor);
    return NULL;
}

cl_int pinned_recall(cl_command_queue queue, const void *tensor)
{
    pinned_lock();
    pinned *entry = entry_holding(tensor);
    pinned_unlock();
    cl_int code = CL_SUCCESS;
    if (entry->mapping)
        (void)map(queue, entry->buffer, entry->bytes, false, &code);
    return code;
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
        if (entry->mapping && !entry->is_lent)
            (void)clEnqueueUnmapMemObject(device->queue, entry->buffer, entry->mapping, 0, NULL,
                                          NULL);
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
