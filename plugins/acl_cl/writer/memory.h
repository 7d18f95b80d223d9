/* Loads and stores. Using a buffer also declares the kernel's argument for it. */
#ifndef ACL_CL_WRITER_MEMORY_H
#define ACL_CL_WRITER_MEMORY_H

#include "acl_cl/writer/value.h"

/* A word is four neighbouring 8-bit elements in one KW_INT, with the first in its low bits. */
enum { KW_WORD_BYTES = 4 };

bool kw_has_dtype(plait_dtype dtype);
kw_type kw_type_of(plait_dtype dtype);
/* What a value becomes when it is stored as `dtype` and loaded again. */
kw_value kw_narrow(kw_writer *kw, kw_value value, plait_dtype dtype);

/* The type that a tensor has in device memory, which is float16 where precision allows. */
plait_dtype kw_storage_of(const kw_context *context, const plait_tensor *tensor);

kw_value kw_load(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes);
/* The same for a float32 tensor as KW_HALF. */
kw_value kw_load_halves(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes);
/* The same for an 8-bit tensor with a word in each lane. `at` is a multiple of 4. */
kw_value kw_load_words(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes);
void kw_store(kw_writer *kw, const plait_tensor *tensor, kw_index at, kw_value value);

/* Loads from a table that the host worked out, which is copied. NULL means that memory ran out. */
kw_value kw_load_table(kw_writer *kw, plait_dtype dtype, const void *entries, size_t count,
                       kw_index at, int lanes);
/* The same, with each lane of `positions` choosing an entry. */
kw_value kw_look_up(kw_writer *kw, plait_dtype dtype, const void *entries, size_t count,
                    kw_value positions);

/* Loads weights for four columns of a product. A constant of `columns` rows is packed as its
 * transpose, with each line padded with zeros to whole quads and one more quad at the end.
 * Integers are widened to 16 bits, less their zero points. */
kw_value kw_packed_quad(kw_writer *kw, const plait_tensor *weights, size_t columns, kw_index k,
                        kw_index column);
/* The same as KW_HALF. */
kw_value kw_packed_halves(kw_writer *kw, const plait_tensor *weights, size_t columns, kw_index k,
                          kw_index column);
/* The same for 8-bit weights, with four depths of a column in each word. uint8 is made signed by
 * taking 128 away. Lines of zeros make up a multiple of four. */
kw_value kw_packed_words(kw_writer *kw, const plait_tensor *weights, size_t columns, kw_index word,
                         kw_index column);
/* One more line follows those: the sum of each column's weights, less their zero point. */
kw_value kw_packed_sums(kw_writer *kw, const plait_tensor *weights, size_t columns, kw_index column,
                        int lanes);
/* The same for the fields of common/weight_fields.h. A line holds four depths of each column in an
 * integer, the first in its lowest bits; or else each group's scale, or its zero. */
kw_value kw_packed_fields(kw_writer *kw, const plait_tensor *weights, kw_layout layout,
                          kw_index line, kw_index column, int lanes);
int kw_field_bits(const plait_tensor *weights);
plait_dtype kw_field_dtype(const kw_constant *packed);

/* A fragment is the weights, in half precision, that a warp takes for one step along the depth.
 * Each work-item takes a run of depths from the left operand, in two halves. */
enum { KW_FRAGMENT_COLUMNS = 16, KW_FRAGMENT_DEPTH = 32, KW_FRAGMENT_RUN = 8 };
/* `at` counts quads of pairs: by columns, then by step, by half and by work-item. */
kw_value kw_packed_fragments(kw_writer *kw, const plait_tensor *weights, kw_index at, int lanes);
/* A run of a tensor that is stored as halves, as a quad of pairs. `at` is a multiple of the run. */
kw_value kw_load_half_pairs(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes);

size_t kw_packed_lines(const kw_constant *packed);

/* A `global volatile char *` to memory that is this launch's own, and holds nothing at first. */
const char *kw_scratch(kw_writer *kw, size_t bytes);

/* Where `condition` holds, makes the run fail and blame the node that computes `result`. */
void kw_fault(kw_writer *kw, const plait_tensor *result, const char *condition);

#endif
