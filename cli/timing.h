/* Timing runs. All times are in milliseconds. */
#ifndef CLI_TIMING_H
#define CLI_TIMING_H

#include "job.h"

typedef struct timing {
    size_t runs;
    double min, median, mean, p90, p99, max;
} timing;

double now_ms(void);
/* Sorts `samples`, of which there must be some. */
timing timing_of(float *samples, size_t count);
/* Warms up, then times `runs` runs or, if that is 0, as many as fill `duration`. */
plait_status time_runs(const job *work, size_t runs, double duration, timing *result,
                       plait_error *err);
/* Gives the plan with the mean time of each step, over --runs runs or a second's worth. */
plait_status profile_runs(job *work, cJSON **plan, plait_error *err);

enum { DEFAULT_DURATION_MS = 1000 };

#endif
