#include "import/importer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct mapping {
    void *start;
    size_t bytes;
} mapping;

static void unmap(void *resource)
{
    const mapping *mapped = resource;
    (void)munmap(mapped->start, mapped->bytes);
}

plait_status import_system_error(plait_error *err)
{
    if (errno == ENOMEM)
        return out_of_memory(err);
    return plait_fail(err, PLAIT_IO_ERROR, "%m");
}

plait_status import_check_file_size(importer *self, uint64_t bytes)
{
    if (bytes <= self->limits->file_bytes && bytes <= PTRDIFF_MAX)
        return PLAIT_OK;
    return plait_fail(self->err, PLAIT_OVER_LIMIT,
                      "the file has %" PRIu64 " bytes, and max_file_size is %" PRIu64, bytes,
                      self->limits->file_bytes);
}

static plait_status map_descriptor(importer *self, int descriptor, ir_blob *file)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return import_system_error(self->err);
    if (!S_ISREG(status.st_mode))
        return plait_fail(self->err, PLAIT_IO_ERROR, "it is %s, not a file",
                          S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    PLAIT_TRY(import_check_file_size(self, (uint64_t)status.st_size));
    file->data = "";
    file->bytes = (size_t)status.st_size;
    if (!file->bytes)
        return PLAIT_OK;

    mapping *mapped;
    ARENA_NEW(self->pool, mapped, 1, self->err);
    *mapped =
        (mapping){ mmap(NULL, file->bytes, PROT_READ, MAP_PRIVATE, descriptor, 0), file->bytes };
    if (mapped->start == MAP_FAILED)
        return import_system_error(self->err);
    file->data = mapped->start;
    return arena_adopt(self->pool, mapped, unmap, self->err);
}

plait_status import_map_file(importer *self, const char *path, ir_blob *file)
{
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return import_system_error(self->err);
    const plait_status status = map_descriptor(self, descriptor, file);
    (void)close(descriptor);
    return status;
}
