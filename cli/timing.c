#include "timing.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

/* The cap keeps the samples from showing in a small model's peak memory. */
enum { MIN_RUNS = 3, MAX_AUTOMATIC_RUNS = 10000, MAX_WARM_UP_RUNS = 100, WARM_UP_SHARE = 10 };

double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static int ascending(const void *left, const void *right)
{
    const float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

/* By nearest rank, so it is a time that some run took. */
static double percentile(const float *sorted, size_t count, double percent)
{
    return sorted[(size_t)ceil((double)count * percent / 100) - 1];
}

timing timing_of(float *samples, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += samples[i];
    qsort(samples, count, sizeof *samples, ascending);
    return (timing){ .runs = count,
                     .min = samples[0],
                     .median = ((double)samples[(count - 1) / 2] + samples[count / 2]) / 2,
                     .mean = total / (double)count,
                     .p90 = percentile(samples, count, 90),
                     .p99 = percentile(samples, count, 99),
                     .max = samples[count - 1] };
}

static plait_status warm_up(plait_session *session, size_t runs, double duration, plait_error *err)
{
    const size_t most = runs ? runs / WARM_UP_SHARE : MAX_WARM_UP_RUNS;
    const double end = now_ms() + duration / WARM_UP_SHARE;
    for (size_t i = 0; i < most && now_ms() < end; i++)
        PLAIT_TRY(plait_session_run(session, err));
    return PLAIT_OK;
}

plait_status time_runs(const job *work, size_t runs, double duration, timing *result,
                       plait_error *err)
{
    const size_t most = runs ? runs : MAX_AUTOMATIC_RUNS, least = runs ? runs : MIN_RUNS;
    float *samples;
    ARENA_NEW(work->pool, samples, most, err);
    PLAIT_TRY(warm_up(work->session, runs, duration, err));
    size_t count = 0;
    double total = 0;
    while (count < most && (count < least || total < duration)) {
        const double start = now_ms();
        PLAIT_TRY(plait_session_run(work->session, err));
        samples[count] = (float)(now_ms() - start);
        total += samples[count++];
    }
    *result = timing_of(samples, count);
    return PLAIT_OK;
}

plait_status profile_runs(job *work, cJSON **plan, plait_error *err)
{
    timing unused;
    plait_session_profile(work->session, true);
    PLAIT_TRY(time_runs(work, work->given->runs, DEFAULT_DURATION_MS, &unused, err));
    return job_report_plan(work, plan, err);
}
