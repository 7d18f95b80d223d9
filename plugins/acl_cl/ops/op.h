/* What the plugin knows about an operator: when it takes a node, and how to write its code. */
#ifndef ACL_CL_OP_H
#define ACL_CL_OP_H

#include "acl_cl/writer/flow.h"
#include "acl_cl/writer/sampler.h"

/* The role decides how a node fuses. */
typedef enum op_role {
    OP_ELEMENTWISE, /* A formula of its operands at the same position: a prologue or an epilogue. */
    OP_MOVE,        /* A cheap formula of its operands at other positions: a prologue. */
    OP_WINDOW,      /* A costly formula, which leads a kernel. */
    OP_KERNEL,      /* Writes its own loops, and delivers its one result through kw_emit. */
    OP_PRODUCT,     /* A matrix product, which has many ways of being tiled. */
    OP_ALONE,       /* Writes its own loops and stores its own results, so it has no epilogue. */
} op_role;

enum { OP_MAX_INPUTS = 64 };

typedef struct ocl_op {
    op_role role;
    /* Optional. op_validate has checked that the operands have types and sizes that can be read. */
    const char *(*validate)(const plait_node *node);

    kw_formula *formula;
    bool (*has_quads)(
        const plait_node *node); /* Optional: KW_ALIGNED_QUADS, for moves and windows. */
    void (*write)(kw_writer *kw, const plait_node *node);
    struct product (*product)(const plait_node *node);

    /* Optional: the floats in kw_writer.workspace, and a kernel that fills them beforehand. */
    size_t (*workspace)(const plait_node *node);
    void (*prepass)(kw_writer *kw, const plait_node *node);

    /* Optional: the error that kw_fault raises for this node, or NULL if it never does. */
    const char *(*fault)(const plait_node *node);
    /* Optional: whether it computes in 64 bits even though no operand has that many. */
    bool (*widens)(const plait_node *node, const kw_features *features);
    /* Optional: as `validate`, where the answer depends on the device. */
    const char *(*validate_for)(const plait_node *node, const kw_limits *limits);
    /* Optional: an input that it reads through low_bit.h, whatever its type; or NULL. */
    const plait_tensor *(*low_bit_input)(const plait_node *node);
    bool only_copies; /* An elementwise operator that does no arithmetic. */
    bool takes_empty_inputs;
} ocl_op;

/* NULL for an operator that the plugin lacks. */
const ocl_op *op_of(plait_op op);
const char *op_name(plait_op op);
/* It takes a node whose result is empty unseen, so no other function may be asked about one. */
const char *op_validate(const plait_node *node);
/* For a node that passes that: why this device cannot run it, or NULL. */
const char *op_validate_for(const plait_node *node, const kw_limits *limits,
                            const kw_features *features);

/* DYNAMIC_UPDATE_SLICE for a result that already holds its first input. */
extern const ocl_op ocl_update_in_place;

/* The taps of a pool that is small enough to be a prologue; otherwise 0. */
static inline size_t op_cheap_taps(const plait_node *node)
{
    enum { MOST_TAPS = 4 };
    const int64_t taps = (int64_t)node->attrs->filter_h * node->attrs->filter_w;
    const bool is_pool = node->op == PLAIT_OP_MAX_POOL_2D || node->op == PLAIT_OP_AVERAGE_POOL_2D;
    return is_pool && taps <= MOST_TAPS ? (size_t)taps : 0;
}

static inline bool op_always(const plait_node *node)
{
    (void)node;
    return true;
}

#endif
