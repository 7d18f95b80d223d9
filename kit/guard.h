/* Buffers that fault when code reaches outside them. */
#ifndef KIT_GUARD_H
#define KIT_GUARD_H

#include "base/arena.h"

/* Pages are coarse, so only one end of a buffer can touch its guard at a time. */
typedef enum kit_guarded_end { KIT_GUARD_END, KIT_GUARD_START } kit_guarded_end;

/* A copy of `data` that `pool` owns, between pages that cannot be read. */
plait_status kit_guarded_copy(arena *pool, const void *data, size_t bytes, kit_guarded_end end,
                              bool writable, void **copy, plait_error *err);

#endif
