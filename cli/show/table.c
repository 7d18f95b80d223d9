#include "show/table.h"

#include "base/number.h"

enum { GAP = 2 };

typedef struct table_entry {
    struct table_entry *next;
    const char *heading, *wrapped;
    const char *cells[TABLE_MAX_COLUMNS];
} table_entry;

table table_new(arena *pool, const char *alignment)
{
    return (table){ .pool = pool, .alignment = alignment };
}

static table_entry *append(table *rows)
{
    table_entry *entry = NEW(rows->pool, table_entry, 1);
    *(rows->last ? &rows->last->next : &rows->first) = entry;
    rows->last = entry;
    return entry;
}

void table_row(table *rows, const char *const *cells)
{
    table_entry *entry = append(rows);
    for (size_t i = 0; rows->alignment[i]; i++) {
        entry->cells[i] = cells[i] ? printable(rows->pool, cells[i]) : "";
        rows->width[i] = MAX(rows->width[i], character_count(entry->cells[i]));
    }
}

void table_heading(table *rows, const char *text)
{
    append(rows)->heading = text;
}

void table_wrapped(table *rows, const char *lead, const char *words)
{
    table_heading(rows, lead);
    rows->last->wrapped = words;
}

static void print_cells(const table *rows, const char *const *cells, FILE *stream)
{
    size_t spaces = 0; /* Held back until text follows, so that no line ends in spaces. */
    for (size_t i = 0; rows->alignment[i]; i++) {
        const size_t slack = rows->width[i] - character_count(cells[i]);
        const bool right = rows->alignment[i] == 'r';
        spaces += (rows->width[i] ? GAP : 0) + (right ? slack : 0);
        if (*cells[i]) {
            fprintf(stream, "%*s%s", (int)spaces, "", cells[i]);
            spaces = 0;
        }
        spaces += right ? 0 : slack;
    }
    fputc('\n', stream);
}

void table_print(const table *rows, FILE *stream)
{
    for (const table_entry *entry = rows->first; entry; entry = entry->next) {
        if (entry->wrapped)
            print_wrapped(stream, entry->heading, entry->wrapped);
        else if (entry->heading)
            print_line(stream, "%s", entry->heading);
        else
            print_cells(rows, entry->cells, stream);
    }
}
