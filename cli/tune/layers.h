/* A model as the layers whose precision can be chosen. A layer is a step of the plan in 16 bits, so
 * that no rule parts operators that a backend fuses. */
#ifndef CLI_TUNE_LAYERS_H
#define CLI_TUNE_LAYERS_H

#include "job.h"

typedef struct subgraph_layers {
    size_t node_count;
    size_t *layer_of; /* By node: a layer's number plus one, or 0 if no step lists it. */
} subgraph_layers;

/* They are numbered in the order that they run. */
typedef struct layer_list {
    size_t count, subgraph_count;
    subgraph_layers *subgraphs;
} layer_list;

layer_list layers_find(const job *work, const cJSON *fast_plan);
/* Each layer's seconds in a profiled plan. */
double *layers_seconds(arena *pool, const layer_list *layers, const cJSON *plan);

/* The setting for a stretch of nodes, such as "nodes.1/12-20". */
const char *node_rule_key(arena *pool, size_t subgraph, size_t first, size_t last);
/* The keys of the rules that keep in fp32 all layers but those that are `fast`, and the model's
 * other signatures, whose error is not measured. Without `layers`, only the latter. */
cJSON *layers_rule_keys(const job *work, const layer_list *layers, const bool *fast);

#endif
