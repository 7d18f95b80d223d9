/* A knapsack, filled group by group. The allowed error's square is counted in whole units. */
#include "tune/mix.h"

#include <math.h>

enum { UNITS = 2048 };
enum { EXACT, FAST, SIDES };

/* By the side that the latest group is on, and by the most units that may have been spent. */
typedef struct gains {
    double best[SIDES][UNITS + 1];
} gains;

/* Likewise: whether the best way there had the group before on the other side. */
typedef struct crossings {
    bool made[SIDES][UNITS + 1];
} crossings;

/* Over UNITS if the group cannot fit. */
static size_t units_of(const layer_group *group, double allowed)
{
    const double share = group->error / allowed;
    return share > 1 ? UNITS + 1 : (size_t)lround(share * share * UNITS);
}

static double gain_of(const mix_costs *costs, const layer_group *group)
{
    double gain = 0;
    for (size_t i = 0; i < group->count; i++)
        gain += costs->gain[group->first + i];
    return gain;
}

/* It goes downwards, so each figure is read before it is replaced. */
static void add_group(gains *so_far, size_t units, double gain, double crossing, crossings *way)
{
    for (size_t spent = UNITS + 1; spent-- > 0;) {
        double best[SIDES] = { -INFINITY, -INFINITY };
        for (int side = EXACT; side < SIDES && (side == EXACT || units <= spent); side++) {
            const size_t before = side == FAST ? spent - units : spent;
            const double stayed = so_far->best[side][before];
            const double crossed = so_far->best[!side][before] - crossing;
            way->made[side][spent] = crossed > stayed;
            best[side] = fmax(stayed, crossed) + (side == FAST ? gain : 0);
        }
        so_far->best[EXACT][spent] = best[EXACT];
        so_far->best[FAST][spent] = best[FAST];
    }
}

bool *mix_propose(arena *pool, const mix_costs *costs, double allowed, double crossing)
{
    arena scratch = { 0 };
    gains *so_far = NEW(&scratch, gains, 1);
    crossings *ways = NEW(&scratch, crossings, costs->group_count);
    for (size_t i = 0; i < costs->group_count; i++)
        add_group(so_far, units_of(&costs->groups[i], allowed), gain_of(costs, &costs->groups[i]),
                  crossing, &ways[i]);

    bool *fast = NEW(pool, bool, costs->layer_count);
    int side = so_far->best[FAST][UNITS] > so_far->best[EXACT][UNITS] ? FAST : EXACT;
    for (size_t i = costs->group_count, spent = UNITS; i-- > 0;) {
        const layer_group *group = &costs->groups[i];
        const bool crossed = ways[i].made[side][spent];
        for (size_t j = 0; j < group->count; j++)
            fast[group->first + j] = side == FAST;
        spent -= side == FAST ? units_of(group, allowed) : 0;
        side = crossed ? !side : side;
    }
    arena_release(&scratch);
    return fast;
}
