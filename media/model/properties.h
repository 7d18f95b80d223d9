/* What Ultralytics' exporters record in a model: `task`, `names`, `imgsz`, `kpt_shape` and so on.
 * An ONNX file has them as metadata, and a tflite file in a packed file. */
#ifndef MEDIA_MODEL_PROPERTIES_H
#define MEDIA_MODEL_PROPERTIES_H

#include "base/arena.h"

#include <cjson/cJSON.h>
#include <plait/plait.h>

/* An object, or NULL if the model has none that can be understood. */
plait_status properties_read(arena *pool, const plait_model *model, const cJSON **properties,
                             plait_error *err);

/* `object` may be NULL. What is missing, or of another type, reads as NULL, "" or 0. */
const cJSON *property(const cJSON *object, const char *key);
const char *property_text(const cJSON *object, const char *key);
/* Item `index` of a list of sizes. */
size_t property_size(const cJSON *object, const char *key, int index);

/* Gives `tree`, which may be NULL, to `pool`. */
plait_status tree_adopt(arena *pool, cJSON *tree, plait_error *err);

#endif
