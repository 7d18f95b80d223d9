/* Whole files in and out. Errors name the path. */
#ifndef MEDIA_FILE_H
#define MEDIA_FILE_H

#include "base/arena.h"

typedef struct span {
    const uint8_t *data;
    size_t bytes;
} span;

static inline bool span_starts_with(span content, const char *prefix)
{
    return content.bytes >= strlen(prefix) && memcmp(content.data, prefix, strlen(prefix)) == 0;
}

/* Maps a file, or reads a pipe to its end. The content lives as long as `pool`. */
plait_status file_read(arena *pool, const char *path, span *content, plait_error *err);
/* Writes `parts` one after another. The file appears whole or not at all. */
plait_status file_write(const char *path, const span *parts, size_t part_count, plait_error *err);
/* For failing before long work, rather than after it. */
plait_status file_check_writable(const char *path, plait_error *err);
/* Makes a folder and its parents, unless they are there. */
plait_status folder_make(const char *path, plait_error *err);

bool file_exists(const char *path);
bool is_folder(const char *path);
/* Whether `path` is an existing file that is `place`, by any name, or lies below it. */
bool file_is_within(const char *path, const char *place);
/* An error from errno, as in "cannot read 'x': Permission denied". */
plait_status file_failure(plait_error *err, const char *verb, const char *path);

#endif
