#include "cases.h"
#include "commands/command.h"

typedef struct tally {
    const options *given;
    size_t passed;
    cJSON *failures;
} tally;

/* `failure` is NULL for a pass. Text is printed at once, since a suite can take minutes. */
static void record(tally *results, const char *name, const char *failure)
{
    if (!failure) {
        results->passed++;
        return;
    }
    cJSON *entry = json_append(results->failures);
    cJSON_AddStringToObject(entry, "case", name);
    cJSON_AddStringToObject(entry, "error", failure);
    if (results->given->json)
        return;
    print_line(stdout, "FAIL %s", name);
    print_message(stdout, "  ", failure);
    fflush(stdout);
}

static plait_status test_folders(job *work, tally *results, plait_error *err)
{
    const options *given = work->given;
    cJSON *paths = json_own(work->pool, cJSON_CreateArray());
    for (size_t i = 0; i < given->operands.count; i++)
        PLAIT_TRY(cases_find(work->pool, given->operands.items[i], paths, err));
    JSON_FOR (path, paths) {
        if (given->verbose)
            print_line(stderr, "%s", path->valuestring);
        const bool passed = case_run(given, path->valuestring, err) == PLAIT_OK;
        record(results, path->valuestring, passed ? NULL : err->message);
    }
    return PLAIT_OK;
}

static void show(const job *work, const cJSON *report, FILE *stream)
{
    (void)work;
    print_line(stream, "%zu passed, %zu failed", json_size(report, "passed"),
               json_size(report, "failed"));
}

static plait_status run(job *work, plait_error *err)
{
    cJSON *report = json_own(work->pool, cJSON_CreateObject());
    tally results = { work->given, 0, cJSON_AddArrayToObject(report, "failures") };
    PLAIT_TRY(job_configure(work, err));
    PLAIT_TRY(test_folders(work, &results, err));
    const size_t failed = json_count(report, "failures");
    cJSON_AddNumberToObject(report, "passed", (double)results.passed);
    cJSON_AddNumberToObject(report, "failed", (double)failed);
    job_print(work, report, show);
    work->failed = failed > 0;
    return PLAIT_OK;
}

static const char *objection(const options *given)
{
    return given->operands.count || given->plugin ? NULL : "test needs a DIR or --plugin FILE";
}

const command test_command = {
    .syntax = { .name = "test",
                .usage = "DIR... | --plugin FILE",
                .summary = "Run every case folder below DIR, or test a plugin",
                .details = "A case holds model.tflite or model.circle, input_0.npy, ..., "
                           "output_0.npy, ... and case.json, whose \"tolerance\" has an "
                           "{\"atol\", \"rtol\"} for each output. --verbose names each case as it "
                           "starts.",
                .operands = ANY_OPERANDS,
                .objection = objection },
    .run = run,
};
