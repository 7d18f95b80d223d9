/* The elementwise micro-kernels that work on whole vectors of bytes. */
#include "simd/ukernels/block.h"
#include "simd/ukernels/eltwise/parts.h"

/* Two operands of bytes and a result of bytes. Each byte goes to a lane of its own without leaving
 * its line, so that packing puts it back. */
typedef struct byte_pair {
    bvec flips[2];             /* These make each operand what the two below expect. */
    bvec order[BLOCK_VECTORS]; /* For a sum. A signed byte goes to the top of its lane. */
    wvec shifts[2];            /* For a product, of unsigned bytes. */
    wvec signed_shifts[2];     /* For a plain one. */
    vec k[3];
    wvec zero; /* An int8 is made as a uint8, and then has its top bit turned over. */
    bvec lowest, highest, flip;
} byte_pair;

INLINE bvec top_bit_if(bool set)
{
    return (bvec){ 0 } + (uint8_t)(set ? 0x80 : 0);
}

INLINE byte_pair byte_pair_of(eltwise_code code, const eltwise_instr *instr)
{
    static const uint32_t firsts[] = { 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3 };
    const bool is_signed = code == ELTWISE_SUM && eltwise_lowest_byte(instr, 0) < 0;
    const float unit = is_signed ? 0x1p-24F : 1;
    const int16_t zero = (int16_t)(instr->form.zero + (instr->form.dtype == PLAIT_I8 ? 0x80 : 0));
    byte_pair p = { .k = { vec_splat(instr->k[0] * unit), vec_splat(instr->k[1] * unit),
                           vec_splat(instr->k[2]) },
                    .zero = (wvec){ 0 } + zero,
                    .lowest = (bvec){ 0 } + (uint8_t)((int32_t)instr->min + zero),
                    .highest = (bvec){ 0 } + (uint8_t)((int32_t)instr->max + zero),
                    .flip = top_bit_if(instr->form.dtype == PLAIT_I8) };
    UNROLLED_FOR (i, 2) {
        p.flips[i] = top_bit_if((instr->in[i] == PLAIT_I8) != is_signed);
        p.shifts[i] = (wvec){ 0 } + (int16_t)eltwise_lowest_byte(instr, i);
        p.signed_shifts[i] = (wvec){ 0 } + (int16_t)instr->shift[i];
    }
    UNROLLED_FOR (i, BLOCK_VECTORS) {
        const uvec byte = (uvec)ivec_load(firsts) + 4 * (uint32_t)i;
        p.order[i] = (bvec)(is_signed ? byte << 24 | 0x00808080U : byte | 0x80808000U);
    }
    return p;
}

INLINE void add_bytes(bool plain, const byte_pair *p, const char *const from[2],
                      vec sums[BLOCK_VECTORS])
{
    bvec in[2];
    UNROLLED_FOR (i, 2)
        in[i] = bvec_load(from[i]) ^ (plain ? (bvec){ 0 } : p->flips[i]);
    UNROLLED_FOR (i, BLOCK_VECTORS) {
        const vec a = vec_from_int((ivec)bvec_shuffle(in[0], p->order[i]));
        const vec b = vec_from_int((ivec)bvec_shuffle(in[1], p->order[i]));
        sums[i] = vec_fma(a, p->k[0], vec_fma(b, p->k[1], p->k[2]));
    }
}

/* A `plain` product widens int8 as it loads, which keeps the order where a vector is one line. */
INLINE void multiply_bytes(bool plain, const byte_pair *p, const char *const from[2],
                           vec products[BLOCK_VECTORS])
{
    wvec wide[2][2];
    ivec whole[BLOCK_VECTORS];
    UNROLLED_FOR (i, 2) {
        bvec halves[2];
        bvec_zip(1, bvec_load(from[i]) ^ p->flips[i], (bvec){ 0 }, halves);
        UNROLLED_FOR (j, 2)
            wide[i][j] =
                plain ? wvec_load_bytes(from[i] + j * VEC_BYTES / 2, true) + p->signed_shifts[i]
                      : (wvec)halves[j] + p->shifts[i];
    }
    UNROLLED_FOR (i, 2)
        wvec_multiply_wide(wide[0][i], wide[1][i], whole + 2 * i);
    UNROLLED_FOR (i, BLOCK_VECTORS)
        products[i] = vec_from_int(whole[i]) * p->k[0];
}

