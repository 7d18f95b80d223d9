/* A plugin opened by the kit itself, with no core in between, so that its vtable can be probed. */
#ifndef KIT_DEVICE_H
#define KIT_DEVICE_H

#include "kit/graph.h"

#include <plait/plugin.h>

typedef struct kit_device {
    plait_host host; /* First, so that a service can find the rest. */
    const char *const *settings;
    plait_plugin plugin; /* Zeroed past the plugin's own size. */
    plait_device *device;
    plait_device_info info;
} kit_device;

/* `pool` owns the result. `settings` are as in kit_target. */
plait_status kit_device_open(arena *pool, const char *path, const char *const *settings,
                             kit_device **opened, plait_error *err);

/* A node as a plugin sees it. It points into the kit's node and into itself. */
typedef struct kit_view {
    plait_node node;
    const plait_tensor *in[KIT_MAX_OPERANDS], *out[KIT_MAX_OPERANDS];
} kit_view;
void kit_view_of(const kit_node *node, kit_view *view);

/* The validator's word on the graph's last node. */
const char *kit_device_validate(const kit_device *self, const kit_graph *graph);

#endif
