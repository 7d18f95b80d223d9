#include "media/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pipe has no size to check beforehand, and may never end. Only the pages used are committed. */
enum { MAX_STREAM_BYTES = 256 << 20 };
enum { READ_AND_WRITE = 0666, ALL_PERMISSIONS = 0777 };

typedef struct mapping {
    uint8_t *address;
    size_t bytes;
} mapping;

plait_status file_failure(plait_error *err, const char *verb, const char *path)
{
    return plait_fail(err, PLAIT_IO_ERROR, "cannot %s '%s': %s", verb, path, strerror(errno));
}

static void unmap(void *resource)
{
    const mapping *map = resource;
    if (map->address != MAP_FAILED)
        munmap(map->address, map->bytes);
}

/* Like the next three, returns false with the cause in errno. */
static bool read_stream(int descriptor, mapping *map, span *content)
{
    map->bytes = (size_t)MAX_STREAM_BYTES + 1;
    map->address = mmap(NULL, map->bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (map->address == MAP_FAILED)
        return false;
    for (*content = (span){ map->address, 0 }; content->bytes < map->bytes;) {
        const ssize_t count =
            read(descriptor, map->address + content->bytes, map->bytes - content->bytes);
        if (count <= 0)
            return count == 0;
        content->bytes += (size_t)count;
    }
    errno = EFBIG;
    return false;
}

static bool read_descriptor(int descriptor, mapping *map, span *content)
{
    struct stat facts;
    if (fstat(descriptor, &facts) != 0)
        return false;
    if (!S_ISREG(facts.st_mode) || facts.st_size == 0)
        return read_stream(descriptor, map, content);
    map->bytes = (size_t)facts.st_size;
    map->address = mmap(NULL, map->bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    *content = (span){ map->address, map->bytes };
    return map->address != MAP_FAILED;
}

/* Takes over `descriptor`, which may be -1 from a failed open. */
static bool write_and_close(int descriptor, const span *parts, size_t part_count)
{
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!stream)
        return false;
    bool written = true;
    for (size_t i = 0; i < part_count && written; i++)
        written = !parts[i].bytes || fwrite(parts[i].data, parts[i].bytes, 1, stream) == 1;
    /* EINVAL is a pipe or a terminal, which has nothing to synchronise. */
    written = written && fflush(stream) == 0 && (fsync(descriptor) == 0 || errno == EINVAL);
    const int cause = errno;
    if (fclose(stream) != 0)
        return false;
    errno = cause;
    return written;
}

static bool replace(const char *path, mode_t mode, const span *parts, size_t part_count)
{
    char temporary[PATH_MAX + sizeof ".XXXXXX"];
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    const int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return false;
    (void)fchmod(descriptor, mode); /* FAT has no modes, and says so with an error. */
    if (write_and_close(descriptor, parts, part_count) && rename(temporary, path) == 0)
        return true;
    const int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

plait_status file_read(arena *pool, const char *path, span *content, plait_error *err)
{
    mapping *map;
    ARENA_NEW(pool, map, 1, err);
    map->address = MAP_FAILED;
    PLAIT_TRY(arena_adopt(pool, map, unmap, err));
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return file_failure(err, "read", path);
    const plait_status status =
        read_descriptor(descriptor, map, content) ? PLAIT_OK : file_failure(err, "read", path);
    close(descriptor);
    return status;
}

static mode_t new_file_mode(void)
{
    const mode_t mask = umask(0);
    umask(mask);
    return READ_AND_WRITE & ~mask;
}

plait_status file_write(const char *path, const span *parts, size_t part_count, plait_error *err)
{
    struct stat old;
    char target[PATH_MAX];
    bool written;
    if (stat(path, &old) != 0)
        written = replace(path, new_file_mode(), parts, part_count);
    else if (S_ISREG(old.st_mode)) /* A link stays a link, and a read-only file stays as it is. */
        written = access(path, W_OK) == 0 && realpath(path, target) &&
                  replace(target, old.st_mode & ALL_PERMISSIONS, parts, part_count);
    else
        written = write_and_close(open(path, O_WRONLY | O_CLOEXEC), parts, part_count);
    return written ? PLAIT_OK : file_failure(err, "write", path);
}

plait_status file_check_writable(const char *path, plait_error *err)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    if (is_folder(path))
        errno = EISDIR;
    else if (access(file_exists(path) ? path : dirname(copy), W_OK) == 0)
        return PLAIT_OK;
    return file_failure(err, "write", path);
}

plait_status folder_make(const char *path, plait_error *err)
{
    char part[PATH_MAX];
    size_t length = 0;
    do {
        length += strspn(path + length, "/");
        length += strcspn(path + length, "/");
        snprintf(part, sizeof part, "%.*s", (int)length, path);
        if (mkdir(part, ALL_PERMISSIONS) != 0 && !is_folder(part))
            return file_failure(err, "make the folder", part);
    } while (path[length]);
    return PLAIT_OK;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

bool file_is_within(const char *path, const char *place)
{
    struct stat file, other;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || stat(place, &other) != 0)
        return false;
    if (!S_ISDIR(other.st_mode))
        return file.st_dev == other.st_dev && file.st_ino == other.st_ino;
    char real_file[PATH_MAX], real_place[PATH_MAX];
    if (!realpath(path, real_file) || !realpath(place, real_place))
        return false;
    const size_t length = strlen(real_place);
    return strncmp(real_file, real_place, length) == 0 && real_file[length] == '/';
}
