/* What a work-group of a product can find out about its own rows of the left matrix, so that no
 * kernel need come before it: their norm, and their range for quantising. Every work-group across
 * the columns repeats this, so it pays only for small products. */
#ifndef ACL_CL_ROWS_H
#define ACL_CL_ROWS_H

#include "acl_cl/ops/op.h"
#include "acl_cl/writer/tile.h"

typedef struct tile_rows {
    kw_group group;
    kw_index first; /* A multiple of `count`. */
    size_t count, total, length;
} tile_rows;

/* It must outlive the writing of the kernel. */
typedef struct row_facts {
    kw_held held; /* First, so that it leads back here. */
    const plait_node *node;
    size_t length;
    kw_tile quads; /* One for each row. */
} row_facts;

/* The local memory that each of the two takes. */
size_t row_facts_bytes(size_t rows, size_t group_size);

/* For a LAYER_NORM or an RMS_NORM. The `shares` work-groups that have these rows emit its result
 * between them. */
void normalise_rows(kw_writer *kw, const tile_rows *rows, const plait_node *norm, kw_index share,
                    size_t shares, row_facts *facts);
/* From then on, reading that result, or a copy of it, normalises an element anew. */
void hold_normalised(kw_writer *kw, row_facts *facts, const plait_tensor *read_as);

/* Takes the place of a dynamic-range layer's prepass. */
void hold_ranges(kw_writer *kw, const tile_rows *rows, const plait_node *node, row_facts *facts);

#endif
