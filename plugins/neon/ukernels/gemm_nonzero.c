/* 8-bit products for cores with no SDOT, where A is mostly at its lowest value, as after a ReLU.
 *
 * Each row is first turned into a list of its other values, less the lowest. Each *entry* then
 * multiplies one row of a panel, whose bytes are unsigned too. No entry is over 128, so that the
 * products of two fit 16 bits; a larger value takes a second entry for the rest. */
#include "simd/cost/cost.h"
#include "simd/ukernels/gemm/tile.h"

enum {
    COLUMNS = 16, /* What the plan calls a vector: a register of bytes, and four of sums. */
    SHIFT = 128,  /* From int8 to uint8, and the largest entry. */
    BLOCK = 32,   /* The values that are listed at once. */
    GROUP = 8,    /* Those that one mask moves. */
    PREFETCH_ENTRIES = 8,
    /* Rows are listed until either is reached, and then meet each panel in turn. */
    MOST_ROWS = 48,
    ENOUGH_ENTRIES = 16384,
};

typedef struct entries {
    uint8_t *values;
    uint16_t *depths;
} entries;

typedef struct listed_row {
    uint32_t end;   /* Its entries, whose number is even, end here. */
    uint32_t total; /* Of their values. */
} listed_row;

/* For each mask, where its set bits are and how many. */
static struct {
    uint8_t positions[1 << GROUP][GROUP], counts[1 << GROUP];
} masks;

__attribute__((constructor)) static void fill_masks(void)
{
    for (unsigned mask = 0; mask < COUNT_OF(masks.counts); mask++)
        for (unsigned bits = mask; bits; bits &= bits - 1)
            masks.positions[mask][masks.counts[mask]++] = (uint8_t)__builtin_ctz(bits);
}

/* Lists those of a block's values that have a bit in `mask`. It writes up to a group more. */
INLINE size_t append(entries list, size_t count, uint8x16x2_t values, uint32_t mask, size_t depth)
{
    uint8x8_t positions[BLOCK / GROUP], kept[BLOCK / GROUP];
    uint16x8_t depths[BLOCK / GROUP];
    size_t counts[BLOCK / GROUP];
    UNROLLED_FOR (i, BLOCK / GROUP) {
        const size_t bits = mask >> GROUP * i & UINT8_MAX;
        positions[i] = vld1_u8(masks.positions[bits]);
        counts[i] = masks.counts[bits];
    }
    UNROLLED_FOR (i, BLOCK / GROUP) {
        if (i % 2)
            positions[i] += GROUP;
        kept[i] = vqtbl1_u8(values.val[i / 2], positions[i]);
        depths[i] = vaddw_u8(vdupq_n_u16((uint16_t)(depth + i / 2 * VEC_BYTES)), positions[i]);
    }
    UNROLLED_FOR (i, BLOCK / GROUP) {
        vst1_u8(list.values + count, kept[i]);
        vst1q_u16(list.depths + count, depths[i]);
        count += counts[i];
    }
    return count;
}

INLINE size_t list_block(entries list, size_t count, uint8x16x2_t block, size_t depth,
                         uint32x4_t *total)
{
    const uint8x16_t bit = { 1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128 };
    const uint8x16_t most = vdupq_n_u8(SHIFT);
    uint8x16x2_t first, rest, has_first, has_rest;
    UNROLLED_FOR (i, 2) {
        has_first.val[i] = vtstq_u8(block.val[i], block.val[i]) & bit;
        has_rest.val[i] = vcgtq_u8(block.val[i], most) & bit;
        first.val[i] = vminq_u8(block.val[i], most);
    }
    const uint8x16_t nibbles = vpaddq_u8(vpaddq_u8(has_first.val[0], has_first.val[1]),
                                         vpaddq_u8(has_rest.val[0], has_rest.val[1]));
    const uint64_t both = ((uint64x2_t)vpaddq_u8(nibbles, nibbles))[0];
    *total = vpadalq_u16(*total, vpaddlq_u8(block.val[0]) + vpaddlq_u8(block.val[1]));
    count = append(list, count, first, (uint32_t)both, depth);
    if (!(both >> BLOCK))
        return count;
    UNROLLED_FOR (i, 2)
        rest.val[i] = block.val[i] - most;
    return append(list, count, rest, (uint32_t)(both >> BLOCK), depth);
}

