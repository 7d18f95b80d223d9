#include "base/held_file.h"

#include "base/number.h"
#include "base/page_size.h"
#include "base/system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_UNMAPPED_BYTES = 128 << 10 };
enum { SAMPLE_BYTES = 64 };
/* A fault maps the pages around it, in aligned runs of this size, so they are dropped likewise. */
enum { FAULT_AROUND_BYTES = 64 << 10 };

typedef struct held_sample {
    struct held_sample *next;
    size_t offset, bytes;
    char content[SAMPLE_BYTES];
} held_sample;

plait_status held_file_system_error(plait_error *err)
{
    if (errno == ENOMEM)
        return out_of_memory(err);
    return plait_fail(err, PLAIT_IO_ERROR, "%s", strerror(errno));
}

plait_status held_file_check_size(uint64_t bytes, uint64_t max_bytes, plait_error *err)
{
    if (bytes <= max_bytes && bytes <= PTRDIFF_MAX)
        return PLAIT_OK;
    return plait_fail(err, PLAIT_OVER_LIMIT,
                      "the file has %" PRIu64 " bytes, and max_file_size is %" PRIu64, bytes,
                      max_bytes);
}

static plait_status refuse_changed(const held_file *self, plait_error *err)
{
    return plait_fail(err, PLAIT_IO_ERROR,
                      "the file '%s' has changed since the model was opened; open it again",
                      self->name);
}

static plait_status read_at(const held_file *self, size_t offset, size_t bytes, char *to,
                            plait_error *err)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t got =
            pread(self->descriptor, to + done, bytes - done, (off_t)(offset + done));
        if (got == 0)
            return refuse_changed(self, err);
        if (got < 0 && errno != EINTR)
            return held_file_system_error(err);
        if (got > 0)
            done += (size_t)got;
    }
    return PLAIT_OK;
}

plait_status held_files_sample(held_file *files, const void *data, size_t bytes, arena *pool,
                               plait_error *err)
{
    held_file *self = held_files_find(files, data);
    if (!self)
        return PLAIT_OK;
    held_sample *sample;
    ARENA_NEW(pool, sample, 1, err);
    *sample = (held_sample){ self->samples, (size_t)((const char *)data - self->data),
                             MIN(bytes, SAMPLE_BYTES) };
    memcpy(sample->content, data, sample->bytes);
    self->samples = sample;
    return PLAIT_OK;
}

static plait_status check_samples(const held_file *self, plait_error *err)
{
    for (const held_sample *each = self->samples; each; each = each->next) {
        char content[SAMPLE_BYTES];
        PLAIT_TRY(read_at(self, each->offset, each->bytes, content, err));
        if (memcmp(content, each->content, each->bytes) != 0)
            return refuse_changed(self, err);
    }
    return PLAIT_OK;
}

/* The time of the last change of status, folded into a word that any CPU can store atomically. */
static unsigned status_stamp(const struct stat *status)
{
    return (unsigned)status->st_ctim.tv_sec ^ (unsigned)status->st_ctim.tv_nsec << 2;
}

/* A daemon closes every descriptor, and the number may then come to mean another of its files. */
static bool is_same_file(const held_file *self, struct stat *now)
{
    return fstat(self->descriptor, now) == 0 && now->st_dev == self->opened.st_dev &&
           now->st_ino == self->opened.st_ino;
}

/* A writer can set the modification time back, as `cp -p` does, but not the time of the last change
 * of status. That one also moves on a rename or a chmod, so then the samples decide. */
static plait_status check_unchanged(held_file *self, plait_error *err)
{
    struct stat now;
    if (!is_same_file(self, &now))
        return plait_fail(err, PLAIT_IO_ERROR,
                          "the descriptor of the file '%s' has been closed; open the model again",
                          self->name);
    if (now.st_size != self->opened.st_size || now.st_mtim.tv_sec != self->opened.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != self->opened.st_mtim.tv_nsec)
        return refuse_changed(self, err);
    if (status_stamp(&now) != self->sampled_stamp) {
        PLAIT_TRY(check_samples(self, err));
        self->sampled_stamp = status_stamp(&now);
    }
    return PLAIT_OK;
}

