#include "acl_cl/device/shipped.h"

#include "base/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t";
enum { LARGEST_SIZE = 1000000 };

static size_t without_last_zeros(const size_t *values, size_t count)
{
    while (count > 1 && !values[count - 1])
        count--;
    return count;
}

/* FNV-1a, on whole values. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * UINT64_C(0x100000001b3);
}

uint64_t shipped_name(const char *device, const size_t *values, size_t count)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (const char *letter = device; *letter; letter++)
        hash = mix(hash, (unsigned char)*letter);
    count = without_last_zeros(values, count);
    for (size_t i = 0; i < count; i++)
        hash = mix(hash, values[i]);
    return hash;
}

/* Each of these moves `text` past what it reads. */

static bool read_number(const char **text, int base, uint64_t *number)
{
    char *end;
    if (!isxdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, &end, base);
    const bool has_digits = end != *text;
    *text = end;
    return has_digits;
}

static bool read_mark(const char **text, char mark)
{
    if (**text != mark)
        return false;
    ++*text;
    return true;
}

static bool read_record(const char **text, shipped_record *record)
{
    uint64_t nanoseconds, size;
    *record = (shipped_record){ 0 };
    if (!read_number(text, 16, &record->name) || !read_mark(text, ':') ||
        !read_number(text, 10, &nanoseconds))
        return false;
    record->seconds = (double)nanoseconds * 1e-9;
    size_t count = 0;
    for (; count < SHIPPED_SIZES && read_mark(text, count ? ',' : ':'); count++) {
        if (!read_number(text, 10, &size) || size > LARGEST_SIZE)
            return false;
        record->sizes[count] = (size_t)size;
    }
    return count && (!**text || strchr(BLANKS, **text));
}

static bool has_word(const char **text)
{
    *text += strspn(*text, BLANKS);
    return **text;
}

plait_status shipped_check(const char *words, plait_error *err)
{
    while (has_word(&words)) {
        const char *word = words;
        shipped_record record;
        if (!read_record(&words, &record))
            return plait_fail(
                err, PLAIT_BAD_SETTING,
                "acl_cl.tuning holds '%.*s', which 'plait tune' did not write. Remove "
                "it, or tune again",
                (int)MIN(strcspn(word, BLANKS), (size_t)SHIPPED_WORD_BYTES), word);
    }
    return PLAIT_OK;
}

bool shipped_find(const char *words, uint64_t name, shipped_record *record)
{
    bool found = false;
    for (shipped_record next; has_word(&words) && read_record(&words, &next);) {
        if (next.name == name) {
            *record = next;
            found = true;
        }
    }
    return found;
}

void shipped_append(char *words, const shipped_record *record)
{
    char *end = words + strlen(words);
    end += sprintf(end, "%s%016" PRIx64 ":%" PRIu64, end == words ? "" : " ", record->name,
                   (uint64_t)(record->seconds * 1e9 + 0.5));
    for (size_t i = 0; i < without_last_zeros(record->sizes, SHIPPED_SIZES); i++)
        end += sprintf(end, "%c%zu", i ? ',' : ':', record->sizes[i]);
}
