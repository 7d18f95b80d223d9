/* Reports are cJSON trees: a command builds one, then prints it as JSON or as text. */
#ifndef CLI_SHOW_JSON_H
#define CLI_SHOW_JSON_H

#include "show/text.h"

#include <cjson/cJSON.h>

#define JSON_FOR(item, list) \
    for (const cJSON *(item) = json_first(list); (item); (item) = (item)->next)

/* From here on cJSON allocates through must(), so building a report needs no checks. */
void json_setup(void);

/* Gives `tree` to `pool` and returns it. */
cJSON *json_own(arena *pool, cJSON *tree);
/* Parses a report from the library, and frees `text`. */
plait_status json_take(arena *pool, char *text, cJSON **tree, plait_error *err);
/* Appends an empty object to `list`. */
cJSON *json_append(cJSON *list);
/* Adds to a number in `object`, which starts at 0. */
void json_accumulate(cJSON *object, const char *key, double amount);
/* The member `key`, which `create` makes if it is missing. */
cJSON *json_ensure(cJSON *object, const char *key, cJSON *(*create)(void));

/* A member that is missing, or of another type, reads as NULL, "", 0 or false. */
cJSON *json_get(const cJSON *object, const char *key);
const char *json_get_string(const cJSON *object, const char *key);
double json_get_number(const cJSON *object, const char *key);
size_t json_get_size(const cJSON *object, const char *key);
bool json_get_flag(const cJSON *object, const char *key);
size_t json_get_count(const cJSON *object, const char *key);
const cJSON *json_first(const cJSON *list);

/* A list's strings and numbers with `separator` between them. */
const char *json_joined(arena *pool, const cJSON *list, const char *separator);
/* A list's items in an array, since cJSON finds one by walking. */
const cJSON **json_items(arena *pool, const cJSON *list);

/* Always valid UTF-8, and safe on a terminal and inside an HTML script element. */
void json_print(FILE *stream, const cJSON *tree);
/* On one line, as JSON Lines has it. */
void json_print_line(FILE *stream, const cJSON *tree);
const char *json_text(arena *pool, const cJSON *tree);

#endif
