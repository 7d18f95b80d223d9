/* Products in half precision on NVIDIA's matrix instructions, with sums in float32.
 *
 * A warp is 8 work-items down and 4 across, and multiplies 16 rows by 16 columns at a time. Both
 * operands go straight from global memory to the registers that the instruction reads. A tiling's
 * `k_quads` counts fragments of KW_FRAGMENT_DEPTH. */
#ifndef ACL_CL_FRAGMENTS_H
#define ACL_CL_FRAGMENTS_H

#include "acl_cl/product/choices.h"
#include "acl_cl/product/work_item.h"

/* Adds the products of the work-item's slice to its sums. */
void multiply_fragments(kw_writer *kw, const work_item *w, kw_index first_row);

/* As tiled_choices and tiled_allows. */
void fragment_choices(const product *p, size_t left_loads, const kw_limits *limits, chooser to);
bool fragments_allow(const kw_limits *limits, const tiling *t);

#endif