/* A `plain` pair reads int8, and fills the range of its result. */
INLINE void run_pair(eltwise_code code, bool plain, const eltwise_instr *instr,
                     const eltwise_call *given)
{
    const eltwise_call call = *given;
    const byte_pair p = byte_pair_of(code, instr);
    enum { BLOCKS = TOGETHER / 2 };
    FOR_PIECES (at, BLOCKS * BLOCK_LANES, call.count) {
        bvec results[BLOCKS];
        UNROLLED_FOR (i, BLOCKS) {
            const char *from[2];
            vec values[BLOCK_VECTORS];
            UNROLLED_FOR (j, 2)
                from[j] = call.from[j] + (at & call.moves[j]) + i * VEC_BYTES;
            if (code == ELTWISE_SUM)
                add_bytes(plain, &p, from, values);
            else
                multiply_bytes(plain, &p, from, values);
            const bvec bytes = bvec_pack_lines(values, p.zero);
            results[i] = (plain ? bytes : bvec_min(bvec_max(bytes, p.lowest), p.highest)) ^ p.flip;
        }
        UNROLLED_FOR (i, BLOCKS)
            bvec_store(call.to + at + i * VEC_BYTES, results[i]);
    }
}

INLINE bool is_plain(const eltwise_instr *instr)
{
    return instr->in[0] == PLAIT_I8 && instr->in[1] == PLAIT_I8 &&
           instr->max - instr->min == UINT8_MAX;
}

void ISA_NAME(eltwise_byte_sum)(const eltwise_instr *instr, const eltwise_call *call)
{
    if (is_plain(instr) && eltwise_lowest_byte(instr, 0) < 0)
        run_pair(ELTWISE_SUM, true, instr, call);
    else
        run_pair(ELTWISE_SUM, false, instr, call);
}

void ISA_NAME(eltwise_byte_product)(const eltwise_instr *instr, const eltwise_call *call)
{
    if (VEC_LANES == 4 && is_plain(instr))
        run_pair(ELTWISE_PRODUCT, true, instr, call);
    else
        run_pair(ELTWISE_PRODUCT, false, instr, call);
}

INLINE bvec load_low_bytes(plait_dtype dtype, const char *from, size_t at)
{
    if (dtype != PLAIT_F32 && dtype != PLAIT_I16)
        return bvec_load(from + at);
    ivec whole[BLOCK_VECTORS];
    block_load_ints(whole, BLOCK_VECTORS, dtype, from, at);
    return bvec_of_bytes(whole);
}

INLINE void widen(char *to, plait_dtype dtype, const char *bytes, size_t count, int32_t bias)
{
    if (dtype == PLAIT_I16) {
        for (size_t at = 0; at < count; at += 2 * VEC_LANES)
            bvec_store(to + at * sizeof(int16_t),
                       (bvec)(wvec_load_bytes(bytes + at, true) + (int16_t)bias));
    } else if (dtype == PLAIT_F32 && VEC_LANES == 4) {
        /* Where a vector is one line, interleaving keeps the order. */
        for (size_t at = 0; at < count; at += BLOCK_LANES)
            UNROLLED_FOR (i, 2) {
                const size_t first = at + (size_t)i * 2 * VEC_LANES;
                const wvec i16 = wvec_load_bytes(bytes + first, true) + (int16_t)bias;
                bvec halves[2];
                bvec_zip(2, (bvec)i16, (bvec)(i16 >> 15), halves);
                UNROLLED_FOR (j, 2)
                    vec_store((float *)to + first + j * VEC_LANES, vec_from_int((ivec)halves[j]));
            }
    } else if (dtype == PLAIT_F32) {
        for (size_t at = 0; at < count; at += BLOCK_LANES)
            UNROLLED_FOR (i, BLOCK_VECTORS) {
                const size_t first = at + i * VEC_LANES;
                vec_store(to + first * sizeof(float),
                          vec_from_int(ivec_load_i8(bytes + first) + bias));
            }
    }
}

