/* Reading what people type, without regard to the locale. */
#ifndef CONFIG_TEXT_H
#define CONFIG_TEXT_H

#include "base/arena.h"

/* Borrowed characters with no terminator. */
typedef struct text_span {
    const char *at;
    size_t length;
} text_span;

/* The arguments of a "%.*s", cut to a length that suits a message. */
#define TEXT_SHOWN(span) (int)((span).length < 200 ? (span).length : 200), (span).at

text_span text_of(const char *string);
text_span text_trim(text_span text);
/* Trims, and takes off one pair of quotes that encloses all the rest. */
text_span text_unquote(text_span text);
/* Returns what comes before the first of `separators`, and leaves in `rest` what follows it. If
 * there is none, `rest->at` becomes NULL. */
text_span text_cut(text_span *rest, const char *separators);
/* As text_cut, but unquotes, and skips empty items. False once there are none left. */
bool text_next_item(text_span *rest, const char *separators, text_span *item);
/* Splits at LF, CRLF or CR, and drops a byte order mark. */
bool text_next_line(text_span *rest, text_span *line);

char *text_copy(arena *pool, text_span text);
char text_lower(char letter);

/* Decimal digits alone. */
bool text_to_number(text_span text, uint64_t *number);
/* "7" or "7-9". */
bool text_to_range(text_span text, uint64_t *first, uint64_t *last);
/* yes, true, on, y and 1, or their opposites. */
bool text_to_bool(text_span text, bool *value);

/* Names are the same whatever their case, underscores, hyphens and spaces. */
bool text_same_name(text_span text, const char *name);

/* The search for the name that a misspelling was meant to be. Set `typed` and zero the rest. */
typedef struct text_nearest {
    text_span typed;
    const char *name;
    size_t distance;
} text_nearest;

void text_consider(text_nearest *nearest, const char *name);

#endif
