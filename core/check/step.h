/* Checking one step of a program: compiled alone, and fed the reference's inputs, so that an error
 * is its own and not inherited. */
#ifndef CHECK_STEP_H
#define CHECK_STEP_H

#include "check/compare.h"
#include "check/truth.h"

typedef enum verdict { VERDICT_OK, VERDICT_WRONG, VERDICT_FP16, VERDICT_SKIPPED } verdict;

typedef struct step_result {
    verdict verdict;
    difference worst;
    char note[256]; /* Why it was skipped, or how it failed to run. */
} step_result;

/* How far a float32 result may be off, as a fraction of its largest value. */
static const double check_fp32_fraction = 1e-4;

plait_status check_step(truth *known, const partition *part, int32_t index, step_result *result,
                        plait_error *err);

#endif
