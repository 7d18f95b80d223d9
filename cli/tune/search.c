/* The order of the search: each backend alone, its kernels, splits between the two best, thread
 * counts for the best so far, and a last race. */
#include "base/number.h"
#include "tune/split.h"
#include "tune/tune.h"

#include <math.h>

/* The reference has a chance only where overhead is everything. A kernel search does not make up
 * for being this many times slower. */
enum { REFERENCE_MAX_MACS = 100000, HOPELESS_FACTOR = 10, SPLIT_TRIALS = 2 };
static const double KERNEL_SEARCH_SHARE = 0.6;

typedef struct contender {
    const char *name; /* As the INI file will have it. */
    const cJSON *report;
    trial *alone;
} contender;

typedef struct field {
    contender *at;
    size_t count;
} field;

static bool is_of_kind(const cJSON *backend, const char *kind)
{
    return strcmp(json_get_string(backend, "kind"), kind) == 0;
}

/* Whether it is the one that "cpu" stands for. */
static bool is_cpu(const cJSON *backend)
{
    return is_of_kind(backend, "cpu") && json_get_flag(backend, "automatic");
}

static bool is_listed(const char *list, const char *name)
{
    static const char separators[] = ",;? ";
    for (size_t length; *(list += strspn(list, separators)); list += length) {
        length = strcspn(list, separators);
        if (length == strlen(name) && strncasecmp(list, name, length) == 0)
            return true;
    }
    return false;
}

static bool takes_part(const tuner *search, const cJSON *backend)
{
    const char *named = search->work->given->backends, *name = json_get_string(backend, "name");
    if (named)
        return is_listed(named, name) || (is_cpu(backend) && is_listed(named, "cpu"));
    return json_get_flag(backend, "available") && json_get_flag(backend, "automatic") &&
           !is_of_kind(backend, "reference");
}

/* The CPU comes first, so that even a short budget measures it, and the reference last. */
typedef enum turn { CPU_TURN, DEVICE_TURN, REFERENCE_TURN, TURN_COUNT } turn;

static turn turn_of(const cJSON *backend)
{
    if (is_cpu(backend))
        return CPU_TURN;
    return is_of_kind(backend, "reference") ? REFERENCE_TURN : DEVICE_TURN;
}

static plait_status find_contenders(tuner *search, field *found, plait_error *err)
{
    cJSON *report;
    PLAIT_TRY(job_report_backends(search->work, &report, err));
    *found =
        (field){ NEW(search->work->pool, contender, json_get_count(report, "backends") + 1), 0 };
    for (turn now = CPU_TURN; now < TURN_COUNT; now++) {
        JSON_FOR (backend, json_get(report, "backends")) {
            const char *name = now == CPU_TURN ? "cpu" : json_get_string(backend, "name");
            if (turn_of(backend) == now && takes_part(search, backend))
                found->at[found->count++] = (contender){ name, backend, NULL };
        }
    }
    const bool tiny = json_get_number(search->model_plan, "macs") < REFERENCE_MAX_MACS &&
                      json_get_number(search->model_plan, "arena_bytes") < REFERENCE_MAX_MACS;
    if (!found->count || (tiny && !search->work->given->backends))
        found->at[found->count++] = (contender){ .name = "reference" };
    return PLAIT_OK;
}

/* What a backend declines goes to the CPU, then to the reference, if they take part. */
static const char *with_fallbacks(arena *pool, field all, const char *first)
{
    static const char *const fallbacks[] = { "cpu", "reference" };
    const char *list = first;
    for (size_t i = 0; i < COUNT_OF(fallbacks) && strcmp(first, "reference") != 0; i++)
        for (size_t j = 0; j < all.count; j++)
            if (strcmp(all.at[j].name, fallbacks[i]) == 0 && strcmp(first, fallbacks[i]) != 0)
                list = FORMAT(pool, "%s, %s", list, fallbacks[i]);
    return list;
}

static bool searches_kernels(const contender *entrant)
{
    JSON_FOR (key, json_get(entrant->report, "keys"))
        if (strcmp(json_get_string(key, "name"), "tune_seconds") == 0)
            return true;
    return false;
}

static void search_kernels(tuner *search, contender *entrant)
{
    trial *untuned = entrant->alone;
    if (!untuned || !searches_kernels(entrant) ||
        untuned->median_ms > HOPELESS_FACTOR * trials_fastest(search, NULL, NULL, 0)->median_ms)
        return;
    size_t partitions = 0;
    JSON_FOR (partition, json_get(untuned->plan, "partitions"))
        partitions += strcmp(json_get_string(partition, "backend"), entrant->name) == 0;
    const double seconds = tuner_remaining_ms(search) * 1e-3 * KERNEL_SEARCH_SHARE;
    search->cut_short |= partitions && seconds < (double)partitions;
    if (!partitions || seconds < (double)partitions ||
        !trial_tune_kernels(search, untuned, (size_t)seconds / partitions))
        return;
    trial *tuned = trial_run(search, *untuned);
    if (tuned) {
        untuned->failure = "replaced by its tuned kernels";
        entrant->alone = tuned;
    }
}

