/* A compute unit is modelled as three pipes (instructions, its own cache, and the shared cache) and
 * the latency that its resident work-groups cannot hide. The costs are effective ones, fitted to
 * 3,500 timings of random tilings on an NVIDIA H200, which they predict to about 20%. On other
 * devices only the size of a compute unit differs. */
#include "acl_cl/product/cost.h"

#include "acl_cl/product/work_item.h"

#include <math.h>

enum { UNIT_GROUPS = 25 };

/* Cycles of the unit's cache for a bundle's quads, and the loads that a work-item has in flight. */
enum { GLOBAL_LOAD = 4, LOCAL_LOAD = 2, LOADS_AT_ONCE = 16 };
/* The shared cache's rate, and the quads that it wastes on each run of one operand or the other. */
enum { BYTES_PER_CYCLE = 68, LEFT_WASTE = 6, RIGHT_WASTE = 10 };
/* Instructions around a load, to finish a result, and to pass a sum through local memory. */
enum { ADDRESSING = 26, RESULT = 160, SHARED_SUM = 26 };
/* Cycles of waiting: to start, for loads that were issued a round ahead, for each
 * bundle at a barrier, and for each pass and slice of adding up the slices. */
enum { START = 450, PREFETCHED = 600, BARRIER = 19, PASS = 750, SLICE = 22 };
/* A block reads its weights as it needs them, which waits longer and moves them more slowly. */
enum { BLOCK_WAIT = 800, BLOCK_TRAFFIC = 3 };

/* What one work-group asks of a compute unit. */
typedef struct demand {
    const kw_unit *unit;
    size_t groups, items, local_quads;
    double registers;
    double instructions, cache_cycles; /* Over all its bundles. */
    double quads;                      /* Through the shared cache. */
    double path; /* The cycles that it would take alone with pipes to spare. */
} demand;

static size_t resident_groups(const demand *d)
{
    const size_t items = MIN((size_t)((double)d->unit->registers / d->registers), d->unit->items);
    const size_t by_memory = d->unit->local_bytes / KW_QUAD_BYTES / MAX(d->local_quads, 1);
    return CLAMP(MIN(items / d->items, by_memory), 1, (size_t)UNIT_GROUPS);
}

static double cycles_of(const demand *d, const kw_limits *limits)
{
    const size_t per_unit = divide_up(d->groups, limits->units);
    const double issue = (double)per_unit * d->instructions / (double)d->unit->bundles_per_cycle;
    const double cache = (double)per_unit * d->cache_cycles;
    const double traffic = (double)per_unit * d->quads * KW_QUAD_BYTES / BYTES_PER_CYCLE;
    const double waiting = (double)divide_up(per_unit, resident_groups(d)) * d->path;
    const size_t available = MIN(limits->registers, d->unit->registers / d->items);
    const double spills = MAX(d->registers / (double)available, 1);
    return sqrt(issue * issue + cache * cache + traffic * traffic + waiting * waiting) * spills *
           spills;
}

static double bundles(const kw_unit *unit, size_t items)
{
    return (double)divide_up(items, unit->bundle_items);
}

/* For one quad of depth. */
static size_t quad_loads(size_t rows, size_t quads)
{
    return rows + KW_QUAD * quads;
}

static double quad_instructions(size_t rows, size_t quads)
{
    return (double)(KW_QUAD * KW_QUAD * rows * quads + quad_loads(rows, quads));
}

static void add_finish(demand *d, const tiling *t, const kw_limits *limits)
{
    const double sums = (double)(t->rows * t->quads) * bundles(d->unit, d->items);
    const double results = sums / (double)t->slices;
    d->instructions += RESULT * results;
    d->cache_cycles += 2 * GLOBAL_LOAD * results;
    d->quads += results * (double)d->unit->bundle_items;
    d->path += START;
    if (t->slices == 1)
        return;
    const size_t shared = work_item_finish_quads(t, limits);
    d->instructions += SHARED_SUM * sums;
    d->cache_cycles += 2 * GLOBAL_LOAD * sums;
    d->local_quads = MAX(d->local_quads, shared);
    d->path +=
        (double)(divide_up(t->rows * t->quads * d->items, shared) * (PASS + SLICE * t->slices));
}

