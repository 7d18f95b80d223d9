#include "tune/samples.h"

#include "data/distance.h"
#include "input/inputs.h"

#include <math.h>
#include <stdlib.h>

enum { HARDEST_RUNS = 3 };

static plait_status restart(const job *work, plait_error *err)
{
    return plait_model_has_state(work->model) ? plait_session_reset(work->session, err) : PLAIT_OK;
}

static plait_status run_on(const job *work, const sample_run *run, plait_error *err)
{
    job fed = *work;
    fed.inputs = run->inputs;
    return inputs_run(&fed, err);
}

static plait_status expect_run(sample_run *run, const job *exact, arena *pool, plait_error *err)
{
    const size_t count = plait_session_output_count(exact->session);
    PLAIT_TRY(run_on(exact, run, err));
    ARENA_NEW(pool, run->expected, count, err);
    for (size_t i = 0; i < count; i++) {
        run->expected[i] = job_output(exact, i);
        PLAIT_TRY(array_keep(pool, &run->expected[i], err));
    }
    return PLAIT_OK;
}

plait_status samples_expect(sample_set samples, job *exact, arena *pool, plait_error *err)
{
    for (size_t i = 0; i < samples.count; i++) {
        PLAIT_TRY(restart(exact, err));
        for (sample_run *run = samples.at[i].first; run; run = run->next)
            PLAIT_TRY(expect_run(run, exact, pool, err));
    }
    return PLAIT_OK;
}

/* A recording's windows count as one long output, so that a silent one does not decide. */
static plait_status measure_sample(sample *one, const job *subject, plait_error *err)
{
    const size_t count = plait_session_output_count(subject->session);
    distance *sums = NEW(subject->pool, distance, count);
    PLAIT_TRY(restart(subject, err));
    for (const sample_run *run = one->first; run; run = run->next) {
        PLAIT_TRY(run_on(subject, run, err));
        for (size_t i = 0; i < count; i++) {
            const array got = job_output(subject, i);
            array want = run->expected[i];
            want.tensor.quant = got.tensor.quant; /* Its own went with the model that gave it. */
            distance_add(&sums[i], &got, &want);
        }
    }
    one->error = 0;
    for (size_t i = 0; i < count; i++)
        one->error = fmax(one->error, distance_share(sums[i]));
    return PLAIT_OK;
}

plait_status samples_measure(sample_set samples, job *subject, double limit, double *error,
                             plait_error *err)
{
    *error = 0;
    for (size_t i = 0; i < samples.count; i++) {
        PLAIT_TRY(measure_sample(&samples.at[i], subject, err));
        const sample measured = samples.at[i];
        *error = fmax(*error, measured.error);
        if (measured.error > limit) {
            memmove(samples.at + 1, samples.at, i * sizeof measured);
            samples.at[0] = measured;
            break;
        }
    }
    return PLAIT_OK;
}

static int by_falling_error(const void *left, const void *right)
{
    const sample *a = left, *b = right;
    return a->error != b->error ? (a->error < b->error) - (a->error > b->error)
                                : strcmp(a->path, b->path);
}

sample_set samples_hardest(sample_set samples)
{
    qsort(samples.at, samples.count, sizeof *samples.at, by_falling_error);
    size_t count = 0;
    for (size_t runs = 0; count < samples.count && runs < HARDEST_RUNS; count++)
        runs += samples.at[count].run_count;
    return (sample_set){ samples.at, count };
}
