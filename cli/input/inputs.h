/* Filling `work->inputs`, once the session has started. */
#ifndef CLI_INPUT_INPUTS_H
#define CLI_INPUT_INPUTS_H

#include "input/files.h"

/* Of a recording, it gives the first window. */
plait_status input_load(job *work, size_t index, const char *path, plait_error *err);
/* Reads the files given with -i. */
plait_status inputs_load(job *work, plait_error *err);
/* The same, but files that are each to have a run of their own are only put in `many`: those of a
 * folder or of --list, or several for a model's only input. */
plait_status inputs_load_or_list(job *work, file_list *many, plait_error *err);
/* Fails if an input has no file. */
plait_status inputs_require_all(const job *work, plait_error *err);
/* Fails unless there are `files`, and the other inputs can go with each of them. */
plait_status inputs_require_many(const job *work, const file_list *files, plait_error *err);
/* Fills the session's own input buffers, which a GPU transfers fastest. An input that has no file
 * gets the same random values every time. */
plait_status inputs_feed(const job *work, plait_error *err);
/* Prepares, feeds and runs once. */
plait_status inputs_run(job *work, plait_error *err);

#endif
