/* Hundreds of layers have too many mixes to try, and often too many to try one by one. So this
 * halves whichever group of layers adds the most error, for as long as time allows. From the
 * groups' errors and the layers' times it proposes mixes, and measures each on all the samples. */
#include "tune/mix_search.h"

#include "base/number.h"
#include "timing.h"
#include "tune/layers.h"
#include "tune/mix.h"

#include <math.h>

enum { MAX_GROUPS = 512, MAX_PROPOSALS = 10 };
/* Of the time that is left. */
static const double GROUPING_SHARE = 0.5;
/* Of the tolerance. Such a group takes under half a percent of its square. */
static const double NEGLIGIBLE_ERROR = 1.0 / 16;
/* What a partition costs depends on the backend, so a mix is timed for each of these guesses. */
static const double crossings[] = { 0.005, 0.0002, 0.05 };
/* From one proposal to the next, the allowed error changes by a factor between these. */
static const double LEAST_STEP = 1.02, LARGEST_STEP = 2;

typedef struct measured_mix {
    struct measured_mix *next;
    const bool *fast;
    trial settings; /* With the error, which is only a lower bound if it is over the tolerance. */
    bool timed;
} measured_mix;

typedef struct mixer {
    tuner *search;
    const trial *all_fast;
    layer_list layers;
    mix_costs costs;
    measured_mix *measured;
} mixer;

static trial trial_for(const mixer *self, const bool *fast)
{
    trial proposal = *self->all_fast;
    proposal.fp32_rules = layers_rule_keys(self->search->work, &self->layers, fast);
    proposal.fast_layers = 0;
    for (size_t i = 0; i < self->layers.count; i++)
        proposal.fast_layers += fast[i];
    return proposal;
}

/* A mix that does not run, as when an overflow spoils an index, is infinitely wrong. */
static double error_of(const mixer *self, const trial *proposal, sample_set samples, double limit)
{
    arena scratch = { 0 };
    job started;
    plait_error err;
    double error;
    if (trial_start(self->search, proposal, &scratch, &started, &err) != PLAIT_OK ||
        samples_measure(samples, &started, limit, &error, &err) != PLAIT_OK)
        error = INFINITY;
    arena_release(&scratch);
    return error;
}

static layer_group measure_group(const mixer *self, sample_set samples, size_t first, size_t count)
{
    bool *fast = NEW(self->search->work->pool, bool, self->layers.count);
    for (size_t i = 0; i < count; i++)
        fast[first + i] = true;
    const trial proposal = trial_for(self, fast);
    return (layer_group){ first, count, error_of(self, &proposal, samples, INFINITY) };
}

/* NULL if none is worth halving. */
static layer_group *worst_group(const mixer *self)
{
    const mix_costs *costs = &self->costs;
    layer_group *worst = NULL;
    for (layer_group *group = costs->groups; group < costs->groups + costs->group_count; group++)
        if (group->count > 1 && (!worst || group->error > worst->error))
            worst = group;
    return worst && worst->error > NEGLIGIBLE_ERROR * self->search->tolerance ? worst : NULL;
}

static void find_groups(mixer *self)
{
    mix_costs *costs = &self->costs;
    const sample_set hardest = samples_hardest(self->search->samples);
    const double end = now_ms() + GROUPING_SHARE * tuner_remaining_ms(self->search);
    costs->groups = NEW(self->search->work->pool, layer_group, MAX_GROUPS);
    costs->groups[costs->group_count++] =
        (layer_group){ 0, self->layers.count, self->all_fast->error };
    for (layer_group *worst; costs->group_count < MAX_GROUPS && (worst = worst_group(self));) {
        if (now_ms() > end) {
            self->search->cut_short |= worst->error > self->search->tolerance;
            return;
        }
        tuner_draw_progress(self->search, "finding the layers that lose accuracy");
        const size_t first = worst->first, count = worst->count, half = count / 2;
        memmove(worst + 1, worst,
                (size_t)(costs->groups + costs->group_count++ - worst) * sizeof *worst);
        worst[0] = measure_group(self, hardest, first, half);
        worst[1] = measure_group(self, hardest, first + half, count - half);
    }
}

