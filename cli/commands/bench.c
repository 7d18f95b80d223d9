#include "commands/command.h"
#include "input/inputs.h"
#include "show/plan.h"
#include "show/table.h"
#include "timing.h"

#include "base/system/system.h"

#include <math.h>
#include <stdlib.h>

static void add_ms(cJSON *report, const char *key, double milliseconds)
{
    cJSON_AddNumberToObject(report, key, round(milliseconds * 1e6) / 1e6);
}

/* Reading or making the inputs is no part of loading. */
static plait_status load_and_run_once(job *work, cJSON *report, plait_error *err)
{
    double start = now_ms();
    PLAIT_TRY(job_start_session(work, err));
    const double opening = now_ms() - start;
    PLAIT_TRY(inputs_load(work, err));
    start = now_ms();
    PLAIT_TRY(job_prepare(work, err));
    add_ms(report, "load_ms", opening + now_ms() - start);
    PLAIT_TRY(inputs_feed(work, err));
    start = now_ms();
    PLAIT_TRY(plait_session_run(work->session, err));
    add_ms(report, "first_ms", now_ms() - start);
    return PLAIT_OK;
}

static plait_status run_steadily(job *work, cJSON *report, plait_error *err)
{
    timing times;
    PLAIT_TRY(time_runs(work, work->given->runs, DEFAULT_DURATION_MS, &times, err));
    add_ms(report, "median_ms", times.median);
    add_ms(report, "p90_ms", times.p90);
    add_ms(report, "p99_ms", times.p99);
    add_ms(report, "mean_ms", times.mean);
    add_ms(report, "min_ms", times.min);
    add_ms(report, "max_ms", times.max);
    cJSON_AddNumberToObject(report, "runs", (double)times.runs);
    return PLAIT_OK;
}

static void add_placement(cJSON *report, const cJSON *plan)
{
    cJSON_AddNumberToObject(report, "arena_bytes", json_get_number(plan, "arena_bytes"));
    cJSON_AddNumberToObject(report, "macs", json_get_number(plan, "macs"));
    cJSON_AddNumberToObject(report, "threads", json_get_number(plan, "threads"));
    cJSON *kernels = cJSON_AddObjectToObject(report, "kernels");
    JSON_FOR (partition, json_get(plan, "partitions"))
        json_accumulate(kernels, json_get_string(partition, "backend"),
                        json_get_number(partition, "kernels"));
}

static const char *time_of(arena *pool, const cJSON *report, const char *key)
{
    return milliseconds_text(pool, json_get_number(report, key));
}

static void show(const job *work, const cJSON *report, FILE *stream)
{
    arena *pool = work->pool;
    const double gmacs =
        json_get_number(report, "macs") / json_get_number(report, "median_ms") * 1e-6;
    table rows = table_new(pool, "lrl");
    if (json_get(report, "profile")) {
        plan_print_profile(pool, json_get(report, "profile"), stream);
        fputc('\n', stream);
    }
    table_heading(&rows, FORMAT(pool, "%s, %s", counted(pool, json_get_size(report, "runs"), "run"),
                                counted(pool, json_get_size(report, "threads"), "thread")));
    TABLE_ROW(&rows, "load", time_of(pool, report, "load_ms"));
    TABLE_ROW(&rows, "first run", time_of(pool, report, "first_ms"));
    TABLE_ROW(&rows, "fastest", time_of(pool, report, "min_ms"));
    TABLE_ROW(&rows, "median", time_of(pool, report, "median_ms"),
              gmacs > 0 ? FORMAT(pool, "%.1f GMAC/s", gmacs) : "");
    TABLE_ROW(&rows, "p99", time_of(pool, report, "p99_ms"));
    TABLE_ROW(&rows, "peak memory", bytes_text(pool, json_get_number(report, "peak_rss_kb") * 1024),
              FORMAT(pool, "idle %s, arena %s",
                     bytes_text(pool, json_get_number(report, "idle_rss_kb") * 1024),
                     bytes_text(pool, json_get_number(report, "arena_bytes"))));
    JSON_FOR (kernels, json_get(report, "kernels"))
        TABLE_ROW(&rows, FORMAT(pool, "kernels on %s", kernels->string),
                  FORMAT(pool, "%d", kernels->valueint));
    table_print(&rows, stream);
}

static plait_status run(job *work, plait_error *err)
{
    const options *given = work->given;
    cJSON *report = json_own(work->pool, cJSON_CreateObject()), *plan;
    const double idle_kb = system_peak_kilobytes();
    PLAIT_TRY(load_and_run_once(work, report, err));
    PLAIT_TRY(run_steadily(work, report, err));
    cJSON_AddNumberToObject(report, "peak_rss_kb", system_peak_kilobytes());
    cJSON_AddNumberToObject(report, "idle_rss_kb", idle_kb);
    PLAIT_TRY((given->profile || given->trace ? profile_runs : job_report_plan)(work, &plan, err));
    add_placement(report, plan);
    if (given->profile)
        cJSON_AddItemReferenceToObject(report, "profile", plan);
    if (given->trace)
        PLAIT_TRY(job_write_text(work, given->trace,
                                 json_text(work->pool, plan_trace(work->pool, plan)), err));
    job_print(work, report, show);
    return PLAIT_OK;
}

const command bench_command = {
    .syntax = { .name = "bench",
                .usage = "MODEL [-i [NAME=]FILE ...] [--runs N] [--profile]",
                .summary = "Measure time and memory",
                .details =
                    "Inputs that are not given are seeded. Load runs from opening the file "
                    "to being ready, plugins included, and a run from host inputs to host "
                    "outputs. Steps are timed in further runs, so they cost the rest nothing.",
                .accepts =
                    (const char *const[]){ "input", "resize", "tensor", "mean", "std", "kind",
                                           "rate", "runs", "profile", "trace", NULL },
                .operands = ONE_MODEL },
    .run = run,
};
