#include "import/common/folder.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

plait_status import_open_file(importer *self, const char *path, ir_blob *file)
{
    held_file *opened;
    PLAIT_TRY(held_file_open(self->pool, path, file->name, self->limits->file_bytes, &self->held,
                             &opened, self->err));
    file->data = opened->data;
    file->bytes = opened->bytes;
    return PLAIT_OK;
}

static bool climbs(const char *path)
{
    for (const char *at = path; (at = strstr(at, "..")); at += 2)
        if ((at == path || at[-1] == '/') && (!at[2] || at[2] == '/'))
            return true;
    return false;
}

static bool is_inside(const char *root, const char *path)
{
    const size_t length = strlen(root);
    return !strncmp(path, root, length) && (path[length] == '/' || length == 1);
}

/* A link may lead into `root` or `twin`. `what` names them in messages. */
static plait_status open_within(importer *self, const char *root, const char *twin,
                                const char *what, ir_blob *file)
{
    /* Judged by its spelling first, so that the message tells nothing of what exists outside. */
    if (file->name[0] == '/' || climbs(file->name))
        return BAD_MODEL(self->err, "the path leads outside the %s", what);
    const char *joined = arena_format(self->pool, "%s/%s", root, file->name);
    if (!joined)
        return out_of_memory(self->err);
    char resolved[PATH_MAX];
    if (!realpath(joined, resolved))
        return errno == ENOENT ? PLAIT_OK : held_file_system_error(self->err);
    if (!is_inside(root, resolved) && !is_inside(twin, resolved))
        return BAD_MODEL(self->err, "the path leads outside the %s, or to its root", what);
    return import_open_file(self, resolved, file);
}

plait_status import_open_inside(importer *self, const char *root, ir_blob *file)
{
    return open_within(self, root, root, "package", file);
}

/* A download cache makes the model and its weights links into one other folder, so that is the
 * model's folder too. */
plait_status import_open_beside(importer *self, ir_blob *file)
{
    if (!self->path)
        return BAD_MODEL(self->err,
                         "a model that has weights in other files must be opened by its path");
    const char *slash = strrchr(self->path, '/');
    const char *given =
        arena_format(self->pool, "%.*s.", slash ? (int)(slash + 1 - self->path) : 0, self->path);
    if (!given)
        return out_of_memory(self->err);
    char root[PATH_MAX], twin[PATH_MAX];
    if (!realpath(given, root) || !realpath(self->path, twin))
        return held_file_system_error(self->err);
    char *last = strrchr(twin, '/');
    last[last == twin] = '\0';
    PLAIT_TRY(open_within(self, root, twin, "model's folder", file));
    if (!file->data)
        return plait_fail(self->err, PLAIT_IO_ERROR,
                          "the model's folder has no such file; copy it there with the model");
    return PLAIT_OK;
}
