/* What the two halves of the plan's report share. */
#ifndef API_REPORT_PLAN_H
#define API_REPORT_PLAN_H

#include "api/objects.h"
#include "api/report_steps.h"

/* One of the stages that are reported. */
typedef struct shown_stage {
    const runner *runner;
    int32_t number;          /* How many cuts precede it in its routine. */
    int32_t first_partition; /* In the report's list. */
    struct shown_stage *next;
} shown_stage;

/* Adds "nodes" and "warnings". `stages` begins with those of the session's entry. */
plait_status report_nodes(json root, const plait_session *session, const shown_stage *stages,
                          arena *temporary, plait_error *err);

#endif
