/* The best known tiling for each kernel: the tuner's, or else the one that is estimated to be
 * fastest. Both are kept in the disk cache, and the tuner's may come from the `tuning` setting
 * instead. Layers with equal shapes share an entry. */
#ifndef ACL_CL_TUNING_CACHE_H
#define ACL_CL_TUNING_CACHE_H

#include "acl_cl/device/device.h"
#include "acl_cl/product/choices.h"

typedef enum problem_kind { PROBLEM_PRODUCT, PROBLEM_BLOCK, PROBLEM_DEPTHWISE } problem_kind;

/* A kernel whose time decides something. That of a depthwise convolution decides whether it is
 * fused. */
typedef struct problem {
    problem_kind kind;
    block parts; /* A product is `project`. */
    size_t left_loads;
} problem;

/* Everything that a problem's tilings and their times depend on, but for the device and its limits.
 * INI files hold its hash, so the values must keep their meaning. */
typedef struct problem_key {
    size_t values[32];
} problem_key;

typedef struct tuning_record {
    tiling tiling;
    double seconds; /* Infinite if no tiling fits the device. */
    bool measured;
} tuning_record;

typedef struct tuning_entry {
    struct tuning_entry *next;
    problem problem;
    problem_key key;
    tuning_record best;
    tiling
        chosen; /* What kernels are written with: the best, unless the tuner is trying another. */
    struct trials *trials; /* The tuner's. */
} tuning_entry;

/* The caller sets the first three members, zeroes the rest, and releases `pool` at the end. */
typedef struct tuning_cache {
    plait_device *device;
    kw_limits limits;
    bool fp16;
    arena pool;
    tuning_entry *entries;
    size_t fitting_group_size; /* After PLAIT_OVER_LIMIT, what the kernels that were built allow. */
} tuning_cache;

plait_status tuning_cache_find(tuning_cache *cache, const problem *wanted, tuning_entry **entry,
                               plait_error *err);
/* Puts an entry's best record in the disk cache. */
void tuning_cache_save(tuning_cache *cache, const tuning_entry *entry);

/* The measured records as words for the `tuning` setting, or NULL if there are none. */
plait_status tuning_cache_export(const tuning_cache *cache, arena *pool, const char **words,
                                 plait_error *err);

void problem_choices(const problem *p, const kw_limits *limits, chooser to);

#endif
