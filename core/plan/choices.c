#include "plan/choices.h"

/* Sets `started` to NULL if the choice is optional and cannot start. */
static plait_status start(backend_set *backends, const config_choice *choice, backend **started,
                          plait_error *err)
{
    backend *named = backends_get(backends, choice->name);
    *started = NULL;
    if (!named && choice->optional)
        return PLAIT_OK;
    if (!named)
        return plait_fail(err, PLAIT_BAD_SETTING, "there is no backend '%s'", choice->name);
    named->host.named = true;
    plait_error cause;
    if (backend_open(named, &cause) == PLAIT_OK) {
        *started = named;
        return PLAIT_OK;
    }
    if (choice->optional && cause.status == PLAIT_UNAVAILABLE) {
        config_log(backends->config, PLAIT_LOG_INFO, "skipping %s: %s", named->name, cause.message);
        return PLAIT_OK;
    }
    *err = cause;
    return plait_context(err, "backend %s cannot start (%s)", named->name, choice->origin);
}

static void append(choices *self, backend *next)
{
    for (int32_t i = 0; i < self->count; i++)
        if (self->order[i] == next)
            return;
    if (next)
        self->order[self->count++] = next;
}

static plait_status append_cpu(choices *self, plait_error *err)
{
    backend *cpu = backends_get(self->backends, "cpu");
    plait_error cause;
    if (backend_open(cpu, &cause) != PLAIT_OK) {
        if (cause.status != PLAIT_UNAVAILABLE) {
            *err = cause;
            return plait_context(err, "backend %s cannot start", cpu->name);
        }
        config_log(self->backends->config, PLAIT_LOG_WARNING,
                   "running on the slow reference backend, because %s cannot start: %s", cpu->name,
                   cause.message);
        cpu = self->backends->reference;
    }
    append(self, cpu);
    return PLAIT_OK;
}

plait_status choices_settle(choices *self, plait_error *err)
{
    if (self->ready)
        return PLAIT_OK;
    backend_set *backends = self->backends;
    const config *settings = backends->config;
    backend *started;
    if (!self->order)
        ARENA_NEW(&backends->arena, self->order, (size_t)backends->count, err);
    self->count = 0;
    for (size_t i = 0; i < settings->backends.count; i++) {
        PLAIT_TRY(start(backends, &settings->backends.at[i], &started, err));
        append(self, started);
    }
    self->automatic = !settings->backends.count;
    if (!self->count)
        PLAIT_TRY(append_cpu(self, err));
    self->preferred_count = self->count;
    for (size_t i = 0; i < settings->rule_backends.count; i++) {
        PLAIT_TRY(start(backends, &settings->rule_backends.at[i], &started, err));
        if (settings->strict && started != backends->reference)
            append(self, started);
    }
    if (!settings->strict || backends->reference->host.named)
        append(self, backends->reference);
    self->ready = true;
    return PLAIT_OK;
}

backend *choices_ruled(const choices *self, config_rule rule)
{
    backend *named = rule.backend ? backends_get(self->backends, rule.backend->name) : NULL;
    return named && named->open ? named : NULL;
}

plait_status choices_ask(backend *candidate, const plait_node *node, const char **reason,
                         plait_error *err)
{
    if (backend_open(candidate, err))
        return plait_context(err, "backend %s cannot start", candidate->name);
    *reason = backend_validate(candidate, node);
    return PLAIT_OK;
}
