/* The vtable of each CPU plugin. The build gives CPU_PLUGIN and CPU_RANK. */
#include "base/system/cores.h"
#include "base/system/system.h"
#include "common/work.h"
#include "simd/matmul/gemm.h"
#include "simd/ops/ops.h"

#include "simd/schedule/schedule.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* Many Arm boards do not tell the system of their caches. */
static size_t cache_bytes(int level, int threads, size_t usual)
{
    const size_t known = system_cache_bytes(level);
    const size_t bytes = known ? known : cores_cache_bytes(level, threads);
    return bytes ? bytes : usual;
}

/* Sets `core` to the name that some variant has, or to NULL for the sets that suit any core. */
static plait_status choose_core(const char *wanted, const char **core, plait_error *err)
{
    const cpu_family *family = &cpu_family_here;
    const bool is_auto = strcasecmp(wanted, "auto") == 0;
    *core = is_auto && family->core_of ? family->core_of(cores_midr()) : NULL;
    char names[128] = "";
    for (size_t i = 0; i < family->count; i++) {
        const char *name = family->sets[i].core;
        if (name && strcasecmp(wanted, name) == 0)
            *core = name;
        if (name)
            (void)snprintf(names + strlen(names), sizeof names - strlen(names), ", %s", name);
    }
    if (*core || is_auto || strcasecmp(wanted, "generic") == 0)
        return PLAIT_OK;
    return plait_fail(err, PLAIT_BAD_SETTING, "core is '%s', but must be auto%s or generic", wanted,
                      names);
}

static bool suits_core(const cpu_isa *isa, const char *core)
{
    return !isa->core || (core && strcmp(isa->core, core) == 0);
}

/* The best instruction set that this CPU has, up to the one named. */
static plait_status choose_isa(const char *cap, const char *core, const cpu_isa **isa,
                               plait_error *err)
{
    const cpu_family *family = &cpu_family_here;
    size_t end = family->count;
    while (end && strcasecmp(cap, "best") != 0 && strcasecmp(cap, family->sets[end - 1].name) != 0)
        end--;
    if (!end)
        return plait_fail(err, PLAIT_BAD_SETTING, "isa is '%s', but must be best, %s", cap,
                          family->names);
    while (end && !(family->is_present(end - 1) && suits_core(&family->sets[end - 1], core)))
        end--;
    if (!end)
        return plait_fail(err, PLAIT_UNAVAILABLE, "%s", family->why_none);
    *isa = &family->sets[end - 1];
    return PLAIT_OK;
}

/* The variant of the device's set for its little cores, if they are of a kind that has one. */
static const cpu_isa *little_isa(const plait_device *device)
{
    const cpu_family *family = &cpu_family_here;
    const cpu_isa *next = device->isa + 1;
    const bool has_variant = next < family->sets + family->count && next->core;
    return has_variant && family->core_of(device->mix.little_midr) ? next : NULL;
}

static plait_status open_device(const plait_host *host, plait_device **device,
                                plait_device_info *info, plait_error *err)
{
    const cpu_isa *isa = NULL;
    const char *core;
    plait_status status = choose_core(host->setting(host, "core"), &core, err);
    if (status == PLAIT_OK)
        status = choose_isa(host->setting(host, "isa"), core, &isa, err);
    /* [cpu] may name a set or a core of the plugin that this one stands in for. */
    if (status == PLAIT_BAD_SETTING && CPU_RANK == PLAIT_RANK_PORTABLE) {
        host->log(host, PLAIT_LOG_WARNING, "ignoring isa and core, which are not this plugin's");
        status = choose_isa("best", core, &isa, err);
    }
    PLAIT_TRY(status);
    const char *fusion = host->setting(host, "fusion");
    if (strcasecmp(fusion, "bands") != 0 && strcasecmp(fusion, "local") != 0)
        return plait_fail(err, PLAIT_BAD_SETTING, "fusion is '%s', but must be bands or local",
                          fusion);
    plait_device *made = calloc(1, sizeof *made);
    if (!made)
        return out_of_memory(err);
    made->host = host;
    made->isa = isa;
    made->mix =
        cpu_family_here.core_of ? core_mix_here(host->threads) : core_mix_of(NULL, host->threads);
    made->little_isa = little_isa(made);
    made->costs = isa->costs ? isa->costs : cpu_family_here.costs;
    made->bands = strcasecmp(fusion, "bands") == 0;
    made->thread_gain = pow(host->threads, 0.68); /* Sixteen are six or seven times as fast. */
    made->l1_bytes = cache_bytes(1, host->threads, 32 << 10);
    made->l2_bytes = cache_bytes(2, host->threads, 256 << 10);
    (void)snprintf(made->description, sizeof made->description, "%s%s%s, %d thread%s", isa->name,
                   isa->core ? " for " : "", isa->core ? isa->core : "", host->threads,
                   host->threads == 1 ? "" : "s");
    info->description = made->description;
    *device = made;
    return PLAIT_OK;
}

