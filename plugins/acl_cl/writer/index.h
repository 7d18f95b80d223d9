/* Positions in a tensor or a tile, as sums of kernel variables whose ranges are known.
 *
 * Fused operators hand each other positions that they split and join again. Knowing the ranges lets
 * most of those divisions, and most tests at the edges, be settled while the kernel is written. */
#ifndef ACL_CL_WRITER_INDEX_H
#define ACL_CL_WRITER_INDEX_H

#include "acl_cl/writer/writer.h"

enum { KW_MAX_TERMS = 8 };

/* stride * name, where the variable lies in [0, extent). */
typedef struct kw_term {
    const char *name;
    int64_t stride, extent;
    bool is_unrolled; /* It counts a loop that is unrolled, so the compiler knows it. */
} kw_term;

typedef struct kw_index {
    int64_t offset;
    int count;
    kw_term terms[KW_MAX_TERMS];
} kw_index;

kw_index kw_fixed(int64_t value);
/* An int of the kernel that lies in [0, extent) wherever the index is used. */
kw_index kw_variable(const char *name, size_t extent);
/* The same for an expression of things that never change, which is computed once. */
KW_PRINTF(3) kw_index kw_computed(kw_writer *kw, size_t extent, const char *format, ...);

kw_index kw_shift(kw_index index, int64_t amount);
kw_index kw_scale(kw_index index, int64_t factor);
kw_index kw_add(kw_writer *kw, kw_index a, kw_index b);
/* outer * size + inner */
kw_index kw_join(kw_writer *kw, kw_index outer, size_t size, kw_index inner);
/* Undoes kw_join: returns the remainder and leaves the quotient in `index`, which is not negative.
 */
kw_index kw_split(kw_writer *kw, kw_index *index, size_t size);
kw_index kw_quotient(kw_writer *kw, kw_index index, size_t size);

/* The coordinates of an element of `tensor`. */
void kw_coordinates(kw_writer *kw, const plait_tensor *tensor, kw_index at,
                    kw_index coordinates[PLAIT_MAX_RANK]);

/* Takes out of an index what the compiler knows to be a positive constant, and returns that. What
 * remains is not negative either. */
kw_index kw_take_constants(kw_index *index);

int64_t kw_least(kw_index index);
int64_t kw_greatest(kw_index index);
bool kw_is_multiple(kw_index index, int64_t of);
const char *kw_text(kw_writer *kw, kw_index index);
/* The same sum, with mad24 for each product whose factors fit it. */
const char *kw_text_by_mad24(kw_writer *kw, kw_index index);

/* The nearest index in [0, extent). */
kw_index kw_clamp_index(kw_writer *kw, kw_index index, size_t extent);
/* Adds to `condition`, which starts as NULL, the test that an index lies in [0, extent). The result
 * is the same index, for use only where the condition holds. */
kw_index kw_require(kw_writer *kw, const char **condition, kw_index index, size_t extent);
/* Either side may be NULL, which means true. */
const char *kw_and(kw_writer *kw, const char *a, const char *b);

#endif
