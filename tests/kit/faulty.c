/* A backend for float32 SQUARE that makes the one mistake named by its key `fault`. */
#include <math.h>
#include <plait/plugin.h>
#include <stdlib.h>

struct plait_device {
    const char *fault;
};

struct plait_program {
    const plait_device *device;
    size_t count;
};

static bool has(const plait_device *device, const char *fault)
{
    return strcmp(device->fault, fault) == 0;
}

static plait_status open_device(const plait_host *host, plait_device **device,
                                plait_device_info *info, plait_error *err)
{
    const plait_device opened = { host->setting(host, "fault") };
    if (has(&opened, "no-device"))
        return plait_fail(err, PLAIT_UNAVAILABLE, "the card is unplugged");
    if (!(*device = malloc(sizeof opened)))
        return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    **device = opened;
    info->description = has(&opened, "nameless") ? NULL : "a faulty device";
    return PLAIT_OK;
}

static void close_device(plait_device *device)
{
    free(device);
}

static const char *validate(const plait_device *device, const plait_node *node)
{
    const bool unknown = node->op >= PLAIT_OP_COUNT && has(device, "takes-unknown");
    const bool square = node->op == PLAIT_OP_SQUARE && node->in[0]->dtype == PLAIT_F32;
    return (square || unknown) && !has(device, "takes-nothing") ? NULL : "only SQUARE is here";
}

static plait_status compile(plait_device *device, const plait_partition *partition,
                            plait_program **program, plait_program_info *info, plait_error *err)
{
    static const int32_t first_node = 0;
    static const plait_step step = { sizeof step, "square", 1, &first_node, NULL };
    if (partition->node_count != 1 || has(device, "refuses-late"))
        return plait_fail(err, PLAIT_UNSUPPORTED, "it cannot be compiled");
    if (!(*program = malloc(sizeof **program)))
        return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    **program = (plait_program){ device, plait_element_count(partition->tensors[0]) };
    info->step_count = 1;
    info->steps = &step;
    return PLAIT_OK;
}

static void release(plait_program *program)
{
    free(program);
}

/* To the nearest number with so many significant bits. */
static void round_results(float *y, size_t count, int bits)
{
    for (size_t i = 0; i < count; i++) {
        int exponent;
        const float fraction = frexpf(y[i], &exponent);
        y[i] = ldexpf(rintf(ldexpf(fraction, bits)), exponent - bits);
    }
}

static void misbehave(const plait_device *device, volatile float *x, float *y, size_t count)
{
    if (has(device, "imprecise"))
        y[count / 2] += 5e-5F;
    if (has(device, "keeps-8-bits"))
        round_results(y, count, 8);
    if (has(device, "keeps-5-bits"))
        round_results(y, count, 5);
    if (has(device, "reads-past-end"))
        (void)x[count];
    if (has(device, "writes-before-start"))
        y[-1] = 0;
    if (has(device, "writes-input"))
        x[0] = x[0];
    if (has(device, "prints"))
        printf("squaring\n");
    if (has(device, "exits"))
        _Exit(3);
}

static plait_status submit(const plait_program *program, plait_instance *instance,
                           const plait_run *run, plait_error *err)
{
    (void)instance;
    if (plait_cancelled(run) && !has(program->device, "never-cancels"))
        return plait_fail(err, PLAIT_CANCELLED, "cancelled");
    float *x = run->buffers[0], *y = run->buffers[1];
    for (size_t i = 0; i + has(program->device, "skips-last") < program->count; i++)
        y[i] = x[i] * x[i];
    misbehave(program->device, x, y, program->count);
    return PLAIT_OK;
}

const plait_plugin plait_plugin_v1 = {
    .size = sizeof plait_plugin_v1,
    .abi_major = PLAIT_ABI_MAJOR,
    .node_version = PLAIT_NODE_VERSION,
    .name = "faulty",
    .open = open_device,
    .close = close_device,
    .validate = validate,
    .compile = compile,
    .release = release,
    .submit = submit,
    .keys = (const plait_key[]){ { "fault", "none", "The mistake to make" }, { 0 } },
};