/* A segment's last block steps back, and forgets the values that it meets again. */
static listed_row list_row(const gemm_plan *plan, const gemm_job *job, size_t row, entries list,
                           size_t count)
{
    const uint8x16_t lane = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
    const size_t length = plan->units * 4;
    uint32x4_t total = { 0 };
    for (size_t segment = 0; segment < plan->segments; segment++) {
        const char *a =
            gemm_row_of(job, row) + (job->segment_offsets ? job->segment_offsets[segment] : 0);
        for (size_t next = 0; next < length; next += BLOCK) {
            const size_t at = MIN(next, length - BLOCK);
            uint8x16x2_t block;
            UNROLLED_FOR (i, 2)
                block.val[i] = bvec_load(a + at + i * VEC_BYTES) ^ SHIFT;
            if (__builtin_expect(at != next, false))
                UNROLLED_FOR (i, 2)
                    block.val[i] &=
                        vcgeq_u8(lane + (uint8_t)(i * VEC_BYTES), vdupq_n_u8((uint8_t)(next - at)));
            count = list_block(list, count, block, segment * length + at, &total);
        }
    }
    list.values[count] = 0;
    list.depths[count] = 0;
    return (listed_row){ (uint32_t)round_up(count, 2), vaddvq_u32(total) };
}

/* The sums of one row of C. Each row of the tile has those of one vector of the plan. */
INLINE void add_products(tile *t, int vector, int half, uint16x8_t products)
{
    vec *sums = &t->sum[vector][2 * half];
    __asm__ volatile("uaddw %0.4s, %0.4s, %1.4h" : "+w"(sums[0]) : "w"(products));
    __asm__ volatile("uaddw2 %0.4s, %0.4s, %1.8h" : "+w"(sums[1]) : "w"(products));
}

INLINE const uint8_t *row_at(const tile *t, const uint8_t *panel, size_t depth)
{
    const uint8_t *row = panel + depth * (size_t)t->rows * COLUMNS;
    __asm__ volatile("" : "+r"(row));
    return row;
}

INLINE size_t load_depth(const uint16_t *from)
{
    size_t depth;
    __asm__ volatile("ldrh %w0, %1" : "=r"(depth) : "m"(*from));
    return depth;
}

INLINE bvec load_value(const uint8_t **from)
{
    bvec value;
    __asm__ volatile("ld1r {%0.16b}, [%1], #1" : "=w"(value), "+r"(*from) : : "memory");
    return value;
}

/* An entry's weights for one vector. On Cortex-A53 the upper half has a register of its own, and
 * comes by way of a general one, as in in_order.h. */
typedef struct weights {
    bvec lower, upper;
    uint64_t next_upper;
} weights;

#ifdef NEON_CORTEX_A53
#define ADDS_LAG 0
#define MULTIPLY_UPPER(name) name " %0.8h, %1.8b, %2.8b"

INLINE void begin_load(weights *w, const uint8_t *from)
{
    typedef uint64_t eight __attribute__((aligned(1), may_alias));
    w->next_upper = ((const volatile eight *)from)[1];
}

INLINE void end_load(weights *w, const uint8_t *from)
{
    w->lower = (bvec)load_in_order((const char *)from, 8);
    __asm__ volatile("fmov %d0, %1" : "=w"(w->upper) : "r"(w->next_upper));
}
#else
#define ADDS_LAG 1 /* Sums wait for a vector, so as not to take the multiplier's pipe. */
#define MULTIPLY_UPPER(name) name "2 %0.8h, %1.16b, %2.16b"
#define begin_load(w, from) ((void)0)

INLINE void end_load(weights *w, const uint8_t *from)
{
    w->lower = w->upper = (bvec)load_in_order((const char *)from, VEC_BYTES);
}
#endif

INLINE void multiply_half(uint16x8_t *products, int half, int entry, const weights *w, bvec x)
{
    if (!half && !entry)
        __asm__ volatile("umull %0.8h, %1.8b, %2.8b" : "=&w"(*products) : "w"(w->lower), "w"(x));
    else if (!half)
        __asm__ volatile("umlal %0.8h, %1.8b, %2.8b" : "+w"(*products) : "w"(w->lower), "w"(x));
    else if (!entry)
        __asm__ volatile(MULTIPLY_UPPER("umull") : "=&w"(*products) : "w"(w->upper), "w"(x));
    else
        __asm__ volatile(MULTIPLY_UPPER("umlal") : "+w"(*products) : "w"(w->upper), "w"(x));
}

/* Each load comes a vector before its use, so this reads some entries past the last. The work on
 * general registers is spread out, since an in-order core does it beside a vector instruction. */
