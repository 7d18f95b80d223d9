#include "option_values.h"

#include "base/number.h"
#include "options.h"

#include <float.h>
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

const char *read_fraction(const char *text, void *field)
{
    char *end;
    const double fraction = strtod(text, &end);
    *(double *)field = fmax(fraction, DBL_MIN);
    return end != text && !*end && fraction >= 0 && fraction <= 1 ? NULL : "a number from 0 to 1";
}

const char *read_tolerance(const char *text, void *field)
{
    /* A larger number is more likely a percentage that lacks its sign. */
    const double bare_limit = 0.1;
    char *end;
    const double number = strtod(text, &end);
    const bool percent = strcmp(end + strspn(end, " "), "%") == 0;
    const double share = percent ? number / 100 : number;
    *(double *)field = share;
    if (share > 0 && (percent ? share < 1 : !*end && share < bare_limit))
        return NULL;
    return "a percentage above 0 and below 100, such as 0.5%, or a fraction below 0.1";
}

const char *read_kind(const char *text, void *field)
{
    text = strcasecmp(text, "yolo11") == 0 ? "yolov8" : text;
    for (plait_kind kind = 0; kind < PLAIT_KIND_COUNT; kind++) {
        *(plait_kind *)field = kind;
        if (strcasecmp(text, plait_kind_name(kind)) == 0)
            return NULL;
    }
    return KIND_NAMES;
}

const char *read_channels(const char *text, void *field)
{
    plait_channel_values *values = field;
    values->count = 0;
    for (text += strspn(text, "[( "); values->count < COUNT_OF(values->value);) {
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
    const plait_channel_values *values = field;
    const char *wanted = read_channels(text, field);
    for (size_t i = 0; !wanted && i < values->count; i++)
        wanted = values->value[i] > 0 ? NULL : "numbers above 0";
    return wanted;
}