INLINE bvec find(bool permutes, const byte_table *table, bvec index)
{
#ifdef VEC_PERMUTES_BYTES
    if (permutes)
        return bvec_permute(table, index);
#endif
    (void)permutes;
    return bvec_look_up(table, index);
}

/* Looks up whole runs among `count` bytes, and returns how many bytes that was. The end of each run
 * goes through the scalar pipes, which would otherwise wait for the vector ones. */
INLINE size_t find_runs(const byte_table *table, const uint8_t *entries, const char *from, char *to,
                        size_t count)
{
    enum { WORDS = 2, VECTORS_END = TOGETHER * VEC_BYTES, RUN_BYTES = VECTORS_END + 8 * WORDS };
    const size_t whole = count / RUN_BYTES * RUN_BYTES;
    for (const char *end = from + whole; from < end; from += RUN_BYTES, to += RUN_BYTES) {
        bvec found[TOGETHER];
        uint64_t words[WORDS];
        memcpy(words, from + VECTORS_END, sizeof words);
        UNROLLED_FOR (i, TOGETHER)
            found[i] = bvec_look_up(table, bvec_load(from + i * VEC_BYTES));
        UNROLLED_FOR (i, 8 * WORDS)
            to[VECTORS_END + i] = (char)entries[(uint8_t)(words[i / 8] >> i % 8 * 8)];
        UNROLLED_FOR (i, TOGETHER)
            bvec_store(to + i * VEC_BYTES, found[i]);
    }
    return whole;
}

/* Results are widened from memory and in a loop of their own, which needs no shuffles across lanes
 * and keeps the chains of dependence short. */
INLINE void look_up(bool permutes, const eltwise_instr *instr, const eltwise_call *given)
{
    enum { MOST = 512 };
    const eltwise_call call = *given;
    const plait_dtype in = instr->in[0], out = instr->form.dtype;
    const size_t out_bytes = plait_dtype_bytes(out, 1), count = MAX(call.count, BLOCK_LANES);
    const size_t most = out_bytes == 1 ? count : MOST;
    _Alignas(VEC_BYTES) char found[MOST];
    byte_table table;
    byte_table_load(&table, instr->table);
    for (size_t next = 0; next < count;) {
        const size_t first = MIN(next, count - BLOCK_LANES);
        const size_t length = MIN(count - first, most) / BLOCK_LANES * BLOCK_LANES;
        char *to = out_bytes == 1 ? call.to + first : found;
        size_t at = 0;
        if (TOGETHER > 2 && plait_dtype_bytes(in, 1) == 1 && call.moves[0])
            at = find_runs(&table, instr->table, call.from[0] + first, to, length);
        for (; at < length; at += BLOCK_LANES) {
            const bvec index = load_low_bytes(in, call.from[0], (first + at) & call.moves[0]);
            bvec_store(to + at, find(permutes, &table, index));
        }
        widen(call.to + first * out_bytes, out, found, length, (int32_t)instr->k[0]);
        next = first + length;
    }
}

void ISA_NAME(eltwise_look_up)(const eltwise_instr *instr, const eltwise_call *call)
{
#ifdef VEC_PERMUTES_BYTES
    if (instr->extras && VEC_PERMUTES_BYTES()) {
        look_up(true, instr, call);
        return;
    }
#endif
    look_up(false, instr, call);
}
