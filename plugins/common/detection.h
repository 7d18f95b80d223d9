/* DETECTION_POSTPROCESS in host memory: it decodes boxes against their anchors and keeps the best.
 * The work is small and sequential, so every backend can run this same code. */
#ifndef COMMON_DETECTION_H
#define COMMON_DETECTION_H

#include <plait/node.h>

size_t detection_scratch_bytes(const plait_node *node);

/* `in` and `out` hold each operand's elements in its tensor's type. Unused results are 0. A
 * backend that has found the best class score of each box, as a real number, passes them in
 * `best_scores`, which is otherwise NULL. */
void detection_run(const plait_node *node, void *const *in, void *const *out,
                   const float *best_scores, void *scratch_memory);

#endif
