/* onert's switches, which plait reads as its section [onert]. */
#include "session.h"

#include "base/system/system.h"

#include <stdlib.h>

enum { MAX_BACKENDS_BYTES = 32 };

/* Weakest first. plait itself reads those that begin with OP_BACKEND_ and USE_SIMPLE_. */
static const char *const environment_keys[] = {
    "ONERT_LOG_ENABLE",
    "ENABLE_LOG",
    "NEON",
    "BACKENDS",
    "EXECUTOR",
    "RUY_THREADS",
    "XNNPACK_THREADS",
    "NUM_THREADS",
    "FP16_ENABLE",
    "INTERNAL_OUTPUT_ALLOC",
    NULL,
};

static const char *const config_keys[] = {
    "GRAPH_DOT_DUMP", "EXECUTOR", "USE_SCHEDULER", "PROFILING_MODE", "ENABLE_LOG",
    "NUM_THREADS",    NULL,
};

static bool is_among(const char *text, const char *const *list,
                     int (*compare)(const char *, const char *))
{
    while (*list && compare(*list, text) != 0)
        list++;
    return *list != NULL;
}

static bool is_on(const char *value)
{
    return !is_among(value, (const char *[]){ "0", "off", "false", "n", "no", NULL }, strcasecmp);
}

NNFW_STATUS change_setting(nnfw_session *session, const char *key, const char *value)
{
    session->settings_changed = true;
    return translate(session, plait_settings_set(session->settings, key, value, &session->error));
}

/* Where the session keeps a value for nnfw_get_config, or NULL. */
static char **kept_value(nnfw_session *session, const char *key)
{
    if (!strcmp(key, "BACKENDS"))
        return &session->backends;
    return !strcmp(key, "EXECUTOR") ? &session->executor : NULL;
}

static NNFW_STATUS set_switch(nnfw_session *session, const char *key, const char *value)
{
    char full_key[64];
    (void)snprintf(full_key, sizeof full_key, "onert.%s", key);
    NNFW_TRY(change_setting(session, full_key, value));
    if (!strcmp(key, "ENABLE_LOG") || !strcmp(key, "ONERT_LOG_ENABLE"))
        session->logs = is_on(value);
    if (!strcmp(key, "INTERNAL_OUTPUT_ALLOC"))
        session->owns_outputs = is_on(value);
    char **kept = kept_value(session, key);
    if (!kept)
        return NNFW_STATUS_NO_ERROR;
    free(*kept);
    return (*kept = strdup(value)) ? NNFW_STATUS_NO_ERROR : no_memory(session);
}

NNFW_STATUS read_environment(nnfw_session *session)
{
    for (const char *const *key = environment_keys; *key; key++) {
        const char *value = system_variable(*key);
        if (value && *value)
            NNFW_TRY(set_switch(session, *key, value));
    }
    return NNFW_STATUS_NO_ERROR;
}

NNFW_STATUS nnfw_set_available_backends(nnfw_session *session, const char *backends)
{
    NNFW_TRY(enter(session, LOADED, backends));
    NNFW_TRY(check_length(session, backends, MAX_BACKENDS_BYTES));
    return set_switch(session, "BACKENDS", backends);
}

NNFW_STATUS nnfw_set_backends_per_operation(nnfw_session *session, const char *map)
{
    if (session && !map)
        return fail(session, NNFW_STATUS_ERROR, "the map is NULL");
    NNFW_TRY(enter(session, LOADED, true));
    return set_switch(session, "OP_BACKEND_MAP", map);
}

NNFW_STATUS nnfw_set_config(nnfw_session *session, const char *key, const char *value)
{
    NNFW_TRY(enter(session, LOADED, key && value));
    if (!is_among(key, config_keys, strcmp))
        return fail(session, NNFW_STATUS_ERROR, "'%.80s' is no key that this call sets", key);
    return set_switch(session, key, value);
}

NNFW_STATUS nnfw_get_config(nnfw_session *session, const char *key, char *value, size_t value_size)
{
    NNFW_TRY(enter(session, LOADED, key && value));
    char **kept = kept_value(session, key);
    if (!kept)
        return fail(session, NNFW_STATUS_ERROR, "'%.80s' is neither BACKENDS nor EXECUTOR", key);
    const char *text = *kept ? *kept : kept == &session->backends ? "cpu" : "Linear";
    NNFW_TRY(check_length(session, text, value_size));
    memcpy(value, text, strlen(text) + 1);
    return NNFW_STATUS_NO_ERROR;
}

EXPORT_AS(nnfw_set_config, _Z15nnfw_set_configP12nnfw_sessionPKcS2_);
EXPORT_WITH_SIZE(nnfw_get_config, _Z15nnfw_get_configP12nnfw_sessionPKcPc);

NNFW_STATUS nnfw_set_prepare_config(nnfw_session *session, NNFW_PREPARE_CONFIG key,
                                    const char *value)
{
    (void)value;
    NNFW_TRY(enter(session, LOADED, true));
    if ((unsigned)key > NNFW_ENABLE_INTERNAL_OUTPUT_ALLOC)
        return fail(session, NNFW_STATUS_ERROR, "there is no prepare key %d", key);
    session->owns_outputs |= key == NNFW_ENABLE_INTERNAL_OUTPUT_ALLOC;
    return NNFW_STATUS_NO_ERROR;
}

NNFW_STATUS nnfw_reset_prepare_config(nnfw_session *session)
{
    NNFW_TRY(enter(session, LOADED, true));
    session->owns_outputs = false;
    return NNFW_STATUS_NO_ERROR;
}

NNFW_STATUS nnfw_set_execute_config(nnfw_session *session, NNFW_RUN_CONFIG key, const char *value)
{
    (void)value;
    NNFW_TRY(enter(session, READY, true));
    if ((unsigned)key > NNFW_RUN_CONFIG_PROFILE)
        return fail(session, NNFW_STATUS_ERROR, "there is no run key %d", key);
    return NNFW_STATUS_NO_ERROR;
}

NNFW_STATUS nnfw_reset_execute_config(nnfw_session *session)
{
    return enter(session, READY, true);
}
