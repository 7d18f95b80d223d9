/* Text for people. A model or a file chooses its own names, so whatever reaches a terminal goes
 * through print_line or printable, which spell out control characters and broken UTF-8. */
#ifndef CLI_SHOW_TEXT_H
#define CLI_SHOW_TEXT_H

#include "base/arena.h"
#include "media/utf8.h"

/* Returns `memory`, or ends the process with status 1 if it is NULL. For the small allocations
 * behind messages and reports; those whose size a file decides return an error instead. */
__attribute__((returns_nonnull)) void *must(void *memory);
#define FORMAT(pool, ...) ((char *)must(arena_format(pool, __VA_ARGS__)))
#define NEW(pool, type, count) ((type *)must(arena_alloc(pool, count, sizeof(type))))

char *printable_bytes(arena *pool, const char *text, size_t length);
char *printable(arena *pool, const char *text);
/* `text` if it has at most `limit` characters, else its two ends around "...". */
const char *shortened(arena *pool, const char *text, size_t limit);
size_t character_count(const char *text);

/* One line, made printable, and a newline. */
__attribute__((format(printf, 2, 3))) void print_line(FILE *stream, const char *format, ...);
/* `lead`, then a message that may have several lines, indented so that none can pass as ours. */
void print_message(FILE *stream, const char *lead, const char *message);
/* `lead`, then `words` broken at spaces into lines that are indented as far as it is long. */
void print_wrapped(FILE *stream, const char *lead, const char *words);

/* "1 input", "2 inputs". */
const char *counted(arena *pool, size_t count, const char *noun);
/* "1.50 MiB", "301 M", "2.31 ms", "0.5%". */
const char *bytes_text(arena *pool, double bytes);
const char *amount_text(arena *pool, double amount);
const char *milliseconds_text(arena *pool, double milliseconds);
const char *share_text(arena *pool, double share);

/* Text that grows through its stream. It must not move between begin and end. */
typedef struct text_buffer {
    FILE *stream;
    char *text;
    size_t length;
} text_buffer;

FILE *buffer_begin(text_buffer *buffer);
/* Closes the stream and gives the text to `pool`. */
char *buffer_end(text_buffer *buffer, arena *pool);
/* For a list: `separator` unless the stream is still empty. */
const char *separator_for(FILE *stream, const char *separator);

#endif
