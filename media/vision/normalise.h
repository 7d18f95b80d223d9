/* From a pixel, 0 to 255, to the value that an input stores for it. */
#ifndef MEDIA_VISION_NORMALISE_H
#define MEDIA_VISION_NORMALISE_H

#include "media/numbers.h"

#include <plait/media.h>

/* stored = (pixel - mean) / std / scale + zero_point */
typedef struct normalisation {
    plait_channel_values mean, std;
    double scale, zero_point;
    const char *source; /* Where the figures come from. */
} normalisation;

/* By the options, else the model's metadata, else `family_std`, else the input's type. That is
 * what the model's family divides pixels by, or 0 if it is of no known family. */
plait_status normalisation_choose(const plait_model *model, const plait_session *session,
                                  const plait_vision_options *options, size_t channels,
                                  double family_std, normalisation *chosen, plait_error *err);
double normalise(const normalisation *rule, size_t channel, double pixel);

#endif
