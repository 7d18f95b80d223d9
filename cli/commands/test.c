#include "commands/cases.h"
#include "commands/command.h"
#include "kit/kit.h"

typedef struct tally {
    const options *given;
    size_t passed, declined;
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
    PLAIT_TRY(job_configure(work, err)); /* A bad setting is one error, not one for each case. */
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

static void record_check(void *context, const char *name, kit_verdict verdict, const char *detail)
{
    tally *results = context;
    if (results->given->verbose)
        print_line(stderr, "%s%s%s", name, verdict == KIT_DECLINED ? " declined: " : "",
                   verdict == KIT_DECLINED ? detail : "");
    if (verdict == KIT_DECLINED)
        results->declined++;
    else
        record(results, name, verdict == KIT_PASSED ? NULL : detail);
}

static plait_status test_plugin(job *work, tally *results, plait_error *err)
{
    const options *given = work->given;
    const kit_options request = { .plugin = given->plugin,
                                  .settings = job_assignments(work),
                                  .only = given->only,
                                  .seeds = (uint32_t)given->seeds,
                                  .report = record_check,
                                  .context = results };
    kit_totals totals;
    return kit_test_plugin(&request, &totals, err);
}

static void show(const job *work, const cJSON *report, FILE *stream)
{
    if (work->given->plugin)
        print_line(stream, "The plugin declined %s, as it may.",
                   counted(work->pool, json_get_size(report, "declined"), "graph"));
    print_line(stream, "%zu passed, %zu failed", json_get_size(report, "passed"),
               json_get_size(report, "failed"));
}

static plait_status run(job *work, plait_error *err)
{
    cJSON *report = json_own(work->pool, cJSON_CreateObject());
    tally results = { .given = work->given,
                      .failures = cJSON_AddArrayToObject(report, "failures") };
    PLAIT_TRY((work->given->plugin ? test_plugin : test_folders)(work, &results, err));
    const size_t failed = json_get_count(report, "failures");
    cJSON_AddNumberToObject(report, "passed", (double)results.passed);
    cJSON_AddNumberToObject(report, "failed", (double)failed);
    cJSON_AddNumberToObject(report, "declined", (double)results.declined);
    job_print(work, report, show);
    work->failed = failed > 0;
    return PLAIT_OK;
}

static const char *objection(const options *given)
{
    if (!given->plugin && (given->only || given->seeds))
        return "--only and --seeds go with --plugin";
    if (given->plugin && (given->config || given->backends))
        return "--plugin tests that plugin alone; give its settings with --set";
    return !given->operands.count == !given->plugin ? "test needs either DIR... or --plugin FILE"
                                                    : NULL;
}

const command test_command = {
    .syntax = { .name = "test",
                .usage = "DIR... | --plugin FILE",
                .summary = "Run every case folder below DIR, or test a plugin",
                .details = "A case holds model.tflite, .circle or .onnx, input_0.npy, ..., "
                           "output_0.npy, ... and case.json, whose \"tolerance\" has an "
                           "{\"atol\", \"rtol\"} for each output. --verbose names each case as it "
                           "starts.",
                .accepts = (const char *const[]){ "plugin", "only", "seeds", NULL },
                .operands = ANY_OPERANDS,
                .objection = objection },
    .run = run,
};
