#include "media/codecs.h"

#include <zip.h>

enum { MAX_MEMBER_BYTES = 64 << 20 };

static void close_archive(void *archive)
{
    zip_discard(archive);
}

static void close_member(void *member)
{
    zip_fclose(member);
}

static plait_status open_archive(arena *pool, span content, zip_t **archive, plait_error *err)
{
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source = zip_source_buffer_create(content.data, content.bytes, 0, &cause);
    *archive = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    if (!*archive) {
        (void)plait_fail(err, PLAIT_BAD_MODEL, "%s", zip_error_strerror(&cause));
        zip_source_free(source);
    }
    zip_error_fini(&cause);
    return *archive ? arena_adopt(pool, *archive, close_archive, err) : PLAIT_BAD_MODEL;
}

static plait_status read_member(arena *pool, zip_t *archive, const zip_stat_t *facts, span *content,
                                plait_error *err)
{
    if (facts->size > MAX_MEMBER_BYTES)
        return plait_fail(err, PLAIT_OVER_LIMIT, "'%s' unpacks to over %d MiB", facts->name,
                          MAX_MEMBER_BYTES >> 20);
    zip_file_t *member = zip_fopen_index(archive, facts->index, 0);
    if (!member)
        return plait_fail(err, PLAIT_BAD_MODEL, "'%s': %s", facts->name, zip_strerror(archive));
    PLAIT_TRY(arena_adopt(pool, member, close_member, err));
    uint8_t *data;
    ARENA_NEW(pool, data, (size_t)facts->size + 1, err);
    /* libzip compares the checksum only when a read finds the end. */
    if (zip_fread(member, data, facts->size) != (zip_int64_t)facts->size ||
        zip_fread(member, data + facts->size, 1) != 0)
        return plait_fail(err, PLAIT_BAD_MODEL, "'%s' is damaged", facts->name);
    *content = (span){ data, (size_t)facts->size };
    return PLAIT_OK;
}

plait_status unzip_member(arena *pool, span archive, const char *name, bool partial, span *content,
                          plait_error *err)
{
    zip_t *opened;
    zip_stat_t facts;
    *content = (span){ 0 };
    PLAIT_TRY(open_archive(pool, archive, &opened, err));
    for (zip_uint64_t i = 0; zip_stat_index(opened, i, 0, &facts) == 0; i++)
        if (partial ? strcasestr(facts.name, name) != NULL : strcmp(facts.name, name) == 0)
            return read_member(pool, opened, &facts, content, err);
    return PLAIT_OK;
}
