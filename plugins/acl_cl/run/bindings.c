#include "acl_cl/run/bindings.h"

#include "acl_cl/device/buffer.h"
#include "acl_cl/device/pinned.h"

typedef struct binding {
    cl_mem own;      /* Made when it is first needed. */
    cl_mem argument; /* What the kernels are bound to, which is retained. NULL if unknown. */

    /* The run in progress. */
    cl_mem buffer; /* NULL if no kernel needs it. */
    bool upload, download;
    enum { NOT_LENT, LENT, RECALLED } loan; /* Of its host memory. */
    const plait_device_buffer *acquired;
} binding;

struct bindings {
    arena *pool;
    const plait_program *program;
    const cl_kernel *kernels;
    launcher *launcher;
    int32_t count;
    binding *each; /* By tensor. */

    cl_command_queue queue;
    const plait_run *run;
};

static void release_arguments(void *owner)
{
    const bindings *self = owner;
    for (int32_t i = 0; i < self->count; i++)
        if (self->each[i].argument)
            ocl_release_buffer(self->each[i].argument);
}

plait_status bindings_new(arena *pool, const plait_program *program, const cl_kernel *kernels,
                          launcher *launches, bindings **made, plait_error *err)
{
    bindings *self;
    ARENA_NEW(pool, self, 1, err);
    *self = (bindings){ pool, program, kernels, launches,
                        .count = program->kernels.context.bound_count };
    ARENA_NEW(pool, self->each, (size_t)self->count, err);
    *made = self;
    return arena_adopt(pool, self, release_arguments, err);
}

static size_t bytes_of(const bindings *self, int32_t tensor)
{
    return plait_tensor_bytes(self->program->partition->tensors[tensor]);
}

static bool is_input(const bindings *self, int32_t tensor)
{
    return tensor < self->program->partition->input_count;
}

static bool is_output(const bindings *self, int32_t tensor)
{
    const plait_partition *partition = self->program->partition;
    return tensor >= partition->input_count + partition->variable_count;
}

static plait_status set_arguments(bindings *self, int32_t tensor, plait_error *err)
{
    const kernel_list *list = &self->program->kernels;
    binding *b = &self->each[tensor];
    if (b->argument == b->buffer)
        return PLAIT_OK;
    launcher_forget(self->launcher);
    if (b->argument)
        ocl_release_buffer(b->argument);
    b->argument = NULL;
    for (size_t k = 0; k < list->count; k++) {
        const kw_kernel *code = &list->kernels[k].code;
        for (cl_uint i = 0; i < code->argument_count; i++)
            if (code->arguments[i].tensor && code->arguments[i].tensor->index == tensor)
                PLAIT_TRY(ocl_set_buffer(self->kernels[k], i, b->buffer, err));
    }
    PLAIT_TRY(ocl_check(clRetainMemObject(b->buffer), "bind a buffer", err));
    b->argument = b->buffer;
    return PLAIT_OK;
}

static bool is_acquired(const bindings *self, const plait_device_buffer *buffer)
{
    for (int32_t i = 0; i < self->count; i++)
        if (self->each[i].acquired == buffer)
            return true;
    return false;
}

static plait_status use_resident(bindings *self, int32_t tensor, plait_error *err)
{
    const plait_resident *given = &self->run->residents[tensor];
    const plait_device_buffer *buffer = given->buffer;
    binding *b = &self->each[tensor];
    if (!buffer->readable || (!buffer->writable && !is_input(self, tensor)))
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the cl_mem of '%.200s' is %s-only",
                          self->program->partition->tensors[tensor]->name,
                          buffer->readable ? "read" : "write");
    b->buffer = buffer->memory;
    b->upload = given->upload;
    b->download = given->download;
    if (!buffer->acquire || is_acquired(self, buffer))
        return PLAIT_OK;
    PLAIT_TRY(ocl_check(buffer_acquire(buffer, self->queue), "acquire a buffer", err));
    b->acquired = buffer;
    return PLAIT_OK;
}

