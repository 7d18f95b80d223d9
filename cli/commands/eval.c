#include "eval/eval.h"
#include "commands/command.h"
#include "labels/labels.h"

static bool is_ini_file(const char *path)
{
    const char *ending = strrchr(path, '.');
    return ending && strcasecmp(ending, ".ini") == 0;
}

/* The job that --against asks for, which is like `work` in all else. */
static job opponent_of(const job *work)
{
    const string_list *changes = &work->given->against;
    const char *const *assignments = job_assignments(work);
    options *given = must(arena_copy(work->pool, work->given, 1, sizeof *given));
    job other = { .pool = work->pool, .given = given, .model_path = work->model_path };
    size_t count = 0;
    while (assignments[count])
        count++;
    /* The flags become assignments, so that a later one can override them. */
    given->assignments =
        (string_list){ NEW(work->pool, const char *, count + changes->count), count };
    memcpy((void *)given->assignments.items, (const void *)assignments,
           count * sizeof *assignments);
    given->backends = given->threads = NULL;
    given->strict = false;
    for (size_t i = 0; i < changes->count; i++) {
        const char *change = changes->items[i];
        if (strchr(change, '=') && !file_exists(change))
            given->assignments.items[given->assignments.count++] = change;
        else if (is_ini_file(change))
            given->config = change;
        else
            other.model_path = change;
    }
    if (other.model_path != work->model_path && !plait_is_bundle(other.model_path))
        given->member = NULL;
    return other;
}

static const char *opponent_name(const job *other)
{
    const string_list *changes = &other->given->against;
    const char *name = other->model_path;
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i] != other->model_path)
            name = FORMAT(other->pool, "%s with %s", name, changes->items[i]);
    return name;
}

static plait_status start_opponent(job *work, job *other, plait_error *err)
{
    *other = opponent_of(work);
    if (job_start_session(other, err) != PLAIT_OK || labels_load(other, err) != PLAIT_OK)
        return plait_context(err, "--against");
    /* Converting a model often loses its labels. */
    if (!other->labels.count)
        other->labels = work->labels;
    else if (!work->labels.count)
        work->labels = other->labels;
    return PLAIT_OK;
}

static plait_status run(job *work, plait_error *err)
{
    const size_t count = work->given->against.count ? 2 : 1;
    data_set set = { 0 };
    job other;
    PLAIT_TRY(job_start_session(work, err));
    PLAIT_TRY(labels_load(work, err));
    if (count > 1)
        PLAIT_TRY(start_opponent(work, &other, err));
    PLAIT_TRY(data_set_read(work->pool, work->given->operands.items[1], &set, err));
    contender contenders[] = { { work->model_path }, { count > 1 ? opponent_name(&other) : NULL } };
    PLAIT_TRY(contender_score(work, &set, &contenders[0], err));
    if (count > 1 && contender_score(&other, &set, &contenders[1], err) != PLAIT_OK)
        return plait_context(err, "--against");
    const cJSON *report = eval_report(work->pool, &set, contenders, count);
    work->failed = json_get_count(report, "failed") > 0;
    job_print(work, report, eval_show);
    return PLAIT_OK;
}

static const char *objection(const options *given)
{
    return given->operands.count == 2 ? NULL : "eval needs a MODEL and a DIR";
}

const command eval_command = {
    .syntax = { .name = "eval",
                .usage = "MODEL DIR [--labels FILE] [--against MODEL|KEY=VALUE|FILE.ini]",
                .summary = "Measure a classifier's accuracy, or compare two",
                .details = "DIR holds a folder of photos, recordings or arrays for each class, "
                           "named by its label or its number.",
                .accepts = (const char *const[]){ "labels", "against", "mean", "std", "rate", "hop",
                                                  NULL },
                .operands = ANY_OPERANDS,
                .objection = objection },
    .run = run,
};
