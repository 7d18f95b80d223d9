/* Graphs whose values can stay on a device, and what they compute. Their large tensors have
 * STATE_WIDTH floats. */
#ifndef SUPPORT_STATEFUL_H
#define SUPPORT_STATEFUL_H

#include "support/graphs.h"

enum { STATE_ROWS = 5, STATE_WIDTH = 16 * STATE_ROWS };
enum { STATE_BYTES = STATE_WIDTH * sizeof(float) };

/* Adds its input, one float, to each element of a variable, and gives the greatest. */
plait_graph *accumulating_graph(void);
/* From a count and a vector x, gives the greatest element of (count + 1) * x, by a loop. */
plait_graph *looping_graph(void);
/* From a cache of STATE_ROWS rows, a row and its place, gives the new cache and its sum. */
plait_graph *caching_graph(void);

/* Puts a row of `value` in the cache that is attached or bound, and returns the sum. */
float cache_row(plait_session *session, int32_t row, float value);

#endif
