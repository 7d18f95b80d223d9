#include "acl_cl/product/fragments.h"

#include <math.h>

enum { HALVES = 2, MOST_ROWS = 8, MOST_QUADS = 4, MOST_WARPS = 16, MOST_STEPS = 4 };

static size_t steps_of(const product *p)
{
    return divide_up(p->depth, KW_FRAGMENT_DEPTH);
}

static kw_value pack_pair(kw_writer *kw, kw_value quad, int first)
{
    const kw_value pair = kw_mutable(kw, kw_zero(kw, KW_INT), 1);
    kw_line(kw, "asm(\"cvt.rn.f16x2.f32 %%0, %%1, %%2;\" : \"=r\"(%s) : \"f\"(%s), \"f\"(%s));",
            pair.text, kw_lane(kw, quad, first + 1).text, kw_lane(kw, quad, first).text);
    return pair;
}

/* KW_FRAGMENT_RUN depths of a row, as pairs of halves. */
static kw_value left_run(kw_writer *kw, const product *p, kw_index row, kw_index run)
{
    const bool is_whole = p->left_has_quads && p->depth / p->taps % KW_FRAGMENT_RUN == 0;
    if (is_whole && kw_is_stored_as_halves(kw, p->layer.x)) {
        const char *within_depth = NULL;
        run = kw_require(kw, &within_depth, run, p->depth / KW_FRAGMENT_RUN);
        kw_sampler at = p->left_at(kw, p, kw_fixed(0), row, kw_scale(run, KW_FRAGMENT_RUN));
        at.inside = kw_and(kw, within_depth, at.inside);
        return kw_sample_with(kw, kw_load_half_pairs, p->layer.x, at, KW_QUAD, kw_zero(kw, KW_INT));
    }
    kw_value pairs[KW_QUAD];
    for (size_t half = 0; half < HALVES; half++) {
        const kw_index depth_quad = kw_shift(kw_scale(run, HALVES), (int64_t)half);
        const kw_value quad = product_left(kw, p, kw_fixed(0), row, depth_quad);
        pairs[2 * half] = pack_pair(kw, quad, 0);
        pairs[2 * half + 1] = pack_pair(kw, quad, 2);
    }
    return kw_from_lanes(kw, pairs, KW_QUAD);
}

/* One round's operands, by step. */
typedef struct operands {
    kw_tile left, right;
} operands;

/* Past the depth, the left operand is 0. Infinite weights would make NaN of that, so the right is
 * too. */
static operands fetch(kw_writer *kw, const work_item *w, kw_index first_row, kw_index round)
{
    const product *p = w->p;
    const tiling *t = w->t;
    const operands held = { kw_registers(kw, "left", KW_INT, t->k_quads, t->rows),
                            kw_registers(kw, "right", KW_INT, t->k_quads, t->quads * HALVES) };
    kw_index across = w->across, warp = w->group.member;
    const kw_index in_warp = kw_split(kw, &across, WARP_ACROSS),
                   member = kw_split(kw, &warp, KW_WARP);
    const kw_index own_step = kw_unrolled(kw, t->k_quads);
    const kw_index step =
        kw_join(kw, kw_join(kw, round, t->slices, w->slice), t->k_quads, own_step);

    const kw_index own_row = kw_unrolled(kw, t->rows);
    const kw_index row =
        kw_clamp_index(kw, kw_add(kw, first_row, work_item_row(kw, w, own_row)), p->rows);
    kw_assign(kw, kw_item(kw, held.left, own_step, own_row),
              left_run(kw, p, row, kw_join(kw, step, WARP_ACROSS, in_warp)));
    kw_end(kw);

    const kw_index item = kw_unrolled(kw, held.right.columns);
    kw_index own_quad = item;
    const kw_index half = kw_split(kw, &own_quad, HALVES);
    const kw_index columns = kw_add(kw, kw_quotient(kw, w->first_quad, WARP_ACROSS),
                                    kw_join(kw, own_quad, t->across / WARP_ACROSS, across));
    kw_sampler fragment = { 0 };
    kw_axis(kw, &fragment, columns, divide_up(p->columns, KW_FRAGMENT_COLUMNS), KW_NEAREST);
    kw_axis(kw, &fragment, step, steps_of(p), KW_FILL);
    fragment.at = kw_join(kw, kw_join(kw, fragment.at, HALVES, half), KW_WARP, member);
    kw_assign(kw, kw_item(kw, held.right, own_step, item),
              kw_sample_with(kw, kw_packed_fragments, p->layer.w, fragment, KW_QUAD,
                             kw_zero(kw, KW_INT)));
    kw_end(kw);
    kw_end(kw);
    return held;
}

