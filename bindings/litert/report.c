#include "report.h"

TfLiteStatus report(const reporter *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (to->function) {
        to->function(to->user_data, format, arguments);
    } else {
        char message[sizeof(plait_error)];
        (void)vsnprintf(message, sizeof message, format, arguments);
        (void)fprintf(stderr, "ERROR: %s\n", message);
    }
    va_end(arguments);
    return kTfLiteError;
}

void print_warning(void *asked_for, plait_log_level level, const char *message)
{
    if (level == PLAIT_LOG_WARNING || (level == PLAIT_LOG_INFO && asked_for))
        (void)fprintf(stderr, "WARNING: %s\n", message);
}
