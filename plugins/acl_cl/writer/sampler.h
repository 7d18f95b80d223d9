/* Reading tensors and delivering results, which is where fusion happens.
 *
 * An operator never knows whether its operands are in memory. Reading one that is not makes its
 * producer write its formula at that very place, as a prologue. Delivering a result computes
 * everything fused after it at the same position, as an epilogue, and stores what others need. */
#ifndef ACL_CL_WRITER_SAMPLER_H
#define ACL_CL_WRITER_SAMPLER_H

#include "acl_cl/writer/memory.h"
#include "common/broadcast.h"
#include "common/view.h"

/* One element or quad of a node's result. */
typedef struct kw_place {
    const plait_tensor *tensor;
    int32_t output;
    kw_index at;
    int lanes;
} kw_place;

typedef kw_value kw_formula(kw_writer *kw, const plait_node *node, kw_place place);

/* What a formula can compute at once. Anything else is asked of it an element at a time. */
typedef enum kw_granularity {
    KW_SCALARS,
    KW_ALIGNED_QUADS, /* Those that begin at a multiple of 4 along the last axis. */
    KW_ANY_QUADS,
} kw_granularity;

/* Whether it can compute the aligned quads of this result. */
bool kw_computes_quads(kw_granularity granularity, const plait_tensor *tensor);

enum { KW_NO_GROUP = -1, KW_INLINED = -2 };

/* The place of a tensor that is stored as part of a concatenation: each of its rows of `length`
 * elements begins at `column` in a row of `stride`. */
typedef struct kw_home {
    const plait_tensor *tensor; /* NULL for any other. */
    size_t column, length, stride;
} kw_home;

/* Where a tensor comes from. */
typedef struct kw_source {
    const plait_node *node; /* NULL for inputs, variables and constants. */
    int32_t position, output;
    kw_formula *formula;
    kw_granularity granularity;
    int32_t group; /* The group that computes it, or KW_INLINED for whichever reads it. */
    bool half;
    kw_home home;
    bool is_only_joined; /* It has a home, and no reader but that concatenation. */
} kw_source;

/* A tensor that a kernel has at hand, whichever group computes it. */
typedef struct kw_held kw_held;
struct kw_held {
    const plait_tensor *tensor;
    kw_value (*read)(kw_writer *kw, const kw_held *held, kw_index at, int lanes);
    /* Optional. It takes the place of storing the tensor. */
    void (*write)(kw_writer *kw, const kw_held *held, kw_index at, kw_value value);
    const kw_held *next;
};
/* `held` must last until kw_finish. */
void kw_hold(kw_writer *kw, kw_held *held);

typedef kw_value kw_reader(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes);
kw_reader kw_read;
/* A float32 tensor as KW_HALF, and an 8-bit one with a word in each lane. */
kw_reader kw_read_halves, kw_read_words;
kw_reader kw_load_from_home;
bool kw_is_stored_as_halves(const kw_writer *kw, const plait_tensor *tensor);
/* The low bytes of a quad of integers. */
kw_value kw_word_of(kw_writer *kw, kw_value quad);
/* The lanes lie `stride` elements apart, and may go backwards or stand still. */
kw_value kw_read_strided(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes,
                         int64_t stride);
/* The element at a position of a view. It divides least if the view is merged. */
kw_index kw_view_source(kw_writer *kw, const view *v, kw_index at);
/* broadcast_source */
kw_index kw_broadcast_source(kw_writer *kw, const broadcast *shape, int operand, kw_index at);
/* The elements of `operand` that broadcasting pairs with a place. */
kw_value kw_read_broadcast(kw_writer *kw, const plait_tensor *operand, kw_place place);
/* The same, as if the operand had the dimensions of `seen_as`. */
kw_value kw_read_stretched(kw_writer *kw, const plait_tensor *operand, const plait_tensor *seen_as,
                           kw_place place);

/* What a coordinate outside its axis reads. */
typedef enum kw_edge {
    KW_NEVER_OUTSIDE,
    KW_NEAREST, /* The element at the edge. */
    KW_FILL,    /* The value given to kw_sample. */
} kw_edge;

/* A position built up axis by axis, from the outermost. It starts zeroed. */
typedef struct kw_sampler {
    kw_index at;
    const char *inside; /* NULL if it always is. */
} kw_sampler;

void kw_axis(kw_writer *kw, kw_sampler *sampler, kw_index coordinate, size_t extent, kw_edge edge);
kw_value kw_sample(kw_writer *kw, const plait_tensor *tensor, kw_sampler sampler, int lanes,
                   kw_value fill);
kw_value kw_sample_with(kw_writer *kw, kw_reader *read, const plait_tensor *tensor,
                        kw_sampler sampler, int lanes, kw_value fill);

/* Delivers the result of the node that leads the group. */
void kw_emit(kw_writer *kw, const plait_tensor *result, kw_index at, kw_value value);
/* The whole kernel of a group that is formulas throughout. */
void kw_write_formulas(kw_writer *kw, const plait_tensor *result);

#endif
