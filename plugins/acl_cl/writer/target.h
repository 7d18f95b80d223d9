/* What the writer knows about the device that it writes for. */
#ifndef ACL_CL_WRITER_TARGET_H
#define ACL_CL_WRITER_TARGET_H

#include <stdbool.h>
#include <stddef.h>

/* The work-items that execute one of NVIDIA's matrix instructions together. */
enum { KW_WARP = 32 };

/* One compute unit. */
typedef struct kw_unit {
    size_t bundle_items, bundles_per_cycle; /* Work-items that issue together; how many bundles. */
    size_t registers, local_bytes, items;   /* For all the work-groups that it runs at once. */
    size_t load_cycles;                     /* That a work-item waits for a round of loads. */
    double statements_per_second;           /* Of the writer's, at the least. */
} kw_unit;

/* Which kernels read their operands through images. The tuner decides in the middle two cases. */
typedef enum kw_image_use {
    KW_IMAGES_NEVER,
    KW_IMAGES_IF_FASTER,
    KW_IMAGES_UNLESS_SLOWER,
    KW_IMAGES_ALWAYS,
} kw_image_use;

typedef struct kw_limits {
    size_t units;           /* Compute units. */
    size_t group_size;      /* The most work-items in a work-group. */
    size_t local_bytes;     /* Of local memory that is faster than global memory. It may be 0. */
    size_t registers;       /* The 32-bit values that a work-item can hold before it spills. */
    size_t reduction_bytes; /* Of local memory, even emulated, for teams. It may be 0. */
    size_t least_share;     /* The elements that repay the barriers of a team's member. */
    bool never_spills;      /* Tilings that need more registers are ruled out. */
    size_t arguments;       /* Of a kernel. */
    size_t image_quads;     /* In the longest image. */
    kw_image_use images;
    double watchdog_seconds; /* After which the system may kill a launch. It may be infinite. */
    kw_unit unit;
} kw_limits;

/* What the device computes beyond the least that OpenCL C promises. */
typedef struct kw_features {
    const char *preamble; /* Every kernel begins with it. */
    /* $2 plus the dot product of the signed bytes of $0 and $1, as for kw_apply; or NULL. */
    const char *dot;
    bool halves, longs, doubles;
    bool fragments;      /* NVIDIA's matrix instructions. */
    bool fma;            /* It is one instruction. Emulated, it is hundreds. */
    bool exact_division; /* Of floats. */
    bool quick_mad24;    /* It beats a 32-bit multiplication. */
    /* Its compiler may leave the arithmetic of addresses in loops and ignore what is asked about
     * unrolling, so the writer does that work itself. */
    bool plain_compiler;
} kw_features;

#endif
