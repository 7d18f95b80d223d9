/* One node compiled and run straight through a plugin's vtable. */
#ifndef KIT_PROBE_H
#define KIT_PROBE_H

#include "kit/device.h"

typedef struct kit_probe {
    const plait_plugin *plugin;
    kit_view view;
    const plait_node *node;
    plait_tensor tensors[2 * KIT_MAX_OPERANDS];
    const plait_tensor *listed[2 * KIT_MAX_OPERANDS];
    void *buffers[2 * KIT_MAX_OPERANDS];
    plait_partition partition;
    plait_program *program;
    plait_program_info info;
    plait_instance *instance;
    void *scratch;
} kit_probe;

/* `pool` owns the result. The node's operands must all differ. */
plait_status kit_probe_compile(arena *pool, const kit_device *device, const kit_node *node,
                               kit_probe **probe, plait_error *err);
/* `step_seconds` may be NULL. */
plait_status kit_probe_run(const kit_probe *probe, bool cancelled, double *step_seconds,
                           plait_error *err);

#endif
