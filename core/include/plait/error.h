/* Filling a plait_error. Inline, so that a plugin needs to link nothing. `err` may be NULL. */
#ifndef PLAIT_ERROR_H
#define PLAIT_ERROR_H

#include "base.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Each file gets its own copies, unless the build says `inline` and supplies one for all. */
#ifndef PLAIT_ERROR_INLINE
#define PLAIT_ERROR_INLINE static inline
#endif

/* Returns `status`. A message that does not fit is cut short. */
__attribute__((format(printf, 3, 4), cold)) PLAIT_ERROR_INLINE plait_status
plait_fail(plait_error *err, plait_status status, const char *format, ...)
{
    if (!err)
        return status;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->status = status;
    return status;
}

/* Puts "context: " before the message in `err`, which must not be NULL, and returns its status. */
__attribute__((format(printf, 2, 3), cold)) PLAIT_ERROR_INLINE plait_status
plait_context(plait_error *err, const char *format, ...)
{
    char context[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    const plait_error cause = *err;
    return plait_fail(err, cause.status, "%s: %s", context, cause.message);
}

#endif
