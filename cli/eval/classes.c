/* Which class each folder stands for. */
#include "eval/eval.h"

#include <ctype.h>
#include <stdlib.h>

plait_status data_set_read(arena *pool, const char *folder, data_set *set, plait_error *err)
{
    file_list *files = &set->files;
    if (!is_folder(folder))
        return plait_fail(err, PLAIT_IO_ERROR, "'%s' is not a folder", folder);
    PLAIT_TRY(files_add(pool, files, folder, true, err));
    set->folders = NEW(pool, const char *, files->count);
    set->folder_of = NEW(pool, size_t, files->count);
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        const char *name = files->items[i].name;
        if (!strchr(name, '/'))
            continue;
        const char *first = FORMAT(pool, "%.*s", (int)strcspn(name, "/"), name);
        if (!kept || strcmp(first, set->folders[set->folder_count - 1]) != 0)
            set->folders[set->folder_count++] = first;
        set->folder_of[kept] = set->folder_count - 1;
        files->items[kept++] = files->items[i];
    }
    if (!kept)
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "'%s' must hold a folder of files for each class, as in %s/cat/1.jpg",
                          folder, folder);
    if (kept < files->count)
        job_warn(FORMAT(pool, "leaving out %s in no class's folder",
                        counted(pool, files->count - kept, "file")));
    files->count = kept;
    return PLAIT_OK;
}

static int plain_letter(char letter)
{
    return letter == '_' || letter == '-' ? ' ' : tolower((uint8_t)letter);
}

static bool spells(const char *folder, const char *text, size_t length)
{
    size_t same = 0;
    while (same < length && plain_letter(folder[same]) == plain_letter(text[same]))
        same++;
    return same == length && !folder[same];
}

static bool is_whole_label(const char *folder, const char *label)
{
    return spells(folder, label, strlen(label));
}

/* ImageNet's labels may read "n01440764 tench, Tinca tinca", and its folders by any of those. */
static bool is_part_of_label(const char *folder, const char *label)
{
    const size_t id_length = label[0] == 'n' ? 1 + strspn(label + 1, "0123456789") : 0;
    if (id_length > 1 && label[id_length] == ' ') {
        if (spells(folder, label, id_length))
            return true;
        label += id_length;
    }
    for (size_t length; *(label += strspn(label, ", ")); label += length) {
        length = strcspn(label, ",");
        if (spells(folder, label, length))
            return true;
    }
    return false;
}

static plait_status match_folder(const label_list *labels, const char *folder, size_t classes,
                                 ptrdiff_t shift, size_t *class_index, plait_error *err)
{
    static bool (*const tests[])(const char *, const char *) = { is_whole_label, is_part_of_label };
    size_t matches = 0;
    for (size_t test = 0; test < COUNT_OF(tests) && !matches; test++) {
        for (size_t i = 0; i < classes; i++) {
            const size_t position = i + (size_t)shift;
            if (position >= labels->count || !labels->names[position] ||
                !tests[test](folder, labels->names[position]))
                continue;
            if (matches++)
                return plait_fail(
                    err, PLAIT_BAD_ARGUMENT,
                    "the folder '%s' could be class %zu or %zu; name it by its number", folder,
                    *class_index, i);
            *class_index = i;
        }
    }
    if (matches)
        return PLAIT_OK;
    char *end;
    *class_index = strtoul(folder, &end, 10);
    if (isdigit((uint8_t)*folder) && !*end && *class_index < classes)
        return PLAIT_OK;
    return plait_fail(err, PLAIT_BAD_ARGUMENT,
                      "the folder '%s' is named neither by a label nor by a number below %zu%s",
                      folder, classes,
                      labels->count ? "" : "; give the classes' names with --labels");
}

plait_status data_set_match(const job *work, const data_set *set, size_t classes, ptrdiff_t shift,
                            size_t *class_of, plait_error *err)
{
    plait_status status = PLAIT_OK;
    for (size_t i = 0; i < set->folder_count && status == PLAIT_OK; i++)
        status = match_folder(&work->labels, set->folders[i], classes, shift, &class_of[i], err);
    if (status == PLAIT_OK || work->labels.count || set->folder_count != classes)
        return status;
    job_warn(
        "the model has no labels; taking the folders in the order of their names, as Keras and "
        "torchvision do");
    for (size_t i = 0; i < classes; i++)
        class_of[i] = i;
    return PLAIT_OK;
}
