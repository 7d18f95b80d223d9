#include "tune/tune.h"
#include "commands/command.h"
#include "input/inputs.h"
#include "timing.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { DEFAULT_BUDGET_SECONDS = 30 };

static void describe_accuracy(const tuner *search, const trial *best, cJSON *report)
{
    cJSON_AddNumberToObject(report, "tolerance", search->tolerance);
    cJSON_AddNumberToObject(report, "error", best->error);
    cJSON_AddNumberToObject(report, "samples", (double)search->samples.count);
    cJSON_AddNumberToObject(report, "fp32_ms", search->best_fp32->median_ms);
    if (search->why_fp32)
        cJSON_AddStringToObject(report, "why_fp32", search->why_fp32);
}

static cJSON *describe(const tuner *search, const trial *best)
{
    arena *pool = search->work->pool;
    cJSON *report = json_own(pool, cJSON_CreateObject());
    cJSON_AddStringToObject(report, "file", search->work->given->output);
    cJSON_AddNumberToObject(report, "median_ms", best->median_ms);
    if (search->tolerance > 0)
        describe_accuracy(search, best, report);
    cJSON *trials = cJSON_AddArrayToObject(report, "trials");
    for (const trial *attempt = search->first; attempt; attempt = attempt->next) {
        cJSON *entry = json_append(trials);
        cJSON_AddStringToObject(entry, "label", trial_label(pool, attempt));
        cJSON_AddItemReferenceToObject(entry, "settings", trial_settings(search, attempt));
        cJSON_AddNumberToObject(entry, "median_ms", attempt->median_ms);
        cJSON_AddBoolToObject(entry, "chosen", attempt == best);
        if (attempt->in_fp32)
            cJSON_AddNumberToObject(entry, "error", attempt->error);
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
    if (json_get(report, "why_fp32"))
        print_line(stream, "All stays in fp32: %s.", json_get_string(report, "why_fp32"));
    else if (json_get(report, "tolerance"))
        print_line(stream, "The error is %s on %s, where %s is allowed. In fp32 a run takes %s.",
                   share_text(work->pool, json_get_number(report, "error")),
                   counted(work->pool, json_get_size(report, "samples"), "sample"),
                   share_text(work->pool, json_get_number(report, "tolerance")),
                   milliseconds_text(work->pool, json_get_number(report, "fp32_ms")));
}

static plait_status write_file(const tuner *search, const trial *best, plait_error *err)
{
    const job *work = search->work;
    text_buffer buffer;
    tune_print_ini(search, best, buffer_begin(&buffer));
    return job_write_text(work, work->given->output, buffer_end(&buffer, work->pool), err);
}

/* A file must give the error that it states, or it is replaced by one for fp32. */
static plait_status confirm_file(tuner *search, const trial **best, plait_error *err)
{
    arena *pool = search->work->pool;
    const char *path = search->work->given->output;
    struct stat written;
    if (stat(path, &written) == 0 && !S_ISREG(written.st_mode))
        return PLAIT_OK; /* A pipe or a terminal cannot be read back. */
    double error;
    if (tune_measure_file(search, *best, path, &error, err) != PLAIT_OK)
        search->why_fp32 = FORMAT(pool, "the file for 16 bits did not load: %s", err->message);
    else if (error != (*best)->error)
        search->why_fp32 = FORMAT(pool,
                                  "once loaded, the file for 16 bits gave an error of %s, not %s; "
                                  "a variable such as PLAIT_PRECISION may be overriding it",
                                  share_text(pool, error), share_text(pool, (*best)->error));
    else
        return PLAIT_OK;
    search->work->failed = true;
    *best = search->best_fp32;
    return write_file(search, *best, err);
}

static plait_status start_with_samples(tuner *search, plait_error *err)
{
    job *work = search->work;
    const char *variable = getenv("PLAIT_CONFIG");
    if (work->given->config || (variable && *variable))
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "the error must hold for the new file alone, so --tolerance reads no "
                          "other; drop %s, and give its settings with --set",
                          work->given->config ? "--config" : "PLAIT_CONFIG");
    PLAIT_TRY(job_configure(work, err));
    PLAIT_TRY(plait_settings_set(work->settings, "precision", "fp32", err));
    PLAIT_TRY(job_start_session(work, err));
    PLAIT_TRY(samples_load(work, &search->samples, err));
    search->started_ms = now_ms();
    return PLAIT_OK;
}

static plait_status start_with_inputs(job *work, plait_error *err)
{
    PLAIT_TRY(job_start_session(work, err));
    PLAIT_TRY(inputs_load(work, err));
    return job_check_target(work, work->given->output, err);
}

static plait_status find_best(tuner *search, const trial **best, plait_error *err)
{
    if (search->tolerance > 0)
        return tune_precision(search, best, err);
    trial *placed;
    PLAIT_TRY(tune_search(search, &placed, err));
    *best = placed;
    return PLAIT_OK;
}

static plait_status tune(tuner *search, plait_error *err)
{
    job *work = search->work;
    cJSON *plan;
    const trial *best;
    PLAIT_TRY(file_check_writable(work->given->output, err));
    PLAIT_TRY(search->tolerance > 0 ? start_with_samples(search, err)
                                    : start_with_inputs(work, err));
    PLAIT_TRY(inputs_run(work, err));
    PLAIT_TRY(job_report_plan(work, &plan, err));
    search->model_plan = plan;
    PLAIT_TRY(find_best(search, &best, err));
    if (search->cut_short)
        print_line(stderr, "plait: warning: time ran out before all was tried; raise --budget");
    PLAIT_TRY(write_file(search, best, err));
    if (best->in_fp32)
        PLAIT_TRY(confirm_file(search, &best, err));
    job_print(work, describe(search, best), show);
    return PLAIT_OK;
}

static plait_status run(job *work, plait_error *err)
{
    const options *given = work->given;
    const double seconds = given->budget > 0 ? given->budget : DEFAULT_BUDGET_SECONDS;
    tuner search = { .work = work,
                     .started_ms = now_ms(),
                     .budget_ms = seconds * 1e3,
                     .kernels = json_own(work->pool, cJSON_CreateObject()),
                     .tolerance = given->tolerance };
    const plait_status status = tune(&search, err);
    arena_release(&search.expected);
    return status;
}

static const char *objection(const options *given)
{
    if (!given->output)
        return "tune needs -o FILE.ini";
    if (given->tolerance > 0 && !given->inputs.count && !given->list)
        return "--tolerance needs samples to measure the error on: give -i DIR, files or --list";
    if (given->tolerance == 0 && (given->list || given->hop > 0))
        return "--list and --hop are for the samples of --tolerance";
    return NULL;
}

const command tune_command = {
    .syntax = { .name = "tune",
                .usage = "MODEL [-i [NAME=]FILE|DIR ...] -o FILE.ini [--tolerance 0.5%] [--budget "
                         "SECONDS]",
                .summary = "Measure, and replace FILE.ini with the fastest placement",
                .details = "It times each backend, splits between two of them and thread counts, "
                           "and lets a GPU's backend search its kernels, which go in the file too. "
                           "--backends and --threads limit what is tried. With --tolerance it also "
                           "finds the fastest mix of 16- and 32-bit layers whose error stays "
                           "within that on every sample. The error is the norm of an output's "
                           "change from fp32 over its norm there.",
                .accepts =
                    (const char *const[]){ "input", "list", "resize", "output", "mean", "std",
                                           "kind", "rate", "hop", "budget", "tolerance", NULL },
                .operands = ONE_MODEL,
                .objection = objection },
    .run = run,
};
