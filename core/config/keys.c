/* The table of [runtime] keys, and a parser for each kind of value. */
#include "base/number.h"
#include "base/system/system.h"
#include "base/team.h"
#include "config/entry.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_CPUS = 1024 };

#define LIST_SEPARATORS ",; \t"

static void *member_of(config *self, const config_key *key)
{
    return (char *)self + key->offset;
}

/* No word or number has these marks in it, so they begin a comment even with no space before. */
static text_span scalar_of(const config_entry *entry)
{
    text_span rest = entry->value;
    return text_unquote(text_cut(&rest, ";#"));
}

static bool find_word(const config_key *key, text_span text, uint64_t *index)
{
    for (*index = 0; key->words && key->words[*index]; ++*index)
        if (text_same_name(text, key->words[*index]))
            return true;
    return false;
}

static plait_status parse_bool(config *self, const config_key *key, const config_entry *entry,
                               plait_error *err)
{
    if (!text_to_bool(scalar_of(entry), member_of(self, key)))
        return BAD_SETTING(err, "%s must be yes or no (or true, on, 1; false, off, 0)", key->name);
    return PLAIT_OK;
}

static plait_status parse_word(config *self, const config_key *key, const config_entry *entry,
                               plait_error *err)
{
    uint64_t index;
    if (!find_word(key, scalar_of(entry), &index))
        return BAD_SETTING(err, "%s must be %s or %s", key->name, key->words[0], key->words[1]);
    memcpy(member_of(self, key), &(int){ (int)index }, sizeof(int));
    return PLAIT_OK;
}

static plait_status parse_number(config *self, const config_key *key, const config_entry *entry,
                                 plait_error *err)
{
    uint64_t number;
    if (!find_word(key, scalar_of(entry), &number) &&
        (!text_to_number(scalar_of(entry), &number) || number < key->least || number > key->most))
        return BAD_SETTING(err, "%s must be a whole number from %" PRIu64 " to %" PRIu64 "%s%s",
                           key->name, key->least, key->most, key->words ? ", or " : "",
                           key->words ? key->words[0] : "");
    *(uint64_t *)member_of(self, key) = number;
    return PLAIT_OK;
}

static bool unit_shift(text_span unit, size_t *shift)
{
    static const char *const units[][3] = { { "", "b", "bytes" },
                                            { "k", "kb", "kib" },
                                            { "m", "mb", "mib" },
                                            { "g", "gb", "gib" },
                                            { "t", "tb", "tib" } };
    for (size_t i = 0; i < COUNT_OF(units) * 3; i++) {
        *shift = 10 * (i / 3);
        if (text_same_name(text_trim(unit), units[i / 3][i % 3]))
            return true;
    }
    return false;
}

static plait_status parse_size(config *self, const config_key *key, const config_entry *entry,
                               plait_error *err)
{
    const text_span text = scalar_of(entry);
    text_span digits = { text.at, 0 };
    while (digits.length < text.length && text.at[digits.length] >= '0' &&
           text.at[digits.length] <= '9')
        digits.length++;
    uint64_t number;
    size_t shift;
    if (!text_to_number(digits, &number) ||
        !unit_shift((text_span){ text.at + digits.length, text.length - digits.length }, &shift) ||
        number > key->most >> shift || number < key->least)
        return BAD_SETTING(err, "%s must be a whole number%s with a unit or none, such as 512M",
                           key->name, key->least ? " above 0," : "");
    *(uint64_t *)member_of(self, key) = number << shift;
    return PLAIT_OK;
}

static size_t count_items(text_span list, const char *separators)
{
    size_t count = 0;
    for (text_span item; text_next_item(&list, separators, &item);)
        count++;
    return count;
}

static plait_status parse_backends(config *self, const config_key *key, const config_entry *entry,
                                   plait_error *err)
{
    text_span rest = text_same_name(entry->value, "auto") ? text_of("") : entry->value;
    const size_t listed = count_items(rest, LIST_SEPARATORS);
    config_choice *choices;
    size_t count = 0;
    ARENA_NEW(&self->arena, choices, listed, err);
    for (text_span name; text_next_item(&rest, LIST_SEPARATORS, &name);) {
        config_choice choice;
        PLAIT_TRY(config_parse_backend(self, entry, name, &choice, err));
        if (choice.name && self->state->binding)
            config_add_choice(choices, &count, &choice);
    }
    if (count || !listed) /* A list whose names were all skipped leaves the earlier one. */
        *(config_choices *)member_of(self, key) = (config_choices){ count, choices };
    return PLAIT_OK;
}

static plait_status parse_cpus(config *self, const config_key *key, const config_entry *entry,
                               plait_error *err)
{
    bool listed[MAX_CPUS] = { false };
    text_span rest = entry->value;
    for (text_span item; text_next_item(&rest, ",;", &item);) {
        uint64_t first, last;
        if (!text_to_range(item, &first, &last) || last >= MAX_CPUS)
            return BAD_SETTING(err, "%s must list CPUs under %d, such as 0, 4-7", key->name,
                               MAX_CPUS);
        memset(&listed[first], true, (size_t)(last - first + 1));
    }
    int32_t cpus[MAX_CPUS];
    config_numbers *numbers = member_of(self, key);
    numbers->count = 0;
    for (int32_t cpu = 0; cpu < MAX_CPUS; cpu++)
        if (listed[cpu])
            cpus[numbers->count++] = cpu;
    numbers->at = arena_copy(&self->arena, cpus, numbers->count, sizeof *cpus);
    return numbers->at ? PLAIT_OK : out_of_memory(err);
}

