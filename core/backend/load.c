/* Loading a plugin, checking its vtable and opening its device. */
#include "backend/backend.h"

#include "base/number.h"
#include "semantics/node_version.h"

#include <dlfcn.h>

static void close_library(void *library)
{
    (void)dlclose(library);
}

static void close_device(void *owner)
{
    const backend *self = owner;
    self->plugin.close(self->device);
}

static plait_status take_vtable(backend *self, const plait_plugin *exported, plait_error *err)
{
    if (!exported)
        return plait_fail(err, PLAIT_BAD_PLUGIN,
                          "%s is no plait plugin: it does not export plait_plugin_v1", self->path);
    plait_plugin *plugin = &self->plugin;
    memcpy(plugin, exported, MIN(exported->size, sizeof *plugin));
    if (plugin->abi_major != PLAIT_ABI_MAJOR)
        return plait_fail(err, PLAIT_BAD_PLUGIN, "%s was built for plugin ABI %d, and this is %d",
                          self->path, plugin->abi_major, PLAIT_ABI_MAJOR);
    if (!plugin->open || !plugin->close || !plugin->validate || !plugin->compile ||
        !plugin->release || !plugin->submit)
        return plait_fail(err, PLAIT_BAD_PLUGIN,
                          "%s lacks one of open, close, validate, compile, release and submit",
                          self->path);
    if (!plugin->instantiate != !plugin->destroy || !plugin->allocate != !plugin->deallocate)
        return plait_fail(err, PLAIT_BAD_PLUGIN, "%s has only one of a pair of functions",
                          self->path);
    const plait_buffer_calls *calls = plugin->buffer_calls;
    if (calls && !(PLAIT_HAS(calls, import) && calls->create && calls->release && calls->write &&
                   calls->read && calls->copy))
        return plait_fail(err, PLAIT_BAD_PLUGIN, "%s has only some of the buffer calls",
                          self->path);
    if (!plugin->name || strcmp(plugin->name, self->name) != 0)
        return plait_fail(err, PLAIT_BAD_PLUGIN,
                          "%s calls itself '%s', which is not its file's name", self->path,
                          plugin->name ? plugin->name : "");
    return PLAIT_OK;
}

/* The code stays mapped, because drivers leave threads and exit handlers behind. */
static plait_status load_file(backend *self, plait_error *err)
{
    void *library = dlopen(self->path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return plait_fail(err, PLAIT_UNAVAILABLE, "%s", dlerror());
    PLAIT_TRY(arena_adopt(&self->arena, library, close_library, err));
    return take_vtable(self, dlsym(library, "plait_plugin_v1"), err);
}

static plait_status load(backend *self, plait_error *err)
{
    PLAIT_TRY(self->linked ? take_vtable(self, self->linked, err) : load_file(self, err));
    PLAIT_TRY(config_check_section(self->set->config, backend_checked_sections(self),
                                   self->plugin.keys, err));
    self->loaded = true;
    return PLAIT_OK;
}

static plait_status open_device(backend *self, plait_error *err)
{
    self->host.precision = self->set->config->precision;
    self->host.fp16 = self->host.precision != PLAIT_PRECISION_FP32;
    self->host.threads = backends_threads(self->set);
    self->host.opencl_context = self->set->config->opencl_context;
    self->info = (plait_device_info){ .size = sizeof self->info };
    plait_error cause = { .message = "it gave no reason" };
    const plait_status status = self->plugin.open(&self->host, &self->device, &self->info, &cause);
    if (status)
        return plait_fail(err, status, "%s", cause.message);
    PLAIT_TRY(arena_adopt(&self->arena, self, close_device, err));
    self->open = true;
    return PLAIT_OK;
}

/* A failure is remembered, unless it may pass. */
static plait_status attempt(backend *self, plait_status (*step)(backend *, plait_error *),
                            plait_error *err)
{
    if (self->failure)
        return plait_fail(err, self->failure, "%s", self->failure_reason);
    const plait_status status = step(self, err);
    if (status == PLAIT_UNAVAILABLE || status == PLAIT_BAD_PLUGIN) {
        self->failure_reason = arena_format(&self->arena, "%s", err->message);
        self->failure = self->failure_reason ? status : PLAIT_OK;
    }
    return status;
}

plait_status backend_load(backend *self, plait_error *err)
{
    return self->loaded ? PLAIT_OK : attempt(self, load, err);
}

plait_status backend_open(backend *self, plait_error *err)
{
    PLAIT_TRY(backend_load(self, err));
    return self->open ? PLAIT_OK : attempt(self, open_device, err);
}

const char *backend_validate(const backend *self, const plait_node *node)
{
    plait_node offered = *node;
    offered.version = node_version_of(node);
    if (offered.version > self->plugin.node_version)
        return "the node uses an attribute or a type that is newer than the plugin";
    return self->plugin.validate(self->device, &offered);
}
