/* SDPA has two methods: panels of queries, and single queries. */
#ifndef SIMD_OPS_ATTENTION_SDPA_H
#define SIMD_OPS_ATTENTION_SDPA_H

#include "simd/ops/matmul/matrices.h"

enum { Q, K, V, MASK, PORT_COUNT };

/* The state of either's kernel begins with this. */
typedef struct sdpa {
    const cpu_ukernels *ukernels;
    matrices in[PORT_COUNT];
    size_t heads, queries, keys, depth, width;
    float scale;
    bool selects; /* A mask that is not 0 takes the score's place. */
} sdpa;

/* A kernel with its inputs read. */
plait_status sdpa_kernel_new(cpu_builder *builder, const cpu_kernel_type *type,
                             const plait_node *node, const sdpa *sizes, cpu_kernel **kernel);
/* An absent mask is all zeros. */
matrix sdpa_operand(const cpu_kernel *kernel, const cpu_task *task, int input, size_t head);

/* The last mask that a task looked at, since heads often share one. */
typedef struct mask_memo {
    const char *data;
    size_t rows, seen;
} mask_memo;

/* The keys up to the last that any query sees. Those after it have a weight of exactly 0. A query
 * that sees none weighs them all. */
size_t sdpa_keys_seen(const sdpa *self, mask_memo *known, matrix mask);
/* The keys that count, given a head's whole mask: all but the unfilled part of a cache, which is a
 * long run of last keys that no query sees. Reading it would slow down the early tokens. */
size_t sdpa_keys_in_use(const sdpa *self, mask_memo *known, matrix mask);

bool sdpa_panels_beat(const cpu_builder *builder, const sdpa *sizes, double cycles);
plait_status sdpa_lower_panels(cpu_builder *builder, const plait_node *node, const sdpa *sizes);
double sdpa_singles_cycles(const cpu_builder *builder, const sdpa *sizes);
plait_status sdpa_lower_singles(cpu_builder *builder, const plait_node *node, const sdpa *sizes);

#endif
