/* The operators for attention that ONNX Runtime's optimisers and model builder write. */
#include "import/onnx/ops/attention.h"

/* A mask of one axis gives each sequence's length. Any other is 0 for the keys to hide. */
static void mask_padding(builder *b, attention *self, value mask)
{
    const double filler = real_attribute(b, "mask_filter_value", -10000);
    if (mask && mask->rank == 1) {
        implemented(b, mask->dim[0] == self->q->dim[0], "a mask with the starts of sequences");
        add_bias(
            b, self,
            APPLY(b, LESS, counting(b, mask->dtype, self->k->dim[2], 0), unsqueezed(b, mask, 0, 3)),
            filler);
    } else if (mask) {
        implemented(b, mask->rank == 2 || mask->rank == 3, "a mask of other than 1 to 3 axes");
        const sizes shape =
            SIZES(mask->dim[0], 1, mask->rank == 3 ? mask->dim[1] : 1, mask->dim[mask->rank - 1]);
        add_bias(b, self, FORMULA(b, "mask: mask > 0", reshaped(b, mask, shape)), filler);
    }
    if (integer_attribute(b, "unidirectional", 0))
        add_bias(
            b, self,
            FORMULA(b, "d: d >= 0",
                    distances(b, self, scalar(b, PLAIT_I64, self->k->dim[2] - self->q->dim[2]))),
            -INFINITY);
}

static value biased_heads(builder *b, value x, value bias, int64_t *first)
{
    NEED(b, x->rank, "it cannot attend to a scalar");
    const int64_t width = x->dim[x->rank - 1];
    if (bias && x->rank == 3) {
        const bool lasting = begin_lasting_for(b, bias);
        bias = sliced(b, bias, 0, *first, width);
        end_lasting(b, lasting);
        x = APPLY(b, ADD, x, bias);
    }
    *first += width;
    return split_heads(b, x, integer_attribute(b, "num_heads", 0));
}

static void expand_multi_head(builder *b)
{
    enum { QUERY, KEY, VALUE, BIAS, PADDING, ATTENTION_BIAS, PAST_KEY, PAST_VALUE, FURTHER };
    attention self = { .scale = real_attribute(b, "scale", 0) };
    int64_t first = 0;
    implemented(b, optional(b, VALUE) && !optional(b, FURTHER), "a packed input or a shared cache");
    self.q = biased_heads(b, ranked_input(b, QUERY, 3, 3), optional(b, BIAS), &first);
    self.k = biased_heads(b, input(b, KEY), optional(b, BIAS), &first);
    self.v = biased_heads(b, input(b, VALUE), optional(b, BIAS), &first);
    if (optional(b, PAST_KEY)) {
        self.k = CONCATENATED(b, 2, input(b, PAST_KEY), self.k);
        self.v = CONCATENATED(b, 2, input(b, PAST_VALUE), self.v);
    }
    mask_padding(b, &self, optional(b, PADDING));
    if (optional(b, ATTENTION_BIAS))
        add_bias(b, &self, input(b, ATTENTION_BIAS), 0);
    give(b, 0, join_heads(b, attended(b, &self)));
    give(b, 1, self.k);
    give(b, 2, self.v);
}

/* It includes the layer that makes the queries, keys and values. */
static void expand_self_attention(builder *b)
{
    enum { X, WEIGHTS, BIAS, PADDING, PAST, ATTENTION_BIAS, FURTHER };
    value all = multiplied(b, ranked_input(b, X, 3, 3), ranked_input(b, WEIGHTS, 2, 2),
                           optional(b, BIAS), false),
          parts[3];
    sizes widths;
    if (!list_operand(b, "qkv_hidden_sizes", -1, &widths) || widths.count != 3)
        widths = repeated(3, all->dim[2] / 3);
    implemented(b, !optional(b, FURTHER), "a shared cache");
    int64_t first = 0;
    for (int i = 0; i < 3; i++)
        parts[i] = biased_heads(b, sliced(b, all, 2, first, widths.at[i]), NULL, &first);
    for (int i = 0; i < 2 && optional(b, PAST); i++)
        parts[1 + i] = CONCATENATED(b, 2, picked(b, input(b, PAST), 0, i), parts[1 + i]);
    attention self = { parts[0], parts[1], parts[2], .scale = real_attribute(b, "scale", 0) };
    mask_padding(b, &self, optional(b, PADDING));
    if (optional(b, ATTENTION_BIAS))
        add_bias(b, &self, input(b, ATTENTION_BIAS), 0);
    give(b, 0, join_heads(b, attended(b, &self)));
    if (gives(b, 1))
        give(b, 1, CONCATENATED(b, 0, unsqueezed(b, self.k, 1, 0), unsqueezed(b, self.v, 1, 0)));
}

