#include "simd/ukernels/reduce/overlap.h"

#include "simd/ukernels/block.h"

INLINE vec shared_length(vec low, vec high, float own_low, float own_high)
{
    return vec_max((vec){ 0 },
                   vec_min(high, vec_splat(own_high)) - vec_max(low, vec_splat(own_low)));
}

/* It passes over only those boxes that fall short by more than any rounding. */
static size_t search(box_columns chosen, size_t first, size_t end, box b, float least)
{
    const float own_area = (b.y1 - b.y0) * (b.x1 - b.x0), safe_share = 0.99F * least;
    for (size_t at = first; at < end; at += VEC_LANES) {
        const float *from = chosen.first + at;
        const vec y0 = vec_load(from), x0 = vec_load(from + chosen.pitch);
        const vec y1 = vec_load(from + 2 * chosen.pitch), x1 = vec_load(from + 3 * chosen.pitch);
        const vec shared = shared_length(y0, y1, b.y0, b.y1) * shared_length(x0, x1, b.x0, b.x1);
        const vec both = (y1 - y0) * (x1 - x0) + own_area - shared;
        const ivec doubtful = ~(shared <= safe_share * both) & lanes_below(end - at);
        if (vec_any(doubtful))
            return at + vec_first_set(doubtful);
    }
    return end;
}

const overlap_ukernels ISA_NAME(overlap) = { search };
