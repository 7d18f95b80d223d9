#include "base/number.h"
#include "labels/labels.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_LABELS = 1 << 22, MAX_TEXT_BYTES = 64 << 20 };

static size_t utf8_from_utf16(span content, bool big_endian, char *text)
{
    size_t length = 0;
    uint32_t high = 0;
    for (size_t at = 0; at + 1 < content.bytes; at += 2) {
        const uint32_t unit =
            (uint32_t)content.data[at + !big_endian] << 8 | content.data[at + big_endian];
        const bool is_high = (unit & 0xfc00) == 0xd800, is_low = (unit & 0xfc00) == 0xdc00;
        if (!is_high)
            length += utf8_write(is_low && high ? high + (unit & 0x3ff) : unit, text + length);
        high = is_high ? 0x10000 + ((unit & 0x3ff) << 10) : 0;
    }
    return length;
}

/* A byte that is not UTF-8 is taken for Latin-1, which older editors write. */
static size_t utf8_from_bytes(span content, char *text)
{
    size_t length = 0;
    for (size_t at = 0, taken; at < content.bytes; at += taken) {
        int32_t code;
        taken = utf8_read((const char *)content.data + at, content.bytes - at, &code);
        length += utf8_write(code == NOT_UTF8 ? content.data[at] : (uint32_t)code, text + length);
    }
    return length;
}

static plait_status decode(arena *pool, span content, char **text, plait_error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (content.bytes > MAX_TEXT_BYTES)
        return plait_fail(err, PLAIT_OVER_LIMIT, "it is over %d MiB", MAX_TEXT_BYTES >> 20);
    ARENA_NEW(pool, *text, 2 * content.bytes + 1, err);
    const bool big_endian = span_starts_with(content, "\xfe\xff");
    const size_t length = big_endian || span_starts_with(content, "\xff\xfe")
                              ? utf8_from_utf16(content, big_endian, *text)
                              : utf8_from_bytes(content, *text);
    if (strlen(*text) != length)
        return plait_fail(err, PLAIT_BAD_INPUT, "it is not text");
    if (strncmp(*text, byte_order_mark, strlen(byte_order_mark)) == 0)
        *text += strlen(byte_order_mark);
    return PLAIT_OK;
}

static char *trim(char *text, const char *unwanted)
{
    text += strspn(text, unwanted);
    for (size_t length = strlen(text); length && strchr(unwanted, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

static plait_status split_lines(arena *pool, char *text, char ***lines, size_t *count,
                                plait_error *err)
{
    size_t most = 1;
    for (const char *at = text; (at = strpbrk(at, "\r\n")); at++)
        most++;
    ARENA_NEW(pool, *lines, most, err);
    for (*count = 0; *text;) {
        char *end = text + strcspn(text, "\r\n");
        char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        (*lines)[(*count)++] = trim(text, " \t");
        text = next;
    }
    while (*count && !*(*lines)[*count - 1])
        --*count;
    return PLAIT_OK;
}

/* The name in a line such as "12 robin", "12,robin" or "{12: 'robin',", or else NULL. */
static char *after_number(char *line, size_t *number)
{
    line += *line == '{';
    if (!isdigit((uint8_t)*line))
        return NULL;
    *number = strtoul(line, &line, 10);
    const size_t gap = strspn(line, " \t,:;");
    return gap && line[gap] && *number < MAX_LABELS ? line + gap : NULL;
}

/* One more than the last number, or 0 unless every line has one, rising from 0 or 1. The rule
 * leaves names such as "10 km" and "20 km" whole. */
static size_t numbered_count(char **lines, size_t count)
{
    size_t next = 0;
    for (size_t i = 0, number; i < count; i++) {
        if (!*lines[i])
            continue;
        if (!after_number(lines[i], &number) || number < next || (!next && number > 1))
            return 0;
        next = number + 1;
    }
    return next;
}

static plait_status from_lines(arena *pool, char *text, label_list *labels, plait_error *err)
{
    char **lines;
    size_t line_count;
    PLAIT_TRY(split_lines(pool, text, &lines, &line_count, err));
    const size_t numbered = numbered_count(lines, line_count);
    labels->count = numbered ? numbered : line_count;
    ARENA_NEW(pool, labels->names, labels->count, err);
    for (size_t i = 0, number; i < line_count; i++) {
        char *name = numbered ? after_number(lines[i], &number) : NULL;
        if (name)
            labels->names[number] = *name == '\'' || *name == '"' ? trim(name, "'\",}") : name;
        else if (!numbered)
            labels->names[i] = lines[i];
    }
    return PLAIT_OK;
}

/* MAX_LABELS if the item's key is no class number. */
static size_t json_position(const cJSON *item, size_t position)
{
    if (!item->string)
        return position;
    char *end;
    const size_t number = strtoul(item->string, &end, 10);
    return isdigit((uint8_t)*item->string) && !*end ? MIN(number, MAX_LABELS) : MAX_LABELS;
}

/* Keras keeps a list for each class, with the name last. */
static const char *json_name(const cJSON *item)
{
    return cJSON_GetStringValue(cJSON_IsArray(item) && item->child ? item->child->prev : item);
}

static plait_status from_json(arena *pool, const cJSON *tree, label_list *labels, plait_error *err)
{
    const cJSON *list = json_get(tree, "id2label") ? json_get(tree, "id2label") : tree;
    size_t position = 0;
    JSON_FOR (item, list) {
        const size_t number = json_position(item, position++);
        if (number >= MAX_LABELS || !json_name(item))
            return plait_fail(err, PLAIT_BAD_INPUT,
                              "it is JSON, but neither a list of names nor an object that gives "
                              "each class number a name");
        labels->count = MAX(labels->count, number + 1);
    }
    ARENA_NEW(pool, labels->names, labels->count, err);
    position = 0;
    JSON_FOR (item, list)
        labels->names[json_position(item, position++)] = json_name(item);
    return PLAIT_OK;
}

plait_status labels_parse(arena *pool, span content, label_list *labels, plait_error *err)
{
    char *text = NULL;
    *labels = (label_list){ 0 };
    PLAIT_TRY(decode(pool, content, &text, err));
    cJSON *tree = cJSON_ParseWithOpts(text, NULL, true);
    if (tree && json_own(pool, tree)->child)
        PLAIT_TRY(from_json(pool, tree, labels, err));
    else
        PLAIT_TRY(from_lines(pool, text, labels, err));
    return labels->count ? PLAIT_OK : plait_fail(err, PLAIT_BAD_INPUT, "it has no labels");
}
