/* The user's inputs, held in memory, and the error of a session's outputs on them. */
#ifndef CLI_TUNE_SAMPLES_H
#define CLI_TUNE_SAMPLES_H

#include "job.h"

typedef struct sample_run {
    struct sample_run *next;
    input *inputs;
    array *expected; /* One for each output, after samples_expect. */
} sample_run;

/* As in `plait run`, it starts from the model's first state, and has one run or, if it is a
 * recording, one for each window. */
typedef struct sample {
    const char *path;
    sample_run *first;
    size_t run_count;
    double error; /* As it was last measured. */
} sample;

typedef struct sample_set {
    sample *at;
    size_t count;
} sample_set;

/* Reads all that -i and --list give, into the job's pool, and leaves the first in `work->inputs`.
 * Each is run once, and must give outputs that an error can be measured against. */
plait_status samples_load(job *work, sample_set *samples, plait_error *err);
/* Keeps the outputs of the session of `exact` in `pool`, as those to compare with. */
plait_status samples_expect(sample_set samples, job *exact, arena *pool, plait_error *err);
/* The largest distance_share of any output and sample. It stops at the first sample that is over
 * `limit`, and moves that one to the front, since it is likely to be over next time too. */
plait_status samples_measure(sample_set samples, job *subject, double limit, double *error,
                             plait_error *err);
/* Sorts them by their last errors, and gives the worst few. */
sample_set samples_hardest(sample_set samples);

#endif
