#include "tune/layers.h"

static size_t count_nodes(const plait_model *model, size_t subgraph)
{
    const int32_t *in, *out;
    size_t count = 0, in_count, out_count;
    while (plait_model_operator(model, subgraph, count, &in, &in_count, &out, &out_count))
        count++;
    return count;
}

/* A node that several steps list belongs to the first. */
static void add_step(layer_list *layers, size_t *layer_of, const cJSON *step)
{
    bool is_new = false;
    JSON_FOR (position, json_get(step, "nodes")) {
        if (layer_of[position->valueint])
            continue;
        layer_of[position->valueint] = layers->count + 1;
        is_new = true;
    }
    layers->count += is_new;
}

static size_t *layers_in(const layer_list *layers, const cJSON *partition)
{
    return layers->subgraphs[json_get_size(partition, "subgraph")].layer_of;
}

layer_list layers_find(const job *work, const cJSON *fast_plan)
{
    layer_list layers = { .subgraph_count = plait_model_subgraph_count(work->model) };
    layers.subgraphs = NEW(work->pool, subgraph_layers, layers.subgraph_count);
    for (size_t i = 0; i < layers.subgraph_count; i++) {
        const size_t count = count_nodes(work->model, i);
        layers.subgraphs[i] = (subgraph_layers){ count, NEW(work->pool, size_t, count) };
    }
    JSON_FOR (partition, json_get(fast_plan, "partitions"))
        if (json_get_flag(partition, "fp16"))
            JSON_FOR (step, json_get(partition, "steps"))
                add_step(&layers, layers_in(&layers, partition), step);
    return layers;
}

static void spread_step(const size_t *layer_of, const cJSON *step, double *seconds)
{
    JSON_FOR (position, json_get(step, "nodes"))
        if (layer_of[position->valueint])
            seconds[layer_of[position->valueint] - 1] +=
                json_get_number(step, "seconds") / (double)json_get_count(step, "nodes");
}

double *layers_seconds(arena *pool, const layer_list *layers, const cJSON *plan)
{
    double *seconds = NEW(pool, double, layers->count);
    JSON_FOR (partition, json_get(plan, "partitions"))
        JSON_FOR (step, json_get(partition, "steps"))
            spread_step(layers_in(layers, partition), step, seconds);
    return seconds;
}

const char *node_rule_key(arena *pool, size_t subgraph, size_t first, size_t last)
{
    return FORMAT(pool, "nodes.%s%zu%s", subgraph ? FORMAT(pool, "%zu/", subgraph) : "", first,
                  last > first ? FORMAT(pool, "-%zu", last) : "");
}

static void add_key(arena *pool, size_t subgraph, size_t first, size_t last, cJSON *keys)
{
    cJSON_AddItemToArray(keys, cJSON_CreateString(node_rule_key(pool, subgraph, first, last)));
}

/* A node of no layer, such as a folded one, does not end a stretch. */
static void add_stretches(arena *pool, const layer_list *layers, size_t subgraph, const bool *fast,
                          cJSON *keys)
{
    const size_t count = layers->subgraphs[subgraph].node_count;
    const size_t *layer_of = layers->subgraphs[subgraph].layer_of;
    size_t first = count, last = count;
    for (size_t i = 0; i <= count; i++) {
        if (i < count && !layer_of[i])
            continue;
        if (i < count && !fast[layer_of[i] - 1]) {
            first = first < count ? first : i;
            last = i;
        } else if (first < count) {
            add_key(pool, subgraph, first, last, keys);
            first = count;
        }
    }
}

static bool is_other_signature(const job *work, size_t subgraph)
{
    const char *chosen = work->given->signature;
    bool is_entry = subgraph == 0, is_chosen = subgraph == 0 && !chosen;
    for (size_t i = 0; i < plait_model_signature_count(work->model); i++) {
        if (plait_model_signature_subgraph(work->model, i) != subgraph)
            continue;
        is_entry = true;
        is_chosen |= chosen && strcmp(plait_model_signature_key(work->model, i), chosen) == 0;
    }
    return is_entry && !is_chosen;
}

cJSON *layers_rule_keys(const job *work, const layer_list *layers, const bool *fast)
{
    cJSON *keys = json_own(work->pool, cJSON_CreateArray());
    for (size_t i = 0; i < plait_model_subgraph_count(work->model); i++) {
        if (is_other_signature(work, i) && count_nodes(work->model, i))
            add_key(work->pool, i, 0, count_nodes(work->model, i) - 1, keys);
        else if (layers)
            add_stretches(work->pool, layers, i, fast, keys);
    }
    return keys;
}
