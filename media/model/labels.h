/* The names of a model's classes. */
#ifndef MEDIA_MODEL_LABELS_H
#define MEDIA_MODEL_LABELS_H

#include "media/file.h"

#include <cjson/cJSON.h>
#include <plait/media.h>

typedef struct label_list {
    size_t count;
    const char **names; /* NULL where a numbered list skips a number. */
    bool numbered;
} label_list;

struct plait_labels {
    arena pool;
    label_list list;
};

/* Takes UTF-8 or UTF-16 with any line ending, with a name on each line, which may have its
 * number before or after it; or JSON, as a list or as an object from numbers to names. */
plait_status labels_parse(arena *pool, span content, label_list *labels, plait_error *err);
/* `labels` must be empty, and borrows from `tree`. */
plait_status labels_from_json(arena *pool, const cJSON *tree, label_list *labels, plait_error *err);
/* The list is empty if the model has none, and after a failure. */
plait_status labels_of_model(arena *pool, const plait_model *model, label_list *labels,
                             plait_error *err);

/* Whether a name, which may be NULL, only keeps a class's place, as "???" does. */
bool is_placeholder(const char *name);
bool starts_with_background(const label_list *labels);
/* TFLite_Detection_PostProcess numbers its classes from 0 and leaves the background out, but label
 * files often keep a line for it. `shift` goes from a class to its label. */
plait_status labels_align_with_ssd(const label_list *labels, size_t classes, size_t *shift,
                                   plait_error *err);
/* Of the model's TFLite_Detection_PostProcess, or 0. */
plait_status ssd_class_count(const plait_model *model, size_t *classes, plait_error *err);

#endif
