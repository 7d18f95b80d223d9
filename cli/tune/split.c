#include "tune/split.h"

#include <math.h>

static void spread_step(const cJSON *step, size_t count, double *seconds)
{
    const double share = json_get_number(step, "seconds") / (double)json_get_count(step, "nodes");
    JSON_FOR (position, json_get(step, "nodes"))
        if ((size_t)position->valueint < count)
            seconds[position->valueint] += share;
}

/* Returns the most that a partition took beyond its steps: its transfers and launch. */
static double spread_plan(const cJSON *plan, size_t count, double *seconds)
{
    const cJSON *partitions = json_get(plan, "partitions");
    double overhead = 0;
    JSON_FOR (partition, partitions) {
        if (json_get_size(partition, "subgraph") != json_get_size(partitions->child, "subgraph"))
            continue;
        double rest = json_get_number(partition, "seconds");
        JSON_FOR (step, json_get(partition, "steps")) {
            spread_step(step, count, seconds);
            rest -= json_get_number(step, "seconds");
        }
        overhead = fmax(overhead, rest);
    }
    return overhead;
}

split_costs split_measure(arena *pool, const cJSON *home_plan, const cJSON *away_plan,
                          const char *away_backend)
{
    /* Profiles are noisy, so a cut must also save this much of a run. */
    const double least_saving = 0.01 * json_get_number(home_plan, "seconds");
    const size_t count = json_get_count(away_plan, "nodes");
    split_costs costs = { .pool = pool,
                          .count = count,
                          .nodes = json_items(pool, json_get(away_plan, "nodes")),
                          .seconds = { NEW(pool, double, count), NEW(pool, double, count) } };
    costs.crossing = least_saving + (spread_plan(home_plan, count, costs.seconds[HOME]) +
                                     spread_plan(away_plan, count, costs.seconds[AWAY])) /
                                        SIDES;
    for (size_t i = 0; i < count; i++) {
        const char *backend = json_get_string(costs.nodes[i], "backend");
        if (*backend && strcmp(backend, away_backend) != 0)
            costs.seconds[AWAY][i] = INFINITY;
    }
    return costs;
}

bool *split_in_series(const split_costs *costs)
{
    bool *switched = NEW(costs->pool, bool, costs->count *SIDES);
    double total[SIDES] = { 0 }; /* The best time so far that ends on each side. */
    for (size_t i = 0; i < costs->count; i++) {
        const double before[SIDES] = { total[HOME], total[AWAY] };
        for (size_t side = 0; side < SIDES; side++) {
            const double crossed = before[!side] + costs->crossing;
            switched[i * SIDES + side] = crossed < before[side];
            total[side] = fmin(crossed, before[side]) + costs->seconds[side][i];
        }
    }
    bool *away = NEW(costs->pool, bool, costs->count), side = total[AWAY] < total[HOME];
    for (size_t i = costs->count; i-- > 0; side ^= switched[i * SIDES + side])
        away[i] = side;
    return away;
}

typedef struct schedule {
    const split_costs *costs;
    bool *away, *placed;
    double *finish, free_at[SIDES];
} schedule;

static double finish_on(const schedule *state, size_t node, bool side)
{
    double start = state->free_at[side];
    JSON_FOR (from, json_get(state->costs->nodes[node], "from")) {
        const size_t source = (size_t)from->valueint;
        const bool crosses = state->away[source] != side && state->finish[source] > 0;
        start = fmax(start, state->finish[source] + (crosses ? state->costs->crossing : 0));
    }
    return start + state->costs->seconds[side][node];
}

static void place(schedule *state, size_t node)
{
    state->placed[node] = true;
    if (!*json_get_string(state->costs->nodes[node], "backend"))
        return;
    const bool side = finish_on(state, node, AWAY) < finish_on(state, node, HOME);
    state->away[node] = side;
    state->free_at[side] = state->finish[node] = finish_on(state, node, side);
}

/* `node` itself if all its sources are placed. */
static size_t waits_for(const schedule *state, size_t node)
{
    JSON_FOR (from, json_get(state->costs->nodes[node], "from"))
        if ((size_t)from->valueint < node && !state->placed[from->valueint])
            return (size_t)from->valueint;
    return node;
}

/* Depth first, so that one branch has filled a backend before the next one chooses. */
bool *split_in_parallel(const split_costs *costs)
{
    const size_t count = costs->count;
    schedule state = { .costs = costs,
                       .away = NEW(costs->pool, bool, count),
                       .placed = NEW(costs->pool, bool, count),
                       .finish = NEW(costs->pool, double, count) };
    size_t *stack = NEW(costs->pool, size_t, count);
    for (size_t root = count; root-- > 0;) {
        stack[0] = root;
        for (size_t depth = !state.placed[root]; depth > 0;) {
            const size_t source = waits_for(&state, stack[depth - 1]);
            if (source == stack[depth - 1])
                place(&state, stack[--depth]);
            else
                stack[depth++] = source;
        }
    }
    return state.away;
}