/* A lease belongs to an open file, which threads and forked children share, so each reader opens
 * the file anew. -1 if there is to be no lease. */
static int reopen(const held_file *self)
{
    if (!self->leased || !is_same_file(self, &(struct stat){ 0 }))
        return -1;
    return system_reopen(self->descriptor);
}

/* A writer gets a moment in which to change the file or to close it. */
static plait_status begin_reading(held_file *self, int descriptor, plait_error *err)
{
    enum { TRIES = 50, PAUSE_MICROSECONDS = 1000 };
    for (int i = 0; i < TRIES; i++) {
        const bool has_writer =
            descriptor >= 0 && !system_take_lease(descriptor) && errno == EAGAIN;
        PLAIT_TRY(check_unchanged(self, err));
        if (!has_writer)
            return PLAIT_OK;
        (void)usleep(PAUSE_MICROSECONDS);
    }
    return plait_fail(err, PLAIT_IO_ERROR,
                      "the file '%s' is being changed: it has been opened for writing since the "
                      "model was opened",
                      self->name);
}

plait_status held_files_read(held_file *files,
                             plait_status (*read)(void *context, plait_error *err), void *context,
                             plait_error *err)
{
    while (files && !files->mapped)
        files = files->next;
    if (!files)
        return read(context, err);
    const int descriptor = reopen(files);
    plait_status status = begin_reading(files, descriptor, err);
    if (!status) {
        status = held_files_read(files->next, read, context, err);
        /* A change explains any failure of the reading, so its message wins. */
        if (check_unchanged(files, err))
            status = err->status;
    }
    if (descriptor >= 0) {
        system_end_lease(descriptor);
        (void)close(descriptor);
    }
    return status;
}

static void close_file(void *resource)
{
    held_file *self = resource;
    if (self->mapped)
        (void)munmap((void *)self->data, self->bytes);
    if (self->mapped ? is_same_file(self, &(struct stat){ 0 }) : self->descriptor >= 0)
        (void)close(self->descriptor);
    self->descriptor = -1;
}

static plait_status read_whole(held_file *self, arena *pool, plait_error *err)
{
    char *data;
    ARENA_NEW(pool, data, self->bytes, err);
    self->data = data;
    PLAIT_TRY(read_at(self, 0, self->bytes, data, err));
    close_file(self);
    return PLAIT_OK;
}

static plait_status map(held_file *self, arena *pool, plait_error *err)
{
    ARENA_NEW(pool, self->kept, self->bytes / page_bytes() + 1, err);
    self->data = mmap(NULL, self->bytes, PROT_READ, MAP_PRIVATE, self->descriptor, 0);
    if (self->data == MAP_FAILED)
        return held_file_system_error(err);
    self->mapped = true;
    self->sampled_stamp = status_stamp(&self->opened);
    return check_unchanged(self, err);
}

/* A file that somebody has open for writing could be cut short at any moment, so it is not mapped.
 */
static plait_status hold_content(held_file *self, arena *pool, plait_error *err)
{
    if (self->bytes <= MAX_UNMAPPED_BYTES)
        return read_whole(self, pool, err);
    self->leased = system_take_lease(self->descriptor);
    if (!self->leased && errno == EAGAIN)
        return read_whole(self, pool, err);
    return map(self, pool, err);
}

