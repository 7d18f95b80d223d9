/* The standard operators for attention. */
#include "import/onnx/ops/attention.h"

value split_heads(builder *b, value x, int64_t heads)
{
    if (x->rank == 4)
        return x;
    NEED(b, x->rank == 3 && heads > 0, "it needs inputs of 4 axes, or of 3 and a number of heads");
    if (x->dim[1] == 1) /* One position, as in decoding, needs no transpose. */
        return reshaped(b, x, SIZES(x->dim[0], heads, 1, x->dim[2] / heads));
    return swapped(b, reshaped(b, x, SIZES(x->dim[0], x->dim[1], heads, x->dim[2] / heads)), 1, 2);
}

value join_heads(builder *b, value x)
{
    return reshaped(b, x->dim[2] == 1 ? x : swapped(b, x, 1, 2),
                    SIZES(x->dim[0], x->dim[2], (int64_t)x->dim[1] * x->dim[3]));
}

void add_bias(builder *b, attention *self, value bias, double filler)
{
    const plait_dtype dtype = self->q->dtype;
    if (bias->dtype == PLAIT_BOOL)
        bias = FORMULA(b, "kept, filler: where(kept, 0, filler)", bias, scalar(b, dtype, filler));
    NEED(b, bias->rank <= 4, "its mask has more than 4 axes");
    bias = unsqueezed(b, cast(b, bias, dtype), 4 - bias->rank, 0);
    self->bias = self->bias ? APPLY(b, ADD, self->bias, bias) : bias;
}

value distances(builder *b, const attention *self, value offset)
{
    return FORMULA(b, "query, offset, key: query + offset - key",
                   counting(b, PLAIT_I64, self->q->dim[2], 1), offset,
                   counting(b, PLAIT_I64, self->k->dim[2], 0));
}

/* The heads that share their keys become further rows of one head. */
static value grouped_bias(builder *b, value bias, int64_t groups, int64_t sharing, int64_t queries)
{
    if (sharing == 1 || (bias->dim[1] == 1 && bias->dim[2] == 1))
        return bias;
    groups = bias->dim[1] == 1 ? 1 : groups;
    bias = broadcast(b, bias, SIZES(groups * sharing, queries, 1));
    return reshaped(b, bias, SIZES(bias->dim[0], groups, sharing * queries, bias->dim[3]));
}

value attended(builder *b, attention *self)
{
    value q = self->q, k = self->k, *scores = self->scores;
    const int64_t groups = k->dim[1], queries = q->dim[2];
    NEED(b, groups && q->dim[1] % groups == 0, "its %d heads cannot share %" PRId64 " of keys",
         q->dim[1], groups);
    const int64_t sharing = q->dim[1] / groups;
    value rows = reshaped(b, q, SIZES(q->dim[0], groups, sharing * queries, q->dim[3]));
    value scale = scalar(b, q->dtype, self->scale != 0 ? self->scale : 1 / sqrt(q->dim[3]));
    scores[0] = APPLY(b, MUL, NODE(b, BATCH_MATMUL, ATTRS(.adjoint_y = true), rows, k), scale);
    scores[1] = self->cap > 0 ? FORMULA(b, "x, cap: tanh(x / cap) * cap", scores[0],
                                        scalar(b, q->dtype, self->cap))
                              : scores[0];
    scores[2] = self->bias ? NODE(b, ADD, NULL, scores[1],
                                  grouped_bias(b, self->bias, groups, sharing, queries))
                           : scores[1];
    scores[3] = NODE(b, SOFTMAX, ATTRS(.beta = 1), scores[2]);
    value y = NODE(b, BATCH_MATMUL, NULL, scores[3], self->v);
    return reshaped(b, y, SIZES(q->dim[0], q->dim[1], queries, y->dim[3]));
}

