/* A stage: a draft that has been placed, split, compiled and given memory. It is immutable, and
 * shared by the sessions whose tensors satisfy its guards. */
#ifndef PLAN_STAGE_H
#define PLAN_STAGE_H

#include "backend/program.h"
#include "passes/draft.h"
#include "plan/choices.h"
#include "plan/fallback.h"

#include <unistd.h>

/* Why a backend that was preferred did not get a node. */
typedef struct refusal {
    struct refusal *next;
    const backend *backend;
    const char *reason;
} refusal;

typedef enum placement_cause {
    PLACED_BY_ORDER,
    PLACED_BY_RULE,
    PLACED_BY_ESTIMATE,
    PLACED_FOR_EMPTY_OPERAND,
} placement_cause;

typedef struct placed_node {
    draft_node *drafted;
    backend *backend;
    placement_cause cause;
    refusal *refusals;
    plait_precision precision;
    int32_t partition, position; /* The second is its position in the first. */
    /* For each input, the number of the node that must run before this one, or -1. */
    int32_t *after;
} placed_node;

/* Where a partition finds a bound tensor. */
typedef struct location {
    enum { IN_ARENA, IN_FRAME, IN_STATE } space;
    size_t at; /* An offset, a routine's tensor, or a state. */
} location;

typedef struct partition {
    program program;
    backend *backend;
    plait_precision precision;
    int32_t wave; /* Partitions of one wave are adjacent, and may run at the same time. */
    int32_t node_count;
    placed_node **nodes;
    location *bound;
    size_t scratch_offset;
} partition;

/* A stretch of the arena, needed from one wave to another. */
typedef struct block {
    const draft_value *value; /* NULL for scratch. */
    size_t offset, bytes;
    int32_t first, last; /* Partitions. */
} block;

typedef struct stage {
    arena arena;
    draft draft;
    int32_t node_count, partition_count, block_count, export_count;
    placed_node *nodes; /* Those that run, by draft_node.number. */
    partition *partitions;
    block *blocks;
    const draft_value **exports;
    size_t arena_bytes;
    bool reads_file; /* A run reads a constant that is still mapped from the model's file. */
    /* From automatic placement: a run's estimate, and a device that declined a pattern's node. */
    double seconds;
    const backend *hindered;
    fallback_share fallback;
    pid_t offloaded_in; /* The process in which nodes were moved to a device, or 0. */
    size_t holders;     /* The cache and sessions, counted with the planner's lock held. */
    struct stage *older;
} stage;

/* A device that plait chose may not survive fork, so a child places such a stage afresh. */
static inline bool stage_is_outdated(const stage *self)
{
    return self->offloaded_in && self->offloaded_in != getpid();
}

static inline bool stage_fits(const stage *self, const live_tensor *tensors,
                              const live_tensor *states)
{
    return guards_hold(self->draft.guards, tensors, states) && !stage_is_outdated(self);
}

/* The steps of planning, in order. The stage has its draft. */

/* Gives each node its first backend that has not refused it, or lists those that have none. */
plait_status stage_place(stage *self, const choices *from, plait_error *err);
/* Under automatic placement, moves to other devices what they would run much faster. */
plait_status stage_offload(stage *self, const choices *from, plait_error *err);
/* Fills `partitions` but for their programs and memory. */
plait_status stage_split(stage *self, plait_error *err);
/* Fills `fallback`, once every node's backend is final. */
void stage_weigh_fallback(stage *self, const choices *from);
/* Once it is compiled, copies the mapped constants that its runs will read. */
plait_status stage_keep_constants(stage *self, plait_error *err);
plait_status stage_lay_out(stage *self, plait_error *err);

/* For a stage that is a whole routine: the input whose memory the routine's tensor `result` may
 * share, because it is an update of that input and nothing else reads that; or -1. */
int32_t stage_updated_input(const stage *self, int32_t result);

/* Its backend's estimate. */
double stage_node_seconds(const placed_node *node);

plait_status stage_refuse(stage *self, placed_node *node, const backend *by, const char *reason,
                          plait_error *err);
/* The reason, or NULL if `by` has not refused the node. */
const char *stage_refusal(const placed_node *node, const backend *by);
/* If the backend that a rule names has refused the node, says so in `text` and returns true. */
bool stage_broken_rule(const placed_node *node, const choices *from, char *text, size_t room);

#endif
