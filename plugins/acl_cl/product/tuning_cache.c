#include "acl_cl/product/tuning_cache.h"

#include "acl_cl/device/shipped.h"

#include <stdlib.h>

_Static_assert(sizeof(tiling) <= sizeof(size_t[SHIPPED_SIZES]), "a shipped record holds a tiling");

static size_t *describe_product(size_t *to, const product *p)
{
    const bool packed = p->layer.w && p->layer.w->constant && p->depth_stride == 1;
    const size_t traits = p->layer.low_bit << 7 | p->form << 5 | p->layer.type << 3 |
                          p->layer.dynamic << 2 | p->left_has_quads << 1 | packed;
    const size_t values[] = { p->batches, p->rows, p->columns, p->depth, p->taps, traits };
    return mempcpy(to, values, sizeof values);
}

static size_t *describe_axis(size_t *to, const window_axis *axis)
{
    const size_t values[] = { (size_t)axis->out, (size_t)axis->taps, (size_t)axis->stride,
                              (size_t)axis->dilation };
    return mempcpy(to, values, sizeof values);
}

static problem_key key_of(const tuning_cache *cache, const problem *p)
{
    const plait_tensor *filtered = p->parts.depthwise.y;
    const size_t head[] = { p->kind, p->left_loads, cache->fp16,
                            filtered ? plait_element_count(filtered) : 0,
                            filtered ? filtered->dtype : 0 };
    problem_key key = { 0 };
    size_t *to = mempcpy(key.values, head, sizeof head);
    to = describe_product(describe_product(to, &p->parts.expand), &p->parts.project);
    (void)describe_axis(describe_axis(to, &p->parts.window.y), &p->parts.window.x);
    return key;
}

/* NULL if memory runs out, which costs only the use of the cache. */
static const void *disk_key(tuning_cache *cache, const problem_key *key, size_t *bytes)
{
    const char *identity = cache->device->identity;
    const kw_limits *limits = &cache->limits;
    const size_t bounds[] = { limits->units, limits->group_size, limits->local_bytes,
                              limits->registers, limits->images };
    *bytes = strlen(identity) + sizeof bounds + sizeof *key;
    char *text = arena_alloc(&cache->pool, *bytes, 1);
    if (text)
        memcpy(mempcpy(mempcpy(text, identity, strlen(identity)), bounds, sizeof bounds), key,
               sizeof *key);
    return text;
}

static bool load(tuning_cache *cache, tuning_entry *entry)
{
    const plait_host *host = cache->device->host;
    size_t key_bytes, bytes = 0;
    const void *key = disk_key(cache, &entry->key, &key_bytes);
    void *record = key ? host->cache_read(host, key, key_bytes, &bytes) : NULL;
    const bool found = record && bytes == sizeof entry->best;
    if (found)
        memcpy(&entry->best, record, bytes);
    free(record);
    return found;
}

void tuning_cache_save(tuning_cache *cache, const tuning_entry *entry)
{
    const plait_host *host = cache->device->host;
    size_t key_bytes;
    const void *key = disk_key(cache, &entry->key, &key_bytes);
    if (key)
        host->cache_write(host, key, key_bytes, &entry->best, sizeof entry->best);
}

void problem_choices(const problem *p, const kw_limits *limits, chooser to)
{
    if (p->kind == PROBLEM_PRODUCT)
        tiled_choices(&p->parts.project, p->left_loads, limits, to);
    else if (p->kind == PROBLEM_BLOCK)
        block_choices(&p->parts, limits, to);
    else
        depthwise_choices(&p->parts, limits, to);
}

static bool problem_allows(const problem *p, const kw_limits *limits, const tiling *t)
{
    if (p->kind == PROBLEM_PRODUCT)
        return tiled_allows(&p->parts.project, limits, t);
    return p->kind == PROBLEM_BLOCK ? block_allows(&p->parts, limits, t)
                                    : depthwise_allows(limits, t);
}

static uint64_t shipped_name_of(const tuning_cache *cache, const tuning_entry *entry)
{
    return shipped_name(cache->device->name, entry->key.values, COUNT_OF(entry->key.values));
}

