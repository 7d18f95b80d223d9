#include "result/result.h"
#include "show/table.h"
#include "show/wording.h"

enum { MAX_STRINGS_WIDTH = 200, NAME_WIDTH = 48, BRIEF_CLASSES = 3, SHOWN_WINDOWS = 100 };

static const char *values_text(arena *pool, const cJSON *output)
{
    const size_t not_finite = json_get_size(output, "not_finite");
    const char *text = "";
    const cJSON *values = json_get(output, "values");
    if (json_first(values) && strcmp(json_get_string(output, "dtype"), "string") == 0)
        text = FORMAT(pool, "\"%s\"",
                      shortened(pool, json_joined(pool, values, "\", \""), MAX_STRINGS_WIDTH));
    else if (values)
        text = json_joined(pool, values, ", ");
    else if (json_get(output, "min"))
        text = FORMAT(pool, "min %.6g, max %.6g, mean %.6g", json_get_number(output, "min"),
                      json_get_number(output, "max"), json_get_number(output, "mean"));
    return not_finite ? FORMAT(pool, "%s (%zu NaN or infinite)", text, not_finite) : text;
}

static void add_top(table *rows, const cJSON *top)
{
    arena *pool = rows->pool;
    const bool batch = json_first(top) && json_get_size(top->child->prev, "row") > 0;
    JSON_FOR (item, top) {
        const bool starts_row =
            item == top->child || json_get_size(item, "row") != json_get_size(item->prev, "row");
        const bool share = json_get(item, "share") != NULL;
        if (starts_row && batch)
            table_heading(rows, FORMAT(pool, "Top classes of row %zu", json_get_size(item, "row")));
        else if (starts_row)
            table_heading(rows, share ? "Top classes, by share of the output" : "Top classes");
        TABLE_ROW(rows, FORMAT(pool, "%.4f", json_get_number(item, share ? "share" : "score")),
                  FORMAT(pool, "%zu", json_get_size(item, "index")),
                  json_get_string(item, "label"));
    }
}

/* The best few classes or, failing those, the values of the first output. */
static const char *gist(arena *pool, const cJSON *report)
{
    const char *text = "";
    size_t shown = 0;
    JSON_FOR (entry, json_get(report, "outputs")) {
        JSON_FOR (item, json_get(entry, "top")) {
            const double score = json_get_number(item, json_get(item, "share") ? "share" : "score");
            if (json_get_size(item, "row") == 0 && shown < BRIEF_CLASSES)
                text = FORMAT(pool, "%s%s%.2f %s", text, shown++ ? "; " : "", score,
                              json_get_string(item, "label"));
        }
    }
    return shown ? text : values_text(pool, json_first(json_get(report, "outputs")));
}

static void show_detections(arena *pool, const char *heading, const cJSON *report, FILE *stream)
{
    table rows = table_new(pool, "rrll");
    table_heading(&rows, heading);
    JSON_FOR (item, json_get(report, "detections")) {
        const cJSON **box = json_items(pool, json_get(item, "box"));
        TABLE_ROW(&rows, FORMAT(pool, "%.4f", json_get_number(item, "score")),
                  FORMAT(pool, "%zu", json_get_size(item, "index")),
                  shortened(pool, json_get_string(item, "label"), NAME_WIDTH),
                  FORMAT(pool, "[%.0f, %.0f, %.0f, %.0f]", box[0]->valuedouble, box[1]->valuedouble,
                         box[2]->valuedouble, box[3]->valuedouble));
    }
    if (!json_get_count(report, "detections"))
        table_heading(&rows, "  none scores above --min-score");
    table_print(&rows, stream);
}

static void show_windows(const job *work, const cJSON *report, FILE *stream)
{
    arena *pool = work->pool;
    table rows = table_new(pool, "rrl");
    size_t count = 0;
    table_heading(&rows, "Windows, in seconds");
    JSON_FOR (window, json_get(report, "windows"))
        if (++count <= SHOWN_WINDOWS || work->given->verbose)
            TABLE_ROW(&rows, FORMAT(pool, "%.3f", json_get_number(window, "start")),
                      FORMAT(pool, "%.3f", json_get_number(window, "end")), gist(pool, window));
    if (count > SHOWN_WINDOWS && !work->given->verbose)
        table_heading(&rows,
                      FORMAT(pool, "  and %zu more, which --verbose lists", count - SHOWN_WINDOWS));
    table_print(&rows, stream);
}

static void show_tensors(arena *pool, const cJSON *report, FILE *stream)
{
    const size_t windows = json_get_count(report, "windows");
    table rows = table_new(pool, "llll");
    table_heading(&rows, "Inputs");
    JSON_FOR (entry, json_get(report, "inputs"))
        TABLE_ROW(&rows, shortened(pool, json_get_string(entry, "name"), NAME_WIDTH),
                  described_type(pool, entry), json_get_string(entry, "origin"));
    if (json_get(report, "outputs"))
        table_heading(
            &rows, FORMAT(pool, "Outputs, %safter %s",
                          windows > 1 ? FORMAT(pool, "as the mean of %zu windows, ", windows) : "",
                          milliseconds_text(pool, json_get_number(report, "run_ms"))));
    JSON_FOR (entry, json_get(report, "outputs")) {
        const char *file = json_get_string(entry, "file");
        TABLE_ROW(&rows, shortened(pool, json_get_string(entry, "name"), NAME_WIDTH),
                  described_type(pool, entry),
                  FORMAT(pool, "%s%s%s", values_text(pool, entry), *file ? " -> " : "", file));
    }
    table_print(&rows, stream);
}

void result_show(const job *work, const cJSON *report, FILE *stream)
{
    arena *pool = work->pool;
    show_tensors(pool, report, stream);
    if (json_get(report, "windows"))
        show_windows(work, report, stream);
    if (json_get(report, "detections")) {
        show_detections(pool,
                        FORMAT(pool, "Detections (%s), with boxes as [x0, y0, x1, y1]",
                               json_get_string(report, "kind")),
                        report, stream);
    } else {
        table classes = table_new(pool, "rrl");
        JSON_FOR (entry, json_get(report, "outputs"))
            add_top(&classes, json_get(entry, "top"));
        table_print(&classes, stream);
    }
    if (json_get(report, "drawing"))
        print_line(stream, "Drawn in %s", json_get_string(report, "drawing"));
}

void result_show_briefly(const job *work, const cJSON *report, FILE *stream)
{
    const char *file = json_get_string(report, "file");
    if (json_get(report, "detections"))
        show_detections(work->pool, file, report, stream);
    else
        print_line(stream, "%s  %s", file, gist(work->pool, report));
}