static plait_status use_host_memory(bindings *self, int32_t tensor, plait_error *err)
{
    const plait_device *device = self->program->device;
    const size_t bytes = bytes_of(self, tensor);
    binding *b = &self->each[tensor];
    if ((b->buffer = pinned_lend(device, self->queue, self->run->buffers[tensor], bytes))) {
        b->loan = LENT;
        return PLAIT_OK;
    }
    if (!b->own)
        PLAIT_TRY(ocl_new_buffer(self->pool, device->context, bytes, &b->own, err));
    b->buffer = b->own;
    b->upload = !is_output(self, tensor);
    b->download = !is_input(self, tensor);
    return PLAIT_OK;
}

static plait_status upload(const bindings *self, int32_t tensor, cl_mem to, plait_error *err)
{
    return ocl_check(clEnqueueWriteBuffer(self->queue, to, CL_FALSE, 0, bytes_of(self, tensor),
                                          self->run->buffers[tensor], 0, NULL, NULL),
                     "upload a tensor", err);
}

/* An output that is updated in place begins as its input, which no kernel reads. */
static plait_status begin_update(const bindings *self, int32_t output, int32_t input,
                                 plait_error *err)
{
    const binding *from = &self->each[input], *to = &self->each[output];
    void *const *hosts = self->run->buffers;
    if (from->buffer == to->buffer || (to->loan == LENT && hosts[input] == hosts[output]))
        return PLAIT_OK;
    if (!from->buffer)
        return upload(self, input, to->buffer, err);
    return ocl_check(clEnqueueCopyBuffer(self->queue, from->buffer, to->buffer, 0, 0,
                                         bytes_of(self, input), 0, NULL, NULL),
                     "copy a tensor", err);
}

static plait_status bind_tensor(bindings *self, int32_t tensor, plait_error *err)
{
    binding *b = &self->each[tensor];
    const bool is_touched = self->program->slots.slot_of[tensor] != NO_SLOT;
    b->buffer = NULL;
    b->upload = b->download = false;
    if (self->run->residents && self->run->residents[tensor].buffer)
        PLAIT_TRY(use_resident(self, tensor, err));
    else if (is_touched)
        PLAIT_TRY(use_host_memory(self, tensor, err));
    if (is_touched)
        PLAIT_TRY(set_arguments(self, tensor, err));
    if (b->upload)
        PLAIT_TRY(upload(self, tensor, b->buffer, err));
    const plait_tensor *updated = self->program->kernels.updated[tensor];
    return updated ? begin_update(self, tensor, updated->index, err) : PLAIT_OK;
}

plait_status bindings_begin_run(bindings *self, cl_command_queue queue, const plait_run *run,
                                plait_error *err)
{
    self->queue = queue;
    self->run = run;
    for (int32_t i = 0; i < self->count; i++)
        PLAIT_TRY(bind_tensor(self, i, err));
    return PLAIT_OK;
}

bool bindings_download_unattended(const bindings *self)
{
    for (int32_t i = 0; i < self->count; i++)
        if (self->each[i].download && !pinned_holds(self->program->device, self->run->buffers[i]))
            return false;
    return true;
}

/* Returns the memory that was lent or acquired. It goes on past a failure. */
static cl_int hand_back(bindings *self)
{
    cl_int worst = CL_SUCCESS;
    for (int32_t i = 0; i < self->count; i++) {
        binding *b = &self->each[i];
        cl_int code = b->acquired ? buffer_give_up(b->acquired, self->queue) : CL_SUCCESS;
        b->acquired = NULL;
        if (b->loan == LENT) {
            code = pinned_recall(self->queue, self->run->buffers[i]);
            b->loan = code == CL_SUCCESS ? RECALLED : NOT_LENT;
        }
        worst = code == CL_SUCCESS ? worst : code;
    }
    return worst;
}

plait_status bindings_download(bindings *self, plait_error *err)
{
    for (int32_t i = 0; i < self->count; i++)
        if (self->each[i].download)
            PLAIT_TRY(ocl_check(clEnqueueReadBuffer(self->queue, self->each[i].buffer, CL_FALSE, 0,
                                                    bytes_of(self, i), self->run->buffers[i], 0,
                                                    NULL, NULL),
                                "download a tensor", err));
    return ocl_check(hand_back(self), "map a tensor", err);
}

void bindings_abandon(bindings *self)
{
    (void)hand_back(self);
}

void bindings_end_run(bindings *self)
{
    for (int32_t i = 0; i < self->count; i++) {
        if (self->each[i].loan == RECALLED)
            pinned_end_loan(self->run->buffers[i]);
        self->each[i].loan = NOT_LENT;
    }
}