INLINE void multiply_entries(tile *t, const uint8_t *panel, entries list, size_t count,
                             lookahead *ahead)
{
    const uint8_t *rows[2], *values = list.values;
    const uint16_t *depths = list.depths, *const end = depths + count;
    bvec x[2];
    weights w[2];
    UNROLLED_FOR (entry, 2) {
        rows[entry] = row_at(t, panel, depths[entry]);
        x[entry] = load_value(&values);
    }
    UNROLLED_FOR (entry, 2)
        begin_load(&w[entry], rows[entry]);
    UNROLLED_FOR (entry, 2)
        end_load(&w[entry], rows[entry]);
    const int lag = ADDS_LAG;
    uint16x8_t pending[2] = { { 0 } };
    size_t next[] = { depths[2], depths[3] };
    do {
        size_t later[2];
        const uint8_t *later_rows[2];
        UNROLLED_FOR (j, t->rows) {
            const bool is_last = j == t->rows - 1;
            const int following = (j + 1) % t->rows * COLUMNS;
            uint16x8_t products[2];
            UNROLLED_FOR (entry, 2) {
                multiply_half(&products[0], 0, entry, &w[entry], x[entry]);
                if (is_last)
                    rows[entry] = row_at(t, panel, next[entry]);
                if (j == 0)
                    later[entry] = load_depth(depths + PREFETCH_ENTRIES + entry);
            }
            UNROLLED_FOR (entry, 2) {
                multiply_half(&products[1], 1, entry, &w[entry], x[entry]);
                begin_load(&w[entry], rows[entry] + following);
            }
            UNROLLED_FOR (i, 2) {
                end_load(&w[i], rows[i] + following);
                if (is_last)
                    x[i] = load_value(&values);
                add_products(t, (j + t->rows - lag) % t->rows, i, lag ? pending[i] : products[i]);
                pending[i] = products[i];
                if (j == 0)
                    later_rows[i] = row_at(t, panel, later[i]);
                if (j == MIN(1, t->rows - 1))
                    __asm__ volatile("prfm pldl1keep, [%0]" : : "r"(later_rows[i]));
                if (is_last)
                    next[i] = load_depth(depths + 4 + i);
                if (j == 2 && i == 0)
                    __asm__ volatile("prfm pldl2keep, [%0]" : : "r"(ahead->at));
                if (j == 2 && i == 1)
                    __asm__ volatile("add %0, %0, %1" : "+r"(ahead->at) : "r"(ahead->step));
            }
        }
        __asm__ volatile("add %0, %0, #4" : "+r"(depths) : "r"(later_rows[0]), "r"(later_rows[1]));
    } while (depths != end);
    if (lag)
        UNROLLED_FOR (i, 2)
            add_products(t, t->rows - 1, i, pending[i]);
}

/* The rows of a job from `first` on, as lists. */
typedef struct listed_rows {
    size_t first, count;
    entries list;
    listed_row at[MOST_ROWS];
} listed_rows;

/* One vector of the plan, as the tile that an epilogue expects. */
INLINE void point_at(tile *part, const gemm_plan *plan, size_t vector)
{
    UNROLLED_FOR (k, part->vectors)
        part->column[k] = MIN(vector * COLUMNS, plan->n - COLUMNS) + (size_t)k * VEC_LANES;
}

INLINE void begin_row(tile *t, const gemm_plan *plan, const gemm_job *job, size_t vector)
{
    DECLARE_TILE(part, 1, COLUMNS / VEC_LANES);
    UNROLLED_FOR (j, t->rows) {
        point_at(&part, plan, vector + (size_t)j);
        tile_begin(&part, job->epilogue->bias);
        UNROLLED_FOR (k, part.vectors)
            t->sum[j][k] = part.sum[0][k];
    }
}

static void end_vector(const gemm_plan *plan, const gemm_job *job, size_t vector, size_t row,
                       float32x4x4_t sums)
{
    DECLARE_TILE(part, 1, COLUMNS / VEC_LANES);
    point_at(&part, plan, vector);
    UNROLLED_FOR (k, part.vectors)
        part.sum[0][k] = sums.val[k];
    end_tile(GEMM_I8, &part, job, row);
}

