#include "commands/command.h"
#include "input/inputs.h"
#include "show/table.h"
#include "show/wording.h"

enum { MAX_LISTED_FAULTS = 20, NAME_WIDTH = 48, NODES_WIDTH = 24 };

static bool has_verdict(const cJSON *step, const char *verdict)
{
    return strcmp(json_get_string(step, "verdict"), verdict) == 0;
}

static bool is_fault(const cJSON *step)
{
    return has_verdict(step, "wrong") || has_verdict(step, "fp16");
}

static bool is_fast(const cJSON *step)
{
    return strcmp(json_get_string(step, "precision"), "fast") == 0;
}

/* A model has only one besides fp32. */
static const char *lower_precision(const cJSON *report)
{
    JSON_FOR (step, json_get(report, "steps"))
        if (is_fast(step))
            return "precision = fast";
    return "fp16";
}

static size_t count_verdict(const cJSON *report, const char *verdict)
{
    size_t count = 0;
    JSON_FOR (step, json_get(report, "steps"))
        count += has_verdict(step, verdict);
    return count;
}

/* Gives each faulty step the line of [nodes] that mends it. */
static void add_rules(arena *pool, cJSON *report)
{
    for (cJSON *step = json_get(report, "steps")->child; step; step = step->next)
        if (is_fault(step) && json_get_count(step, "nodes"))
            cJSON_AddStringToObject(step, "rule",
                                    FORMAT(pool, "%s = %s", nodes_text(pool, step, step),
                                           has_verdict(step, "fp16") ? "fp32" : "reference"));
}

static const char *figure(arena *pool, const cJSON *difference, const char *key, int digits)
{
    if (!cJSON_IsNumber(json_get(difference, key)))
        return "NaN or infinite";
    return FORMAT(pool, "%.*g", digits, json_get_number(difference, key));
}

static void print_first_fault(arena *pool, const cJSON *step, FILE *stream)
{
    print_line(stream, "The first wrong step is %s on %s, at node%s %s (%s).",
               json_get_string(step, "name"), json_get_string(step, "backend"),
               json_get_count(step, "nodes") == 1 ? "" : "s", nodes_text(pool, step, step),
               census_text(pool, json_get(step, "ops")));
    if (json_get_size(step, "wrong_elements")) {
        print_line(stream, "  Element %zu of '%s' is %s, and the reference gives %s.",
                   json_get_size(step, "element"),
                   shortened(pool, json_get_string(step, "tensor"), NAME_WIDTH),
                   figure(pool, step, "got", 7), figure(pool, step, "want", 7));
        print_line(stream, "  The error is %s, where %s is allowed; %zu of %s are that far off.",
                   figure(pool, step, "error", 3), figure(pool, step, "tolerance", 3),
                   json_get_size(step, "wrong_elements"),
                   counted(pool, json_get_size(step, "elements"), "element"));
    }
    if (has_verdict(step, "fp16"))
        print_line(stream, "  %s spoils it: in fp32 it is right.",
                   is_fast(step) ? "Arithmetic on 16 bits" : "Half precision");
    if (*json_get_string(step, "note"))
        print_message(stream, "  ", json_get_string(step, "note"));
    fputc('\n', stream);
}

static void add_step(table *rows, const cJSON *step)
{
    arena *pool = rows->pool;
    const bool compared = json_get_size(step, "elements") > 0;
    TABLE_ROW(rows, abridged(pool, nodes_text(pool, step, step), NODES_WIDTH),
              json_get_string(step, "backend"), json_get_string(step, "verdict"),
              compared ? figure(pool, step, "error", 3) : "",
              compared ? figure(pool, step, "tolerance", 3) : "",
              abridged(pool, census_text(pool, json_get(step, "ops")), NAME_WIDTH),
              json_get_string(step, "note"));
}

