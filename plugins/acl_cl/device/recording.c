#include "acl_cl/device/recording.h"

#include "acl_cl/device/fork.h"

static const char KHRONOS[] = "cl_khr_command_buffer", QUALCOMM[] = "cl_qcom_recordable_queues";
static const cl_command_queue_properties QUEUE_RECORDABLE_QCOM = 1U << 30;

/* Qualcomm's extension is not in the Khronos headers, and the other is missing from older ones. */
typedef void *khronos_create(cl_uint queue_count, const cl_command_queue *queues,
                             const cl_ulong *properties, cl_int *code);
typedef cl_int khronos_add(void *handle, cl_command_queue queue, const cl_ulong *properties,
                           cl_kernel kernel, cl_uint rank, const size_t *offset,
                           const size_t *items, const size_t *group_size, cl_uint wait_count,
                           const cl_uint *waits, cl_uint *sync_point, void **command);
typedef cl_int khronos_replay(cl_uint queue_count, cl_command_queue *queues, void *handle,
                              cl_uint wait_count, const cl_event *waits, cl_event *event);
typedef void *qualcomm_create(cl_command_queue queue, cl_int *code);
/* Each count and its array would change something about the launches. */
typedef cl_int qualcomm_replay(cl_command_queue queue, void *handle, size_t, const void *, size_t,
                               const void *, size_t, const void *, size_t, const void *,
                               cl_uint wait_count, const cl_event *waits, cl_event *event);
typedef cl_int handle_call(void *handle);

struct recording {
    void *handle;
    cl_command_queue queue;
    handle_call *release;
    khronos_replay *replay_khronos; /* One of these two is NULL. */
    qualcomm_replay *replay_qualcomm;
};

cl_int launch_enqueue(const ocl_launch *launch, cl_command_queue queue, cl_event *event)
{
    return clEnqueueNDRangeKernel(queue, launch->kernel, 1, launch->offset ? &launch->offset : NULL,
                                  &launch->items, &launch->group_size, 0, NULL, event);
}

bool recording_is_offered(const plait_device *device)
{
    return device->settings.replay &&
           (device_offers(device, KHRONOS) || device_offers(device, QUALCOMM));
}

static void release(void *owner)
{
    const recording *self = owner;
    if (!fork_lost_driver())
        (void)self->release(self->handle);
}

/* Early versions of the extension order commands only by their sync points. */
static bool record_khronos(recording *self, arena *pool, const plait_device *device,
                           const ocl_launch *launches, size_t count)
{
    khronos_create *create = device_function(device, KHRONOS, "clCreateCommandBufferKHR");
    khronos_add *add = device_function(device, KHRONOS, "clCommandNDRangeKernelKHR");
    handle_call *end = device_function(device, KHRONOS, "clFinalizeCommandBufferKHR");
    self->release = device_function(device, KHRONOS, "clReleaseCommandBufferKHR");
    self->replay_khronos = device_function(device, KHRONOS, "clEnqueueCommandBufferKHR");
    if (!create || !add || !end || !self->release || !self->replay_khronos)
        return false;
    cl_int code;
    self->handle = create(1, &self->queue, NULL, &code);
    if (code != CL_SUCCESS || arena_adopt(pool, self, release, NULL) != PLAIT_OK)
        return false;
    cl_uint point = 0;
    for (size_t i = 0; i < count && code == CL_SUCCESS; i++) {
        const ocl_launch *next = &launches[i];
        const cl_uint before = point;
        code = add(self->handle, NULL, NULL, next->kernel, 1, next->offset ? &next->offset : NULL,
                   &next->items, &next->group_size, i > 0, i > 0 ? &before : NULL, &point, NULL);
    }
    return code == CL_SUCCESS && end(self->handle) == CL_SUCCESS;
}

/* What is launched on a recordable queue is recorded and not run. */
static bool record_qualcomm(recording *self, arena *pool, const plait_device *device,
                            const ocl_launch *launches, size_t count)
{
    qualcomm_create *create = device_function(device, QUALCOMM, "clNewRecordingQCOM");
    handle_call *end = device_function(device, QUALCOMM, "clEndRecordingQCOM");
    self->release = device_function(device, QUALCOMM, "clReleaseRecordingQCOM");
    self->replay_qualcomm = device_function(device, QUALCOMM, "clEnqueueRecordingQCOM");
    cl_command_queue recordable;
    if (!create || !end || !self->release || !self->replay_qualcomm ||
        ocl_new_queue(pool, device->context, device->id, QUEUE_RECORDABLE_QCOM, &recordable,
                      NULL) != PLAIT_OK)
        return false;
    cl_int code;
    self->handle = create(recordable, &code);
    if (code != CL_SUCCESS || arena_adopt(pool, self, release, NULL) != PLAIT_OK)
        return false;
    for (size_t i = 0; i < count && code == CL_SUCCESS; i++)
        code = launch_enqueue(&launches[i], recordable, NULL);
    return end(self->handle) == CL_SUCCESS && code == CL_SUCCESS;
}

recording *recording_new(arena *pool, const plait_device *device, cl_command_queue queue,
                         const ocl_launch *launches, size_t count)
{
    recording *self = arena_alloc(pool, 1, sizeof *self);
    if (!self)
        return NULL;
    self->queue = queue;
    const bool made = (device_offers(device, QUALCOMM) ? record_qualcomm : record_khronos)(
        self, pool, device, launches, count);
    return made ? self : NULL;
}

bool recording_replay(const recording *self)
{
    if (self->replay_khronos)
        return self->replay_khronos(0, NULL, self->handle, 0, NULL, NULL) == CL_SUCCESS;
    return self->replay_qualcomm(self->queue, self->handle, 0, NULL, 0, NULL, 0, NULL, 0, NULL, 0,
                                 NULL, NULL) == CL_SUCCESS;
}
