/* onert's switches, each restated as one of plait's. None of them sets a path or a limit, which is
 * what keeps a package from doing so. */
#include "base/number.h"
#include "config/entry.h"

static config_entry restate(const config_entry *entry, const char *key, const char *value)
{
    config_entry restated = *entry;
    restated.key = text_of(key);
    restated.value = value ? text_of(value) : entry->value;
    return restated;
}

static plait_status set_key(config *self, const config_entry *entry, const char *key,
                            const char *value, plait_error *err)
{
    const config_entry restated = restate(entry, key, value);
    return config_apply_key(self, &restated, err);
}

static plait_status parse_switch(const config_entry *entry, bool *on, plait_error *err)
{
    uint64_t number;
    if (text_to_number(entry->value, &number))
        *on = number != 0;
    else if (!text_to_bool(entry->value, on))
        return BAD_SETTING(err, "the value must be 1 or 0");
    return PLAIT_OK;
}

static plait_status set_backends(config *self, const config_entry *entry, plait_error *err)
{
    return set_key(self, entry, "backends", NULL, err);
}

static plait_status set_neon(config *self, const config_entry *entry, plait_error *err)
{
    return entry->value.at[0] == '1' ? set_key(self, entry, "backends", "cpu", err) : PLAIT_OK;
}

static plait_status set_executor(config *self, const config_entry *entry, plait_error *err)
{
    const bool dataflow = text_same_name(entry->value, "Dataflow");
    return set_key(self, entry, "executor", dataflow ? "linear" : NULL, err);
}

static plait_status set_threads(config *self, const config_entry *entry, plait_error *err)
{
    return set_key(self, entry, "threads", entry->value.at[0] == '-' ? "auto" : NULL, err);
}

static plait_status set_fp16(config *self, const config_entry *entry, plait_error *err)
{
    bool on = false;
    PLAIT_TRY(parse_switch(entry, &on, err));
    return set_key(self, entry, "precision", on ? "fp16" : "fp32", err);
}

/* From the last pair to the first, since of two for one index the first stays. */
static plait_status set_map(config *self, const config_entry *entry, plait_error *err)
{
    for (text_span rest = entry->value; rest.length;) {
        const char *separator = memrchr(rest.at, ';', rest.length);
        const char *start = separator ? separator + 1 : rest.at;
        config_entry rule = *entry;
        rule.value = text_trim((text_span){ start, rest.length - (size_t)(start - rest.at) });
        rest.length = separator ? (size_t)(separator - rest.at) : 0;
        if (!rule.value.length)
            continue;
        rule.key = text_cut(&rule.value, "=");
        if (!rule.value.length || !text_to_number(rule.key, &(uint64_t){ 0 }))
            return BAD_SETTING(err, "the value must be pairs such as 0=acl_cl;3=cpu");
        PLAIT_TRY(config_apply_node_rule(self, &rule, err));
    }
    return PLAIT_OK;
}

static const struct onert_key {
    const char *name;
    /* NULL for a key that has no meaning in plait. */
    plait_status (*set)(config *self, const config_entry *entry, plait_error *err);
} onert_keys[] = {
    { "BACKENDS", set_backends },
    { "NEON", set_neon },
    { "EXECUTOR", set_executor },
    { "NUM_THREADS", set_threads },
    { "RUY_THREADS", set_threads },
    { "XNNPACK_THREADS", set_threads },
    { "FP16_ENABLE", set_fp16 },
    { "OP_BACKEND_MAP", set_map },
    { "ACL_LAYOUT", NULL },
    { "CPU_MEMORY_PLANNER", NULL },
    { "ENABLE_LOG", NULL },
    { "GRAPH_DOT_DUMP", NULL },
    { "INTERNAL_OUTPUT_ALLOC", NULL },
    { "MINMAX_DUMP", NULL },
    { "ONERT_LOG_ENABLE", NULL },
    { "PROFILING_MODE", NULL },
    { "TRACING_MODE", NULL },
    { "USE_MMAPED_DATA", NULL },
    { "USE_SCHEDULER", NULL },
    { "WORKSPACE_DIR", NULL },
};

static bool strip_prefix(text_span *key, const char *prefix)
{
    const size_t length = strlen(prefix);
    if (key->length <= length || !text_same_name((text_span){ key->at, length }, prefix))
        return false;
    *key = (text_span){ key->at + length, key->length - length };
    return true;
}

static plait_status use_simple(config *self, config_entry *rule, plait_error *err)
{
    bool on = false, ops[PLAIT_OP_COUNT] = { false };
    /* Another program's variable may hold anything, so the name is judged before the value. */
    if (!config_find_ops(rule->key, false, ops))
        return config_unknown(self, rule, "operator", config_nearest_op(rule->key), err);
    PLAIT_TRY(parse_switch(rule, &on, err));
    rule->value = text_of("reference");
    return on ? config_apply_op_rule(self, rule, false, err) : PLAIT_OK;
}

plait_status config_apply_onert(config *self, const config_entry *entry, plait_error *err)
{
    config_entry own = *entry;
    own.optional_backends = entry->source != SOURCE_ENVIRONMENT;
    if (!own.value.length)
        return PLAIT_OK;
    for (const struct onert_key *key = onert_keys; key < onert_keys + COUNT_OF(onert_keys); key++)
        if (text_same_name(own.key, key->name))
            return key->set ? key->set(self, &own, err) : PLAIT_OK;
    if (strip_prefix(&own.key, "OP_BACKEND_"))
        return config_apply_op_rule(self, &own, true, err);
    if (strip_prefix(&own.key, "USE_SIMPLE_"))
        return use_simple(self, &own, err);

    text_nearest nearest = { .typed = own.key };
    for (size_t i = 0; i < COUNT_OF(onert_keys); i++)
        text_consider(&nearest, onert_keys[i].name);
    return config_unknown(self, entry, "key", nearest, err);
}

plait_status config_read_package(arena *pool, const ir_blob *file, config_entries *list,
                                 plait_error *err)
{
    text_span rest = { file->data, file->bytes }, line;
    if (config_check_text(rest, err) != PLAIT_OK)
        return plait_context(err, "%s", file->name);
    for (int number = 1; text_next_line(&rest, &line); number++) {
        char origin[CONFIG_ORIGIN_BYTES];
        text_span value = text_trim(text_cut(&line, "#"));
        (void)snprintf(origin, sizeof origin, "%.200s:%d: %.*s", file->name, number,
                       TEXT_SHOWN(value));
        config_entry entry = { .source = SOURCE_PACKAGE,
                               .section = text_of("onert"),
                               .key = text_trim(text_cut(&value, "=")),
                               .origin = origin };
        entry.value = text_unquote(value);
        if (value.at)
            PLAIT_TRY(config_append(pool, list, &entry, err));
    }
    return PLAIT_OK;
}
