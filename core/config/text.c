#include "config/text.h"

#include "base/number.h"

enum { MAX_NAME = 64 };

static bool is_among(char letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

text_span text_of(const char *string)
{
    return (text_span){ string, strlen(string) };
}

static text_span skip(text_span text, size_t count)
{
    return (text_span){ text.at + count, text.length - count };
}

/* The no-break space comes with text pasted from a web page. */
static size_t blank_bytes(const char *at, size_t length)
{
    if (length >= 2 && !memcmp(at, "\xc2\xa0", 2))
        return 2;
    return length && is_among(*at, " \t\r\n");
}

text_span text_trim(text_span text)
{
    for (size_t blank; (blank = blank_bytes(text.at, text.length));)
        text = skip(text, blank);
    size_t end = 0;
    for (size_t i = 0; i < text.length;) {
        const size_t blank = blank_bytes(text.at + i, text.length - i);
        i += blank ? blank : 1;
        end = blank ? end : i;
    }
    return (text_span){ text.at, end };
}

text_span text_unquote(text_span text)
{
    text = text_trim(text);
    if (text.length >= 2 && is_among(text.at[0], "\"'") &&
        memchr(text.at + 1, text.at[0], text.length - 1) == text.at + text.length - 1)
        return (text_span){ text.at + 1, text.length - 2 };
    return text;
}

text_span text_cut(text_span *rest, const char *separators)
{
    text_span head = { rest->at, 0 };
    while (head.length < rest->length && !is_among(head.at[head.length], separators))
        head.length++;
    *rest = head.length < rest->length ? skip(*rest, head.length + 1) : (text_span){ 0 };
    return head;
}

bool text_next_item(text_span *rest, const char *separators, text_span *item)
{
    while (rest->length) {
        *item = text_unquote(text_cut(rest, separators));
        if (item->length)
            return true;
    }
    return false;
}

bool text_next_line(text_span *rest, text_span *line)
{
    if (!rest->length)
        return false;
    *line = text_cut(rest, "\r\n");
    if (rest->length && rest->at[-1] == '\r' && rest->at[0] == '\n')
        *rest = skip(*rest, 1);
    if (line->length >= 3 && !memcmp(line->at, "\xef\xbb\xbf", 3))
        *line = skip(*line, 3);
    return true;
}

char *text_copy(arena *pool, text_span text)
{
    char *copy = arena_alloc(pool, text.length + 1, 1);
    if (copy && text.length)
        memcpy(copy, text.at, text.length);
    return copy;
}

char text_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool text_to_number(text_span text, uint64_t *number)
{
    text = text_trim(text);
    *number = 0;
    for (size_t i = 0; i < text.length; i++)
        if (text.at[i] < '0' || text.at[i] > '9' || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, text.at[i] - '0', number))
            return false;
    return text.length > 0;
}

bool text_to_range(text_span text, uint64_t *first, uint64_t *last)
{
    if (!text_to_number(text_cut(&text, "-"), first))
        return false;
    *last = *first;
    return !text.at || (text_to_number(text, last) && *last >= *first);
}

bool text_to_bool(text_span text, bool *value)
{
    static const char *const words[] = { "no", "yes", "false", "true", "off",
                                         "on", "n",   "y",     "0",    "1" };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text.length == strlen(words[i]) && text_same_name(text, words[i])) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

/* Returns the length, which is MAX_NAME for a name that was cut short. */
static size_t fold_name(text_span text, char folded[MAX_NAME])
{
    size_t length = 0;
    for (size_t i = 0; i < text.length && length < MAX_NAME; i++)
        if (text.at[i] != '_' && text.at[i] != '-' && text.at[i] != ' ')
            folded[length++] = text_lower(text.at[i]);
    return length;
}

bool text_same_name(text_span text, const char *name)
{
    char a[MAX_NAME], b[MAX_NAME];
    const size_t length = fold_name(text, a);
    return length < MAX_NAME && length == fold_name(text_of(name), b) && !memcmp(a, b, length);
}

/* Letters typed in excess weigh more than letters left out, since people abbreviate. */
static size_t edit_distance(text_span typed, const char *name)
{
    char a[MAX_NAME], b[MAX_NAME];
    const size_t a_length = fold_name(typed, a), b_length = fold_name(text_of(name), b);
    size_t common[MAX_NAME + 1] = { 0 };
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = 0;
        for (size_t j = 0; j < b_length; j++) {
            const size_t above = common[j + 1];
            common[j + 1] = a[i] == b[j] ? diagonal + 1 : MAX(above, common[j]);
            diagonal = above;
        }
    }
    return 3 * (a_length - common[b_length]) + (b_length - common[b_length]);
}

void text_consider(text_nearest *nearest, const char *name)
{
    const size_t distance = edit_distance(nearest->typed, name);
    if (!nearest->name || distance < nearest->distance) {
        nearest->name = name;
        nearest->distance = distance;
    }
}
