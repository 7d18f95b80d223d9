#include "show/plan.h"
#include "show/table.h"

enum { MAX_LISTED_STEPS = 100, MAX_DETAILED_PARTITIONS = 12, MAX_LISTED_PARTITIONS = 40 };
enum { NAME_WIDTH = 48, NODES_WIDTH = 24, MAX_RANGES_WIDTH = 180 };

typedef struct plan_view {
    arena *pool;
    const cJSON *plan;
    const cJSON **nodes;
    size_t node_count;
    bool every_step, list_steps;
    FILE *stream;
} plan_view;

static const char *end_name(arena *pool, const cJSON *transfer, const char *end)
{
    const cJSON *partition = json_get(transfer, end);
    if (cJSON_IsNumber(partition))
        return FORMAT(pool, "partition %d", partition->valueint);
    return json_get_flag(transfer, "cut") ? "a cut" : "caller";
}

/* Each transfer is listed under the partition that receives it, or else the one that sends it. */
static cJSON **transfers_by_partition(const plan_view *view)
{
    const size_t count = json_get_count(view->plan, "partitions");
    cJSON **lists = NEW(view->pool, cJSON *, count);
    for (size_t i = 0; i < count; i++)
        lists[i] = json_own(view->pool, cJSON_CreateArray());
    JSON_FOR (transfer, json_get(view->plan, "transfers")) {
        const size_t at =
            json_get_size(transfer, cJSON_IsNumber(json_get(transfer, "to")) ? "to" : "from");
        if (at < count)
            cJSON_AddItemToArray(lists[at], cJSON_CreateObjectReference(transfer->child));
    }
    return lists;
}

static void add_transfers(const plan_view *view, const cJSON *transfers, bool incoming, table *rows)
{
    arena *pool = view->pool;
    JSON_FOR (transfer, transfers) {
        if (cJSON_IsNumber(json_get(transfer, "to")) != incoming)
            continue;
        table_heading(rows, FORMAT(pool, "  %s %s: '%s', %s, %s", incoming ? "from" : "to",
                                   end_name(pool, transfer, incoming ? "from" : "to"),
                                   shortened(pool, json_get_string(transfer, "tensor"), NAME_WIDTH),
                                   bytes_text(pool, json_get_number(transfer, "bytes")),
                                   json_get_flag(transfer, "copied") ? "copied" : "shared"));
    }
}

/* The type of the step's last node, where that is one of the plan's. */
static const char *result_type(const plan_view *view, const cJSON *partition, const cJSON *step)
{
    const cJSON *last = NULL;
    JSON_FOR (position, json_get(step, "nodes"))
        last = !last || position->valueint > last->valueint ? position : last;
    const cJSON *first_partition = json_first(json_get(view->plan, "partitions"));
    if (!last || (size_t)last->valueint >= view->node_count ||
        json_get_size(partition, "subgraph") != json_get_size(first_partition, "subgraph"))
        return "";
    return described_type(view->pool, view->nodes[last->valueint]);
}

static void add_steps(const plan_view *view, const cJSON *partition, table *rows)
{
    arena *pool = view->pool;
    JSON_FOR (step, json_get(partition, "steps")) {
        const char *ops = json_joined(pool, json_get(step, "ops"), " + ");
        if (strlen(ops) > NAME_WIDTH)
            ops = census_text(pool, json_get(step, "ops"));
        const char *name = json_get_string(step, "name");
        TABLE_ROW(rows, abridged(pool, nodes_text(pool, partition, step), NODES_WIDTH),
                  view->every_step ? ops : abridged(pool, ops, NAME_WIDTH),
                  result_type(view, partition, step), macs_text(pool, step), time_text(pool, step),
                  strcmp(name, ops) != 0 ? name : "");
    }
}

static const char *partition_census(arena *pool, const cJSON *partition)
{
    cJSON *names = json_own(pool, cJSON_CreateArray());
    JSON_FOR (step, json_get(partition, "steps"))
        JSON_FOR (op, json_get(step, "ops"))
            cJSON_AddItemToArray(names, cJSON_CreateString(op->valuestring));
    return census_text(pool, names);
}

static const char *received_text(arena *pool, const cJSON *transfers)
{
    double bytes = 0;
    JSON_FOR (transfer, transfers)
        bytes += cJSON_IsNumber(json_get(transfer, "to")) ? json_get_number(transfer, "bytes") : 0;
    return bytes_text(pool, bytes);
}

static void print_partition_rows(const plan_view *view)
{
    arena *pool = view->pool;
    const size_t count = json_get_count(view->plan, "partitions");
    const cJSON **partitions = json_items(pool, json_get(view->plan, "partitions"));
    cJSON **transfers = transfers_by_partition(view);
    table rows = table_new(pool, "rllrrrrl");
    table_heading(&rows, "");
    TABLE_ROW(&rows, "partition", "backend", "nodes", "kernels", "receives", "", "", "operators");
    for (size_t i = 0; i < count && i < MAX_LISTED_PARTITIONS; i++) {
        const cJSON *partition = partitions[i];
        TABLE_ROW(&rows, FORMAT(pool, "%zu", i), json_get_string(partition, "backend"),
                  abridged(pool, nodes_text(pool, partition, partition), NODES_WIDTH),
                  FORMAT(pool, "%zu", json_get_size(partition, "kernels")),
                  received_text(pool, transfers[i]), macs_text(pool, partition),
                  time_text(pool, partition),
                  abridged(pool, partition_census(pool, partition), NAME_WIDTH));
    }
    if (count > MAX_LISTED_PARTITIONS)
        table_heading(&rows, FORMAT(pool, "  and %zu more", count - MAX_LISTED_PARTITIONS));
    table_print(&rows, view->stream);
}

