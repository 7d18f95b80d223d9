/* DETECTION_POSTPROCESS in host memory: it decodes boxes against their anchors and keeps the best.
 * The work is small and sequential, so every backend can run this same code. */
#ifndef COMMON_DETECTION_H
#define COMMON_DETECTION_H

#include "common/suppression.h"

size_t detection_scratch_bytes(const plait_node *node);

/* What a fast backend may bring. Either may be NULL. */
typedef struct detection_aids {
    const float *best_scores; /* The best class score of each box, as a real number. */
    overlap_search *search;
} detection_aids;

/* `in` and `out` hold each operand's elements in its tensor's type. Unused results are 0. */
void detection_run(const plait_node *node, void *const *in, void *const *out, detection_aids aids,
                   void *scratch_memory);

#endif
