/* A vocabulary may have 262,144 tokens, and sorting them would take as long as running a small
 * model. So a cheap bound first drops most of those that top-k or top-p would. */
#include "sampler.h"

#include "base/number.h"

#include <plait/error.h>

#include <math.h>
#include <stdlib.h>

plait_status sampler_configure(sampler *self, const plait_generation *how, plait_error *err)
{
    if (!isfinite(how->temperature) || how->temperature < 0)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the temperature must be 0 or more, not %g",
                          how->temperature);
    if (how->top_k < 0)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "top_k must be 0 or more, not %d", how->top_k);
    if (isnan(how->top_p) || how->top_p < 0 || how->top_p > 1)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "top_p must be from 0 to 1, not %g", how->top_p);
    self->temperature = how->temperature;
    self->top_k = (size_t)how->top_k;
    self->top_p = how->top_p > 0 ? how->top_p : 1;
    self->random = how->seed;
    return PLAIT_OK;
}

/* In [0, 1), by SplitMix64. */
static double uniform(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

/* Separate running maxima let the compiler use vectors. */
static float greatest(const float *values, size_t count)
{
    enum { LANES = 8 };
    float tops[LANES], top = -INFINITY;
    for (size_t lane = 0; lane < LANES; lane++)
        tops[lane] = -INFINITY;
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            tops[lane] = values[at + lane] > tops[lane] ? values[at + lane] : tops[lane];
    for (; at < count; at++)
        top = values[at] > top ? values[at] : top;
    for (size_t lane = 0; lane < LANES; lane++)
        top = MAX(top, tops[lane]);
    return top;
}

/* At least `k` logits reach this, since the greatest in each of `k` stretches does. */
static float top_k_floor(const float *logits, size_t count, size_t k)
{
    const size_t length = count / k;
    float floor = INFINITY;
    for (size_t i = 0; i < k; i++) {
        const float top = greatest(logits + i * length, length);
        floor = MIN(floor, top);
    }
    return floor;
}

static int heaviest_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    return a->token - b->token;
}

static double total_weight(const candidate *candidates, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += candidates[i].weight;
    return total;
}

/* Lists the top k, with weights relative to that of the logit `top`. Returns how many there are. */
static size_t gather(const sampler *self, const float *logits, size_t count, float top)
{
    const bool is_limited = self->top_k && self->top_k < count;
    const float floor = is_limited ? top_k_floor(logits, count, self->top_k) : -INFINITY;
    size_t found = 0;
    for (size_t token = 0; token < count; token++)
        if (logits[token] >= floor)
            self->candidates[found++] =
                (candidate){ expf((logits[token] - top) / self->temperature), (int32_t)token };
    if (!is_limited)
        return found;
    qsort(self->candidates, found, sizeof *self->candidates, heaviest_first);
    return MIN(found, self->top_k);
}

/* Moves the fewest candidates that have the share `p` of the weight to the front, and counts them.
 * Those that are lighter than `least` cannot make up the other share even together. */
static size_t keep_top_p(candidate *candidates, size_t count, float p)
{
    const double total = total_weight(candidates, count), least = (1 - p) * total / (double)count;
    size_t heavy = 0;
    for (size_t i = 0; i < count; i++)
        if (candidates[i].weight >= least)
            candidates[heavy++] = candidates[i];
    qsort(candidates, heavy, sizeof *candidates, heaviest_first);
    size_t kept = 0;
    for (double sum = 0; kept < heavy && sum < p * total; kept++)
        sum += candidates[kept].weight;
    return kept;
}

static int32_t draw(sampler *self, size_t count)
{
    const double target = uniform(&self->random) * total_weight(self->candidates, count);
    double sum = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        sum += self->candidates[i].weight;
        if (sum > target)
            return self->candidates[i].token;
    }
    return self->candidates[count - 1].token;
}

int32_t sampler_choose(sampler *self, const float *logits, size_t count)
{
    const float top = greatest(logits, count);
    if (top == -INFINITY)
        return -1;
    if (self->temperature == 0 || top == INFINITY) {
        int32_t token = 0;
        while (logits[token] != top)
            token++;
        return token;
    }
    size_t kept = gather(self, logits, count, top);
    if (self->top_p < 1)
        kept = keep_top_p(self->candidates, kept, self->top_p);
    return draw(self, kept);
}
