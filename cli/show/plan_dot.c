#include "base/number.h"
#include "show/plan.h"

/* Light, so that black text reads on them. Backends take them in order of first appearance. */
static const char *const colours[] = { "#cfe3f7", "#fbdcc2", "#cdebd3", "#e5d8f3", "#f8efb9" };

/* Inside quotes, Graphviz still reads backslash escapes and HTML entities. */
static const char *escaped(arena *pool, const char *text)
{
    text_buffer buffer;
    FILE *stream = buffer_begin(&buffer);
    for (text = printable(pool, text); *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', stream);
        fputc(*text, stream);
        if (*text == '&')
            fputs("amp;", stream);
    }
    return buffer_end(&buffer, pool);
}

static void print_node(arena *pool, const cJSON *node, FILE *stream)
{
    const size_t index = json_get_size(node, "index");
    fprintf(stream, "  n%zu [label=\"%zu %s\\n%s\", tooltip=\"%s: %s\"%s];\n", index, index,
            escaped(pool, json_get_string(node, "op")), described_type(pool, node),
            escaped(pool, json_get_string(node, "name")),
            escaped(pool, json_get_string(node, "reason")),
            *json_get_string(node, "backend") ? "" : ", style=dashed");
}

/* An edge between partitions is bold. */
static void print_edges(const cJSON *const *nodes, size_t count, const cJSON *node, FILE *stream)
{
    JSON_FOR (from, json_get(node, "from")) {
        if ((size_t)from->valueint >= count)
            continue;
        const cJSON *source = json_get(nodes[from->valueint], "partition");
        const bool crosses =
            cJSON_IsNumber(source) && !cJSON_Compare(source, json_get(node, "partition"), true);
        fprintf(stream, "  n%d -> n%zu%s;\n", from->valueint, json_get_size(node, "index"),
                crosses ? " [style=bold]" : "");
    }
}

static void print_clusters(arena *pool, const cJSON *plan, FILE *stream)
{
    const cJSON *partitions = json_get(plan, "partitions");
    cJSON *order = json_own(pool, cJSON_CreateObject());
    size_t index = 0;
    for (const cJSON *partition = json_first(partitions); partition;
         partition = partition->next, index++) {
        const char *backend = json_get_string(partition, "backend");
        if (json_get_size(partition, "subgraph") != json_get_size(partitions->child, "subgraph"))
            continue;
        if (!json_get(order, backend))
            cJSON_AddNumberToObject(order, backend, cJSON_GetArraySize(order));
        fprintf(stream, "  subgraph cluster_%zu {\n    label=\"partition %zu on %s\"; ", index,
                index, escaped(pool, backend));
        fprintf(stream, "style=filled; color=\"%s\";\n   ",
                colours[json_get_size(order, backend) % COUNT_OF(colours)]);
        JSON_FOR (position, json_get(partition, "nodes"))
            fprintf(stream, " n%d;", position->valueint);
        fputs("\n  }\n", stream);
    }
}

void plan_print_dot(arena *pool, const cJSON *plan, FILE *stream)
{
    const cJSON **nodes = json_items(pool, json_get(plan, "nodes"));
    const size_t count = json_get_count(plan, "nodes");
    fputs("digraph plan {\n  fontname=sans;\n"
          "  node [shape=box, style=filled, fillcolor=white, fontname=sans, fontsize=10];\n",
          stream);
    for (size_t i = 0; i < count; i++)
        print_node(pool, nodes[i], stream);
    for (size_t i = 0; i < count; i++)
        print_edges(nodes, count, nodes[i], stream);
    print_clusters(pool, plan, stream);
    fputs("}\n", stream);
}
