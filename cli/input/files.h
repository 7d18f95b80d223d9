/* Many files for one input. */
#ifndef CLI_INPUT_FILES_H
#define CLI_INPUT_FILES_H

#include "job.h"

typedef struct listed_file {
    const char *path;
    const char *name; /* A relative path with no "..", under which its results can be written. */
} listed_file;

typedef struct file_list {
    size_t input;
    listed_file *items;
    size_t count, room;
    size_t sources;     /* How many files, folders and lists were given. */
    size_t passed_over; /* Notes and annotations among a folder's files. */
} file_list;

/* Adds a file, or those in and below a folder in the order of their names, but for hidden ones.
 * With `alone`, a folder's name is no part of its files' names. */
plait_status files_add(arena *pool, file_list *files, const char *path, bool alone,
                       plait_error *err);
/* From a text file with a path on each line. "-" is standard input. */
plait_status files_add_listed(arena *pool, file_list *files, const char *list, plait_error *err);
/* Says on standard error how the files fared. */
void files_summarise(arena *pool, const file_list *files, size_t failures, double milliseconds);

#endif
