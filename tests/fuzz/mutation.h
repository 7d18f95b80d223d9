/* Changes that take one of the kit's graphs far from anything that its generator makes. */
#ifndef FUZZ_MUTATION_H
#define FUZZ_MUTATION_H

#include "kit/graph.h"

/* Any bytes are a mutation. */
typedef struct mutation {
    uint8_t kind, target, place, choice;
} mutation;

/* Changes shapes, attributes, scales or values, but leaves the expected results as they were.
 * Returns whether the kit's tolerances may no longer hold, as with an infinity. */
bool mutate(kit_graph *graph, mutation change);

#endif
