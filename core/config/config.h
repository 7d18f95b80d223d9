/* Settings as one model sees them: defaults, its package's, the INI file, the environment and the
 * API, merged. A config is made in two steps, and never changes after the second:
 *
 *   config_open   reads everything; the limits, plugin_path and the log can then be used
 *   config_bind   adds what depends on the model and on which plugins are installed
 *
 * `err` must not be NULL. */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include "ir/module.h"

#include <plait/plait.h>
#include <plait/plugin.h>

typedef enum config_executor { CONFIG_LINEAR, CONFIG_PARALLEL } config_executor;

typedef struct config_names {
    size_t count;
    const char *const *at;
} config_names;

typedef struct config_numbers {
    size_t count;
    const int32_t *at;
} config_numbers;

/* A backend that the user named. */
typedef struct config_choice {
    const char *name;   /* In lower case. It may be "cpu". */
    const char *origin; /* Such as "plait.ini:12: CONV_2D = neon" or "USE_SIMPLE_ADD=1". */
    bool optional;      /* If it is not installed or cannot start, skip it rather than fail. */
} config_choice;

typedef struct config_choices {
    size_t count;
    const config_choice *at;
} config_choices;

/* What the [nodes] and [ops] rules say of one node. */
typedef struct config_rule {
    const config_choice *backend; /* NULL if no rule places it. */
    bool keep_fp32;               /* Whatever `precision` is. */
} config_rule;

/* A plugin that is part of the program. */
typedef struct config_plugin {
    const struct config_plugin *older;
    const plait_plugin *vtable;
    void *context;
} config_plugin;

typedef struct config {
    arena arena;

    config_choices backends;      /* By priority, with no repeats. If empty, plait chooses. */
    config_choices rule_backends; /* Each backend that some rule names, once. */
    bool strict;
    uint64_t threads; /* From 1 to TEAM_MAX_THREADS, or 0 to leave it to team_default_threads. */
    config_numbers affinity;
    plait_precision precision;
    config_executor executor;
    config_names plugin_path;
    const config_plugin *plugins; /* Newest first. */
    const char *cache_dir;        /* NULL if there is no disk cache. */
    uint64_t cache_size;          /* In bytes. */
    uint64_t shape_cache;         /* How many sets of input shapes stay prepared. At least 1. */

    uint64_t max_file_size, max_memory; /* In bytes. */
    uint64_t max_nodes;
    uint64_t max_nesting; /* Of subgraphs that call subgraphs. */
    uint64_t max_image_pixels;
    uint64_t deadline_ms; /* For one run; 0 is none. */

    void (*log)(void *context, plait_log_level level, const char *message);
    void *log_context;
    void (*progress)(void *context, const char *backend, const char *activity, double fraction);
    void *progress_context;
    void *opencl_context;

    struct config_state *state;
} config;

/* `settings` may be NULL. Call config_close after a failure too. */
plait_status config_open(config *self, const plait_settings *settings, plait_error *err);
/* Applies the package's settings, checks every backend and section name against `installed`, which
 * need not list "cpu", and checks node rules against the model. `module` may be NULL. */
plait_status config_bind(config *self, const ir_module *module, config_names installed,
                         plait_error *err);
void config_close(config *self);

/* For the node at `index` of subgraph `graph`, in constant time. An index that the module lacks,
 * such as -1 for a node made from a pattern, gets the operator's rule. */
config_rule config_rule_for(const config *self, int32_t graph, int32_t index, plait_op op);

/* The kind and rank of a plugin of this name that declares none, as those of release 0.1.0. */
plait_declaration config_assumed_declaration(const char *plugin);

/* The sections that a plugin reads: the one of its name, and perhaps [cpu]. */
typedef struct config_sections {
    const char *plugin;
    bool with_cpu;
} config_sections;

/* Whether the user gave any key in them. */
bool config_has_section(const config *self, config_sections owned);
/* Refuses a key in them that is not among `keys`, which may be NULL. */
plait_status config_check_section(const config *self, config_sections owned, const plait_key *keys,
                                  plait_error *err);
/* The user's value for a plugin's key, else its default, else NULL if it is not among `keys`. */
const char *config_plugin_value(const config *self, config_sections owned, const plait_key *keys,
                                const char *key);

__attribute__((format(printf, 3, 4))) void config_log(const config *self, plait_log_level level,
                                                      const char *format, ...);

/* What `model` in [nodes] must equal, as 16 hexadecimal digits. It covers the operators, their
 * wiring and the tensors' types and shapes, but not the weights. */
uint64_t config_model_hash(const ir_module *module);

/* As the setting spells it. */
const char *config_precision_name(plait_precision precision);

#endif
