/* Columns of text, as wide as their widest cell. */
#ifndef CLI_SHOW_TABLE_H
#define CLI_SHOW_TABLE_H

#include "show/text.h"

enum { TABLE_MAX_COLUMNS = 8 };

typedef struct table {
    arena *pool;
    const char *alignment;
    size_t width[TABLE_MAX_COLUMNS];
    struct table_entry *first, *last;
} table;

/* `alignment` has an 'l' or an 'r' for each column. */
table table_new(arena *pool, const char *alignment);
/* Takes a string for each column, and makes it printable. Columns left over stay empty. */
#define TABLE_ROW(rows, ...) table_row(rows, (const char *[TABLE_MAX_COLUMNS]){ __VA_ARGS__ })
void table_row(table *rows, const char *const *cells);
/* A line between rows that is not indented and takes no part in the columns. */
void table_heading(table *rows, const char *text);
/* The same, but printed as print_wrapped does. */
void table_wrapped(table *rows, const char *lead, const char *words);
void table_print(const table *rows, FILE *stream);

#endif
