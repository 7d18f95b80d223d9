#include "show/text.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

enum { LINE_WIDTH = 100 };

void *must(void *memory)
{
    if (memory)
        return memory;
    fputs("plait: out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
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

const char *share_text(arena *pool, double share)
{
    return isinf(share) ? "infinite" : FORMAT(pool, "%.4g%%", 100 * share);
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
