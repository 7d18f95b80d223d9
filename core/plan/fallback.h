/* How much of a run is left to the reference unasked, by the backends' estimates. */
#ifndef PLAN_FALLBACK_H
#define PLAN_FALLBACK_H

#include "config/config.h"

typedef struct fallback_share {
    double seconds, reference_seconds;
    double slowest_seconds; /* Of one node on the reference, */
    char slowest[256];      /* which this names, with the reason. */
} fallback_share;

void fallback_add(fallback_share *total, const fallback_share *part);
/* Warns if the share of a whole run is large, unless `warned`, which any thread may be setting. */
void fallback_warn(const fallback_share *run, const config *settings, bool *warned);

#endif
