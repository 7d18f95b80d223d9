#include "input/inputs.h"
#include "show/progress.h"
#include "timing.h"
#include "tune/layers.h"
#include "tune/tune.h"

#include <math.h>

/* Half of the budget is for timing; loading and kernel searches take the rest. */
enum { MAX_TRIAL_MS = 500, TIMING_SHARE = 2, PROFILE_SHARE = 4 };
enum { LEAST_ROUNDS = 3, MOST_ROUNDS = 15, TURNS_IN_A_TRIAL = 10 };
static const double RACE_SHARE = 0.2;

bool trial_uses_threads(const trial *attempt)
{
    JSON_FOR (partition, json_get(attempt->plan, "partitions"))
        if (strcmp(json_get_string(partition, "kind"), "accelerator") != 0)
            return true;
    return !attempt->plan;
}

static const char *placement_label(arena *pool, const trial *attempt)
{
    if (!trial_uses_threads(attempt))
        return attempt->backend;
    return FORMAT(pool, "%s%s%s%s, %s", attempt->backend, attempt->away ? " and " : "",
                  attempt->away ? attempt->away : "", attempt->parallel ? " in parallel" : "",
                  counted(pool, attempt->threads, "thread"));
}

const char *trial_label(arena *pool, const trial *attempt)
{
    const char *placement = placement_label(pool, attempt);
    if (!attempt->in_fp32)
        return placement;
    if (attempt->fast_layers == attempt->layer_count)
        return FORMAT(pool, "%s, 16 bits throughout", placement);
    return FORMAT(pool, "%s, 16 bits in %zu of %s", placement, attempt->fast_layers,
                  counted(pool, attempt->layer_count, "layer"));
}

static void add_rule(const tuner *search, const trial *attempt, size_t first, size_t last,
                     cJSON *settings)
{
    arena *pool = search->work->pool;
    const size_t subgraph =
        json_get_size(json_first(json_get(search->model_plan, "partitions")), "subgraph");
    cJSON_AddStringToObject(settings, node_rule_key(pool, subgraph, first, last), attempt->away);
}

/* A rule for each stretch of nodes. Folded ones run nowhere, so they do not end a stretch. */
static void add_node_rules(const tuner *search, const trial *attempt, cJSON *settings)
{
    const cJSON **nodes = json_items(search->work->pool, json_get(search->model_plan, "nodes"));
    const size_t count = json_get_count(search->model_plan, "nodes");
    size_t first = count, last = count;
    for (size_t i = 0; i <= count; i++) {
        if (i < count && !*json_get_string(nodes[i], "backend"))
            continue;
        if (i < count && attempt->away_nodes[i]) {
            first = first < count ? first : i;
            last = i;
        } else if (first < count) {
            add_rule(search, attempt, first, last, settings);
            first = count;
        }
    }
}

static void add_kernels(const tuner *search, const char *backend, cJSON *settings)
{
    const char *found = json_get_string(search->kernels, backend);
    if (*found)
        cJSON_AddStringToObject(settings, FORMAT(search->work->pool, "%s.tuning", backend), found);
}

static void add_fp32_rules(arena *pool, const trial *attempt, cJSON *settings)
{
    JSON_FOR (key, attempt->fp32_rules) {
        cJSON *placing = json_get(settings, key->valuestring);
        if (placing)
            cJSON_SetValuestring(placing, FORMAT(pool, "%s, fp32", placing->valuestring));
        else
            cJSON_AddStringToObject(settings, key->valuestring, "fp32");
    }
}

cJSON *trial_settings(const tuner *search, const trial *attempt)
{
    arena *pool = search->work->pool;
    cJSON *settings = json_own(pool, cJSON_CreateObject());
    cJSON_AddStringToObject(settings, "runtime.backends", attempt->backends);
    cJSON_AddStringToObject(settings, "runtime.threads", FORMAT(pool, "%zu", attempt->threads));
    if (search->tolerance > 0)
        cJSON_AddStringToObject(settings, "runtime.precision", attempt->in_fp32 ? "fast" : "fp32");
    add_kernels(search, attempt->backend, settings);
    if (attempt->away || json_first(attempt->fp32_rules))
        cJSON_AddStringToObject(settings, "nodes.model",
                                json_get_string(search->model_plan, "hash"));
    if (attempt->away) {
        add_kernels(search, attempt->away, settings);
        cJSON_AddStringToObject(settings, "runtime.executor",
                                attempt->parallel ? "parallel" : "linear");
        add_node_rules(search, attempt, settings);
    }
    add_fp32_rules(pool, attempt, settings);
    return settings;
}

