/* How far one output is from another, as a share of the other's norm. */
#ifndef CLI_DATA_DISTANCE_H
#define CLI_DATA_DISTANCE_H

#include "data/array.h"

/* Sums of squares, which may gather several runs. It starts as zeros. */
typedef struct distance {
    double difference, norm;
} distance;

/* Quantised values count as the reals that they stand for. An infinity must be matched, and is no
 * part of the norm. NaN, another shape or another string is infinitely far. */
void distance_add(distance *sum, const array *got, const array *want);
/* Infinite if there is a difference but no norm. */
double distance_share(distance sum);

#endif
