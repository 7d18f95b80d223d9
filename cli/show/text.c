#include "show/text.h"

#include "base/number.h"

#include <stdlib.h>

enum { LINE_WIDTH = 100, LAST_CHARACTER = 0x10ffff, REPLACEMENT_CHARACTER = 0xfffd };

void *must(void *memory)
{
    if (memory)
        return memory;
    fputs("plait: out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
}

static bool is_character(uint32_t code)
{
    return code <= LAST_CHARACTER && (code < 0xd800 || code > 0xdfff);
}

static size_t utf8_length(uint32_t code)
{
    return 1 + (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

size_t utf8_read(const char *text, size_t length, int32_t *code)
{
    const uint8_t first = (uint8_t)text[0];
    *code = first < 0x80 ? first : NOT_UTF8;
    const size_t count = 2 + (size_t)(first >= 0xe0) + (first >= 0xf0);
    if (first < 0xc0 || first >= 0xf8 || count > length)
        return 1;
    uint32_t value = first & (0x7fU >> count);
    for (size_t i = 1; i < count; i++) {
        if (!continues_character(text[i]))
            return 1;
        value = value << 6 | ((uint8_t)text[i] & 0x3fU);
    }
    if (!is_character(value) || utf8_length(value) != count)
        return 1;
    *code = (int32_t)value;
    return count;
}

size_t utf8_write(uint32_t code, char *to)
{
    static const uint8_t lead[] = { 0, 0, 0xc0, 0xe0, 0xf0 };
    if (!is_character(code))
        code = REPLACEMENT_CHARACTER;
    const size_t count = utf8_length(code);
    for (size_t i = count - 1; i > 0; i--, code >>= 6)
        to[i] = (char)(0x80 | (code & 0x3f));
    to[0] = (char)(lead[count] | code);
    return count;
}

bool is_control(int32_t code)
{
    static const int32_t ranges[][2] = {
        { NOT_UTF8, 0x1f }, { 0x7f, 0x9f },     { 0x61c, 0x61c },
        { 0x200e, 0x200f }, { 0x2028, 0x202e }, { 0x2066, 0x2069 },
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    return false;
}

static void write_printable(FILE *stream, const char *text, size_t length)
{
    size_t written = 0;
    for (size_t at = 0, taken; at < length; at += taken) {
        int32_t code;
        taken = utf8_read(text + at, length - at, &code);
        if (!is_control(code))
            continue;
        fwrite(text + written, 1, at - written, stream);
        for (written = at; written < at + taken; written++)
            fprintf(stream, "\\x%02x", (uint8_t)text[written]);
    }
    fwrite(text + written, 1, length - written, stream);
}

char *printable_bytes(arena *pool, const char *text, size_t length)
{
    text_buffer buffer;
    write_printable(buffer_begin(&buffer), length ? text : "", length);
    return buffer_end(&buffer, pool);
}

char *printable(arena *pool, const char *text)
{
    return printable_bytes(pool, text, strlen(text));
}

size_t character_count(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += !continues_character(*text);
    return count;
}

static const char *skip_characters(const char *text, size_t count)
{
    while (*text && (continues_character(*text) || count-- > 0))
        text++;
    return text;
}

const char *shortened(arena *pool, const char *text, size_t limit)
{
    const size_t count = character_count(text), kept = (limit - strlen("...")) / 2;
    if (count <= limit)
        return text;
    return FORMAT(pool, "%.*s...%s", (int)(skip_characters(text, kept) - text), text,
                  skip_characters(text, count - kept));
}

void print_line(FILE *stream, const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    write_printable(stream, must(length < 0 ? NULL : line), (size_t)length);
    fputc('\n', stream);
    free(line);
}

void print_message(FILE *stream, const char *lead, const char *message)
{
    do {
        const size_t length = strcspn(message, "\n");
        print_line(stream, "%s%.*s", lead, (int)length, message);
        message += length + (message[length] == '\n');
        lead = "  ";
    } while (*message);
}

void print_wrapped(FILE *stream, const char *lead, const char *words)
{
    const size_t indent = character_count(lead), room = LINE_WIDTH - MIN(indent, LINE_WIDTH / 2);
    do {
        size_t length = strnlen(words, room + 1);
        if (length > room) {
            const char *space = memrchr(words, ' ', length);
            length = space ? (size_t)(space - words) : strcspn(words, " ");
        }
        print_line(stream, "%*s%.*s", (int)indent, lead, (int)length, words);
        words += length + strspn(words + length, " ");
        lead = "";
    } while (*words);
}

const char *counted(arena *pool, size_t count, const char *noun)
{
    return FORMAT(pool, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

/* Three figures in the largest unit that leaves at least 1. `units` ends with NULL. */
static const char *scaled(arena *pool, double value, double step, const char *const *units)
{
    for (; value >= step && units[1]; units++)
        value /= step;
    return FORMAT(pool, value >= 100 ? "%.0f%s" : "%.3g%s", value, *units);
}

const char *bytes_text(arena *pool, double bytes)
{
    return scaled(pool, bytes, 1024, (const char *[]){ " B", " KiB", " MiB", " GiB", NULL });
}

const char *amount_text(arena *pool, double amount)
{
    return scaled(pool, amount, 1000, (const char *[]){ "", " k", " M", " G", " T", NULL });
}

const char *milliseconds_text(arena *pool, double milliseconds)
{
    return scaled(pool, milliseconds * 1e3, 1000, (const char *[]){ " us", " ms", " s", NULL });
}

FILE *buffer_begin(text_buffer *buffer)
{
    *buffer = (text_buffer){ 0 };
    buffer->stream = must(open_memstream(&buffer->text, &buffer->length));
    return buffer->stream;
}

char *buffer_end(text_buffer *buffer, arena *pool)
{
    bool failed = ferror(buffer->stream) != 0;
    failed |= fclose(buffer->stream) != 0;
    failed |= arena_adopt(pool, buffer->text, free, NULL) != PLAIT_OK;
    return must(failed ? NULL : buffer->text);
}

const char *separator_for(FILE *stream, const char *separator)
{
    return ftell(stream) > 0 ? separator : "";
}
