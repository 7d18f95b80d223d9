/* A session's tensors that outlive a stage, and the memory behind them. */
#ifndef EXEC_STORE_H
#define EXEC_STORE_H

#include "exec/mirror.h"

/* What one session has allocated, against max_memory. */
typedef struct budget {
    uint64_t used, limit;
} budget;

/* Zeroed, it is empty. */
typedef struct buffer {
    void *data;
    size_t bytes;
    size_t room;              /* What `bytes` can grow to in place. No run has touched the rest. */
    const backend *allocator; /* NULL for the heap. */
} buffer;

/* Makes `data` hold `bytes` at least, and never be NULL. Growing loses the contents. New memory is
 * not touched. It comes from `allocator` if that is not NULL and has any left. */
plait_status buffer_reserve(buffer *self, size_t bytes, const backend *allocator, budget *within,
                            plait_error *err);
void buffer_free(buffer *self, budget *within);

typedef struct cell {
    buffer own, spare;
    void *lent; /* A caller's buffer, to be used in preference. */
    size_t lent_bytes;
    mirror *lent_mirror;
    mirror
        mirrors[2]; /* For `own` and `spare`, by turns. Others point to them, so they stay put. */
    int own_mirror;
    bool stays_on_host; /* What store_reserve gives has no mirror. */
} cell;

typedef struct store {
    int32_t count;
    live_tensor *live; /* Their data may also be borrowed from elsewhere. */
    cell *cells;
    budget *budget;
    bool holds_states;
} store;

/* `pool` frees the store's memory, so the store must not move. */
plait_status store_open(store *self, int32_t count, budget *within, arena *pool, plait_error *err);

/* Gives tensor `index` the type and shape of `like`, and memory to be written. */
plait_status store_reserve(store *self, int32_t index, live_tensor like, const backend *allocator,
                           plait_error *err);
/* Makes it a copy of `from`, the text of strings included. Its last value stays readable until the
 * next assignment, so `from` may be that, and two tensors may be swapped. */
plait_status store_assign(store *self, int32_t index, const live_tensor *from, plait_error *err);
/* Gives it a mirror, so that a device that reads it again and again uploads it once. */
void store_mirror(store *self, int32_t index);
/* Makes it a constant, whose data is borrowed unless it needs decoding. */
plait_status store_constant(store *self, int32_t index, const plait_tensor *constant,
                            plait_error *err);

#endif