static void close_device(plait_device *device)
{
    pages_close(&device->pages);
    free(device);
}

static bool any_empty(const plait_tensor *const *tensors, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        if (tensors[i] && !plait_element_count(tensors[i]) && !tensors[i]->constant)
            return true;
    return false;
}

static const char *validate(const plait_device *device, const plait_node *node)
{
    (void)device;
    if (any_empty(node->in, node->in_count) || any_empty(node->out, node->out_count))
        return "empty tensors are not implemented";
    if ((unsigned)node->op >= PLAIT_OP_COUNT || !cpu_ops[node->op])
        return "the operator is not implemented";
    return cpu_ops[node->op]->validate(node);
}

/* Fitted to whole models on 1 to 16 cores of a Xeon with AVX-512. Threads gain nothing in starting
 * a layer and in fetching its weights. */
static double estimate(const plait_device *device, const plait_node *node)
{
    if (!node->out_count)
        return 0;
    const plait_tensor *weights = plait_optional(node, 1);
    const bool bytes = weights && weights->dtype != PLAIT_F32;
    const cpu_isa *isa = device->isa;
    const double per_lane = !bytes         ? 0.9 / isa->gemm_f32->cycles
                            : isa->gemm_i8 ? 3.5 / isa->gemm_i8->cycles
                                           : 1.5 / isa->gemm_i16->cycles;
    const double products = products_per_result(node) / (per_lane * (double)isa->lanes);
    const double moving =
        device->costs->estimate_element / (plait_dtype_bytes(node->out[0]->dtype, 1) == 1 ? 2 : 1);
    const double cycles = (double)plait_element_count(node->out[0]) * (products + moving);
    const double shared = cycles / device->thread_gain;
    const double starting = products > 0 ? MIN(cycles - shared, device->costs->estimate_start) : 0;
    const double fetching =
        products > 0 && weights && weights->constant
            ? device->costs->estimate_weight_byte * (double)weights->constant->bytes
            : 0;
    return (shared + starting + fetching) / cpu_family_here.hertz;
}

PLAIT_DECLARATION(declaration, PLAIT_KIND_CPU, CPU_RANK, "");

const plait_plugin plait_plugin_v1 = {
    .size = sizeof(plait_plugin),
    .abi_major = PLAIT_ABI_MAJOR,
    .node_version = PLAIT_NODE_VERSION,
    .name = CPU_PLUGIN,
    .declaration = &declaration,
    .open = open_device,
    .close = close_device,
    .validate = validate,
    .compile = cpu_compile,
    .release = cpu_release,
    .submit = cpu_submit,
    .estimate = estimate,
    .features = PLAIT_UPDATES_IN_PLACE,
    .keys =
        (const plait_key[]){
            { "isa", "best", "The most capable instruction set to use." },
            { "core", "auto", "The kind of core to choose micro-kernels for." },
            { "fusion", "bands",
              "bands: run chains of layers band by band. local: one layer a step." },
            { 0 } },
};
