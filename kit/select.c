#include "kit/graph.h"

#include <fnmatch.h>
#include <stdlib.h>

/* The number that ends a case's whole name, or -1. */
static long seed_in(const char *only)
{
    const char *slash = strrchr(only, '/');
    if (!slash || !slash[1] || slash[1 + strspn(slash + 1, "0123456789")])
        return -1;
    return strtol(slash + 1, NULL, 10);
}

plait_status kit_select(const char *only, uint32_t seeds, kit_case **cases, size_t *count,
                        plait_error *err)
{
    const long seed = seed_in(only);
    const uint32_t first = seed < 0 ? 0 : (uint32_t)seed, each = seed < 0 ? seeds : 1;
    const size_t most = kit_generator_count() * KIT_TYPE_COUNT * each;
    *count = 0;
    *cases = calloc(most + 1, sizeof **cases);
    if (!*cases)
        return out_of_memory(err);
    for (size_t i = 0; i < most; i++) {
        const kit_case which = { kit_generator_at(i / each / KIT_TYPE_COUNT),
                                 (kit_type)(i / each % KIT_TYPE_COUNT), first + i % each };
        if (kit_generates(which.generator, which.type) &&
            fnmatch(only, kit_case_name(which).text, FNM_LEADING_DIR) == 0)
            (*cases)[(*count)++] = which;
    }
    return PLAIT_OK;
}

static kit_precision precision_named(const char *name)
{
    if (strcasecmp(name, "fast") == 0)
        return KIT_PRECISION_FAST;
    return strcasecmp(name, "fp16") == 0 ? KIT_PRECISION_FP16 : KIT_PRECISION_FP32;
}

kit_precision kit_precision_of(const char *const *settings)
{
    kit_precision precision = KIT_PRECISION_FP32;
    for (; settings && *settings; settings++) {
        const char *key = *settings + (fnmatch("runtime.*", *settings, 0) ? 0 : strlen("runtime."));
        if (fnmatch("precision=*", key, 0) == 0)
            precision = precision_named(key + strlen("precision="));
    }
    return precision;
}
