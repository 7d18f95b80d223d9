/* The public face of the settings. A call that fails changes nothing. */
#include "config/entry.h"

#include <stdlib.h>

plait_status plait_settings_new(plait_settings **settings, plait_error *err)
{
    if (!settings)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "plait_settings_new needs a place for them");
    *settings = calloc(1, sizeof **settings);
    return *settings ? PLAIT_OK : out_of_memory(err);
}

void plait_settings_free(plait_settings *settings)
{
    if (settings)
        arena_release(&settings->arena);
    free(settings);
}

plait_status plait_settings_load(plait_settings *settings, const char *path, plait_error *err)
{
    plait_error unread;
    if (!settings || !path)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "plait_settings_load needs settings and a path");
    config_entries entries = { 0 };
    PLAIT_TRY(config_read_ini(&settings->arena, path, &entries, err ? err : &unread));
    PLAIT_TRY(config_check(entries.first, err ? err : &unread));
    settings->file = entries;
    settings->has_file = true;
    return PLAIT_OK;
}

plait_status plait_settings_set(plait_settings *settings, const char *key, const char *value,
                                plait_error *err)
{
    plait_error unread;
    if (!settings || !key || !value)
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "plait_settings_set needs settings, a key and a value");
    char origin[CONFIG_ORIGIN_BYTES];
    (void)snprintf(origin, sizeof origin, "%.200s = %.200s", key, value);
    text_span rest = text_of(key);
    const text_span head = text_trim(text_cut(&rest, "."));
    const config_entry entry = { .source = SOURCE_API,
                                 .section = rest.at ? head : text_of("runtime"),
                                 .key = rest.at ? text_trim(rest) : head,
                                 .value = text_unquote(text_of(value)),
                                 .origin = origin };
    if (!entry.key.length)
        return BAD_SETTING(err, "%s: the key is missing", origin);
    PLAIT_TRY(config_check(&entry, err ? err : &unread));
    return config_append(&settings->arena, &settings->api, &entry, err);
}

void plait_settings_log(plait_settings *settings,
                        void (*log)(void *context, plait_log_level level, const char *message),
                        void *context)
{
    if (!settings)
        return;
    settings->log = log;
    settings->log_context = context;
}

void plait_settings_progress(plait_settings *settings,
                             void (*progress)(void *context, const char *backend,
                                              const char *activity, double fraction),
                             void *context)
{
    settings->progress = progress;
    settings->progress_context = context;
}

void plait_settings_opencl_context(plait_settings *settings, void *context)
{
    settings->opencl_context = context;
}

plait_status plait_settings_add_plugin(plait_settings *settings, const plait_plugin *plugin,
                                       void *context, plait_error *err)
{
    if (!settings || !plugin || !plugin->name)
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "plait_settings_add_plugin needs settings and a plugin with a name");
    config_plugin *added;
    ARENA_NEW(&settings->arena, added, 1, err);
    *added = (config_plugin){ settings->plugins, plugin, context };
    settings->plugins = added;
    return PLAIT_OK;
}

plait_status plait_settings_number(const plait_settings *settings, const char *key, uint64_t *value,
                                   plait_error *err)
{
    plait_error unread;
    const config_key *found = key ? config_find_key(text_of(key)) : NULL;
    if (!found || !found->most || !value)
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "plait_settings_number needs a numeric key and a place for its value");
    config merged;
    const plait_status status = config_open(&merged, settings, err ? err : &unread);
    if (status == PLAIT_OK)
        memcpy(value, (const char *)&merged + found->offset, sizeof *value);
    config_close(&merged);
    return status;
}
