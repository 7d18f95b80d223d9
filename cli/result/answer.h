/* Running a job's inputs: once, or for each window of a recording. */
#ifndef CLI_RESULT_ANSWER_H
#define CLI_RESULT_ANSWER_H

#include "job.h"

typedef struct answer {
    size_t runs;
    double milliseconds; /* Of all the runs. */
    /* The one run's, or the mean of several. NULL if those have no mean. */
    const array *outputs;
    const input *recording; /* NULL if no input is one. */
} answer;

/* Called after each window's run. */
typedef plait_status window_visitor(void *context, job *work, const plait_window *window,
                                    const array *outputs, plait_error *err);

/* `visit` may be NULL. */
plait_status answer_find(job *work, window_visitor *visit, void *context, answer *found,
                         plait_error *err);

#endif
