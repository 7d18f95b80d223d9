#include "media/codecs/codecs.h"

#include "base/number.h"

#include <zip.h>

static void close_archive(void *archive)
{
    zip_discard(archive);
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

plait_status list_zip(arena *pool, span archive, zip_listing *listing, plait_error *err)
{
    PLAIT_TRY(open_archive(pool, archive, &listing->archive, err));
    listing->count = (size_t)zip_get_num_entries(listing->archive, 0);
    ARENA_NEW(pool, listing->names, listing->count, err);
    for (size_t i = 0; i < listing->count; i++)
        if (!(listing->names[i] = zip_get_name(listing->archive, i, 0)))
            return plait_fail(err, PLAIT_BAD_MODEL, "%s", zip_strerror(listing->archive));
    return PLAIT_OK;
}

plait_status read_zip(arena *pool, const zip_listing *listing, size_t index, uint64_t max_bytes,
                      bool whole, span *content, plait_error *err)
{
    const char *name = listing->names[index];
    zip_stat_t facts = { 0 };
    (void)zip_stat_index(listing->archive, index, 0, &facts);
    max_bytes = MIN(max_bytes, (uint64_t)PTRDIFF_MAX);
    if (whole && facts.size > max_bytes)
        return plait_fail(err, PLAIT_OVER_LIMIT, "'%s' unpacks to over %llu bytes", name,
                          (unsigned long long)max_bytes);
    const size_t bytes = (size_t)MIN(facts.size, max_bytes);
    uint8_t *data;
    ARENA_NEW(pool, data, bytes + 1, err);
    zip_file_t *member = zip_fopen_index(listing->archive, index, 0);
    if (!member)
        return plait_fail(err, PLAIT_BAD_MODEL, "'%s': %s", name, zip_strerror(listing->archive));
    /* libzip compares the checksum only when a read finds the end. */
    const bool intact = zip_fread(member, data, bytes) == (zip_int64_t)bytes &&
                        (!whole || zip_fread(member, data + bytes, 1) == 0);
    zip_fclose(member);
    *content = (span){ data, bytes };
    return intact ? PLAIT_OK : plait_fail(err, PLAIT_BAD_MODEL, "'%s' is damaged", name);
}