double tuner_remaining_ms(const tuner *search)
{
    return search->started_ms + (1 - RACE_SHARE) * search->budget_ms - now_ms();
}

void tuner_draw_progress(const tuner *search, const char *activity)
{
    const double by_time = (now_ms() - search->started_ms) / search->budget_ms;
    const double by_trials = (double)search->trials_done / (double)search->trials_expected;
    progress_draw(fmin(fmax(by_time, by_trials), 0.99), activity);
}

static void follow_progress(void *search, const char *backend, const char *activity,
                            double fraction)
{
    char text[128];
    (void)snprintf(text, sizeof text, "%s: %s: %.0f%%", backend, activity, 100 * fraction);
    tuner_draw_progress(search, text);
}

static plait_status open_with(tuner *search, const cJSON *settings, arena *pool, job *started,
                              plait_error *err)
{
    *started = (job){ .pool = pool, .given = search->work->given, .inputs = search->work->inputs };
    PLAIT_TRY(job_configure(started, err));
    /* A trial's warnings would only repeat those of the session that was opened first. */
    plait_settings_log(started->settings, NULL, NULL);
    plait_settings_progress(started->settings, follow_progress, search);
    JSON_FOR (setting, settings)
        PLAIT_TRY(
            plait_settings_set(started->settings, setting->string, setting->valuestring, err));
    return job_start_session(started, err);
}

plait_status trial_start(tuner *search, const trial *attempt, arena *pool, job *started,
                         plait_error *err)
{
    return open_with(search, trial_settings(search, attempt), pool, started, err);
}

static plait_status start(tuner *search, const cJSON *settings, arena *pool, job *started,
                          plait_error *err)
{
    PLAIT_TRY(open_with(search, settings, pool, started, err));
    return inputs_run(started, err);
}

static double trial_duration(const tuner *search)
{
    return fmin(MAX_TRIAL_MS, search->budget_ms / TIMING_SHARE / (double)search->trials_expected);
}

static plait_status measure(tuner *search, arena *pool, trial *attempt, plait_error *err)
{
    job started;
    timing times, profiled;
    cJSON *plan;
    PLAIT_TRY(start(search, trial_settings(search, attempt), pool, &started, err));
    PLAIT_TRY(time_runs(&started, 0, trial_duration(search), &times, err));
    plait_session_profile(started.session, true);
    PLAIT_TRY(time_runs(&started, 0, trial_duration(search) / PROFILE_SHARE, &profiled, err));
    PLAIT_TRY(job_report_plan(&started, &plan, err));
    attempt->plan = json_own(search->work->pool, cJSON_Duplicate(plan, true));
    attempt->median_ms = times.median;
    attempt->least_ms = times.min;
    return PLAIT_OK;
}

static bool has_result(const tuner *search)
{
    for (const trial *attempt = search->first; attempt; attempt = attempt->next)
        if (!attempt->failure)
            return true;
    return false;
}

trial *trial_run(tuner *search, trial proposal)
{
    if (tuner_remaining_ms(search) > 0 || !has_result(search))
        return trial_run_regardless(search, proposal);
    search->cut_short = true;
    return NULL;
}

trial *trial_run_regardless(tuner *search, trial proposal)
{
    arena *kept = search->work->pool, scratch = { 0 };
    trial *attempt = must(arena_copy(kept, &proposal, 1, sizeof proposal));
    attempt->next = NULL;
    attempt->plan = NULL;
    attempt->median_ms = INFINITY;
    *(search->last ? &search->last->next : &search->first) = attempt;
    search->last = attempt;

    plait_error err;
    tuner_draw_progress(search, trial_label(kept, attempt));
    if (measure(search, &scratch, attempt, &err) != PLAIT_OK)
        attempt->failure = FORMAT(kept, "%s", err.message);
    arena_release(&scratch);
    search->trials_done++;
    progress_clear();
    print_message(stderr, FORMAT(kept, "plait: %s: ", trial_label(kept, attempt)),
                  attempt->failure ? attempt->failure
                                   : milliseconds_text(kept, attempt->median_ms));
    return attempt->failure ? NULL : attempt;
}

