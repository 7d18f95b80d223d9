#include "show/wording.h"
#include "tune/tune.h"

#include <math.h>

static const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *error_clause(arena *pool, const trial *attempt)
{
    if (!attempt->in_fp32 || isnan(attempt->error))
        return "";
    return FORMAT(pool, ", error %s", share_text(pool, attempt->error));
}

static void print_accuracy(const tuner *search, const trial *best, FILE *stream)
{
    arena *pool = search->work->pool;
    print_line(stream, "; Measured error: %s, where %s is allowed, on %s.",
               share_text(pool, best->error), share_text(pool, search->tolerance),
               counted(pool, search->samples.count, "sample"));
    if (search->why_fp32)
        print_line(stream, "; All stays in fp32: %s.", search->why_fp32);
    else
        print_line(stream, "; That is the norm of the change from precision = fp32 over the norm "
                           "there, at the worst output.");
    print_line(stream, ";");
}

static void print_trials(const tuner *search, const trial *best, FILE *stream)
{
    arena *pool = search->work->pool;
    print_line(stream, "; Median time of a run:");
    for (const trial *attempt = search->first; attempt; attempt = attempt->next)
        if (!attempt->failure)
            print_line(stream, ";   %9s  %s%s%s", milliseconds_text(pool, attempt->median_ms),
                       trial_label(pool, attempt), error_clause(pool, attempt),
                       attempt == best ? "  <- chosen" : "");
}

static void print_devices(const tuner *search, const trial *best, FILE *stream)
{
    cJSON *seen = json_own(search->work->pool, cJSON_CreateObject());
    JSON_FOR (partition, json_get(best->plan, "partitions")) {
        const char *backend = json_get_string(partition, "backend");
        if (!json_get(seen, backend) && *json_get_string(partition, "device"))
            print_line(stream, "; %s: %s", backend, json_get_string(partition, "device"));
        json_ensure(seen, backend, cJSON_CreateNull);
    }
}

/* What --set gave shaped the measurements, so it belongs in the file unless a trial overrode it.
 * A rule that only keeps nodes in fp32 overrides nothing. */
static void add_assignments(const job *work, cJSON *settings)
{
    const string_list *given = &work->given->assignments;
    for (size_t i = given->count; i-- > 0;) {
        const char *text = given->items[i];
        const size_t length = strcspn(text, "=");
        const char *key = FORMAT(work->pool, "%s%.*s", memchr(text, '.', length) ? "" : "runtime.",
                                 (int)length, text);
        const char *value = text + length + 1;
        cJSON *own = cJSON_GetObjectItem(settings, key);
        if (!own)
            cJSON_AddStringToObject(settings, key, value);
        else if (strncmp(own->string, "nodes.", strlen("nodes.")) == 0 &&
                 strcmp(own->valuestring, "fp32") == 0 && strcmp(value, "fp32") != 0)
            cJSON_SetValuestring(own, FORMAT(work->pool, "%s, fp32", value));
    }
}

static cJSON *by_section(arena *pool, const cJSON *settings)
{
    cJSON *sections = json_own(pool, cJSON_CreateObject());
    JSON_FOR (setting, settings) {
        const char *key = strchr(setting->string, '.') + 1;
        const char *name = FORMAT(pool, "%.*s", (int)(key - 1 - setting->string), setting->string);
        cJSON_AddStringToObject(json_ensure(sections, name, cJSON_CreateObject), key,
                                setting->valuestring);
    }
    return sections;
}

static const char *comment_on(const char *section, const char *key)
{
    static const char *const comments[][3] = {
        { "runtime", "backends", "by priority; cpu is this CPU's best plugin" },
        { "runtime", "executor", "linear runs one partition at a time" },
        { "runtime", "precision", "fast allows 16 bits wherever no rule says fp32" },
        { "nodes", "model", "the rules below, by position in the file, are for this model alone" },
    };
    for (size_t i = 0; i < sizeof comments / sizeof *comments; i++)
        if (strcmp(comments[i][0], section) == 0 && strcmp(comments[i][1], key) == 0)
            return comments[i][2];
    return NULL;
}

static void print_section(arena *pool, const cJSON *section, FILE *stream)
{
    fputc('\n', stream);
    print_line(stream, "[%s]", section->string);
    JSON_FOR (setting, section) {
        const char *comment = comment_on(section->string, setting->string);
        const char *quote = strpbrk(setting->valuestring, ";#") ? "\"" : "";
        const char *line =
            FORMAT(pool, "%s = %s%s%s", setting->string, quote, setting->valuestring, quote);
        if (comment)
            print_line(stream, "%-27s ; %s", line, comment);
        else
            print_line(stream, "%s", line);
    }
}

void tune_print_ini(const tuner *search, const trial *best, FILE *stream)
{
    const job *work = search->work;
    print_line(stream, "; Written by 'plait tune' (%s) for %s, hash %s.", plait_version(),
               file_name_of(work->model_path), json_get_string(best->plan, "hash"));
    print_line(stream, "; Use it with --config or PLAIT_CONFIG. Tune again for another device.");
    if (work->given->config)
        print_line(stream, "; It was measured on top of %s, whose settings are not repeated here.",
                   file_name_of(work->given->config));
    print_devices(search, best, stream);
    print_line(stream, ";");
    if (search->tolerance > 0)
        print_accuracy(search, best, stream);
    print_trials(search, best, stream);
    cJSON *settings = trial_settings(search, best);
    add_assignments(work, settings);
    JSON_FOR (section, by_section(work->pool, settings))
        print_section(work->pool, section, stream);
}
