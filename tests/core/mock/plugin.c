/* A backend that computes with the reference, and misbehaves as its settings say. It is built
 * twice. "near" works within submit. "far" is like a GPU: it has estimates and buffers, and it
 * puts off all work until wait, so that memory reused too early spoils its results. It logs what
 * the core asks of it. */
#include <plait/plugin.h>

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef MOCK_IS_FAR
#define MOCK_IS_FAR 0
#endif

struct plait_device {
    const plait_host *host;
    const plait_plugin *reference;
    plait_device *inner;
    pid_t process; /* "far" does not survive fork. */
};

struct plait_program {
    const plait_device *device;
    const plait_partition *partition;
    plait_program *inner;
    plait_step steps[2];
    int32_t positions[];
};

struct plait_instance {
    const plait_program *program;
    plait_instance *inner;
    const plait_run *run;
    void *places[]; /* Of the bound tensors. */
};

struct plait_device_buffer {
    const plait_device *device;
    max_align_t data[];
};

static long setting(const plait_device *device, const char *key)
{
    return strtol(device->host->setting(device->host, key), NULL, 10);
}

static void note(const plait_device *device, const char *event)
{
    device->host->log(device->host, PLAIT_LOG_WARNING, event);
}

static const plait_node *node_named_by(const plait_device *device, const char *key,
                                       const plait_partition *partition)
{
    for (int32_t i = 0; i < partition->node_count; i++)
        if ((long)partition->nodes[i]->op == setting(device, key))
            return partition->nodes[i];
    return NULL;
}

static plait_status open_device(const plait_host *host, plait_device **device,
                                plait_device_info *info, plait_error *err)
{
    plait_device opened = { .host = host, .process = getpid() };
    note(&opened, "open");
    void *library = dlopen(BUILD_DIR "/lib/plait/reference.so", RTLD_NOW);
    if (!library || setting(&opened, "unplugged"))
        return plait_fail(err, PLAIT_UNAVAILABLE, "it is unplugged");
    opened.reference = dlsym(library, "plait_plugin_v1");
    PLAIT_TRY(opened.reference->open(host, &opened.inner, info, err));
    if (MOCK_IS_FAR) {
        info->transfer_bytes_per_second = 1e10;
        info->round_trip_seconds = 20e-6;
    }
    if (!(*device = malloc(sizeof opened)))
        return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    **device = opened;
    return PLAIT_OK;
}

static void close_device(plait_device *device)
{
    device->reference->close(device->inner);
    free(device);
}

static const char *validate(const plait_device *device, const plait_node *node)
{
    if (MOCK_IS_FAR && device->process != getpid())
        return "it was lost in a fork";
    if ((long)node->op == setting(device, "decline"))
        return "it was told to decline";
    return device->reference->validate(device->inner, node);
}

static plait_status pack(void *device, void **object, plait_error *err)
{
    (void)err;
    note(device, "pack");
    *object = device;
    return PLAIT_OK;
}

static void unpack(void *device)
{
    note(device, "unpack");
}

static plait_status share_constants(plait_device *device, const plait_partition *partition,
                                    plait_error *err)
{
    for (int32_t i = 0; i < partition->tensor_count; i++) {
        const plait_constant *constant = partition->tensors[i]->constant;
        void *object;
        if (!constant)
            continue;
        if (constant->dtype != partition->tensors[i]->dtype)
            note(device, "stored form");
        /* The reference has the same store, and keys it by id. */
        const uint64_t key = ~constant->id;
        const plait_recipe recipe = { sizeof recipe, &key, sizeof key, device, pack, unpack };
        PLAIT_TRY(device->host->share(partition->weights, &recipe, &object, err));
    }
    return PLAIT_OK;
}

static void list_one_step(plait_program *program, plait_program_info *info)
{
    const int32_t count = program->partition->node_count;
    for (int32_t i = 0; i < count; i++)
        program->positions[i] = i;
    program->steps[0] = (plait_step){ sizeof(plait_step), "copy" };
    program->steps[1] = (plait_step){ sizeof(plait_step), "fused", count, program->positions };
    info->steps = program->steps;
    info->step_count = 2;
}