plait_status held_file_open(arena *pool, const char *path, const char *name, uint64_t max_bytes,
                            held_file **files, held_file **opened, plait_error *err)
{
    held_file *self;
    ARENA_NEW(pool, self, 1, err);
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    *self = (held_file){ .name = name,
                         .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) };
    if (self->descriptor < 0)
        return held_file_system_error(err);
    PLAIT_TRY(arena_adopt(pool, self, close_file, err));
    if (fstat(self->descriptor, &self->opened) != 0)
        return held_file_system_error(err);
    if (!S_ISREG(self->opened.st_mode))
        return plait_fail(err, PLAIT_IO_ERROR, "it is %s, not a file",
                          S_ISDIR(self->opened.st_mode) ? "a folder" : "a pipe or a device");
    PLAIT_TRY(held_file_check_size((uint64_t)self->opened.st_size, max_bytes, err));
    self->bytes = (size_t)self->opened.st_size;
    PLAIT_TRY(hold_content(self, pool, err));
    while (*files)
        files = &(*files)->next;
    *opened = *files = self;
    return PLAIT_OK;
}

plait_status held_files_end_opening(held_file *files, plait_error *err)
{
    plait_status status = PLAIT_OK;
    for (held_file *each = files; each; each = each->next) {
        if (each->mapped && !status)
            status = check_unchanged(each, err);
        if (each->leased)
            system_end_lease(each->descriptor);
    }
    return status;
}

held_file *held_files_find(held_file *files, const void *data)
{
    for (held_file *each = files; each; each = each->next)
        if (each->mapped && (uintptr_t)data - (uintptr_t)each->data < each->bytes)
            return each;
    return NULL;
}

/* The pages from `first` up to `end`. */
typedef struct page_range {
    size_t first, end;
} page_range;

/* The first run of pages in `within` that are not kept. It is empty if there is none. */
static page_range first_unkept(const held_file *self, page_range within)
{
    page_range run = { within.first, 0 };
    while (run.first < within.end && self->kept[run.first])
        run.first++;
    run.end = run.first;
    while (run.end < within.end && !self->kept[run.end])
        run.end++;
    return run;
}

/* The copy is filled elsewhere and then moved in, since other threads may be reading the pages. */
static plait_status keep_pages(const held_file *self, page_range pages, plait_error *err)
{
    const size_t offset = pages.first * page_bytes();
    const size_t bytes = (pages.end - pages.first) * page_bytes();
    char *copy = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (copy == MAP_FAILED)
        return held_file_system_error(err);
    plait_status status = read_at(self, offset, MIN(bytes, self->bytes - offset), copy, err);
    if (!status && !system_move_pages(copy, bytes, self->data + offset))
        status = held_file_system_error(err);
    if (status) {
        (void)munmap(copy, bytes);
        return status;
    }
    for (size_t page = pages.first; page < pages.end; page++)
        self->kept[page] = true;
    return PLAIT_OK;
}

/* The pages that hold any of the bytes, once those are widened to whole `unit`s of addresses. */
static page_range pages_of(const held_file *self, const void *data, size_t bytes, size_t unit)
{
    const uintptr_t start = (uintptr_t)self->data, address = (uintptr_t)data;
    const size_t low = MAX(address - address % unit, start) - start;
    const size_t high = MIN(round_up(address + bytes, unit) - start, self->bytes);
    return (page_range){ low / page_bytes(), round_up(high, page_bytes()) / page_bytes() };
}

plait_status held_files_keep(held_file *files, const void *data, size_t bytes, plait_error *err)
{
    const held_file *self = held_files_find(files, data);
    if (!self)
        return PLAIT_OK;
    page_range left = pages_of(self, data, bytes, page_bytes());
    while (left.first < left.end) {
        const page_range run = first_unkept(self, left);
        if (run.first < run.end)
            PLAIT_TRY(keep_pages(self, run, err));
        left.first = run.end;
    }
    return PLAIT_OK;
}

void held_files_drop(held_file *files, const void *data, size_t bytes)
{
    const held_file *self = held_files_find(files, data);
    if (!self)
        return;
    page_range left = pages_of(self, data, bytes, FAULT_AROUND_BYTES);
    while (left.first < left.end) {
        const page_range run = first_unkept(self, left);
        (void)madvise((void *)(self->data + run.first * page_bytes()),
                      (run.end - run.first) * page_bytes(), MADV_DONTNEED);
        left.first = run.end;
    }
}