/* A skipped step of another backend is listed too, since nothing vouches for it. */
static void print_steps(const job *work, const cJSON *report, FILE *stream)
{
    const bool every_step = work->given->verbose;
    table rows = table_new(work->pool, "lllrrll");
    size_t count = 0;
    TABLE_ROW(&rows, "nodes", "backend", "verdict", "error", "allowed", "operators");
    JSON_FOR (step, json_get(report, "steps")) {
        const bool notable =
            !has_verdict(step, "ok") && strcmp(json_get_string(step, "backend"), "reference") != 0;
        if ((every_step || notable) && (++count <= MAX_LISTED_FAULTS || every_step))
            add_step(&rows, step);
    }
    if (count > MAX_LISTED_FAULTS && !every_step)
        table_heading(&rows, FORMAT(work->pool, "  and %zu more", count - MAX_LISTED_FAULTS));
    table_heading(&rows, "");
    if (count)
        table_print(&rows, stream);
}

static void print_drift(arena *pool, const cJSON *report, FILE *stream)
{
    table rows = table_new(pool, "ll");
    JSON_FOR (output, json_get(report, "outputs"))
        if (json_get_size(output, "elements"))
            TABLE_ROW(&rows, shortened(pool, json_get_string(output, "name"), NAME_WIDTH),
                      figure(pool, output, "error", 3));
    if (!rows.first)
        return;
    fputs("Drift: how far each output of the whole run is from the reference's\n", stream);
    table_heading(&rows, "");
    table_print(&rows, stream);
}

static void print_rules(arena *pool, const cJSON *report, FILE *stream)
{
    cJSON *seen = json_own(pool, cJSON_CreateObject());
    JSON_FOR (step, json_get(report, "steps")) {
        const char *rule = json_get_string(step, "rule");
        if (!*rule || json_get(seen, rule))
            continue;
        if (!seen->child)
            fprintf(stream, "; Put this in the file that --config names.\n[nodes]\nmodel = %s\n",
                    json_get_string(report, "hash"));
        cJSON_AddNullToObject(seen, rule);
        print_line(stream, "%s", rule);
    }
    fputs(seen->child ? "\n" : "", stream);
}

static void show(const job *work, const cJSON *report, FILE *stream)
{
    const cJSON *first = json_first(json_get(report, "steps"));
    while (first && !is_fault(first))
        first = first->next;
    if (first)
        print_first_fault(work->pool, first, stream);
    print_steps(work, report, stream);
    print_drift(work->pool, report, stream);
    print_rules(work->pool, report, stream);

    const size_t right = count_verdict(report, "ok"), spoilt = count_verdict(report, "fp16");
    const size_t skipped = count_verdict(report, "skipped");
    print_line(stream, "%s right, %zu wrong%s%s", counted(work->pool, right, "step"),
               count_verdict(report, "wrong"),
               spoilt ? FORMAT(work->pool, ", %zu spoilt by %s", spoilt, lower_precision(report))
                      : "",
               skipped ? FORMAT(work->pool, ", %zu on the reference or not checked", skipped) : "");
}

static plait_status run(job *work, plait_error *err)
{
    char *text;
    cJSON *report;
    PLAIT_TRY(job_start_session(work, err));
    PLAIT_TRY(inputs_load(work, err));
    PLAIT_TRY(job_prepare(work, err));
    PLAIT_TRY(inputs_feed(work, err));
    PLAIT_TRY(plait_report_check(work->session, &text, err));
    PLAIT_TRY(json_take(work->pool, text, &report, err));
    add_rules(work->pool, report);
    job_print(work, report, show);
    work->failed = !json_get_flag(report, "passed");
    return PLAIT_OK;
}

const command check_command = {
    .syntax = { .name = "check",
                .usage = "MODEL [-i [NAME=]FILE ...]",
                .summary = "Compare the placed model with the reference, step by step",
                .details =
                    "Each step runs fused as it really does, on the reference's inputs, so "
                    "an error is its own and no drift from earlier steps. A wrong step gives "
                    "status 1 and the INI line that moves it. Inputs that are not given are "
                    "seeded; real ones reach the ranges that matter.",
                .accepts = (const char *const[]){ "input", "resize", "tensor", "mean", "std",
                                                  "kind", "rate", NULL },
                .operands = ONE_MODEL },
    .run = run,
};
