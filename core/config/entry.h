/* What the parts of the configuration share. Each source becomes a list of entries, and a config
 * is those lists applied in order. */
#ifndef CONFIG_ENTRY_H
#define CONFIG_ENTRY_H

#include "config/config.h"
#include "config/text.h"

/* Weakest first. */
typedef enum config_source {
    SOURCE_PACKAGE,
    SOURCE_FILE,
    SOURCE_ENVIRONMENT,
    SOURCE_API,
    SOURCE_COUNT,
} config_source;

enum { CONFIG_MAX_FILE_BYTES = 1 << 20, CONFIG_ORIGIN_BYTES = 512, CONFIG_KNOWN_NAMES = 6 };

typedef struct config_entry {
    struct config_entry *next;
    config_source source;
    text_span section, key, value; /* In a list, each is also terminated. */
    const char *origin;            /* Where it was set, and how it was spelled. */
    const char *folder;            /* What a relative path starts from, with its slash; or NULL. */
    bool optional_backends;
} config_entry;

typedef struct config_entries {
    config_entry *first, *last;
} config_entries;

struct plait_settings {
    arena arena;
    config_entries file, api;
    bool has_file;
    const config_plugin *plugins;
    void (*log)(void *context, plait_log_level level, const char *message);
    void *log_context;
    void (*progress)(void *context, const char *backend, const char *activity, double fraction);
    void *progress_context;
    void *opencl_context;
};

typedef struct config_state {
    config_entries entries[SOURCE_COUNT];
    /* Before binding, entries are only checked for their form, and nothing is logged. */
    bool binding;
    bool strict; /* The final value, while the entries are applied again. */
    const ir_module *module;
    config_names installed;
    bool other_model[SOURCE_COUNT]; /* The source's node rules are tied to another model. */

    config_rule all_ops, ops[PLAIT_OP_COUNT];
    config_rule **nodes; /* By subgraph, then index. NULL where there are no rules. */
} config_state;

/* config.c */

/* Appends a deep copy. */
plait_status config_append(arena *pool, config_entries *list, const config_entry *entry,
                           plait_error *err);
/* Checks the form of each entry from `first` on, with no model or plugins at hand. */
plait_status config_check(const config_entry *first, plait_error *err);
/* A name that plait does not know: a warning from the environment or a package, else an error. */
plait_status config_unknown(const config *self, const config_entry *entry, const char *kind,
                            text_nearest nearest, plait_error *err);
/* For a rule that cannot be honoured, whose reason is in `err`: a warning unless strict. */
plait_status config_unhonoured(const config *self, const config_entry *entry, plait_error *err);

#define BAD_SETTING(err, ...) plait_fail(err, PLAIT_BAD_SETTING, __VA_ARGS__)

/* keys.c: the [runtime] section. */

typedef struct config_key config_key;
struct config_key {
    const char *name, *default_value;
    plait_status (*parse)(config *self, const config_key *key, const config_entry *entry,
                          plait_error *err);
    size_t offset; /* Of its member in a config. */
    uint64_t least, most;
    const char *const *words; /* Those that stand for 0, 1 and so on, then NULL. */
};

extern const config_key config_keys[]; /* Ends with a NULL name. */

const config_key *config_find_key(text_span name);
plait_status config_set_defaults(config *self, plait_error *err);
plait_status config_apply_key(config *self, const config_entry *entry, plait_error *err);

/* backends.c */

/* Leaves `choice->name` NULL for a backend that is to be skipped. */
plait_status config_parse_backend(config *self, const config_entry *entry, text_span name,
                                  config_choice *choice, plait_error *err);
/* Adds to a list with room for it, unless the backend is there already. */
void config_add_choice(config_choice *choices, size_t *count, const config_choice *choice);
/* Checks the name of a section that is not one of plait's own. */
plait_status config_apply_plugin_key(config *self, const config_entry *entry, plait_error *err);

/* op_names.c: sets ops[op] for each operator that `name` stands for, or is false. Where a name is
 * both an operator and one of onert's kinds, `prefer_kind` decides. */
bool config_find_ops(text_span name, bool prefer_kind, bool ops[PLAIT_OP_COUNT]);
text_nearest config_nearest_op(text_span name);

/* rules.c: the [ops] and [nodes] sections. */
plait_status config_apply_op_rule(config *self, const config_entry *entry, bool prefer_kind,
                                  plait_error *err);
plait_status config_apply_node_rule(config *self, const config_entry *entry, plait_error *err);
/* Looks for `model` among the node rules, before any of them is applied. */
plait_status config_check_model(config *self, const config_entry *entry, plait_error *err);
plait_status config_list_rule_backends(config *self, plait_error *err);

/* onert.c: the [onert] section, which takes onert's switches. */
plait_status config_apply_onert(config *self, const config_entry *entry, plait_error *err);
plait_status config_read_package(arena *pool, const ir_blob *file, config_entries *list,
                                 plait_error *err);

/* ini.c and environment.c */

/* Refuses a file that is too long or is not text. */
plait_status config_check_text(text_span text, plait_error *err);
plait_status config_read_ini(arena *pool, const char *path, config_entries *list, plait_error *err);
plait_status config_read_environment(arena *pool, config_entries *list, plait_error *err);

#endif
