#include "show/plan.h"
#include "show/table.h"

#include <stdlib.h>

enum { OPS_WIDTH = 44, NODES_WIDTH = 16 };

/* Billions of `key` a second. */
static const char *rate_text(arena *pool, const cJSON *item, const char *key)
{
    const double amount = json_get_number(item, key), seconds = json_get_number(item, "seconds");
    return amount > 0 && seconds > 0 ? FORMAT(pool, "%.1f", amount / seconds * 1e-9) : "-";
}

/* `item` has `seconds`, `macs` and `bytes`. */
static void add_row(table *rows, const cJSON *item, double total_seconds, const char *nodes,
                    const char *backend, const char *name, const char *ops)
{
    arena *pool = rows->pool;
    const double seconds = json_get_number(item, "seconds");
    TABLE_ROW(rows, abridged(pool, nodes, NODES_WIDTH), FORMAT(pool, "%.4f", seconds * 1e3),
              FORMAT(pool, "%.1f", total_seconds > 0 ? seconds / total_seconds * 100 : 0),
              rate_text(pool, item, "macs"), rate_text(pool, item, "bytes"), backend, name,
              abridged(pool, ops, OPS_WIDTH));
}

static void add_to_kind(cJSON *kinds, const char *backend, const cJSON *step, arena *pool)
{
    const char *name = json_get_string(step, "name");
    cJSON *kind = json_ensure(kinds, FORMAT(pool, "%s %s", backend, name), cJSON_CreateObject);
    if (!kind->child) {
        cJSON_AddStringToObject(kind, "backend", backend);
        cJSON_AddStringToObject(kind, "name", name);
    }
    json_accumulate(kind, "steps", *backend != 0);
    json_accumulate(kind, "seconds", json_get_number(step, "seconds"));
    json_accumulate(kind, "macs", json_get_number(step, "macs"));
    json_accumulate(kind, "bytes", json_get_number(step, "bytes"));
}

static int slowest_first(const void *left, const void *right)
{
    const double a = json_get_number(*(const cJSON *const *)left, "seconds");
    const double b = json_get_number(*(const cJSON *const *)right, "seconds");
    return (a < b) - (a > b);
}

static void add_kinds(table *rows, const cJSON *kinds, double total_seconds)
{
    const size_t count = (size_t)cJSON_GetArraySize(kinds);
    const cJSON **sorted = json_items(rows->pool, kinds);
    qsort((void *)sorted, count, sizeof(const cJSON *), slowest_first);
    table_heading(rows, "");
    table_heading(rows, "By kind of step");
    for (size_t i = 0; i < count; i++) {
        const size_t steps = json_get_size(sorted[i], "steps");
        add_row(rows, sorted[i], total_seconds, steps ? counted(rows->pool, steps, "step") : "",
                json_get_string(sorted[i], "backend"), json_get_string(sorted[i], "name"), "");
    }
}

void plan_print_profile(arena *pool, const cJSON *plan, FILE *stream)
{
    plan = plan_account(pool, plan);
    const double total_seconds = json_get_number(plan, "seconds");
    cJSON *kinds = json_own(pool, cJSON_CreateObject());
    table rows = table_new(pool, "lrrrrlll");
    table_heading(&rows, FORMAT(pool, "Steps, as means of %s that took %s",
                                counted(pool, json_get_size(plan, "profiled_runs"), "profiled run"),
                                milliseconds_text(pool, total_seconds * 1e3)));
    TABLE_ROW(&rows, "nodes", "ms", "%", "GMAC/s", "GB/s", "backend", "step", "operators");
    JSON_FOR (partition, json_get(plan, "partitions")) {
        const char *backend = json_get_string(partition, "backend");
        JSON_FOR (step, json_get(partition, "steps")) {
            add_row(&rows, step, total_seconds, nodes_text(pool, partition, step), backend,
                    json_get_string(step, "name"), census_text(pool, json_get(step, "ops")));
            add_to_kind(kinds, backend, step, pool);
        }
    }
    JSON_FOR (rest, json_get(plan, "remainders")) {
        add_row(&rows, rest, total_seconds, "", "", json_get_string(rest, "name"),
                json_get_string(rest, "meaning"));
        add_to_kind(kinds, "", rest, pool);
    }
    add_kinds(&rows, kinds, total_seconds);
    table_print(&rows, stream);
}
