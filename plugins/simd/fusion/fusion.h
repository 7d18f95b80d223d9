/* Which nodes run as part of another. One pass decides that before any is lowered.
 *
 * A layer *absorbs* a PAD before it and its epilogue after it. A view or an elementwise node is
 * *deferred*: a reader may compute it inline, and it is lowered only if a kernel reads it. */
#ifndef SIMD_FUSION_FUSION_H
#define SIMD_FUSION_FUSION_H

#include "common/quant.h"
#include "simd/builder/builder.h"

/* What an epilogue can do, in this order. */
enum { CPU_FUSES_RESIDUAL = 1, CPU_FUSES_CLAMPS = 2, CPU_FUSES_SLOPE = 4 };

typedef struct cpu_op {
    /* As plait_plugin.validate. Nodes with an empty operand never get here. */
    const char *(*validate)(const plait_node *node);
    plait_status (*lower)(cpu_builder *builder, const plait_node *node);
    /* The rest are optional. */
    bool (*defers)(const plait_node *node);
    bool (*takes_pad)(const plait_node *node); /* Of the height and width of its first input. */
    /* A set of CPU_FUSES_*. The node's pad is decided by then. */
    unsigned (*epilogue)(const cpu_builder *builder, const plait_node *node);
} cpu_op;

/* A node with what it has absorbed. */
typedef struct cpu_fused {
    const plait_tensor *unpadded; /* The input of its PAD, or NULL. */
    int32_t pad_top, pad_left;
    const plait_tensor *residual; /* Or NULL. */
    float_range clamp;            /* It includes the node's own activation. */
    const plait_node *slope;      /* A PRELU or LEAKY_RELU, or NULL. */
    const plait_tensor *y;        /* The last result. */
} cpu_fused;

typedef enum cpu_node_state { CPU_WAITING, CPU_DEFERRED, CPU_ABSORBED, CPU_LOWERED } cpu_node_state;

/* Nodes are named by their positions in the partition. */
typedef struct cpu_node_use {
    cpu_node_state state;
    int32_t host;  /* The last node that took on its work, or -1. */
    int32_t depth; /* Of the longest chain of deferred nodes that ends in it. */
    cpu_fused fused;
    const void *note; /* What its operator worked out for its `epilogue`, and wants again. */
} cpu_node_use;

typedef struct cpu_tensor_use {
    int32_t producer, reader; /* Or -1. */
    int32_t count;
    bool shared; /* It has several readers, or is an output. */
} cpu_tensor_use;

typedef struct cpu_fusion {
    cpu_node_use *nodes;
    cpu_tensor_use *tensors;
    int32_t current; /* The node that is taking on others. */
} cpu_fusion;

/* The pass. `ops` is by plait_op. */
plait_status cpu_fuse(cpu_builder *builder, const cpu_op *const *ops);
plait_status cpu_find_uses(cpu_builder *builder);

/* Where the current node's note is kept. */
static inline const void **cpu_note(const cpu_builder *builder)
{
    return &builder->fusion->nodes[builder->fusion->current].note;
}

cpu_fused cpu_fused_of(const cpu_builder *builder, const plait_node *node);
/* Whether the caller has a buffer for it. */
bool cpu_is_bound(const cpu_builder *builder, const plait_tensor *tensor);
/* The position of the node that computes a tensor, or -1; and that node, or NULL. */
int32_t cpu_producer_position(const cpu_builder *builder, const plait_tensor *tensor);
const plait_node *cpu_producer(const cpu_builder *builder, const plait_tensor *tensor);
/* How many operands of the partition's nodes it is, plus one if it is an output. */
int32_t cpu_use_count(const cpu_builder *builder, const plait_tensor *tensor);
/* The one node that reads it, perhaps twice; NULL if there are others or it is an output. */
const plait_node *cpu_sole_reader(const cpu_builder *builder, const plait_tensor *tensor);
bool cpu_is_deferred(const cpu_builder *builder, const plait_tensor *tensor);
/* Whether it is likely to hold many zeros. */
bool cpu_follows_relu(const cpu_builder *builder, const plait_tensor *tensor);

/* The current node takes on another's work. An absorbed node is never lowered. An inlined one stays
 * deferred, for any other reader. */
void cpu_absorb(cpu_builder *builder, const plait_node *node);
void cpu_inline(cpu_builder *builder, const plait_node *node);

#endif
