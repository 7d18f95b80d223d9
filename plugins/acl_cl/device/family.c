#include "acl_cl/device/family.h"

#include <math.h>
#include <stdint.h>
#include <strings.h>

/* The desktop's compute unit is an NVIDIA H200's, to which the cost model was fitted. Mali's is a
 * G610's core and Adreno's a 650's shader processor, from published figures alone. The shortest
 * watchdogs are those of Linux's drivers for Mali, Adreno and the Raspberry Pi. */
static const family families[FAMILY_COUNT] = {
    [FAMILY_DESKTOP] = {
        .name = "desktop",
        .unit = { 32, 4, 65536, 200 << 10, 2048, 1800, 2e10 },
        .registers = 224,
        .group_size = SIZE_MAX,
        .emulated_share = 8,
        .megahertz = 1000,
        .watchdog_seconds = 2,
    },
    [FAMILY_MALI] = {
        .name = "mali",
        .vendor = "Arm",
        .unit = { 16, 4, 65536, 32 << 10, 2048, 400, 1e9 },
        .registers = 64,
        .group_size = 128,
        .emulated_share = 8,
        .megahertz = 800,
        .watchdog_seconds = 0.5,
        .flush_launches = 8,
        .plain_compiler = true,
        .lacks_doubles = true,
    },
    [FAMILY_ADRENO] = {
        .name = "adreno",
        .vendor = "Qualcomm",
        .unit = { 64, 2, 65536, 32 << 10, 2048, 400, 2e9 },
        .registers = 96,
        .group_size = 128,
        .emulated_share = 8,
        .megahertz = 600,
        .watchdog_seconds = 0.5,
        .flush_launches = 16,
        .prefers_images = true,
        .quick_mad24 = true,
        .lacks_fma = true,
        .plain_compiler = true,
        .lacks_doubles = true,
    },
    [FAMILY_INTEGRATED] = {
        .name = "integrated",
        .unit = { 32, 4, 65536, 64 << 10, 2048, 1800, 1e9 },
        .registers = 64,
        .group_size = SIZE_MAX,
        .emulated_share = 8,
        .megahertz = 500,
        .watchdog_seconds = 0.5,
        .flush_launches = 16,
    },
    /* A CPU mostly stands in for a GPU in tests. Its barriers are slow. */
    [FAMILY_CPU] = {
        .name = "cpu",
        .unit = { 32, 4, 65536, 200 << 10, 2048, 1800, 1e9 },
        .registers = 64,
        .group_size = SIZE_MAX,
        .emulated_share = 256,
        .megahertz = 500,
        .watchdog_seconds = INFINITY,
    },
};

const family *family_at(family_code code)
{
    return &families[code];
}

const family *family_of(const char *vendor, bool is_gpu, bool shares_host_memory)
{
    if (!is_gpu)
        return &families[FAMILY_CPU];
    for (const family *each = families; each < families + FAMILY_COUNT; each++)
        if (each->vendor && !strcasecmp(each->vendor, vendor))
            return each;
    return &families[shares_host_memory ? FAMILY_INTEGRATED : FAMILY_DESKTOP];
}
