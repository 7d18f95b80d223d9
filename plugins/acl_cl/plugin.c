/* The OpenCL backend. Every kernel is written when a partition is compiled. */
#include "acl_cl/device/buffer.h"
#include "acl_cl/device/fork.h"
#include "acl_cl/device/pinned.h"
#include "acl_cl/run/instance.h"
#include "acl_cl/tuner/tuner.h"
#include "common/work.h"

/* Rough figures for automatic placement, fitted to whole models on an NVIDIA H100. */
static const double LAUNCH_SECONDS = 6.5e-6, ROUND_TRIP_SECONDS = 12e-6;
static const double BUS_BYTES_PER_SECOND = 25e9;
static const double UNIT_PRODUCTS_PER_CYCLE = 72, UNIT_BYTES_PER_CYCLE = 8;
/* Without local memory, a work-item goes through much of a pooling window, waiting as it goes. */
static const double POOL_TAP_CYCLES = 40;

/* Those figures say nothing about any other kind of device. */
static bool is_calibrated(const plait_device *device)
{
    return device->is_nvidia && !device->shares_host_memory;
}

static plait_status open_device(const plait_host *host, plait_device **device,
                                plait_device_info *info, plait_error *err)
{
    PLAIT_TRY(device_open(host, device, err));
    info->description = (*device)->description;
    info->transfer_bytes_per_second = BUS_BYTES_PER_SECOND;
    info->round_trip_seconds = ROUND_TRIP_SECONDS;
    return PLAIT_OK;
}

static const char *validate(const plait_device *device, const plait_node *node)
{
    /* A backend that the user named fails in compile, rather than falling back unseen. */
    if (fork_lost_driver() && !device->host->named)
        return LOST_IN_FORK;
    if (!is_calibrated(device) && !device->host->named)
        return "its speed on this kind of GPU is unknown; 'plait tune' measures it";
    const char *reason = op_validate(node);
    return reason ? reason : op_validate_for(node, &device->limits, &device->features);
}

/* Elementwise operators, moves and small pools nearly always join another node's kernel, and a
 * depthwise convolution usually does. */
static double launches_for(const plait_node *node)
{
    const ocl_op *op = op_of(node->op);
    const bool joins =
        op->role <= OP_MOVE || op_cheap_taps(node) || node->op == PLAIT_OP_DEPTHWISE_CONV_2D;
    const bool has_prepass =
        op->prepass && plait_element_count(node->out[0]) && op->workspace(node);
    return !joins + has_prepass;
}

static size_t serial_taps(const kw_limits *limits, const plait_node *node,
                          const plait_tensor *result)
{
    const size_t taps = (size_t)node->attrs->filter_h * (size_t)node->attrs->filter_w;
    const size_t windows = MAX(plait_element_count(result), 1);
    return limits->local_bytes ? 0 : taps / kw_team_size(limits, windows, taps, true);
}

/* The host queues one launch while the device works on the last, which hides up to half of it. */
static double estimate(const plait_device *device, const plait_node *node)
{
    const ocl_op *op = op_of(node->op);
    const plait_tensor *result = node->out_count ? node->out[0] : node->in[0];
    const double products = (double)plait_element_count(result) * products_per_result(node);
    double bytes = (double)plait_tensor_bytes(result);
    for (int32_t i = 0; i < node->in_count && op->role > OP_MOVE; i++)
        bytes += node->in[i] ? (double)plait_tensor_bytes(node->in[i]) : 0;
    const double cycles = products / UNIT_PRODUCTS_PER_CYCLE + bytes / UNIT_BYTES_PER_CYCLE;
    const double serial = POOL_TAP_CYCLES * (double)serial_taps(&device->limits, node, result);
    const double working =
        (cycles / (double)device->limits.units + serial) / device->cycles_per_second;
    const double launching = launches_for(node) * LAUNCH_SECONDS;
    return MAX(working + launching / 2, launching);
}

static plait_status compile_with(tuning_cache *cache, const plait_partition *partition,
                                 plait_program **program, const char **tuning, plait_error *err)
{
    tensor_use *uses;
    PLAIT_TRY(find_uses(&cache->pool, partition, &uses, err));
    fusion_input input = { .partition = partition, .uses = uses, .cache = cache };
    PLAIT_TRY(find_sites(cache, partition, uses, &input.sites, err));
    if (cache->device->settings.tune_seconds)
        PLAIT_TRY(tune(&input, (double)cache->device->settings.tune_seconds, err));
    PLAIT_TRY(program_new(&input, true, program, err));
    const plait_status status = tuning_cache_export(cache, &(*program)->pool, tuning, err);
    if (status != PLAIT_OK)
        program_free(*program);
    return status;
}

/* How large a work-group can be depends on the kernel's registers, which only building it tells. */
static plait_status compile(plait_device *device, const plait_partition *partition,
                            plait_program **program, plait_program_info *info, plait_error *err)
{
    PLAIT_TRY(fork_check(err));
    plait_status status = PLAIT_OVER_LIMIT;
    const char *tuning = NULL;
    for (kw_limits limits = device->limits; status == PLAIT_OVER_LIMIT && limits.group_size;) {
        tuning_cache cache = { .device = device, .limits = limits, .fp16 = partition->fp16 };
        status = compile_with(&cache, partition, program, &tuning, err);
        limits.group_size = MIN(cache.fitting_group_size, limits.group_size - 1);
        arena_release(&cache.pool);
    }
    PLAIT_TRY(status);
    info->step_count = (int32_t)(*program)->kernels.count;
    info->steps = (*program)->steps;
    if (PLAIT_HAS(info, tuning))
        info->tuning = tuning;
    return PLAIT_OK;
}

/* Asking an OpenCL driver whether there is a GPU can take a tenth of a second. */
PLAIT_DECLARATION(declaration, PLAIT_KIND_ACCELERATOR, 0,
                  "/dev/dri/renderD128:/dev/nvidiactl:/dev/mali0:/dev/mali:/dev/kgsl-3d0:/dev/dxg:"
                  "/dev/galcore:/dev/nvmap");

const plait_plugin plait_plugin_v1 = {
    .size = sizeof(plait_plugin),
    .abi_major = PLAIT_ABI_MAJOR,
    .node_version = PLAIT_NODE_VERSION,
    .name = "acl_cl",
    .declaration = &declaration,
    .open = open_device,
    .close = device_close,
    .validate = validate,
    .compile = compile,
    .release = program_free,
    .submit = instance_submit,
    .wait = instance_wait,
    .instantiate = instance_new,
    .destroy = instance_free,
    .estimate = estimate,
    .start_seconds = 1.0,
    .keys = settings_keys,
    .allocate = pinned_allocate,
    .deallocate = pinned_deallocate,
    .features = PLAIT_UPDATES_IN_PLACE,
    .buffer_calls = &buffer_calls,
};
