/* A compute unit is modelled as three pipes (instructions, its own cache, and the shared cache) and
 * the latency that its resident work-groups cannot hide. */
#include "acl_cl/product/cost.h"

#include "acl_cl/product/worker.h"

#include <math.h>

static const double LANES = 32;      /* Work-items that issue together. */
static const double ISSUE_WIDTH = 4; /* Such bundles that issue in a cycle. */
static const double UNIT_REGISTERS = 65536, UNIT_LOCAL_BYTES = 200 << 10, UNIT_ITEMS = 2048;
static const double GLOBAL_LOAD = 4, LOCAL_LOAD = 2; /* Cycles of the cache for a bundle's quads. */
static const double BYTES_PER_CYCLE = 36, LATENCY = 600, START = 1200;
static const double ADDRESSING = 5; /* Instructions around a load from global memory. */

/* What one work-group asks of a compute unit. */
typedef struct demand {
    double groups, items, registers, local_bytes;
    double instructions, cache_cycles; /* Over all its bundles. */
    double bytes;
    double path; /* The cycles that it would take alone with pipes to spare. */
} demand;

static double cycles_of(demand d, const kw_limits *limits)
{
    const size_t groups = divide_up((size_t)d.groups, limits->units);
    const double by_items = MIN(UNIT_REGISTERS / d.registers, UNIT_ITEMS) / d.items;
    const double room = MIN(by_items, UNIT_LOCAL_BYTES / MAX(d.local_bytes, 8 << 10));
    const double per_unit = (double)groups, waves = (double)divide_up(groups, MAX((size_t)room, 1));
    const double issue = per_unit * d.instructions / ISSUE_WIDTH, cache = per_unit * d.cache_cycles;
    const double traffic = per_unit * d.bytes / BYTES_PER_CYCLE, waiting = waves * d.path;
    const double available = MIN((double)limits->registers, UNIT_REGISTERS / d.items);
    const double spills = MAX(d.registers / available, 1);
    return sqrt(issue * issue + cache * cache + traffic * traffic + waiting * waiting) * spills *
           spills;
}

static double bundles(size_t items)
{
    return (double)divide_up(items, (size_t)LANES);
}

static double step_instructions(size_t rows, size_t quads)
{
    return (double)(KW_QUAD * KW_QUAD * rows * quads + rows + KW_QUAD * quads);
}

static void add_finish(demand *d, const tiling *t, const kw_limits *limits)
{
    const double held = (double)(t->rows * t->quads), all = held * bundles(tiling_group_size(t));
    const double results = all / (double)t->slices;
    d->instructions += 24 * results + 40 * bundles(tiling_group_size(t));
    d->cache_cycles += 2 * GLOBAL_LOAD * results;
    d->bytes += results * LANES * KW_QUAD_BYTES;
    d->path += START;
    if (t->slices == 1)
        return;
    const double shared = (double)worker_finish_quads(t, limits);
    d->instructions += 7 * all;
    d->cache_cycles += 2 * GLOBAL_LOAD * all;
    d->local_bytes = MAX(d->local_bytes, shared * KW_QUAD_BYTES);
    d->path += held * d->items / shared * (LATENCY / 2 + 10 * (double)t->slices);
}

static size_t tiled_groups(const product *p, const tiling *t)
{
    return p->batches * divide_up(p->rows, t->rows * t->down) *
           divide_up(product_column_quads(p), t->quads * t->across);
}

double tiled_least_cycles(const product *p, const tiling *t, const kw_limits *limits)
{
    const double rows = (double)(t->rows * t->down),
                 columns = (double)(t->quads * t->across * KW_QUAD);
    const double issue = rows * columns / LANES / ISSUE_WIDTH;
    const double traffic = (rows + columns) * sizeof(float) / BYTES_PER_CYCLE;
    return (double)(divide_up(tiled_groups(p, t), limits->units) * p->depth) *
           sqrt(issue * issue + traffic * traffic);
}