/* A single position is that of the first query. */
static void expand_rotary_embedding(builder *b)
{
    value x = ranked_input(b, 0, 3, 4), positions = input(b, 1);
    const int64_t half = ranked_input(b, 2, 2, 2)->dim[1],
                  heads = integer_attribute(b, "num_heads", 0);
    value split = split_heads(b, x, heads || !half ? heads : x->dim[2] / (2 * half));
    if (plait_element_count(positions) == 1)
        positions = APPLY(b, ADD, reshaped(b, positions, SIZES(1, 1)),
                          counting(b, positions->dtype, split->dim[2], 0));
    (void)attribute(b, "rotary_embedding_dim");
    implemented(b, real_attribute(b, "scale", 1) == 1, "a scale");
    const rotation by = rotation_by(b, gathered(b, input(b, 2), 0, positions),
                                    gathered(b, ranked_input(b, 3, 2, 2), 0, positions),
                                    integer_attribute(b, "interleaved", 0));
    value y = rotated(b, split, &by);
    give(b, 0, x->rank == 4 ? y : join_heads(b, y));
}

/* Each sequence's past up to its offset, its news, and zeros up to `length`. */
static value updated_cache(builder *b, value past, value news, const int64_t *offsets,
                           int64_t length)
{
    const int32_t batch = news->dim[0];
    value *rows = scratch(b, (size_t)batch, sizeof(value));
    for (int32_t i = 0; i < batch; i++) {
        value row = sliced(b, news, 0, i, 1);
        NEED(b, !offsets[i] || past, "its lengths count past keys, but it has none");
        if (offsets[i])
            row = CONCATENATED(b, 2, sliced(b, sliced(b, past, 0, i, 1), 2, 0, offsets[i]), row);
        rows[i] = padded_axis(b, row, 2, 0, length - row->dim[2], NULL);
    }
    return concatenated(b, (values){ batch, rows }, 0);
}

enum {
    QUERY,
    KEY,
    VALUE,
    PAST_KEY,
    PAST_VALUE,
    LAST_KEYS,
    TOTAL,
    COSINES,
    SINES,
    POSITIONS,
    ATTENTION_BIAS,
    FURTHER
};

static attention grouped_operands(builder *b)
{
    const int64_t heads = integer_attribute(b, "num_heads", 0),
                  groups = integer_attribute(b, "kv_num_heads", 0);
    attention self = { .scale = real_attribute(b, "scale", 0),
                       .cap = real_attribute(b, "softcap", 0) };
    value query = ranked_input(b, QUERY, 3, 3);
    if (optional(b, KEY) && plait_element_count(input(b, KEY))) {
        self.q = split_heads(b, query, heads);
        self.k = split_heads(b, input(b, KEY), groups);
        self.v = split_heads(b, input(b, VALUE), groups);
    } else {
        value all = split_heads(b, query, heads + 2 * groups);
        self.q = sliced(b, all, 1, 0, heads);
        self.k = sliced(b, all, 1, heads, groups);
        self.v = sliced(b, all, 1, heads + groups, groups);
    }
    return self;
}

/* Where each sequence's queries begin. A first prompt begins at 0, however long it is, and later
 * queries end at the sequence's last key. */
static const int64_t *query_offsets(builder *b, int64_t batch, int64_t queries, int64_t total)
{
    int64_t *offsets = scratch(b, (size_t)batch, sizeof *offsets);
    for (int64_t i = 0; i < batch && total != queries; i++) {
        offsets[i] = integer_at(b, input(b, LAST_KEYS), (size_t)i) + 1 - queries;
        NEED(b, offsets[i] >= 0 && offsets[i] <= total - queries,
             "a sequence's length is out of range");
    }
    return offsets;
}

