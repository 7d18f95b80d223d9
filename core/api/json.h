/* Building a report with cJSON. Running out of memory is remembered and reported at the end, so
 * every function here takes a NULL parent. `key` is a literal, or NULL within an array. */
#ifndef API_JSON_H
#define API_JSON_H

#include "base/float_mode.h"

#include <plait/error.h>

#include <cjson/cJSON.h>

typedef struct json_document {
    bool failed;
    float_mode callers;
} json_document;

typedef struct json {
    cJSON *item;
    json_document *document;
} json;

/* `document` must last until json_finish. Till then, the floating-point mode is plait's. */
json json_begin(json_document *document);
/* Frees the document. Unless `status` is a failure, which is passed on, it prints it first. */
plait_status json_finish(json root, plait_status status, char **text, plait_error *err);

json json_object(json parent, const char *key);
json json_array(json parent, const char *key);
void json_bool(json parent, const char *key, bool value);
/* Null if it is not finite. */
void json_number(json parent, const char *key, double value);
/* Null if it is negative. */
void json_index(json parent, const char *key, int64_t value);
/* Null for NULL. Bytes that are not UTF-8 become question marks. */
void json_string(json parent, const char *key, const char *value);
void json_integers(json parent, const char *key, const int32_t *values, size_t count);
void json_hash(json parent, const char *key, uint64_t hash);

#endif