double tiled_cycles(const product *p, size_t left_loads, const tiling *t, const kw_limits *limits)
{
    const size_t rows = t->rows * t->down, quads = t->quads * t->across,
                 items = tiling_group_size(t);
    const double rounds = (double)divide_up(product_depth_quads(p), t->steps * t->slices);
    const double depth = (double)(t->steps * t->slices), steps = (double)t->steps;
    const double left = (double)left_loads * (p->left_has_quads ? 1 : KW_QUAD);
    const double own = (double)(t->rows + KW_QUAD * t->quads);
    const double staged = depth * (double)(rows + KW_QUAD * quads) / (double)items;
    const double loads =
        t->buffers ? depth * ((double)rows * left + (double)(KW_QUAD * quads)) / (double)items
                   : steps * ((double)t->rows * left + (double)(KW_QUAD * t->quads));
    const double round = steps * step_instructions(t->rows, t->quads) +
                         loads * (t->buffers || left > 1 || p->taps > 1 ? ADDRESSING : 1);
    const double local = t->buffers ? steps * own * LOCAL_LOAD + staged * GLOBAL_LOAD : 0;
    demand d = {
        .groups = (double)tiled_groups(p, t),
        .items = (double)items,
        .registers =
            KW_QUAD * ((double)(t->rows * t->quads) + own + (t->buffers ? staged : 0)) + 20,
        .local_bytes = (double)(t->buffers * tiled_round_quads(t) * KW_QUAD_BYTES),
        .instructions = rounds * bundles(items) * round,
        .cache_cycles = rounds * bundles(items) * (loads * GLOBAL_LOAD + local),
        .bytes = rounds * depth * (double)(rows + KW_QUAD * quads) * KW_QUAD_BYTES,
        .path = rounds * (LATENCY * ceil(loads / 16) + round) + (t->buffers ? LATENCY : 0),
    };
    add_finish(&d, t, limits);
    return cycles_of(d, limits);
}

/* Adds a phase of `count` tasks, shared among the work-items and repeated in each round. */
static void add_phase(demand *d, double rounds, size_t count, double instructions,
                      double cache_cycles, double waits)
{
    d->instructions += rounds * bundles(count) * instructions;
    d->cache_cycles += rounds * bundles(count) * cache_cycles;
    d->path += rounds * ceil((double)count / d->items) * (instructions + waits * LATENCY / 2);
}

double block_cycles(const block *b, const tiling *t, const kw_limits *limits)
{
    const size_t round = t->steps * t->slices, depth = product_depth_quads(&b->expand);
    const size_t halo = round_up(block_halo(&b->window.y, t->patch_height) *
                                     block_halo(&b->window.x, t->patch_width),
                                 t->expand_rows);
    const double rounds = (double)divide_up(product_depth_quads(&b->project), round);
    const double taps = (double)b->window.y.taps * b->window.x.taps, steps = (double)t->steps;
    const double expand_rows = (double)t->expand_rows;
    demand d = {
        .groups = (double)((size_t)b->depthwise.y->dim[0] *
                           divide_up((size_t)b->window.y.out, t->patch_height) *
                           divide_up((size_t)b->window.x.out, t->patch_width)),
        .items = (double)tiling_group_size(t),
        .registers = (double)(KW_QUAD * (t->rows * t->quads + 2 * t->expand_rows)) + 48,
        .local_bytes = (double)(block_local_quads(b, t) * KW_QUAD_BYTES),
        .bytes = (double)(b->project.depth * (b->expand.depth + b->project.columns) +
                          halo * b->expand.depth) *
                 sizeof(float),
    };
    add_phase(&d, 1, halo * depth, 30, 2 * GLOBAL_LOAD, 1);
    add_phase(&d, rounds, halo / t->expand_rows * round,
              (double)depth * step_instructions(t->expand_rows, 1) + 30 * expand_rows,
              (double)depth * (expand_rows * LOCAL_LOAD + KW_QUAD * GLOBAL_LOAD) +
                  expand_rows * GLOBAL_LOAD,
              ceil((double)depth / 4));
    add_phase(&d, rounds, t->rows * t->down * round, 6 * taps + 20, taps * GLOBAL_LOAD, 1);
    add_phase(&d, rounds, tiling_group_size(t), steps * step_instructions(t->rows, t->quads),
              steps * ((double)t->rows * LOCAL_LOAD + (double)t->quads * KW_QUAD * GLOBAL_LOAD),
              ceil(steps / 4));
    add_finish(&d, t, limits);
    return cycles_of(d, limits);
}

double depthwise_cycles(const block *b, const kw_limits *limits)
{
    enum { ITEMS = 64 };
    const double taps = (double)b->window.y.taps * b->window.x.taps;
    const demand d = {
        .groups = (double)divide_up(plait_element_count(b->depthwise.y), (size_t)KW_QUAD * ITEMS),
        .items = ITEMS,
        .registers = 48,
        .instructions = bundles(ITEMS) * (taps * (KW_QUAD + 2 * ADDRESSING) + 40),
        .cache_cycles = bundles(ITEMS) * (2 * taps + 2) * GLOBAL_LOAD,
        .bytes = ITEMS * KW_QUAD_BYTES * (2.0 + b->window.y.stride * b->window.x.stride),
        .path = START + LATENCY,
    };
    return cycles_of(d, limits);
}
