/* Finding the fastest settings for a model by timing real runs. */
#ifndef CLI_TUNE_TUNE_H
#define CLI_TUNE_TUNE_H

#include "job.h"

/* One set of settings, on top of the command line's. */
typedef struct trial {
    struct trial *next;
    const char *backend;  /* The first choice. */
    const char *backends; /* The setting: that one and its fallbacks. */
    const char *away;     /* The backend that `away_nodes` go to, or NULL. */
    const bool *away_nodes;
    size_t threads;
    bool parallel;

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
} tuner;

/* False if it has been measured, and all of it ran on an accelerator. */
bool trial_uses_threads(const trial *attempt);
const char *trial_label(arena *pool, const trial *attempt);
/* An object from "section.key" to its value. */
cJSON *trial_settings(const tuner *search, const trial *attempt);
/* What is left for trials. The last part of the budget is kept for the race. */
double tuner_remaining_ms(const tuner *search);

/* Measures a copy of `proposal` and lists it. NULL if it fails, or if time is up. */
trial *trial_run(tuner *search, trial proposal);
/* Has the backend of `attempt` search its own kernels, for all later trials. False if it could
 * not. */
bool trial_tune_kernels(tuner *search, const trial *attempt, size_t seconds_per_partition);
/* Times these again in turns, so that a busy moment cannot favour one. */
plait_status trials_race(tuner *search, trial *const *finalists, size_t count, plait_error *err);

enum { MAX_FINALISTS = 4 };
plait_status tune_search(tuner *search, const trial **best, plait_error *err);
void tune_print_ini(const tuner *search, const trial *best, FILE *stream);

#endif
