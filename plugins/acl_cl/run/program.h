/* A compiled partition: its launches, and the device memory that they need. */
#ifndef ACL_CL_PROGRAM_H
#define ACL_CL_PROGRAM_H

#include "acl_cl/device/build.h"
#include "acl_cl/run/sharing.h"

enum { NO_SLOT = -1 };

typedef struct launch {
    const written_kernel *kernel;
    const shared_kernel *shared;
    const char *function;
    const build_unit *unit;
    bool is_original;  /* No earlier launch has the same function. */
    cl_mem *constants; /* For each argument: its buffer if it is a constant. */
} launch;

/* Tensors whose lifetimes do not overlap share a slot, which is one buffer in each instance. */
typedef struct slot_plan {
    int32_t *slot_of; /* By tensor, or NO_SLOT if no kernel touches it. */
    size_t *bytes;
    bool *is_bound; /* It holds one bound tensor, whose buffer each run chooses. */
    size_t count;
} slot_plan;

struct plait_program {
    arena pool;
    plait_device *device;
    const plait_partition *partition;
    kernel_list kernels;
    build_unit units[MAX_BUILD_UNITS];
    size_t unit_count;
    launch *launches; /* One for each kernel, as are the steps. */
    plait_step *steps;
    slot_plan slots;
    bool can_fault;
    size_t scratch_bytes; /* On the device. */
};

/* Uses the sites' depths and the tuning cache's chosen tilings as they stand. PLAIT_OVER_LIMIT
 * means that a kernel came out too large for its work-group, and the cache has the size that fits.
 */
plait_status program_new(const fusion_input *input, bool use_cache, plait_program **program,
                         plait_error *err);
void program_free(plait_program *program);

plait_status plan_slots(arena *pool, const plait_partition *partition, const kernel_list *kernels,
                        slot_plan *plan, plait_error *err);

#endif
