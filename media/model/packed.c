#include "media/model/packed.h"

#include "base/flatbuffer.h"
#include "base/number.h"

enum { MAX_PACKED_BYTES = 64 << 20 };
/* The record that ends a zip, before its comment. */
enum { END_BYTES = 22, DIRECTORY_BYTES_AT = 12, DIRECTORY_OFFSET_AT = 16, COMMENT_BYTES_AT = 20 };
/* What a zip with 64-bit sizes has just before that record. */
enum { LOCATOR_BYTES = 20 };

span zip_at_end(span file)
{
    for (size_t tail = END_BYTES; tail <= MIN(file.bytes, END_BYTES + UINT16_MAX); tail++) {
        const size_t at = file.bytes - tail;
        const uint8_t *end = file.data + at;
        if (memcmp(end, "PK\5\6", 4) != 0 ||
            fb_load_unsigned(end + COMMENT_BYTES_AT, 2) > tail - END_BYTES)
            continue;
        const uint64_t before_end = fb_load_unsigned(end + DIRECTORY_BYTES_AT, 4) +
                                    fb_load_unsigned(end + DIRECTORY_OFFSET_AT, 4);
        const bool large = at >= LOCATOR_BYTES && memcmp(end - LOCATOR_BYTES, "PK\6\7", 4) == 0;
        const size_t start = before_end <= at && !large ? at - (size_t)before_end : 0;
        return (span){ file.data + start, file.bytes - start };
    }
    return (span){ 0 };
}

static plait_status find_zip(const plait_model *model, span *archive, plait_error *err)
{
    const char *name;
    span file;
    uint8_t last;
    *archive = (span){ 0 };
    file.data = plait_model_file(model, 0, &name, &file.bytes);
    if (!file.data || !file.bytes)
        return PLAIT_OK;
    /* This fails if the file has been written over, and its mapping is unsafe to read. */
    PLAIT_TRY(plait_model_copy(model, file.data + file.bytes - 1, 1, &last, err));
    *archive = zip_at_end(file);
    return PLAIT_OK;
}

plait_status packed_file(arena *pool, const plait_model *model, const char *name, bool partial,
                         span *content, plait_error *err)
{
    const media_library *media;
    zip_listing listing;
    span archive;
    *content = (span){ 0 };
    PLAIT_TRY(find_zip(model, &archive, err));
    if (!archive.data)
        return PLAIT_OK;
    PLAIT_TRY(media_open(&media, err));
    PLAIT_TRY(media->list_zip(pool, archive, &listing, err));
    for (size_t i = 0; i < listing.count; i++)
        if (partial ? strcasestr(listing.names[i], name) != NULL : !strcmp(listing.names[i], name))
            return media->read_zip(pool, &listing, i, MAX_PACKED_BYTES, true, content, err);
    return PLAIT_OK;
}
