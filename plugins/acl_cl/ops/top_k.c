/* TOPK_V2. Each element counts those that come before it, which is its place in the result. */
#include "acl_cl/arithmetic/numeric.h"
#include "acl_cl/ops/ops.h"

/* The count stops at k, but an ascending row still takes time in the square of its length. */
enum { MAX_LENGTH = 1 << 16 };

static size_t last_dim(const plait_tensor *tensor)
{
    return (size_t)tensor->dim[tensor->rank - 1];
}

static const char *validate(const plait_node *node)
{
    return last_dim(node->in[0]) > MAX_LENGTH ? "rows are limited to 65,536 elements" : NULL;
}

static void write_top_k(kw_writer *kw, const plait_node *node)
{
    const plait_tensor *x = node->in[0], *indices = node->out[1];
    const size_t length = last_dim(x), k = last_dim(indices);
    const kw_index at = kw_items(kw, plait_element_count(x));
    kw_index row = at;
    const kw_value own_index = kw_let(kw, KW_INT, 1, "%s", kw_text(kw, kw_split(kw, &row, length)));
    const kw_value value = kw_read(kw, x, at, 1), key = sort_key(kw, value);
    const kw_value rank = kw_mutable(kw, kw_zero(kw, KW_INT), 1);

    kw_loop(kw, length, "for (int other = 0; other < %zu && %s < %zu; other++)", length, rank.text,
            k);
    const kw_index other_at = kw_join(kw, row, length, kw_variable("other", length));
    const kw_value other = sort_key(kw, kw_read(kw, x, other_at, 1));
    kw_assign(kw, rank,
              KW_APPLY(kw, KW_INT, "$0 + (other < $1 ? $2 >= $3 : $2 > $3)", rank, own_index, other,
                       key));
    kw_end(kw);

    kw_open(kw, "if (%s < %zu)", rank.text, k);
    const kw_index place = kw_join(kw, row, k, kw_variable(rank.text, k));
    kw_store(kw, node->out[0], place, value);
    kw_store(kw, indices, place, kw_cast(kw, own_index, kw_type_of(indices->dtype)));
    kw_end(kw);
}

const ocl_op ocl_top_k = { OP_ALONE, validate, .write = write_top_k };