/* Two rows of a work-item's sums, and the same of the left operand. */
typedef struct row_pair {
    kw_value upper, lower;
} row_pair;

/* `volatile` keeps it out of the branches that use its results, where not all of a warp might go.
 */
static void multiply_once(kw_writer *kw, row_pair sums, row_pair left, kw_value right, int half,
                          int pair)
{
    const int a = 2 * half, b = 2 * pair;
    kw_open(kw, "%s", "");
    kw_line(kw, "float c0 = %s.s%d, c1 = %s.s%d, c2 = %s.s%d, c3 = %s.s%d;", sums.upper.text, b,
            sums.upper.text, b + 1, sums.lower.text, b, sums.lower.text, b + 1);
    kw_line(kw, "asm volatile(\"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 \"");
    kw_line(
        kw,
        "    \"{%%0, %%1, %%2, %%3}, {%%4, %%5, %%6, %%7}, {%%8, %%9}, {%%0, %%1, %%2, %%3};\"");
    kw_line(kw, "    : \"+f\"(c0), \"+f\"(c1), \"+f\"(c2), \"+f\"(c3)");
    kw_line(kw,
            "    : \"r\"(%s.s%d), \"r\"(%s.s%d), \"r\"(%s.s%d), \"r\"(%s.s%d), \"r\"(%s.s%d), "
            "\"r\"(%s.s%d));",
            left.upper.text, a, left.lower.text, a, left.upper.text, a + 1, left.lower.text, a + 1,
            right.text, b, right.text, b + 1);
    kw_line(kw, "%s.s%d%d = (float2)(c0, c1);", sums.upper.text, b, b + 1);
    kw_line(kw, "%s.s%d%d = (float2)(c2, c3);", sums.lower.text, b, b + 1);
    kw_end(kw);
}

static void multiply_round(kw_writer *kw, const work_item *w, operands held)
{
    const kw_index step = kw_unrolled(kw, w->t->k_quads);
    for (int half = 0; half < HALVES; half++) {
        const kw_index upper = kw_scale(kw_unrolled(kw, w->t->rows / 2), 2),
                       lower = kw_shift(upper, 1);
        const kw_index quad = kw_unrolled(kw, w->t->quads);
        const row_pair sums = { kw_item(kw, w->sums, upper, quad),
                                kw_item(kw, w->sums, lower, quad) };
        const row_pair left = { kw_item(kw, held.left, step, upper),
                                kw_item(kw, held.left, step, lower) };
        const kw_value right =
            kw_item(kw, held.right, step, kw_shift(kw_scale(quad, HALVES), half));
        multiply_once(kw, sums, left, right, half, 0);
        multiply_once(kw, sums, left, right, half, 1);
        kw_end(kw);
        kw_end(kw);
    }
    kw_end(kw);
}

void multiply_fragments(kw_writer *kw, const work_item *w, kw_index first_row)
{
    const kw_index round = kw_for(kw, divide_up(steps_of(w->p), tiling_depth(w->t)), 1);
    multiply_round(kw, w, fetch(kw, w, first_row, round));
    kw_end(kw);
}

static size_t registers_for(const tiling *t)
{
    enum { OTHER_REGISTERS = 32 };
    return KW_QUAD * (t->rows * t->quads + t->k_quads * (t->rows + HALVES * t->quads)) +
           OTHER_REGISTERS;
}

