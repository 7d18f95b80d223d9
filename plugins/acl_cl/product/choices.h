/* The tilings that suit a product on a device, each with a rough time. */
#ifndef ACL_CL_CHOICES_H
#define ACL_CL_CHOICES_H

#include "acl_cl/product/tiling.h"

typedef struct choice {
    tiling tiling;
    double cycles; /* Estimated, for the busiest compute unit. */
} choice;

/* Is shown each choice in turn. */
typedef struct chooser {
    void (*consider)(void *context, const choice *option);
    void *context;
    const double *ceiling; /* Choices that are sure to take more cycles may be left out. */
} chooser;

/* `left_loads` is how many loads it takes to read one quad of the left matrix, prologue included.
 * There is always at least one choice. */
void tiled_choices(const product *p, size_t left_loads, const kw_limits *limits, chooser to);
/* There are none if the block does not fit in local memory. */
void block_choices(const block *b, const kw_limits *limits, chooser to);
/* For the depthwise convolution of a block, on its own. It may only choose images or not. */
void depthwise_choices(const block *b, const kw_limits *limits, chooser to);

/* Whether a right kernel can be written with a tiling that came from outside, fast or not. */
bool tiled_allows(const product *p, const kw_limits *limits, const tiling *t);
bool block_allows(const block *b, const kw_limits *limits, const tiling *t);
bool depthwise_allows(const kw_limits *limits, const tiling *t);

#endif
