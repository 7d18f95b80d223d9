/* Which backends a model may use, and in what order. */
#ifndef PLAN_CHOICES_H
#define PLAN_CHOICES_H

#include "backend/backend.h"

typedef struct choices {
    backend_set *backends;
    bool ready;
    bool automatic; /* No order was given, so estimates may move nodes to other devices. */
    /* By priority. All are open, except that a reference at the end opens when it is first asked.
     */
    backend **order;
    int32_t count;
    int32_t preferred_count; /* Those after them are fallbacks. */
} choices;

/* Opens every backend that the user named, or the CPU's. Later calls do nothing. */
plait_status choices_settle(choices *self, plait_error *err);

/* The open backend that a rule names, or NULL if there is no rule or it is to be skipped. */
backend *choices_ruled(const choices *self, config_rule rule);

/* Sets `reason` to NULL if the backend takes the node, else to why not. */
plait_status choices_ask(backend *candidate, const plait_node *node, const char **reason,
                         plait_error *err);

#endif
