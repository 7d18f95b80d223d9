/* The order of the search under --tolerance: placements in fp32, the best of them in 16 bits, mixes
 * on those that could still win, and a race with fp32. */
#include "show/progress.h"
#include "timing.h"
#include "tune/layers.h"
#include "tune/mix_search.h"

#include <math.h>
#include <stdlib.h>

/* 16 bits do not make up for being this many times slower in fp32. */
enum { HOPELESS_FACTOR = 4, MAX_PLACEMENTS = 4, TRIALS_FOR_MIXES = 8 };
static const double PLACEMENT_SHARE = 0.3;

typedef struct placement_pair {
    const trial *exact;
    trial *fast;
} placement_pair;

static bool is_taken(const placement_pair *pairs, size_t count, const trial *attempt)
{
    for (size_t i = 0; i < count; i++)
        if (!pairs[i].exact->away && strcmp(pairs[i].exact->backend, attempt->backend) == 0)
            return true;
    return false;
}

/* The best trial of a backend that is not among `pairs`, or NULL. */
static const trial *next_rival(const tuner *search, const placement_pair *pairs, size_t count)
{
    const trial *best = NULL;
    for (const trial *each = search->first; each; each = each->next)
        if (!each->failure && !each->away && strcmp(each->backend, "reference") != 0 &&
            !is_taken(pairs, count, each) && (!best || each->median_ms < best->median_ms))
            best = each;
    return best && best->median_ms <= HOPELESS_FACTOR * pairs[0].exact->median_ms ? best : NULL;
}

static double fast_ms(const placement_pair *pair)
{
    return pair->fast ? pair->fast->median_ms : INFINITY;
}

static int by_fast_time(const void *left, const void *right)
{
    return (fast_ms(left) > fast_ms(right)) - (fast_ms(left) < fast_ms(right));
}

/* Backends gain unequally from 16 bits, so the winner in fp32 is not the only one tried. */
static size_t time_in_16_bits(tuner *search, const trial *winner, placement_pair *pairs)
{
    size_t count = 1;
    pairs[0].exact = winner;
    while (count < MAX_PLACEMENTS && (pairs[count].exact = next_rival(search, pairs, count)))
        count++;
    for (size_t i = 0; i < count; i++) {
        trial proposal = *pairs[i].exact;
        proposal.in_fp32 = pairs[i].exact;
        proposal.fp32_rules = layers_rule_keys(search->work, NULL, NULL);
        proposal.error = NAN;
        pairs[i].fast = trial_run(search, proposal);
    }
    qsort(pairs, count, sizeof *pairs, by_fast_time);
    return count;
}

static bool fits(const tuner *search, const trial *attempt)
{
    return attempt->fast_layers && attempt->error <= search->tolerance;
}

static plait_status search_placements(tuner *search, const trial *winner, plait_error *err)
{
    placement_pair pairs[MAX_PLACEMENTS];
    const size_t count = time_in_16_bits(search, winner, pairs);
    for (size_t i = 0; i < count && pairs[i].fast; i++) {
        const trial *leader = trials_fastest(search, fits, NULL, 0);
        if (i &&
            fast_ms(&pairs[i]) >= fmin(winner->median_ms, leader ? leader->median_ms : INFINITY))
            break;
        if (i && tuner_remaining_ms(search) <= 0) {
            search->cut_short = true;
            break;
        }
        PLAIT_TRY(mix_search(search, pairs[i].fast, err));
    }
    return PLAIT_OK;
}

static const char *why_none_fits(const tuner *search)
{
    if (search->cut_short)
        return "time ran out before a mix with 16 bits was found within the tolerance";
    for (const trial *attempt = search->first; attempt; attempt = attempt->next)
        if (attempt->layer_count)
            return "no mix with 16 bits was found within the tolerance";
    return "no layer runs in 16 bits here";
}

static plait_status choose(tuner *search, trial *exact, const trial **best, plait_error *err)
{
    trial *finalists[MAX_FINALISTS] = { exact };
    size_t count = 1;
    while (count < MAX_FINALISTS &&
           (finalists[count] = trials_fastest(search, fits, finalists, count)))
        count++;
    PLAIT_TRY(trials_race(search, finalists, count, err));
    *best = exact;
    for (size_t i = 1; i < count; i++)
        if (finalists[i]->median_ms * TUNE_NOISE < exact->median_ms &&
            finalists[i]->median_ms < (*best)->median_ms)
            *best = finalists[i];
    if (*best == exact)
        search->why_fp32 =
            count > 1 ? "16 bits gain nothing within the tolerance" : why_none_fits(search);
    return PLAIT_OK;
}

plait_status tune_precision(tuner *search, const trial **best, plait_error *err)
{
    const double budget_ms = search->budget_ms;
    trial *exact;
    search->budget_ms = PLACEMENT_SHARE * budget_ms;
    PLAIT_TRY(tune_search(search, &exact, err));
    search->best_fp32 = exact;

    /* It has its share even if the placements overran theirs. */
    search->budget_ms = budget_ms - fmin(now_ms() - search->started_ms, search->budget_ms);
    search->started_ms = now_ms();
    search->trials_done = 0;
    search->trials_expected = TRIALS_FOR_MIXES + MAX_FINALISTS;
    const bool placements_cut_short = search->cut_short;
    search->cut_short = false; /* Or the mixes would seem to have lacked time. */
    const plait_status status = search_placements(search, exact, err);
    progress_clear();
    PLAIT_TRY(status);
    PLAIT_TRY(choose(search, exact, best, err));
    search->cut_short |= placements_cut_short;
    return PLAIT_OK;
}
