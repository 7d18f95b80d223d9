#include "media/model/properties.h"

#include "base/number.h"
#include "media/model/packed.h"
#include "media/utf8.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_SIZE = 1 << 16 };

static void delete_tree(void *tree)
{
    cJSON_Delete(tree);
}

plait_status tree_adopt(arena *pool, cJSON *tree, plait_error *err)
{
    return arena_adopt(pool, tree, delete_tree, err);
}

const cJSON *property(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const char *property_text(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(property(object, key));
    return text ? text : "";
}

size_t property_size(const cJSON *object, const char *key, int index)
{
    const double size = cJSON_GetNumberValue(cJSON_GetArrayItem(property(object, key), index));
    return size >= 1 && size <= MAX_SIZE ? (size_t)size : 0;
}

/* Like the next two, copies one token of Python as JSON, and moves both pointers past it. */
static void copy_escape(const char **from, char **to)
{
    const char letter = (*from)[1];
    const size_t digits = letter == 'x' ? 2 : letter == 'U' ? 8 : 0;
    *from += 2;
    if (digits && strnlen(*from, digits) == digits) {
        char hex[9] = { 0 };
        const uint32_t code = (uint32_t)strtoul(memcpy(hex, *from, digits), NULL, 16);
        *to += code < 0x80 ? (size_t)sprintf(*to, "\\u%04x", code) : utf8_write(code, *to);
        *from += digits;
    } else {
        *to += sprintf(*to, letter == '\'' ? "%c" : "\\%c", letter);
    }
}

static void copy_string(const char **from, char **to)
{
    const char quote = *(*from)++;
    *(*to)++ = '"';
    while (**from && **from != quote) {
        if (**from == '\\' && (*from)[1]) {
            copy_escape(from, to);
            continue;
        }
        if (**from == '"')
            *(*to)++ = '\\';
        *(*to)++ = *(*from)++;
    }
    *from += **from == quote;
    *(*to)++ = '"';
}

static void copy_word(const char **from, char **to)
{
    static const char *const constants[][2] = { { "True", "true" },
                                                { "False", "false" },
                                                { "None", "null" } };
    const char *word = *from;
    while (isalnum((uint8_t) * *from))
        ++*from;
    const int length = (int)(*from - word);
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (strncmp(word, constants[i][0], strlen(constants[i][0])) == 0) {
            *to = stpcpy(*to, constants[i][1]);
            return;
        }
    const bool is_key = **from == ':';
    *to += sprintf(*to, is_key ? "\"%.*s\"" : "%.*s", length, word);
}

/* JSON, or a value as Python prints it. `*tree` is NULL if it is neither, and else the caller's. */
static plait_status parse_literal(arena *pool, const char *text, cJSON **tree, plait_error *err)
{
    if ((*tree = cJSON_ParseWithOpts(text, NULL, true)))
        return PLAIT_OK;
    char *json;
    ARENA_NEW(pool, json, 2 * strlen(text) + sizeof "\"\"", err); /* No token more than doubles. */
    for (char *to = json; *text;) {
        if (*text == '\'' || *text == '"') {
            copy_string(&text, &to);
        } else if (isalnum((uint8_t)*text)) {
            copy_word(&text, &to);
        } else {
            *to++ = *text == '(' ? '[' : *text == ')' ? ']' : *text;
            text++;
        }
    }
    *tree = cJSON_ParseWithOpts(json, NULL, true);
    return PLAIT_OK;
}

static plait_status from_metadata(arena *pool, const plait_model *model, cJSON **tree,
                                  plait_error *err)
{
    static const char *const keys[] = { "names",  "task",    "head",      "imgsz",
                                        "stride", "end2end", "kpt_shape", "args" };
    if (!(*tree = cJSON_CreateObject()))
        return out_of_memory(err);
    PLAIT_TRY(tree_adopt(pool, *tree, err));
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        size_t bytes;
        const char *stored = plait_model_metadata(model, keys[i], &bytes);
        if (!stored)
            continue;
        const char *text = arena_format(pool, "%.*s", (int)MIN(bytes, (size_t)INT32_MAX), stored);
        cJSON *value;
        if (!text)
            return out_of_memory(err);
        PLAIT_TRY(parse_literal(pool, text, &value, err));
        if (!cJSON_AddItemToObjectCS(*tree, keys[i], value ? value : cJSON_CreateString(text)))
            return out_of_memory(err);
    }
    return PLAIT_OK;
}

/* Releases have named it metadata.json, temp_meta.txt and meta.txt. */
static plait_status from_packed_file(arena *pool, const plait_model *model, cJSON **tree,
                                     plait_error *err)
{
    span content;
    *tree = NULL;
    PLAIT_TRY(packed_file(pool, model, "meta", true, &content, err));
    if (!content.data)
        return PLAIT_OK;
    const char *text = arena_format(pool, "%.*s", (int)content.bytes, (const char *)content.data);
    if (!text)
        return out_of_memory(err);
    PLAIT_TRY(parse_literal(pool, text, tree, err));
    return tree_adopt(pool, *tree, err);
}

plait_status properties_read(arena *pool, const plait_model *model, const cJSON **properties,
                             plait_error *err)
{
    cJSON *tree;
    *properties = NULL;
    if (plait_model_metadata(model, "names", NULL))
        PLAIT_TRY(from_metadata(pool, model, &tree, err));
    else
        PLAIT_TRY(from_packed_file(pool, model, &tree, err));
    if (property(tree, "names") && property(tree, "stride"))
        *properties = tree;
    return PLAIT_OK;
}
