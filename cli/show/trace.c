#include "show/plan.h"

#include <math.h>

static const double MICROSECONDS = 1e6;
/* Perfetto rounds starts and lengths to nanoseconds, and drops a slice that then overlaps another.
 */
static const double GAP_SECONDS = 3e-9;

/* A complete event. Returns its arguments, for the caller to fill. */
static cJSON *add_slice(cJSON *events, const char *name, const cJSON *partition, double start,
                        double seconds)
{
    cJSON *event = json_append(events);
    cJSON_AddStringToObject(event, "name", name);
    cJSON_AddStringToObject(event, "cat", json_get_string(partition, "backend"));
    cJSON_AddStringToObject(event, "ph", "X");
    cJSON_AddNumberToObject(event, "ts", start * MICROSECONDS);
    cJSON_AddNumberToObject(event, "dur", seconds * MICROSECONDS);
    cJSON_AddNumberToObject(event, "pid", 1);
    cJSON_AddNumberToObject(event, "tid", json_get_number(partition, "lane") + 1);
    return cJSON_AddObjectToObject(event, "args");
}

/* A plugin reports how long its steps took and not when, so they are laid end to end. Viewers
 * drop a slice that outlasts its parent, so the steps are held inside the partition. */
static void add_steps(arena *pool, cJSON *events, const cJSON *partition)
{
    double start = json_get_number(partition, "start");
    const double end = start + json_get_number(partition, "seconds");
    JSON_FOR (step, json_get(partition, "steps")) {
        const double measured = json_get_number(step, "seconds");
        const double seconds = measured < end - start ? measured : end - start;
        cJSON *facts = add_slice(events, json_get_string(step, "name"), partition, start,
                                 fmax(seconds - GAP_SECONDS, 0));
        cJSON_AddStringToObject(facts, "nodes", nodes_text(pool, partition, step));
        cJSON_AddStringToObject(facts, "ops", census_text(pool, json_get(step, "ops")));
        cJSON_AddNumberToObject(facts, "macs", json_get_number(step, "macs"));
        cJSON_AddNumberToObject(facts, "bytes", json_get_number(step, "bytes"));
        start += seconds;
    }
}

cJSON *plan_trace(arena *pool, const cJSON *plan)
{
    cJSON *trace = json_own(pool, cJSON_CreateObject());
    cJSON *events = cJSON_AddArrayToObject(trace, "traceEvents");
    size_t index = 0;
    JSON_FOR (partition, json_get(plan_account(pool, plan), "partitions")) {
        const char *name =
            FORMAT(pool, "partition %zu on %s", index++, json_get_string(partition, "backend"));
        cJSON *facts = add_slice(events, name, partition, json_get_number(partition, "start"),
                                 json_get_number(partition, "seconds"));
        cJSON_AddStringToObject(facts, "device", json_get_string(partition, "device"));
        add_steps(pool, events, partition);
    }
    return trace;
}
