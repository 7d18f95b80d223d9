#include "api/json.h"

#include "base/arena.h"

#include <inttypes.h>
#include <stdlib.h>

json json_begin(json_document *document)
{
    cJSON *root = cJSON_CreateObject();
    *document = (json_document){ !root, float_mode_enter() };
    return (json){ root, document };
}

plait_status json_finish(json root, plait_status status, char **text, plait_error *err)
{
    /* The copy is because the host program may have given cJSON another allocator. */
    char *printed = status || root.document->failed ? NULL : cJSON_PrintUnformatted(root.item);
    *text = printed ? strdup(printed) : NULL;
    cJSON_free(printed);
    cJSON_Delete(root.item);
    float_mode_leave(root.document->callers);
    return status || *text ? status : out_of_memory(err);
}

static json attach(json parent, const char *key, cJSON *item)
{
    if (key ? cJSON_AddItemToObjectCS(parent.item, key, item)
            : cJSON_AddItemToArray(parent.item, item))
        return (json){ item, parent.document };
    cJSON_Delete(item);
    parent.document->failed = true;
    return (json){ NULL, parent.document };
}

json json_object(json parent, const char *key)
{
    return attach(parent, key, cJSON_CreateObject());
}

json json_array(json parent, const char *key)
{
    return attach(parent, key, cJSON_CreateArray());
}

void json_bool(json parent, const char *key, bool value)
{
    (void)attach(parent, key, cJSON_CreateBool(value));
}

void json_number(json parent, const char *key, double value)
{
    (void)attach(parent, key, cJSON_CreateNumber(value));
}

void json_index(json parent, const char *key, int64_t value)
{
    (void)attach(parent, key, value < 0 ? cJSON_CreateNull() : cJSON_CreateNumber((double)value));
}

/* The length of the UTF-8 sequence that begins here, or 0 if it is malformed. */
static size_t sequence_length(const unsigned char *text)
{
    if (text[0] < 0x80)
        return 1;
    const size_t length =
        text[0] < 0xc2 || text[0] > 0xf4 ? 0 : 2U + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    const unsigned low = text[0] == 0xe0 ? 0xa0 : text[0] == 0xf0 ? 0x90 : 0x80;
    const unsigned high = text[0] == 0xed ? 0x9f : text[0] == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++)
        if (text[i] < (i == 1 ? low : 0x80) || text[i] > (i == 1 ? high : 0xbf))
            return 0;
    return length;
}

void json_string(json parent, const char *key, const char *value)
{
    cJSON *item = attach(parent, key, value ? cJSON_CreateString(value) : cJSON_CreateNull()).item;
    unsigned char *text = item ? (unsigned char *)item->valuestring : NULL;
    while (text && *text) {
        if (!sequence_length(text))
            *text = '?';
        text += sequence_length(text);
    }
}

void json_integers(json parent, const char *key, const int32_t *values, size_t count)
{
    const json array = json_array(parent, key);
    for (size_t i = 0; i < count; i++)
        json_number(array, NULL, values[i]);
}

void json_hash(json parent, const char *key, uint64_t hash)
{
    char digits[17];
    (void)snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    json_string(parent, key, digits);
}