static value table_rows(builder *b, int32_t table_input, const int64_t *offsets, value q)
{
    value table = ranked_input(b, table_input, 2, 2),
          *rows = scratch(b, (size_t)q->dim[0], sizeof(value));
    if (optional(b, POSITIONS) && offsets[0])
        return gathered(b, table, 0, input(b, POSITIONS));
    for (int32_t i = 0; i < q->dim[0]; i++)
        rows[i] = unsqueezed(b, sliced(b, table, 0, offsets[i], q->dim[2]), 1, 0);
    return concatenated(b, (values){ q->dim[0], rows }, 0);
}

/* Every layer of a decoder wants the same rows of the same table. */
static value turning_table(builder *b, int32_t table_input, const int64_t *offsets, value q,
                           bool interleaved)
{
    const macro_recipe recipe = { b->node->op,
                                  { input(b, table_input) },
                                  { offsets[0], q->dim[2], interleaved } };
    const bool is_shared = q->dim[0] == 1 && !optional(b, POSITIONS);
    value table = is_shared ? recalled(b, &recipe) : NULL;
    if (table)
        return table;
    table = for_both_of_each_pair(b, table_rows(b, table_input, offsets, q), interleaved);
    return is_shared ? remembered(b, &recipe, table) : table;
}

static void expand_group_query(builder *b)
{
    attention self = grouped_operands(b);
    const int64_t batch = self.q->dim[0], queries = self.q->dim[2],
                  total = product_of(b, SIZES(integer_at(b, input(b, TOTAL), 0)));
    const int32_t behind = integer_attribute(b, "local_window_size", -1);
    const bool interleaved = integer_attribute(b, "rotary_interleaved", 0);
    for (int32_t i = FURTHER; i < b->node->in_count; i++)
        implemented(b, !optional(b, i), "a sink, a quantised cache or a norm of the heads");
    implemented(b, batch && integer_attribute(b, "smooth_softmax", 0) <= 0,
                "a smooth softmax or an empty batch");
    NEED(b, self.k->dim[0] == batch && self.v->dim[0] == batch, "its inputs differ in their batch");
    const int64_t *offsets = query_offsets(b, batch, queries, total);
    if (integer_attribute(b, "do_rotary", 0)) {
        const rotation by = { turning_table(b, COSINES, offsets, self.q, interleaved),
                              turning_table(b, SINES, offsets, self.q, interleaved), interleaved };
        self.q = rotated(b, self.q, &by);
        self.k = rotated(b, self.k, &by);
    }
    value past_key = optional(b, PAST_KEY);
    const int64_t length = MAX(total, past_key ? past_key->dim[2] : 0);
    value keys = updated_cache(b, past_key, self.k, offsets, length);
    value contents = updated_cache(b, optional(b, PAST_VALUE), self.v, offsets, length);
    self.k = sliced(b, keys, 2, 0, total);
    self.v = sliced(b, contents, 2, 0, total);
    const bool sees_all = batch == 1 && offsets[0] == total - 1 && (behind <= 0 || behind >= total);
    if (!sees_all)
        add_bias(
            b, &self,
            FORMULA(b, "d, window: d >= 0 & d < window",
                    distances(b, &self, constant(b, PLAIT_I64, SIZES(batch, 1, 1, 1), offsets)),
                    scalar(b, PLAIT_I64, behind > 0 ? (double)behind : INFINITY)),
            -INFINITY);
    if (optional(b, ATTENTION_BIAS))
        add_bias(b, &self, sliced(b, input(b, ATTENTION_BIAS), -1, 0, total), 0);
    give(b, 0, join_heads(b, attended(b, &self)));
    give(b, 1, keys);
    give(b, 2, contents);
}

const onnx_op onnx_decoder_ops[] = {
    { "Attention", expand_self_attention, .traits = ONNX_MICROSOFT },
    { "GroupQueryAttention", expand_group_query, INPUT(LAST_KEYS) | INPUT(TOTAL), ONNX_MICROSOFT },
    { "MultiHeadAttention", expand_multi_head, .traits = ONNX_MICROSOFT },
    { "RotaryEmbedding", expand_rotary_embedding, .traits = ONNX_MICROSOFT },
    { NULL },
};