static void print_partitions(const plan_view *view)
{
    arena *pool = view->pool;
    cJSON **transfers = transfers_by_partition(view);
    table rows = table_new(pool, "lllrrl");
    size_t index = 0;
    JSON_FOR (partition, json_get(view->plan, "partitions")) {
        table_heading(&rows, "");
        table_heading(&rows,
                      FORMAT(pool, "Partition %zu on %s%s: nodes %s in %s%s%s", index,
                             json_get_string(partition, "backend"),
                             json_get_flag(partition, "fp16")
                                 ? FORMAT(pool, " (%s)", json_get_string(partition, "precision"))
                                 : "",
                             abridged(pool, nodes_text(pool, partition, partition), NODES_WIDTH),
                             counted(pool, json_get_size(partition, "kernels"), "kernel"),
                             clause(pool, macs_text(pool, partition)),
                             clause(pool, time_text(pool, partition))));
        add_transfers(view, transfers[index], true, &rows);
        if (view->list_steps)
            add_steps(view, partition, &rows);
        else
            table_wrapped(&rows, "  ", partition_census(pool, partition));
        add_transfers(view, transfers[index++], false, &rows);
    }
    table_print(&rows, view->stream);
}

static const char *home_of(const cJSON *node)
{
    const char *backend = json_get_string(node, "backend");
    if (*backend)
        return backend;
    return json_get_flag(node, "pending") ? "pending" : "folded";
}

/* Nodes that run in the same place for the same reason are told once. */
static void print_reasons(const plan_view *view)
{
    arena *pool = view->pool;
    cJSON *groups = json_own(pool, cJSON_CreateObject());
    JSON_FOR (node, json_get(view->plan, "nodes")) {
        const char *home = FORMAT(pool, "%s: ", home_of(node));
        const char *reason = json_get_string(node, "reason");
        const char *key = FORMAT(pool, "%s%s", strstr(reason, home) == reason ? "" : home, reason);
        cJSON *group = json_ensure(groups, key, cJSON_CreateObject);
        cJSON_AddItemToArray(json_ensure(group, "nodes", cJSON_CreateArray),
                             cJSON_CreateNumber(json_get_number(node, "index")));
        cJSON_AddItemToArray(json_ensure(group, "ops", cJSON_CreateArray),
                             cJSON_CreateString(json_get_string(node, "op")));
    }
    print_line(view->stream, "Why");
    JSON_FOR (group, groups) {
        const char *ranges = ranges_text(pool, json_get(group, "nodes"));
        print_wrapped(view->stream, "  ", group->string);
        print_wrapped(view->stream, "      ", census_text(pool, json_get(group, "ops")));
        print_wrapped(view->stream, "      at ",
                      view->every_step ? ranges : abridged(pool, ranges, MAX_RANGES_WIDTH));
    }
}

static void print_backends(const plan_view *view)
{
    arena *pool = view->pool;
    cJSON *totals = json_own(pool, cJSON_CreateObject());
    table rows = table_new(pool, "lrrrl");
    JSON_FOR (partition, json_get(view->plan, "partitions")) {
        cJSON *total =
            json_ensure(totals, json_get_string(partition, "backend"), cJSON_CreateObject);
        json_accumulate(total, "nodes", (double)json_get_count(partition, "nodes"));
        json_accumulate(total, "kernels", json_get_number(partition, "kernels"));
        json_accumulate(total, "macs", json_get_number(partition, "macs"));
        if (!json_get(total, "device"))
            cJSON_AddStringToObject(total, "device", json_get_string(partition, "device"));
    }
    JSON_FOR (total, totals)
        TABLE_ROW(&rows, total->string, counted(pool, json_get_size(total, "nodes"), "operator"),
                  counted(pool, json_get_size(total, "kernels"), "kernel"), macs_text(pool, total),
                  json_get_string(total, "device"));
    table_print(&rows, view->stream);
}

void plan_print_text(arena *pool, const cJSON *plan, bool every_step, FILE *stream)
{
    size_t steps = 0;
    JSON_FOR (partition, json_get(plan, "partitions"))
        steps += json_get_count(partition, "steps");
    const plan_view view = { .pool = pool,
                             .plan = plan,
                             .nodes = json_items(pool, json_get(plan, "nodes")),
                             .node_count = json_get_count(plan, "nodes"),
                             .every_step = every_step,
                             .list_steps = every_step || steps <= MAX_LISTED_STEPS,
                             .stream = stream };
    print_line(stream, "%s in %s, arena %s, %s%s", counted(pool, view.node_count, "operator"),
               counted(pool, json_get_count(plan, "partitions"), "partition"),
               bytes_text(pool, json_get_number(plan, "arena_bytes")),
               counted(pool, json_get_size(plan, "threads"), "thread"),
               clause(pool, time_text(pool, plan)));
    print_backends(&view);
    JSON_FOR (rest, json_get(plan_account(pool, plan), "remainders"))
        print_line(stream, "  %s %s: %s", json_get_string(rest, "name"), time_text(pool, rest),
                   json_get_string(rest, "meaning"));
    const bool many = json_get_count(plan, "partitions") > MAX_DETAILED_PARTITIONS;
    (many && !view.list_steps ? print_partition_rows : print_partitions)(&view);
    if (!view.list_steps)
        fprintf(stream, "\n--verbose lists all %zu steps, and every transfer.\n", steps);
    fputc('\n', stream);
    print_reasons(&view);
    JSON_FOR (warning, json_get(plan, "warnings"))
        print_wrapped(stream, "Warning: ", warning->valuestring);
}