static void try_split(tuner *search, const split_costs *costs, trial proposal)
{
    size_t nodes_on[SIDES] = { 0 };
    for (size_t i = 0; i < costs->count; i++)
        nodes_on[proposal.away_nodes[i]] +=
            *json_get_string(costs->nodes[i], "backend") && isfinite(costs->seconds[AWAY][i]);
    if (nodes_on[HOME] && nodes_on[AWAY])
        trial_run(search, proposal);
}

/* Between the first contender, which is the CPU if there is one, and the best of the rest. */
static void try_splits(tuner *search, field all)
{
    const trial *home = all.at[0].alone, *away = NULL;
    for (size_t i = 1; i < all.count; i++)
        if (all.at[i].alone && (!away || all.at[i].alone->median_ms < away->median_ms))
            away = all.at[i].alone;
    if (!home || !away)
        return;
    const split_costs costs =
        split_measure(search->work->pool, home->plan, away->plan, away->backend);
    trial proposal = *home;
    proposal.away = away->backend;
    proposal.away_nodes = split_in_series(&costs);
    try_split(search, &costs, proposal);
    proposal.away_nodes = split_in_parallel(&costs);
    proposal.parallel = true;
    try_split(search, &costs, proposal);
}

/* The largest power of two under `threads`, or 0. */
static size_t fewer_threads(size_t threads)
{
    size_t fewer = 1;
    while (fewer * 2 < threads)
        fewer *= 2;
    return threads > 1 ? fewer : 0;
}

/* It stops once fewer threads are clearly slower, since fewer still will be too. */
static void try_fewer_threads(tuner *search, const trial *start)
{
    const double clearly = 1.3;
    if (start && !trial_uses_threads(start))
        return;
    for (const trial *last = start; last && last->median_ms <= clearly * start->median_ms;) {
        trial proposal = *start;
        proposal.threads = fewer_threads(last->threads);
        last = proposal.threads ? trial_run(search, proposal) : NULL;
    }
}

/* It has fewer rules, or a number of threads nearer the default. */
static bool is_plainer(const trial *a, const trial *b)
{
    return !a->away != !b->away ? !a->away : a->threads > b->threads;
}

/* Other work on the machine makes fewer threads look as good as more, but seldom in every run. */
static bool is_as_good(const trial *a, const trial *winner)
{
    const bool has_more_threads =
        a->backend == winner->backend && a->away == winner->away && a->threads > winner->threads;
    return a->median_ms <= winner->median_ms * TUNE_NOISE ||
           (has_more_threads && a->least_ms * TUNE_NOISE < winner->least_ms);
}

static bool is_close(const trial *attempt, const trial *leader)
{
    return attempt && attempt->median_ms <= 2 * leader->median_ms;
}

/* `usual`, the CPU on all its threads, is raced even after one unlucky trial. */
static plait_status choose(tuner *search, trial *usual, trial **best, plait_error *err)
{
    trial *finalists[MAX_FINALISTS] = { trials_fastest(search, NULL, NULL, 0) };
    size_t count = 1;
    if (!finalists[0])
        return plait_fail(err, PLAIT_UNSUPPORTED, "no placement ran: %s", search->first->failure);
    if (usual != finalists[0] && is_close(usual, finalists[0]))
        finalists[count++] = usual;
    while (
        count < MAX_FINALISTS &&
        is_close(finalists[count] = trials_fastest(search, NULL, finalists, count), finalists[0]))
        count++;
    PLAIT_TRY(trials_race(search, finalists, count, err));
    trial *winner = finalists[0];
    for (size_t i = 1; i < count; i++)
        if (finalists[i]->median_ms < winner->median_ms)
            winner = finalists[i];
    *best = winner;
    for (size_t i = 0; i < count; i++)
        if (is_as_good(finalists[i], winner) && is_plainer(finalists[i], *best))
            *best = finalists[i];
    return PLAIT_OK;
}

plait_status tune_search(tuner *search, trial **best, plait_error *err)
{
    const size_t threads = MAX(json_get_size(search->model_plan, "threads"), 1);
    field all;
    PLAIT_TRY(find_contenders(search, &all, err));
    search->trials_expected = all.count + (all.count > 1 ? SPLIT_TRIALS : 0) + MAX_FINALISTS;
    for (size_t count = threads; (count = fewer_threads(count));)
        search->trials_expected++;

    for (size_t i = 0; i < all.count; i++) {
        const char *name = all.at[i].name, *list = with_fallbacks(search->work->pool, all, name);
        all.at[i].alone =
            trial_run(search, (trial){ .backend = name, .backends = list, .threads = threads });
    }
    for (size_t i = 0; i < all.count; i++)
        search_kernels(search, &all.at[i]);
    try_splits(search, all);
    const trial *leader = trials_fastest(search, NULL, NULL, 0);
    try_fewer_threads(search, leader);
    if (leader != all.at[0].alone)
        try_fewer_threads(search, all.at[0].alone);
    return choose(search, all.at[0].alone, best, err);
}
