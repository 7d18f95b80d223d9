/* Gathering the sources and applying them in order. */
#include "config/entry.h"

#include "base/system/system.h"

#include <stdlib.h>

static bool keep(arena *pool, text_span *text)
{
    text->at = text_copy(pool, *text);
    return text->at != NULL;
}

static bool keep_string(arena *pool, const char **string)
{
    return !*string || (*string = text_copy(pool, text_of(*string)));
}

plait_status config_append(arena *pool, config_entries *list, const config_entry *entry,
                           plait_error *err)
{
    config_entry *copy = arena_copy(pool, entry, 1, sizeof *entry);
    if (!copy || !keep(pool, &copy->section) || !keep(pool, &copy->key) ||
        !keep(pool, &copy->value) || !keep_string(pool, &copy->origin) ||
        !keep_string(pool, &copy->folder))
        return out_of_memory(err);
    copy->next = NULL;
    *(list->last ? &list->last->next : &list->first) = copy;
    list->last = copy;
    return PLAIT_OK;
}

void config_log(const config *self, plait_log_level level, const char *format, ...)
{
    if (!self->log)
        return;
    char message[sizeof(plait_error)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    self->log(self->log_context, level, message);
}

static plait_status warn(const config *self, const config_entry *entry, const plait_error *reason)
{
    if (self->state->binding)
        config_log(self, PLAIT_LOG_WARNING, "ignoring %s: %s", entry->origin, reason->message);
    return PLAIT_OK;
}

plait_status config_unknown(const config *self, const config_entry *entry, const char *kind,
                            text_nearest nearest, plait_error *err)
{
    plait_error reason;
    (void)BAD_SETTING(&reason, "unknown %s '%.*s'; did you mean '%s'?", kind,
                      TEXT_SHOWN(nearest.typed), nearest.name);
    if (entry->source == SOURCE_ENVIRONMENT || entry->source == SOURCE_PACKAGE)
        return warn(self, entry, &reason);
    *err = reason;
    return err->status;
}

plait_status config_unhonoured(const config *self, const config_entry *entry, plait_error *err)
{
    return self->state->strict ? err->status : warn(self, entry, err);
}

static plait_status apply(config *self, const config_entry *entry, plait_error *err)
{
    if (text_same_name(entry->section, "runtime"))
        return config_apply_key(self, entry, err);
    if (text_same_name(entry->section, "ops"))
        return config_apply_op_rule(self, entry, false, err);
    if (text_same_name(entry->section, "nodes"))
        return config_apply_node_rule(self, entry, err);
    if (text_same_name(entry->section, "onert"))
        return config_apply_onert(self, entry, err);
    return config_apply_plugin_key(self, entry, err);
}

typedef plait_status entry_visitor(config *self, const config_entry *entry, plait_error *err);

static plait_status visit(config *self, const config_entry *first, entry_visitor *visitor,
                          plait_error *err)
{
    for (const config_entry *entry = first; entry; entry = entry->next)
        if (visitor(self, entry, err) != PLAIT_OK)
            return plait_context(err, "%s", entry->origin);
    return PLAIT_OK;
}

static plait_status visit_all(config *self, entry_visitor *visitor, plait_error *err)
{
    for (int source = 0; source < SOURCE_COUNT; source++)
        PLAIT_TRY(visit(self, self->state->entries[source].first, visitor, err));
    return PLAIT_OK;
}

plait_status config_check(const config_entry *first, plait_error *err)
{
    config_state state = { 0 };
    config scratch = { .state = &state };
    const plait_status status = visit(&scratch, first, apply, err);
    config_close(&scratch);
    return status;
}

static plait_status copy_entries(config *self, const config_entry *first, plait_error *err)
{
    for (const config_entry *entry = first; entry; entry = entry->next)
        PLAIT_TRY(config_append(&self->arena, &self->state->entries[entry->source], entry, err));
    return PLAIT_OK;
}

static plait_status copy_plugins(config *self, const config_plugin *newest, plait_error *err)
{
    const config_plugin **link = &self->plugins;
    for (const config_plugin *each = newest; each; each = each->older) {
        config_plugin *copy = arena_copy(&self->arena, each, 1, sizeof *each);
        if (!copy)
            return out_of_memory(err);
        *link = copy;
        link = &copy->older;
    }
    return PLAIT_OK;
}

static plait_status gather(config *self, const plait_settings *settings, plait_error *err)
{
    config_entries *lists = self->state->entries;
    const char *path = settings->has_file ? NULL : system_variable("PLAIT_CONFIG");
    if (path && *path && config_read_ini(&self->arena, path, &lists[SOURCE_FILE], err) != PLAIT_OK)
        return plait_context(err, "PLAIT_CONFIG");
    PLAIT_TRY(copy_entries(self, settings->file.first, err));
    PLAIT_TRY(config_read_environment(&self->arena, &lists[SOURCE_ENVIRONMENT], err));
    return copy_entries(self, settings->api.first, err);
}

plait_status config_open(config *self, const plait_settings *settings, plait_error *err)
{
    static const plait_settings none;
    if (!settings)
        settings = &none;
    *self = (config){ .log = settings->log,
                      .log_context = settings->log_context,
                      .progress = settings->progress,
                      .progress_context = settings->progress_context,
                      .opencl_context = settings->opencl_context };
    ARENA_NEW(&self->arena, self->state, 1, err);
    PLAIT_TRY(gather(self, settings, err));
    PLAIT_TRY(copy_plugins(self, settings->plugins, err));
    PLAIT_TRY(config_set_defaults(self, err));
    return visit_all(self, apply, err);
}

plait_status config_bind(config *self, const ir_module *module, config_names installed,
                         plait_error *err)
{
    config_state *state = self->state;
    state->binding = true;
    state->strict = self->strict;
    state->module = module;
    state->installed = installed;
    self->backends = (config_choices){ 0 };
    if (module && module->package_settings.data)
        PLAIT_TRY(config_read_package(&self->arena, &module->package_settings,
                                      &state->entries[SOURCE_PACKAGE], err));
    PLAIT_TRY(visit_all(self, config_check_model, err));
    PLAIT_TRY(visit_all(self, apply, err));
    return config_list_rule_backends(self, err);
}

void config_close(config *self)
{
    arena_release(&self->arena);
}
