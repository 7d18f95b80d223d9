/* qemu reports no address for a prefetch, and keeps the guest's registers current only between
 * blocks. So a block's arithmetic on addresses is replayed from its start. */
#ifndef BENCH_ARM_REPLAY_H
#define BENCH_ARM_REPLAY_H

#include "bench/arm/instruction.h"

typedef struct replay {
    uint64_t values[REGISTER_COUNT];
    const uint64_t *at_end; /* x0 to sp, which stand in for results that are not replayed. */
} replay;

replay replay_begin(const uint64_t *at_start, const uint64_t *at_end);
/* Of an access that is the next instruction. */
uint64_t replay_address(const replay *r, const instruction *in);
/* `accessed` is where a load read, in this process's memory. `is_final` says that the rest of the
 * block leaves the instruction's first result as it is. */
void replay_step(replay *r, const instruction *in, const void *accessed, bool is_final);

#endif