value for_both_of_each_pair(builder *b, value table, bool interleaved)
{
    NEED(b, table->rank == 3, "its tables do not suit its positions");
    value half = unsqueezed(b, table, 0, interleaved);
    return reshaped(b, CONCATENATED(b, -1, half, half),
                    SIZES(table->dim[0], 1, table->dim[1], 2 * (int64_t)table->dim[2]));
}

rotation rotation_by(builder *b, value cosines, value sines, bool interleaved)
{
    return (rotation){ for_both_of_each_pair(b, cosines, interleaved),
                       for_both_of_each_pair(b, sines, interleaved), interleaved };
}

value rotated(builder *b, value x, const rotation *by)
{
    const int64_t width = by->sines->dim[3];
    const layout form = layout_ending_with(b, x, 3);
    value turned = NODE(b, ROPE, ATTRS(.mode = by->interleaved),
                        as_stored(b, &form, sliced(b, x, 3, 0, width)),
                        as_stored(b, &form, by->sines), as_stored(b, &form, by->cosines));
    turned = as_seen(b, &form, turned);
    return width == x->dim[3]
               ? turned
               : CONCATENATED(b, 3, turned, sliced(b, x, 3, width, x->dim[3] - width));
}

static void expand_rotary_embedding(builder *b)
{
    value x = input(b, 0), cosines = input(b, 1), sines = input(b, 2), positions = optional(b, 3);
    if (positions) {
        cosines = gathered(b, cosines, 0, positions);
        sines = gathered(b, sines, 0, positions);
    }
    const rotation by = rotation_by(b, cosines, sines, integer_attribute(b, "interleaved", 0));
    value y = rotated(b, split_heads(b, x, integer_attribute(b, "num_heads", 0)), &by);
    give(b, 0, x->rank == 4 ? y : join_heads(b, y));
}

enum { QUERY, KEY, VALUE, MASK, PAST_KEY, PAST_VALUE, KEY_COUNTS };

/* Returns whether a query could be left with no key to see. */
static bool mask_keys(builder *b, attention *self)
{
    value mask = optional(b, MASK), counts = optional(b, KEY_COUNTS);
    value offset = scalar(b, PLAIT_I64, optional(b, PAST_KEY) ? input(b, PAST_KEY)->dim[2] : 0);
    const int32_t behind = integer_attribute(b, "left_window_size", -1);
    const int32_t ahead =
        integer_attribute(b, "is_causal", 0) ? 0 : integer_attribute(b, "right_window_size", -1);
    if (mask) {
        add_bias(b, self, mask, -INFINITY);
        self->bias = padded_axis(b, self->bias, 3, 0, self->k->dim[2] - self->bias->dim[3],
                                 scalar(b, self->q->dtype, -INFINITY));
    }
    if (counts) {
        counts = unsqueezed(b, counts, 0, 3);
        offset = APPLY(b, SUB, counts, scalar(b, PLAIT_I64, self->q->dim[2]));
        add_bias(b, self, APPLY(b, LESS, counting(b, PLAIT_I64, self->k->dim[2], 0), counts),
                 -INFINITY);
    }
    if (behind >= 0 || ahead >= 0)
        add_bias(b, self,
                 FORMULA(b, "d, least, most: d >= least & d <= most", distances(b, self, offset),
                         scalar(b, PLAIT_I64, ahead < 0 ? -INFINITY : (double)-ahead),
                         scalar(b, PLAIT_I64, behind < 0 ? INFINITY : (double)behind)),
                 -INFINITY);
    return mask || counts || behind >= 0;
}

