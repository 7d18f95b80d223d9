/* From a pixel, 0 to 255, to the value that an input stores for it. */
#ifndef CLI_INPUT_NORMALISE_H
#define CLI_INPUT_NORMALISE_H

#include "job.h"

/* stored = (pixel - mean) / std / scale + zero_point */
typedef struct normalisation {
    channel_values mean, std;
    double scale, zero_point;
    const char *source; /* Where the figures come from. */
} normalisation;

/* By the command line, else the model's metadata, else the input's type. */
plait_status normalisation_choose(const job *work, size_t input_index, size_t channels,
                                  normalisation *chosen, plait_error *err);
double normalise(const normalisation *rule, size_t channel, double pixel);
const char *normalisation_text(arena *pool, const normalisation *rule);

#endif
