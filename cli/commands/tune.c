#include "tune/tune.h"
#include "commands/command.h"
#include "input/inputs.h"
#include "timing.h"

enum { DEFAULT_BUDGET_SECONDS = 30 };

static cJSON *describe(const tuner *search, const trial *best)
{
    arena *pool = search->work->pool;
    cJSON *report = json_own(pool, cJSON_CreateObject());
    cJSON_AddStringToObject(report, "file", search->work->given->output);
    cJSON_AddNumberToObject(report, "median_ms", best->median_ms);
    cJSON *trials = cJSON_AddArrayToObject(report, "trials");
    for (const trial *attempt = search->first; attempt; attempt = attempt->next) {
        cJSON *entry = json_append(trials);
        cJSON_AddStringToObject(entry, "label", trial_label(pool, attempt));
        cJSON_AddItemReferenceToObject(entry, "settings", trial_settings(search, attempt));
        cJSON_AddNumberToObject(entry, "median_ms", attempt->median_ms);
        cJSON_AddBoolToObject(entry, "chosen", attempt == best);
        if (attempt->failure)
            cJSON_AddStringToObject(entry, "set_aside", attempt->failure);
    }
    return report;
}

static void show(const job *work, const cJSON *report, FILE *stream)
{
    JSON_FOR (entry, json_get(report, "trials"))
        if (json_get_flag(entry, "chosen"))
            print_line(stream, "Wrote %s: %s, %s a run", json_get_string(report, "file"),
                       json_get_string(entry, "label"),
                       milliseconds_text(work->pool, json_get_number(entry, "median_ms")));
}

static plait_status run(job *work, plait_error *err)
{
    const options *given = work->given;
    const double seconds = given->budget > 0 ? given->budget : DEFAULT_BUDGET_SECONDS;
    tuner search = { .work = work, .started_ms = now_ms(), .budget_ms = seconds * 1e3 };
    search.kernels = json_own(work->pool, cJSON_CreateObject());
    cJSON *plan;
    const trial *best = NULL;
    PLAIT_TRY(job_start_session(work, err));
    PLAIT_TRY(inputs_load(work, err));
    PLAIT_TRY(job_check_target(work, given->output, err));
    PLAIT_TRY(file_check_writable(given->output, err));
    PLAIT_TRY(inputs_run(work, err));
    PLAIT_TRY(job_report_plan(work, &plan, err));
    search.model_plan = plan;
    PLAIT_TRY(tune_search(&search, &best, err));
    if (search.cut_short)
        print_line(stderr, "plait: warning: time ran out before all was tried; raise --budget");

    text_buffer buffer;
    tune_print_ini(&search, best, buffer_begin(&buffer));
    PLAIT_TRY(job_write_text(work, given->output, buffer_end(&buffer, work->pool), err));
    job_print(work, describe(&search, best), show);
    return PLAIT_OK;
}

static const char *objection(const options *given)
{
    return given->output ? NULL : "tune needs -o FILE.ini";
}

const command tune_command = {
    .syntax = { .name = "tune",
                .usage = "MODEL [-i [NAME=]FILE ...] -o FILE.ini [--budget SECONDS]",
                .summary = "Measure, and replace FILE.ini with the fastest placement",
                .details = "It times each backend, splits between two of them and thread counts, "
                           "and lets a GPU's backend search its kernels, which go in the file too. "
                           "--backends and --threads limit what is tried.",
                .accepts = (const char *const[]){ "input", "resize", "output", "mean", "std",
                                                  "kind", "rate", "budget", NULL },
                .operands = ONE_MODEL,
                .objection = objection },
    .run = run,
};
