/* Small matrices of values, in a work-item's registers or in local memory. */
#ifndef ACL_CL_WRITER_TILE_H
#define ACL_CL_WRITER_TILE_H

#include "acl_cl/writer/value.h"

enum { KW_QUAD_BYTES = 16 };

typedef struct kw_tile {
    kw_type type;
    int lanes;
    size_t rows, columns;
    const char *name;
    kw_index origin;
    bool of_words; /* Its sums are of kw_dot_words. */
} kw_tile;

/* A work-item's own quads, not cleared. They stay in registers if their loops are unrolled. */
kw_tile kw_registers(kw_writer *kw, const char *stem, kw_type type, size_t rows, size_t columns);
/* The same, filled with zeros. */
kw_tile kw_sums(kw_writer *kw, kw_type type, size_t rows, size_t columns);

/* A column of a work-item's own scalars, filled with zeros. */
kw_tile kw_scalar_sums(kw_writer *kw, kw_type type, size_t rows);

/* One row of values that the work-group shares, not cleared. */
kw_tile kw_local_memory(kw_writer *kw, kw_type type, int lanes, size_t count);
kw_tile kw_local_matrix(kw_writer *kw, kw_type type, int lanes, size_t rows, size_t columns);
/* Part of the same memory as a matrix. */
kw_tile kw_view(kw_tile memory, kw_index origin, size_t rows, size_t columns);

/* Usable both as an operand and as the target of kw_assign. */
kw_value kw_item(kw_writer *kw, kw_tile tile, kw_index row, kw_index column);

/* Each combines some items by a formula of $0 and $1. */
kw_value kw_combine_row(kw_writer *kw, kw_tile tile, kw_index row, const char *formula);
kw_value kw_combine_column(kw_writer *kw, kw_tile tile, kw_index column, const char *formula);
kw_value kw_combine_lanes(kw_writer *kw, kw_value value, const char *formula);

/* Gives the quad at a row and column of an operand of kw_tile_product. */
typedef struct kw_operand {
    kw_value (*quad)(kw_writer *kw, const void *context, kw_index row, kw_index column);
    const void *context;
} kw_operand;

/* sums += left * right, where `left` has one quad in each of the sums' rows, and `right` has four
 * rows as wide as the sums. */
void kw_tile_product(kw_writer *kw, kw_tile sums, kw_operand left, kw_operand right);

#endif
