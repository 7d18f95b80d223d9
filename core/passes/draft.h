/* A draft: a stretch of a routine in which every shape is known, as passes rewrite it.
 *
 * It ends at a cut: a node that the core runs itself, or one whose shape depends on data. Its
 * guards record what it assumed of the tensors and variables that it found, so it can be used again
 * whenever they hold. */
#ifndef PASSES_DRAFT_H
#define PASSES_DRAFT_H

#include "ir/tensor.h"
#include "passes/routine.h"

enum { RANK_UNSET = -1, RECENT_COUNT = 61 };

/* A tensor or a variable as it is in a session. */
typedef struct live_tensor {
    void *data;
    plait_dtype dtype;
    int32_t rank; /* RANK_UNSET for a resource that has not been assigned. */
    int32_t dim[PLAIT_MAX_RANK];
    bool from_shapes; /* Its value follows from shapes alone, so it is worth specialising on. */
    struct mirror *mirror; /* If not NULL, the value may be on a device rather than at `data`. */
} live_tensor;

size_t live_count(const live_tensor *live);
size_t live_bytes(const live_tensor *live);
/* A tensor's type and shape, with no data. */
live_tensor live_like(const plait_tensor *tensor);
/* `declared` with the type and shape of `live`, as neither a constant nor a variable. */
plait_tensor live_describe(const live_tensor *live, const plait_tensor *declared);

/* Where a draft begins. */
typedef struct cursor {
    int32_t node;
    bool shaped; /* The shapes of that node's results have been inferred from live values. */
} cursor;

typedef enum draft_exit {
    EXIT_RETURN,
    EXIT_CORE,  /* The core runs the node at the cut. */
    EXIT_SHAPE, /* The core infers the shapes of its results. */
} draft_exit;

typedef struct guard {
    struct guard *next;
    bool of_state;
    int32_t index;
    live_tensor expected; /* Its data is NULL unless the value matters too. */
} guard;

typedef struct draft_node draft_node;

typedef struct draft_value {
    plait_tensor tensor; /* First, so that a node's operands lead back here. */
    struct draft_value *next;
    int32_t origin;     /* The routine's tensor, or -1. */
    int32_t state;      /* For a variable, its position in lowering.states. */
    draft_node *writer; /* NULL for a constant, a variable, or a tensor from before the draft. */
    struct draft_value *same_as; /* An equal value that its readers should read instead. */
    int32_t readers;
    draft_node *first_reader;
    struct draft_value *next_read; /* Among those that have readers. */
    bool exported;                 /* The draft gives it, and something after the draft needs it. */
    bool fixed;                    /* As routine_tensor.fixed. */
} draft_value;

typedef enum draft_fate {
    FATE_RUNS,
    FATE_FOLDED,
    FATE_EMPTY,
    FATE_UNUSED,
    FATE_REPLACED,  /* Another node does its work. */
    FATE_CANCELLED, /* It undid, or was undone by, another node. */
    FATE_EXPANDED,  /* It is a macro, and the nodes before it do its work. */
} draft_fate;

struct draft_node {
    plait_node node;                       /* First, so that it leads back here. */
    const plait_tensor **in;               /* node.in, writable. */
    const plait_tensor *const *written_in; /* Its inputs before any pass changed them. */
    draft_node *previous, *next;
    const routine_node *source; /* For a node that a pass made, that of its last member. */
    bool made;
    bool undone; /* A later node has come to read its input instead of its result. */
    draft_fate fate;
    draft_node *replacement;
    config_rule rule;
    int32_t number; /* Its position among the nodes that run, once the passes are over. */
};

typedef struct draft {
    arena *arena;
    lowering *lowered;
    routine *routine;
    uint64_t serial;
    cursor begin;
    int32_t end; /* The node at the cut, or the node count. */
    draft_exit exit;
    guard *guards;
    draft_node *first, *last;
    draft_value *values;
    draft_value *read;       /* Those that had readers at the last sweep, which are few of them. */
    int32_t value_count;     /* Each value's tensor.index is below it. */
    int32_t export_count;    /* Of the values that are exported. */
    bool needs_sweep;        /* A pass has changed what some node reads. */
    size_t folded_bytes;     /* Of results that last only as long as the draft. */
    uint64_t expanded_count; /* Of the nodes that macros wrote. */
    /* Hash tables of what macros last wrote, which later nodes share if theirs are equal. */
    const plait_attrs *recent_attrs[RECENT_COUNT];
    draft_value *recent_lists[RECENT_COUNT];
} draft;

static inline draft_value *value_of(const plait_tensor *tensor)
{
    return (draft_value *)tensor;
}

/* NULL if the input is absent. */
static inline draft_value *draft_in(const draft_node *node, int32_t i)
{
    return value_of(plait_optional(&node->node, i));
}

static inline draft_value *draft_out(const draft_node *node, int32_t i)
{
    return value_of(node->node.out[i]);
}

/* Where the routine goes on after the cut. */
static inline cursor draft_sequel(const draft *self)
{
    return self->exit == EXIT_SHAPE ? (cursor){ self->end, true }
                                    : (cursor){ self->end + 1, false };
}

/* Each returns NULL if out of memory. */
draft_value *draft_add_value(draft *self, const plait_tensor *like);
/* A node with room for its operands, which is not yet in the draft. */
draft_node *draft_new_node(draft *self, plait_op op, const plait_attrs *attrs, int32_t in_count,
                           int32_t out_count);
/* Gives a value elements of its own type. `data` and `pool` must outlive its users. */
const plait_constant *draft_make_constant(draft *self, draft_value *value, const void *data,
                                          arena *pool);

/* Whether max_memory leaves room for a folded result of this size, and taking that room. */
bool draft_can_keep(const draft *self, size_t bytes);
void draft_count_folded(draft *self, const arena *pool, size_t bytes);

/* Puts `node` after `previous`, or first, and makes it the writer of its results. */
void draft_insert(draft *self, draft_node *previous, draft_node *node);
/* Applies same_as, retires the nodes that nothing needs, and counts readers. */
plait_status draft_sweep(draft *self, plait_error *err);

double draft_node_macs(const draft_node *node);
/* Puts the node's place in the file before the message in `err`. */
plait_status draft_blame(const draft *self, const routine_node *source, plait_error *err);

bool guards_hold(const guard *guards, const live_tensor *tensors, const live_tensor *states);

#endif
