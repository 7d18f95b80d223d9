/* Attention, written as the products and the softmax that the SDPA pattern then finds. */
#ifndef IMPORT_ONNX_OPS_ATTENTION_H
#define IMPORT_ONNX_OPS_ATTENTION_H

#include "import/onnx/ops/layer.h"

/* Its tensors are [batch, heads, positions, size]. Several heads of q may share one of k and v. */
typedef struct attention {
    value q, k, v;
    value bias;       /* NULL, or added to the scores, to which it broadcasts. */
    float scale, cap; /* A scale of 0 stands for the usual one, and a cap of 0 for none. */
    /* Set by `attended`: scaled, capped, with the bias, and after the softmax. Heads that share
     * their keys are one. */
    value scores[4];
} attention;

value attended(builder *b, attention *self);
/* Adds to the bias. A bool becomes 0 where it holds, and `filler` elsewhere. */
void add_bias(builder *b, attention *self, value bias, double filler);
/* How far each key lies behind each query, as int64, if the first query has the position `offset`.
 */
value distances(builder *b, const attention *self, value offset);

/* Between [batch, positions, heads * size] and the form above. */
value split_heads(builder *b, value x, int64_t heads);
value join_heads(builder *b, value x);

typedef struct rotation {
    value cosines, sines;
    bool interleaved;
} rotation;

/* One of a rotation's two tables, from rows that have an entry for each pair. */
value for_both_of_each_pair(builder *b, value table, bool interleaved);
/* From tables of [batch or 1, positions, n]. It turns the first 2n values of each head. */
rotation rotation_by(builder *b, value cosines, value sines, bool interleaved);
value rotated(builder *b, value x, const rotation *by);

#endif
