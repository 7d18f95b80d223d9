/* A photo as a model's input. */
#ifndef CLI_INPUT_IMAGE_H
#define CLI_INPUT_IMAGE_H

#include "job.h"

bool image_recognised(span content);
/* Decodes, resizes and normalises `content` into `work->inputs[index]`. */
plait_status image_load(job *work, size_t index, span content, plait_error *err);

#endif