static plait_status compile(plait_device *device, const plait_partition *partition,
                            plait_program **program, plait_program_info *info, plait_error *err)
{
    note(device, "compile");
    PLAIT_TRY(share_constants(device, partition, err));
    if (node_named_by(device, "refuse", partition))
        return plait_fail(err, PLAIT_UNSUPPORTED, "its compiler gave up");
    plait_program compiled = { device, partition, NULL };
    PLAIT_TRY(device->reference->compile(device->inner, partition, &compiled.inner, info, err));
    if (!(*program = malloc(sizeof compiled + (size_t)partition->node_count * sizeof(int32_t))))
        return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    **program = compiled;
    if (setting(device, "one_step"))
        list_one_step(*program, info);
    return PLAIT_OK;
}

static void release(plait_program *program)
{
    program->device->reference->release(program->inner);
    free(program);
}

static plait_status instantiate(const plait_program *program, plait_instance **instance,
                                plait_error *err)
{
    const size_t places = (size_t)program->partition->tensor_count * sizeof(void *);
    if (!(*instance = calloc(1, sizeof **instance + places)))
        return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    (*instance)->program = program;
    return program->device->reference->instantiate(program->inner, &(*instance)->inner, err);
}

static void destroy(plait_instance *instance)
{
    instance->program->device->reference->destroy(instance->inner);
    free(instance);
}

static void spoil(const plait_instance *instance, const char *key, float factor)
{
    const plait_partition *partition = instance->program->partition;
    const plait_node *node = node_named_by(instance->program->device, key, partition);
    const plait_tensor *result = node ? node->out[0] : NULL;
    if (result && result->index <
                      partition->input_count + partition->variable_count + partition->output_count)
        for (size_t i = 0; i < plait_element_count(result); i++)
            ((float *)instance->places[result->index])[i] *= factor;
}

/* Changes the first element alone: an int8 by one step, and a float to NaN. */
static void spoil_one(const plait_instance *instance)
{
    const plait_partition *partition = instance->program->partition;
    const plait_node *node = node_named_by(instance->program->device, "spoil_one", partition);
    const plait_tensor *result = node ? node->out[0] : NULL;
    if (!result || result->index >=
                       partition->input_count + partition->variable_count + partition->output_count)
        return;
    if (result->dtype == PLAIT_F32)
        *(float *)instance->places[result->index] = NAN;
    else
        *(int8_t *)instance->places[result->index] ^= 1;
}

static void note_traffic(const plait_device *device, const char *direction, size_t bytes)
{
    char event[64];
    (void)snprintf(event, sizeof event, "%s %zu bytes", direction, bytes);
    if (setting(device, "traffic"))
        note(device, event);
}

static plait_status create_buffer(plait_device *device, size_t bytes, plait_device_buffer **buffer,
                                  plait_error *err)
{
    if (!(*buffer = malloc(sizeof **buffer + bytes)))
        return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    (*buffer)->device = device;
    memset((*buffer)->data, 0xff, bytes);
    return PLAIT_OK;
}

static void release_buffer(plait_device_buffer *buffer)
{
    free(buffer);
}

static plait_status move(const plait_device *device, const char *direction, void *to,
                         const void *from, size_t bytes, plait_error *err)
{
    if (device->process != getpid())
        return plait_fail(err, PLAIT_UNAVAILABLE, "it was lost in a fork");
    note_traffic(device, direction, bytes);
    memcpy(to, from, bytes);
    return PLAIT_OK;
}

static plait_status write_buffer(plait_device_buffer *to, const void *from, size_t bytes,
                                 plait_error *err)
{
    return move(to->device, "up", to->data, from, bytes, err);
}

static plait_status read_buffer(plait_device_buffer *from, void *to, size_t bytes, plait_error *err)
{
    return move(from->device, "down", to, from->data, bytes, err);
}

static plait_status copy_buffer(plait_device_buffer *to, plait_device_buffer *from, size_t bytes,
                                plait_error *err)
{
    return move(to->device, "across", to->data, from->data, bytes, err);
}

