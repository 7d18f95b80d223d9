/* Proposing which layers to run in 16 bits. These are estimates; whoever uses one measures it. */
#ifndef CLI_TUNE_MIX_H
#define CLI_TUNE_MIX_H

#include "show/text.h"

/* Neighbouring layers, and the outputs' error when they alone are in 16 bits. */
typedef struct layer_group {
    size_t first, count;
    double error;
} layer_group;

typedef struct mix_costs {
    size_t layer_count;
    const double *gain;  /* By layer: the share of a run that 16 bits save. */
    layer_group *groups; /* They cover the layers, in order. */
    size_t group_count;
} mix_costs;

/* For each layer, whether it is in 16 bits in the mix that gains the most within `allowed`. The
 * groups' errors are taken to be independent, so their squares add. Each change of precision from
 * one layer to the next begins a partition, which costs the share `crossing` of a run. */
bool *mix_propose(arena *pool, const mix_costs *costs, double allowed, double crossing);

#endif
