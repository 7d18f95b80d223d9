/* Statuses and their messages. */
#include "session.h"

/* As in onert, ENABLE_LOG asks for standard error. Nothing else makes the library print. */
void log_message(void *session, plait_log_level level, const char *message)
{
    (void)level;
    if (((const nnfw_session *)session)->logs)
        (void)fprintf(stderr, "nnfw: %s\n", message);
}

NNFW_STATUS fail(nnfw_session *session, NNFW_STATUS status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(session->error.message, sizeof session->error.message, format, arguments);
    va_end(arguments);
    log_message(session, PLAIT_LOG_WARNING, session->error.message);
    return status;
}

NNFW_STATUS translate(nnfw_session *session, plait_status status)
{
    if (!status)
        return NNFW_STATUS_NO_ERROR;
    log_message(session, PLAIT_LOG_WARNING, session->error.message);
    return status == PLAIT_NO_MEMORY ? NNFW_STATUS_OUT_OF_MEMORY : NNFW_STATUS_ERROR;
}

NNFW_STATUS no_memory(nnfw_session *session)
{
    return fail(session, NNFW_STATUS_OUT_OF_MEMORY, "out of memory");
}

NNFW_STATUS enter(nnfw_session *session, state accepted, bool has_pointers)
{
    static const char *const standing[] = {
        [CREATED] = "has no model", [LOADED] = "is loaded and not prepared",
        [PREPARED] = "is prepared", [RUNNING] = "is running",
        [FINISHED] = "has run",
    };
    if (!session)
        return NNFW_STATUS_UNEXPECTED_NULL;
    if (!(session->state & accepted))
        return fail(session, NNFW_STATUS_INVALID_STATE, "this call is not for a session that %s",
                    standing[session->state]);
    if (!has_pointers)
        return fail(session, NNFW_STATUS_UNEXPECTED_NULL, "an argument is NULL");
    return NNFW_STATUS_NO_ERROR;
}

NNFW_STATUS check_length(nnfw_session *session, const char *text, size_t most_bytes)
{
    if (strnlen(text, most_bytes) < most_bytes)
        return NNFW_STATUS_NO_ERROR;
    return fail(session, NNFW_STATUS_ERROR, "'%.30s...' is longer than %zu bytes", text,
                most_bytes - 1);
}

NNFW_STATUS nnfw_get_last_error_message(nnfw_session *session, char *buffer, size_t length)
{
    if (!session || !buffer)
        return NNFW_STATUS_UNEXPECTED_NULL;
    const size_t needed = strlen(session->error.message) + 1;
    if (length < needed)
        return NNFW_STATUS_INSUFFICIENT_OUTPUT_SIZE;
    memcpy(buffer, session->error.message, needed);
    return NNFW_STATUS_NO_ERROR;
}