double tiled_least_cycles(const product *p, const tiling *t, const kw_limits *limits)
{
    const double rows = (double)tiling_rows(t), quads = (double)tiling_quads(t);
    const double issue = rows * quads * KW_QUAD /
                         (double)(limits->unit.bundle_items * limits->unit.bundles_per_cycle);
    const double traffic = (rows / KW_QUAD + quads + RIGHT_WASTE) * KW_QUAD_BYTES / BYTES_PER_CYCLE;
    return (double)(divide_up(tiled_group_count(p, t), limits->units) * product_depth_quads(p) *
                    KW_QUAD) *
           sqrt(issue * issue + traffic * traffic);
}

/* What a work-item does in one round. */
typedef struct round_work {
    double loads, instructions, local_cycles, registers, wait;
} round_work;

static round_work direct_round(const product *p, size_t left_loads, const tiling *t,
                               const kw_unit *unit)
{
    const double loads = (double)(t->k_quads * quad_loads(t->rows * left_loads, t->quads));
    const bool gathers = left_loads > 1 || p->taps > 1;
    return (round_work){ loads, loads * (gathers ? ADDRESSING : 1),
                         .wait = (double)unit->load_cycles * MAX(loads / LOADS_AT_ONCE, 1) };
}

static round_work staged_round(size_t left_loads, const tiling *t, const kw_unit *unit)
{
    const double share = (double)tiling_depth(t) / (double)tiling_group_size(t);
    const double fetched = share * (double)quad_loads(tiling_rows(t), tiling_quads(t));
    const double loads = share * (double)quad_loads(tiling_rows(t) * left_loads, tiling_quads(t));
    return (round_work){
        .loads = loads,
        .instructions = loads * ADDRESSING,
        .local_cycles = (double)(t->k_quads * quad_loads(t->rows, t->quads)) * LOCAL_LOAD +
                        fetched * GLOBAL_LOAD,
        .registers = KW_QUAD * fetched,
        .wait = PREFETCHED * MAX(loads / LOADS_AT_ONCE, 1) +
                BARRIER * bundles(unit, tiling_group_size(t)),
    };
}

/* For the sums, and the factors of some quads of depth. Halves have a block's sums besides. */
static size_t tile_registers(const product *p, const tiling *t, size_t depth_quads)
{
    const size_t sums = KW_QUAD * t->rows * t->quads;
    const size_t factors = KW_QUAD * depth_quads * quad_loads(t->rows, t->quads);
    return sums + (p->form == FACTORS_HALVES ? (sums + factors) / 2 : factors);
}

/* A compiler may issue all of a round's loads before it multiplies. */
bool tiled_may_spill(const product *p, const tiling *t, const kw_limits *limits)
{
    enum { OTHER_REGISTERS = 8 };
    return tile_registers(p, t, t->k_quads) + OTHER_REGISTERS > limits->registers;
}

double tiled_cycles(const product *p, size_t left_loads, const tiling *t, const kw_limits *limits)
{
    enum { OTHER_REGISTERS = 20 };
    const kw_unit *unit = &limits->unit;
    /* A prologue gives one word at a time. */
    const bool packs_words = p->form == FACTORS_WORDS && left_loads > 1;
    left_loads *= MAX(product_left_reads(p), packs_words ? (size_t)KW_QUAD : 1);
    const round_work round =
        t->buffers ? staged_round(left_loads, t, unit) : direct_round(p, left_loads, t, unit);
    const size_t items = tiling_group_size(t), depth = tiling_depth(t);
    const double rounds = (double)divide_up(product_depth_quads(p), depth);
    const double instructions =
        (double)t->k_quads * quad_instructions(t->rows, t->quads) + round.instructions;
    demand d = {
        .unit = &limits->unit,
        .groups = tiled_group_count(p, t),
        .items = items,
        .local_quads = t->buffers * tiled_round_quads(t),
        .registers = (double)(tile_registers(p, t, 1) + OTHER_REGISTERS) + round.registers,
        .instructions = rounds * bundles(unit, items) * instructions,
        .cache_cycles =
            rounds * bundles(unit, items) * (round.loads * GLOBAL_LOAD + round.local_cycles),
        .quads = rounds * (double)(tiling_rows(t) * (depth + LEFT_WASTE) +
                                   KW_QUAD * depth * (tiling_quads(t) + RIGHT_WASTE)),
        .path = rounds * (round.wait + instructions),
    };
    add_finish(&d, t, limits);
    return cycles_of(&d, limits);
}

