#include "commands/cases.h"

#include "base/number.h"
#include "data/compare.h"
#include "data/npy.h"
#include "input/inputs.h"

#include <dirent.h>
#include <stdlib.h>

static bool has_file(arena *pool, const char *folder, const char *name)
{
    return file_exists(FORMAT(pool, "%s/%s", folder, name));
}

static const char *model_in(arena *pool, const char *folder)
{
    static const char *const names[] = { "model.tflite", "model.circle", "model.onnx" };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (has_file(pool, folder, names[i]))
            return FORMAT(pool, "%s/%s", folder, names[i]);
    return has_file(pool, folder, "metadata/MANIFEST") ? folder : NULL;
}

static bool is_case(arena *pool, const char *folder)
{
    return has_file(pool, folder, "case.json") ||
           (has_file(pool, folder, "output_0.npy") && model_in(pool, folder));
}

/* The folders being searched, innermost first, so that a link back to one is not followed. */
typedef struct trail {
    const char *real_path;
    const struct trail *outer;
} trail;

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_type != DT_REG;
}

static plait_status search(arena *pool, const char *folder, const trail *outer, cJSON *paths,
                           plait_error *err)
{
    char *real_path = realpath(folder, NULL);
    if (!real_path)
        return file_failure(err, "search", folder);
    PLAIT_TRY(arena_adopt(pool, real_path, free, err));
    for (const trail *visited = outer; visited; visited = visited->outer)
        if (strcmp(visited->real_path, real_path) == 0)
            return PLAIT_OK;
    if (is_case(pool, folder))
        cJSON_AddItemToArray(paths, cJSON_CreateString(folder));

    struct dirent **entries;
    const int count = scandir(folder, &entries, is_visible, alphasort);
    if (count < 0)
        return file_failure(err, "search", folder);
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    plait_status status = PLAIT_OK;
    for (int i = 0; i < count; i++) {
        const char *path = FORMAT(pool, "%s%s%s", folder, slash, entries[i]->d_name);
        if (status == PLAIT_OK && is_folder(path))
            status = search(pool, path, &(trail){ real_path, outer }, paths, err);
        free(entries[i]);
    }
    free(entries);
    return status;
}

plait_status cases_find(arena *pool, const char *folder, cJSON *paths, plait_error *err)
{
    const int before = cJSON_GetArraySize(paths);
    PLAIT_TRY(search(pool, folder, NULL, paths, err));
    if (cJSON_GetArraySize(paths) == before)
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "no cases in '%s'; a case is a folder with model.tflite, .circle or "
                          ".onnx, input_0.npy, output_0.npy and case.json",
                          folder);
    return PLAIT_OK;
}

/* Leaves `list` NULL if the case states none. */
static plait_status read_tolerances(job *work, const char *folder, const cJSON **list,
                                    plait_error *err)
{
    const char *path = FORMAT(work->pool, "%s/case.json", folder);
    span content;
    *list = NULL;
    if (!file_exists(path))
        return PLAIT_OK;
    PLAIT_TRY(file_read(work->pool, path, &content, err));
    cJSON *facts = cJSON_ParseWithLength((const char *)content.data, content.bytes);
    if (!facts || !cJSON_IsObject(json_own(work->pool, facts)))
        return plait_fail(err, PLAIT_BAD_INPUT, "case.json is not a JSON object");
    *list = json_get(facts, "tolerance");
    const size_t count = plait_session_output_count(work->session);
    if (*list && (!cJSON_IsArray(*list) || json_get_count(facts, "tolerance") != count))
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "'tolerance' in case.json must be a list with an entry for each of the "
                          "model's %s",
                          counted(work->pool, count, "output"));
    return PLAIT_OK;
}

static const char *numbered_file(arena *pool, const char *folder, const char *stem, size_t number)
{
    return FORMAT(pool, "%s/%s_%zu.npy", folder, stem, number);
}

static plait_status check_no_more(arena *pool, const char *folder, const char *stem, size_t count,
                                  plait_error *err)
{
    if (file_exists(numbered_file(pool, folder, stem, count)))
        return plait_fail(err, PLAIT_BAD_INPUT, "there is an %s_%zu.npy, but the model has %s",
                          stem, count, counted(pool, count, stem));
    return PLAIT_OK;
}

static tolerance stated_tolerance(const cJSON *entry)
{
    return (tolerance){ json_get_number(entry, "atol"), json_get_number(entry, "rtol"),
                        json_get_size(entry, "rows"), json_get_size(entry, "columns") };
}

static plait_status compare_outputs(job *work, const char *folder, plait_error *err)
{
    const size_t count = plait_session_output_count(work->session);
    const cJSON *tolerances;
    PLAIT_TRY(read_tolerances(work, folder, &tolerances, err));
    const char *faults = "";
    for (size_t i = 0; i < count; i++) {
        const char *path = numbered_file(work->pool, folder, "output", i);
        span content;
        array want, got = job_output(work, i);
        PLAIT_TRY(file_read(work->pool, path, &content, err));
        if (npy_parse(work->pool, content, &want, err) != PLAIT_OK)
            return plait_context(err, "'%s'", path);
        const tolerance limit = tolerances
                                    ? stated_tolerance(cJSON_GetArrayItem(tolerances, (int)i))
                                    : default_tolerance(&want, got.tensor.quant.count > 0);
        const char *difference = describe_difference(work->pool, &got, &want, limit);
        if (difference)
            faults = FORMAT(work->pool, "%s\noutput %zu '%s': %s", faults, i,
                            plait_session_output_name(work->session, i), difference);
    }
    if (*faults)
        return plait_fail(err, PLAIT_BAD_INPUT, "%s", faults + 1);
    return check_no_more(work->pool, folder, "output", count, err);
}

static plait_status run_in(job *work, const char *folder, plait_error *err)
{
    work->model_path = model_in(work->pool, folder);
    if (!work->model_path)
        return plait_fail(err, PLAIT_BAD_INPUT, "there is no model.tflite, .circle or .onnx");
    PLAIT_TRY(job_start_session(work, err));
    const size_t count = plait_session_input_count(work->session);
    for (size_t i = 0; i < count; i++)
        PLAIT_TRY(input_load(work, i, numbered_file(work->pool, folder, "input", i), err));
    PLAIT_TRY(check_no_more(work->pool, folder, "input", count, err));
    PLAIT_TRY(inputs_run(work, err));
    return compare_outputs(work, folder, err);
}

plait_status case_run(const options *given, const char *folder, plait_error *err)
{
    arena pool = { 0 };
    /* A case states the shapes of its outputs, so a wrong size cannot pass. */
    options resizing = *given;
    resizing.resize = true;
    const plait_status status = run_in(&(job){ .pool = &pool, .given = &resizing }, folder, err);
    arena_release(&pool);
    return status;
}
