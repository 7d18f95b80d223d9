#include "base/number.h"
#include "media/model/labels.h"
#include "media/model/properties.h"
#include "media/text_file.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_LABELS = 1 << 22 };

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

typedef struct numbered_name {
    size_t number;
    const char *name; /* NULL if the line has no number. */
    size_t length;
} numbered_name;

/* A line such as "12 robin", "12. robin", "12,robin" or "{12: 'robin',". */
static numbered_name number_then_name(const char *line)
{
    line += strspn(line, "{\"'");
    if (!isdigit((uint8_t)*line))
        return (numbered_name){ 0 };
    char *end;
    const size_t number = strtoul(line, &end, 10);
    if (strncmp(end, ".0", 2) == 0) /* As a table of floats is exported. */
        end += 2;
    else if (strncmp(end, ". ", 2) == 0 || strncmp(end, ") ", 2) == 0)
        end++;
    end += strspn(end, "\"'");
    const char *name = end + strspn(end, " \t,:;=");
    if (name == end || !*name || number >= MAX_LABELS)
        return (numbered_name){ 0 };
    return (numbered_name){ number, name, strlen(name) };
}

static numbered_name last_number(const char *line, bool space_is_enough)
{
    line += *line == '{';
    size_t end = strlen(line);
    while (end && strchr(",}\"", line[end - 1]))
        end--;
    size_t digits = end;
    while (digits && isdigit((uint8_t)line[digits - 1]))
        digits--;
    size_t length = digits - (digits && line[digits - 1] == '"');
    bool separated = false;
    for (; length && strchr(" \t,:;=", line[length - 1]); length--)
        separated |= space_is_enough || line[length - 1] != ' ';
    const size_t number = strtoul(line + digits, NULL, 10);
    if (digits == end || !separated || !length || number >= MAX_LABELS)
        return (numbered_name){ 0 };
    return (numbered_name){ number, line, length };
}

/* A line such as "robin,12" or "'robin': 12,". */
static numbered_name name_then_number(const char *line)
{
    return last_number(line, false);
}

static numbered_name name_space_number(const char *line)
{
    return last_number(line, true);
}

/* "robin 12" has a class number, but "class 12" and "area 51" are names. So the numbers must count
 * the lines, and what comes before them must nearly always differ from line to line. */
static bool end_in_class_numbers(char **lines, size_t count)
{
    size_t repeats = 0;
    for (size_t i = 0; i < count; i++) {
        const numbered_name found = name_space_number(lines[i]);
        if (!found.name || found.number > count)
            return false;
        repeats += i && strncmp(lines[i - 1], found.name, found.length + 1) == 0;
    }
    return 10 * repeats < count;
}

typedef numbered_name line_reader(const char *line);

static bool is_filler(const char *line)
{
    return !line[strspn(line, "{},; \t")] || *line == '#';
}

/* Leaves the list empty unless the lines from `first` on have numbers of their own, in any order,
 * of which the least is 0 or 1. The rule leaves names such as "10 km" and "20 km" whole. */
static plait_status from_numbers(arena *pool, char **lines, size_t first, size_t count,
                                 line_reader *read, label_list *labels, plait_error *err)
{
    size_t least = MAX_LABELS, most = 0, numbered = 0, bare = 0, last_bare = 0;
    for (size_t i = first; i < count; i++) {
        if (is_filler(lines[i]))
            continue;
        const numbered_name found = read(lines[i]);
        if (found.name) {
            numbered++;
            least = MIN(least, found.number);
            most = MAX(most, found.number);
        } else {
            bare++;
            last_bare = i;
        }
    }
    if (least > 1)
        return PLAIT_OK;
    /* Numbers that nearly count the lines are no part of the names. */
    if (bare && numbered > 2 * bare && most < 2 * count)
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "most lines have a class number and a name, but line %zu is '%.80s'",
                          last_bare + 1, lines[last_bare]);
    if (bare)
        return PLAIT_OK;
    const char **names;
    ARENA_NEW(pool, names, most + 1, err);
    size_t repeats = 0, last_repeat = 0;
    for (size_t i = first; i < count; i++) {
        if (is_filler(lines[i]))
            continue;
        const numbered_name found = read(lines[i]);
        if (names[found.number]) {
            repeats++;
            last_repeat = i;
        }
        char *name = arena_format(pool, "%.*s", (int)found.length, found.name);
        if (!name)
            return out_of_memory(err);
        names[found.number] =
            *name == '\'' || *name == '"' ? trim(name, "'\",;}") : trim(name, ",;");
    }
    if (repeats && numbered > 3 * repeats && most < 2 * count)
        return plait_fail(err, PLAIT_BAD_INPUT, "line %zu repeats a class number: '%.80s'",
                          last_repeat + 1, lines[last_repeat]);
    if (!repeats)
        *labels = (label_list){ most + 1, names, .numbered = true };
    return PLAIT_OK;
}

static plait_status from_lines(arena *pool, char *text, label_list *labels, plait_error *err)
{
    static line_reader *const readers[] = { number_then_name, name_then_number };
    char **lines;
    size_t count;
    PLAIT_TRY(split_lines(pool, text, &lines, &count, err));
    for (size_t i = 0; i < count; i++)
        if (strcmp(lines[i], "item {") == 0)
            return plait_fail(err, PLAIT_BAD_INPUT,
                              "it is a .pbtxt label map; give each class a line, as in '1 person'");
    /* A table's first row may name its columns, as in "id,name". */
    const bool heading =
        count > 2 && strpbrk(lines[0], " \t,;") && !strpbrk(lines[0], "0123456789");
    for (size_t i = 0; i < COUNT_OF(readers) && !labels->count; i++)
        PLAIT_TRY(from_numbers(pool, lines, heading ? 1 : 0, count, readers[i], labels, err));
    if (!labels->count && end_in_class_numbers(lines, count))
        PLAIT_TRY(from_numbers(pool, lines, 0, count, name_space_number, labels, err));
    if (!labels->count)
        *labels = (label_list){ count, (const char **)lines };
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

plait_status labels_from_json(arena *pool, const cJSON *tree, label_list *labels, plait_error *err)
{
    const cJSON *list = property(tree, "id2label") ? property(tree, "id2label") : tree;
    const cJSON *item;
    size_t position = 0;
    cJSON_ArrayForEach(item, list)
    {
        const size_t number = json_position(item, position++);
        if (number >= MAX_LABELS || !json_name(item))
            return plait_fail(err, PLAIT_BAD_INPUT,
                              "it is JSON, but neither a list of names nor an object that gives "
                              "each class number a name");
        labels->count = MAX(labels->count, number + 1);
    }
    labels->numbered = cJSON_IsObject(list);
    ARENA_NEW(pool, labels->names, labels->count, err);
    position = 0;
    cJSON_ArrayForEach(item, list) labels->names[json_position(item, position++)] = json_name(item);
    return PLAIT_OK;
}

plait_status labels_parse(arena *pool, span content, label_list *labels, plait_error *err)
{
    char *text = NULL;
    *labels = (label_list){ 0 };
    PLAIT_TRY(text_decode(pool, content, &text, err));
    cJSON *tree = cJSON_ParseWithOpts(text, NULL, true);
    PLAIT_TRY(tree_adopt(pool, tree, err));
    if (tree && tree->child)
        PLAIT_TRY(labels_from_json(pool, tree, labels, err));
    else
        PLAIT_TRY(from_lines(pool, text, labels, err));
    return labels->count ? PLAIT_OK : plait_fail(err, PLAIT_BAD_INPUT, "it has no labels");
}