static void expand_attention(builder *b)
{
    const int32_t groups = integer_attribute(b, "kv_num_heads", 0),
                  shown = integer_attribute(b, "qk_matmul_output_mode", 0);
    attention self = { split_heads(b, input(b, QUERY), integer_attribute(b, "q_num_heads", 0)),
                       split_heads(b, input(b, KEY), groups),
                       split_heads(b, input(b, VALUE), groups),
                       .scale = real_attribute(b, "scale", 0),
                       .cap = real_attribute(b, "softcap", 0) };
    if (optional(b, PAST_KEY)) {
        self.k = CONCATENATED(b, 2, input(b, PAST_KEY), self.k);
        self.v = CONCATENATED(b, 2, input(b, PAST_VALUE), self.v);
    }
    const bool may_blind = mask_keys(b, &self);
    value y = attended(b, &self);
    NEED(b, shown >= 0 && shown < (int32_t)COUNT_OF(self.scores), "its qk_matmul_output_mode is %d",
         shown);
    value scores =
        reshaped(b, self.scores[shown], SIZES(y->dim[0], y->dim[1], y->dim[2], self.k->dim[2]));
    if (may_blind) {
        value sees =
            FORMULA(b, "most: most > -inf", reduced(b, PLAIT_OP_REDUCE_MAX, self.bias, 1U << 3));
        y = FORMULA(b, "sees, y: where(sees, y, 0)", sees, y);
        if (shown == COUNT_OF(self.scores) - 1)
            scores = FORMULA(b, "sees, y: where(sees, y, 0)", sees, scores);
    }
    give(b, 0, input(b, QUERY)->rank == 4 ? y : join_heads(b, y));
    give(b, 1, self.k);
    give(b, 2, self.v);
    give(b, 3, scores);
}

/* Each step is written out. The state is [batch, heads, key's size, value's size]. */
static void expand_linear_attention(builder *b)
{
    enum { PAST = 3, DECAY, BETA };
    const int64_t groups = integer_attribute(b, "kv_num_heads", 0);
    implemented(b, !integer_attribute(b, "v_num_heads", 0), "v_num_heads");
    value q = split_heads(b, ranked_input(b, QUERY, 3, 3), integer_attribute(b, "q_num_heads", 0));
    value k = split_heads(b, input(b, KEY), groups), v = split_heads(b, input(b, VALUE), groups);
    value decay = optional(b, DECAY), beta = optional(b, BETA), state = optional(b, PAST);
    const int32_t batch = q->dim[0], steps = q->dim[2];
    implemented(b, steps && groups > 0, "a sequence of no steps");
    decay = decay ? APPLY(b, EXP, split_heads(b, decay, groups)) : NULL;
    beta = beta ? split_heads(b, ranked_input(b, BETA, 3, 3), beta->dim[2]) : NULL;
    state = state ? state
                  : filled(b, SIZES(batch, groups, k->dim[3], v->dim[3]), scalar(b, q->dtype, 0));
    value *results = scratch(b, (size_t)steps, sizeof(value));
    for (int32_t i = 0; i < steps; i++) {
        value key = sliced(b, k, 2, i, 1), news = sliced(b, v, 2, i, 1);
        state = decay ? APPLY(b, MUL, state, swapped(b, sliced(b, decay, 2, i, 1), 2, 3)) : state;
        if (beta)
            news = FORMULA(b, "beta, v, held: beta * (v - held)", sliced(b, beta, 2, i, 1), news,
                           NODE(b, BATCH_MATMUL, NULL, key, state));
        state = FORMULA(b, "state, k, v: state + k * v", state, swapped(b, key, 2, 3), news);
        value queries =
            reshaped(b, sliced(b, q, 2, i, 1), SIZES(batch, groups, q->dim[1] / groups, q->dim[3]));
        results[i] = reshaped(b, NODE(b, BATCH_MATMUL, NULL, queries, state),
                              SIZES(batch, 1, (int64_t)q->dim[1] * v->dim[3]));
    }
    const float scale = real_attribute(b, "scale", 0);
    give(b, 0,
         APPLY(b, MUL, concatenated(b, (values){ steps, results }, 1),
               scalar(b, q->dtype, scale != 0 ? scale : 1 / sqrt(q->dim[3]))));
    give(b, 1, state);
}

const onnx_op onnx_attention_ops[] = {
    { "Attention", expand_attention },
    { "LinearAttention", expand_linear_attention },
    { "RotaryEmbedding", expand_rotary_embedding },
    { NULL },
};
