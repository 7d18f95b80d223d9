/* Requantising stores for simd/ukernels/gemm/epilogue.h. A tile is narrowed as one list of vectors,
 * row after row, so that no register is left part empty. */
#ifndef NEON_EPILOGUE_ISA_H
#define NEON_EPILOGUE_ISA_H

enum { TILE_MAX_VECTORS = TILE_MAX_ROWS * GEMM_MAX_VECTORS };

/* Stores 4, 8 or 16 bytes of a vector, from byte `first` on, which is a multiple of that. */
INLINE void store_part(char *to, vec value, int first, int bytes)
{
    typedef float four __attribute__((aligned(1), may_alias));
    typedef double eight __attribute__((aligned(1), may_alias));
    if (bytes == VEC_BYTES)
        vec_store(to, value);
    else if (bytes == 8)
        *(eight *)to = ((dvec)value)[first / 8];
    else
        *(four *)to = value[first / 4];
}

/* The bytes of the widest aligned store that covers byte `at` and stays within a row. */
INLINE int store_width(int at, int row_first, int row_end)
{
    if (at / 16 * 16 >= row_first && at / 16 * 16 + 16 <= row_end)
        return 16;
    return at / 8 * 8 >= row_first && at / 8 * 8 + 8 <= row_end ? 8 : 4;
}

/* False if the last vector has stepped back. */
INLINE bool has_adjacent_columns(const tile *t)
{
    return t->column[t->vectors - 1] == t->column[0] + (size_t)(t->vectors - 1) * VEC_LANES;
}

/* `list` has the tile's elements, of `bytes` bytes each. */
INLINE void store_list(const tile *t, const vec *list, int bytes, char *to, size_t stride)
{
    const int each = VEC_LANES * bytes, row = t->vectors * each;
    if (has_adjacent_columns(t)) {
        to += t->column[0] * bytes;
        UNROLLED_FOR (i, t->rows) {
            UNROLLED_FOR (j, t->vectors) {
                const int at = i * row + j * each, width = store_width(at, i * row, (i + 1) * row);
                if (at % width == 0)
                    store_part(to + j * each, list[at / VEC_BYTES], at % VEC_BYTES, width);
            }
            ADVANCE(to, stride);
        }
        return;
    }
    UNROLLED_FOR (i, t->rows) {
        UNROLLED_FOR (j, t->vectors) {
            const int at = i * row + j * each;
            store_part(to + t->column[j] * bytes, list[at / VEC_BYTES], at % VEC_BYTES, each);
        }
        ADVANCE(to, stride);
    }
}

/* Adding a large number rounds to even, and leaves the result and `offset` in the low bits. An odd
 * offset would turn ties the other way. */
INLINE void round_to_i16(const tile *t, int32_t even_offset, int16x8_t *pairs)
{
    const int count = t->rows * t->vectors;
    const vec large = (vec)(vdupq_n_s32(even_offset) + (ivec)vec_splat(0x1.8p23F));
    UNROLLED_FOR (i, (count + 1) / 2) {
        const int low = 2 * i, high = MIN(low + 1, count - 1);
        pairs[i] = vuzp1q_s16((int16x8_t)(t->sum[low / t->vectors][low % t->vectors] + large),
                              (int16x8_t)(t->sum[high / t->vectors][high % t->vectors] + large));
    }
}

INLINE void store_as_i16(tile *t, const cpu_epilogue *epilogue, char *to, size_t stride)
{
    int16x8_t pairs[TILE_MAX_VECTORS / 2];
    vec list[TILE_MAX_VECTORS / 2];
    const int count = (t->rows * t->vectors + 1) / 2;
    if (epilogue->fits_i16) {
        const int16x8_t low = vdupq_n_s16((int16_t)epilogue->min),
                        high = vdupq_n_s16((int16_t)epilogue->max);
        round_to_i16(t, 0, pairs);
        UNROLLED_FOR (i, count)
            list[i] = (vec)vminq_s16(vmaxq_s16(pairs[i], low), high);
    } else {
        tile_clamp(t, epilogue);
        round_to_i16(t, 0, pairs);
        UNROLLED_FOR (i, count)
            list[i] = (vec)pairs[i];
    }
    store_list(t, list, 2, to, stride);
}

/* Clamps, rounds and stores a scaled tile. */
INLINE bool tile_store_integers(tile *t, const cpu_epilogue *epilogue, char *to, size_t stride)
{
    if (epilogue->form.dtype == PLAIT_I16) {
        store_as_i16(t, epilogue, to, stride);
        return true;
    }
    const int last = (t->rows * t->vectors - 1) / 2;
    int16x8_t pairs[TILE_MAX_VECTORS / 2];
    vec list[TILE_MAX_VECTORS / 4];
    tile_clamp(t, epilogue);
    round_to_i16(t, 0, pairs);
    UNROLLED_FOR (i, last / 2 + 1)
        list[i] =
            (vec)(vuzp1q_u8((uint8x16_t)pairs[2 * i], (uint8x16_t)pairs[MIN(2 * i + 1, last)]) +
                  (uint8_t)epilogue->form.zero);
    store_list(t, list, 1, to, stride);
    return true;
}

/* Makes a list of a scaled tile, for an epilogue that spans int8. */
INLINE void saturate_to_bytes(const tile *t, int32_t zero, bool may_be_odd, vec *list)
{
    const int last = (t->rows * t->vectors - 1) / 2;
    int16x8_t pairs[TILE_MAX_VECTORS / 2];
    round_to_i16(t, may_be_odd ? 0 : zero, pairs);
    if (may_be_odd)
        UNROLLED_FOR (i, last + 1)
            pairs[i] += (int16_t)zero;
    UNROLLED_FOR (i, last / 2 + 1)
        list[i] = (vec)vqmovn_high_s16(vqmovn_s16(pairs[2 * i]), pairs[MIN(2 * i + 1, last)]);
}

INLINE void tile_store_saturated(tile *t, const cpu_epilogue *epilogue, bool zero_may_be_odd,
                                 char *to, size_t stride)
{
    vec list[TILE_MAX_VECTORS / 4];
    FOR_TILE (t, i, j)
        t->sum[i][j] = vec_from_int((ivec)t->sum[i][j]);
    tile_scale(t, epilogue->scale);
    saturate_to_bytes(t, epilogue->form.zero, zero_may_be_odd, list);
    store_list(t, list, 1, to, stride);
}

/* The whole epilogue of integer sums in its commonest form, with no branch to divide it. */
#define TILE_SATURATES
INLINE bool tile_saturate(tile *t, const cpu_epilogue *epilogue, char *to, size_t stride)
{
    if (t->rows * t->vectors < 4 || !epilogue->saturates || !has_adjacent_columns(t))
        return false;
    tile_store_saturated(t, epilogue, false, to, stride);
    return true;
}

#endif