static bool load_shipped(const tuning_cache *cache, tuning_entry *entry)
{
    shipped_record shipped;
    if (!shipped_find(cache->device->settings.tuning, shipped_name_of(cache, entry), &shipped))
        return false;
    tuning_record record = { .seconds = shipped.seconds, .measured = true };
    memcpy(&record.tiling, shipped.sizes, sizeof record.tiling);
    if (!problem_allows(&entry->problem, &cache->limits, &record.tiling))
        return false;
    entry->best = record;
    return true;
}

plait_status tuning_cache_export(const tuning_cache *cache, arena *pool, const char **words,
                                 plait_error *err)
{
    size_t count = 0;
    for (const tuning_entry *entry = cache->entries; entry; entry = entry->next)
        count += entry->best.measured;
    *words = NULL;
    if (!count)
        return PLAIT_OK;
    char *text;
    ARENA_NEW(pool, text, count * SHIPPED_WORD_BYTES, err);
    *words = text;
    for (const tuning_entry *entry = cache->entries; entry; entry = entry->next) {
        shipped_record shipped = { shipped_name_of(cache, entry), entry->best.seconds };
        memcpy(shipped.sizes, &entry->best.tiling, sizeof(tiling));
        if (entry->best.measured)
            shipped_append(text, &shipped);
    }
    return PLAIT_OK;
}

/* Layers that differ only in depth may share a kernel if they share a tiling, which is worth a
 * little of their estimated speed. */
static const double FAMILIAR_DISCOUNT = 0.8;

typedef struct ranking {
    const tuning_cache *cache;
    const problem *problem;
    choice best;
    double discounted; /* The best one's cycles. */
} ranking;

static bool is_familiar(const ranking *r, const tiling *t)
{
    const product *own = &r->problem->parts.project;
    for (const tuning_entry *entry = r->cache->entries; entry; entry = entry->next) {
        const product *other = &entry->problem.parts.project;
        if (other->rows == own->rows && other->columns == own->columns &&
            other->taps == own->taps && !memcmp(&entry->best.tiling, t, sizeof *t))
            return true;
    }
    return false;
}

static void keep_best(void *context, const choice *option)
{
    ranking *r = context;
    const double if_familiar = option->cycles * FAMILIAR_DISCOUNT;
    if (if_familiar >= r->discounted)
        return;
    const bool may_share = !r->cache->limits.never_spills && is_familiar(r, &option->tiling);
    const double cycles = may_share ? if_familiar : option->cycles;
    if (cycles < r->discounted) {
        r->best = *option;
        r->discounted = cycles;
    }
}

/* Ranking the tilings takes about a millisecond for each layer, so this is cached too. */
static void estimate(tuning_cache *cache, tuning_entry *entry)
{
    ranking r = { cache, &entry->problem, { .cycles = INFINITY }, INFINITY };
    problem_choices(&entry->problem, &cache->limits, (chooser){ keep_best, &r, &r.best.cycles });
    entry->best.tiling = r.best.tiling;
    entry->best.seconds = r.best.cycles / cache->device->cycles_per_second;
    tuning_cache_save(cache, entry);
}

plait_status tuning_cache_find(tuning_cache *cache, const problem *wanted, tuning_entry **entry,
                               plait_error *err)
{
    problem narrowed = *wanted;
    if (wanted->kind == PROBLEM_PRODUCT)
        narrowed.parts.project =
            product_narrowed(&wanted->parts.project, &cache->device->features, cache->fp16);
    const problem_key key = key_of(cache, &narrowed);
    for (*entry = cache->entries; *entry; *entry = (*entry)->next)
        if (!memcmp(&(*entry)->key, &key, sizeof key))
            return PLAIT_OK;
    tuning_entry *added;
    ARENA_NEW(&cache->pool, added, 1, err);
    added->next = cache->entries;
    added->problem = narrowed;
    added->key = key;
    if (!load_shipped(cache, added) && !load(cache, added))
        estimate(cache, added);
    added->chosen = added->best.tiling;
    *entry = cache->entries = added;
    return PLAIT_OK;
}
