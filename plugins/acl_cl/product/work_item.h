/* One work-item's share of a tiled product: which sums it holds, and how they are delivered. */
#ifndef ACL_CL_WORK_ITEM_H
#define ACL_CL_WORK_ITEM_H

#include "acl_cl/product/tiling.h"
#include "acl_cl/writer/flow.h"

/* How a warp lies in a tile, for matrix instructions. */
enum { WARP_ACROSS = 4, WARP_DOWN = KW_WARP / WARP_ACROSS };

typedef struct work_item work_item;
struct work_item {
    const product *p;
    const tiling *t;
    kw_group group;
    kw_index batch, first_quad; /* Where the work-group's tile lies. */
    /* The product's row for a row of that tile. */
    kw_sampler (*row_of)(kw_writer *kw, const work_item *w, kw_index tile_row);

    /* work_item_begin sets the rest. */
    kw_index down, across, slice;
    kw_tile sums;
    kw_tile memory, partial_sums; /* In local memory. They are one if their types are. */
};

/* `local_quads` is how many quads of factors the caller needs in work_item.memory, until it calls
 * work_item_finish. So long, loads go through images if the tiling says so. */
void work_item_begin(kw_writer *kw, work_item *w, size_t local_quads);
/* Adds up the slices and emits the results. */
void work_item_finish(kw_writer *kw, const work_item *w);

/* Where a row or a column of the work-item's sums lies in the work-group's tile. Neighbouring
 * work-items take neighbouring ones. */
kw_index work_item_row(kw_writer *kw, const work_item *w, kw_index own_row);
kw_index work_item_quad(kw_writer *kw, const work_item *w, kw_index own_quad);

/* One quad of depth, as an operand of kw_tile_product sees it. */
typedef struct depth_position {
    const work_item *w;
    kw_index depth_quad; /* In the whole product. */
    kw_index local_quad; /* In the round that local memory holds. */
    kw_tile left, right;
} depth_position;

/* Each takes a depth_position. */
kw_value left_from_local(kw_writer *kw, const void *position, kw_index row, kw_index unused);
kw_value right_from_global(kw_writer *kw, const void *position, kw_index lane, kw_index quad);

/* Opens the loop over the work-item's quads of depth in a round. */
depth_position work_item_for_depth(kw_writer *kw, const work_item *w, kw_index round,
                                   size_t unroll);

/* The local memory that adding up the slices takes, in quads. */
size_t work_item_finish_quads(const tiling *t, const kw_limits *limits);

#endif
