#include "acl_cl/device/settings.h"

#include "acl_cl/device/shipped.h"
#include "base/number.h"

#include <stdlib.h>
#include <strings.h>

const plait_key settings_keys[] = {
    { "device", "auto",
      "gpu, cpu, or part of a device's name. auto is the largest GPU or, if there is none and "
      "acl_cl was named, any device." },
    { "tune_seconds", "0",
      "How long preparing a partition may search for faster kernels. What it finds is cached, "
      "and used from then on without this setting." },
    { "tuning", "",
      "What a search found, as 'plait tune' writes it. It outlasts the cache and upgrades." },
    { "fusion", "auto",
      "What joins a depthwise convolution in one kernel: none, pair (the pointwise convolution "
      "after it), block (the convolution before it too), or auto (whichever is fastest)." },
    { "winograd", "auto",
      "auto runs float 3x3 convolutions by Winograd's algorithm where that is estimated to be "
      "faster. off never does." },
    { "dot_products", "auto",
      "auto multiplies 8-bit layers four bytes at a time where the device has an instruction for "
      "that. on spells it out where there is none. off never does." },
    { "half_arithmetic", "auto",
      "Under precision = fp16, auto multiplies in half precision where a driver other than "
      "NVIDIA's offers that. on does on any driver, and off on none." },
    { "images", "auto",
      "Whether convolutions and products read through images: on, off, or auto (as the tuner "
      "finds, and until then only on Adreno)." },
    { "replay", "auto",
      "auto records a run's launches and replays them, where the driver can. off never does." },
    { "family", "auto",
      "The kind of device that kernels are written for: desktop, mali, adreno, integrated or "
      "cpu." },
    { "local_memory_kb", "auto",
      "The most local memory that a kernel uses. auto is all that the device has; where that "
      "is only emulated, just reductions use it." },
    { "work_group_size", "auto", "The most work-items in a work-group." },
    { "compute_units", "auto", "How many compute units kernels are shaped to fill." },
    { "registers", "auto", "How many values a work-item may hold. auto depends on the family." },
    { 0 },
};

static plait_status read_count(const plait_host *host, const char *key, size_t least,
                               size_t if_auto, size_t *count, plait_error *err)
{
    enum { MOST = 1000000 };
    const char *text = host->setting(host, key);
    if (!strcasecmp(text, "auto")) {
        *count = if_auto;
        return PLAIT_OK;
    }
    char *end;
    const long value = strtol(text, &end, 10);
    if (end == text || *end || value < (long)least || value > MOST)
        return plait_fail(err, PLAIT_BAD_SETTING,
                          "acl_cl.%s is '%s', but must be auto or a whole number from %zu to %d",
                          key, text, least, MOST);
    *count = (size_t)value;
    return PLAIT_OK;
}

/* `listed` is the names as an error gives them. */
static plait_status read_name(const plait_host *host, const char *key, const char *const *names,
                              size_t count, const char *listed, size_t *index, plait_error *err)
{
    const char *text = host->setting(host, key);
    for (*index = 0; *index < count; ++*index)
        if (!strcasecmp(text, names[*index]))
            return PLAIT_OK;
    return plait_fail(err, PLAIT_BAD_SETTING, "acl_cl.%s is '%s', but must be %s", key, text,
                      listed);
}

static plait_status read_fusion(const plait_host *host, fusion_depth *fusion, plait_error *err)
{
    static const char *const names[] = { "none", "pair", "block", "auto" };
    size_t index;
    PLAIT_TRY(read_name(host, "fusion", names, COUNT_OF(names), "auto, none, pair or block", &index,
                        err));
    *fusion = (fusion_depth)index;
    return PLAIT_OK;
}

static plait_status read_allowed(const plait_host *host, const char *key, bool *allowed,
                                 plait_error *err)
{
    static const char *const names[] = { "off", "auto" };
    size_t index;
    PLAIT_TRY(read_name(host, key, names, COUNT_OF(names), "auto or off", &index, err));
    *allowed = index;
    return PLAIT_OK;
}

static plait_status read_toggle(const plait_host *host, const char *key, toggle *value,
                                plait_error *err)
{
    static const char *const names[] = { "auto", "on", "off" };
    size_t index;
    PLAIT_TRY(read_name(host, key, names, COUNT_OF(names), "auto, on or off", &index, err));
    *value = (toggle)index;
    return PLAIT_OK;
}

static plait_status read_family(const plait_host *host, const family **chosen, plait_error *err)
{
    const char *names[FAMILY_COUNT + 1] = { [FAMILY_COUNT] = "auto" };
    for (family_code code = 0; code < FAMILY_COUNT; code++)
        names[code] = family_at(code)->name;
    size_t index;
    PLAIT_TRY(read_name(host, "family", names, COUNT_OF(names),
                        "auto, desktop, mali, adreno, integrated or cpu", &index, err));
    *chosen = index < FAMILY_COUNT ? family_at((family_code)index) : NULL;
    return PLAIT_OK;
}

plait_status settings_read(const plait_host *host, settings *values, plait_error *err)
{
    values->device = host->setting(host, "device");
    values->tuning = host->setting(host, "tuning");
    PLAIT_TRY(shipped_check(values->tuning, err));
    PLAIT_TRY(read_fusion(host, &values->fusion, err));
    PLAIT_TRY(read_family(host, &values->family, err));
    PLAIT_TRY(read_allowed(host, "winograd", &values->winograd, err));
    PLAIT_TRY(read_allowed(host, "replay", &values->replay, err));
    PLAIT_TRY(read_toggle(host, "dot_products", &values->dot_products, err));
    PLAIT_TRY(read_toggle(host, "half_arithmetic", &values->half_arithmetic, err));
    PLAIT_TRY(read_toggle(host, "images", &values->images, err));
    PLAIT_TRY(read_count(host, "tune_seconds", 0, 0, &values->tune_seconds, err));
    PLAIT_TRY(read_count(host, "local_memory_kb", 0, SETTING_AUTO, &values->local_memory_kb, err));
    PLAIT_TRY(read_count(host, "work_group_size", 1, SETTING_AUTO, &values->work_group_size, err));
    PLAIT_TRY(read_count(host, "compute_units", 1, SETTING_AUTO, &values->compute_units, err));
    return read_count(host, "registers", 1, SETTING_AUTO, &values->registers, err);
}