/* Runs the reference on each tensor where it lies, between the transfers that the core asks for. */
static plait_status compute(const plait_instance *instance, void **places, plait_error *err)
{
    const plait_device *device = instance->program->device;
    const plait_partition *partition = instance->program->partition;
    const plait_run *run = instance->run;
    const int32_t read = partition->input_count + partition->variable_count;
    for (int32_t i = 0; i < read + partition->output_count; i++) {
        const plait_resident lent = run->residents ? run->residents[i] : (plait_resident){ 0 };
        const size_t bytes = plait_tensor_bytes(partition->tensors[i]);
        places[i] = lent.buffer ? lent.buffer->data : run->buffers[i];
        if (lent.upload)
            PLAIT_TRY(write_buffer(lent.buffer, run->buffers[i], bytes, err));
        if (!lent.buffer && i < read)
            note_traffic(device, "up", bytes);
    }
    plait_run inner = *run;
    inner.buffers = places;
    PLAIT_TRY(device->reference->submit(instance->program->inner, instance->inner, &inner, err));
    for (int32_t i = partition->input_count; i < read + partition->output_count; i++) {
        const size_t bytes = plait_tensor_bytes(partition->tensors[i]);
        if (places[i] == run->buffers[i])
            note_traffic(device, "down", bytes);
        else if (run->residents[i].download)
            PLAIT_TRY(read_buffer(run->residents[i].buffer, run->buffers[i], bytes, err));
    }
    return PLAIT_OK;
}

static plait_status work(plait_instance *instance, plait_error *err)
{
    const plait_program *program = instance->program;
    note(program->device, "work");
    if (node_named_by(program->device, "fail", program->partition))
        return plait_fail(err, PLAIT_DEVICE_ERROR, "it caught fire");
    PLAIT_TRY(compute(instance, instance->places, err));
    spoil(instance, "spoil", 1.001F);
    spoil_one(instance);
    if (program->partition->fp16)
        spoil(instance, "spoil_in_fp16", 1.1F);
    return PLAIT_OK;
}

static plait_status submit(const plait_program *program, plait_instance *instance,
                           const plait_run *run, plait_error *err)
{
    instance->run = run;
    if (!MOCK_IS_FAR)
        return work(instance, err);
    note(program->device, "submit");
    return PLAIT_OK;
}

/* Far faster than any CPU, but for its launches. */
static double estimate(const plait_device *device, const plait_node *node)
{
    (void)device;
    (void)node;
    return 5e-6;
}

static const plait_key keys[] = {
    { "decline", "-1", "The code of an operator that the validator declines" },
    { "refuse", "-1", "The code of an operator whose partition does not compile" },
    { "fail", "-1", "The code of an operator whose partition fails to run" },
    { "spoil", "-1", "The code of an operator whose float32 result is off by 0.1%" },
    { "spoil_in_fp16", "-1", "The same, by 10%, and only in half precision" },
    { "spoil_one", "-1", "The code of an operator whose first element is one step off, or NaN" },
    { "one_step", "0", "1 lists all nodes in one step, after a step that has none" },
    { "unplugged", "0", "1 makes the device unavailable" },
    { "traffic", "0", "1 logs each tensor that goes up to the device, down from it or across it" },
    { NULL, NULL, NULL },
};

static const plait_buffer_calls buffer_calls = { sizeof buffer_calls, create_buffer, release_buffer,
                                                 write_buffer,        read_buffer,   copy_buffer };

const plait_plugin plait_plugin_v1 = {
    .size = sizeof(plait_plugin),
    .abi_major = PLAIT_ABI_MAJOR,
    .node_version = PLAIT_NODE_VERSION,
    .name = MOCK_IS_FAR ? "far" : "near",
    .open = open_device,
    .close = close_device,
    .validate = validate,
    .compile = compile,
    .release = release,
    .submit = submit,
    .wait = MOCK_IS_FAR ? work : NULL,
    .instantiate = instantiate,
    .destroy = destroy,
    .estimate = MOCK_IS_FAR ? estimate : NULL,
    .start_seconds = 0.1,
    .keys = keys,
    .buffer_calls = MOCK_IS_FAR ? &buffer_calls : NULL,
};
