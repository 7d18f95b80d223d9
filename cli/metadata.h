/* What a model's TFLITE_METADATA says. Damaged metadata says nothing. */
#ifndef CLI_METADATA_H
#define CLI_METADATA_H

#include "job.h"

/* False if the metadata gives input `index` no usable normalisation. */
bool metadata_normalisation(const job *work, size_t index, channel_values *mean,
                            channel_values *std);
/* The name of the packed file that labels the first output to have one, or NULL. */
const char *metadata_labels_name(const job *work);

#endif
