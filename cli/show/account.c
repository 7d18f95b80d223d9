/* Making a profile's parts add up to its run. */
#include "show/plan.h"

#include <math.h>
#include <stdlib.h>

static int earliest_first(const void *left, const void *right)
{
    const double a = json_get_number(*(const cJSON *const *)left, "start");
    const double b = json_get_number(*(const cJSON *const *)right, "start");
    return (a > b) - (a < b);
}

/* A loop's partitions take turns. Each is shown once, with all its turns, after the one before. */
static void lay_out(arena *pool, cJSON *plan)
{
    const size_t count = json_get_count(plan, "partitions");
    const cJSON **sorted = json_items(pool, json_get(plan, "partitions"));
    qsort((void *)sorted, count, sizeof(const cJSON *), earliest_first);
    double loop_end = 0;
    for (size_t i = 0; i < count; i++) {
        cJSON *start = json_get(sorted[i], "start");
        if (!cJSON_IsNumber(start))
            continue;
        cJSON_SetNumberHelper(start, fmax(start->valuedouble, loop_end));
        if (json_get_number(sorted[i], "calls") > 1)
            loop_end = start->valuedouble + json_get_number(sorted[i], "seconds");
    }
}

/* Returns the steps' time. */
static double count_every_call(const cJSON *partition)
{
    const double calls = json_get_number(partition, "calls");
    double seconds = 0;
    JSON_FOR (step, json_get(partition, "steps")) {
        seconds += json_get_number(step, "seconds");
        if (calls > 1) {
            json_accumulate((cJSON *)step, "macs", (calls - 1) * json_get_number(step, "macs"));
            json_accumulate((cJSON *)step, "bytes", (calls - 1) * json_get_number(step, "bytes"));
        }
    }
    return seconds;
}

static void add_remainder(cJSON *list, const char *name, const char *meaning, double seconds)
{
    if (seconds <= 0)
        return;
    cJSON *entry = json_append(list);
    cJSON_AddStringToObject(entry, "name", name);
    cJSON_AddStringToObject(entry, "meaning", meaning);
    cJSON_AddNumberToObject(entry, "seconds", seconds);
}

cJSON *plan_account(arena *pool, const cJSON *plan)
{
    cJSON *copy = json_own(pool, cJSON_Duplicate(plan, true));
    const double core = json_get_number(plan, "core_seconds");
    const double unlisted = json_get_number(plan, "unlisted_seconds");
    double left = json_get_number(plan, "seconds") - core - unlisted;
    JSON_FOR (partition, json_get(copy, "partitions"))
        left -= count_every_call(partition);
    lay_out(pool, copy);
    cJSON *list = cJSON_AddArrayToObject(copy, "remainders");
    add_remainder(list, "(core)", "control flow, state and their copies", core);
    add_remainder(list, "(other shapes)", "steps compiled for earlier shapes", unlisted);
    add_remainder(list, "(between steps)", "launching, transfers and waiting", left);
    return copy;
}
