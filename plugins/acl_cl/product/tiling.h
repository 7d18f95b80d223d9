/* How a product is cut up among work-groups and work-items, and the kernels that follow from it. */
#ifndef ACL_CL_TILING_H
#define ACL_CL_TILING_H

#include "acl_cl/product/product.h"
#include "acl_cl/writer/flow.h"
#include "acl_cl/writer/tile.h"

/* Only size_t members, so that it can be compared and cached as bytes. INI files hold them in this
 * order, so a new one goes at the end, and 0 must mean what was done without it. */
typedef struct tiling {
    size_t rows, quads;  /* The sums that one work-item holds. */
    size_t down, across; /* The work-items that tile the result. */
    size_t slices;       /* How many such sets share the depth, to fill a large device. */
    size_t k_quads;      /* The quads of depth that a work-item takes in one round. */
    size_t buffers;      /* Copies of a round's operands in local memory: 0, 1 or 2. */

    /* For a block: the pixels that a work-group computes, and the rows that a work-item expands. */
    size_t patch_height, patch_width, expand_rows;

    size_t images; /* 1 if the operands are read through images. */
} tiling;

static inline size_t tiling_group_size(const tiling *t)
{
    return t->down * t->across * t->slices;
}

/* A work-group's tile: its rows, its quads of columns, and the quads of depth in a round. */

static inline size_t tiling_rows(const tiling *t)
{
    return t->rows * t->down;
}

static inline size_t tiling_quads(const tiling *t)
{
    return t->quads * t->across;
}

static inline size_t tiling_depth(const tiling *t)
{
    return t->k_quads * t->slices;
}

/* Rows in local memory have an odd number of quads, which spreads a column over the banks. */
static inline size_t padded_quads(size_t quads)
{
    return quads | 1;
}

/* The local memory that holds one round's operands, in quads. */
size_t tiled_round_quads(const tiling *t);
size_t tiled_group_count(const product *p, const tiling *t);
/* It narrows the product's factors itself. */
void write_tiled(kw_writer *kw, const product *p, const tiling *t);

typedef struct tile_place {
    kw_group group;
    kw_index batch, first_row, first_quad;
} tile_place;
/* The same for one work-group of a kernel that has begun. */
void write_tile(kw_writer *kw, const product *p, const tiling *t, tile_place place);

/* A convolution, a depthwise convolution and a pointwise one, of which only the last result is
 * needed. One kernel can compute them patch by patch, with what lies between in local memory. */
typedef struct block {
    product expand;
    layer depthwise;
    window window;
    product project;
} block;

size_t block_patch_count(const block *b, const tiling *t);
/* The expanded pixels that a patch needs, rounded up so that each work-item expands as many. */
size_t block_halo_rows(const block *b, const tiling *t);
size_t block_local_quads(const block *b, const tiling *t);
void write_block(kw_writer *kw, const block *b, const tiling *t);

#endif