/* A part of a block's kernel: tasks that the work-items share, and what each one takes. */
typedef struct phase {
    size_t rounds, tasks;
    double instructions;
    size_t local_loads, global_loads;
} phase;

static void add_phase(demand *d, phase part)
{
    const double all = (double)part.rounds * bundles(d->unit, part.tasks);
    const double waits = (double)divide_up(part.global_loads, LOADS_AT_ONCE);
    d->instructions += all * part.instructions;
    d->cache_cycles +=
        all * (double)(part.local_loads * LOCAL_LOAD + part.global_loads * GLOBAL_LOAD);
    d->path += (double)(part.rounds * divide_up(part.tasks, d->items)) *
               (part.instructions + waits * BLOCK_WAIT + BARRIER * bundles(d->unit, d->items));
}

static size_t taps_of(const block *b)
{
    return (size_t)b->window.y.taps * (size_t)b->window.x.taps;
}

double block_cycles(const block *b, const tiling *t, const kw_limits *limits)
{
    enum { OTHER_REGISTERS = 48, INDEXING = 30, ACTIVATING = 8 };
    const size_t depth = product_depth_quads(&b->expand), halo = block_halo_rows(b, t);
    const size_t rounds = product_depth_quads(&b->project) / tiling_depth(t), rows = t->expand_rows;
    demand d = {
        .unit = &limits->unit,
        .groups = block_patch_count(b, t),
        .items = tiling_group_size(t),
        .local_quads = block_local_quads(b, t),
        .registers = (double)(KW_QUAD * (t->rows * t->quads + 2 * rows) + OTHER_REGISTERS),
        .quads =
            BLOCK_TRAFFIC *
            (double)(b->project.depth * (depth + product_column_quads(&b->project)) + halo * depth),
    };
    add_phase(&d, (phase){ 1, halo * depth, INDEXING, 2, 1 });
    add_phase(&d, (phase){ rounds, halo / rows * tiling_depth(t),
                           (double)depth * quad_instructions(rows, 1) + (double)(ACTIVATING * rows),
                           (depth + 2) * rows, KW_QUAD * depth });
    add_phase(&d, (phase){ rounds, tiling_rows(t) * tiling_depth(t),
                           (double)(KW_QUAD * taps_of(b) + ACTIVATING), 2 * taps_of(b) - 2, 1 });
    add_phase(&d,
              (phase){ rounds, d.items, (double)t->k_quads * quad_instructions(t->rows, t->quads),
                       t->k_quads * t->rows, t->k_quads * t->quads * KW_QUAD });
    add_finish(&d, t, limits);
    return cycles_of(&d, limits);
}

double depthwise_cycles(const block *b, const kw_limits *limits)
{
    enum { ITEMS = 64, REGISTERS = 48 };
    const double loads = 2 * (double)taps_of(b);
    const demand d = {
        .unit = &limits->unit,
        .groups = divide_up(plait_element_count(b->depthwise.y), (size_t)KW_QUAD * ITEMS),
        .items = ITEMS,
        .registers = REGISTERS,
        .instructions = bundles(&limits->unit, ITEMS) * (loads * 2 * KW_QUAD + RESULT),
        .cache_cycles = bundles(&limits->unit, ITEMS) * (loads + 2) * GLOBAL_LOAD,
        .quads = ITEMS * (2.0 + b->window.y.stride * b->window.x.stride),
        .path = START + PREFETCHED,
    };
    return cycles_of(&d, limits);
}
