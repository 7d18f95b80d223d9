#include "bench/arm/replay.h"

#include <string.h>
#include <sys/param.h>

replay replay_begin(const uint64_t *at_start, const uint64_t *at_end)
{
    replay r = { .at_end = at_end };
    memcpy(r.values, at_start, FIRST_VECTOR * sizeof *at_start);
    return r;
}

uint64_t replay_address(const replay *r, const instruction *in)
{
    const uint64_t index = r->values[in->index] << in->shift;
    return r->values[in->base] + (in->sum_sign < 0 ? -index : index) + (uint64_t)in->offset;
}

void replay_step(replay *r, const instruction *in, const void *accessed, bool is_final)
{
    if (in->updates_base)
        r->values[in->base] += (uint64_t)in->advance + r->values[in->advance_by];
    for (int i = 0; i < in->write_count && in->writes[i] < FIRST_VECTOR; i++) {
        uint64_t result = r->at_end[in->writes[i]];
        if (in->kind == LOAD && (i || !is_final)) { /* As if unsigned. */
            const size_t bytes = in->bytes / in->write_count;
            result = 0;
            memcpy(&result, (const char *)accessed + i * bytes, MIN(bytes, sizeof result));
        } else if (in->sum_sign && !is_final) {
            result = replay_address(r, in);
        }
        r->values[in->writes[i]] = result;
    }
}
