/* The files in a zip that is appended to a model. */
#ifndef MEDIA_MODEL_PACKED_H
#define MEDIA_MODEL_PACKED_H

#include "media/library.h"

/* The zip at the end of `file`, from the point that its offsets count from: the file's start if a
 * zip tool appended it, and its own if `cat` did. Its data is NULL if there is none. */
span zip_at_end(span file);

/* Unpacks the first file called `name` or, with `partial`, whose name contains it. If there is
 * none, `content->data` is NULL. */
plait_status packed_file(arena *pool, const plait_model *model, const char *name, bool partial,
                         span *content, plait_error *err);

#endif
