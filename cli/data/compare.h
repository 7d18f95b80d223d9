/* Comparing an output with the one expected. */
#ifndef CLI_DATA_COMPARE_H
#define CLI_DATA_COMPARE_H

#include "data/array.h"

/* An element passes when |got - want| <= absolute + relative * |want|. NaN equals NaN, and an
 * infinity equals itself. */
typedef struct tolerance {
    double absolute, relative;
    size_t rows;    /* If not 0, only this many entries along axis 1 count. */
    size_t columns; /* Likewise for the last axis. */
} tolerance;

/* For floats 1e-4 of the largest value and of each; for quantised integers one step; else none. */
tolerance default_tolerance(const array *want, bool quantised);
/* NULL if they agree. Otherwise how they differ, with the worst element. */
const char *describe_difference(arena *pool, const array *got, const array *want, tolerance limit);

#endif
