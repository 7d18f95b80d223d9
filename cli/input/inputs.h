/* Filling `work->inputs`, once the session has started. */
#ifndef CLI_INPUT_INPUTS_H
#define CLI_INPUT_INPUTS_H

#include "job.h"

/* Reads a .npy, an image or raw bytes. The content tells which. */
plait_status input_load(job *work, size_t index, const char *path, plait_error *err);
/* Reads the files given with -i. */
plait_status inputs_load(job *work, plait_error *err);
/* Fails if an input has no file. */
plait_status inputs_require_all(const job *work, plait_error *err);
/* Fills the session's own input buffers, which a GPU transfers fastest. An input that has no file
 * gets the same random values every time. */
plait_status inputs_feed(const job *work, plait_error *err);
/* Prepares, feeds and runs once. */
plait_status inputs_run(job *work, plait_error *err);

#endif
