/* Going through many files with one model, while other threads decode those to come. */
#ifndef CLI_INPUT_AHEAD_H
#define CLI_INPUT_AHEAD_H

#include "input/files.h"

typedef struct file_visitor {
    /* `one` is the job with the file as its input, and a pool that lasts for this call. A failure
     * that other files would not share is reported, and the rest go on. */
    plait_status (*visit)(void *context, job *one, size_t position, plait_error *err);
    /* Optional. Called for a file that could not be read or run. */
    void (*failed)(void *context, job *one, size_t position, const char *message);
    void *context;
} file_visitor;

/* In order, with a progress bar. Each file meets the model's state as it was at first. */
plait_status files_visit(job *work, const file_list *files, file_visitor visitor, size_t *failures,
                         plait_error *err);

#endif
