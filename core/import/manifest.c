#include "import/manifest.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <pthread.h>

enum { MAX_MANIFEST_BYTES = 1 << 20, MAX_MODELS = 256 };

static void delete_json(void *json)
{
    cJSON_Delete(json);
}

static int line_of(const char *text, const char *at)
{
    int line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

static size_t string_length(const char *text)
{
    size_t length = 1;
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == '"');
}

/* 0 if no comment begins here. One that is never closed runs to the end. */
static size_t comment_length(const char *text)
{
    if (text[0] != '/' || (text[1] != '/' && text[1] != '*'))
        return 0;
    if (text[1] == '/')
        return strcspn(text, "\n");
    const char *close = strstr(text + 2, "*/");
    return close ? (size_t)(close + 2 - text) : strlen(text);
}

/* onert's parser allows comments, and a comma after the last item. Spaces take their place. */
static void blank_extras(char *text)
{
    char *comma = NULL;
    for (char *at = text; *at; at += *at == '"' ? string_length(at) : 1) {
        for (size_t i = 0, length = comment_length(at); i < length; i++)
            at[i] = at[i] == '\n' ? '\n' : ' ';
        if (comma && (*at == ']' || *at == '}'))
            *comma = ' ';
        if (!strchr(" \t\r\n", *at))
            comma = *at == ',' ? at : NULL;
    }
}

static plait_status parse_json(importer *self, const ir_blob *text, const cJSON **root)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Each parse writes a cJSON global. */
    if (text->bytes > MAX_MANIFEST_BYTES)
        return plait_fail(self->err, PLAIT_OVER_LIMIT, "it is over %d bytes", MAX_MANIFEST_BYTES);
    if (!text->bytes)
        return BAD_MODEL(self->err, "the file is empty");
    char *plain;
    IMPORT_NEW(self, plain, text->bytes + 1);
    blank_extras(memcpy(plain, text->data, text->bytes));
    const char *end = plain;
    (void)pthread_mutex_lock(&lock);
    errno = 0;
    cJSON *json = cJSON_ParseWithLengthOpts(plain, text->bytes, &end, false);
    const bool no_memory = errno == ENOMEM;
    (void)pthread_mutex_unlock(&lock);
    if (!json && no_memory)
        return out_of_memory(self->err);
    if (!json)
        return BAD_MODEL(self->err,
                         "it is not valid JSON in UTF-8, near line %d; look for a missing comma, "
                         "quote or bracket",
                         line_of(plain, end));
    *root = json;
    return arena_adopt(self->pool, json, delete_json, self->err);
}

/* An absent list is NULL, which cJSON takes for an empty one. */
static plait_status find_list(importer *self, const cJSON *object, const char *key,
                              const cJSON **list)
{
    *list = cJSON_GetObjectItemCaseSensitive(object, key);
    if (*list && !cJSON_IsArray(*list))
        return BAD_MODEL(self->err, "'%s' must be an array", key);
    return PLAIT_OK;
}

static plait_status find_strings(importer *self, const cJSON *object, const char *key,
                                 const cJSON **list)
{
    PLAIT_TRY(find_list(self, object, key, list));
    for (const cJSON *item = *list ? (*list)->child : NULL; item; item = item->next)
        if (!cJSON_IsString(item))
            return BAD_MODEL(self->err, "'%s' must hold strings", key);
    return PLAIT_OK;
}

static plait_status read_models(importer *self, const cJSON *root, manifest *result)
{
    const cJSON *list;
    PLAIT_TRY(find_strings(self, root, "models", &list));
    const int count = cJSON_GetArraySize(list);
    if (count < 1 || count > MAX_MODELS)
        return BAD_MODEL(self->err, "'models' must list from 1 to %d files", MAX_MODELS);
    IMPORT_NEW(self, result->models, count);
    for (const cJSON *item = list->child; item; item = item->next)
        result->models[result->model_count++] = item->valuestring;
    return PLAIT_OK;
}

static plait_status read_config(importer *self, const cJSON *root, manifest *result)
{
    const cJSON *list;
    PLAIT_TRY(find_strings(self, root, "configs", &list));
    if (!list || !list->child)
        return PLAIT_OK;
    result->config = arena_format(self->pool, "metadata/%s", list->child->valuestring);
    return result->config ? PLAIT_OK : out_of_memory(self->err);
}

static plait_status read_port(importer *self, const cJSON *item, const manifest *package,
                              manifest_port *port)
{
    const char *text = cJSON_IsString(item) ? item->valuestring : "";
    int subgraph = 0, length = 0;
    /* The widths keep each number inside an int. */
    if (sscanf(text, "%9d :%9d :%9d %n", &port->model, &subgraph, &port->position, // NOLINT
               &length) != 3 ||
        text[length] || port->model < 0 || port->position < 0)
        return BAD_MODEL(self->err, "'%.64s' is not of the form \"model:subgraph:position\"", text);
    if (port->model >= package->model_count)
        return BAD_MODEL(self->err, "'%.64s' refers to model %d, but the package has %d", text,
                         port->model, package->model_count);
    if (subgraph)
        return BAD_MODEL(self->err, "'%.64s' must refer to subgraph 0", text);
    return PLAIT_OK;
}

static plait_status read_ports(importer *self, const cJSON *object, const char *key,
                               const manifest *package, manifest_ports *ports)
{
    const cJSON *list;
    PLAIT_TRY(find_strings(self, object, key, &list));
    IMPORT_NEW(self, ports->at, cJSON_GetArraySize(list));
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next)
        if (read_port(self, item, package, &ports->at[ports->count++]) != PLAIT_OK)
            return plait_context(self->err, "in '%s'", key);
    return PLAIT_OK;
}

static plait_status read_connection(importer *self, const cJSON *object, const manifest *package,
                                    manifest_connection *connection)
{
    const cJSON *from = cJSON_GetObjectItemCaseSensitive(object, "from");
    if (read_port(self, from, package, &connection->from) != PLAIT_OK)
        return plait_context(self->err, "in 'from'");
    PLAIT_TRY(read_ports(self, object, "to", package, &connection->to));
    for (int32_t i = 0; i < connection->to.count; i++)
        if (connection->to.at[i].model <= connection->from.model)
            return BAD_MODEL(self->err, "it must lead to a later model, not from %d to %d",
                             connection->from.model, connection->to.at[i].model);
    return PLAIT_OK;
}

static plait_status read_connections(importer *self, const cJSON *root, manifest *result)
{
    const cJSON *list;
    PLAIT_TRY(find_list(self, root, "model-connect", &list));
    IMPORT_NEW(self, result->connections, cJSON_GetArraySize(list));
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        const int32_t index = result->connection_count++;
        if (read_connection(self, item, result, &result->connections[index]) != PLAIT_OK)
            return plait_context(self->err, "entry %d of 'model-connect'", index);
    }
    return PLAIT_OK;
}

plait_status manifest_parse(importer *self, const ir_blob *text, manifest *result)
{
    const cJSON *root = NULL;
    *result = (manifest){ 0 };
    import_allow(self, text->bytes);
    PLAIT_TRY(parse_json(self, text, &root));
    PLAIT_TRY(read_models(self, root, result));
    PLAIT_TRY(read_config(self, root, result));
    PLAIT_TRY(read_ports(self, root, "pkg-inputs", result, &result->inputs));
    PLAIT_TRY(read_ports(self, root, "pkg-outputs", result, &result->outputs));
    return read_connections(self, root, result);
}
