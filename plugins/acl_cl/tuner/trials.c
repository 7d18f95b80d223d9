#include "acl_cl/tuner/trials.h"

/* Tilings estimated to be this many times slower than the best are not tried. */
static const double HOPELESS = 2.5;
/* How much faster than predicted a tiling unlike any tried may turn out, as a logarithm. */
static const double OPTIMISM = 0.35;
/* The distance between tilings at which one says little about the other. */
static const double LIKENESS = 2;

enum { TRAITS = sizeof(tiling) / sizeof(size_t) + 2 };

typedef struct candidate {
    choice option;
    float traits[TRAITS];
    bool tried;
    /* Over the tilings tried, weighted by likeness: how far their times exceeded the estimates. */
    double excess, weight, familiarity;
} candidate;

typedef struct collector {
    trials *search;
    double cutoff;
} collector;

static void find_least(void *context, const choice *option)
{
    double *least = context;
    *least = fmin(*least, option->cycles);
}

static candidate candidate_for(const choice *option)
{
    const tiling *t = &option->tiling;
    const size_t sizes[TRAITS] = { t->rows,
                                   t->quads,
                                   t->down,
                                   t->across,
                                   t->slices,
                                   t->k_quads,
                                   t->buffers ? 8 : 1,
                                   t->patch_height,
                                   t->patch_width,
                                   t->expand_rows,
                                   t->images ? 4 : 1,
                                   tiling_group_size(t),
                                   t->rows * t->quads };
    candidate result = { .option = *option };
    for (size_t i = 0; i < TRAITS; i++)
        result.traits[i] = log2f((float)MAX(sizes[i], 1));
    return result;
}

/* Only counts until there is an array. */
static void collect(void *context, const choice *option)
{
    const collector *c = context;
    if (option->cycles > c->cutoff)
        return;
    if (c->search->candidates)
        c->search->candidates[c->search->count] = candidate_for(option);
    c->search->count++;
}

plait_status trials_begin(tuning_cache *cache, tuning_entry *entry, plait_error *err)
{
    ARENA_NEW(&cache->pool, entry->trials, 1, err);
    entry->trials->incumbent = entry->best;
    collector c = { entry->trials, INFINITY };
    problem_choices(&entry->problem, &cache->limits, (chooser){ find_least, &c.cutoff, &c.cutoff });
    c.cutoff *= HOPELESS;
    problem_choices(&entry->problem, &cache->limits, (chooser){ collect, &c, &c.cutoff });
    ARENA_NEW(&cache->pool, c.search->candidates, c.search->count, err);
    c.search->count = 0;
    problem_choices(&entry->problem, &cache->limits, (chooser){ collect, &c, &c.cutoff });
    return PLAIT_OK;
}

bool trials_remain(const tuning_entry *entry)
{
    return entry->trials->tried < entry->trials->count;
}

/* The search starts from what an earlier one found. */
static double expected_cost(const tuning_entry *entry, const candidate *c)
{
    if (!entry->trials->tried)
        return memcmp(&c->option.tiling, &entry->best.tiling, sizeof(tiling)) != 0;
    const double excess = c->weight > 0 ? c->excess / c->weight : 0;
    return log(c->option.cycles) + excess - OPTIMISM * (1 - c->familiarity);
}

void trials_choose(tuning_entry *entry)
{
    trials *search = entry->trials;
    double best = INFINITY;
    search->current = search->count;
    entry->chosen = entry->best.tiling;
    for (size_t i = 0; i < search->count; i++) {
        const candidate *c = &search->candidates[i];
        const double value = c->tried ? INFINITY : expected_cost(entry, c);
        if (value < best) {
            best = value;
            search->current = i;
            entry->chosen = c->option.tiling;
        }
    }
}

static double likeness(const candidate *a, const candidate *b)
{
    double distance = 0;
    for (size_t i = 0; i < TRAITS; i++)
        distance += fabsf(a->traits[i] - b->traits[i]);
    return exp(-distance / LIKENESS);
}

static void learn_from(trials *search, const candidate *measured, double seconds)
{
    const double excess = log(seconds / measured->option.cycles);
    for (candidate *c = search->candidates; c < search->candidates + search->count; c++) {
        const double weight = likeness(c, measured);
        c->excess += weight * weight * excess;
        c->weight += weight * weight;
        c->familiarity = fmax(c->familiarity, sqrt(weight));
    }
}

void trials_record(tuning_entry *entry, double seconds)
{
    trials *search = entry->trials;
    if (search->current == search->count)
        return;
    candidate *measured = &search->candidates[search->current];
    measured->tried = true;
    search->tried++;
    if (!isfinite(seconds))
        return;
    learn_from(search, measured, seconds);
    if (!search->has_measured || seconds < entry->best.seconds) {
        entry->best.tiling = measured->option.tiling;
        entry->best.seconds = seconds;
        entry->best.measured = search->has_measured = true;
    }
}
