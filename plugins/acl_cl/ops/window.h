/* The loops over a sliding window, for depthwise convolutions and pools. */
#ifndef ACL_CL_WINDOW_H
#define ACL_CL_WINDOW_H

#include "acl_cl/writer/sampler.h"
#include "common/window.h"

typedef struct pixel {
    kw_index image, y, x, channel;
} pixel;

pixel pixel_of(kw_writer *kw, kw_place place);

typedef struct window_tap {
    kw_index number;  /* In row-major order within the window. */
    kw_sampler input; /* Its pixel of the input, with the channel still to be added. */
} window_tap;

/* Opens the loops, until window_end. */
window_tap window_begin(kw_writer *kw, const window *shape, pixel at);
void window_end(kw_writer *kw);
/* One tap, for loops of the caller's own. */
window_tap window_tap_at(kw_writer *kw, const window *shape, pixel at, kw_index number);

/* Why the positions that a window reads cannot be counted in 32 bits, or NULL. */
const char *window_validate(const window *shape);

#endif
