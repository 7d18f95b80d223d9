#include "media/bundle/bundle.h"

#include "base/number.h"
#include "media/model/packed.h"

enum { IDENTIFIER_AT = 4, IDENTIFIER_BYTES = 4 };

bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcasecmp(text + strlen(text) - strlen(end), end) == 0;
}

plait_status bundle_add(plait_bundle *bundle, bundle_member member, plait_error *err)
{
    if (!member.name)
        return out_of_memory(err);
    if (bundle->count == MAX_MEMBERS)
        return plait_fail(err, PLAIT_OVER_LIMIT, "it holds over %d files", MAX_MEMBERS);
    bundle->members[bundle->count++] = member;
    return PLAIT_OK;
}

plait_status bundle_unpack(plait_bundle *bundle, bundle_member *member, plait_error *err)
{
    const media_library *media;
    span content;
    if (member->content.data)
        return PLAIT_OK;
    PLAIT_TRY(media_open(&media, err));
    const plait_status status = media->read_zip(
        &bundle->pool, member->zip, member->index,
        bundle->max_bytes - MIN(bundle->max_bytes, bundle->unpacked_bytes), true, &content, err);
    if (status == PLAIT_OVER_LIMIT)
        return plait_context(err, "the setting max_file_size is too small");
    PLAIT_TRY(status);
    member->content = content;
    bundle->unpacked_bytes += content.bytes;
    return PLAIT_OK;
}

static bool is_model(const char *name, span head)
{
    if (head.bytes < IDENTIFIER_AT + IDENTIFIER_BYTES)
        return false;
    const span identifier = { head.data + IDENTIFIER_AT, IDENTIFIER_BYTES };
    return span_starts_with(identifier, "TFL3") || span_starts_with(identifier, "CIR0") ||
           ends_with(name, ".onnx");
}

static plait_status add_files(plait_bundle *bundle, span file, const char *prefix, plait_error *err)
{
    const media_library *media;
    zip_listing *zip;
    const span archive = zip_at_end(file);
    if (!archive.data)
        return plait_fail(err, PLAIT_BAD_MODEL, "it is a zip archive that is cut short");
    ARENA_NEW(&bundle->pool, zip, 1, err);
    PLAIT_TRY(media_open(&media, err));
    PLAIT_TRY(media->list_zip(&bundle->pool, archive, zip, err));
    for (size_t i = 0; i < zip->count; i++) {
        const char *name = zip->names[i];
        span head;
        /* macOS keeps each file's attributes in a twin under __MACOSX. */
        if (ends_with(name, "/") || strstr(name, "__MACOSX/"))
            continue;
        PLAIT_TRY(media->read_zip(&bundle->pool, zip, i, IDENTIFIER_AT + IDENTIFIER_BYTES, false,
                                  &head, err));
        char *path = arena_format(&bundle->pool, "%s%s", prefix, name);
        for (char *at = path; at && (at = strchr(at, '\\'));) /* As PowerShell writes them. */
            *at = '/';
        PLAIT_TRY(bundle_add(
            bundle, (bundle_member){ path, is_model(name, head), .zip = zip, .index = i }, err));
    }
    return PLAIT_OK;
}

plait_status bundle_add_zip(plait_bundle *bundle, span file, plait_error *err)
{
    PLAIT_TRY(add_files(bundle, file, "", err));
    for (size_t i = 0, outer_count = bundle->count; i < outer_count; i++) {
        bundle_member *inner = &bundle->members[i];
        if (!ends_with(inner->name, ".task"))
            continue;
        const char *prefix = arena_format(&bundle->pool, "%s/", inner->name);
        if (!prefix)
            return out_of_memory(err);
        PLAIT_TRY(bundle_unpack(bundle, inner, err));
        if (add_files(bundle, inner->content, prefix, err) != PLAIT_OK)
            return plait_context(err, "%s", inner->name);
    }
    return PLAIT_OK;
}
