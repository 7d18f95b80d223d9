/* The search for overlapping boxes in non-maximum suppression. */
#ifndef SIMD_UKERNELS_REDUCE_OVERLAP_H
#define SIMD_UKERNELS_REDUCE_OVERLAP_H

#include "common/suppression.h"

typedef struct overlap_ukernels {
    overlap_search *search;
} overlap_ukernels;

#endif
