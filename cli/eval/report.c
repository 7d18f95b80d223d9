#include "eval/eval.h"
#include "show/table.h"

enum { TOP_COUNT = 5, SHOWN_DIFFERENCES = 10, NAME_WIDTH = 48 };

typedef struct tally {
    size_t files, first, among_top;
} tally;

static bool all_scored(const contender *contenders, size_t count, size_t file)
{
    return contenders[0].verdicts[file].scored && contenders[count - 1].verdicts[file].scored;
}

static void count_in(tally *sum, const verdict *found)
{
    sum->files++;
    sum->first += found->place == 0;
    sum->among_top += found->place < TOP_COUNT;
}

static void add_tally(cJSON *entry, tally sum)
{
    cJSON_AddNumberToObject(entry, "files", (double)sum.files);
    cJSON_AddNumberToObject(entry, "top1", (double)sum.first / (double)sum.files);
    cJSON_AddNumberToObject(entry, "top5", (double)sum.among_top / (double)sum.files);
}

static void add_contender(arena *pool, cJSON *entry, const data_set *set,
                          const contender *contenders, size_t count, size_t which)
{
    tally whole = { 0 }, *by_folder = NEW(pool, tally, set->folder_count);
    for (size_t i = 0; i < set->files.count; i++) {
        if (!all_scored(contenders, count, i))
            continue;
        count_in(&whole, &contenders[which].verdicts[i]);
        count_in(&by_folder[set->folder_of[i]], &contenders[which].verdicts[i]);
    }
    cJSON_AddStringToObject(entry, "model", contenders[which].name);
    add_tally(entry, whole);
    cJSON_AddNumberToObject(entry, "median_ms", contenders[which].median_ms);
    cJSON *classes = cJSON_AddArrayToObject(entry, "classes");
    for (size_t i = 0; i < set->folder_count; i++) {
        cJSON *item = json_append(classes);
        cJSON_AddStringToObject(item, "name", set->folders[i]);
        add_tally(item, by_folder[i]);
    }
}

/* Two models may number their classes differently, and two classes may share a name. */
static bool agree(const verdict *a, const verdict *b)
{
    return (a->place == 0) == (b->place == 0) &&
           (a->place == 0 || strcmp(a->chosen, b->chosen) == 0);
}

static void add_differences(cJSON *report, const data_set *set, const contender contenders[2])
{
    cJSON *list = cJSON_AddArrayToObject(report, "differences");
    size_t differing = 0;
    for (size_t i = 0; i < set->files.count; i++) {
        const verdict *a = &contenders[0].verdicts[i], *b = &contenders[1].verdicts[i];
        if (!all_scored(contenders, 2, i) || agree(a, b))
            continue;
        cJSON *item = json_append(list);
        cJSON_AddStringToObject(item, "file", set->files.items[i].path);
        cJSON_AddStringToObject(item, "label", a->chosen);
        cJSON_AddStringToObject(item, "against", b->chosen);
        differing++;
    }
    cJSON_AddNumberToObject(report, "agreement",
                            1 - (double)differing / json_get_number(report, "files"));
}

cJSON *eval_report(arena *pool, const data_set *set, const contender *contenders, size_t count)
{
    cJSON *report = json_own(pool, cJSON_CreateObject());
    add_contender(pool, report, set, contenders, count, 0);
    cJSON *failed = cJSON_AddArrayToObject(report, "failed");
    for (size_t i = 0; i < set->files.count; i++)
        if (!all_scored(contenders, count, i))
            cJSON_AddItemToArray(failed, cJSON_CreateString(set->files.items[i].path));
    if (count > 1) {
        add_contender(pool, cJSON_AddObjectToObject(report, "against"), set, contenders, count, 1);
        add_differences(report, set, contenders);
    }
    return report;
}

static const char *percent_text(arena *pool, const cJSON *entry, const char *key)
{
    if (!json_get_size(entry, "files"))
        return entry ? "-" : "";
    return FORMAT(pool, "%.2f%%", 100 * json_get_number(entry, key));
}

/* `other` is NULL if there is nothing to compare with. */
static void add_row(table *rows, const char *name, const cJSON *entry, const cJSON *other)
{
    arena *pool = rows->pool;
    TABLE_ROW(rows, shortened(pool, name, NAME_WIDTH),
              FORMAT(pool, "%zu", json_get_size(entry, "files")), percent_text(pool, entry, "top1"),
              percent_text(pool, entry, "top5"), percent_text(pool, other, "top1"),
              percent_text(pool, other, "top5"));
}

static void show_differences(const job *work, const cJSON *report, FILE *stream)
{
    const size_t count = json_get_count(report, "differences");
    const size_t shown = work->given->verbose ? count : MIN(count, SHOWN_DIFFERENCES);
    table rows = table_new(work->pool, "lll");
    table_heading(&rows, FORMAT(work->pool, "A and B choose the same class for %s of the files%s",
                                percent_text(work->pool, report, "agreement"),
                                count ? ", but not for" : ""));
    const cJSON *item = json_first(json_get(report, "differences"));
    for (size_t i = 0; i < shown; i++, item = item->next)
        TABLE_ROW(&rows, json_get_string(item, "file"),
                  FORMAT(work->pool, "A: %s", json_get_string(item, "label")),
                  FORMAT(work->pool, "B: %s", json_get_string(item, "against")));
    if (shown < count)
        table_heading(&rows,
                      FORMAT(work->pool, "  and %zu more, which --verbose lists", count - shown));
    table_print(&rows, stream);
}

static void add_title(table *rows, const char *letter, const cJSON *entry)
{
    table_heading(rows,
                  FORMAT(rows->pool, "%s%s, at %s a run", letter, json_get_string(entry, "model"),
                         milliseconds_text(rows->pool, json_get_number(entry, "median_ms"))));
}

void eval_show(const job *work, const cJSON *report, FILE *stream)
{
    const cJSON *against = json_get(report, "against");
    table rows = table_new(work->pool, "lrrrrr");
    add_title(&rows, against ? "A: " : "", report);
    if (against) {
        add_title(&rows, "B: ", against);
        TABLE_ROW(&rows, "class", "files", "A top-1", "A top-5", "B top-1", "B top-5");
    } else {
        TABLE_ROW(&rows, "class", "files", "top-1", "top-5");
    }
    const cJSON *other = json_first(json_get(against, "classes"));
    JSON_FOR (entry, json_get(report, "classes")) {
        add_row(&rows, json_get_string(entry, "name"), entry, other);
        other = other ? other->next : NULL;
    }
    add_row(&rows, "(all)", report, against);
    table_print(&rows, stream);
    if (against)
        show_differences(work, report, stream);
}
