#include "commands/command.h"

static void show_backend(const job *work, const cJSON *backend, FILE *stream)
{
    arena *pool = work->pool;
    const char *name = json_string(backend, "name");
    if (json_flag(backend, "available"))
        print_line(stream, "%s: %s%s", name, json_string(backend, "device"),
                   json_flag(backend, "automatic") ? "" : " (used only when named)");
    else
        print_message(stream, FORMAT(pool, "%s: unavailable: ", name),
                      json_string(backend, "reason"));
    print_line(stream, "  %s", json_string(backend, "path"));
    JSON_FOR (key, json_get(backend, "keys"))
        print_wrapped(stream,
                      FORMAT(pool, "  %s.%s = %s  ", name, json_string(key, "name"),
                             json_string(key, "default")),
                      json_string(key, "help"));
    if (json_count(backend, "operators"))
        print_wrapped(
            stream,
            FORMAT(pool, "  %s: ", counted(pool, json_count(backend, "operators"), "operator")),
            json_joined(pool, json_get(backend, "operators"), " "));
}

static void show(const job *work, const cJSON *report, FILE *stream)
{
    JSON_FOR (backend, json_get(report, "backends")) {
        show_backend(work, backend, stream);
        if (backend->next)
            fputc('\n', stream);
    }
}

static plait_status run(job *work, plait_error *err)
{
    cJSON *report;
    PLAIT_TRY(job_report_backends(work, &report, err));
    job_print(work, report, show);
    return PLAIT_OK;
}

const command backends_command = {
    .syntax = { .name = "backends",
                .usage = "[--operators]",
                .summary =
                    "List each plugin with its device and operators, or why it is unavailable",
                .details = "Plugins are sought on plugin_path, then beside the library.",
                .operands = NO_OPERAND },
    .run = run,
};
