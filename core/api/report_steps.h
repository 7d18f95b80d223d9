/* Naming a stage's running nodes by their positions in the file, for the plan and the check. */
#ifndef API_REPORT_STEPS_H
#define API_REPORT_STEPS_H

#include "api/json.h"
#include "plan/stage.h"

typedef struct member_index {
    struct member **members; /* By draft_node.number: the written nodes that it stands for. */
    int32_t *scratch;        /* Room for them all. */
    bool *listed;            /* By draft_node.number. All false between calls. */
} member_index;

plait_status member_index_build(member_index *self, const stage *planned, arena *pool,
                                plait_error *err);

/* Adds "nodes", for the whole partition if `step` is NULL. For a step it adds "name" and "ops". */
void report_members(json report, member_index *index, const partition *part,
                    const plait_step *step);

/* The node that runs in a drafted node's place, which may be itself, or NULL. */
const draft_node *report_running_node(const draft_node *node);
/* `precision` and `fp16`. */
void report_precision(json report, const partition *part);

#endif
