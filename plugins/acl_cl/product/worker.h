/* One work-item's share of a tiled product: which sums it holds, and how they are delivered. */
#ifndef ACL_CL_WORKER_H
#define ACL_CL_WORKER_H

#include "acl_cl/product/tiling.h"
#include "acl_cl/writer/flow.h"

typedef struct worker worker;
struct worker {
    const product *p;
    const tiling *t;
    kw_group group;
    kw_index batch, first_quad; /* Where the work-group's tile lies. */
    /* The product's row for a row of that tile. */
    kw_sampler (*row_of)(kw_writer *kw, const worker *w, kw_index tile_row);

    /* worker_begin sets the rest. */
    kw_index down, across, slice;
    kw_tile sums, memory;
};

/* `local_quads` is what the caller needs in worker.memory until it calls worker_finish. */
void worker_begin(kw_writer *kw, worker *w, size_t local_quads);
/* Adds up the slices and emits the results. */
void worker_finish(kw_writer *kw, const worker *w);

/* Where a row or a column of the work-item's sums lies in the work-group's tile. Neighbouring
 * work-items take neighbouring ones. */
kw_index worker_row(kw_writer *kw, const worker *w, kw_index own_row);
kw_index worker_quad(kw_writer *kw, const worker *w, kw_index own_quad);

/* One quad of depth, as an operand of kw_tile_product sees it. */
typedef struct worker_step {
    const worker *w;
    kw_index depth_quad; /* In the whole product. */
    kw_index local_quad; /* In the round that local memory holds. */
    kw_tile left, right;
} worker_step;

/* Each takes a worker_step. */
kw_value left_from_local(kw_writer *kw, const void *step, kw_index row, kw_index unused);
kw_value right_from_global(kw_writer *kw, const void *step, kw_index lane, kw_index quad);

/* Opens the loop over the steps of a round. */
worker_step worker_steps(kw_writer *kw, const worker *w, kw_index round, size_t unroll);

/* The local memory that adding up the slices takes, in quads. */
size_t worker_finish_quads(const tiling *t, const kw_limits *limits);

#endif
