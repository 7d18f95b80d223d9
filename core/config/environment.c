#include "config/entry.h"

#include "base/system/system.h"

/* The environment has no order of its own, so it is read once for each of these, weakest first. */
typedef enum variable_rank {
    RANK_RUNTIME,
    RANK_BACKEND_OF_KIND,
    RANK_BACKEND_OF_OP,
    RANK_SIMPLE,
    RANK_NONE,
} variable_rank;

#define RUNTIME_PREFIX "PLAIT_"
#define BACKEND_PREFIX "OP_BACKEND_"

static bool begins(const char *variable, const char *prefix)
{
    return !strncmp(variable, prefix, strlen(prefix));
}

static bool names_several_ops(const char *assignment)
{
    bool ops[PLAIT_OP_COUNT] = { false };
    (void)config_find_ops((text_span){ assignment, strcspn(assignment, "=") }, true, ops);
    return memchr(ops, true, sizeof ops) != memrchr(ops, true, sizeof ops);
}

static variable_rank rank_of(const char *variable)
{
    if (begins(variable, RUNTIME_PREFIX))
        return begins(variable, "PLAIT_CONFIG=") ? RANK_NONE : RANK_RUNTIME;
    if (begins(variable, BACKEND_PREFIX))
        return names_several_ops(variable + strlen(BACKEND_PREFIX)) ? RANK_BACKEND_OF_KIND
                                                                    : RANK_BACKEND_OF_OP;
    return begins(variable, "USE_SIMPLE_") ? RANK_SIMPLE : RANK_NONE;
}

static plait_status read_variable(arena *pool, const char *variable, bool runtime,
                                  config_entries *list, plait_error *err)
{
    text_span rest = text_of(variable + (runtime ? strlen(RUNTIME_PREFIX) : 0));
    config_entry entry = { .source = SOURCE_ENVIRONMENT,
                           .section = text_of(runtime ? "runtime" : "onert"),
                           .key = text_cut(&rest, "="),
                           .origin = variable };
    entry.value = text_unquote(rest);
    return entry.value.length ? config_append(pool, list, &entry, err) : PLAIT_OK;
}

plait_status config_read_environment(arena *pool, config_entries *list, plait_error *err)
{
    char **variables = system_environment();
    if (!variables)
        return PLAIT_OK;
    for (variable_rank rank = RANK_RUNTIME; rank < RANK_NONE; rank++)
        for (char **variable = variables; *variable; variable++)
            if (rank_of(*variable) == rank)
                PLAIT_TRY(read_variable(pool, *variable, rank == RANK_RUNTIME, list, err));
    return PLAIT_OK;
}