/* Whole vectors of a saturating layer take the short way, with no branch between them. */
INLINE void run_panel(int vectors, const gemm_plan *plan, const gemm_job *job,
                      const listed_rows *rows, size_t vector)
{
    const cpu_epilogue epilogue = *job->epilogue;
    const size_t vector_bytes = gemm_panel_units(plan) * 4 * COLUMNS, column = vector * COLUMNS;
    const uint8_t *panel = (const uint8_t *)job->packed + vector * vector_bytes;
    const size_t panel_bytes = (size_t)vectors * vector_bytes;
    const size_t pace = panel_bytes / (rows->at[rows->count - 1].end / 2 + 1) + 1;
    lookahead ahead = { (uintptr_t)panel + panel_bytes, pace <= 64 ? pace : 0 };
    const int32_t *minus_b_zero = epilogue.real_bias ? NULL : epilogue.column_term;
    const uint32_t factor = (uint32_t)((minus_b_zero ? *minus_b_zero : 0) - SHIFT);
    const bool short_way =
        epilogue.saturates && epilogue.bias && column + (size_t)vectors * COLUMNS <= plan->n;
    DECLARE_TILE(t, vectors, COLUMNS / VEC_LANES);
    for (size_t i = 0, begin = 0; i < rows->count; begin = rows->at[i++].end) {
        const size_t row = rows->first + i;
        const uvec term = (uvec){ 0 } + rows->at[i].total * factor;
        if (short_way)
            FOR_TILE (&t, j, k)
                t.sum[j][k] = vec_load((const float *)epilogue.bias + column + j * COLUMNS + 4 * k);
        else
            begin_row(&t, plan, job, vector);
        FOR_TILE (&t, j, k)
            t.sum[j][k] = (vec)((uvec)t.sum[j][k] + term);
        if (begin != rows->at[i].end)
            multiply_entries(&t, panel,
                             (entries){ rows->list.values + begin, rows->list.depths + begin },
                             rows->at[i].end - begin, &ahead);
        if (short_way) {
            vec bytes[GEMM_MAX_VECTORS];
            FOR_TILE (&t, j, k)
                t.sum[j][k] = vec_from_int((ivec)t.sum[j][k]) *
                              vec_load(epilogue.scale + column + j * COLUMNS + 4 * k);
            saturate_to_bytes(&t, epilogue.form.zero, false, bytes);
            UNROLLED_FOR (j, vectors)
                vec_store((char *)job->c + row * job->c_stride + column + j * COLUMNS, bytes[j]);
            continue;
        }
        float32x4x4_t sums[GEMM_MAX_VECTORS];
        FOR_TILE (&t, j, k)
            sums[j].val[k] = t.sum[j][k];
        for (int j = 0; j < vectors; j++)
            end_vector(plan, job, vector + (size_t)j, row, sums[j]);
    }
}

#define NONZERO_PANEL(vectors)                                                \
    static void nonzero_##vectors(const gemm_plan *plan, const gemm_job *job, \
                                  const listed_rows *rows, size_t vector)     \
    {                                                                         \
        run_panel(vectors, plan, job, rows, vector);                          \
    }
NONZERO_PANEL(1)
NONZERO_PANEL(2)
NONZERO_PANEL(3)
NONZERO_PANEL(4)

static size_t most_entries(const gemm_plan *plan)
{
    return ENOUGH_ENTRIES + 2 * gemm_panel_units(plan) * 4 + GROUP + PREFETCH_ENTRIES;
}

static size_t work_bytes(const gemm_plan *plan)
{
    return most_entries(plan) * (sizeof(uint16_t) + sizeof(uint8_t));
}

static void run(const gemm_plan *plan, const gemm_job *job, gemm_share share)
{
    static void (*const panels[])(const gemm_plan *, const gemm_job *, const listed_rows *,
                                  size_t) = { nonzero_1, nonzero_2, nonzero_3, nonzero_4 };
    listed_rows rows;
    rows.list.depths = job->work;
    rows.list.values = (uint8_t *)(rows.list.depths + most_entries(plan));
    for (rows.first = share.rows.first; rows.first < share.rows.end; rows.first += rows.count) {
        const size_t left = share.rows.end - rows.first;
        const size_t most = divide_up(left, divide_up(left, MOST_ROWS));
        size_t used = 0;
        for (rows.count = 0; rows.count < most && used < ENOUGH_ENTRIES; rows.count++) {
            rows.at[rows.count] = list_row(plan, job, rows.first + rows.count, rows.list, used);
            used = rows.at[rows.count].end;
        }
        vst1q_u16(rows.list.depths + used, vdupq_n_u16(0));
        for (size_t v = share.vectors.first; v < share.vectors.end; v += plan->panel_vectors)
            panels[MIN(plan->panel_vectors, plan->vectors - v) - 1](plan, job, &rows, v);
    }
}

static double cycles(const gemm_plan *plan, size_t m)
{
    const cpu_costs *costs = plan->costs;
    const double vectors = (double)plan->vectors, units = (double)gemm_panel_units(plan);
    return (double)m * (units * (costs->nonzero_listing + vectors * costs->nonzero_unit) +
                        vectors * costs->nonzero_epilogue);
}

static const gemm_loops loops = { run, work_bytes, cycles, neon_pack_nonzero };

const gemm_ukernels ISA_NAME(gemm_i8_nonzero) = {
    .a_dtype = PLAIT_I8, .b_dtype = PLAIT_I8, .lanes = COLUMNS, .a_shift = SHIFT, .loops = &loops
};
