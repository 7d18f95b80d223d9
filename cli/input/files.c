#include "input/files.h"

#include "base/number.h"
#include "media/text_file.h"

#include <errno.h>
#include <fts.h>

/* What systems and archivers leave in folders, and files whose names begin with a dot. */
static bool is_hidden(const char *name)
{
    static const char *const clutter[] = { "__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini" };
    for (size_t i = 0; i < COUNT_OF(clutter); i++)
        if (strcasecmp(name, clutter[i]) == 0)
            return true;
    return name[0] == '.';
}

/* Data sets and photo libraries keep these beside the media. */
static bool is_note(const char *name)
{
    static const char *const endings[] = { ".txt", ".md",  ".json", ".jsonl", ".csv", ".tsv",
                                           ".xml", ".yml", ".yaml", ".xmp",   ".aae" };
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (strcasecmp(ending, endings[i]) == 0)
            return true;
    return strcmp(name, "README") == 0 || strcmp(name, "LICENSE") == 0;
}

static const char *contained_name(arena *pool, const char *path)
{
    char *name = FORMAT(pool, "%s", path + strspn(path, "/"));
    for (char *at = name; (at = strstr(at, "../")); at += strlen("../"))
        if (at == name || at[-1] == '/')
            at[0] = at[1] = '_';
    return name;
}

static void append(arena *pool, file_list *files, const char *path, size_t root_length)
{
    if (files->count == files->room) {
        files->room = 2 * files->room + 1;
        listed_file *grown = NEW(pool, listed_file, files->room);
        for (size_t i = 0; i < files->count; i++)
            grown[i] = files->items[i];
        files->items = grown;
    }
    files->items[files->count++] =
        (listed_file){ FORMAT(pool, "%s", path), contained_name(pool, path + root_length) };
}

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

/* A broken link or a closed folder is listed, so that it is reported in its turn. */
static bool is_listed(const FTSENT *entry)
{
    const int kind = entry->fts_info;
    return kind == FTS_F || kind == FTS_SLNONE || kind == FTS_NS || kind == FTS_DNR ||
           kind == FTS_ERR;
}

static plait_status add_folder(arena *pool, file_list *files, const char *path, bool alone,
                               plait_error *err)
{
    char *root = FORMAT(pool, "%s", path);
    for (size_t length = strlen(root); length > 1 && root[length - 1] == '/';)
        root[--length] = '\0';
    FTS *walk = fts_open((char *[]){ root, NULL }, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk)
        return file_failure(err, "read", path);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_level > FTS_ROOTLEVEL && is_hidden(entry->fts_name))
            fts_set(walk, entry, FTS_SKIP);
        else if (is_listed(entry) && is_note(entry->fts_name))
            files->passed_over++;
        else if (is_listed(entry))
            append(pool, files, entry->fts_path, alone ? strlen(root) : 0);
    }
    const plait_status status = errno ? file_failure(err, "read", path) : PLAIT_OK;
    fts_close(walk);
    return status;
}

plait_status files_add(arena *pool, file_list *files, const char *path, bool alone,
                       plait_error *err)
{
    files->sources++;
    if (is_folder(path))
        return add_folder(pool, files, path, alone, err);
    append(pool, files, path, 0);
    return PLAIT_OK;
}

/* Windows' "Copy as path" adds quotes, and editors leave spaces. A file that has them wins. */
static const char *tidied(char *line)
{
    if (file_exists(line))
        return line;
    line += strspn(line, " \t\"");
    for (size_t length = strlen(line); length && strchr(" \t\"", line[length - 1]);)
        line[--length] = '\0';
    return *line == '#' ? "" : line;
}

plait_status files_add_listed(arena *pool, file_list *files, const char *list, plait_error *err)
{
    span content;
    char *text, *rest;
    PLAIT_TRY(file_read(pool, strcmp(list, "-") == 0 ? "/dev/stdin" : list, &content, err));
    if (text_decode(pool, content, &text, err) != PLAIT_OK)
        return plait_context(err, "--list '%s'", list);
    files->sources++;
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        const char *path = tidied(line);
        if (*path)
            PLAIT_TRY(files_add(pool, files, path, false, err));
    }
    return PLAIT_OK;
}

void files_summarise(arena *pool, const file_list *files, size_t failures, double milliseconds)
{
    print_line(stderr, "plait: %s in %s%s%s", counted(pool, files->count, "file"),
               milliseconds_text(pool, milliseconds),
               failures ? FORMAT(pool, ", of which %zu failed", failures) : "",
               files->passed_over ? FORMAT(pool, "; passed over %s",
                                           counted(pool, files->passed_over, "text file"))
                                  : "");
}
