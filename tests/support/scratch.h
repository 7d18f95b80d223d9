/* Files for a test. Each test has an empty folder of its own, which goes when the program ends.
 * Returned strings last as long as the test, and any failure fails it. */
#ifndef SUPPORT_SCRATCH_H
#define SUPPORT_SCRATCH_H

#include <stdbool.h>
#include <stddef.h>

/* An absolute path. */
const char *scratch_folder(void);
/* The path of `name` in that folder. Nothing is created. */
const char *scratch_path(const char *name);
/* These write a file, and the folders in its name, and return its path. */
const char *scratch_file(const char *name, const void *data, size_t bytes);
const char *scratch_text(const char *name, const char *text);

/* A whole file, followed by a zero byte. `bytes` may be NULL. */
const char *read_whole_file(const char *path, size_t *bytes);

/* For main. */
bool scratch_begin(void);
void scratch_end(void);

#endif
