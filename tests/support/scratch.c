#include "support/scratch.h"

#include "base/arena.h"
#include "support/suite.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[PATH_MAX];
static arena strings;

bool scratch_begin(void)
{
    const char *parent = getenv("TMPDIR");
    (void)snprintf(root, sizeof root, "%s/plait-test-XXXXXX", parent && *parent ? parent : "/tmp");
    return mkdtemp(root) != NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    (void)remove(path);
    return 0;
}

void scratch_end(void)
{
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    arena_release(&strings);
}

/* Check runs each test in a process of its own, so the first call in a test finds no folder. */
const char *scratch_folder(void)
{
    static char *folder;
    if (!folder) {
        folder = arena_format(&strings, "%s/XXXXXX", root);
        ck_assert_ptr_nonnull(folder);
        ck_assert_ptr_nonnull(mkdtemp(folder));
    }
    return folder;
}

static char *new_path(const char *name)
{
    char *path = arena_format(&strings, "%s/%s", scratch_folder(), name);
    ck_assert_ptr_nonnull(path);
    return path;
}

const char *scratch_path(const char *name)
{
    return new_path(name);
}

static void make_parents(char *path)
{
    for (char *slash = path + strlen(scratch_folder()); (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        ck_assert_msg(mkdir(path, 0777) == 0 || errno == EEXIST, "cannot make %s", path);
        *slash = '/';
    }
}

const char *scratch_file(const char *name, const void *data, size_t bytes)
{
    char *path = new_path(name);
    make_parents(path);
    FILE *file = fopen(path, "wb");
    ck_assert_msg(file, "cannot write %s", path);
    ck_assert(bytes == 0 || fwrite(data, 1, bytes, file) == bytes);
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

const char *scratch_text(const char *name, const char *text)
{
    return scratch_file(name, text, strlen(text));
}

const char *read_whole_file(const char *path, size_t *bytes)
{
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file, "cannot read %s", path);
    struct stat status;
    ck_assert_int_eq(fstat(fileno(file), &status), 0);
    char *data = arena_alloc(&strings, (size_t)status.st_size + 1, 1);
    ck_assert_ptr_nonnull(data);
    const size_t count = fread(data, 1, (size_t)status.st_size, file);
    ck_assert_int_eq(fclose(file), 0);
    if (bytes)
        *bytes = count;
    return data;
}
