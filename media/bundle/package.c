/* A zipped nnpackage. A package opens only from a folder, and an open model outlives its files. */
#include "media/bundle/bundle.h"

#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

#define MANIFEST "metadata/MANIFEST"

enum { OPEN_FOLDERS = 8 };

const bundle_member *package_manifest(const plait_bundle *bundle)
{
    for (size_t i = 0; i < bundle->count; i++) {
        const char *name = bundle->members[i].name;
        if (strcmp(name, MANIFEST) == 0 || ends_with(name, "/" MANIFEST))
            return &bundle->members[i];
    }
    return NULL;
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *walk)
{
    (void)facts;
    (void)type;
    (void)walk;
    (void)remove(path);
    return 0;
}

static void remove_folder(void *path)
{
    (void)nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* A link is written as a plain file, so no later member can pass through one. */
static plait_status write_member(arena *scratch, const char *folder, const char *name, span content,
                                 plait_error *err)
{
    char *path = arena_format(scratch, "%s/%s", folder, name);
    if (!path)
        return out_of_memory(err);
    if (strstr(path + strlen(folder), "/../") || ends_with(path, "/.."))
        return plait_fail(err, PLAIT_BAD_MODEL, "'%s' leads outside the package", name);
    char *last_slash = strrchr(path, '/');
    *last_slash = '\0';
    PLAIT_TRY(folder_make(path, err));
    *last_slash = '/';
    FILE *stream = fopen(path, "wbe");
    const bool written = stream && fwrite(content.data, 1, content.bytes, stream) == content.bytes;
    const bool closed = stream && fclose(stream) == 0;
    return written && closed ? PLAIT_OK : file_failure(err, "write", path);
}

static plait_status unpack_and_open(plait_bundle *bundle, arena *scratch, const char *manifest,
                                    const plait_settings *settings, plait_model **model,
                                    plait_error *err)
{
    const char *temporary = getenv("TMPDIR");
    char *folder =
        arena_format(scratch, "%s/plait-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!folder)
        return out_of_memory(err);
    if (!mkdtemp(folder))
        return file_failure(err, "make the folder", folder);
    PLAIT_TRY(arena_adopt(scratch, folder, remove_folder, err));
    const size_t root_length = strlen(manifest) - strlen(MANIFEST);
    for (bundle_member *each = bundle->members; each < bundle->members + bundle->count; each++) {
        if (strncmp(each->name, manifest, root_length) != 0)
            continue;
        PLAIT_TRY(bundle_unpack(bundle, each, err));
        PLAIT_TRY(write_member(scratch, folder, each->name + root_length, each->content, err));
    }
    const plait_status status = plait_model_open(folder, settings, model, err);
    /* The user knows nothing of the folder that the message begins with. */
    if (status != PLAIT_OK && strncmp(err->message, folder, strlen(folder)) == 0) {
        const char *cause = err->message + strlen(folder) + strlen(": ");
        memmove(err->message, cause, strlen(cause) + 1);
    }
    return status;
}

plait_status package_open(plait_bundle *bundle, const bundle_member *manifest,
                          const plait_settings *settings, plait_model **model, plait_error *err)
{
    arena scratch = { 0 };
    const plait_status status =
        unpack_and_open(bundle, &scratch, manifest->name, settings, model, err);
    arena_release(&scratch);
    return status;
}
