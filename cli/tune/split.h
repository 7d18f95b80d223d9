/* Proposing how to share a model between two backends, from a profile of it on each. These are
 * estimates; whoever uses one measures it. */
#ifndef CLI_TUNE_SPLIT_H
#define CLI_TUNE_SPLIT_H

#include "show/json.h"

enum { HOME, AWAY, SIDES };

typedef struct split_costs {
    arena *pool;
    size_t count;
    const cJSON **nodes;
    double *seconds[SIDES]; /* Each node's share of its step. Infinite where AWAY declined it. */
    double crossing;        /* What one more partition costs beyond its steps. */
} split_costs;

split_costs split_measure(arena *pool, const cJSON *home_plan, const cJSON *away_plan,
                          const char *away_backend);

/* Both say for each node whether it goes AWAY. */
/* The least total time when one backend runs at a time. */
bool *split_in_series(const split_costs *costs);
/* Each node where it would finish first, with both backends running at once. */
bool *split_in_parallel(const split_costs *costs);

#endif