trial *trials_fastest(const tuner *search, bool (*is_wanted)(const tuner *, const trial *),
                      trial *const *passed_over, size_t count)
{
    trial *best = NULL;
    for (trial *attempt = search->first; attempt; attempt = attempt->next) {
        bool eligible = !attempt->failure && (!is_wanted || is_wanted(search, attempt));
        for (size_t i = 0; i < count; i++)
            eligible &= attempt != passed_over[i];
        if (eligible && (!best || attempt->median_ms < best->median_ms))
            best = attempt;
    }
    return best;
}

static plait_status keep_kernels(tuner *search, job *searched, const char *backend,
                                 plait_error *err)
{
    cJSON *plan;
    PLAIT_TRY(job_report_plan(searched, &plan, err));
    const char *all = "";
    JSON_FOR (partition, json_get(plan, "partitions")) {
        const char *found = json_get_string(partition, "tuning");
        if (strcmp(json_get_string(partition, "backend"), backend) == 0 && !strstr(all, found))
            all = FORMAT(searched->pool, "%s%s%s", all, *all ? " " : "", found);
    }
    cJSON_AddStringToObject(search->kernels, backend, all);
    return PLAIT_OK;
}

bool trial_tune_kernels(tuner *search, const trial *attempt, size_t seconds_per_partition)
{
    arena scratch = { 0 };
    cJSON *settings = trial_settings(search, attempt);
    cJSON_AddStringToObject(settings, FORMAT(&scratch, "%s.tune_seconds", attempt->backend),
                            FORMAT(&scratch, "%zu", seconds_per_partition));
    job started;
    plait_error err;
    print_line(stderr, "plait: searching for faster kernels on %s", attempt->backend);
    tuner_draw_progress(search, attempt->backend);
    plait_status status = start(search, settings, &scratch, &started, &err);
    if (status == PLAIT_OK)
        status = keep_kernels(search, &started, attempt->backend, &err);
    progress_clear();
    if (status != PLAIT_OK)
        print_message(stderr, "plait: warning: the kernel search failed: ", err.message);
    arena_release(&scratch);
    return status == PLAIT_OK;
}

/* Where a session's threads and memory land can decide its speed, so each turn has its own. */
static plait_status take_turn(const tuner *search, job opened, timing *times, plait_error *err)
{
    arena scratch = { 0 };
    opened.pool = &scratch;
    plait_status status = job_start_session(&opened, err);
    if (!status)
        status = inputs_run(&opened, err);
    if (!status)
        status = time_runs(&opened, 0, trial_duration(search) / TURNS_IN_A_TRIAL, times, err);
    arena_release(&scratch);
    return status;
}

static plait_status race(tuner *search, arena *pool, trial *const *finalists, size_t count,
                         plait_error *err)
{
    job started[MAX_FINALISTS];
    float medians[MAX_FINALISTS][MOST_ROUNDS];
    for (size_t i = 0; i < count; i++)
        PLAIT_TRY(start(search, trial_settings(search, finalists[i]), pool, &started[i], err));
    /* It has its share even if a kernel search overran, since one trial is too easily unlucky. */
    const double end =
        fmax(search->started_ms + search->budget_ms, now_ms() + RACE_SHARE * search->budget_ms);
    size_t rounds = 0;
    for (; rounds < MOST_ROUNDS && now_ms() < end; rounds++) {
        tuner_draw_progress(search, "racing the fastest");
        for (size_t i = 0; i < count; i++) {
            timing times;
            PLAIT_TRY(take_turn(search, started[i], &times, err));
            medians[i][rounds] = (float)times.median;
            finalists[i]->least_ms = fmin(finalists[i]->least_ms, times.min);
        }
    }
    for (size_t i = 0; i < count && rounds >= LEAST_ROUNDS; i++)
        finalists[i]->median_ms = timing_of(medians[i], rounds).median;
    return PLAIT_OK;
}

plait_status trials_race(tuner *search, trial *const *finalists, size_t count, plait_error *err)
{
    if (count < 2)
        return PLAIT_OK;
    arena scratch = { 0 };
    const plait_status status = race(search, &scratch, finalists, count, err);
    progress_clear();
    arena_release(&scratch);
    return status;
}
