/* Finding the fastest settings for a model by timing real runs. */
#ifndef CLI_TUNE_TUNE_H
#define CLI_TUNE_TUNE_H

#include "tune/samples.h"

/* Times that differ by less than this factor count as equal. */
static const double TUNE_NOISE = 1.03;

/* One set of settings, on top of the command line's. */
typedef struct trial {
    struct trial *next;
    const char *backend;  /* The first choice. */
    const char *backends; /* The setting: that one and its fallbacks. */
    const char *away;     /* The backend that `away_nodes` go to, or NULL. */
    const bool *away_nodes;
    size_t threads;
    bool parallel;

    /* Only with `precision = fast`. */
    const struct trial *in_fp32; /* The same placement, whose outputs the error is measured from. */
    const cJSON *fp32_rules;     /* A list of the keys of [nodes] that say fp32. */
    size_t fast_layers, layer_count; /* 0 until the error is measured. */
    double error;                    /* NaN until then. */

    double median_ms;    /* Infinite until it is measured. */
    double least_ms;     /* Its fastest run. */
    const char *failure; /* Why it could not be. */
    const cJSON *plan;   /* Profiled. */
} trial;

typedef struct tuner {
    job *work; /* Holds the model's inputs. */
    const cJSON *model_plan;
    double started_ms, budget_ms;
    size_t trials_done, trials_expected;
    bool cut_short; /* Some trial was left out for lack of time. */
    trial *first, *last;
    cJSON *kernels; /* From a backend's name to what its kernel search found. */

    /* Only with --tolerance. */
    double tolerance;
    sample_set samples;
    const trial *expected_of; /* The trial whose outputs the samples expect. */
    arena expected;           /* Holds those. */
    const trial *best_fp32;
    const char *why_fp32; /* Why that was chosen, if it was. */
} tuner;

/* False if it has been measured, and all of it ran on an accelerator. */
bool trial_uses_threads(const trial *attempt);
const char *trial_label(arena *pool, const trial *attempt);
/* An object from "section.key" to its value. */
cJSON *trial_settings(const tuner *search, const trial *attempt);
/* What is left for trials. The last part of the budget is kept for the race. */
double tuner_remaining_ms(const tuner *search);
void tuner_draw_progress(const tuner *search, const char *activity);

/* Opens a session with the trial's settings, in `pool`. */
plait_status trial_start(tuner *search, const trial *attempt, arena *pool, job *started,
                         plait_error *err);
/* Measures a copy of `proposal` and lists it. NULL if it fails, or if time is up. */
trial *trial_run(tuner *search, trial proposal);
/* The same, even if time is up. */
trial *trial_run_regardless(tuner *search, trial proposal);
/* Has the backend of `attempt` search its own kernels, for all later trials. False if it could
 * not. */
bool trial_tune_kernels(tuner *search, const trial *attempt, size_t seconds_per_partition);
/* The fastest that is not among `passed_over`, or NULL. `is_wanted` may be NULL. */
trial *trials_fastest(const tuner *search, bool (*is_wanted)(const tuner *, const trial *),
                      trial *const *passed_over, size_t count);
/* Times these again in turns, so that a busy moment cannot favour one. */
plait_status trials_race(tuner *search, trial *const *finalists, size_t count, plait_error *err);

enum { MAX_FINALISTS = 4 };
plait_status tune_search(tuner *search, trial **best, plait_error *err);
/* That search, and then one for the layers that can be in 16 bits. */
plait_status tune_precision(tuner *search, const trial **best, plait_error *err);
/* Makes the outputs of `exact` those that the samples expect. */
plait_status tuner_expect(tuner *search, const trial *exact, plait_error *err);
/* The error on the samples when the file `path`, written for `best`, is all that is loaded. */
plait_status tune_measure_file(tuner *search, const trial *best, const char *path, double *error,
                               plait_error *err);
void tune_print_ini(const tuner *search, const trial *best, FILE *stream);

#endif
