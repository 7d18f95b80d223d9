#include "acl_cl/device/buffer.h"

#include "acl_cl/device/fork.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* From the extensions, which older headers lack. */
enum { IMPORT_TYPE_ARM = 0x40B2, IMPORT_TYPE_DMA_BUF_ARM = 0x40B4, HANDLE_DMA_BUF_KHR = 0x2067 };
typedef cl_mem CL_API_CALL arm_importer(cl_context context, cl_mem_flags flags,
                                        const intptr_t *properties, void *memory, size_t bytes,
                                        cl_int *code);

cl_int buffer_acquire(const plait_device_buffer *buffer, cl_command_queue queue)
{
    return buffer->acquire ? buffer->acquire(queue, 1, &buffer->memory, 0, NULL, NULL) : CL_SUCCESS;
}

cl_int buffer_give_up(const plait_device_buffer *buffer, cl_command_queue queue)
{
    return buffer->give_up ? buffer->give_up(queue, 1, &buffer->memory, 0, NULL, NULL) : CL_SUCCESS;
}

/* It owns the memory from now on, even on failure. */
static plait_status keep(plait_device_buffer filled, plait_device_buffer **buffer, plait_error *err)
{
    if (!(*buffer = malloc(sizeof filled))) {
        ocl_release_buffer(filled.memory);
        return out_of_memory(err);
    }
    **buffer = filled;
    return PLAIT_OK;
}

static plait_status create(plait_device *device, size_t bytes, plait_device_buffer **buffer,
                           plait_error *err)
{
    PLAIT_TRY(fork_check(err));
    cl_int code;
    cl_mem memory = clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    PLAIT_TRY(ocl_check(code, "create a buffer", err));
    return keep((plait_device_buffer){ device, memory, true, true }, buffer, err);
}

static void release(plait_device_buffer *buffer)
{
    ocl_release_buffer(buffer->memory);
    free(buffer);
}

static plait_status begin_use(const plait_device_buffer *buffer, plait_error *err)
{
    PLAIT_TRY(fork_check(err));
    return ocl_check(buffer_acquire(buffer, buffer->device->queue), "acquire a buffer", err);
}

/* Instances use the buffer through other queues, so this waits for the command that gave `code`. */
static plait_status end_use(const plait_device_buffer *buffer, cl_int code, const char *doing,
                            plait_error *err)
{
    const cl_int given_up = buffer_give_up(buffer, buffer->device->queue);
    const cl_int finished = ocl_await(buffer->device->queue);
    PLAIT_TRY(ocl_check(code, doing, err));
    return ocl_check(given_up == CL_SUCCESS ? finished : given_up, doing, err);
}

static plait_status write_buffer(plait_device_buffer *to, const void *from, size_t bytes,
                                 plait_error *err)
{
    PLAIT_TRY(begin_use(to, err));
    const cl_int code = clEnqueueWriteBuffer(to->device->queue, to->memory, CL_FALSE, 0, bytes,
                                             from, 0, NULL, NULL);
    return end_use(to, code, "upload a tensor", err);
}

static plait_status read_buffer(plait_device_buffer *from, void *to, size_t bytes, plait_error *err)
{
    PLAIT_TRY(begin_use(from, err));
    const cl_int code = clEnqueueReadBuffer(from->device->queue, from->memory, CL_FALSE, 0, bytes,
                                            to, 0, NULL, NULL);
    return end_use(from, code, "download a tensor", err);
}

static plait_status copy_buffer(plait_device_buffer *to, plait_device_buffer *from, size_t bytes,
                                plait_error *err)
{
    cl_command_queue queue = to->device->queue;
    PLAIT_TRY(begin_use(to, err));
    cl_int code = buffer_acquire(from, queue);
    if (code == CL_SUCCESS) {
        code = clEnqueueCopyBuffer(queue, from->memory, to->memory, 0, 0, bytes, 0, NULL, NULL);
        const cl_int given_up = buffer_give_up(from, queue);
        code = code == CL_SUCCESS ? given_up : code;
    }
    return end_use(to, code, "copy a tensor", err);
}

static plait_status ask(cl_mem memory, cl_mem_info what, void *value, size_t bytes,
                        plait_error *err)
{
    return ocl_check(clGetMemObjectInfo(memory, what, bytes, value, NULL), "describe a cl_mem",
                     err);
}

