/* The geometry of the operators that move elements, reduce them or pick them by index.
 *
 * `values` has the elements of each input that gives sizes, axes or positions. A backend that
 * prepares ahead gets them from constant_values. Views are not merged. */
#ifndef COMMON_MOVEMENT_H
#define COMMON_MOVEMENT_H

#include "common/view.h"

#include <plait/node.h>

typedef struct node_values {
    const void *of[5]; /* NULL for an input that is no constant in its own type. */
    bool complete;     /* Every input but the data itself is there. */
} node_values;
node_values constant_values(const plait_node *node);

/* Whether the one output is input 0, byte for byte: RESHAPE, SQUEEZE, EXPAND_DIMS, BITCAST and
 * DENSIFY. */
bool movement_is_copy(plait_op op);

/* Whether movement_source describes the operator: SLICE, STRIDED_SLICE, TRANSPOSE, TILE,
 * REVERSE_V2, BROADCAST_TO, SPACE_TO_DEPTH and DEPTH_TO_SPACE. */
bool movement_has_source(plait_op op);
/* The elements of input 0 that make the output, in the output's order. */
view movement_source(const plait_node *node, const void *const *values);

/* Where the elements of one input land in the output. That is input 0 for PAD, PADV2, MIRROR_PAD,
 * DILATE and MATRIX_DIAG, and input 1 for DYNAMIC_UPDATE_SLICE and MATRIX_SET_DIAG. */
view movement_target(const plait_node *node, const void *const *values);

/* PAD, PADV2 and MIRROR_PAD. */
typedef struct pad_amounts {
    int32_t before[PLAIT_MAX_RANK], after[PLAIT_MAX_RANK];
} pad_amounts;
pad_amounts pad_amounts_of(const plait_node *node, const void *const *values);

/* CONCATENATION, PACK, SPLIT, SPLIT_V and UNPACK. The whole tensor is `rows` rows of `row_length`
 * elements, and each row is one row of every part in turn. */
typedef struct parts {
    const plait_tensor *whole;
    const plait_tensor *const *part;
    int32_t count;
    size_t rows, row_length;
} parts;
parts parts_of(const plait_node *node, const void *const *values);
/* Part `i` within the whole, as [rows, its row length]. `start` sums the row lengths before it. */
view parts_view(const parts *all, int32_t i, size_t start);

/* The reductions, ARG_MAX, ARG_MIN and REDUCE_WINDOW. The output's elements are the positions of
 * `kept` in input 0, and each combines the elements at that offset plus the offsets of `reduced`.
 */
typedef struct reduction {
    unsigned axes; /* A bit for each axis that is reduced. */
    view kept, reduced;
} reduction;
reduction reduction_of(const plait_node *node, const void *const *values);

/* GATHER and EMBEDDING_LOOKUP. The table is [batches, outer, length, inner], the indices are
 * [batches, picks], and the output is [batches, outer, picks, inner]. An index outside
 * [0, length) fails the run with PLAIT_BAD_INPUT. */
typedef struct gather {
    int32_t table_input, index_input;
    size_t batches, outer, length, inner, picks;
} gather;
gather gather_of(const plait_node *node);

#endif