bool fragments_allow(const kw_limits *limits, const tiling *t)
{
    const bool has_whole_warps =
        t->rows % 2 == 0 && t->down % WARP_DOWN == 0 && t->across % WARP_ACROSS == 0;
    const size_t largest = MIN(limits->group_size, (size_t)MOST_WARPS * KW_WARP);
    if (!has_whole_warps || t->rows > MOST_ROWS || t->quads > MOST_QUADS ||
        t->k_quads > MOST_STEPS || MAX(MAX(t->down, t->across), t->slices) > largest ||
        t->buffers || t->images)
        return false;
    const size_t size = tiling_group_size(t);
    return size && size <= largest && t->rows && t->quads && t->k_quads &&
           work_item_finish_quads(t, limits) * KW_QUAD_BYTES <= limits->local_bytes;
}

/* In cycles of a compute unit, for each warp: to load a run of the left operand or the right, to
 * multiply once, to deliver a quad, and to pass one through local memory. */
enum { LEFT_LOAD = 10, RIGHT_LOAD = 4, MULTIPLY = 2, RESULT = 30, SHARED_SUM = 12 };
/* Cycles of waiting: to start, for a round's loads, and for each pass of adding up the slices. */
enum { START = 900, ROUND = 700, PASS = 400 };
enum { SHARED_CACHE_BYTES_PER_CYCLE = 40 };

static double fragment_cycles(const product *p, size_t left_loads, const tiling *t,
                              const kw_limits *limits)
{
    const size_t size = tiling_group_size(t), sums = t->rows * t->quads;
    const size_t per_unit = divide_up(tiled_group_count(p, t), limits->units);
    const size_t resident =
        MIN(limits->unit.registers / registers_for(t), limits->unit.items) / size;
    const size_t rounds = divide_up(steps_of(p), tiling_depth(t));
    const size_t left = t->rows * left_loads * (p->left_has_quads ? 1 : KW_QUAD);
    const size_t step = left * LEFT_LOAD + HALVES * t->quads * RIGHT_LOAD + 2 * sums * MULTIPLY;
    const size_t shared = work_item_finish_quads(t, limits);
    const size_t finish = sums * RESULT / t->slices + (shared ? sums * SHARED_SUM : 0);
    const size_t warp = rounds * t->k_quads * step + finish;
    const size_t warps = per_unit * size / KW_WARP;
    const double issue = (double)(warps * warp);
    const double traffic = (double)(per_unit * p->depth * sizeof(uint16_t) *
                                    (tiling_rows(t) + KW_QUAD * tiling_quads(t))) /
                           SHARED_CACHE_BYTES_PER_CYCLE;
    const size_t passes = shared ? divide_up(sums * size, shared) : 0;
    const size_t path = START + rounds * ROUND + passes * PASS + 2 * warp;
    const double waiting = (double)(divide_up(per_unit, MAX(resident, 1)) * path);
    return sqrt(issue * issue + traffic * traffic + waiting * waiting);
}

static void vary_depth(const product *p, size_t left_loads, const kw_limits *limits, chooser to,
                       tiling t)
{
    for (t.slices = 1; t.slices <= MIN(steps_of(p), (size_t)MOST_WARPS); t.slices++)
        for (t.k_quads = 1; t.k_quads <= MOST_STEPS; t.k_quads++) {
            const size_t registers =
                MIN(limits->registers, limits->unit.registers / tiling_group_size(&t));
            const bool is_least =
                tiling_group_size(&t) == KW_WARP && t.rows * t.quads * t.k_quads == 2;
            if (fragments_allow(limits, &t) && (is_least || registers_for(&t) <= registers))
                to.consider(to.context, &(choice){ t, fragment_cycles(p, left_loads, &t, limits) });
        }
}

void fragment_choices(const product *p, size_t left_loads, const kw_limits *limits, chooser to)
{
    enum { MOST_WARPS_A_SIDE = 4 };
    tiling t = { 0 };
    for (t.rows = 2; t.rows <= MOST_ROWS; t.rows *= 2)
        for (t.quads = 1; t.quads <= MOST_QUADS; t.quads++)
            for (t.down = WARP_DOWN; t.down <= MOST_WARPS_A_SIDE * WARP_DOWN; t.down *= 2)
                for (t.across = WARP_ACROSS; t.across <= MOST_WARPS_A_SIDE * WARP_ACROSS;
                     t.across *= 2)
                    vary_depth(p, left_loads, limits, to, t);
}
