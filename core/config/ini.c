/* Reading an INI file with inih.
 *
 * inih would take an indented line for a continuation, keep a "# comment" after a value, and split
 * a long line in two. Its options to the contrary are process-wide. So the reader below trims each
 * line, drops its comment, and holds its value back for the handler. */
#include "config/entry.h"

#include <errno.h>
#include <ini.h>
#include <stdlib.h>

typedef struct ini_file {
    arena *pool;
    config_entries *list;
    plait_error *err;
    const char *path, *folder;
    text_span rest;
    text_span line, value; /* The one that inih has in hand. */
    int line_number;
    bool failed;
} ini_file;

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

/* A comment begins the line, or follows a blank or a closing mark. A quote begins a word. */
static text_span without_comment(text_span line)
{
    char before = ' ';
    for (size_t i = 0; i < line.length; before = line.at[i++]) {
        const char letter = line.at[i];
        if ((letter == ';' || letter == '#') &&
            (is_blank(before) || before == ']' || before == '='))
            return (text_span){ line.at, i };
        if ((letter == '"' || letter == '\'') && strchr(" \t=:,", before)) {
            const char *closing = memchr(line.at + i + 1, letter, line.length - i - 1);
            i = closing ? (size_t)(closing - line.at) : i;
        }
    }
    return line;
}

static char *refuse_line(ini_file *file, const char *reason)
{
    (void)BAD_SETTING(file->err, "%s:%d: %.*s: %s", file->path, file->line_number,
                      TEXT_SHOWN(file->line), reason);
    file->failed = true;
    return NULL;
}

static char *read_line(char *buffer, int room, void *context)
{
    ini_file *file = context;
    text_span line;
    if (file->failed || !text_next_line(&file->rest, &line))
        return NULL;
    file->line_number++;
    line = file->line = text_trim(without_comment(text_trim(line)));
    if (line.length && line.at[0] == '[') {
        if (memchr(line.at, ']', line.length) != line.at + line.length - 1)
            return refuse_line(file, "a [section] needs a line to itself, and both brackets");
    } else if (line.length) {
        file->value = line;
        line.length = text_cut(&file->value, "=:").length + 1;
        if (!file->value.at || line.length == 1)
            return refuse_line(file, "expected 'key = value', a [section] or a comment");
    }
    if (line.length + 1 >= (size_t)room)
        return refuse_line(file, "the name is too long");
    (void)snprintf(buffer, (size_t)room, "%.*s", (int)line.length, line.at);
    return buffer;
}

static int add_entry(void *context, const char *section, const char *key, const char *held_back)
{
    (void)held_back;
    ini_file *file = context;
    char origin[CONFIG_ORIGIN_BYTES];
    (void)snprintf(origin, sizeof origin, "%.250s:%d: %.*s", file->path, file->line_number,
                   TEXT_SHOWN(file->line));
    const config_entry entry = { .source = SOURCE_FILE,
                                 .section = text_unquote(text_of(*section ? section : "runtime")),
                                 .key = text_unquote(text_of(key)),
                                 .value = text_unquote(file->value),
                                 .origin = origin,
                                 .folder = file->folder };
    file->failed = config_append(file->pool, file->list, &entry, file->err) != PLAIT_OK;
    return !file->failed;
}

plait_status config_check_text(text_span text, plait_error *err)
{
    if (text.length > CONFIG_MAX_FILE_BYTES)
        return plait_fail(err, PLAIT_OVER_LIMIT, "a settings file may have up to %d bytes",
                          CONFIG_MAX_FILE_BYTES);
    if (memchr(text.at, '\0', text.length))
        return BAD_SETTING(err, "the file is binary or UTF-16; save it as UTF-8 text");
    return PLAIT_OK;
}

static plait_status parse_ini(arena *pool, const char *path, text_span text, config_entries *list,
                              plait_error *err)
{
    if (config_check_text(text, err) != PLAIT_OK)
        return plait_context(err, "%s", path);
    const char *slash = strrchr(path, '/');
    ini_file file = { .pool = pool, .list = list, .err = err, .path = path, .rest = text };
    file.folder = text_copy(pool, (text_span){ path, slash ? (size_t)(slash - path) + 1 : 0 });
    if (!file.folder)
        return out_of_memory(err);
    const int bad_line = ini_parse_stream(read_line, &file, add_entry, &file);
    if (file.failed)
        return err->status;
    if (bad_line < 0)
        return out_of_memory(err);
    if (bad_line)
        return BAD_SETTING(err, "%s:%d: expected 'key = value' or a [section]", path, bad_line);
    return PLAIT_OK;
}

static plait_status read_stream(arena *pool, const char *path, FILE *stream, char *buffer,
                                config_entries *list, plait_error *err)
{
    const size_t length = fread(buffer, 1, CONFIG_MAX_FILE_BYTES + 1, stream);
    if (ferror(stream))
        return plait_fail(err, PLAIT_IO_ERROR, "%s: %s", path, strerror(errno));
    return parse_ini(pool, path, (text_span){ buffer, length }, list, err);
}

plait_status config_read_ini(arena *pool, const char *path, config_entries *list, plait_error *err)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return plait_fail(err, errno == ENOMEM ? PLAIT_NO_MEMORY : PLAIT_IO_ERROR, "%s: %s", path,
                          strerror(errno));
    char *buffer = malloc(CONFIG_MAX_FILE_BYTES + 1);
    const plait_status status =
        buffer ? read_stream(pool, path, stream, buffer, list, err) : out_of_memory(err);
    free(buffer);
    (void)fclose(stream);
    return status;
}