/* One layer's times are noisy, so its gain is the mean of its own and of the whole model's. */
static const double *estimate_gains(const mixer *self)
{
    const trial *exact = self->all_fast->in_fp32;
    arena *pool = self->search->work->pool;
    const size_t count = self->layers.count;
    const double *before = layers_seconds(pool, &self->layers, exact->plan);
    const double *after = layers_seconds(pool, &self->layers, self->all_fast->plan);
    const double overall = fmax(1 - self->all_fast->least_ms / exact->least_ms, TUNE_NOISE - 1);
    double *gain = NEW(pool, double, count), total = 0;
    for (size_t i = 0; i < count; i++)
        total += before[i];
    for (size_t i = 0; i < count; i++)
        gain[i] = total > 0 ? (before[i] - after[i] + overall * before[i]) / 2 / total
                            : overall / (double)count;
    return gain;
}

static measured_mix *measure_mix(mixer *self, const bool *fast)
{
    for (measured_mix *known = self->measured; known; known = known->next)
        if (memcmp(known->fast, fast, self->layers.count * sizeof *fast) == 0)
            return known;
    measured_mix *mix = NEW(self->search->work->pool, measured_mix, 1);
    *mix = (measured_mix){ self->measured, fast, trial_for(self, fast) };
    tuner_draw_progress(self->search, "measuring the error of a mix");
    mix->settings.error =
        mix->settings.fast_layers
            ? error_of(self, &mix->settings, self->search->samples, self->search->tolerance)
            : 0;
    return self->measured = mix;
}

/* Errors may cancel or pile up, so what the estimates are allowed is corrected by each measurement.
 * `allowed` is left at the most that fitted. NULL if nothing did. */
static measured_mix *find_boldest(mixer *self, double crossing, double *allowed)
{
    const double tolerance = self->search->tolerance;
    measured_mix *boldest = NULL;
    double next = *allowed, too_much = INFINITY;
    for (int i = 0; i < MAX_PROPOSALS; i++) {
        const double began = now_ms();
        measured_mix *mix =
            measure_mix(self, mix_propose(self->search->work->pool, &self->costs, next, crossing));
        const double error = mix->settings.error;
        if (error <= tolerance) {
            boldest = mix;
            *allowed = next;
            next *= CLAMP(tolerance / error, LEAST_STEP, LARGEST_STEP);
        } else {
            too_much = next;
            next /= fmin(LEAST_STEP * error / tolerance, LARGEST_STEP);
        }
        if (boldest && isfinite(too_much))
            next = sqrt(*allowed * too_much);
        if (boldest && too_much < LEAST_STEP * *allowed)
            break;
        if (tuner_remaining_ms(self->search) < now_ms() - began) {
            self->search->cut_short = true;
            break;
        }
    }
    return boldest;
}

static void try_mixes(mixer *self)
{
    double allowed = self->search->tolerance;
    for (size_t i = 0; i < COUNT_OF(crossings); i++) {
        measured_mix *mix = find_boldest(self, crossings[i], &allowed);
        if (mix && mix->settings.fast_layers && !mix->timed) {
            trial_run_regardless(self->search, mix->settings);
            mix->timed = true;
        }
        if (tuner_remaining_ms(self->search) <= 0)
            return;
    }
}

/* The plan is taken after the samples, so that it has every branch that one of them takes. */
static plait_status survey(mixer *self, arena *scratch, double *error, plait_error *err)
{
    job started;
    cJSON *plan;
    PLAIT_TRY(trial_start(self->search, self->all_fast, scratch, &started, err));
    if (samples_measure(self->search->samples, &started, INFINITY, error, err) == PLAIT_OK) {
        PLAIT_TRY(job_report_plan(&started, &plan, err));
        self->layers = layers_find(self->search->work, plan);
    } else {
        *error = INFINITY;
        self->layers = layers_find(self->search->work, self->all_fast->plan);
    }
    return PLAIT_OK;
}

plait_status mix_search(tuner *search, trial *all_fast, plait_error *err)
{
    mixer self = { .search = search, .all_fast = all_fast };
    arena scratch = { 0 };
    tuner_draw_progress(search, "measuring the error of 16 bits");
    PLAIT_TRY(tuner_expect(search, all_fast->in_fp32, err));
    const plait_status status = survey(&self, &scratch, &all_fast->error, err);
    arena_release(&scratch);
    PLAIT_TRY(status);

    all_fast->fast_layers = all_fast->layer_count = self.layers.count;
    if (all_fast->error <= search->tolerance || !self.layers.count)
        return PLAIT_OK;
    self.costs = (mix_costs){ self.layers.count, estimate_gains(&self) };
    find_groups(&self);
    try_mixes(&self);
    return PLAIT_OK;
}
