#include "media/bundle/bundle.h"

#include "base/text.h"
#include "media/handle.h"

#include <sys/stat.h>

#define LITERTLM_MAGIC "LITERTLM"
#define ZIP_MAGIC "PK\3\4"

enum { HEAD_BYTES = 8 };

bool plait_is_bundle(const char *path)
{
    struct stat facts;
    uint8_t head[HEAD_BYTES] = { 0 };
    FILE *stream = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "rbe") : NULL;
    if (!stream)
        return false;
    const span start = { head, fread(head, 1, sizeof head, stream) };
    (void)fclose(stream);
    /* MediaPipe puts zeros before the zip, to align its first model. */
    span zip = start;
    while (zip.bytes && zip.data[0] == 0)
        zip = (span){ zip.data + 1, zip.bytes - 1 };
    return span_starts_with(start, LITERTLM_MAGIC) || span_starts_with(zip, ZIP_MAGIC);
}

static plait_status read_bundle(plait_bundle *bundle, const char *path,
                                const plait_settings *settings, plait_error *err)
{
    span file;
    if (!(bundle->path = arena_format(&bundle->pool, "%s", path)))
        return out_of_memory(err);
    ARENA_NEW(&bundle->pool, bundle->members, MAX_MEMBERS, err);
    PLAIT_TRY(limit_of(settings, "max_file_size", &bundle->max_bytes, err));
    PLAIT_TRY(file_read(&bundle->pool, path, &file, err));
    if (!plait_is_bundle(path))
        return plait_fail(err, PLAIT_BAD_MODEL, "'%s' is neither a zip nor a LiteRT-LM bundle",
                          path);
    const bool is_litertlm = span_starts_with(file, LITERTLM_MAGIC);
    if ((is_litertlm ? bundle_add_sections : bundle_add_zip)(bundle, file, err) != PLAIT_OK)
        return plait_context(err, "%s", path);
    return PLAIT_OK;
}

plait_status plait_bundle_open(const char *path, const plait_settings *settings,
                               plait_bundle **bundle, plait_error *err)
{
    ENSURE_ERROR(err);
    plait_bundle *made = handle_new(sizeof *made);
    const plait_status status = made ? read_bundle(made, path, settings, err) : out_of_memory(err);
    *bundle = handle_if(status, made);
    return status;
}

void plait_bundle_free(plait_bundle *bundle)
{
    handle_free(bundle);
}

size_t plait_bundle_count(const plait_bundle *bundle)
{
    return bundle->count;
}

const char *plait_bundle_name(const plait_bundle *bundle, size_t index)
{
    return index < bundle->count ? bundle->members[index].name : NULL;
}

/* Whether `name` is `path` without its folder, and perhaps without its extension. */
static bool abbreviates(const char *name, const char *path)
{
    const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const size_t length = strlen(name);
    return strncasecmp(base, name, length) == 0 &&
           (!base[length] || base + length == strrchr(base, '.'));
}

static plait_status list_in_error(const plait_bundle *bundle, bool only_models, plait_error *err)
{
    size_t listed = 0;
    for (size_t i = 0; i < bundle->count; i++)
        if (bundle->members[i].is_model || !only_models)
            error_append(err, "%s%s", listed++ ? ", " : " ", bundle->members[i].name);
    return err->status;
}

static plait_status find_member(plait_bundle *bundle, const char *name, bool only_models,
                                bundle_member **found, plait_error *err)
{
    size_t matches = 0;
    for (bundle_member *each = bundle->members; each < bundle->members + bundle->count; each++) {
        if (strcmp(each->name, name) == 0) {
            *found = each;
            return PLAIT_OK;
        }
        if ((each->is_model || !only_models) && abbreviates(name, each->name)) {
            *found = each;
            matches++;
        }
    }
    if (matches == 1)
        return PLAIT_OK;
    (void)plait_fail(err, PLAIT_BAD_MODEL, "it has %s '%s'; it holds",
                     matches ? "more than one" : "no", name);
    return list_in_error(bundle, only_models, err);
}

static plait_status find_default(plait_bundle *bundle, bundle_member **found, plait_error *err)
{
    size_t models = 0;
    for (bundle_member *each = bundle->members; each < bundle->members + bundle->count; each++) {
        if (ends_with(each->name, "/data.pkl"))
            return plait_fail(
                err, PLAIT_BAD_MODEL,
                "the file is a PyTorch checkpoint; convert it to .tflite or .onnx first");
        if (!each->is_model)
            continue;
        *found = each;
        if (strcasecmp(each->name, "tf_lite_prefill_decode") == 0)
            return PLAIT_OK;
        models++;
    }
    if (models == 1)
        return PLAIT_OK;
    if (models)
        (void)plait_fail(err, PLAIT_BAD_MODEL,
                         "it holds %zu models; choose one as the member (--member NAME):", models);
    else
        (void)plait_fail(err, PLAIT_BAD_MODEL, "the archive holds no model and no nnpackage, only");
    return list_in_error(bundle, models > 0, err);
}

plait_status plait_bundle_data(plait_bundle *bundle, const char *name, const void **data,
                               size_t *bytes, plait_error *err)
{
    ENSURE_ERROR(err);
    bundle_member *member = NULL;
    if (find_member(bundle, name, false, &member, err) != PLAIT_OK ||
        bundle_unpack(bundle, member, err) != PLAIT_OK)
        return plait_context(err, "%s", bundle->path);
    *data = member->content.data;
    *bytes = member->content.bytes;
    return PLAIT_OK;
}

static plait_status open_model(plait_bundle *bundle, const char *name,
                               const plait_settings *settings, plait_model **model,
                               plait_error *err)
{
    const bundle_member *manifest = name ? NULL : package_manifest(bundle);
    bundle_member *member = NULL;
    if (settings)
        PLAIT_TRY(limit_of(settings, "max_file_size", &bundle->max_bytes, err));
    if (manifest)
        return package_open(bundle, manifest, settings, model, err);
    PLAIT_TRY(name ? find_member(bundle, name, true, &member, err)
                   : find_default(bundle, &member, err));
    PLAIT_TRY(bundle_unpack(bundle, member, err));
    if (plait_model_from_memory(member->content.data, member->content.bytes, settings, model, err))
        return plait_context(err, "%s", member->name);
    return PLAIT_OK;
}

plait_status plait_bundle_model(plait_bundle *bundle, const char *name,
                                const plait_settings *settings, plait_model **model,
                                plait_error *err)
{
    ENSURE_ERROR(err);
    *model = NULL;
    if (open_model(bundle, name, settings, model, err) != PLAIT_OK)
        return plait_context(err, "%s", bundle->path);
    return PLAIT_OK;
}