static plait_status import_opencl(const plait_memory *given, plait_device_buffer *filled,
                                  plait_error *err)
{
    cl_mem memory = filled->memory = given->handle;
    cl_context context;
    cl_mem_object_type type;
    cl_mem_flags flags;
    size_t bytes;
    if (!memory)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the cl_mem is NULL");
    PLAIT_TRY(ask(memory, CL_MEM_CONTEXT, &context, sizeof(cl_context), err));
    PLAIT_TRY(ask(memory, CL_MEM_TYPE, &type, sizeof type, err));
    PLAIT_TRY(ask(memory, CL_MEM_FLAGS, &flags, sizeof flags, err));
    PLAIT_TRY(ask(memory, CL_MEM_SIZE, &bytes, sizeof bytes, err));
    if (context != filled->device->context)
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "the cl_mem belongs to another context; give that to "
                          "plait_settings_opencl_context before opening the model");
    if (type != CL_MEM_OBJECT_BUFFER)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the cl_mem is an image, not a buffer");
    if (bytes < given->bytes)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the cl_mem has %zu bytes, not %zu", bytes,
                          given->bytes);
    filled->readable = !(flags & CL_MEM_WRITE_ONLY);
    filled->writable = !(flags & CL_MEM_READ_ONLY);
    return ocl_check(clRetainMemObject(memory), "import a cl_mem", err);
}

/* The driver takes over the descriptor that it is given, so that is a duplicate. */
static plait_status import_external(const plait_memory *given, plait_device_buffer *filled,
                                    plait_error *err)
{
    static const char EXTENSION[] = "cl_khr_external_memory_dma_buf";
    const plait_device *device = filled->device;
    filled->acquire = device_function(device, EXTENSION, "clEnqueueAcquireExternalMemObjectsKHR");
    filled->give_up = device_function(device, EXTENSION, "clEnqueueReleaseExternalMemObjectsKHR");
    if (!filled->acquire || !filled->give_up || !opencl.create_buffer_with_properties)
        return plait_fail(err, PLAIT_UNSUPPORTED,
                          "the driver cannot import a dma-buf: it offers neither %s nor "
                          "cl_arm_import_memory_dma_buf",
                          EXTENSION);
    const int descriptor = fcntl(given->descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "cannot duplicate the dma-buf's descriptor, %d",
                          given->descriptor);
    const cl_ulong properties[] = { HANDLE_DMA_BUF_KHR, (cl_ulong)descriptor, 0 };
    cl_int code;
    filled->memory = opencl.create_buffer_with_properties(
        device->context, properties, CL_MEM_READ_WRITE, given->bytes, NULL, &code);
    if (code != CL_SUCCESS)
        (void)close(descriptor);
    return ocl_check(code, "import a dma-buf", err);
}

static plait_status import_dma_buf(const plait_memory *given, plait_device_buffer *filled,
                                   plait_error *err)
{
    static const intptr_t properties[] = { IMPORT_TYPE_ARM, IMPORT_TYPE_DMA_BUF_ARM, 0 };
    arm_importer *const import =
        device_function(filled->device, "cl_arm_import_memory_dma_buf", "clImportMemoryARM");
    if (!import)
        return import_external(given, filled, err);
    int descriptor = given->descriptor;
    cl_int code;
    filled->memory = import(filled->device->context, CL_MEM_READ_WRITE, properties, &descriptor,
                            given->bytes, &code);
    return ocl_check(code, "import a dma-buf", err);
}

static plait_status import_memory(plait_device *device, const plait_memory *given,
                                  plait_device_buffer **buffer, plait_error *err)
{
    PLAIT_TRY(fork_check(err));
    plait_device_buffer filled = { device, .readable = true, .writable = true };
    if (given->kind == PLAIT_MEMORY_OPENCL)
        PLAIT_TRY(import_opencl(given, &filled, err));
    else if (given->kind == PLAIT_MEMORY_DMA_BUF)
        PLAIT_TRY(import_dma_buf(given, &filled, err));
    else
        return plait_fail(err, PLAIT_UNSUPPORTED, "%d is no kind of memory that it knows",
                          (int)given->kind);
    return keep(filled, buffer, err);
}

const plait_buffer_calls buffer_calls = {
    .size = sizeof buffer_calls,
    .create = create,
    .release = release,
    .write = write_buffer,
    .read = read_buffer,
    .copy = copy_buffer,
    .import = import_memory,
};
