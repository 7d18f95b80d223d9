/* Measuring a trial's error, or a written file's, on the samples. */
#include "tune/tune.h"

plait_status tuner_expect(tuner *search, const trial *exact, plait_error *err)
{
    if (search->expected_of == exact)
        return PLAIT_OK;
    arena scratch = { 0 };
    job started;
    arena_release(&search->expected);
    search->expected_of = exact;
    plait_status status = trial_start(search, exact, &scratch, &started, err);
    if (!status)
        status = samples_expect(search->samples, &started, &search->expected, err);
    arena_release(&scratch);
    return status;
}

plait_status tune_measure_file(tuner *search, const trial *best, const char *path, double *error,
                               plait_error *err)
{
    PLAIT_TRY(tuner_expect(search, best->in_fp32, err));
    const options *given = search->work->given;
    const options alone = { .operands = given->operands,
                            .config = path,
                            .signature = given->signature,
                            .member = given->member,
                            .resize = given->resize };
    arena scratch = { 0 };
    job loaded = { .pool = &scratch, .given = &alone };
    plait_status status = job_start_session(&loaded, err);
    if (!status)
        status = samples_measure(search->samples, &loaded, search->tolerance, error, err);
    arena_release(&scratch);
    return status;
}
