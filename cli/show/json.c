#include "show/json.h"

#include <stdlib.h>

static void *allocate(size_t bytes)
{
    return must(malloc(bytes));
}

void json_setup(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){ .malloc_fn = allocate, .free_fn = free });
}

static void delete_tree(void *tree)
{
    cJSON_Delete(tree);
}

cJSON *json_own(arena *pool, cJSON *tree)
{
    return must(arena_adopt(pool, tree, delete_tree, NULL) == PLAIT_OK ? tree : NULL);
}

plait_status json_take(arena *pool, char *text, cJSON **tree, plait_error *err)
{
    *tree = cJSON_Parse(text);
    free(text);
    if (!*tree)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the library's report is not JSON");
    json_own(pool, *tree);
    return PLAIT_OK;
}

cJSON *json_append(cJSON *list)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(list, object);
    return object;
}

void json_accumulate(cJSON *object, const char *key, double amount)
{
    cJSON *total = json_get(object, key);
    if (total)
        cJSON_SetNumberHelper(total, total->valuedouble + amount);
    else
        cJSON_AddNumberToObject(object, key, amount);
}

cJSON *json_ensure(cJSON *object, const char *key, cJSON *(*create)(void))
{
    if (!json_get(object, key))
        cJSON_AddItemToObject(object, key, create());
    return json_get(object, key);
}

cJSON *json_get(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const char *json_get_string(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(json_get(object, key));
    return text ? text : "";
}

double json_get_number(const cJSON *object, const char *key)
{
    const cJSON *member = json_get(object, key);
    return cJSON_IsNumber(member) ? member->valuedouble : 0;
}

size_t json_get_size(const cJSON *object, const char *key)
{
    const double number = json_get_number(object, key);
    return number > 0 && number < (double)PTRDIFF_MAX ? (size_t)number : 0;
}

bool json_get_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_get(object, key));
}

size_t json_get_count(const cJSON *object, const char *key)
{
    return (size_t)cJSON_GetArraySize(json_get(object, key));
}

const cJSON *json_first(const cJSON *list)
{
    return list ? list->child : NULL;
}

const char *json_joined(arena *pool, const cJSON *list, const char *separator)
{
    text_buffer buffer;
    FILE *stream = buffer_begin(&buffer);
    JSON_FOR (item, list) {
        fputs(item == list->child ? "" : separator, stream);
        if (cJSON_IsString(item))
            fputs(item->valuestring, stream);
        else
            fprintf(stream, item->valuedouble == item->valueint ? "%.0f" : "%.7g",
                    item->valuedouble);
    }
    return buffer_end(&buffer, pool);
}

const cJSON **json_items(arena *pool, const cJSON *list)
{
    const cJSON **items = NEW(pool, const cJSON *, (size_t)cJSON_GetArraySize(list));
    size_t count = 0;
    JSON_FOR (item, list)
        items[count++] = item;
    return items;
}

/* Frees `text`. */
static void print_safely(FILE *stream, char *text)
{
    /* cJSON has escaped the ASCII controls in strings, so those that remain are its layout. All
     * else that is replaced here can stand only in a string. */
    for (size_t at = 0, length = strlen(text), taken; at < length; at += taken) {
        int32_t code;
        taken = utf8_read(text + at, length - at, &code);
        if (code == NOT_UTF8)
            fputs("\\ufffd", stream);
        else if (code == '<' || (code > ' ' && is_control(code)))
            fprintf(stream, "\\u%04x", (unsigned)code);
        else
            fwrite(text + at, 1, taken, stream);
    }
    fputc('\n', stream);
    free(text);
}

void json_print(FILE *stream, const cJSON *tree)
{
    print_safely(stream, must(cJSON_Print(tree)));
}

void json_print_line(FILE *stream, const cJSON *tree)
{
    print_safely(stream, must(cJSON_PrintUnformatted(tree)));
}

const char *json_text(arena *pool, const cJSON *tree)
{
    text_buffer buffer;
    json_print(buffer_begin(&buffer), tree);
    return buffer_end(&buffer, pool);
}
