/* The rules of the plugin ABI that comparing results would not show to be broken. */
#ifndef KIT_RULES_H
#define KIT_RULES_H

#include "kit/device.h"

typedef struct kit_subject {
    arena *pool; /* For the length of one rule. */
    const kit_device *device;
    const kit_target *target;
    const kit_graph *sample; /* One node that the plugin takes. */
} kit_subject;

typedef struct kit_rule {
    const char *name;
    plait_status (*check)(const kit_subject *subject, plait_error *err);
} kit_rule;

extern const kit_rule kit_rules[];
extern const size_t kit_rule_count;

/* Finds a graph to serve as the sample, for the caller to free. */
plait_status kit_find_sample(const kit_device *device, kit_precision precision, kit_graph **sample,
                             plait_error *err);

#endif
