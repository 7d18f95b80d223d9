/* What a model's TFLITE_METADATA says. Damaged metadata says nothing. */
#ifndef MEDIA_MODEL_METADATA_H
#define MEDIA_MODEL_METADATA_H

#include <plait/media.h>

/* Whether a session's input belongs to the main subgraph. */
bool is_main_input(const plait_model *model, const plait_tensor *input);

/* False if the metadata gives input `index` no usable normalisation. */
bool metadata_normalisation(const plait_model *model, const plait_session *session, size_t index,
                            plait_channel_values *mean, plait_channel_values *std);
/* Each is 0 if the metadata does not say. */
void metadata_audio(const plait_model *model, const plait_session *session, size_t index,
                    int32_t *rate, int32_t *channels);
/* The name of the packed file that labels the first output to have one, or NULL. */
const char *metadata_labels_name(const plait_model *model);

#endif
