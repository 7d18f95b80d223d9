/* Naming the classes that a model's outputs favour. */
#ifndef CLI_LABELS_LABELS_H
#define CLI_LABELS_LABELS_H

#include "job.h"

/* Fills `work->labels`, from --labels or else from the model. With neither, the list is empty. */
plait_status labels_load(job *work, plait_error *err);

/* Finds the output that has a score for each label. `shift` goes from a class to its label, where
 * only one of them has a background. */
bool labels_find_scores(const job *work, const array *outputs, size_t *index, ptrdiff_t *shift);
/* Adds `top` to the entry of the output that the labels fit, or fails if none does. */
plait_status labels_rank(const job *work, const array *outputs, cJSON *entries, plait_error *err);

#endif
