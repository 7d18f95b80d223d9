#include "show/wording.h"

#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    const int a = (*(const cJSON *const *)left)->valueint;
    const int b = (*(const cJSON *const *)right)->valueint;
    return (a > b) - (a < b);
}

const char *ranges_text(arena *pool, const cJSON *positions)
{
    const size_t count = (size_t)cJSON_GetArraySize(positions);
    const cJSON **sorted = json_items(pool, positions);
    qsort((void *)sorted, count, sizeof(const cJSON *), ascending);
    text_buffer buffer;
    FILE *stream = buffer_begin(&buffer);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && sorted[last + 1]->valueint <= sorted[last]->valueint + 1)
            last++;
        fprintf(stream, "%s%d", first ? ", " : "", sorted[first]->valueint);
        if (sorted[last]->valueint > sorted[first]->valueint)
            fprintf(stream, "-%d", sorted[last]->valueint);
    }
    return buffer_end(&buffer, pool);
}

const char *abridged(arena *pool, const char *list, size_t limit)
{
    const char *last = strrchr(list, ','), *cut = strchr(list, ',');
    if (strlen(list) <= limit || cut == last)
        return list;
    const size_t tail = strlen(", ...") + strlen(last);
    for (const char *next = cut; next < last && (size_t)(next - list) + tail <= limit;
         next = strchr(next + 1, ','))
        cut = next;
    return FORMAT(pool, "%.*s, ...%s", (int)(cut - list), list, last);
}

const char *census_text(arena *pool, const cJSON *names)
{
    cJSON *counts = json_own(pool, cJSON_CreateObject());
    JSON_FOR (name, names)
        json_accumulate(counts, name->valuestring, 1);
    text_buffer buffer;
    FILE *stream = buffer_begin(&buffer);
    JSON_FOR (count, counts) {
        fprintf(stream, "%s%s", separator_for(stream, ", "), count->string);
        if (count->valueint > 1)
            fprintf(stream, " x%d", count->valueint);
    }
    return buffer_end(&buffer, pool);
}

const char *described_type(arena *pool, const cJSON *tensor)
{
    if (!cJSON_IsArray(json_get(tensor, "shape")))
        return json_get_string(tensor, "dtype");
    return FORMAT(pool, "%s [%s]", json_get_string(tensor, "dtype"),
                  json_joined(pool, json_get(tensor, "shape"), ", "));
}

const char *nodes_text(arena *pool, const cJSON *partition, const cJSON *item)
{
    const size_t subgraph = json_get_size(partition, "subgraph");
    const char *ranges = ranges_text(pool, json_get(item, "nodes"));
    return subgraph && *ranges ? FORMAT(pool, "%zu/%s", subgraph, ranges) : ranges;
}

const char *macs_text(arena *pool, const cJSON *item)
{
    const double macs = json_get_number(item, "macs");
    return macs > 0 ? FORMAT(pool, macs < 1000 ? "%s MAC" : "%sMAC", amount_text(pool, macs)) : "";
}

const char *time_text(arena *pool, const cJSON *item)
{
    if (!cJSON_IsNumber(json_get(item, "seconds")))
        return "";
    return milliseconds_text(pool, json_get_number(item, "seconds") * 1e3);
}

const char *clause(arena *pool, const char *text)
{
    return *text ? FORMAT(pool, ", %s", text) : "";
}
