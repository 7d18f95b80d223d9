/* Estimates of a tiling's time, in cycles. They only rank tilings; the tuner measures. */
#ifndef ACL_CL_COST_H
#define ACL_CL_COST_H

#include "acl_cl/product/tiling.h"

double tiled_cycles(const product *p, size_t left_loads, const tiling *t, const kw_limits *limits);
/* No tiling that gives a work-group the same tile takes fewer. */
double tiled_least_cycles(const product *p, const tiling *t, const kw_limits *limits);
bool tiled_may_spill(const product *p, const tiling *t, const kw_limits *limits);
double block_cycles(const block *b, const tiling *t, const kw_limits *limits);
/* For the depthwise convolution of a block, on its own. */
double depthwise_cycles(const block *b, const kw_limits *limits);

#endif
