#include "option_values.h"

#include "options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COUNT = 100000000 };

const char *read_flag(const char *text, void *field)
{
    (void)text;
    *(bool *)field = true;
    return NULL;
}

const char *read_text(const char *text, void *field)
{
    *(const char **)field = text;
    return *text ? NULL : "a value";
}

const char *read_item(const char *text, void *field)
{
    string_list *list = field;
    return read_text(text, &list->items[list->count++]);
}

const char *read_assignment(const char *text, void *field)
{
    return strchr(text, '=') && *text != '=' ? read_item(text, field) : "section.key=value";
}

static bool is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

const char *read_threads(const char *text, void *field)
{
    return is_digits(text) || strcmp(text, "auto") == 0 ? read_text(text, field) : "a whole number";
}

const char *read_count(const char *text, void *field)
{
    const unsigned long long count = is_digits(text) ? strtoull(text, NULL, 10) : 0;
    *(size_t *)field = (size_t)count;
    return count >= 1 && count <= MAX_COUNT ? NULL : "a whole number from 1 to 100000000";
}

const char *read_seconds(const char *text, void *field)
{
    char *end;
    const double seconds = strtod(text, &end);
    *(double *)field = seconds;
    const bool ends_well = !*end || strcmp(end, "s") == 0;
    return ends_well && seconds > 0 && isfinite(seconds) ? NULL : "a positive number of seconds";
}

const char *read_channels(const char *text, void *field)
{
    channel_values *values = field;
    values->count = 0;
    for (text += strspn(text, "[( "); values->count < MAX_CHANNELS;) {
        char *end;
        const double value = strtod(text, &end);
        if (end == text || !isfinite(value))
            break;
        values->value[values->count++] = value;
        text = end + strspn(end, ", ");
    }
    const bool all_read = values->count && !text[strspn(text, "]) ")];
    return all_read ? NULL : "a number, or one for each channel, as in 124,116,104";
}

const char *read_deviations(const char *text, void *field)
{
    const channel_values *values = field;
    const char *wanted = read_channels(text, field);
    for (size_t i = 0; !wanted && i < values->count; i++)
        wanted = values->value[i] > 0 ? NULL : "numbers above 0";
    return wanted;
}
