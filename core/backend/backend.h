/* The plugins of one model: found by name, and loaded and opened only when they are needed.
 * The caller serialises all calls for one set. */
#ifndef BACKEND_BACKEND_H
#define BACKEND_BACKEND_H

#include "base/tree.h"
#include "config/config.h"

typedef struct backend {
    plait_host host;
    struct backend_set *set;
    struct backend *next;
    int32_t number; /* Below the set's count. */
    plait_declaration declared;
    const char *name, *path;
    const plait_plugin *linked; /* If it is part of the program, when `path` only describes it. */

    arena arena;         /* Holds the library and the device. */
    plait_plugin plugin; /* Once loaded. Members that the plugin lacks are zero. */
    bool loaded, open;
    bool used; /* It has compiled something. */
    plait_device *device;
    plait_device_info info;
    plait_status failure; /* Why it cannot start, once that is known. */
    const char *failure_reason;
    forest shared; /* The objects of plait_host.share. */
} backend;

typedef struct backend_set {
    arena arena;
    const config *config;
    const ir_module *module; /* NULL if there is no model. */
    backend *first;          /* The reference, then those of the CPU kind by rank, then the rest. */
    backend *reference;
    backend *cpu; /* What "cpu" stands for, once backends_open_cpu has found that. */
    int32_t count, threads;
    uint64_t shared_bytes; /* Of every backend's shared objects, against max_memory. */
    /* Stored constants that have been packed, and whose pages have yet to be dropped. */
    const char *packed_low, *packed_high;
    size_t packed_bytes;
    struct shared *making; /* The shared object whose recipe is running, or NULL. */
} backend_set;

/* Fills a zeroed set and binds `settings` to it. Call backends_close after a failure too. */
plait_status backends_find(backend_set *set, config *settings, const ir_module *module,
                           plait_error *err);
void backends_close(backend_set *set);
/* NULL if there is no such plugin. */
backend *backends_get(const backend_set *set, const char *name);
/* Sets `cpu` to the best plugin of the CPU kind that opens. If none does, it fails with
 * PLAIT_UNAVAILABLE and the best one's reason. */
plait_status backends_open_cpu(backend_set *set, bool named, plait_error *err);

/* declaration.c */

/* Fills `declared` from the vtable of a linked plugin, or from the file without loading that. */
void backend_read_declaration(backend *self);
/* As the reports give it; NULL if it is undeclared. */
const char *backend_kind_name(const backend *self);
/* False if the plugin has declared its device's files, and none exists. */
bool backend_may_be_present(const backend *self);

/* The sections whose keys must all be the plugin's. It reads [cpu] if it is of that kind at all,
 * but only the best of them is held to know those keys. */
config_sections backend_checked_sections(const backend *self);

/* Both may be called again. Opening loads first. */
plait_status backend_load(backend *self, plait_error *err);
plait_status backend_open(backend *self, plait_error *err);
/* NULL if the open backend takes the node, else why not. */
const char *backend_validate(const backend *self, const plait_node *node);

/* The core's services for this backend. */
plait_host backend_host(const backend *self);
/* The most threads that a run may use. */
int32_t backends_threads(backend_set *set);

#endif
