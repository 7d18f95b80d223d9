/* Who makes and who reads each tensor of a partition. */
#ifndef ACL_CL_READERS_H
#define ACL_CL_READERS_H

#include "base/arena.h"

#include <plait/plugin.h>

/* The rows or columns of a product that a work-group usually takes. */
enum { USUAL_TILE = 32 };

typedef struct tensor_use {
    int32_t producer; /* A position in the partition, or -1. */
    int32_t reader_count, last_reader;
    size_t widest_reader; /* The most inputs that a reader has. */
    size_t reads;         /* Roughly how often each element is read, by all readers together. */
    bool bound;           /* It enters or leaves the partition. */
} tensor_use;

/* One entry for each tensor. */
plait_status find_uses(arena *pool, const plait_partition *partition, tensor_use **uses,
                       plait_error *err);

#endif
