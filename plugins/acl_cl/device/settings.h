/* The keys of the [acl_cl] section. */
#ifndef ACL_CL_SETTINGS_H
#define ACL_CL_SETTINGS_H

#include "acl_cl/device/family.h"

#include <plait/plugin.h>

/* How much of a convolution, depthwise convolution and pointwise convolution is one kernel. */
typedef enum fusion_depth { FUSE_NONE, FUSE_PAIR, FUSE_BLOCK, FUSE_FASTEST } fusion_depth;

typedef enum toggle { TOGGLE_AUTO, TOGGLE_ON, TOGGLE_OFF } toggle;

#define SETTING_AUTO SIZE_MAX

typedef struct settings {
    const char *device;
    const char *tuning;   /* As shipped.h describes. */
    const family *family; /* NULL for the device's own. */
    toggle dot_products, half_arithmetic, images;
    bool replay;
    fusion_depth fusion;
    bool winograd;
    size_t tune_seconds;
    size_t local_memory_kb, work_group_size, compute_units, registers; /* Or SETTING_AUTO. */
} settings;

extern const plait_key settings_keys[];

plait_status settings_read(const plait_host *host, settings *values, plait_error *err);

#endif
