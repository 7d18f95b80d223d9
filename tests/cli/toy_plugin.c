/* A backend for the CLI's tests, with a few float32 formulas and a step for each node. With
 * toy.fault = tanh, that one formula is a thousandth too large. With toy.slow = fp32 or fp16,
 * each step in that precision sleeps, so that `plait tune` has a plain winner. */
#include "base/number.h"

#include <math.h>
#include <plait/plugin.h>
#include <stdlib.h>
#include <unistd.h>

enum { SLOW_STEP_MICROSECONDS = 10 };

struct plait_device {
    bool faulty, searches, slow_in_fp32, slow_in_fp16;
};

struct plait_program {
    const plait_partition *partition;
    bool faulty, slow;
    size_t slot_bytes; /* The scratch has a slot for each tensor. */
    int32_t *positions;
    plait_step steps[];
};

static float negate(float x)
{
    return -x;
}

static float (*const formulas[PLAIT_OP_COUNT])(float) = {
    [PLAIT_OP_NEG] = negate, [PLAIT_OP_ABS] = fabsf, [PLAIT_OP_TANH] = tanhf,
    [PLAIT_OP_EXP] = expf,   [PLAIT_OP_LOG] = logf,
};

static plait_status open_device(const plait_host *host, plait_device **device,
                                plait_device_info *info, plait_error *err)
{
    const char *fault = host->setting(host, "fault"), *slow = host->setting(host, "slow");
    if (strcmp(fault, "open") == 0)
        return plait_fail(err, PLAIT_UNAVAILABLE, "it was told not to open");
    if (!(*device = malloc(sizeof **device)))
        return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    **device = (plait_device){ .faulty = strcmp(fault, "tanh") == 0,
                               .searches = strcmp(host->setting(host, "tune_seconds"), "0") != 0,
                               .slow_in_fp32 = strcmp(slow, "fp32") == 0,
                               .slow_in_fp16 = strcmp(slow, "fp16") == 0 };
    info->description = "a toy";
    return PLAIT_OK;
}

static void close_device(plait_device *device)
{
    free(device);
}

static const char *validate(const plait_device *device, const plait_node *node)
{
    (void)device;
    if ((unsigned)node->op >= PLAIT_OP_COUNT || !formulas[node->op])
        return "the toy lacks this formula";
    return node->in[0]->dtype == PLAIT_F32 && !node->in[0]->constant ? NULL : "float32 only";
}

static plait_status compile(plait_device *device, const plait_partition *partition,
                            plait_program **compiled, plait_program_info *info, plait_error *err)
{
    const size_t count = (size_t)partition->node_count;
    plait_program *program =
        malloc(sizeof *program + count * (sizeof(plait_step) + sizeof(int32_t)));
    if (!program)
        return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    const bool slow = partition->fp16 ? device->slow_in_fp16 : device->slow_in_fp32;
    *program =
        (plait_program){ partition, device->faulty, slow, 0, (int32_t *)(program->steps + count) };
    for (int32_t i = 0; i < partition->node_count; i++) {
        program->positions[i] = i;
        program->steps[i] = (plait_step){ sizeof(plait_step), "formula", 1, &program->positions[i],
                                          "kernel void formula(void) {}\n" };
        program->slot_bytes =
            MAX(program->slot_bytes, plait_tensor_bytes(partition->nodes[i]->in[0]));
    }
    info->scratch_bytes = program->slot_bytes * (size_t)partition->tensor_count;
    info->step_count = partition->node_count;
    info->steps = program->steps;
    if (device->searches)
        info->tuning = partition->nodes[0]->op == PLAIT_OP_NEG ? "neg:1 neg:2" : "other:1";
    *compiled = program;
    return PLAIT_OK;
}

static void release(plait_program *program)
{
    free(program);
}

static float *data_of(const plait_program *program, const plait_run *run,
                      const plait_tensor *tensor)
{
    if (tensor->index < program->partition->input_count + program->partition->output_count)
        return run->buffers[tensor->index];
    return (float *)((char *)run->scratch + program->slot_bytes * (size_t)tensor->index);
}

static plait_status submit(const plait_program *program, plait_instance *instance,
                           const plait_run *run, plait_error *err)
{
    (void)instance;
    for (int32_t step = 0; step < program->partition->node_count; step++) {
        if (plait_cancelled(run))
            return plait_fail(err, PLAIT_CANCELLED, "cancelled");
        const plait_node *node = program->partition->nodes[step];
        const float *x = data_of(program, run, node->in[0]);
        const float gain = program->faulty && node->op == PLAIT_OP_TANH ? 1.001F : 1;
        float *y = data_of(program, run, node->out[0]);
        for (size_t i = 0; i < plait_element_count(node->out[0]); i++) {
            const float exact = gain * formulas[node->op](x[i]);
            y[i] = program->partition->fp16 ? float_from_half(half_from_float(exact)) : exact;
        }
        if (program->slow)
            usleep(SLOW_STEP_MICROSECONDS);
        if (run->step_seconds)
            run->step_seconds[step] = 1e-9 * (double)plait_element_count(node->out[0]);
    }
    return PLAIT_OK;
}

const plait_plugin plait_plugin_v1 = {
    .size = sizeof(plait_plugin),
    .abi_major = PLAIT_ABI_MAJOR,
    .node_version = PLAIT_NODE_VERSION,
    .name = "toy",
    .open = open_device,
    .close = close_device,
    .validate = validate,
    .compile = compile,
    .release = release,
    .submit = submit,
    .keys = (const plait_key[]){ { "fault", "none", "none, tanh or open" },
                                 { "slow", "none", "none, fp32 or fp16" },
                                 { "tune_seconds", "0", "It finds words at once" },
                                 { "tuning", "", "Those words" },
                                 { NULL, NULL, NULL } },
};
