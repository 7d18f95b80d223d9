/* Where plugins are: in the program, on plugin_path, then in the folder "plait" beside this
 * library. */
#include "backend/backend.h"

#include "base/system/system.h"
#include "base/team.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

static char home[PATH_MAX + sizeof "/plait"];

/* The loader's name for this library may be relative, so it is resolved before any chdir. */
__attribute__((constructor)) static void find_home(void)
{
    if (system_file_holding(home, home))
        memcpy(strrchr(home, '/'), "/plait", sizeof "/plait");
    else
        memcpy(home, "/plait", sizeof "/plait");
}

backend *backends_get(const backend_set *set, const char *name)
{
    if (strcmp(name, "cpu") == 0)
        return set->cpu;
    backend *found = set->first;
    while (found && strcasecmp(found->name, name) != 0)
        found = found->next;
    return found;
}

static bool is_cpu(const backend *self)
{
    return self->declared.kind == PLAIT_KIND_CPU;
}

static bool goes_before(const backend *self, const backend *other)
{
    if (self == self->set->reference || other == self->set->reference)
        return self == self->set->reference;
    return is_cpu(self) && (!is_cpu(other) || self->declared.rank > other->declared.rank);
}

/* The first plugin of each name wins. It is either linked or in a folder. */
static plait_status add(backend_set *set, const char *name, const config_plugin *linked,
                        const char *folder, plait_error *err)
{
    if (backends_get(set, name))
        return PLAIT_OK;
    backend *added;
    ARENA_NEW(&set->arena, added, 1, err);
    *added = (backend){
        .set = set,
        .number = set->count,
        .name = arena_format(&set->arena, "%s", name),
        .path = linked ? "(linked in)" : arena_format(&set->arena, "%s/%s.so", folder, name),
        .linked = linked ? linked->vtable : NULL,
    };
    if (!added->name || !added->path)
        return out_of_memory(err);
    added->host = backend_host(added);
    added->host.context = linked ? linked->context : NULL;
    if (strcasecmp(name, "reference") == 0) {
        added->declared.kind = PLAIT_KIND_REFERENCE;
        set->reference = added;
    } else {
        backend_read_declaration(added);
    }
    backend **link = &set->first;
    while (*link && !goes_before(added, *link))
        link = &(*link)->next;
    added->next = *link;
    *link = added;
    set->count++;
    return PLAIT_OK;
}

static int is_plugin(const struct dirent *entry)
{
    const char *extension = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && extension && strcmp(extension, ".so") == 0;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static plait_status add_folder(backend_set *set, const char *folder, plait_error *err)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_plugin, by_name);
    plait_status status = count < 0 && errno == ENOMEM ? out_of_memory(err) : PLAIT_OK;
    for (int i = 0; i < count; i++) {
        *strrchr(entries[i]->d_name, '.') = '\0';
        if (!status)
            status = add(set, entries[i]->d_name, NULL, folder, err);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static plait_status bind_settings(backend_set *set, config *settings, plait_error *err)
{
    const char **names;
    ARENA_NEW(&set->arena, names, (size_t)set->count, err);
    for (const backend *each = set->first; each; each = each->next)
        names[each->number] = each->name;
    return config_bind(settings, set->module, (config_names){ (size_t)set->count, names }, err);
}

config_sections backend_checked_sections(const backend *self)
{
    const backend *best = self->set->first;
    while (best && !is_cpu(best))
        best = best->next;
    return (config_sections){ self->name, self == best };
}

/* Only a plugin knows its keys, so it is loaded to check its section even if nothing will run
 * there. One that cannot load is no error until it is named. */
static plait_status check_sections(backend_set *set, plait_error *err)
{
    for (backend *each = set->first; each; each = each->next) {
        const plait_status status = config_has_section(set->config, backend_checked_sections(each))
                                        ? backend_load(each, err)
                                        : PLAIT_OK;
        if (status != PLAIT_UNAVAILABLE && status != PLAIT_BAD_PLUGIN)
            PLAIT_TRY(status);
    }
    return PLAIT_OK;
}

plait_status backends_find(backend_set *set, config *settings, const ir_module *module,
                           plait_error *err)
{
    set->config = settings;
    set->module = module;
    for (const config_plugin *each = settings->plugins; each; each = each->older)
        PLAIT_TRY(add(set, each->vtable->name, each, NULL, err));
    for (size_t i = 0; i < settings->plugin_path.count; i++)
        PLAIT_TRY(add_folder(set, settings->plugin_path.at[i], err));
    PLAIT_TRY(add_folder(set, home, err));
    /* If it is missing, the attempt to load it says where it was expected. */
    PLAIT_TRY(add(set, "reference", NULL, home, err));
    PLAIT_TRY(bind_settings(set, settings, err));
    return check_sections(set, err);
}

void backends_close(backend_set *set)
{
    for (backend *each = set->first; each; each = each->next)
        arena_release(&each->arena);
    arena_release(&set->arena);
}

int32_t backends_threads(backend_set *set)
{
    if (!set->threads)
        set->threads =
            set->config->threads ? (int32_t)set->config->threads : team_default_threads();
    return set->threads;
}

plait_status backends_open_cpu(backend_set *set, bool named, plait_error *err)
{
    plait_error reason = { PLAIT_UNAVAILABLE, "no plugin for the CPU is installed" };
    bool is_best = true;
    for (backend *each = set->first; each; each = each->next) {
        if (!is_cpu(each) || !backend_may_be_present(each))
            continue;
        plait_error cause;
        each->host.named |= named;
        if (backend_open(each, &cause) == PLAIT_OK) {
            set->cpu = each;
            return PLAIT_OK;
        }
        (void)plait_context(&cause, "backend %s cannot start", each->name);
        if (is_best || cause.status != PLAIT_UNAVAILABLE)
            reason = cause;
        if (cause.status != PLAIT_UNAVAILABLE)
            break;
        config_log(set->config, PLAIT_LOG_INFO, "%s", cause.message);
        is_best = false;
    }
    *err = reason;
    return reason.status;
}