static plait_status resolve_path(config *self, const config_entry *entry, text_span path,
                                 const char **resolved, plait_error *err)
{
    const char *base = path.at[0] == '/' || !entry->folder ? "" : entry->folder;
    const char *home = system_variable("HOME");
    if (home && path.length >= 2 && !memcmp(path.at, "~/", 2)) {
        base = home;
        path = (text_span){ path.at + 1, path.length - 1 };
    }
    *resolved = arena_format(&self->arena, "%s%.*s", base, (int)path.length, path.at);
    return *resolved ? PLAIT_OK : out_of_memory(err);
}

static plait_status parse_paths(config *self, const config_key *key, const config_entry *entry,
                                plait_error *err)
{
    text_span rest = entry->value;
    const char **paths;
    size_t count = 0;
    ARENA_NEW(&self->arena, paths, count_items(rest, ":;,"), err);
    for (text_span path; text_next_item(&rest, ":;,", &path);)
        PLAIT_TRY(resolve_path(self, entry, path, &paths[count++], err));
    *(config_names *)member_of(self, key) = (config_names){ count, paths };
    return PLAIT_OK;
}

/* As the XDG Base Directory Specification has it. With no home there is no cache. */
static plait_status find_user_cache(config *self, const char **folder, plait_error *err)
{
    const char *base = system_variable("XDG_CACHE_HOME"), *inside = "plait";
    if (!base || base[0] != '/') {
        base = system_variable("HOME");
        inside = ".cache/plait";
    }
    if (!base || base[0] != '/')
        return PLAIT_OK;
    *folder = arena_format(&self->arena, "%s/%s", base, inside);
    return *folder ? PLAIT_OK : out_of_memory(err);
}

static plait_status parse_cache_dir(config *self, const config_key *key, const config_entry *entry,
                                    plait_error *err)
{
    const char **folder = member_of(self, key);
    bool enabled = true;
    *folder = NULL;
    if (text_same_name(entry->value, "auto") || text_to_bool(entry->value, &enabled))
        return enabled ? find_user_cache(self, folder, err) : PLAIT_OK;
    if (text_same_name(entry->value, "none"))
        return PLAIT_OK;
    return resolve_path(self, entry, entry->value, folder, err);
}

// clang-format off
#define KEY(member, default_value, parser) \
    #member, default_value, parser, .offset = offsetof(config, member)
#define WORDS(...) .words = (const char *const[]){ __VA_ARGS__, NULL }

const config_key config_keys[] = {
    { KEY(backends, "auto", parse_backends) },
    { KEY(strict, "no", parse_bool) },
    { KEY(threads, "auto", parse_number), .most = TEAM_MAX_THREADS, WORDS("auto") },
    { KEY(affinity, "", parse_cpus) },
    { KEY(precision, "fp32", parse_word), WORDS("fp32", "fp16", "fast") },
    { KEY(executor, "linear", parse_word), WORDS("linear", "parallel") },
    { KEY(plugin_path, "", parse_paths) },
    { KEY(cache_dir, "auto", parse_cache_dir) },
    { KEY(cache_size, "256M", parse_size), .most = INT64_MAX },
    { KEY(shape_cache, "16", parse_number), .least = 1, .most = 1 << 16 },
    { KEY(deadline_ms, "none", parse_number), .most = INT32_MAX, WORDS("none") },
    { KEY(max_file_size, "16G", parse_size), .least = 1, .most = INT64_MAX },
    { KEY(max_memory, "16G", parse_size), .least = 1, .most = INT64_MAX },
    { KEY(max_nodes, "1000000", parse_number), .least = 1, .most = INT32_MAX / 2 },
    { KEY(max_nesting, "32", parse_number), .least = 1, .most = 256 },
    { KEY(max_image_pixels, "256M", parse_size), .least = 1, .most = INT64_MAX },
    { 0 },
};
// clang-format on

const config_key *config_find_key(text_span name)
{
    for (const config_key *key = config_keys; key->name; key++)
        if (text_same_name(name, key->name))
            return key;
    return NULL;
}

static plait_status set_default(config *self, const config_key *key, plait_error *err)
{
    const config_entry entry = { .value = text_of(key->default_value), .origin = "the default" };
    return key->parse(self, key, &entry, err);
}

plait_status config_set_defaults(config *self, plait_error *err)
{
    for (const config_key *key = config_keys; key->name; key++)
        PLAIT_TRY(set_default(self, key, err));
    return PLAIT_OK;
}

plait_status config_apply_key(config *self, const config_entry *entry, plait_error *err)
{
    const config_key *key = config_find_key(entry->key);
    if (key)
        return entry->value.length ? key->parse(self, key, entry, err)
                                   : set_default(self, key, err);
    text_nearest nearest = { .typed = entry->key };
    for (key = config_keys; key->name; key++)
        text_consider(&nearest, key->name);
    return config_unknown(self, entry, "key", nearest, err);
}

const char *config_precision_name(plait_precision precision)
{
    return config_find_key(text_of("precision"))->words[precision];
}
