#include "acl_cl/device/packing.h"

#include "common/weight_fields.h"

/* The word of one line and column. */
static uint32_t field_word(const kw_constant *constant, size_t line, size_t column, size_t lines,
                           size_t depth)
{
    const plait_tensor *w = constant->tensor;
    if (constant->layout == KW_FIELDS)
        return fields_word(w->constant, column * depth + line * KW_QUAD,
                           MIN(depth - line * KW_QUAD, (size_t)KW_QUAD));
    const field_scale group = fields_scale(w, column * lines + line);
    return constant->layout == KW_FIELD_SCALES ? bits_of_float(group.scale)
                                               : (uint32_t)(int32_t)group.zero;
}

packed_weights pack_fields(arena *pool, const kw_constant *constant)
{
    enum { BAND = 32 }; /* Columns that are transposed together, to stay in the cache. */
    const size_t columns = constant->columns, length = round_up(columns, KW_QUAD);
    const size_t lines = kw_packed_lines(constant);
    const size_t depth = plait_element_count(constant->tensor) / columns;
    const size_t item_bytes = plait_dtype_bytes(kw_field_dtype(constant), 1);
    const size_t bytes = (lines * length + KW_QUAD) * item_bytes;
    void *data = arena_alloc(pool, bytes, 1);
    for (size_t first = 0; data && first < columns; first += BAND)
        for (size_t line = 0; line < lines; line++)
            for (size_t column = first; column < MIN(first + BAND, columns); column++) {
                const uint32_t word = field_word(constant, line, column, lines, depth);
                if (item_bytes == sizeof(uint16_t))
                    ((uint16_t *)data)[line * length + column] = (uint16_t)word;
                else
                    ((uint32_t *)data)[line * length + column] = word;
            }
    return (packed_weights){ data, bytes };
}

/* Where a weight lies in its fragment. A matrix instruction takes 8 columns, and each work-item
 * gets the sums of two neighbours among them. The two instructions of a fragment alternate pairs of
 * columns, so that it ends up with a quad. It reads 8 neighbouring depths, 4 for each half. */
static size_t place_in_fragment(size_t column, size_t k)
{
    const size_t instruction = column / 2 % 2, among_eight = column / KW_QUAD * 2 + column % 2;
    const size_t member = among_eight * KW_QUAD + k / KW_FRAGMENT_RUN, half = k / KW_QUAD % 2;
    return ((half * KW_WARP + member) * 2 + instruction) * KW_QUAD + k % KW_QUAD;
}

packed_weights pack_fragments(arena *pool, const plait_host *host, const kw_constant *constant)
{
    enum { FRAGMENT = KW_FRAGMENT_COLUMNS * KW_FRAGMENT_DEPTH };
    const size_t columns = constant->columns;
    const size_t depth = plait_element_count(constant->tensor) / columns;
    const size_t steps = divide_up(depth, KW_FRAGMENT_DEPTH);
    const size_t count = divide_up(columns, KW_FRAGMENT_COLUMNS) * steps * FRAGMENT;
    float *reals = arena_alloc(pool, depth, sizeof *reals);
    uint16_t *halves = reals ? arena_alloc(pool, count, sizeof *halves) : NULL;
    for (size_t column = 0; halves && column < columns; column++) {
        uint16_t *fragments = halves + column / KW_FRAGMENT_COLUMNS * steps * FRAGMENT;
        host->decode(constant->tensor, column * depth, depth, reals);
        for (size_t k = 0; k < depth; k++)
            fragments[k / KW_FRAGMENT_DEPTH * FRAGMENT +
                      place_in_fragment(column % KW_FRAGMENT_COLUMNS, k % KW_FRAGMENT_DEPTH)] =
                half_from_float(reals[k]);
    }
    return (packed_weights){ halves, count * sizeof *halves };
}
